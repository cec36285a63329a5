//! What one setting's regret says about the O(√T) bound.

use serde::{Deserialize, Serialize};

use super::Estimate;
use super::growth::{Growth, Shape};
use crate::learner::{Figure, Parameter, Parameters, PerFigure};
use crate::named::named_enum;

/// An exponent up to this counts as √T, since lower-order terms still show at any finite horizon.
const SQRT_EXPONENT: f64 = 0.55;
/// The observed gradient may exceed G by this factor, for rounding.
const GRADIENT_SLACK: f64 = 1.01;
/// Some bounds are met exactly in the first round, where float32 may pass them by this factor.
const RATIO_SLACK: f64 = 1.000_001;

named_enum! {
    /// The first that applies.
    pub enum Verdict {
        /// |f′| exceeded G, so the theorem claims nothing.
        AssumptionBroken = "assumption-broken",
        /// On some seed and in some round, regret exceeded the theorem's bound.
        OverBound = "over-bound",
        /// The exponent has no interval, or one on both sides of √T.
        Inconclusive = "inconclusive",
        /// Regret grows faster than √T.
        FasterThanSqrt = "faster-than-sqrt",
        WithinSqrt = "within-sqrt",
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    /// The mean over seeds, after the last round.
    pub regret: f64,
    /// The APAS paper's or, for weight regret, the mean of the textbook's.
    pub bound: Option<f64>,
    /// The greatest ratio of regret to the bound, over seeds and rounds.
    pub largest_ratio: Option<f64>,
    pub exponent: Option<f64>,
    pub interval: [Option<f64>; 2],
    pub shape: Option<Shape>,
    /// The greatest over seeds.
    pub observed_gradient: Option<f64>,
    /// The horizon at which the mean would cross the bound, if it kept its exponent.
    pub crossing_round: Option<f64>,
    pub verdict: Verdict,
}

impl Finding {
    pub(super) fn new(
        parameters: &Parameters,
        rounds: u32,
        estimates: &PerFigure<Estimate>,
        growth: Option<Growth>,
    ) -> Self {
        let greatest = |figure| estimates[figure].map(|estimate| estimate.greatest);
        let regret = estimates[Figure::Regret].map_or(0.0, |estimate| estimate.mean);
        let (largest_ratio, observed_gradient) =
            (greatest(Figure::BoundRatio), greatest(Figure::ObservedGradient));
        // A textbook bound takes its G from the run, and need not grow as √T. The paper's assumes both.
        let textbook = estimates[Figure::RegretBound].map(|estimate| estimate.mean);
        let bound =
            largest_ratio.filter(|_| textbook.is_none()).map(|_| parameters.regret_bound(rounds));

        let allowed_gradient = GRADIENT_SLACK * parameters[Parameter::GradientBound];
        let interval = growth.and_then(|growth| growth.interval);
        let verdict = match interval {
            _ if bound.is_some() && observed_gradient > Some(allowed_gradient) => {
                Verdict::AssumptionBroken
            }
            _ if largest_ratio > Some(RATIO_SLACK) => Verdict::OverBound,
            Some([low, _]) if low > SQRT_EXPONENT && low.is_finite() => Verdict::FasterThanSqrt,
            Some([_, high]) if high <= SQRT_EXPONENT => Verdict::WithinSqrt,
            None if regret <= 0.0 && growth.is_some() => Verdict::WithinSqrt,
            _ => Verdict::Inconclusive,
        };

        let finite = |value: f64| Some(value).filter(|value| value.is_finite());
        let exponent = growth.and_then(|growth| finite(growth.exponent));
        let crossing_round = bound.zip(exponent).and_then(|(bound, exponent)| {
            let horizon = f64::from(rounds) * (bound / regret).powf(1.0 / (exponent - 0.5));
            let is_catching_up = exponent > SQRT_EXPONENT && regret < bound;
            finite(horizon.round())
                .filter(|_| is_catching_up && verdict != Verdict::AssumptionBroken)
        });
        let interval = interval.map_or([None; 2], |ends| ends.map(finite));
        Self {
            regret,
            bound: bound.or(textbook),
            shape: growth.and_then(|growth| growth.shape),
            largest_ratio,
            exponent,
            interval,
            observed_gradient,
            crossing_round,
            verdict,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// At T = 10,000 with the default parameters, whose G is 10 and whose bound is 200.
    fn finding(regret: f64, gradient: f64, exponent: f64, interval: Option<[f64; 2]>) -> Finding {
        let estimates = PerFigure::from_fn(|figure| {
            let value = match figure {
                Figure::BoundRatio => regret / 200.0,
                Figure::ObservedGradient => gradient,
                Figure::RegretBound => return None,
                _ => regret,
            };
            Some(Estimate { mean: value, greatest: value, margin: None })
        });
        Finding::new(
            &Parameters::default(),
            10_000,
            &estimates,
            Some(Growth { exponent, interval, shape: None }),
        )
    }

    #[test]
    fn the_verdict_is_the_first_that_applies() {
        let infinity = f64::INFINITY;
        let cases = [
            (300.0, 10.2, Some([0.9, 1.0]), Verdict::AssumptionBroken),
            (300.0, 10.05, None, Verdict::OverBound),
            (2.0, 1.0, None, Verdict::Inconclusive),
            (2.0, 1.0, Some([0.4, 0.7]), Verdict::Inconclusive),
            (2.0, 1.0, Some([infinity, infinity]), Verdict::Inconclusive),
            (2.0, 1.0, Some([0.6, infinity]), Verdict::FasterThanSqrt),
            (2.0, 1.0, Some([0.49, 0.52]), Verdict::WithinSqrt),
            (-2.0, 1.0, Some([-infinity, -infinity]), Verdict::WithinSqrt),
            (0.0, 1.0, None, Verdict::WithinSqrt),
        ];
        for (regret, gradient, interval, verdict) in cases {
            assert_eq!(
                finding(regret, gradient, 0.5, interval).verdict,
                verdict,
                "{regret} {interval:?}"
            );
        }
    }

    #[test]
    fn linear_regret_at_a_hundredth_of_the_bound_crosses_it_ten_thousand_times_later() {
        assert_eq!(finding(2.0, 1.0, 1.0, None).crossing_round, Some(1e8));
        assert_eq!(finding(2.0, 1.0, 0.5, None).crossing_round, None);
        assert_eq!(finding(2.0, 11.0, 1.0, None).crossing_round, None, "no bound is claimed");
        assert_eq!(finding(300.0, 1.0, 1.0, None).crossing_round, None);
    }
}
