//! This module checks a step of PA, PAS or APAS for `StepCheck`. A branch of the step may go either
//! way within rounding, so a mismatch is tried again on the other branches.

use super::{ComparedValue, StepCheck};
use crate::engine::reference::{Learner, RoundInput, RoundTrace, RuleWalk, ThresholdBranch};
use crate::engine::{Tally, ThresholdRegret};
use crate::learner::{Parameter, Threshold, Variant};
use crate::rule::{Input, Variable};
use crate::verify::Verification;
use crate::verify::rule_error::{RuleErrors, rounding};
use crate::verify::tolerance::{self, PROBABILITY, ROUNDING, SUM_ROUNDING, Tolerances, greatest};

impl StepCheck<'_> {
    pub(super) fn compare_passive_aggressive(
        &self,
        findings: &mut Verification,
    ) -> Vec<ComparedValue> {
        let input = self.input_as_drawn();
        let (expected, trace) = self.on_reference(input);
        let mut comparisons = vec![self.compare_status(expected.tally.diverged_in)];
        let Some(trace) = trace else { return comparisons };

        let allowed = Tolerances::new(self.before, input.x, input.y);
        let jumps =
            |learner: &Learner, trace: &RoundTrace| self.compare_jumps(learner, trace, &allowed);
        let all_hold = |comparisons: &Vec<ComparedValue>| {
            comparisons.iter().all(|(_, error, allowed)| error.abs() <= *allowed)
        };
        let direct = jumps(&expected, &trace);
        let tie = (!all_hold(&direct))
            .then(|| {
                self.across_tie(input, &expected, &trace, allowed.prediction)
                    .map(|(learner, trace)| jumps(&learner, &trace))
                    .find(all_hold)
            })
            .flatten();

        let gap = greatest((&self.after.weights - &expected.weights).view());
        comparisons.push((
            "weights",
            gap,
            allowed.weights(self.before.weights.view(), &expected, input.x, &trace),
        ));
        comparisons.extend(self.compare_scores(&expected.tally, &allowed));
        comparisons.extend(tie.as_ref().unwrap_or(&direct));
        if let (Some(found), Some(wanted)) = (&self.after.tally.regret, &expected.tally.regret) {
            comparisons.extend(self.compare_regret(found, wanted, &trace, &allowed));
        }
        findings.count_branch(
            "tie decided the other way",
            tie.is_some() || input.draw != self.input.draw,
        );
        count_branches(self.before, &trace, findings);
        comparisons
    }

    fn on_reference(&self, input: RoundInput) -> (Learner, Option<RoundTrace>) {
        let mut learner = self.before.clone();
        // Otherwise the projection's repair of the sum would count as part of the step.
        learner.weights += &(self.before.weights.abs() * tolerance::sum_shortfall(self.before));
        let trace = learner.play(input);
        (learner, trace)
    }

    /// The input, with hedge's draw nudged if need be to pick the engine's ε. A draw on the border
    /// between two grid points may pick either.
    fn input_as_drawn(&self) -> RoundInput<'_> {
        let nudged = |nudge| RoundInput {
            draw: self.input.draw + nudge,
            x: self.input.x.view(),
            ..self.input
        };
        let picks_the_same = |&input: &RoundInput| {
            let epsilon = self.on_reference(input).0.tally.epsilon;
            (epsilon - self.after.tally.epsilon).abs() <= ROUNDING * epsilon
        };
        let is_drawn = self.before.structure.threshold == Threshold::Hedge;
        let mut candidates =
            [0.0, -PROBABILITY, PROBABILITY].into_iter().filter(|_| is_drawn).map(nudged);
        candidates.find(picks_the_same).unwrap_or(nudged(0.0))
    }

    /// The steps that a residual within `margin` would give, if it took other branches or had the
    /// other sign.
    fn across_tie(
        &self,
        input: RoundInput,
        expected: &Learner,
        trace: &RoundTrace,
        margin: f64,
    ) -> impl Iterator<Item = (Learner, RoundTrace)> {
        let branches = |trace: &RoundTrace| {
            let is_flat = trace.grid.first().map(|least| least.step.size == 0.0);
            (
                trace.taken.step.size == 0.0,
                trace.threshold.map(|update| update.branch),
                is_flat,
                trace.taken.step.residual > 0.0,
            )
        };
        let taken = branches(trace);
        // With ε under the margin, both ends may be aggressive and only the middle passive.
        let exact_fit =
            Some(expected.tally.prediction).filter(|fit| (fit - input.y).abs() <= margin);
        // Several branches may lie within the margin, and the engine's own residual tells which.
        let error = expected.tally.prediction - self.after.tally.prediction;
        let as_engine = (error.abs() <= margin).then_some(input.y + error);
        let targets = as_engine.into_iter().chain([input.y - margin, input.y + margin]);
        targets.chain(exact_fit).filter_map(move |y| {
            let (learner, trace) = self.on_reference(RoundInput { y, x: input.x.view(), ..input });
            trace.filter(|trace| branches(trace) != taken).map(|trace| (learner, trace))
        })
    }

    /// Compares the values that jump when a comparison with the residual flips.
    fn compare_jumps(
        &self,
        expected: &Learner,
        trace: &RoundTrace,
        allowed: &Tolerances,
    ) -> Vec<ComparedValue> {
        let (wanted, lambda) = (&expected.tally, expected.parameters[Parameter::Lambda]);
        let steepest = |tally: &Tally| tally.regret.as_ref().map_or(0.0, |regret| regret.steepest);
        let of_steepest =
            trace.grid.iter().map(|trial| allowed.derivative(trial, lambda)).fold(0.0, f64::max);
        let mut comparisons = match trace
            .walk
            .as_ref()
            .map(|it| self.errors_of_rule(it, trace, allowed))
        {
            Some(errors) => {
                let (epsilon, _, tolerance) =
                    errors.results().next().expect("ε is the first result");
                let error = self.after.tally.epsilon - wanted.epsilon;
                [vec![(self.name_of(epsilon), error, tolerance[0])], self.compare_declared(&errors)]
                    .concat()
            }
            None => {
                let tolerance = allowed.epsilon(self.before.tally.epsilon, expected, trace);
                vec![("epsilon", self.after.tally.epsilon - wanted.epsilon, tolerance)]
            }
        };
        comparisons.push(("updates", (self.after.tally.updates != wanted.updates).into(), 0.0));
        if !trace.grid.is_empty() {
            let error = steepest(&self.after.tally) - steepest(wanted);
            comparisons.push(("observed gradient", error, of_steepest));
        }
        comparisons
    }

    fn errors_of_rule<'a>(
        &self,
        walk: &'a RuleWalk,
        trace: &RoundTrace,
        allowed: &Tolerances,
    ) -> RuleErrors<'a> {
        let is_flat = trace.threshold.is_some_and(|it| it.branch == ThresholdBranch::Flat);
        RuleErrors::new(walk, |variable, value| match variable {
            Variable::Input(Input::Residual) => allowed.prediction,
            Variable::Input(Input::ThresholdGradient) if !is_flat => {
                allowed.derivative(&trace.taken, self.before.parameters[Parameter::Lambda])
            }
            // The first ε is rounded as it is loaded.
            Variable::Input(Input::Epsilon) => rounding(value),
            _ => self.error_of_state(variable, value),
        })
    }

    fn compare_regret(
        &self,
        found: &ThresholdRegret,
        wanted: &ThresholdRegret,
        trace: &RoundTrace,
        allowed: &Tolerances,
    ) -> Vec<ComparedValue> {
        let lambda = self.before.parameters[Parameter::Lambda];
        let of_advantage = |trial| allowed.loss(&trace.taken, lambda) + allowed.loss(trial, lambda);
        let points = found.against.iter().zip(&wanted.against).zip(&trace.grid);
        let mut comparisons: Vec<ComparedValue> = points
            .map(|((found, wanted), trial)| {
                ("regret", found - wanted, of_advantage(trial) + SUM_ROUNDING * wanted.abs())
            })
            .collect();

        let of_any = trace.grid.iter().map(of_advantage).fold(0.0, f64::max);
        comparisons.push((
            "peak regret",
            found.peak - wanted.peak,
            of_any + ROUNDING * wanted.peak,
        ));
        if self.before.structure.threshold == Threshold::Hedge {
            let (total, before) = (wanted.mixability_gap, self.before.tally.regret.as_ref());
            let added = total - before.map_or(0.0, |before| before.mixability_gap);
            let tolerance = 2.0 * of_any + PROBABILITY * added + SUM_ROUNDING * total;
            comparisons.push(("mixability gap", found.mixability_gap - total, tolerance));
        }
        comparisons
    }
}

fn count_branches(learner: &Learner, trace: &RoundTrace, findings: &mut Verification) {
    let step = trace.taken.step;
    findings.count_branch("row of zeros", step.divisor.is_none());
    findings.count_branch("passive", step.size == 0.0);
    findings.count_branch("aggressive", step.size != 0.0);
    if learner.structure.variant == Variant::Pa1 {
        findings.count_branch("step cut to C", step.size.abs() == learner.parameters[Parameter::C]);
    }
    if let Some(update) = trace.threshold {
        findings.count_branch("|r| ≤ ν", update.branch == ThresholdBranch::Flat);
        findings.count_branch("ε < ζ", update.branch == ThresholdBranch::Below);
        findings.count_branch("ε ≥ ζ", update.branch == ThresholdBranch::Above);
    }
}
