//! Builds a path's operations from symbolic values.
//!
//! A history is a union, so a value on the operand stack need not be computed: it is a list of registers to join and
//! of constants to add. Only actions, and values that outlive the path, become a [`Op::Join`]. Sources are
//! a union too, and become a [`Op::Gather`] in the same places.

use crate::decode::analyses::Analyses;
use crate::decode::path::{Gather, JOIN_INPUTS, Join, Op, Register, register};
use crate::decode::post_dominators::DominatorRange;
use crate::ids::Ids;
use crate::sets::history::{Origin, Role};
use crate::sets::sources::Taken;
use az::StrictAs;

#[derive(Clone, Debug, Default)]
pub struct Symbolic {
    /// Each register with the statement that reads it, which is unknown until some instruction takes the value.
    inputs: Vec<(Register, Option<u32>)>,
    statements: Vec<u32>,
    variables: Vec<u32>,
    producer: Option<u32>,
    pub sources: SourceInputs,
}

pub type SourceInputs = Vec<(Register, Taken)>;

impl Symbolic {
    pub fn in_register(register: Register) -> Self {
        Self { inputs: vec![(register, None)], ..Self::default() }
    }

    /// A place's value, or one from the stack.
    pub fn with_sources(register: Register, taken: Taken) -> Self {
        Self { sources: vec![(register, taken)], ..Self::in_register(register) }
    }

    pub fn add_variable(&mut self, variable: u32) {
        extend_distinct(&mut self.variables, [variable]);
    }
}

fn extend_distinct<T: PartialEq>(list: &mut Vec<T>, items: impl IntoIterator<Item = T>) {
    for item in items {
        if !list.contains(&item) {
            list.push(item);
        }
    }
}

/// Returns whether any input was `from`.
fn redirect(sources: &mut SourceInputs, from: Register, to: Register) -> bool {
    sources.iter_mut().filter(|input| input.0 == from).map(|input| input.0 = to).count() > 0
}

/// What a join counts as: an action at a statement, and a write of a variable.
#[derive(Clone, Copy, Default)]
pub struct Counts {
    pub action: Option<u32>,
    pub written: Option<u32>,
}

pub struct Builder {
    analyses: Analyses,
    pub ops: Vec<Op>,
    pub joins: Vec<Join>,
    pub gathers: Vec<Gather>,
    pub dependences: Vec<(Origin, u32)>,
    pub stack: Vec<Symbolic>,
    /// Of the operands of a call without a cut. It is untraced, so its result has them.
    pub uncut_call_sources: SourceInputs,
    first_stack_register: Register,
    pub registers: u32,
    /// Decisions made on this path and still open. They reach the frame's own stack of decisions only at its end.
    decisions: Vec<(DominatorRange, Register)>,
}

impl Builder {
    pub fn new(analyses: Analyses, first_stack_register: Register, registers: u32, stack_depth: u16) -> Self {
        Self {
            analyses,
            ops: Vec::new(),
            joins: Vec::new(),
            gathers: Vec::new(),
            dependences: Vec::new(),
            stack: (0..stack_depth.into())
                .map(|slot: u32| Symbolic::with_sources(first_stack_register + slot, Taken::Sources))
                .collect(),
            uncut_call_sources: Vec::new(),
            first_stack_register,
            registers,
            decisions: Vec::new(),
        }
    }

    pub fn temporary(&mut self) -> Register {
        self.registers += 1;
        self.registers - 1
    }

    pub fn stack_register(&self, slot: usize) -> Register {
        self.first_stack_register + slot.strict_as::<u32>()
    }

    pub fn pop(&mut self, slots: usize) -> Vec<Symbolic> {
        self.stack.split_off(self.stack.len() - slots)
    }

    /// The upper slot of a `long` or `double` carries nothing.
    pub fn push(&mut self, value: Symbolic, slots: u8) {
        self.stack.extend([value, Symbolic::default()].into_iter().take(slots.into()));
    }

    /// The history of an instruction: its statement, its control and its operands.
    pub fn instruction(&mut self, statement: u32, operands: impl IntoIterator<Item = Symbolic>) -> Symbolic {
        let control = self.decisions.last().map_or(register::CONTROL, |&(_, register)| register);
        let mut value = Symbolic {
            inputs: vec![(control, Some(statement))],
            statements: vec![statement],
            variables: Vec::new(),
            producer: Some(statement),
            sources: Vec::new(),
        };
        for operand in operands {
            let inputs = operand.inputs.into_iter().map(|(register, reader)| (register, reader.or(Some(statement))));
            extend_distinct(&mut value.inputs, inputs);
            extend_distinct(&mut value.statements, operand.statements);
            extend_distinct(&mut value.variables, operand.variables);
            extend_distinct(&mut value.sources, operand.sources.into_iter().filter(|_| self.analyses.sources));
            let producer = operand.producer.filter(|&producer| producer != statement && self.analyses.slices);
            self.dependences.extend(producer.map(|producer| (Origin::new(producer, Role::Computed), statement)));
        }
        value
    }

    /// Takes the top `slots` slots as an instruction's operands.
    pub fn consume(&mut self, statement: u32, slots: usize) -> Symbolic {
        let operands = self.pop(slots);
        self.instruction(statement, operands)
    }

    /// Computes `value` into `to`.
    pub fn assign(&mut self, to: Register, mut value: Symbolic, role: Role, counts: Counts) {
        let origin = value.producer.map_or(Origin::default(), |statement| Origin::new(statement, role));
        if !self.analyses.operands() {
            return self.ops.extend((role == Role::Written).then_some(Op::Define { to, origin }));
        }
        self.before_overwriting(to);
        let mut sources = std::mem::take(&mut value.sources);
        if !self.analyses.histories() {
            // Only a writer is ever asked for, and other statements would tell equal states apart.
            let origin = if role == Role::Written { origin } else { Origin::default() };
            return self.gather(to, origin, sources, counts.action);
        }
        // The join comes first, and overwrites the origin.
        if redirect(&mut sources, to, self.registers) {
            self.copy_to_temporary(to);
        }
        while value.inputs.len() > JOIN_INPUTS {
            let inputs = value.inputs.split_off(value.inputs.len() - JOIN_INPUTS);
            let part = self.temporary();
            self.join(part, Symbolic { inputs, ..Symbolic::default() }, Origin::default(), Counts::default());
            value.inputs.insert(0, (part, None));
        }
        self.join(to, value, origin, counts);
        if !sources.is_empty() {
            self.gather(to, origin, sources, counts.action);
        }
    }

    /// Gives `to` an origin with these sources, and counts them as the context of `action`.
    pub fn gather(&mut self, to: Register, origin: Origin, inputs: SourceInputs, action: Option<u32>) {
        if inputs.is_empty() {
            return self.ops.push(Op::Define { to, origin });
        }
        let gather = self.gathers.push_with_id(Gather { inputs, origin, action });
        self.ops.push(Op::Gather { gather, to });
    }

    /// For an action whose value goes nowhere.
    pub fn count_context(&mut self, statement: u32, inputs: SourceInputs) {
        if !matches!(inputs[..], [] | [(_, Taken::Writer)]) {
            let unused = self.temporary();
            self.gather(unused, Origin::default(), inputs, Some(statement));
        }
    }

    pub fn copy(&mut self, from: Register, to: Register) {
        self.ops.extend(self.analyses.histories().then_some(Op::Move { from, to }));
    }

    pub fn assign_temporary(&mut self, value: Symbolic, role: Role, counts: Counts) -> Register {
        let to = self.temporary();
        self.assign(to, value, role, counts);
        to
    }

    fn join(&mut self, to: Register, value: Symbolic, origin: Origin, counts: Counts) {
        let input = |at: usize| value.inputs.get(at).copied().unwrap_or((register::EMPTY, None));
        let (inputs, readers) = (std::array::from_fn(|at| input(at).0), std::array::from_fn(|at| input(at).1));
        self.ops.push(Op::Join { join: self.joins.next_id(), inputs, to, origin });
        let Analyses { slices, flows, .. } = self.analyses;
        self.joins.push(Join {
            statements: if slices { value.statements } else { Vec::new() },
            variables: if flows { value.variables } else { Vec::new() },
            readers: if slices { readers } else { [None; JOIN_INPUTS] },
            action: counts.action.filter(|_| slices),
            written: counts.written.filter(|_| flows),
        });
    }

    /// Values on the stack that read `register` move to a copy of it.
    pub fn before_overwriting(&mut self, register: Register) {
        let copy = self.registers;
        let mut is_read = false;
        for input in self.stack.iter_mut().flat_map(|value| &mut value.inputs).filter(|input| input.0 == register) {
            (input.0, is_read) = (copy, true);
        }
        let sources = self.stack.iter_mut().map(|value| &mut value.sources).chain([&mut self.uncut_call_sources]);
        let is_source = sources.fold(false, |is_source, sources| redirect(sources, register, copy) | is_source);
        if (is_read && self.analyses.histories()) || (is_source && self.analyses.sources) {
            self.copy_to_temporary(register);
        }
    }

    fn copy_to_temporary(&mut self, from: Register) {
        let to = self.temporary();
        self.ops.push(Op::Move { from, to });
    }

    pub fn decide(&mut self, statement: u32, slots: usize, until: DominatorRange) {
        let mut value = self.consume(statement, slots);
        self.count_context(statement, std::mem::take(&mut value.sources));
        let decision = self.assign_temporary(value, Role::Decided, Counts { action: Some(statement), written: None });
        while self.decisions.pop_if(|(outer, _)| until.outlasts(*outer)).is_some() {}
        self.decisions.push((until, decision));
    }

    pub fn enter_block(&mut self, entered: DominatorRange) {
        while self.decisions.pop_if(|(until, _)| entered.closes(*until)).is_some() {}
        if self.decisions.is_empty() {
            self.before_overwriting(register::CONTROL);
            self.ops.push(Op::Close { entered });
        }
    }

    /// Computes the stack's slots from `first` on into their own registers.
    pub fn settle_stack(&mut self, first: usize) {
        if !self.analyses.operands() {
            return;
        }
        for slot in first..self.stack.len() {
            let to = self.stack_register(slot);
            let value = std::mem::take(&mut self.stack[slot]);
            match (value.producer, &value.inputs[..]) {
                _ if !self.analyses.histories() => {
                    if value.sources != [(to, Taken::Sources)] {
                        self.assign(to, value, Role::Computed, Counts::default());
                    }
                }
                (None, &[(from, _)]) if from == to => {}
                (None, inputs) => {
                    self.before_overwriting(to);
                    self.ops.push(Op::Move { from: inputs.first().map_or(register::EMPTY, |input| input.0), to });
                }
                (Some(_), _) => self.assign(to, value, Role::Computed, Counts::default()),
            }
            self.stack[slot] = Symbolic::with_sources(to, Taken::Sources);
        }
    }

    /// Hands the open decisions to the frame. Nothing may be computed after this.
    pub fn open_decisions(&mut self) {
        self.ops.extend(self.decisions.drain(..).map(|(until, from)| Op::Open { until, from }));
    }
}
