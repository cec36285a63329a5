//! One row of a block of results, for callers of the library.

use crate::learner::{Figure, Parameter, Parameters, PerFigure};

/// What came of one learner: a row of `results.csv`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Outcome {
    /// The setting's number, from 0 in the spec's order.
    pub setting: u64,
    /// The seed of its data and of its own draws.
    pub seed: u32,
    /// The round, from 1, in which it diverged. It has no figures from then on.
    pub diverged_in: Option<u32>,
    pub(crate) parameters: Parameters,
    pub(crate) figures: PerFigure<f64>,
    /// The figures at each of the sweep's earlier stops.
    pub(crate) history: Vec<PerFigure<f64>>,
}

impl Outcome {
    /// The value of a parameter. One that the learner does not use has its default.
    pub fn parameter(&self, parameter: Parameter) -> f64 {
        self.parameters[parameter]
    }

    /// `None` if the learner diverged, or if the sweep does not measure this figure of it.
    pub fn figure(&self, figure: Figure) -> Option<f64> {
        self.figures[figure]
    }

    /// The figure at each of [`Sweep::stops`](crate::Sweep::stops).
    pub fn curve(&self, figure: Figure) -> impl Iterator<Item = Option<f64>> {
        self.history.iter().chain([&self.figures]).map(move |figures| figures[figure])
    }
}
