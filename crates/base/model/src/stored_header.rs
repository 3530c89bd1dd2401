//! A test's header as a store holds it. What later releases add lies in properties, which older stores simply lack.

use crate::{Checksum, Failure, Identity, Outcome, ProfileTypes, TestHeader, UntracedMethod};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::time::Duration;

const MESSAGE: &str = "failure";
const TRACE: &str = "trace";
const PASSED_WITH: &str = "passedWith";
const PASSED_IN: &str = "passedIn";
const FAILED_IN: &str = "failedIn";
const DOUBT: &str = "doubt";
const TIED_FILES: &str = "tiedFiles";
const HELPER: &str = "helper";

#[derive(Serialize, Deserialize)]
struct StoredHeader {
    name: String,
    outcome: Outcome,
    duration: Duration,
    types: ProfileTypes,
    rules_version: u32,
    recorded_at: Duration,
    jvm: u64,
    incomplete: Option<String>,
    untraced: Vec<UntracedMethod>,
    properties: Vec<(String, String)>,
}

impl Serialize for TestHeader {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        StoredHeader::from(self.clone()).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for TestHeader {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        StoredHeader::deserialize(deserializer).map(Self::from)
    }
}

impl From<TestHeader> for StoredHeader {
    fn from(header: TestHeader) -> Self {
        let TestHeader {
            name, outcome, duration, types, rules_version, recorded_at, jvm, incomplete, untraced, ..
        } = header;
        let mut properties = header.identity.into_properties();
        if let Some(Failure { message, trace }) = header.first_failure {
            properties.extend([(MESSAGE.into(), message), (TRACE.into(), trace)]);
        }
        let builds: String =
            header.passed_with.iter().map(|(class, build)| format!("{build:016x} {class}\n")).collect();
        properties.extend((!builds.is_empty()).then(|| (PASSED_WITH.into(), builds)));
        properties.extend(header.passed_earlier_in.map(|jvm| (PASSED_IN.into(), format!("{jvm:016x}"))));
        properties.extend(header.failed_later_in.map(|jvm| (FAILED_IN.into(), format!("{jvm:016x}"))));
        properties.extend(header.doubt.map(|doubt| (DOUBT.into(), doubt)));
        properties.extend(header.tied_files.iter().map(|state| (TIED_FILES.into(), format!("{state:016x}"))));
        properties.extend(header.helpers.iter().map(|jvm| (HELPER.into(), format!("{jvm:016x}"))));
        Self { name, outcome, duration, types, rules_version, recorded_at, jvm, incomplete, untraced, properties }
    }
}

impl From<StoredHeader> for TestHeader {
    fn from(stored: StoredHeader) -> Self {
        let property = |key: &str| stored.properties.iter().find(|it| it.0 == key).map(|it| it.1.clone());
        let mut identity = Identity::default();
        stored.properties.iter().for_each(|(key, value)| identity.set(key, value));
        let build = |line: &str| {
            let (checksum, class) = line.split_once(' ')?;
            Some((class.to_owned(), Checksum::from_str_radix(checksum, 16).ok()?))
        };
        let numbers = |key: &str| {
            let values = stored.properties.iter().filter(|it| it.0 == key);
            values.filter_map(|it| u64::from_str_radix(&it.1, 16).ok()).collect()
        };
        Self {
            tied_files: numbers(TIED_FILES),
            helpers: numbers(HELPER),
            first_failure: property(MESSAGE)
                .map(|message| Failure { message, trace: property(TRACE).unwrap_or_default() }),
            passed_with: property(PASSED_WITH).unwrap_or_default().lines().filter_map(build).collect(),
            passed_earlier_in: property(PASSED_IN).and_then(|jvm| u64::from_str_radix(&jvm, 16).ok()),
            failed_later_in: property(FAILED_IN).and_then(|jvm| u64::from_str_radix(&jvm, 16).ok()),
            doubt: property(DOUBT),
            identity,
            name: stored.name,
            outcome: stored.outcome,
            duration: stored.duration,
            types: stored.types,
            rules_version: stored.rules_version,
            recorded_at: stored.recorded_at,
            jvm: stored.jvm,
            incomplete: stored.incomplete,
            untraced: stored.untraced,
        }
    }
}
