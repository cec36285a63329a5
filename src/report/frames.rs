//! A finished run's tables, column by column, for a program to analyse.

use std::collections::HashMap;
use std::path::Path;

use super::description::is_text;
use super::folder::Output;
use super::sheet::inert;
use crate::error::{Error, Result};
use crate::named::Named;

const COUNTS: [&str; 8] =
    ["setting", "seed", "round", "seeds", "diverged", "fold", "first_round", "last_round"];
/// Of `weight-history.csv`. The rest are named by the user's assets.
const OWN_COLUMNS_OF_HISTORY: usize = 4;

/// One of a run's CSV files.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Frame {
    /// The file's, without `.csv`.
    pub name: &'static str,
    /// With their names, in the file's order.
    pub columns: Vec<(String, Column)>,
}

/// The cells of one column.
#[derive(Clone, Debug, PartialEq)]
pub enum Column {
    /// Whole numbers that are never missing, such as `setting`.
    Counts(Vec<i64>),
    /// NaN stands for an empty cell.
    Numbers(Vec<f64>),
    /// The distinct texts, and for each row the position of its own.
    Texts(Vec<String>, Vec<u32>),
}

/// Reads every table in the folder of a finished run, `results` first. [`Sweep::run_into`](crate::Sweep::run_into)
/// has an example.
///
/// # Errors
///
/// [`Error::Input`] if there is no such run, or a table is not as it was written.
pub fn read_tables(folder: &Path) -> Result<Vec<Frame>> {
    let read = |&output: &Output| {
        let (name, path) = (output.name().strip_suffix(".csv")?, folder.join(output.name()));
        let frame = || {
            Ok(Frame {
                name,
                columns: read_columns(&path, output)
                    .map_err(|cause| Error::unreadable(&path, cause))?,
            })
        };
        (output == Output::Results || path.exists()).then(frame)
    };
    Output::ALL.iter().filter_map(read).collect()
}

fn read_columns(
    path: &Path,
    output: Output,
) -> Result<Vec<(String, Column)>, Box<dyn std::error::Error>> {
    let mut reader = csv::ReaderBuilder::new().buffer_capacity(1 << 18).from_path(path)?;
    let empty = |(at, name): (usize, &str)| {
        let column = match name {
            _ if output == Output::History && at >= OWN_COLUMNS_OF_HISTORY => {
                Column::Numbers(Vec::new())
            }
            _ if is_text(name) => Column::Texts(Vec::new(), Vec::new()),
            _ if COUNTS.contains(&name) => Column::Counts(Vec::new()),
            _ => Column::Numbers(Vec::new()),
        };
        (as_given(name).into(), column)
    };
    let mut columns: Vec<(String, Column)> =
        reader.headers()?.iter().enumerate().map(empty).collect();
    let mut known = vec![HashMap::<String, u32>::new(); columns.len()];
    let mut row = csv::StringRecord::new();
    while reader.read_record(&mut row)? {
        for (((_, column), known), cell) in columns.iter_mut().zip(&mut known).zip(&row) {
            match column {
                Column::Counts(counts) => counts.push(cell.parse()?),
                Column::Numbers(numbers) => {
                    numbers.push(if cell.is_empty() { f64::NAN } else { cell.parse()? })
                }
                Column::Texts(texts, codes) => {
                    let cell = as_given(cell);
                    // Most cells repeat the one above.
                    let above = codes.last().copied().filter(|&code| texts[code as usize] == cell);
                    codes.push(above.unwrap_or_else(|| {
                        *known.entry(cell.into()).or_insert_with(|| {
                            texts.push(cell.into());
                            texts.len() as u32 - 1
                        })
                    }));
                }
            }
        }
    }
    Ok(columns)
}

/// Without the apostrophe that kept it from being a formula.
fn as_given(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|text| inert(text) == cell).unwrap_or(cell)
}
