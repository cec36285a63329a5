//! The CSV files, written as outcomes arrive.

use super::folder::{Folder, Output};
use super::sheet::{Sheet, Texts};
use crate::analysis::{Estimate, Finding, Summary};
use crate::error::Result;
use crate::figure::Figure;
use crate::learner::{Parameter, Parameters, Structure};
use crate::named::Named;
use crate::spec::{Grid, Settings};
use crate::sweep::{Outcome, Sweep};

pub const PARTS: [&str; 6] = ["name", "algorithm", "variant", "set", "side", "threshold"];
const FINDING: [&str; 10] = [
    "kind",
    "regret",
    "bound",
    "largest_ratio",
    "exponent",
    "exponent_low",
    "exponent_high",
    "observed_gradient",
    "crossing_round",
    "verdict",
];

pub struct Tables<'a> {
    sweep: &'a Sweep,
    figures: Vec<Figure>,
    descriptions: Descriptions<'a>,
    results: Sheet,
    summary: Option<Sheet>,
    curves: Option<Sheet>,
    regret: Option<Sheet>,
}

impl<'a> Tables<'a> {
    pub fn new(sweep: &'a Sweep, folder: &mut Folder) -> Result<Self> {
        let (spec, figures) = (&sweep.spec, sweep.spec.figures());
        let setting = &[&PARTS[..], &Parameter::names()].concat();
        let names: Vec<&str> = figures.iter().map(|figure| figure.name()).collect();
        let curve_names: Vec<&str> = figures.iter().map(|&figure| curve_name(figure)).collect();
        let mut sheet = |output, plain: &[&[&str]], estimated: &[&str]| {
            let estimates = estimated.iter().flat_map(|name| {
                ["mean", "sd", "low", "high"].map(|part| format!("{name}_{part}"))
            });
            let header: Vec<String> =
                plain.concat().into_iter().map(String::from).chain(estimates).collect();
            Sheet::new(folder, output, &header)
        };

        let results = sheet(
            Output::Results,
            &[&["setting", "seed"], setting, &["status"], &names, &["diverged_round"]],
            &[],
        )?;
        let summary = (spec.seeds().len() > 1)
            .then(|| {
                sheet(
                    Output::Summary,
                    &[&["setting"], setting, &["status", "seeds", "diverged"]],
                    &names,
                )
            })
            .transpose()?;
        let curves = spec
            .evaluate
            .curve_points
            .map(|_| sheet(Output::Curves, &[&["setting", "round"]], &curve_names))
            .transpose()?;
        let regret = spec
            .evaluate
            .takes_regret()
            .then(|| sheet(Output::Regret, &[&["setting"], setting, &["status"], &FINDING], &[]))
            .transpose()?;
        let descriptions = Descriptions::new(&spec.settings);
        Ok(Self { sweep, figures, descriptions, results, summary, curves, regret })
    }

    pub fn add_outcome(&mut self, outcome: &Outcome) -> Result<()> {
        let sheet = &mut self.results;
        sheet.count(outcome.setting);
        sheet.count(outcome.seed);
        self.descriptions.write(
            sheet,
            outcome.setting,
            &outcome.parameters,
            outcome.diverged_in.is_some(),
        );
        self.figures.iter().for_each(|&figure| sheet.number(outcome.figure(figure)));
        sheet.number(outcome.diverged_in.map(f64::from));
        sheet.end_row()
    }

    pub fn add_summary(&mut self, summary: &Summary) -> Result<()> {
        let grid = self.sweep.spec.settings.grid(summary.setting);
        if let Some(sheet) = &mut self.summary {
            self.descriptions.start_summary_row(sheet, summary);
            sheet.count(self.sweep.spec.seeds().len());
            sheet.count(summary.diverged);
            self.figures
                .iter()
                .for_each(|&figure| write_estimate(sheet, summary.estimates[figure]));
            sheet.end_row()?;
        }
        if let Some(sheet) = &mut self.curves {
            for (&round, estimates) in self.sweep.stops.curve.iter().zip(&summary.curve) {
                sheet.count(summary.setting);
                sheet.count(round);
                self.figures.iter().for_each(|&figure| write_estimate(sheet, estimates[figure]));
                sheet.end_row()?;
            }
        }
        if let Some(sheet) = self.regret.as_mut().filter(|_| grid.structure.has_envelope()) {
            self.descriptions.start_summary_row(sheet, summary);
            write_finding(sheet, summary.regret.as_ref());
            sheet.end_row()?;
        }
        Ok(())
    }

    pub fn finish(self) -> Result<()> {
        [Some(self.results), self.summary, self.curves, self.regret]
            .into_iter()
            .flatten()
            .try_for_each(|mut sheet| sheet.flush())
    }
}

/// A figure's name in `curves.csv`, where no parameter is called `epsilon` and nothing is final.
pub fn curve_name(figure: Figure) -> &'static str {
    if figure == Figure::FinalEpsilon { "epsilon" } else { figure.name() }
}

/// The cells that say what a setting is.
struct Descriptions<'a> {
    settings: &'a Settings,
    /// The [`PARTS`] of each grid.
    parts: Vec<Texts>,
}

impl<'a> Descriptions<'a> {
    fn new(settings: &'a Settings) -> Self {
        let parts = |grid: &Grid| {
            let Structure { algorithm, variant, set, side, threshold } = grid.structure;
            Texts::new(&[
                &grid.name,
                algorithm.name(),
                variant.name(),
                set.name(),
                side.name(),
                threshold.name(),
            ])
        };
        Self { settings, parts: settings.grids().iter().map(parts).collect() }
    }

    fn start_summary_row(&self, sheet: &mut Sheet, summary: &Summary) {
        sheet.count(summary.setting);
        self.write(sheet, summary.setting, &summary.parameters, summary.diverged > 0);
    }

    /// Writes a setting's parts and parameters, and its status.
    fn write(&self, sheet: &mut Sheet, setting: u64, parameters: &Parameters, has_diverged: bool) {
        let grid = self.settings.grid_number(setting);
        sheet.texts(&self.parts[grid]);
        self.settings.grids()[grid].used(parameters).for_each(|value| sheet.number(value));
        sheet.word(if has_diverged { "diverged" } else { "ok" });
    }
}

fn write_finding(sheet: &mut Sheet, finding: Option<&Finding>) {
    let numbers = finding.map(|finding| {
        let Finding { regret, bound, largest_ratio, exponent, interval: [low, high], .. } =
            *finding;
        [
            Some(regret),
            bound,
            largest_ratio,
            exponent,
            low,
            high,
            finding.observed_gradient,
            finding.crossing_round,
        ]
    });
    sheet.word("threshold");
    numbers.unwrap_or_default().into_iter().for_each(|number| sheet.number(number));
    sheet.word(finding.map_or("", |finding| finding.verdict.name()));
}

fn write_estimate(sheet: &mut Sheet, estimate: Option<Estimate>) {
    let mean = estimate.map(|estimate| estimate.mean);
    let spread = estimate.and_then(|estimate| estimate.spread);
    sheet.number(mean);
    sheet.number(spread.map(|spread| spread.deviation));
    sheet.number(mean.zip(spread).map(|(mean, spread)| mean - spread.margin));
    sheet.number(mean.zip(spread).map(|(mean, spread)| mean + spread.margin));
}
