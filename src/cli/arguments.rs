//! Defines the arguments that several commands in `cli` share: the sweep, its engine and the
//! hardware.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::console;
use crate::data::ValueKind;
use crate::engine::{EngineKind, EngineOptions};
use crate::error::{Error, Result};
use crate::named::Named;
use crate::spec::Spec;
use crate::sweep::Sweep;

#[derive(Args)]
pub struct SweepArguments {
    /// The sweep's spec, a TOML file
    spec: PathBuf,
    /// Override a key of the spec, as in data.rounds=1000 or learner.0.lambda=0.1
    #[arg(long = "set", value_name = "KEY=VALUE")]
    overrides: Vec<String>,
    #[command(flatten)]
    pub engine: EngineArguments,
}

#[derive(Args)]
pub struct EngineArguments {
    /// The engine that does the arithmetic; auto takes a hardware GPU if there is one and the sweep is large, else the CPU
    #[arg(long, default_value = "auto", value_parser = one_of::<EngineKind>())]
    engine: EngineKind,
    #[command(flatten)]
    hardware: HardwareArguments,
}

#[derive(Args)]
pub struct HardwareArguments {
    /// CPU threads [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// The GPU adapter, by its number in `regretta devices` or part of its name; a list; or all
    #[arg(long, value_name = "NAME")]
    device: Option<String>,
    /// GPU lanes for each learner, a power of two [default: by the number of features]
    #[arg(long, value_name = "L")]
    lanes: Option<u32>,
    /// Sum through workgroup memory even if the GPU has subgroups
    #[arg(long)]
    no_subgroups: bool,
}

impl SweepArguments {
    pub fn sweep(&self) -> Result<Sweep> {
        let sweep = Sweep::new(self.spec_with(&[])?)?;
        console::introduce(&sweep);
        Ok(sweep)
    }

    /// The spec, with `more` overrides after the user's.
    pub fn spec_with(&self, more: &[String]) -> Result<Spec> {
        Spec::load(&self.spec, &[&self.overrides, more].concat())
    }

    pub fn default_out(&self) -> PathBuf {
        Path::new("runs").join(self.spec.file_stem().unwrap_or_default())
    }
}

impl EngineArguments {
    pub fn options(&self) -> EngineOptions {
        self.hardware.engine_options(self.engine)
    }
}

impl HardwareArguments {
    pub fn engine_options(&self, kind: EngineKind) -> EngineOptions {
        let Self { threads, ref device, lanes, no_subgroups } = *self;
        EngineOptions { kind, threads, device: device.clone(), lanes, no_subgroups }
    }
}

pub fn one_of<T: Named + Send + Sync>() -> impl TypedValueParser<Value = T> {
    among(T::ALL)
}

/// Parses what the numbers in a file of assets are.
pub fn of_assets() -> impl TypedValueParser<Value = ValueKind> {
    among(&[ValueKind::Prices, ValueKind::Returns, ValueKind::Percent, ValueKind::Relatives])
}

fn among<T: Named + Send + Sync>(choices: &[T]) -> impl TypedValueParser<Value = T> + use<T> {
    PossibleValuesParser::new(choices.iter().map(|choice| choice.name()))
        .try_map(|name| T::from_name(&name).ok_or("unknown name"))
}

/// Rewrites advice to set one of `keys` in a spec, for a command that has flags in their place.
pub fn in_terms_of_flags(error: Error, keys: &[&str]) -> Error {
    if let Error::Input(cause) = error { Error::Input(with_flags(cause, keys)) } else { error }
}

pub fn with_flags(message: String, keys: &[&str]) -> String {
    keys.iter().fold(message, |message, key| {
        message.replace(&format!("set {key} = "), &format!("pass --{} ", key.replace('_', "-")))
    })
}
