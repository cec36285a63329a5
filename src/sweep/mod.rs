//! The driver: it joins a spec to its data, cuts the learners into batches for an engine, and
//! checks engines against the reference.

mod driver;
mod outcome;
mod plan;
mod stops;
pub mod verify;

use std::ops::Range;

pub use driver::Timing;
pub use outcome::Outcome;
pub use plan::spread;

use self::stops::Stops;
use self::verify::Verification;
use crate::data::csv_file::{self, Values};
use crate::data::{Market, Source, Table};
use crate::engine::{Batch, Engine, EngineOptions, Observers, Workload};
use crate::error::{Error, Result};
use crate::learner::{Side, Structure, Threshold};
use crate::spec::{Data, Spec, Task};

/// A spec together with its data: one learner for each setting and seed, ready to run.
#[derive(Debug)]
pub struct Sweep {
    pub(crate) spec: Spec,
    pub(crate) source: Source,
    pub(crate) rounds: u32,
    pub(crate) stops: Stops,
}

impl Sweep {
    /// Loads the data that the spec's `[data]` section names.
    ///
    /// # Errors
    ///
    /// [`Error::Input`] if there is no such section, or the data are faulty or do not suit the spec.
    pub fn new(mut spec: Spec) -> Result<Self> {
        match &spec.data {
            &Some(Data::Market { assets, rounds, market_seed, noise, .. }) => {
                spec.evaluate.check_horizon(rounds)?;
                let source = Source::Market(Market::new(assets as usize, market_seed, noise));
                Ok(Self::join(spec, source, rounds))
            }
            Some(Data::File { path, target, values, decimal }) => {
                let table = csv_file::read(path, target, *values, *decimal)?;
                if *values == Values::Returns && table.values().all(|value| value > 0.0) {
                    let doubt = "has no loss in it; if it holds prices, set values = \"prices\"";
                    spec.warnings.push(format!("{} {doubt}", path.display()));
                }
                Self::on_table(spec, table)
            }
            None => Err(Error::Input(
                "the spec needs a [data] section; an empty one is the built-in market".into(),
            )),
        }
    }

    /// Runs a spec that has no `[data]` section on a table of your own.
    ///
    /// # Errors
    ///
    /// [`Error::Input`] if the spec names other data, or the table does not suit it.
    pub fn with_table(spec: Spec, table: Table) -> Result<Self> {
        if spec.data.is_some() {
            return Err(Error::Input(
                "a table was supplied, so the spec must have no [data] section".into(),
            ));
        }
        Self::on_table(spec, table)
    }

    fn on_table(spec: Spec, table: Table) -> Result<Self> {
        spec.evaluate.check_horizon(table.rounds())?;
        let takes_logarithms = spec.task == Task::Tracking
            || spec.settings.grids().iter().any(|grid| grid.structure.side == Side::LogReturn);
        if takes_logarithms && let Some((row, value)) = table.find(|value| value as f32 <= -1.0) {
            return Err(Error::Input(format!(
                "round {} holds {value}, but tracking and log-return need returns above −1",
                row + 1
            )));
        }
        let rounds = table.rounds();
        Ok(Self::join(spec, Source::Table(table), rounds))
    }

    fn join(spec: Spec, source: Source, rounds: u32) -> Self {
        Self { stops: Stops::new(&spec.evaluate, rounds), spec, source, rounds }
    }

    /// What the user should know before the run, such as settings that were left out.
    pub fn warnings(&self) -> &[String] {
        &self.spec.warnings
    }

    /// The rounds after which figures are read, for [`Outcome::curve`]. The last is the last round.
    pub fn stops(&self) -> &[u32] {
        &self.stops.all
    }

    /// Opens an engine, resolving `auto` by the size of this sweep.
    ///
    /// # Errors
    ///
    /// [`Error::Device`] if it cannot be opened, and [`Error::Input`] if the options conflict.
    pub fn engine(&self, options: impl Into<EngineOptions>) -> Result<Engine> {
        let proxes_a_round = |(structure, settings): (Structure, Range<u64>)| {
            (settings.end - settings.start) * u64::from(1 + self.observers(structure).regret_grid)
        };
        let proxes_a_seed: u64 = self.spec.settings.runs().map(proxes_a_round).sum();
        let proxes =
            proxes_a_seed as f64 * f64::from(self.spec.seeds().len()) * f64::from(self.rounds);
        let workload =
            Workload { learners: self.spec.learners(), proxes, features: self.source.features() };
        Engine::open(&options.into(), workload)
    }

    /// Runs every learner, and returns their outcomes by setting and then by seed.
    ///
    /// # Errors
    ///
    /// [`Error::Device`] if the engine fails. A learner that diverges is an outcome, not an error.
    pub fn run(&self, engine: &Engine) -> Result<Vec<Outcome>> {
        let mut outcomes = Vec::new();
        self.run_each(engine, |outcome| outcomes.push(outcome))?;
        Ok(outcomes)
    }

    /// As [`Self::run`], but hands each outcome over as it is ready, in constant memory.
    ///
    /// # Errors
    ///
    /// As [`Self::run`].
    pub fn run_each(&self, engine: &Engine, mut receive: impl FnMut(Outcome)) -> Result<()> {
        let receive = |outcome| {
            receive(outcome);
            Ok(())
        };
        driver::run(self, &*engine.backend, &|_| {}, receive).map(drop)
    }

    /// Runs the sweep on `engine`, and a sample of its learners on the float64 reference.
    ///
    /// # Errors
    ///
    /// As [`Self::run`]. A mismatch is reported in the result.
    pub fn verify(&self, engine: &Engine) -> Result<Verification> {
        verify::thoroughly(self, &*engine.backend, &|_| {})
    }

    /// Runs the sweep for the command, which wants progress and timings too.
    pub(crate) fn drive(
        &self,
        engine: &Engine,
        progress: crate::engine::Progress,
        receive: impl FnMut(Outcome) -> Result<()>,
    ) -> Result<Timing> {
        driver::run(self, &*engine.backend, progress, receive)
    }

    pub(crate) fn steps(&self) -> u64 {
        self.spec.learners() * u64::from(self.rounds)
    }

    fn observers(&self, structure: Structure) -> Observers {
        let evaluate = &self.spec.evaluate;
        let needs_grid = structure.threshold == Threshold::Hedge
            || (evaluate.takes_regret() && structure.has_envelope());
        Observers {
            warmup: evaluate.warmup(),
            excess_return: self.spec.task == Task::Tracking,
            regret_grid: if needs_grid { evaluate.regret_grid() } else { 0 },
        }
    }

    /// All learners up to the first change of structure.
    pub(crate) fn first_batch(&self) -> Batch<'_> {
        let (structure, settings) = self.spec.settings.runs().next().expect("a spec has a setting");
        self.batch(structure, settings, 0..self.spec.seeds().len())
    }

    /// The batch of some settings, which all have `structure`, on some of the sweep's streams.
    fn batch(
        &self,
        structure: Structure,
        settings: impl Iterator<Item = u64>,
        streams: impl Iterator<Item = u32>,
    ) -> Batch<'_> {
        Batch {
            source: &self.source,
            structure,
            observers: self.observers(structure),
            settings: settings.map(|setting| self.spec.settings.parameters(setting)).collect(),
            seeds: streams.map(|stream| self.spec.seeds().get(stream)).collect(),
        }
    }
}

#[cfg(test)]
mod tests;
