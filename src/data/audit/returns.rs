//! Checks a table of returns, whether read as such or made from prices, for a wrong kind or scale,
//! stock splits and misaligned rows. `Audit::warnings` calls it.

use itertools::{Itertools, izip};

use super::{Audit, listed, median};
use crate::data::{Table, ValueKind};

/// Returns are clamped to this when a series' usual size is taken, so that one jump cannot set it.
const LARGEST_USUAL: f64 = 0.5;
/// In a correlation, a return is clipped to this many times its series' usual size.
const CLIP: f64 = 4.0;
/// The margin by which the correlation one row away must beat that on the same row. On daily prices
/// it did so by 0.67 for a shifted stock, and by under −0.1 for every aligned one.
const SHIFT_MARGIN: f64 = 0.25;
/// A correlation must be this many standard errors from 0, as thousands of series may be tested.
const SIGNIFICANCE: f64 = 4.5;
/// The ratios of common stock splits. Any factor above the last is suspect too.
const SPLITS: [f64; 7] = [2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0];
/// The ratio of sizes that suggests another scale. Returns in percent are 100 times those as
/// fractions, and series on one scale differ by far less than this.
const OTHER_SCALE: f64 = 20.0;

pub fn warnings(audit: &Audit) -> Vec<Option<String>> {
    let sizes = ReturnSizes::of(audit.table);
    let links = correlations(audit.table, &sizes);
    let kind = other_kind(audit, &sizes).or_else(|| other_scale(audit, &sizes, &links));
    // Numbers of another kind jump about, and would only repeat that finding.
    let jumps = kind.is_none().then(|| jumps(audit, &sizes)).flatten();
    vec![kind, jumps, rows_out(audit, &links)]
}

/// Calls `visit` with each row, the target last.
fn each_row(table: &Table, mut visit: impl FnMut(&[f64])) {
    let mut cells = ndarray::Array1::zeros(table.features().ncols() + 1);
    for (x, y) in table.iter() {
        cells.slice_mut(ndarray::s![..-1]).assign(&x);
        cells[x.len()] = y;
        visit(cells.as_slice().expect("a new array is contiguous"));
    }
}

/// Statistics of the returns, with an entry for each series.
struct ReturnSizes {
    mean: Vec<f64>,
    /// The mean absolute return.
    usual: Vec<f64>,
    least: Vec<f64>,
    greatest: Vec<f64>,
}

impl ReturnSizes {
    fn of(table: &Table) -> Self {
        let [mut mean, mut usual, mut least, mut greatest] =
            [0.0, 0.0, f64::INFINITY, f64::NEG_INFINITY]
                .map(|it| vec![it; table.features().ncols() + 1]);
        let share = 1.0 / f64::from(table.rounds());
        each_row(table, |row| {
            for (&r, mean, usual, least, greatest) in
                izip!(row, &mut mean, &mut usual, &mut least, &mut greatest)
            {
                let cut = r.clamp(-LARGEST_USUAL, LARGEST_USUAL);
                (*mean, *usual) = (*mean + share * cut, *usual + share * cut.abs());
                (*least, *greatest) = (least.min(r), greatest.max(r));
            }
        });
        Self { mean, usual, least, greatest }
    }
}

/// Each series' correlation with the sum of all the others: in their previous row, in its own, and
/// in their next.
fn correlations(table: &Table, sizes: &ReturnSizes) -> Vec<[f64; 3]> {
    let scales = sizes.usual.iter().map(|usual| 1.0 / usual.max(1e-300)).collect_vec();
    let [
        mut own,
        mut own_before,
        mut previous,
        mut same,
        mut next,
        mut own_squares,
        mut rest_squares,
    ] = [(); 7].map(|()| vec![0.0; scales.len()]);
    let mut total_before = 0.0;
    each_row(table, |row| {
        for (own, r, mean, scale) in izip!(&mut own, row, &sizes.mean, &scales) {
            *own = ((r - mean) * scale).clamp(-CLIP, CLIP);
        }
        let total = ndarray::aview1(&own).sum();
        for (&z, &before, previous, next) in izip!(&own, &own_before, &mut previous, &mut next) {
            *previous += z * (total_before - before);
            *next += before * (total - z);
        }
        for (&z, same, own_squares, rest_squares) in
            izip!(&own, &mut same, &mut own_squares, &mut rest_squares)
        {
            *same += z * (total - z);
            *own_squares += z * z;
            *rest_squares += (total - z) * (total - z);
        }
        total_before = total;
        std::mem::swap(&mut own, &mut own_before);
    });
    let of_series = |at: usize| {
        [previous[at], same[at], next[at]]
            .map(|sum| sum / (own_squares[at] * rest_squares[at]).sqrt())
    };
    (0..scales.len()).map(of_series).collect()
}

/// Warns of series that are shifted by a row. Such a series moves with the others' previous or next
/// row more than with the same row.
fn rows_out(audit: &Audit, correlations: &[[f64; 3]]) -> Option<String> {
    let least = SIGNIFICANCE / f64::from(audit.table.rounds()).sqrt();
    let finding = |(at, &[previous, same, next]): (usize, &[f64; 3])| {
        let (beside, side) = if previous > next { (previous, "late") } else { (next, "early") };
        (beside > least && beside > same + SHIFT_MARGIN).then(|| {
            let name = audit.name(at);
            format!("{name} looks a row {side} (correlation {beside:.2} a row away, {same:.2} on its own)")
        })
    };
    // The target, which is last, matters most.
    let findings = listed(correlations.iter().enumerate().rev().filter_map(finding))?;
    Some(format!(
        "beside the other series, {findings}, starting {}; correct the dates, or to leave an asset \
         out, set exclude = its name",
        audit.when(0)
    ))
}

/// Warns of jumps that look like a split or a change of unit. Either moves a price by a round
/// factor, give or take an ordinary return.
fn jumps(audit: &Audit, sizes: &ReturnSizes) -> Option<String> {
    let of_series = |at: usize| {
        let (series, usual) = (audit.series(at), sizes.usual[at]);
        series.iter().enumerate().find_map(|(round, &r)| {
            let factor = (1.0 + r).max(1.0 / (1.0 + r));
            // The jump itself is left out of what is usual, which matters in a short series.
            let rounds = series.len() as f64;
            let usual = (usual * rounds - r.abs().min(LARGEST_USUAL)) / (rounds - 1.0);
            let is_near = |split: &f64| {
                (factor / split - 1.0).abs() < (2.5 * usual).clamp(0.01, 0.03 * (split - 1.0))
            };
            let is_suspect = factor > SPLITS[SPLITS.len() - 1] || SPLITS.iter().any(is_near);
            (is_suspect && factor.ln() > 12.0 * usual.min(0.1)).then(|| {
                let verb = if r > 0.0 { "rises" } else { "falls" };
                format!(
                    "{} {verb} by a factor of {factor:.1} {}",
                    audit.name(at),
                    audit.when(round)
                )
            })
        })
    };
    let has_large = |&at: &usize| sizes.least[at] < -0.45 || sizes.greatest[at] > 0.9;
    let findings = listed((0..sizes.usual.len()).filter(has_large).filter_map(of_series))?;
    Some(format!(
        "{findings}, as after a split or a change of unit; use adjusted prices, or to leave an asset \
         out, set exclude = its name"
    ))
}

/// Warns if the values look like another kind than was declared. Prices that were declared as
/// returns have no loss, and relatives that were declared as prices spring back.
fn other_kind(audit: &Audit, sizes: &ReturnSizes) -> Option<String> {
    let (rounds, all) = (audit.table.rounds(), 0..sizes.usual.len());
    let (suspects, claim, remedy): (Vec<usize>, _, _) = match audit.values {
        ValueKind::Prices => (
            all.clone().filter(|&at| rounds >= 10 && springs_back(audit, at)).collect(),
            "spring back after every move, as relatives do and prices do not",
            "if they are each price over the one before, set values = \"relatives\"",
        ),
        _ => {
            // Cash has no loss either, but its returns are small.
            let least = if audit.values == ValueKind::Percent { 0.005 } else { 0.2 };
            (
                all.clone().filter(|&at| sizes.least[at] > least).collect(),
                "have large gains and no loss",
                "if they are prices or relatives, set values = \"prices\" or \"relatives\"",
            )
        }
    };
    // Among many short series, one may look so by chance.
    let fewest = if audit.values == ValueKind::Percent { 10 } else { 2 };
    let is_sure = rounds >= 50 || (rounds >= fewest && 2 * suspects.len() > all.len());
    let names = listed(suspects.into_iter().rev().filter(|_| is_sure).map(|at| audit.name(at)))?;
    Some(format!("the values of {names} {claim}; {remedy}"))
}

/// Whether a series' levels look independent, and not like a random walk. Von Neumann's ratio of
/// the squared changes to the levels' variance is 2 for independent levels, and about 6/T for a
/// price. The first rounds are enough to tell.
fn springs_back(audit: &Audit, at: usize) -> bool {
    let series = audit.series(at);
    let changes = series.iter().skip_while(|&&r| r == 0.0).take(128).map(|&r| 2.0 * r / (2.0 + r));
    let (mut level, [mut sum, mut squares, mut moves, mut count]) = (0.0, [0.0; 4]);
    let mut largest = 0.0_f64;
    for change in changes {
        level += change;
        (sum, squares, count) = (sum + level, squares + level * level, count + 1.0);
        (moves, largest) = (moves + change * change, largest.max(change * change));
    }
    // An asset that was listed lately has too few returns to tell.
    let is_long_enough = count >= 50_f64.min(series.len() as f64 / 2.0);
    // One wrong price springs back too, and is a jump.
    is_long_enough && moves > 1.3 * (squares - sum * sum / count) && largest < 0.3 * moves
}

/// Warns of percent that was declared as fractions, or the reverse, in all series or in some.
fn other_scale(audit: &Audit, sizes: &ReturnSizes, correlations: &[[f64; 3]]) -> Option<String> {
    if !matches!(audit.values, ValueKind::Returns | ValueKind::Percent) || audit.table.rounds() < 5
    {
        return None;
    }
    let target = sizes.usual.len() - 1;
    let usual = median(sizes.usual[..target].iter().copied());
    // No market's typical asset moves by this much in every round.
    let greatest = match audit.table.calendar().periods() {
        Some(252.0..) => 0.1,
        Some(..=4.0) => LARGEST_USUAL * 0.9,
        _ => 0.2,
    };
    let whole = |claim, remedy| {
        let name = audit.name(target);
        Some(format!("the assets and {name} {claim} {:.2}% in a round; {remedy}", 100.0 * usual))
    };
    match (audit.values, usual.min(sizes.usual[target]), usual.max(sizes.usual[target])) {
        (ValueKind::Returns, both, _) if both > greatest => {
            return whole("move by as much as", "if they are in percent, set values = \"percent\"");
        }
        (ValueKind::Percent, _, both) if 0.0 < both && both < 3e-4 => {
            return whole(
                "move by as little as",
                "if they are fractions, set values = \"returns\"",
            );
        }
        _ => {}
    }
    // Cash is far quieter than stocks too, but does not move with them.
    let finding = |at: usize| {
        let (own, moves_along) = (sizes.usual[at], correlations[at][1] > 0.3 || at == target);
        let is_large = own > OTHER_SCALE * usual && usual > 0.0 && (own > greatest || moves_along);
        let is_small = 2.0 * OTHER_SCALE * own < usual && own > 0.0 && moves_along;
        (is_large || is_small).then(|| format!("{} moves by {:.2}%", audit.name(at), 100.0 * own))
    };
    Some(format!(
        "{} in a round, where the typical asset moves by {:.2}%, as if one were in percent and the \
         other not; give all series the scale that `values` declares",
        listed((0..=target).rev().filter_map(finding))?,
        100.0 * usual
    ))
}
