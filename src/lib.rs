//! A batch simulator for online learning. It races Passive-Aggressive and gradient learners, one
//! for each setting and seed, on a GPU or the CPU, and checks them against a float64 reference.
//!
//! Parse a [`Spec`], join it to its data in a [`Sweep`], open an [`Engine`], and read the
//! [`Outcome`]s:
//!
//! ```
//! use ndarray::array;
//! use regretta::{EngineKind, Metric, Spec, Sweep, Table};
//!
//! let spec = Spec::parse(
//!     r#"
//!     task = "regression"
//!
//!     [[learner]]
//!     algorithm = "pa"
//!     epsilon = [0, 1]
//!     "#,
//! )?;
//! let table = Table::new(array![[1.0], [2.0]], array![3.0, 6.0])?;
//! let sweep = Sweep::with_table(spec, table)?;
//! let outcomes = sweep.run(&sweep.engine(EngineKind::Auto)?)?;
//!
//! // With ε = 0 the first round finds w = 3, so the residuals are 3 and 0.
//! assert_eq!(outcomes[0].metric(Metric::Rmse), Some(4.5_f64.sqrt()));
//! # Ok::<(), regretta::Error>(())
//! ```

// ARCHITECTURE.md says how the modules fit together.
mod analysis;
#[doc(hidden)]
pub mod cli;
mod commands;
mod data;
mod engine;
mod error;
mod job;
mod learner;
mod limits;
mod metrics;
mod named;
mod report;
mod rule;
mod spec;
mod sweep;
#[cfg(test)]
mod testing;
mod values;
mod vector_math;
mod verify;

pub use commands::falsify::{FalsifyResults, SearchBudget};
pub use commands::rules::shipped_rules;
pub use commands::track::TrackOptions;
pub use commands::verify::VerifiedEngine;
pub use data::Table;
pub use engine::{Engine, EngineKind, EngineOptions};
pub use error::{Error, Result};
pub use job::{RunOptions, RunResults};
pub use learner::{Metric, Parameter};
pub use metrics::Outcome;
pub use report::{Column, Frame, Report, read_tables};
pub use spec::Spec;
pub use sweep::{Monitor, Sweep};
pub use verify::{Check, Verification};

#[doc(hidden)]
pub use commands::bench::probes;

/// Another name for [`Metric`].
pub use learner::Metric as Figure;
