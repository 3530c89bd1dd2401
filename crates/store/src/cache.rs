//! Results that took long to work out from the tests. Nothing is lost with them, so no failure here is an error.

use crate::container::{Container, Section, assemble};
use crate::{Store, write_atomically};
use serde::{Serialize, de::DeserializeOwned};

const CACHE: &str = "cache";

impl Store {
    /// Replaces whatever is cached under this name. `key` stands for all that the value was worked out from.
    pub fn save_in_cache(&self, name: &str, key: u128, value: &impl Serialize) {
        let bytes = assemble(&[Section::of(&key), Section::of(value)]);
        let _ = write_atomically(&self.root.join(CACHE).join(name), &bytes);
    }

    pub fn cached<T: DeserializeOwned>(&self, name: &str, key: u128) -> Option<T> {
        let mut file = Container::open(&self.root.join(CACHE).join(name)).ok()?;
        file.read::<u128>(0).ok().filter(|&saved| saved == key)?;
        file.read(1).ok()
    }
}
