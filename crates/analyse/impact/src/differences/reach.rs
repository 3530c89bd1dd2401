//! What the changes reach in one JVM, beyond the code that they are in.
//!
//! A static initialiser runs once, before some test or during it, but every later user of the class sees its work. So an
//! initialiser that ran an affected method makes its class *suspect*, with the static fields of other classes that it
//! names. A method that refers to something suspect is affected in turn, and may have run in another initialiser.

use super::changes::Changes;
use super::comparison::Comparison;
use super::effects::Effects;
use super::inputs::ChangedRead;
use crate::reason::Reason;
use crate::world::body::{Member, Op};
use crate::world::class::{ANNOTATION, Class, INITIALIZER};
use crate::world::recorded::Jvm;
use difa_classfile::opcode::{GETSTATIC, PUTSTATIC};
use difa_model::{Checksum, Input, Reader, Setup, SetupKind, Shared};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, BTreeSet};

pub struct Reach<'a> {
    comparison: &'a Comparison<'a>,
    jvm: &'a Jvm,
    /// Each with why, in words that follow "uses". Fields are under every class by which code may name them.
    classes: FxHashMap<String, Reason>,
    statics: FxHashMap<Member, Reason>,
}

impl<'a> Reach<'a> {
    /// `changes` are those of the JVM's classes, by name, and `reads` those of its reads that would differ.
    pub fn new(
        comparison: &'a Comparison<'a>,
        jvm: &'a Jvm,
        changes: &BTreeMap<&str, &Changes>,
        new_classes: &[&Class],
        reads: &[ChangedRead],
    ) -> Self {
        let (classes, statics) = Default::default();
        let mut impact = Self { comparison, jvm, classes, statics };
        changes.iter().for_each(|(class, changes)| impact.add_changes(class, changes));
        // Only `Class.forName` and the like can have named it before.
        for name in new_classes.iter().map(|class| &class.info.name) {
            impact.classes.entry(name.clone()).or_insert_with(|| Reason::new(name, format!("{name}, which is new")));
            impact.suspect_package_of(name, &Reason::new(name, format!("{name}, which is new")));
        }
        for ChangedRead { read, reason, .. } in reads {
            if let Reader::Initializer(class) = &read.reader {
                impact.suspect_initializer(class, reason);
            }
        }
        let mut unaffected: Vec<_> = jvm.setups.iter().filter(|it| it.kind == SetupKind::StaticInitializer).collect();
        impact.spread_through_initializers(&mut unaffected);
        impact
    }

    /// Why a user of the class is affected.
    pub fn of_class(&self, class: &str) -> Option<Reason> {
        self.classes.get(class).map(|why| why.after("uses"))
    }

    /// Why a method may behave differently without a change of its own, in the blocks that it `ran`.
    pub fn of_surroundings(&self, class: Checksum, signature: &str, ran: &dyn Fn(u16) -> bool) -> Option<Reason> {
        if self.classes.is_empty() && self.statics.is_empty() {
            return None;
        }
        let through = |op: &Op| {
            let field = || Some(self.statics.get(op.field(GETSTATIC)?)?.after("uses"));
            op.classes.iter().find_map(|class| self.of_class(class)).or_else(field)
        };
        self.of_class(&self.comparison.old.get(class).info.name)
            .or_else(|| self.find_op(class, signature, ran, through))
    }

    pub fn of_setup(&self, setup: &Setup) -> Option<Reason> {
        let changed =
            setup.methods.iter().find(|(_, class, signature)| self.comparison.edit(*class, signature).is_some());
        (changed.map(|(class, _, signature)| Reason::ran_changed(class, signature))).or_else(|| {
            setup.methods.iter().find_map(|(_, class, signature)| self.of_surroundings(*class, signature, &|_| true))
        })
    }

    fn find_op(
        &self,
        class: Checksum,
        signature: &str,
        ran: &dyn Fn(u16) -> bool,
        judge: impl Fn(&Op) -> Option<Reason>,
    ) -> Option<Reason> {
        let class = self.comparison.old.get(class);
        match class.body(signature) {
            Some(body) => body.ops.iter().filter(|op| ran(op.block)).find_map(judge),
            None => self.comparison.build.bodies(&class.info.name, signature).flat_map(|it| &it.ops).find_map(judge),
        }
    }

    fn add_changes(&mut self, class: &str, changes: &Changes) {
        let which = |change: &str| Reason::new(class, format!("{class}, which {change}"));
        if let Some(change) = &changes.of_class {
            self.suspect_with_holders(class, &which(change));
            self.suspect_package_of(class, &which(change));
            self.suspect_writes_of_initializer(class, &which(change));
        }
        let was_reflected = |input: Input| self.jvm.reads.iter().any(|read| read.input == input);
        for field in &changes.fields {
            let reason = which(&format!("differs in the field {field}"));
            self.suspect_static(&Member { owner: class.to_owned(), signature: field.clone() }, &reason);
            // A library that reflects keeps what it found, so the first test to reflect stands for all the class's users.
            if self.jvm.surroundings.is_none() || was_reflected(Input::Fields(class.to_owned())) {
                self.suspect_with_holders(class, &reason);
            }
        }
        if let Some(method) =
            changes.declared_method.as_ref().filter(|_| was_reflected(Input::Methods(class.to_owned())))
        {
            self.suspect_with_holders(class, &which(&format!("differs in the method {method}")));
        }
    }

    /// A package's annotations are found from any of its classes.
    fn suspect_package_of(&mut self, class: &str, why: &Reason) {
        let Some(package) = class.strip_suffix("package-info") else { return };
        let names = self.comparison.build.classes().map(|class| &class.info.name);
        for member in names.filter(|name| name.strip_prefix(package).is_some_and(|own| !own.contains('.'))) {
            self.suspect_with_holders(member, &why.after(&format!("{member}, in the package of")));
        }
    }

    /// Reflection leads from a class to its annotations, and to the types of its members.
    fn suspect_with_holders(&mut self, class: &str, why: &Reason) {
        let build = self.comparison.build;
        let reflected = self.jvm.reads.iter().filter_map(|read| match &read.input {
            Input::Fields(class) | Input::Methods(class) => Some(class.as_str()),
            _ => None,
        });
        let (reflected, mut seen): (FxHashSet<_>, _) = (reflected.collect(), FxHashSet::default());
        let mut pending = vec![(class, why.clone())];
        while let Some((class, why)) = pending.pop() {
            self.suspect(class, &why);
            let is_annotation = build.named(class).iter().any(|class| class.has_flag(ANNOTATION));
            if is_annotation || reflected.contains(class) {
                let candidates =
                    build.classes().filter(|it| is_annotation || reflected.contains(it.info.name.as_str()));
                let holders =
                    candidates.filter(|it| it.details().is_some_and(|details| details.mentions.contains(class)));
                let holders = holders.map(|holder| holder.info.name.as_str()).filter(|&name| seen.insert(name));
                pending.extend(holders.map(|name| (name, why.after(&format!("{name}, which refers to")))));
            }
        }
    }

    fn spread_through_initializers(&mut self, unaffected: &mut Vec<&Setup>) {
        while let Some((position, reason)) =
            unaffected.iter().enumerate().find_map(|(position, setup)| Some((position, self.of_setup(setup)?)))
        {
            self.suspect_initializer(&unaffected.remove(position).scope, &reason);
        }
    }

    fn suspect_initializer(&mut self, class: &str, reason: &Reason) {
        let why = reason.after(&format!("{class}, whose static initialiser"));
        self.suspect(class, &why);
        self.suspect_writes_of_initializer(class, &why);
    }

    /// An initialiser may fill another class's registry. That counted for whichever step first used the class.
    fn suspect_writes_of_initializer(&mut self, class: &str, why: &Reason) {
        let (comparison, mut written) = (self.comparison, BTreeSet::new());
        let changed = self.jvm.steps.steps.iter().flat_map(|step| &step.writes);
        let changed: FxHashSet<_> = changed.map(|it| &it.0).chain(&self.jvm.steps.unwatched).collect();
        let was_changed = |it: &Member| {
            self.jvm.surroundings.is_none() || changed.contains(&Shared::Field(it.owner.clone(), it.signature.clone()))
        };
        let own = self.jvm.setups.iter().filter(|it| it.kind == SetupKind::StaticInitializer && it.scope == class);
        let mut methods: BTreeSet<_> = own.flat_map(|it| &it.methods).map(|it| (it.1, it.2.as_str())).collect();
        let builds = comparison.old.replaced.values().filter(|old| old.info.name == class);
        methods.extend(builds.map(|old| (old.info.checksum, INITIALIZER)));
        for (checksum, signature) in methods {
            let ops = comparison.old.get(checksum).body(signature).into_iter().flat_map(|body| &body.ops);
            let named = ops.filter(|op| matches!(op.opcode(), GETSTATIC | PUTSTATIC)).flat_map(|op| &op.members);
            written.extend(named.map(|field| comparison.build.declared(field)).filter(was_changed));
            if comparison.old.replaced.contains_key(&checksum) {
                written.extend(Effects::of_edit(comparison, checksum, signature).written);
            }
        }
        for field in written {
            let words = format!("{}.{}, which is set by the initialiser of", field.owner, field.signature);
            self.suspect_static(&field, &why.after(&words));
        }
    }

    /// A subtype is initialised after its superclass, and inherits its members.
    fn suspect(&mut self, class: &str, why: &Reason) {
        for subtype in self.comparison.build.descendants(class) {
            let why = if subtype == class { why.clone() } else { why.after(&format!("{subtype}, a subtype of")) };
            self.classes.entry(subtype.to_owned()).or_insert(why);
        }
    }

    fn suspect_static(&mut self, field: &Member, why: &Reason) {
        for owner in self.comparison.build.descendants(&field.owner) {
            self.statics.entry(Member { owner: owner.to_owned(), ..field.clone() }).or_insert_with(|| why.clone());
        }
    }
}
