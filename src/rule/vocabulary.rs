//! Lists the names that a rule's text knows without declaring them, for `checker`.

use super::{Operation, RuleKind, Stage};
use crate::named::{Named, named_enum};

named_enum! {
    /// A value that the engine gives to a rule, or the host to a rule's bound.
    pub enum Input {
        Row = "x",
        Target = "y",
        Prediction = "p",
        /// Counted from 1.
        Round = "t",
        Features = "n",
        /// φ′(p, y)
        Slope = "slope",
        L1 = "l1",
        L2 = "l2",
        /// The engines have this already, so `program` saves a rule the pass that would find it.
        SquaredNorm = "x @ x",
        Epsilon = "epsilon",
        EpsilonMin = "epsilon_min",
        EpsilonMax = "epsilon_max",
        Residual = "r",
        /// The surrogate gradient of APAS's loss in ε. An update's `g` is no input, but a formula.
        ThresholdGradient = "g",
        LargestGradient = "largest_gradient",
        Diameter = "diameter",
    }
}

impl Input {
    pub fn name(self) -> &'static str {
        Named::name(self)
    }

    pub fn stage(self) -> Stage {
        match self {
            Self::Features | Self::L1 | Self::L2 | Self::EpsilonMin | Self::EpsilonMax => {
                Stage::Setting
            }
            Self::Round => Stage::Round,
            Self::Row => Stage::Vector,
            _ => Stage::Scalar,
        }
    }

    /// The inputs of a rule's assignments.
    pub fn of_text(kind: RuleKind) -> &'static [Self] {
        use Input::*;
        match kind {
            RuleKind::Update => &[Row, Target, Prediction, Round, Features, Slope, L1, L2],
            RuleKind::Threshold => {
                &[Epsilon, EpsilonMin, EpsilonMax, Round, Residual, ThresholdGradient]
            }
        }
    }

    pub fn of_bound(kind: RuleKind) -> &'static [Self] {
        use Input::*;
        match kind {
            RuleKind::Update => &[Round, Features, LargestGradient, Diameter, L1, L2],
            RuleKind::Threshold => {
                &[Round, Features, LargestGradient, Diameter, EpsilonMin, EpsilonMax]
            }
        }
    }
}

named_enum! {
    pub enum Function {
        Abs = "abs",
        Sign = "sign",
        Sqrt = "sqrt",
        Exp = "exp",
        Log = "log",
        Log1p = "log1p",
        Tanh = "tanh",
        Minimum = "minimum",
        Maximum = "maximum",
        Clip = "clip",
        Where = "where",
        Soft = "soft",
        Sum = "sum",
        Mean = "mean",
        Max = "max",
        Min = "min",
        Norm = "norm",
        Dot = "dot",
    }
}

impl Function {
    /// The operation, for a function that is nothing more than one.
    pub fn operation(self) -> Option<Operation> {
        Some(match self {
            Self::Abs => Operation::Abs,
            Self::Sign => Operation::Sign,
            Self::Sqrt => Operation::Sqrt,
            Self::Exp => Operation::Exp,
            Self::Log => Operation::Log,
            Self::Log1p => Operation::Log1p,
            Self::Tanh => Operation::Tanh,
            Self::Minimum => Operation::Minimum,
            Self::Maximum => Operation::Maximum,
            Self::Soft => Operation::Soft,
            _ => return None,
        })
    }

    /// The names of the function's arguments, for messages.
    pub fn arguments(self) -> &'static [&'static str] {
        match self {
            Self::Minimum | Self::Maximum | Self::Dot => &["a", "b"],
            Self::Clip => &["a", "low", "high"],
            Self::Where => &["condition", "a", "b"],
            Self::Soft => &["a", "threshold"],
            _ => &["a"],
        }
    }
}

/// Python's keywords, which cannot be names.
const KEYWORDS: &str = "False None True and as assert async await break class continue def del elif \
                        else except finally for from global if import in is lambda nonlocal not or \
                        pass raise return try while with yield";

/// What to write in place of `word`, if it is one of Python's keywords.
pub fn keyword_advice(word: &str) -> Option<String> {
    let advice = match word {
        "if" | "elif" | "else" => "write where(condition, a, b)",
        "and" => "write (a < b) & (c < d)",
        "or" => "write (a < b) | (c < d)",
        "not" => "write ~(a < b)",
        "for" | "while" | "in" => "an operation on a vector covers all its entries",
        "True" | "False" => "write a comparison, or a number",
        "import" | "from" => "the functions are there already",
        _ if KEYWORDS.split(' ').any(|it| it == word) => "choose another name, such as `lam`",
        _ => return None,
    };
    Some(format!("a rule cannot use Python's `{word}`; {advice}"))
}
