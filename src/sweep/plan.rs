//! Cutting a sweep into batches, in the order of its results.

use std::ops::Range;

use crate::learner::Structure;
use crate::spec::Spec;

/// Drawing a row costs as much as several learners' steps, so this many settings should share it.
const SETTINGS_PER_ROW: u64 = 16;

/// The most learners in one of the engine's batches, and the most outcomes to hold at a time.
#[derive(Clone, Copy)]
pub struct Limits {
    pub batch: usize,
    pub portion: usize,
}

/// Consecutive rows of the results: every one of `settings` on every one of `streams`.
#[derive(Clone, Debug, PartialEq)]
pub struct Portion {
    pub structure: Structure,
    pub settings: Range<u64>,
    /// Positions in the spec's seeds.
    pub streams: Range<u32>,
    streams_per_batch: u64,
}

impl Portion {
    /// The streams of each batch. Every batch has all the settings.
    pub fn batches(&self) -> impl Iterator<Item = Range<u32>> + use<> {
        even_cuts(self.streams.start.into()..self.streams.end.into(), self.streams_per_batch)
            .map(narrow)
    }
}

/// Portions of whole settings if they fit the limits, and else of parts of one.
pub fn portions(
    spec: &Spec,
    limits: impl Fn(Structure) -> Limits,
) -> impl Iterator<Item = Portion> {
    let seeds = u64::from(spec.seeds().len());
    spec.settings.runs().flat_map(move |(structure, run)| {
        let Limits { batch, portion } = limits(structure);
        let (batch, portion) = (batch.min(portion) as u64, portion as u64);
        let sharing = SETTINGS_PER_ROW.min(portion / seeds).min(batch);
        even_cuts(run, (batch / seeds).max(sharing).max(1)).flat_map(move |settings| {
            let count = settings.end - settings.start;
            even_cuts(0..seeds, if count > 1 { seeds } else { batch }).map(move |streams| Portion {
                structure,
                settings: settings.clone(),
                streams: narrow(streams),
                streams_per_batch: batch / count,
            })
        })
    })
}

fn narrow(streams: Range<u64>) -> Range<u32> {
    streams.start as u32..streams.end as u32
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
