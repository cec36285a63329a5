//! What a learner is, as plain data.
//!
//! Every online learner takes the same two steps in a round: `v = w + s·x`, where a step rule gives
//! the scalar s, and then the prox of a side loss and a penalty over a set. A [`Structure`] names
//! those parts, and [`Parameters`] holds their numbers. Learners of one structure run the same code.

mod parameters;
mod parts;
mod structure;
mod terms;

pub use parameters::{Parameter, Parameters, rounds_of};
pub use parts::{Algorithm, Measure, Part, Penalty, Set, Side, Threshold, Variant};
pub use structure::Structure;
pub use terms::Terms;
