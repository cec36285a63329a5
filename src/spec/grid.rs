//! Settings as a product of axes. Setting i is computed when asked for, and never stored.

use std::ops::Range;

use super::axis::Axis;
use crate::learner::{Algorithm, Parameter, Parameters, Structure};

/// One factor of a grid.
#[derive(Clone, Debug)]
pub enum Factor {
    Axis(Parameter, Axis),
    /// The pairs of ν and D with ν ≤ D.
    ThresholdRanges(Vec<[f64; 2]>),
}

impl Factor {
    fn len(&self) -> u64 {
        match self {
            Self::Axis(_, axis) => axis.len().into(),
            Self::ThresholdRanges(pairs) => pairs.len() as u64,
        }
    }

    fn assign(&self, index: u64, parameters: &mut Parameters) {
        match self {
            Self::Axis(parameter, axis) => parameters[*parameter] = axis.get(index as u32),
            Self::ThresholdRanges(pairs) => {
                [parameters[Parameter::EpsilonMin], parameters[Parameter::EpsilonMax]] =
                    pairs[index as usize];
            }
        }
    }
}

/// The settings of one block that share a structure. The last factor varies fastest.
#[derive(Clone, Debug)]
pub struct Grid {
    pub name: String,
    /// The name, and the parts that tell this grid from the others of its block.
    pub label: String,
    pub algorithm: Algorithm,
    pub structure: Structure,
    /// The parameters that bear on these learners.
    pub used: Vec<Parameter>,
    pub factors: Vec<Factor>,
}

impl Grid {
    /// Saturates, so that an absurd grid can be measured and refused.
    pub fn len(&self) -> u64 {
        self.factors.iter().map(Factor::len).fold(1, u64::saturating_mul)
    }

    /// Whether the grid gives `parameter` more than one value.
    pub fn varies(&self, parameter: Parameter) -> bool {
        self.factors.iter().any(|factor| match (factor, parameter) {
            (Factor::Axis(own, axis), _) => *own == parameter && axis.len() > 1,
            (Factor::ThresholdRanges(pairs), Parameter::EpsilonMin | Parameter::EpsilonMax) => {
                let end = usize::from(parameter == Parameter::EpsilonMax);
                pairs.iter().any(|pair| pair[end] != pairs[0][end])
            }
            (Factor::ThresholdRanges(_), _) => false,
        })
    }

    fn parameters(&self, mut index: u64) -> Parameters {
        let mut parameters = Parameters::default();
        for factor in self.factors.iter().rev() {
            factor.assign(index % factor.len(), &mut parameters);
            index /= factor.len();
        }
        parameters
    }
}

/// All of a spec's settings, numbered from 0 in its order.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// Each grid, and the numbers of its settings.
    grids: Vec<(Grid, Range<u64>)>,
}

impl Settings {
    pub fn push(&mut self, grid: Grid) {
        let numbers = self.len()..self.len().saturating_add(grid.len());
        self.grids.push((grid, numbers));
    }

    pub fn len(&self) -> u64 {
        self.grids.last().map_or(0, |(_, numbers)| numbers.end)
    }

    pub fn grids(&self) -> impl Iterator<Item = &Grid> {
        self.grids.iter().map(|(grid, _)| grid)
    }

    pub fn grid(&self, setting: u64) -> &Grid {
        &self.locate(setting).0
    }

    pub fn parameters(&self, setting: u64) -> Parameters {
        let (grid, numbers) = self.locate(setting);
        grid.parameters(setting - numbers.start)
    }

    /// The longest runs of consecutive settings that share a structure.
    pub fn runs(&self) -> impl Iterator<Item = (Structure, Range<u64>)> {
        self.grids
            .chunk_by(|a, b| a.0.structure == b.0.structure)
            .map(|run| (run[0].0.structure, run[0].1.start..run[run.len() - 1].1.end))
    }

    fn locate(&self, setting: u64) -> &(Grid, Range<u64>) {
        &self.grids[self.grids.partition_point(|(_, numbers)| numbers.end <= setting)]
    }
}
