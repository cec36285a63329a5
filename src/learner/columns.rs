//! Holds the parameters of many settings as columns. `spec::grid` makes them, and batches and
//! blocks carry them.

use std::ops::Index;

use super::{Parameter, Parameters};
use crate::named::Named;
use crate::values::Values;

/// A column for each [`Parameter`], with a row for each setting. There is at least one setting.
#[derive(Clone, Debug)]
pub struct ParameterColumns {
    settings: usize,
    columns: [Values<f64>; Parameter::COUNT],
}

impl ParameterColumns {
    pub fn new(settings: usize, mut column: impl FnMut(Parameter) -> Values<f64>) -> Self {
        Self { settings, columns: std::array::from_fn(|at| column(Parameter::ALL[at])) }
    }

    pub fn len(&self) -> usize {
        self.settings
    }

    pub fn get(&self, setting: usize) -> Parameters {
        let mut parameters = Parameters::default();
        Parameter::ALL.iter().for_each(|&each| parameters[each] = self[each][setting]);
        parameters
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

impl Index<Parameter> for ParameterColumns {
    type Output = Values<f64>;

    fn index(&self, parameter: Parameter) -> &Values<f64> {
        &self.columns[parameter as usize]
    }
}

impl FromIterator<Parameters> for ParameterColumns {
    fn from_iter<I: IntoIterator<Item = Parameters>>(settings: I) -> Self {
        let settings: Vec<Parameters> = settings.into_iter().collect();
        Self::new(settings.len(), |parameter| settings.iter().map(|each| each[parameter]).collect())
    }
}
