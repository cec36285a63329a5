//! `regretta bench`

use std::fs::File;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use clap::Args;

use super::arguments::{HardwareArguments, one_of};
use super::console;
use crate::bench::{Case, Measurement, Streams, gpu_wins_from, measure};
use crate::engine::gpu::team::Team;
use crate::engine::{Engine, EngineKind, EngineOptions};
use crate::error::{Error, Result};
use crate::report::timings::{self, Row};
use crate::spec::Spec;
use crate::sweep::Sweep;

#[derive(Args)]
pub struct Arguments {
    /// Time this spec, and not the standard job at many sizes
    spec: Option<PathBuf>,
    /// Override a key of the spec
    #[arg(long = "set", value_name = "KEY=VALUE", requires = "spec")]
    overrides: Vec<String>,
    /// An engine to time; may be repeated [default: all that this machine has]
    #[arg(long = "engine", value_name = "ENGINE", value_parser = one_of::<EngineKind>())]
    engines: Vec<EngineKind>,
    #[command(flatten)]
    hardware: HardwareArguments,
    /// Also time each lane count on the GPU, and say which is best
    #[arg(long, conflicts_with = "lanes")]
    tune: bool,
    /// Repeat each case for this long, and stop growing it once one run takes longer
    #[arg(long, value_name = "MS", default_value_t = 500)]
    patience: u32,
    /// Also write the table to this new CSV file
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let own = arguments
        .spec
        .as_ref()
        .map(|path| Sweep::new(Spec::load(path, &arguments.overrides)?))
        .transpose()?;
    if let Some(path) = arguments.out.as_ref().filter(|path| path.exists()) {
        return Err(Error::Input(format!("{} exists; choose another --out", path.display())));
    }
    let mut bench = Bench { arguments, rows: Vec::new(), advice: Vec::new() };
    let smallest =
        Case { streams: Streams::Shared, features: Case::FEATURES[0], learners: 2 }.sweep()?;
    let engines = bench.open_engines(own.as_ref().unwrap_or(&smallest))?;
    match &own {
        Some(sweep) => bench.time_one(sweep, &engines)?,
        None => Case::ladders().try_for_each(|ladder| bench.climb(&ladder, &engines))?,
    }

    console::print(format_args!("\n{}\n", timings::table(&bench.rows)));
    bench.advice.iter().for_each(console::print);
    let Some(path) = &arguments.out else { return Ok(()) };
    let file = File::create_new(path).map_err(|cause| Error::unwritable(path, cause))?;
    timings::write_csv(&bench.rows, file).map_err(|cause| Error::unwritable(path, cause))
}

struct Bench<'a> {
    arguments: &'a Arguments,
    rows: Vec<Row>,
    advice: Vec<String>,
}

impl Bench<'_> {
    fn options(&self, kind: EngineKind) -> EngineOptions {
        let options = self.arguments.hardware.engine_options(kind);
        match kind {
            EngineKind::Gpu | EngineKind::Auto => options,
            _ => EngineOptions { threads: options.threads, ..kind.into() },
        }
    }

    fn open_engines(&self, sweep: &Sweep) -> Result<Vec<Engine>> {
        let named = &self.arguments.engines;
        let all = [EngineKind::Reference, EngineKind::Cpu, EngineKind::Gpu];
        let mut engines = Vec::new();
        for &kind in if named.is_empty() { &all[..] } else { named } {
            let started = Instant::now();
            match sweep.engine(self.options(kind)) {
                Ok(engine) => {
                    let description = engine.backend.describe(1);
                    console::print(format_args!(
                        "{description}; opened in {:.0?}",
                        started.elapsed()
                    ));
                    engines.push(engine);
                }
                Err(Error::Device(cause)) if named.is_empty() => console::warn(&[cause]),
                Err(error) => return Err(error),
            }
        }
        Ok(engines)
    }

    fn time_one(&mut self, sweep: &Sweep, engines: &[Engine]) -> Result<()> {
        for engine in engines {
            let measurement = self.time("spec", sweep, engine)?;
            self.tune(sweep, &measurement)?;
        }
        Ok(())
    }

    /// Times each engine on ever larger cases, for as long as it keeps up.
    fn climb(&mut self, ladder: &[Case], engines: &[Engine]) -> Result<()> {
        let Case { streams, features, .. } = ladder[0];
        console::note(format_args!("timing N = {features} on {streams} streams"));
        let (mut cpu, mut gpu, mut is_software) = (Vec::new(), Vec::new(), false);
        for engine in engines {
            for (step, case) in ladder.iter().enumerate() {
                let sweep = case.sweep()?;
                let measurement = self.time(&format!("{streams} streams"), &sweep, engine)?;
                match measurement.description.engine {
                    EngineKind::Cpu => cpu.push((measurement.learners, measurement.rate())),
                    EngineKind::Gpu => gpu.push((measurement.learners, measurement.rate())),
                    _ => {}
                }
                is_software |= measurement.description.software;
                if measurement.timing.wall > self.patience() || step + 1 == ladder.len() {
                    if streams == Streams::Shared {
                        self.tune(&sweep, &measurement)?;
                    }
                    break;
                }
            }
        }
        if !(cpu.is_empty() || gpu.is_empty()) {
            let rival = if is_software { "the software adapter" } else { "the GPU" };
            let verdict = gpu_wins_from(&gpu, &cpu)
                .map_or("never beats the CPU".into(), |learners| {
                    format!("beats the CPU from {learners} learners")
                });
            self.advice.push(format!("N = {features}, {streams} streams: {rival} {verdict}."));
        }
        Ok(())
    }

    /// If asked to, times the lane counts around the default on a GPU.
    fn tune(&mut self, sweep: &Sweep, default: &Measurement) -> Result<()> {
        if !self.arguments.tune || default.description.engine != EngineKind::Gpu {
            return Ok(());
        }
        let (features, usual) = (default.features, default.description.lanes);
        let mut best = (usual, default.rate());
        for lanes in [usual / 4, usual / 2, usual * 2, usual * 4] {
            if Team::new(features as u32, Some(lanes), None).is_ok() {
                let engine = sweep.engine(EngineOptions {
                    lanes: Some(lanes),
                    ..self.options(EngineKind::Gpu)
                })?;
                let rate = self.time("tuning", sweep, &engine)?.rate();
                best = if rate > best.1 { (lanes, rate) } else { best };
            }
        }
        let gain = best.1 / default.rate();
        self.advice.push(match best.0 {
            _ if default.description.software => {
                format!(
                    "N = {features}: a software adapter's timings say nothing about lanes on a GPU."
                )
            }
            lanes if gain > 1.05 => {
                format!("N = {features}: --lanes {lanes} is {gain:.2}× the default.")
            }
            _ => format!("N = {features}: keep the default of {usual} lanes."),
        });
        Ok(())
    }

    fn time(&mut self, label: &str, sweep: &Sweep, engine: &Engine) -> Result<Measurement> {
        let measurement = measure(sweep, engine, self.patience())?;
        self.rows.push(measurement.row(label));
        Ok(measurement)
    }

    fn patience(&self) -> Duration {
        Duration::from_millis(self.arguments.patience.into())
    }
}
