//! The objects that an object holds.
//!
//! A holder has a *member list*: a node that is backed by each member, and by that member's own list. It ignores writes,
//! so reading it gives all that lies inside the holder at any depth, and writing the holder leaves the members alone.
//! A view shares the list of what backs it.

use super::{Contents, ContentsId, Node, OnWrite};
use crate::ids::Ids;
use crate::sets::history::{Histories, History, Origin, Value};

/// The copy of a list with more links than this goes on sharing it, so that copying costs little.
const MOST_LINKS_COPIED: u32 = 128;

impl Contents {
    /// Made if there is none.
    pub fn members(&mut self, holder: ContentsId) -> ContentsId {
        if self[holder].members == 0 {
            self[holder].members = self.create_list();
        }
        self[holder].members
    }

    fn create_list(&mut self) -> ContentsId {
        let list = self.create();
        (self[list].on_write, self[list].is_member_list) = (OnWrite::Ignores, true);
        list
    }

    fn enlist(&mut self, list: ContentsId, member: ContentsId, histories: &mut Histories) -> bool {
        let is_new = self.read_links.insert((list, member)) && self.link(list, member, histories);
        if is_new {
            self[list].links_made += 1;
            self[list].written_behind = History::EMPTY;
        }
        is_new
    }

    #[inline]
    pub fn hold(&mut self, holder: ContentsId, member: ContentsId, histories: &mut Histories) {
        let list = self.members(holder);
        // A call may give back its receiver, or a view of it.
        if self[member].members != list && self.enlist(list, member, histories) {
            let inner = self.members(member);
            self.enlist(list, inner, histories);
        }
    }

    /// From now on, `view` holds whatever `backing` does. If they are `alike`, the reverse may hold too.
    pub fn share_members(&mut self, view: ContentsId, backing: ContentsId, alike: bool, histories: &mut Histories) {
        let shared = self.members(backing);
        if alike && self[view].members == 0 {
            self[view].members = shared;
        } else {
            let list = self.members(view);
            self.enlist(list, shared, histories);
        }
    }

    /// `copy` holds what `original` holds now.
    pub fn copy_members(&mut self, original: ContentsId, copy: ContentsId, histories: &mut Histories) {
        let from = self[original].members;
        if self[from].links_made == 0 || self[copy].members == from {
            return;
        }
        let to = self.members(copy);
        if self[from].links_made > MOST_LINKS_COPIED {
            self.enlist(to, from, histories);
            return;
        }
        self[to].links_made += self[from].links_made;
        let links_made = self[to].links_made;
        self.absorb(to, from, histories);
        for link in 0..self[from].backing.len() {
            self.enlist(to, self[from].backing[link], histories);
        }
        // The count must not depend on how many of the members have died.
        self[to].links_made = links_made;
    }

    /// All that lies inside an object. Adds the statements that it came from to `origins`.
    #[inline]
    pub fn read_members(
        &mut self,
        holder: ContentsId,
        histories: &mut Histories,
        origins: &mut Vec<Origin>,
    ) -> History {
        match self[holder].members {
            0 => History::EMPTY,
            list => self.read(list, histories, origins),
        }
    }

    pub fn write_members(&mut self, holder: ContentsId, value: Value, histories: &mut Histories) {
        let (list, mut found) = (self[holder].members, Vec::new());
        if list == 0 || !histories.grows(&mut self[list].written_behind, value.history) {
            return;
        }
        self.walk(list, |id, contents| {
            found.extend((!contents[id].is_member_list).then_some(id));
            contents[id].is_member_list
        });
        found.into_iter().for_each(|member| self.write(member, value, histories));
    }

    /// Gives a list the history of a node alone.
    fn absorb(&mut self, list: ContentsId, other: ContentsId, histories: &mut Histories) {
        let Node { value, stored, ref stored_by, .. } = self[other];
        let stores: Vec<_> = stored_by.iter().map(|&origin| Value { history: stored, origin }).collect();
        for value in stores.into_iter().chain([value]).filter(|value| value.history != History::EMPTY) {
            self.note_stored(list, value, histories);
        }
    }

    /// Lists take over the history of members that nothing can write again, so that a queue does not keep a node for
    /// all that ever passed through it. `is_writable` is by node.
    pub(super) fn absorb_dead_members(&mut self, is_writable: &[bool], histories: &mut Histories) {
        // Inner lists are mostly the newer, and one that is left with no links goes in the same pass.
        for list in (1..self.nodes.next_id()).rev() {
            let is_spent = |&id: &ContentsId| !is_writable[id as usize] && self[id].backing.is_empty();
            if self[list].is_member_list && self[list].backing.iter().any(is_spent) {
                let (spent, kept): (Vec<_>, _) = self[list].backing.iter().copied().partition(is_spent);
                self[list].backing = kept;
                spent.into_iter().for_each(|member| self.absorb(list, member, histories));
            }
        }
    }
}
