//! Times the engines against each other, on the standard job and its variations or on a spec.
//! `cli::bench` calls it, and `docs/internals/benchmarks.md` explains its output.

mod cases;
mod conclusions;
mod destination;
mod findings;
mod host;
mod page;
mod plot;
pub mod probes;
mod stopwatch;
mod suite;
mod tables;
mod whole_run;

pub use self::destination::BenchOutput;
pub use self::suite::{BenchEvent, BenchOptions, run};
