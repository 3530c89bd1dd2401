//! The classes that a JVM loads and that no comparison of its profiles would cover.

use difa_model::{Input, Surroundings};
use difa_project::{path_of_location, resolved};
use rustc_hash::FxHashSet;
use std::collections::BTreeSet;
use std::path::PathBuf;

const OF_LATE_FOLDER: &str = "loads classes from a folder that is not on its class path";

#[derive(Default)]
pub struct LoadedClasses {
    /// Since they were last taken.
    untraced: Vec<String>,
    folders: BTreeSet<PathBuf>,
    locations: FxHashSet<String>,
    /// Those in the roots. `None` until the JVM is described.
    own: Option<FxHashSet<String>>,
}

impl LoadedClasses {
    /// `location` is the path of a URL.
    pub fn add(&mut self, class: &str, location: &str, is_traced: bool) {
        self.untraced.extend((!is_traced).then(|| class.to_owned()));
        if location.starts_with('/') && location.ends_with('/') && !self.locations.contains(location) {
            self.locations.insert(location.to_owned());
            self.folders.insert(resolved(&path_of_location(location)));
        }
    }

    /// Those that classes have come from since the last call.
    pub fn take_folders(&mut self) -> BTreeSet<PathBuf> {
        std::mem::take(&mut self.folders)
    }

    pub fn set_surroundings(&mut self, surroundings: &Surroundings) {
        self.own = Some(surroundings.roots.iter().flat_map(|root| &root.classes).map(|it| it.0.clone()).collect());
    }

    /// What every test of the JVM depends on, as no profile shows who runs these classes. `launched_with` has the roots
    /// of a launched JVM.
    pub fn take_inputs(&mut self, launched_with: Option<&[PathBuf]>) -> Vec<Input> {
        let Some(own) = &self.own else { return Vec::new() };
        let mut inputs: Vec<_> = self.untraced.drain(..).filter(|it| own.contains(it)).map(Input::Class).collect();
        let has_late_folder =
            launched_with.is_some_and(|roots| self.take_folders().iter().any(|it| !roots.contains(it)));
        inputs.extend(has_late_folder.then(|| Input::Unseen(OF_LATE_FOLDER.into())));
        inputs
    }
}
