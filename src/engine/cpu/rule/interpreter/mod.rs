//! Runs a pass's instructions over the entries, for a `Machine`. The accumulator holds a block of
//! entries in the CPU's registers, so the cost of decoding an instruction is shared by all of them.

#[macro_use]
mod unrolled;

mod fused;

use fearless_simd::prelude::*;

use super::bytecode::{
    Extent, Instruction, NEXT_PREDICTION, Opcode, Operand, PassCode, WATCHED_SQUARES, WIDEST_BLOCK,
};
use super::functions::{apply, shrink};
use crate::engine::cpu::dot::RowCells;
use crate::rule::Operation;

/// The entries in a block, on a CPU with 16 registers. Sums go by groups of so many on every CPU,
/// so that all give the same bits.
const GROUP: usize = 10;

pub fn run<S: Simd>(simd: S, pass: &PassCode, memory: &mut [S::f32s], rows: &[RowCells<S>; 2]) {
    let features = match rows[0] {
        RowCells::Shared(cells) => cells.len(),
        RowCells::ByLane(cells) => cells.len(),
    };
    let mut done = 0;
    // Only AVX-512 has the 32 registers for the widest block.
    if const { S::f32s::LEN == 16 } && features >= WIDEST_BLOCK {
        done = run_blocks::<S, WIDEST_BLOCK>(simd, pass, memory, rows, done..features);
    }
    if features - done >= GROUP {
        done = run_blocks::<S, GROUP>(simd, pass, memory, rows, done..features);
    }
    if features > done {
        run_blocks::<S, 1>(simd, pass, memory, rows, done..features);
    }
}

/// Runs as many whole blocks of `K` as `entries` has, and returns where they end.
#[inline(never)]
fn run_blocks<S: Simd, const K: usize>(
    simd: S,
    pass: &PassCode,
    memory: &mut [S::f32s],
    rows: &[RowCells<S>; 2],
    entries: std::ops::Range<usize>,
) -> usize {
    simd.vectorize(
        #[inline(always)]
        || {
            let accumulator = [S::f32s::splat(simd, 0.0); K];
            let mut block = Block::<S, K> { simd, accumulator, memory, first: entries.start };
            while block.first + K <= entries.end {
                for instruction in &pass.instructions {
                    block.execute(instruction, pass, rows);
                }
                block.first += K;
            }
            block.first
        },
    )
}

/// `K` consecutive entries, from `first`.
struct Block<'a, S: Simd, const K: usize> {
    simd: S,
    accumulator: [S::f32s; K],
    memory: &'a mut [S::f32s],
    first: usize,
}

impl<S: Simd, const K: usize> Block<'_, S, K> {
    #[inline(always)]
    fn execute(&mut self, instruction: &Instruction, pass: &PassCode, rows: &[RowCells<S>; 2]) {
        use Operation::{Maximum, Minimum};
        let (block, [a, b, c]) = (self, &instruction.operands);
        match instruction.opcode {
            Opcode::Load => update!(block, at, |_, a| a),
            Opcode::LoadRow => block.with_row(
                rows[0],
                #[inline(always)]
                |_, x| x,
            ),
            Opcode::ScaleRow => {
                let scale = block.memory[a.address as usize];
                block.with_row(
                    rows[0],
                    #[inline(always)]
                    |_, x| scale * x,
                )
            }
            Opcode::Gradient => {
                let [slope, l2] = [a, b].map(|it| block.memory[it.address as usize]);
                block.with_row(
                    rows[0],
                    #[inline(always)]
                    |_, x| slope * x,
                );
                if !l2.simd_eq(0.0).all_true() {
                    let weights = &block.memory[c.at(block.first)..][..K];
                    update!(block, at, |acc| l2.mul_add(weights[at], acc))
                }
            }
            Opcode::AddScaledRow => {
                let scale = block.memory[a.address as usize];
                block.with_row(
                    rows[0],
                    #[inline(always)]
                    |acc, x| scale.mul_add(x, acc),
                )
            }
            Opcode::Keep => {}
            Opcode::Predict => block.predict(rows[1]),
            Opcode::Sum => block.reduce(a, Operation::Add),
            Opcode::Max => block.reduce(a, Maximum),
            Opcode::Abs => update!(block, at, |acc| acc.abs()),
            Opcode::Square => update!(block, at, |acc| acc * acc),
            Opcode::Sqrt => Self::roots(
                &mut block.accumulator,
                #[inline(always)]
                |_, root| root,
            ),
            Opcode::Add => update!(block, at, |acc, a| acc + a),
            Opcode::Subtract => update!(block, at, |acc, a| acc - a),
            Opcode::SubtractFrom => update!(block, at, |acc, a| a - acc),
            Opcode::Multiply => update!(block, at, |acc, a| acc * a),
            Opcode::Divide => update!(block, at, |acc, a| acc / a),
            Opcode::DivideInto => update!(block, at, |acc, a| a / acc),
            Opcode::Minimum => update!(block, at, |acc, a| apply::<S>(Minimum, [acc, a, a])),
            Opcode::Maximum => update!(block, at, |acc, a| apply::<S>(Maximum, [acc, a, a])),
            Opcode::Soft => block.soft(a),
            Opcode::AddScaledState if block.memory[a.address as usize].simd_eq(0.0).all_true() => {}
            Opcode::AddProduct | Opcode::AddScaledState => {
                update!(block, at, |acc, a, b| a.mul_add(b, acc))
            }
            Opcode::Blend => block.blend(
                [a, b, c],
                #[inline(always)]
                |acc| acc,
            ),
            Opcode::BlendSquare => block.blend(
                [a, b, c],
                #[inline(always)]
                |acc| acc * acc,
            ),
            Opcode::LookAhead { is_watched } => block.look_ahead([a, b, c], is_watched),
            Opcode::SubtractProduct => update!(block, at, |acc, a, b| (-a).mul_add(b, acc)),
            Opcode::ScaleAndAdd => update!(block, at, |acc, a, b| acc.mul_add(a, b)),
            Opcode::ScaleAndSubtract => update!(block, at, |acc, a, b| (-acc).mul_add(a, b)),
            Opcode::DivideByRoot { has_offset } => {
                // Adding −0 changes no number, not even −0.
                let nothing = S::f32s::splat(block.simd, -0.0);
                let offset = if has_offset { block.memory[b.address as usize] } else { nothing };
                block.divide_by_root(a, offset)
            }
            Opcode::ProximalStep => block.proximal_step([a, b], block.memory[c.address as usize]),
            Opcode::Call(number) => {
                let entries = block.first..block.first + K;
                call(block.simd, &pass.calls[usize::from(number)], *a, block.memory, entries);
                update!(block, at, |_, a| a)
            }
            #[cfg(test)]
            Opcode::Skew => update!(block, at, |acc| acc * 1.001),
        }
        if let Some(result) = &instruction.result {
            block.store(result);
            if instruction.is_watched {
                watch::<S, K>(&mut block.memory[WATCHED_SQUARES], &block.accumulator);
            }
        }
    }

    /// Sets each entry to `combine` of it and the row's entry.
    #[inline(always)]
    fn with_row(&mut self, row: RowCells<S>, combine: impl Fn(S::f32s, S::f32s) -> S::f32s) {
        match row {
            RowCells::Shared(cells) => {
                let x = &cells[self.first..][..K];
                update!(self, at, |acc| combine(acc, S::f32s::splat(self.simd, x[at])))
            }
            RowCells::ByLane(cells) => {
                let x = &cells[self.first..][..K];
                update!(self, at, |acc| combine(acc, x[at]))
            }
        }
    }

    #[inline(always)]
    fn store(&mut self, place: &Operand) {
        let cells = &mut self.memory[place.at(self.first)..][..K];
        unrolled!(at, cells[at] = self.accumulator[at]);
    }

    #[inline(always)]
    fn predict(&mut self, row: RowCells<S>) {
        let (total, zero) = (&mut self.memory[NEXT_PREDICTION], S::f32s::splat(self.simd, 0.0));
        match row {
            RowCells::Shared(x) => {
                add_dot::<S, _, K>(total, zero, &self.accumulator, &x[self.first..])
            }
            RowCells::ByLane(x) => {
                add_dot::<S, _, K>(total, zero, &self.accumulator, &x[self.first..])
            }
        }
    }

    #[inline(always)]
    fn reduce(&mut self, register: &Operand, operation: Operation) {
        let total = &mut self.memory[register.address as usize];
        let mut own = self.accumulator[0];
        unrolled!(at, {
            let entry = self.accumulator[at];
            own = if at.is_multiple_of(GROUP) {
                entry
            } else {
                apply::<S>(operation, [own, entry, entry])
            };
            if ends_group::<K>(at) {
                *total = apply::<S>(operation, [*total, own, own]);
            }
        });
    }

    #[inline(always)]
    fn soft(&mut self, threshold: &Operand) {
        let block = &mut *self;
        let first = block.memory[threshold.address as usize];
        if threshold.extent == Extent::Scalar && first.simd_ge(0.0).all_true() {
            update!(block, at, |acc| shrink::<S>(acc, first))
        } else {
            update!(block, at, |acc, threshold| apply::<S>(Operation::Soft, [acc, threshold, acc]))
        }
    }
}

/// Adds at least the square of each entry to `total`.
#[inline(always)]
fn watch<S: Simd, const K: usize>(total: &mut S::f32s, entries: &[S::f32s; K]) {
    // From 1, no sum is so small that the CPU must slow down for it.
    let one = S::f32s::splat(total.token(), 1.0);
    add_dot::<S, _, K>(total, one, entries, entries);
}

#[inline(always)]
fn add_dot<S: Simd, X: SimdInto<S::f32s, S> + Copy, const K: usize>(
    total: &mut S::f32s,
    start: S::f32s,
    entries: &[S::f32s; K],
    factors: &[X],
) {
    // Two sums, so that a multiply-add need not wait for the one before it.
    let (factors, mut sum, mut sums) = (&factors[..K], *total, [start; 2]);
    unrolled!(at, {
        sums[at % 2] = entries[at].mul_add(factors[at], sums[at % 2]);
        if ends_group::<K>(at) {
            let [even, odd] = std::mem::replace(&mut sums, [start; 2]);
            sum += even + odd;
        }
    });
    *total = sum;
}

#[inline(always)]
fn ends_group<const K: usize>(at: usize) -> bool {
    (at + 1).is_multiple_of(GROUP) || at + 1 == K
}

/// Runs an operation that has no opcode, from memory to memory.
#[inline(never)]
fn call<S: Simd>(
    simd: S,
    &(operation, [a, b, c]): &(Operation, [Operand; 3]),
    result: Operand,
    memory: &mut [S::f32s],
    entries: std::ops::Range<usize>,
) {
    simd.vectorize(
        #[inline(always)]
        || {
            for offset in 0..entries.len() {
                let at = |it: Operand| {
                    it.at(entries.start) + offset * usize::from(it.extent != Extent::Scalar)
                };
                memory[at(result)] =
                    apply::<S>(operation, [memory[at(a)], memory[at(b)], memory[at(c)]]);
            }
        },
    );
}

impl Operand {
    /// The address of the operand, for a block that begins at entry `first`.
    #[inline(always)]
    fn at(self, first: usize) -> usize {
        self.address as usize + if self.extent == Extent::Whole { first } else { 0 }
    }
}
