//! The fields in which changed code may leave something for a later test, such as a cache.
//!
//! A profile cannot tell: the second reader of a cache never runs what filled it. So this follows values through the code
//! of the methods that ran. Each method gets a summary of what it writes, and from which of its parameters; what a call of
//! changed code returns is *tainted*. Objects are known only by where they are reached from.

use crate::world::body::{Body, Member, Op};
use crate::world::build::Build;
use crate::world::class::{INITIALIZER, is_anonymous};
use crate::world::operands::{Producers, operands};
use difa_classfile::opcode::*;
use difa_classfile::{Kind, MethodDescriptor, Operand, access};
use difa_model::matches_any_wildcard;
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};

/// Methods of libraries that keep their arguments in their receiver, or otherwise change it.
const MUTATORS: &[&str] = &[
    "put*",
    "add*",
    "set*",
    "compute*",
    "merge",
    "push",
    "offer*",
    "register*",
    "load*",
    "replace*",
    "remove*",
    "clear",
    "*AndSet",
    "*AndUpdate",
    "*AndGet",
    "getAnd*",
    "lazySet",
    "complete",
    "insert*",
    "<init>",
];
/// Those that return a part of their receiver.
const ACCESSORS: &[&str] = &["get*", "compute*", "putIfAbsent", "peek*", "values", "*Set", "iterator", "next"];
/// Pools hand these out empty.
const SCRATCH: [&[u8]; 2] = [b"Ljava/lang/StringBuilder;", b"Ljava/lang/StringBuffer;"];

/// What a value may be made from: a bit for each slot of the parameters, and one for changed code.
type Sources = u64;
const TAINT: Sources = 1 << 63;

/// Where an object is reached from.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Root {
    Static(Member),
    Parameter(u16),
    /// The instruction that made it, or got it from elsewhere.
    Local(usize),
}

#[derive(Clone, Default, PartialEq)]
struct Summary {
    writes: BTreeMap<Root, Sources>,
    returned: BTreeSet<Root>,
    /// It may run changed code, or read what that left.
    is_tainted: bool,
    /// The static fields that its own instructions change, by block.
    own_writes: BTreeSet<(u16, Member)>,
    tainted_instance_fields: BTreeSet<Member>,
}

struct Method<'a> {
    name: Member,
    body: &'a Body,
    operands: Vec<Vec<Producers>>,
    /// By slot.
    parameters: Vec<Sources>,
    /// By instruction.
    callees: Vec<Vec<usize>>,
}

pub struct State<'a> {
    build: &'a Build,
    methods: Vec<Method<'a>>,
    numbers: FxHashMap<Member, usize>,
    callers: Vec<BTreeSet<usize>>,
    summaries: Vec<Summary>,
}

/// Fields are named by the class that declares them.
#[derive(Default)]
pub struct Tainted {
    pub statics: BTreeSet<Member>,
    pub instance_fields: BTreeSet<Member>,
}

impl<'a> State<'a> {
    pub fn new(build: &'a Build, ran: &BTreeSet<Member>) -> Self {
        let methods: Vec<_> = ran.iter().filter_map(|name| Method::new(name, build)).collect();
        let numbers = methods.iter().enumerate().map(|(number, method)| (method.name.clone(), number)).collect();
        let (callers, summaries) = (vec![BTreeSet::new(); methods.len()], vec![Summary::default(); methods.len()]);
        let mut state = Self { build, methods, numbers, callers, summaries };
        let mut resolved = FxHashMap::default();
        for number in 0..state.methods.len() {
            let ops = state.methods[number].body.ops.iter();
            let callees = ops.map(|op| resolved.entry(op.key).or_insert_with(|| state.callees_of(op)).clone());
            let callees: Vec<Vec<usize>> = callees.collect();
            for &callee in callees.iter().flatten() {
                state.callers[callee].insert(number);
            }
            state.methods[number].callees = callees;
        }
        let mut summaries = std::mem::take(&mut state.summaries);
        state.settle(&mut summaries, (0..state.methods.len()).collect(), &BTreeSet::new(), &BTreeSet::new());
        Self { summaries, ..state }
    }

    /// The static fields that a method's own instructions change, each with the block.
    pub fn writes_of(&self, method: &Member) -> impl Iterator<Item = &(u16, Member)> {
        self.numbers.get(method).into_iter().flat_map(|&number| &self.summaries[number].own_writes)
    }

    /// The static fields that it or its callees change.
    pub fn all_writes_of(&self, method: &Member) -> impl Iterator<Item = &Member> {
        let roots = self.numbers.get(method).into_iter().flat_map(|&number| self.summaries[number].writes.keys());
        roots.filter_map(|root| if let Root::Static(field) = root { Some(field) } else { None })
    }

    /// `statics` are known to differ already.
    pub fn tainted_by(&self, changed: &BTreeSet<Member>, mut statics: BTreeSet<Member>) -> Tainted {
        let seeds: BTreeSet<_> = changed.iter().filter_map(|method| self.numbers.get(method).copied()).collect();
        let (mut summaries, mut pending, mut known) = (self.summaries.clone(), seeds.clone(), 0);
        loop {
            if statics.len() > known {
                let reads = |op: &Op| op.field(GETSTATIC).is_some_and(|it| statics.contains(&self.build.declared(it)));
                pending.extend((0..self.methods.len()).filter(|&it| self.methods[it].body.ops.iter().any(reads)));
            }
            known = statics.len();
            self.settle(&mut summaries, std::mem::take(&mut pending), &seeds, &statics);
            for (root, sources) in summaries.iter().flat_map(|summary| &summary.writes) {
                if let (Root::Static(field), 1..) = (root, sources & TAINT) {
                    statics.insert(field.clone());
                }
            }
            if statics.len() == known {
                let instance_fields = summaries.into_iter().flat_map(|it| it.tainted_instance_fields).collect();
                return Tainted { statics, instance_fields };
            }
        }
    }

    fn settle(
        &self,
        summaries: &mut [Summary],
        mut pending: BTreeSet<usize>,
        seeds: &BTreeSet<usize>,
        statics: &BTreeSet<Member>,
    ) {
        while let Some(number) = pending.pop_first() {
            let method = &self.methods[number];
            let mut pass = Pass {
                build: self.build,
                method,
                summaries,
                statics,
                is_changed: seeds.contains(&number),
                sources: vec![0; method.operands.len()],
                roots: vec![BTreeSet::new(); method.operands.len()],
                summary: summaries[number].clone(),
                has_grown: true,
            };
            while std::mem::take(&mut pass.has_grown) {
                (0..method.operands.len()).for_each(|index| pass.visit(index));
            }
            let summary = pass.summary;
            if summary != summaries[number] {
                summaries[number] = summary;
                pending.extend(&self.callers[number]);
            }
        }
    }

    /// A lambda or a library's callback counts as called where it is made.
    fn callees_of(&self, op: &Op) -> Vec<usize> {
        let build = self.build;
        let number = |owner: &str, signature: &str| {
            self.numbers.get(&Member { owner: owner.to_owned(), signature: signature.to_owned() }).copied()
        };
        if op.opcode() == NEW {
            let made = op.classes.iter().filter(|class| is_anonymous(class)).flat_map(|class| build.named(class));
            let callbacks = made.filter(|class| class.info.superclass.iter().all(|it| build.named(it).is_empty()));
            let methods = callbacks.flat_map(|class| class.info.methods.iter().map(move |it| (&class.info.name, it)));
            return methods.filter_map(|(class, method)| number(class, &method.signature)).collect();
        }
        let callees = op.members.iter().filter(|_| op.is_call()).flat_map(|Member { owner, signature }| {
            let mut owners =
                if build.declares(owner, signature) { [owner.as_str()].into() } else { build.ancestry(owner) };
            if ![INVOKESTATIC, INVOKESPECIAL].contains(&op.opcode()) {
                owners.extend(build.descendants(owner));
            }
            owners.into_iter().filter_map(move |owner| number(owner, signature))
        });
        callees.collect()
    }
}

impl<'a> Method<'a> {
    fn new(name: &Member, build: &'a Build) -> Option<Self> {
        let (class, body) = build.named(&name.owner).iter().find_map(|it| Some((it, it.body(&name.signature)?)))?;
        let is_static = class.info.method(&name.signature)?.access & access::STATIC != 0;
        let mut parameters = if is_static { vec![] } else { vec![1] };
        for parameter in MethodDescriptor::parse(&name.signature.as_bytes()[name.name().len()..]).ok()?.parameters {
            let sources = if SCRATCH.contains(&parameter) { 0 } else { 1 << parameters.len().min(62) };
            parameters.extend((0..Kind::of(parameter).slots()).map(|_| sources));
        }
        Some(Self { name: name.clone(), body, operands: operands(body), parameters, callees: Vec::new() })
    }
}

/// Works out one method's summary from those of its callees.
struct Pass<'a> {
    build: &'a Build,
    method: &'a Method<'a>,
    summaries: &'a [Summary],
    statics: &'a BTreeSet<Member>,
    is_changed: bool,
    /// Both by instruction, for its result.
    sources: Vec<Sources>,
    roots: Vec<BTreeSet<Root>>,
    summary: Summary,
    has_grown: bool,
}

impl Pass<'_> {
    fn visit(&mut self, index: usize) {
        let op = &self.method.body.ops[index];
        let mut sources = self.sources_of(index, !TAINT) | if self.is_changed { TAINT } else { 0 };
        let mut roots = BTreeSet::new();
        match (op.opcode(), &op.instruction.operand) {
            (ILOAD..=ALOAD, &Operand::Local(slot)) => {
                roots = self.roots_of(index, 0);
                if let Some(&own) = self.method.parameters.get(usize::from(slot)) {
                    sources |= own;
                    roots.extend((op.opcode() == ALOAD).then_some(Root::Parameter(slot)));
                }
            }
            (GETSTATIC, _) => {
                let field = self.build.declared(&op.members[0]);
                sources |= if self.statics.contains(&field) && !self.is_initializer() { TAINT } else { 0 };
                roots.insert(Root::Static(field));
            }
            (GETFIELD | CHECKCAST | IALOAD..=SALOAD, _) => roots = self.roots_of(index, 0),
            (NEW | NEWARRAY | ANEWARRAY | MULTIANEWARRAY | INVOKEDYNAMIC, _) => {
                let is_tainted = self.method.callees[index].iter().any(|&callee| self.summaries[callee].is_tainted);
                sources |= if is_tainted { TAINT } else { 0 };
                roots.insert(Root::Local(index));
            }
            (PUTSTATIC, _) => self.write(op, Root::Static(self.build.declared(&op.members[0])), sources),
            (PUTFIELD | IASTORE..=SASTORE, _) => self.write_into(index, 0, self.stored_by(index)),
            (ARETURN, _) => {
                let returned = self.roots_of(index, 0).into_iter().filter(|root| !matches!(root, Root::Local(_)));
                self.summary.returned.extend(returned);
            }
            (INVOKEVIRTUAL..=INVOKEINTERFACE, _) => (sources, roots) = self.call(index, sources),
            _ => {}
        }
        self.summary.is_tainted |= sources & TAINT != 0;
        self.add_sources(index, sources);
        self.has_grown |= !roots.is_subset(&self.roots[index]);
        self.roots[index].extend(roots);
    }

    fn call(&mut self, index: usize, mut sources: Sources) -> (Sources, BTreeSet<Root>) {
        let (op, mut roots) = (&self.method.body.ops[index], BTreeSet::from([Root::Local(index)]));
        // The store knows what an initialiser really ran.
        let kept = if self.is_initializer() { 0 } else { TAINT };
        for summary in self.method.callees[index].iter().map(|&callee| &self.summaries[callee]) {
            sources |= if summary.is_tainted { kept } else { 0 };
            for (root, &from) in &summary.writes {
                let value = self.sources_of(index, from) | from & kept;
                match root {
                    Root::Parameter(slot) => self.write_into(index, usize::from(*slot), value),
                    root => *self.summary.writes.entry(root.clone()).or_default() |= value,
                }
            }
            for root in &summary.returned {
                match root {
                    Root::Parameter(slot) => roots.extend(self.roots_of(index, usize::from(*slot))),
                    root => roots.extend([root.clone()]),
                }
            }
        }
        let callee = &op.members[0];
        let is_inherited =
            || !self.build.ancestry(&callee.owner).iter().any(|it| self.build.declares(it, &callee.signature));
        // A cache that is given a loader fills itself.
        let mutates = matches_any_wildcard(MUTATORS, callee.name()) || (callee.name() == "get" && op.pops == 3);
        let accesses = matches_any_wildcard(ACCESSORS, callee.name());
        if op.opcode() != INVOKESTATIC
            && !callee.owner.starts_with("java.lang.String")
            && (mutates || accesses)
            && is_inherited()
        {
            if mutates {
                self.write_into(index, 0, self.stored_by(index));
            }
            if accesses {
                roots.extend(self.roots_of(index, 0));
            }
        }
        (sources, roots)
    }

    /// All the operands but the object that takes them.
    fn stored_by(&self, index: usize) -> Sources {
        self.sources_of(index, !TAINT & !1) | if self.is_changed { TAINT } else { 0 }
    }

    /// Changes the object in one slot of the instruction's operands.
    fn write_into(&mut self, index: usize, slot: usize, value: Sources) {
        let (method, op) = (self.method, &self.method.body.ops[index]);
        self.roots_of(index, slot).into_iter().for_each(|root| self.write(op, root, value));
        if value & TAINT != 0 && method.name.name() != "<init>" {
            let holders = method.operands[index].get(slot).into_iter().flatten();
            let fields = holders.filter_map(|&it| method.body.ops[it].field(GETFIELD)).chain(op.field(PUTFIELD));
            self.summary.tainted_instance_fields.extend(fields.map(|field| self.build.declared(field)));
        }
    }

    fn write(&mut self, op: &Op, root: Root, value: Sources) {
        if let Root::Static(field) = &root {
            self.summary.own_writes.insert((op.block, field.clone()));
        }
        match root {
            Root::Local(made) => self.add_sources(made, value),
            root => *self.summary.writes.entry(root).or_default() |= value,
        }
    }

    fn add_sources(&mut self, index: usize, sources: Sources) {
        self.has_grown |= sources & !self.sources[index] != 0;
        self.sources[index] |= sources;
    }

    /// Of the operands in the slots that have a bit in `slots`.
    fn sources_of(&self, index: usize, slots: Sources) -> Sources {
        let wanted = self.method.operands[index].iter().enumerate().filter(|(slot, _)| slots >> slot.min(&62) & 1 != 0);
        wanted.flat_map(|(_, producers)| producers).fold(0, |sources, &producer| sources | self.sources[producer])
    }

    fn roots_of(&self, index: usize, slot: usize) -> BTreeSet<Root> {
        let producers = self.method.operands[index].get(slot).into_iter().flatten();
        producers.flat_map(|&producer| &self.roots[producer]).cloned().collect()
    }

    fn is_initializer(&self) -> bool {
        self.method.name.signature == INITIALIZER
    }
}

/// The static fields that statements of old code plainly changed, in the blocks that are `wanted`.
pub fn plain_writes(body: &Body, wanted: impl Fn(u16) -> bool) -> impl Iterator<Item = &Member> {
    body.ops.iter().enumerate().filter(move |(_, op)| wanted(op.block)).filter_map(|(index, op)| {
        let mutates = |op: &Op| {
            (IASTORE..=SASTORE).contains(&op.opcode())
                || op.opcode() == PUTFIELD
                || (op.is_call()
                    && op.members.iter().any(|it| it.name() != "<init>" && matches_any_wildcard(MUTATORS, it.name())))
        };
        let is_receiver = || op.starts_statement && body.ops[body.statement(index)].iter().any(mutates);
        op.field(PUTSTATIC).or(op.field(GETSTATIC).filter(|_| is_receiver()))
    })
}
