//! Detects from their values, and so in any language, that columns of prices are the open, high,
//! low and close of one asset. `csv_file::wide` calls it.

use itertools::{Itertools, iproduct};

/// A file of one asset has no more columns of numbers than this.
pub const MOST_FIELDS: usize = 12;
/// The widest range from low to high, in moves from close to close. A day's range is about two
/// moves, and the distance between two assets is many.
const WIDEST_RANGE: f64 = 4.0;

/// The names of the high, of two or more columns that always lie within the range, and of the low;
/// `None` if there are no such columns. A gap is NaN.
pub fn fields_of_one_asset<'a>(columns: &[(&'a str, &[f64])]) -> Option<Vec<&'a str>> {
    if columns.len() > MOST_FIELDS {
        return None;
    }
    let never_below = |a: usize, b: usize| {
        columns[a].1.iter().zip(columns[b].1).all(|(a, b)| a >= b || (a - b).is_nan())
    };
    let filled = (0..columns.len()).filter(|&at| columns[at].1.iter().any(|value| !value.is_nan()));
    let is_above = iproduct!(filled.clone(), filled.clone())
        .filter(|&(a, b)| a != b && never_below(a, b))
        .collect_vec();
    is_above.iter().find_map(|&(high, low)| {
        let is_between =
            |&at: &usize| is_above.contains(&(high, at)) && is_above.contains(&(at, low));
        let between = filled.clone().filter(is_between).collect_vec();
        let [&inner, _, ..] = between.iter().collect_vec()[..] else { return None };
        let [highs, lows, inner] = [high, low, inner].map(|at| columns[at].1);
        let range = mean_distance(highs.iter().zip(lows));
        // Several assets that were all rebased to 100 start with no range.
        let is_one_asset = highs[0] > lows[0]
            && range < WIDEST_RANGE * mean_distance(inner.iter().tuple_windows());
        let names = [high].into_iter().chain(between).chain([low]).map(|at| columns[at].0);
        is_one_asset.then(|| names.collect())
    })
}

/// The mean size of the pairs' log ratios; NaN if there is no whole pair.
fn mean_distance<'a>(pairs: impl Iterator<Item = (&'a f64, &'a f64)>) -> f64 {
    let distances = pairs.map(|(a, b)| (a / b).ln().abs()).filter(|distance| !distance.is_nan());
    let (sum, count) = distances.fold((0.0, 0.0), |(sum, count), it| (sum + it, count + 1.0));
    sum / count
}
