//! The tests that a changed read reaches: its own reader, and those that a library may have answered from its memory.

use crate::differences::comparison::Comparison;
use crate::differences::inputs::ChangedRead;
use crate::reason::Reason;
use crate::world::class::Class;
use crate::world::recorded::{Jvm, scopes_of};
use crate::world::run::Run;
use difa_model::{Actor, Input, Reader, TestHeader};
use rustc_hash::FxHashMap;

pub struct Readers<'a> {
    /// Of the first step of each test, and of each class's set-up.
    positions: FxHashMap<&'a str, usize>,
    /// By test.
    own: FxHashMap<&'a str, Reason>,
    /// The earliest of the reads that a library may have kept, with its step's position.
    kept: Option<(usize, Reason)>,
    /// By package: a library that keeps the classes which it has read, and likewise its earliest read.
    class_keepers: FxHashMap<&'a str, (usize, Reason)>,
}

impl<'a> Readers<'a> {
    pub fn new(jvm: &'a Jvm, reads: &[ChangedRead<'a>]) -> Self {
        let named = jvm.steps.steps.iter().enumerate().rev().filter_map(|(position, step)| match &step.actor {
            Actor::Test(name) | Actor::BeforeTests(name) => Some((name.as_str(), position)),
            _ => None,
        });
        let (own, class_keepers) = Default::default();
        let mut readers = Self { positions: named.collect(), own, kept: None, class_keepers };
        let mut reads: Vec<_> = reads.iter().map(|it| (readers.position(&it.read.reader), it)).collect();
        reads.sort_by_key(|it| it.0);
        for (position, ChangedRead { read, reason, is_of_classes }) in reads {
            let kept = || (position, reason.after("came after a library, which may have kept it,"));
            match &read.reader {
                Reader::Test(name) => drop(readers.own.entry(name).or_insert_with(|| reason.clone())),
                Reader::Library(package, _) => drop(readers.class_keepers.entry(package).or_insert_with(kept)),
                _ => {}
            }
            if read.is_by_library && !is_of_classes && !matches!(read.input, Input::Unseen(_)) {
                readers.kept.get_or_insert_with(kept);
            }
        }
        readers
    }

    pub fn reason(&self, header: &TestHeader, run: &Run, comparison: &Comparison) -> Option<Reason> {
        let is_later = |first: usize| self.positions.get(header.name.as_str()).is_none_or(|&own| own >= first);
        let uses = |library: &str| {
            let build = comparison.build;
            let own = scopes_of(header).flat_map(|class| build.ancestry(class)).flat_map(|name| build.named(name));
            let mut classes = own.chain(run.names.classes.iter().map(|class| comparison.old.get(class.checksum)));
            classes.any(|class: &Class| {
                class.details().is_none_or(|it| it.mentions.iter().any(|name| name.starts_with(library)))
            })
        };
        let by_classes =
            || self.class_keepers.iter().find(|(library, kept)| is_later(kept.0) && uses(library)).map(|it| it.1);
        let kept = || self.kept.as_ref().filter(|kept| is_later(kept.0)).or_else(by_classes).map(|kept| &kept.1);
        self.own.get(header.name.as_str()).or_else(kept).cloned()
    }

    /// One that is not known comes before all.
    fn position(&self, reader: &Reader) -> usize {
        match reader {
            Reader::Test(name) | Reader::Setup(name) => self.positions.get(name.as_str()).copied().unwrap_or_default(),
            Reader::Library(_, first) => self.position(first),
            Reader::Initializer(_) => 0,
        }
    }
}
