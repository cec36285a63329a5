//! Chooses which settings a plot shows, so that it stays readable and small in any sweep. `publish`
//! makes the choice and hands it to `arrange`.

use itertools::Itertools;

use super::choose::varied_axes;
use crate::analysis::AxisBins;
use crate::learner::ParameterKey;
use crate::report::{ShownSettings, words};
use crate::spec::{Axis, Coordinates, Grid, PlotKind, PlotSpec, Spec};
use crate::sweep::spread;
use crate::values::sorted_by_number;

/// A plot has at most as many lines as there are colours that everyone can tell apart.
pub const MOST_LINES: usize = 8;
const MOST_POINTS: u32 = 48;

/// Settings that differ in at most one parameter: a line of a plot, or a row of a heat map.
pub struct PlotLine {
    pub label: String,
    /// The varied parameter's values in ascending order, each with its setting if that is valid.
    pub points: Vec<(f64, Option<u64>)>,
}

/// The settings that one plot shows, grouped into lines.
pub struct PlotSettings {
    pub lines: Vec<PlotLine>,
    /// What the lines have in common, if their labels do not say.
    pub subject: Option<String>,
    /// The number of settings that could have been shown.
    pub available: u64,
    /// Whether the plot shows its settings over rounds, and so needs their curves.
    pub is_of_curves: bool,
}

impl PlotSettings {
    pub fn new(plot: &PlotSpec, spec: &Spec) -> Self {
        let grids: Vec<&Grid> = plot.grids(spec).collect();
        let (lines, subject) = match plot.kind {
            PlotKind::Curves { .. } | PlotKind::Regret => (lines(&grids, |_| None), None),
            PlotKind::Profile { x, .. } => (lines(&grids, |_| Some(x)), None),
            PlotKind::TradeOff { .. } => {
                (lines(&grids, |grid| varied_axes(grid).first().copied()), None)
            }
            PlotKind::HeatMap { x, y, .. } => {
                let subject = words::legend(grids[0], grids[0].settings().start, &[x, y]);
                (rows(grids[0], x, y), Some(subject))
            }
            PlotKind::Density { .. } | PlotKind::Importance => (Vec::new(), None),
        };
        let is_of_curves = matches!(plot.kind, PlotKind::Curves { .. } | PlotKind::Regret);
        Self { lines, subject, available: grids.iter().map(|grid| grid.len()).sum(), is_of_curves }
    }

    pub fn settings(&self) -> impl Iterator<Item = u64> {
        self.lines.iter().flat_map(|line| line.points.iter().filter_map(|&(_, setting)| setting))
    }

    /// The settings for which `shown` have what the plot needs.
    pub fn found_in(&self, shown: &ShownSettings) -> impl Iterator<Item = u64> {
        self.settings().filter(|&setting| {
            shown.get(setting).is_some_and(|own| !self.is_of_curves || !own.curve.is_empty())
        })
    }
}

/// Whether a line along each grid's longest axis, for each value of its others, shows all settings.
pub fn fits_in_lines<'a>(grids: impl IntoIterator<Item = &'a Grid>) -> bool {
    let lines = grids.into_iter().map(|grid| {
        let longest = grid.axes().map(Axis::len).max().unwrap_or(1);
        (longest <= MOST_POINTS).then(|| grid.len().div_ceil(longest.into()))
    });
    lines.sum::<Option<u64>>().is_some_and(|lines| lines <= MOST_LINES as u64)
}

/// Shares the lines out among the grids, and spreads each grid's over its settings.
fn lines<'a>(grids: &[&'a Grid], along: impl Fn(&Grid) -> Option<ParameterKey>) -> Vec<PlotLine> {
    let axis = |grid: &'a Grid| along(grid).and_then(|parameter| grid.axis(parameter));
    let candidates: Vec<Vec<(Coordinates, u64)>> =
        grids.iter().map(|grid| line_starts(grid, axis(grid))).collect();
    let mut shares = vec![0; grids.len()];
    let turns = (0..MOST_LINES).cartesian_product(0..grids.len());
    turns
        .filter(|&(turn, grid)| turn < candidates[grid].len())
        .take(MOST_LINES)
        .for_each(|(_, grid)| shares[grid] += 1);

    let mut lines = Vec::new();
    for ((grid, starts), share) in grids.iter().zip(candidates).zip(shares) {
        for (coordinates, setting) in
            spread(starts.len() as u64, share).map(|rank| starts[rank as usize])
        {
            let points = axis(grid).map_or(vec![(0.0, Some(setting))], |axis| {
                points(grid, coordinates, axis, &thinned(axis))
            });
            lines.push(PlotLine {
                label: words::legend(grid, setting, along(grid).as_slice()),
                points,
            });
        }
    }
    lines
}

/// Distinct lines along `axis`, each as its coordinates and one of its settings.
fn line_starts(grid: &Grid, axis: Option<&Axis>) -> Vec<(Coordinates, u64)> {
    // A prime, so that the probes do not fall in step with an axis.
    const PROBES: u64 = 1021;
    let start = |offset| {
        let setting = grid.settings().start + offset;
        let mut coordinates = grid.coordinates(setting);
        axis.into_iter().for_each(|axis| grid.shift(&mut coordinates, axis.parameter, 0));
        (coordinates, setting)
    };
    spread(grid.len(), PROBES + 1)
        .map(start)
        .unique_by(|&(coordinates, _)| coordinates)
        .sorted_unstable()
        .collect()
}

/// One setting for each cell of a heat map, with the grid's other axes at their first values.
fn rows(grid: &Grid, x: ParameterKey, y: ParameterKey) -> Vec<PlotLine> {
    let Some((x_axis, y_axis)) = grid.axis(x).zip(grid.axis(y)).filter(|_| !grid.are_tied(x, y))
    else {
        return Vec::new();
    };
    let [columns, rows] = [x_axis, y_axis].map(|axis| AxisBins::new(axis).representatives());
    let row = |position| {
        let mut coordinates = grid.coordinates(grid.settings().start);
        grid.shift(&mut coordinates, y, position);
        PlotLine { label: String::new(), points: points(grid, coordinates, x_axis, &columns) }
    };
    rows.into_iter().map(row).collect()
}

/// The values at some `positions` of an axis in ascending order, each with its setting.
fn points(
    grid: &Grid,
    mut coordinates: Coordinates,
    axis: &Axis,
    positions: &[u32],
) -> Vec<(f64, Option<u64>)> {
    let point = |&position: &u32| {
        grid.shift(&mut coordinates, axis.parameter, position);
        (axis.get(position), grid.find(&coordinates))
    };
    sorted_by_number(positions.iter().map(point), |it| it.0).collect()
}

fn thinned(axis: &Axis) -> Vec<u32> {
    spread(axis.len().into(), MOST_POINTS.into()).map(|position| position as u32).collect()
}
