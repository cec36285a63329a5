//! One round's update and its loss, for any ε.

use fearless_simd::prelude::*;

use super::prox::{Problem, Prox};
use super::regret::Trial;
use super::rows::{Cell, Row};
use super::set::Regulariser;
use super::step::Step;
use super::threshold;
use crate::engine::numerics::finite_bounds;
use crate::learner::{Parameter, Parameters, Structure};

/// The learners' parameters, a lane each.
pub struct Setting<S: Simd> {
    pub lambda: S::f32s,
    pub c: S::f32s,
    /// 1/(2C)
    pub damping: S::f32s,
    pub epsilon_min: S::f32s,
    pub epsilon_max: S::f32s,
    pub threshold_rate: S::f32s,
    pub lower: S::f32s,
    pub upper: S::f32s,
    pub radius: S::f32s,
    pub penalty_weight: S::f32s,
}

impl<S: Simd> Setting<S> {
    pub fn new(simd: S, structure: Structure, settings: &[Parameters]) -> Self {
        let of = |parameter| deal(simd, settings, |values| values[parameter]);
        let bound = |end: usize| {
            deal(simd, settings, |values| finite_bounds(values, structure)[end].into())
        };
        Self {
            lambda: of(Parameter::Lambda),
            c: of(Parameter::C),
            damping: deal(simd, settings, |values| 0.5 / values[Parameter::C]),
            epsilon_min: of(Parameter::EpsilonMin),
            epsilon_max: of(Parameter::EpsilonMax),
            threshold_rate: deal(simd, settings, Parameters::threshold_rate),
            lower: bound(0),
            upper: bound(1),
            radius: of(Parameter::Radius),
            penalty_weight: of(Parameter::PenaltyWeight),
        }
    }
}

/// Deals a number of each of `settings` to the lanes, starting again when they run out.
pub fn deal<S: Simd>(
    simd: S,
    settings: &[Parameters],
    pick: impl Fn(&Parameters) -> f64,
) -> S::f32s {
    let place = |lane| if lane < settings.len() { lane } else { lane % settings.len() };
    S::f32s::from_fn(simd, |lane| pick(&settings[place(lane)]) as f32)
}

pub struct Round<'a, S: Simd, X> {
    pub regulariser: Regulariser<'a, S>,
    pub weights: &'a [S::f32s],
    pub row: &'a Row<'a, S, X>,
    pub prediction: S::f32s,
    /// y − p, or in classification y times the hinge loss.
    pub residual: S::f32s,
}

#[derive(Clone, Copy)]
pub struct Solution<S: Simd> {
    pub step: Step<S>,
    pub problem: Problem<S>,
    pub prox: Prox<S>,
}

impl<S: Simd, X: Cell<S>> Round<'_, S, X> {
    /// The update that `epsilon` would make. Lanes that are not wanted get an arbitrary one.
    #[inline(always)]
    pub fn solve(&self, epsilon: S::f32s, is_wanted: S::mask32s) -> Solution<S> {
        let Self { regulariser, weights, row, prediction, residual } = *self;
        let Regulariser { solver, structure, setting, .. } = regulariser;
        let step =
            Step::new(structure.variant, setting, residual, epsilon, row.summary.squared_norm);
        let problem = Problem {
            side: structure.side,
            lambda: setting.lambda,
            prediction,
            step: step.size,
            is_wanted,
            passes: solver.max_passes(),
        };
        Solution { step, problem, prox: regulariser.prox(weights, row, &problem) }
    }

    #[inline(always)]
    pub fn trial(&self, Solution { step, problem, prox }: &Solution<S>) -> Trial<S> {
        Trial {
            loss: self.regulariser.envelope(self.weights, self.row, problem, prox),
            derivative: threshold::derivative(self.regulariser.setting, step, prox.pull),
            takes_step: step.size.simd_ne(0.0),
            is_solved: prox.is_solved,
        }
    }
}
