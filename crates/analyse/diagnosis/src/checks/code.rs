//! The structure of the classes that tests ran, read once for all of them.

use crate::checks::blocks::place_of;
use crate::checks::guards::{Guards, guards};
use crate::checks::ways::{Effects, Way, ways};
use anyhow::Result;
use difa_model::{Act, BlockInfo, Checksum, ClassInfo, MethodOutline, Place};
use difa_store::Store;
use rustc_hash::FxHashMap;
use std::mem::{Discriminant, discriminant};
use std::sync::{Arc, OnceLock, RwLock};

pub struct Code<'s> {
    pub store: &'s Store,
    classes: RwLock<FxHashMap<Checksum, Arc<Class>>>,
}

pub struct Class {
    pub info: ClassInfo,
    /// As in its outline.
    pub(crate) fields: Vec<(String, String)>,
    /// By signature. Empty if the store has no outline of the class.
    pub(crate) methods: FxHashMap<String, Arc<MethodCode>>,
    pub(crate) has_constructor: bool,
}

pub(crate) struct MethodCode {
    pub outline: MethodOutline,
    pub acts: FxHashMap<Place, Vec<Act>>,
    pub guards: Guards,
    ways: OnceLock<Vec<Way>>,
    effects: OnceLock<Effects>,
}

impl<'s> Code<'s> {
    pub fn new(store: &'s Store) -> Self {
        Self { store, classes: RwLock::default() }
    }

    pub fn class(&self, checksum: Checksum) -> Result<Arc<Class>> {
        if let Some(class) = self.classes.read().expect("no reader panicked").get(&checksum) {
            return Ok(class.clone());
        }
        let (info, outline) = (self.store.class(checksum)?, self.store.outline(checksum)?.unwrap_or_default());
        let methods = outline.methods.into_iter().filter_map(|outline| {
            let method = info.methods.get(outline.index as usize)?;
            Some((method.signature.clone(), Arc::new(MethodCode::new(outline, &method.blocks))))
        });
        let methods: FxHashMap<_, _> = methods.collect();
        let has_constructor = methods.keys().any(|signature| signature.starts_with("<init>"));
        let class = Arc::new(Class { methods, has_constructor, fields: outline.fields, info });
        self.classes.write().expect("no reader panicked").insert(checksum, class.clone());
        Ok(class)
    }
}

impl Class {
    /// What each line of a method does, in a form that can be compared between builds. Constants and operators are
    /// not in it.
    pub fn line_shapes(&self, signature: &str) -> FxHashMap<Place, Vec<(Discriminant<Act>, &str)>> {
        let Some(code) = self.methods.get(signature) else { return FxHashMap::default() };
        let name = |act: &Act| match *act {
            Act::ReadsLocal(local) | Act::WritesLocal(local) => &*code.outline.locals[local as usize],
            Act::ReadsField(field) | Act::WritesField(field) => &self.fields[field as usize].1,
            Act::Calls(callee) => &code.outline.callees[callee as usize],
            _ => "",
        };
        code.acts
            .iter()
            .map(|(&place, acts)| (place, acts.iter().map(|it| (discriminant(it), name(it))).collect()))
            .collect()
    }
}

impl MethodCode {
    fn new(outline: MethodOutline, blocks: &[BlockInfo]) -> Self {
        let mut acts = FxHashMap::<_, Vec<_>>::default();
        outline.parts.iter().for_each(|part| acts.entry(place_of(part, blocks)).or_default().extend(&part.acts));
        Self { guards: guards(&outline, blocks), outline, acts, ways: OnceLock::new(), effects: OnceLock::new() }
    }

    pub fn ways(&self, class: &ClassInfo) -> &[Way] {
        self.ways.get_or_init(|| ways(&self.outline, &class.methods[self.outline.index as usize].blocks))
    }

    pub fn effects(&self) -> &Effects {
        self.effects.get_or_init(|| Effects::of(&self.outline, self.outline.parts.iter()))
    }
}
