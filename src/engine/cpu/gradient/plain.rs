//! This module is `GradientPack`'s fast loop for plain descent on the free set, with the same bits
//! as the general loop. Its passes wait on memory, so two packs share their loads of the row, and
//! weights are stored every other round.

use fearless_simd::prelude::*;

use super::GradientPack;
use super::rule::RoundSchedule;
use crate::engine::Batch;
use crate::engine::cpu::dot::{RowValue, dot, update_and_dot, visit_and_dot};
use crate::engine::cpu::rows::Rows;

#[inline(always)]
pub fn play<S: Simd, X: RowValue<S>>(
    simd: S,
    pair: &mut [GradientPack<S>; 2],
    batch: &Batch,
    rows: &Rows<X>,
    times: &[RoundSchedule],
) {
    let [mut predictions, mut pushes, mut decays] = [[S::f32s::splat(simd, 0.0); 2]; 3];
    for (pack, prediction) in pair.iter().zip(&mut predictions) {
        *prediction = dot(simd, &pack.weights, rows.row(simd, 0).features);
    }
    let has_l2 = pair.iter().any(|pack| pack.rates.has_l2());
    // The last round's step, if the weights do not have it yet.
    let mut owed: Option<([S::f32s; 2], &[X])> = None;
    for (index, &time) in times.iter().enumerate() {
        let row = rows.row(simd, index);
        for (at, (pack, prediction)) in pair.iter_mut().zip(predictions).enumerate() {
            let (step, is_sound) = pack.decide(batch, &row, time, prediction, prediction);
            pack.scores.close(time.round, prediction, step.slope, is_sound);
            (pushes[at], decays[at]) = step.descent();
        }

        let weights = pair.each_mut().map(|pack| &mut pack.weights[..]);
        let (features, next) = (row.features, row.next_features);
        predictions = match owed.take() {
            None if has_l2 || index + 1 == times.len() => update_and_dot(
                simd,
                weights,
                [features, next],
                #[inline(always)]
                |pack, w, x| pushes[pack].mul_add(x, decays[pack].mul_add(w, w)),
            ),
            None => {
                owed = Some((pushes, features));
                visit_and_dot(
                    simd,
                    weights,
                    [features],
                    next,
                    #[inline(always)]
                    |pack, w, [x]| pushes[pack].mul_add(x, *w),
                )
            }
            Some((last_pushes, last_features)) => visit_and_dot(
                simd,
                weights,
                [last_features, features],
                next,
                #[inline(always)]
                |pack, w, [last_x, x]| {
                    *w = pushes[pack].mul_add(x, last_pushes[pack].mul_add(last_x, *w));
                    *w
                },
            ),
        };
    }
}
