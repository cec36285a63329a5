//! Decides which of a source's rows a learner sees in each round; `Feed` asks it. Every order is a
//! pure function of seed and round, so that none is ever stored.

use crate::learner::Order;

/// Rounds of the Feistel network. With the usual four, orders of a few rows are visibly uneven.
const FEISTEL_ROUNDS: u64 = 6;

/// How a source's rows are used: the first `training` are learned from, and the rest held out.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct HoldoutSplit {
    pub training: u32,
    pub held_out: u32,
    /// The number of leading rows that the seed shuffles before they are split.
    pub shuffled: u32,
    pub passes: u32,
    /// The mean length of the blocks in which the seed resamples the training rows, if it does.
    pub bootstrap: Option<u32>,
}

impl HoldoutSplit {
    /// One pass over all of `rows`, as they are.
    pub fn plain(rows: u32) -> Self {
        Self { training: rows, held_out: 0, shuffled: 0, passes: 1, bootstrap: None }
    }

    /// The number of rounds in the whole run.
    pub fn horizon(self) -> u32 {
        self.training * self.passes
    }

    /// Whether some round is not the source's row of the same number.
    pub fn reorders(self, order: Order) -> bool {
        order != Order::Given || self.shuffled > 0 || self.passes > 1 || self.bootstrap.is_some()
    }

    /// The slot that a round is played on: its place among the training rows, below `training`.
    pub fn slot(self, order: Order, seed: u32, round: u32) -> u32 {
        let (pass, in_pass) = (round / self.training, round % self.training);
        match order {
            Order::Given => in_pass,
            Order::Shuffled => permute(key(seed, 2 + pass), in_pass, self.training),
            Order::Random => draw_below(key(seed, 1), round, self.training),
        }
    }

    /// The source's row in a slot. The held-out rows' slots follow the training rows'.
    pub fn row(self, seed: u32, slot: u32) -> u32 {
        let slot = match self.bootstrap {
            Some(length) if slot < self.training => self.resampled(seed, slot, length),
            _ => slot,
        };
        if slot < self.shuffled { permute(key(seed, 0), slot, self.shuffled) } else { slot }
    }

    /// The stationary bootstrap (Politis and Romano, 1994): each slot takes the next row, wrapping
    /// round, or with a chance of 1/`length` begins a block at a random one.
    fn resampled(self, seed: u32, slot: u32, length: u32) -> u32 {
        let [of_begins, of_rows] = [u32::MAX, u32::MAX - 1].map(|purpose| key(seed, purpose));
        let begin = (1..=slot).rfind(|&it| draw_below(of_begins, it, length) == 0).unwrap_or(0);
        (draw_below(of_rows, begin, self.training) + slot - begin) % self.training
    }
}

fn key(seed: u32, purpose: u32) -> u64 {
    mix(u64::from(seed) << 32 | u64::from(purpose))
}

/// Draw number `index` of a sequence that is uniform on `0..count`.
fn draw_below(key: u64, index: u32, count: u32) -> u32 {
    ((u128::from(mix(key.wrapping_add(mix(index.into())))) * u128::from(count)) >> 64) as u32
}

/// One step of SplitMix64 (Steele, Lea and Flood, 2014).
pub(super) fn mix(word: u64) -> u64 {
    let word = word.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let word = (word ^ word >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let word = (word ^ word >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    word ^ word >> 31
}

/// The image of `index` under a random permutation of `0..count`. A Feistel network permutes a
/// power of four, and is applied until it lands below `count` (Black and Rogaway, 2002).
fn permute(key: u64, mut index: u32, count: u32) -> u32 {
    let half_bits = (count.ilog2() / 2 + 1).max(3);
    let mask = (1 << half_bits) - 1;
    loop {
        let (mut left, mut right) = (index >> half_bits, index & mask);
        for round in 0..FEISTEL_ROUNDS {
            let noise = mix(key ^ (round << 32 | u64::from(right))) as u32;
            (left, right) = (right, left ^ (noise & mask));
        }
        index = left << half_bits | right;
        if index < count {
            return index;
        }
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    fn pass(split: HoldoutSplit, order: Order, seed: u32, pass: u32) -> Vec<u32> {
        let rounds = pass * split.training..(pass + 1) * split.training;
        rounds.map(|round| split.row(seed, split.slot(order, seed, round))).collect()
    }

    #[test]
    fn a_shuffled_pass_takes_each_row_once_and_the_next_in_another_order() {
        for rows in [1, 2, 63, 64, 65, 1000] {
            let [first, second] =
                [0, 1].map(|at| pass(HoldoutSplit::plain(rows), Order::Shuffled, 7, at));
            assert!(first.iter().copied().sorted().eq(0..rows));
            assert!(rows < 3 || first != second);
        }
    }

    #[test]
    fn no_order_reaches_a_row_that_is_held_out() {
        let split =
            HoldoutSplit { training: 80, held_out: 20, shuffled: 100, passes: 9, bootstrap: None };
        let held_out = (80..100).map(|slot| split.row(3, slot)).collect_vec();
        assert!(held_out.iter().any(|&row| row < 80), "the seed chooses them");
        for order in [Order::Given, Order::Shuffled, Order::Random] {
            let seen = (0..9).flat_map(|at| pass(split, order, 3, at)).unique();
            assert!(seen.chain(held_out.iter().copied()).sorted().eq(0..100), "{order}");
        }
    }

    #[test]
    fn the_bootstrap_takes_blocks_of_the_mean_length_and_every_training_row_alike() {
        let split = HoldoutSplit { held_out: 9, bootstrap: Some(10), ..HoldoutSplit::plain(50) };
        let histories = (0..2000).map(|seed| pass(split, Order::Given, seed, 0)).collect_vec();
        let steps = histories.iter().flat_map(|rows| rows.array_windows());
        let jumps = steps.filter(|&&[a, b]| (a + 1) % 50 != b).count() as f64;
        // A new block begins with the next row one time in 50. The standard deviation is 93.
        assert!((jumps - 2000.0 * 49.0 * 0.1 * 0.98).abs() < 300.0, "{jumps}");
        let counts = histories.iter().flatten().counts();
        assert!(counts.len() == 50 && counts.values().all(|count| count.abs_diff(2000) < 180));
        assert_eq!(split.row(7, 55), 55);
    }

    #[test]
    fn all_orders_of_a_few_rows_are_equally_likely() {
        for (order, rows, kinds) in [(Order::Shuffled, 4, 24), (Order::Random, 3, 27)] {
            let seeds = 0..1000 * kinds as u32;
            let counts = seeds.map(|seed| pass(HoldoutSplit::plain(rows), order, seed, 0)).counts();
            let chi_squared: f64 =
                counts.values().map(|&count| (count as f64 - 1000.0).powi(2) / 1000.0).sum();
            // The 99.9% point at 23 degrees of freedom.
            assert!(counts.len() == kinds && chi_squared < 49.7, "{order}: {chi_squared}");
        }
    }
}
