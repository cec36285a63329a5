//! Builds the chart of a quantity over two parameters, in which each cell shows its best setting.

use itertools::{Itertools, iproduct};

use super::{BinnedAxis, place_of};
use crate::analysis::BestCells;
use crate::report::plots::arrange::blow_up_ceiling;
use crate::report::plots::chart::{
    Cell, CellLayer, Chart, ChartPoint, ChartSeries, SeriesStyle, Shading,
};
use crate::report::plots::select::PlotSettings;
use crate::report::plots::source::PlotSource;
use crate::report::words;
use crate::spec::{PlotKind, PlotQuantity, PlotSpec};

/// The map of all settings of the plot's grid, from the survey.
pub fn whole(plot: &PlotSpec, source: PlotSource, best: &BestCells) -> Option<Chart> {
    let map = HeatMap::new(plot, source)?;
    let grid = map.axes[0].grid;
    let chart = Chart { title: grid.label.clone(), ..map.chart(best)? };
    Some(match grid.len() > best.0.len() as u64 {
        true => chart.with_note(format!(
            "Each cell shows the best of its settings, so all {} count.",
            words::count(grid.len())
        )),
        false => chart,
    })
}

/// The map of one setting a cell, for a quantity that the survey lacks.
pub fn slice(plot: &PlotSpec, selection: &PlotSettings, source: PlotSource) -> Option<Chart> {
    let map = HeatMap::new(plot, source)?;
    let ([x, y], settings) = (&map.axes, selection.settings().sorted_unstable().collect_vec());
    let cost = |&setting: &u64| {
        source.shown.reading(setting, map.value).map_or(f64::NAN, |it| map.sign * it.value)
    };
    let best = BestCells::of(
        x.bins.count * y.bins.count,
        settings.iter().map(|&setting| y.bin(setting) * x.bins.count + x.bin(setting)),
        &settings,
        &settings.iter().map(cost).collect_vec(),
        |row| source.shown.has_diverged(settings[row]),
    );
    Some(Chart { title: selection.subject.clone()?, ..map.chart(&best)? })
}

struct HeatMap<'a> {
    plot: &'a PlotSpec,
    source: PlotSource<'a>,
    value: PlotQuantity,
    /// The factor, 1 or −1, between a value and its cost.
    sign: f64,
    axes: [BinnedAxis<'a>; 2],
}

impl<'a> HeatMap<'a> {
    fn new(plot: &'a PlotSpec, source: PlotSource<'a>) -> Option<Self> {
        let PlotKind::HeatMap { value, x, y } = plot.kind else { return None };
        let (spec, grid) = (&source.run.spec, plot.grids(&source.run.spec).next()?);
        let sign = match value {
            PlotQuantity::Metric(metric) => spec.goal_of(metric).cost(1.0),
            PlotQuantity::Difference => spec.goal_of(spec.compare.as_ref()?.value).cost(1.0),
            PlotQuantity::Exponent => 1.0,
        };
        let axes = [x.name(), y.name()].map(|name| BinnedAxis::new(grid, place_of(grid, name)));
        Some(Self { plot, source, value, sign, axes })
    }

    fn chart(&self, best: &BestCells) -> Option<Chart> {
        let Self { plot, source, value, sign, axes: [x, y] } = self;
        let hint =
            |(setting, cost): (u64, f64)| source.hint(setting, &[(value.name(), sign * cost)]);
        let places = iproduct!(0..y.bins.count, 0..x.bins.count);
        let cells = places.zip(&best.0).map(|((row, column), cell)| Cell {
            ends: [x.ends(column), y.ends(row)],
            value: cell.best().map(|(_, cost)| sign * cost),
            has_diverged: cell.diverged > 0,
            hint: cell.best().map(hint),
        });
        let leaders = best.0.iter().filter_map(|cell| cell.best());
        let leader = leaders.clone().min_by(|a, b| a.1.total_cmp(&b.1).then(a.0.cmp(&b.0)))?;
        let point = |setting, hint| ChartPoint {
            hint: Some(hint),
            ..[x.place(setting), y.place(setting)].into()
        };
        let star = match source.run.winner().filter(|it| x.grid.settings().contains(it)) {
            Some(winner) => source.star(Some(point(winner, source.hint(winner, &[])))),
            None => ChartSeries::new(
                "best here",
                SeriesStyle::Star,
                None,
                [point(leader.0, hint(leader))],
            ),
        };
        let is_starred = matches!(value, PlotQuantity::Metric(_));
        let mut chart = Chart::new([x.chart_axis(), y.chart_axis()], is_starred.then_some(star));

        let mut axis = source.axis(plot, *value);
        if let Some(ceiling) =
            blow_up_ceiling(*value, leaders.map(|(_, cost)| cost)).filter(|_| *sign > 0.0)
        {
            axis.range = Some([leader.1, ceiling]);
            chart.notes.push(format!("Values above {} share a colour.", words::number(ceiling)));
        }
        if best.0.iter().any(|cell| cell.diverged > 0) {
            chart.notes.push("A cross marks a cell in which some setting diverged.".into());
        }
        let shading = if *sign > 0.0 { Shading::LowerIsLighter } else { Shading::HigherIsLighter };
        Some(Chart { cells: Some(CellLayer { axis, shading, cells: cells.collect() }), ..chart })
    }
}
