//! The cells that say what a setting is, which begin the rows of several tables.

use super::sheet::{Cells, Texts};
use crate::analysis::Summary;
use crate::engine::EngineKind;
use crate::learner::{Parameter, Parameters, Part, Penalty, Structure, flag_name};
use crate::named::Named;
use crate::spec::{Grid, Settings};

/// The `engine` of a job that runs in float64 on the host, whatever the sweep's engine.
pub const HOST: &str = "host-float64";

/// The columns of PA, PAS and APAS are in every table. Others are there if a learner has them.
const COMMON_PARTS: [Part; 4] = [Part::Variant, Part::Set, Part::Side, Part::Threshold];
const COMMON_PARAMETERS: [Parameter; 6] = [
    Parameter::Epsilon,
    Parameter::Lambda,
    Parameter::C,
    Parameter::EpsilonMin,
    Parameter::EpsilonMax,
    Parameter::GradientBound,
];

pub struct Descriptions<'a> {
    settings: &'a Settings,
    parts: Vec<Part>,
    parameters: Vec<Parameter>,
    /// For each grid, its cells of text, and which of `parameters` bear on it.
    grids: Vec<(Texts, Vec<Option<Parameter>>)>,
}

impl<'a> Descriptions<'a> {
    pub fn new(settings: &'a Settings, engine: EngineKind) -> Self {
        let grids = || settings.grids().iter();
        let is_chosen = |&part: &Part| {
            let choices = || grids().filter(|grid| grid.structure.has(part));
            COMMON_PARTS.contains(&part)
                || choices().any(|grid| {
                    ![Penalty::None.name(), flag_name(false)].contains(&grid.structure.choice(part))
                })
        };
        let is_used = |&parameter: &Parameter| {
            COMMON_PARAMETERS.contains(&parameter)
                || grids().any(|grid| grid.axis(parameter).is_some())
        };
        let parts: Vec<Part> = Part::ALL.iter().copied().filter(is_chosen).collect();
        let parameters: Vec<Parameter> = Parameter::ALL.iter().copied().filter(is_used).collect();

        let describe = |grid: &Grid| {
            let algorithm = grid.structure.algorithm;
            let mut texts = vec![grid.name.as_str(), algorithm.name()];
            texts.extend(parts.iter().map(|&part| cell(grid.structure, part)));
            texts.push(if algorithm.is_host_job() { HOST } else { engine.name() });
            let used = parameters.iter().map(|&each| grid.axis(each).map(|_| each));
            (Texts::new(&texts), used.collect())
        };
        Self { settings, grids: grids().map(describe).collect(), parts, parameters }
    }

    pub fn header(&self) -> Vec<&'static str> {
        let parts = self.parts.iter().map(|part| part.name());
        let parameters = self.parameters.iter().map(|parameter| parameter.name());
        let texts = ["name", "algorithm"].into_iter().chain(parts).chain(["engine"]);
        texts.chain(parameters).chain(["status"]).collect()
    }

    pub fn start_summary_row(&self, row: &mut Cells, summary: &Summary) {
        row.count(summary.setting);
        self.write(row, summary.setting, &summary.parameters, summary.diverged > 0);
    }

    pub fn write(
        &self,
        row: &mut Cells,
        setting: u64,
        parameters: &Parameters,
        has_diverged: bool,
    ) {
        let (texts, used) = &self.grids[self.settings.grid_number(setting)];
        row.texts(texts);
        used.iter().for_each(|used| row.number(used.map(|parameter| parameters[parameter])));
        row.word(if has_diverged { "diverged" } else { "ok" });
    }
}

/// Whether a column of any table holds words.
pub fn is_text(column: &str) -> bool {
    let own = ["name", "algorithm", "engine", "status", "kind", "verdict", "growth"];
    let of_selection = [
        "strategy",
        "learner",
        "asset",
        "as_of",
        "date",
        "first_date",
        "last_date",
        "within_limit",
    ];
    own.contains(&column) || of_selection.contains(&column) || Part::from_name(column).is_some()
}

/// Plain `pa` cannot choose a side loss or a threshold rule, but it has one of each.
fn cell(structure: Structure, part: Part) -> &'static str {
    let is_implied = structure.has(Part::Variant) && COMMON_PARTS.contains(&part);
    if structure.has(part) || is_implied { structure.choice(part) } else { "" }
}
