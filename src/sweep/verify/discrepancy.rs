//! How far a figure of a whole float32 run is from float64's, and how much of that is rounding.

use super::tolerance::{ROUNDING, TELLING};
use crate::data::Table;
use crate::engine::reference::Learner;
use crate::figure::Figure;
use crate::sweep::Outcome;

/// A residual under this share of its terms' size is float64's own rounding, and so an exact fit.
const EXACT_FIT: f64 = 1e-12;

/// The figures that are judged together.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Group {
    Scores,
    Backtest,
    Regret,
}

/// The yardsticks of one learner's figures, from its run on the reference.
pub struct Yardsticks<'a> {
    pub expected: &'a Outcome,
    figures: Vec<Yardstick>,
    /// The targets' standard deviation over their size. It is tiny if they sit on a large constant.
    variation: f64,
    is_exact_fit: bool,
}

#[derive(Clone, Copy)]
struct Yardstick {
    group: Group,
    figure: Figure,
    /// What an error is a share of, if the figure itself is smaller. A sum may be near 0 by chance.
    least_size: f64,
    /// How far the rounding of the residuals alone can move it.
    rounding: f64,
}

#[derive(Clone, Copy)]
pub struct Discrepancy {
    pub group: Group,
    pub figure: Figure,
    /// The difference, as a share of the figure's size.
    pub share: f64,
    /// What is left of that without the residuals' rounding, which excuses at most [`TELLING`].
    pub unexplained: f64,
    /// Whether both values are 0 as nearly as float32 can tell, so that their ratio says nothing.
    pub is_lost_in_rounding: bool,
}

impl<'a> Yardsticks<'a> {
    /// `learner` has played all rounds, of which `rows` are the last few.
    pub fn new(
        expected: &'a Outcome,
        learner: &Learner,
        rows: &Table,
        rounds: u32,
        periods: f64,
    ) -> Self {
        use Figure::*;
        let rms = |values: ndarray::Array1<f64>| values.pow2().mean().unwrap_or_default().sqrt();
        let terms = rms(rows.features().abs().dot(&learner.weights.abs()) + rows.targets().abs());
        let (targets, rounding) = (rms(rows.targets().to_owned()), ROUNDING * terms);
        let (root, scored_root) =
            (f64::from(rounds).sqrt(), f64::from(rounds - learner.observers.warmup).sqrt());
        let rmse = (learner.tally.squared_error.sqrt() / scored_root).max(rounding);

        let (least_regret, of_regret) = match (&learner.tally.regret, learner.tally.cost) {
            // The loss of a round moves by its slope times the residual's error.
            (Some(regret), _) => {
                let greatest = regret.against.iter().fold(0.0, |most, it| it.abs().max(most));
                (greatest, regret.steepest * rounding * root)
            }
            (_, Some(cost)) => {
                (0.0, ROUNDING * cost.total.abs() / root + (2.0 * rmse + targets) * rounding * root)
            }
            _ => (0.0, 0.0),
        };
        let of_sum = (rmse * scored_root, rounding * scored_root);
        let all = [
            (Group::Scores, Rmse, (0.0, rounding)),
            (Group::Scores, TestRmse, (0.0, rounding)),
            (Group::Scores, ExcessReturn, of_sum),
            // A prediction within rounding of 0 may count either way.
            (Group::Scores, Mistakes, (1.0, 1.0)),
            (
                Group::Scores,
                MeanLoss,
                (
                    0.0,
                    rounding
                        * if learner.observers.mistakes { 1.0 } else { 1.0 + 2.0 * rmse + targets },
                ),
            ),
            (Group::Backtest, NetExcessReturn, of_sum),
            (Group::Backtest, AnnualTrackingError, (0.0, rounding * periods.sqrt())),
            (Group::Backtest, MaxDrawdown, (targets, of_sum.1)),
            (Group::Backtest, Turnover, (0.0, ROUNDING * learner.weights.abs().sum())),
            (Group::Regret, Regret, (least_regret, of_regret)),
        ];
        let yardstick = |(group, figure, (least_size, rounding))| Yardstick {
            group,
            figure,
            least_size,
            rounding,
        };
        Self {
            expected,
            figures: all.into_iter().map(yardstick).collect(),
            variation: if targets > 0.0 { rows.targets().std(0.0) / targets } else { 1.0 },
            is_exact_fit: learner.tally.squared_error.sqrt() / scored_root <= EXACT_FIT * terms,
        }
    }

    /// One for each figure that either run has.
    pub fn measure(&self, found: &Outcome) -> impl Iterator<Item = Discrepancy> {
        self.figures.iter().filter_map(|&Yardstick { group, figure, least_size, rounding }| {
            let (difference, size) = match (found.figure(figure), self.expected.figure(figure)) {
                (Some(found), Some(expected)) => {
                    ((found - expected).abs(), expected.abs().max(least_size))
                }
                (None, None) => return None,
                _ => (f64::INFINITY, 1.0),
            };
            let size = size.max(f64::MIN_POSITIVE);
            // Rounding that a large constant in the target brings is the user's to know of, and no excuse.
            let is_offset =
                self.variation < TELLING && !self.is_exact_fit && figure != Figure::Mistakes;
            let excusable = if is_offset { self.variation * rounding } else { rounding };
            Some(Discrepancy {
                group,
                figure,
                share: difference / size,
                unexplained: (difference - rounding.min(TELLING * size)).max(0.0) / size,
                is_lost_in_rounding: difference > TELLING * size && difference <= excusable,
            })
        })
    }
}
