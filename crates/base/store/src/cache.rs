//! Results that took long to work out from the tests. Nothing is lost with them, so no failure here is an error.
//!
//! A result can be updated if the tests that it was worked out from are still to be had. So for each result, the first
//! file of a test that is replaced or dropped after it is set aside, until the result is saved again.

use crate::container::{Container, Section, assemble};
use crate::files::write_atomically;
use crate::sections;
use crate::store::{CACHE, EARLIER, Store};
use difa_model::{Profile, ProfileTypes};
use serde::{Serialize, de::DeserializeOwned};
use std::time::Duration;

impl Store {
    /// Replaces whatever is cached under this name. It is only found again under `key`.
    pub fn save_in_cache(&self, name: &str, key: u128, value: &impl Serialize) {
        if self.cache_value(name, key, value) {
            let earlier = self.root.join(EARLIER).join(name);
            let _ = std::fs::remove_dir_all(&earlier);
            let _ = std::fs::create_dir_all(&earlier);
        }
    }

    /// As [`Self::save_in_cache`], for a value that needs no tests set aside. Returns whether it was saved.
    pub fn cache_value(&self, name: &str, key: u128, value: &impl Serialize) -> bool {
        let bytes = assemble(&[Section::of(&key), Section::of(value)]);
        write_atomically(&self.root.join(CACHE).join(name), &bytes).is_ok()
    }

    pub fn cached<T: DeserializeOwned>(&self, name: &str, key: u128) -> Option<T> {
        let mut file = Container::open(&self.root.join(CACHE).join(name)).ok()?;
        file.read::<u128>(0).ok().filter(|&saved| saved == key)?;
        file.read(1).ok()
    }

    /// A recording that the store had when `name` was cached, and has replaced or dropped since.
    pub fn profile_when_cached(
        &self,
        name: &str,
        test: &str,
        recorded_at: Duration,
        types: ProfileTypes,
    ) -> Option<Profile> {
        let mut file = Container::open(&self.root.join(EARLIER).join(name).join(self.entry_of(test))).ok()?;
        sections::read_header(&mut file).ok().filter(|header| header.recorded_at == recorded_at)?;
        sections::read_profile(&mut file, types).ok()
    }
}
