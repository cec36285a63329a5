//! Lists the operations of the rule language, and gives each its meaning in float64, which is
//! NumPy's. A condition is the number 1 or 0.

/// An operation on one, two or three numbers. On vectors it works entry by entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operation {
    Negate,
    Abs,
    Sign,
    Sqrt,
    Exp,
    Log,
    Log1p,
    Tanh,
    Add,
    Subtract,
    Multiply,
    Divide,
    Power,
    Less,
    LessOrEqual,
    Equal,
    Minimum,
    Maximum,
    /// `sign(a) * maximum(abs(a) - b, 0)`
    Soft,
    Where,
    /// `c + a * b`. This and the rest are not in the language, but `program` rewrites it into them.
    AddProduct,
    /// `c - a * b`
    SubtractProduct,
    /// `exp(a) - 1`
    Expm1,
    /// `a**b / abs(a)**b`, which is 1, −1 or NaN.
    SignOfPower,
    /// A copy of `a`, across which no compiler may regroup.
    Copy,
}

/// An operation that makes a number of a vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reduction {
    Sum,
    Max,
}

impl Operation {
    pub fn arity(self) -> usize {
        use Operation::*;
        match self {
            Negate | Abs | Sign | Sqrt | Exp | Log | Log1p | Tanh | Expm1 | Copy => 1,
            Where | AddProduct | SubtractProduct => 3,
            _ => 2,
        }
    }

    /// Whether the result can leap when an operand moves by very little.
    pub fn can_jump(self) -> bool {
        matches!(self, Self::Sign | Self::Less | Self::LessOrEqual | Self::Equal)
    }

    /// Operands beyond the operation's arity are ignored.
    #[inline(always)]
    pub fn apply(self, [a, b, c]: [f64; 3]) -> f64 {
        match self {
            Self::Negate => -a,
            Self::Abs => a.abs(),
            Self::Sign => sign(a),
            Self::Sqrt => a.sqrt(),
            Self::Exp => a.exp(),
            Self::Log => a.ln(),
            Self::Log1p => a.ln_1p(),
            Self::Tanh => a.tanh(),
            Self::Add => a + b,
            Self::Subtract => a - b,
            Self::Multiply => a * b,
            Self::Divide => a / b,
            Self::Power => a.powf(b),
            Self::Less => (a < b).into(),
            Self::LessOrEqual => (a <= b).into(),
            Self::Equal => (a == b).into(),
            Self::Minimum => -maximum(-a, -b),
            Self::Maximum => maximum(a, b),
            Self::Soft => sign(a) * maximum(a.abs() - b, 0.0),
            Self::Where => [c, b][usize::from(a != 0.0)],
            Self::AddProduct => c + a * b,
            Self::SubtractProduct => c - a * b,
            Self::Expm1 => a.exp_m1(),
            Self::SignOfPower => [1.0_f64, -1.0][usize::from(a < 0.0)].powf(b),
            Self::Copy => a,
        }
    }

    /// Applies the operation to lists. A list of one number stands for any number of copies.
    pub fn apply_each(self, operands: [&[f64]; 3]) -> Vec<f64> {
        // Naming the commonest operations lets their loops be compiled without the `match`.
        match self {
            Self::Add => each(operands, |it| Self::Add.apply(it)),
            Self::Subtract => each(operands, |it| Self::Subtract.apply(it)),
            Self::Multiply => each(operands, |it| Self::Multiply.apply(it)),
            _ => each(operands, |it| self.apply(it)),
        }
    }
}

impl Reduction {
    pub fn apply(self, entries: &[f64]) -> f64 {
        match self {
            Self::Sum => entries.iter().sum(),
            Self::Max => entries.iter().copied().fold(f64::NEG_INFINITY, maximum),
        }
    }
}

fn each(operands: [&[f64]; 3], function: impl Fn([f64; 3]) -> f64) -> Vec<f64> {
    let length = operands.iter().map(|it| it.len()).max().unwrap_or(0);
    let entry = |list: &[f64], at: usize| list[at.min(list.len() - 1)];
    let [a, b, c] = operands;
    (0..length).map(|at| function([entry(a, at), entry(b, at), entry(c, at)])).collect()
}

/// Unlike `f64::signum`, this is 0 at 0.
fn sign(a: f64) -> f64 {
    if a == 0.0 { 0.0 } else { a.signum() }
}

/// Unlike `f64::max`, this does not pass over a NaN.
fn maximum(a: f64, b: f64) -> f64 {
    if a >= b || a.is_nan() { a } else { b }
}
