//! Simulates markets: normal or heavy-tailed returns, and an index that is a fixed portfolio plus
//! noise. `Feed` draws rows from it, and `shaders/market/` is the GPU's version.
//!
//! The built-in market has a market factor and ten sectors, with constants rounded from the daily
//! returns of 471 S&P 500 stocks, 2015–2020. A fitted market has a table's mean and covariance.

mod fit;

use bytemuck::{Pod, Zeroable};
use fearless_simd::prelude::*;
use itertools::Itertools;
use ndarray::{Array2, Axis};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use rand_distr::{Exp1, StandardNormal};
use serde::Serialize;

use super::Table;
use super::drift::{Drift, LaneTruths};
use super::normal::{fill_draws, fill_normals};
use super::student::student_scale;

const SECTORS: usize = 10;
pub const SECTOR_VOLATILITY: f32 = 0.008;
/// The first block of the assets' normal draws. Blocks 0 to 2 hold the sectors' draws, the market's
/// and the index's.
pub const FIRST_ASSET_BLOCK: u32 = 3;
/// The draws behind heavy tails lie far past the assets', so that the others stay as they are.
pub const RETURNS_TAIL_BLOCK: u32 = 1 << 30;
pub const NOISE_TAIL_BLOCK: u32 = 1 << 31;
/// The floor on a return. Heavy tails would now and then lose more than everything, which has no
/// log return.
pub const WORST_RETURN: f32 = -0.95;

/// One asset's constants. In the built-in market, its return is
/// `mean + beta·z_market + 0.008·z_sector + volatility·z_own`.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Asset {
    pub mean: f32,
    pub beta: f32,
    pub volatility: f32,
    pub index_weight: f32,
}

/// The degrees of freedom of Student's t for the returns and the noise; `None` for normal draws.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct StudentTails {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub returns_df: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub noise_df: Option<u32>,
}

/// The choices that decide a market's shader code, without its numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct MarketKind {
    pub is_fitted: bool,
    pub tails: StudentTails,
}

/// A market's constants. Each seed draws one stream of returns from them.
#[derive(Clone, Debug)]
pub struct Market {
    assets: Vec<Asset>,
    noise: f32,
    /// A fitted market's lower-triangular L with `L·Lᵀ = Σ`.
    loadings: Option<Array2<f32>>,
    tails: StudentTails,
    /// The assets' names, which only a fitted market has.
    names: Vec<String>,
    drift: Option<Drift>,
}

impl Market {
    /// The built-in market. `noise` is the standard deviation of the index about its portfolio.
    pub fn new(assets: usize, market_seed: u32, noise: f64) -> Self {
        let mut rng = ChaCha8Rng::seed_from_u64(market_seed.into());
        let draws: Vec<([f64; 3], f64)> = (0..assets)
            .map(|_| ([(); 3].map(|()| rng.sample(StandardNormal)), rng.sample(Exp1)))
            .collect();
        // Exponentials over their sum are Dirichlet(1).
        let total_size: f64 = draws.iter().map(|(_, size)| size).sum();
        let assets = draws.iter().map(|&([mean, beta, volatility], size)| Asset {
            mean: (6e-4 + 5e-4 * mean) as f32,
            beta: (0.013 + 0.005 * beta) as f32,
            volatility: (0.012 * (0.33 * volatility).exp()) as f32,
            index_weight: (size / total_size) as f32,
        });
        Self {
            assets: assets.collect(),
            noise: noise as f32,
            loadings: None,
            tails: StudentTails::default(),
            names: Vec::new(),
            drift: None,
        }
    }

    /// A market fitted to `assets` randomly chosen columns of `table`, which has at least two
    /// rounds.
    pub fn fitted(table: &Table, assets: usize, market_seed: u32, noise: f64) -> Self {
        // The index's weights are the built-in market's, so the choice takes another stream.
        let mut rng = ChaCha8Rng::seed_from_u64(market_seed.into());
        rng.set_stream(1);
        let shuffled = (0..table.features().ncols()).sorted_by_cached_key(|_| rng.random::<u64>());
        let chosen: Vec<usize> = shuffled.take(assets).sorted_unstable().collect();
        let (means, loadings) = fit::moments(table.features().select(Axis(1), &chosen).view());

        let mut market = Self::new(assets, market_seed, noise);
        for (asset, mean) in market.assets.iter_mut().zip(means) {
            *asset =
                Asset { mean: mean as f32, index_weight: asset.index_weight, ..Asset::default() };
        }
        market.loadings = Some(loadings.mapv(|loading| loading as f32));
        market.names = chosen.iter().filter_map(|&at| table.names().get(at).cloned()).collect();
        market
    }

    pub fn with_tails(self, tails: StudentTails) -> Self {
        Self { tails, ..self }
    }

    /// This market with `rows` rows, whose index has new weights after every `switch_every`.
    pub fn drifting(self, market_seed: u32, switch_every: u32, rows: u32) -> Self {
        let draw = |rng: &mut ChaCha8Rng| {
            let sizes: Vec<f64> = self.assets.iter().map(|_| rng.sample(Exp1)).collect();
            let total: f64 = sizes.iter().sum();
            sizes.iter().map(|size| (size / total) as f32).collect()
        };
        let first = self.assets.iter().map(|asset| asset.index_weight).collect();
        Self { drift: Some(Drift::new(first, [switch_every, rows], market_seed, draw)), ..self }
    }

    pub fn drift(&self) -> Option<&Drift> {
        self.drift.as_ref()
    }

    /// This market with an index that returns 0 in every round.
    pub fn without_index(mut self) -> Self {
        self.assets.iter_mut().for_each(|asset| asset.index_weight = 0.0);
        Self { noise: 0.0, ..self }
    }

    pub fn form(&self) -> MarketKind {
        MarketKind { is_fitted: self.loadings.is_some(), tails: self.tails }
    }

    pub fn loadings(&self) -> Option<&Array2<f32>> {
        self.loadings.as_ref()
    }

    pub(super) fn names(&self) -> &[String] {
        &self.names
    }

    pub fn assets(&self) -> &[Asset] {
        &self.assets
    }

    pub fn noise(&self) -> f32 {
        self.noise
    }

    pub(super) fn constants(&self) -> impl Iterator<Item = f64> {
        let assets: &[f32] = bytemuck::cast_slice(&self.assets);
        let numbers = assets.iter().chain([&self.noise]).chain(self.loadings.iter().flatten());
        let StudentTails { returns_df, noise_df } = self.tails;
        let tails =
            returns_df.or(noise_df).map(|_| [returns_df, noise_df].map(|df| df.unwrap_or(0)));
        numbers.map(|&value| value.into()).chain(tails.into_iter().flatten().map(f64::from))
    }

    /// Writes the assets' returns for each lane's seed and round, and returns the index's.
    #[inline(always)]
    pub fn draw<S: Simd>(
        &self,
        simd: S,
        seed: S::u32s,
        round: S::u32s,
        returns: &mut [S::f32s],
    ) -> S::f32s {
        let mut common = [[S::f32s::splat(simd, 0.0); 4]; FIRST_ASSET_BLOCK as usize];
        fill_normals(simd, seed, round, 0, &mut common);
        let common = common.as_flattened();
        let (market_draw, noise_draw) = (common[SECTORS], common[SECTORS + 1]);

        fill_draws(simd, seed, round, FIRST_ASSET_BLOCK, returns);
        match &self.loadings {
            Some(loadings) => correlate::<S>(loadings, returns),
            None => {
                for (draws, assets) in returns.chunks_mut(SECTORS).zip(self.assets.chunks(SECTORS))
                {
                    for ((slot, asset), &sector_draw) in draws.iter_mut().zip(assets).zip(common) {
                        *slot = market_draw * asset.beta
                            + sector_draw * SECTOR_VOLATILITY
                            + *slot * asset.volatility;
                    }
                }
            }
        }

        let scale = student_scale::<S>(seed, round, RETURNS_TAIL_BLOCK, self.tails.returns_df);
        let noise_scale = student_scale::<S>(seed, round, NOISE_TAIL_BLOCK, self.tails.noise_df);
        let mut index = noise_draw * noise_scale * self.noise;
        let weights = LaneTruths::<S>::new(&self.drift, round);
        for (at, (slot, asset)) in returns.iter_mut().zip(&self.assets).enumerate() {
            *slot = (*slot * scale + asset.mean).max(WORST_RETURN);
            index += *slot * weights.get(at, asset.index_weight);
        }
        index.max(WORST_RETURN)
    }
}

/// Replaces z by `L·z`. Each return needs only the draws up to its own, so the last goes first.
#[inline(always)]
fn correlate<S: Simd>(loadings: &Array2<f32>, draws: &mut [S::f32s]) {
    let zero = S::f32s::splat(draws[0].token(), 0.0);
    for (asset, loadings) in loadings.outer_iter().enumerate().rev() {
        // The sums take turns, so that no addition waits on the last.
        let mut sums = [zero; 4];
        for (&draw, &loading) in draws[..=asset].iter().zip(loadings) {
            sums = [sums[1], sums[2], sums[3], sums[0] + draw * loading];
        }
        draws[asset] = (sums[0] + sums[1]) + (sums[2] + sums[3]);
    }
}

#[cfg(test)]
impl Market {
    pub fn rows(&self, seed: u32, rounds: std::ops::Range<u32>) -> Table {
        super::Feed::plain(&super::Source::Market(self.clone()), rounds.end).rows(seed, rounds)
    }
}

#[cfg(test)]
mod tests;
