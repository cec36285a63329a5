//! This module has `Sweep::engine`, by which `Job`, the commands and library users open an engine,
//! and decides what `auto` takes. `docs/reference/gpus.md` states the rules.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::{Duration, Instant};

use crate::engine::gpu::Adapters;
use crate::engine::{Engine, EngineKind, EngineOptions};
use crate::error::{Error, Result};
use crate::sweep::{DriveOptions, Driver, Sweep};
use crate::verify;

/// A GPU needs this many learners to occupy it.
const FEWEST_LEARNERS: u64 = 2048;
/// The least work, in proxes × features, that is worth a GPU. So much takes several core-seconds,
/// which outweighs opening a GPU and compiling.
const LEAST_WORK: f64 = 1e10;
/// How long the CPU and an integrated GPU each run the start of the sweep, to see which is faster.
const TRIAL: Duration = Duration::from_millis(250);

impl Sweep {
    /// Opens an engine. `auto` takes a hardware GPU if the sweep is large, the GPU passes a short
    /// check against the float64 reference, and it is discrete or outruns the CPU in a trial.
    /// Otherwise it takes the CPU, and [`Engine::warnings`] says why a GPU was passed over.
    ///
    /// # Errors
    ///
    /// [`Error::Device`] if the engine cannot be opened, and [`Error::Input`] if options conflict.
    pub fn engine(&self, options: impl Into<EngineOptions>) -> Result<Engine> {
        let options = options.into();
        match options.kind_asked_for()? {
            EngineKind::Reference => Engine::reference(options.threads),
            EngineKind::Gpu => {
                let adapters = Adapters::find();
                let gpu = Engine::gpu(&adapters, &options, self.source.features())?;
                Ok(gpu.with_warnings(adapters.warnings()))
            }
            EngineKind::Auto if self.pays_for_gpu() => self.best_engine(&options),
            EngineKind::Auto | EngineKind::Cpu => Engine::cpu(options.threads),
        }
    }

    fn pays_for_gpu(&self) -> bool {
        let on_engine =
            self.spec.settings.runs().filter(|(structure, _)| !self.spec.runs_on_host(*structure));
        let proxes_a_round: u64 = on_engine
            .map(|(structure, settings)| {
                let each = 1 + self.observers(structure).regret_grid;
                (settings.end - settings.start) * u64::from(each)
            })
            .sum();
        let proxes =
            proxes_a_round as f64 * f64::from(self.spec.seeds().len()) * f64::from(self.rounds);
        self.spec.learners() >= FEWEST_LEARNERS
            && proxes * self.source.features() as f64 >= LEAST_WORK
    }

    fn best_engine(&self, options: &EngineOptions) -> Result<Engine> {
        let (adapters, cpu) = (Adapters::find(), Engine::cpu(options.threads)?);
        let engine = if adapters.has_hardware() {
            let gpu = Engine::gpu(&adapters, options, self.source.features());
            let trial = |engine: &Engine| self.trial_rate(engine);
            self.gpu_or_cpu(gpu, cpu, (!adapters.has_discrete()).then_some(&trial))
        } else {
            cpu
        };
        Ok(engine.with_warnings(
            adapters.warnings().into_iter().filter(|_| !adapters.are_switched_off()),
        ))
    }

    /// The GPU if it has started, passes its check, and wins the `trial` if there is one.
    fn gpu_or_cpu(
        &self,
        gpu: Result<Engine>,
        cpu: Engine,
        trial: Option<&impl Fn(&Engine) -> Result<f64>>,
    ) -> Engine {
        let vet = || {
            let gpu = gpu.map_err(|cause| format!("the GPU did not start ({cause})"))?;
            let name = gpu.backend.describe(1).device;
            let failed = |cause| format!("the GPU failed its check ({cause})");
            let verification = verify::briefly(self, &*gpu.backend).map_err(failed)?;
            if let Some(check) = verification.checks.iter().find(|check| !check.holds()) {
                return Err(format!(
                    "the GPU failed its check ({name} does not match the float64 reference in \
                     \"{}\"; `regretta verify --engine gpu` shows more)",
                    check.name
                ));
            }
            let Some(rate) = trial else { return Ok(gpu) };
            let failed = |cause| format!("a trial of the GPU's speed failed ({cause})");
            match rate(&gpu).map_err(failed)? / rate(&cpu).map_err(failed)? {
                1.0.. => Ok(gpu),
                ratio => Err(format!(
                    "{name} had {ratio:.2} times the CPU's speed in a trial (--engine gpu takes it \
                     all the same)"
                )),
            }
        };
        vet()
            .unwrap_or_else(|why| cpu.with_warnings([format!("{why}, so the CPU runs this sweep")]))
    }

    /// Learner-steps a second over the start of the sweep.
    fn trial_rate(&self, engine: &Engine) -> Result<f64> {
        let (started, steps, stop) = (Instant::now(), AtomicU64::new(0), AtomicBool::new(false));
        let progress = &|done| {
            steps.fetch_add(done, Ordering::Relaxed);
            stop.fetch_or(started.elapsed() >= TRIAL, Ordering::Relaxed);
        };
        let drive = DriveOptions { progress, stop: &stop, ..DriveOptions::default() };
        match Driver::new(self, &*engine.backend, drive).run(|_| (), |()| Ok(())) {
            Ok(_) | Err(Error::Interrupted) => {
                Ok(steps.into_inner() as f64 / started.elapsed().as_secs_f64())
            }
            Err(error) => Err(error),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::ops::Range;

    use super::*;
    use crate::data::Table;
    use crate::engine::{Backend, Batch, EngineInfo, Observers, Race};
    use crate::learner::Structure;
    use crate::testing::sweep;

    /// The CPU engine in the guise of a GPU. With a `seed_error`, it misreports the rows it plays.
    struct MockGpu {
        cpu: Engine,
        seed_error: u32,
    }

    impl Backend for MockGpu {
        fn describe(&self, features: usize) -> EngineInfo {
            EngineInfo { engine: EngineKind::Gpu, ..self.cpu.backend.describe(features) }
        }

        fn batch_limit(
            &self,
            features: usize,
            structure: Structure,
            observers: Observers,
        ) -> usize {
            self.cpu.backend.batch_limit(features, structure, observers)
        }

        fn start<'a>(&'a self, batch: &'a Batch) -> Result<Box<dyn Race + 'a>> {
            self.cpu.backend.start(batch)
        }

        fn rows(&self, batch: &Batch, seed: u32, rounds: Range<u32>) -> Result<Table> {
            self.cpu.backend.rows(batch, seed + self.seed_error, rounds)
        }
    }

    fn cpu() -> Engine {
        Engine::cpu(None).unwrap()
    }

    fn mock_gpu(seed_error: u32) -> Result<Engine> {
        Ok(Engine::new(MockGpu { cpu: cpu(), seed_error }, None))
    }

    fn kind(engine: &Engine) -> EngineKind {
        engine.backend.describe(1).engine
    }

    fn apas(settings: u32, rounds: u32) -> Sweep {
        sweep(&format!(
            "data = {{ assets = 100, rounds = {rounds} }}
             learner = [{{ algorithm = 'apas', lambda = {{ log = [1e-3, 0.2], count = {settings} }} }}]"
        ))
    }

    #[test]
    fn a_few_learners_do_not_pay_for_a_gpu_however_long_they_run() {
        assert!(apas(1 << 20, 200).pays_for_gpu());
        assert!(!apas(1 << 16, 200).pays_for_gpu());
        assert!(!apas(16, 100_000_000).pays_for_gpu());
    }

    #[test]
    fn a_gpu_that_fails_or_loses_its_trial_gives_way_to_the_cpu_with_the_reason() {
        let cases = [
            (mock_gpu(0), None, None),
            (mock_gpu(0), Some(1.5), None),
            (mock_gpu(0), Some(0.5), Some("0.50 times the CPU's speed")),
            (mock_gpu(1), None, Some("does not match the float64 reference")),
            (
                Err(Error::Device("it is on fire".into())),
                None,
                Some("did not start (it is on fire)"),
            ),
        ];
        for (gpu, speed, reason) in cases {
            let trial = speed.map(|speed| {
                move |engine: &Engine| Ok(if kind(engine) == EngineKind::Gpu { speed } else { 1.0 })
            });
            let engine = apas(4, 10).gpu_or_cpu(gpu, cpu(), trial.as_ref());
            match (kind(&engine), engine.warnings(), reason) {
                (EngineKind::Gpu, [], None) => {}
                (EngineKind::Cpu, [warning], Some(reason)) if warning.contains(reason) => {}
                other => panic!("{other:?}"),
            }
        }
    }

    #[test]
    fn a_trial_ends_though_the_sweep_would_take_years() {
        assert!(apas(1 << 29, 1_000_000).trial_rate(&cpu()).unwrap() > 0.0);
    }
}
