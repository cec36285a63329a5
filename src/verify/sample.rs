//! This module chooses the learners and rounds that the checks in `verify` look at, within a budget
//! of work, and runs them.

use std::ops::Range;

use crate::engine::{Backend, Batch, Race, ShouldStop, Tallies, Tally, TallyField};
use crate::error::Result;
use crate::learner::{Parameter, Parameters, Penalty, Structure};
use crate::metrics::{Outcome, ResultBlock, WeightEvaluator};
use crate::named::Named;
use crate::spec::Grid;
use crate::sweep::slicer::{SLICE, TimeSlicer};
use crate::sweep::{Sweep, spread};

/// How much a verification may cost.
#[derive(Clone, Copy)]
pub struct SampleBudget {
    /// The work allowed, in proxes × features. The reference does about 1e7 a second on each core.
    work: f64,
    most_learners: u64,
    pub stepped_rounds: u32,
}

impl SampleBudget {
    pub const BRIEF: Self = Self { work: 1e5, most_learners: 8, stepped_rounds: 20 };
    pub const THOROUGH: Self = Self { work: 2e8, most_learners: 128, stepped_rounds: 256 };
}

/// The fewest learners of a structure that are checked, however costly each is.
const FEWEST_LEARNERS: u64 = 2;

/// Learners of one structure, spread over its settings and the seeds.
#[derive(Clone)]
pub struct LearnerSample<'a> {
    pub batch: Batch<'a>,
    settings: Vec<u64>,
    pub rounds: u32,
    stepped_rounds: u32,
}

impl<'a> LearnerSample<'a> {
    /// Draws a sample for each structure, as each runs its own code. Host jobs are float64 already.
    pub fn draw(sweep: &'a Sweep, budget: SampleBudget, rounds: u32) -> Vec<Self> {
        let mut structures: Vec<(&Grid, Vec<Range<u64>>)> = Vec::new();
        for grid in sweep.spec.settings.grids() {
            match structures.iter_mut().find(|(known, _)| known.batches_with(grid)) {
                Some((_, runs)) => runs.push(grid.settings()),
                None if sweep.spec.runs_on_host(grid.structure) => {}
                None => {
                    // A batch has one data margin, so the first and last margins stand for all.
                    let runs: Vec<_> = grid.by_margin().collect();
                    let ends = spread(runs.len() as u64, 2).map(|at| runs[at as usize].clone());
                    structures.extend(ends.map(|run| (grid, vec![run])));
                }
            }
        }
        let budget_each =
            budget.work / f64::from(rounds) / (sweep.source.features() * structures.len()) as f64;
        let seeds = u64::from(sweep.spec.seeds().len());

        let sample = |(grid, runs): (&Grid, Vec<Range<u64>>)| {
            let proxes =
                f64::from(1 + sweep.observers(grid.structure).regret_grid) * cost(grid.structure);
            let learners =
                ((budget_each / proxes) as u64).clamp(FEWEST_LEARNERS, budget.most_learners);
            let available: u64 = runs.iter().map(|run| run.end - run.start).sum();
            let streams = seeds.min((learners.isqrt() / 2).max(learners / available).max(1));
            let settings: Vec<u64> =
                spread(available, learners / streams).map(|rank| nth(&runs, rank)).collect();
            let streams = spread(seeds, streams).map(|stream| stream as u32);
            let batch = sweep.batch(&settings, sweep.seeds(streams));
            Self { batch, settings, rounds, stepped_rounds: budget.stepped_rounds }
        };
        structures.into_iter().map(sample).collect()
    }

    /// A sample of one setting on the sweep's first `seeds` seeds, for all rounds.
    pub fn of_setting(sweep: &'a Sweep, setting: u64, seeds: u32) -> Self {
        let batch = sweep.batch(&[setting], sweep.seeds(0..seeds));
        Self { batch, settings: vec![setting], rounds: sweep.rounds, stepped_rounds: 0 }
    }

    /// Each learner's setting and seed, in the batch's order.
    pub fn learners(&self) -> impl Iterator<Item = (u64, u32)> {
        self.settings
            .iter()
            .flat_map(|&setting| self.batch.seeds.iter().map(move |&seed| (setting, seed)))
    }

    /// The rounds to take one at a time, in order: all if they are few, else the first, the last,
    /// and those around the end of the warm-up (or the middle, without a warm-up).
    pub fn stepped_windows(&self) -> Vec<Range<u32>> {
        let (rounds, quarter) = (self.rounds, self.stepped_rounds / 4);
        if rounds <= self.stepped_rounds {
            return std::iter::once(0..rounds).collect();
        }
        let landmark =
            Some(self.batch.observers.warmup).filter(|&warmup| warmup > 0).unwrap_or(rounds / 2);
        let middle = landmark.saturating_sub(quarter / 2).clamp(2 * quarter, rounds - 2 * quarter);
        vec![0..2 * quarter, middle..middle + quarter, rounds - quarter..rounds]
    }

    /// The same learners with all their parameters multiplied by `factor`. What matters of a rule's
    /// parameter may be its distance from 1, as in `1 - beta`, so that moves no more in proportion.
    pub fn scaled(&self, factor: f64) -> Self {
        let scale = |parameters: Parameters| {
            let mut scaled = parameters;
            Parameter::ALL.iter().for_each(|&parameter| scaled[parameter] *= factor);
            for key in self.batch.structure.declared_keys() {
                let value = parameters[key];
                scaled[key] =
                    value + (factor - 1.0) * value.abs().min((1.0 - value).abs()).copysign(value);
            }
            // A smaller cap might leave no weights that sum to 1.
            scaled[Parameter::Cap] = scaled[Parameter::Cap].max(parameters[Parameter::Cap]);
            scaled
        };
        let mut scaled = self.clone();
        scaled.batch.settings = self.batch.settings.iter().map(scale).collect();
        scaled
    }

    pub fn outcomes(&self, tallies: &[Tally]) -> Vec<Outcome> {
        let tallies = Tallies::from_rows(&TallyField::measured(&self.batch), tallies);
        self.block(&tallies).outcomes(&self.batch.settings).collect()
    }

    fn block(&self, tallies: &Tallies) -> ResultBlock {
        let mut block = ResultBlock::new(self.settings.clone(), self.batch.seeds.clone());
        block.add_stop(&self.batch, tallies, self.rounds);
        block
    }

    /// The outcomes of one uninterrupted run, read as a sweep reads them.
    pub fn run_on(&self, backend: &dyn Backend) -> Result<Vec<Outcome>> {
        let mut race = backend.start(&self.batch)?;
        race.advance(0..self.rounds, &|_| {})?;
        self.read(&*race, None)
    }

    /// Takes a new race of the sample to its end, and has the `evaluator` complete its outcomes.
    pub fn finish(
        &self,
        race: &mut dyn Race,
        evaluator: Option<&WeightEvaluator>,
        should_stop: ShouldStop,
    ) -> Result<Vec<Outcome>> {
        TimeSlicer::new(&self.batch, SLICE / 40).play(race, 0..self.rounds, should_stop)?;
        self.read(race, evaluator)
    }

    fn read(&self, race: &dyn Race, evaluator: Option<&WeightEvaluator>) -> Result<Vec<Outcome>> {
        let tallies = race.read(&TallyField::measured(&self.batch))?;
        let mut block = self.block(&tallies);
        if let Some(evaluator) = evaluator {
            evaluator.begin(&self.batch)?.add_metrics(race, &tallies, &mut block)?;
        }
        Ok(block.outcomes(&self.batch.settings).collect())
    }
}

/// The cost of the structure's prox on the reference, relative to a prox on the simplex.
pub fn cost(structure: Structure) -> f64 {
    /// Walking so many of a rule's operations takes as long as such a prox.
    const OPERATIONS: f64 = 30.0;
    let of_rule =
        structure.rule().map_or(0.0, |it| it.script.graph.nodes.len() as f64 / OPERATIONS);
    of_rule.max(if structure.is_capped || structure.penalty != Penalty::None { 8.0 } else { 1.0 })
}

fn nth(runs: &[Range<u64>], rank: u64) -> u64 {
    runs.iter()
        .cloned()
        .flatten()
        .nth(rank as usize)
        .expect("the rank is below the runs' total length")
}
