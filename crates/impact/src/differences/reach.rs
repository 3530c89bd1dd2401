//! What the changes reach in one JVM, beyond the code that they are in.
//!
//! A static initialiser runs once, before some test or during it, but every later user of the class sees its work. So an
//! initialiser that ran an affected method makes its class *suspect*, with the static fields that it changes. So does any
//! affected method that leaves something in a field. A method that refers to something suspect is affected in turn, and may
//! have run in another initialiser.

use super::changes::Changes;
use super::comparison::Comparison;
use crate::due::state::plain_writes;
use crate::reason::Reason;
use crate::world::body::{Member, Op, name_of};
use crate::world::class::{ANNOTATION, Class, INITIALIZER};
use crate::world::recorded::Jvm;
use difa_classfile::opcode::{GETFIELD, GETSTATIC};
use difa_model::{Checksum, Input, Read, Reader, Setup, SetupKind};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, BTreeSet};

/// Past this many, the changes are followed through fields together, which is quicker.
const MOST_CAUSES: usize = 4;

pub struct Reach<'a> {
    comparison: &'a Comparison<'a>,
    jvm: &'a Jvm,
    /// Each with why, in words that follow "uses". Fields are under every class by which code may name them.
    classes: FxHashMap<String, Reason>,
    statics: FxHashMap<Member, Reason>,
    /// These matter where set-up made the object, so that tests share it.
    instance_fields: BTreeMap<Member, Reason>,
}

impl<'a> Reach<'a> {
    /// `changes` are those of the JVM's classes, by name, and `reads` those of its reads that would differ.
    pub fn new(
        comparison: &'a Comparison<'a>,
        jvm: &'a Jvm,
        changes: &BTreeMap<&str, &Changes>,
        new_classes: &[&Class],
        reads: &[(&Read, Reason)],
    ) -> Self {
        let (classes, statics, instance_fields) = Default::default();
        let mut impact = Self { comparison, jvm, classes, statics, instance_fields };
        changes.iter().for_each(|(class, changes)| impact.add_changes(class, changes));
        // Only `Class.forName` and the like can have named it before.
        for name in new_classes.iter().map(|class| &class.info.name) {
            impact.classes.entry(name.clone()).or_insert_with(|| Reason::new(name, format!("{name}, which is new")));
        }
        for (read, reason) in reads {
            if let Reader::Initializer(class) = &read.reader {
                impact.suspect_initializer(class, reason);
            }
        }
        let mut unaffected: Vec<_> = jvm.setups.iter().filter(|it| it.kind == SetupKind::StaticInitializer).collect();
        impact.spread_through_initializers(&mut unaffected);
        impact.spread_through_fields(reads);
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

    /// Likewise, for a test that shares the objects that these `setups` made.
    pub fn of_shared_objects(
        &self,
        setups: &[&Setup],
        class: Checksum,
        signature: &str,
        ran: &dyn Fn(u16) -> bool,
    ) -> Option<Reason> {
        if self.instance_fields.is_empty() || setups.is_empty() {
            return None;
        }
        self.find_op(class, signature, ran, |op| {
            let field = self.comparison.build.declared(op.field(GETFIELD)?);
            let why = self.instance_fields.get(&field)?;
            let mut methods = setups.iter().flat_map(|setup| &setup.methods);
            methods
                .any(|(class, _, signature)| *class == field.owner && name_of(signature) == "<init>")
                .then(|| why.after("uses"))
        })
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

    /// The changes are followed one cause at a time, so that each field can name its own.
    fn spread_through_fields(&mut self, reads: &[(&Read, Reason)]) {
        let comparison = self.comparison;
        let mut causes = BTreeMap::<String, (BTreeSet<Member>, BTreeSet<Member>)>::new();
        for (class, method) in comparison.old.methods_of(self.jvm).filter(|(_, method)| method.signature != INITIALIZER)
        {
            let is_site =
                |read: &Read| read.site.as_ref().is_some_and(|it| it.0 == method.owner && it.1 == method.name());
            let edit = comparison.edit(class, &method.signature);
            let reason = (edit.map(|_| Reason::ran_changed(&method.owner, &method.signature)))
                .or_else(|| reads.iter().find(|(read, _)| is_site(read)).map(|(_, reason)| reason.clone()))
                .or_else(|| self.of_surroundings(class, &method.signature, &|_| true));
            let Some(reason) = reason else { continue };
            let cause = if causes.len() < MOST_CAUSES || causes.contains_key(&reason.cause) {
                reason.cause
            } else {
                "other changes".into()
            };
            let (methods, statics) = causes.entry(cause).or_default();
            if let Some(edit) = edit {
                let (is_gone, old) =
                    (!comparison.build.declares(&method.owner, &method.signature), comparison.old.get(class));
                let lost = old
                    .body(&method.signature)
                    .into_iter()
                    .flat_map(|it| plain_writes(it, |block| is_gone || edit.lost_blocks.contains(&block)));
                statics.extend(lost.map(|field| comparison.build.declared(field)));
                let callees = comparison.calls_in_doubt(class, &method.signature);
                statics
                    .extend(callees.into_iter().flat_map(|callee| comparison.state().all_writes_of(callee)).cloned());
            }
            methods.insert(method);
        }
        for (cause, (methods, statics)) in causes {
            let tainted = comparison.state().tainted_by(&methods, statics);
            let why = |it: &Member| {
                Reason::new(
                    &cause,
                    format!("{}.{}, in which another test may have left a result of {cause}", it.owner, it.signature),
                )
            };
            tainted.statics.iter().for_each(|field| self.suspect_static(field, &why(field)));
            self.instance_fields.extend(tainted.instance_fields.into_iter().map(|field| (field.clone(), why(&field))));
        }
    }

    fn suspect_initializer(&mut self, class: &str, reason: &Reason) {
        let why = reason.after(&format!("{class}, whose static initialiser"));
        self.suspect(class, &why);
        self.suspect_writes_of_initializer(class, &why);
    }

    /// An initialiser may fill another class's registry.
    fn suspect_writes_of_initializer(&mut self, class: &str, why: &Reason) {
        let comparison = self.comparison;
        let builds = comparison.old.replaced.values().filter(|old| old.info.name == class);
        let old = builds.filter_map(|old| Some((old.info.checksum, old.body(INITIALIZER)?)));
        let (mut written, mut methods) =
            (BTreeSet::new(), vec![Member { owner: class.to_owned(), signature: INITIALIZER.into() }]);
        for (checksum, body) in old {
            written.extend(plain_writes(body, |_| true).map(|field| comparison.build.declared(field)));
            methods.extend(comparison.calls_in_doubt(checksum, INITIALIZER).into_iter().cloned());
        }
        written.extend(methods.iter().flat_map(|method| comparison.state().all_writes_of(method)).cloned());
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
