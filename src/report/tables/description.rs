//! Makes the columns that describe a setting, with which `TableBuilder` begins several tables.

use itertools::Itertools;

use super::TableBlock;
use crate::engine::EngineKind;
use crate::learner::{Parameter, ParameterKey, Part, Penalty, Structure, flag_name};
use crate::named::Named;
use crate::spec::{Grid, Spec};
use crate::values::Values;

/// The `engine` cell of a learner that runs in float64 on the host, whatever the sweep's engine.
const HOST: &str = "host-float64";

/// The columns of PA, PAS and APAS, which are always written. Others appear if a learner has them.
const COMMON_PARTS: [Part; 4] = [Part::Variant, Part::Set, Part::Side, Part::Threshold];
const COMMON_PARAMETERS: [Parameter; 6] = [
    Parameter::Epsilon,
    Parameter::Lambda,
    Parameter::C,
    Parameter::EpsilonMin,
    Parameter::EpsilonMax,
    Parameter::GradientBound,
];

pub struct SettingColumns<'a> {
    spec: &'a Spec,
    parts: Vec<Part>,
    parameters: Vec<ParameterKey>,
    engine: EngineKind,
}

impl<'a> SettingColumns<'a> {
    pub fn new(spec: &'a Spec, engine: EngineKind) -> Self {
        let settings = &spec.settings;
        let grids = || settings.grids().iter();
        let is_chosen = |&part: &Part| {
            let choices = || grids().filter(|grid| grid.structure.has(part));
            COMMON_PARTS.contains(&part)
                || choices().any(|grid| {
                    ![Penalty::None.name(), flag_name(false)].contains(&grid.structure.choice(part))
                })
        };
        let parameters = COMMON_PARAMETERS.map(Into::into).into_iter().chain(settings.keys());
        Self {
            spec,
            parts: Part::ALL.iter().copied().filter(is_chosen).collect(),
            parameters: parameters.unique().collect(),
            engine,
        }
    }

    /// Adds the columns of `settings`, which must ascend, to a block with `rows_each` rows for
    /// each.
    pub fn add_to(
        &self,
        block: &mut TableBlock<'a>,
        settings: &[u64],
        rows_each: usize,
        has_diverged: &Values<bool>,
    ) {
        let grids = self.spec.settings.grids();
        let mut add_texts = |name, text: &dyn Fn(&'a Grid) -> &'a str| {
            let column =
                self.spec.settings.gather(settings, |grid, _| Values::Same(text(&grids[grid])));
            block.texts(name, column.repeat_each(rows_each));
        };
        add_texts("name", &|grid| &grid.name);
        add_texts("algorithm", &|grid| grid.structure.name());
        for &part in &self.parts {
            add_texts(part.name(), &|grid| cell(grid.structure, part));
        }
        add_texts("engine", &|grid| {
            if self.spec.runs_on_host(grid.structure) { HOST } else { self.engine.name() }
        });
        for &parameter in &self.parameters {
            let column = self.spec.settings.gather(settings, |grid, own| {
                grids[grid].column(parameter, own).unwrap_or(Values::MISSING)
            });
            block.numbers(parameter.name(), column.repeat_each(rows_each));
        }
        block.texts("status", has_diverged.map(|it| if it { "diverged" } else { "ok" }));
    }
}

/// The name of a structure's choice for `part`, or "" if it has none. Plain `pa` cannot choose a
/// side loss or a threshold rule, but it has one of each.
fn cell(structure: Structure, part: Part) -> &'static str {
    let is_implied = structure.has(Part::Variant) && COMMON_PARTS.contains(&part);
    if structure.has(part) || is_implied { structure.choice(part) } else { "" }
}
