//! This module deals a batch's learners out to packs, and the packs to groups that each run on one
//! thread. `CpuRace` advances the groups in parallel.

use std::ops::Range;

use fearless_simd::prelude::*;
use rayon::prelude::*;

use super::pack::{Lanes, Pack};
use super::rows::Rows;
use crate::engine::{Batch, Coefficients, Progress, TallyField, windows};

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

impl Packing {
    fn settings_per_pack<S: Simd>(self) -> usize {
        if self == Self::Settings { S::f32s::LEN } else { 1 }
    }
}

/// One thread's task: packs that see the same rows, which are therefore made once.
pub struct PackGroup<S, P> {
    simd: S,
    packing: Packing,
    settings: Range<usize>,
    streams: Range<usize>,
    packs: Vec<P>,
}

impl<S: Simd, P: Pack<S>> PackGroup<S, P> {
    /// Splits a batch into pack groups, in whichever packing leaves fewer lanes empty.
    pub fn cover(simd: S, batch: &Batch) -> Vec<Self> {
        let lanes = S::f32s::LEN;
        let (settings, streams) = (batch.settings.len(), batch.seeds.len());
        let (across_settings, across_streams) =
            (settings.div_ceil(lanes) * streams, streams.div_ceil(lanes) * settings);
        let packs_per_group = across_settings
            .min(across_streams)
            .div_ceil(GROUPS_PER_THREAD * rayon::current_num_threads());
        let (packing, settings_per_group, streams_per_group) = if across_settings <= across_streams
        {
            (Packing::Settings, packs_per_group * lanes, 1)
        } else {
            (Packing::Streams, packs_per_group, lanes)
        };

        let cuts = |count: usize, length: usize| {
            (0..count).into_par_iter().step_by(length).map(move |at| at..count.min(at + length))
        };
        let coefficients = &batch.coefficients();
        cuts(streams, streams_per_group)
            .flat_map(|streams| {
                cuts(settings, settings_per_group).map(move |settings| {
                    Self::new(simd, batch, coefficients, packing, settings, streams.clone())
                })
            })
            .collect()
    }

    fn new(
        simd: S,
        batch: &Batch,
        coefficients: &Coefficients,
        packing: Packing,
        settings: Range<usize>,
        streams: Range<usize>,
    ) -> Self {
        let settings_per_pack = packing.settings_per_pack::<S>();
        let mut packs = Vec::with_capacity(settings.len().div_ceil(settings_per_pack));
        simd.vectorize(
            #[inline(always)]
            || {
                for first in settings.clone().step_by(settings_per_pack) {
                    let own = first..settings.end.min(first + settings_per_pack);
                    let (lanes, seeds) =
                        (Lanes { simd, settings: own }, &batch.seeds[streams.clone()]);
                    packs.push(P::new(&lanes, batch, coefficients, seeds));
                }
            },
        );
        Self { simd, packing, settings, streams, packs }
    }

    /// Writes this group's rows of `columns`, which has a column for each of `fields`.
    pub fn read(&self, batch: &Batch, fields: &[TallyField], columns: &mut [Vec<f64>]) {
        let settings_per_pack = self.packing.settings_per_pack::<S>();
        let mut lanes = vec![0.0; S::f32s::LEN];
        let firsts = self.settings.clone().step_by(settings_per_pack);
        self.simd.vectorize(
            #[inline(always)]
            || {
                for (pack, setting) in self.packs.iter().zip(firsts) {
                    let first = batch.position(setting, self.streams.start);
                    let (learners, stride) = match self.packing {
                        Packing::Settings => {
                            (settings_per_pack.min(self.settings.end - setting), batch.seeds.len())
                        }
                        Packing::Streams => (self.streams.len(), 1),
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

    /// Each learner's position in the batch, its pack and its lane. Spare lanes, which repeat
    /// other learners, are left out.
    pub fn learners(&self, batch: &Batch) -> impl Iterator<Item = (usize, &P, usize)> {
        self.seats(batch).map(|(position, pack, lane)| (position, &self.packs[pack], lane))
    }

    /// Calls `visit` on each number of each learner's state, with the learner's batch position.
    pub fn visit_state(&mut self, batch: &Batch, visit: &mut impl FnMut(usize, &mut f32)) {
        for (position, pack, lane) in self.seats(batch).collect::<Vec<_>>() {
            self.packs[pack].visit_state(&mut |lanes| visit(position, &mut lanes[lane]));
        }
    }

    /// Each learner's position in the batch, the index of its pack, and its lane.
    fn seats(&self, batch: &Batch) -> impl Iterator<Item = (usize, usize, usize)> {
        self.settings.clone().enumerate().flat_map(move |(nth_setting, setting)| {
            self.streams.clone().enumerate().map(move |(nth_stream, stream)| {
                let (pack, lane) = match self.packing {
                    Packing::Settings => (nth_setting / S::f32s::LEN, nth_setting % S::f32s::LEN),
                    Packing::Streams => (nth_setting, nth_stream),
                };
                (batch.position(setting, stream), pack, lane)
            })
        })
    }

    pub fn advance(&mut self, batch: &Batch, rounds: Range<u32>, progress: Progress) {
        let (simd, feed) = (self.simd, batch.feed);
        let seeds = &batch.seeds[self.streams.clone()];
        let learners = (self.settings.len() * self.streams.len()) as u64;
        match self.packing {
            Packing::Settings => {
                let mut rows = Rows::new(feed.features());
                for window in windows(rounds, window_length::<f32>(batch).next_multiple_of(16)) {
                    rows.fill_from_one_stream(simd, feed, seeds[0], window.clone());
                    P::play(simd, &mut self.packs, batch, &rows, window.start);
                    progress(learners * window.len() as u64);
                }
            }
            Packing::Streams => {
                let mut rows = Rows::new(feed.features());
                for window in windows(rounds, window_length::<S::f32s>(batch)) {
                    rows.fill_from_many_streams(simd, feed, seeds, window.clone());
                    P::play(simd, &mut self.packs, batch, &rows, window.start);
                    progress(learners * window.len() as u64);
                }
            }
        }
    }
}

fn window_length<X>(batch: &Batch) -> u32 {
    WINDOW_BYTES.div_ceil(Rows::<X>::bytes_per_row(batch.feed.features())) as u32
}
