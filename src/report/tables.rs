//! `results.csv` and `summary.csv`, written as outcomes arrive.

use super::folder::{Folder, Output};
use super::sheet::Sheet;
use crate::analysis::{Estimate, Summary};
use crate::error::Result;
use crate::learner::{Parameter, Parameters};
use crate::named::Named;
use crate::spec::{Grid, Spec};
use crate::sweep::{Figure, Outcome, Sweep};

pub struct Tables<'a> {
    spec: &'a Spec,
    figures: Vec<Figure>,
    results: Sheet,
    /// Only with several seeds.
    summary: Option<Sheet>,
}

impl<'a> Tables<'a> {
    pub fn new(sweep: &'a Sweep, folder: &mut Folder) -> Result<Self> {
        let figures = Figure::observed(sweep.observers());
        let names: Vec<&str> = figures.iter().map(|figure| figure.name()).collect();
        let header =
            [&["setting", "seed"], &*setting_header(), &["status"], &names, &["diverged_round"]]
                .concat();
        let results = Sheet::new(folder, Output::Results, &header)?;

        let header = [&["setting"], &*setting_header(), &["status", "seeds", "diverged"]].concat();
        let header: Vec<String> =
            header.into_iter().map(String::from).chain(estimate_header(&figures)).collect();
        let summary =
            (sweep.spec.seeds().len() > 1).then(|| Sheet::new(folder, Output::Summary, &header));
        Ok(Self { spec: &sweep.spec, figures, results, summary: summary.transpose()? })
    }

    pub fn add_outcome(&mut self, outcome: &Outcome) -> Result<()> {
        let sheet = &mut self.results;
        sheet.count(outcome.setting);
        sheet.count(outcome.seed);
        write_setting(sheet, self.spec.settings.grid(outcome.setting), &outcome.parameters);
        sheet.text(status(outcome.diverged_in.is_some()));
        self.figures.iter().for_each(|&figure| sheet.number(outcome.figure(figure)));
        sheet.number(outcome.diverged_in.map(f64::from));
        sheet.end_row()
    }

    pub fn add_summary(&mut self, summary: &Summary) -> Result<()> {
        let Some(sheet) = &mut self.summary else { return Ok(()) };
        sheet.count(summary.setting);
        write_setting(sheet, self.spec.settings.grid(summary.setting), &summary.parameters);
        sheet.text(status(summary.diverged > 0));
        sheet.count(self.spec.seeds().len());
        sheet.count(summary.diverged);
        self.figures.iter().for_each(|&figure| write_estimate(sheet, summary.estimate(figure)));
        sheet.end_row()
    }

    pub fn finish(self) -> Result<()> {
        [Some(self.results), self.summary].into_iter().flatten().try_for_each(Sheet::finish)
    }
}

fn status(has_diverged: bool) -> &'static str {
    if has_diverged { "diverged" } else { "ok" }
}

fn setting_header() -> Vec<&'static str> {
    [&["name", "algorithm", "variant", "set", "side"][..], &Parameter::names()].concat()
}

fn write_setting(sheet: &mut Sheet, grid: &Grid, parameters: &Parameters) {
    let structure = grid.structure;
    for text in [
        &grid.name,
        grid.algorithm.name(),
        structure.variant.name(),
        structure.set.name(),
        structure.side.name(),
    ] {
        sheet.text(text);
    }
    for parameter in Parameter::ALL {
        sheet.number(grid.used.contains(parameter).then(|| parameters[*parameter]));
    }
}

fn estimate_header(figures: &[Figure]) -> impl Iterator<Item = String> {
    figures
        .iter()
        .flat_map(|figure| ["mean", "sd", "low", "high"].map(|part| format!("{figure}_{part}")))
}

fn write_estimate(sheet: &mut Sheet, estimate: Option<Estimate>) {
    let mean = estimate.map(|estimate| estimate.mean);
    let spread = estimate.and_then(|estimate| estimate.spread);
    sheet.number(mean);
    sheet.number(spread.map(|spread| spread.deviation));
    sheet.number(mean.zip(spread).map(|(mean, spread)| mean - spread.margin));
    sheet.number(mean.zip(spread).map(|(mean, spread)| mean + spread.margin));
}
