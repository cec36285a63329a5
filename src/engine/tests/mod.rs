//! This suite of tests runs on every engine. An engine joins it by a line at the foot of this file.
//!
//! Every test that needs an adapter has `on_gpu` in its path, so `--skip on_gpu` leaves them out.

mod accuracy;
mod classics;
mod conduct;
mod every_learner;
mod properties;
mod proxes;
mod regret;
mod rules;
mod trades;

use std::ops::Range;

use fearless_simd::Level;
use ndarray::Array2;

use super::cpu::CpuEngine;
use super::gpu::GpuEngine;
use super::reference::ReferenceEngine;
use super::{Backend, Batch, EngineKind, EngineOptions, Observers, Tally};
use crate::data::{Feed, Source};
use crate::learner::{
    Algorithm, Parameter, Parameters, Part, Penalty, PenaltyTerms, Structure, Vector,
};
use crate::named::Named;

fn apas() -> Structure {
    Structure::tracking(Algorithm::Apas)
}

fn batch(source: &Source, structure: Structure, settings: Vec<Parameters>) -> Batch<'_> {
    let (terms, observers) = (PenaltyTerms::plain(source.features()).into(), Observers::default());
    Batch {
        feed: Feed::plain(source, u32::MAX),
        structure,
        terms,
        observers,
        trading: Default::default(),
        settings: settings.into_iter().collect(),
        seeds: vec![0],
    }
}

/// The keys of a `[[learner]]` block with this structure, and with numbers that make its set and
/// its penalty bind on `features` assets.
fn keys(structure: Structure, features: usize) -> String {
    let parts = structure.algorithm.parts().iter();
    let mut keys: Vec<String> = parts
        .map(|&part: &Part| match structure.choice(part) {
            flag if part.is_flag() => format!("{part} = {flag}"),
            word => format!("{part} = '{word}'"),
        })
        .collect();
    keys.push(format!("algorithm = '{}'", structure.name()));
    let even = 1.0 / features as f64;
    let numbers = [
        (Parameter::C, "[0.2, 100]".into()),
        (Parameter::Cap, format!("[{}, {}]", 1.2 * even, (3.0 * even).min(1.0))),
        (Parameter::Radius, "[0.05, 2]".into()),
        (Parameter::Lower, format!("[{}, {}]", -even, even / 2.0)),
        (Parameter::Upper, format!("{}", 1.5 * even)),
        (Parameter::PenaltyWeight, "[0.003, 1]".into()),
        (Parameter::L1, "[0, 0.02]".into()),
        (Parameter::L2, "[0, 0.3]".into()),
        (Parameter::Delta, "[0, 0.1]".into()),
        (Parameter::Momentum, "[0, 0.9]".into()),
    ];
    let used = numbers.into_iter().filter(|&(parameter, _)| structure.uses(parameter, false));
    keys.extend(
        used.map(|(parameter, value): (_, String)| format!("{} = {value}", parameter.name())),
    );

    let terms = if structure.penalty == Penalty::Group { features.min(5) } else { features };
    if structure.penalty == Penalty::Group {
        keys.push(format!("groups = {:?}", (0..features).map(|at| at % terms).collect::<Vec<_>>()));
    }
    if structure.penalty != Penalty::None {
        keys.push(format!("rho = {:?}", [1.0, 0.5, 2.0, 0.0].repeat(terms)[..terms].to_vec()));
    }
    keys.join("\n")
}

/// The state after each of `stretches`.
fn states(
    backend: &dyn Backend,
    batch: &Batch,
    stretches: impl IntoIterator<Item = Range<u32>>,
) -> Vec<(Vec<Tally>, Array2<f64>)> {
    let mut race = backend.start(batch).unwrap();
    let state = |rounds| {
        race.advance(rounds, &|_| {}).unwrap();
        (race.tallies().unwrap(), race.vectors(Vector::Weights).unwrap())
    };
    stretches.into_iter().map(state).collect()
}

fn end_state(backend: &dyn Backend, batch: &Batch, rounds: u32) -> (Vec<Tally>, Array2<f64>) {
    states(backend, batch, std::iter::once(0..rounds)).remove(0)
}

/// The error allowed of the reference, or of a float32 engine.
fn precision(backend: &dyn Backend, float64: f64, float32: f64) -> f64 {
    if backend.describe(1).engine == EngineKind::Reference { float64 } else { float32 }
}

macro_rules! tests {
    ($open:expr, $($module:ident::$test:ident),+ $(,)?) => {
        $(
            #[test]
            fn $test() {
                $module::$test(&$open);
            }
        )+
    };
}

macro_rules! suite {
    ($engine:ident, $open:expr $(, $module:ident::$test:ident)*) => {
        mod $engine {
            use super::*;

            tests!(
                $open,
                accuracy::follows_the_oracles_trajectories,
                accuracy::sums_of_tiny_log_returns_stay_accurate,
                classics::end_with_scikit_learns_weights,
                classics::follow_steps_worked_by_hand,
                classics::one_rate_converges_while_another_diverges,
                classics::adagrad_leaves_a_weight_without_a_gradient_at_zero,
                classics::a_row_of_zeros_changes_no_rule,
                every_learner::is_independent_causal_restorable_and_reports_divergence,
                conduct::a_diverged_learner_leaves_the_others_alone,
                conduct::a_row_of_zeros_is_a_round_with_no_step,
                conduct::a_set_without_a_log_return_is_a_divergence,
                conduct::a_high_cost_of_switching_stops_all_trade,
                conduct::progress_counts_every_step_once,
                properties::each_prox_is_feasible_and_optimal,
                regret::the_counterexample_crosses_the_bound,
                regret::hedge_settles_on_the_best_threshold,
                regret::taking_regret_changes_no_learner,
                rules::the_catalogue_agrees_with_its_oracles,
                rules::the_classic_texts_follow_their_formulas,
                rules::the_papers_threshold_rule_as_text_is_apas,
                rules::bad_state_is_a_divergence_in_its_round_and_an_unselected_value_is_harmless,
                trades::are_as_worked_by_hand,
                trades::of_a_book_are_as_worked_by_hand,
                trades::change_no_learner,
                $($module::$test,)*
            );
        }
    };
}

macro_rules! float32_suite {
    ($engine:ident, $open:expr) => {
        suite!(
            $engine,
            $open,
            accuracy::every_structure_matches_the_reference,
            accuracy::every_width_matches_the_reference,
            accuracy::a_long_run_matches_the_reference,
            accuracy::every_market_matches_the_reference,
            accuracy::every_gradient_rule_matches_the_reference,
            accuracy::every_stream_matches_the_reference,
            accuracy::every_rule_with_carries_matches_the_reference_and_is_restored,
            rules::an_adaptive_proximal_step_is_the_same_whatever_its_neighbours,
            rules::random_rules_match_the_reference,
            trades::match_the_reference,
            trades::of_portfolios_match_the_reference,
            properties::hard_gradient_steps_match_the_reference,
            properties::hard_steps_match_the_reference,
            properties::hard_steps_match_the_reference_on_every_set
        );
    };
}

suite!(on_reference, ReferenceEngine::new(None).unwrap());
float32_suite!(on_cpu, CpuEngine::new(None, Level::new()).unwrap());
float32_suite!(on_cpu_baseline, CpuEngine::new(None, Level::baseline()).unwrap());
float32_suite!(on_gpu, GpuEngine::for_tests(&EngineOptions::default()));
float32_suite!(
    on_gpu_without_subgroups,
    GpuEngine::for_tests(&EngineOptions { no_subgroups: true, ..EngineOptions::default() })
);
