//! Defines a column of a stored table, which the CSV and Parquet readers in `stored` both fill.

use std::collections::HashMap;

use crate::learner::Part;
use crate::named::Named;

/// Why a table cannot be read.
pub type ReadError = Box<dyn std::error::Error>;

/// The cells of one column.
#[derive(Clone, Debug, PartialEq)]
pub enum Column {
    /// Whole numbers that are never missing, such as `setting`.
    Counts(Vec<i64>),
    /// NaN stands for an empty cell.
    Numbers(Vec<f64>),
    /// The distinct texts, and for each row the index of its text among them.
    Texts(Vec<String>, Vec<u32>),
}

/// The position of each distinct text in a [`Column::Texts`] that is being filled.
#[derive(Clone, Default)]
pub(super) struct TextCodes(HashMap<String, u32>);

impl TextCodes {
    pub(super) fn push(&mut self, texts: &mut Vec<String>, codes: &mut Vec<u32>, cell: &str) {
        // Most cells repeat the one above.
        let above = codes.last().copied().filter(|&code| texts[code as usize] == cell);
        codes.push(above.unwrap_or_else(|| {
            *self.0.entry(cell.into()).or_insert_with(|| {
                texts.push(cell.into());
                texts.len() as u32 - 1
            })
        }));
    }
}

/// Whether the column of this name, in any table, holds text.
pub(super) fn is_text(column: &str) -> bool {
    let of_settings =
        ["name", "algorithm", "engine", "status", "kind", "verdict", "growth", "scope"];
    let of_selection = [
        "strategy",
        "learner",
        "asset",
        "as_of",
        "date",
        "first_date",
        "last_date",
        "within_limit",
    ];
    of_settings.contains(&column)
        || ["metric", "parameter"].contains(&column)
        || of_selection.contains(&column)
        || Part::from_name(column).is_some()
}
