//! Parses a rule's text into its syntax, for `checker`. The grammar is Python's, cut down to
//! assignments and arithmetic, with Python's precedence.

use std::ops::Range;

use unicode_ident::{is_xid_continue, is_xid_start};
use winnow::ascii::{digit1, line_ending};
use winnow::combinator::{alt, eof, not, opt, peek, repeat, separated, terminated};
use winnow::error::EmptyError;
use winnow::stream::Location;
use winnow::token::{one_of, take_till, take_while};
use winnow::{LocatingSlice, Parser};

use super::fault::TextFault;
use super::syntax::{Assignment, Expression, ExpressionId, Form, Syntax};
use super::vocabulary::keyword_advice;
use crate::limits;

type Text<'a> = LocatingSlice<&'a str>;
type Parsed<T> = Result<T, TextFault>;

/// The infix operators but `**`, from the loosest to the tightest.
const LEVELS: [&[&str]; 5] =
    [&["<=", ">=", "==", "!=", "<", ">"], &["|"], &["&"], &["+", "-"], &["*", "/", "@"]];

/// Python that a rule cannot have, with what to write instead.
const FOREIGN: [(&str, &str); 8] = [
    ("^", "write a power as a**b"),
    ("//", "a rule has no whole division"),
    ("%", "a rule has no remainders"),
    ("[", "a rule has no indices; an operation on a vector covers all its entries"),
    (".", "a rule has no attributes; write sqrt(a) for np.sqrt(a), and sum(a) for a.sum()"),
    ("=", "write one assignment on a line, and compare with =="),
    (")", "this bracket was not opened"),
    ("(", "write a product as a * (b + c)"),
];

pub fn parse_assignments(text: &str) -> Parsed<Syntax<'_>> {
    let mut parser = RuleParser::new(text)?;
    loop {
        parser.skip_blanks(true);
        if parser.text.is_empty() {
            return Ok(parser.syntax);
        }
        parser.assignment()?;
        if parser.accept(alt((line_ending, ";", eof))).is_none() {
            return Err(parser.unexpected("an operator, or the end of the line"));
        }
    }
}

/// Parses a text that is one expression, which is the last of the syntax.
pub fn parse_expression(text: &str) -> Parsed<Syntax<'_>> {
    let mut parser = RuleParser { brackets: 1, ..RuleParser::new(text)? };
    parser.expression()?;
    match parser.accept(eof) {
        Some(_) => Ok(parser.syntax),
        None => Err(parser.unexpected("an operator")),
    }
}

pub fn is_name(text: &str) -> bool {
    name.parse(Text::new(text)).is_ok()
}

fn name<'a>(text: &mut Text<'a>) -> Result<&'a str, EmptyError> {
    (one_of(|it| is_xid_start(it) || it == '_'), take_while(0.., is_xid_continue))
        .take()
        .parse_next(text)
}

fn number<'a>(text: &mut Text<'a>) -> Result<&'a str, EmptyError> {
    let digits = || separated::<_, _, (), _, _, _, _>(1.., digit1, '_');
    let mantissa = alt(((digits(), opt(('.', opt(digits())))).void(), ('.', digits()).void()));
    (mantissa, opt((one_of(['e', 'E']), opt(one_of(['+', '-'])), digits()))).take().parse_next(text)
}

struct RuleParser<'a> {
    text: Text<'a>,
    syntax: Syntax<'a>,
    /// The number of open brackets. Within one, a line may break.
    brackets: usize,
    nesting: usize,
}

impl<'a> RuleParser<'a> {
    fn new(text: &'a str) -> Parsed<Self> {
        if text.len() > limits::RULE_BYTES {
            let cause = format!("a rule's text has at most {} bytes", limits::RULE_BYTES);
            return Err(TextFault::new(&(0..0), cause));
        }
        Ok(Self { text: Text::new(text), syntax: Syntax::default(), brackets: 0, nesting: 0 })
    }

    fn assignment(&mut self) -> Parsed<()> {
        let Some((target, target_span)) = self.name()? else {
            return Err(self.unexpected("an assignment, such as w = w - rate * g"));
        };
        if self.syntax.assignments.len() == limits::RULE_ASSIGNMENTS {
            let cause = format!("a rule has at most {} assignments", limits::RULE_ASSIGNMENTS);
            return Err(TextFault::new(&target_span, cause));
        }
        let sign = terminated(opt(alt(("+", "-", "*", "/"))), ('=', not('=')));
        let Some((operator, _)) = self.accept(sign) else {
            return Err(self.unexpected("=, +=, -=, *= or /="));
        };
        let value = match operator {
            None => self.expression()?,
            Some(operator) => {
                let old = self.push(Form::Name(target), target_span.clone());
                let change = self.expression()?;
                self.push_infix(operator, [old, change])
            }
        };
        let is_in_place = operator.is_some();
        self.syntax.assignments.push(Assignment { target, target_span, is_in_place, value });
        Ok(())
    }

    fn expression(&mut self) -> Parsed<ExpressionId> {
        self.chain(0)
    }

    /// Operands that are joined by the operators of one level, from left to right.
    fn chain(&mut self, level: usize) -> Parsed<ExpressionId> {
        let Some(operators) = LEVELS.get(level) else { return self.prefixed() };
        let mut left = self.chain(level + 1)?;
        for count in 0.. {
            let accept = |&it: &&'static str| self.accept((not(alt(("//", "**"))), it.take()));
            let Some(((_, operator), span)) = operators.iter().find_map(accept) else { break };
            if level == 0 && count > 0 {
                let cause = "put each comparison in brackets, as in (a < b) & (b < c)";
                return Err(TextFault::new(&span, cause));
            }
            let right = self.chain(level + 1)?;
            left = self.push_infix(operator, [left, right]);
        }
        Ok(left)
    }

    /// A power with any signs before it. All recursion passes here, so this is where it is limited.
    fn prefixed(&mut self) -> Parsed<ExpressionId> {
        if self.nesting > limits::RULE_NESTING {
            let cause = format!("a rule nests at most {} deep", limits::RULE_NESTING);
            return Err(TextFault::new(&self.next_span(), cause));
        }
        self.nesting += 1;
        let expression = if let Some((operator, span)) = self.accept(alt(("-", "+", "~"))) {
            let operand = self.prefixed()?;
            let end = self.syntax.expressions[operand].span.end;
            self.push(Form::Prefix(operator, operand), span.start..end)
        } else {
            let base = self.atom()?;
            let exponent = self.accept("**").map(|_| self.prefixed()).transpose()?;
            exponent.map_or(base, |exponent| self.push_infix("**", [base, exponent]))
        };
        self.nesting -= 1;
        Ok(expression)
    }

    fn atom(&mut self) -> Parsed<ExpressionId> {
        if let Some((digits, span)) = self.accept(number) {
            let value = read_number(digits).map_err(|cause| TextFault::new(&span, cause))?;
            return Ok(self.push(Form::Number(value), span));
        }
        let name = self.name()?;
        let Some((_, opening)) = self.accept('(') else {
            let (name, span) = name.ok_or_else(|| self.unexpected("a number, a name or ("))?;
            if self.accept(peek('.')).is_some() {
                return Err(self.unexpected("an operator"));
            }
            return Ok(self.push(Form::Name(name), span));
        };
        self.brackets += 1;
        let mut arguments = vec![self.expression()?];
        while name.is_some() && self.accept(',').is_some() && self.accept(peek(')')).is_none() {
            arguments.push(self.expression()?);
        }
        let Some((_, closing)) = self.accept(')') else {
            return Err(match self.accept(alt((eof, (self::name, " =").take()))) {
                Some(_) => TextFault::new(&opening, "this bracket is not closed"),
                None => self.unexpected("an operator or )"),
            });
        };
        self.brackets -= 1;
        Ok(match name {
            Some((name, span)) => self.push(Form::Call(name, arguments), span.start..closing.end),
            None => {
                self.syntax.expressions[arguments[0]].span = opening.start..closing.end;
                arguments[0]
            }
        })
    }

    fn name(&mut self) -> Parsed<Option<(&'a str, Range<usize>)>> {
        let Some((word, span)) = self.accept(name) else { return Ok(None) };
        match keyword_advice(word) {
            Some(advice) => Err(TextFault::new(&span, advice)),
            None => Ok(Some((word, span))),
        }
    }

    /// Takes `token` with its span, if it is next.
    fn accept<T>(
        &mut self,
        token: impl Parser<Text<'a>, T, EmptyError>,
    ) -> Option<(T, Range<usize>)> {
        self.skip_blanks(self.brackets > 0);
        opt(token.with_span()).parse_next(&mut self.text).ok().flatten()
    }

    fn skip_blanks(&mut self, and_lines: bool) {
        let blank = alt((
            one_of([' ', '\t']).void(),
            ('#', take_till(0.., ['\r', '\n'])).void(),
            ('\\', line_ending).void(),
            line_ending.verify(|_: &str| and_lines).void(),
        ));
        // Repeating something any number of times cannot fail.
        let _: Result<(), EmptyError> = repeat(0.., blank).parse_next(&mut self.text);
    }

    /// The span of the next word or character.
    fn next_span(&self) -> Range<usize> {
        let start = self.text.current_token_start();
        let word = name(&mut self.text.clone()).map(str::len).ok();
        start..start + word.or(self.text.chars().next().map(char::len_utf8)).unwrap_or(0)
    }

    /// The fault of finding something other than what was `expected`.
    fn unexpected(&self, expected: &str) -> TextFault {
        let foreign = FOREIGN.iter().find(|(sign, _)| self.text.starts_with(sign));
        let keyword = name(&mut self.text.clone()).ok().and_then(keyword_advice);
        let advice = foreign.filter(|(sign, _)| *sign != ")" || self.brackets == 0);
        let advice = advice.map(|(_, advice)| (*advice).into()).or(keyword);
        TextFault::new(&self.next_span(), advice.unwrap_or(format!("expected {expected}")))
    }

    fn push(&mut self, form: Form<'a>, span: Range<usize>) -> ExpressionId {
        self.syntax.expressions.push(Expression { form, span });
        self.syntax.expressions.len() - 1
    }

    fn push_infix(&mut self, operator: &'a str, operands: [ExpressionId; 2]) -> ExpressionId {
        let [left, right] = operands.map(|it| &self.syntax.expressions[it].span);
        self.push(Form::Infix(operator, operands), left.start..right.end)
    }
}

fn read_number(digits: &str) -> Result<f64, &'static str> {
    let value: f64 = digits.replace('_', "").parse().expect("the grammar is that of a float");
    let is_zero =
        !digits.split(['e', 'E']).take(1).any(|it| it.contains(|c| matches!(c, '1'..='9')));
    if !is_zero && digits.starts_with('0') && !digits.contains(['.', 'e', 'E']) {
        Err("in Python a whole number does not begin with 0")
    } else if is_zero || (value as f32).is_normal() {
        Ok(value)
    } else {
        Err("the fast engines compute in float32, whose numbers run from 1.2e-38 to 3.4e38")
    }
}
