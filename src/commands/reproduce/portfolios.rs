//! Lists the experiment on online portfolio selection, and draws its wealth against the cost of
//! trading. `catalogue` offers it to `regretta reproduce`.

use super::claim::ClaimTest::Outgrows;
use super::claim::PublishedClaim as Claim;
use super::{ClaimSource, Experiment, ExperimentResults, ExperimentRun};
use crate::report::plots::{AxisScale, Chart, ChartAxis, ChartSeries, SeriesStyle};

/// The settings of the spec that the claims are about.
const PAMR: usize = 0;
const OLMAR: usize = 1;
const ONS: usize = 2;
const EQUAL_WEIGHT: usize = 4;
const BEST_ASSET: usize = 6;

pub const EXPERIMENT: Experiment = Experiment {
    name: "portfolios",
    aliases: &[],
    title: "The wealth of online portfolios against the cost of trading",
    spec: spec!("portfolios"),
    source: ClaimSource::Literature,
    needs_file: true,
    is_search: false,
    variations: &[
        ExperimentRun { name: "free", overrides: &[] },
        ExperimentRun { name: "10bp", overrides: &["backtest.cost=0.001"] },
        ExperimentRun { name: "25bp", overrides: &["backtest.cost=0.0025"] },
        ExperimentRun { name: "50bp", overrides: &["backtest.cost=0.005"] },
        ExperimentRun { name: "75bp", overrides: &["backtest.cost=0.0075"] },
        ExperimentRun { name: "100bp", overrides: &["backtest.cost=0.01"] },
    ],
    claims: &[
        Claim("PAMR usually ends with more than the best asset", Outgrows([PAMR, BEST_ASSET])),
        Claim("OLMAR usually ends with more than the best asset", Outgrows([OLMAR, BEST_ASSET])),
        Claim("ONS ends with more than equal weights", Outgrows([ONS, EQUAL_WEIGHT])),
    ],
    figure: Some(("wealth-by-cost", wealth_by_cost)),
};

fn wealth_by_cost(runs: &[ExperimentResults]) -> Chart {
    let line = |setting: usize| {
        let points = runs.iter().filter_map(|run| Some([run.cost, run.wealth(setting)?].into()));
        let style = if setting < BEST_ASSET { SeriesStyle::Band } else { SeriesStyle::Dashed };
        ChartSeries::new(&runs[0].settings[setting].label, style, Some(setting), points)
    };
    let axes = [
        ChartAxis::new("cost of each unit bought or sold", AxisScale::Percent),
        ChartAxis::new("final wealth, from 1", AxisScale::Log),
    ];
    let lines = (0..runs[0].settings.len()).map(line);
    Chart { title: EXPERIMENT.title.into(), ..Chart::new(axes, lines) }
}
