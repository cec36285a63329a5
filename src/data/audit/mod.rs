//! Warns about data that were read without error, but may not be what their user thinks.
//! `spec::loading` runs the audit.
//!
//! Each check is one function. It goes by the values and not by names, takes time linear in the
//! table, and gives at most one line however many series it concerns.
//! `docs/reference/data-files.md` lists them.

mod examples;
mod fields;
mod returns;

use itertools::Itertools;
use ndarray::ArrayView1;

pub use self::fields::{MOST_FIELDS, fields_of_one_asset};
use super::{Table, ValueKind};

/// The most findings that a warning lists. It counts the rest.
const MOST_LISTED: usize = 4;

/// A table to check, and what the spec declares about it.
pub struct Audit<'a> {
    pub table: &'a Table,
    /// The target's name.
    pub target: &'a str,
    /// The declared kind of the numbers. Unless they are features, the table holds returns.
    pub values: ValueKind,
    /// Whether the targets are classes, and the rows are played in their order.
    pub has_labels_in_order: bool,
}

impl Audit<'_> {
    pub fn warnings(&self) -> Vec<String> {
        let of_kind = match self.values {
            ValueKind::Features => vec![examples::identifiers(self), examples::sorted_labels(self)],
            _ => returns::warnings(self),
        };
        [self.twin_of_target()].into_iter().chain(of_kind).flatten().collect()
    }

    fn twin_of_target(&self) -> Option<String> {
        let table = self.table;
        let twin = table.features().columns().into_iter().position(|it| it == table.targets());
        let name = self.name(twin.filter(|_| table.rounds() > 2)?);
        Some(format!(
            "{name} is the same as the target; unless that is meant, set exclude = {name}"
        ))
    }

    /// The series at position `at`. The features come first, and then the target.
    fn series(&self, at: usize) -> ArrayView1<'_, f64> {
        let features = self.table.features();
        if at < features.ncols() {
            features.index_axis_move(ndarray::Axis(1), at)
        } else {
            self.table.targets()
        }
    }

    /// A series' name, in quotes.
    fn name(&self, at: usize) -> String {
        match self.table.names().get(at) {
            Some(name) => format!("{name:?}"),
            None if at == self.table.features().ncols() => format!("{:?}", self.target),
            None => format!("\"x{at}\""),
        }
    }

    /// Names a round, as in "on 2024-01-31" or, without dates, "in round 7".
    fn when(&self, round: usize) -> String {
        match self.table.calendar().text(round as u32) {
            date if date.is_empty() => format!("in round {}", round + 1),
            date => format!("on {date}"),
        }
    }
}

/// The first findings, and a count of the rest; `None` if there are none.
pub fn listed(findings: impl IntoIterator<Item = String>) -> Option<String> {
    let mut findings = findings.into_iter();
    let first = findings.by_ref().take(MOST_LISTED).join(", ");
    match findings.count() {
        0 => Some(first).filter(|first| !first.is_empty()),
        rest => Some(format!("{first} and {rest} more")),
    }
}

fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values = values.collect_vec();
    let middle = values.len() / 2;
    if values.is_empty() {
        f64::NAN
    } else {
        *values.select_nth_unstable_by(middle, f64::total_cmp).1
    }
}

#[cfg(test)]
mod tests;
