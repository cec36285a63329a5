//! Defines the file names and conventions of a run's folder, on which the writers and the readers
//! in `report` and `job` must agree.

use crate::learner::Metric;
use crate::named::{Named, named_enum};
use crate::spec::{Spec, TableFormat};

/// The version of the output format. Raise it when a file changes in a way that an old reader would
/// misread.
pub const FORMAT_VERSION: u32 = 1;

named_enum! {
    /// The files of a run. The manifest is last, so its presence means that the tables are whole.
    pub enum OutputFile {
        Results = "results.csv",
        Summary = "summary.csv",
        Curves = "curves.csv",
        Regret = "regret.csv",
        ResultsInParquet = "results.parquet",
        SummaryInParquet = "summary.parquet",
        CurvesInParquet = "curves.parquet",
        RegretInParquet = "regret.parquet",
        Plotted = "plotted.json",
        Comparison = "comparison.csv",
        Front = "pareto.csv",
        Folds = "folds.csv",
        Strategies = "strategies.csv",
        Paths = "walk-forward.csv",
        Weights = "weights.csv",
        Trades = "trades.csv",
        History = "weight-history.csv",
        Halving = "halving.csv",
        Confirmation = "confirmation.csv",
        Importance = "importance.csv",
        Best = "best.toml",
        Survey = "survey.bin",
        Page = "report.html",
        Manifest = "run.json",
    }
}

impl OutputFile {
    /// The file's name without its extension, which is also the name of its table.
    pub fn stem(self) -> &'static str {
        self.name().split_once('.').map_or(self.name(), |(stem, _)| stem)
    }

    /// The file of this table in a run of that format. Only the large tables follow the format.
    pub fn in_format(self, format: TableFormat) -> Self {
        match (self, format) {
            (Self::Results, TableFormat::Parquet) => Self::ResultsInParquet,
            (Self::Summary, TableFormat::Parquet) => Self::SummaryInParquet,
            (Self::Curves, TableFormat::Parquet) => Self::CurvesInParquet,
            (Self::Regret, TableFormat::Parquet) => Self::RegretInParquet,
            _ => self,
        }
    }

    /// The files that a run of `spec` writes, apart from its page. It has no best if all diverge.
    pub fn all_of(spec: &Spec) -> Vec<Self> {
        let select = spec.select.as_ref();
        let has_axes = spec.settings.grids().iter().any(|grid| grid.len() > 1);
        let groups: [(bool, &[Self]); _] = [
            (true, &[Self::Results]),
            (spec.seeds().len() > 1, &[Self::Summary]),
            (spec.evaluate.curve_points.is_some(), &[Self::Curves]),
            (spec.evaluate.takes_regret(), &[Self::Regret]),
            (spec.keep().is_some(), &[Self::Plotted, Self::Survey]),
            (spec.halving.is_some(), &[Self::Halving]),
            (select.is_some_and(|it| it.confirm > 0), &[Self::Confirmation]),
            (has_axes && spec.halving.is_none(), &[Self::Importance]),
            (spec.settings.len() > 1, &[Self::Best]),
            (spec.compare.is_some(), &[Self::Comparison]),
            (select.is_some(), &[Self::Front, Self::Weights]),
            (select.is_some_and(|it| it.folds > 0), &[Self::Folds, Self::Strategies, Self::Paths]),
            (select.is_some_and(|it| it.history), &[Self::History]),
            (select.is_some_and(|it| it.current.is_some()), &[Self::Trades]),
            (true, &[Self::Manifest]),
        ];
        let written =
            groups.into_iter().filter(|(is_written, _)| *is_written).flat_map(|(_, it)| it);
        written.map(|output| output.in_format(spec.output.format)).collect()
    }
}

/// A metric's column name in the curves. `FinalEpsilon` is plain `epsilon` there, as a point is not
/// final and no parameter's column takes that name.
pub fn curve_name(metric: Metric) -> &'static str {
    if metric == Metric::FinalEpsilon { "epsilon" } else { metric.name() }
}

/// Puts an apostrophe before any text that a spreadsheet would take for a formula.
pub fn escape_formula(text: &str) -> String {
    if text.trim_start().starts_with(['=', '+', '-', '@']) {
        format!("'{text}")
    } else {
        text.into()
    }
}
