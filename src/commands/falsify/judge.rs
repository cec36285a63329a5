//! Runs one setting on some cycles for the whole horizon, and says of each whether it is a finding.
//! The search and the simplifier ask a fast engine, and the confirmation asks the reference.

use std::sync::Arc;

use crate::analysis::{RegretAnalysis, RegretVerdict, SQRT_EXPONENT};
use crate::data::{Cycle, Cycles, Source};
use crate::engine::Engine;
use crate::error::Result;
use crate::learner::Metric;
use crate::metrics::{Outcome, ResultBlock};
use crate::spec::Seeds;
use crate::sweep::{DriveOptions, Sweep};

/// The least exponent of a finding under the bound, which is midway between √T and T. The search
/// favours slow starts, so even a sound learner's worst cycle reads above ½.
const STEEP: f64 = 0.75;
/// An exponent above this is as good as linear.
const LINEAR: f64 = 0.95;

#[derive(Clone, Copy)]
pub struct Judge<'a> {
    pub sweep: &'a Sweep,
    pub setting: u64,
    pub engine: &'a Engine,
    pub options: DriveOptions<'a>,
}

/// What one cycle shows of a setting.
#[derive(Clone)]
pub struct Judgement {
    pub cycle: Cycle,
    /// The seed that it ran on, on which a learner's own draws depend.
    pub seed: u32,
    pub analysis: RegretAnalysis,
    pub outcome: Outcome,
}

impl Judgement {
    pub fn is_finding(&self) -> bool {
        self.analysis.verdict.is_adverse()
    }

    /// The exponent of a finding, as far as a greater one makes it any clearer.
    pub fn steepness(&self) -> Option<f64> {
        self.analysis.exponent.filter(|_| self.is_finding()).map(|exponent| exponent.min(LINEAR))
    }

    pub fn is_over_bound(&self) -> bool {
        self.analysis.verdict == RegretVerdict::OverBound
    }
}

impl Judge<'_> {
    /// The setting alone, on some seeds and rounds.
    pub fn trial(&self, seeds: Vec<u32>, rounds: u32) -> Sweep {
        self.sweep.trial(Some([self.setting].into()), Seeds::List(seeds), rounds)
    }

    /// Judges the cycles that `seeds` name. One on which the learner diverges has no judgement.
    pub fn drawn(&self, seeds: Vec<u32>) -> Result<Vec<Judgement>> {
        self.judge(self.trial(seeds, self.sweep.rounds))
    }

    /// Judges some cycles, as [`Self::drawn`] does.
    pub fn listed(&self, cycles: Vec<Cycle>) -> Result<Vec<Judgement>> {
        self.on_seeds((0..cycles.len() as u32).collect(), cycles)
    }

    /// Judges a cycle again, on the same seed.
    pub fn again(&self, earlier: &Judgement) -> Result<Option<Judgement>> {
        Ok(self.on_seeds(vec![earlier.seed], vec![earlier.cycle.clone()])?.pop())
    }

    fn on_seeds(&self, seeds: Vec<u32>, cycles: Vec<Cycle>) -> Result<Vec<Judgement>> {
        let mut trial = self.trial(seeds, self.sweep.rounds);
        trial.source = Arc::new(Source::Cycles(Cycles::Listed(cycles)));
        self.judge(trial)
    }

    fn judge(&self, mut trial: Sweep) -> Result<Vec<Judgement>> {
        trial.stops = self.sweep.stops.clone();
        let Source::Cycles(cycles) = &*trial.source else { unreachable!("falsify plays cycles") };
        let parameters = trial.spec.settings.columns(&[self.setting]);
        let judgement = |outcome: Outcome| {
            let mut analysis = RegretAnalysis::of_learner(&trial, &outcome)?;
            let is_steep = analysis.exponent >= Some(STEEP) && !self.is_held_to_root(&outcome);
            if analysis.verdict == RegretVerdict::FasterThanSqrt && !is_steep {
                analysis.verdict = RegretVerdict::Inconclusive;
            }
            Some(Judgement {
                cycle: cycles.get(outcome.seed).into_owned(),
                seed: outcome.seed,
                analysis,
                outcome,
            })
        };
        let read = |block: ResultBlock| block.outcomes(&parameters).filter_map(judgement).collect();
        trial.read_all(self.engine, self.options, read)
    }

    /// Whether a textbook's bound on this run grows as √T or less. Steep growth under such a bound
    /// is a slow start, and must end.
    fn is_held_to_root(&self, outcome: &Outcome) -> bool {
        let (stops, grid) = (&self.sweep.stops, self.sweep.spec.settings.grid(self.setting));
        let decade_before = stops.positions(&stops.fit).next();
        let earlier =
            decade_before.and_then(|stop| outcome.curve(Metric::RegretBound).nth(stop)?);
        let growth = outcome
            .metric(Metric::RegretBound)
            .zip(earlier)
            .map(|(now, then)| (now / then).log10());
        grid.structure.own_rule.is_none() && growth.is_some_and(|it| it <= SQRT_EXPONENT)
    }
}
