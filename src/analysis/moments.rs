//! This module has a running mean and variance that can be merged, and the 95% interval of a mean.
//! The summariser uses them to reduce a setting's seeds.

use serde::{Deserialize, Serialize};
use statrs::distribution::{ContinuousCDF, Normal, StudentsT};

/// Count, mean and sum of squared deviations, updated as by Chan, Golub and LeVeque (1983).
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Moments {
    pub count: u32,
    pub mean: f64,
    pub greatest: f64,
    squares: f64,
}

impl Moments {
    pub fn add(&mut self, value: f64) {
        self.merge(&Self { count: 1, mean: value, greatest: value, squares: 0.0 });
    }

    pub fn merge(&mut self, other: &Self) {
        match (self.count, other.count) {
            (_, 0) => return,
            (0, _) => return *self = *other,
            _ => {}
        }
        let count = self.count + other.count;
        let (gap, share) = (other.mean - self.mean, f64::from(other.count) / f64::from(count));
        self.squares += other.squares + gap * gap * share * f64::from(self.count);
        self.mean += gap * share;
        self.greatest = self.greatest.max(other.greatest);
        self.count = count;
    }

    /// The sample standard deviation, which needs two values.
    pub fn deviation(&self) -> Option<f64> {
        (self.count > 1).then(|| (self.squares / f64::from(self.count - 1)).sqrt())
    }
}

/// A metric's statistics over the seeds of one setting.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct MeanEstimate {
    pub mean: f64,
    /// The greatest value on any seed.
    pub greatest: f64,
    /// Half the width of the mean's 95% interval, by Student's t. A single seed has none.
    pub margin: Option<f64>,
}

/// What turns the deviation of `count` values into half the width of their mean's 95% interval.
pub fn margin_factor(count: u32) -> f64 {
    t_quantile(count) / f64::from(count).sqrt()
}

/// The 97.5% point of Student's t for a sample of `count`.
pub fn t_quantile(count: u32) -> f64 {
    let freedom = f64::from(count - 1);
    match StudentsT::new(0.0, 1.0, freedom) {
        Ok(student) if count <= 10_000 => student.inverse_cdf(0.975),
        // statrs loses accuracy for many degrees of freedom, where Fisher's expansion gains it.
        _ => {
            let z = Normal::standard().inverse_cdf(0.975);
            z + (z.powi(3) + z) / (4.0 * freedom)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(values: &[f64]) -> Moments {
        let mut moments = Moments::default();
        values.iter().for_each(|value| moments.add(value + 1e9));
        moments
    }

    #[test]
    fn merged_parts_give_the_whole_even_far_from_zero() {
        let mut merged = Moments::default();
        for part in [&[4.0][..], &[], &[7.0, 13.0, 16.0]] {
            merged.merge(&of(part));
        }
        assert_eq!((merged.count, merged.mean, merged.greatest), (4, 1e9 + 10.0, 1e9 + 16.0));
        assert!((merged.deviation().unwrap() - 30_f64.sqrt()).abs() < 1e-9);
    }
}
