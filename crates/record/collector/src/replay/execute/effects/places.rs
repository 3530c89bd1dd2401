//! What a pending untraced call meets on its way that is none of its operands: objects, properties, files and sockets.

use crate::decode::path::Call;
use crate::replay::execute::Executor;
use crate::replay::thread::{CallStage, DeferredLink, LinkTarget, PendingCall};
use crate::sets::history::{History, Origin, Role, Value};
use crate::shadow::contents::{ContentsId, Place};

impl Executor<'_> {
    /// The call may yet prove direct, as a class loader can run first, so nothing here counts it as untraced.
    fn possibly_untraced_call(&self) -> Option<PendingCall> {
        self.top().call.filter(|call| matches!(call.stage, CallStage::Made | CallStage::Untraced))
    }

    /// The pending call gets what `read` gives, as if a callback had returned it.
    pub(super) fn read_for_pending_call(&mut self, read: impl FnOnce(&mut Self) -> History) {
        let Some(pending) = self.possibly_untraced_call() else { return };
        self.test.origins.clear();
        let read = read(self);
        self.note_origins(self.site(pending));
        let returned = self.test.histories.union(pending.returned, read);
        self.pending().is_published &= returned == pending.returned;
        self.pending().returned = returned;
    }

    /// All that the pending call has been given so far.
    pub(super) fn value_of_pending_call(&mut self) -> Option<Value> {
        let pending = self.possibly_untraced_call()?;
        let call = self.site(pending);
        let read = self.read_operands(call);
        let history = self.test.histories.union(read, pending.returned);
        Some(Value { history, origin: Origin::new(call.statement, Role::Computed) })
    }

    pub(super) fn read_contents(&mut self, id: ContentsId) -> History {
        let test = &mut *self.test;
        test.heap.contents.read(id, &mut test.histories, &mut test.origins)
    }

    pub(super) fn read_place(&mut self, place: Place) -> History {
        self.read_contents(self.test.heap.contents.places.get(&place).copied().unwrap_or(0))
    }

    pub fn read_noticed_object(&mut self, object: u32) {
        let contents = self.test.heap.object(object).contents;
        self.read_for_pending_call(|executor| {
            let (own, test) = (executor.read_contents(contents), &mut *executor.test);
            let inside = test.heap.contents.read_members(contents, &mut test.histories, &mut test.origins);
            test.histories.union(own, inside)
        });
    }

    /// What was put into the table by other calls than `setProperty` may be under any key.
    pub fn read_property(&mut self, table: u32, place: Place) {
        let any = self.test.heap.contents[self.test.heap.object(table).contents].value;
        self.read_for_pending_call(|executor| {
            let own = executor.read_place(place);
            executor.test.origins.push(any.origin);
            executor.test.histories.union(own, any.history)
        });
    }

    /// The call returns the old value, and the table shows every value that a property has had.
    pub fn write_property(&mut self, table: u32, place: Place) {
        let Some(value) = self.value_of_pending_call() else { return };
        self.read_for_pending_call(|executor| executor.read_place(place));
        let Some(table) = self.mutable_contents(table) else { return };
        let (contents, histories) = (&mut self.test.heap.contents, &mut self.test.histories);
        let (current, all) = (contents.create(), contents.place(Place::AllProperties));
        contents.places.insert(place, current);
        [current, all].into_iter().for_each(|id| contents.add(id, value, histories));
        contents.link_for_reading(table, all, histories);
    }

    pub fn open(&mut self, place: Place, is_output: bool) {
        if !is_output {
            self.read_for_pending_call(|executor| executor.read_place(place));
        } else if let Some(value) = self.value_of_pending_call() {
            // Another thread may read it before the call ends.
            let id = self.test.heap.contents.place(place);
            self.test.heap.contents.add(id, value, &mut self.test.histories);
        }
        if let Some(pending) = self.possibly_untraced_call() {
            let target = if is_output { LinkTarget::Output(place) } else { LinkTarget::Input(place) };
            self.thread
                .deferred_links
                .push(DeferredLink { call: (self.thread.frames.len(), pending.path, pending.call), target });
        }
    }

    /// What holds the objects that the top frame returns, until the call below it has a result to hold them.
    pub(super) fn callback_results_of_caller(&mut self) -> ContentsId {
        let depth = self.thread.frames.len() - 1;
        let pending = self.thread.frames[depth - 1].call.unwrap_or_default();
        let call = (depth, pending.path, pending.call);
        if let Some(&DeferredLink { target: LinkTarget::Returned(results), .. }) =
            self.thread.deferred_links.last().filter(|it| it.call == call)
        {
            return results;
        }
        let results = self.test.heap.contents.create();
        self.test.heap.contents.places.insert(Place::CallbackResults(results), results);
        self.thread.deferred_links.push(DeferredLink { call, target: LinkTarget::Returned(results) });
        results
    }

    fn pass_on_callback_results(&mut self, results: ContentsId, keeper: u32) {
        if let Some(keeper) = self.contents_of_keeper(keeper) {
            self.test.heap.contents.share_members(keeper, results, true, &mut self.test.histories);
        }
        self.test.heap.contents.places.remove(&Place::CallbackResults(results));
    }

    /// The pending call is ending. `keeper` keeps what it was given, and `result` may be a stream that it has opened.
    #[inline]
    pub fn make_deferred_links(&mut self, call: &Call, value: Value, keeper: u32, result: u32) {
        let (depth, pending) = (self.thread.frames.len(), *self.pending());
        while let Some(link) = self.thread.deferred_links.pop_if(|link| link.call.0 >= depth) {
            match link.target {
                _ if link.call != (depth, pending.path, pending.call) => {}
                LinkTarget::Returned(results) => self.pass_on_callback_results(results, keeper),
                LinkTarget::Input(place) => self.attach_input(call, place, result),
                LinkTarget::Output(place) => self.attach_output(call, place, value, result),
            }
        }
    }

    fn attach_input(&mut self, call: &Call, place: Place, result: u32) {
        let is_stream = call.holding.gives_stream || call.kind.initialises();
        if let Some(stream) = self.mutable_contents(if is_stream { result } else { 0 }) {
            let id = self.test.heap.contents.place(place);
            self.test.heap.contents.link_for_reading(stream, id, &mut self.test.histories);
        }
    }

    /// If the call gives no stream, its receiver may keep one, as a logger does.
    fn attach_output(&mut self, call: &Call, place: Place, value: Value, result: u32) {
        let id = self.test.heap.contents.place(place);
        self.test.heap.contents.add(id, value, &mut self.test.histories);
        let is_stream = call.holding.gives_stream || call.kind.initialises();
        let receiver = call.arguments.first().filter(|_| call.kind.has_receiver());
        let writer = if is_stream { result } else { receiver.map_or(0, |&(_, holder)| self.object(holder)) };
        if let Some(writer) = self.mutable_contents(writer) {
            self.test.heap.contents.link(writer, id, &mut self.test.histories);
        }
    }
}
