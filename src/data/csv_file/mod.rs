//! Reads CSV files of prices, returns or features, in the layouts that people have them in.
//! `spec::loading` calls it.
//!
//! Each file becomes a [`SeriesPanel`] of named series with gaps. The panels are joined by date, their
//! gaps are dealt with, and only then do prices become returns.

mod calendars;
mod cells;
mod column_names;
mod file;
mod gaps;
mod header;
mod holdings;
mod layout;
mod long;
mod numbers;
mod options;
mod panel;
mod reading;
mod wide;

use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use self::calendars::CalendarMismatch;
use self::file::CsvFile;
pub use self::holdings::Holdings;
use self::layout::FileRole;
pub use self::numbers::DecimalMark;
pub use self::options::{CsvOptions, GapPolicy};
use self::panel::SeriesPanel;
use super::{Labels, Table, Universe, text_file};
use crate::error::{Error, Result};
use crate::limits;

const EXTENSIONS: [&str; 3] = ["csv", "tsv", "txt"];

/// A table, and one line on what was read to make it.
#[derive(Debug)]
pub struct CsvData {
    pub table: Table,
    pub summary: String,
    pub warnings: Vec<String>,
}

/// Reads files and folders of them, and the target's own file if it has one. If `labels` is given,
/// the targets are the codes that it assigns.
pub fn read(
    paths: &[PathBuf],
    target_path: Option<&Path>,
    options: &CsvOptions,
    mut labels: Option<&mut Labels>,
) -> Result<CsvData> {
    let mut files = files_in(paths)?;
    files.retain(|file| !target_path.is_some_and(|own| is_same_file(file, own)));
    let role =
        if files.len() == 1 && target_path.is_none() { FileRole::Alone } else { FileRole::Member };
    let files = files
        .iter()
        .map(|path| (&**path, role))
        .chain(target_path.map(|path| (path, FileRole::Target)))
        .collect_vec();
    let subject = paths.iter().map(|path| path.display()).take(3).join(", ");
    let in_all = |cause: String| Error::Input(format!("{subject}: {cause}"));

    let sizes = files.iter().filter_map(|(path, _)| Some(fs::metadata(path).ok()?.len()));
    if sizes.sum::<u64>() > limits::DATA_FILE_BYTES {
        return Err(in_all(format!(
            "the data are past the limit of {} MiB",
            limits::DATA_FILE_BYTES >> 20
        )));
    }
    let (mut panels, mut cells) = (Vec::new(), 0);
    for (path, role) in files {
        let text = &text_file::read(path, limits::DATA_FILE_BYTES)?;
        let panel = CsvFile::new(path, text).read(options, role, labels.as_deref_mut())?;
        cells += panel.rows * panel.series.len();
        limits::check_cells(cells, 1).map_err(in_all)?;
        panels.push((path, panel));
    }
    SeriesPanel::join(panels).and_then(|panel| finish(panel, options)).map_err(in_all)
}

fn finish(mut panel: SeriesPanel, options: &CsvOptions) -> Result<CsvData, String> {
    panel.arrange(options)?;
    if panel.times.is_some() {
        panel.skip_holidays();
    }
    if options.target.is_none() {
        panel.add_still_target(options.values);
    }
    let day_out = match calendars::mismatch(&panel) {
        Some(CalendarMismatch::NoCommonDate(cause)) => return Err(cause),
        // Markets do differ by a weekday, so a user who has chosen a remedy is only warned.
        Some(CalendarMismatch::DayOut(cause))
            if options.missing.is_empty() && options.from.or(options.to).is_none() =>
        {
            return Err(cause);
        }
        Some(CalendarMismatch::DayOut(cause)) => Some(cause),
        None => None,
    };
    // A price that is held may come from before the first date that is wanted.
    if options.missing.first() == Some(&GapPolicy::Hold) {
        GapPolicy::Hold.apply(&mut panel, options);
    }
    panel.keep_dates(options.from, options.to)?;
    options.missing.iter().for_each(|remedy| remedy.apply(&mut panel, options));
    gaps::refuse(&panel, options)?;
    let universe = (options.has_universe() && panel.rows > 0)
        .then(|| gaps::universe(&panel, options.values))
        .transpose()?;
    panel.repairs.extend(universe.as_ref().map(Universe::summary));

    let idle_field = options.field.as_ref().filter(|_| !panel.has_fields).map(|field| {
        format!("field = {field:?} has no effect, as each column is a series of its own; remove it")
    });
    let delisted = gaps::delisted(&panel);
    let doubts = [
        day_out,
        gaps::mostly_filled(&panel),
        gaps::warn_of_delisted(&panel, &delisted),
        idle_field,
    ];
    Ok(CsvData {
        warnings: std::mem::take(&mut panel.warnings)
            .into_iter()
            .chain(doubts.into_iter().flatten())
            .collect(),
        summary: panel.summary(options.values),
        table: panel.into_table(options.values)?.with_delisted(delisted).with_universe(universe),
    })
}

/// Replaces each folder in `paths` by the data files in it, in the order of their names.
fn files_in(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let is_table = |path: &PathBuf| {
        let is_hidden =
            path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
        let has_extension =
            |known| path.extension().is_some_and(|own| own.eq_ignore_ascii_case(known));
        !is_hidden && EXTENSIONS.into_iter().any(has_extension)
    };
    let list = |path: &PathBuf| {
        if !path.is_dir() {
            return Ok(vec![path.clone()]);
        }
        let entries = fs::read_dir(path)
            .and_then(|entries| entries.map_ok(|entry| entry.path()).try_collect());
        let entries: Vec<PathBuf> = entries.map_err(|cause| Error::unreadable(path, cause))?;
        let tables = entries.into_iter().filter(is_table).sorted_unstable().collect_vec();
        if tables.is_empty() {
            Err(Error::unreadable(path, "it has no .csv, .tsv or .txt file"))
        } else {
            Ok(tables)
        }
    };
    paths.iter().map(list).flatten_ok().collect()
}

fn is_same_file(a: &Path, b: &Path) -> bool {
    matches!([a, b].map(fs::canonicalize), [Ok(a), Ok(b)] if a == b)
}

/// The files that [`read`] would open, as far as they can be listed.
pub fn files_read(paths: &[PathBuf]) -> Vec<PathBuf> {
    files_in(paths).unwrap_or_default()
}

#[cfg(test)]
mod properties;
#[cfg(test)]
pub mod tests;
