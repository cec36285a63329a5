//! This module takes a sample through its rounds, and has `step` check some of them one at a time.
//! Both the brief and the thorough verification call it.

use ndarray::Axis;

use super::Verification;
use super::sample::LearnerSample;
use super::step::StepCheck;
use super::tolerance::{self, greatest};
use crate::data::Table;
use crate::data::uniform::learner_draw;
use crate::engine::reference::{Learner, RoundInput};
use crate::engine::{Backend, Race};
use crate::error::Result;
use crate::learner::{Parameters, Vector};
use crate::metrics::Outcome;

/// Runs a sample to its end, checking the steps of its windows on the way.
pub fn check(
    backend: &dyn Backend,
    sample: &LearnerSample,
    findings: &mut Verification,
) -> Result<Vec<Outcome>> {
    let batch = &sample.batch;
    // The engine starts from 1/N in float32. On a quiet round, that rounding is most of a trade.
    let new = |parameters: Parameters| {
        let mut learner = Learner::new(batch, parameters.rounded_to_f32(batch.structure));
        learner.weights.mapv_inplace(|weight| f64::from(weight as f32));
        let declared = learner.declared.iter_mut().chain([&mut learner.scalars]);
        declared.for_each(|vector| vector.mapv_inplace(|value| f64::from(value as f32)));
        learner.average.assign(&learner.weights);
        learner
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
            copy_state(&*race, &mut learners)?;
        }
        let mut streams = Vec::new();
        for &seed in &batch.seeds {
            let rows = backend.rows(batch, seed, window.clone())?;
            check_rows(&rows, &batch.feed.rows(seed, window.clone()), seed, findings);
            streams.push(rows);
        }
        for (row, round) in window.clone().enumerate() {
            race.advance(round..round + 1, &|_| {})?;
            let earlier = learners.clone();
            copy_state(&*race, &mut learners)?;
            for (position, (setting, seed)) in sample.learners().enumerate() {
                let rows = &streams[position % streams.len()];
                let x = rows.features().index_axis_move(Axis(0), row);
                let input = RoundInput {
                    round,
                    x,
                    y: rows.targets()[row],
                    draw: learner_draw(seed, round),
                };
                let step =
                    StepCheck { before: &earlier[position], input, after: &learners[position] };
                step.check(findings, || {
                    format!("setting {setting}, seed {seed}, round {}", round + 1)
                });
            }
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

fn copy_state(race: &dyn Race, learners: &mut [Learner]) -> Result<()> {
    let book = learners[0].book.as_ref().map(|_| Vector::Book);
    for vector in learners[0].structure.vectors().into_iter().chain(book) {
        for (learner, row) in learners.iter_mut().zip(race.vectors(vector)?.outer_iter()) {
            learner.vector_mut(vector).assign(&row);
        }
    }
    learners.iter_mut().zip(race.tallies()?).for_each(|(learner, tally)| learner.tally = tally);
    Ok(())
}
