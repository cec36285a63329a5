//! A prox query asks an engine for one prox, outside any race. The engines' tests and
//! `commands::bench::probes` make such queries; sweeps do not.

use std::sync::Arc;

use ndarray::{Array1, Axis, stack};

use super::{Batch, Observers};
use crate::data::{Feed, Source, Table};
use crate::learner::{Parameters, PenaltyTerms, Structure};

/// A request for the prox at `v`.
#[derive(Clone, Debug)]
pub struct ProxQuery {
    pub structure: Structure,
    pub parameters: Parameters,
    pub terms: Arc<PenaltyTerms>,
    pub v: Array1<f64>,
    /// The side loss's returns.
    pub x: Array1<f64>,
    /// The weights from which the switching penalty is measured.
    pub held: Array1<f64>,
}

impl ProxQuery {
    /// The step that leads to v. With none, a solver could take the weights to be in the set.
    pub const STEP: f64 = 0.25;

    /// The batch of this one learner, on the `source` that [`Self::rows`] made.
    pub fn batch<'a>(&self, source: &'a Source) -> Batch<'a> {
        Batch {
            feed: Feed::plain(source, 3),
            structure: self.structure,
            terms: self.terms.clone(),
            observers: Observers::default(),
            trading: Default::default(),
            settings: [self.parameters].into_iter().collect(),
            seeds: vec![0],
        }
    }

    /// Three rows for a float32 engine: w, `held` and x. Its solvers take v as `w + STEP·x`, and
    /// keep the sum of w. Where that must be 1, a common shift of v changes no answer.
    pub fn rows(&self) -> Source {
        let mut weights = &self.v - Self::STEP * &self.x;
        if self.structure.set.sums_to_one() {
            weights += (1.0 - weights.sum()) / weights.len() as f64;
        }
        let rows = stack![Axis(0), weights, self.held, self.x];
        Source::Table(Table::unchecked(rows, Array1::zeros(3)))
    }
}
