//! This module deals a batch's learners out to packs, and the packs to groups that each run on one
//! thread. `CpuRace` advances the groups in parallel.

use std::ops::Range;

use fearless_simd::prelude::*;
use itertools::iproduct;
use ndarray::{Array2, s};

use super::dot::RowCells;
use super::pack::{BatchSetup, LaneSettings, Pack};
use super::rows::Rows;
use crate::engine::{Batch, Progress, TallyField, windows};
use crate::learner::Vector;

/// The number of pack groups per thread, so that no thread idles long at the end of a batch.
const GROUPS_PER_THREAD: usize = 4;
/// The size of the window of rows that a group's packs play in turn. It stays in the L2 cache.
const WINDOW_BYTES: usize = 192 << 10;

/// Which way a pack's lanes run through the batch's grid of settings and streams.
#[derive(Clone, Copy, PartialEq)]
enum Packing {
    /// Consecutive settings on one stream, whose rows are broadcast.
    Settings,
    /// Consecutive streams under one setting.
    Streams,
}

/// The learners of one pack group: every one of `settings` on every one of `streams`.
pub struct GroupMembers {
    lanes: usize,
    packing: Packing,
    settings: Range<usize>,
    streams: Range<usize>,
}

impl GroupMembers {
    /// Splits a batch into groups, in whichever packing leaves fewer of a pack's `lanes` empty.
    pub fn cover(batch: &Batch, lanes: usize, threads: usize) -> Vec<Self> {
        let (settings, streams) = (batch.settings.len(), batch.seeds.len());
        let (across_settings, across_streams) =
            (settings.div_ceil(lanes) * streams, streams.div_ceil(lanes) * settings);
        // Each group makes its own rows, and a lone thread has no other to keep busy.
        let groups = if threads == 1 { 1 } else { GROUPS_PER_THREAD * threads };
        let packs = across_settings.min(across_streams).div_ceil(groups);
        let (packing, settings_each, streams_each) = match across_settings <= across_streams {
            true => (Packing::Settings, packs * lanes, 1),
            false => (Packing::Streams, packs, lanes),
        };
        let cuts = |count: usize, length: usize| {
            (0..count).step_by(length).map(move |at| at..count.min(at + length))
        };
        iproduct!(cuts(streams, streams_each), cuts(settings, settings_each))
            .map(|(streams, settings)| Self { lanes, packing, settings, streams })
            .collect()
    }

    fn settings_per_pack(&self) -> usize {
        if self.packing == Packing::Settings { self.lanes } else { 1 }
    }

    /// Each learner's position in the batch, its pack and its lane. Spare lanes, which repeat
    /// other learners, are left out.
    fn places(&self, batch: &Batch) -> Vec<(usize, usize, usize)> {
        let place = |((nth_setting, setting), (nth_stream, stream))| {
            let (pack, lane) = match self.packing {
                Packing::Settings => (nth_setting / self.lanes, nth_setting % self.lanes),
                Packing::Streams => (nth_setting, nth_stream),
            };
            (batch.position(setting, stream), pack, lane)
        };
        let (settings, streams) = (self.settings.clone(), self.streams.clone());
        iproduct!(settings.enumerate(), streams.enumerate()).map(place).collect()
    }
}

/// One thread's task: packs that see the same rows, which are therefore made once. It is a trait so
/// that the code around it is compiled once, and not for each family and instruction set.
pub trait PackGroup: Send {
    fn advance(&mut self, batch: &Batch, rounds: Range<u32>, progress: Progress);

    /// Writes this group's rows of `columns`, which has a column for each of `fields`.
    fn read(&self, batch: &Batch, fields: &[TallyField], columns: &mut [Vec<f64>]);

    /// Writes this group's `rows` of a vector.
    fn read_vectors(&self, batch: &Batch, vector: Vector, rows: &mut Array2<f64>);

    /// Calls `visit` on each number of each learner's state, with the learner's batch position.
    fn visit_state(&mut self, batch: &Batch, visit: &mut dyn FnMut(usize, &mut f32));
}

struct Packs<S, P> {
    simd: S,
    members: GroupMembers,
    packs: Vec<P>,
}

/// A pack group of the family `P`, before its first round.
pub fn start<S: Simd, P: Pack<S>>(
    simd: S,
    batch: &Batch,
    setup: &BatchSetup,
    members: GroupMembers,
) -> Box<dyn PackGroup> {
    let (settings, per_pack) = (&members.settings, members.settings_per_pack());
    let mut packs = Vec::with_capacity(settings.len().div_ceil(per_pack));
    simd.vectorize(
        #[inline(always)]
        || {
            for first in settings.clone().step_by(per_pack) {
                let lanes =
                    LaneSettings { simd, settings: first..settings.end.min(first + per_pack) };
                let seeds = &batch.seeds[members.streams.clone()];
                packs.push(P::new(&lanes, batch, setup, seeds));
            }
        },
    );
    Box::new(Packs { simd, members, packs })
}

impl<S: Simd, P: Pack<S>> PackGroup for Packs<S, P> {
    fn advance(&mut self, batch: &Batch, rounds: Range<u32>, progress: Progress) {
        let (simd, feed) = (self.simd, batch.feed);
        let seeds = &batch.seeds[self.members.streams.clone()];
        let learners = (self.members.settings.len() * self.members.streams.len()) as u64;
        match self.members.packing {
            Packing::Settings => {
                let mut rows = Rows::new(feed.features());
                for window in windows(rounds, window_length::<f32>(batch).next_multiple_of(16)) {
                    rows.fill_from_one_stream(simd, feed, seeds[0], window.clone());
                    let cells = RowCells::Shared(rows.features());
                    P::play(simd, &mut self.packs, batch, &rows, cells, window.start);
                    progress(learners * window.len() as u64);
                }
            }
            Packing::Streams => {
                let mut rows = Rows::new(feed.features());
                for window in windows(rounds, window_length::<S::f32s>(batch)) {
                    rows.fill_from_many_streams(simd, feed, seeds, window.clone());
                    let cells = RowCells::ByLane(rows.features());
                    P::play(simd, &mut self.packs, batch, &rows, cells, window.start);
                    progress(learners * window.len() as u64);
                }
            }
        }
    }

    fn read(&self, batch: &Batch, fields: &[TallyField], columns: &mut [Vec<f64>]) {
        let GroupMembers { packing, settings, streams, .. } = &self.members;
        let settings_per_pack = self.members.settings_per_pack();
        let mut lanes = vec![0.0; S::f32s::LEN];
        let firsts = settings.clone().step_by(settings_per_pack);
        self.simd.vectorize(
            #[inline(always)]
            || {
                for (pack, setting) in self.packs.iter().zip(firsts) {
                    let first = batch.position(setting, streams.start);
                    let (learners, stride) = match packing {
                        Packing::Settings => {
                            (settings_per_pack.min(settings.end - setting), batch.seeds.len())
                        }
                        Packing::Streams => (streams.len(), 1),
                    };
                    for (&field, column) in fields.iter().zip(&mut *columns) {
                        if stride == 1 {
                            pack.read(field, &mut column[first..][..learners]);
                            continue;
                        }
                        lanes.fill(0.0);
                        pack.read(field, &mut lanes);
                        let cells = column[first..].iter_mut().step_by(stride);
                        cells.zip(&lanes[..learners]).for_each(|(cell, &lane)| *cell = lane);
                    }
                }
            },
        );
    }

    fn read_vectors(&self, batch: &Batch, vector: Vector, rows: &mut Array2<f64>) {
        for (position, pack, lane) in self.members.places(batch) {
            // Carries follow the declared scalars, and are left out.
            let entries = self.packs[pack].vector(vector, lane);
            let length = rows.ncols();
            rows.row_mut(position).assign(&entries.slice(s![..length]));
        }
    }

    fn visit_state(&mut self, batch: &Batch, visit: &mut dyn FnMut(usize, &mut f32)) {
        for (position, pack, lane) in self.members.places(batch) {
            self.packs[pack].visit_state(&mut |lanes| visit(position, &mut lanes[lane]));
        }
    }
}

fn window_length<X>(batch: &Batch) -> u32 {
    WINDOW_BYTES.div_ceil(Rows::<X>::bytes_per_row(batch.feed.features())) as u32
}
