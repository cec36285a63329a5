//! This module updates ε as APAS does, for `PaPack`. Its twin is `shaders/threshold.wgsl`.

use std::sync::Arc;

use fearless_simd::prelude::*;

use super::dot::RowCells;
use super::pack::{BatchSetup, LaneSettings};
use super::rule::{Bytecode, Machine};
use super::setting::LaneParameters;
use super::step::PaStep;
use crate::rule::{Input, Variable};

/// f′ at the ε that took `step`, where `pull` is `x·(w⁺ − v)`.
#[inline(always)]
pub fn derivative<S: Simd>(
    setting: &LaneParameters<S>,
    step: &PaStep<S>,
    pull: S::f32s,
) -> S::f32s {
    pull / step.divisor / setting.lambda.copysign(step.residual)
}

/// The paper's surrogate gradient of the round's loss in ε.
#[inline(always)]
pub fn gradient<S: Simd>(
    setting: &LaneParameters<S>,
    epsilon: S::f32s,
    step: &PaStep<S>,
    pull: S::f32s,
) -> S::f32s {
    let (size, derivative) = (step.residual.abs(), derivative(setting, step, pull));
    let zeta = size.clamp(setting.epsilon_min, setting.epsilon_max);
    let gradient = epsilon.simd_lt(zeta).select(derivative, derivative.max(0.0));
    let is_sloped = step.has_direction & size.simd_gt(setting.epsilon_min);
    is_sloped.select(gradient, S::f32s::splat(size.token(), 0.0))
}

/// The next ε by the paper's rule. `round` counts from 0.
#[inline(always)]
pub fn descend<S: Simd>(
    setting: &LaneParameters<S>,
    epsilon: S::f32s,
    round: u32,
    step: &PaStep<S>,
    pull: S::f32s,
) -> S::f32s {
    let zeta = step.residual.abs().clamp(setting.epsilon_min, setting.epsilon_max);
    let rate = zeta * setting.threshold_rate * ((round + 1) as f32).sqrt().recip();
    let moved = epsilon - rate * gradient(setting, epsilon, step, pull);
    moved.clamp(setting.epsilon_min, setting.epsilon_max)
}

/// A rule that a user has written in place of the paper's, with its state.
pub struct ThresholdRule<S: Simd> {
    code: Arc<Bytecode>,
    machine: Machine<S>,
}

impl<S: Simd> ThresholdRule<S> {
    #[inline(always)]
    pub fn new(lanes: &LaneSettings<S>, setup: &BatchSetup) -> Option<Box<Self>> {
        let code = setup.code.clone()?;
        Some(Box::new(Self { machine: Machine::new(&code, lanes, &setup.parameters), code }))
    }

    /// Replaces ε by the next one. Returns false where the rule has diverged.
    #[inline(always)]
    pub fn apply(
        &mut self,
        setting: &LaneParameters<S>,
        epsilon: &mut S::f32s,
        round: u32,
        [residual, gradient]: [S::f32s; 2],
    ) -> S::mask32s {
        let (simd, machine) = (residual.token(), &mut self.machine);
        machine.set(Input::Epsilon, *epsilon);
        machine.set(Input::Round, S::f32s::splat(simd, (round + 1) as f32));
        machine.set(Input::Residual, residual);
        machine.set(Input::ThresholdGradient, gradient);
        let is_sound = machine.run(simd, &self.code, &[RowCells::Shared(&[]); 2]);
        let moved = machine.get(&self.code, Variable::Input(Input::Epsilon))[0];
        *epsilon = moved.clamp(setting.epsilon_min, setting.epsilon_max);
        is_sound
    }

    pub fn scalars(&self) -> &[S::f32s] {
        &self.machine.memory[self.code.scalars()]
    }

    pub fn scalars_mut(&mut self) -> &mut [S::f32s] {
        &mut self.machine.memory[self.code.scalars()]
    }
}
