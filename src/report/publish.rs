//! Writes a stored run's figures and page, which can always be made again from its tables.
//! `job::writer` calls it at the end of a run, and `regretta report` at any later time.

use std::fs;
use std::io;

use askama::Template;
use rayon::ThreadPool;
use rayon::prelude::*;

use super::OutputFile;
use super::folder::{FIGURES, INDEX, remove_figures, write_durably};
use super::page::{self, Page, PageFigure};
use super::plots::{self, PlotSettings};
use super::shown::ShownSettings;
use super::stored::StoredRun;
use crate::analysis::Watchlist;
use crate::error::{Error, Result};
use crate::named::Named;
use crate::spec::Spec;

/// The settings that the page and the plots will show, as far as that is known before the run.
pub fn watchlist(spec: &Spec) -> Watchlist {
    let mut watchlist: Watchlist = page::all_if_few(spec).map(|setting| (setting, false)).collect();
    for plot in plots::plots_for(spec) {
        let selection = PlotSettings::new(&plot, spec);
        selection
            .settings()
            .for_each(|it| *watchlist.entry(it).or_default() |= selection.is_of_curves);
    }
    watchlist
}

/// Writes the figures and the page, reading the values from the tables if `readings` is `None`.
/// Returns a warning for each figure that lacks what it should show.
pub fn publish(
    run: &StoredRun,
    values: Option<ShownSettings>,
    pool: &ThreadPool,
) -> Result<Vec<String>> {
    let shown = || watchlist(&run.spec).into_keys().chain(page::listed_settings(run)).collect();
    let values = values.map_or_else(|| run.shown(&shown()), Ok)?;

    let plots = plots::plots_for(&run.spec);
    let (mut charts, mut warnings) = (plots::decision::charts(run)?, Vec::new());
    for plot in &plots {
        let selection = PlotSettings::new(plot, &run.spec);
        let (wanted, found) = (selection.settings().count(), selection.found_in(&values).count());
        if found < wanted {
            warnings.push(format!(
                "the figure {} lacks {} of its {wanted} settings, as `keep` left their rows out; \
                 declare it in the spec, and run that again",
                plot.name,
                wanted - found
            ));
        }
        match plots::arrange(plot, &selection, run, &values) {
            Some(chart) => charts.push((plot.name.as_str(), chart)),
            None if run.spec.plots.is_empty() || found < wanted => {}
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
    let draw_svg = |(name, chart): &(&str, _)| {
        let svg = plots::svg(chart);
        write_durably(&folder.join(format!("{name}.svg")), svg.as_bytes())?;
        Ok(PageFigure::new(name, chart, &svg))
    };
    let draw_png = |(name, chart): &(&str, _)| {
        let png = plots::png(chart)
            .map_err(|cause| Error::unwritable(&folder, io::Error::other(cause)))?;
        write_durably(&folder.join(format!("{name}.png")), &png)
    };
    let pictures = charts.iter().map(draw_svg).collect::<Result<_>>()?;
    pool.install(|| charts.par_iter().try_for_each(draw_png))?;
    let page = Page::new(run, &values, pictures)?;
    let path = run.folder.join(OutputFile::Page.name());
    write_durably(
        &path,
        page.render().map_err(|cause| Error::unwritable(&path, cause.into_io_error()))?.as_bytes(),
    )?;
    Ok(warnings)
}
