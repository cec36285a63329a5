//! What a learner is, as plain data.
//!
//! Every learner takes the same two steps in a round: `v = w + s·x`, where a step rule gives the
//! scalar s, and then the prox of a side loss over a set. A [`Structure`] names those parts, and
//! [`Parameters`] holds their numbers. Learners of one structure run the same code.

mod parameters;
mod parts;

pub use parameters::{Parameter, Parameters};
pub use parts::{Algorithm, Set, Side, Structure, Threshold, Variant};
