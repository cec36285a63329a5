//! Prints a rule's program as the WGSL module that fills the slot `<rule>`, for `source`. It
//! declares what `shaders/no_rule.wgsl` does. Every identifier is made here, from a node's number,
//! so none of the user's text reaches the shader. Its twin is `engine/cpu/rule/`.

use itertools::Itertools;

use crate::rule::{Input, Node, NodeId, Operation, Pass, Program, Reduction, Variable};

/// One name from each module is enough for the joiner, which takes modules whole.
const HEADER: &str = "\
// from host import DIVERGED, QUADS
// from functions import RuleInputs, are_within, size_bits
// from race import place, row, tally, w, weights, x
// from team import is_feature, vector_index
@group(0) @binding(11) var<storage, read> coefficients: array<f32>;
@group(0) @binding(12) var<storage, read_write> scalars: array<f32>;
";

/// The module of `program`. If it `is_watched`, state beyond the limit is a divergence.
pub fn print(program: &Program, is_watched: bool) -> String {
    let printer = Printer::new(program, is_watched);
    [
        HEADER.into(),
        printer.declarations(),
        printer.load(),
        printer.store(),
        printer.apply(is_watched),
    ]
    .concat()
}

struct Printer<'a> {
    program: &'a Program,
    /// Whether each node can be NaN while the state is sound. Drivers assume that nothing is, so
    /// where it matters the code must ask. The classic rules, which are not watched, make none.
    may_be_nan: Vec<bool>,
}

/// A loop over a lane's quads, which the joiner writes out.
fn each_quad(body: &str) -> String {
    format!("for (var quad = 0u; quad < QUADS; quad++) {{ // unroll\n{body}}}\n")
}

impl<'a> Printer<'a> {
    fn new(program: &'a Program, is_watched: bool) -> Self {
        use Operation::{Divide, Exp, Expm1, Log, Log1p, SignOfPower, Sqrt};
        let mut may_be_nan = Vec::<bool>::new();
        for node in &program.graph.nodes {
            let is_source = match *node {
                Node::Apply(it, _) => {
                    [Divide, Exp, Expm1, Log, Log1p, SignOfPower, Sqrt].contains(&it)
                }
                Node::Constant(bits) => !f64::from_bits(bits).is_finite(),
                _ => false,
            };
            may_be_nan.push(
                (is_watched && is_source) || node.operands().iter().any(|&it| may_be_nan[it]),
            );
        }
        Self { program, may_be_nan }
    }

    /// The state but the weights and ε, which the race kernel holds.
    fn own_state(&self) -> impl Iterator<Item = Variable> + use<> {
        let vectors = (1..self.program.vectors).map(Variable::Vector);
        vectors.chain((0..self.program.scalars).map(Variable::Scalar))
    }

    /// The coefficients that are not written as literals, each with its place in a setting's record.
    fn loaded(&self) -> impl Iterator<Item = (usize, NodeId)> {
        self.program
            .coefficients
            .iter()
            .copied()
            .enumerate()
            .filter(|&(_, id)| self.literal(id).is_none())
    }

    fn declarations(&self) -> String {
        let vectors =
            (1..self.program.vectors).map(|at| format!("vector{at}: array<vec4f, QUADS>"));
        let scalars = (0..self.program.scalars).map(|at| format!("scalar{at}: f32"));
        let coefficients = self.loaded().map(|(_, id)| format!("n{id}: f32"));
        let all = vectors.chain(scalars).chain(coefficients);
        let [get, set] = match self.program.carry_of_weights {
            Some(at) => [format!("return vector{at}[quad];"), format!("vector{at}[quad] = carry;")],
            None => ["return vec4f();".into(), String::new()],
        };
        all.map(|it| format!("var<private> {it};\n")).join("")
            + &format!("fn carry_of_weights(quad: u32) -> vec4f {{ {get} }}\n")
            + &format!("fn set_carry_of_weights(quad: u32, carry: vec4f) {{ {set} }}\n")
    }

    fn load(&self) -> String {
        let count = self.program.coefficients.len();
        let coefficient =
            |(at, id)| format!("n{id} = coefficients[place.setting * {count}u + {at}u];\n");
        let state = |variable: Variable| {
            let start = self.program.starts.iter().find(|(own, _)| *own == variable);
            let start = start.map_or("0.0".into(), |&(_, id)| self.value(id, &[]));
            let (name, stored) = (name_of(variable), self.stored(variable));
            match variable {
                Variable::Scalar(_) => format!("{name} = select({stored}, {start}, is_new);\n"),
                _ => each_quad(&format!(
                    "{name} = select({stored}, vec4f({start}), vec4(is_new) & is_feature(quad));\n"
                )),
            }
        };
        let body = self.loaded().map(coefficient).chain(self.own_state().map(state)).join("");
        format!("fn load_rule(is_new: bool) {{\n{body}}}\n")
    }

    fn store(&self) -> String {
        let store = |variable: Variable| {
            let assignment = format!("{} = {};", self.stored(variable), name_of(variable));
            match variable {
                Variable::Scalar(_) => format!("if place.is_writer {{ {assignment} }}\n"),
                _ => each_quad(&format!("{assignment}\n")),
            }
        };
        format!("fn store_rule() {{\n{}}}\n", self.own_state().map(store).join(""))
    }

    /// Where a variable lies in its buffer.
    fn stored(&self, variable: Variable) -> String {
        match variable {
            Variable::Vector(at) => format!("weights[vector_index({at}u, place.learner, quad)]"),
            Variable::Scalar(at) => {
                format!("scalars[place.learner * {}u + {at}u]", self.program.scalars)
            }
            _ => unreachable!("only vectors and scalars are stored"),
        }
    }

    fn apply(&self, is_watched: bool) -> String {
        let Program { passes, results, vectors, .. } = self.program;
        let mut body = String::from("var sizes = vec4u();\nvar is_sound = true;\n");
        let (last, earlier) = passes.split_last().expect("a program has a pass");
        earlier.iter().for_each(|pass| body += &self.pass(pass, ""));

        let (of_vectors, of_scalars): (Vec<_>, Vec<_>) =
            results.iter().partition(|(it, _)| matches!(it, Variable::Vector(_)));
        let store_vector = |&(variable, id): &(Variable, NodeId)| {
            let (name, value) = (name_of(variable), self.vector(id, &last.entries));
            let watch = format!("sizes = max(sizes, size_bits({name}));\n");
            format!("{name} = select(vec4f(), {value}, is_feature(quad));\n")
                + if is_watched { &watch } else { "" }
        };
        body += &self.pass(last, &of_vectors.iter().map(store_vector).join(""));
        for (variable, id) in of_scalars {
            let (name, value) = (name_of(variable), self.value(id, &[]));
            body += &format!("{name} = {value};\nis_sound &= is_within({name}, DIVERGED);\n");
        }
        if is_watched && *vectors > 0 {
            body += "is_sound &= are_within(sizes, DIVERGED);\n";
        }
        format!("fn apply_rule(inputs: RuleInputs) -> bool {{\n{body}return is_sound;\n}}\n")
    }

    /// A pass, with `stores` at the end of its loop.
    fn pass(&self, pass: &Pass, stores: &str) -> String {
        let [mut before, mut body, mut after] = <[String; 3]>::default();
        for &id in &pass.scalars {
            before += &format!("let n{id} = {};\n", self.operation(id, &[]));
        }
        for &id in &pass.entries {
            let Node::Reduce(reduction, operand) = self.program.graph.nodes[id] else {
                body += &format!("let n{id} = {};\n", self.operation(id, &pass.entries));
                continue;
            };
            let (identity, combine, finish) = match reduction {
                Reduction::Sum => ("vec4f()", "sum_of_two", "team_total"),
                Reduction::Max => ("-infinities()", "greater_of", "team_greatest"),
            };
            let entries = self.vector(operand, &pass.entries);
            before += &format!("var all{id} = {identity};\n");
            body += &format!(
                "all{id} = {combine}(all{id}, select({identity}, {entries}, is_feature(quad)));\n"
            );
            after += &format!("let n{id} = {finish}(all{id});\n");
        }
        for id in &pass.kept {
            before += &format!("var kept{id}: array<vec4f, QUADS>;\n");
            body += &format!("kept{id}[quad] = n{id};\n");
        }
        before + &each_quad(&(body + stores)) + &after
    }

    /// The expression that computes a node, in a loop that has computed the `local` ones.
    fn operation(&self, id: NodeId, local: &[NodeId]) -> String {
        use Operation::*;
        let Node::Apply(operation, operands) = self.program.graph.nodes[id] else {
            unreachable!("a pass has only operations")
        };
        let is_vector = self.program.graph.is_vector(id);
        let [a, b, c] = operands
            .map(|it| if is_vector { self.vector(it, local) } else { self.value(it, local) });
        let kind = if is_vector { "vec4f" } else { "f32" };
        // The helpers in functions.wgsl take quads, of which a scalar uses one entry.
        let call = |function: &str| {
            let arguments =
                [&a, &b][..operation.arity()].iter().map(|it| format!("vec4f({it})")).join(", ");
            format!("{function}({arguments}){}", if is_vector { "" } else { ".x" })
        };
        let is_exposed = operands[..operation.arity()].iter().any(|&it| self.may_be_nan[it]);
        let compare = |sign: &str| match is_exposed {
            true => format!("{kind}(({a} {sign} {b}) & {})", call("are_numbers")),
            false => format!("{kind}({a} {sign} {b})"),
        };
        match operation {
            Add => format!("{a} + {b}"),
            Subtract => format!("{a} - {b}"),
            Multiply => format!("{a} * {b}"),
            Divide => format!("{a} / {b}"),
            AddProduct => format!("fma({a}, {b}, {c})"),
            SubtractProduct => format!("fma(-{a}, {b}, {c})"),
            Abs => format!("abs({a})"),
            Sqrt => format!("sqrt({a})"),
            Less => compare("<"),
            LessOrEqual => compare("<="),
            Equal => compare("=="),
            Where => format!("select({c}, {b}, {a} != {kind}())"),
            Minimum if !is_exposed => format!("min({a}, {b})"),
            Maximum if !is_exposed => format!("max({a}, {b})"),
            Soft if !is_exposed => call("soft_of_numbers"),
            Minimum => call("lesser_of"),
            Maximum => call("greater_of"),
            Soft => call("soft"),
            Sign => call("sign_of"),
            Exp => call("exponential"),
            Expm1 => call("exponential_less_one"),
            Log => call("logarithm"),
            Log1p => call("logarithm_of_one_plus"),
            SignOfPower => call("sign_of_power"),
            Copy => call("conceal"),
            Negate | Power | Tanh => unreachable!("a program has no {operation:?}"),
        }
    }

    fn vector(&self, id: NodeId, local: &[NodeId]) -> String {
        let value = self.value(id, local);
        if self.program.graph.is_vector(id) { value } else { format!("vec4f({value})") }
    }

    /// The name of a node that has been computed.
    fn value(&self, id: NodeId, local: &[NodeId]) -> String {
        let graph = &self.program.graph;
        match graph.nodes[id] {
            Node::Read(variable) if !self.program.coefficients.contains(&id) => name_of(variable),
            _ if graph.is_vector(id) && !local.contains(&id) => format!("kept{id}[quad]"),
            _ => self.literal(id).unwrap_or(format!("n{id}")),
        }
    }

    /// WGSL has no literal for an infinity or a NaN.
    fn literal(&self, id: NodeId) -> Option<String> {
        let value = self.program.graph.constant(id)? as f32;
        value.is_finite().then(|| format!("({value:e}f)"))
    }
}

fn name_of(variable: Variable) -> String {
    match variable {
        Variable::WEIGHTS => "w[quad]".into(),
        Variable::Vector(at) => format!("vector{at}[quad]"),
        Variable::Scalar(at) => format!("scalar{at}"),
        Variable::Input(Input::Row) => "x[quad]".into(),
        Variable::Input(Input::Target) => "row.target_value".into(),
        Variable::Input(Input::SquaredNorm) => "row.squared_norm".into(),
        Variable::Input(Input::Epsilon) => "tally.epsilon".into(),
        Variable::Input(input) => format!("inputs.{}", input.name()),
        Variable::Parameter(_) => unreachable!("a parameter is a coefficient"),
    }
}
