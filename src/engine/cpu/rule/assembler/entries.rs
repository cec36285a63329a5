//! Writes the instructions of one pass, for the assembler. A value stays in the accumulator for as
//! long as each operation continues from the last, and is stored only if it is needed again.

use std::collections::HashMap;

use super::Assembler;
use super::fusion::{Chains, Fusion};
use crate::engine::cpu::rule::bytecode::{Extent, Instruction, Opcode, Operand, PassCode};
use crate::rule::{Graph, Input, Node, NodeId, Operation, Pass, Reduction, Variable};

pub struct EntryAssembler<'a> {
    assembler: &'a mut Assembler,
    graph: &'static Graph,
    pass: &'a Pass,
    /// The pass's operations that need an instruction, each with the chain that it ends.
    operations: Vec<(NodeId, Option<Fusion>)>,
    code: PassCode,
    /// The node whose value is in the accumulator.
    held: Option<NodeId>,
    /// The position in the pass of the operation under way, and of each node's last use.
    position: usize,
    last_uses: HashMap<NodeId, usize>,
    /// The vectors of the state that are still to be stored, with their new values.
    unstored: Vec<(Variable, NodeId)>,
    /// A copy of the row, for the instructions that cannot read the row itself.
    row: Option<Operand>,
}

impl<'a> EntryAssembler<'a> {
    pub fn new(assembler: &'a mut Assembler, pass: &'a Pass, is_last: bool) -> Self {
        let program = assembler.code.program;
        let chains = Chains::new(program, assembler.code.is_watched);
        let mut operations = Vec::<(NodeId, Option<Fusion>)>::new();
        for &id in &pass.entries {
            let fusion = chains.ending_in(id);
            operations.retain(|(earlier, _)| fusion.iter().all(|it| !it.inner.contains(earlier)));
            operations.push((id, fusion));
        }
        let uses = operations.iter().enumerate().flat_map(|(position, (id, fusion))| {
            reads(&program.graph, *id, fusion).into_iter().map(move |operand| (operand, position))
        });
        let last_uses = uses.collect();
        let fused: Vec<_> =
            operations.iter().flat_map(|(_, it)| it).flat_map(|it| it.inner.clone()).collect();
        // A result within a chain is stored by the chain's instruction.
        let is_due = |&(variable, id): &(Variable, _)| {
            is_last && matches!(variable, Variable::Vector(_)) && !fused.contains(&id)
        };
        Self {
            assembler,
            graph: &program.graph,
            pass,
            operations,
            code: PassCode::default(),
            held: None,
            position: 0,
            last_uses,
            unstored: program.results.iter().copied().filter(is_due).collect(),
            row: None,
        }
    }

    /// `predicts` asks for the next prediction, as soon as the new weights are known.
    pub fn assemble(mut self, predicts: bool) -> PassCode {
        for (position, (id, fusion)) in std::mem::take(&mut self.operations).into_iter().enumerate()
        {
            self.position = position;
            match &fusion {
                Some(it) => self.instruction(id, Some(it.opcode), it.start, &it.operands),
                None => self.operation(id),
            }
            // A vector can be overwritten once nothing later reads its old value.
            let is_ready = |&(variable, new): &(Variable, NodeId)| {
                let old = self.graph.nodes.iter().position(|&it| it == Node::Read(variable));
                new == id && old.is_none_or(|old| !self.is_read_later(old))
            };
            if let Some(at) = self.unstored.iter().position(is_ready) {
                self.store(at, predicts);
            }
            reads(self.graph, id, &fusion).into_iter().for_each(|operand| self.release(operand));
        }
        while let Some(&(_, new)) = self.unstored.first() {
            self.load(new);
            self.store(0, predicts);
        }
        self.vacate();
        if let Some(row) = self.row {
            let copy = Instruction { result: Some(row), ..Instruction::new(Opcode::LoadRow, &[]) };
            self.code.instructions.insert(0, copy);
        }
        self.code
    }

    fn operation(&mut self, id: NodeId) {
        use Operation::*;
        let (operation, [a, b, c]) = match self.graph.nodes[id] {
            Node::Apply(operation, operands) => (operation, operands),
            Node::Reduce(reduction, operand) => {
                self.load(operand);
                let opcode = if reduction == Reduction::Sum { Opcode::Sum } else { Opcode::Max };
                let register = self.operand(id);
                return self.emit(opcode, &[register]);
            }
            Node::Constant(_) | Node::Read(_) => unreachable!("a pass has only operations"),
        };
        let scales = !self.graph.is_vector(a);
        let scales_state = scales && matches!(self.graph.nodes[b], Node::Read(Variable::Vector(_)));
        // Start from whichever of two operands is at hand.
        let is_turned = self.held == Some(b) || (self.held != Some(a) && self.is_row(b));
        let [first, second] = if is_turned { [b, a] } else { [a, b] };
        let continues_factor = self.held == Some(first) && first != c;
        let (opcode, start, operands): (_, _, &[NodeId]) = match operation {
            Copy => (None, Some(a), &[]),
            Abs => (Some(Opcode::Abs), Some(a), &[]),
            Sqrt => (Some(Opcode::Sqrt), Some(a), &[]),
            Soft => (Some(Opcode::Soft), Some(a), &[b]),
            Multiply if a == b => (Some(Opcode::Square), Some(a), &[]),
            Multiply if scales && self.is_row(b) => (Some(Opcode::ScaleRow), None, &[a]),
            Multiply => (Some(Opcode::Multiply), Some(first), &[second]),
            Add => (Some(Opcode::Add), Some(first), &[second]),
            Minimum => (Some(Opcode::Minimum), Some(first), &[second]),
            Maximum => (Some(Opcode::Maximum), Some(first), &[second]),
            Subtract if is_turned => (Some(Opcode::SubtractFrom), Some(b), &[a]),
            Subtract => (Some(Opcode::Subtract), Some(a), &[b]),
            Divide if is_turned => (Some(Opcode::DivideInto), Some(b), &[a]),
            Divide => (Some(Opcode::Divide), Some(a), &[b]),
            AddProduct if continues_factor => {
                (Some(Opcode::ScaleAndAdd), Some(first), &[second, c])
            }
            AddProduct if scales && self.is_row(b) => (Some(Opcode::AddScaledRow), Some(c), &[a]),
            AddProduct if scales_state => (Some(Opcode::AddScaledState), Some(c), &[a, b]),
            AddProduct => (Some(Opcode::AddProduct), Some(c), &[a, b]),
            SubtractProduct if continues_factor => {
                (Some(Opcode::ScaleAndSubtract), Some(first), &[second, c])
            }
            SubtractProduct => (Some(Opcode::SubtractProduct), Some(c), &[a, b]),
            _ => return self.call(id, operation, [a, b, c]),
        };
        self.instruction(id, opcode, start, operands);
    }

    /// Computes node `id` by an instruction that finds `start` in the accumulator.
    fn instruction(
        &mut self,
        id: NodeId,
        opcode: Option<Opcode>,
        start: Option<NodeId>,
        operands: &[NodeId],
    ) {
        let operands: Vec<Operand> = operands.iter().map(|&it| self.operand(it)).collect();
        start.into_iter().for_each(|start| self.load(start));
        self.vacate();
        opcode.into_iter().for_each(|opcode| self.emit(opcode, &operands));
        self.held = Some(id);
    }

    fn call(&mut self, id: NodeId, operation: Operation, operands: [NodeId; 3]) {
        let operands = operands.map(|it| self.operand(it));
        self.vacate();
        let result = self.allocate(id);
        self.emit(Opcode::Call(self.code.calls.len() as u16), &[result]);
        self.code.calls.push((operation, operands));
        self.held = Some(id);
    }

    /// Stores the accumulator as the vector that is number `at` of the unstored ones.
    fn store(&mut self, at: usize, predicts: bool) {
        let (variable, new) = self.unstored.remove(at);
        let (home, is_watched) = (self.assembler.home(variable), self.assembler.code.is_watched);
        self.emit_store(home, is_watched);
        self.assembler.places[new].get_or_insert(home);
        if predicts && variable == Variable::WEIGHTS {
            self.emit(Opcode::Predict, &[]);
        }
    }

    /// Brings a value into the accumulator.
    fn load(&mut self, id: NodeId) {
        if self.held != Some(id) {
            self.vacate();
            let place = self.assembler.places[id];
            self.emit(place.map_or(Opcode::LoadRow, |_| Opcode::Load), place.as_slice());
            self.held = Some(id);
        }
    }

    /// Stores the accumulator, which is about to be overwritten, if its value is needed again.
    fn vacate(&mut self) {
        if let Some(held) = self.held.filter(|&it| self.is_needed_later(it) && !self.is_row(it)) {
            self.operand(held);
        }
    }

    /// Where a value is in memory. If it is not there yet, it is in the accumulator, and is stored.
    fn operand(&mut self, id: NodeId) -> Operand {
        if self.is_row(id) {
            // A spare temporary would be overwritten by the earlier instructions that used it.
            let spare = std::mem::take(&mut self.assembler.spare);
            let row = *self.row.get_or_insert_with(|| self.assembler.allocate(Extent::Block));
            self.assembler.spare = spare;
            return row;
        }
        self.assembler.places[id].unwrap_or_else(|| {
            let place = self.allocate(id);
            self.emit_store(place, false);
            place
        })
    }

    fn allocate(&mut self, id: NodeId) -> Operand {
        let extent = if self.pass.kept.contains(&id) { Extent::Whole } else { Extent::Block };
        let place = self.assembler.allocate(extent);
        *self.assembler.places[id].insert(place)
    }

    /// Frees a temporary that has just been used for the last time.
    fn release(&mut self, id: NodeId) {
        if !self.is_needed_later(id)
            && let Some(place) = self.assembler.places[id].take_if(|it| it.extent == Extent::Block)
        {
            self.assembler.spare.push(place);
        }
    }

    fn is_read_later(&self, id: NodeId) -> bool {
        self.last_uses.get(&id).is_some_and(|&last| last > self.position)
    }

    fn is_needed_later(&self, id: NodeId) -> bool {
        self.is_read_later(id)
            || self.pass.kept.contains(&id)
            || self.unstored.iter().any(|&(_, new)| new == id)
    }

    fn is_row(&self, id: NodeId) -> bool {
        self.graph.nodes[id] == Node::Read(Variable::Input(Input::Row))
    }

    fn emit(&mut self, opcode: Opcode, operands: &[Operand]) {
        self.code.instructions.push(Instruction::new(opcode, operands));
    }

    /// Has the last instruction store the accumulator, or another one if that stores already.
    fn emit_store(&mut self, place: Operand, is_watched: bool) {
        let last = self.code.instructions.pop_if(|last| last.result.is_none());
        let last = last.unwrap_or(Instruction::new(Opcode::Keep, &[]));
        self.code.instructions.push(Instruction { result: Some(place), is_watched, ..last });
    }
}

/// The nodes that the instruction for node `id` reads.
fn reads(graph: &Graph, id: NodeId, fusion: &Option<Fusion>) -> Vec<NodeId> {
    match fusion {
        Some(fusion) => [fusion.start.as_slice(), &fusion.operands].concat(),
        None => graph.nodes[id].operands().to_vec(),
    }
}
