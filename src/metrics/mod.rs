//! Turns what an engine has summed into the values of the metrics, as a [`ResultBlock`] of columns.
//!
//! `sweep` and `verify` call this at each stop. Most metrics follow from the tallies alone. The
//! rest need the weights or the rows again, and a [`WeightEvaluator`] finds them in float64.

mod backtest;
mod block;
mod evaluator;
mod from_tallies;
mod hindsight;
mod outcome;
mod own_bound;
mod rolling;
mod stops;

pub use self::backtest::{DriftingBook, HostBacktest};
pub use self::block::ResultBlock;
pub use self::evaluator::WeightEvaluator;
pub use self::outcome::Outcome;
pub use self::stops::EvaluationRounds;
