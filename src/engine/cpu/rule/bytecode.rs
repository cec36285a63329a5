//! Defines the code that `assembler` writes and a `Machine` runs. All its addresses are in one
//! memory for each pack, which holds registers, the state's vectors and temporaries.

use std::ops::Range;

use crate::named::Named;
use crate::rule::{Input, NodeId, Operation, Program, Variable};

/// The most entries that the accumulator holds at a time.
pub const WIDEST_BLOCK: usize = 20;

/// Each input's register is its number. These three follow, and then the state's scalars.
pub const NEXT_PREDICTION: usize = Input::ALL.len();
/// At least the square of each entry that was stored under watch in this round.
pub const WATCHED_SQUARES: usize = NEXT_PREDICTION + 1;
/// Always 1, for a [`Product`] of fewer factors.
pub const ONE: usize = WATCHED_SQUARES + 1;
const FIRST_SCALAR: usize = ONE + 1;

/// A scalar operation on registers.
#[derive(Clone, Copy, Debug)]
pub struct ScalarStep {
    pub operation: Operation,
    pub operands: [u32; 3],
    pub result: u32,
}

/// Where an instruction finds a value.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Operand {
    pub address: u32,
    pub extent: Extent,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Extent {
    /// One number for all entries.
    #[default]
    Scalar,
    /// A temporary with only the entries that the accumulator is at.
    Block,
    Whole,
}

/// What an instruction does, where `a`, `b` and `c` are its operands and `acc` is the accumulator.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Opcode {
    Load,
    LoadRow,
    /// `acc = a * x`
    ScaleRow,
    /// `acc = a * x + b * c`, for scalars and a vector of the state, as the gradient is. The second term
    /// is skipped if `b` is 0, as `l2` mostly is.
    Gradient,
    /// `acc += a * x`
    AddScaledRow,
    /// Leaves the accumulator as it is, for an instruction that only stores.
    Keep,
    /// Adds the product with the next row to [`NEXT_PREDICTION`].
    Predict,
    /// Reduces into the register `a`.
    Sum,
    Max,
    Abs,
    Square,
    Sqrt,
    Add,
    Subtract,
    /// `acc = a - acc`
    SubtractFrom,
    Multiply,
    Divide,
    /// `acc = a / acc`
    DivideInto,
    Minimum,
    Maximum,
    Soft,
    /// `acc += a * b`
    AddProduct,
    /// The same, for a scalar and a vector of the state. It is skipped if the scalar is 0.
    AddScaledState,
    /// `acc = a * acc + b * c`, for scalars and a vector of the state, as a moving average is.
    Blend,
    /// The same with the square of `acc`.
    BlendSquare,
    /// `b = a * b + acc`, and then `acc += c * b`, for scalars and a vector `b` of the state. This is
    /// Nesterov's momentum, which would otherwise have to store the accumulator for its second use.
    LookAhead {
        is_watched: bool,
    },
    /// `acc -= a * b`
    SubtractProduct,
    /// `acc = b + acc * a`
    ScaleAndAdd,
    /// `acc = b - acc * a`
    ScaleAndSubtract,
    /// `acc = a / (sqrt(acc) + b)`, for a scalar `b` if there is one. The roots are iterated while
    /// the CPU's divider works.
    DivideByRoot {
        has_offset: bool,
    },
    /// `acc = soft(b - acc * a, acc * c)`, for vectors `a` and `b`, and a scalar `c` that is mostly 0.
    ProximalStep,
    /// Runs the rare operation of this number, and loads its result from `a`.
    Call(u16),
    /// Makes the accumulator 0.1% too large, for the tests of `verify`.
    #[cfg(test)]
    Skew,
}

#[derive(Clone, Copy, Debug)]
pub struct Instruction {
    pub opcode: Opcode,
    pub operands: [Operand; 3],
    /// Where the accumulator is then stored. This saves decoding another instruction.
    pub result: Option<Operand>,
    /// Whether the result's squares are added to [`WATCHED_SQUARES`].
    pub is_watched: bool,
}

impl Instruction {
    pub fn new(opcode: Opcode, operands: &[Operand]) -> Self {
        let operands = [0, 1, 2].map(|at| operands.get(at).copied().unwrap_or_default());
        Self { opcode, operands, result: None, is_watched: false }
    }
}

#[derive(Debug, Default)]
pub struct PassCode {
    pub steps: Vec<ScalarStep>,
    /// Each reduction's register, with its value before the first entry.
    pub reductions: Vec<(usize, f32)>,
    pub instructions: Vec<Instruction>,
    /// The operations that have no opcode of their own, with their operands.
    pub calls: Vec<(Operation, [Operand; 3])>,
}

/// The registers of three factors, which are multiplied from the left.
pub type Product = [usize; 3];

/// Plain descent's scalars. They are mostly products, which are faster to take as they are needed
/// than by steps, as each step waits for the store of the one before.
#[derive(Debug)]
pub struct DescentCode {
    /// The steps that the factors and the state's scalars need.
    pub steps: Vec<ScalarStep>,
    pub push: Product,
    pub decay: Product,
    pub threshold: Option<Product>,
}

#[derive(Debug)]
pub struct Bytecode {
    pub program: &'static Program,
    pub features: usize,
    /// The size of a machine's memory.
    pub size: usize,
    /// The register of each of the program's coefficients.
    pub coefficients: Vec<usize>,
    /// The nodes that the round alone decides, with their registers. They are computed once for all
    /// packs, in a [`RoundTable`](super::RoundTable).
    pub of_round: Vec<(NodeId, usize)>,
    /// The register that holds the first value of each declared vector and scalar.
    pub starts: Vec<(Variable, usize)>,
    pub passes: Vec<PassCode>,
    /// The steps that store the state's scalars, after the last pass.
    pub commits: Vec<ScalarStep>,
    pub descent: Option<DescentCode>,
    /// The pass that finds a prediction by itself, if the last pass finds the next one on its way.
    pub prediction: Option<PassCode>,
    /// Whether state beyond the limit must be noticed.
    pub is_watched: bool,
}

impl Bytecode {
    /// Where a variable lies in memory.
    pub fn span(&self, variable: Variable) -> Range<usize> {
        match variable {
            Variable::Input(input) => input as usize..input as usize + 1,
            Variable::Scalar(at) => FIRST_SCALAR + at..FIRST_SCALAR + at + 1,
            Variable::Vector(at) => {
                let first = self.scalars().end + at * self.features;
                first..first + self.features
            }
            Variable::Parameter(_) => unreachable!("a parameter is a coefficient"),
        }
    }

    pub fn scalars(&self) -> Range<usize> {
        FIRST_SCALAR..FIRST_SCALAR + self.program.scalars
    }

    pub fn vectors(&self) -> Range<usize> {
        self.scalars().end..self.scalars().end + self.program.vectors * self.features
    }
}
