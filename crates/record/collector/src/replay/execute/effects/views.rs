//! Objects that share contents with others: views, a stream's stages, a buffer's array and a map's entries.

use crate::decode::path::Call;
use crate::replay::execute::Executor;
use crate::replay::thread::CallStage;
use crate::sets::history::Value;
use crate::shadow::contents::{ContentsId, EntryOwners, OnWrite};
use difa_trace::{Effect, Model};

impl Executor<'_> {
    /// Returns the view's contents, unless it can have none.
    pub fn make_view(&mut self, call: &Call, view: u32, backing: &[ContentsId], value: Value) -> Option<ContentsId> {
        // A call may give back an object that others hold too. Then only the reference to it has the call's history.
        let is_new = call.kind.initialises() || self.test.heap.object(view).contents == 0;
        let view = self.mutable_contents(view)?;
        if is_new {
            self.test.heap.contents.add(view, value, &mut self.test.histories);
        }
        backing.iter().for_each(|&backing| self.link(view, backing));
        self.share_members(call, view, backing);
        Some(view)
    }

    /// A call on the view may run whatever references a call on its backing may.
    pub fn link(&mut self, view: ContentsId, backing: ContentsId) {
        let contents = &mut self.test.heap.contents;
        contents.link(view, backing, &mut self.test.histories);
        contents[view].has_references |= contents[backing].has_references;
    }

    pub(super) fn make_view_of_operands(&mut self, call: &Call, result: u32, value: Value) {
        let is_lone_entry = call.model == Model::Entries && call.kind.initialises();
        let backing = if is_lone_entry { Vec::new() } else { self.contents_of_arguments(&call.arguments) };
        let Some(view) = self.make_view(call, result, &backing, value) else { return };
        let contents = &mut self.test.heap.contents;
        match (&call.model, backing.first()) {
            (Model::Composes, _) if !backing.contains(&view) => contents[view].on_write = OnWrite::Passes,
            (Model::Entries, None) => contents[view].entries_of = view,
            (Model::Entries, Some(&map)) => {
                contents[view].entries_of = map;
                if !std::mem::replace(&mut contents[map].has_given_entries, true) {
                    contents.entry_owners.maps.push(map);
                }
            }
            (_, Some(&first)) if contents[view].entries_of == 0 => {
                contents[view].entries_of = contents[first].entries_of
            }
            _ => {}
        }
    }

    /// `source` feeds the functions among the other operands, and moves when the result does.
    pub(super) fn add_stage(&mut self, call: &Call, source: u32, result: u32, value: Value) {
        let source = self.mutable_contents(source);
        source.into_iter().for_each(|source| self.write_contents(source, Effect::Own, value));
        let mut backing = self.contents_of_arguments(&call.arguments[call.kind.has_receiver().into()..]);
        let functions = backing.len();
        backing.extend(source);
        // The functions of a reduction get each other's results.
        let sources = if call.is_terminal { &backing } else { source.as_slice() };
        self.hand_over(&backing[..functions], sources, false, value);
        if let (Some(stage), Some(source)) = (self.make_view(call, result, &backing, value), source) {
            let contents = &mut self.test.heap.contents;
            let first = if contents[source].moves == 0 { source } else { contents[source].moves };
            contents[stage].moves = if first == stage { 0 } else { first };
        }
    }

    /// The result lies behind the receiver, and so behind all the views that share a root with it.
    pub(super) fn expose(&mut self, receiver: u32, result: u32, value: Value) {
        let (Some(view), Some(exposed)) = (self.mutable_contents(receiver), self.mutable_contents(result)) else {
            return;
        };
        let (contents, histories) = (&mut self.test.heap.contents, &mut self.test.histories);
        let is_known = contents.root(view) == contents.root(exposed);
        if !is_known && contents.link(contents.root(view), exposed, histories) {
            contents.write(exposed, value, histories);
        }
    }

    pub(super) fn take_entry(&mut self, iterator: u32, entry: u32, value: Value) {
        self.write_object(iterator, Effect::Own, value);
        let map = self.test.heap.contents[self.test.heap.object(iterator).contents].entries_of;
        if let Some(entry) = self.mutable_contents(if map == 0 { 0 } else { entry }) {
            self.test.heap.contents.link(entry, map, &mut self.test.histories);
            self.test.heap.contents.share_members(entry, map, true, &mut self.test.histories);
            self.test.heap.contents[entry].entries_of = map;
        }
    }

    /// `holder` may now have live entries of the map, which show later writes to the map.
    pub(super) fn hold_entries(&mut self, holder: ContentsId, map: ContentsId) {
        self.test.heap.contents.link_for_reading(holder, map, &mut self.test.histories);
    }

    /// The map whose entries the call takes or hands out, if there is one.
    pub(super) fn map_of_entries(&self, call: &Call) -> Option<ContentsId> {
        let mut operands =
            call.arguments.iter().map(|&(_, holder)| self.test.heap.object(self.object(holder)).contents);
        match call.model {
            Model::Parallel { writes_first: false } => operands.next().filter(|&map| map != 0),
            _ => operands.map(|operand| self.test.heap.contents[operand].entries_of).find(|&map| map != 0),
        }
    }

    /// An entry that came through a callback or another collection does not say which map it is in.
    pub(super) fn set_entry(&mut self, entry: u32, value: Value) {
        let Some(entry) = self.mutable_contents(entry) else { return };
        self.write_contents(entry, Effect::Through, value);
        if self.test.heap.contents[entry].entries_of != 0 {
            return;
        }
        let (mut maps, mut value) = (self.maps_being_visited(value), value);
        if maps.is_empty() {
            let EntryOwners { maps: all, written: (count, history) } = &mut self.test.heap.contents.entry_owners;
            // Giving each map all that the earlier ones got keeps the work linear.
            let has_grown = self.test.histories.grows(history, value.history);
            maps = all[if has_grown { 0 } else { *count }..].to_vec();
            (*count, value.history) = (all.len(), *history);
        }
        maps.into_iter().for_each(|map| self.write_contents(map, Effect::Through, value));
    }

    /// The maps whose entries a call further down the stack is handing out, if `value` comes from that call.
    fn maps_being_visited(&mut self, value: Value) -> Vec<ContentsId> {
        let mut maps = Vec::new();
        for frame in &self.thread.frames[..self.thread.frames.len() - 1] {
            let Some(pending) = frame.call.filter(|call| call.stage == CallStage::Untraced) else { continue };
            let Some(&(_, holder)) = self.site(pending).arguments.first() else { continue };
            let receiver = self.test.heap.object(frame.object(holder, &self.thread.operands));
            let map = self.test.heap.contents[receiver.contents].entries_of;
            if map != 0 && self.test.histories.union(value.history, pending.history) == value.history {
                maps.push(map);
            }
        }
        maps
    }
}
