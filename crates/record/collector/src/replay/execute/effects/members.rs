//! Objects that hold objects: which calls put one into another, and which read them there.

use crate::decode::path::Call;
use crate::replay::execute::Executor;
use crate::replay::thread::{CallStage, Entered};
use crate::sets::history::History;
use crate::shadow::contents::{ContentsId, OnWrite};
use difa_trace::{Depth, Keeper, Kept, Model, event};

impl Executor<'_> {
    /// What lies inside the operands that the call reads to this depth.
    #[inline]
    pub fn read_members(&mut self, call: &Call, depth: Depth) -> History {
        // A reference to an untraced method may look into whatever it is given, or is bound to.
        let may_run_references = self.pending().meets_references && depth == Depth::Members;
        let mut history = History::EMPTY;
        for (&(_, holder), usage) in call.arguments.iter().zip(&call.holding.operands) {
            if usage.depth == depth || may_run_references && usage.depth == Depth::Contents {
                let contents = self.test.heap.object(self.object(holder)).contents;
                let test = &mut *self.test;
                let read = test.heap.contents.read_members(contents, &mut test.histories, &mut test.origins);
                test.histories.add(&mut history, read);
            }
        }
        history
    }

    #[inline]
    pub fn hold(&mut self, holder: u32, member: u32) {
        if let Some(member) = self.contents_of_member(member)
            && let Some(holder) = self.contents_of_keeper(holder)
        {
            self.test.heap.contents.hold(holder, member, &mut self.test.histories);
        }
    }

    /// An object of a traced class has its state in fields, unless it extends a library's class.
    #[inline]
    fn contents_of_member(&mut self, member: u32) -> Option<ContentsId> {
        let object = self.test.heap.object(member);
        match object.contents {
            0 if member & event::FLAG != 0 || object.is_traced => None,
            // What its constructor gave it.
            contents if member & event::FLAG != 0 => Some(contents),
            _ => self.contents_of_keeper(member),
        }
    }

    /// A function has no state of its own.
    pub(super) fn contents_of_keeper(&mut self, object: u32) -> Option<ContentsId> {
        self.mutable_contents(object).filter(|&contents| self.test.heap.contents[contents].on_write == OnWrite::Keeps)
    }

    /// `result` is 0 until the call has ended. Returns the object that keeps what the call is given.
    #[inline]
    pub fn keep_operands(&mut self, call: &Call, result: u32) -> u32 {
        let keeper = match call.holding.keeper {
            Keeper::Nobody => 0,
            Keeper::FirstOperand => self.operand(call, 0),
            Keeper::SecondOperand => self.operand(call, 1),
            Keeper::Result => result,
        };
        if call.holding.gives_member {
            self.hold(self.operand(call, 0), result);
        }
        for (&(_, holder), usage) in call.arguments.iter().zip(&call.holding.operands).filter(|_| keeper != 0) {
            match usage.kept {
                Kept::No => {}
                Kept::Itself => self.hold(keeper, self.object(holder)),
                Kept::Members => self.copy_members(self.object(holder), keeper),
                Kept::AsOutput => self.write_to(keeper, self.object(holder)),
            }
        }
        keeper
    }

    fn copy_members(&mut self, original: u32, copy: u32) {
        let original = self.test.heap.object(original).contents;
        if let Some(copy) = self.contents_of_keeper(if original == 0 { 0 } else { copy }) {
            self.test.heap.contents.copy_members(original, copy, &mut self.test.histories);
        }
    }

    fn write_to(&mut self, writer: u32, output: u32) {
        if let (Some(writer), Some(output)) = (self.contents_of_keeper(writer), self.contents_of_keeper(output)) {
            self.test.heap.contents.link(writer, output, &mut self.test.histories);
        }
    }

    /// A view holds what backs it does, and a future what its functions return.
    pub(super) fn share_members(&mut self, call: &Call, view: ContentsId, backing: &[ContentsId]) {
        let (contents, histories) = (&mut self.test.heap.contents, &mut self.test.histories);
        let runs_later = matches!(call.model, Model::Task | Model::Follows { .. });
        let mut sources = backing.iter().filter_map(|&id| {
            match contents[id].function.as_ref().and_then(|function| function.made_for) {
                Some((_, family)) => runs_later.then_some(family),
                None => (contents[id].on_write == OnWrite::Keeps).then_some(id),
            }
        });
        let (first, others) = (sources.next(), Vec::from_iter(sources));
        // `Stream.of(list)` holds the list, and not only what that holds.
        let holds_operand = call.holding.operands.iter().any(|usage| usage.kept == Kept::Itself);
        let alike = others.is_empty() && call.passes_elements && !runs_later && !holds_operand;
        first.iter().chain(&others).for_each(|&source| contents.share_members(view, source, alike, histories));
    }

    /// The top frame returns an object to the holder of a `function` that runs later, or to a call and its receiver.
    pub fn keep_returned(&mut self, object: u32, function: ContentsId, caller: Option<(&Call, u32)>) {
        let (keeper, receiver) = caller.map_or((Keeper::Nobody, 0), |(call, receiver)| (call.holding.keeper, receiver));
        let is_kept = keeper != Keeper::Nobody || function != 0;
        let Some(member) = self.contents_of_member(if is_kept { object } else { 0 }) else { return };
        let holder = match keeper {
            Keeper::Nobody | Keeper::SecondOperand => None,
            Keeper::FirstOperand => self.contents_of_keeper(receiver),
            Keeper::Result => Some(self.callback_results_of_caller()),
        };
        for holder in holder.into_iter().chain((function != 0).then_some(function)) {
            self.test.heap.contents.hold(holder, member, &mut self.test.histories);
        }
    }

    /// The top frame is a consumer, which the call below it has given one of its receiver's members.
    pub fn note_consumed(&mut self, member: u32) {
        let [.., caller, top] = &self.thread.frames[..] else { return };
        let pending = caller.call.filter(|it| it.stage == CallStage::Untraced && top.entered != Entered::Directly);
        let hands_out = |call: &&Call| call.takes_consumer && call.is_library && call.model != Model::Collects;
        if let Some(call) = pending.map(|it| self.site(it)).filter(hands_out).filter(|it| it.kind.has_receiver()) {
            self.hold(caller.object(call.arguments[0].1, &self.thread.operands), member);
        }
    }
}
