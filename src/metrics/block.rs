//! A block holds a batch's results as columns. `sweep` fills it from an engine's tallies, and
//! `job`, `analysis` and `report` read it.

use serde::{Deserialize, Serialize};

use super::{Outcome, from_tallies, own_bound};
use crate::engine::{Batch, Tallies, TallyField};
use crate::learner::{Metric, MetricColumns, ParameterColumns, Parameters};
use crate::named::Named;
use crate::values::Values;

/// The results of each of `settings` on each of `seeds`, as columns. The rows run by setting, and
/// then by seed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ResultBlock {
    /// The settings' numbers, in ascending order.
    pub settings: Vec<u64>,
    pub seeds: Vec<u32>,
    /// The round, counted from 1, in which each learner diverged.
    pub diverged_in: Values<f64>,
    /// The metrics at each stop so far. A learner has none from the round in which it diverged.
    pub stops: Vec<MetricColumns>,
}

impl ResultBlock {
    /// A block that has reached no stop yet.
    pub fn new(settings: Vec<u64>, seeds: Vec<u32>) -> Self {
        Self { settings, seeds, diverged_in: Values::MISSING, stops: Vec::new() }
    }

    pub fn learners(&self) -> usize {
        self.settings.len() * self.seeds.len()
    }

    /// Adds the stop at which the block's batch has played `rounds` rounds.
    pub fn add_stop(&mut self, batch: &Batch, tallies: &Tallies, rounds: u32) {
        let diverged_in = tallies.get(TallyField::DivergedIn);
        if diverged_in.expanded(self.learners()).iter().any(|&round| round > 0.0) {
            self.diverged_in = diverged_in.map(|round| if round > 0.0 { round } else { f64::NAN });
        }
        let mut metrics = from_tallies::of_tallies(batch, tallies, rounds);
        own_bound::add_threshold_bound(&mut metrics, self.stops.last(), batch, rounds);
        self.stops.push(MetricColumns::default());
        for &metric in Metric::ALL {
            self.set(metric, std::mem::replace(&mut metrics[metric], Values::MISSING));
        }
    }

    /// The metrics at the latest stop.
    pub fn latest(&self) -> &MetricColumns {
        self.stops.last().expect("the block has reached a stop")
    }

    /// Sets a metric at the latest stop, for the learners that have not diverged.
    pub fn set(&mut self, metric: Metric, mut values: Values<f64>) {
        if !self.diverged_in.is_missing() && !values.is_missing() {
            let if_sound = |value, round: f64| if round.is_nan() { value } else { f64::NAN };
            values = values.zip(&self.diverged_in, if_sound);
        }
        self.stops.last_mut().expect("the block has reached a stop")[metric] = values;
    }

    /// The block of the settings at some ascending `positions`.
    pub fn select(&self, positions: &[usize]) -> Self {
        let seeds = self.seeds.len();
        let select = |column: &Values<f64>| {
            column.select(positions.iter().flat_map(|&at| at * seeds..(at + 1) * seeds))
        };
        Self {
            settings: positions.iter().map(|&at| self.settings[at]).collect(),
            seeds: self.seeds.clone(),
            diverged_in: select(&self.diverged_in),
            stops: self
                .stops
                .iter()
                .map(|stop| MetricColumns::new(|it| select(&stop[it])))
                .collect(),
        }
    }

    /// Joins the blocks of one setting's consecutive seeds into one.
    pub fn join_seeds(parts: &[Self]) -> Self {
        let mut whole = Self::new(parts[0].settings.clone(), Vec::new());
        let mut placed = Vec::new();
        for part in parts {
            placed.push(([0, whole.seeds.len()], part));
            whole.seeds.extend(&part.seeds);
        }
        whole.fill_from(&placed);
        whole
    }

    /// Fills this block from `parts` that cover it. Each comes with the positions, in this block,
    /// of its first setting and its first seed.
    pub fn fill_from(&mut self, parts: &[([usize; 2], &Self)]) {
        let (learners, seeds) = (self.learners(), self.seeds.len());
        let gather = |column: &dyn Fn(&Self) -> &Values<f64>| {
            if parts.iter().all(|(_, part)| column(part).is_missing()) {
                return Values::MISSING;
            }
            let mut whole = vec![f64::NAN; learners];
            for &([first_setting, first_seed], part) in parts {
                let own = column(part).expanded(part.learners());
                for (setting, values) in (first_setting..).zip(own.chunks(part.seeds.len())) {
                    whole[setting * seeds + first_seed..][..values.len()].copy_from_slice(values);
                }
            }
            Values::Each(whole)
        };
        let stop = |at: usize| MetricColumns::new(|metric| gather(&|it| &it.stops[at][metric]));
        self.diverged_in = gather(&|part| &part.diverged_in);
        self.stops = (0..parts[0].1.stops.len()).map(stop).collect();
    }

    /// The outcome of every row, given the `parameters` of the block's settings.
    pub fn outcomes(&self, parameters: &ParameterColumns) -> impl Iterator<Item = Outcome> {
        (0..self.learners()).map(|row| self.outcome(row, parameters.get(row / self.seeds.len())))
    }

    pub fn outcome(&self, row: usize, parameters: Parameters) -> Outcome {
        Outcome {
            setting: self.settings[row / self.seeds.len()],
            seed: self.seeds[row % self.seeds.len()],
            diverged_in: self.diverged_in.number(row).map(|round| round as u32),
            name: Default::default(),
            parameters,
            metrics: self.latest().row(row),
            history: self.stops[..self.stops.len() - 1].iter().map(|it| it.row(row)).collect(),
        }
    }
}
