//! Implements `regretta bench`, which times the engines against each other. `cli::main` calls it,
//! and `commands::bench` does the work.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;

use super::arguments::{HardwareArguments, one_of};
use super::{console, interrupt};
use crate::commands::bench::{self, BenchEvent, BenchOptions, BenchOutput};
use crate::engine::EngineKind;
use crate::error::Result;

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
    /// A new .csv file for the timings, or a folder that also gets plots, a verification and whole runs
    #[arg(long, value_name = "PATH")]
    out: Option<PathBuf>,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let plan = BenchOptions {
        spec: arguments.spec.as_deref().map(|path| (path, &arguments.overrides[..])),
        engines: &arguments.engines,
        options: arguments.hardware.engine_options(EngineKind::Auto),
        tune: arguments.tune,
        patience: Duration::from_millis(arguments.patience.into()),
        destination: BenchOutput::new(arguments.out.as_deref())?,
        stop: interrupt::stop_flag(),
    };
    bench::run(&plan, &|event| match event {
        BenchEvent::Opened(engine) => console::print(engine),
        BenchEvent::Began(step) => console::note(step),
        BenchEvent::Warning(warning) => console::warn(std::slice::from_ref(warning)),
        BenchEvent::Results(text) => console::print(format_args!("\n{}", text.trim_end())),
    })
}
