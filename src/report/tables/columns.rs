//! Defines the columns of a sweep's tables, and fills them from results and summaries. `job` builds
//! its tables with it, and estimates their size before a run.

use itertools::{Itertools, iproduct};

use super::description::SettingColumns;
use super::{CsvBuffer, TableBlock};
use crate::analysis::{
    BaselineDifference, MeanDifference, RegretAnalysis, SeedSummariser, SummaryColumns,
};
use crate::engine::EngineKind;
use crate::learner::{Metric, MetricColumns};
use crate::metrics::ResultBlock;
use crate::named::Named;
use crate::report::OutputFile;
use crate::report::output::curve_name;
use crate::spec::TableFormat;
use crate::sweep::{Sweep, spread};
use crate::values::Values;

/// The bytes in a CSV cell: for a metric with the usual 17 digits, and for a count.
const METRIC_BYTES: f64 = 21.0;
const COUNT_BYTES: f64 = 4.0;

/// Turns blocks of results and summaries into blocks of tables, on any thread.
pub struct TableBuilder<'a> {
    pub sweep: &'a Sweep,
    metrics: Vec<Metric>,
    descriptions: SettingColumns<'a>,
}

impl<'a> TableBuilder<'a> {
    pub fn new(sweep: &'a Sweep, engine: EngineKind) -> Self {
        let descriptions = SettingColumns::new(&sweep.spec, engine);
        Self { sweep, metrics: sweep.spec.metrics(), descriptions }
    }

    /// A block without rows for each of the sweep's large tables.
    pub fn headers(&self) -> Vec<TableBlock<'a>> {
        let mut nobody = ResultBlock::new(Vec::new(), Vec::new());
        nobody.stops.push(MetricColumns::default());
        let others = self.summaries(&SeedSummariser::new(self.sweep).blank(&[]));
        [vec![self.results(&nobody)], others].concat()
    }

    /// The number of rows in a large table if none is left out.
    pub fn most_rows(&self, table: OutputFile) -> u64 {
        let Sweep { spec, stops, .. } = self.sweep;
        match table {
            OutputFile::Results => spec.learners(),
            OutputFile::Curves => spec.settings.len() * stops.curve.len() as u64,
            _ => spec.settings.len(),
        }
    }

    /// How many cells the large tables have for each setting.
    pub fn cells_for_each_setting(&self) -> f64 {
        let cells = |it: &TableBlock| it.columns.len() as f64 * self.most_rows(it.table) as f64;
        self.headers().iter().map(cells).sum::<f64>() / self.sweep.spec.settings.len() as f64
    }

    /// About how many bytes the large tables take for each setting.
    pub fn bytes_for_each_setting(&self) -> f64 {
        let spec = &self.sweep.spec;
        let sample = spread(spec.settings.len(), 256).collect_vec();
        let described = self.described(OutputFile::Results, &sample, &Values::Same(false));
        let is_count = |metric| matches!(metric, Metric::Updates | Metric::Mistakes);
        let (description, number, metrics) = match spec.output.format {
            TableFormat::Csv => (
                CsvBuffer::of(&described).bytes() as f64 / sample.len() as f64,
                METRIC_BYTES,
                self.metrics
                    .iter()
                    .map(|&it| if is_count(it) { COUNT_BYTES } else { METRIC_BYTES })
                    .sum(),
            ),
            TableFormat::Parquet => {
                let mut distinct = TableBlock { rows: 0, ..described.clone() };
                distinct.append(&described, 0..described.rows);
                let varied = distinct.columns.iter().filter(|(_, it)| !it.is_constant()).count();
                (8.0 * varied as f64, 8.0, 8.0 * self.metrics.len() as f64)
            }
        };
        let estimates = if spec.seeds().len() > 1 { 4.0 * metrics } else { metrics };
        let table = |header: &TableBlock| {
            let row = match header.table {
                OutputFile::Results => description + metrics + COUNT_BYTES,
                OutputFile::Summary => description + estimates,
                OutputFile::Curves => number + estimates,
                _ => description + 8.0 * number,
            };
            row * self.most_rows(header.table) as f64
        };
        self.headers().iter().map(table).sum::<f64>() / spec.settings.len() as f64
    }

    pub fn results(&self, block: &ResultBlock) -> TableBlock<'a> {
        let (settings, seeds) = (&block.settings, block.seeds.len());
        let mut table = TableBlock::new(OutputFile::Results, block.learners());
        table.counts("setting", Values::Each(settings.clone()).repeat_each(seeds));
        let seeds_in_turn = match block.seeds[..] {
            [only] => Values::Same(only.into()),
            _ => iproduct!(settings, &block.seeds).map(|(_, &seed)| seed.into()).collect(),
        };
        table.counts("seed", seeds_in_turn);
        let has_diverged = block.diverged_in.map(|round| !round.is_nan());
        self.descriptions.add_to(&mut table, settings, seeds, &has_diverged);
        self.metrics.iter().for_each(|&it| table.numbers(it.name(), block.latest()[it].clone()));
        table.numbers("diverged_round", block.diverged_in.clone());
        table
    }

    /// A block for each of the summary, curves and regret tables that the sweep has.
    pub fn summaries(&self, summaries: &SummaryColumns) -> Vec<TableBlock<'a>> {
        let spec = &self.sweep.spec;
        let summary = (spec.seeds().len() > 1).then(|| self.summary(summaries));
        let curves = spec.evaluate.curve_points.map(|_| self.curves(summaries));
        let regrets = spec.evaluate.takes_regret().then(|| self.regrets(summaries));
        [summary, curves, regrets].into_iter().flatten().collect()
    }

    /// The first columns of a table that has a row for each of `settings`, which must ascend.
    pub fn described(
        &self,
        table: OutputFile,
        settings: &[u64],
        has_diverged: &Values<bool>,
    ) -> TableBlock<'a> {
        let mut table = TableBlock::new(table, settings.len());
        table.counts("setting", Values::Each(settings.into()));
        self.descriptions.add_to(&mut table, settings, 1, has_diverged);
        table
    }

    fn summary(&self, summaries: &SummaryColumns) -> TableBlock<'a> {
        let has_diverged = summaries.diverged.map(|seeds| seeds > 0);
        let mut table = self.described(OutputFile::Summary, summaries.settings, &has_diverged);
        table.counts("seeds", Values::Same(self.sweep.spec.seeds().len().into()));
        table.counts("diverged", summaries.diverged.map(u64::from));
        for &metric in &self.metrics {
            let (means, deviations) =
                (summaries.mean(metric), summaries.deviation(summaries.last_stop(), metric));
            let columns = [means.clone(), deviations.clone()];
            add_estimates(&mut table, metric.name(), columns, summaries.margin_factor);
        }
        table
    }

    fn curves(&self, summaries: &SummaryColumns) -> TableBlock<'a> {
        let (stops, settings) = (&self.sweep.stops, summaries.settings);
        let positions = summaries.curve_columns().collect_vec();
        let mut table = TableBlock::new(OutputFile::Curves, settings.len() * positions.len());
        table.counts("setting", Values::Each(settings.into()).repeat_each(positions.len()));
        table
            .counts("round", iproduct!(settings, &stops.curve).map(|(_, &it)| it.into()).collect());
        let interleave = |columns: Vec<&Values<f64>>| match columns.iter().all(|it| it.is_missing())
        {
            true => Values::MISSING,
            false => iproduct!(0..settings.len(), &columns).map(|(row, it)| it[row]).collect(),
        };
        for &metric in &self.metrics {
            let means = positions.iter().map(|&stop| &summaries.means[stop][metric]).collect();
            let deviations = positions.iter().map(|&it| summaries.deviation(it, metric)).collect();
            let columns = [means, deviations].map(interleave);
            add_estimates(&mut table, curve_name(metric), columns, summaries.margin_factor);
        }
        table
    }

    /// The regret table. A setting whose regret is not measured has no row.
    fn regrets(&self, summaries: &SummaryColumns) -> TableBlock<'a> {
        let spec = &self.sweep.spec;
        let kind = |setting: u64| spec.evaluate.regret_of(spec.settings.grid(setting).structure);
        let rows = summaries.settings.iter().positions(|&it| kind(it).is_some()).collect_vec();
        let settings = rows.iter().map(|&row| summaries.settings[row]).collect_vec();
        let has_diverged = rows.iter().map(|&row| summaries.diverged[row] > 0).collect();
        let mut table = self.described(OutputFile::Regret, &settings, &has_diverged);
        table.texts("kind", names(settings.iter().map(|&setting| kind(setting))));

        let findings = || rows.iter().map(|&row| summaries.regrets[row].as_ref());
        let mut add = |name, number: fn(&RegretAnalysis) -> Option<f64>| {
            table.numbers(name, numbers(findings().map(|finding| number(finding?))))
        };
        add("regret", |it| Some(it.regret));
        add("bound", |it| it.bound);
        add("largest_ratio", |it| it.largest_ratio);
        add("exponent", |it| it.exponent);
        add("exponent_low", |it| it.interval[0]);
        add("exponent_high", |it| it.interval[1]);
        add("observed_gradient", |it| it.observed_gradient);
        add("crossing_round", |it| it.crossing_round);
        table.texts("verdict", names(findings().map(|finding| Some(finding?.verdict))));
        table.texts("growth", names(findings().map(|finding| finding?.shape)));
        table.texts(
            "scope",
            Values::Same(if spec.seeds().len() > 1 { "seeds" } else { "sequence" }),
        );
        table
    }

    pub fn comparison(&self, differences: &[BaselineDifference]) -> TableBlock<'a> {
        let all = || differences.iter();
        let settings = all().map(|it| it.setting).collect_vec();
        let has_diverged = all().map(|it| it.has_diverged).collect();
        let mut table = self.described(OutputFile::Comparison, &settings, &has_diverged);
        table.numbers("at", numbers(all().map(|it| it.at)));
        let mut add = |name: &str, gap: fn(&BaselineDifference) -> Option<MeanDifference>| {
            let end =
                |sign: f64| numbers(all().map(|it| Some(gap(it)?.mean + sign * gap(it)?.margin?)));
            table.numbers(name, numbers(all().map(|it| Some(gap(it)?.mean))));
            table.numbers(&format!("{name}_low"), end(-1.0));
            table.numbers(&format!("{name}_high"), end(1.0));
        };
        add("difference", |it| it.gap);
        add("beyond", |it| it.beyond);
        table.texts("verdict", names(all().map(BaselineDifference::standing)));
        table
    }
}

fn add_estimates(
    table: &mut TableBlock,
    name: &str,
    [means, deviations]: [Values<f64>; 2],
    margin_factor: f64,
) {
    let end = |sign: f64| match deviations.is_missing() {
        true => Values::MISSING,
        false => means.zip(&deviations, |mean, deviation| mean + sign * deviation * margin_factor),
    };
    let (low, high) = (end(-1.0), end(1.0));
    for (part, column) in [("mean", means), ("sd", deviations), ("low", low), ("high", high)] {
        table.numbers(&format!("{name}_{part}"), column);
    }
}

fn numbers(cells: impl Iterator<Item = Option<f64>>) -> Values<f64> {
    cells.map(|cell| cell.unwrap_or(f64::NAN)).collect()
}

fn names(cells: impl Iterator<Item = Option<impl Named>>) -> Values<&'static str> {
    cells.map(|cell| cell.map_or("", Named::name)).collect()
}
