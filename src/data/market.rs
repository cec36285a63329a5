//! The built-in market: one market factor, ten sectors, and an index that is a fixed portfolio
//! plus noise. Twin of `shaders/market.wgsl`.
//!
//! The constants are rounded from the daily returns of 471 S&P 500 stocks, 2015–2020.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};
use ndarray::{Array1, Array2};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use rand_distr::{Exp1, StandardNormal};

use super::Table;
use super::normal::fill_normals;

const SECTORS: usize = 10;
pub const SECTOR_VOLATILITY: f32 = 0.008;
/// Blocks 0 to 2 hold the sectors' draws, the market's and the index's. The assets' follow.
const FIRST_ASSET_BLOCK: u32 = 3;

/// The return of one asset is `mean + beta·z_market + 0.008·z_sector + volatility·z_own`.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Asset {
    pub mean: f32,
    pub beta: f32,
    pub volatility: f32,
    pub index_weight: f32,
}

/// A market's constants. Each seed draws one stream of returns from them.
#[derive(Debug)]
pub struct Market {
    assets: Vec<Asset>,
    noise: f32,
}

impl Market {
    /// `noise` is the standard deviation of the index about its portfolio.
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
        Self { assets: assets.collect(), noise: noise as f32 }
    }

    pub fn assets(&self) -> &[Asset] {
        &self.assets
    }

    pub fn noise(&self) -> f32 {
        self.noise
    }

    pub(super) fn constants(&self) -> impl Iterator<Item = f64> {
        let assets: &[f32] = bytemuck::cast_slice(&self.assets);
        assets.iter().chain([&self.noise]).map(|&value| value.into())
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

        let (blocks, rest) = returns.as_chunks_mut();
        fill_normals(simd, seed, round, FIRST_ASSET_BLOCK, blocks);
        if !rest.is_empty() {
            let mut last = [[market_draw; 4]];
            fill_normals(simd, seed, round, FIRST_ASSET_BLOCK + blocks.len() as u32, &mut last);
            rest.copy_from_slice(&last[0][..rest.len()]);
        }

        let mut index = noise_draw * self.noise;
        for (returns, assets) in returns.chunks_mut(SECTORS).zip(self.assets.chunks(SECTORS)) {
            for ((slot, asset), &sector_draw) in returns.iter_mut().zip(assets).zip(common) {
                *slot = market_draw * asset.beta
                    + sector_draw * SECTOR_VOLATILITY
                    + *slot * asset.volatility
                    + asset.mean;
                index += *slot * asset.index_weight;
            }
        }
        index
    }

    pub(super) fn rows(&self, seed: u32, rounds: Range<u32>) -> Table {
        dispatch!(Level::new(), simd => self.rows_with(simd, seed, rounds))
    }

    #[inline(always)]
    fn rows_with<S: Simd>(&self, simd: S, seed: u32, rounds: Range<u32>) -> Table {
        let mut features = Array2::zeros((rounds.len(), self.assets.len()));
        let mut targets = Array1::zeros(rounds.len());
        let mut returns = vec![S::f32s::splat(simd, 0.0); self.assets.len()];
        for first in (0..rounds.len()).step_by(S::f32s::LEN) {
            let round = S::u32s::from_fn(simd, |lane| rounds.start + (first + lane) as u32);
            let index = self.draw(simd, S::u32s::splat(simd, seed), round, &mut returns);
            for (lane, row) in (first..rounds.len()).take(S::f32s::LEN).enumerate() {
                targets[row] = index[lane].into();
                for (cell, lanes) in features.row_mut(row).iter_mut().zip(&returns) {
                    *cell = lanes[lane].into();
                }
            }
        }
        Table::unchecked(features, targets)
    }
}

#[cfg(test)]
mod tests {
    use ndarray::Axis;

    use super::*;
    use crate::data::Source;

    /// A seed names its data for good: if this fails, stored results no longer reproduce.
    #[test]
    fn seeds_keep_their_data() {
        let market = Market::new(100, 0, 1e-3);
        let rows = Source::Table(market.rows(7, 0..200));
        assert_eq!(
            [Source::Market(market).hash(), rows.hash()],
            [
                "d9e3a21d916a6fba0ed35061eeec4a27ca8ae86a4142fd4d2c2f5e63584f07b8",
                "6d655a700ced7ff703768d229a8af785da5001942be5ca24a3093d2e79365bc3"
            ]
        );
    }

    #[test]
    fn any_stretch_of_rounds_can_be_made_alone_at_any_vector_width() {
        let market = Market::new(13, 1, 1e-3);
        let narrow = dispatch!(Level::baseline(), simd => market.rows_with(simd, 5, 37..50));
        assert_eq!(narrow, market.rows(5, 0..100).slice(37..50));
    }

    #[test]
    fn returns_have_the_stated_moments() {
        let market = Market::new(12, 3, 2e-3);
        let rows = market.rows(0, 0..400_000);
        let column = |pick: fn(&Asset) -> f32| -> Array1<f64> {
            market.assets.iter().map(|asset| pick(asset).into()).collect()
        };
        let (beta, volatility) = (column(|asset| asset.beta), column(|asset| asset.volatility));
        let centred = &rows.features() - &column(|asset| asset.mean);

        // Each bound is about five standard errors.
        assert!(centred.mean_axis(Axis(0)).unwrap().iter().all(|mean| mean.abs() < 2e-4));
        for ((i, j), covariance) in (centred.t().dot(&centred) / 400_000.0).indexed_iter() {
            let sector = if i % 10 == j % 10 { 0.008 * 0.008 } else { 0.0 };
            let own = if i == j { volatility[i].powi(2) } else { 0.0 };
            assert!((covariance - (beta[i] * beta[j] + sector + own)).abs() < 8e-6, "({i}, {j})");
        }
        let index_weights = column(|asset| asset.index_weight);
        let noise = &rows.targets() - &rows.features().dot(&index_weights);
        assert!((noise.std(0.0) - 2e-3).abs() < 1.2e-5);
        assert!((index_weights.sum() - 1.0).abs() < 1e-6);
    }
}
