use super::imported::Imported;
use anyhow::Result;
use difa_model::{NamedCounts, Profile, ProfileType, ProfileTypes, Table, TestHeader};
use difa_store::{Store, StoreError};
use rayon::prelude::*;

impl Imported {
    /// Calls `on_test` once for each test.
    pub fn save(&self, store: &Store, on_test: impl Fn() + Sync) -> Result<()> {
        (0..self.test_count()).into_par_iter().try_for_each(|test| {
            on_test();
            save_test(store, self.name(test), self.features(test))
        })?;
        Ok(store.compact()?)
    }
}

/// A test that was recorded under the same name keeps what it has.
fn save_test(store: &Store, name: &str, imported: NamedCounts) -> Result<()> {
    let (mut header, profile) = match store.header(name) {
        Err(StoreError::NoSuchTest(_)) => (TestHeader::new(name, ProfileTypes::NONE), Profile::default()),
        header => (header?, store.profile(name, ProfileTypes::collectable())?),
    };
    if header.types.intersection(ProfileTypes::collectable()).is_empty() {
        header = TestHeader::new(name, ProfileTypes::NONE);
    }
    header.types = header.types.union(ProfileType::Imported.into());
    Ok(store.save_test(&header, &profile.with_table(ProfileType::Imported, Table::Named(imported)))?)
}
