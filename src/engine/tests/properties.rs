//! Seeded property tests on inputs that are hard for float32.

use ndarray::{Array1, ArrayView1};
use proptest::prelude::*;
use proptest::sample::select;

use super::{apas, batch, keys, precision, states};
use crate::data::Source;
use crate::engine::numerics::ProxSolver;
use crate::engine::{Backend, windows};
use crate::learner::{
    Algorithm, Loss, Parameter, Parameters, Part, SideLoss, Structure, Threshold,
};
use crate::named::Named;
use crate::report::terminal;
use crate::testing::{hard_returns, seeded, sweep_on};
use crate::verify;

/// λ from 1e-6 to 1e3, as float32 holds them.
fn lambdas() -> Vec<Parameters> {
    (-6..=3)
        .map(|power| {
            Parameters::default().with(Parameter::Lambda, 10_f64.powi(power)).rounded_to_f32(apas())
        })
        .collect()
}

/// Checks the optimality conditions themselves, so it leans on no other solver.
pub fn each_prox_is_feasible_and_optimal(backend: &dyn Backend) {
    let rounding = precision(backend, 1e-12, 4e-6);
    proptest!(seeded(48), |(seed: u64, features in select(&[3, 70][..]), side in select(SideLoss::ALL))| {
        let table = hard_returns(seed, 30, features);
        let source = Source::Table(table.clone());
        let structure = Structure { side, ..Structure::tracking(Algorithm::Pas) };
        let batch = batch(&source, structure, lambdas());
        let states = states(backend, &batch, windows(0..30, 1));
        for (pair, (x, y)) in states.windows(2).zip(table.iter().skip(1)) {
            for (learner, parameters) in batch.settings.iter().enumerate() {
                let (before, after) = (pair[0].1.row(learner), pair[1].1.row(learner));
                prop_assert_eq!(pair[1].0[learner].diverged_in, None);
                prop_assert!(after.iter().all(|&weight| weight >= 0.0));
                prop_assert!((after.sum() - 1.0).abs() < 3.0 * rounding, "{after}");
                let residual = y - pair[1].0[learner].prediction;
                let violation = simplex_violation(side, &parameters, x, residual, before, after);
                prop_assert!(violation < rounding, "{violation:e} for {parameters:?} at {x}");
            }
        }
    });
}

/// On the simplex, the objective's gradient must be least on every coordinate that has weight.
/// Returns the greatest excess, relative to the size of the gradient's terms.
fn simplex_violation(
    side: SideLoss,
    parameters: &Parameters,
    x: ArrayView1<f64>,
    residual: f64,
    before: ArrayView1<f64>,
    after: ArrayView1<f64>,
) -> f64 {
    let lambda = parameters[Parameter::Lambda];
    let loss = (residual.abs() - parameters[Parameter::Epsilon]).max(0.0);
    let step = if x.dot(&x) > 0.0 { residual.signum() * loss / x.dot(&x) } else { 0.0 };
    let multiplier = match side {
        SideLoss::None => 0.0,
        SideLoss::LinearReturn => lambda,
        SideLoss::LogReturn => lambda / (1.0 + x.dot(&after) / after.sum()),
    };
    let gradient: Array1<f64> = &after - &before - (step + multiplier) * &x;
    let least = gradient.fold(f64::INFINITY, |least, &value| least.min(value));
    let held = gradient.iter().zip(after).filter(|&(_, &weight)| weight > 0.0);
    let greatest_held = held.map(|(&value, _)| value).fold(least, f64::max);
    let greatest_x = x.fold(0.0, |greatest: f64, value| greatest.max(value.abs()));
    (greatest_held - least) / (1.0 + (step.abs() + multiplier) * greatest_x)
}

pub fn hard_steps_match_the_reference(backend: &dyn Backend) {
    proptest!(seeded(60), |(seed: u64, features in select(&[2, 7, 100, 1100][..]), side in select(SideLoss::ALL))| {
        let spec = format!(
            "evaluate = {{ regret = true, regret_grid = 3 }}
             [[learner]]
             algorithm = 'apas'
             threshold = ['gradient', 'hedge']
             epsilon_max = 0.5
             side = '{side}'
             lambda = {{ log = [1e-6, 1e3], count = 10 }}"
        );
        let verification = verify::briefly(&sweep_on(hard_returns(seed, 20, features), &spec), backend).unwrap();
        prop_assert!(verification.holds(), "{}", terminal::verification(&verification));
    });
}

pub fn hard_steps_match_the_reference_on_every_set(backend: &dyn Backend) {
    let is_nested = |prox: &Structure| matches!(ProxSolver::of(*prox), ProxSolver::Nested(_));
    let proxes = Structure::proxes()
        .into_iter()
        .filter(|prox| prox.side == SideLoss::LogReturn)
        .filter(is_nested);
    for (prox, features) in proxes.zip([100, 7, 2, 300].into_iter().cycle()) {
        let structure =
            Structure { algorithm: Algorithm::Apas, threshold: Threshold::Gradient, ..prox };
        let spec = format!(
            "evaluate = {{ regret = true, regret_grid = 2 }}
             [[learner]]
             epsilon_max = 0.5
             lambda = {{ log = [1e-6, 1e3], count = 10 }}
             {}",
            keys(structure, features)
        );
        proptest!(seeded(3), |(seed: u64)| {
            let sweep = sweep_on(hard_returns(seed, 20, features), &spec);
            let verification = verify::stepwise(&sweep, backend).unwrap();
            prop_assert!(verification.holds(), "{prox:?}\n{}", terminal::verification(&verification));
        });
    }
}

pub fn hard_gradient_steps_match_the_reference(backend: &dyn Backend) {
    let rules = Structure::gradient_rules().into_iter().filter(|rule| rule.has(Part::Loss));
    for (rule, features) in rules.zip([100, 7, 2, 300].into_iter().cycle()) {
        let loss = if rule.loss.needs_labels() { Loss::Squared } else { rule.loss };
        let spec = format!(
            "task = 'regression'\n[[learner]]\nrate = [1e-6, 1e-3, 1, 1e3]\n{}",
            keys(Structure { loss, ..rule }, features)
        );
        proptest!(seeded(2), |(seed: u64)| {
            let sweep = sweep_on(hard_returns(seed, 20, features), &spec);
            let verification = verify::stepwise(&sweep, backend).unwrap();
            prop_assert!(verification.holds(), "{spec}\n{}", terminal::verification(&verification));
        });
    }
}
