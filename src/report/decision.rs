//! Writes the tables of a `[select]` section: the Pareto front, the walk-forward test and the
//! weights to hold. `job::writer` calls it once the sweep has ended.

use itertools::Itertools;
use ndarray::Array1;

use super::tables::{Row, RowWriter, TableBlock, TableBuilder};
use super::{Destination, OutputFile, trades, words};
use crate::analysis::{
    Selection, SelectionCandidate, StrategyMetrics, Trials, WalkForwardStrategy, walk_forward,
};
use crate::error::Result;
use crate::metrics::DriftingBook;
use crate::named::Named;
use crate::spec::SelectSpec;
use crate::sweep::{ReplaySpan, Replayer, Sweep};
use crate::values::Values;

/// The outcome of a selection, as the terminal and the warnings report it.
pub struct SelectionResult {
    /// The best setting on all rounds, and so the one to hold next.
    pub best: Option<SelectionCandidate>,
    /// Each strategy's metrics in the walk-forward test, or `None` if there were no folds.
    pub strategy_metrics: Option<Vec<StrategyMetrics>>,
    /// Whether `keep` may have left points out of the front.
    pub is_front_thinned: bool,
    /// A sentence on the trades from what the user holds, if the spec says what that is.
    pub trades: Option<String>,
}

impl SelectionResult {
    /// Replays the picked settings to get their weights, and writes the selection's tables.
    pub fn write(
        select: &SelectSpec,
        mut selection: Selection,
        trials: Option<Trials>,
        columns: &TableBuilder,
        replayer: Replayer,
        destination: &mut Destination,
    ) -> Result<Self> {
        let writer = SelectionWriter { sweep: columns.sweep, select, columns };
        let (front, is_front_thinned) = selection.take_front(select, &columns.sweep.spec);
        let picks = selection.picks;
        let best = picks[picks.len() - 1];
        writer.front(&front, destination)?;

        let mut history = WeightHistory::new(columns.sweep, select, destination)?;
        let mut record = |setting, round, weights: &_| {
            history.add(WalkForwardStrategy::WalkForward.name(), setting, round, weights)
        };
        let strategy_metrics = (select.folds > 0)
            .then(|| walk_forward(replayer, &picks, trials, &mut record))
            .transpose()?;
        if let Some(strategy_metrics) = &strategy_metrics {
            writer.folds(&picks, &strategy_metrics[0].path, destination)?;
            writer.strategies(strategy_metrics, destination)?;
            writer.paths(strategy_metrics, destination)?;
        }
        let chosen = writer.weights(best, replayer, history, destination)?;
        let trades = match &columns.sweep.current {
            Some(current) => trades::write(columns.sweep, current, chosen.as_ref(), destination)?,
            None => None,
        };
        Ok(Self { best, strategy_metrics, is_front_thinned, trades })
    }
}

struct SelectionWriter<'a> {
    sweep: &'a Sweep,
    select: &'a SelectSpec,
    columns: &'a TableBuilder<'a>,
}

impl SelectionWriter<'_> {
    fn described(&self, settings: &[u64]) -> TableBlock<'_> {
        self.columns.described(OutputFile::Front, settings, &Values::Same(false))
    }

    fn candidate_header(&self) -> Vec<String> {
        let goals = [self.select.goal].into_iter().chain(self.select.against);
        let rest = goals.map(|goal| goal.metric.name()).chain(["within_limit"]).map(String::from);
        self.described(&[]).columns.into_iter().map(|(name, _)| name).chain(rest).collect()
    }

    fn write_candidate(&self, row: &mut dyn Row, candidate: &SelectionCandidate) {
        let described = self.described(&[candidate.setting]);
        described.columns.iter().for_each(|(_, column)| row.column(column, 0));
        [candidate.value]
            .into_iter()
            .chain(candidate.against)
            .for_each(|value| row.number(Some(value)));
        row.text(if candidate.is_within_limit() { "true" } else { "false" });
    }

    fn front(&self, front: &[SelectionCandidate], destination: &mut Destination) -> Result<()> {
        let mut table = RowWriter::new(destination, OutputFile::Front, &self.candidate_header())?;
        front.iter().try_for_each(|each| table.add_row(|row| self.write_candidate(row, each)))?;
        table.finish(destination)
    }

    fn folds(
        &self,
        picks: &[Option<SelectionCandidate>],
        path: &[Option<f64>],
        destination: &mut Destination,
    ) -> Result<()> {
        let span = ["fold", "first_round", "last_round", "first_date", "last_date", "earned"];
        let mut table = RowWriter::new(
            destination,
            OutputFile::Folds,
            &[span.map(String::from).into(), self.candidate_header()].concat(),
        )?;
        let (choices, calendar) = (&self.sweep.stops.choices, self.sweep.source.calendar());
        let earned_by = |round: u32| {
            (round - choices[0]).checked_sub(1).map_or(Some(0.0), |at| path[at as usize])
        };
        for ((fold, &[start, end]), pick) in (1u32..).zip(choices.array_windows()).zip(picks) {
            let Some(pick) = pick else { continue };
            table.add_row(|row| {
                [fold, start + 1, end].into_iter().for_each(|count| row.count(count.into()));
                [start, end - 1].into_iter().for_each(|round| row.text(&calendar.text(round)));
                row.number(earned_by(end).zip(earned_by(start)).map(|(end, start)| end - start));
                self.write_candidate(row, pick);
            })?;
        }
        table.finish(destination)
    }

    fn strategies(
        &self,
        strategy_metrics: &[StrategyMetrics],
        destination: &mut Destination,
    ) -> Result<()> {
        let columns = self.sweep.spec.backtest_metrics();
        let header = ["strategy"]
            .into_iter()
            .chain(columns.iter().map(|it| it.name()))
            .chain(["deflated_ratio"])
            .collect_vec();
        let mut table = RowWriter::new(destination, OutputFile::Strategies, &header)?;
        for StrategyMetrics { strategy, metrics, deflated_ratio, .. } in strategy_metrics {
            table.add_row(|row| {
                row.text(strategy.name());
                columns.iter().for_each(|&metric| row.number(metrics[metric]));
                row.number(*deflated_ratio);
            })?;
        }
        table.finish(destination)
    }

    fn paths(
        &self,
        strategy_metrics: &[StrategyMetrics],
        destination: &mut Destination,
    ) -> Result<()> {
        let names = strategy_metrics.iter().map(|each| each.strategy.name());
        let header = ["round", "date"].into_iter().chain(names).collect_vec();
        let mut table = RowWriter::new(destination, OutputFile::Paths, &header)?;
        for (at, round) in (self.sweep.stops.choices[0]..self.sweep.rounds).enumerate() {
            table.add_row(|row| {
                row.count(u64::from(round) + 1);
                row.text(&self.sweep.source.calendar().text(round));
                strategy_metrics.iter().for_each(|each| row.number(each.path[at]));
            })?;
        }
        table.finish(destination)
    }

    /// Writes the weights to hold next, and returns those of the `best` setting.
    fn weights(
        &self,
        best: Option<SelectionCandidate>,
        replayer: Replayer,
        mut history: WeightHistory,
        destination: &mut Destination,
    ) -> Result<Option<Array1<f64>>> {
        let (&Self { sweep, select, .. }, mut chosen) = (self, None);
        let mut table = RowWriter::new(
            destination,
            OutputFile::Weights,
            &["setting", "learner", "as_of", "asset", "weight"],
        )?;
        let (names, as_of) = (weight_names(sweep), sweep.source.calendar().text(sweep.rounds - 1));
        for setting in best.map(|best| best.setting).iter().chain(&select.also).copied().unique() {
            let learner = words::learner(sweep.spec.settings.grid(setting), setting, &[]);
            let weights = self.next_weights(setting, replayer, &mut history)?;
            for (name, &weight) in names.iter().zip(weights.iter().flatten()) {
                table.add_row(|row| {
                    row.count(setting);
                    [&learner, &as_of, name].into_iter().for_each(|text| row.text(text));
                    row.number(Some(weight));
                })?;
            }
            if best.is_some_and(|best| best.setting == setting) {
                chosen = weights;
            }
        }
        history.table.into_iter().chain([table]).try_for_each(|it| it.finish(destination))?;
        Ok(chosen)
    }

    /// What a setting buys after the last round, unless it has diverged. Its earlier weights go into
    /// the `history`.
    fn next_weights(
        &self,
        setting: u64,
        replayer: Replayer,
        history: &mut WeightHistory,
    ) -> Result<Option<Array1<f64>>> {
        let (sweep, last) = (self.sweep, self.sweep.rounds);
        let first = if self.select.history { 0 } else { last };
        let span = ReplaySpan { setting, rounds: first..last + 1, extra_purchase: last };
        let (mut book, mut next) =
            (DriftingBook::new(sweep.plain_feed(), sweep.spec.seeds().get(0)), None);
        replayer.replay(&span, |round, purchase| match book.enter(round, purchase) {
            Some(weights) if round < last => history.add("fixed", setting, round, weights),
            weights => {
                next = weights.map(|weights| replayer.tradable(setting, weights));
                Ok(())
            }
        })?;
        Ok(next)
    }
}

fn weight_names(sweep: &Sweep) -> Vec<String> {
    let has_intercept = sweep.spec.settings.grids().iter().any(|grid| grid.structure.has_intercept);
    sweep.source.names().into_iter().chain(has_intercept.then(|| "intercept".into())).collect()
}

/// The writer of `weight-history.csv`, which does nothing unless `history` is set.
struct WeightHistory<'a> {
    sweep: &'a Sweep,
    table: Option<RowWriter>,
    width: usize,
}

impl<'a> WeightHistory<'a> {
    fn new(sweep: &'a Sweep, select: &SelectSpec, destination: &mut Destination) -> Result<Self> {
        let names = weight_names(sweep);
        let header =
            [&["strategy", "setting", "round", "date"].map(String::from), &names[..]].concat();
        let table = select
            .history
            .then(|| RowWriter::new(destination, OutputFile::History, &header))
            .transpose()?;
        Ok(Self { sweep, table, width: names.len() })
    }

    fn add(
        &mut self,
        strategy: &'static str,
        setting: u64,
        round: u32,
        weights: &Array1<f64>,
    ) -> Result<()> {
        let Some(table) = &mut self.table else { return Ok(()) };
        table.add_row(|row| {
            row.text(strategy);
            row.count(setting);
            row.count(u64::from(round) + 1);
            row.text(&self.sweep.source.calendar().text(round));
            (0..self.width).for_each(|at| row.number(weights.get(at).copied()));
        })
    }
}
