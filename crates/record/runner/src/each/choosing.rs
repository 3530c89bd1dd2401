//! Asks which items run, as a test framework asks of its tests.

use crate::each::items::Item;
use crate::helping::roles::ITEMS;
use crate::supervise::chooser::Chooser;
use difa_protocol::{Answer, Candidate, ChoiceNotice, ChoiceQuestion, Rank, TestJvm};
use std::sync::Mutex;

pub struct Choosing<'a>(Option<Mutex<&'a mut (dyn Chooser + 'static)>>);

impl<'a> Choosing<'a> {
    pub fn new(chooser: Option<&'a mut (dyn Chooser + 'static)>) -> Self {
        let choosing = Self(chooser.map(Mutex::new));
        choosing.with(|chooser| chooser.hear(ITEMS, ChoiceNotice::Introduction(TestJvm::default())));
        choosing
    }

    /// Returns how many are wanted so far. The others stay, as what the first leave behind may make them due.
    pub fn put_in_order(&self, items: &mut Vec<&Item>) -> usize {
        let question = ChoiceQuestion::Ranks(items.iter().map(|item| Candidate::Test(item.name.clone())).collect());
        let Some(Answer::Ranks(ranks)) = self.with(|chooser| chooser.answer(ITEMS, question)) else {
            return items.len();
        };
        let wanted = ranks.iter().flatten().count();
        if ranks.iter().flatten().min() != ranks.iter().flatten().max() {
            let mut ranked: Vec<_> = ranks.into_iter().zip(items.drain(..)).collect();
            ranked.sort_by_key(|(rank, _)| rank.unwrap_or(Rank::MAX));
            items.extend(ranked.into_iter().map(|(_, item)| item));
        }
        wanted
    }

    /// Returns whether it may.
    pub fn begin(&self, item: &Item) -> bool {
        let begin = |chooser: &mut dyn Chooser| {
            let is_admitted =
                chooser.answer(ITEMS, ChoiceQuestion::Admits(item.name.clone())) != Answer::Verdict(false);
            is_admitted.then(|| chooser.test_began(ITEMS, &item.name)).is_some()
        };
        self.with(begin).unwrap_or(true)
    }

    pub fn end(&self, item: &Item, has_failed: bool) {
        self.with(|chooser| {
            chooser.test_ended(ITEMS, &item.name);
            has_failed.then(|| chooser.test_failed(ITEMS));
        });
    }

    pub fn is_on(&self) -> bool {
        self.0.is_some()
    }

    fn with<T>(&self, work: impl FnOnce(&mut dyn Chooser) -> T) -> Option<T> {
        self.0.as_ref().map(|chooser| work(*chooser.lock().expect("no worker panicked")))
    }
}
