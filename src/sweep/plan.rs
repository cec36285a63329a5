//! Cuts a sweep into portions, in the order of its results, and the portions into batches. `driver`
//! races them.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::Shard;
use crate::learner::Structure;
use crate::spec::Spec;

/// How many settings should share a row, since drawing one costs as much as several steps.
const SETTINGS_PER_ROW: u64 = 16;

/// The most learners in one of the engine's batches, and in one block of results.
#[derive(Clone, Copy)]
pub struct SizeLimits {
    pub batch: usize,
    pub portion: usize,
}

/// A rectangle of learners: each of `settings` on each of `streams`. Both are positions: among the
/// settings that are raced, and in the spec's list of seeds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tile {
    pub settings: Range<u64>,
    pub streams: Range<u32>,
}

impl Tile {
    pub fn len(&self) -> u64 {
        (self.settings.end - self.settings.start) * self.streams.len() as u64
    }

    /// Each learner's setting and stream, in the order of the results.
    #[cfg(test)]
    pub fn learners(&self) -> impl Iterator<Item = (u64, u32)> + use<> {
        itertools::iproduct!(self.settings.clone(), self.streams.clone())
    }

    /// The tile's rows in the results, which must be consecutive, given the `seeds` per setting.
    fn rows(&self, seeds: u64) -> Range<u64> {
        let first = self.settings.start * seeds + u64::from(self.streams.start);
        first..first + self.len()
    }

    /// Halves a tile of at least two learners. Each stream's rows take memory, so the streams are
    /// cut before the settings.
    pub fn halves(self) -> [Self; 2] {
        let Self { settings, streams } = self;
        if streams.len() > 1 {
            let middle = streams.start.midpoint(streams.end);
            [streams.start..middle, middle..streams.end]
                .map(|streams| Self { settings: settings.clone(), streams })
        } else {
            let middle = settings.start.midpoint(settings.end);
            [settings.start..middle, middle..settings.end]
                .map(|settings| Self { settings, streams: streams.clone() })
        }
    }
}

/// Consecutive rows of the results, which one thread races and hands over as one block.
#[derive(Clone, Debug, PartialEq)]
pub struct Portion {
    pub structure: Structure,
    pub tile: Tile,
    /// How many of the shard's learners come before this portion.
    pub offset: u64,
    streams_per_batch: u64,
}

impl Portion {
    /// Cuts the portion into batches by stream, so every batch has all of its settings.
    pub fn batches(&self) -> impl Iterator<Item = Tile> {
        let Tile { settings, streams } = &self.tile;
        let cuts = even_cuts(streams.start.into()..streams.end.into(), self.streams_per_batch);
        cuts.map(|streams| Tile { settings: settings.clone(), streams: narrow(streams) })
    }
}

/// Cuts a shard's learners, after the first `done`, into portions: of whole settings if they fit
/// the limits, and else of parts of one. `limits` is given the number of a run of settings.
pub fn portions(
    spec: &Spec,
    shard: Shard,
    done: u64,
    limits: impl Fn(usize) -> SizeLimits,
) -> impl Iterator<Item = Portion> {
    let seeds = u64::from(spec.seeds().len());
    let mut to_skip = done;
    let all = shard.stretches(spec).enumerate().flat_map(move |(run, (structure, learners))| {
        let limits = limits(run);
        let cut_all = move |learners| {
            tiles(learners, seeds).flat_map(move |tile| cut(structure, tile, limits))
        };
        let first = learners.start + to_skip.min(learners.end - learners.start);
        to_skip -= first - learners.start;
        // The cuts stay where they were, so that a resumed run finds its snapshots.
        cut_all(learners).flat_map(move |portion| {
            let own = portion.tile.rows(seeds);
            let (whole, rest) = match own.start >= first {
                true => (Some(portion), 0..0),
                false => (None, first.min(own.end)..own.end),
            };
            whole.into_iter().chain(cut_all(rest))
        })
    });
    all.scan(done, |before, portion| {
        let offset = std::mem::replace(before, *before + portion.tile.len());
        Some(Portion { offset, ..portion })
    })
}

/// Cuts consecutive learners into at most three tiles: the end of one setting, some whole settings,
/// and the start of another.
pub fn tiles(learners: Range<u64>, seeds: u64) -> impl Iterator<Item = Tile> {
    let first_whole = learners.start.next_multiple_of(seeds).min(learners.end);
    let past_whole = (learners.end - learners.end % seeds).max(first_whole);
    let parts = [learners.start..first_whole, first_whole..past_whole, past_whole..learners.end];
    parts.into_iter().filter(|part| !part.is_empty()).map(move |part| Tile {
        settings: part.start / seeds..part.end.div_ceil(seeds),
        streams: narrow(part.start % seeds..(part.end - 1) % seeds + 1),
    })
}

fn cut(structure: Structure, tile: Tile, limits: SizeLimits) -> impl Iterator<Item = Portion> {
    let (batch, portion) = (limits.batch.min(limits.portion) as u64, limits.portion as u64);
    let (streams, seeds) =
        (u64::from(tile.streams.start)..tile.streams.end.into(), tile.streams.len() as u64);
    let sharing = SETTINGS_PER_ROW.min(portion / seeds).min(batch);
    even_cuts(tile.settings, (batch / seeds).max(sharing).max(1)).flat_map(move |settings| {
        let count = settings.end - settings.start;
        even_cuts(streams.clone(), if count > 1 { seeds } else { batch }).map(move |streams| {
            Portion {
                structure,
                tile: Tile { settings: settings.clone(), streams: narrow(streams) },
                offset: 0,
                streams_per_batch: batch / count,
            }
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
