//! Holds consecutive rows of a table as named columns, in no file format yet. `TableBuilder` makes
//! these blocks, and the CSV and Parquet writers encode them.

use std::ops::Range;

use crate::report::OutputFile;
use crate::values::Values;

#[derive(Clone, Debug)]
pub enum TableColumn<'a> {
    Counts(Values<u64>),
    /// Numbers, in which NaN stands for an empty cell.
    Numbers(Values<f64>),
    Texts(Values<&'a str>),
}

impl TableColumn<'_> {
    pub fn is_constant(&self) -> bool {
        use Values::Same;
        matches!(self, Self::Counts(Same(_)) | Self::Numbers(Same(_)) | Self::Texts(Same(_)))
    }

    /// Whether a row's cell equals the one above it.
    pub fn repeats_in(&self, row: usize) -> bool {
        match self {
            Self::Counts(counts) => counts[row] == counts[row - 1],
            Self::Numbers(numbers) => same_bits(numbers[row], numbers[row - 1]),
            Self::Texts(texts) => texts[row] == texts[row - 1],
        }
    }

    /// Whether both columns are constant, and at the same value.
    pub fn is_same_constant(&self, other: &Self) -> bool {
        use Values::Same;
        match (self, other) {
            (Self::Counts(Same(own)), Self::Counts(Same(other))) => own == other,
            (Self::Numbers(Same(own)), Self::Numbers(Same(other))) => same_bits(*own, *other),
            (Self::Texts(Same(own)), Self::Texts(Same(other))) => own == other,
            _ => false,
        }
    }
}

/// Whether two cells are identical. Unlike `==`, this holds between two empty (NaN) cells.
fn same_bits(a: f64, b: f64) -> bool {
    a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan())
}

#[derive(Clone, Debug)]
pub struct TableBlock<'a> {
    pub table: OutputFile,
    pub rows: usize,
    pub columns: Vec<(String, TableColumn<'a>)>,
}

impl<'a> TableBlock<'a> {
    pub fn new(table: OutputFile, rows: usize) -> Self {
        Self { table, rows, columns: Vec::new() }
    }

    pub fn counts(&mut self, name: &str, values: Values<u64>) {
        self.columns.push((name.into(), TableColumn::Counts(values)));
    }

    pub fn numbers(&mut self, name: &str, values: Values<f64>) {
        self.columns.push((name.into(), TableColumn::Numbers(values)));
    }

    pub fn texts(&mut self, name: &str, values: Values<&'a str>) {
        self.columns.push((name.into(), TableColumn::Texts(values)));
    }

    pub fn names(&self) -> Vec<&str> {
        self.columns.iter().map(|(name, _)| name.as_str()).collect()
    }

    /// Adds some rows of another block of the table. A column is then constant exactly if all its
    /// values are equal, however they arrived.
    pub fn append(&mut self, other: &Self, range: Range<usize>) {
        use TableColumn::{Counts, Numbers, Texts};
        for ((_, own), (_, other)) in self.columns.iter_mut().zip(&other.columns) {
            let (rows, range) = (self.rows, range.clone());
            match (own, other) {
                (Counts(own), Counts(other)) => own.append(rows, other, range, |a, b| a == b),
                (Numbers(own), Numbers(other)) => own.append(rows, other, range, same_bits),
                (Texts(own), Texts(other)) => own.append(rows, other, range, |a, b| a == b),
                _ => unreachable!("all blocks of a table have the same columns"),
            }
        }
        self.rows += range.len();
    }
}
