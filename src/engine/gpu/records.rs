//! Mirrors the shaders' structs, so that `race`, `rows` and `readout` can write and read buffers.
//! The shaders explain the fields, and a test compares the two layouts. A quad is four numbers.

use bytemuck::{Pod, Zeroable};

use crate::data::SyntheticStream;
use crate::data::market::Asset;
use crate::engine::Float32Parameters;
use crate::learner::PenaltyTerms;
use crate::values::Values;

/// The bit of [`Tally::faults`] for subgroups that are not as the host assumed.
pub const FAULT_LANES: u32 = 1;
/// The bit of [`Tally::faults`] for loops that the driver cut short.
pub const FAULT_LOOPS: u32 = 2;

/// Declares structs that shaders read, with their layouts listed for the test.
macro_rules! records {
    ($(pub struct $name:ident { $(pub $field:ident: $type:ty,)+ })+) => {
        $(
            #[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
            #[repr(C)]
            pub struct $name { $(pub $field: $type,)+ }
        )+

        /// Each struct's name and size, and its fields' names and offsets.
        #[cfg(test)]
        pub const LAYOUTS: &[(&str, usize, &[(&str, usize)])] = &[$((
            stringify!($name),
            size_of::<$name>(),
            &[$((stringify!($field), std::mem::offset_of!($name, $field))),+],
        )),+];
    };
}

records! {
    pub struct RoundChunk {
        pub first_round: u32,
        pub rounds: u32,
        pub settings: u32,
        pub streams: u32,
        pub warmup: u32,
        pub groups: u32,
        pub fee: f32,
        pub zero: u32,
    }

    pub struct RowSummary {
        pub target_value: f32,
        pub squared_norm: f32,
        pub mean: f32,
        pub least: f32,
        pub greatest: f32,
    }

    pub struct Setting {
        pub initial_epsilon: f32,
        pub initial_weight: f32,
        pub lambda: f32,
        pub c: f32,
        pub epsilon_min: f32,
        pub epsilon_max: f32,
        pub threshold_rate: f32,
        pub lower: f32,
        pub upper: f32,
        pub radius: f32,
        pub penalty_weight: f32,
        pub l1: f32,
        pub l2: f32,
    }

    pub struct KahanSum {
        pub rounded: f32,
        pub lost: f32,
    }

    pub struct Tally {
        pub epsilon: f32,
        pub prediction: f32,
        pub updates: u32,
        pub diverged_in: u32,
        pub squared_error: KahanSum,
        pub excess_return: KahanSum,
        pub mistakes: u32,
        pub loss: KahanSum,
        pub cost: KahanSum,
        pub peak: f32,
        pub steepest: f32,
        pub mixability_gap: KahanSum,
        pub rounds_played: u32,
        pub faults: u32,
    }

    pub struct BacktestSums {
        pub traded: KahanSum,
        pub net_excess: KahanSum,
        pub active_sum: KahanSum,
        pub active_squares: KahanSum,
        pub holdings: KahanSum,
        pub drawdown: f32,
        pub deepest: f32,
    }

    pub struct GridPoint {
        pub advantage: f32,
        pub regret: KahanSum,
    }

    pub struct GatheredWord {
        pub source: u32,
        pub first: u32,
        pub stride: u32,
    }

    pub struct TermQuad {
        pub rho: [f32; 4],
        pub group: [u32; 4],
    }

    pub struct TruthQuad {
        pub truth: [f32; 4],
        pub scale: [f32; 4],
    }

    pub struct AssetQuad {
        pub mean: [f32; 4],
        pub beta: [f32; 4],
        pub volatility: [f32; 4],
        pub index_weight: [f32; 4],
    }
}

impl RowSummary {
    pub fn new(features: &[f32], target_value: f32) -> Self {
        let widened = || features.iter().copied().map(f64::from);
        Self {
            target_value,
            squared_norm: widened().map(|x| x * x).sum::<f64>() as f32,
            mean: (widened().sum::<f64>() / features.len() as f64) as f32,
            least: features.iter().copied().fold(f32::INFINITY, f32::min),
            greatest: features.iter().copied().fold(f32::NEG_INFINITY, f32::max),
        }
    }
}

impl Setting {
    /// The column of each field, in the order of the fields.
    pub fn columns(coefficients: &Float32Parameters) -> [&Values<f32>; size_of::<Self>() / 4] {
        [
            &coefficients.initial_epsilon,
            &coefficients.initial_weight,
            &coefficients.lambda,
            &coefficients.c,
            &coefficients.epsilon_min,
            &coefficients.epsilon_max,
            &coefficients.threshold_rate,
            &coefficients.lower,
            &coefficients.upper,
            &coefficients.radius,
            &coefficients.penalty_weight,
            &coefficients.l1,
            &coefficients.l2,
        ]
    }
}

impl TermQuad {
    /// The quads of all the features. The padding has ρ = 0, and is in no group.
    pub fn all(terms: &PenaltyTerms, padded_features: usize) -> Vec<Self> {
        let mut quads = vec![Self { rho: [0.0; 4], group: [u32::MAX; 4] }; padded_features / 4];
        for (at, &rho) in terms.rho.iter().enumerate() {
            quads[at / 4].rho[at % 4] = rho as f32;
        }
        for (group, members) in (0..).zip(&terms.groups) {
            members.iter().for_each(|at| quads[at / 4].group[at % 4] = group);
        }
        quads
    }
}

impl TruthQuad {
    /// The quads of all the features. The padding is all zeros.
    pub fn all(stream: &SyntheticStream, padded_features: usize) -> Vec<Self> {
        let mut quads = vec![Self::default(); padded_features / 4];
        for (at, (&truth, &scale)) in stream.truth.iter().zip(&stream.scales).enumerate() {
            (quads[at / 4].truth[at % 4], quads[at / 4].scale[at % 4]) = (truth, scale);
        }
        quads
    }
}

impl AssetQuad {
    /// Up to four assets, padded with zeros.
    pub fn new(assets: &[Asset]) -> Self {
        let gather =
            |pick: fn(&Asset) -> f32| std::array::from_fn(|at| assets.get(at).map_or(0.0, pick));
        Self {
            mean: gather(|asset| asset.mean),
            beta: gather(|asset| asset.beta),
            volatility: gather(|asset| asset.volatility),
            index_weight: gather(|asset| asset.index_weight),
        }
    }
}
