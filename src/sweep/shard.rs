//! Divides a sweep into nearly equal parts that can run on different machines. `cli` reads
//! `--shard`, and `plan` and `job` ask which learners a shard has.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::learner::Structure;
use crate::limits;
use crate::spec::Spec;

/// Part number `index`, counted from 0, of `count` parts of a sweep.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shard {
    pub index: u32,
    pub count: u32,
}

impl Shard {
    pub const WHOLE: Self = Self { index: 0, count: 1 };

    /// The shard's learners, by their rows in `results.csv`. Structures differ in cost, so a shard
    /// takes a piece, which may be empty, of each run of settings. The pieces rotate among shards,
    /// to spread runs too short to cut. Under `keep`, a shard takes whole settings, to rank them.
    pub fn stretches(self, spec: &Spec) -> impl Iterator<Item = (Structure, Range<u64>)> {
        let (seeds, count) = (u64::from(spec.seeds().len()), u64::from(self.count));
        let grain = if spec.keep().is_some() { seeds } else { 1 };
        (0..).zip(spec.settings.runs()).map(move |(number, (structure, run))| {
            let grains = (run.end - run.start) * seeds / grain;
            let edge = |piece| run.start * seeds + grains * piece / count * grain;
            let piece = (u64::from(self.index) + number) % count;
            (structure, edge(piece)..edge(piece + 1))
        })
    }

    pub fn learners(self, spec: &Spec) -> u64 {
        self.stretches(spec).map(|(_, learners)| learners.end - learners.start).sum()
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let numbers = text
            .split_once('/')
            .and_then(|(index, count)| index.parse().ok().zip(count.parse().ok()));
        let shard = numbers.map(|(index, count)| Self { index, count });
        shard.filter(|shard| shard.index < shard.count && shard.count <= limits::SHARDS).ok_or_else(
            || format!("expected I/N, with I from 0 to N − 1, and N up to {}", limits::SHARDS),
        )
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}/{}", self.index, self.count)
    }
}
