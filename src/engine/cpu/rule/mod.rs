//! This folder runs a rule's program on the CPU, one learner in each SIMD lane. `GradientPack` runs
//! an update with it, and `PaPack` a threshold rule. Its twin is `engine/gpu/rule.rs`.
//!
//! `assembler` turns a program into `bytecode` once for each batch. Each pack has a `Machine`, which
//! holds its state and runs that code: scalars one by one, and vectors by `interpreter`.

mod assembler;
mod bytecode;
mod functions;
mod interpreter;
mod machine;

pub use self::bytecode::Bytecode;
pub use self::functions::shrink;
pub use self::machine::{Machine, RoundTable};
