//! SLAIT fits the rebalancer's portfolios by sparse index tracking (Benidis, Feng and Palomar, IEEE
//! TSP 2018). On the simplex with cap u, and with TE the tracking error, the problem is
//!
//! ```text
//! minimise  TE(w) + sparsity · Σ log(1 + wᵢ/p) / log(1 + u/p)
//! ```
//!
//! The sum tends to the number of holdings as p → 0, and has more local minima the nearer it gets,
//! so p shrinks in stages. Each step majorises the logarithm by its tangent and TE by a paraboloid,
//! which makes it a projected gradient step.

mod tracking_error;

use ndarray::Array1;

use self::tracking_error::SlaitObjective;
use crate::data::Table;
use crate::engine::ShouldStop;
use crate::learner::ErrorMeasure;

/// p goes from 1e-1 to 1e-7 in this many stages, with −log p growing geometrically.
const STAGES: u32 = 10;
/// A stage ends when no step is longer than this share of the equal weight.
const SPARSE_TOLERANCE: f64 = 1e-4;
/// The tolerance that replaces `SPARSE_TOLERANCE` in the last stage, or the only one.
const FINAL_TOLERANCE: f64 = 1e-7;
const MAX_STEPS: u32 = 20_000;

/// The portfolio that best tracks `rows`, starting from equal weights. The cap must be at least
/// 1/N. The result means nothing if `should_stop` returned true.
pub fn fit(
    rows: &Table,
    measure: ErrorMeasure,
    cap: f64,
    sparsity: f64,
    should_stop: ShouldStop,
) -> Array1<f64> {
    let assets = rows.features().ncols();
    let mut error = SlaitObjective::new(rows, measure);
    let mut weights = vec![1.0 / assets as f64; assets];
    let first_stage = if sparsity > 0.0 { 0 } else { STAGES };
    for stage in first_stage..=STAGES {
        let p = 10_f64.powf(-(7_f64.powf(f64::from(stage) / f64::from(STAGES))));
        let scale = sparsity / (cap / p).ln_1p();
        let tolerance = if stage < STAGES { SPARSE_TOLERANCE } else { FINAL_TOLERANCE };
        descend(
            &mut error,
            &mut weights,
            cap,
            tolerance / assets as f64,
            |w| scale / (p + w),
            should_stop,
        );
    }
    weights.into()
}

/// Projected gradient steps with Nesterov's momentum, which restarts when it points uphill
/// (O'Donoghue and Candès, 2015). `tangent` is the sparsity term's slope at a weight.
fn descend(
    error: &mut SlaitObjective,
    weights: &mut Vec<f64>,
    cap: f64,
    tolerance: f64,
    tangent: impl Fn(f64) -> f64,
    should_stop: ShouldStop,
) {
    let (mut ahead, mut next) = (weights.clone(), weights.clone());
    let (mut run, mut level) = (0.0, 0.0);
    for _ in (0..MAX_STEPS).take_while(|_| !should_stop()) {
        error.gradient(&ahead, &mut next);
        for ((next, &ahead), &w) in next.iter_mut().zip(&ahead).zip(&*weights) {
            *next = ahead - (*next + tangent(w)) / error.curvature;
        }
        level = project(&mut next, cap, level);

        let (mut longest, mut progress) = (0.0_f64, 0.0);
        for ((&next, &ahead), &w) in next.iter().zip(&ahead).zip(&*weights) {
            longest = longest.max((next - ahead).abs());
            progress += (next - ahead) * (next - w);
        }
        run = if progress < 0.0 { 0.0 } else { run + 1.0 };
        let momentum = run / (run + 3.0);
        for ((ahead, &next), &w) in ahead.iter_mut().zip(&next).zip(&*weights) {
            *ahead = next + momentum * (next - w);
        }
        std::mem::swap(weights, &mut next);
        if longest <= tolerance {
            return;
        }
    }
}

/// Replaces v by `clamp(v − level, 0, cap)` with a sum of 1, and returns that level. The level
/// changes little from step to step, so Newton's method starts from the last one.
fn project(v: &mut [f64], cap: f64, mut level: f64) -> f64 {
    let (mut low, mut high) =
        v.iter().fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), &v| {
            (low.min(v - cap), high.max(v))
        });
    level = level.clamp(low, high);
    loop {
        let (mut excess, mut free) = (-1.0, 0.0);
        for &v in &*v {
            let w = (v - level).clamp(0.0, cap);
            (excess, free) = (excess + w, free + f64::from(w == v - level));
        }
        *(if excess > 0.0 { &mut low } else { &mut high }) = level;
        let is_inside = |level: &f64| low < *level && *level < high;
        let next = [level + excess / free, low.midpoint(high)].into_iter().find(is_inside);
        match next.filter(|_| excess.abs() > 1e-13) {
            Some(next) => level = next,
            None => break,
        }
    }
    v.iter_mut().for_each(|v| *v = (*v - level).clamp(0.0, cap));
    level
}
