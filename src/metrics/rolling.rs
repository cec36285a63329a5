//! Turns metrics that cover all rounds so far into those of the rounds since a curve's point before.
//! The summariser calls it for a spec with `rolling = true`.

use super::ResultBlock;
use crate::learner::{Metric, MetricColumns};
use crate::values::Values;

impl ResultBlock {
    /// The metrics of each stretch between some stops after the warm-up, each given by its position and its round.
    pub fn rolling(
        &self,
        stops: impl Iterator<Item = (usize, u32)>,
        warmup: u32,
    ) -> Vec<MetricColumns> {
        let mut before: Option<(&MetricColumns, f64)> = None;
        let stretch = |(stop, round): (usize, u32)| {
            let (now, scored) = (&self.stops[stop], f64::from(round - warmup));
            match before.replace((now, scored)) {
                Some((before, earlier)) => {
                    MetricColumns::new(|it| between(it, [&before[it], &now[it]], [earlier, scored]))
                }
                None => now.clone(),
            }
        };
        stops.map(stretch).collect()
    }
}

/// A metric between two stops, from its values there and the numbers of rounds scored by then.
fn between(
    metric: Metric,
    [before, now]: [&Values<f64>; 2],
    [earlier, scored]: [f64; 2],
) -> Values<f64> {
    use Metric::*;
    let (length, of) =
        (scored - earlier, |formula: &dyn Fn(f64, f64) -> f64| before.zip(now, formula));
    // Rounding can make a sum of squares fall.
    let root = |squares: f64| squares.clamp(0.0, f64::INFINITY).sqrt();
    match metric {
        Updates | ExcessReturn | NetExcessReturn | LogWealth | NetLogWealth | Mistakes
        | DynamicRegret => of(&|before, now| now - before),
        MeanLoss | Turnover | Holdings => {
            of(&|before, now| (now * scored - before * earlier) / length)
        }
        Rmse => of(&|before, now| root((now * now * scored - before * before * earlier) / length)),
        TrackingError => {
            of(&|before, now| root((now * scored).powi(2) - (before * earlier).powi(2)) / length)
        }
        // These are no sums over rounds, so their values at two stops do not tell the stretch's.
        AnnualTrackingError | InformationRatio | SharpeRatio | MaxDrawdown => Values::MISSING,
        // These describe a moment, or a bound that holds from the first round.
        FinalEpsilon | ZeroShare | Objective | DualityGap | TestError | TestRmse | MistakeBound
        | Regret | RegretBound | BoundRatio | ObservedGradient | HindsightGap => now.clone(),
    }
}
