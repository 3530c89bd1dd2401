//! Reads a node and all that backs it.
//!
//! A short read walks the links. After a long one, each node that it met keeps a summary of all behind it, and each
//! write is passed up the links for as long as it adds something. A history can grow only once for each statement and
//! variable of the program, so the whole work is linear in the number of links.

use super::{Contents, ContentsId, Listener, Node, Summary};
use crate::sets::history::{Histories, History, Origin};

/// Summaries cost memory and slow writes down, so iterators and ordinary pipelines do without.
const LONGEST_WALK: usize = 48;

impl Node {
    #[inline]
    fn read_own(&self, history: &mut History, histories: &mut Histories, origins: &mut Vec<Origin>) {
        histories.add(history, self.value.history);
        histories.add(history, self.stored);
        origins.push(self.value.origin);
        origins.extend(&self.stored_by);
    }
}

impl Contents {
    /// All that an untraced call can read through an object. Adds the statements that it came from to `origins`.
    pub fn read(&mut self, id: ContentsId, histories: &mut Histories, origins: &mut Vec<Origin>) -> History {
        let (mut history, mut walked) = (History::EMPTY, 0);
        self.walk(id, |id, contents| {
            walked += 1;
            let node = &contents[id];
            match &node.summary {
                Some(summary) => {
                    histories.add(&mut history, summary.history);
                    origins.extend(&summary.origins);
                }
                None => node.read_own(&mut history, histories, origins),
            }
            node.summary.is_none()
        });
        if walked > LONGEST_WALK {
            self.summarise(id, histories);
        }
        history
    }

    /// Makes a node that becomes due whenever the history behind `sources` grows.
    pub fn listen(&mut self, sources: &[ContentsId], listener: Listener, histories: &mut Histories) {
        let id = self.create();
        for &source in sources {
            self.link(id, source, histories);
        }
        self.summarise(id, histories);
        self.summary(id).is_listener = true;
        self.listeners.insert(id, listener);
    }

    fn summary(&mut self, id: ContentsId) -> &mut Summary {
        self[id].summary.as_mut().expect("all that backs a summarised node is summarised")
    }

    pub(super) fn summarise(&mut self, from: ContentsId, histories: &mut Histories) {
        let mut met = Vec::new();
        self.walk(from, |id, contents| {
            let is_new = contents[id].summary.is_none();
            if is_new {
                let mut summary = Summary::default();
                contents[id].read_own(&mut summary.history, histories, &mut summary.origins);
                contents.link_bytes += summary.bytes();
                contents[id].summary = Some(Box::new(summary));
                met.push(id);
            }
            is_new
        });
        // Any order is right. The deepest first spreads the least.
        for &view in met.iter().rev() {
            for link in 0..self[view].backing.len() {
                self.watch(view, self[view].backing[link], histories);
            }
        }
    }

    pub(super) fn watch(&mut self, view: ContentsId, backing: ContentsId, histories: &mut Histories) {
        self.link_bytes += size_of::<ContentsId>();
        let summary = self.summary(backing);
        summary.watchers.push(view);
        let (history, origins) = (summary.history, summary.origins.clone());
        self.spread(view, history, &origins, histories);
    }

    #[cold]
    pub(super) fn spread(&mut self, from: ContentsId, history: History, origins: &[Origin], histories: &mut Histories) {
        let (mut next, mut pending) = (Some(from), Vec::new());
        while let Some(id) = next {
            let summary = self.summary(id);
            if histories.grows(&mut summary.history, history) {
                let known = summary.origins.len();
                for origin in origins {
                    if !summary.origins.contains(origin) {
                        summary.origins.push(*origin);
                    }
                }
                pending.extend(&summary.watchers);
                let (is_listener, added_bytes) = (summary.is_listener, size_of_val(&summary.origins[known..]));
                self.due.extend(is_listener.then_some(id));
                self.link_bytes += added_bytes;
            }
            next = pending.pop();
        }
    }
}
