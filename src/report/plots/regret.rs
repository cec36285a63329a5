//! Builds the chart of regret by round, with its bounds and a guide for √T. `arrange` calls it.

use super::arrange::Sample;
use super::chart::{AxisScale, Chart, ChartAxis, ChartPoint, ChartSeries, SeriesStyle};
use crate::analysis::RegretVerdict;
use crate::learner::Metric;
use crate::report::ShownValue;
use crate::spec::PlotQuantity;

pub(super) fn chart(sample: &Sample) -> Option<Chart> {
    let Sample { plot, selection, source } = *sample;
    let (mut series, mut notes) = (sample.curves(Metric::Regret), Vec::new());
    let mut bounds = sample.curves(Metric::RegretBound);
    // The APAS paper's bound has no curve stored, as its value in the last round determines it.
    for (bound, line, setting) in
        itertools::izip!(&mut bounds, &selection.lines, selection.settings())
    {
        let Some(own) = source.shown.get(setting).filter(|_| bound.points.is_empty()) else {
            continue;
        };
        let last_round = own.curve.last().map(|&(round, _)| f64::from(round));
        if own.verdict == Some(RegretVerdict::AssumptionBroken) {
            notes.push(format!("No bound is drawn for {}, as |f′| exceeded G.", line.label));
        } else if let Some(end) = last_round.zip(own.bound) {
            bound.points = square_root(end.into()).into();
        }
    }
    series.extend(Some(guides(&series, bounds)).filter(|guides| !guides.is_empty())?);

    let regret = source.axis(plot, PlotQuantity::Metric(Metric::Regret));
    let axes =
        [ChartAxis::new("round", AxisScale::Log), ChartAxis { scale: AxisScale::Log, ..regret }];
    Some(Chart { notes, ..Chart::new(axes, series) })
}

/// The `bounds` on some curves of `regret`, and a line with the slope of √T below all of those.
/// There are none if no regret is positive.
pub fn guides(regret: &[ChartSeries], bounds: Vec<ChartSeries>) -> Vec<ChartSeries> {
    let points = regret.iter().flat_map(|series| &series.points);
    let points =
        points.map(|point| point.at.map(|it| it.value)).filter(|&[_, regret]| regret > 0.0);
    let horizon = points.clone().map(|[round, _]| round).reduce(f64::max);
    let lowest = points.map(|[round, regret]| regret / round.sqrt()).reduce(f64::min);
    let Some((horizon, lowest)) = horizon.zip(lowest) else { return Vec::new() };
    let guide = square_root([horizon, lowest / 2.0 * horizon.sqrt()]);
    as_bounds(bounds)
        .chain([ChartSeries::new("slope of √T", SeriesStyle::Dotted, None, guide)])
        .collect()
}

/// The ends of the line with the slope of √T from round 1 to `end`.
fn square_root(end @ [round, value]: [f64; 2]) -> [ChartPoint; 2] {
    [[1.0, value / round.sqrt()], end].map(ChartPoint::from)
}

/// Styles series as bounds: dashed, with one entry in the legend for all.
pub(super) fn as_bounds(bounds: Vec<ChartSeries>) -> impl Iterator<Item = ChartSeries> {
    let mut label = Some("bound, in the same colour".to_owned());
    bounds.into_iter().filter(|bound| !bound.points.is_empty()).map(move |mut bound| {
        bound.points.retain(|point| point.at[1].value > 0.0);
        bound.points.iter_mut().for_each(|point| point.at = point.at.map(ShownValue::alone));
        ChartSeries { label: label.take(), style: SeriesStyle::Dashed, ..bound }
    })
}
