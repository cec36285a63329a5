//! Draws a run's figures and page, which can always be made again from its files. `job::writer`
//! calls it at the end of a run, and `regretta report` at any later time.

use std::collections::BTreeSet;
use std::path::Path;
use std::{fmt, fs, io};

use askama::Template;
use itertools::Itertools;
use rayon::ThreadPool;
use rayon::prelude::*;

use super::OutputFile;
use super::drawing::Drawing;
use super::folder::{FIGURES, INDEX, remove_figures, write_durably};
use super::page::{self, Page, PageFigure};
use super::plots::{self, Chart, PlotSettings, PlotSource};
use super::shown::ShownSettings;
use super::stored::StoredRun;
use crate::analysis::{Subject, Survey, Watchlist};
use crate::error::{Error, Result};
use crate::named::Named;
use crate::spec::Spec;

/// A chart, and the stem of its files' names.
type NamedChart = (String, Chart);
type Encoder = fn(&Drawing) -> io::Result<Vec<u8>>;

/// The extension of each of a figure's files, and how to make it.
const FORMATS: [(&str, Encoder); 3] =
    [("svg", |drawing| Ok(drawing.svg().into())), ("png", Drawing::png), ("pdf", Drawing::pdf)];

/// What the page and the plots will show, as far as that is known before the run.
pub fn watchlist(spec: &Spec) -> Watchlist {
    let mut watchlist = Watchlist::default();
    watchlist.settings.extend(page::all_if_few(spec).map(|setting| (setting, false)));
    for plot in plots::plots_for(spec) {
        let subjects = plots::subjects(&plot, spec);
        if subjects.is_empty() {
            let selection = PlotSettings::new(&plot, spec);
            for setting in selection.settings() {
                *watchlist.settings.entry(setting).or_default() |= selection.is_of_curves;
            }
        }
        watchlist.subjects.extend(subjects);
    }
    watchlist
}

/// All that a run's figures and page are drawn from. It is small, whatever the size of the run.
pub struct Report {
    pub(crate) run: StoredRun,
    pub(crate) shown: ShownSettings,
    pub(crate) survey: Survey,
}

impl Report {
    pub(crate) fn read(run: StoredRun) -> Result<Self> {
        let (shown, survey) = read_plotted(&run)?;
        Ok(Self { run, shown, survey })
    }

    /// Draws the page that a run's folder has as `report.html`. It needs no other file.
    ///
    /// # Errors
    ///
    /// [`Error::Input`] if the run was read from a folder, and a table is no longer there.
    pub fn html(&self) -> Result<String> {
        let (charts, _) = charts(self.source())?;
        page(self.source(), &charts, &draw(&charts))
    }

    /// Writes the figures and the page into the run's folder, and returns their warnings.
    pub(crate) fn publish(&self, pool: &ThreadPool) -> Result<Vec<String>> {
        publish(self.source(), pool)
    }

    fn source(&self) -> PlotSource<'_> {
        PlotSource { run: &self.run, shown: &self.shown, survey: &self.survey }
    }
}

impl fmt::Debug for Report {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Report").finish_non_exhaustive()
    }
}

/// Writes the figures and the page again, from a run's files.
pub fn publish_again(run: &StoredRun, pool: &ThreadPool) -> Result<Vec<String>> {
    let (shown, survey) = &read_plotted(run)?;
    publish(PlotSource { run, shown, survey }, pool)
}

/// Reads from a run's large tables what its figures and page show.
fn read_plotted(run: &StoredRun) -> Result<(ShownSettings, Survey)> {
    // All selections are read, as a plot falls back on its own if the survey lacks its subjects.
    let selected =
        plots::plots_for(&run.spec).into_iter().map(|it| PlotSettings::new(&it, &run.spec));
    let mut settings: BTreeSet<u64> = page::listed_settings(run).into_iter().collect();
    selected.for_each(|selection| settings.extend(selection.settings()));
    Ok((run.shown(&settings)?, run.survey(&watchlist(&run.spec).subjects)?))
}

/// Writes the figures and the page. Returns a warning for each figure that falls short.
fn publish(source: PlotSource, pool: &ThreadPool) -> Result<Vec<String>> {
    let ((charts, mut warnings), folder) = (charts(source)?, &source.run.folder);
    let drawings = draw(&charts);
    write_figures(folder, &drawings, pool)?;
    warnings.extend(of_missing_characters(&drawings));
    let page = page(source, &charts, &drawings)?;
    write_durably(&folder.join(OutputFile::Page.name()), page.as_bytes())?;
    Ok(warnings)
}

fn draw(charts: &[NamedChart]) -> Vec<(&str, Drawing)> {
    charts.iter().map(|(name, chart)| (name.as_str(), chart.draw())).collect()
}

fn page(source: PlotSource, charts: &[NamedChart], drawings: &[(&str, Drawing)]) -> Result<String> {
    let figures = charts.iter().zip(drawings);
    let figures =
        figures.map(|((name, chart), (_, drawing))| PageFigure::new(name, chart, drawing));
    let page = Page::new(source.run, source.shown, figures.collect())?;
    Ok(page.render().expect("a String accepts any text"))
}

/// The run's charts by name, and warnings about those that lack something.
fn charts(source: PlotSource) -> Result<(Vec<NamedChart>, Vec<String>)> {
    let (spec, mut warnings) = (&source.run.spec, Vec::new());
    let of_selection = plots::decision::charts(source)?.into_iter();
    let mut charts = of_selection.map(|(name, chart)| (name.into(), chart)).collect_vec();
    for plot in plots::plots_for(spec) {
        let (selection, subjects) = (PlotSettings::new(&plot, spec), plots::subjects(&plot, spec));
        let (wanted, found) =
            (selection.settings().count(), selection.found_in(source.shown).count());
        let is_surveyed = |subject: &Subject| source.survey.has(subject);
        let lack = match subjects.is_empty() {
            true => (found < wanted)
                .then(|| format!("lacks {} of its {wanted} settings", wanted - found)),
            false => {
                (!subjects.iter().all(is_surveyed)).then(|| "cannot count all its settings".into())
            }
        };
        let (name, chart) = (&plot.name, plots::arrange(&plot, &selection, source));
        if let Some(lack) = lack {
            let cause = match spec.halving {
                Some(_) => "only the finalists of halving have rows",
                None => "`keep` left their rows out; declare it in the spec, and run that again",
            };
            warnings.push(format!("the figure {name} {lack}, as {cause}"));
        } else if chart.is_none() && !spec.plots.is_empty() {
            warnings.push(format!("the figure {name} has no values to show"));
        }
        charts.extend(chart.map(|chart| (plot.name, chart)));
    }
    Ok((charts, warnings))
}

/// Replaces the figures that were drawn before with `drawings`.
fn write_figures(run_folder: &Path, drawings: &[(&str, Drawing)], pool: &ThreadPool) -> Result<()> {
    let folder = run_folder.join(FIGURES);
    remove_figures(run_folder)?;
    if drawings.is_empty() {
        return Ok(());
    }
    let files = drawings.iter().cartesian_product(FORMATS);
    let files =
        files.map(|((name, it), (extension, encode))| (format!("{name}.{extension}"), it, encode));
    let files = files.collect_vec();
    fs::create_dir_all(&folder).map_err(|cause| Error::unwritable(&folder, cause))?;
    write_durably(
        &folder.join(INDEX),
        (files.iter().map(|it| &it.0).join("\n") + "\n").as_bytes(),
    )?;
    let write = |(name, drawing, encode): &(String, &Drawing, Encoder)| {
        write_drawing(&folder.join(name), drawing, *encode)
    };
    pool.install(|| files.par_iter().try_for_each(write))
}

/// Writes one chart in every format, to `stem` with each extension.
pub fn write_chart(stem: &Path, chart: &Chart) -> Result<()> {
    let drawing = chart.draw();
    FORMATS.iter().try_for_each(|(extension, encode)| {
        write_drawing(&stem.with_extension(extension), &drawing, *encode)
    })
}

fn write_drawing(path: &Path, drawing: &Drawing, encode: Encoder) -> Result<()> {
    write_durably(path, &encode(drawing).map_err(|cause| Error::unwritable(path, cause))?)
}

fn of_missing_characters(drawings: &[(&str, Drawing)]) -> Option<String> {
    const MOST_LISTED: usize = 12;
    let missing = drawings.iter().flat_map(|(_, drawing)| drawing.missing_characters());
    let missing: String = missing.unique().take(MOST_LISTED).collect();
    (!missing.is_empty()).then(|| {
        format!(
            "the figures' font lacks letters such as {missing:?}, so the PNG and PDF files show boxes \
             for them; the SVG files and the page use the reader's own fonts"
        )
    })
}
