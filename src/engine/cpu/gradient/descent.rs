//! This module is the fused instruction for any rule that is plain descent, with the same bits as
//! the interpreter. `GradientPack` takes it in place of the rule's pass over the weights.

use fearless_simd::prelude::*;

use super::{GradientPack, Window};
use crate::engine::Batch;
use crate::engine::cpu::dot::{RowValue, update_and_dot, visit_and_dot};
use crate::engine::cpu::rows::Row;
use crate::engine::cpu::rule::{Bytecode, Machine, shrink};
use crate::engine::numerics::DIVERGED;
use crate::rule::Variable;

/// Takes a step in the lanes where it `is_taken`. Returns the next prediction, and false where the
/// state is beyond the limit; or `None` if the interpreter must take the step.
#[inline(always)]
pub fn step<S: Simd, X: RowValue<S>>(
    machine: &mut Machine<S>,
    simd: S,
    code: &Bytecode,
    row: &Row<S, X>,
    is_taken: S::mask32s,
) -> Option<(S::f32s, S::mask32s)> {
    let (descent, zero) = (code.descent.as_ref()?, S::f32s::splat(simd, 0.0));
    Machine::<S>::run_steps([&mut machine.memory], &descent.steps);
    let push = is_taken.select(machine.product(descent.push), zero);
    let decay = is_taken.select(machine.product(descent.decay), zero);
    let threshold = match descent.threshold {
        Some(threshold) => is_taken.select(machine.product(threshold), zero),
        None => zero,
    };
    if !threshold.simd_ge(0.0).all_true() {
        return None;
    }
    let [next] = update_and_dot(
        simd,
        [machine.get_mut(code, Variable::WEIGHTS)],
        [row.features, row.next_features],
        #[inline(always)]
        |_, w, x| shrink::<S>(push.mul_add(x, decay.mul_add(w, w)), threshold),
    );
    let mut is_within = machine.commit(simd, code);
    if code.is_watched {
        is_within &= machine.greatest_entry(code).simd_lt(DIVERGED);
    }
    Some((next, is_within))
}

/// Whether a round has nothing to do but to be scored and to take a step without a threshold.
pub fn is_plain(Batch { structure, observers, .. }: &Batch, code: &Bytecode) -> bool {
    code.descent.as_ref().is_some_and(|it| it.threshold.is_none())
        && !(structure.is_projected()
            || structure.is_averaged
            || observers.cost
            || observers.trades)
}

/// Plays a window where the round [`is_plain`]. Its passes wait on memory, so two packs share their
/// loads of the row, and the weights are stored only every other round.
#[inline(always)]
pub fn play_pair<S: Simd, X: RowValue<S>>(pair: &mut [GradientPack<S>; 2], window: &Window<S, X>) {
    let Window { simd, code, rows, .. } = *window;
    let (descent, zero) =
        (code.descent.as_ref().expect("the round is plain"), S::f32s::splat(simd, 0.0));
    let mut predictions = [pair[0].predict(window, 0), pair[1].predict(window, 0)];
    // A bound on the weights' size. While it is within the limit, they need not be looked at.
    let mut reaches = [zero + DIVERGED; 2];
    // The last round's step, if the weights do not have it yet.
    let mut owed: Option<([S::f32s; 2], &[X])> = None;
    for index in 0..rows.len() {
        let (row, round) = (rows.row(simd, index), window.first_round + index as u32);
        let [a, b] = pair;
        let scores = [
            a.score(window, index, &row, predictions[0], predictions[0]),
            b.score(window, index, &row, predictions[1], predictions[1]),
        ];
        Machine::<S>::run_steps([&mut a.machine.memory, &mut b.machine.memory], &descent.steps);

        let ([mut pushes, mut decays], mut must_look) = ([[zero; 2]; 2], false);
        for (at, pack) in pair.iter_mut().enumerate() {
            pushes[at] = scores[at].is_taken.select(pack.machine.product(descent.push), zero);
            decays[at] = scores[at].is_taken.select(pack.machine.product(descent.decay), zero);
            let is_sound = scores[at].is_sound & pack.machine.commit(simd, code);
            pack.scores.close(round, predictions[at], scores[at].slope, is_sound);
            if code.is_watched {
                let largest = row.summary.greatest.max(-row.summary.least);
                reaches[at] = reaches[at] * (decays[at] + 1.0).abs() + pushes[at].abs() * largest;
                must_look |= (is_sound & !reaches[at].simd_lt(DIVERGED / 2.0)).any_true();
            }
        }

        let [a, b] = pair;
        let weights = [
            a.machine.get_mut(code, Variable::WEIGHTS),
            b.machine.get_mut(code, Variable::WEIGHTS),
        ];
        let has_decay = !(decays[0].simd_eq(0.0) & decays[1].simd_eq(0.0)).all_true();
        let can_wait = !must_look && index + 1 < rows.len();
        predictions = step_pair(
            simd,
            weights,
            &row,
            pushes,
            has_decay.then_some(decays),
            can_wait,
            &mut owed,
        );
        for (pack, reach) in pair.iter_mut().zip(&mut reaches).filter(|_| must_look) {
            *reach = pack.machine.greatest_entry(code);
            pack.scores.require(round, reach.simd_lt(DIVERGED));
        }
    }
}

/// Takes two packs' steps, and returns their next predictions. If it `can_wait`, a step may be left
/// `owed` until the next one.
#[inline(always)]
fn step_pair<'a, S: Simd, X: RowValue<S>>(
    simd: S,
    mut weights: [&mut [S::f32s]; 2],
    row: &Row<'a, S, X>,
    pushes: [S::f32s; 2],
    decays: Option<[S::f32s; 2]>,
    can_wait: bool,
    owed: &mut Option<([S::f32s; 2], &'a [X])>,
) -> [S::f32s; 2] {
    let (features, next) = (row.features, row.next_features);
    match (owed.take(), decays) {
        (None, None) if can_wait => {
            *owed = Some((pushes, features));
            visit_and_dot(
                simd,
                weights,
                [features],
                next,
                #[inline(always)]
                |pack, w, [x]| pushes[pack].mul_add(x, *w),
            )
        }
        (Some((last_pushes, last_features)), None) => visit_and_dot(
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
        (last, decays) => {
            if let Some((last_pushes, last_features)) = last {
                for (weights, push) in weights.iter_mut().zip(last_pushes) {
                    for (w, &x) in weights.iter_mut().zip(last_features) {
                        *w = push.mul_add(x, *w);
                    }
                }
            }
            let decays = decays.unwrap_or([S::f32s::splat(simd, 0.0); 2]);
            update_and_dot(
                simd,
                weights,
                [features, next],
                #[inline(always)]
                |pack, w, x| pushes[pack].mul_add(x, decays[pack].mul_add(w, w)),
            )
        }
    }
}
