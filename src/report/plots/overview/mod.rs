//! Builds the charts in which every setting counts, from a run's survey. `arrange` calls it, and
//! `publish` asks before a run what the survey must hold for them.

mod density;
mod heat_map;
mod importance;

use itertools::Itertools;

pub(super) use self::heat_map::slice;
use super::chart::{AxisScale, Chart, ChartAxis};
use super::select::fits_in_lines;
use super::source::{PlotSource, parameter_axis};
use crate::analysis::{AxisBins, BinSpacing, Subject};
use crate::report::words;
use crate::spec::{Grid, PlotKind, PlotQuantity, PlotSpec, Spec};

/// What a plot needs of the survey. A plot of selected settings needs nothing.
pub fn subjects(plot: &PlotSpec, spec: &Spec) -> Vec<Subject> {
    use PlotQuantity::Metric;
    let grids = plot.grid_numbers(spec).collect_vec();
    let Some(&grid) = grids.first() else { return Vec::new() };
    let place = |name| place_of(&spec.settings.grids()[grid], name);
    match plot.kind {
        PlotKind::Importance => Subject::of_every_run(spec).into_iter().collect(),
        PlotKind::Density { value: metric, x } => {
            let axis = place(x.name());
            vec![Subject::Density { grid, metric, axis }, Subject::BestAlong { grid, metric, axis }]
        }
        PlotKind::HeatMap { value: Metric(metric), x, y } => {
            vec![Subject::BestOver { grid, metric, axes: [x.name(), y.name()].map(place) }]
        }
        PlotKind::TradeOff { x: Metric(x), y: Metric(y) } if !fits_in_lines(plot.grids(spec)) => {
            let metrics = [x, y];
            vec![
                Subject::Cloud { grids: grids.clone(), metrics },
                Subject::Front { grids, metrics },
            ]
        }
        _ => Vec::new(),
    }
}

/// The chart of a plot that is drawn from the survey, if that has what it needs.
pub(super) fn chart(plot: &PlotSpec, source: PlotSource) -> Option<Chart> {
    let (spec, survey) = (&source.run.spec, source.survey);
    if plot.kind == PlotKind::Importance {
        return Some(importance::chart(plot, source));
    }
    match &subjects(plot, spec)[..] {
        [counts @ Subject::Density { grid, metric, axis }, best] => {
            let along = BinnedAxis::new(&spec.settings.grids()[*grid], *axis);
            let (counts, best) = (survey.counts(counts)?, survey.best(best)?);
            Some(density::along_parameter(plot, source, *metric, &along, counts, best))
        }
        [counts @ Subject::Cloud { metrics, .. }, front] => {
            let (counts, front) = (survey.counts(counts)?, survey.front(front)?);
            Some(density::trade_off(plot, source, *metrics, counts, front))
        }
        [best @ Subject::BestOver { .. }] => heat_map::whole(plot, source, survey.best(best)?),
        _ => None,
    }
}

/// The place among a grid's axes of one that it varies.
fn place_of(grid: &Grid, name: &str) -> usize {
    grid.axes()
        .position(|axis| axis.parameter.name() == name)
        .expect("the plot's grid has the axis")
}

/// A parameter's axis, as the columns or the rows of a chart.
struct BinnedAxis<'a> {
    grid: &'a Grid,
    bins: AxisBins<'a>,
}

impl<'a> BinnedAxis<'a> {
    fn new(grid: &'a Grid, place: usize) -> Self {
        Self { grid, bins: AxisBins::new(grid.axes().nth(place).expect("the grid has the axis")) }
    }

    fn chart_axis(&self) -> ChartAxis {
        let scale = match &self.bins.spacing {
            &BinSpacing::Range { is_log } if is_log && self.bins.edge(0) > 0.0 => AxisScale::Log,
            BinSpacing::Range { .. } => AxisScale::Linear,
            BinSpacing::Listed(values) => {
                let first = |bin: usize| values[(bin * values.len()).div_ceil(self.bins.count)];
                AxisScale::Names(
                    (0..self.bins.count).map(|bin| words::number(first(bin))).collect(),
                )
            }
        };
        let range = Some([0, self.bins.count].map(|bin| self.bins.edge(bin)));
        ChartAxis { range, ..parameter_axis(self.bins.axis.parameter.name(), scale) }
    }

    fn ends(&self, bin: usize) -> [f64; 2] {
        [bin, bin + 1].map(|bin| self.bins.edge(bin))
    }

    fn bin(&self, setting: u64) -> usize {
        self.bins.of_settings(self.grid, &[setting])[0].into()
    }

    /// Where one of the grid's settings lies along the chart's axis.
    fn place(&self, setting: u64) -> f64 {
        match self.bins.spacing {
            BinSpacing::Listed(_) => self.bin(setting) as f64,
            BinSpacing::Range { .. } => self.grid.value(self.bins.axis, setting),
        }
    }
}
