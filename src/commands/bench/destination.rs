//! Writes a benchmark's results, which `suite` saves after every step. Each file is replaced whole,
//! so a benchmark that is killed leaves all that it had measured.

use std::fs;
use std::path::{Path, PathBuf};

use askama::Template;
use serde::Serialize;

use super::findings::BenchResults;
use super::page::BenchPage;
use super::plot::SpeedPlot;
use crate::error::{Error, Result};
use crate::report::write_durably;

const PAGE: &str = "report.html";
const TIMINGS: &str = "timings.csv";
const RUNS: &str = "runs.csv";
const FIGURES: &str = "figures";
/// The folder for the whole run that is being timed.
const SCRATCH: &str = "scratch";

/// Where a benchmark writes its results, as `--out` chose.
pub enum BenchOutput {
    Nowhere,
    /// A CSV file, for the engines' timings alone.
    Table(PathBuf),
    Folder(PathBuf),
}

impl BenchOutput {
    /// A path that ends in `.csv` is a table, and any other a folder. Nothing is ever overwritten.
    pub fn new(out: Option<&Path>) -> Result<Self> {
        let Some(out) = out else { return Ok(Self::Nowhere) };
        let is_table = out.extension().is_some_and(|end| end.eq_ignore_ascii_case("csv"));
        let taken = match is_table || out.is_file() {
            true => vec![out.to_owned()],
            false => [PAGE, TIMINGS, RUNS, FIGURES, SCRATCH].map(|name| out.join(name)).into(),
        };
        match taken.iter().find(|path| path.exists()) {
            Some(path) => {
                Err(Error::Input(format!("{} exists; choose another --out", path.display())))
            }
            None if is_table => Ok(Self::Table(out.into())),
            None => Ok(Self::Folder(out.into())),
        }
    }

    /// Where a whole run may be written, if there is such a place.
    pub(super) fn scratch(&self) -> Option<PathBuf> {
        if let Self::Folder(folder) = self { Some(folder.join(SCRATCH)) } else { None }
    }

    pub(super) fn save(&self, findings: &BenchResults) -> Result<()> {
        match self {
            Self::Nowhere => Ok(()),
            Self::Table(path) => write_csv(path, &findings.timings),
            Self::Folder(folder) => {
                make(folder)?;
                write_csv(&folder.join(TIMINGS), &findings.timings)?;
                write_csv(&folder.join(RUNS), &findings.runs)?;
                let path = folder.join(PAGE);
                let page = (BenchPage::new(findings).render())
                    .map_err(|cause| Error::unwritable(&path, cause.into_io_error()))?;
                write_durably(&path, page.as_bytes())
            }
        }
    }

    /// Draws a plot and writes its files, if there is a place for them.
    pub(super) fn save_plot(
        &self,
        draw: impl FnOnce() -> Result<SpeedPlot, String>,
    ) -> Result<Option<SpeedPlot>> {
        let Self::Folder(folder) = self else { return Ok(None) };
        let folder = folder.join(FIGURES);
        let plot =
            draw().map_err(|cause| Error::unwritable(&folder, std::io::Error::other(cause)))?;
        make(&folder)?;
        write_durably(&folder.join(format!("{}.svg", plot.name)), plot.svg.as_bytes())?;
        write_durably(&folder.join(format!("{}.png", plot.name)), &plot.png)?;
        Ok(Some(plot))
    }
}

fn make(folder: &Path) -> Result<()> {
    fs::create_dir_all(folder).map_err(|cause| Error::unwritable(folder, cause))
}

/// A table without rows gets no file.
fn write_csv(path: &Path, rows: &[impl Serialize]) -> Result<()> {
    if rows.is_empty() {
        return Ok(());
    }
    let mut writer = csv::Writer::from_writer(Vec::new());
    (rows.iter().try_for_each(|row| writer.serialize(row)))
        .map_err(|cause| Error::unwritable(path, cause))?;
    write_durably(path, &writer.into_inner().expect("a Vec accepts any bytes"))
}
