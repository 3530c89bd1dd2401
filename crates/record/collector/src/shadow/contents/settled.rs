//! Tells when an untraced call would find an object as before, and leave it so.

use super::{Contents, ContentsId, OnWrite};
use crate::sets::history::{Histories, History};
use difa_trace::Effect;

/// What a call reads of an object, and how it writes that same history back.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Settled {
    pub history: History,
    pub reads_members: bool,
    /// `Nothing`, `Own` or `Through`.
    pub effect: Effect,
}

impl Contents {
    /// If so, the call changes nothing but which statement wrote the object last.
    #[inline]
    pub fn is_settled(&mut self, id: ContentsId, settled: Settled, histories: &mut Histories) -> bool {
        let (node, Settled { history, reads_members, effect }) = (&self[id], settled);
        let has_it_all = || id != 0 && node.on_write == OnWrite::Keeps && node.value.history == history;
        let is_unchanged = match effect {
            Effect::Nothing => true,
            Effect::Own => has_it_all() && node.moves == 0,
            Effect::Through => has_it_all() && (node.backing.is_empty() || node.written_behind == history),
            Effect::Behind | Effect::Completion => false,
        };
        let members = if reads_members { node.members } else { 0 };
        is_unchanged
            && !node.has_references
            && self.due.is_empty()
            && self.history_of(id, histories) == history
            && self.history_of(members, histories) == History::EMPTY
    }

    /// What [`Self::read`] gives.
    #[inline]
    pub fn history_of(&mut self, id: ContentsId, histories: &mut Histories) -> History {
        let node = &self[id];
        if node.backing.is_empty() && node.stored == History::EMPTY {
            return node.value.history;
        }
        let mut origins = std::mem::take(&mut self.unused_origins);
        let history = self.read(id, histories, &mut origins);
        origins.clear();
        self.unused_origins = origins;
        history
    }
}
