//! An axis holds the values that one parameter takes: a number, a list, or a range whose points are
//! never stored. `block` reads the axes, and `grid` combines them into settings.

use std::ops::RangeInclusive;

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use serde_json::json;

use super::document::{TomlNode, TomlValue};
use super::fields::TomlSection;
use super::spacing::{LogSpacing, Rounding};
use crate::error::Result;
use crate::learner::ParameterKey;
use crate::limits;

#[derive(Clone, Debug)]
pub struct Axis {
    pub parameter: ParameterKey,
    /// Whether the values from 1 on are whole numbers of rounds.
    counts_rounds: bool,
    points: AxisPoints,
}

#[derive(Clone, Debug)]
enum AxisPoints {
    List(Vec<f64>),
    /// A range is drawn from at random if it has a seed, and is otherwise evenly spaced.
    Range {
        is_log: bool,
        ends: [f64; 2],
        count: u32,
        seed: Option<u32>,
    },
}

/// A block's random search: how many points to draw from each range that has no count.
#[derive(Clone, Copy, Debug)]
pub struct RandomSearch {
    pub samples: u32,
    pub seed: u32,
}

impl Axis {
    pub fn single(parameter: ParameterKey, value: f64) -> Self {
        Self { parameter, counts_rounds: false, points: AxisPoints::List(vec![value]) }
    }

    pub fn read(
        node: TomlNode,
        parameter: ParameterKey,
        domain: RangeInclusive<f64>,
        search: Option<RandomSearch>,
    ) -> Result<Self> {
        let counts_rounds = matches!(parameter, ParameterKey::Common(it) if it.counts_rounds() && it.domain() == domain);
        let number = |node: &TomlNode| match counts_rounds {
            true => node.rounds(parameter.name(), domain.clone()),
            false => node.number(parameter.name(), domain.clone()),
        };
        if !matches!(node.value, TomlValue::Table(_)) {
            return Ok(Self {
                parameter,
                counts_rounds,
                points: AxisPoints::List(node.one_or_more(number)?),
            });
        }

        let mut range = TomlSection::new(node, &["log", "linear", "count"])?;
        let is_log = range.has("log");
        let example = "a range looks like { log = [1e-3, 1e-1], count = 64 }";
        let ends_node = range
            .require(if range.has("linear") && !is_log { "linear" } else { "log" }, example)?;
        let ends: [f64; 2] = (ends_node.one_or_more(number)?.try_into())
            .map_err(|_| ends_node.origin.fault(format!("expected two ends; {example}")))?;
        if ends[0] == ends[1] {
            return Err(ends_node.origin.fault("the range is empty, as its ends are equal"));
        }
        if is_log && ends[0] * ends[1] <= 0.0 {
            return Err(ends_node.origin.fault("a log range cannot reach 0"));
        }
        let (count, seed) = match search.filter(|_| !range.has("count")) {
            Some(RandomSearch { samples, seed }) => (samples, Some(seed)),
            None => {
                let count = range
                    .require("count", &format!("{example}, unless its block has `samples`"))?;
                (count.count("a range's count", 2..=limits::LEARNERS as u32)?, None)
            }
        };
        range.finish("beside `log`")?;
        Ok(Self {
            parameter,
            counts_rounds,
            points: AxisPoints::Range { is_log, ends, count, seed },
        })
    }

    pub fn is_drawn(&self) -> bool {
        matches!(self.points, AxisPoints::Range { seed: Some(_), .. })
    }

    /// Whether a range is spaced by ratios, or `None` for a list.
    pub fn is_log_range(&self) -> Option<bool> {
        if let AxisPoints::Range { is_log, .. } = self.points { Some(is_log) } else { None }
    }

    /// A uniform draw from [0, 1). It depends on the parameter's name, not on the other axes.
    fn draw(&self, seed: u32, index: u32) -> f64 {
        let (mut key, name) = ([0; 32], self.parameter.name().as_bytes());
        key[..4].copy_from_slice(&seed.to_le_bytes());
        key[4..][..name.len()].copy_from_slice(name);
        let mut rng = ChaCha8Rng::from_seed(key);
        rng.set_stream(index.into());
        rng.random()
    }

    pub fn len(&self) -> u32 {
        match &self.points {
            AxisPoints::List(values) => values.len() as u32,
            AxisPoints::Range { count, .. } => *count,
        }
    }

    pub fn get(&self, index: u32) -> f64 {
        self.value(index, &mut Rounding::default())
    }

    /// The value at each of `indices`.
    pub fn values(&self, indices: impl ExactSizeIterator<Item = u32>) -> Vec<f64> {
        let mut rounding = Rounding::default();
        // A short axis repeats its values, and a slow one lingers on each: compute them once.
        if self.len() as usize <= indices.len() / 2 {
            let all: Vec<f64> = (0..self.len()).map(|at| self.value(at, &mut rounding)).collect();
            return indices.map(|index| all[index as usize]).collect();
        }
        let mut spacing = match self.points {
            AxisPoints::Range { is_log: true, ends, count, seed: None }
                if indices.len() > LogSpacing::PAYS_FROM && !self.counts_rounds =>
            {
                Some(LogSpacing::new(ends, count))
            }
            _ => None,
        };
        let mut last = (u32::MAX, 0.0);
        let value = |index| {
            if last.0 != index {
                let quick = spacing.as_mut().and_then(|spacing| spacing.point(index, &rounding));
                last = (index, quick.unwrap_or_else(|| self.value(index, &mut rounding)));
            }
            last.1
        };
        indices.map(value).collect()
    }

    #[inline(always)]
    fn value(&self, index: u32, rounding: &mut Rounding) -> f64 {
        match self.points {
            AxisPoints::List(ref values) => values[index as usize],
            AxisPoints::Range { ends: [first, _], seed: None, .. } if index == 0 => first,
            AxisPoints::Range { ends: [_, last], count, seed: None, .. } if index == count - 1 => {
                last
            }
            AxisPoints::Range { is_log, ends: [first, last], count, seed } => {
                let even = f64::from(index) / f64::from(count - 1);
                let share = seed.map_or(even, |seed| self.draw(seed, index));
                let value = if is_log {
                    first * (last / first).powf(share)
                } else {
                    first + (last - first) * share
                };
                if self.counts_rounds && value >= 1.0 {
                    value.round()
                } else {
                    rounding.apply(value, first.abs().min(last.abs()))
                }
            }
        }
    }

    /// The least and the greatest value.
    pub fn extremes(&self) -> [f64; 2] {
        let values = match &self.points {
            AxisPoints::List(values) => &values[..],
            AxisPoints::Range { ends, .. } => ends,
        };
        values.iter().fold([values[0]; 2], |[least, greatest], &value| {
            [least.min(value), greatest.max(value)]
        })
    }

    pub fn to_json(&self) -> serde_json::Value {
        match &self.points {
            AxisPoints::List(values) => one_or_more_json(values),
            AxisPoints::Range { is_log, ends, count, seed } => {
                let spacing = (if *is_log { "log" } else { "linear" }, json!(ends));
                [spacing]
                    .into_iter()
                    .chain(seed.is_none().then(|| ("count", json!(count))))
                    .collect()
            }
        }
    }
}

impl serde::Serialize for Axis {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.to_json().serialize(serializer)
    }
}

pub fn one_or_more_json<T: serde::Serialize>(values: &[T]) -> serde_json::Value {
    if let [value] = values { json!(value) } else { json!(values) }
}
