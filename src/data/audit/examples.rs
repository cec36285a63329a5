//! Checks a table of features and targets for identifier columns and sorted labels.
//! `Audit::warnings` calls it.

use std::collections::HashSet;

use ndarray::{ArrayView1, Axis};

use super::{Audit, listed, median};

/// Fewer rows could be distinct, or sorted, by chance.
const LEAST_ROWS: usize = 20;
/// A feature this many times the median feature's size dominates ‖x‖.
const SWAMPING: f64 = 30.0;

/// Warns of columns that look like identifiers. An identifier is a distinct whole number for each
/// row, far larger than the other features, and says nothing about the target or else merely counts
/// the rows.
pub fn identifiers(audit: &Audit) -> Option<String> {
    let (features, targets) = (audit.table.features(), audit.table.targets());
    let is_distinct = |column: ArrayView1<f64>| {
        let (mut seen, mut repeats) = (HashSet::new(), 0);
        column.iter().all(|value| {
            repeats += usize::from(!seen.insert(value.to_bits()));
            value.fract() == 0.0 && 20 * repeats <= seen.len() + LEAST_ROWS
        })
    };
    let columns =
        features.columns().into_iter().enumerate().filter(|_| targets.len() >= LEAST_ROWS);
    let candidates: Vec<usize> =
        columns.filter_map(|(at, it)| is_distinct(it).then_some(at)).collect();
    candidates.first()?;

    let mut sizes = vec![0.0; features.ncols()];
    for row in features.axis_iter(Axis(0)) {
        sizes.iter_mut().zip(row).for_each(|(size, value)| *size += value.abs());
    }
    let others = (0..sizes.len()).filter(|at| candidates.binary_search(at).is_err());
    let usual = median(others.map(|at| sizes[at]));
    let is_identifier = |&at: &usize| {
        let column = features.column(at);
        let counts_rows = column.windows(2).into_iter().all(|pair| pair[1] == pair[0] + 1.0);
        let is_idle = correlation(column, targets).abs() < 3.0 / (targets.len() as f64).sqrt();
        sizes[at] > SWAMPING * usual && (counts_rows || is_idle)
    };
    let names = listed(candidates.into_iter().filter(is_identifier).map(|at| audit.name(at)))?;
    Some(format!(
        "{names} looks like an identifier, and swamps the other features; to leave it out, set exclude = {names}"
    ))
}

/// Warns if the rows look sorted by label. In a random order, the label changes in a share 2pq of
/// the rows, where p and q are the classes' shares.
pub fn sorted_labels(audit: &Audit) -> Option<String> {
    let labels = audit.table.targets();
    let rows = labels.len() as f64;
    let share = labels.iter().filter(|&&label| label > 0.0).count() as f64 / rows;
    let changes = labels.windows(2).into_iter().filter(|pair| pair[0] != pair[1]).count();
    let expected = 2.0 * share * (1.0 - share) * rows;
    (audit.has_labels_in_order && (changes as f64) < expected / 8.0).then(|| {
        format!(
            "the rows look sorted by {:?}, whose changes number {changes} where a random order has \
             about {expected:.0}, so a learner and any held-out rows see one class at a time; unless \
             the order is meant, set shuffle = true",
            audit.target
        )
    })
}

fn correlation(a: ArrayView1<f64>, b: ArrayView1<f64>) -> f64 {
    let [a, b] = [a.view(), b.view()].map(|it| &it - it.mean().unwrap_or_default());
    a.dot(&b) / (a.dot(&a) * b.dot(&b)).sqrt().max(f64::MIN_POSITIVE)
}
