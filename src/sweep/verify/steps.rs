//! Single steps: the reference starts from the engine's own state, on the engine's own rows.

use ndarray::{Array2, ArrayView1};

use super::Verification;
use super::sample::Sample;
use super::tolerance::{self, Tolerances, greatest};
use crate::data::Table;
use crate::engine::reference::{Branch, Learner, Trace};
use crate::engine::{Backend, Race, Tally};
use crate::error::Result;
use crate::learner::{Parameter, Set, Variant};
use crate::sweep::Outcome;

/// Runs a sample to its end, checking the steps of its windows on the way.
pub fn check(
    backend: &dyn Backend,
    sample: &Sample,
    findings: &mut Verification,
) -> Result<Vec<Outcome>> {
    let batch = &sample.batch;
    let features = batch.source.features();
    let new = |parameters: &crate::learner::Parameters| {
        Learner::new(batch.structure, parameters.rounded_to_f32(), batch.observers, features)
    };
    let mut learners: Vec<Learner> = batch
        .settings
        .iter()
        .flat_map(|parameters| vec![new(parameters); batch.seeds.len()])
        .collect();

    let mut race = backend.start(batch)?;
    let mut played = 0;
    for window in sample.stepped_windows() {
        if played < window.start {
            race.advance(played..window.start, &|_| {})?;
            State::of(&*race)?.copy_into(&mut learners);
        }
        let mut streams = Vec::new();
        for &seed in &batch.seeds {
            let rows = backend.rows(batch.source, seed, window.clone())?;
            check_rows(&rows, &batch.source.rows(seed, window.clone()), seed, findings);
            streams.push(rows);
        }
        for (row, round) in window.clone().enumerate() {
            race.advance(round..round + 1, &|_| {})?;
            let state = State::of(&*race)?;
            for (position, (before, (setting, seed))) in
                learners.iter().zip(sample.learners()).enumerate()
            {
                let rows = &streams[position % streams.len()];
                let step = Step {
                    before,
                    round,
                    x: rows.features().index_axis_move(ndarray::Axis(0), row),
                    y: rows.targets()[row],
                    weights: state.weights.row(position),
                    tally: &state.tallies[position],
                };
                step.check(findings, || {
                    format!("setting {setting}, seed {seed}, round {}", round + 1)
                });
            }
            state.copy_into(&mut learners);
        }
        played = window.end;
    }
    Ok(sample.outcomes(&race.tallies()?))
}

fn check_rows(seen: &Table, expected: &Table, seed: u32, findings: &mut Verification) {
    let gaps: ndarray::Array1<f64> =
        seen.values().zip(expected.values()).map(|(a, b)| a - b).collect();
    let size = expected.values().map(f64::abs).fold(0.0, f64::max);
    findings
        .record("data", greatest(gaps.view()), tolerance::of_data(size), || format!("seed {seed}"));
}

struct State {
    weights: Array2<f64>,
    tallies: Vec<Tally>,
}

impl State {
    fn of(race: &dyn Race) -> Result<Self> {
        Ok(Self { weights: race.weights()?, tallies: race.tallies()? })
    }

    fn copy_into(self, learners: &mut [Learner]) {
        for ((learner, weights), tally) in
            learners.iter_mut().zip(self.weights.outer_iter()).zip(self.tallies)
        {
            learner.weights.assign(&weights);
            learner.tally = tally;
        }
    }
}

/// One step of one learner on the engine.
struct Step<'a> {
    before: &'a Learner,
    round: u32,
    x: ArrayView1<'a, f64>,
    y: f64,
    weights: ArrayView1<'a, f64>,
    tally: &'a Tally,
}

impl Step<'_> {
    fn check(&self, findings: &mut Verification, place: impl Fn() -> String) {
        let (expected, trace) = self.on_reference(self.y);
        let mut record =
            |name, error: f64, tolerance| findings.record(name, error.abs(), tolerance, &place);
        record("status", (self.tally.diverged_in != expected.tally.diverged_in).into(), 0.0);
        let Some(trace) = trace else { return };

        let (before, set) = (self.before.weights.view(), self.before.structure.set);
        let allowed = Tolerances::new(set, before, self.x, self.y);
        let (found, wanted) = (self.tally, &expected.tally);
        record("prediction", found.prediction - wanted.prediction, allowed.prediction);
        let gaps = &self.weights - &expected.weights;
        record(
            "weights",
            greatest(gaps.view()),
            allowed.weights(before, &expected, self.x, &trace),
        );
        if set == Set::Simplex {
            record(
                "sum of weights",
                self.weights.sum() - 1.0,
                tolerance::of_weight_sum(self.x.len()),
            );
        }
        let tolerance = allowed.squared_error(trace.step.residual, wanted.squared_error);
        record("squared error", found.squared_error - wanted.squared_error, tolerance);
        if self.before.observers.excess_return {
            let tolerance = allowed.excess_return(wanted.prediction, self.y, wanted.excess_return);
            record("excess return", found.excess_return - wanted.excess_return, tolerance);
        }

        // ε and the count of updates jump where a comparison with the residual flips.
        let tolerance = allowed.epsilon(self.before.tally.epsilon, &expected, &trace);
        let agrees = |tally: &Tally| {
            tally.updates == found.updates && (tally.epsilon - found.epsilon).abs() <= tolerance
        };
        let tie = if agrees(wanted) {
            None
        } else {
            self.across_tie(&trace, allowed.prediction).find(agrees)
        };
        let wanted = tie.as_ref().unwrap_or(wanted);
        record("epsilon", found.epsilon - wanted.epsilon, tolerance);
        record("updates", (found.updates != wanted.updates).into(), 0.0);

        findings.count_branch("tie decided the other way", tie.is_some());
        count_branches(self.before, &trace, findings);
    }

    fn on_reference(&self, y: f64) -> (Learner, Option<Trace>) {
        let mut learner = self.before.clone();
        if learner.structure.set == Set::Simplex {
            // Otherwise the projection's repair of the sum would count as part of the step.
            learner.weights /= self.before.weights.sum();
        }
        let trace = learner.play(self.round, self.x, y);
        (learner, trace)
    }

    /// The tallies that a residual within `margin` would give, if it took other branches.
    fn across_tie(&self, trace: &Trace, margin: f64) -> impl Iterator<Item = Tally> {
        let branches =
            |trace: &Trace| (trace.step.size == 0.0, trace.threshold.map(|update| update.branch));
        let taken = branches(trace);
        [-margin, margin].into_iter().filter_map(move |nudge| {
            let (learner, trace) = self.on_reference(self.y + nudge);
            (branches(&trace?) != taken).then_some(learner.tally)
        })
    }
}

fn count_branches(learner: &Learner, trace: &Trace, findings: &mut Verification) {
    findings.count_branch("row of zeros", trace.step.divisor.is_none());
    findings.count_branch("passive", trace.step.size == 0.0);
    findings.count_branch("aggressive", trace.step.size != 0.0);
    if learner.structure.variant == Variant::Pa1 {
        findings.count_branch(
            "step cut to C",
            trace.step.size.abs() == learner.parameters[Parameter::C],
        );
    }
    if let Some(update) = trace.threshold {
        findings.count_branch("|r| ≤ ν", update.branch == Branch::Flat);
        findings.count_branch("ε < ζ", update.branch == Branch::Below);
        findings.count_branch("ε ≥ ζ", update.branch == Branch::Above);
    }
}
