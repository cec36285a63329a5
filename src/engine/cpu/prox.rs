//! This module defines the problem that every solver in `set` is given, and the form of its answer.
//! Its twin is `shaders/prox.wgsl`.

use fearless_simd::prelude::*;

use crate::learner::SideLoss;

/// A request for the prox of the side loss and the penalty over the set, at `v = w + step·x`.
#[derive(Clone, Copy)]
pub struct ProxProblem<S: Simd> {
    pub side: SideLoss,
    pub lambda: S::f32s,
    /// x·w
    pub prediction: S::f32s,
    pub step: S::f32s,
    /// The lanes that need an answer. The solver does not wait for the others.
    pub is_wanted: S::mask32s,
    /// The most passes to make over the weights.
    pub passes: u32,
}

/// The prox w⁺, in scalars: `w + slope·(x − centre) + coarse + shift`, mapped into the set.
#[derive(Clone, Copy)]
pub struct Prox<S: Simd> {
    pub slope: S::f32s,
    pub centre: S::f32s,
    /// The shift's leading digits. Only the nested solver needs this second float.
    pub coarse: S::f32s,
    pub shift: S::f32s,
    /// x·(w⁺ − v)
    pub pull: S::f32s,
    pub is_solved: S::mask32s,
}

/// How far a prox moves, which is what its Moreau envelope depends on.
pub struct Displacement<S: Simd> {
    /// x·(w⁺ − w)
    pub gain: S::f32s,
    /// ‖w⁺ − v‖²
    pub squared_distance: S::f32s,
    /// The penalty at w⁺, times its weight.
    pub penalty: S::f32s,
}
