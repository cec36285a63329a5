//! Turns a rule's program into bytecode, once for each batch. This file gives the scalars their
//! registers, and `entries` writes each pass's instructions.

mod descent;
mod entries;
mod fusion;

use std::collections::HashSet;

use self::entries::EntryAssembler;
use super::bytecode::{
    Bytecode, Extent, Instruction, Opcode, Operand, PassCode, ScalarStep, WIDEST_BLOCK,
};
use crate::engine::Batch;
use crate::rule::{Input, Node, NodeId, Operation, Pass, Program, Reduction, Stage, Variable};

impl Bytecode {
    /// The code of the batch's rule, if it has one.
    pub fn of(batch: &Batch) -> Option<Self> {
        let (program, structure) = (batch.program()?, batch.structure);
        let mut assembler = Assembler::new(program, batch.feed.features());
        // A threshold rule's few scalars are not worth a table.
        let is_tabled = structure.is_gradient();
        let predicts = is_tabled && program.descent.is_none() && !structure.is_projected();
        assembler.code.is_watched = structure.watches_state();

        let frontier = program.frontier(Stage::Round).into_iter();
        let tabled = frontier.filter(|&id| is_tabled && program.graph.stages[id] == Stage::Round);
        assembler.code.of_round = tabled.map(|id| (id, assembler.register(id))).collect();
        for (number, pass) in program.passes.iter().enumerate() {
            let is_last = number + 1 == program.passes.len();
            let mut code = EntryAssembler::new(&mut assembler, pass, is_last).assemble(predicts);
            assembler.add_scalars(pass, is_tabled, &mut code);
            assembler.code.passes.push(code);
            assembler.release_kept(number);
        }
        assembler.code.prediction = predicts.then(|| assembler.prediction());
        Some(assembler.finish())
    }

    /// Plants a fault of 0.1% after each instruction that scales the row.
    #[cfg(test)]
    pub fn skewed(mut self) -> Self {
        for pass in &mut self.passes {
            let planted = pass.instructions.iter().flat_map(|&it| match it.opcode {
                Opcode::ScaleRow | Opcode::Gradient => {
                    vec![
                        Instruction { result: None, ..it },
                        Instruction { opcode: Opcode::Skew, ..it },
                    ]
                }
                _ => vec![it],
            });
            pass.instructions = planted.collect();
        }
        self
    }
}

struct Assembler {
    code: Bytecode,
    /// Where each node's value is, if it is in memory.
    places: Vec<Option<Operand>>,
    /// Temporaries that are no longer needed.
    spare: Vec<Operand>,
}

impl Assembler {
    fn new(program: &'static Program, features: usize) -> Self {
        let mut code = Bytecode {
            program,
            features,
            size: 0,
            coefficients: Vec::new(),
            of_round: Vec::new(),
            starts: Vec::new(),
            passes: Vec::new(),
            commits: Vec::new(),
            descent: None,
            prediction: None,
            is_watched: false,
        };
        code.size = code.vectors().end;
        let mut assembler = Self { code, places: Vec::new(), spare: Vec::new() };
        for (id, &node) in program.graph.nodes.iter().enumerate() {
            let place = match node {
                Node::Read(Variable::Input(Input::Row)) => None,
                Node::Read(variable) if program.graph.stages[id] > Stage::Setting => {
                    Some(assembler.home(variable))
                }
                _ => (!program.graph.is_vector(id)).then(|| assembler.allocate(Extent::Scalar)),
            };
            assembler.places.push(place);
        }
        assembler
    }

    fn home(&self, variable: Variable) -> Operand {
        let is_vector = matches!(variable, Variable::Vector(_));
        let extent = if is_vector { Extent::Whole } else { Extent::Scalar };
        Operand { address: self.code.span(variable).start as u32, extent }
    }

    fn allocate(&mut self, extent: Extent) -> Operand {
        if let Some(at) = self.spare.iter().rposition(|it| it.extent == extent) {
            return self.spare.remove(at);
        }
        let address = self.code.size as u32;
        self.code.size += match extent {
            Extent::Scalar => 1,
            Extent::Block => WIDEST_BLOCK.min(self.code.features),
            Extent::Whole => self.code.features,
        };
        Operand { address, extent }
    }

    fn register(&self, id: NodeId) -> usize {
        self.places[id].expect("every scalar has a register").address as usize
    }

    fn add_scalars(&self, pass: &Pass, is_tabled: bool, code: &mut PassCode) {
        let graph = &self.code.program.graph;
        for &id in pass.scalars.iter().chain(&pass.entries) {
            match graph.nodes[id] {
                Node::Reduce(Reduction::Sum, _) => code.reductions.push((self.register(id), 0.0)),
                Node::Reduce(..) => code.reductions.push((self.register(id), f32::NEG_INFINITY)),
                _ if graph.is_vector(id) || (is_tabled && graph.stages[id] == Stage::Round) => {}
                Node::Apply(operation, operands) => code.steps.push(ScalarStep {
                    operation,
                    operands: operands.map(|it| self.register(it) as u32),
                    result: self.register(id) as u32,
                }),
                Node::Constant(_) | Node::Read(_) => unreachable!("a pass has only operations"),
            }
        }
    }

    /// Frees the kept vectors that nothing needs after the pass of this `number`.
    fn release_kept(&mut self, number: usize) {
        let Program { graph, passes, results, .. } = self.code.program;
        let (done, later) = passes.split_at(number + 1);
        let operands =
            later.iter().flat_map(|it| &it.entries).flat_map(|&id| graph.nodes[id].operands());
        let needed: HashSet<_> = operands.chain(results.iter().map(|(_, id)| id)).collect();
        let idle = done.iter().flat_map(|it| &it.kept).filter(|id| !needed.contains(id));
        self.spare.extend(idle.filter_map(|&id| self.places[id].take()));
    }

    fn prediction(&self) -> PassCode {
        let load = Instruction::new(Opcode::Load, &[self.home(Variable::WEIGHTS)]);
        let instructions = vec![load, Instruction::new(Opcode::Predict, &[])];
        PassCode { instructions, ..PassCode::default() }
    }

    fn finish(self) -> Bytecode {
        let program = self.code.program;
        let scalars = program.results.iter().filter(|(it, _)| !matches!(it, Variable::Vector(_)));
        let commit = |&(variable, id): &(Variable, NodeId)| ScalarStep {
            operation: Operation::Copy,
            operands: [self.register(id) as u32; 3],
            result: self.home(variable).address,
        };
        let commits: Vec<_> = scalars.map(commit).collect();
        Bytecode {
            coefficients: program.coefficients.iter().map(|&id| self.register(id)).collect(),
            starts: program.starts.iter().map(|&(it, id)| (it, self.register(id))).collect(),
            descent: program.descent.map(|descent| self.descent(descent, &commits)),
            commits,
            ..self.code
        }
    }
}
