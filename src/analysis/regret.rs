//! This module decides what one setting's regret says about the O(√T) bound. The summariser calls
//! it for each setting of a sweep that measures regret.

use serde::{Deserialize, Serialize};

use super::MeanEstimate;
use super::growth::{GrowthShape, RegretGrowth};
use crate::learner::{Metric, Parameter, Parameters, PerMetric, Structure};
use crate::metrics::Outcome;
use crate::named::named_enum;
use crate::sweep::Sweep;

/// An exponent up to this counts as √T, since lower-order terms still show at any finite horizon.
pub const SQRT_EXPONENT: f64 = 0.55;
/// The observed gradient may exceed G by this factor, for rounding.
const GRADIENT_SLACK: f64 = 1.01;
/// Some bounds are met exactly in the first round, where float32 may pass them by this factor.
const RATIO_SLACK: f64 = 1.000_001;

named_enum! {
    /// The conclusion about a setting's regret, which is the first variant that applies.
    pub enum RegretVerdict {
        /// |f′| exceeded G, so the theorem claims nothing.
        AssumptionBroken = "assumption-broken",
        /// On some seed and in some round, regret exceeded the theorem's bound.
        OverBound = "over-bound",
        /// The exponent has no interval or one on both sides of √T, or one sequence grows unsteadily.
        Inconclusive = "inconclusive",
        /// Regret grows faster than √T.
        FasterThanSqrt = "faster-than-sqrt",
        WithinSqrt = "within-sqrt",
    }
}

impl RegretVerdict {
    /// Whether regret has outgrown its bound or √T.
    pub fn is_adverse(self) -> bool {
        matches!(self, Self::OverBound | Self::FasterThanSqrt)
    }
}

/// One setting's regret, how fast it grows, and how it compares with the bound.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RegretAnalysis {
    /// The mean regret over seeds, after the last round.
    pub regret: f64,
    /// The APAS paper's bound or, for weight regret, the mean of the textbook bound.
    pub bound: Option<f64>,
    /// The greatest ratio of regret to the bound, over seeds and rounds.
    pub largest_ratio: Option<f64>,
    /// The exponent α in `mean regret ∝ t^α`.
    pub exponent: Option<f64>,
    /// The ends of the exponent's 95% interval, where they are finite.
    pub interval: [Option<f64>; 2],
    pub shape: Option<GrowthShape>,
    /// The greatest gradient observed on any seed.
    pub observed_gradient: Option<f64>,
    /// The horizon at which the mean would cross the bound, if it kept its exponent.
    pub crossing_round: Option<f64>,
    pub verdict: RegretVerdict,
}

/// The greatest |f′| that a threshold rule's guarantee allows for, if it assumes one.
pub fn allowed_gradient(structure: Structure, parameters: &Parameters) -> Option<f64> {
    let assumes_one =
        structure.threshold.follows_gradient() && structure.uses(Parameter::GradientBound, true);
    assumes_one.then(|| GRADIENT_SLACK * parameters[Parameter::GradientBound])
}

impl RegretAnalysis {
    /// The analysis of one learner of `sweep` on its one sequence, unless it has no regret.
    pub fn of_learner(sweep: &Sweep, outcome: &Outcome) -> Option<Self> {
        let alone = |mean| MeanEstimate { mean, greatest: mean, margin: None };
        let regrets: Vec<f64> = outcome.curve(Metric::Regret).collect::<Option<_>>()?;
        let fitted: Vec<f64> =
            sweep.stops.positions(&sweep.stops.fit).map(|it| regrets[it]).collect();
        Some(Self::new(
            sweep.spec.settings.grid(outcome.setting).structure,
            &outcome.parameters,
            sweep.rounds,
            &PerMetric::from_fn(|metric| outcome.metric(metric).map(alone)),
            RegretGrowth::of_sequence(&sweep.stops.fit, &fitted),
        ))
    }

    pub(super) fn new(
        structure: Structure,
        parameters: &Parameters,
        rounds: u32,
        estimates: &PerMetric<MeanEstimate>,
        growth: Option<RegretGrowth>,
    ) -> Self {
        let greatest = |metric| estimates[metric].map(|estimate| estimate.greatest);
        let regret = estimates[Metric::Regret].map_or(0.0, |estimate| estimate.mean);
        let (largest_ratio, observed_gradient) =
            (greatest(Metric::BoundRatio), greatest(Metric::ObservedGradient));
        // A textbook bound takes its G from the run, and need not grow as √T. The paper's bound
        // assumes both G and √T.
        let textbook = estimates[Metric::RegretBound].map(|estimate| estimate.mean);
        let bound =
            largest_ratio.filter(|_| textbook.is_none()).map(|_| parameters.regret_bound(rounds));

        let allowed = allowed_gradient(structure, parameters);
        let of_sequence = growth.and_then(|it| Some((it.exponent, it.least_exponent?)));
        let interval = growth.and_then(|growth| growth.interval);
        let verdict = match interval {
            _ if allowed.is_some() && observed_gradient > allowed => {
                RegretVerdict::AssumptionBroken
            }
            _ if largest_ratio > Some(RATIO_SLACK) => RegretVerdict::OverBound,
            Some([low, _]) if low > SQRT_EXPONENT && low.is_finite() => {
                RegretVerdict::FasterThanSqrt
            }
            Some([_, high]) if high <= SQRT_EXPONENT => RegretVerdict::WithinSqrt,
            None if regret <= 0.0 && growth.is_some() => RegretVerdict::WithinSqrt,
            _ => match of_sequence {
                Some((exponent, _)) if exponent <= SQRT_EXPONENT => RegretVerdict::WithinSqrt,
                Some((exponent, least)) if least > SQRT_EXPONENT && exponent.is_finite() => {
                    RegretVerdict::FasterThanSqrt
                }
                _ => RegretVerdict::Inconclusive,
            },
        };

        let finite = |value: f64| Some(value).filter(|value| value.is_finite());
        let exponent = growth.and_then(|growth| finite(growth.exponent));
        let crossing_round = bound.zip(exponent).and_then(|(bound, exponent)| {
            let horizon = f64::from(rounds) * (bound / regret).powf(1.0 / (exponent - 0.5));
            let is_catching_up = exponent > SQRT_EXPONENT && regret < bound;
            finite(horizon.round())
                .filter(|_| is_catching_up && verdict != RegretVerdict::AssumptionBroken)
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
    use crate::learner::Algorithm;

    /// An analysis at T = 10,000 with the default parameters, whose G is 10 and whose bound is 200.
    fn finding(
        regret: f64,
        gradient: f64,
        exponent: f64,
        interval: Option<[f64; 2]>,
    ) -> RegretAnalysis {
        let estimates = PerMetric::from_fn(|metric| {
            let value = match metric {
                Metric::BoundRatio => regret / 200.0,
                Metric::ObservedGradient => gradient,
                Metric::RegretBound => return None,
                _ => regret,
            };
            Some(MeanEstimate { mean: value, greatest: value, margin: None })
        });
        RegretAnalysis::new(
            Algorithm::Apas.into(),
            &Parameters::default(),
            10_000,
            &estimates,
            Some(RegretGrowth { exponent, interval, shape: None, least_exponent: None }),
        )
    }

    #[test]
    fn the_verdict_is_the_first_that_applies() {
        let infinity = f64::INFINITY;
        let cases = [
            (300.0, 10.2, Some([0.9, 1.0]), RegretVerdict::AssumptionBroken),
            (300.0, 10.05, None, RegretVerdict::OverBound),
            (2.0, 1.0, None, RegretVerdict::Inconclusive),
            (2.0, 1.0, Some([0.4, 0.7]), RegretVerdict::Inconclusive),
            (2.0, 1.0, Some([infinity, infinity]), RegretVerdict::Inconclusive),
            (2.0, 1.0, Some([0.6, infinity]), RegretVerdict::FasterThanSqrt),
            (2.0, 1.0, Some([0.49, 0.52]), RegretVerdict::WithinSqrt),
            (-2.0, 1.0, Some([-infinity, -infinity]), RegretVerdict::WithinSqrt),
            (0.0, 1.0, None, RegretVerdict::WithinSqrt),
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
    fn one_sequence_grows_faster_than_the_root_only_if_it_does_so_throughout() {
        let cases = [
            ([1.0, 3.0, 10.0], RegretVerdict::FasterThanSqrt),
            ([1.0, 9.0, 10.0], RegretVerdict::Inconclusive),
            ([-1.0, 3.0, 10.0], RegretVerdict::Inconclusive),
            ([1.0, 2.5, 3.0], RegretVerdict::WithinSqrt),
        ];
        for (regrets, verdict) in cases {
            let last = MeanEstimate { mean: regrets[2], greatest: regrets[2], margin: None };
            let estimates = PerMetric::from_fn(|it| (it == Metric::Regret).then_some(last));
            let growth = RegretGrowth::of_sequence(&[100, 316, 1000], &regrets);
            let found = RegretAnalysis::new(
                Algorithm::Ogd.into(),
                &Parameters::default(),
                1000,
                &estimates,
                growth,
            );
            assert_eq!(found.verdict, verdict, "{regrets:?}");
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
