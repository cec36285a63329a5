//! Numbers a spec's settings as products of axes. A setting is computed on demand, never stored.
//! `sweep` and `report` look up parameters here by the setting's number.

use std::ops::Range;
use std::sync::Arc;

use itertools::Itertools;

use super::axis::Axis;
use super::choices::PartChoices;
use super::document::SourceSpan;
use super::factor::{Coordinates, GridFactor};
use super::terms::PenaltyTermsSpec;
use crate::learner::{Parameter, ParameterColumns, ParameterKey, Parameters, Structure};
use crate::named::Named;
use crate::values::Values;

/// The settings of one block that share a structure. The last factor varies fastest.
#[derive(Clone, Debug)]
pub struct Grid {
    pub name: String,
    /// Whether the user chose the name.
    pub is_named: bool,
    /// The name, and the parts that tell this grid from the others of its block.
    pub label: String,
    pub structure: Structure,
    pub(crate) terms: Arc<PenaltyTermsSpec>,
    /// Where the grid's block was written.
    pub(super) origin: SourceSpan,
    /// The number of the grid's block among the spec's.
    pub(super) block: usize,
    factors: Vec<GridFactor>,
    pub defaults: Parameters,
    /// The number of the grid's first setting in the whole sweep.
    first: u64,
}

impl Grid {
    pub(super) fn new(
        choices: &PartChoices,
        structure: Structure,
        factors: Vec<GridFactor>,
        terms: Arc<PenaltyTermsSpec>,
        origin: SourceSpan,
    ) -> Self {
        Self {
            name: choices.name.clone().unwrap_or_else(|| structure.name().into()),
            is_named: choices.name.is_some(),
            label: choices.label(structure),
            structure,
            terms,
            origin,
            block: 0,
            factors,
            defaults: Parameters::of(structure),
            first: 0,
        }
    }

    /// Whether the two grids' learners see the same rows, and differ in their numbers alone.
    pub fn batches_with(&self, other: &Self) -> bool {
        let are_plain = self.terms.is_plain() && other.terms.is_plain();
        self.structure == other.structure
            && !self.varies(Parameter::Margin)
            && (are_plain || self.first == other.first)
    }

    /// The number of settings. It saturates, so that an absurd grid can be measured and refused.
    pub fn len(&self) -> u64 {
        self.factors.iter().map(GridFactor::len).fold(1, u64::saturating_mul)
    }

    pub fn settings(&self) -> Range<u64> {
        self.first..self.first.saturating_add(self.len())
    }

    /// The grid's settings, as one range for each margin of the data, which is the slowest axis.
    pub fn by_margin(&self) -> impl Iterator<Item = Range<u64>> + use<> {
        let margins = self.axis(Parameter::Margin).map_or(1, Axis::len);
        let length = self.len() / u64::from(margins);
        self.settings().step_by(length as usize).map(move |first| first..first + length)
    }

    /// The axes of all parameters that bear on these learners.
    pub fn axes(&self) -> impl Iterator<Item = &Axis> {
        self.factors.iter().flat_map(GridFactor::axes)
    }

    pub fn axis(&self, parameter: impl Into<ParameterKey>) -> Option<&Axis> {
        let parameter = parameter.into();
        self.axes().find(|axis| axis.parameter == parameter)
    }

    /// Whether two parameters are the same, or are zipped or drawn together.
    pub fn are_tied(&self, a: ParameterKey, b: ParameterKey) -> bool {
        let has = |axes: &[Axis], parameter: ParameterKey| {
            axes.iter().any(|axis| axis.parameter == parameter)
        };
        a == b
            || self.factors.iter().any(
                |factor| matches!(factor, GridFactor::Tied(axes) if has(axes, a) && has(axes, b)),
            )
    }

    /// The axes that have several values. The first of some tied axes stands for them all.
    pub fn varied(&self) -> Vec<&Axis> {
        let varied = self.axes().filter(|axis| axis.len() > 1);
        varied.dedup_by(|a, b| self.are_tied(a.parameter, b.parameter)).collect()
    }

    /// Whether the grid varies parameters apart from each other, so that one can matter more.
    pub fn has_rival_axes(&self) -> bool {
        self.varied().len() > 1 || self.axes().filter(|axis| axis.is_drawn()).count() > 1
    }

    /// Moves `coordinates` to a position along a parameter's axis, and along those tied to it.
    pub fn shift(&self, coordinates: &mut Coordinates, parameter: ParameterKey, position: u32) {
        let tied = self.axes().filter(|axis| self.are_tied(axis.parameter, parameter));
        tied.for_each(|axis| coordinates[self.slot(axis)] = position);
    }

    pub fn varies(&self, parameter: impl Into<ParameterKey>) -> bool {
        self.axis(parameter).is_some_and(|axis| axis.len() > 1)
    }

    fn slot(&self, axis: &Axis) -> usize {
        self.defaults.slot(axis.parameter)
    }

    pub fn coordinates(&self, setting: u64) -> Coordinates {
        let (mut index, mut coordinates) = (setting - self.first, [0; _]);
        for factor in self.factors.iter().rev() {
            for (number, axis) in factor.axes().iter().enumerate() {
                coordinates[self.slot(axis)] =
                    factor.position((index % factor.len()) as u32, number);
            }
            index /= factor.len();
        }
        coordinates
    }

    /// The setting at `coordinates`, unless it was left out as invalid.
    pub fn find(&self, coordinates: &Coordinates) -> Option<u64> {
        let step = |index: u64, factor: &GridFactor| {
            Some(index * factor.len() + factor.find(|axis| coordinates[self.slot(axis)])?)
        };
        Some(self.first + self.factors.iter().try_fold(0, step)?)
    }

    pub fn parameters(&self, setting: u64) -> Parameters {
        let (coordinates, mut parameters) = (self.coordinates(setting), self.defaults);
        for axis in self.axes() {
            parameters[axis.parameter] = axis.get(coordinates[self.slot(axis)]);
        }
        parameters
    }

    /// A setting's value on one of the grid's axes.
    pub fn value(&self, axis: &Axis, setting: u64) -> f64 {
        self.column(axis.parameter, &[setting]).expect("the axis is the grid's")[0]
    }

    /// A parameter's value in each of some of the grid's `settings`, if it bears on them.
    pub fn column(&self, parameter: ParameterKey, settings: &[u64]) -> Option<Values<f64>> {
        let (axis, positions) = self.positions(parameter, settings)?;
        Some(match axis.len() {
            1 => Values::Same(axis.get(0)),
            _ => Values::Each(axis.values(positions)),
        })
    }

    /// A parameter's axis, if it has one, and where along it each of some `settings` lies.
    pub fn positions(
        &self,
        parameter: ParameterKey,
        settings: &[u64],
    ) -> Option<(&Axis, impl ExactSizeIterator<Item = u32>)> {
        let (place, number) = self.factors.iter().enumerate().find_map(|(place, factor)| {
            Some((place, factor.axes().iter().position(|axis| axis.parameter == parameter)?))
        })?;
        let (factor, faster) = (&self.factors[place], &self.factors[place + 1..]);
        // A sweep has fewer than 2³² settings. Most need no division, which is slow.
        let (stride, length) =
            (faster.iter().map(GridFactor::len).product::<u64>() as u32, factor.len() as u32);
        let position = move |&setting: &u64| {
            let offset = (setting - self.first) as u32;
            let index = if stride > 1 { offset / stride } else { offset };
            factor.position(if index < length { index } else { index % length }, number)
        };
        Some((&factor.axes()[number], settings.iter().map(position)))
    }
}

/// All of a spec's settings, numbered from 0 in its order.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    grids: Vec<Grid>,
    /// The settings that are raced, in ascending order, unless all are. A raced setting's
    /// *position* is its place among them.
    chosen: Option<Arc<[u64]>>,
}

impl Settings {
    pub fn push(&mut self, grid: Grid, block: usize) {
        self.grids.push(Grid { first: self.len(), block, ..grid });
    }

    pub fn len(&self) -> u64 {
        self.grids.last().map_or(0, |grid| grid.settings().end)
    }

    /// These settings, of which only some ascending `chosen` ones are raced, or else all.
    pub fn only(&self, chosen: Option<Arc<[u64]>>) -> Self {
        Self { grids: self.grids.clone(), chosen }
    }

    /// The number of settings that are raced.
    pub fn raced(&self) -> u64 {
        self.chosen.as_ref().map_or(self.len(), |chosen| chosen.len() as u64)
    }

    /// The raced settings at some positions.
    pub fn at(&self, positions: impl Iterator<Item = u64>) -> Vec<u64> {
        match &self.chosen {
            Some(chosen) => positions.map(|position| chosen[position as usize]).collect(),
            None => positions.collect(),
        }
    }

    /// How many raced settings come before `setting`.
    pub fn position(&self, setting: u64) -> u64 {
        let among = |chosen: &[u64]| chosen.partition_point(|&other| other < setting) as u64;
        self.chosen.as_deref().map_or(setting, among)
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

    /// Builds one column for ascending `settings`. `column` is called for each grid that they
    /// touch, with the grid's number and the settings that lie in it.
    pub fn gather<T: Copy>(
        &self,
        settings: &[u64],
        column: impl Fn(usize, &[u64]) -> Values<T>,
    ) -> Values<T> {
        let (mut rest, mut all) = (settings, Vec::new());
        while let Some(&first) = rest.first() {
            let number = self.grid_number(first);
            let end = self.grids[number].settings().end;
            let own;
            (own, rest) = rest.split_at(rest.partition_point(|&setting| setting < end));
            if own.len() == settings.len() {
                return column(number, own);
            }
            all.extend_from_slice(&column(number, own).expanded(own.len()));
        }
        Values::Each(all)
    }

    /// The parameters of ascending `settings`, which must have one structure.
    pub fn columns(&self, settings: &[u64]) -> ParameterColumns {
        let first = self.grid(settings[0]);
        let column = |axis: &Axis| {
            let of_grid = |grid: usize, own: &[u64]| {
                self.grids[grid]
                    .column(axis.parameter, own)
                    .expect("one structure has one set of keys")
            };
            (axis.parameter, self.gather(settings, of_grid))
        };
        ParameterColumns::new(settings.len(), first.defaults, first.axes().map(column))
    }

    /// The keys that bear on some setting: the common ones in their order, and then the rules' own.
    pub fn keys(&self) -> Vec<ParameterKey> {
        let used = self
            .grids
            .iter()
            .flat_map(Grid::axes)
            .map(|axis| axis.parameter)
            .unique()
            .collect_vec();
        let common = Parameter::ALL.iter().map(|&it| it.into()).filter(|key| used.contains(key));
        common.chain(used.iter().copied()).unique().collect()
    }

    /// The longest runs of settings that can share a batch, by their positions. A run is empty if
    /// none of its settings is raced.
    pub fn runs(&self) -> impl Iterator<Item = (Structure, Range<u64>)> {
        let runs = self.grids.chunk_by(Grid::batches_with);
        runs.flat_map(move |run| {
            let rest = run[1..].iter().map(Grid::len).sum::<u64>();
            run[0].by_margin().map(move |first| {
                (run[0].structure, self.position(first.start)..self.position(first.end + rest))
            })
        })
    }
}
