//! This module finds the few least of many costs, in one pass and little memory. Halving, `falsify`
//! and `analysis` rank with it.

use std::cmp::Ordering;

use itertools::Itertools;

/// At least this many surplus costs are gathered before a cut, to make the cut worth its set-up.
const LEAST_SURPLUS: usize = 256;
const CHUNK: usize = 32;

/// The `places` least of `costs` that are below `cutoff`, each with its position, in no order.
/// A tie goes to the earlier, and NaN is never among them.
pub fn least(costs: &[f64], places: usize, mut cutoff: f64) -> Vec<(f64, usize)> {
    let mut leaders = Vec::new();
    for (first, chunk) in (0..).step_by(CHUNK).zip(costs.chunks(CHUNK)) {
        // Most chunks have no leader, and a test without branches is vectorised.
        if chunk.iter().fold(false, |has_leader, &cost| has_leader | (cost < cutoff)) {
            leaders.extend(chunk.iter().copied().zip(first..).filter(|&(cost, _)| cost < cutoff));
            if leaders.len() >= places + places.max(LEAST_SURPLUS) {
                cutoff = cut(&mut leaders, places);
            }
        }
    }
    if leaders.len() > places {
        cut(&mut leaders, places);
    }
    leaders
}

/// The positions of the `places` least `costs`, in ascending order.
pub fn survivors(costs: &[f64], places: usize) -> Vec<usize> {
    let leaders = if places == 0 { Vec::new() } else { least(costs, places, f64::INFINITY) };
    leaders.into_iter().map(|(_, position)| position).sorted_unstable().collect()
}

/// Keeps the `places` least costs, and returns the greatest of them.
fn cut(leaders: &mut Vec<(f64, usize)>, places: usize) -> f64 {
    let (cost, _) = *leaders.select_nth_unstable_by(places - 1, order).1;
    leaders.truncate(places);
    cost
}

/// The order of costs, or of tuples that begin with them.
pub fn order<T: PartialOrd>(a: &T, b: &T) -> Ordering {
    a.partial_cmp(b).expect("a setting without a metric is not ranked")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn it_finds_what_a_stable_sort_finds(
            steps in prop::collection::vec(-20..20_i32, 0..900),
            places in 1..400_usize,
            cutoff in -5..30_i32,
        ) {
            let costs = || steps.iter().map(|&step| if step == 3 { f64::NAN } else { step.into() });
            let below = costs().zip(0..).filter(|&(cost, _)| cost < cutoff.into());
            let expected = below.sorted_by(|a, b| a.0.total_cmp(&b.0)).take(places).collect_vec();
            let found = least(&costs().collect_vec(), places, cutoff.into()).into_iter().sorted_by(order);
            prop_assert_eq!(found.collect_vec(), expected);
        }
    }
}
