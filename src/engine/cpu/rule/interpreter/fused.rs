//! Runs the instructions that `assembler::fusion` makes of chains of operations, and the square roots
//! that one of them is built on. `Opcode` has their formulas.

use std::hint::{black_box, cold_path};

use fearless_simd::prelude::*;

use super::{Block, watch};
use crate::engine::cpu::rule::bytecode::{Extent, Operand, WATCHED_SQUARES, WIDEST_BLOCK};
use crate::engine::cpu::rule::functions::{any_sqrt, apply, is_ordinary, iterated_sqrt, shrink};
use crate::rule::Operation;

impl<S: Simd, const K: usize> Block<'_, S, K> {
    #[inline(always)]
    pub(super) fn blend(
        &mut self,
        [take, keep, state]: [&Operand; 3],
        term: impl Fn(S::f32s) -> S::f32s,
    ) {
        let [take, keep] = [take, keep].map(|it| self.memory[it.address as usize]);
        let state = &self.memory[state.at(self.first)..][..K];
        update!(self, at, |acc| keep.mul_add(state[at], take * term(acc)))
    }

    #[inline(always)]
    pub(super) fn look_ahead(&mut self, [keep, state, reach]: [&Operand; 3], is_watched: bool) {
        let [keep, reach] = [keep, reach].map(|it| self.memory[it.address as usize]);
        let (registers, state) = self.memory.split_at_mut(state.at(self.first));
        let state: &mut [_; K] = state.first_chunk_mut().expect("the block lies within the state");
        update!(self, at, |acc| {
            state[at] = keep.mul_add(state[at], acc);
            reach.mul_add(state[at], acc)
        });
        if is_watched {
            // Otherwise the compiler would keep the state's entries in registers, and spill.
            watch::<S, K>(&mut registers[WATCHED_SQUARES], black_box(state));
        }
    }

    /// Sets each entry to `finish` of its position and its square root.
    ///
    /// The branch is taken for a few entries at a time, which keeps the compiler from starting all
    /// the roots at once and running out of registers.
    #[inline(always)]
    pub(super) fn roots(
        accumulator: &mut [S::f32s; K],
        finish: impl Fn(usize, S::f32s) -> S::f32s,
    ) {
        let at_once = if K == WIDEST_BLOCK { 4 } else { K.min(2) };
        unrolled!(first, if first.is_multiple_of(at_once) {
            let few = first..first + at_once;
            let mut greatest = accumulator[first].to_bits();
            for at in few.clone() {
                greatest = greatest.max(accumulator[at].to_bits());
            }
            if is_ordinary::<S>(S::f32s::from_bits(greatest)).all_true() {
                for at in few {
                    accumulator[at] = finish(at, iterated_sqrt::<S>(accumulator[at]));
                }
            } else {
                cold_path();
                for at in few {
                    // If both arms ended alike, the compiler would put off all divisions to the end.
                    accumulator[at] = black_box(finish(at, any_sqrt::<S>(accumulator[at])));
                }
            }
        }, 0 2 4 6 8 10 12 14 16 18);
    }

    #[inline(always)]
    pub(super) fn divide_by_root(&mut self, dividend: &Operand, offset: S::f32s) {
        if dividend.extent == Extent::Scalar {
            let dividend = self.memory[dividend.address as usize];
            Self::roots(
                &mut self.accumulator,
                #[inline(always)]
                |_, root| dividend / (root + offset),
            )
        } else {
            let dividends = &self.memory[dividend.at(self.first)..][..K];
            Self::roots(
                &mut self.accumulator,
                #[inline(always)]
                |at, root| dividends[at] / (root + offset),
            )
        }
    }

    #[inline(always)]
    pub(super) fn proximal_step(&mut self, [direction, from]: [&Operand; 2], l1: S::f32s) {
        let direction = &self.memory[direction.at(self.first)..][..K];
        let from = &self.memory[from.at(self.first)..][..K];
        let has_no_l1 = l1.simd_eq(0.0);
        if has_no_l1.all_true() {
            return update!(self, at, |rate| (-rate).mul_add(direction[at], from[at]));
        }
        let mut greatest = l1.to_bits();
        unrolled!(at, greatest = greatest.max(self.accumulator[at].to_bits()));
        if is_ordinary::<S>(S::f32s::from_bits(greatest)).all_true() {
            return update!(self, at, |rate| shrink::<S>(
                (-rate).mul_add(direction[at], from[at]),
                rate * l1
            ));
        }
        cold_path();
        update!(self, at, |rate| {
            let moved = (-rate).mul_add(direction[at], from[at]);
            let is_usual = is_ordinary::<S>(rate) & is_ordinary::<S>(l1);
            let softened = apply::<S>(Operation::Soft, [moved, rate * l1, moved]);
            has_no_l1.select(moved, is_usual.select(shrink::<S>(moved, rate * l1), softened))
        })
    }
}
