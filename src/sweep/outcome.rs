//! What came of one learner.

use crate::engine::{Batch, Observers, Tally};
use crate::learner::{Parameter, Parameters};
use crate::named::{Named, named_enum};

named_enum! {
    /// A figure of merit, over the T′ rounds after the warm-up, with residuals r = y − p.
    #[non_exhaustive]
    pub enum Figure {
        /// √(Σr²/T′)
        Rmse = "rmse",
        /// √(Σr²)/T′, as the APAS paper defines it. For tracking only.
        TrackingError = "tracking_error",
        /// Σ log(1 + p) − Σ log(1 + y). For tracking only.
        ExcessReturn = "excess_return",
        /// ε after the last round.
        FinalEpsilon = "final_epsilon",
        /// Rounds whose residual exceeded ε, the warm-up included.
        Updates = "updates",
    }
}

impl Figure {
    pub(crate) const COUNT: usize = Self::ALL.len();

    /// The figures that these observers yield, in the order of the tables' columns.
    pub(crate) fn observed(observers: Observers) -> Vec<Self> {
        Self::ALL.iter().copied().filter(|figure| figure.is_observed(observers)).collect()
    }

    fn is_observed(self, observers: Observers) -> bool {
        observers.excess_return || !matches!(self, Self::TrackingError | Self::ExcessReturn)
    }

    /// The figure after `rounds` rounds.
    fn of(self, tally: &Tally, observers: Observers, rounds: u32) -> Option<f64> {
        let scored =
            rounds.checked_sub(observers.warmup).filter(|&scored| scored > 0).map(f64::from);
        match self {
            _ if tally.diverged_in.is_some() || !self.is_observed(observers) => None,
            Self::Rmse => scored.map(|scored| (tally.squared_error / scored).sqrt()),
            Self::TrackingError => scored.map(|scored| tally.squared_error.sqrt() / scored),
            Self::ExcessReturn => scored.map(|_| tally.excess_return),
            Self::FinalEpsilon => Some(tally.epsilon),
            Self::Updates => Some(tally.updates.into()),
        }
    }
}

/// What came of one learner: a row of `results.csv`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Outcome {
    /// The setting's number, from 0 in the spec's order.
    pub setting: u64,
    /// The seed of its data; 0 for a table.
    pub seed: u32,
    /// The round, from 1, in which it diverged. It then has no figures.
    pub diverged_in: Option<u32>,
    pub(crate) parameters: Parameters,
    figures: [Option<f64>; Figure::COUNT],
}

impl Outcome {
    /// The outcomes after `rounds` rounds of a batch whose settings have the numbers `settings`.
    pub(crate) fn of_batch(
        batch: &Batch,
        settings: impl Iterator<Item = u64>,
        tallies: &[Tally],
        rounds: u32,
    ) -> Vec<Self> {
        let mut outcomes = Vec::with_capacity(tallies.len());
        for ((setting, &parameters), tallies) in
            settings.zip(&batch.settings).zip(tallies.chunks(batch.seeds.len()))
        {
            outcomes.extend(batch.seeds.iter().zip(tallies).map(|(&seed, tally)| Self {
                setting,
                seed,
                diverged_in: tally.diverged_in,
                parameters,
                figures: std::array::from_fn(|at| {
                    Figure::ALL[at].of(tally, batch.observers, rounds)
                }),
            }));
        }
        outcomes
    }

    /// The value of a parameter. One that the learner does not use has its default.
    pub fn parameter(&self, parameter: Parameter) -> f64 {
        self.parameters[parameter]
    }

    /// `None` if the learner diverged, or if the sweep does not measure this figure.
    pub fn figure(&self, figure: Figure) -> Option<f64> {
        self.figures[figure as usize]
    }
}
