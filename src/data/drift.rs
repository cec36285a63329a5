//! Drift gives a generator new true weights after every so many rows. `market` and `synthetic` draw
//! them, and `shaders/drift.wgsl` looks them up on the GPU.

use fearless_simd::prelude::*;
use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;

/// The generator's streams below this are left to its other constants.
const FIRST_STREAM: u64 = 1 << 32;

/// The true weights of each *regime*, which is a stretch of `switch_every` rows.
#[derive(Clone, Debug)]
pub struct Drift {
    pub switch_every: u32,
    features: usize,
    truths: Vec<f32>,
}

impl Drift {
    /// Keeps the `first` truth, and has `draw` make the others for `rows` rows. Each has a stream of
    /// its own, and so does not depend on the number of rows.
    pub(super) fn new(
        first: Vec<f32>,
        [switch_every, rows]: [u32; 2],
        seed: u32,
        draw: impl Fn(&mut ChaCha8Rng) -> Vec<f32>,
    ) -> Self {
        let (features, mut truths) = (first.len(), first);
        for regime in 1..rows.div_ceil(switch_every) {
            let mut rng = ChaCha8Rng::seed_from_u64(seed.into());
            rng.set_stream(FIRST_STREAM + u64::from(regime));
            truths.extend(draw(&mut rng));
        }
        Self { switch_every, features, truths }
    }

    pub fn truths(&self) -> impl Iterator<Item = &[f32]> {
        self.truths.chunks(self.features)
    }

    /// The true weights behind the row at a position.
    #[inline(always)]
    pub fn truth(&self, position: u32) -> &[f32] {
        &self.truths[(position / self.switch_every) as usize * self.features..][..self.features]
    }

    pub(super) fn constants(&self) -> impl Iterator<Item = f64> {
        self.truths.iter().map(|&weight| weight.into()).chain([self.switch_every.into()])
    }
}

/// The true weights behind the row of each lane.
pub(super) struct LaneTruths<'a, S: Simd> {
    simd: S,
    /// The weights of all regimes and where each lane's begin, if there is drift.
    drifting: Option<(&'a [f32], S::u32s)>,
}

impl<'a, S: Simd> LaneTruths<'a, S> {
    #[inline(always)]
    pub fn new(drift: &'a Option<Drift>, position: S::u32s) -> Self {
        let simd = position.token();
        let Some(Drift { switch_every, features, truths }) = drift else {
            return Self { simd, drifting: None };
        };
        let starts =
            S::u32s::from_fn(simd, |lane| position[lane] / switch_every * *features as u32);
        Self { simd, drifting: Some((truths, starts)) }
    }

    /// The weight of one feature, which is `fixed` if there is no drift.
    #[inline(always)]
    pub fn get(&self, feature: usize, fixed: f32) -> S::f32s {
        match self.drifting {
            Some((truths, starts)) => {
                S::f32s::from_fn(self.simd, |lane| truths[starts[lane] as usize + feature])
            }
            None => S::f32s::splat(self.simd, fixed),
        }
    }
}
