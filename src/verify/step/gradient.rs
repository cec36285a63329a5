//! This module checks a gradient learner's step for `StepCheck`. The reference steps from the
//! engine's prediction, which is checked separately, so both are on the same side of any kink.

use ndarray::{Array1, Zip};

use super::{ComparedValue, StepCheck};
use crate::engine::numerics::{self, NEGLIGIBLE_NORM};
use crate::engine::reference::{Learner, RoundInput, loss};
use crate::learner::{Loss, Parameter, Rule, Set, Vector};
use crate::verify::Verification;
use crate::verify::tolerance::{Tolerances, UNDERFLOW, greatest, one_sided_accumulation};

impl StepCheck<'_> {
    pub(super) fn compare_gradient(&self, findings: &mut Verification) -> Vec<ComparedValue> {
        let (found, input @ RoundInput { round, x, y, .. }) = (&self.after.tally, self.input);
        let mut expected = self.before.clone();
        let is_scorable = expected.predict(input);
        let scores = expected.tally.clone();
        expected.tally.prediction = found.prediction;
        let is_sound = is_scorable
            && expected.descend(input)
            && expected.trade(self.before.vector(expected.structure.predictor()), input);
        let diverged_in = self.before.tally.diverged_in.or((!is_sound).then_some(round + 1));
        let mut comparisons = vec![self.compare_status(diverged_in)];
        if diverged_in.is_some() {
            return comparisons;
        }

        let (structure, allowed) = (expected.structure, Tolerances::new(self.before, x, y));
        comparisons.extend(self.compare_scores(&scores, &allowed));
        let sizes = self.sizes(&expected);
        comparisons.extend(structure.vectors().into_iter().map(|vector| {
            let gaps = self.after.vector(vector) - expected.vector(vector);
            let tolerances = allowed.unit * &sizes[vector as usize] + UNDERFLOW;
            let shares = (&gaps / &tolerances).abs();
            let worst =
                (0..shares.len()).max_by(|&a, &b| shares[a].total_cmp(&shares[b])).unwrap_or(0);
            (["weights", "memory", "average"][vector as usize], gaps[worst], tolerances[worst])
        }));
        if let (Some(found), Some(wanted), Some(before)) =
            (found.cost, expected.tally.cost, self.before.tally.cost)
        {
            let scored = self.before.vector(structure.predictor()).dot(&x);
            let penalty = wanted.total - before.total - loss::value(structure.loss, scored, y);
            let tolerance = allowed.own_loss(structure.loss, scored, y, wanted.total)
                + allowed.unit * penalty.abs();
            comparisons.push(("cost", found.total - wanted.total, tolerance));
            comparisons.push((
                "observed gradient",
                found.steepest - wanted.steepest,
                allowed.unit * wanted.steepest + UNDERFLOW.sqrt(),
            ));
        }
        if structure.loss.can_be_passive() {
            comparisons.push(("updates", (found.updates != expected.tally.updates).into(), 0.0));
            findings.count_branch("passive", expected.tally.updates == self.before.tally.updates);
        }
        findings.count_branch("row of zeros", x.dot(&x) <= NEGLIGIBLE_NORM.into());
        findings.count_branch("gradient step", expected.weights != self.before.weights);
        comparisons
    }

    /// The size of the numbers that each entry of each [`Vector`] is made from.
    fn sizes(&self, expected: &Learner) -> [Array1<f64>; 3] {
        let Learner { structure, parameters, weights, memory, .. } = self.before;
        let (RoundInput { round, x, y, .. }, prediction) =
            (self.input, self.after.tally.prediction);
        let (t, l1) = (f64::from(round + 1), parameters[Parameter::L1]);
        let rate = parameters.rate(*structure) * structure.schedule.factor(round);
        // An exponential errs by the rounding of its argument.
        let condition = if structure.loss == Loss::Logistic { 1.0 + prediction.abs() } else { 1.0 };
        let slope = loss::slope(structure.loss, prediction, y).abs() * condition + UNDERFLOW.sqrt();
        let gradient = slope * x.abs() + parameters[Parameter::L2] * weights.abs();
        let sum = memory.abs() + &gradient;

        let (of_step, of_memory) = match structure.rule() {
            Rule::Descent => (rate * (&gradient + l1), sum),
            Rule::Nesterov => (rate * (&gradient + &sum), sum),
            Rule::DualAveraging => (rate * (&sum + t * l1), sum),
            Rule::Adagrad => {
                let of_step =
                    Zip::from(&gradient).and(&expected.memory).map_collect(|gradient, squares| {
                        let divisor = squares.sqrt() + numerics::delta(parameters);
                        rate / divisor * (2.0 * gradient + l1 * (1.0 + gradient / divisor))
                    });
                (of_step, memory + 2.0 * gradient.pow2())
            }
        };
        let mut of_weights = weights.abs() + of_step;
        match structure.set {
            Set::Free | Set::Box => {}
            Set::L2Ball => of_weights = Array1::from_elem(x.len(), greatest(of_weights.view())),
            // The rounding of a sum may fall on a single weight.
            Set::Simplex | Set::Budget | Set::L1Ball => {
                let of_sum = of_weights.sum() * one_sided_accumulation(x.len());
                of_weights = Array1::from_elem(x.len(), of_sum)
            }
        }
        let lag = (self.before.vector(Vector::Average) - weights).abs();
        let of_average = &of_weights / t + lag + (&expected.weights - weights).abs();
        [of_weights, of_memory, of_average]
    }
}
