//! This module fits the exponent α in `mean regret ∝ t^α`, with a bootstrap interval over seeds.
//! The summariser calls it, and `regret` draws a verdict from the fit.

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use super::moments::Moments;
use crate::named::named_enum;

const RESAMPLES: usize = 1000;
/// With fewer groups of seeds, a percentile interval is far too narrow.
const LEAST_GROUPS: usize = 5;

/// Regret's increments count as equal if their own exponent is within this of 0, which is halfway
/// to the exponent of √T.
const LOGARITHMIC_WITHIN: f64 = 0.25;

named_enum! {
    /// How regret's rise in the last half decade of rounds compares with its rise in the one
    /// before. Unlike the exponent, the shape is blind to a constant from the first rounds.
    pub enum GrowthShape {
        /// Regret rises less than before, or not at all.
        Levelling = "levelling",
        /// Regret rises about as much as before.
        Logarithmic = "logarithmic",
        /// Regret rises more than before.
        Power = "power",
    }
}

impl GrowthShape {
    /// The shape of `values` at log-spaced `rounds`, which are odd in number.
    fn of(rounds: &[u32], values: &[f64]) -> Self {
        let (middle, last) = (values.len() / 2, values.len() - 1);
        let (earlier, later) = (values[middle] - values[0], values[last] - values[middle]);
        let slack = (f64::from(rounds[last]) / f64::from(rounds[middle])).powf(LOGARITHMIC_WITHIN);
        if later <= 0.0 || later * slack < earlier {
            Self::Levelling
        } else if later > earlier * slack {
            Self::Power
        } else {
            Self::Logarithmic
        }
    }
}

/// The fitted growth of one setting's regret. Regret that is not positive has no logarithm, so the
/// exponent is −∞ if the curve ends at or below 0, and +∞ if it is there only earlier.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RegretGrowth {
    pub exponent: f64,
    /// The exponent's 95% interval.
    pub interval: Option<[f64; 2]>,
    /// The curve's shape, if 95% of the resamples agree on it.
    pub shape: Option<GrowthShape>,
    /// For one sequence, which has no interval: the least exponent from one round to the next.
    pub least_exponent: Option<f64>,
}

impl RegretGrowth {
    /// The growth of one sequence's `regrets` at log-spaced `rounds`, if there are any.
    pub fn of_sequence(rounds: &[u32], regrets: &[f64]) -> Option<Self> {
        let steps = rounds.windows(2).zip(regrets.windows(2));
        let exponents = steps.map(|(rounds, regrets)| LogLogFit::new(rounds).slope(regrets));
        Some(Self {
            least_exponent: Some(exponents.reduce(f64::min)?),
            exponent: LogLogFit::new(rounds).slope(regrets),
            interval: None,
            shape: None,
        })
    }
}

/// Resamples of the groups of seeds. All settings share them, so their intervals are comparable.
pub struct Bootstrap {
    /// How often each resample takes each group.
    resamples: Vec<Vec<f64>>,
}

impl Bootstrap {
    pub fn new(groups: usize) -> Self {
        let mut rng = ChaCha8Rng::seed_from_u64(0);
        let resample = || {
            let mut counts = vec![0.0; groups];
            (0..groups).for_each(|_| counts[rng.random_range(0..groups as u32) as usize] += 1.0);
            counts
        };
        let wanted = if groups < LEAST_GROUPS { 0 } else { RESAMPLES };
        Self { resamples: std::iter::repeat_with(resample).take(wanted).collect() }
    }

    /// Fits the growth of `regrets`, which has each group's moments for each of `rounds`.
    pub fn fit(&self, rounds: &[u32], regrets: &[Vec<Moments>]) -> Option<RegretGrowth> {
        let line = LogLogFit::new(rounds);
        let curve_with = |counts: &[f64]| {
            // Sums do for means, as a constant factor does not change a slope.
            let sum = |groups: &Vec<Moments>| {
                groups
                    .iter()
                    .zip(counts)
                    .map(|(group, count)| count * f64::from(group.count) * group.mean)
                    .sum()
            };
            regrets.iter().map(sum).collect::<Vec<f64>>()
        };
        let curve = curve_with(&vec![1.0; regrets.first()?.len()]);
        if let [Moments { count: 1, .. }] = regrets[0][..] {
            return RegretGrowth::of_sequence(rounds, &curve);
        }
        let curves: Vec<_> = self.resamples.iter().map(|counts| curve_with(counts)).collect();
        let (exponent, shape) = (line.slope(&curve), GrowthShape::of(rounds, &curve));
        let dissent = curves.iter().filter(|curve| GrowthShape::of(rounds, curve) != shape).count();
        let mut resampled: Vec<f64> = curves.iter().map(|curve| line.slope(curve)).collect();
        resampled.sort_unstable_by(f64::total_cmp);
        let tail = RESAMPLES / 40;
        let interval =
            (!resampled.is_empty()).then(|| [resampled[tail - 1], resampled[RESAMPLES - tail]]);
        Some(RegretGrowth {
            exponent,
            interval,
            least_exponent: None,
            shape: (interval.is_some() && dissent <= 2 * tail).then_some(shape),
        })
    }
}

/// A least-squares fit of a value's logarithm to the logarithms of fixed rounds.
struct LogLogFit {
    weights: Vec<f64>,
}

impl LogLogFit {
    fn new(rounds: &[u32]) -> Self {
        let logarithms = || rounds.iter().map(|&round| f64::from(round).ln());
        let mean = logarithms().sum::<f64>() / rounds.len() as f64;
        let squares: f64 = logarithms().map(|logarithm| (logarithm - mean).powi(2)).sum();
        Self { weights: logarithms().map(|logarithm| (logarithm - mean) / squares).collect() }
    }

    fn slope(&self, values: &[f64]) -> f64 {
        match values {
            [.., last] if *last <= 0.0 => f64::NEG_INFINITY,
            _ if values.iter().any(|&value| value <= 0.0) => f64::INFINITY,
            _ => self.weights.iter().zip(values).map(|(weight, value)| weight * value.ln()).sum(),
        }
    }
}

#[cfg(test)]
mod tests {
    use rand_distr::StandardNormal;

    use super::*;

    const ROUNDS: [u32; 9] = [1000, 1334, 1778, 2371, 3162, 4217, 5623, 7499, 10_000];

    fn fit(seeds: usize, mut regret: impl FnMut(usize, f64) -> f64) -> RegretGrowth {
        let mut moments = |seed, round: u32| {
            let mut moments = Moments::default();
            moments.add(regret(seed, round.into()));
            moments
        };
        let regrets = ROUNDS.map(|round| (0..seeds).map(|seed| moments(seed, round)).collect());
        Bootstrap::new(seeds).fit(&ROUNDS, &regrets).unwrap()
    }

    /// Each seed has a level of its own, and 20% of noise at each point.
    #[test]
    fn known_exponents_are_recovered_from_noisy_curves_and_covered_by_the_interval() {
        let mut rng = ChaCha8Rng::seed_from_u64(1);
        for exponent in [0.0, 0.5, 1.0] {
            let mut covered = 0;
            for _ in 0..100 {
                let growth = fit(48, |seed, t| {
                    (1.0 + seed as f64 / 48.0)
                        * t.powf(exponent)
                        * (1.0 + 0.2 * rng.sample::<f64, _>(StandardNormal))
                });
                assert!((growth.exponent - exponent).abs() < 0.05, "{growth:?}");
                let [low, high] = growth.interval.unwrap();
                covered += u32::from(low <= exponent && exponent <= high);
            }
            assert!((87..100).contains(&covered), "{covered} of 100 intervals cover {exponent}");
        }
    }

    #[test]
    fn a_large_constant_hides_a_power_from_the_exponent_but_not_from_the_shape() {
        let [log, root] = [f64::ln, f64::sqrt].map(|grow| fit(8, |_, t| 1000.0 + grow(t)));
        assert!(log.exponent < 0.05 && root.exponent < 0.05);
        assert_eq!(
            [log.shape, root.shape],
            [Some(GrowthShape::Logarithmic), Some(GrowthShape::Power)]
        );
        assert_eq!(fit(8, |_, t| 5.0 - 1.0 / t).shape, Some(GrowthShape::Levelling));
        assert_eq!(fit(8, |seed, t| if seed == 0 { t } else { t.ln() }).shape, None);
    }

    #[test]
    fn regret_that_is_not_positive_never_meets_a_logarithm() {
        assert_eq!(fit(8, |_, _| 0.0).exponent, f64::NEG_INFINITY);
        assert_eq!(fit(8, |_, t| 5000.0 - t).interval, Some([f64::NEG_INFINITY; 2]));
        assert_eq!(fit(8, |_, t| t - 5000.0).exponent, f64::INFINITY);
    }

    #[test]
    fn a_few_seeds_give_an_exponent_and_no_interval() {
        let growth = fit(4, |_, t| t.sqrt());
        assert!((growth.exponent - 0.5).abs() < 1e-12 && growth.interval.is_none());
    }
}
