//! The fields that a method's code names, of those that can hold something from one test to the next.

use super::body::{Body, Member, name_of};
use super::build::Build;
use super::class::SYNTHETIC;
use super::operands::operands;
use super::test_methods::java_name;
use difa_classfile::opcode::*;
use difa_classfile::{MethodDescriptor, access};
use difa_instrument::{is_map_type, keyed_arguments};
use difa_model::FieldInfo;

pub struct FieldUse {
    /// Under the name of the class that declares it.
    pub field: Member,
    pub block: u16,
    pub is_static: bool,
    pub is_assignment: bool,
    /// It holds a map, and the code only touches entries by their keys.
    pub is_keyed: bool,
}

/// `is_shared` tells the classes of which tests share an instance.
pub fn field_uses(body: &Body, build: &Build, is_shared: &dyn Fn(&str) -> bool) -> Vec<FieldUse> {
    let mut consumers = None;
    let mut uses = Vec::new();
    for (index, op) in body.ops.iter().enumerate().filter(|(_, op)| (GETSTATIC..=PUTFIELD).contains(&op.opcode())) {
        let (field, is_static) = (build.declared(&op.members[0]), matches!(op.opcode(), GETSTATIC | PUTSTATIC));
        let Some(info) = build.named(&field.owner).iter().find_map(|class| class.field(&field.signature)) else {
            continue;
        };
        if can_change(info) && (is_static || is_shared(&field.owner)) {
            let is_keyed = op.opcode() == GETSTATIC
                && is_map_type(info.descriptor.as_bytes())
                && is_only_keyed(body, consumers.get_or_insert_with(|| consumers_of(body)), index, 0);
            let is_assignment = matches!(op.opcode(), PUTSTATIC | PUTFIELD);
            uses.push(FieldUse { field, block: op.block, is_static, is_assignment, is_keyed });
        }
    }
    uses
}

/// A lambda's body takes what it has captured as parameters. `DifaState.java` names those of a server in the same way.
pub fn captured_uses(class: &str, signature: &str) -> Vec<FieldUse> {
    let descriptor = MethodDescriptor::parse(&signature.as_bytes()[name_of(signature).len()..]);
    let parameters =
        descriptor.ok().filter(|_| signature.starts_with("lambda$")).into_iter().flat_map(|it| it.parameters);
    let used = |parameter| FieldUse {
        field: Member { owner: class.to_owned(), signature: format!("<captured {}>", java_name(parameter)) },
        block: 0,
        is_static: false,
        is_assignment: false,
        is_keyed: false,
    };
    parameters.filter(|descriptor| descriptor.len() > 1).map(used).collect()
}

fn can_change(field: &FieldInfo) -> bool {
    let is_value = field.descriptor.len() == 1 || field.descriptor == "Ljava/lang/String;";
    field.access & SYNTHETIC == 0 && !(is_value && field.access & access::FINAL != 0)
}

/// By instruction: those that take its result, each with the slot.
fn consumers_of(body: &Body) -> Vec<Vec<(usize, usize)>> {
    let mut consumers = vec![Vec::new(); body.ops.len()];
    for (consumer, slots) in operands(body).iter().enumerate() {
        for (slot, producers) in slots.iter().enumerate() {
            producers.iter().for_each(|&producer| consumers[producer].push((consumer, slot)));
        }
    }
    consumers
}

/// `copies` counts the locals that the map has passed through.
fn is_only_keyed(body: &Body, consumers: &[Vec<(usize, usize)>], producer: usize, copies: u8) -> bool {
    consumers[producer].iter().all(|&(consumer, slot)| {
        let op = &body.ops[consumer];
        match op.opcode() {
            DUP | ASTORE | MONITORENTER | MONITOREXIT => true,
            ALOAD => copies < 2 && is_only_keyed(body, consumers, consumer, copies + 1),
            INVOKEVIRTUAL | INVOKEINTERFACE => op.members.first().filter(|_| slot == 0).is_some_and(|callee| {
                let (name, descriptor) = callee.signature.as_bytes().split_at(callee.name().len());
                keyed_arguments(callee.owner.as_bytes(), name, descriptor).is_some()
            }),
            _ => false,
        }
    })
}
