//! Saves a helper's windows: as parts of the tests that they served, and as set-up.

use difa_model::{Checksum, Profile, ProfileTypes, Served, Setup, SetupKind, TestHeader};
use difa_store::{Result, Store};
use rustc_hash::FxHashSet;
use std::collections::BTreeSet;

type MethodName = (String, Checksum, String);

#[derive(Default)]
pub struct Parts {
    /// Those of the window before, whose parts go on.
    last_tests: Vec<String>,
    ran: BTreeSet<MethodName>,
    /// Each with its scope.
    saved: FxHashSet<(String, MethodName)>,
}

impl Parts {
    pub fn save(
        &mut self,
        store: &Store,
        (served, ends_start_up): (Served, bool),
        header: &TestHeader,
        profile: &Profile,
    ) -> Result<()> {
        let mut setups: Vec<_> =
            served.setups.iter().map(|it| Setup::of_names(header.jvm, it, &profile.names)).collect();
        for test in &served.tests {
            let mut header = TestHeader { name: test.clone(), ..header.clone() };
            let mut pieces = Vec::new();
            match store.part(header.jvm, test, ProfileTypes::all())? {
                Some((earlier, piece)) if self.last_tests.contains(test) => {
                    header.incomplete = earlier.incomplete.or(header.incomplete);
                    pieces.push(piece);
                }
                // A suite may run the test again with other parameters.
                Some((_, earlier)) => setups.push(Setup::of_names(header.jvm, test, &earlier.names)),
                None => {}
            }
            pieces.push(profile.clone());
            store.save_part(&header, &Profile::joined(pieces))?;
        }
        self.last_tests = served.tests;
        self.ran.extend(Setup::of_names(header.jvm, "", &profile.names).methods);
        if ends_start_up {
            let methods = self.ran.iter().cloned().collect();
            setups.push(Setup { jvm: header.jvm, kind: SetupKind::BetweenTests, scope: String::new(), methods });
        }
        for Setup { scope, methods, .. } in &mut setups {
            methods.retain(|method| self.saved.insert((scope.clone(), method.clone())));
        }
        setups.retain(|setup| !setup.methods.is_empty());
        if setups.is_empty() { Ok(()) } else { store.save_setup(&setups) }
    }
}
