//! What a learner is, as plain data.
//!
//! A [`Structure`] names a learner's parts, and [`Parameters`] holds their numbers. Learners of one
//! structure run the same code.

mod algorithm;
#[cfg(test)]
mod catalogue;
mod columns;
mod parameters;
mod parts;
mod structure;
mod terms;

pub use algorithm::{Algorithm, Family};
pub use columns::ParameterColumns;
pub use parameters::{Parameter, Parameters, rounds_of};
pub use parts::{
    Loss, Measure, Order, Part, Penalty, Schedule, Set, Side, Threshold, Variant, flag_name,
};
pub use structure::{Rule, Structure, Vector};
pub use terms::Terms;
