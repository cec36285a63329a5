//! Solves `A·w = b` for a symmetric A with no negative eigenvalue, which may be singular. `solver`
//! calls this for least squares.

use ndarray::{Array1, Array2, s};

/// A column counts as dependent on the others once all but this share of its diagonal is explained.
const LEAST_PIVOT: f64 = 1e-12;

/// The factorisation `A = L·Lᵀ`. Pivots are chosen by the share of each diagonal entry that is
/// left, so that scales do not matter.
pub struct Cholesky {
    /// The rows of A, in the order taken. Dependent ones are left out.
    pivots: Vec<usize>,
    /// L, with a row for each of A's and a column for each pivot.
    lower: Array2<f64>,
}

impl Cholesky {
    pub fn new(matrix: &Array2<f64>) -> Self {
        let (diagonal, size) = (matrix.diag(), matrix.nrows());
        let (mut left, mut pivots, mut lower) =
            (diagonal.to_owned(), Vec::new(), Array2::zeros((size, size)));
        for rank in 0..size {
            let shares = (0..size).map(|at| (at, left[at] / diagonal[at]));
            let candidates = shares.filter(|&(at, share)| left[at] > 0.0 && share > LEAST_PIVOT);
            let Some((pivot, _)) = candidates.max_by(|a, b| a.1.total_cmp(&b.1)) else { break };
            let explained = lower.slice(s![.., ..rank]).dot(&lower.slice(s![pivot, ..rank]));
            let column: Array1<f64> = (&matrix.row(pivot) - &explained) / left[pivot].sqrt();
            left -= &column.pow2();
            left[pivot] = 0.0;
            lower.column_mut(rank).assign(&column);
            pivots.push(pivot);
        }
        Self { pivots, lower }
    }

    /// A solution, for a b in the range of A.
    pub fn solve(&self, b: &Array1<f64>) -> Array1<f64> {
        let mut half = Array1::zeros(self.pivots.len());
        for (rank, &pivot) in self.pivots.iter().enumerate() {
            let row = self.lower.row(pivot);
            half[rank] =
                (b[pivot] - row.slice(s![..rank]).dot(&half.slice(s![..rank]))) / row[rank];
        }
        let mut solution = Array1::zeros(b.len());
        for (rank, &pivot) in self.pivots.iter().enumerate().rev() {
            let column = self.lower.column(rank);
            solution[pivot] = (half[rank] - column.dot(&solution)) / column[pivot];
        }
        solution
    }
}
