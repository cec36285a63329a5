//! Chooses the stops: the rounds after which a sweep reads its learners' metrics. `Sweep` computes
//! them once, and `analysis` and `report` pick out those that they need.

use itertools::Itertools;

use crate::spec::{SelectSpec, Spec};

/// Number of stops, from a tenth of the run to its end, to which regret's exponent is fitted.
const FIT_POINTS: u32 = 9;
/// The shortest run that is fitted. A shorter one has too few rounds to show any growth.
const LEAST_ROUNDS_TO_FIT: u32 = 100;

/// A sweep's stops, by purpose. Each list ascends, and ends with the last round unless it is empty.
#[derive(Clone, Debug)]
pub struct EvaluationRounds {
    pub all: Vec<u32>,
    pub curve: Vec<u32>,
    /// The stops for fitting regret's exponent, which thus does not depend on the curve's stops.
    pub fit: Vec<u32>,
    /// The stops at which a selection chooses: before each fold, and at the end.
    pub choices: Vec<u32>,
}

impl EvaluationRounds {
    pub fn new(spec: &Spec, rounds: u32) -> Self {
        let evaluate = &spec.evaluate;
        let curve = match evaluate.curve_points {
            None => Vec::new(),
            Some(points) if evaluate.takes_regret() && !evaluate.is_rolling => {
                log_spaced(1, rounds, points)
            }
            Some(points) => evenly_spaced(evaluate.warmup(rounds), rounds, points),
        };
        let is_fitted = evaluate.takes_regret() && rounds >= LEAST_ROUNDS_TO_FIT;
        let fit = if is_fitted { log_spaced(rounds / 10, rounds, FIT_POINTS) } else { Vec::new() };
        let choose =
            |select: &SelectSpec| evenly_spaced(evaluate.warmup(rounds), rounds, select.folds + 1);
        let choices = spec.select.as_ref().map(choose).unwrap_or_default();
        let all = curve
            .iter()
            .chain(&fit)
            .chain(&choices)
            .copied()
            .chain([rounds])
            .sorted_unstable()
            .dedup()
            .collect();
        Self { all, curve, fit, choices }
    }

    /// One stop, after the last round.
    pub fn only(rounds: u32) -> Self {
        Self { all: vec![rounds], curve: Vec::new(), fit: Vec::new(), choices: Vec::new() }
    }

    /// The positions in `all` of some of the stops.
    pub fn positions(&self, some: &[u32]) -> impl Iterator<Item = usize> {
        some.iter().map(|&round| self.all.partition_point(|&stop| stop < round))
    }
}

/// Rounds evenly spaced on a log scale. Where rounding would repeat one, the next is taken.
fn log_spaced(first: u32, last: u32, points: u32) -> Vec<u32> {
    let ratio = f64::from(last) / f64::from(first);
    let rounds = (0..points).map(|point| {
        let ideal = f64::from(first) * ratio.powf(f64::from(point) / f64::from(points - 1));
        (ideal.round() as u32).max(first + point).min(last)
    });
    rounds.dedup().collect()
}

fn evenly_spaced(after: u32, last: u32, points: u32) -> Vec<u32> {
    let offset =
        |point: u32| (u64::from(last - after) * u64::from(point)).div_ceil(points.into()) as u32;
    (1..=points).map(|point| after + offset(point)).dedup().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stops_are_distinct_and_end_with_the_last_round() {
        assert_eq!(log_spaced(1, 1000, 4), [1, 10, 100, 1000]);
        assert_eq!(log_spaced(1, 10, 8), [1, 2, 3, 4, 5, 6, 7, 10]);
        assert_eq!(log_spaced(1, 3, 50), [1, 2, 3]);
        assert_eq!(log_spaced(1, 1_000_000_000, 1000).len(), 1000);
        assert_eq!(evenly_spaced(100, 200, 4), [125, 150, 175, 200]);
        assert_eq!(evenly_spaced(7, 9, 50), [8, 9]);
    }
}
