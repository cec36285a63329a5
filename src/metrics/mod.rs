//! Turns what an engine has summed into the values of the metrics, as a [`Block`] of columns.
//!
//! `sweep` calls this at each stop. Most metrics follow from the engine's tallies alone. The rest need
//! the weights or the rows again, and an [`Appraiser`] finds them in float64.

mod backtest;
mod block;
mod evaluator;
mod from_tallies;
mod hindsight;
mod outcome;
mod stops;

pub use self::backtest::Ledger;
pub use self::block::Block;
pub use self::evaluator::Appraiser;
pub use self::outcome::Outcome;
pub use self::stops::Stops;
