//! Finds the untraced calls that a superblock can hold, as they would change nothing.

use crate::counting::superblocks::SettledCall;
use crate::counting::transitions::Ending;
use crate::decode::path::{Call, ObjectSource};
use crate::replay::execute::Executor;
use crate::replay::memo::follow::{Cursor, LATER_SEGMENT, NOTHING_ENTERED};
use crate::shadow::contents::Settled;
use crate::shadow::heap::id_of;
use difa_trace::{Depth, Effect, Kept, Model, event};

impl<'r> Executor<'r> {
    /// The call that ends at the cursor, if it is settled. The transition before must have been applied from these words.
    pub(super) fn settled_call(&mut self, cursor: &Cursor, words: &[u32]) -> Option<SettledCall> {
        let (call, first_operand) = self.ending_call(cursor).filter(|_| self.program.analyses.histories())?;
        if call.kind.initialises() || call.takes_consumer || call.holding.gives_member {
            return None;
        }
        let (mut history, mut objects) = (self.test.states.value_of_call(cursor.key.state).history, Vec::new());
        effect_on(call, 0)?;
        for (position, &(_, holder)) in call.arguments.iter().enumerate() {
            let object = match holder {
                ObjectSource::Nothing => continue,
                ObjectSource::This => cursor.this,
                ObjectSource::Operand(operand) => words[first_operand + operand as usize],
                ObjectSource::Statics | ObjectSource::UninitializedThis => return None,
            };
            let usage = call.holding.operands.get(position).filter(|usage| usage.kept == Kept::No)?;
            let is_mutable = object & event::FLAG == 0 && id_of(object) >= event::FIRST_OBJECT;
            let effect = if is_mutable { effect_on(call, position)? } else { Effect::Nothing };
            let (contents, test) = (self.test.heap.object(object).contents, &mut *self.test);
            let own = test.heap.contents.history_of(contents, &mut test.histories);
            test.histories.add(&mut history, own);
            objects.push((object, Settled { history: own, reads_members: usage.depth != Depth::Contents, effect }));
        }
        let test = &mut *self.test;
        let is_settled = |&(object, settled): &(u32, Settled)| {
            let contents = test.heap.object(object).contents;
            (settled.effect == Effect::Nothing || settled.history == history)
                && test.heap.contents.is_settled(contents, settled, &mut test.histories)
        };
        objects
            .iter()
            .all(is_settled)
            .then_some(SettledCall { counted: (call.statement, call.callee, history), objects })
    }

    /// An untraced call that has run no callback, and the word from which its operands are counted.
    fn ending_call(&self, cursor: &Cursor) -> Option<(&'r Call, usize)> {
        let program = self.program;
        let number = match cursor.key.event & LATER_SEGMENT {
            0 => program.hot_paths.get(program.known_event(cursor.key.event).hot as usize)?.first_segment,
            _ => cursor.key.event & !LATER_SEGMENT,
        };
        let segment = &program.segments[number as usize];
        let (hot, ending) = (&program.hot_paths[segment.hot_path as usize], segment.after_call?);
        if let Some(call) = ending.uncut {
            let call = &program.paths[hot.path as usize].calls[call as usize];
            return Some((call, cursor.start.checked_sub(hot.inherited_operands as usize)?));
        }
        let last = &self.test.tally.transitions.all[cursor.previous as usize];
        let is_pending = last.ending == Ending::Call && cursor.key.returned == NOTHING_ENTERED;
        let call = || &program.paths[last.subject as usize].calls[last.detail as usize];
        is_pending.then(|| (call(), cursor.start - 1 - usize::from(last.kept_operands)))
    }
}

/// What the call's model does to an operand. `None` if it may do more than write its operands.
fn effect_on(call: &Call, position: usize) -> Option<Effect> {
    let is_receiver = position == 0 && call.kind.has_receiver();
    match call.model {
        Model::Advances | Model::ReadsInto if is_receiver => Some(Effect::Own),
        Model::Default | Model::ReadsInto => Some(Effect::Through),
        Model::Writes(written) if usize::from(written) == position => Some(Effect::Through),
        Model::Query | Model::Advances | Model::Writes(_) => Some(Effect::Nothing),
        _ => None,
    }
}
