//! Tests of the promises that hold for every learner on every engine. A new algorithm or part
//! inherits them through [`Structure::of_every_learner`].

use ndarray::{Array1, Array2};

use super::{batch, end_state, states};
use crate::data::{Feed, Market, Source, Table};
use crate::engine::host::HostEngine;
use crate::engine::{Backend, Batch, Book, EngineKind, Observers};
use crate::learner::Parameter::{self, Cap, L1, L2, Lambda, Momentum, Rate, Rebalance, Window};
use crate::learner::{Order, Parameters, Part, PenaltyTerms, Structure};
use crate::testing::assert_restores;

const ROUNDS: u32 = 40;

/// One test makes all four checks, so that a GPU compiles each learner's kernel once.
pub fn is_independent_causal_restorable_and_reports_divergence(engine: &dyn Backend) {
    let host = HostEngine::new(None, &|| false).unwrap();
    let is_float64 = engine.describe(1).engine == EngineKind::Reference;
    // The float32 engines sum in blocks of 128 features, and the reference has no blocks.
    let features = if is_float64 { 5 } else { 135 };
    for structure in Structure::of_every_learner() {
        let backend = match structure.algorithm.runs_on_host() {
            true if is_float64 => &host,
            true => continue,
            false => engine,
        };
        let market = Source::Market(Market::new(features, 0, 1e-3));
        let whole = Batch { seeds: (100..119).collect(), ..batch_of(&market, structure) };
        assert_independent(backend, &whole);
        assert_restores(backend, &Batch { seeds: vec![1, 2], ..whole }, ROUNDS);
        assert_causal(backend, structure, Feed::plain(&market, ROUNDS).rows(0, 0..ROUNDS));
        assert_reports_divergence(backend, structure, features);
    }
}

/// 21 settings of a structure, with every observer that it can have.
fn batch_of(source: &Source, structure: Structure) -> Batch<'_> {
    let setting = |power: i32| {
        let size = 1e-4 * 1.4_f64.powi(power);
        // Only one setting has an l2 term, as the CPU takes another loop for packs without any.
        let l2 = if structure.has(Part::Loss) && (power == 2 || structure.algorithm.runs_on_host())
        {
            0.1
        } else {
            0.0
        };
        let numbers: [(Parameter, f64); 9] = [
            (Parameter::PenaltyWeight, 1e-3),
            (Lambda, size),
            (Rate, size),
            (L1, 1e-6),
            (L2, l2),
            (Cap, 0.4),
            (Momentum, 0.5),
            (Window, 10.0),
            (Rebalance, 13.0),
        ];
        let used = numbers.into_iter().filter(|&(parameter, _)| structure.uses(parameter, false));
        used.fold(Parameters::of(structure), |all, (parameter, value)| all.with(parameter, value))
    };
    let Structure { order, has_intercept, .. } = structure;
    let feed = Feed { order, has_intercept, ..Feed::plain(source, ROUNDS) };
    let trades = structure.set.sums_to_one() && !has_intercept;
    let observers = Observers {
        warmup: 5,
        excess_return: structure.set.sums_to_one() || structure.algorithm.runs_on_host(),
        trades,
        // Learners with a cap try the book, and the others the back-test without one.
        book: (trades && structure.is_capped)
            .then_some(Book { rebalance: 4, max_holdings: Some(3) }),
        mistakes: structure.loss.needs_labels(),
        cost: structure.is_gradient() && structure.has_weight_regret(),
        regret_grid: if structure.has_envelope() { 3 } else { 0 },
        is_compensated: false,
    };
    let plain = batch(source, structure, (0..21).map(setting).collect());
    Batch { feed, observers, terms: PenaltyTerms::plain(feed.features()).into(), ..plain }
}

/// A learner's bits depend neither on its neighbours nor on how its rounds are cut.
fn assert_independent(backend: &dyn Backend, whole: &Batch) {
    let (tallies, weights) = end_state(backend, whole, ROUNDS);
    assert!(tallies.iter().all(|it| it.diverged_in.is_none()), "{:?}", whole.structure);
    for (settings, streams) in [(20..21, 0..19), (0..21, 18..19), (7..8, 3..4), (3..6, 5..7)] {
        let part = Batch {
            settings: settings.clone().map(|setting| whole.settings.get(setting)).collect(),
            seeds: whole.seeds[streams.clone()].into(),
            ..whole.clone()
        };
        let (own_tallies, own_weights) =
            states(backend, &part, [0..1, 1..16, 16..33, 33..ROUNDS]).remove(3);
        for (own, (setting, stream)) in itertools::iproduct!(settings, streams).enumerate() {
            let position = whole.position(setting, stream);
            assert_eq!(own_tallies[own], tallies[position], "{:?}", whole.structure);
            assert_eq!(own_weights.row(own), weights.row(position), "{:?}", whole.structure);
        }
    }
}

/// No round affects an earlier one, and a prediction comes before its own round's target.
fn assert_causal(backend: &dyn Backend, structure: Structure, table: Table) {
    let changed = ROUNDS / 2;
    let (mut features, mut targets) = (table.features().to_owned(), table.targets().to_owned());
    targets[changed as usize] = 0.95;
    features.row_mut(changed as usize + 1).fill(0.95);
    let [old, new] = [table, Table::new(features, targets).unwrap()].map(|table| {
        let source = Source::Table(table);
        states(backend, &in_given_order(&source, structure), [0..changed, changed..changed + 1])
    });
    assert!(old[0] == new[0], "{structure:?}");
    for (old, new) in old[1].0.iter().zip(&new[1].0) {
        assert_eq!(old.prediction, new.prediction, "{structure:?}");
        assert_ne!(old.squared_error, new.squared_error, "{structure:?}");
    }
}

/// A prediction that is past all limits, and loses everything, is a divergence in its round. Later
/// rounds do not undo that.
fn assert_reports_divergence(backend: &dyn Backend, structure: Structure, features: usize) {
    let mut rows = Array2::from_elem((ROUNDS as usize, features), 0.01);
    rows.row_mut(8).fill(-1e30);
    let source = Source::Table(Table::unchecked(rows, Array1::from_elem(ROUNDS as usize, 0.5)));
    let states = states(backend, &in_given_order(&source, structure), [0..8, 8..12]);
    for ((tallies, _), expected) in states.iter().zip([None, Some(9)]) {
        assert!(tallies.iter().all(|it| it.diverged_in == expected), "{structure:?}: {tallies:?}");
    }
}

fn in_given_order(source: &Source, structure: Structure) -> Batch<'_> {
    let mut batch = batch_of(source, structure);
    batch.feed.order = Order::Given;
    batch
}
