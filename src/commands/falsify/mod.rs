//! Searches, for each setting of a spec, for a cycle of rows on which its regret outgrows √T or its
//! bound. `cli::falsify` and `cli::reproduce` call it, and `docs/reference/falsify.md` describes
//! the method.
//!
//! `search` narrows the drawn cycles down by successive halving, `judge` says what one cycle shows,
//! and `simplify` makes a finding short. `files` and `words` report it, and `results` is the
//! library's way in.

mod files;
mod judge;
mod results;
mod search;
mod simplify;
mod words;

use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

pub use self::files::check_folder;
use self::judge::{Judge, Judgement};
pub use self::results::FalsifyResults;
use self::search::SearchCounts;
pub use self::words::text;
use crate::analysis::{RegretVerdict, SettingSummary};
use crate::engine::{Engine, EngineInfo, EngineKind, EngineOptions};
use crate::error::{Error, Result};
use crate::learner::PerMetric;
use crate::limits;
use crate::report::warnings::require_match;
use crate::spec::{DataSource, Spec};
use crate::sweep::{DriveOptions, Monitor, Sweep};
use crate::verify;

/// The points of each cycle's curve of regret.
const CURVE_POINTS: u32 = 50;

/// How hard a search for counter-examples looks.
#[derive(Clone, Copy, Debug)]
pub struct SearchBudget {
    /// The number of cycles that the first stage tries.
    pub cycles: u32,
    /// The horizon on which the finalists are judged.
    pub rounds: u32,
    /// Which cycles to try. Searches with different seeds try different ones.
    pub seed: u32,
}

impl SearchBudget {
    /// The budget of `regretta falsify`.
    pub const DEFAULT: Self = Self { cycles: 32_000, rounds: 1_000_000, seed: 0 };
    /// The first stage has a thousandth of the rounds, and needs some to rank by.
    pub const LEAST_ROUNDS: u32 = 10_000;

    fn check(self) -> Result<()> {
        let within = |name, value, least, most| match (least..=most).contains(&value) {
            true => Ok(()),
            false => {
                Err(Error::Input(format!("{name} must be from {least} to {most}, not {value}")))
            }
        };
        within("cycles", self.cycles, 1, limits::SEARCHED_CYCLES)?;
        within("rounds", self.rounds, Self::LEAST_ROUNDS, limits::ROUNDS)
    }
}

/// A spec made ready to be searched.
pub struct Falsification {
    pub sweep: Sweep,
    budget: SearchBudget,
}

/// The worst that a search found for one setting.
pub struct WorstCase {
    pub setting: u64,
    /// The seed that names the cycle as it was drawn.
    pub seed: u32,
    pub drawn_period: u32,
    /// What the cycle shows, after simplifying and in float64 if it is a finding. There is none if
    /// the learner diverged on every cycle.
    pub judgement: Option<Judgement>,
    /// Whether the cycle was a finding in float32 alone.
    pub is_unconfirmed: bool,
    counts: SearchCounts,
}

/// What all the searches found, and what their stages of halving cost.
pub struct Findings {
    pub cases: Vec<WorstCase>,
    pub steps: u64,
    pub time: Duration,
}

impl Falsification {
    /// `load` reads the spec with some more overrides, which give it cycles and regret.
    pub fn new(load: impl Fn(&[String]) -> Result<Spec>, budget: SearchBudget) -> Result<Self> {
        budget.check()?;
        let given = load(&[])?;
        let mut overrides = vec![
            format!("data.rounds={}", budget.rounds),
            format!("evaluate.curve_points={CURVE_POINTS}"),
        ];
        overrides.push("evaluate.rolling=false".into());
        overrides.extend((!given.evaluate.takes_regret()).then(|| "evaluate.regret=true".into()));
        match given.data.as_ref().map(|data| &data.source) {
            None => overrides.insert(0, "data.source='cycle'".into()),
            Some(DataSource::Cycle(cycle)) if cycle.is_drawn() => {}
            Some(_) => {
                return Err(Error::Input(
                    "falsify draws its own data: leave [data] out, or give it source = \"cycle\" and no `rows`"
                        .into(),
                ));
            }
        }
        let sweep = Sweep::new(load(&overrides)?)?;
        let Spec { settings, evaluate, .. } = &sweep.spec;
        let lacks_regret =
            settings.grids().iter().find(|it| evaluate.regret_of(it.structure).is_none());
        let fault = if let Some(grid) = lacks_regret {
            format!(
                "{} has no regret to falsify here; try --set evaluate.regret=weight",
                grid.label
            )
        } else if sweep.rounds != budget.rounds {
            "falsify plays each cycle in one pass, so it takes no `passes` or `holdout`".into()
        } else if settings.len() > limits::FALSIFIED_SETTINGS {
            format!("falsify takes at most {} settings", limits::FALSIFIED_SETTINGS)
        } else {
            return Ok(Self { sweep, budget });
        };
        Err(Error::Input(fault))
    }

    /// Opens an engine, searches, and writes the files into `out` if there is one. The `monitor`
    /// counts the settings that are done.
    pub fn search(
        &self,
        options: EngineOptions,
        out: Option<&Path>,
        monitor: &dyn Monitor,
    ) -> Result<(Findings, EngineInfo)> {
        monitor.warn(self.sweep.warnings());
        let engine = self.first_trial().engine(options)?;
        monitor.warn(engine.warnings());
        monitor.begin(self.sweep.spec.settings.len());
        let (progress, stop) = (&|settings| monitor.advance(settings), monitor.stop_flag());
        let findings = self.run(&engine, DriveOptions { progress, stop, ..Default::default() })?;
        out.map_or(Ok(()), |out| files::write(self, &findings.cases, out))?;
        Ok((findings, engine.backend.describe(self.sweep.source.features())))
    }

    /// The first stage of all the searches, by which `auto` chooses an engine.
    fn first_trial(&self) -> Sweep {
        search::first_trial(&self.sweep, self.budget)
    }

    /// Searches for each setting in turn. `options.progress` is told of each setting that is done.
    fn run(&self, engine: &Engine, options: DriveOptions) -> Result<Findings> {
        // Drivers differ, and a wrong engine would find nothing in silence.
        if engine.backend.describe(1).engine != EngineKind::Reference {
            require_match(verify::briefly(&self.first_trial(), &*engine.backend)?)?;
        }
        let (reference, steps) = (&Engine::reference(engine.threads)?, AtomicU64::new(0));
        let count = &|done| {
            steps.fetch_add(done, Ordering::Relaxed);
        };
        let (mut cases, mut time) = (Vec::new(), Duration::ZERO);
        for setting in 0..self.sweep.spec.settings.len() {
            let quiet = DriveOptions { progress: &|_| {}, ..options };
            let judge = Judge { sweep: &self.sweep, setting, engine, options: quiet };
            let started = Instant::now();
            let counting = Judge { options: DriveOptions { progress: count, ..options }, ..judge };
            let (worst, counts) = search::search(counting, self.budget)?;
            time += started.elapsed();
            let mut case = WorstCase {
                setting,
                seed: worst.as_ref().map_or(0, |it| it.seed),
                drawn_period: worst.as_ref().map_or(0, |it| it.cycle.period()),
                judgement: worst,
                is_unconfirmed: false,
                counts,
            };
            case.confirm(judge, Judge { engine: reference, ..judge })?;
            cases.push(case);
            (options.progress)(1);
        }
        Ok(Findings { cases, steps: steps.into_inner(), time })
    }
}

impl WorstCase {
    pub fn finding(&self) -> Option<&Judgement> {
        self.judgement.as_ref().filter(|judgement| judgement.is_finding())
    }

    /// The case as a run would summarise it, with only its regret.
    pub fn summary(&self) -> SettingSummary {
        SettingSummary {
            setting: self.setting,
            has_diverged: self.judgement.is_none(),
            estimates: PerMetric::default(),
            curve: Vec::new(),
            regret: self.judgement.as_ref().map(|it| it.analysis.clone()),
        }
    }

    /// Replaces a finding by its simplest form that stands in float64, or else withdraws it.
    fn confirm(&mut self, fast: Judge, exact: Judge) -> Result<()> {
        let Some(drawn) = self.judgement.as_mut().filter(|it| it.is_finding()) else {
            return Ok(());
        };
        let simplest = simplify::simplify(fast, drawn)?;
        let mut confirmed = exact.again(&simplest)?.filter(Judgement::is_finding);
        if confirmed.is_none() && simplest.cycle != drawn.cycle {
            confirmed = exact.again(drawn)?.filter(Judgement::is_finding);
        }
        match confirmed {
            Some(confirmed) => *drawn = confirmed,
            None => {
                (drawn.analysis.verdict, self.is_unconfirmed) = (RegretVerdict::Inconclusive, true)
            }
        }
        Ok(())
    }
}
