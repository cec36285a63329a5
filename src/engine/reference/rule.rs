//! This module walks a rule's script in float64, for the reference `Learner` and for `verify`. It
//! takes the operations as they were written, and so shares no optimisation with the fast engines.

use super::{Learner, RoundInput, loss};
use crate::engine::numerics::DIVERGED;
use crate::rule::{Input, NodeId, Rule, Stage, Variable};

/// The value of every node of a rule's script in one round.
#[derive(Clone, Debug)]
pub struct RuleWalk {
    pub rule: &'static Rule,
    pub values: Vec<Vec<f64>>,
}

impl Learner {
    /// Gives the rule's vectors and scalars their first values, for a first round of so many
    /// `features`.
    pub(super) fn start_rule(&mut self, features: usize) {
        let Some(rule) = self.structure.rule() else { return };
        let (length, graph) = (self.weights.len(), &rule.script.graph);
        let read = |variable| vec![self.parameters.read(rule, variable, features)];
        let values = graph.evaluate_within(Stage::Setting, read);
        let first = |&(_, id): &(Variable, NodeId)| values[id][0];
        let (vectors, scalars) = rule.script.starts.split_at(rule.definition.vectors.len());
        self.declared = vectors.iter().map(|it| vec![first(it); length].into()).collect();
        self.scalars = scalars.iter().map(first).collect();
    }

    /// Walks an update, from the prediction in the tally.
    pub fn walk_update(&self, RoundInput { round, x, y, .. }: RoundInput) -> RuleWalk {
        let prediction = self.tally.prediction;
        self.walk(round, |input| match input {
            Input::Row => x.to_vec(),
            Input::Target => vec![y],
            Input::Prediction => vec![prediction],
            _ => vec![loss::slope(self.structure.loss, prediction, y)],
        })
    }

    pub(super) fn walk_threshold(&self, round: u32, residual: f64, gradient: f64) -> RuleWalk {
        self.walk(round, |input| match input {
            Input::Epsilon => vec![self.tally.epsilon],
            Input::Residual => vec![residual],
            _ => vec![gradient],
        })
    }

    /// `of_round` gives the inputs that only one kind of rule has.
    fn walk(&self, round: u32, of_round: impl Fn(Input) -> Vec<f64>) -> RuleWalk {
        let rule = self.structure.rule().expect("only a learner with a rule walks one");
        let values = rule.script.graph.evaluate(|variable| match variable {
            Variable::WEIGHTS => self.weights.to_vec(),
            Variable::Vector(at) => self.declared[at - 1].to_vec(),
            Variable::Scalar(at) => vec![self.scalars[at]],
            Variable::Input(Input::Round) => vec![f64::from(round + 1)],
            Variable::Input(input) if input.stage() > Stage::Setting => of_round(input),
            _ => vec![self.parameters.read(rule, variable, self.weights.len())],
        });
        RuleWalk { rule, values }
    }

    /// Takes on the state with which a walk ended. Returns false if that is beyond the limit.
    pub(super) fn adopt(&mut self, RuleWalk { rule, values }: &RuleWalk) -> bool {
        for &(variable, id) in &rule.script.results {
            match variable {
                Variable::WEIGHTS => self.weights = values[id].clone().into(),
                Variable::Vector(at) => self.declared[at - 1] = values[id].clone().into(),
                Variable::Scalar(at) => self.scalars[at] = values[id][0],
                _ => self.tally.epsilon = values[id][0],
            }
        }
        let mut state = rule.script.results.iter().flat_map(|&(_, id)| &values[id]);
        !self.structure.watches_state() || state.all(|value| value.abs() < f64::from(DIVERGED))
    }
}
