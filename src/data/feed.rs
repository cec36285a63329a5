//! A feed presents a source's rows as a learner sees them: split, ordered, and with any intercept.
//! `sweep` makes one for each batch, and the engines read their rounds from it.

use std::borrow::Cow;
use std::ops::Range;

use fearless_simd::Level;
use fearless_simd::prelude::*;
use ndarray::{Array1, Array2, s};

use super::{Cycle, HoldoutSplit, Source, Table};
use crate::learner::Order;
use crate::vector_math::with_simd;

/// A stream of rounds for each seed.
#[derive(Clone, Copy, Debug)]
pub struct Feed<'a> {
    pub source: &'a Source,
    pub split: HoldoutSplit,
    pub order: Order,
    /// Whether each row ends with one more feature, which is always 1.
    pub has_intercept: bool,
    /// The margin γ, if the source is a separable stream.
    pub margin: f64,
}

/// The streams that the lanes of a vector play.
pub struct LaneStreams<'a, S: Simd> {
    seed: S::u32s,
    /// The seeds' cycles, which the lanes take in turn, if the source has any.
    cycles: Vec<Cow<'a, Cycle>>,
}

impl<'a> Feed<'a> {
    /// The first `rounds` rows, as they are.
    pub fn plain(source: &'a Source, rounds: u32) -> Self {
        let split = HoldoutSplit::plain(rounds);
        Self { source, split, order: Order::Given, has_intercept: false, margin: 0.0 }
    }

    pub fn features(&self) -> usize {
        self.source.features() + usize::from(self.has_intercept)
    }

    pub fn is_reordered(&self) -> bool {
        self.split.reorders(self.order)
    }

    /// The source's row that a round is played on.
    pub fn position(&self, seed: u32, round: u32) -> u32 {
        self.split.row(seed, self.split.slot(self.order, seed, round))
    }

    /// The given rounds of one seed's stream, as a table.
    pub fn rows(&self, seed: u32, rounds: Range<u32>) -> Table {
        self.gather(seed, &rounds.map(|round| self.position(seed, round)).collect::<Vec<_>>())
    }

    /// The rows in the given slots, as a table. The training rows' slots come first, and then those
    /// of the held-out rows.
    pub fn slots(&self, seed: u32, slots: Range<u32>) -> Table {
        self.gather(seed, &slots.map(|slot| self.split.row(seed, slot)).collect::<Vec<_>>())
    }

    /// The rows of some `rounds`, a table at a time, and how many of the rounds each row stands for.
    /// A cycle has each of its rows once, however many rounds there are.
    pub fn counted_rows(
        &self,
        seed: u32,
        rounds: Range<u32>,
    ) -> impl Iterator<Item = (Table, Array1<f64>)> {
        const WINDOW: u32 = 512;
        let (whole, rest) = match self.source {
            Source::Cycles(cycles) if !self.is_reordered() => {
                let cycle = cycles.get(seed);
                let (positions, counts) = cycle.counts(rounds);
                (Some((cycle.table(&positions, self.has_intercept), counts)), 0..0)
            }
            _ => (None, rounds),
        };
        whole.into_iter().chain(rest.clone().step_by(WINDOW as usize).map(move |first| {
            let window = first..rest.end.min(first + WINDOW);
            (self.rows(seed, window.clone()), Array1::ones(window.len()))
        }))
    }

    /// Deals `seeds` to the lanes in turn.
    #[inline(always)]
    pub fn streams<S: Simd>(&self, simd: S, seeds: &[u32]) -> LaneStreams<'a, S> {
        let cycles = match self.source {
            Source::Cycles(cycles) => seeds.iter().map(|&seed| cycles.get(seed)).collect(),
            _ => Vec::new(),
        };
        LaneStreams { seed: S::u32s::from_fn(simd, |lane| seeds[lane % seeds.len()]), cycles }
    }

    /// Writes the features for each lane's stream and round in float32, and returns the targets.
    #[inline(always)]
    pub fn draw<S: Simd>(
        &self,
        streams: &LaneStreams<S>,
        round: S::u32s,
        features: &mut [S::f32s],
    ) -> S::f32s {
        let seed = streams.seed;
        let position = match self.is_reordered() {
            true => S::u32s::from_fn(seed.token(), |lane| self.position(seed[lane], round[lane])),
            false => round,
        };
        self.draw_at::<S>(streams, position, features)
    }

    /// Does the work of [`Self::draw`] for some consecutive `rounds`, if they are those of cycles in
    /// their own order. Going lane by lane is several times faster, as it needs no divisions.
    #[inline(always)]
    pub fn repeat<S: Simd>(
        &self,
        LaneStreams { seed, cycles }: &LaneStreams<S>,
        rounds: Range<u32>,
        features: &mut [S::f32s],
    ) -> Option<Vec<S::f32s>> {
        (!cycles.is_empty() && !self.is_reordered()).then_some(())?;
        let (width, drawn, one) =
            (self.features(), self.source.features(), S::f32s::splat(seed.token(), 1.0));
        features[drawn..]
            .iter_mut()
            .step_by(width)
            .filter(|_| self.has_intercept)
            .for_each(|it| *it = one);
        let mut targets = vec![one; rounds.len()];
        for (lane, cycle) in cycles.iter().cycle().take(S::f32s::LEN).enumerate() {
            for column in 0..=drawn {
                let (cells, stride) = if column < drawn {
                    (&mut features[column..], width)
                } else {
                    (&mut targets[..], 1)
                };
                let mut numbers = cycle.column(column, rounds.start);
                cells.iter_mut().step_by(stride).for_each(|it| {
                    it.as_mut_slice()[lane] = numbers.next().unwrap_or_default() as f32
                });
            }
        }
        Some(targets)
    }

    #[inline(always)]
    fn draw_at<S: Simd>(
        &self,
        streams: &LaneStreams<S>,
        position: S::u32s,
        row: &mut [S::f32s],
    ) -> S::f32s {
        let (seed, simd) = (streams.seed, position.token());
        let (features, intercept) = row.split_at_mut(self.source.features());
        intercept.fill(S::f32s::splat(simd, 1.0));
        match self.source {
            Source::Market(market) => market.draw(simd, seed, position, features),
            Source::Synthetic(stream) => stream.draw::<S>(seed, position, self.margin, features),
            Source::Cycles(_) => {
                let mut target = S::f32s::splat(simd, 0.0);
                for (lane, cycle) in streams.cycles.iter().cycle().take(S::f32s::LEN).enumerate() {
                    let row = cycle.row(position[lane]);
                    features
                        .iter_mut()
                        .zip(row)
                        .for_each(|(lanes, &cell)| lanes[lane] = cell as f32);
                    target[lane] = row[features.len()] as f32;
                }
                target
            }
            Source::Table(table) => {
                for (lane, &at) in position.as_slice().iter().enumerate() {
                    for (lanes, &cell) in features.iter_mut().zip(table.features().row(at as usize))
                    {
                        lanes[lane] = cell as f32;
                    }
                }
                S::f32s::from_fn(simd, |lane| table.targets()[position[lane] as usize] as f32)
            }
        }
    }

    fn gather(&self, seed: u32, positions: &[u32]) -> Table {
        let table = match self.source {
            Source::Table(table) => table,
            Source::Cycles(cycles) => return cycles.get(seed).table(positions, self.has_intercept),
            _ => return with_simd!(Level::new(), simd => self.generate(simd, seed, positions)),
        };
        let mut features = Array2::ones((positions.len(), self.features()));
        let mut given = features.slice_mut(s![.., ..self.source.features()]);
        for (mut row, &at) in given.outer_iter_mut().zip(positions) {
            row.assign(&table.features().row(at as usize));
        }
        Table::unchecked(
            features,
            positions.iter().map(|&at| table.targets()[at as usize]).collect(),
        )
    }

    #[inline(always)]
    fn generate<S: Simd>(&self, simd: S, seed: u32, positions: &[u32]) -> Table {
        let mut features = Array2::zeros((positions.len(), self.features()));
        let mut targets = Array1::zeros(positions.len());
        let mut drawn = vec![S::f32s::splat(simd, 0.0); self.features()];
        let streams = self.streams(simd, &[seed]);
        for (first, group) in (0..).step_by(S::f32s::LEN).zip(positions.chunks(S::f32s::LEN)) {
            let position = S::u32s::from_fn(simd, |lane| group[lane % group.len()]);
            let target = self.draw_at::<S>(&streams, position, &mut drawn);
            for lane in 0..group.len() {
                targets[first + lane] = target[lane].into();
                for (cell, lanes) in features.row_mut(first + lane).iter_mut().zip(&drawn) {
                    *cell = lanes[lane].into();
                }
            }
        }
        Table::unchecked(features, targets)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::synthetic::{StreamKind, StreamOptions};
    use crate::data::{Market, SyntheticStream};

    fn generators() -> [Source; 2] {
        let options = StreamOptions {
            kind: StreamKind::Separable,
            features: 7,
            nonzero: 7,
            scale_ratio: 1.0,
            noise: 0.0,
            truth_seed: 0,
        };
        [Source::Market(Market::new(7, 0, 1e-3)), Source::Synthetic(SyntheticStream::new(options))]
    }

    #[test]
    fn a_row_depends_on_its_seed_and_round_alone_on_every_instruction_set() {
        for source in generators() {
            let feed = Feed { margin: 0.2, ..Feed::plain(&source, 100) };
            let (whole, positions) = (feed.rows(3, 0..100), Vec::from_iter(37..50));
            let part = with_simd!(Level::baseline(), simd => feed.generate(simd, 3, &positions));
            assert!(part.iter().eq(whole.iter().skip(37).take(13)));
            assert_ne!(feed.rows(4, 37..50), part);
        }
    }

    #[test]
    fn a_generator_and_a_table_of_its_rows_are_fed_alike() {
        for source in generators() {
            let table = Source::Table(Feed::plain(&source, 30).rows(5, 0..30));
            let split = HoldoutSplit {
                training: 20,
                held_out: 10,
                shuffled: 30,
                passes: 3,
                bootstrap: Some(4),
            };
            let feed = |source| Feed {
                source,
                split,
                order: Order::Random,
                has_intercept: true,
                margin: 0.0,
            };
            let rows = feed(&source).rows(5, 0..60);
            assert_eq!(rows, feed(&table).rows(5, 0..60));
            assert!(rows.iter().all(|(x, _)| x.len() == 8 && x[7] == 1.0));
        }
    }
}
