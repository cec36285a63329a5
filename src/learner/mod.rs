//! This module describes a learner as plain data. `spec` builds the descriptions, the engines run
//! them, and `report` names them.
//!
//! A [`Structure`] names a learner's parts, and [`Parameters`] holds their numbers. Learners of one
//! structure run the same code.

mod algorithm;
#[cfg(test)]
mod catalogue;
mod columns;
mod key;
mod metric;
mod parameters;
mod parts;
mod rules;
mod structure;
mod terms;

pub use self::algorithm::{Algorithm, Family};
pub use self::columns::ParameterColumns;
pub use self::key::ParameterKey;
pub use self::metric::{Metric, MetricColumns, PerMetric};
pub use self::parameters::{Parameter, Parameters, rounds_of};
pub use self::parts::{
    ErrorMeasure, Loss, Order, Part, Penalty, Schedule, Set, SideLoss, Threshold, Variant,
    flag_name,
};
pub use self::rules::Vector;
pub use self::structure::Structure;
pub use self::terms::PenaltyTerms;
