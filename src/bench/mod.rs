//! Timing the engines against each other, on the standard job and its variations.

mod cases;
mod crossover;
mod stopwatch;

pub use cases::{Case, Streams};
pub use crossover::gpu_wins_from;
pub use stopwatch::{Measurement, measure};
