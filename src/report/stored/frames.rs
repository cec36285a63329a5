//! Reads a finished run's tables column by column, for a program to analyse. The library's users
//! call it, and so does `job` for a run that had finished before it was resumed.

use std::path::Path;

use super::ReadError;
use super::parquet::ParquetTable;
use crate::error::{Error, Result};
use crate::named::Named;
use crate::report::tables::{Column, Frame, TextCodes};
use crate::report::{OutputFile, escape_formula};

/// The number of fixed columns in `weight-history.csv`. The rest are named after the user's assets.
const OWN_COLUMNS_OF_HISTORY: usize = 4;

/// Reads every table in the folder of a finished run, `results` first.
/// [`Sweep::run_into`](crate::Sweep::run_into) has an example.
///
/// # Errors
///
/// [`Error::Input`] if there is no such run, or a table is not as it was written.
pub fn read_tables(folder: &Path) -> Result<Vec<Frame>> {
    let has = |output: OutputFile| folder.join(output.name()).exists();
    let read = |&output: &OutputFile| {
        let (name, extension) = output.name().split_once('.')?;
        let is_expected = output == OutputFile::Results && !has(OutputFile::ResultsInParquet);
        let (path, is_table) =
            (folder.join(output.name()), ["csv", "parquet"].contains(&extension));
        (is_table && (is_expected || has(output))).then(|| {
            let columns = match ParquetTable::is_at(&path) {
                true => {
                    ParquetTable::open(&path).and_then(|it| it.read(0..it.groups(), usize::MAX))
                }
                false => read_csv(&path, output),
            };
            Ok(Frame { name, columns: columns.map_err(|cause| Error::unreadable(&path, cause))? })
        })
    };
    OutputFile::ALL.iter().filter_map(read).collect()
}

fn read_csv(path: &Path, output: OutputFile) -> Result<Vec<(String, Column)>, ReadError> {
    let mut reader = csv::ReaderBuilder::new().buffer_capacity(1 << 18).from_path(path)?;
    let empty = |(at, name): (usize, &str)| {
        let is_asset = output == OutputFile::History && at >= OWN_COLUMNS_OF_HISTORY;
        let column = if is_asset { Column::Numbers(Vec::new()) } else { Column::named(name) };
        (as_given(name).into(), column)
    };
    let mut columns: Vec<(String, Column)> =
        reader.headers()?.iter().enumerate().map(empty).collect();
    let mut known = vec![TextCodes::default(); columns.len()];
    let mut row = csv::StringRecord::new();
    while reader.read_record(&mut row)? {
        for (((_, column), known), cell) in columns.iter_mut().zip(&mut known).zip(&row) {
            match column {
                Column::Counts(counts) => counts.push(cell.parse()?),
                Column::Numbers(numbers) => {
                    numbers.push(if cell.is_empty() { f64::NAN } else { cell.parse()? })
                }
                Column::Texts(texts, codes) => known.push(texts, codes, as_given(cell)),
            }
        }
    }
    Ok(columns)
}

/// A cell's text without the apostrophe that `escape_formula` added to keep it from being a formula.
pub(super) fn as_given(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|text| escape_formula(text) == cell).unwrap_or(cell)
}
