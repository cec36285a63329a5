//! Cutting a sweep into batches, in the order of its results.

use std::ops::Range;

use crate::learner::Structure;
use crate::spec::Spec;

/// The learners of one batch: every one of `settings` on every one of `streams`.
#[derive(Clone, Debug, PartialEq)]
pub struct Portion {
    pub structure: Structure,
    pub settings: Range<u64>,
    /// Positions in the spec's seeds.
    pub streams: Range<u32>,
}

/// Portions of at most `limit(structure)` learners: whole settings if they fit, else parts of one.
pub fn portions(spec: &Spec, limit: impl Fn(Structure) -> usize) -> impl Iterator<Item = Portion> {
    let seeds = u64::from(spec.seeds().len());
    spec.settings.runs().flat_map(move |(structure, run)| {
        let limit = limit(structure) as u64;
        even_cuts(run, (limit / seeds).max(1)).flat_map(move |settings| {
            even_cuts(0..seeds, limit).map(move |streams| Portion {
                structure,
                settings: settings.clone(),
                streams: streams.start as u32..streams.end as u32,
            })
        })
    })
}

/// The fewest pieces of at most `longest`, of nearly equal length so that none runs half empty.
fn even_cuts(whole: Range<u64>, longest: u64) -> impl Iterator<Item = Range<u64>> {
    let length = whole.end - whole.start;
    let pieces = length.div_ceil(longest);
    let edge = move |piece| whole.start + length * piece / pieces;
    (0..pieces).map(move |piece| edge(piece)..edge(piece + 1))
}

/// Up to `wanted` evenly spaced numbers below `available`, from the first to the last.
pub fn spread(available: u64, wanted: u64) -> impl Iterator<Item = u64> {
    let count = wanted.min(available);
    (0..count).map(move |rank| rank * (available - 1) / (count - 1).max(1))
}
