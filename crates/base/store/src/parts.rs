//! What each JVM ran for a test that used several. The test has the sum, and the gate holds each against its own build.

use crate::entries::Folder;
use crate::{Result, Store, sections};
use difa_model::{AWAITS_PARTS, Profile, ProfileType, ProfileTypes, TestHeader};
use xxhash_rust::xxh3::xxh3_128;

impl Store {
    /// The header names the test and the JVM.
    pub fn save_part(&self, header: &TestHeader, profile: &Profile) -> Result<()> {
        self.entries.write(Folder::Parts, &entry_of(header.jvm, &header.name), &sections::encode_test(header, profile))
    }

    /// `None` if the JVM saved none for the test.
    pub fn part(&self, jvm: u64, test: &str, types: ProfileTypes) -> Result<Option<(TestHeader, Profile)>> {
        let read = |mut file| Ok((sections::read_header(&mut file)?, sections::read_profile(&mut file, types)?));
        self.entries.open(Folder::Parts, &entry_of(jvm, test))?.map(read).transpose()
    }

    /// Saves the test with its `own` rows and the parts of its header's helpers, and returns the header as saved.
    pub fn save_with_parts(&self, mut header: TestHeader, own: Profile) -> Result<TestHeader> {
        header.incomplete.take_if(|reason| reason == AWAITS_PARTS);
        let mut parts = Vec::new();
        for &helper in &header.helpers {
            parts.extend(self.part(helper, &header.name, ProfileTypes::all())?);
        }
        for (part, _) in &parts {
            header.incomplete = header.incomplete.take().or(part.incomplete.clone());
            header.untraced.extend(part.untraced.iter().cloned());
        }
        header.untraced.sort();
        header.untraced.dedup();
        parts.push((header.clone(), own));
        parts.iter().try_for_each(|(header, profile)| self.save_part(header, &for_gate(profile)))?;
        self.save_test(&header, &Profile::joined(parts.into_iter().map(|(_, profile)| profile).collect()))?;
        Ok(header)
    }
}

fn entry_of(jvm: u64, test: &str) -> String {
    format!("{jvm:016x}-{:032x}", xxh3_128(test.as_bytes()))
}

fn for_gate(profile: &Profile) -> Profile {
    let add = |kept: Profile, kind| kept.with_table(kind, profile.table(kind).clone());
    [ProfileType::Bb, ProfileType::Bbe].into_iter().fold(Profile::new(profile.names.clone()), add)
}
