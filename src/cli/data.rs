//! Implements `regretta data`, which prints a spec's data as CSV. `cli::main` calls it.

use std::io;
use std::path::{Path, PathBuf};

use clap::Args;

use super::console;
use crate::data::Source;
use crate::engine::windows;
use crate::error::{Error, Result};
use crate::report::escape_formula;
use crate::spec::Spec;
use crate::sweep::Sweep;

#[derive(Args)]
pub struct Arguments {
    /// The spec whose data to print
    spec: PathBuf,
    /// Override a key of the spec
    #[arg(long = "set", value_name = "KEY=VALUE")]
    overrides: Vec<String>,
    /// The generator's stream, or the bootstrap's [default: the spec's first seed]
    #[arg(long)]
    seed: Option<u32>,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let sweep = Sweep::new(Spec::load(&arguments.spec, &arguments.overrides)?)?;
    if arguments.seed.is_some()
        && matches!(*sweep.source, Source::Table(_))
        && sweep.split.bootstrap.is_none()
    {
        return Err(Error::Input(
            "--seed picks a stream of a generator; a file has only one, unless `bootstrap` resamples it".into(),
        ));
    }
    console::introduce(&sweep);
    match print(&sweep, arguments.seed.unwrap_or(sweep.spec.seeds().get(0)))
        .map_err(csv::Error::into_kind)
    {
        Err(csv::ErrorKind::Io(cause)) if cause.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::unwritable(Path::new("stdout"), cause))
        }
        _ => Ok(()),
    }
}

fn print(sweep: &Sweep, seed: u32) -> csv::Result<()> {
    let mut writer = csv::WriterBuilder::new().has_headers(false).from_writer(io::stdout().lock());
    writer.write_record(
        sweep.source.names().into_iter().map(|name| escape_formula(&name)).chain(["y".into()]),
    )?;
    let mut feed = sweep.plain_feed();
    feed.split.bootstrap = sweep.split.bootstrap;
    for window in windows(0..feed.split.training, 256) {
        for (x, y) in feed.rows(seed, window).iter() {
            writer.serialize((x.to_vec(), y))?;
        }
    }
    Ok(writer.flush()?)
}
