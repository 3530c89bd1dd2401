//! All the JVMs that worked for some tests, grouped by the build that each is held against.

use super::comparison::Comparison;
use super::membership::judged_jvms;
use crate::world::launched::{Launches, by_files, drop_helpers_output, helpers_of};
use crate::world::present::{Kind, Present};
use crate::world::recorded::Jvm;
use anyhow::Result;
use difa_model::TestHeader;
use difa_store::Store;

pub struct Layers<'a> {
    present: &'a Present,
    /// The tests' own JVMs that `present` speaks for.
    own: Vec<Jvm>,
    launches: Vec<Launches>,
    /// The helpers again, for classes that the user has named: their jars may not have been made anew.
    helpers_by_code: Vec<Jvm>,
}

impl<'a> Layers<'a> {
    pub fn read(store: &Store, headers: &[&TestHeader], present: &'a Present) -> Result<Self> {
        let (mut own, mut launched) = match present.kind {
            Kind::OfCommand { .. } => (Vec::new(), Jvm::read_notes(store, headers, 0..headers.len())?),
            _ => (judged_jvms(store, headers, present)?, Vec::new()),
        };
        launched.extend(helpers_of(store, headers, if own.is_empty() { &launched } else { &own })?);
        own.iter_mut().for_each(|jvm| drop_helpers_output(jvm, &launched));
        let launches = by_files(store, headers, launched, present)?;
        let helpers = launches.iter().flat_map(|it| &it.jvms).filter(|_| present.kind == Kind::Named);
        let by_code = |jvm: &Jvm| Jvm { surroundings: None, ..jvm.clone() }.with_methods(store, headers, true);
        Ok(Self { present, own, helpers_by_code: helpers.map(by_code).collect::<Result<_>>()?, launches })
    }

    /// One for each test.
    pub fn own_jvms(&self) -> impl Iterator<Item = &Jvm> {
        self.own.iter().chain(self.launches.iter().flat_map(|it| &it.jvms).filter(|jvm| !jvm.is_helper))
    }

    /// The first is that of the tests' own JVMs, unless those are launched ones.
    pub fn compare(&self, store: &Store) -> Result<Vec<Comparison<'_>>> {
        let own = (!self.own.is_empty()).then_some((&self.own, self.present));
        let layers = own.into_iter().chain(self.launches.iter().map(|it| (&it.jvms, &it.present)));
        let mut all =
            layers.map(|(jvms, present)| Comparison::new(store, jvms, present)).collect::<Result<Vec<_>>>()?;
        // The named classes need not be any of theirs.
        all.extend(Comparison::new(store, &self.helpers_by_code, self.present).ok().filter(|it| !it.jvms.is_empty()));
        Ok(all)
    }
}
