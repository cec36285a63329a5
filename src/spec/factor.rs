//! Combines a block's axes, crossed, zipped or drawn together, into the factors of a grid. `block`
//! builds the factors, and `grid` indexes them.

use itertools::{Itertools, iproduct};
use serde_json::json;

use super::axis::{Axis, RandomSearch};
use super::document::{SourceSpan, TomlNode, TomlValue};
use super::fields::TomlSection;
use crate::error::Result;
use crate::learner::{Parameter, ParameterKey, Parameters};
use crate::limits;

/// One dimension of a grid, whose settings are the Cartesian product of its factors.
#[derive(Clone, Debug)]
pub enum GridFactor {
    /// One axis, or several of one length that move together.
    Tied(Vec<Axis>),
    /// Two crossed axes of which only some pairs are valid, as for ν ≤ D. The pairs ascend.
    Pairs([Axis; 2], Vec<[u32; 2]>),
}

impl GridFactor {
    /// Why some crossings of the factor's axes are left out, if any are.
    pub fn fault(&self) -> Option<String> {
        let Self::Pairs([outer, inner], valid) = self else { return None };
        let [low, high] = Parameter::ORDERED
            .into_iter()
            .find(|ends| ends.iter().any(|&end| outer.parameter == end))?;
        (valid.len() < outer.len() as usize * inner.len() as usize)
            .then(|| format!("{low} is above {high}"))
    }

    pub fn axes(&self) -> &[Axis] {
        match self {
            Self::Tied(axes) => axes,
            Self::Pairs(axes, _) => axes,
        }
    }

    pub fn len(&self) -> u64 {
        match self {
            Self::Tied(axes) => axes[0].len().into(),
            Self::Pairs(_, valid) => valid.len() as u64,
        }
    }

    /// Where the factor's point number `index` lies along its axis number `axis`.
    pub fn position(&self, index: u32, axis: usize) -> u32 {
        match self {
            Self::Tied(_) => index,
            Self::Pairs(_, valid) => valid[index as usize][axis],
        }
    }

    /// The factor's point at which each axis has its `position`, unless that was left out.
    pub fn find(&self, position: impl Fn(&Axis) -> u32) -> Option<u64> {
        match self {
            Self::Tied(axes) => axes.iter().map(position).all_equal_value().ok().map(u64::from),
            Self::Pairs(axes, valid) => {
                valid.binary_search(&axes.each_ref().map(position)).ok().map(|index| index as u64)
            }
        }
    }
}

/// The axes of a block that move together.
pub struct TiedAxes {
    zips: Vec<Vec<ParameterKey>>,
    pub search: Option<RandomSearch>,
}

impl TiedAxes {
    /// `keys` are those that the block's learners use.
    pub fn read(section: &mut TomlSection, keys: &[ParameterKey]) -> Result<Self> {
        let zips = section.read_or("zip", Vec::new(), |node| {
            let zip = |node: &TomlNode| node.distinct(|it| it.key_among(keys));
            match &node.value {
                TomlValue::List(items)
                    if items.iter().all(|item| matches!(item.value, TomlValue::List(_))) =>
                {
                    node.one_or_more(zip)
                }
                _ => zip(node).map(|zip| vec![zip]),
            }
        })?;
        let samples = section
            .read_if_any("samples", |node| node.count("samples", 1..=limits::LEARNERS as u32))?;
        let seed = section.take_if("search_seed", samples.is_some());
        let seed = seed.map_or(Ok(0), |node| node.count("search_seed", 0..=u32::MAX))?;
        Ok(Self { zips, search: samples.map(|samples| RandomSearch { samples, seed }) })
    }

    /// Refuses ties that the block's axes cannot keep.
    pub fn check(&self, axes: &[Axis], block: &SourceSpan) -> Result<()> {
        let length = |parameter: &ParameterKey| {
            axes.iter().find(|axis| axis.parameter == *parameter && !axis.is_drawn()).map(Axis::len)
        };
        let is_uneven = |zip: &&Vec<ParameterKey>| {
            zip.len() < 2 || !matches!(zip.iter().map(length).all_equal_value(), Ok(Some(2..)))
        };
        let fault = if let Some(zip) = self.zips.iter().find(is_uneven) {
            let lengths =
                zip.iter().map(|each| format!("{each} has {}", length(each).unwrap_or(0)));
            format!(
                "a zip needs two or more keys with as many values each; {}",
                lengths.format(", ")
            )
        } else if let Some(parameter) = self.zips.iter().flatten().duplicates().next() {
            format!("{parameter} is in two zips")
        } else if self.search.is_some() && !axes.iter().any(Axis::is_drawn) {
            "`samples` needs a range without a count to draw from, such as { log = [1e-3, 1] }"
                .into()
        } else {
            return Ok(());
        };
        Err(block.fault(fault))
    }

    /// Groups the axes that move together. A group takes the place of its first axis.
    fn groups(&self, axes: &[&Axis]) -> Vec<Vec<Axis>> {
        let are_tied = |a: &Axis, b: &Axis| {
            let is_in_both =
                |zip: &Vec<ParameterKey>| zip.contains(&a.parameter) && zip.contains(&b.parameter);
            (a.is_drawn() && b.is_drawn()) || self.zips.iter().any(is_in_both)
        };
        let mut groups: Vec<Vec<Axis>> = Vec::new();
        for &axis in axes {
            match groups.iter_mut().find(|group| are_tied(&group[0], axis)) {
                Some(group) => group.push(axis.clone()),
                None => groups.push(vec![axis.clone()]),
            }
        }
        groups
    }

    /// How many settings the axes make, valid or not.
    pub fn crossings(&self, axes: &[&Axis]) -> u64 {
        self.groups(axes).iter().map(|group| group[0].len().into()).fold(1, u64::saturating_mul)
    }

    /// Makes a factor of each group of axes. A lower and an upper bound share one factor, in the
    /// place of whichever comes first.
    pub fn factors(&self, axes: &[&Axis], block: &SourceSpan) -> Result<Vec<GridFactor>> {
        let mut factors = self.groups(axes).into_iter().map(GridFactor::Tied).collect_vec();
        for ends in Parameter::ORDERED {
            let find = |end: Parameter| {
                factors.iter().enumerate().find_map(|(place, factor)| {
                    Some((place, factor.axes().iter().find(|axis| axis.parameter == end)?))
                })
            };
            let [Some((low_place, low)), Some((high_place, high))] = ends.map(find) else {
                continue;
            };
            let (outer, inner) = (low_place.min(high_place), low_place.max(high_place));
            if let ([outer_axis], [inner_axis]) = (factors[outer].axes(), factors[inner].axes()) {
                factors[outer] = pairs(outer_axis, inner_axis, ends, block)?;
                factors.remove(inner);
                continue;
            }
            let is_in_step = outer == inner && !low.is_drawn();
            let is_ordered = low.extremes()[1] <= high.extremes()[0]
                || (is_in_step && (0..low.len()).all(|at| low.get(at) <= high.get(at)));
            if !is_ordered {
                return Err(block.fault(format!(
                    "where either is zipped or drawn, {} must never be above {}",
                    ends[0], ends[1]
                )));
            }
        }
        Ok(factors)
    }

    pub fn to_json(&self) -> impl Iterator<Item = (&'static str, serde_json::Value)> {
        let zips = (!self.zips.is_empty()).then(|| ("zip", json!(self.zips)));
        let search = self.search.map(|RandomSearch { samples, seed }| {
            [("samples", json!(samples)), ("search_seed", json!(seed))]
        });
        zips.into_iter().chain(search.into_iter().flatten())
    }
}

fn pairs(
    outer: &Axis,
    inner: &Axis,
    [low, high]: [Parameter; 2],
    block: &SourceSpan,
) -> Result<GridFactor> {
    if u64::from(outer.len()) * u64::from(inner.len()) > limits::ORDERED_PAIRS {
        let limit = limits::ORDERED_PAIRS;
        return Err(block.fault(format!("{low} × {high} is past the limit of {limit} pairs")));
    }
    let sign = if outer.parameter == low { 1.0 } else { -1.0 };
    let valid = iproduct!(0..outer.len(), 0..inner.len())
        .filter(|&(i, j)| sign * outer.get(i) <= sign * inner.get(j));
    Ok(GridFactor::Pairs([outer.clone(), inner.clone()], valid.map(<[u32; 2]>::from).collect()))
}

/// A setting's position along each parameter's axis, indexed by [`Parameters::slot`].
pub type Coordinates = [u32; Parameters::SLOTS];
