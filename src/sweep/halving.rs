//! Successive halving (Jamieson and Talwalkar, 2016) narrows a sweep to its finalists, by trials of
//! growing size. `Sweep::run_each` and `job` call it, and then run the finalists in full.

use std::sync::Arc;

use super::leaders::survivors;
use super::{DriveOptions, Sweep, spread};
use crate::engine::Engine;
use crate::error::{Error, Result};
use crate::learner::Metric;
use crate::metrics::ResultBlock;
use crate::spec::{HalvedResource, HalvingSpec, Spec};

/// The most survivors on which one stage's ranking is compared with the next's.
const COMPARED: u64 = 1024;

/// What a stage before the last ran, and what it found.
#[derive(Clone, Debug)]
pub struct Stage {
    pub settings: u64,
    pub seeds: u32,
    pub rounds: u32,
    /// The worst mean that survived.
    pub cutoff: f64,
    /// Some survivors, evenly spread, each with its mean in this stage.
    pub sample: Vec<(u64, f64)>,
    /// The sample's means in the next stage, unless that is the last.
    pub next_means: Vec<f64>,
}

impl Stage {
    pub fn steps(&self) -> u64 {
        self.settings * u64::from(self.seeds) * u64::from(self.rounds)
    }
}

/// Each setting's mean of a metric over its seeds, from blocks that come in the sweep's order. It
/// is NaN if any seed lacks the metric.
pub struct SeedMeans {
    metric: Metric,
    seeds: u32,
    /// The sum and the number of the values so far of the setting under way.
    partial: (f64, u32),
    pub means: Vec<f64>,
}

impl SeedMeans {
    pub fn new(trial: &Sweep, metric: Metric) -> Self {
        Self { metric, seeds: trial.spec.seeds().len(), partial: (0.0, 0), means: Vec::new() }
    }

    pub fn add(&mut self, block: &ResultBlock) {
        for value in &*block.latest()[self.metric].expanded(block.learners()) {
            self.partial = (self.partial.0 + value, self.partial.1 + 1);
            if self.partial.1 == self.seeds {
                self.means.push(std::mem::take(&mut self.partial).0 / f64::from(self.seeds));
            }
        }
    }
}

impl Sweep {
    /// Runs all stages but the last, and returns the sweep of the finalists. `means` is given each
    /// stage's number and trial, and returns its [`SeedMeans`].
    pub(crate) fn halve(
        &self,
        halving: &HalvingSpec,
        mut means: impl FnMut(u32, &Self) -> Result<Vec<f64>>,
    ) -> Result<Self> {
        let (mut chosen, mut stages) = (None::<Arc<[u64]>>, Vec::<Stage>::new());
        for number in 1..halving.stages {
            let (seeds, rounds) = self.budget(halving, number);
            let trial = self.trial(chosen, self.spec.seeds().first(seeds), rounds);
            let (means, settings) = (means(number, &trial)?, &trial.spec.settings);
            let mean_of = |setting: u64| means[settings.position(setting) as usize];
            if let Some(earlier) = stages.last_mut() {
                earlier.next_means = earlier.sample.iter().map(|&(it, _)| mean_of(it)).collect();
            }
            let costs: Vec<f64> = means.iter().map(|&mean| halving.goal.cost(mean)).collect();
            let kept = survivors(&costs, halving.survivors(settings.raced()) as usize);
            let cutoff = kept.iter().map(|&at| costs[at]).reduce(f64::max).ok_or_else(|| {
                Error::Input(format!(
                    "no setting has {} after stage {number} of halving: all diverged, or do not measure it",
                    halving.goal.metric
                ))
            })?;
            let kept = settings.at(kept.into_iter().map(|at| at as u64));
            let sample = spread(kept.len() as u64, COMPARED).map(|at| kept[at as usize]);
            stages.push(Stage {
                settings: settings.raced(),
                seeds,
                rounds,
                cutoff: halving.goal.cost(cutoff),
                sample: sample.map(|setting| (setting, mean_of(setting))).collect(),
                next_means: Vec::new(),
            });
            chosen = Some(kept.into());
        }
        let mut spec: Spec = self.spec.clone();
        spec.settings = spec.settings.only(chosen);
        Ok(Self { earlier_stages: stages, ..self.with_the_data(spec) })
    }

    /// The seeds and the rounds of a stage. The warm-up is never cut.
    fn budget(&self, halving: &HalvingSpec, stage: u32) -> (u32, u32) {
        let (seeds, warmup) = (self.spec.seeds().len(), self.spec.evaluate.warmup(self.rounds));
        match halving.over {
            HalvedResource::Seeds => (halving.share(seeds, stage), self.rounds),
            HalvedResource::Rounds => (seeds, warmup + halving.share(self.rounds - warmup, stage)),
        }
    }

    /// The learner-steps of all stages, if no setting diverges.
    pub(crate) fn halved_steps(&self, halving: &HalvingSpec) -> u64 {
        let settings = std::iter::successors(Some(self.spec.settings.len()), |&it| {
            Some(halving.survivors(it))
        });
        let budgets = (1..=halving.stages).map(|stage| self.budget(halving, stage));
        settings
            .zip(budgets)
            .map(|(settings, (seeds, rounds))| settings * u64::from(seeds) * u64::from(rounds))
            .sum()
    }

    /// Runs the learners, and returns their [`SeedMeans`].
    pub(crate) fn means(
        &self,
        engine: &Engine,
        metric: Metric,
        options: DriveOptions,
    ) -> Result<Vec<f64>> {
        let mut means = SeedMeans::new(self, metric);
        let receive = |block| {
            means.add(&block);
            Ok(())
        };
        self.drive(engine, options, |block| block, receive).map(|_| means.means)
    }
}
