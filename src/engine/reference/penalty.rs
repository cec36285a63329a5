//! This module evaluates the penalties and takes their proxes over a set. The reference's `prox`
//! adds the side loss to them.

use ndarray::{Array1, ArrayView1};

use super::level;
use super::set::project;
use crate::learner::{Parameter, Parameters, Penalty, PenaltyTerms, Structure};

/// A set and a penalty: all of a prox but the side loss.
#[derive(Clone, Copy)]
pub struct Regulariser<'a> {
    pub structure: Structure,
    pub parameters: &'a Parameters,
    pub terms: &'a PenaltyTerms,
    /// The weights from which the switching penalty is measured.
    pub held: ArrayView1<'a, f64>,
}

impl Regulariser<'_> {
    /// The penalty at `u`, times its weight.
    pub fn value(&self, u: &Array1<f64>) -> f64 {
        let PenaltyTerms { rho, groups } = self.terms;
        let sum: f64 = match self.structure.penalty {
            Penalty::None => 0.0,
            Penalty::Switching | Penalty::L1 => {
                (0..u.len()).map(|at| rho[at] * (u[at] - self.anchor(at)).abs()).sum()
            }
            Penalty::Group => groups.iter().zip(rho).map(|(group, rho)| rho * norm(u, group)).sum(),
        };
        self.parameters[Parameter::PenaltyWeight] * sum
    }

    /// `argmin over u in W of λ·value(u) + ‖u − v‖²/2`
    pub fn prox(&self, v: Array1<f64>) -> Array1<f64> {
        let Self { structure, parameters, .. } = *self;
        let sums_to_one = structure.set.sums_to_one();
        match structure.penalty {
            Penalty::None => project(structure, parameters, v),
            Penalty::Switching | Penalty::L1 => {
                let bounds = parameters.bounds(structure);
                let term = |(at, &value)| SoftTerm {
                    value,
                    anchor: self.anchor(at),
                    threshold: self.threshold(self.terms.rho[at]),
                };
                let terms: Vec<SoftTerm> = v.iter().enumerate().map(term).collect();
                let soft = |level: f64| terms.iter().map(move |term| term.prox(level, bounds));
                let kinks = || terms.iter().flat_map(|term| term.kinks(bounds)).collect();
                let find = || level::by_sorting(kinks(), |level| soft(level).sum());
                soft(if sums_to_one { find() } else { 0.0 }).collect()
            }
            Penalty::Group => {
                let greatest = v.fold(0.0, |greatest, value| value.abs().max(greatest));
                let reach = 1.0 + greatest + self.threshold(self.terms.greatest_rho());
                let shrunk = |level: f64| self.shrink_groups(&v - level);
                let find = || level::by_bisection(reach, |level| shrunk(level).sum());
                shrunk(if sums_to_one { find() } else { 0.0 })
            }
        }
    }

    /// How far the prox moves a term of weight `rho` towards its anchor.
    pub fn threshold(&self, rho: f64) -> f64 {
        self.parameters[Parameter::Lambda] * self.parameters[Parameter::PenaltyWeight] * rho
    }

    /// The value at which weight `at` has no penalty.
    fn anchor(&self, at: usize) -> f64 {
        if self.structure.penalty == Penalty::Switching { self.held[at] } else { 0.0 }
    }

    /// Shrinks each group towards 0. A group's norm does not depend on signs, so on the simplex
    /// negative values are clipped first.
    fn shrink_groups(&self, mut v: Array1<f64>) -> Array1<f64> {
        let [lower, _] = self.parameters.bounds(self.structure);
        v.mapv_inplace(|value| value.max(lower));
        for (group, &rho) in self.terms.groups.iter().zip(&self.terms.rho) {
            let (norm, threshold) = (norm(&v, group), self.threshold(rho));
            let kept = if norm > threshold { 1.0 - threshold / norm } else { 0.0 };
            group.iter().for_each(|&at| v[at] *= kept);
        }
        v
    }
}

/// One weight under a penalty on its distance from an anchor.
struct SoftTerm {
    value: f64,
    anchor: f64,
    threshold: f64,
}

impl SoftTerm {
    /// The prox of the value less `level`. In one dimension, the prox within bounds is the free
    /// prox, clamped.
    fn prox(&self, level: f64, [lower, upper]: [f64; 2]) -> f64 {
        let value = self.value - level;
        self.anchor.max(value - self.threshold).min(value + self.threshold).clamp(lower, upper)
    }

    /// The levels at which the prox may bend.
    fn kinks(&self, [lower, upper]: [f64; 2]) -> [f64; 4] {
        let Self { value, anchor, threshold } = *self;
        let pulled = |bound: f64| bound + threshold.copysign(bound - anchor);
        [anchor - threshold, anchor + threshold, pulled(lower), pulled(upper)]
            .map(|bend| value - bend)
    }
}

fn norm(u: &Array1<f64>, group: &[usize]) -> f64 {
    group.iter().map(|&at| u[at] * u[at]).sum::<f64>().sqrt()
}
