//! Finds the field accesses whose object the same path has reported already, and takes their probes away.
//!
//! Values are numbered so that equal numbers mean one object. A field that is read again has the same value, unless it may
//! be volatile, or a write, a lock or a cut lies between. Another thread could change it only in a data race.

use crate::plan::context::ClassContext;
use crate::plan::placement::Placement;
use difa_classfile::Code;
use difa_classfile::opcode::{CHECKCAST, MONITORENTER};
use difa_trace::{CallSite, Operation, Source, Step};
use rustc_hash::FxHashMap;

/// Bounds the work at each branch.
const MOST_REMEMBERED: usize = 32;

type Number = usize;

/// What a number stands for, where two steps may come upon the same value.
#[derive(PartialEq, Eq, Hash)]
enum Origin {
    Local { locals: Number, slot: u16 },
    Field { heap: Number, object: Option<Number>, field: u32 },
}

#[derive(Default)]
struct Numbers {
    count: usize,
    known: FxHashMap<Origin, Number>,
}

impl Numbers {
    fn fresh(&mut self) -> Number {
        self.count += 1;
        self.count
    }

    fn of(&mut self, origin: Origin) -> Number {
        let fresh = self.fresh();
        *self.known.entry(origin).or_insert(fresh)
    }
}

/// What holds on every way to a step from the start of its path.
#[derive(Clone)]
struct State {
    stack: Vec<Number>,
    /// Stands for the values of all locals but those in `stored`.
    locals: Number,
    stored: Vec<(u16, Number)>,
    /// Stands for the values of all fields.
    heap: Number,
    reported: Vec<Number>,
}

impl State {
    fn unknown(depth: u16, numbers: &mut Numbers) -> Self {
        let stack = (0..depth).map(|_| numbers.fresh()).collect();
        Self { stack, locals: numbers.fresh(), stored: Vec::new(), heap: numbers.fresh(), reported: Vec::new() }
    }

    fn local(&self, slot: u16, numbers: &mut Numbers) -> Number {
        let stored = self.stored.iter().find(|&&(stored, _)| stored == slot);
        stored.map_or_else(|| numbers.of(Origin::Local { locals: self.locals, slot }), |&(_, value)| value)
    }

    fn store(&mut self, slot: u16, value: Number, numbers: &mut Numbers) {
        self.stored.retain(|&(stored, _)| stored != slot);
        if self.stored.len() >= MOST_REMEMBERED {
            (self.locals, self.stored) = (numbers.fresh(), Vec::new());
        }
        self.stored.push((slot, value));
    }

    fn merge(&mut self, other: &Self, numbers: &mut Numbers) {
        if self.locals != other.locals {
            (self.locals, self.stored) = (numbers.fresh(), Vec::new());
        }
        let slots: Vec<_> = self.stored.iter().chain(&other.stored).map(|&(slot, _)| slot).collect();
        for slot in slots {
            if self.local(slot, numbers) != other.local(slot, numbers) {
                self.store(slot, numbers.fresh(), numbers);
            }
        }
        let values = self.stack.iter_mut().zip(&other.stack).chain([(&mut self.heap, &other.heap)]);
        values.filter(|(own, other)| own != other).for_each(|(own, _)| *own = numbers.fresh());
        self.reported.retain(|object| other.reported.contains(object));
    }
}

pub struct Method<'m, 'c, 'a> {
    pub context: &'m ClassContext<'c, 'a>,
    pub code: &'m Code<'a>,
    pub calls: &'m [CallSite],
    /// The steps at which a path can start without a cut.
    pub arrivals: Vec<u32>,
}

impl Method<'_, '_, '_> {
    /// The cuts must be final.
    pub fn name_objects(&self, steps: &mut [Step], placements: &mut [Placement]) {
        let mut accesses = steps.iter_mut().filter_map(|step| reported_object(&mut step.operation));
        if accesses.nth(1).is_none() {
            return;
        }
        let accesses = self.accesses(steps, placements);
        let mut names = FxHashMap::default();
        for &(_, object, _) in accesses.iter().filter(|&&(_, _, is_known)| is_known) {
            let next = u16::try_from(names.len()).expect("a method has fewer than 2^16 steps");
            names.entry(object).or_insert(next);
        }
        for (index, object, is_known) in accesses {
            let Some(&name) = names.get(&object) else { continue };
            let source = reported_object(&mut steps[index].operation).expect("it is an access");
            *source = if is_known { Source::Named(name) } else { Source::Naming(name) };
            if is_known {
                placements[index].operands.clear();
            }
        }
    }

    /// The step and the object of each access with a probe, and whether the path has reported that object.
    fn accesses(&self, steps: &mut [Step], placements: &[Placement]) -> Vec<(usize, Number, bool)> {
        // One pass in the order of the code knows nothing of the ways that lead back.
        let mut is_entry = vec![false; steps.len()];
        let live = (0..).zip(&*steps).filter(|&(index, _)| placements[index as usize].stack_depth.is_some());
        let loops = live.flat_map(|(index, step)| step.operation.successors(index).filter(move |&next| next <= index));
        loops.chain(self.arrivals.iter().copied()).for_each(|step| is_entry[step as usize] = true);

        let (mut numbers, mut accesses) = (Numbers::default(), Vec::new());
        let mut incoming: Vec<Option<State>> = vec![None; steps.len()];
        for (index, step) in (0u32..).zip(steps) {
            let at = index as usize;
            let Some(depth) = placements[at].stack_depth else { continue };
            // An early write belongs to the path that ends before it.
            let is_early = matches!(step.operation, Operation::PutField { is_early: true, .. });
            let known = incoming[at].take().filter(|_| !is_entry[at] && (is_early || !step.is_cut));
            let mut state = known.unwrap_or_else(|| State::unknown(depth, &mut numbers));
            if reported_object(&mut step.operation).is_some() {
                let object = state.stack[state.stack.len() - step.operation.stack_effect(self.calls).0];
                let is_known = state.reported.contains(&object);
                accesses.push((at, object, is_known));
                state.reported.extend((!is_known && state.reported.len() < MOST_REMEMBERED).then_some(object));
            }
            if is_early {
                state = State::unknown(depth, &mut numbers);
            }
            self.apply(at, &step.operation, &mut state, &mut numbers);
            let mut successors = step.operation.successors(index).filter(|&next| next > index).peekable();
            let mut state = Some(state);
            while let Some(next) = successors.next() {
                match (&mut incoming[next as usize], &state) {
                    (Some(known), Some(state)) => known.merge(state, &mut numbers),
                    (first, _) => *first = if successors.peek().is_some() { state.clone() } else { state.take() },
                }
            }
        }
        accesses
    }

    fn apply(&self, index: usize, operation: &Operation, state: &mut State, numbers: &mut Numbers) {
        let (pops, pushes) = operation.stack_effect(self.calls);
        let first = state.stack.len() - pops;
        let mut pushed = numbers.fresh();
        match *operation {
            Operation::Duplicate { .. } | Operation::Swap => return operation.rearrange(&mut state.stack),
            Operation::Load { slot, .. } => pushed = state.local(slot, numbers),
            Operation::Store { slot, .. } => state.store(slot, state.stack[first], numbers),
            Operation::GetField { field, .. } => match self.context.is_volatile(field) {
                Some(false) => {
                    let object = state.stack.get(first).copied();
                    pushed = numbers.of(Origin::Field { heap: state.heap, object, field });
                }
                Some(true) => state.heap = numbers.fresh(),
                None => {}
            },
            Operation::PutField { field, .. } if self.context.fields[field as usize].descriptor.len() > 1 => {
                state.heap = numbers.fresh();
            }
            _ if self.code.instructions[index].opcode == CHECKCAST => pushed = state.stack[first],
            _ if self.code.instructions[index].opcode == MONITORENTER => state.heap = numbers.fresh(),
            _ => {}
        }
        state.stack.truncate(first);
        state.stack.resize(first + pushes, pushed);
    }
}

fn reported_object(operation: &mut Operation) -> Option<&mut Source> {
    match operation {
        Operation::GetField { object: object @ Source::Event, .. }
        | Operation::PutField { object: object @ Source::Event, .. } => Some(object),
        _ => None,
    }
}
