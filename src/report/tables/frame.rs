//! A frame is a whole table in memory, as columns. A run builds frames from its blocks and rows,
//! and `stored` reads them from a finished run's files.

use std::collections::HashMap;

use super::{Cell, Row, TableBlock, TableColumn};
use crate::learner::Part;
use crate::named::Named;
use crate::values::Values;

/// The columns, in any table, that hold whole numbers and are never empty.
const COUNTS: [&str; 9] = [
    "setting",
    "seed",
    "round",
    "seeds",
    "diverged",
    "fold",
    "first_round",
    "last_round",
    "first_setting",
];

/// One of a run's tables.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Frame {
    /// The name of the table's file, without `.csv` or `.parquet`.
    pub name: &'static str,
    /// The columns with their names, in the file's order.
    pub columns: Vec<(String, Column)>,
}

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

impl Frame {
    pub(crate) fn of_block(TableBlock { table, rows, columns }: TableBlock) -> Self {
        let columns = columns.into_iter().map(|(name, cells)| (name, Column::of(cells, rows)));
        Self { name: table.stem(), columns: columns.collect() }
    }

    pub(crate) fn rows(&self) -> usize {
        self.columns.first().map_or(0, |(_, column)| column.len())
    }
}

impl Column {
    /// An empty column, of the type that a column of this name has in every table.
    pub(crate) fn named(name: &str) -> Self {
        match name {
            _ if is_text(name) => Self::Texts(Vec::new(), Vec::new()),
            _ if COUNTS.contains(&name) => Self::Counts(Vec::new()),
            _ => Self::Numbers(Vec::new()),
        }
    }

    fn of(column: TableColumn, rows: usize) -> Self {
        match column {
            TableColumn::Counts(counts) => {
                Self::Counts(into_vec(counts, rows).into_iter().map(u64::cast_signed).collect())
            }
            TableColumn::Numbers(numbers) => Self::Numbers(into_vec(numbers, rows)),
            TableColumn::Texts(Values::Same(text)) => Self::Texts(vec![text.into()], vec![0; rows]),
            TableColumn::Texts(Values::Each(cells)) => {
                let (mut known, mut texts, mut codes) = (TextCodes::default(), vec![], vec![]);
                cells.into_iter().for_each(|cell| known.push(&mut texts, &mut codes, cell));
                Self::Texts(texts, codes)
            }
        }
    }

    fn len(&self) -> usize {
        match self {
            Self::Counts(counts) => counts.len(),
            Self::Numbers(numbers) => numbers.len(),
            Self::Texts(_, codes) => codes.len(),
        }
    }
}

fn into_vec<T: Copy>(values: Values<T>, rows: usize) -> Vec<T> {
    match values {
        Values::Same(value) => vec![value; rows],
        Values::Each(values) => values,
    }
}

/// Builds a frame a cell at a time, row after row.
pub struct FrameBuilder {
    frame: Frame,
    known: Vec<TextCodes>,
    cells: usize,
}

impl FrameBuilder {
    pub fn new(name: &'static str, header: &[impl AsRef<str>]) -> Self {
        let columns = header.iter().map(|it| (it.as_ref().into(), Column::named(it.as_ref())));
        let frame = Frame { name, columns: columns.collect() };
        Self { frame, known: vec![TextCodes::default(); header.len()], cells: 0 }
    }

    pub fn finish(self) -> Frame {
        self.frame
    }
}

impl Row for FrameBuilder {
    fn push(&mut self, cell: Cell) {
        let at = self.cells % self.known.len();
        let (_, column) = &mut self.frame.columns[at];
        // An asset or a rule's parameter may be named like a column of another type.
        match cell {
            Cell::Number(_) if self.cells == at => *column = Column::Numbers(Vec::new()),
            Cell::Text(_) if self.cells == at => *column = Column::Texts(Vec::new(), Vec::new()),
            _ => {}
        }
        match (column, cell) {
            (Column::Counts(counts), Cell::Count(count)) => counts.push(count.cast_signed()),
            (Column::Numbers(numbers), Cell::Count(count)) => numbers.push(count as f64),
            (Column::Numbers(numbers), Cell::Number(it)) => numbers.push(it.unwrap_or(f64::NAN)),
            (Column::Texts(texts, codes), Cell::Text(it)) => self.known[at].push(texts, codes, it),
            _ => unreachable!("all rows of a table have the same types of cell"),
        }
        self.cells += 1;
    }
}

/// The position of each distinct text in a [`Column::Texts`] that is being filled.
#[derive(Clone, Default)]
pub struct TextCodes(HashMap<String, u32>);

impl TextCodes {
    pub fn push(&mut self, texts: &mut Vec<String>, codes: &mut Vec<u32>, cell: &str) {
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
pub fn is_text(column: &str) -> bool {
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
