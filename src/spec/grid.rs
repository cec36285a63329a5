//! Settings as a product of axes. Setting i is computed when asked for, and never stored.

use std::ops::Range;

use super::axis::Axis;
use crate::learner::{Parameter, Parameters, Structure};
use crate::named::Named;

/// A setting's position along each parameter's axis, indexed by `Parameter as usize`.
pub type Coordinates = [u32; Parameter::COUNT];

/// One factor of a grid.
#[derive(Clone, Debug)]
pub enum Factor {
    Single(Axis),
    /// Two crossed axes of which only some pairs are valid, as for ν ≤ D. The pairs ascend.
    Pairs([Axis; 2], Vec<[u32; 2]>),
}

impl Factor {
    fn axes(&self) -> &[Axis] {
        match self {
            Self::Single(axis) => std::slice::from_ref(axis),
            Self::Pairs(axes, _) => axes,
        }
    }

    fn len(&self) -> u64 {
        match self {
            Self::Single(axis) => axis.len().into(),
            Self::Pairs(_, valid) => valid.len() as u64,
        }
    }

    fn place(&self, index: u64, coordinates: &mut Coordinates) {
        match self {
            Self::Single(axis) => coordinates[axis.parameter as usize] = index as u32,
            Self::Pairs(axes, valid) => {
                for (axis, position) in axes.iter().zip(valid[index as usize]) {
                    coordinates[axis.parameter as usize] = position;
                }
            }
        }
    }

    fn find(&self, coordinates: &Coordinates) -> Option<u64> {
        let position = |axis: &Axis| coordinates[axis.parameter as usize];
        match self {
            Self::Single(axis) => Some(position(axis).into()),
            Self::Pairs(axes, valid) => {
                valid.binary_search(&axes.each_ref().map(position)).ok().map(|index| index as u64)
            }
        }
    }
}

/// The settings of one block that share a structure. The last factor varies fastest.
#[derive(Clone, Debug)]
pub struct Grid {
    pub name: String,
    /// Whether the user chose the name.
    pub is_named: bool,
    /// The name, and the parts that tell this grid from the others of its block.
    pub label: String,
    pub structure: Structure,
    factors: Vec<Factor>,
    /// The number of its first setting in the whole sweep.
    first: u64,
}

impl Grid {
    pub fn new(
        name: Option<String>,
        label: String,
        structure: Structure,
        factors: Vec<Factor>,
    ) -> Self {
        let is_named = name.is_some();
        Self {
            name: name.unwrap_or_else(|| structure.algorithm.to_string()),
            is_named,
            label,
            structure,
            factors,
            first: 0,
        }
    }

    /// Saturates, so that an absurd grid can be measured and refused.
    pub fn len(&self) -> u64 {
        self.factors.iter().map(Factor::len).fold(1, u64::saturating_mul)
    }

    pub fn settings(&self) -> Range<u64> {
        self.first..self.first.saturating_add(self.len())
    }

    /// One for each parameter that bears on these learners.
    pub fn axes(&self) -> impl Iterator<Item = &Axis> {
        self.factors.iter().flat_map(Factor::axes)
    }

    pub fn axis(&self, parameter: Parameter) -> Option<&Axis> {
        self.axes().find(|axis| axis.parameter == parameter)
    }

    pub fn varies(&self, parameter: Parameter) -> bool {
        self.axis(parameter).is_some_and(|axis| axis.len() > 1)
    }

    pub fn coordinates(&self, setting: u64) -> Coordinates {
        let (mut index, mut coordinates) = (setting - self.first, Coordinates::default());
        for factor in self.factors.iter().rev() {
            factor.place(index % factor.len(), &mut coordinates);
            index /= factor.len();
        }
        coordinates
    }

    /// The setting at `coordinates`, unless it was left out as invalid.
    pub fn find(&self, coordinates: &Coordinates) -> Option<u64> {
        let step =
            |index: u64, factor: &Factor| Some(index * factor.len() + factor.find(coordinates)?);
        Some(self.first + self.factors.iter().try_fold(0, step)?)
    }

    pub fn parameters(&self, setting: u64) -> Parameters {
        let (coordinates, mut parameters) = (self.coordinates(setting), Parameters::default());
        for axis in self.axes() {
            parameters[axis.parameter] = axis.get(coordinates[axis.parameter as usize]);
        }
        parameters
    }

    /// Each parameter's value, or `None` where it has no bearing.
    pub fn used(&self, parameters: &Parameters) -> impl Iterator<Item = Option<f64>> {
        let mut values = [None; Parameter::ALL.len()];
        self.axes()
            .for_each(|axis| values[axis.parameter as usize] = Some(parameters[axis.parameter]));
        values.into_iter()
    }
}

/// All of a spec's settings, numbered from 0 in its order.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    grids: Vec<Grid>,
}

impl Settings {
    pub fn push(&mut self, grid: Grid) {
        self.grids.push(Grid { first: self.len(), ..grid });
    }

    pub fn len(&self) -> u64 {
        self.grids.last().map_or(0, |grid| grid.settings().end)
    }

    pub fn grids(&self) -> &[Grid] {
        &self.grids
    }

    pub fn grid(&self, setting: u64) -> &Grid {
        &self.grids[self.grid_number(setting)]
    }

    pub fn grid_number(&self, setting: u64) -> usize {
        self.grids.partition_point(|grid| grid.first <= setting) - 1
    }

    pub fn parameters(&self, setting: u64) -> Parameters {
        self.grid(setting).parameters(setting)
    }

    /// The longest runs of consecutive settings that share a structure.
    pub fn runs(&self) -> impl Iterator<Item = (Structure, Range<u64>)> {
        let runs = self.grids.chunk_by(|a, b| a.structure == b.structure);
        runs.map(|run| (run[0].structure, run[0].first..run[run.len() - 1].settings().end))
    }
}
