//! Writing a stored run's figures and page. They can always be made again from its tables.

use std::fs;
use std::io;
use std::path::Path;

use askama::Template;

use super::folder::{Output, write_durably};
use super::page::{self, Page, Picture};
use super::plots::{self, Selection};
use super::stored::StoredRun;
use crate::error::{Error, Result};
use crate::named::Named;

const FIGURES: &str = "figures";
/// Lists the files that were drawn, so that only those are ever removed.
const INDEX: &str = ".drawn";

/// Returns a warning for each declared figure that had nothing to show.
pub fn publish(run: &StoredRun) -> Result<Vec<String>> {
    let plots = plots::plots_for(&run.spec);
    let selections: Vec<Selection> =
        plots.iter().map(|plot| Selection::new(plot, &run.spec)).collect();
    let mut settings = page::listed_settings(run);
    settings.extend(selections.iter().flat_map(Selection::settings));
    let rows = run.rows(&settings)?;

    let (mut charts, mut warnings) = (plots::decision::charts(run)?, Vec::new());
    for (plot, selection) in plots.iter().zip(&selections) {
        match plots::arrange(plot, selection, run, &rows) {
            Some(chart) => charts.push((plot.name.as_str(), chart)),
            None if run.spec.plots.is_empty() => {}
            None => warnings.push(format!("the figure {} has no values to show", plot.name)),
        }
    }

    let folder = run.folder.join(FIGURES);
    remove_figures(&run.folder)?;
    if !charts.is_empty() {
        fs::create_dir_all(&folder).map_err(|cause| Error::unwritable(&folder, cause))?;
        let index: String =
            charts.iter().map(|(name, _)| format!("{name}.svg\n{name}.png\n")).collect();
        write_durably(&folder.join(INDEX), index.as_bytes())?;
    }
    let draw = |(name, chart): &(&str, _)| {
        let images = plots::draw(chart)
            .map_err(|cause| Error::unwritable(&folder, io::Error::other(cause)))?;
        write_durably(&folder.join(format!("{name}.svg")), images.svg.as_bytes())?;
        write_durably(&folder.join(format!("{name}.png")), &images.png)?;
        Ok(Picture::new(name, chart, &images.svg))
    };
    let page = Page::new(run, &rows, charts.iter().map(draw).collect::<Result<_>>()?)?;
    let path = run.folder.join(Output::Page.name());
    write_durably(
        &path,
        page.render().map_err(|cause| Error::unwritable(&path, cause.into_io_error()))?.as_bytes(),
    )?;
    Ok(warnings)
}

/// Removes the figures that an earlier report drew in a run's folder.
pub fn remove_figures(run_folder: &Path) -> Result<()> {
    let folder = run_folder.join(FIGURES);
    let index = fs::read_to_string(folder.join(INDEX)).unwrap_or_default();
    let names = index.lines().chain([INDEX]).filter_map(|name| Path::new(name).file_name());
    for path in names.map(|name| folder.join(name)).filter(|path| path.exists()) {
        fs::remove_file(&path).map_err(|cause| Error::unwritable(&path, cause))?;
    }
    Ok(())
}
