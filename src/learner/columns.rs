//! Holds the parameters of many settings as columns. `spec::grid` makes them, and batches and
//! blocks carry them.

use std::ops::Index;

use super::{Parameter, ParameterKey, Parameters};
use crate::rule::{Graph, Input, NodeId, Rule, Stage, Variable};
use crate::values::Values;

/// A column for each parameter, with a row for each setting. There is at least one setting, and all
/// have the same rule.
#[derive(Clone, Debug)]
pub struct ParameterColumns {
    settings: usize,
    defaults: Parameters,
    columns: [Values<f64>; Parameters::SLOTS],
}

impl ParameterColumns {
    /// Columns with the values of `defaults`, but for those that are `given`.
    pub fn new(
        settings: usize,
        defaults: Parameters,
        given: impl IntoIterator<Item = (ParameterKey, Values<f64>)>,
    ) -> Self {
        let mut columns = defaults.values.map(Values::Same);
        given.into_iter().for_each(|(key, column)| columns[defaults.slot(key)] = column);
        Self { settings, defaults, columns }
    }

    pub fn len(&self) -> usize {
        self.settings
    }

    pub fn get(&self, setting: usize) -> Parameters {
        let mut parameters = self.defaults;
        parameters.values = self.columns.each_ref().map(|column| column[setting]);
        parameters
    }

    /// Each of a rule's `nodes` for every setting. A setting alone must decide them.
    pub fn evaluate(
        &self,
        rule: &'static Rule,
        graph: &Graph,
        nodes: &[NodeId],
        features: usize,
    ) -> Vec<Values<f64>> {
        let values = graph.evaluate_within(Stage::Setting, |variable| match variable {
            Variable::Input(Input::Features) => vec![features as f64],
            _ => self[ParameterKey::of_rule(rule.name_of(variable))].expanded(1).into(),
        });
        let column = |&id: &NodeId| match values[id][..] {
            [same] => Values::Same(same),
            _ => Values::Each(values[id].clone()),
        };
        nodes.iter().map(column).collect()
    }

    pub fn iter(&self) -> impl Iterator<Item = Parameters> + Clone {
        (0..self.settings).map(|setting| self.get(setting))
    }

    /// Evaluates `formula` for each setting, or just once if none of `inputs` varies. The formula
    /// may read only the parameters in `inputs`.
    pub fn derive<T>(&self, inputs: &[Parameter], formula: impl Fn(&Parameters) -> T) -> Values<T> {
        let varied = inputs.iter().filter_map(|&parameter| match &self[parameter] {
            Values::Same(_) => None,
            Values::Each(values) => Some((parameter, values)),
        });
        let (varied, mut parameters): (Vec<_>, _) = (varied.collect(), self.get(0));
        if varied.is_empty() {
            return Values::Same(formula(&parameters));
        }
        let evaluate = |setting: usize| {
            varied.iter().for_each(|&(parameter, values)| parameters[parameter] = values[setting]);
            formula(&parameters)
        };
        (0..self.settings).map(evaluate).collect()
    }
}

impl<K: Into<ParameterKey>> Index<K> for ParameterColumns {
    type Output = Values<f64>;

    fn index(&self, key: K) -> &Values<f64> {
        &self.columns[self.defaults.slot(key.into())]
    }
}

impl FromIterator<Parameters> for ParameterColumns {
    fn from_iter<I: IntoIterator<Item = Parameters>>(settings: I) -> Self {
        let all: Vec<Parameters> = settings.into_iter().collect();
        let columns = std::array::from_fn(|slot| all.iter().map(|it| it.values[slot]).collect());
        Self { settings: all.len(), defaults: all[0], columns }
    }
}
