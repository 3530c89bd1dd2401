//! The events that the probes of a JVM would send for a run.

use super::execution::{Activation, Executed};
use super::program::Program;
use difa_trace::{CallKind, CallSite, Detail, Message, MethodPlan, Operation, Source, event, marker};

pub const MAIN_THREAD: u32 = 1;
const OTHER_THREAD: u32 = 2;

pub struct Probes<'p> {
    program: &'p Program,
    plans: &'p [MethodPlan],
    detail: Detail,
    messages: Vec<Message>,
    words: Vec<u32>,
    /// Batches end after about this many words, wherever in an event that is.
    batch_words: usize,
}

/// The locals that probes add to a method.
struct Frame<'p> {
    plan: &'p MethodPlan,
    depth: u32,
    path: u32,
}

impl Frame<'_> {
    fn start_path(&mut self, step: u32, resumes: bool) {
        let start = self.plan.starts.iter().find(|start| (start.step, start.resumes) == (step, resumes));
        // Without paths, the register always holds what a return sends.
        self.path = self.plan.first_id + start.map_or(marker::RETURN, |start| start.first_id);
    }

    fn go(&mut self, from: u32, to: u32) {
        if let Some(step) = self.plan.steps.get(from as usize) {
            let passed_over = step.operation.successors(from).take_while(|&next| next != to);
            self.path += u32::from(step.can_fail);
            self.path += passed_over.map(|next| self.plan.steps[next as usize].paths).sum::<u32>();
        }
    }
}

impl<'p> Probes<'p> {
    pub fn new(program: &'p Program, plans: &'p [MethodPlan], detail: Detail, batch_words: usize) -> Self {
        Self { program, plans, detail, messages: Vec::new(), words: Vec::new(), batch_words }
    }

    pub fn report(&mut self, activations: &[Activation]) -> Vec<Message> {
        self.words.extend([event::SWITCH_THREAD, MAIN_THREAD]);
        activations.iter().for_each(|activation| self.activation(activation, 1));
        self.end_batch();
        std::mem::take(&mut self.messages)
    }

    fn end_batch(&mut self) {
        self.messages.push(Message::Events(std::mem::take(&mut self.words)));
    }

    fn send(&mut self, word: u32) {
        self.words.push(word);
        if self.words.len() >= self.batch_words {
            self.end_batch();
        }
    }

    fn send_operands(&mut self, operands: &[u32]) {
        operands.iter().for_each(|operand| self.send(event::OPERAND | operand));
    }

    fn activation(&mut self, activation: &Activation, depth: u32) {
        let (method, plan) = (&self.program.methods[activation.method], &self.plans[activation.method]);
        let mut frame = Frame { plan, depth, path: 0 };
        self.send_operands(plan.reports_this.then_some(activation.this).as_slice());
        self.send(plan.first_id + marker::ENTER);
        frame.start_path(0, false);
        for (position, executed) in activation.steps.iter().enumerate() {
            let instruction = &method.instructions[executed.step as usize];
            let site =
                if let Operation::Call(call) = instruction.operation { plan.calls.get(call as usize) } else { None };
            let delegates = site.is_some_and(|site| site.kind == CallKind::Delegation) && instruction.is_cut;
            let marks_delegation =
                (delegates && self.detail == Detail::Calls).then_some(plan.first_id + marker::DELEGATION);
            self.before(&mut frame, executed, &instruction.operation, site);
            marks_delegation.into_iter().for_each(|marker| self.send(marker));
            let inner = executed.initializer.iter().chain(&executed.direct_callee).map(Box::as_ref);
            inner.chain(&executed.callbacks).for_each(|inner| self.activation(inner, depth + 1));
            match (executed.fails, activation.steps.get(position + 1).map(|next| next.step)) {
                // No handler may cover `super(...)`, not even that of the probes.
                (true, _) if delegates => {}
                (true, handler) => self.exception(&mut frame, handler),
                (false, None) => self.send(frame.path),
                (false, Some(next)) => {
                    marks_delegation.into_iter().for_each(|marker| self.send(marker));
                    let has_result = site.is_some_and(|site| site.result == Source::Event);
                    self.send_operands(&executed.operands[..has_result.into()]);
                    frame.go(executed.step, next);
                }
            }
        }
    }

    /// A path that ends before a call or an early write takes its operands along. Any other cut comes before them.
    fn before(&mut self, frame: &mut Frame, executed: &Executed, operation: &Operation, site: Option<&CallSite>) {
        use Operation::*;
        let cut_takes_operands = matches!(operation, Call(_) | PutField { is_early: true, .. });
        let count = match operation {
            _ if self.detail < Detail::Accesses => 0,
            GetField { object: Source::Event, .. } | PutField { object: Source::Event, .. } => 1,
            LoadElement { .. } | StoreElement { .. } => 2,
            Throw if self.detail >= Detail::Receivers => 1,
            _ => 0,
        };
        for (argument, operand) in site.iter().flat_map(|site| &site.arguments).zip(executed.operands) {
            self.send_operands((argument.source == Source::Event).then_some(operand).as_slice());
        }
        let (early, late) = executed.operands[..count].split_at(if cut_takes_operands { count } else { 0 });
        self.send_operands(early);
        if frame.plan.steps.get(executed.step as usize).is_some_and(|step| step.is_cut) {
            self.send(frame.path);
            frame.start_path(executed.step, true);
        }
        if !executed.dead.is_empty() {
            self.end_batch();
            self.messages.push(Message::Dead(executed.dead.clone()));
        }
        if let Some(activation) = &executed.other_thread {
            self.words.extend([event::SWITCH_THREAD, OTHER_THREAD]);
            self.activation(activation, 1);
            self.words.extend([event::SWITCH_THREAD, MAIN_THREAD]);
        }
        self.send_operands(late);
    }

    fn exception(&mut self, frame: &mut Frame, handler: Option<u32>) {
        self.send_operands(&[frame.path, frame.depth]);
        let caught = (marker::FIRST_HANDLER..).zip(&frame.plan.handlers).find(|&(_, &start)| Some(start) == handler);
        self.send(frame.plan.first_id + caught.map_or(marker::UNWIND, |(marker, _)| marker));
        handler.into_iter().for_each(|start| frame.start_path(start, false));
    }
}
