//! This module computes the deflated ratio of Bailey and López de Prado (2014), for the walk-forward
//! test: the confidence that the best of many settings beats what trying so many would give by luck.

use std::f64::consts::{E, EULER_GAMMA};

use ndarray::ArrayView1;
use statrs::distribution::{ContinuousCDF, Normal};

/// The settings among which the best was chosen.
#[derive(Clone, Copy, Debug)]
pub struct Trials {
    pub count: u64,
    /// The variance over them of the ratio of a round's mean return to its standard deviation.
    pub variance: f64,
}

impl Trials {
    /// The ratio that the best is expected to have if none has any edge.
    fn expected_best(self) -> f64 {
        let (count, quantile) = (self.count as f64, |share| Normal::standard().inverse_cdf(share));
        if self.count < 2 {
            return 0.0;
        }
        let of_normals = (1.0 - EULER_GAMMA) * quantile(1.0 - 1.0 / count)
            + EULER_GAMMA * quantile(1.0 - 1.0 / (count * E));
        self.variance.sqrt() * of_normals
    }
}

/// The statistics of the best setting's returns.
pub struct ReturnShape {
    rounds: f64,
    /// The mean over the standard deviation.
    ratio: f64,
    skewness: f64,
    /// The raw kurtosis, which is 3 for a normal distribution.
    kurtosis: f64,
}

impl ReturnShape {
    /// Returns `None` unless the returns vary.
    pub fn of(returns: ArrayView1<f64>) -> Option<Self> {
        let (mean, deviation) = (returns.mean()?, returns.std(0.0));
        let moment = |power| ((&returns - mean) / deviation).powi(power).mean();
        (deviation > 0.0).then_some(Self {
            rounds: returns.len() as f64,
            ratio: mean / returns.std(1.0),
            skewness: moment(3)?,
            kurtosis: moment(4)?,
        })
    }

    pub fn deflated_ratio(&self, trials: Trials) -> f64 {
        let Self { rounds, ratio, skewness, kurtosis } = *self;
        let spread = 1.0 - skewness * ratio + (kurtosis - 1.0) / 4.0 * ratio * ratio;
        let error = (spread.max(f64::MIN_POSITIVE) / (rounds - 1.0)).sqrt();
        Normal::standard().cdf((ratio - trials.expected_best()) / error)
    }
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;

    #[test]
    fn the_papers_example_gives_its_published_value() {
        let shape = ReturnShape {
            rounds: 1250.0,
            ratio: 2.5 / 250_f64.sqrt(),
            skewness: -3.0,
            kurtosis: 10.0,
        };
        assert!(
            (shape.deflated_ratio(Trials { count: 100, variance: 0.5 / 250.0 }) - 0.9004).abs()
                < 5e-5
        );
    }

    #[test]
    fn the_shape_of_returns_is_as_worked_by_hand() {
        let shape = ReturnShape::of(array![0.0, 0.0, 0.0, 4.0].view()).unwrap();
        let found = [shape.ratio, shape.skewness, shape.kurtosis];
        for (found, expected) in found.into_iter().zip([0.5, 2.0 / 3_f64.sqrt(), 7.0 / 3.0]) {
            assert!((found - expected).abs() < 1e-12, "{found} is not {expected}");
        }
        assert!(ReturnShape::of(array![0.5, 0.5].view()).is_none());
    }
}
