//! Each setting's figures over its seeds.

use statrs::distribution::{ContinuousCDF, Normal, StudentsT};

use super::moments::Moments;
use crate::learner::Parameters;
use crate::named::Named;
use crate::sweep::{Figure, Outcome};

/// Seeds are reduced in at most this many fixed groups, which are then merged in order, so the
/// result does not depend on who ran which group.
const GROUPS: u32 = 64;

/// A figure's mean over seeds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    pub mean: f64,
    /// `None` for a single seed.
    pub spread: Option<Spread>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spread {
    pub deviation: f64,
    /// Half the width of the mean's 95% interval, by Student's t.
    pub margin: f64,
}

#[derive(Clone, Debug)]
pub struct Summary {
    pub setting: u64,
    pub parameters: Parameters,
    /// Seeds on which the setting diverged.
    pub diverged: u32,
    estimates: [Option<Estimate>; Figure::COUNT],
}

impl Summary {
    /// `None` if any seed lacks the figure: a mean over the survivors would flatter the setting.
    pub fn estimate(&self, figure: Figure) -> Option<Estimate> {
        self.estimates[figure as usize]
    }
}

/// Turns a stream of outcomes, in a sweep's order, into one summary for each setting.
pub struct Summariser {
    seeds: u32,
    /// The 95% margin of a mean, over the standard deviation.
    margin_factor: f64,
    seen: u32,
    diverged: u32,
    groups: Vec<[Moments; Figure::COUNT]>,
}

impl Summariser {
    pub fn new(seeds: u32) -> Self {
        let groups = vec![Default::default(); seeds.min(GROUPS) as usize];
        Self {
            seeds,
            margin_factor: t_quantile(seeds) / f64::from(seeds).sqrt(),
            seen: 0,
            diverged: 0,
            groups,
        }
    }

    /// Returns a setting's summary with its last outcome.
    pub fn add(&mut self, outcome: &Outcome) -> Option<Summary> {
        let group = u64::from(self.seen) * self.groups.len() as u64 / u64::from(self.seeds);
        for (moments, &figure) in self.groups[group as usize].iter_mut().zip(Figure::ALL) {
            if let Some(value) = outcome.figure(figure) {
                moments.add(value);
            }
        }
        self.diverged += u32::from(outcome.diverged_in.is_some());
        self.seen = (self.seen + 1) % self.seeds;
        (self.seen == 0).then(|| {
            let estimates = std::array::from_fn(|figure| self.estimate(figure));
            self.groups.fill(Default::default());
            let diverged = std::mem::take(&mut self.diverged);
            Summary {
                setting: outcome.setting,
                parameters: outcome.parameters,
                diverged,
                estimates,
            }
        })
    }

    fn estimate(&self, figure: usize) -> Option<Estimate> {
        let mut all = Moments::default();
        self.groups.iter().for_each(|group| all.merge(&group[figure]));
        let spread = all
            .deviation()
            .map(|deviation| Spread { deviation, margin: deviation * self.margin_factor });
        (all.count == self.seeds).then_some(Estimate { mean: all.mean, spread })
    }
}

/// The 97.5% point of Student's t for a sample of `count`.
fn t_quantile(count: u32) -> f64 {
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

    /// From scipy.stats.t.ppf.
    #[test]
    fn quantiles_match_scipy() {
        let cases = [
            (2, 12.706_204_7),
            (8, 2.364_624_3),
            (50, 2.009_575_2),
            (10_000, 1.960_201_3),
            (1 << 29, 1.959_964_0),
        ];
        for (count, quantile) in cases {
            assert!((t_quantile(count) - quantile).abs() < 1e-6, "{count}: {}", t_quantile(count));
        }
    }
}
