//! Adds the helpers' parts to a test.

use anyhow::Result;
use difa_model::{Profile, ProfileTypes, Setup, TestHeader};
use difa_store::Store;

const LOST: &str = "another JVM that worked for it was killed before it could save";

/// What helpers have done for one test.
#[derive(Default)]
pub struct Parts {
    /// Each one's id, and whether its inputs were noted.
    pub helpers: Vec<(u64, bool)>,
    pub is_any_lost: bool,
}

impl Parts {
    /// Saves the test, and returns why it is incomplete.
    pub fn add_to(&self, store: &Store, mut header: TestHeader, own: Profile) -> Result<Option<String>> {
        header.helpers = self.telling_helpers(store, &header.name)?;
        if self.is_any_lost {
            header.incomplete = Some(LOST.into());
        }
        Ok(store.save_with_parts(header, own)?.incomplete)
    }

    /// For a test that had been saved before its helpers turned out to be servers.
    pub fn add_late(&self, store: &Store, test: &str) -> Result<()> {
        let helpers = self.telling_helpers(store, test)?;
        Ok(store.update_header(test, |header| header.helpers.extend(helpers))?)
    }

    /// For what has turned out to be no test, and so may have been set-up for others.
    pub fn count_as_setup(&self, store: &Store, test: &str) -> Result<()> {
        for &(jvm, _) in &self.helpers {
            let names = store.part(jvm, test, ProfileTypes::NONE)?.map(|(_, part)| part.names);
            if let Some(names) = names.filter(|names| !names.methods.is_empty()) {
                store.save_setup(&[Setup::of_names(jvm, "", &names)])?;
            }
        }
        Ok(())
    }

    /// A helper of which nothing else is known would keep the test due, so it must have run something for it.
    fn telling_helpers(&self, store: &Store, test: &str) -> Result<Vec<u64>> {
        let mut telling = Vec::new();
        for &(jvm, is_watched) in &self.helpers {
            let has_run = || {
                anyhow::Ok(store.part(jvm, test, ProfileTypes::NONE)?.is_some_and(|it| !it.1.names.methods.is_empty()))
            };
            telling.extend((is_watched || has_run()?).then_some(jvm));
        }
        Ok(telling)
    }
}
