//! Tests of threshold regret and hedge, on cases that can be worked by hand.

use super::{apas, batch, end_state, precision, states};
use crate::data::csv_file::tests::read_case;
use crate::data::{Market, Source, ValueKind};
use crate::engine::{Backend, Batch, Observers, Tally};
use crate::learner::{Parameter, Parameters, Set, SideLoss, Structure, Threshold};

const COUNTEREXAMPLE: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/experiments/regret-counterexample.csv");

/// The case of `docs/findings/threshold-regret.md`.
fn counterexample(threshold: Threshold, source: &Source) -> Batch<'_> {
    let parameters = Parameters::default()
        .with(Parameter::Lambda, 0.01)
        .with(Parameter::Epsilon, 1.0)
        .with(Parameter::EpsilonMin, 1.0)
        .with(Parameter::EpsilonMax, 2.0)
        .with(Parameter::GradientBound, 1.0);
    let structure = Structure { set: Set::Free, side: SideLoss::LinearReturn, threshold, ..apas() };
    Batch {
        observers: Observers { regret_grid: 32, ..Observers::default() },
        ..batch(source, structure, vec![parameters])
    }
}

pub fn the_counterexample_crosses_the_bound(backend: &dyn Backend) {
    let source = Source::Table(read_case(COUNTEREXAMPLE.into(), "y", ValueKind::Features));
    let batch = counterexample(Threshold::Gradient, &source);
    let states = states(backend, &batch, [0..580, 580..581, 581..2000]);
    let [before, crossing, end] = [0, 1, 2].map(|stop| states[stop].0[0].regret.clone().unwrap());

    let bound = |rounds| batch.settings.get(0).regret_bound(rounds);
    assert!(
        before.peak < bound(1) && crossing.peak > bound(1),
        "the first crossing is in round 581"
    );
    assert!((end.total() - 460.08).abs() < precision(backend, 0.01, 0.1), "{}", end.total());
    assert!((bound(2000) - 252.98).abs() < 0.01);
    assert!((end.steepest - 1.0).abs() < 1e-6);
}

/// Where every residual is far below −D, the loss is −ε plus a constant, so D is always best.
pub fn hedge_settles_on_the_best_threshold(backend: &dyn Backend) {
    let falling = ndarray::Array1::from_shape_fn(300, |round| -10.0 * (round + 1) as f64);
    let source =
        Source::Table(crate::Table::new(ndarray::Array2::ones((300, 1)), falling).unwrap());
    let batch = Batch { seeds: (0..400).collect(), ..counterexample(Threshold::Hedge, &source) };
    let states = states(backend, &batch, [0..1, 1..300]);

    // The first draw is uniform on the grid, and so is the loss. The mix loss is then the least.
    let grid_mean = batch.settings.get(0).threshold_grid(32).sum::<f64>() / 32.0;
    let first_mean = states[0].0.iter().map(|tally| tally.epsilon).sum::<f64>() / 400.0;
    assert!((first_mean - grid_mean).abs() < 0.05, "{first_mean}");
    let first_gap = states[0].0[0].regret.as_ref().unwrap().mixability_gap;
    assert!((first_gap - (2.0 - grid_mean)).abs() < 1e-5, "{first_gap}");

    // AdaHedge's expected regret is at most twice its total gap.
    let regrets = || states[1].0.iter().map(|tally| tally.regret.as_ref().unwrap());
    let mean_regret = regrets().map(|regret| regret.total()).sum::<f64>() / 400.0;
    assert!(mean_regret > 0.5 && regrets().all(|regret| mean_regret < 2.0 * regret.mixability_gap));
    assert!(
        mean_regret < 2.0 && states[1].0.iter().all(|tally| tally.epsilon == 2.0),
        "{mean_regret}"
    );
}

pub fn taking_regret_changes_no_learner(backend: &dyn Backend) {
    let source = Source::Market(Market::new(37, 0, 1e-3));
    let plain = batch(&source, apas(), vec![Parameters::default().with(Parameter::Lambda, 0.1)]);
    let watched =
        Batch { observers: Observers { regret_grid: 8, ..plain.observers }, ..plain.clone() };
    let [plain, watched] = [plain, watched].map(|batch| end_state(backend, &batch, 100));
    // A GPU compiles the two apart, and may round them differently.
    assert!((plain.1 - watched.1).iter().all(|gap| gap.abs() < 1e-6));
    let [plain, watched]: [&Tally; 2] = [&plain.0[0], &watched.0[0]];
    assert_eq!((plain.updates, &plain.regret), (watched.updates, &None));
}
