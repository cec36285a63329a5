//! A spec's `task` says what its learners are for. `choices` takes their default parts from it, and
//! `block` leaves out those that cannot do it.

use crate::learner::{Algorithm, Order, Structure};
use crate::named::named_enum;

named_enum! {
    /// The kind of problem, which sets the learners' default parts and their metrics.
    pub enum Task {
        Tracking = "tracking",
        Regression = "regression",
        Classification = "classification",
    }
}

impl Task {
    pub(super) fn default_structure(self, plain: Structure) -> Structure {
        match self {
            Self::Tracking => Structure::tracking(plain),
            Self::Regression => Structure::regression(plain),
            Self::Classification => Structure::classification(plain),
        }
    }

    /// Why a learner of this structure cannot do the task, if it cannot.
    pub(super) fn fault(self, structure: Structure) -> Option<String> {
        use Algorithm::{Apas, EqualWeight, Pas, Perceptron, Slait};
        let Structure { algorithm, loss, order, .. } = structure;
        Some(match (self, algorithm) {
            (Self::Classification, Pas | Apas | Slait | EqualWeight) => {
                format!("{algorithm} does not classify")
            }
            (Self::Classification, _) => return None,
            (_, Perceptron) => "the perceptron needs task = \"classification\"".into(),
            _ if loss.needs_labels() => format!("loss \"{loss}\" needs task = \"classification\""),
            (Self::Tracking, _) if structure.has_intercept => "a portfolio has no intercept".into(),
            (Self::Tracking, _) if order != Order::Given => {
                format!("order \"{order}\" would look ahead in tracking")
            }
            _ => return None,
        })
    }
}
