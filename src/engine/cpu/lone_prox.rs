//! This module answers a prox query on the CPU engine, with the same problem in every lane. Tests
//! and benchmarks reach it through `cpu::solve_prox`.

use fearless_simd::prelude::*;
use ndarray::Array1;

use super::dot::dot;
use super::pack::LaneSettings;
use super::prox::ProxProblem;
use super::rows::Rows;
use super::set::Regulariser;
use super::setting::LaneParameters;
use crate::engine::lone_prox::ProxQuery;
use crate::engine::numerics::ProxSolver;

/// Solves `query` `repeats` times, each with at most `passes` passes. Returns the prox and the
/// number of lanes that solved it side by side.
pub fn solve_prox<S: Simd>(
    simd: S,
    query: &ProxQuery,
    passes: u32,
    repeats: u32,
) -> (Array1<f64>, usize) {
    let (source, mut rows) = (query.rows(), Rows::new(query.v.len()));
    let batch = query.batch(&source);
    rows.fill_from_one_stream(simd, batch.feed, 0, 0..3);
    let [start, held] = [0, 1].map(|index| -> Vec<S::f32s> {
        rows.row(simd, index).features.iter().map(|&cell| S::f32s::splat(simd, cell)).collect()
    });
    let ProxQuery { structure, terms, .. } = query;
    let coefficients = batch.coefficients();
    let setting = &LaneParameters::new(&LaneSettings { simd, settings: 0..1 }, &coefficients);
    let solver = ProxSolver::of(*structure);
    let regulariser = Regulariser { solver, structure, setting, terms, held: Some(&held) };

    let mut weights = start.clone();
    for _ in 0..repeats {
        weights.copy_from_slice(&start);
        simd.vectorize(
            #[inline(always)]
            || {
                let row = rows.row(simd, 2);
                let problem = ProxProblem {
                    side: structure.side,
                    lambda: setting.lambda,
                    prediction: dot(simd, &weights, row.features),
                    step: S::f32s::splat(simd, ProxQuery::STEP as f32),
                    is_wanted: S::mask32s::splat(simd, true),
                    passes: passes.min(solver.max_passes()),
                };
                let prox = regulariser.prox(&weights, &row, &problem);
                regulariser.adopt(&mut weights, &row, &prox, 0);
            },
        );
        std::hint::black_box(&weights);
    }
    (weights.iter().map(|lanes| lanes[0].into()).collect(), S::f32s::LEN)
}
