//! This module keeps a float64 learner to the assets that are eligible. It plays each round as if
//! there were no others, so an asset that is listed later changes no bit of an earlier one.

use std::sync::Arc;

use ndarray::{Array1, aview1};

use super::set::project;
use super::{Learner, RoundInput, RoundTrace};
use crate::data::Eligible;
use crate::learner::{Parameters, PenaltyTerms, Set, Structure};

impl Learner {
    /// Works like [`Self::learn`] on the assets that are eligible `now`, and then moves the weights
    /// to those that are eligible `next`. An asset's other state waits while it is away.
    pub(super) fn learn_among(
        &mut self,
        input: RoundInput,
        [now, next]: [Eligible; 2],
    ) -> (bool, Option<RoundTrace>) {
        if now == Eligible::All {
            return self.learn(input);
        }
        let wide: Vec<_> =
            self.per_asset().map(|it| std::mem::replace(it, now.narrow(it))).collect();
        let rho = now.narrow(&aview1(&self.terms.rho).to_owned()).to_vec();
        let terms =
            std::mem::replace(&mut self.terms, Arc::new(PenaltyTerms { rho, groups: Vec::new() }));
        let outcome = self.learn(RoundInput { x: now.narrow(&input.x.to_owned()).view(), ..input });
        self.terms = terms;
        for (own, wide) in self.per_asset().zip(wide) {
            let narrow = std::mem::replace(own, wide);
            now.overwrite(own, narrow);
        }

        let entry = self.parameters.initial_weight(self.structure, next.count(self.weights.len()));
        for weights in [&mut self.weights, &mut self.average] {
            admit(weights, [now, next], entry, self.structure, &self.parameters);
        }
        outcome
    }

    fn per_asset(&mut self) -> impl Iterator<Item = &mut Array1<f64>> {
        [&mut self.weights, &mut self.average].into_iter().chain(&mut self.declared)
    }
}

/// Moves weights from the assets that are eligible `now` to those that are eligible `next`. An asset
/// enters with the weight `entry`. On the simplex, those that stay share the rest in proportion.
pub fn admit(
    weights: &mut Array1<f64>,
    [now, next]: [Eligible; 2],
    entry: f64,
    structure: Structure,
    parameters: &Parameters,
) {
    if now == next {
        return;
    }
    let entries = (0..weights.len()).map(|asset| if now.contains(asset) { 0.0 } else { entry });
    let (entries, staying) = (next.narrow(&entries.collect()), next.narrow(weights));
    let is_shared = structure.set == Set::Simplex && staying.sum() > 0.0;
    let scale = if is_shared { (1.0 - entries.sum()) / staying.sum() } else { 1.0 };
    let moved = staying * scale + entries;
    let is_feasible = is_shared && moved.iter().all(|&weight| weight <= parameters.cap(structure));
    *weights = next.widen(if is_feasible { moved } else { project(structure, parameters, moved) });
}
