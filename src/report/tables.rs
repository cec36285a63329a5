//! The CSV files, written as outcomes arrive.

use super::description::Descriptions;
use super::folder::{Folder, Output};
use super::sheet::{Cells, Sheet};
use crate::analysis::{Difference, Estimate, Finding, Summary};
use crate::engine::EngineKind;
use crate::error::Result;
use crate::figure::Figure;
use crate::named::Named;
use crate::sweep::{Outcome, Sweep};

const DIFFERENCE: [&str; 8] = [
    "at",
    "difference",
    "difference_low",
    "difference_high",
    "beyond",
    "beyond_low",
    "beyond_high",
    "verdict",
];
const FINDING: [&str; 11] = [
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
    "growth",
];

/// The columns of a sweep's tables.
pub struct Columns<'a> {
    pub(super) sweep: &'a Sweep,
    figures: Vec<Figure>,
    pub(super) descriptions: Descriptions<'a>,
}

impl<'a> Columns<'a> {
    pub fn new(sweep: &'a Sweep, engine: EngineKind) -> Self {
        let descriptions = Descriptions::new(&sweep.spec.settings, engine);
        Self { sweep, figures: sweep.spec.figures(), descriptions }
    }

    /// Rows for `results.csv`. Any thread can make them, which a GPU needs several to keep up with.
    pub fn results(&self, outcomes: &[Outcome]) -> Cells {
        let mut rows = Cells::default();
        for outcome in outcomes {
            rows.count(outcome.setting);
            rows.count(outcome.seed);
            let has_diverged = outcome.diverged_in.is_some();
            self.descriptions.write(&mut rows, outcome.setting, &outcome.parameters, has_diverged);
            self.figures.iter().for_each(|&figure| rows.number(outcome.figure(figure)));
            rows.number(outcome.diverged_in.map(f64::from));
            rows.end_row();
        }
        rows
    }
}

pub struct Tables<'a> {
    columns: &'a Columns<'a>,
    results: Sheet,
    summary: Option<Sheet>,
    curves: Option<Sheet>,
    regret: Option<Sheet>,
    comparison: Option<Sheet>,
}

impl<'a> Tables<'a> {
    pub fn new(columns: &'a Columns, folder: &mut Folder) -> Result<Self> {
        let Columns { sweep: Sweep { spec, .. }, figures, descriptions } = columns;
        let setting = &descriptions.header()[..];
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
            &[&["setting", "seed"], setting, &names, &["diverged_round"]],
            &[],
        )?;
        let summary = (spec.seeds().len() > 1)
            .then(|| {
                sheet(Output::Summary, &[&["setting"], setting, &["seeds", "diverged"]], &names)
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
            .then(|| sheet(Output::Regret, &[&["setting"], setting, &FINDING], &[]))
            .transpose()?;
        let comparison = spec
            .compare
            .as_ref()
            .map(|_| sheet(Output::Comparison, &[&["setting"], setting, &DIFFERENCE], &[]))
            .transpose()?;
        Ok(Self { columns, results, summary, curves, regret, comparison })
    }

    pub fn add_results(&mut self, rows: &Cells) -> Result<()> {
        self.results.add_rows(rows)
    }

    pub fn add_summary(&mut self, summary: &Summary) -> Result<()> {
        let Columns { sweep, figures, descriptions } = self.columns;
        if let Some(sheet) = &mut self.summary {
            sheet.add_row(|row| {
                descriptions.start_summary_row(row, summary);
                row.count(sweep.spec.seeds().len());
                row.count(summary.diverged);
                figures.iter().for_each(|&figure| write_estimate(row, summary.estimates[figure]));
            })?;
        }
        if let Some(sheet) = &mut self.curves {
            for (&round, estimates) in sweep.stops.curve.iter().zip(&summary.curve) {
                sheet.add_row(|row| {
                    row.count(summary.setting);
                    row.count(round);
                    figures.iter().for_each(|&figure| write_estimate(row, estimates[figure]));
                })?;
            }
        }
        let structure = sweep.spec.settings.grid(summary.setting).structure;
        if let Some(sheet) = &mut self.regret
            && structure.has_regret()
        {
            sheet.add_row(|row| {
                descriptions.start_summary_row(row, summary);
                row.word(if structure.has_envelope() { "threshold" } else { "weight" });
                write_finding(row, summary.regret.as_ref());
            })?;
        }
        Ok(())
    }

    pub fn add_difference(&mut self, difference: &Difference) -> Result<()> {
        let Difference { setting, ref parameters, has_diverged, at, gap, beyond } = *difference;
        let Some(sheet) = &mut self.comparison else { return Ok(()) };
        sheet.add_row(|row| {
            row.count(setting);
            self.columns.descriptions.write(row, setting, parameters, has_diverged);
            row.number(at);
            for gap in [gap, beyond] {
                let end = |sign: f64| Some(gap?.mean + sign * gap?.margin?);
                [gap.map(|gap| gap.mean), end(-1.0), end(1.0)]
                    .into_iter()
                    .for_each(|end| row.number(end));
            }
            row.word(difference.standing().map_or("", Named::name));
        })
    }

    pub fn finish(self) -> Result<()> {
        [Some(self.results), self.summary, self.curves, self.regret, self.comparison]
            .into_iter()
            .flatten()
            .try_for_each(|mut sheet| sheet.flush())
    }
}

/// A figure's name in `curves.csv`, where no parameter is called `epsilon` and nothing is final.
pub fn curve_name(figure: Figure) -> &'static str {
    if figure == Figure::FinalEpsilon { "epsilon" } else { figure.name() }
}

fn write_finding(row: &mut Cells, finding: Option<&Finding>) {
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
    numbers.unwrap_or_default().into_iter().for_each(|number| row.number(number));
    row.word(finding.map_or("", |finding| finding.verdict.name()));
    row.word(finding.and_then(|finding| finding.shape).map_or("", Named::name));
}

fn write_estimate(row: &mut Cells, estimate: Option<Estimate>) {
    let mean = estimate.map(|estimate| estimate.mean);
    let spread = estimate.and_then(|estimate| estimate.spread);
    row.number(mean);
    row.number(spread.map(|spread| spread.deviation));
    row.number(mean.zip(spread).map(|(mean, spread)| mean - spread.margin));
    row.number(mean.zip(spread).map(|(mean, spread)| mean + spread.margin));
}
