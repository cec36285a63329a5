//! Each setting's figures over its seeds.

use statrs::distribution::{ContinuousCDF, Normal, StudentsT};

use super::comparison::GroupMeans;
use super::growth::Bootstrap;
use super::moments::Moments;
use super::regret::Finding;
use crate::figure::{Figure, PerFigure};
use crate::learner::Parameters;
use crate::named::Named;
use crate::spec::Compare;
use crate::sweep::{Outcome, Sweep};

/// Seeds are reduced in at most this many fixed groups, which are then merged in order, so the
/// result does not depend on who ran which group. The bootstrap resamples the same groups.
const GROUPS: u32 = 64;

/// A figure over seeds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    pub mean: f64,
    pub greatest: f64,
    /// `None` for a single seed.
    pub spread: Option<Spread>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spread {
    pub deviation: f64,
    /// Half the width of the mean's 95% interval, by Student's t.
    pub margin: f64,
}

/// A figure has no estimate if any seed lacks it: a mean over the survivors would flatter.
#[derive(Clone, Debug)]
pub struct Summary {
    pub setting: u64,
    pub parameters: Parameters,
    /// Seeds on which the setting diverged.
    pub diverged: u32,
    pub estimates: PerFigure<Estimate>,
    /// At each round of the sweep's curves.
    pub curve: Vec<PerFigure<Estimate>>,
    /// At each of the sweep's choices.
    pub choices: Vec<PerFigure<Estimate>>,
    pub regret: Option<Finding>,
    /// Only if the spec has a comparison.
    pub groups: Vec<GroupMeans>,
}

/// The moments of every figure, at one stop and over one group of seeds.
type Cell = [Moments; Figure::ALL.len()];

/// Turns a stream of outcomes, in a sweep's order, into one summary for each setting.
pub struct Summariser<'a> {
    sweep: &'a Sweep,
    figures: Vec<Figure>,
    seeds: u32,
    /// The 95% margin of a mean, over the standard deviation.
    margin_factor: f64,
    /// Only if the sweep takes regret.
    bootstrap: Option<Bootstrap>,
    seen: u32,
    diverged: u32,
    /// For each stop, a cell for each group.
    cells: Vec<Vec<Cell>>,
}

impl<'a> Summariser<'a> {
    pub fn new(sweep: &'a Sweep) -> Self {
        let seeds = sweep.spec.seeds().len();
        let groups = seeds.min(GROUPS) as usize;
        Self {
            sweep,
            figures: sweep.spec.figures(),
            seeds,
            margin_factor: t_quantile(seeds) / f64::from(seeds).sqrt(),
            bootstrap: sweep.spec.evaluate.takes_regret().then(|| Bootstrap::new(groups)),
            seen: 0,
            diverged: 0,
            cells: vec![vec![Cell::default(); groups]; sweep.stops.all.len()],
        }
    }

    /// Returns a setting's summary with its last outcome.
    pub fn add(&mut self, outcome: &Outcome) -> Option<Summary> {
        let group =
            u64::from(self.seen) * u64::from(self.seeds.min(GROUPS)) / u64::from(self.seeds);
        for (groups, figures) in self.cells.iter_mut().zip(outcome.at_each_stop()) {
            for &figure in &self.figures {
                let moments = &mut groups[group as usize][figure as usize];
                figures.get(figure).into_iter().for_each(|value| moments.add(value));
            }
        }
        self.diverged += u32::from(outcome.diverged_in.is_some());
        self.seen = (self.seen + 1) % self.seeds;
        (self.seen == 0).then(|| self.conclude(outcome))
    }

    fn conclude(&mut self, outcome: &Outcome) -> Summary {
        let stops = &self.sweep.stops;
        let estimates = self.estimates(stops.all.len() - 1);
        let bootstrap = self.bootstrap.as_ref().filter(|_| estimates[Figure::Regret].is_some());
        let regret = bootstrap.map(|bootstrap| {
            let of_groups = |stop: usize| {
                self.cells[stop].iter().map(|cell| cell[Figure::Regret as usize]).collect()
            };
            let regrets: Vec<Vec<Moments>> = stops.positions(&stops.fit).map(of_groups).collect();
            let growth = bootstrap.fit(&stops.fit, &regrets);
            Finding::new(&outcome.parameters, self.sweep.rounds, &estimates, growth)
        });
        let [curve, choices] = [&stops.curve, &stops.choices]
            .map(|some| stops.positions(some).map(|stop| self.estimates(stop)).collect());
        let groups = self.compared_groups();
        self.cells.iter_mut().for_each(|groups| groups.fill(Cell::default()));
        let diverged = std::mem::take(&mut self.diverged);
        Summary {
            setting: outcome.setting,
            parameters: outcome.parameters,
            diverged,
            estimates,
            curve,
            choices,
            regret,
            groups,
        }
    }

    fn compared_groups(&self) -> Vec<GroupMeans> {
        let Some(Compare { value, at, .. }) = self.sweep.spec.compare else { return Vec::new() };
        let means = |cell: &Cell| GroupMeans {
            seeds: cell[value as usize].count,
            at: at.map_or(0.0, |at| cell[at as usize].mean),
            value: cell[value as usize].mean,
        };
        self.cells[self.cells.len() - 1].iter().map(means).collect()
    }

    fn estimates(&self, stop: usize) -> PerFigure<Estimate> {
        let mut estimates = PerFigure::default();
        for &figure in &self.figures {
            let mut all = Moments::default();
            self.cells[stop].iter().for_each(|cell| all.merge(&cell[figure as usize]));
            let spread = all
                .deviation()
                .map(|deviation| Spread { deviation, margin: deviation * self.margin_factor });
            estimates[figure] = (all.count == self.seeds).then_some(Estimate {
                mean: all.mean,
                greatest: all.greatest,
                spread,
            });
        }
        estimates
    }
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
