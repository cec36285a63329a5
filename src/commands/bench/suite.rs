//! Runs the steps of a benchmark, for `cli::bench`. The standard job comes first, as it matters
//! most if time runs out.

use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use itertools::{Itertools, iproduct};

use super::cases::{BenchCase, StreamSharing};
use super::conclusions;
use super::destination::BenchOutput;
use super::findings::{BenchResults, VerifiedEngine};
use super::plot::SpeedPlot;
use super::stopwatch::SweepTiming;
use super::whole_run::{OutputMode, WholeRunTiming};
use crate::engine::{Engine, EngineKind, EngineOptions};
use crate::error::{Error, Result};
use crate::named::Named;
use crate::spec::Spec;
use crate::sweep::Sweep;

pub struct BenchOptions<'a> {
    /// A spec to time in place of the standard job, and its overrides.
    pub spec: Option<(&'a Path, &'a [String])>,
    /// The engines to time. If empty, all that the machine has are timed.
    pub engines: &'a [EngineKind],
    /// How to set the engines up. The `kind` in these options is ignored.
    pub options: EngineOptions,
    /// Whether to time other lane counts too.
    pub tune: bool,
    /// How long to repeat each case. A case stops growing once one run takes longer.
    pub patience: Duration,
    pub destination: BenchOutput,
    pub stop: &'a AtomicBool,
}

/// A progress message from a running benchmark.
pub enum BenchEvent<'a> {
    Opened(&'a str),
    Began(&'a str),
    Warning(&'a String),
    /// The tables and the conclusions, at the end.
    Results(&'a str),
}

/// Runs the plan. If a step fails the others still run, and the first failure is the result.
pub fn run(plan: &BenchOptions, tell: &dyn Fn(BenchEvent)) -> Result<()> {
    let mut suite = BenchSuite { plan, tell, findings: BenchResults::default(), failure: None };
    let sweep = match plan.spec {
        Some((path, overrides)) => Sweep::new(Spec::load(path, overrides)?)?,
        None => BenchCase::standard(2).sweep()?,
    };
    let engines = suite.open_engines(&sweep)?;
    plan.destination.save(&suite.findings)?;
    match plan.spec {
        Some(_) => engines.iter().try_for_each(|engine| suite.time_spec(&sweep, engine))?,
        None => iproduct!(BenchCase::FEATURES, StreamSharing::ALL)
            .try_for_each(|(features, &streams)| suite.climb(streams, features, &engines))?,
    }

    let BenchSuite { mut findings, failure, .. } = suite;
    findings.is_finished = true;
    let tables = findings.tables().iter().map(|table| table.text()).join("\n\n");
    tell(BenchEvent::Results(&format!("{tables}\n\n{}", findings.conclusions.join("\n"))));
    plan.destination.save(&findings)?;
    failure.map_or(Ok(()), Err)
}

impl BenchOptions<'_> {
    fn options(&self, kind: EngineKind) -> EngineOptions {
        match kind {
            EngineKind::Gpu | EngineKind::Auto => EngineOptions { kind, ..self.options.clone() },
            _ => EngineOptions { threads: self.options.threads, ..kind.into() },
        }
    }

    fn measure(&self, label: &str, sweep: &Sweep, engine: &Engine) -> Result<SweepTiming> {
        SweepTiming::take(label, sweep, engine, self.patience, self.stop)
    }
}

struct BenchSuite<'a> {
    plan: &'a BenchOptions<'a>,
    tell: &'a dyn Fn(BenchEvent),
    findings: BenchResults,
    failure: Option<Error>,
}

impl BenchSuite<'_> {
    fn open_engines(&mut self, sweep: &Sweep) -> Result<Vec<Engine>> {
        let named = self.plan.engines;
        let all = [EngineKind::Reference, EngineKind::Cpu, EngineKind::Gpu];
        let mut engines = Vec::new();
        for &kind in if named.is_empty() { &all[..] } else { named } {
            let started = Instant::now();
            match sweep.engine(self.plan.options(kind)) {
                Ok(engine) => {
                    let (description, elapsed) = (engine.backend.describe(1), started.elapsed());
                    (self.tell)(BenchEvent::Opened(&format!(
                        "{description}; opened in {elapsed:.0?}"
                    )));
                    engine.warnings().iter().for_each(|warning| self.warn(warning.clone()));
                    self.findings.engines.push(description);
                    engines.push(engine);
                }
                Err(Error::Device(cause)) if named.is_empty() => self.warn(cause),
                Err(error) => return Err(error),
            }
        }
        Ok(engines)
    }

    fn time_spec(&mut self, sweep: &Sweep, engine: &Engine) -> Result<()> {
        if let Some(measurement) = self.time("spec", sweep, engine)? {
            self.examine(sweep, engine, &measurement)?;
            self.tune(sweep, &measurement)?;
        }
        Ok(())
    }

    /// Times each engine on ever larger cases, for as long as it keeps up.
    fn climb(&mut self, streams: StreamSharing, features: u32, engines: &[Engine]) -> Result<()> {
        let title = format!("N = {features}, {streams} streams");
        (self.tell)(BenchEvent::Began(&format!("timing {title}")));
        let (first, mut largest) = (self.findings.timings.len(), Vec::new());
        for engine in engines {
            let mut top = None;
            for case in BenchCase::spacing(streams, features) {
                let sweep = case.sweep()?;
                let Some(measurement) = self.time(&format!("{streams} streams"), &sweep, engine)?
                else {
                    break;
                };
                let is_slow = measurement.seconds > self.plan.patience.as_secs_f64();
                top = Some((sweep, engine, measurement));
                if is_slow {
                    break;
                }
            }
            largest.extend(top);
        }

        let spacing = &self.findings.timings[first..];
        self.findings.conclusions.extend(conclusions::crossover(&title, spacing));
        if !spacing.is_empty() {
            let draw = || SpeedPlot::draw(format!("{streams}-{features}"), title, spacing);
            self.findings.plots.extend(self.plan.destination.save_plot(draw)?);
        }
        // Reversed so that the GPU goes first, as its time is the one that is rented.
        for (sweep, engine, measurement) in
            largest.iter().rev().filter(|_| streams == StreamSharing::Shared)
        {
            if features == BenchCase::FEATURES[0] {
                self.examine(sweep, engine, measurement)?;
            }
            self.tune(sweep, measurement)?;
        }
        Ok(())
    }

    /// Verifies a fast engine on a sweep that it was timed on, and times whole runs. Does nothing
    /// unless the output is a folder.
    fn examine(&mut self, sweep: &Sweep, engine: &Engine, timed: &SweepTiming) -> Result<()> {
        let BenchOptions { spec, patience, stop, .. } = *self.plan;
        let scratch = self.plan.destination.scratch();
        let Some(scratch) = scratch.filter(|_| timed.engine != EngineKind::Reference) else {
            return Ok(());
        };
        if !self.verify(sweep, engine)? {
            return Ok(());
        }
        for &form in OutputMode::ALL {
            let step = format!("a whole run with {form} on the {} engine", timed.engine);
            (self.tell)(BenchEvent::Began(&format!("timing {step}")));
            let output = [form.as_override()];
            let read_spec = || match spec {
                Some((path, overrides)) => Spec::load(path, &[overrides, &output].concat()),
                None => form.standard_case(timed.steps_per_second, patience).spec(&output),
            };
            let run = WholeRunTiming::time(
                form,
                read_spec,
                self.plan.options(timed.engine),
                &scratch,
                stop,
            );
            self.record(&step, run, |findings, run| {
                findings.conclusions.extend(conclusions::whole_run(&run));
                findings.runs.push(run);
            })?;
        }
        Ok(())
    }

    /// Verifies the engine against the reference, records that, and returns whether it matches.
    fn verify(&mut self, sweep: &Sweep, engine: &Engine) -> Result<bool> {
        let description = engine.backend.describe(sweep.source.features());
        let step = format!("verifying the {} engine", description.engine);
        (self.tell)(BenchEvent::Began(&step));
        let outcome = sweep.verify(engine).and_then(|verification| {
            let (holds, learners) = (verification.holds(), sweep.spec.learners());
            self.findings.verified.push(VerifiedEngine { description, learners, verification });
            holds.then_some(()).ok_or_else(|| {
                Error::Mismatch("the engine does not match the float64 reference".into())
            })
        });
        Ok(self.record(&step, outcome, |_, ()| ())?.is_some())
    }

    /// If asked to, times the lane counts around the default on a GPU.
    fn tune(&mut self, sweep: &Sweep, default: &SweepTiming) -> Result<()> {
        if !self.plan.tune || default.engine != EngineKind::Gpu {
            return Ok(());
        }
        (self.tell)(BenchEvent::Began(&format!("tuning N = {}", default.features)));
        let (usual, mut others) = (default.lanes, Vec::new());
        for lanes in [usual / 4, usual / 2, usual * 2, usual * 4] {
            let options =
                EngineOptions { lanes: Some(lanes), ..self.plan.options(EngineKind::Gpu) };
            match sweep.engine(options) {
                // This lane count does not suit this number of features.
                Err(Error::Input(_)) => {}
                Err(error) => self.fail(&format!("opening the GPU with {lanes} lanes"), error)?,
                Ok(engine) => others.extend(self.time("tuning", sweep, &engine)?),
            }
        }
        self.findings.conclusions.push(conclusions::lanes(default, &others));
        Ok(())
    }

    fn time(&mut self, label: &str, sweep: &Sweep, engine: &Engine) -> Result<Option<SweepTiming>> {
        let (learners, features) = (sweep.spec.learners(), sweep.source.features());
        let description = engine.backend.describe(features);
        let step = format!("timing {learners} learners with N = {features} by {description}");
        self.record(&step, self.plan.measure(label, sweep, engine), |findings, measurement| {
            findings.timings.push(measurement.clone());
            measurement
        })
    }

    /// Adds a step's outcome to the findings, and saves them. Gives `None` if the step failed.
    fn record<T, U>(
        &mut self,
        step: &str,
        outcome: Result<T>,
        add: impl FnOnce(&mut BenchResults, T) -> U,
    ) -> Result<Option<U>> {
        let added = match outcome {
            Ok(found) => Some(add(&mut self.findings, found)),
            Err(error) => self.fail(step, error).map(|()| None)?,
        };
        self.plan.destination.save(&self.findings).map(|()| added)
    }

    /// Records a failed step as a warning. Only an interruption ends the benchmark.
    fn fail(&mut self, step: &str, error: Error) -> Result<()> {
        if matches!(error, Error::Interrupted) {
            return Err(error);
        }
        self.warn(format!("{step} failed: {error}"));
        self.failure.get_or_insert(error);
        Ok(())
    }

    fn warn(&mut self, warning: String) {
        (self.tell)(BenchEvent::Warning(&warning));
        self.findings.warnings.push(warning);
    }
}
