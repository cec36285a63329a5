//! This module holds a window of rounds in float32, with the sums over each row that every learner
//! would otherwise compute. `PackGroup` fills a window once for all its packs.
//!
//! Rows are always made a vector at a time, whether the lanes are streams or rounds, so that a
//! learner gets the same bits under either packing.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::dot::{RowValue, dot, total};
use crate::data::Feed;

/// The scalars of one round.
#[derive(Clone, Copy)]
pub struct RowSummary<X> {
    pub target: X,
    pub squared_norm: X,
    pub mean: X,
    pub least: X,
    pub greatest: X,
    /// Σd for `d = x − mean`, which is zero but for the mean's rounding.
    pub centred_sum: X,
    /// Σd²
    pub centred_squares: X,
}

impl<X: Copy> RowSummary<X> {
    #[inline(always)]
    fn map<Y>(&self, convert: impl Fn(X) -> Y) -> RowSummary<Y> {
        RowSummary {
            target: convert(self.target),
            squared_norm: convert(self.squared_norm),
            mean: convert(self.mean),
            least: convert(self.least),
            greatest: convert(self.greatest),
            centred_sum: convert(self.centred_sum),
            centred_squares: convert(self.centred_squares),
        }
    }
}

/// One round, as a pack sees it.
pub struct Row<'a, S: Simd, X> {
    pub features: &'a [X],
    /// The features less their mean.
    pub centred: &'a [X],
    /// The next round's features; in a window's last round, its own again.
    pub next_features: &'a [X],
    pub summary: RowSummary<S::f32s>,
}

/// A window of consecutive rounds. `X` is `f32` if all lanes share a stream, and else a vector.
pub struct Rows<X> {
    width: usize,
    features: Vec<X>,
    centred: Vec<X>,
    summaries: Vec<RowSummary<X>>,
}

impl<X> Rows<X> {
    pub fn new(width: usize) -> Self {
        Self { width, features: Vec::new(), centred: Vec::new(), summaries: Vec::new() }
    }

    pub fn bytes_per_row(width: usize) -> usize {
        2 * width * size_of::<X>() + size_of::<RowSummary<X>>()
    }

    /// The features of all the rounds.
    pub fn features(&self) -> &[X] {
        &self.features
    }

    /// Where the features of a round, and those of the next, lie in [`Self::features`].
    #[inline(always)]
    pub fn spans(&self, index: usize) -> [Range<usize>; 2] {
        let span = |index: usize| index * self.width..(index + 1) * self.width;
        [span(index), span((index + 1).min(self.len() - 1))]
    }

    pub fn len(&self) -> usize {
        self.summaries.len()
    }

    #[inline(always)]
    pub fn row<S: Simd>(&self, simd: S, index: usize) -> Row<'_, S, X>
    where
        X: RowValue<S>,
    {
        let [own, next] = self.spans(index);
        Row {
            features: &self.features[own.clone()],
            centred: &self.centred[own],
            next_features: &self.features[next],
            summary: self.summaries[index].map(
                #[inline(always)]
                |cell| cell.simd_into(simd),
            ),
        }
    }

    fn clear(&mut self) {
        self.features.clear();
        self.centred.clear();
        self.summaries.clear();
    }

    /// Gives each lane the stream of one of `seeds`.
    pub fn fill_from_many_streams<S>(
        &mut self,
        simd: S,
        feed: Feed,
        seeds: &[u32],
        rounds: Range<u32>,
    ) where
        S: Simd<f32s = X>,
        X: SimdFloat<S, Element = f32>,
    {
        self.summaries.clear();
        self.features.resize(rounds.len() * self.width, X::splat(simd, 0.0));
        self.centred.resize(rounds.len() * self.width, X::splat(simd, 0.0));
        let streams = &feed.streams(simd, seeds);
        simd.vectorize(
            #[inline(always)]
            || {
                let repeated = feed.repeat::<S>(streams, rounds.clone(), &mut self.features);
                let cells =
                    self.features.chunks_mut(self.width).zip(self.centred.chunks_mut(self.width));
                for (index, (round, (features, centred))) in rounds.zip(cells).enumerate() {
                    let target = match &repeated {
                        Some(targets) => targets[index],
                        None => feed.draw::<S>(streams, S::u32s::splat(simd, round), features),
                    };
                    self.summaries.push(summarise(simd, features, target, centred));
                }
            },
        );
    }
}

impl Rows<f32> {
    /// Gives all lanes the stream of `seed`.
    pub fn fill_from_one_stream<S: Simd>(
        &mut self,
        simd: S,
        feed: Feed,
        seed: u32,
        rounds: Range<u32>,
    ) {
        self.clear();
        let mut features = vec![S::f32s::splat(simd, 0.0); self.width];
        let (mut centred, streams) = (features.clone(), &feed.streams(simd, &[seed]));
        simd.vectorize(
            #[inline(always)]
            || {
                for group in crate::engine::windows(rounds, S::f32s::LEN as u32) {
                    let round = S::u32s::from_fn(simd, |lane| {
                        (group.end - 1).min(group.start + lane as u32)
                    });
                    let target = feed.draw::<S>(streams, round, &mut features);
                    let summary = summarise(simd, &features, target, &mut centred);
                    for lane in 0..group.len() {
                        let (summary, start) =
                            (summary.map(|lanes| lanes[lane]), self.features.len());
                        self.features.extend(features.iter().map(|lanes| lanes[lane]));
                        self.centred
                            .extend(self.features[start..].iter().map(|x| x - summary.mean));
                        self.summaries.push(summary);
                    }
                }
            },
        );
    }
}

/// Summarises each lane's row, and writes its `centred` features.
#[inline(always)]
fn summarise<S: Simd>(
    simd: S,
    features: &[S::f32s],
    target: S::f32s,
    centred: &mut [S::f32s],
) -> RowSummary<S::f32s> {
    let (mut least, mut greatest) = (features[0], features[0]);
    for &x in features {
        (least, greatest) = (least.min(x), greatest.max(x));
    }
    let mean = (total::<S>(simd, features) / features.len() as f32).clamp(least, greatest);
    for (centred, &x) in centred.iter_mut().zip(features) {
        *centred = x - mean;
    }
    let squared_norm = dot(simd, features, features);
    let (centred_sum, centred_squares) = (total(simd, centred), dot(simd, centred, centred));
    RowSummary { target, squared_norm, mean, least, greatest, centred_sum, centred_squares }
}
