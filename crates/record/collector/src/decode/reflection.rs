//! The fields that the JVM names at run time, and the handles that stand for them.
//!
//! Handles are mostly made in static initialisers, so what they stand for lasts for the JVM.

use crate::decode::compile::resolve_field;
use crate::decode::hierarchy::Hierarchy;
use crate::decode::symbols::Symbols;
use difa_trace::event;
use rustc_hash::FxHashMap;

/// A field of a traced class.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Field {
    pub slot: u32,
    pub variable: u32,
    pub is_static: bool,
}

#[derive(Clone, Copy)]
pub struct Handle {
    pub field: Field,
    pub reads: bool,
    pub writes: bool,
}

#[derive(Default)]
pub struct Reflection {
    /// The names of traced classes, by their hash.
    classes: FxHashMap<u32, String>,
    /// By the loader of the code that is running, and the hashes of the class and the name.
    fields: FxHashMap<(u32, [u32; 2]), Option<Field>>,
    /// By object id.
    pub handles: FxHashMap<u32, Handle>,
    /// Those that `Unsafe` can reach.
    pub with_offsets: Vec<Field>,
}

/// As a notice gives `String.hashCode`.
fn java_hash(text: &str) -> u32 {
    text.encode_utf16().fold(0u32, |hash, unit| hash.wrapping_mul(31).wrapping_add(unit.into())) & !event::OPERAND
}

impl Reflection {
    pub fn add_class(&mut self, name: &str) {
        self.classes.insert(java_hash(name), name.to_owned());
    }

    pub fn drop_dead(&mut self, ids: &[u32]) {
        if !self.handles.is_empty() {
            ids.iter().for_each(|id| _ = self.handles.remove(id));
        }
    }

    /// The class may have inherited the field.
    pub fn field(
        &mut self,
        hierarchy: &mut Hierarchy,
        symbols: &mut Symbols,
        loader: u32,
        hashes @ [class, name]: [u32; 2],
    ) -> Option<Field> {
        let class = self.classes.get(&class)?;
        *self.fields.entry((loader, hashes)).or_insert_with(|| {
            let (field, is_static) = hierarchy.field_where(loader, class, |own| java_hash(own) == name)?;
            let (slot, variable) = resolve_field(hierarchy, symbols, loader, &field, is_static);
            Some(Field { slot, variable, is_static })
        })
    }
}
