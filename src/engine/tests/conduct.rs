//! Tests of what every engine promises, whatever its precision.

use std::sync::atomic::{AtomicU64, Ordering};

use ndarray::{Array1, Array2, array};

use super::{apas, batch, end_state};
use crate::data::{Market, Source, Table};
use crate::engine::{Backend, Batch};
use crate::learner::{Algorithm, Parameter, Parameters, Penalty, Set, Structure, Variant};

fn lambdas(count: i32) -> Vec<Parameters> {
    (0..count)
        .map(|power| Parameters::default().with(Parameter::Lambda, 1e-4 * 1.4_f64.powi(power)))
        .collect()
}

pub fn a_diverged_learner_leaves_the_others_alone(backend: &dyn Backend) {
    // Fitting the first round exactly takes w = 1e12, which predicts 1e18 in the second.
    let source =
        Source::Table(Table::new(array![[1e-6], [1e6], [1.0]], array![1e6, 0.0, 0.0]).unwrap());
    let structure =
        Structure { variant: Variant::Pa1, set: Set::Free, ..Structure::tracking(Algorithm::Pa) };
    let [reckless, careful] = [1e18, 1.0].map(|c| Parameters::default().with(Parameter::C, c));

    let (together, _) = end_state(backend, &batch(&source, structure, vec![reckless, careful]), 3);
    let (alone, _) = end_state(backend, &batch(&source, structure, vec![careful]), 3);
    assert_eq!([together[0].diverged_in, together[1].diverged_in], [Some(2), None]);
    assert_eq!(together[1], alone[0]);

    // A slope of 1e12 / 1e-28 is past float32, and a prediction of 1e26 past the limit.
    let source =
        Source::Table(Table::new(array![[1e-14], [1.0], [1.0]], array![1e12, 0.0, 0.0]).unwrap());
    let unbounded = Structure { variant: Variant::Pa, ..structure };
    let (tallies, _) = end_state(backend, &batch(&source, unbounded, vec![careful]), 3);
    assert!(matches!(tallies[0].diverged_in, Some(1 | 2)), "{tallies:?}");
}

pub fn a_row_of_zeros_is_a_round_with_no_step(backend: &dyn Backend) {
    let source =
        Source::Table(Table::new(Array2::zeros((3, 4)), Array1::from_elem(3, 0.5)).unwrap());
    for (set, start) in [(Set::Free, 0.0), (Set::Simplex, 0.25)] {
        let (tallies, weights) =
            end_state(backend, &batch(&source, Structure { set, ..apas() }, lambdas(1)), 3);
        let tally = &tallies[0];
        assert_eq!((tally.diverged_in, tally.updates, tally.squared_error), (None, 0, 0.75));
        assert_eq!(tally.epsilon as f32, 1e-3);
        assert_eq!(weights.row(0), Array1::from_elem(4, start));
    }
}

/// With w ≥ 2 and x = −0.6, every choice loses more than everything.
pub fn a_set_without_a_log_return_is_a_divergence(backend: &dyn Backend) {
    let source = Source::Table(Table::new(array![[0.1], [-0.6], [0.1]], Array1::zeros(3)).unwrap());
    let within =
        |lower| Parameters::default().with(Parameter::Lower, lower).with(Parameter::Upper, 3.0);
    let batch =
        batch(&source, Structure { set: Set::Box, ..apas() }, vec![within(2.0), within(1.0)]);
    let (tallies, _) = end_state(backend, &batch, 3);
    assert_eq!([tallies[0].diverged_in, tallies[1].diverged_in], [Some(2), None]);
}

pub fn a_high_cost_of_switching_stops_all_trade(backend: &dyn Backend) {
    let source = Source::Market(Market::new(16, 0, 1e-3));
    let structure = Structure { penalty: Penalty::Switching, ..apas() };
    let costs = [1e3, 1e-3].map(|cost| Parameters::default().with(Parameter::PenaltyWeight, cost));
    let (_, weights) = end_state(backend, &batch(&source, structure, costs.into()), 200);
    assert!(weights.row(0).iter().all(|&weight| weight == 1.0 / 16.0), "{weights}");
    assert!(weights.row(1).iter().all(|&weight| weight != 1.0 / 16.0), "{weights}");
}

pub fn progress_counts_every_step_once(backend: &dyn Backend) {
    let source = Source::Market(Market::new(3, 0, 1e-3));
    let batch = Batch { seeds: vec![1, 2, 3], ..batch(&source, apas(), lambdas(5)) };
    let steps = AtomicU64::new(0);
    let count = |done| {
        steps.fetch_add(done, Ordering::Relaxed);
    };
    backend.start(&batch).unwrap().advance(0..1111, &count).unwrap();
    assert_eq!(steps.into_inner(), 15 * 1111);
}
