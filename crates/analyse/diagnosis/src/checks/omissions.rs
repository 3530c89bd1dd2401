//! Decisions that a slice lacks although they matter to it, since the way that they never took would have changed it.

use crate::checks::blocks::{parts_of, place_of, successors};
use crate::checks::callees::split;
use crate::checks::code::{Class, MethodCode};
use crate::checks::run::{Field, Run};
use difa_model::{Act, Statement};
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::RefCell;

/// How many calls deep a way that never ran is followed.
const CALL_DEPTH: usize = 2;

/// What the way not taken would have done. Each kind says less than the one before.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Omission {
    /// It would have written this variable, which the slice reads.
    Write(String),
    /// It would have called a method on, or with, this variable, or stored in its elements.
    Use(String),
    Throw,
    Return,
}

/// The variables that the statements of a slice read.
#[derive(Default)]
struct Reads<'r> {
    locals: FxHashSet<(u32, u32)>,
    fields: FxHashSet<Field<'r>>,
    /// By callee and depth: what a call would have done to them.
    omitted_by_calls: RefCell<FxHashMap<(&'r str, usize), Option<Omission>>>,
}

/// By statement, for the decisions that ran. `slice` is by statement too.
pub fn omissions(run: &Run, slice: &[bool]) -> FxHashMap<u32, Omission> {
    let mut reads = Reads::default();
    for statement in run.statements().filter(|&it| slice[it as usize]) {
        let method = run.method_of(statement);
        for act in run.acts(statement) {
            match *act {
                Act::ReadsLocal(local) => reads.locals.extend([(method, local)]),
                Act::ReadsField(field) => reads.fields.extend([run.field(run.class_of(method), field)]),
                _ => {}
            }
        }
    }
    let numbers: FxHashMap<Statement, u32> = run.names.statements.iter().copied().zip(0..).collect();
    let mut found = FxHashMap::<u32, Omission>::default();
    for entered in run.names.blocks.chunk_by(|a, b| a.method == b.method) {
        let (method, class) = (entered[0].method, run.class_of(entered[0].method));
        let Some(code) = run.code_of(method) else { continue };
        let blocks = &class.info.methods[code.outline.index as usize].blocks;
        let has_run: Vec<_> = blocks.iter().map(|block| entered.iter().any(|it| it.offset == block.offset)).collect();
        for block in (0..blocks.len()).filter(|&it| has_run[it] && successors(blocks, it).nth(1).is_some()) {
            let place = parts_of(&code.outline, block).last().map(|part| place_of(part, blocks));
            let Some(&statement) = place.and_then(|place| numbers.get(&Statement { method, place })) else { continue };
            let (mut seen, mut pending) = (has_run.clone(), Vec::from_iter(successors(blocks, block)));
            while let Some(skipped) = pending.pop() {
                if !std::mem::replace(&mut seen[skipped], true) {
                    pending.extend(successors(blocks, skipped));
                    for part in parts_of(&code.outline, skipped) {
                        let omitted = reads.omitted_by(run, Some(method), class, code, &part.acts, CALL_DEPTH);
                        let strongest = omitted.into_iter().chain(found.remove(&statement)).min();
                        found.extend(strongest.map(|it| (statement, it)));
                    }
                }
            }
        }
    }
    found
}

impl<'r> Reads<'r> {
    /// `method` is given if the acts are of the decision's own method, and not of one that it would have called.
    fn omitted_by(
        &self,
        run: &'r Run,
        method: Option<u32>,
        class: &'r Class,
        code: &'r MethodCode,
        acts: &[Act],
        depth: usize,
    ) -> Option<Omission> {
        let local = |it| {
            method.filter(|&own| self.locals.contains(&(own, it))).map(|_| code.outline.locals[it as usize].clone())
        };
        let field = |it| Some(run.field(class, it)).filter(|it| self.fields.contains(it)).map(|it| it.1.to_owned());
        let may_change_objects = acts.iter().any(|act| matches!(act, Act::Calls(_) | Act::WritesElement))
            && !acts.iter().any(|act| matches!(act, Act::Throws | Act::Decides | Act::Returns { has_value: true }));
        let omitted = |act: &Act| match *act {
            Act::WritesLocal(it) => local(it).map(Omission::Write),
            Act::WritesField(it) => field(it).map(Omission::Write),
            Act::ReadsLocal(it) if may_change_objects => local(it).map(Omission::Use),
            Act::ReadsField(it) if may_change_objects => field(it).map(Omission::Use),
            Act::Throws => method.map(|_| Omission::Throw),
            Act::Returns { .. } => method.map(|_| Omission::Return),
            Act::Calls(callee) if depth > 0 => {
                self.omitted_by_call(run, &code.outline.callees[callee as usize], depth - 1)
            }
            _ => None,
        };
        acts.iter().filter_map(omitted).min()
    }

    fn omitted_by_call(&self, run: &'r Run, callee: &'r str, depth: usize) -> Option<Omission> {
        if let Some(known) = self.omitted_by_calls.borrow().get(&(callee, depth)) {
            return known.clone();
        }
        let owner = split(callee).0;
        let mut classes = run.lineage(owner).filter_map(|name| run.class_named(name));
        let target = classes.find_map(|it| Some((it, it.methods.get(&callee[owner.len() + 1..])?)));
        let omitted = target.and_then(|(class, code)| {
            code.outline.parts.iter().filter_map(|it| self.omitted_by(run, None, class, code, &it.acts, depth)).min()
        });
        self.omitted_by_calls.borrow_mut().insert((callee, depth), omitted.clone());
        omitted
    }
}
