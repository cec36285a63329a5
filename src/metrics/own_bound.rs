//! Evaluates the bound on regret that a rule states for itself. The evaluator asks for that of an
//! update, and `ResultBlock::add_stop` for that of a threshold rule.

use crate::engine::Batch;
use crate::learner::{Metric, MetricColumns, Parameter, Parameters};
use crate::rule::{Input, Rule, Variable};

pub struct OwnBoundInputs<'a> {
    pub parameters: &'a Parameters,
    pub features: usize,
    pub rounds: u32,
    pub largest_gradient: f64,
    /// The diameter of the set, or of the range of ε. It is infinite for a set without bounds.
    pub diameter: f64,
}

impl OwnBoundInputs<'_> {
    /// The bound, unless the rule states none or it is not finite here.
    pub fn bound(&self, rule: &'static Rule) -> Option<f64> {
        let bound = rule.bound.as_ref()?.evaluate(|variable| match variable {
            Variable::Input(Input::Round) => self.rounds.into(),
            Variable::Input(Input::LargestGradient) => self.largest_gradient,
            Variable::Input(Input::Diameter) => self.diameter,
            _ => self.parameters.read(rule, variable, self.features),
        });
        bound.is_finite().then_some(bound)
    }
}

/// The greatest ratio so far of regret to its bound. A bound that is not positive has no such
/// ratio, so the regret's excess over it stands in, as a share of the regret.
pub fn greatest_ratio(regret: f64, bound: f64, earlier: Option<f64>) -> f64 {
    let ratio = match bound > 0.0 {
        true => regret / bound,
        false if regret > bound => 1.0 + (regret - bound) / regret.abs().max(-bound),
        false => 0.0,
    };
    ratio.max(earlier.unwrap_or(0.0))
}

/// Adds a threshold rule's bound to the `metrics` after `rounds` rounds, given the stop before.
pub fn add_threshold_bound(
    metrics: &mut MetricColumns,
    earlier: Option<&MetricColumns>,
    batch: &Batch,
    rounds: u32,
) {
    let rule = batch.structure.own_rule.filter(|it| it.bound.is_some() && batch.grid_points() > 0);
    let Some(rule) = rule else { return };
    let of_learner = |learner: usize| {
        let parameters = &batch.settings.get(learner / batch.seeds.len());
        let inputs = OwnBoundInputs {
            parameters,
            features: batch.feed.features(),
            rounds,
            largest_gradient: metrics[Metric::ObservedGradient][learner],
            diameter: parameters[Parameter::EpsilonMax] - parameters[Parameter::EpsilonMin],
        };
        let earlier = earlier.and_then(|it| it[Metric::BoundRatio].number(learner));
        let ratio = |bound| greatest_ratio(metrics[Metric::Regret][learner], bound, earlier);
        inputs.bound(rule).map_or([f64::NAN; 2], |bound| [bound, ratio(bound)])
    };
    let rows: Vec<_> = (0..batch.learners()).map(of_learner).collect();
    for (at, metric) in [Metric::RegretBound, Metric::BoundRatio].into_iter().enumerate() {
        metrics[metric] = rows.iter().map(|row| row[at]).collect();
    }
}
