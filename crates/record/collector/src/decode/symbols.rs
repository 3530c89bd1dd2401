//! Numbers for names, for the life of a JVM. Things of one name have one number, whichever loader they came from.

use crate::ids::Ids;
use difa_model::Place;
use rustc_hash::FxHashMap;
use std::borrow::Borrow;
use std::hash::Hash;

pub struct Interner<T> {
    numbers: FxHashMap<T, u32>,
    items: Vec<T>,
}

impl<T> Default for Interner<T> {
    fn default() -> Self {
        Self { numbers: FxHashMap::default(), items: Vec::new() }
    }
}

impl<T: Hash + Eq + Clone> Interner<T> {
    pub fn number<Q: Hash + Eq + ToOwned<Owned = T> + ?Sized>(&mut self, item: &Q) -> u32
    where
        T: Borrow<Q>,
    {
        self.numbers.get(item).copied().unwrap_or_else(|| {
            let number = self.items.push_with_id(item.to_owned());
            self.numbers.insert(item.to_owned(), number);
            number
        })
    }

    pub fn len(&self) -> usize {
        self.items.len()
    }
}

impl<T> std::ops::Index<u32> for Interner<T> {
    type Output = T;

    fn index(&self, number: u32) -> &T {
        &self.items[number as usize]
    }
}

/// Names are numbers in [`Symbols::texts`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum VariableKey {
    Local { method: u32, name: u32 },
    Field { class: u32, name: u32, is_test_code: bool },
}

#[derive(Default)]
pub struct Symbols {
    pub texts: Interner<String>,
    /// The texts of the class's name and of the signature.
    pub methods: Interner<(u32, u32)>,
    pub blocks: Interner<(u32, u16)>,
    pub statements: Interner<(u32, Place)>,
    pub variables: Interner<VariableKey>,
}

impl Symbols {
    pub fn method(&mut self, class: &str, signature: &str) -> u32 {
        let key = (self.texts.number(class), self.texts.number(signature));
        self.methods.number(&key)
    }

    pub fn method_name(&self, method: u32) -> (&str, &str) {
        let (class, signature) = self.methods[method];
        (&self.texts[class], &self.texts[signature])
    }
}
