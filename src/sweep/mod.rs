//! Joins a spec to its data as a [`Sweep`], cuts the learners into batches, and races them on an
//! engine. `job`, `verify`, `commands` and callers of the library all run learners through this.
//!
//! `plan` and `shard` do the cutting, and `driver` the racing. A *stream* is the rows of one seed,
//! and is numbered by that seed's position in the spec.

mod current;
mod driver;
mod halving;
pub mod leaders;
mod monitor;
mod plan;
mod records;
mod replay;
mod shard;
pub mod slicer;
mod trial;
mod weights;

use std::sync::Arc;

pub use self::current::CurrentPortfolio;
pub use self::driver::{DriveOptions, Driver, SnapshotStore, Timing};
pub use self::halving::{SeedMeans, Stage};
pub use self::monitor::Monitor;
pub use self::plan::{Tile, spread, tiles};
pub use self::records::RecordCodec;
pub use self::replay::{ReplaySpan, Replayer};
pub use self::shard::Shard;
use crate::data::{Feed, HoldoutSplit, Source, Table};
use crate::engine::host::HostEngine;
use crate::engine::numerics::COMPENSATED_ABOVE;
use crate::engine::{Backend, Batch, Book, Engine, Observers, ShouldStop, TradingTerms};
use crate::error::{Error, Result};
use crate::learner::{Parameter, Parameters, Penalty, PenaltyTerms, Structure};
use crate::metrics::{EvaluationRounds, Outcome, ResultBlock, WeightEvaluator};
use crate::spec::loading::{self, LoadedData};
use crate::spec::{BacktestSpec, Grid, Spec, Task};

/// A spec together with its data: one learner for each setting and seed, ready to run.
#[derive(Debug)]
pub struct Sweep {
    pub(crate) spec: Spec,
    pub(crate) source: Arc<Source>,
    pub(crate) split: HoldoutSplit,
    /// One line on what was read, if anything was.
    pub(crate) data_summary: Option<String>,
    /// Number of rounds, over all passes together.
    pub(crate) rounds: u32,
    pub(crate) stops: EvaluationRounds,
    /// What the user holds, if a selection is to list the trades from it.
    pub(crate) current: Option<Arc<CurrentPortfolio>>,
    /// The penalty's weights and groups for each of the spec's grids.
    terms: Vec<Arc<PenaltyTerms>>,
    /// The stages of halving that chose this sweep's settings, if any did.
    pub(crate) earlier_stages: Vec<Stage>,
}

impl Sweep {
    /// Loads the data that the spec's `[data]` section names.
    ///
    /// # Errors
    ///
    /// [`Error::Input`] if there is no such section, or the data are faulty or
    /// do not suit the spec.
    pub fn new(mut spec: Spec) -> Result<Self> {
        let data = loading::load(&mut spec)?;
        Self::join(spec, data)
    }

    /// Joins a spec to a table of your own. The spec has no `[data]` section, or
    /// `source = "table"`.
    ///
    /// # Errors
    ///
    /// [`Error::Input`] if the spec names other data, or the table does not
    /// suit it.
    pub fn with_table(mut spec: Spec, table: Table) -> Result<Self> {
        let data = loading::from_table(&mut spec, table)?;
        Self::join(spec, data)
    }

    /// Joins another spec with the same `[data]` section to these data, without reading them again.
    pub(crate) fn with_spec(self, mut spec: Spec) -> Result<Self> {
        let Self { source, split, data_summary: summary, .. } = self;
        spec.warnings.extend(self.spec.warnings);
        Self::join(spec, LoadedData { source, split, summary })
    }

    fn join(mut spec: Spec, LoadedData { source, split, summary }: LoadedData) -> Result<Self> {
        spec.check_against(&source, split)?;
        spec.settle_periods(source.calendar());
        let (names, rounds) = (source.names(), split.horizon());
        let plain =
            [0, 1].map(|intercepts| Arc::new(PenaltyTerms::plain(source.features() + intercepts)));
        let terms = |grid: &Grid| match grid.structure.penalty {
            Penalty::None => Ok(plain[usize::from(grid.structure.has_intercept)].clone()),
            penalty => grid.terms.resolve(penalty, &names).map(Arc::new),
        };
        let terms = spec.settings.grids().iter().map(terms).collect::<Result<_>>()?;
        let held = spec.select.as_ref().and_then(|select| select.current.as_deref());
        let current = held.map(|path| CurrentPortfolio::read(path, &source)).transpose()?;
        spec.warnings.extend(current.as_ref().and_then(CurrentPortfolio::warning));
        Ok(Self {
            current: current.map(Arc::new),
            stops: EvaluationRounds::new(&spec, rounds),
            spec,
            source,
            split,
            data_summary: summary,
            rounds,
            terms,
            earlier_stages: Vec::new(),
        })
    }

    /// What the user should know before the run, such as settings that were left out.
    pub fn warnings(&self) -> &[String] {
        &self.spec.warnings
    }

    /// The rounds after which metrics are read, for [`Outcome::curve`]. The last is the last round.
    pub fn stops(&self) -> &[u32] {
        &self.stops.all
    }

    /// The name of each feature: the data's own, or else `x0`, `x1` and so on.
    pub fn feature_names(&self) -> Vec<String> {
        self.source.names()
    }

    /// The TOML text of a spec that runs one setting alone, on the same data and seeds.
    ///
    /// # Errors
    ///
    /// [`Error::Input`] if the sweep has no such setting.
    pub fn spec_of(&self, setting: u64) -> Result<String> {
        self.check_setting(setting).map(|()| self.spec.alone(setting))
    }

    fn check_setting(&self, setting: u64) -> Result<()> {
        let last = self.spec.settings.len() - 1;
        let fault = || format!("there is no setting {setting}; the sweep has settings 0 to {last}");
        (setting <= last).then_some(()).ok_or_else(|| Error::Input(fault()))
    }

    /// Runs every learner, and returns their outcomes by setting and then by seed. Under
    /// `[halving]`, only the finalists have outcomes.
    ///
    /// # Errors
    ///
    /// [`Error::Device`] if the engine fails. A learner that diverges is an
    /// outcome, not an error.
    pub fn run(&self, engine: &Engine) -> Result<Vec<Outcome>> {
        let mut outcomes = Vec::new();
        self.run_each(engine, |outcome| outcomes.push(outcome))?;
        Ok(outcomes)
    }

    /// Runs as [`Self::run`] does, but hands each outcome over as it is ready, in constant memory.
    ///
    /// # Errors
    ///
    /// As [`Self::run`].
    pub fn run_each(&self, engine: &Engine, receive: impl FnMut(Outcome)) -> Result<()> {
        if let Some(halving) = &self.spec.halving {
            let means =
                |_, trial: &Self| trial.means(engine, halving.goal.metric, DriveOptions::default());
            return self.halve(halving, means)?.run_all(engine, receive);
        }
        self.run_all(engine, receive)
    }

    fn run_all(&self, engine: &Engine, mut receive: impl FnMut(Outcome)) -> Result<()> {
        let with_parameters =
            |block: ResultBlock| (self.spec.settings.columns(&block.settings), block);
        let settings = &self.spec.settings;
        let names: Vec<Arc<str>> = settings.grids().iter().map(|it| (*it.name).into()).collect();
        let hand_over = |(parameters, block): (_, ResultBlock)| {
            for outcome in block.outcomes(&parameters) {
                let name = names[settings.grid_number(outcome.setting)].clone();
                receive(Outcome { name, ..outcome });
            }
            Ok(())
        };
        self.drive(engine, DriveOptions::default(), with_parameters, hand_over).map(drop)
    }

    /// Calls [`Driver::run`], with the host engine and the evaluator if the sweep needs them.
    pub(crate) fn drive<T: Send>(
        &self,
        engine: &Engine,
        options: DriveOptions,
        fold: impl Fn(ResultBlock) -> T + Sync,
        receive: impl FnMut(T) -> Result<()>,
    ) -> Result<Timing> {
        let is_overdue = &driver::overdue(options.stop);
        let host = self.host(engine, is_overdue)?;
        let evaluator =
            WeightEvaluator::new(&self.spec, &self.stops.all, engine.threads, is_overdue)?;
        let mut driver = Driver::new(self, &*engine.backend, options);
        (driver.host, driver.evaluator) = (host.as_deref(), evaluator.as_ref());
        driver.run(fold, receive)
    }

    /// Calls [`Driver::batch_limits`], with the host engine if the sweep needs it.
    pub(crate) fn batch_limits(&self, engine: &Engine) -> Result<Vec<usize>> {
        let host = self.host(engine, &|| false)?;
        let mut driver = Driver::new(self, &*engine.backend, DriveOptions::default());
        driver.host = host.as_deref();
        Ok(driver.batch_limits())
    }

    fn host<'a>(
        &self,
        engine: &Engine,
        should_stop: ShouldStop<'a>,
    ) -> Result<Option<Box<dyn Backend + 'a>>> {
        self.needs_host()
            .then(|| Ok(Box::new(HostEngine::new(engine.threads, should_stop)?) as _))
            .transpose()
    }

    pub(crate) fn needs_host(&self) -> bool {
        self.spec.settings.grids().iter().any(|grid| self.spec.runs_on_host(grid.structure))
    }

    /// The learner-steps of this sweep, and of the stages that led to it.
    pub(crate) fn steps(&self) -> u64 {
        let earlier: u64 = self.earlier_stages.iter().map(Stage::steps).sum();
        earlier + self.spec.learners() * u64::from(self.rounds)
    }

    pub(crate) fn observers(&self, structure: Structure) -> Observers {
        let evaluate = &self.spec.evaluate;
        Observers {
            warmup: evaluate.warmup(self.rounds),
            excess_return: self.spec.task.holds_assets(),
            trades: self.spec.backtest.is_some(),
            book: self.book(),
            mistakes: self.spec.task == Task::Classification,
            cost: evaluate.takes_weight_regret(structure) && structure.sums_cost(),
            is_compensated: structure.rule().is_some() && self.rounds > COMPENSATED_ABOVE,
            regret_grid: if evaluate.needs_grid(structure) { evaluate.regret_grid() } else { 0 },
        }
    }

    /// The terms of the book, unless the back-test simply holds the learners' weights.
    pub(crate) fn book(&self) -> Option<Book> {
        let BacktestSpec { rebalance, max_holdings, .. } = *self.spec.backtest.as_ref()?;
        let rebalance = rebalance.unwrap_or(1);
        (rebalance > 1 || max_holdings.is_some()).then_some(Book { rebalance, max_holdings })
    }

    /// Whether a back-test trades just before `round`, which is counted from 0.
    pub(crate) fn trades_before(&self, round: u32) -> bool {
        self.observers(self.spec.settings.grid(0).structure).trades_before(round)
    }

    pub(crate) fn trading(&self) -> TradingTerms {
        let terms =
            |it: &BacktestSpec| TradingTerms { fee: it.cost, periods: it.rounds_in_a_year() };
        self.spec.backtest.as_ref().map(terms).unwrap_or_default()
    }

    fn feed(&self, structure: Structure, parameters: &Parameters) -> Feed<'_> {
        let Structure { order, has_intercept, .. } = structure;
        Feed {
            source: &self.source,
            split: self.split,
            order,
            has_intercept,
            margin: parameters[Parameter::Margin],
        }
    }

    /// The source's own rows, under the first margin if it has any.
    pub(crate) fn plain_feed(&self) -> Feed<'_> {
        let margin = self.spec.settings.parameters(0)[Parameter::Margin];
        Feed { margin, ..Feed::plain(&self.source, self.split.training + self.split.held_out) }
    }

    /// The first run of settings on all seeds, as one batch for tests and benchmarks.
    pub(crate) fn first_batch(&self) -> Batch<'_> {
        let (_, settings) = self.spec.settings.runs().next().expect("a spec has a setting");
        self.batch(&settings.collect::<Vec<_>>(), self.seeds(0..self.spec.seeds().len()))
    }

    /// The seeds at some positions of the spec's list.
    pub(crate) fn seeds(&self, streams: impl Iterator<Item = u32>) -> Vec<u32> {
        streams.map(|stream| self.spec.seeds().get(stream)).collect()
    }

    /// The block of a tile's learners, before their first round.
    fn block(&self, tile: &Tile) -> ResultBlock {
        ResultBlock::new(
            self.spec.settings.at(tile.settings.clone()),
            self.seeds(tile.streams.clone()),
        )
    }

    /// The batch of some ascending settings, which must be able to share one.
    pub(crate) fn batch(&self, settings: &[u64], seeds: Vec<u32>) -> Batch<'_> {
        let grid = self.spec.settings.grid_number(settings[0]);
        let structure = self.spec.settings.grids()[grid].structure;
        let settings = self.spec.settings.columns(settings);
        Batch {
            feed: self.feed(structure, &settings.get(0)),
            structure,
            terms: self.terms[grid].clone(),
            observers: self.observers(structure),
            trading: self.trading(),
            settings,
            seeds,
        }
    }
}

#[cfg(test)]
mod tests;
