//! Minimises a stream's total loss from its running sums, and certifies the result with a gap.
//! `hindsight` calls this at each stop.

use ndarray::linalg::general_mat_mul;
use ndarray::{Array1, Array2, Axis, Zip};

use super::cholesky::Cholesky;
use super::regulariser::Regulariser;
use crate::data::Table;
use crate::engine::ShouldStop;
use crate::engine::numerics::NEGLIGIBLE_NORM;
use crate::engine::reference::loss;
use crate::learner::{Loss, Set};

/// The gap that is sought, as a share of Σy². A float32 learner's own total is right to about 1e-7.
const TOLERANCE: f64 = 1e-10;
/// The limit on iterations, after which the gap is reported as it is.
const MAX_ITERATIONS: u32 = 20_000;
/// The gap is checked only this often, because it costs as much as an iteration.
const ITERATIONS_PER_GAP: u32 = 10;

/// What gives the total loss of any weights w. The total of squared loss is
/// `wᵀ(Σxxᵀ)w − 2w·Σyx + Σy²`, and that of linear loss is `−w·Σyx`. Logistic loss has no such sums.
pub struct LossSums {
    loss: Loss,
    /// Σxxᵀ, unless the loss is linear.
    gram: Option<Array2<f64>>,
    cross: Array1<f64>,
    squares: f64,
    /// Under logistic loss, the rows and the number of rounds that each stands for.
    rows: Vec<(Table, Array1<f64>)>,
    pub has_zero_row: bool,
}

impl LossSums {
    pub fn new(loss: Loss, features: usize) -> Self {
        let gram = (loss != Loss::Linear).then(|| Array2::zeros((features, features)));
        let cross = Array1::zeros(features);
        Self { loss, gram, cross, squares: 0.0, rows: Vec::new(), has_zero_row: false }
    }

    /// Adds each of `rows` as often as `counts` says.
    pub fn add(&mut self, rows: Table, counts: Array1<f64>) {
        if let Some(gram) = &mut self.gram {
            let counted = &rows.features() * &counts.view().insert_axis(Axis(1));
            general_mat_mul(1.0, &counted.t(), &rows.features(), 1.0, gram);
        }
        for ((x, y), count) in rows.iter().zip(&counts) {
            self.cross.scaled_add(count * y, &x);
            self.squares += count * y * y;
            self.has_zero_row |= x.dot(&x) <= NEGLIGIBLE_NORM.into();
        }
        if self.loss == Loss::Logistic {
            self.rows.push((rows, counts));
        }
    }

    pub fn value(&self, w: &Array1<f64>) -> f64 {
        match &self.gram {
            _ if self.loss == Loss::Logistic => {
                self.by_row(w, loss::value).map(|it| it.1.sum()).sum()
            }
            Some(gram) => w.dot(&gram.dot(w)) - 2.0 * w.dot(&self.cross) + self.squares,
            None => -w.dot(&self.cross),
        }
    }

    /// Each table of rows, with a function of the loss at each row times that row's count.
    fn by_row(
        &self,
        w: &Array1<f64>,
        function: fn(Loss, f64, f64) -> f64,
    ) -> impl Iterator<Item = (&Table, Array1<f64>)> {
        self.rows.iter().map(move |(rows, counts)| {
            let predictions = rows.features().dot(w);
            let terms = Zip::from(&predictions).and(rows.targets()).and(counts);
            (rows, terms.map_collect(|&p, &y, count| count * function(self.loss, p, y)))
        })
    }

    /// Replaces a guess by the best weights. Returns the gap: the most by which their total may
    /// exceed the least.
    pub fn minimise(
        &self,
        regulariser: &Regulariser,
        weights: &mut Array1<f64>,
        should_stop: ShouldStop,
    ) -> f64 {
        let Some(gram) = &self.gram else {
            *weights = regulariser.maximiser(&self.cross, 0.0);
            return 0.0;
        };
        if regulariser.l1 == 0.0 && self.loss == Loss::Squared {
            let (unbounded, gap) = self.least_squares(gram, regulariser);
            if !regulariser.set().is_bounded()
                || regulariser.project(unbounded.clone()) == unbounded
            {
                *weights = unbounded;
                return gap;
            }
        }
        self.accelerated_descent(gram, regulariser, weights, should_stop)
    }

    /// The minimiser and its gap, under no constraint but a sum of 1 if the set has that.
    fn least_squares(&self, gram: &Array2<f64>, regulariser: &Regulariser) -> (Array1<f64>, f64) {
        let (features, keeps_sum) = (self.cross.len(), regulariser.set().sums_to_one());
        let hessian = gram + Array2::<f64>::eye(features) * (regulariser.l2 / 2.0);
        // Under a fixed sum, the first weight pays for any change in the others.
        let mut moves = Array2::<f64>::eye(features);
        let mut start = Array1::zeros(features);
        if keeps_sum {
            moves.row_mut(0).mapv_inplace(|entry| entry - 1.0);
            start[0] = 1.0;
        }
        let factor = Cholesky::new(&if keeps_sum {
            moves.t().dot(&hessian).dot(&moves)
        } else {
            hessian.clone()
        });
        let residual = |w: &Array1<f64>| moves.t().dot(&(&self.cross - hessian.dot(w)));
        let weights = &start + moves.dot(&factor.solve(&residual(&start)));
        let left = residual(&weights);
        (weights, left.dot(&factor.solve(&left)).max(0.0))
    }

    /// FISTA (Beck and Teboulle, 2009), restarted when it overshoots (O'Donoghue and Candès, 2015).
    fn accelerated_descent(
        &self,
        gram: &Array2<f64>,
        regulariser: &Regulariser,
        weights: &mut Array1<f64>,
        should_stop: ShouldStop,
    ) -> f64 {
        // Both norms bound the greatest eigenvalue.
        let widest_row = gram.abs().sum_axis(Axis(1)).fold(0.0, |widest, &sum| sum.max(widest));
        let curvature = if self.loss == Loss::Logistic { 0.25 } else { 2.0 };
        let step =
            1.0 / curvature / widest_row.min(gram.pow2().sum().sqrt()).max(NEGLIGIBLE_NORM.into());
        let (mut ahead, mut streak) = (weights.clone(), 0.0);
        for iteration in (0..MAX_ITERATIONS).take_while(|_| !should_stop()) {
            if iteration % ITERATIONS_PER_GAP == 0
                && self.gap(gram, regulariser, weights) <= TOLERANCE * self.squares
            {
                break;
            }
            let next = regulariser.prox(&(&ahead + step * self.pull(gram, &ahead)), step);
            let moved = &next - &*weights;
            streak = if (&ahead - &next).dot(&moved) > 0.0 { 0.0 } else { streak + 1.0 };
            ahead = &next + moved * (streak / (streak + 3.0));
            *weights = next;
        }
        self.gap(gram, regulariser, weights)
    }

    /// Minus the gradient of the total loss.
    fn pull(&self, gram: &Array2<f64>, w: &Array1<f64>) -> Array1<f64> {
        match self.loss {
            Loss::Logistic => {
                let slopes = self.by_row(w, loss::slope);
                slopes.fold(Array1::zeros(w.len()), |pull, (rows, it)| {
                    pull - it.dot(&rows.features())
                })
            }
            _ => 2.0 * (&self.cross - gram.dot(w)),
        }
    }

    /// An upper bound on how far the total at w exceeds the least. It follows from the loss lying
    /// above its tangent at w, and above 0.
    fn gap(&self, gram: &Array2<f64>, regulariser: &Regulariser, w: &Array1<f64>) -> f64 {
        let (pull, total) = (self.pull(gram, w), self.value(w) + regulariser.value(w));
        // Better weights have an l1 term below this total. Without one, the set is bounded here.
        let reach = if regulariser.set() == Set::Free { total / regulariser.l1 } else { 0.0 };
        let rival = regulariser.maximiser(&pull, reach);
        (pull.dot(&(&rival - w)) + regulariser.value(w) - regulariser.value(&rival))
            .min(total)
            .max(0.0)
    }
}
