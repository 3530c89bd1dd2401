//! Replays one thread's events: keeps its stack, and routes entries, returns and exceptions.

use crate::decode::analyses::{Analyses, MemoPolicy};
use crate::decode::classes::MethodKind;
use crate::decode::path::{End, register};
use crate::decode::post_dominators::ControlFlow;
use crate::decode::program::{Event, Meaning, NOT_HOT, Program};
use crate::replay::control_only::count_control_events;
use crate::replay::execute::Executor;
use crate::replay::running_test::Test;
use crate::replay::setup::SetupLog;
use crate::replay::thread::{CALL_OUTSIDE_TEST, CallStage, Entered, Frame, PendingCall, Thread};
use crate::sets::history::{Role, Value};
use difa_model::HandoverKind;
use difa_trace::{Detail, event};

const LOST_EVENTS: &str = "some events were lost, as happens when the stack or the heap runs out";

pub struct ThreadReplay<'m> {
    pub program: &'m mut Program,
    pub thread: &'m mut Thread,
    /// A stand-in that is never saved, if the thread works for no test.
    pub test: &'m mut Test,
    pub setup: &'m mut SetupLog,
    /// Whether tests share the JVM, so that static initialisers are in no test's profile.
    pub is_shared: bool,
    pub switches: u32,
}

impl ThreadReplay<'_> {
    /// Replays words until the thread changes, its stack empties or memory is due for a check. Returns how many it took.
    pub fn replay(&mut self, words: &[u32]) -> usize {
        let mut is_counting = self.is_counting();
        let Analyses { detail, .. } = self.program.analyses;
        let mut position = 0;
        loop {
            if detail < Detail::Accesses && is_counting {
                position += count_control_events(self.program, self.thread, &mut self.test.tally, &words[position..]);
            }
            let Some(&word) = words.get(position) else { return position };
            position += 1;
            if word & event::OPERAND != 0 {
                self.thread.operands.push(word);
                continue;
            }
            if word == event::SWITCH_THREAD {
                return position - 1;
            }
            if word == event::NOTICE {
                self.take_notice(is_counting);
                continue;
            }
            if word & event::VALUE != 0 {
                self.note_value(word, is_counting);
                continue;
            }
            let event = self.program.event(word);
            if is_counting && self.may_be_remembered(word, event) {
                let taken = self.replay_from_memory(words, position - 1);
                if taken > 0 {
                    self.test.tally.course.run_from_memory();
                    position += taken - 1;
                    continue;
                }
            }
            if let Meaning::Path(path) = event.meaning {
                self.resume(event.method);
                let end = if detail < Detail::Accesses {
                    self.count_path(path, is_counting)
                } else {
                    self.run_path(path, is_counting)
                };
                let End::Return { has_value } = end else {
                    if self.test.heap.cell_bytes > self.test.heap.cell_allowance {
                        return position;
                    }
                    continue;
                };
                self.leave(has_value && is_counting);
            } else {
                self.follow_marker(event, is_counting);
            }
            if self.thread.frames.is_empty() || self.test.heap.cell_bytes > self.test.heap.cell_allowance {
                return position;
            }
            is_counting = self.is_counting();
        }
    }

    /// Returns how many words it took from `position` on, where an event is whose operands have been pushed.
    fn replay_from_memory(&mut self, words: &[u32], position: usize) -> usize {
        let pushed = self.thread.operands.len().saturating_sub(self.top().first_operand);
        let count = words[..position].iter().rev().take(pushed).take_while(|&word| word & event::OPERAND != 0).count();
        self.thread.operands.truncate(self.thread.operands.len() - count);
        let taken = self.executor().replay_from_memory(&words[position - count..]);
        if taken == 0 {
            self.thread.operands.extend(&words[position - count..position]);
        }
        taken.saturating_sub(count)
    }

    /// If not, the general replay is about to run it, which earns it credit.
    #[inline(always)]
    fn may_be_remembered(&mut self, id: u32, event: Event) -> bool {
        let Some(frame) = self.thread.frames.last() else { return false };
        let Meaning::Path(path) = event.meaning else { return frame.state != 0 };
        let MemoPolicy { runs_to_be_hot, first_credit, .. } = self.program.memo_policy;
        let Some(path) = self.test.tally.paths.get_mut(path as usize).filter(|path| path.runs >= runs_to_be_hot) else {
            return false;
        };
        if !std::mem::replace(&mut path.is_hot, true) && self.program.analyses.values() {
            self.program.make_hot(id);
            path.credit = first_credit;
        }
        path.credit += i64::from(path.credit < 0);
        event.hot != NOT_HOT && path.credit >= 0
    }

    #[inline]
    fn is_counting(&self) -> bool {
        self.thread.test != 0 && !self.test.is_stopped && !(self.is_shared && self.thread.initializers > 0)
    }

    #[inline]
    pub fn executor(&mut self) -> Executor<'_> {
        Executor { program: self.program, thread: self.thread, test: self.test, switches: self.switches }
    }

    #[inline]
    fn top(&mut self) -> &mut Frame {
        self.thread.frames.last_mut().expect("a frame was checked to be there")
    }

    #[inline]
    fn follow_marker(&mut self, Event { method, meaning, .. }: Event, is_counting: bool) {
        match meaning {
            Meaning::Enter => self.enter(method, is_counting),
            Meaning::Unwind => self.unwind(method),
            Meaning::Handler(step) => self.catch(method, step),
            Meaning::Return => {
                self.resume(method);
                self.leave(false);
            }
            Meaning::Delegation => {
                self.resume(method);
                self.top().is_delegating ^= true;
            }
            Meaning::Path(_) | Meaning::Unknown => self.test.mark_incomplete(LOST_EVENTS),
        }
    }

    #[inline]
    fn enter(&mut self, index: u32, is_counting: bool) {
        let method = &self.program.methods[index as usize];
        let this = if method.reports_this { self.thread.operands.pop().unwrap_or(0) } else { 0 };
        let is_initializer = method.kind == MethodKind::Initializer;
        if is_initializer {
            self.executor().undo_early_write();
        }
        if is_counting && !(is_initializer && self.is_shared) {
            return self.executor().enter(index, this);
        }
        self.thread.push(index, &self.program.methods[index as usize], this, Entered::Otherwise);
        if !self.test.is_stopped {
            self.setup.note(self.program, self.thread, index);
        }
    }

    /// Makes a frame of `method` the top one, as it already is unless frames left without an event.
    #[inline]
    fn resume(&mut self, method: u32) {
        if self.thread.frames.last().is_none_or(|frame| frame.method != method) {
            self.drop_frames_above(method, None);
        }
    }

    #[cold]
    fn drop_frames_above(&mut self, method: u32, depth: Option<u32>) {
        let frames = &self.thread.frames;
        let exact = frames.iter().rposition(|frame| frame.method == method && Some(frame.depth) == depth);
        let Some(position) = exact.or_else(|| frames.iter().rposition(|frame| frame.method == method)) else {
            self.test.mark_incomplete(LOST_EVENTS);
            self.thread.push(method, &self.program.methods[method as usize], 0, Entered::Otherwise);
            return;
        };
        while self.thread.frames.len() > position + 1 {
            if !self.top().is_delegating {
                self.test.mark_incomplete(LOST_EVENTS);
            }
            self.fail_in_call();
            self.pop_throwing_frame();
        }
    }

    /// Without heap probes, a path's counts follow from how often it ran.
    #[inline(always)]
    fn count_path(&mut self, index: u32, is_counting: bool) -> End {
        let path = &self.program.paths[index as usize];
        if is_counting {
            self.test.tally.run(index, path, &mut self.test.histories);
        }
        self.end_path(index, is_counting)
    }

    #[inline]
    fn run_path(&mut self, index: u32, is_counting: bool) -> End {
        let path = &self.program.paths[index as usize];
        let first_operand = self.thread.frames.last().map_or(0, |frame| frame.first_operand);
        let (expected, kept) = (first_operand + path.operands as usize, path.kept_operands as usize);
        if self.thread.operands.len() != expected {
            // An instruction that failed has sent its operands, and no step takes them.
            if self.thread.operands.len() < expected || !matches!(path.end, End::Failure { .. }) {
                self.test.mark_incomplete(LOST_EVENTS);
            }
            self.thread.operands.resize(expected, 0);
        }
        self.top().state = 0;
        if is_counting {
            self.executor().execute(index);
        } else {
            self.executor().execute_uncounted(index);
        }
        if !matches!(self.program.paths[index as usize].end, End::Failure { .. }) {
            self.thread.keep_last_operands(first_operand, kept);
        }
        self.end_path(index, is_counting)
    }

    #[inline(always)]
    fn end_path(&mut self, index: u32, is_counting: bool) -> End {
        let path = &self.program.paths[index as usize];
        let frame = self.thread.frames.last_mut().expect("a path has a frame");
        if let Some(block) = path.returns_to.filter(|_| is_counting) {
            *self.test.tally.tables.edges.entry((frame.ret_block, block)).or_default() += 1;
        }
        frame.is_delegating = false;
        match path.end {
            End::Call(call) => {
                let stage = if is_counting { CallStage::Made } else { CallStage::OutsideTest };
                frame.call = Some(PendingCall { path: index, call, stage, ..CALL_OUTSIDE_TEST });
                frame.is_delegating = path.delegates;
            }
            End::Ret(block) => (frame.ret_block, frame.call) = (block, None),
            End::Failure { in_call: true } => {}
            _ => frame.call = None,
        }
        path.end
    }

    #[inline(always)]
    fn leave(&mut self, has_value: bool) {
        let (result, entered) = (self.top().first_register + register::RESULT, self.thread.leave().entered);
        if has_value && entered == Entered::Directly && self.program.analyses.operands() {
            let result = self.thread.registers[result as usize];
            self.executor().pass_result_to_caller(entered, result);
        } else if has_value && self.program.analyses.histories() {
            let result = self.value_without_sources(result);
            self.executor().pass_result_to_caller(entered, result);
            if entered == Entered::Otherwise {
                self.test.tally.course.hand_over(HandoverKind::Returned, None, result);
            }
        }
    }

    /// Sources pass neither to untraced code nor with an exception.
    fn value_without_sources(&self, register: u32) -> Value {
        let value = self.thread.registers[register as usize];
        Value { origin: self.test.tally.tables.sources.plain(value.origin), ..value }
    }

    /// Replays the top frame up to where an exception surfaced in it. Returns that block.
    fn replay_up_to_exception(&mut self, method: u32, kind: HandoverKind) -> Option<u16> {
        let [depth, path_id] = [(); 2].map(|()| self.thread.operands.pop().unwrap_or(0) & !event::OPERAND);
        if depth & event::FLAG != 0 {
            self.test.mark_incomplete(difa_model::OUT_OF_STACK_OR_HEAP);
        }
        let depth = depth & !event::FLAG;
        if self.thread.frames.last().is_none_or(|frame| (frame.method, frame.depth) != (method, depth)) {
            self.drop_frames_above(method, Some(depth));
        }
        (self.top().depth, self.thread.depth) = (depth.max(1), depth);
        self.top().is_delegating = false;
        if self.program.analyses.detail == Detail::Calls {
            return None;
        }
        let is_null = self.thread.operands.last() == Some(&event::OPERAND);
        let Some(path) = self.program.failed_path(method, path_id, is_null) else {
            self.test.mark_incomplete(LOST_EVENTS);
            return None;
        };
        let is_counting = self.is_counting();
        let mut site = None;
        if self.run_path(path, is_counting) == (End::Failure { in_call: true }) {
            site = self.top().call.map(|call| self.executor().site(call).statement);
            self.fail_in_call();
        } else {
            let result = self.top().first_register + register::RESULT;
            self.thread.thrown = self.value_without_sources(result);
        }
        if is_counting {
            self.note_exception(kind, site);
        }
        let first_operand = self.top().first_operand;
        self.thread.operands.truncate(first_operand);
        Some(self.program.paths[path as usize].last_block)
    }

    /// Keeps the slice of an exception that has surfaced in test code, or that is leaving all traced code.
    fn note_exception(&mut self, kind: HandoverKind, site: Option<u32>) {
        let &mut Frame { method, entered, .. } = self.top();
        let is_leaving = kind == HandoverKind::Uncaught && entered == Entered::Otherwise;
        if is_leaving || self.program.class_of(method).is_test_code {
            self.test.tally.course.hand_over(kind, site, self.thread.thrown);
        }
    }

    fn fail_in_call(&mut self) {
        if self.is_counting() && self.program.analyses.histories() {
            self.executor().fail_call();
        }
        self.top().call = None;
    }

    /// Pops the top frame, out of which `thread.thrown` flies.
    fn pop_throwing_frame(&mut self) {
        let frame = self.thread.pop();
        if self.is_counting() && frame.entered != Entered::Directly && self.program.analyses.histories() {
            let thrown = self.thread.thrown;
            self.executor().pass_result_to_caller(frame.entered, thrown);
        }
    }

    fn unwind(&mut self, method: u32) {
        self.replay_up_to_exception(method, HandoverKind::Uncaught);
        self.thread.depth = self.top().depth - 1;
        self.pop_throwing_frame();
        // No handler may cover a `super(...)` call, so the constructors that wait on this one leave without a word.
        let is_constructor = self.program.methods[method as usize].kind == MethodKind::Constructor;
        let mut thrower = method;
        while is_constructor
            && self.thread.frames.last().is_some_and(|frame| frame.is_delegating && self.delegates_to(frame, thrower))
        {
            thrower = self.top().method;
            self.fail_in_call();
            self.pop_throwing_frame();
        }
    }

    fn delegates_to(&self, frame: &Frame, constructor: u32) -> bool {
        let (caller, callee) =
            (&self.program.class_of(frame.method).info, &self.program.class_of(constructor).info.name);
        caller.name == *callee || caller.superclass.as_ref() == Some(callee)
    }

    fn catch(&mut self, method: u32, step: u32) {
        let surfaced = self.replay_up_to_exception(method, HandoverKind::Caught);
        let Some(surfaced) = surfaced.filter(|_| self.is_counting()) else { return };
        let handler = self.program.plan(method).steps[step as usize].block;
        let edge = (self.program.block(method, surfaced), self.program.block(method, handler));
        *self.test.tally.tables.edges.entry(edge).or_default() += 1;
        let catcher = self.program.statement(method, step);
        let method = &self.program.methods[method as usize];
        let first_register = self.thread.frames.last().expect("it has caught").first_register;
        let caught_register = (first_register + method.first_stack_register) as usize;
        let Some(flow): Option<&ControlFlow> = method.control.as_ref() else {
            self.thread.registers[caught_register] = Value::default();
            return;
        };
        let until = flow.handler_decision(surfaced, handler);
        let (thrown, control) =
            (self.thread.thrown, self.thread.registers[(first_register + register::CONTROL) as usize]);
        let caught =
            Value { history: self.test.histories.union(thrown.history, control.history), origin: thrown.origin };
        self.thread.registers[caught_register] = caught;
        self.test.tally.tables.depend(control.origin, catcher);
        self.executor().open_decision(until, Value { origin: thrown.origin.with_role(Role::Decided), ..caught });
    }
}
