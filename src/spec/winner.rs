//! Says which setting a spec counts as its winner, and writes specs that follow from one: the winner
//! alone, and a wider axis around it. `report` calls it once a run has ended.

use indexmap::IndexMap;
use serde_json::{Map, Value, json};

use super::{Axis, CycleSpec, DataSource, DataSpec, Goal, Grid, Seeds, Spec, to_toml};
use crate::learner::{Metric, ParameterKey, Part, Penalty};
use crate::named::Named;

/// The sections that set settings against each other, which a lone setting has no use for.
const SECTIONS_OF_MANY: [&str; 5] = ["compare", "select", "halving", "output", "figure"];
/// The shares of a full step by which to try widening an axis, as its domain may end sooner.
const REACHES: [f64; 4] = [1.0, 0.5, 0.1, 0.01];
const NEAR_ONE: std::ops::Range<f64> = 0.9..1.0;

impl Spec {
    /// What the winner is best by: the selection's goal, or else the first ranked metric.
    pub(crate) fn aim(&self) -> Goal {
        self.select.as_ref().map_or_else(|| Goal::usual(self.leading_metrics()[0]), |it| it.goal)
    }

    /// The direction in which this spec wants a metric.
    pub(crate) fn goal_of(&self, metric: Metric) -> Goal {
        let mut stated = self.select.iter().flat_map(|it| [it.goal].into_iter().chain(it.against));
        stated.find(|goal| goal.metric == metric).unwrap_or(Goal::usual(metric))
    }

    /// This spec with one seed of `cycle` for its data.
    pub(crate) fn on_cycle(&self, cycle: CycleSpec, seed: u32) -> Self {
        let mut data = self.data.clone().map(|data| data.with_seeds(Seeds::List(vec![seed])));
        data.iter_mut().for_each(|data| data.source = DataSource::Cycle(cycle.clone()));
        Self { data, ..self.clone() }
    }

    /// The text of a spec that runs one setting alone, on the same data and seeds. Its paths are
    /// absolute, so that it runs from any folder.
    pub(crate) fn alone(&self, setting: u64) -> String {
        let (grid, mut sections) = (self.settings.grid(setting), self.resolved());
        let mut block = self.narrowed_block(grid);
        let margins = self.data.as_ref().and_then(DataSpec::margins);
        for axis in grid.axes() {
            let (key, value) = (axis.parameter.name(), grid.value(axis, setting));
            if margins.is_some_and(|margins| margins.parameter == axis.parameter) {
                sections["data"][key] = value.into();
            } else {
                block.insert(key.into(), value.into());
            }
        }
        sections["learner"] = json!([block]);
        let own_rule = grid.structure.own_rule.map(|rule| (&rule.name, &rule.definition));
        sections["rule"] = json!(own_rule.into_iter().collect::<IndexMap<_, _>>());
        sections["evaluate"] = self.evaluate.to_json_for(grid);
        for key in ["path", "target_path", "test"] {
            sections.pointer_mut(&format!("/data/{key}")).into_iter().for_each(make_absolute);
        }
        let mut sections: toml::Table = serde_json::from_value(sections).expect("a spec is TOML");
        sections.retain(|name, _| {
            !SECTIONS_OF_MANY.contains(&name) && (name != "rule" || own_rule.is_some())
        });
        to_toml(&sections)
    }

    /// A grid's block with its own choice of each part, and without the keys of the other grids.
    fn narrowed_block(&self, grid: &Grid) -> Map<String, Value> {
        let siblings = self.settings.grids().iter().filter(|other| other.block == grid.block);
        let has_axis =
            |grid: &Grid, key: &str| grid.axes().any(|axis| axis.parameter.name() == key);
        let structure = grid.structure;
        let narrow = |(key, value): (&String, &Value)| {
            let value = match (key.as_str(), Part::from_name(key)) {
                ("algorithm", _) => json!(structure.name()),
                (_, Some(part)) if !structure.has(part) => return None,
                (_, Some(part)) if part.is_flag() => json!(structure.choice(part) == "true"),
                (_, Some(part)) => json!(structure.choice(part)),
                ("zip" | "samples" | "search_seed", _) => return None,
                ("rho", _) if structure.penalty == Penalty::None => return None,
                ("groups", _) if structure.penalty != Penalty::Group => return None,
                _ if !has_axis(grid, key) && siblings.clone().any(|it| has_axis(it, key)) => {
                    return None;
                }
                _ => value.clone(),
            };
            Some((key.clone(), value))
        };
        self.resolved_blocks[grid.block]
            .as_object()
            .into_iter()
            .flatten()
            .filter_map(narrow)
            .collect()
    }

    /// An assignment for `--set` that carries an axis of `grid` past its lower or its upper end,
    /// unless the parameter can go no further.
    pub(crate) fn widening(&self, grid: &Grid, axis: &Axis, is_upwards: bool) -> Option<String> {
        let key = axis.parameter.name();
        let assignment = |reach: f64| {
            let wider = toml::Value::try_from(widened(axis, is_upwards, reach)?).ok()?;
            Some(format!("learner.{}.{key}={wider}", grid.block))
        };
        let is_valid = |it: &String| self.overridden(std::slice::from_ref(it)).is_ok();
        REACHES.into_iter().filter_map(assignment).find(is_valid)
    }
}

/// An axis that reaches further at one end.
fn widened(axis: &Axis, is_upwards: bool, reach: f64) -> Option<Value> {
    let [low, high] = axis.extremes();
    let (end, sign) = if is_upwards { (high, 1.0) } else { (low, -1.0) };
    let further = further(axis, end, sign * reach)?;
    let mut wider = axis.to_json();
    match &mut wider {
        Value::Array(values) => {
            values.insert(if is_upwards { values.len() } else { 0 }, further.into())
        }
        range => {
            let mut ends = range.as_object_mut()?.values_mut().next()?.as_array_mut()?.iter_mut();
            *ends.find(|each| **each == end)? = further.into();
        }
    }
    (sign * further > sign * end).then_some(wider)
}

/// The value some `steps` beyond an `end` of an axis. A step is a factor of ten if the values are
/// spread by ratios, and otherwise their own span.
///
/// A rule's own parameter has no stated domain. So it keeps its sign, and one that is close below 1,
/// as a decay such as 0.999 is, stays below 1.
fn further(axis: &Axis, end: f64, steps: f64) -> Option<f64> {
    let ([low, high], is_own) = (axis.extremes(), matches!(axis.parameter, ParameterKey::Own(_)));
    let rounded = |value: f64| format!("{value:.2e}").parse::<f64>().ok();
    if is_own && steps > 0.0 && NEAR_ONE.contains(&end) {
        return format!("{:.15}", 1.0 - rounded((1.0 - end) / 10.0)?).parse().ok();
    }
    let further = match axis.is_log_range().unwrap_or(high >= 10.0 * low) && end > 0.0 {
        true => end * 10_f64.powf(steps),
        false => end + steps * (high - low),
    };
    rounded(further).filter(|&further| !is_own || further >= 0.0 || low < 0.0)
}

fn make_absolute(paths: &mut Value) {
    match paths {
        Value::Array(each) => each.iter_mut().for_each(make_absolute),
        Value::String(path) => {
            if let Ok(absolute) = std::path::absolute(&*path) {
                *path = absolute.to_string_lossy().into();
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_setting_has_a_spec_of_its_own() {
        let specs = [
            "evaluate = { regret = true, regret_grid = 4 }
             output.keep = 1
             [[learner]]
             algorithm = ['pa', 'pas', 'apas', 'ogd']
             lambda = [0.1, 1]
             epsilon = [0.01, 0.02]
             zip = ['lambda', 'epsilon']
             rate = { log = [0.1, 1] }
             samples = 2",
            "learner = [{ algorithm = 'pas', penalty = ['none', 'group'], groups = [[0, 1]] }]",
            "task = 'classification'
             data = { source = 'separable', margin = [0.1, 0.2] }
             learner = [{ algorithm = ['perceptron', 'sgd'], average = [false, true], momentum = 0.5 }]",
        ];
        for spec in specs.map(|text| Spec::parse(text).unwrap()) {
            for setting in 0..spec.settings.len() {
                let alone = Spec::parse(&spec.alone(setting)).unwrap();
                let describe = |it: &Grid, setting| (it.structure, it.parameters(setting));
                assert_eq!(alone.settings.len(), 1);
                assert_eq!(
                    describe(alone.settings.grid(0), 0),
                    describe(spec.settings.grid(setting), setting)
                );
            }
        }
    }

    #[test]
    fn an_axis_is_widened_as_far_as_its_parameter_allows() {
        let widening = |axis: &str, is_upwards| {
            let spec =
                Spec::parse(&format!("learner = [{{ algorithm = 'sgd', {axis} }}]")).unwrap();
            let grid = spec.settings.grid(0);
            spec.widening(grid, grid.axes().next().unwrap(), is_upwards)
        };
        assert_eq!(
            widening("rate = { log = [1, 0.01], count = 5 }", false).unwrap(),
            "learner.0.rate={ log = [1.0, 0.001], count = 5 }"
        );
        let momentum = "momentum = { linear = [0, 0.8], count = 3 }";
        assert!(widening(momentum, true).unwrap().contains("[0.0, 0.88]"));
        assert_eq!(widening(momentum, false), None);
    }

    #[test]
    fn a_rules_own_parameter_is_not_widened_past_0_or_1() {
        let text = "learner = [{ algorithm = 'adam', beta2 = [0, 0.9, 0.999] }]";
        let spec = Spec::parse(text).unwrap();
        let grid = spec.settings.grid(0);
        let axis = grid.axes().find(|it| it.parameter.name() == "beta2").unwrap();
        let wider = "learner.0.beta2=[0.0, 0.9, 0.999, 0.9999]";
        assert_eq!(spec.widening(grid, axis, true).unwrap(), wider);
        assert_eq!(spec.widening(grid, axis, false), None);
    }

    #[test]
    fn a_setting_alone_has_only_its_own_rule() {
        let spec = Spec::parse("learner = [{ algorithm = ['ogd', 'adam', 'rmsprop'] }]").unwrap();
        let rules = |setting| spec.alone(setting).matches("update =").count();
        assert_eq!([rules(0), rules(1)], [0, 1]);
    }
}
