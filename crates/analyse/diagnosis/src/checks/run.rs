//! One test's profile beside the code that it ran.

use crate::checks::callees::split;
use crate::checks::code::{Class, Code, MethodCode};
use anyhow::Result;
use difa_model::{Act, FieldInfo, Names, Profile, ProfileType, SetCount, Span, Statement};
use rustc_hash::FxHashMap;
use std::sync::Arc;

pub struct Run<'p> {
    pub profile: &'p Profile,
    pub names: &'p Names,
    /// As `names.classes`.
    classes: Vec<Arc<Class>>,
    class_named: FxHashMap<&'p str, usize>,
    /// As `names.methods`.
    methods: Vec<Option<Arc<MethodCode>>>,
}

/// The class that declares it, as far as the test's classes tell, and its name.
pub(crate) type Field<'r> = (&'r str, &'r str);

type DeclaredMethods<'r> = FxHashMap<&'r str, Vec<(&'r Class, &'r MethodCode)>>;

impl<'p> Run<'p> {
    pub fn new(code: &Code, profile: &'p Profile) -> Result<Self> {
        let names = &profile.names;
        let classes = names.classes.iter().map(|class| code.class(class.checksum)).collect::<Result<Vec<_>>>()?;
        let class_named = names.classes.iter().map(|it| &*it.name).zip(0..).collect();
        let methods = names.methods.iter().map(|it| classes[it.class as usize].methods.get(&it.signature).cloned());
        Ok(Self { profile, names, methods: methods.collect(), classes, class_named })
    }

    pub fn statements(&self) -> std::ops::Range<u32> {
        difa_model::numbers(&self.names.statements)
    }

    pub fn method_of(&self, statement: u32) -> u32 {
        self.names.statements[statement as usize].method
    }

    pub fn is_program(&self, statement: u32) -> bool {
        !self.names.class_of(self.method_of(statement)).is_test_code
    }

    pub fn class_of(&self, method: u32) -> &Class {
        &self.classes[self.names.methods[method as usize].class as usize]
    }

    pub(crate) fn class_named(&self, name: &str) -> Option<&Class> {
        self.class_named.get(name).map(|&class| &*self.classes[class])
    }

    pub(crate) fn code_of(&self, method: u32) -> Option<&MethodCode> {
        self.methods[method as usize].as_deref()
    }

    /// All that a statement's instructions would do. Nothing if its class has no outline.
    pub fn acts(&self, statement: u32) -> &[Act] {
        self.acts_of(self.names.statements[statement as usize])
    }

    /// As `acts`, for a statement that the profile may not name.
    pub fn acts_of(&self, statement: Statement) -> &[Act] {
        self.code_of(statement.method).and_then(|code| code.acts.get(&statement.place)).map_or(&[], Vec::as_slice)
    }

    /// The methods that a statement's calls name.
    pub fn callees(&self, statement: u32) -> impl Iterator<Item = &str> {
        let code = self.code_of(self.method_of(statement));
        self.acts(statement).iter().filter_map(move |act| match *act {
            Act::Calls(callee) => Some(&*code?.outline.callees[callee as usize]),
            _ => None,
        })
    }

    /// The variables that a statement writes: whether each is a local, and its name.
    pub fn written_names(&self, statement: u32) -> impl Iterator<Item = (bool, &str)> {
        let method = self.method_of(statement);
        self.acts(statement).iter().filter_map(move |act| match *act {
            Act::WritesLocal(local) => Some((true, &*self.code_of(method)?.outline.locals[local as usize])),
            Act::WritesField(field) => Some((false, &*self.class_of(method).fields[field as usize].1)),
            _ => None,
        })
    }

    /// A class and those that it extends, as far as the test ran them.
    pub(crate) fn lineage<'r>(&'r self, class: &'r str) -> impl Iterator<Item = &'r str> {
        let superclass = |&name: &&str| self.class_named(name)?.info.superclass.as_deref();
        // Classes of several loaders may share names, and so form a ring.
        std::iter::successors(Some(class), superclass).take(self.classes.len() + 1)
    }

    /// A field of the outline of `class`.
    pub(crate) fn field<'r>(&'r self, class: &'r Class, field: u32) -> Field<'r> {
        let (owner, name) = &class.fields[field as usize];
        let declares =
            |it: &&str| self.class_named(it).is_none_or(|it| it.info.fields.iter().any(|it| it.name == *name));
        (self.lineage(owner).find(declares).unwrap_or(owner), name)
    }

    pub(crate) fn declaration(&self, (class, name): Field) -> Option<&FieldInfo> {
        self.class_named(class)?.info.fields.iter().find(|it| it.name == name)
    }

    pub(crate) fn is_static(&self, field: Field) -> bool {
        self.declaration(field).is_some_and(|it| it.access & difa_classfile::access::STATIC != 0)
    }

    /// The methods of the test's classes, by signature.
    pub(crate) fn declared_methods(&self) -> DeclaredMethods<'_> {
        let mut declared = DeclaredMethods::default();
        for class in &self.classes {
            class
                .methods
                .iter()
                .for_each(|(signature, code)| declared.entry(signature).or_default().push((class, code)));
        }
        declared
    }

    /// Those of them that a call may come to. A class that did not run may be any one's supertype.
    pub(crate) fn targets_of<'r>(
        &'r self,
        callee: &'r str,
        declared: &DeclaredMethods<'r>,
    ) -> impl Iterator<Item = (&'r Class, &'r MethodCode)> {
        let (owner, name) = split(callee);
        let is_class = self.class_named(owner).is_some_and(|it| it.has_constructor);
        let owners: Vec<_> = self.lineage(owner).collect();
        let is_related = move |class: &str| match name {
            "<init>" => class == owner,
            _ => !is_class || owners.contains(&class) || self.lineage(class).any(|it| it == owner),
        };
        let candidates = declared.get(&callee[owner.len() + 1..]).into_iter().flatten().copied();
        candidates.filter(move |(class, _)| is_related(&class.info.name))
    }

    /// When a statement first and last ran.
    pub fn span(&self, statement: u32) -> Option<Span> {
        let spans = &self.profile.course.as_ref()?.spans;
        spans.binary_search_by_key(&statement, |span| span.statement).ok().map(|at| spans[at])
    }

    /// The slices of a statement's actions.
    pub fn slices_at(&self, statement: u32) -> impl Iterator<Item = u32> {
        let actions = &self.profile.sets(ProfileType::Slicep).counts;
        let first = actions.partition_point(|action| action.to < statement);
        actions[first..].iter().take_while(move |action| action.to == statement).map(|&SetCount { set, .. }| set)
    }

    /// By statement: whether any of the slices holds it.
    pub fn union(&self, slices: impl IntoIterator<Item = u32>) -> Vec<bool> {
        let sets = &self.profile.sets(ProfileType::Slicep).sets;
        let mut is_held = vec![false; sets.set_count()];
        slices.into_iter().for_each(|set| is_held[set as usize] = true);
        for (union, parts) in sets.unions.iter().enumerate().rev() {
            if is_held[1 + sets.elements as usize + union] {
                parts.iter().for_each(|&part| is_held[part as usize] = true);
            }
        }
        self.statements().map(|statement| statement < sets.elements && is_held[1 + statement as usize]).collect()
    }

    /// By slice: whether it holds a statement that `is_wanted`.
    pub(crate) fn slices_holding(&self, is_wanted: impl Fn(u32) -> bool) -> Vec<bool> {
        let sets = &self.profile.sets(ProfileType::Slicep).sets;
        let mut holds: Vec<_> = [false].into_iter().chain((0..sets.elements).map(is_wanted)).collect();
        for &[left, right] in &sets.unions {
            holds.push(holds[left as usize] || holds[right as usize]);
        }
        holds
    }
}
