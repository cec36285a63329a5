//! The syntax tree of a rule's text, which `parser` builds and `checker` reads. It is kept as a
//! list in which each expression follows its operands.

use std::ops::Range;

/// An expression's position in [`Syntax::expressions`].
pub type ExpressionId = usize;

#[derive(Debug, Default)]
pub struct Syntax<'a> {
    pub expressions: Vec<Expression<'a>>,
    pub assignments: Vec<Assignment<'a>>,
}

#[derive(Debug)]
pub struct Expression<'a> {
    pub form: Form<'a>,
    pub span: Range<usize>,
}

#[derive(Debug)]
pub enum Form<'a> {
    Number(f64),
    Name(&'a str),
    /// An operator as it is written, with its operand.
    Prefix(&'a str, ExpressionId),
    Infix(&'a str, [ExpressionId; 2]),
    Call(&'a str, Vec<ExpressionId>),
}

/// `target = value`. The parser writes `a += b` as `a = a + b`, and marks it as in place.
#[derive(Debug)]
pub struct Assignment<'a> {
    pub target: &'a str,
    pub target_span: Range<usize>,
    pub is_in_place: bool,
    pub value: ExpressionId,
}
