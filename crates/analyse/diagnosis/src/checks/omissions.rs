//! Decisions that a slice lacks although they matter to it, since another way out of them could have changed it.
//!
//! `docs/profiles.md` has the rules, under "Relevant slices".

use crate::checks::callees::split;
use crate::checks::code::Class;
use crate::checks::run::{Field, Run};
use crate::checks::ways::{Change, Effects, Way};
use difa_model::{Act, MethodOutline, Statement};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::hash_map::Entry;

/// What the way not taken would have done. Each kind says less than the one before.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Omission {
    /// It would have written this variable, which the slice reads.
    Write(String),
    /// It may have changed the object or array in this variable.
    Use(String),
    Throw,
    Return,
}

/// The ways that a test's decisions left out, at least once each.
pub struct Omissions<'r> {
    run: &'r Run<'r>,
    ways: Vec<SkippedWay<'r>>,
    numbers: FxHashMap<Statement, u32>,
    /// The methods that change each field themselves, and those that call each method.
    writers: FxHashMap<Field<'r>, Vec<(Change, &'r MethodOutline, &'r str)>>,
    callers: FxHashMap<&'r str, Vec<&'r str>>,
    /// The callees that come to a method of the test's classes.
    traced: FxHashSet<&'r str>,
}

struct SkippedWay<'r> {
    decision: u32,
    way: &'r Way,
    class: &'r Class,
    outline: &'r MethodOutline,
    has_run: bool,
}

/// A variable that a way changes, and a statement of the slice that reads it.
type Link<'r> = (Change, &'r str, u32);

pub struct RelevantSlice {
    /// By statement.
    pub members: Vec<bool>,
    /// Each decision that was taken in, after a member that it could have changed.
    pub links: Vec<(u32, u32)>,
}

impl<'r> Omissions<'r> {
    pub fn new(run: &'r Run<'r>) -> Self {
        let numbers: FxHashMap<Statement, u32> = run.names.statements.iter().copied().zip(0..).collect();
        let mut ways = Vec::new();
        for entered in run.names.blocks.chunk_by(|a, b| a.method == b.method) {
            let (method, class) = (entered[0].method, run.class_of(entered[0].method));
            let Some(code) = run.code_of(method) else { continue };
            let has_run = |offset: &u16| entered.binary_search_by_key(offset, |block| block.offset).is_ok();
            for way in code.ways(&class.info).iter().filter(|way| way.other_targets.iter().any(has_run)) {
                let (outline, has_run) = (&code.outline, has_run(&way.target));
                let decision = numbers.get(&Statement { method, place: way.decision });
                ways.extend(decision.map(|&decision| SkippedWay { decision, way, class, outline, has_run }));
            }
        }
        let (writers, callers, traced) = Default::default();
        let mut omissions = Self { run, ways, numbers, writers, callers, traced };
        omissions.follow_calls();
        omissions
    }

    /// By decision: what its ways that never ran would have done to `slice`, which is by statement.
    pub fn of_untried_ways(&self, slice: &[bool]) -> FxHashMap<u32, Omission> {
        let (reads, mut found) = (Reads::new(self, slice), FxHashMap::default());
        for skipped in self.ways.iter().filter(|it| !it.has_run) {
            let change = reads.link(skipped).map(|(change, name, _)| match change {
                Change::Value => Omission::Write(name.to_owned()),
                Change::Contents | Change::Receiver(_) => Omission::Use(name.to_owned()),
            });
            let ending =
                skipped.way.throws.then_some(Omission::Throw).or(skipped.way.returns.then_some(Omission::Return));
            let strongest = change.or(ending).into_iter().chain(found.remove(&skipped.decision)).min();
            found.extend(strongest.map(|omission| (skipped.decision, omission)));
        }
        found
    }

    /// Each decision with a way that never ran, and the methods that this way would have called.
    pub(crate) fn untried_calls(&self) -> impl Iterator<Item = (u32, Vec<&'r str>)> {
        let callees =
            |it: &SkippedWay<'r>| it.way.effects.callees.iter().map(|&at| &*it.outline.callees[at as usize]).collect();
        self.ways.iter().filter(|it| !it.has_run).map(move |it| (it.decision, callees(it)))
    }

    /// Extends `slice` by the decisions that first ran before `end`, which is a time and a statement. Statements that ran
    /// at the same time lie on one path through a method, and so go by their order.
    pub fn relevant_slice(&self, slice: &[bool], end: Option<(u64, u32)>) -> RelevantSlice {
        let (mut members, mut links) = (slice.to_vec(), Vec::new());
        let is_early = |it: &&SkippedWay| {
            self.run.span(it.decision).zip(end).is_none_or(|(span, end)| (span.first, it.decision) <= end)
        };
        let mut left: Vec<_> = self.ways.iter().filter(is_early).collect();
        loop {
            let (reads, known) = (Reads::new(self, &members), links.len());
            left.retain(|skipped| {
                let link = reads.link(skipped).map(|(.., reader)| (reader, skipped.decision));
                links.extend(link);
                link.is_none()
            });
            if links.len() == known {
                return RelevantSlice { members, links };
            }
            let added = self.run.union(links[known..].iter().flat_map(|link| self.run.slices_at(link.1)));
            members.iter_mut().zip(added).for_each(|(member, is_added)| *member |= is_added);
        }
    }

    /// A number or a string has no contents to change. An outline does not have the types of locals.
    fn takes_effect(&self, change: Change, outline: &MethodOutline, field: Option<Field>) -> bool {
        let descriptor = || field.and_then(|field| self.run.declaration(field)).map(|it| it.descriptor.as_str());
        let has_contents = || descriptor().is_none_or(|it| it.len() > 1 && it != "Ljava/lang/String;");
        match change {
            Change::Value => true,
            Change::Contents => has_contents(),
            Change::Receiver(callee) => !self.traced.contains(&*outline.callees[callee as usize]) && has_contents(),
        }
    }

    /// Indexes the methods that the ways can come to.
    fn follow_calls(&mut self) {
        let run = self.run;
        let called = |outline: &'r MethodOutline, effects: &'r Effects| {
            effects.callees.iter().map(|&callee| &*outline.callees[callee as usize])
        };
        let mut pending: Vec<_> = self.ways.iter().flat_map(|it| called(it.outline, &it.way.effects)).collect();
        let (mut seen, declared) = (FxHashSet::default(), run.declared_methods());
        while let Some(callee) = pending.pop() {
            if !seen.insert(callee) {
                continue;
            }
            for (class, code) in run.targets_of(callee, &declared) {
                self.traced.insert(callee);
                for &(change, field) in &code.effects().fields {
                    // An object that was never made has no reader.
                    let field = run.field(class, field);
                    if split(callee).1 != "<init>" || run.is_static(field) {
                        self.writers.entry(field).or_default().push((change, &code.outline, callee));
                    }
                }
                for inner in called(&code.outline, code.effects()) {
                    self.callers.entry(inner).or_default().push(callee);
                    pending.push(inner);
                }
            }
        }
    }
}

/// What the statements of a slice read.
struct Reads<'a, 'r> {
    omissions: &'a Omissions<'r>,
    slice: &'a [bool],
    /// Each with a reader.
    fields: FxHashMap<Field<'r>, u32>,
    /// The methods that change one of those, themselves or through others.
    callees: FxHashMap<&'r str, Link<'r>>,
}

impl<'a, 'r> Reads<'a, 'r> {
    fn new(omissions: &'a Omissions<'r>, slice: &'a [bool]) -> Self {
        let (run, mut fields, mut pending) = (omissions.run, FxHashMap::default(), Vec::new());
        for reader in run.statements().filter(|&it| slice[it as usize]) {
            for act in run.acts(reader) {
                if let Act::ReadsField(field) = *act
                    && let field = run.field(run.class_of(run.method_of(reader)), field)
                    && let Entry::Vacant(entry) = fields.entry(field)
                {
                    entry.insert(reader);
                    let writers = omissions.writers.get(&field).into_iter().flatten();
                    let writers = writers.filter(|it| omissions.takes_effect(it.0, it.1, Some(field)));
                    pending.extend(writers.map(|&(change, _, callee)| (callee, (change, field.1, reader))));
                }
            }
        }
        // The last is followed first, and a written value says more than changed contents.
        pending.sort_by_key(|(_, link)| std::cmp::Reverse(link.0));
        let mut callees = FxHashMap::default();
        while let Some((callee, link)) = pending.pop() {
            if let Entry::Vacant(entry) = callees.entry(callee) {
                entry.insert(link);
                pending.extend(omissions.callers.get(callee).into_iter().flatten().map(|&caller| (caller, link)));
            }
        }
        Self { omissions, slice, fields, callees }
    }

    fn link(&self, &SkippedWay { decision, way, class, outline, .. }: &SkippedWay<'r>) -> Option<Link<'r>> {
        let (run, numbers) = (self.omissions.run, &self.omissions.numbers);
        let locals = way.locals.iter().filter(|it| self.omissions.takes_effect(it.0, outline, None));
        let locals = locals.filter_map(|&(change, local, place)| {
            let reader = *numbers.get(&Statement { method: run.method_of(decision), place })?;
            self.slice[reader as usize].then(|| (change, &*outline.locals[local as usize], reader))
        });
        let fields = way.effects.fields.iter().filter_map(|&(change, field)| {
            let field = Some(run.field(class, field))
                .filter(|&field| self.omissions.takes_effect(change, outline, Some(field)))?;
            Some((change, field.1, *self.fields.get(&field)?))
        });
        let callees = way.effects.callees.iter().filter_map(|&it| self.callees.get(&*outline.callees[it as usize]));
        locals.chain(fields).chain(callees.copied()).min()
    }
}
