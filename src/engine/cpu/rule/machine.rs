//! A machine holds one pack's part of a rule, which is its state and its registers, and runs the
//! rule's bytecode on them.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::bytecode::{
    Bytecode, NEXT_PREDICTION, ONE, PassCode, Product, ScalarStep, WATCHED_SQUARES,
};
use super::functions::apply;
use super::interpreter;
use crate::engine::Float32Parameters;
use crate::engine::cpu::dot::RowCells;
use crate::engine::cpu::pack::LaneSettings;
use crate::engine::numerics::DIVERGED;
use crate::rule::{Input, Operation, Stage, Variable};

/// The values that the round alone decides, for a window of rounds.
pub struct RoundTable {
    /// A register, and its value in each round.
    columns: Vec<(usize, Vec<f32>)>,
}

impl RoundTable {
    /// `rounds` count from 0.
    pub fn new(code: &Bytecode, rounds: Range<u32>) -> Self {
        let counts = |_| rounds.clone().map(|round| f64::from(round + 1)).collect();
        let values = code.program.graph.evaluate_within(Stage::Round, counts);
        let column = |&(id, register): &(usize, usize)| {
            (register, values[id].iter().map(|&value| value as f32).collect())
        };
        Self { columns: code.of_round.iter().map(column).collect() }
    }
}

pub struct Machine<S: Simd> {
    pub memory: Vec<S::f32s>,
}

impl<S: Simd> Machine<S> {
    #[inline(always)]
    pub fn new(code: &Bytecode, lanes: &LaneSettings<S>, parameters: &Float32Parameters) -> Self {
        // Each cell is written once, as short runs spend some percent of their time here.
        let (zero, mut memory) = (S::f32s::splat(lanes.simd, 0.0), Vec::with_capacity(code.size));
        memory.resize(code.vectors().start, zero);
        if code.program.vectors > 0 {
            memory.resize(code.span(Variable::WEIGHTS).end, lanes.load(&parameters.initial_weight));
        }
        memory.resize(code.size, zero);
        memory[ONE] = S::f32s::splat(lanes.simd, 1.0);
        for (&register, column) in code.coefficients.iter().zip(&parameters.rule) {
            memory[register] = lanes.load(column);
        }
        for &(variable, register) in &code.starts {
            let start = memory[register];
            memory[code.span(variable)].fill(start);
        }
        Self { memory }
    }

    #[inline(always)]
    pub fn set(&mut self, input: Input, value: S::f32s) {
        self.memory[input as usize] = value;
    }

    #[inline(always)]
    pub fn product(&self, [a, b, c]: Product) -> S::f32s {
        self.memory[a] * self.memory[b] * self.memory[c]
    }

    /// Loads the values of the round at `index` of the table's window.
    #[inline(always)]
    pub fn enter(&mut self, simd: S, table: &RoundTable, index: usize) {
        for (register, column) in &table.columns {
            self.memory[*register] = S::f32s::splat(simd, column[index]);
        }
    }

    /// Runs scalar steps on several machines, which share the cost of decoding them.
    #[inline(always)]
    pub fn run_steps<const MACHINES: usize>(
        mut memories: [&mut [S::f32s]; MACHINES],
        steps: &[ScalarStep],
    ) {
        for &ScalarStep { operation, operands: [a, b, c], result } in steps {
            for memory in &mut memories {
                // Most steps are products, which need neither the jump nor a third operand.
                if operation == Operation::Multiply {
                    memory[result as usize] = memory[a as usize] * memory[b as usize];
                    continue;
                }
                let operands = [memory[a as usize], memory[b as usize], memory[c as usize]];
                memory[result as usize] = apply::<S>(operation, operands);
            }
        }
    }

    /// Plays a round on the current and the next of `rows`. Returns false where the state is now
    /// beyond the limit. It is compiled apart, as many loops call it.
    #[inline(never)]
    pub fn run(&mut self, simd: S, code: &Bytecode, rows: &[RowCells<S>; 2]) -> S::mask32s {
        simd.vectorize(
            #[inline(always)]
            || {
                self.memory[WATCHED_SQUARES] = S::f32s::splat(simd, 0.0);
                for pass in &code.passes {
                    Self::run_steps([&mut self.memory], &pass.steps);
                    self.run_pass(simd, pass, rows);
                }
                let is_calm = self.memory[WATCHED_SQUARES].simd_lt(DIVERGED * DIVERGED / 2.0);
                let is_within = self.commit(simd, code);
                match is_calm.all_true() {
                    true => is_within,
                    false => is_within & self.greatest_entry(code).simd_lt(DIVERGED),
                }
            },
        )
    }

    #[inline(always)]
    fn run_pass(&mut self, simd: S, pass: &PassCode, rows: &[RowCells<S>; 2]) {
        self.memory[NEXT_PREDICTION] = S::f32s::splat(simd, 0.0);
        for &(register, start) in &pass.reductions {
            self.memory[register] = S::f32s::splat(simd, start);
        }
        if !pass.instructions.is_empty() {
            interpreter::run(simd, pass, &mut self.memory, rows);
        }
    }

    /// Stores the state's scalars. Returns false where one is beyond the limit.
    #[inline(always)]
    pub fn commit(&mut self, simd: S, code: &Bytecode) -> S::mask32s {
        let mut is_within = S::mask32s::splat(simd, true);
        for step in &code.commits {
            let value = self.memory[step.operands[0] as usize];
            self.memory[step.result as usize] = value;
            is_within &= value.abs().simd_lt(DIVERGED);
        }
        is_within
    }

    /// The greatest size of an entry of the state's vectors, or NaN if there is one.
    #[inline(always)]
    pub fn greatest_entry(&self, code: &Bytecode) -> S::f32s {
        // As integers, sizes compare as they should, and a NaN is above them all.
        let mut greatest = S::u32s::splat(self.memory[0].token(), 0);
        for entry in &self.memory[code.vectors()] {
            greatest = greatest.max(entry.abs().to_bits());
        }
        S::f32s::from_bits(greatest)
    }

    /// The prediction for the next of the rows that were last run, if the code finds it.
    #[inline(always)]
    pub fn next_prediction(&self, code: &Bytecode) -> Option<S::f32s> {
        code.prediction.as_ref().map(|_| self.memory[NEXT_PREDICTION])
    }

    /// The prediction for `row`, with the bits that [`Self::next_prediction`] would have had.
    #[inline(always)]
    pub fn predict(&mut self, simd: S, code: &Bytecode, row: RowCells<S>) -> Option<S::f32s> {
        self.run_pass(simd, code.prediction.as_ref()?, &[row; 2]);
        self.next_prediction(code)
    }

    #[inline(always)]
    pub fn get(&self, code: &Bytecode, variable: Variable) -> &[S::f32s] {
        &self.memory[code.span(variable)]
    }

    #[inline(always)]
    pub fn get_mut(&mut self, code: &Bytecode, variable: Variable) -> &mut [S::f32s] {
        &mut self.memory[code.span(variable)]
    }
}
