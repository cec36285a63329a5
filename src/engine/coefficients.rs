//! This module converts a batch's parameters to the float32 numbers that a round needs. The CPU and
//! GPU engines both start from these, so they round alike.

use super::{Batch, numerics};
use crate::learner::{Parameter, Parameters};
use crate::values::Values;

/// A batch's parameters and the numbers derived from them, as columns with a row for each setting.
#[derive(Debug, PartialEq)]
pub struct Float32Parameters {
    pub initial_epsilon: Values<f32>,
    pub initial_weight: Values<f32>,
    pub lambda: Values<f32>,
    pub c: Values<f32>,
    /// 1/(2C)
    pub damping: Values<f32>,
    pub epsilon_min: Values<f32>,
    pub epsilon_max: Values<f32>,
    /// √(D/ν)/G, the constant factor of APAS's learning rate for ε.
    pub threshold_rate: Values<f32>,
    pub lower: Values<f32>,
    pub upper: Values<f32>,
    pub radius: Values<f32>,
    pub penalty_weight: Values<f32>,
    pub l1: Values<f32>,
    pub l2: Values<f32>,
    /// Each of the coefficients of the rule's program.
    pub rule: Vec<Values<f32>>,
    /// Each fixed ε against which threshold regret is taken, in ascending order.
    pub grid: Vec<Values<f32>>,
}

impl Float32Parameters {
    pub fn new(batch: &Batch) -> Self {
        use Parameter::*;
        let (&Batch { ref settings, structure, feed, .. }, grid_points) =
            (batch, batch.grid_points());
        let features = feed.features();
        let of_rule = structure.rule().zip(batch.program()).map(|(rule, program)| {
            settings.evaluate(rule, &program.graph, &program.coefficients, features)
        });
        let plain = |parameter: Parameter| settings[parameter].map(|value| value as f32);
        let derived = |inputs: &[Parameter], formula: &dyn Fn(&Parameters) -> f64| {
            settings.derive(inputs, |parameters| formula(parameters) as f32)
        };
        let [lower, upper] = [0, 1].map(|end| {
            derived(&[Cap, Lower, Upper], &|it| numerics::finite_bounds(it, structure)[end].into())
        });
        let grid_point = |point| {
            derived(&[EpsilonMin, EpsilonMax], &|it| it.threshold_point(point, grid_points))
        };
        Self {
            initial_epsilon: derived(&[Epsilon, EpsilonMin, EpsilonMax], &|it| {
                it.initial_epsilon(structure)
            }),
            initial_weight: derived(&[Cap, Lower, Upper], &|it| {
                it.initial_weight(structure, features)
            }),
            lambda: plain(Lambda),
            c: plain(C),
            damping: derived(&[C], &|it| 0.5 / it[C]),
            epsilon_min: plain(EpsilonMin),
            epsilon_max: plain(EpsilonMax),
            threshold_rate: derived(
                &[EpsilonMin, EpsilonMax, GradientBound],
                &Parameters::threshold_rate,
            ),
            lower,
            upper,
            radius: plain(Radius),
            penalty_weight: plain(PenaltyWeight),
            l1: plain(L1),
            l2: plain(L2),
            rule: of_rule.iter().flatten().map(|column| column.map(|value| value as f32)).collect(),
            grid: (0..grid_points).map(grid_point).collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::{Feed, Market, Source};
    use crate::engine::Observers;
    use crate::learner::{ParameterColumns, PenaltyTerms, Structure};
    use crate::named::Named;

    /// The numbers of the last setting, without the others or the form of their columns.
    fn last_numbers(settings: &ParameterColumns, structure: Structure) -> Vec<f32> {
        let source = Source::Market(Market::new(4, 0, 0.0));
        let batch = Batch {
            feed: Feed::plain(&source, 1),
            structure,
            terms: PenaltyTerms::plain(4).into(),
            observers: Observers { regret_grid: 3, ..Observers::default() },
            trading: Default::default(),
            settings: settings.clone(),
            seeds: vec![0],
        };
        let Float32Parameters {
            initial_epsilon,
            initial_weight,
            damping,
            threshold_rate,
            lower,
            upper,
            rule,
            grid,
            ..
        } = Float32Parameters::new(&batch);
        let derived = [initial_epsilon, initial_weight, damping, threshold_rate, lower, upper];
        derived.iter().chain(&grid).chain(&rule).map(|column| column[settings.len() - 1]).collect()
    }

    #[test]
    fn each_formula_lists_all_the_parameters_that_it_reads() {
        let structures = [Structure::all(), Structure::gradient_rules()].concat();
        for (structure, &varied) in itertools::iproduct!(structures, Parameter::ALL) {
            for factor in [-0.5, 0.05, 20.0] {
                let first = Parameters::default();
                let second = first.with(varied, first[varied] * factor);
                let is_ordered = |&[low, high]: &[Parameter; 2]| second[low] <= second[high];
                if !varied.domain().contains(&second[varied])
                    || !Parameter::ORDERED.iter().all(is_ordered)
                {
                    continue;
                }
                let column = Values::Each(vec![first[varied], second[varied]]);
                let both = ParameterColumns::new(2, first, [(varied.into(), column)]);
                assert_eq!(
                    last_numbers(&both, structure),
                    last_numbers(&[second].into_iter().collect(), structure),
                    "{varied} of {structure:?}"
                );
            }
        }
    }
}
