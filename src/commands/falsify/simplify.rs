//! Makes a finding easier to check by hand: first shorter, and then of rounder numbers, for as long
//! as it stands. Each step runs many simpler cycles at once, and takes one that still shows it.

use itertools::Itertools;

use super::judge::{Judge, Judgement};
use super::search::NOTABLE_SHARE;
use crate::data::{Cycle, Cycles, Source};
use crate::error::Result;

/// The simpler cycles that run at once.
const TRIED_AT_ONCE: usize = 32;
/// The most runs for shortening, and as many for rounding. Each costs about as much as a stage.
const MOST_RUNS: u32 = 12;
/// The multiples to round to, the coarsest first, as shares of the power of ten of a range.
const STEPS: [f64; 7] = [1.0, 0.5, 0.1, 0.05, 0.01, 1e-3, 1e-4];

pub fn simplify(judge: Judge, drawn: &Judgement) -> Result<Judgement> {
    let Source::Cycles(Cycles::Drawn(family)) = &*judge.sweep.source else {
        unreachable!("falsify draws cycles")
    };
    let ranges = [vec![family.x; family.features as usize], vec![family.y]].concat();
    let shortest = descend(judge, drawn, drawn.clone(), shorter)?;
    descend(judge, drawn, shortest, |cycle| rounder(cycle, &ranges))
}

/// Goes on to the steepest of the `simpler` cycles on which the `drawn` finding stands, or among
/// equals to the first, until it stands on none.
fn descend(
    judge: Judge,
    drawn: &Judgement,
    mut simplest: Judgement,
    simpler: impl Fn(&Cycle) -> Vec<Cycle>,
) -> Result<Judgement> {
    let mut untried = simpler(&simplest.cycle);
    for _ in 0..MOST_RUNS {
        if untried.is_empty() {
            break;
        }
        let some = untried.drain(..untried.len().min(TRIED_AT_ONCE)).collect();
        let standing = judge.listed(some)?.into_iter().filter(|it| stands(drawn, &simplest, it));
        let steepest =
            standing.reduce(|best, it| if it.steepness() > best.steepness() { it } else { best });
        if let Some(found) = steepest {
            (untried, simplest) = (simpler(&found.cycle), found);
        }
    }
    Ok(simplest)
}

/// Whether a simpler cycle shows all that the drawn one does, and as clearly as the `latest`.
fn stands(drawn: &Judgement, latest: &Judgement, simpler: &Judgement) -> bool {
    let is_as_large = match drawn.is_over_bound() {
        true => simpler.is_over_bound(),
        false => simpler.analysis.regret >= NOTABLE_SHARE * drawn.analysis.regret,
    };
    simpler.is_finding() && is_as_large && simpler.steepness() >= latest.steepness()
}

/// The cycle without a half of its rows, then without a quarter, and so on; and without its lead-in.
fn shorter(cycle: &Cycle) -> Vec<Cycle> {
    let period = cycle.period() as usize;
    let lengths = std::iter::successors(Some(period / 2), |length| Some(length / 2));
    let gaps = lengths.take_while(|&length| length > 0).flat_map(|length| {
        (0..=period - length).step_by(length).map(move |first| first..first + length)
    });
    let without = gaps.map(|gap| {
        let kept = cycle.repeated().enumerate().filter(|(at, _)| !gap.contains(at));
        Cycle::new(cycle.lead_in(), kept.map(|(_, row)| row))
    });
    let plain = cycle.lead_in().map(|_| Cycle::new(None, cycle.repeated()));
    plain.into_iter().chain(without).collect()
}

/// The cycle with all its numbers rounded, and then with one, within the `ranges` of their columns.
fn rounder(cycle: &Cycle, ranges: &[[f64; 2]]) -> Vec<Cycle> {
    let round = |at: usize, value: f64, share: f64| {
        let [low, high] = ranges[at % ranges.len()];
        let step = share * 10_f64.powf(high.abs().max(low.abs()).log10().floor());
        // Printing a multiple of 0.1 drops the error that multiplying leaves, and adding 0 its sign.
        let rounded =
            format!("{:.9e}", (value / step).round() * step + 0.0).parse().unwrap_or(value);
        let is_shorter = (low..=high).contains(&rounded) && digits(rounded) < digits(value);
        if is_shorter { rounded } else { value }
    };
    let all = STEPS.iter().map(|&share| cycle.map(|at, value| round(at, value, share)));
    let one = STEPS.iter().cartesian_product(0..cycle.cells().len()).map(|(&share, only)| {
        cycle.map(|at, value| if at == only { round(at, value, share) } else { value })
    });
    let bits = |cycle: &Cycle| cycle.cells().iter().map(|cell| cell.to_bits()).collect_vec();
    let changed = all.chain(one).filter(|rounded| rounded != cycle).unique_by(bits);
    changed.take(TRIED_AT_ONCE * MOST_RUNS as usize).collect()
}

fn digits(value: f64) -> usize {
    value.abs().to_string().len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_keeps_to_the_ranges_and_leaves_a_constant_and_a_label_alone() {
        let cycle = Cycle::new(None, [&[0.123, -0.26, 1.0][..], &[0.123, 0.2949, -1.0]]);
        let all = rounder(&cycle, &[[0.123; 2], [-0.295, 0.295], [-1.0, 1.0]]);
        let second_column =
            all.iter().map(|it| [it.cells()[1], it.cells()[4]]).take(3).collect_vec();
        assert_eq!(second_column, [[-0.26, 0.29], [-0.26, 0.295]]);
        assert!(
            all.iter().all(|it| it.repeated().all(|row| row[0] == 0.123 && row[2].abs() == 1.0))
        );
    }
}
