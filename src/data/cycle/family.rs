//! Draws the cycle that a seed names. The seeds mix three kinds, each of which breaks a known
//! learner. No step here depends on a mathematics library, so a seed names the same cycle anywhere.

use itertools::Itertools;

use super::Cycle;
use crate::data::split::mix;

/// Drawn numbers are multiples of this share of half their range, so that float32 holds them and
/// their short sums exactly.
const GRAIN: f64 = 1.0 / 65_536.0;
/// The sizes in a skewed cycle span so many octaves, which are three decades.
const OCTAVES_OF_SIZE: u64 = 10;
/// A skewed cycle's mean is shrunk by up to so many octaves.
const OCTAVES_OF_SHRINKING: u64 = 7;

/// The cycles of a spec: one for each seed.
#[derive(Clone, Copy, Debug)]
pub struct CycleFamily {
    pub features: u32,
    /// The greatest period. Periods from 2 to this are log-uniform.
    pub longest: u32,
    /// The range of each feature.
    pub x: [f64; 2],
    /// The range of the target.
    pub y: [f64; 2],
    /// Whether a target is only the sign of its draw.
    pub has_labels: bool,
}

#[derive(Clone, Copy)]
enum CycleKind {
    /// Numbers that are uniform in the range, such as break APAS's threshold rule.
    Uniform,
    /// A few large numbers that all but cancel many small ones, such as break Adam.
    Skewed,
    /// A second half that undoes the first, such as breaks follow-the-leader.
    Mirrored,
}

impl CycleFamily {
    pub fn draw(&self, seed: u32) -> Cycle {
        let draws = &mut Draws(mix(seed.into()));
        let kind =
            [CycleKind::Uniform, CycleKind::Skewed, CycleKind::Mirrored][draws.below(3) as usize];
        let period = match (kind, draws.period(self.longest)) {
            (CycleKind::Mirrored, period) => period / 2 * 2,
            (_, period) => period,
        };
        // A gradient is a product of features and target, and keeps its kind only if one is held.
        let are_wide = self.x[0] < self.x[1] && self.y[0] < self.y[1];
        let held = if are_wide { draws.below(3) } else { 0 };
        let width = self.features as usize + 1;
        let mut cells = vec![0.0; width * (period + 1)];
        for column in 0..width {
            let is_target = column + 1 == width;
            let (range, is_held) =
                if is_target { (self.y, held == 1) } else { (self.x, held == 2) };
            let cells = cells[column..].iter_mut().step_by(width);
            if is_held || range[0] == range[1] {
                cells.for_each(|cell| *cell = range[usize::from(range[1] >= -range[0])]);
                continue;
            }
            let shares = [draws.signed()].into_iter().chain(draws.column(kind, period));
            cells.zip(shares).for_each(|(cell, share)| {
                *cell =
                    if is_target && self.has_labels { share.signum() } else { place(share, range) };
            });
        }
        Cycle { width, lead_in: 1, period: period as u32, cells }
    }
}

/// The number of `range` that a `share` from −1 to 1 stands for.
fn place(share: f64, [low, high]: [f64; 2]) -> f64 {
    let grains = (share / GRAIN) as i32;
    (low.midpoint(high) + (high - low) / 2.0 * GRAIN * f64::from(grains)).clamp(low, high)
}

/// A counter, whose hashes are the draws.
struct Draws(u64);

impl Draws {
    fn below(&mut self, count: u64) -> u64 {
        self.0 = self.0.wrapping_add(1);
        ((mix(self.0) >> 32) * count) >> 32
    }

    /// Uniform on [0, 1).
    fn fraction(&mut self) -> f64 {
        self.below(1 << 24) as f64 / f64::from(1 << 24)
    }

    fn signed(&mut self) -> f64 {
        2.0 * self.fraction() - 1.0
    }

    /// A number below 1 that is as likely in each of so many `octaves`.
    fn size(&mut self, octaves: u64) -> f64 {
        (1.0 + self.fraction()) / f64::from(2 << self.below(octaves))
    }

    /// A number from 2 to `longest`, whose chance falls as its inverse.
    fn period(&mut self, longest: u32) -> usize {
        loop {
            let period = 2 + self.below(u64::from(longest) - 1);
            if self.below(period) < 2 {
                return period as usize;
            }
        }
    }

    /// The repeated numbers of one column, from −1 to 1.
    fn column(&mut self, kind: CycleKind, period: usize) -> Vec<f64> {
        match kind {
            CycleKind::Uniform => (0..period).map(|_| self.signed()).collect(),
            CycleKind::Mirrored => {
                let half = (0..period / 2).map(|_| self.signed()).collect_vec();
                half.iter().copied().chain(half.iter().map(|share| -share)).collect()
            }
            CycleKind::Skewed => {
                let (bias, kept) = (self.fraction(), self.size(OCTAVES_OF_SHRINKING));
                let draw = |_| self.size(OCTAVES_OF_SIZE).copysign(bias - self.fraction());
                let mut shares = (0..period).map(draw).collect_vec();
                let shift = (1.0 - kept) * shares.iter().sum::<f64>() / period as f64;
                let greatest =
                    shares.iter().fold(GRAIN, |most, share| (share - shift).abs().max(most));
                shares.iter_mut().for_each(|share| *share = (*share - shift) / greatest);
                shares
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FAMILY: CycleFamily = CycleFamily {
        features: 2,
        longest: 128,
        x: [-1.0, 1.0],
        y: [-3.0, 0.1],
        has_labels: false,
    };

    #[test]
    fn a_seed_names_its_cycle_for_good() {
        let golden = [
            (29, [0.29437255859375, 0.3464813232421875, -2.8454872131347657]),
            (8, [0.7414093017578125, -0.1048431396484375, -3.0]),
            (50, [0.38482666015625, 0.4415130615234375, -2.919207763671875]),
            (18, [-0.315338134765625, -0.1371307373046875, -0.9194816589355468]),
            (8, [1.0, 1.0, -1.2521583557128906]),
        ];
        for (seed, expected) in [0, 1, 2, 3, u32::MAX].into_iter().zip(golden) {
            let cycle = FAMILY.draw(seed);
            assert_eq!(
                (cycle.period(), [cycle.row(0)[0], cycle.row(2)[1], cycle.row(2)[2]]),
                expected
            );
        }
    }

    #[test]
    fn cycles_keep_to_their_ranges_and_their_periods_are_log_uniform() {
        let cycles = (0..6000).map(|seed| FAMILY.draw(seed)).collect_vec();
        for row in cycles.iter().flat_map(|cycle| cycle.cells().chunks(3)) {
            assert!(row[0].abs().max(row[1].abs()) <= 1.0 && (-3.0..=0.1).contains(&row[2]));
        }
        let octaves = cycles.iter().map(|cycle| cycle.period().min(127).ilog2()).counts();
        assert_eq!(octaves.keys().copied().sorted().collect_vec(), [1, 2, 3, 4, 5, 6]);
        assert!(octaves.values().all(|count| (800..1250).contains(count)), "{octaves:?}");

        let cancels = |cycle: &&Cycle| cycle.repeated().map(|row| row[0]).sum::<f64>() == 0.0;
        // A third are mirrored, and in two thirds of those the features vary.
        assert!((1200..1470).contains(&cycles.iter().filter(cancels).count()));
        let labelled = CycleFamily { y: [-1.0, 1.0], has_labels: true, ..FAMILY };
        assert!((0..99).all(|seed| labelled.draw(seed).repeated().all(|row| row[2].abs() == 1.0)));
    }
}
