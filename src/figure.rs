//! The figures of merit, by name. `sweep` computes them.

use std::ops::Index;

use crate::named::{Named, named_enum};

named_enum! {
    /// A figure of merit. The first three cover the T′ rounds after the warm-up, with residuals
    /// r = y − p; the others count from the first round.
    #[non_exhaustive]
    pub enum Figure {
        /// √(Σr²/T′)
        Rmse = "rmse",
        /// √(Σr²)/T′, as the APAS paper defines it. For tracking only.
        TrackingError = "tracking_error",
        /// Σ log(1 + p) − Σ log(1 + y). For tracking only.
        ExcessReturn = "excess_return",
        /// ε after the last round.
        FinalEpsilon = "final_epsilon",
        /// Rounds whose residual exceeded ε, or SLAIT's fits.
        Updates = "updates",
        /// Threshold regret, against the best fixed ε of a grid.
        Regret = "regret",
        /// The greatest ratio, over all rounds, of that regret to the APAS paper's bound.
        BoundRatio = "bound_ratio",
        /// The greatest |f′| on [ν, D] in any round: the least G for which that bound is claimed.
        ObservedGradient = "observed_gradient",
    }
}

/// A value, or none, for each [`Figure`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PerFigure<T>([Option<T>; Figure::ALL.len()]);

impl<T> PerFigure<T> {
    pub fn from_fn(mut value: impl FnMut(Figure) -> Option<T>) -> Self {
        Self(std::array::from_fn(|position| value(Figure::ALL[position])))
    }
}

impl<T> Index<Figure> for PerFigure<T> {
    type Output = Option<T>;

    fn index(&self, figure: Figure) -> &Option<T> {
        &self.0[figure as usize]
    }
}
