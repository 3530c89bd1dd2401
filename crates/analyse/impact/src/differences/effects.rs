//! What code that has never run, or that is gone, may do beyond its own test. No recording can show that.

use super::comparison::Comparison;
use super::edit::differing_statements;
use crate::world::body::{Body, Member, Op};
use crate::world::build::Build;
use crate::world::class::INITIALIZER;
use difa_classfile::opcode::*;
use difa_instrument::{Setter, is_named_as_setter, library_setter};
use difa_model::Checksum;
use std::collections::BTreeSet;

/// How many calls deep the static fields of methods that did run are still counted.
const DEEPEST: u8 = 2;

#[derive(Default)]
pub struct Effects {
    /// A static method or field of a library or the JDK, by which it may change what any test sees.
    pub unseen: Option<String>,
    /// Likewise, but the agent will see whether it does.
    pub watched: Option<String>,
    /// The static fields that it may change, and those that it may read.
    pub written: BTreeSet<Member>,
    pub read: BTreeSet<Member>,
    seen: BTreeSet<Member>,
}

impl Effects {
    pub fn of_edit(comparison: &Comparison, class: Checksum, signature: &str) -> Self {
        let (old, mut effects, empty) = (comparison.old.get(class), Self::default(), Body::empty());
        let before = old.body(signature).unwrap_or(&empty);
        for after in comparison.build.bodies(&old.info.name, signature) {
            for (body, statements) in [before, after].into_iter().zip(differing_statements(before, after)) {
                statements.into_iter().for_each(|it| effects.add(comparison, &body.ops[it], 0, true));
            }
        }
        effects
    }

    pub fn of_new_method(comparison: &Comparison, method: &Member) -> Self {
        let mut effects = Self::default();
        effects.follow(comparison, method, 0, true);
        effects
    }

    /// `is_new` says that no recording has run the statement.
    fn add(&mut self, comparison: &Comparison, statement: &[Op], depth: u8, is_new: bool) {
        let build = comparison.build;
        for (op, member) in statement.iter().flat_map(|op| op.members.iter().map(move |member| (op, member))) {
            let is_own = !build.named(&member.owner).is_empty();
            match op.opcode() {
                PUTSTATIC if is_own => drop(self.written.insert(build.declared(member))),
                GETSTATIC if is_own => drop(self.read.insert(build.declared(member))),
                _ if is_own && op.is_call() => self.follow(comparison, member, depth + 1, is_new),
                PUTSTATIC | INVOKESTATIC if is_new => self.add_outside(op.opcode(), member),
                _ => {}
            }
        }
        // A statement that starts from a field and has no use for a result is there to change what the field holds.
        let last = statement.last().map(Op::opcode);
        let is_for_effect =
            matches!(last, Some(POP | POP2 | PUTFIELD | IASTORE..=SASTORE | INVOKEVIRTUAL | INVOKEINTERFACE));
        let subject =
            statement.first().and_then(|op| op.field(GETSTATIC)).filter(|_| is_for_effect).map(|it| build.declared(it));
        let holds_state = |field: &Member| {
            let mut declarations = build.named(&field.owner).iter().filter_map(|class| class.field(&field.signature));
            declarations.any(|it| !it.descriptor.ends_with("Logger;") && !it.descriptor.ends_with("Log;"))
        };
        self.written.extend(subject.filter(holds_state));
        if is_new && is_for_effect && self.unseen.is_none() {
            self.unseen = setter_on_library_object(build, statement);
        }
    }

    fn add_outside(&mut self, opcode: u8, member: &Member) {
        let found = match library_setter(opcode, &member.owner, member.name(), &member.signature) {
            Some(Setter::OfDefault) => &mut self.watched,
            Some(Setter::Other) => &mut self.unseen,
            None => return,
        };
        found.get_or_insert_with(|| format!("{}.{}", member.owner, member.name()));
    }

    fn follow(&mut self, comparison: &Comparison, callee: &Member, depth: u8, is_new: bool) {
        for owner in comparison.build.ancestry(&callee.owner) {
            let method = Member { owner: owner.to_owned(), signature: callee.signature.clone() };
            let is_new = is_new && !comparison.has_run(&method);
            if (is_new || depth <= DEEPEST) && method.signature != INITIALIZER && self.seen.insert(method) {
                for body in comparison.build.bodies(owner, &callee.signature) {
                    for statement in body.statements() {
                        self.add(comparison, &body.ops[statement], depth.min(DEEPEST), is_new);
                    }
                }
            }
        }
    }
}

/// As in `Logger.getLogger("").setLevel(OFF)`: a library hands out an object that it may hand to any test.
fn setter_on_library_object(build: &Build, statement: &[Op]) -> Option<String> {
    let first = statement.iter().find(|op| !matches!(op.opcode(), ACONST_NULL..=LDC2_W))?;
    let source = first.members.first().filter(|_| matches!(first.opcode(), GETSTATIC | INVOKESTATIC))?;
    let setter = statement.iter().rfind(|op| op.is_call()).filter(|op| op.opcode() != INVOKESTATIC)?.members.first()?;
    let is_of_library = |member: &Member| build.named(&member.owner).is_empty();
    let keeps_state = library_setter(PUTSTATIC, &source.owner, source.name(), "").is_some();
    (is_of_library(source) && is_of_library(setter) && keeps_state && is_named_as_setter(setter.name()))
        .then(|| format!("{}.{}", setter.owner, setter.name()))
}
