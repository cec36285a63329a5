//! The figures of merit, by name. `sweep` computes them.

use std::ops::{Index, IndexMut};

use crate::named::{Named, named_enum};

named_enum! {
    /// A figure of merit. Those up to `holdings` cover the T′ rounds after the warm-up, with
    /// residuals r = y − p; the others count from the first round, or judge the latest weights.
    #[non_exhaustive]
    pub enum Figure {
        /// √(Σr²/T′)
        Rmse = "rmse",
        /// √(Σr²)/T′, as the APAS paper defines it. For tracking only.
        TrackingError = "tracking_error",
        /// Σ log(1 + p) − Σ log(1 + y). For tracking only.
        ExcessReturn = "excess_return",
        /// Rounds with `y·p ≤ 0`. For classification only.
        Mistakes = "mistakes",
        /// The most that the perceptron can make on a separable stream: (max‖x‖/γ)².
        MistakeBound = "mistake_bound",
        /// The mean of the learner's own loss φ(p, y).
        MeanLoss = "mean_loss",
        /// The mean of Σ|w⁺ − w̃|, where w̃ is what the round's returns made of w. This and the next
        /// five are for a back-test.
        Turnover = "turnover",
        /// Σ log(1 + n) − Σ log(1 + y), where n is the return after costs.
        NetExcessReturn = "net_excess_return",
        /// The standard deviation of n − y, times the root of the rounds in a year.
        AnnualTrackingError = "annual_tracking_error",
        /// A year's mean of n − y, over that.
        InformationRatio = "information_ratio",
        /// The greatest share of its peak that the portfolio lost, after costs.
        MaxDrawdown = "max_drawdown",
        /// The mean number of weights above 1e-6 in size.
        Holdings = "holdings",
        /// ε after the last round.
        FinalEpsilon = "final_epsilon",
        /// Rounds that took a step, where not all do; or SLAIT's fits.
        Updates = "updates",
        /// The share of the weights that are exactly 0.
        ZeroShare = "zero_share",
        /// The mean loss on the training rows, with the l1 and l2 terms.
        Objective = "objective",
        /// That less the dual objective, and so at least its distance from the optimum.
        DualityGap = "duality_gap",
        /// The share of the held-out rows with `y·p ≤ 0`.
        TestError = "test_error",
        /// The RMSE on the held-out rows.
        TestRmse = "test_rmse",
        /// Against the best fixed ε of a grid or, in the gradient family, the best fixed weights.
        Regret = "regret",
        /// The textbook bound on weight regret, where its assumptions hold.
        RegretBound = "regret_bound",
        /// The greatest ratio so far of regret to its bound.
        BoundRatio = "bound_ratio",
        /// The greatest gradient in any round: the least G for which a bound is claimed.
        ObservedGradient = "observed_gradient",
        /// The most by which the best fixed weights may be better than those found.
        HindsightGap = "hindsight_gap",
    }
}

impl Figure {
    /// Those of a back-test, the most telling first.
    pub(crate) const OF_BACKTEST: [Self; 6] = [
        Self::NetExcessReturn,
        Self::AnnualTrackingError,
        Self::InformationRatio,
        Self::MaxDrawdown,
        Self::Turnover,
        Self::Holdings,
    ];

    pub(crate) fn is_higher_better(self) -> bool {
        matches!(
            self,
            Self::ExcessReturn | Self::NetExcessReturn | Self::InformationRatio | Self::ZeroShare
        )
    }
}

/// One learner's figures. It is half the size of a [`PerFigure`], as a sweep makes millions.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Figures {
    values: [f64; Figure::ALL.len()],
    /// A bit for each figure that has a value.
    present: u32,
}

impl Figures {
    pub fn get(&self, figure: Figure) -> Option<f64> {
        (self.present >> figure as u32 & 1 == 1).then_some(self.values[figure as usize])
    }

    pub fn set(&mut self, figure: Figure, value: impl Into<Option<f64>>) {
        let (value, bit) = (value.into(), figure as u32);
        self.values[figure as usize] = value.unwrap_or_default();
        self.present = self.present & !(1 << bit) | u32::from(value.is_some()) << bit;
    }
}

/// A value, or none, for each [`Figure`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PerFigure<T>([Option<T>; Figure::ALL.len()]);

impl<T: Copy> Default for PerFigure<T> {
    fn default() -> Self {
        Self([None; _])
    }
}

#[cfg(test)]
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

impl<T> IndexMut<Figure> for PerFigure<T> {
    fn index_mut(&mut self, figure: Figure) -> &mut Option<T> {
        &mut self.0[figure as usize]
    }
}
