//! Generates the textbook streams from independent normal draws z and hidden true weights u. `Feed`
//! draws rows from it, and `shaders/synthetic.wgsl` is the GPU's version.

use fearless_simd::prelude::*;
use itertools::Itertools;
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

use super::drift::{Drift, LaneTruths};
use super::normal::{fill_draws, fill_normals};
use crate::named::named_enum;

/// The first block of the features' normal draws. Block 0 holds the target's own draw.
pub const FIRST_FEATURE_BLOCK: u32 = 1;
/// The floor on a squared norm, which keeps divisions by it finite.
pub const LEAST_SQUARED_NORM: f32 = 1e-20;
/// Long sums are taken in blocks of this many terms, or their rounding would add up.
const BLOCK: usize = 64;

named_enum! {
    pub enum StreamKind {
        /// x is z with each feature on its own scale, and y = u·x + noise, where Var(u·x) = 1.
        Linear = "linear",
        /// Like `Linear`, with the sign of y as a label.
        NoisyLabels = "noisy-labels",
        /// x is on the unit sphere, and y·(u·x) is at least the margin, where ‖u‖ = 1.
        Separable = "separable",
        /// x is on the unit sphere, and y = ±1 has nothing to do with it.
        CoinFlip = "coin-flip",
    }
}

/// The options from which a stream's constants are made.
#[derive(Clone, Copy, Debug)]
pub struct StreamOptions {
    pub kind: StreamKind,
    pub features: u32,
    /// The number of true weights that are not 0.
    pub nonzero: u32,
    /// The first feature's standard deviation, which is 1, over the last's.
    pub scale_ratio: f64,
    pub noise: f64,
    pub truth_seed: u32,
}

/// A stream's constants. Each seed draws its own rows from them.
#[derive(Debug)]
pub struct SyntheticStream {
    pub kind: StreamKind,
    pub truth: Vec<f32>,
    pub scales: Vec<f32>,
    pub noise: f32,
    pub drift: Option<Drift>,
}

impl StreamOptions {
    fn scales(&self) -> impl Iterator<Item = f64> {
        let last = f64::from((self.features - 1).max(1));
        (0..self.features).map(move |at| self.scale_ratio.powf(-f64::from(at) / last))
    }

    fn draw_truth(&self, rng: &mut ChaCha8Rng) -> Vec<f32> {
        let mut draws: Vec<f64> = (0..self.features).map(|_| rng.sample(StandardNormal)).collect();
        let shuffled = (0..draws.len()).sorted_by_cached_key(|_| rng.random::<u64>());
        shuffled.skip(self.nonzero as usize).for_each(|at| draws[at] = 0.0);
        let norm = draws.iter().map(|draw| draw * draw).sum::<f64>().sqrt();
        draws
            .iter()
            .zip(self.scales())
            .map(|(draw, scale)| (draw / (norm * scale)) as f32)
            .collect()
    }
}

impl SyntheticStream {
    pub fn new(options: StreamOptions) -> Self {
        Self {
            kind: options.kind,
            truth: options.draw_truth(&mut ChaCha8Rng::seed_from_u64(options.truth_seed.into())),
            scales: options.scales().map(|scale| scale as f32).collect(),
            noise: options.noise as f32,
            drift: None,
        }
    }

    /// The stream of `rows` rows whose truth is new after every `switch_every`.
    pub fn drifting(options: StreamOptions, switch_every: u32, rows: u32) -> Self {
        let (stream, draw) = (Self::new(options), |rng: &mut _| options.draw_truth(rng));
        let drift =
            Drift::new(stream.truth.clone(), [switch_every, rows], options.truth_seed, draw);
        Self { drift: Some(drift), ..stream }
    }

    pub(super) fn constants(&self) -> impl Iterator<Item = f64> {
        let numbers = self.truth.iter().chain(&self.scales).chain([&self.noise]);
        numbers.map(|&value| value.into()).chain([f64::from(self.kind as u8)])
    }

    /// Writes the features for each lane's seed and row, and returns the targets.
    #[inline(always)]
    pub fn draw<S: Simd>(
        &self,
        seed: S::u32s,
        row: S::u32s,
        margin: f64,
        x: &mut [S::f32s],
    ) -> S::f32s {
        let (simd, margin) = (seed.token(), margin as f32);
        let one = S::f32s::splat(simd, 1.0);
        let mut own = [[one; 4]];
        fill_normals(simd, seed, row, 0, &mut own);
        fill_draws(simd, seed, row, FIRST_FEATURE_BLOCK, x);
        for (x, &scale) in x.iter_mut().zip(&self.scales) {
            *x *= scale;
        }
        let truths = LaneTruths::new(&self.drift, row);
        let [response, squared_norm] = self.sums::<S>(x, &truths);
        let (noisy, shrink) = (response + own[0][0] * self.noise, one / squared_norm.sqrt());
        let (factor, push, label) = match self.kind {
            StreamKind::Linear => return noisy,
            StreamKind::NoisyLabels => return one.copysign(noisy),
            StreamKind::CoinFlip => (shrink, one * 0.0, one.copysign(own[0][0])),
            // A row inside the margin moves along the sphere to the margin's edge.
            StreamKind::Separable => {
                let across = (squared_norm - response * response).max(LEAST_SQUARED_NORM);
                let factor = shrink.min((one * (1.0 - margin * margin) / across).sqrt());
                let along = (response.abs() * shrink).max(margin).copysign(response);
                (factor, along - factor * response, one.copysign(response))
            }
        };
        for (at, (x, &truth)) in x.iter_mut().zip(&self.truth).enumerate() {
            *x = *x * factor + push * truths.get(at, truth);
        }
        label
    }

    /// u·x and ‖x‖². Nothing is fused, so every CPU gives the same bits.
    #[inline(always)]
    fn sums<S: Simd>(&self, x: &[S::f32s], truths: &LaneTruths<S>) -> [S::f32s; 2] {
        let zero = S::f32s::splat(x[0].token(), 0.0);
        let mut whole = [zero; 2];
        for (block, (x, truth)) in x.chunks(BLOCK).zip(self.truth.chunks(BLOCK)).enumerate() {
            let mut sums = [zero; 2];
            for (at, (&x, &truth)) in (block * BLOCK..).zip(x.iter().zip(truth)) {
                sums = [sums[0] + x * truths.get(at, truth), sums[1] + x * x];
            }
            whole = [whole[0] + sums[0], whole[1] + sums[1]];
        }
        [whole[0], whole[1].max(LEAST_SQUARED_NORM)]
    }
}

#[cfg(test)]
mod tests {
    use ndarray::{Array1, Axis};

    use super::*;
    use crate::data::{Feed, Source, Table};

    const ROWS: u32 = 20_000;

    fn options(kind: StreamKind, features: u32) -> StreamOptions {
        StreamOptions {
            kind,
            features,
            nonzero: features,
            scale_ratio: 1.0,
            noise: 0.5,
            truth_seed: 0,
        }
    }

    fn truth_and_rows(options: StreamOptions, margin: f64) -> (Array1<f64>, Table) {
        let stream = SyntheticStream::new(options);
        let truth = stream.truth.iter().map(|&weight| f64::from(weight)).collect();
        (truth, Feed { margin, ..Feed::plain(&Source::Synthetic(stream), ROWS) }.rows(1, 0..ROWS))
    }

    #[test]
    fn a_linear_stream_has_the_sparsity_scales_and_noise_asked_for() {
        let options =
            StreamOptions { nonzero: 2, scale_ratio: 1e4, ..options(StreamKind::Linear, 5) };
        let (truth, rows) = truth_and_rows(options, 0.0);
        assert_eq!(truth.iter().filter(|&&weight| weight != 0.0).count(), 2);
        let signal = rows.features().dot(&truth);
        let deviations = rows.features().std_axis(Axis(0), 0.0).into_iter();
        let deviations = deviations.chain([signal.std(0.0), (&rows.targets() - &signal).std(0.0)]);
        for (found, wanted) in deviations.zip([1.0, 0.1, 0.01, 1e-3, 1e-4, 1.0, 0.5]) {
            assert!((found / wanted - 1.0).abs() < 0.02, "{found} is not {wanted}");
        }
    }

    #[test]
    fn separable_rows_are_on_the_sphere_and_the_nearest_is_at_the_margin() {
        for (features, margin) in [(2, 1e-3), (2, 0.9), (7, 0.1), (130, 0.3)] {
            let (truth, rows) = truth_and_rows(options(StreamKind::Separable, features), margin);
            assert!(rows.iter().all(|(x, _)| (x.dot(&x) - 1.0).abs() < 1e-5));
            let least = rows.iter().map(|(x, y)| y * x.dot(&truth)).fold(1.0, f64::min);
            assert!((least - margin).abs() < 1e-6, "{least} is not {margin}");
        }
    }

    #[test]
    fn coin_flips_are_fair_and_owe_nothing_to_the_features() {
        let (_, rows) = truth_and_rows(options(StreamKind::CoinFlip, 4), 0.0);
        assert!(rows.iter().all(|(x, y)| y.abs() == 1.0 && (x.dot(&x) - 1.0).abs() < 1e-6));
        let sums = rows.targets().dot(&rows.features()).into_iter().chain([rows.targets().sum()]);
        sums.for_each(|sum| assert!(sum.abs() < 4.0 * f64::from(ROWS).sqrt()));
    }
}
