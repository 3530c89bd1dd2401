//! The classes of a build, and how they inherit.

use super::body::{Body, Member};
use super::class::Class;
use anyhow::{Context, Result};
use difa_model::Checksum;
use difa_project::Files;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

#[derive(Default)]
pub struct Build {
    /// Modules and multi-release jars may each hold a class of one name.
    classes: BTreeMap<String, Vec<Class>>,
    /// By class: its direct subtypes.
    subtypes: FxHashMap<String, Vec<String>>,
    names: FxHashMap<Checksum, String>,
}

impl Build {
    /// From folders, jars and class files. If `is_strict`, a file that is no class is an error.
    pub fn read(paths: &[PathBuf], is_strict: bool) -> Result<Self> {
        let mut build = Self::default();
        for (root, path) in paths.iter().enumerate().filter(|(_, path)| is_strict || path.exists()) {
            let mut files = Files::open(path, "class")?;
            let names: Vec<_> = files.names.iter().filter(|name| name.ends_with(".class")).cloned().collect();
            let contents = names.iter().map(|name| files.read(name)).collect::<Result<Vec<_>>>()?;
            let parsed: Vec<_> = contents.into_par_iter().map(|bytes| Class::parse(bytes, root)).collect();
            for (name, class) in names.iter().zip(parsed).filter(|(_, class)| is_strict || class.is_ok()) {
                build.add(class.with_context(|| format!("cannot read {}: build it again", files.place(name)))?);
            }
        }
        Ok(build)
    }

    pub fn add(&mut self, class: Class) {
        for supertype in class.info.superclass.iter().chain(&class.info.interfaces) {
            self.subtypes.entry(supertype.clone()).or_default().push(class.info.name.clone());
        }
        self.names.insert(class.info.checksum, class.info.name.clone());
        self.classes.entry(class.info.name.clone()).or_default().push(class);
    }

    pub fn named(&self, class: &str) -> &[Class] {
        self.classes.get(class).map_or(&[], Vec::as_slice)
    }

    pub fn with_checksum(&self, checksum: Checksum) -> Option<&Class> {
        self.named(self.names.get(&checksum)?).iter().find(|class| class.info.checksum == checksum)
    }

    /// By name.
    pub fn classes(&self) -> impl Iterator<Item = &Class> {
        self.classes.values().flatten()
    }

    pub fn bodies<'a>(&'a self, class: &str, signature: &str) -> impl Iterator<Item = &'a Body> {
        self.named(class).iter().filter_map(move |class| class.body(signature))
    }

    pub fn declares(&self, class: &str, signature: &str) -> bool {
        self.named(class).iter().any(|class| class.info.method(signature).is_some())
    }

    /// The field under the name of the class that declares it. Code may name any subclass.
    pub fn declared(&self, field: &Member) -> Member {
        let declares = |class: &&str| self.named(class).iter().any(|class| class.has_field(&field.signature));
        let own = Some(field.owner.as_str()).filter(declares);
        let owner = own.or_else(|| self.ancestry(&field.owner).into_iter().find(declares)).unwrap_or(&field.owner);
        Member { owner: owner.to_owned(), signature: field.signature.clone() }
    }

    /// The class and all its supertypes, as far as the build tells them.
    pub fn ancestry<'a>(&'a self, class: &'a str) -> BTreeSet<&'a str> {
        closure(class, |class| {
            self.named(class).iter().flat_map(|class| class.info.superclass.iter().chain(&class.info.interfaces))
        })
    }

    /// The class and all its subtypes.
    pub fn descendants<'a>(&'a self, class: &'a str) -> BTreeSet<&'a str> {
        closure(class, |class| self.subtypes.get(class).into_iter().flatten())
    }
}

pub fn closure<'a, Next>(first: &'a str, next: impl Fn(&'a str) -> Next) -> BTreeSet<&'a str>
where
    Next: Iterator<Item = &'a String>,
{
    let (mut found, mut pending) = (BTreeSet::new(), vec![first]);
    while let Some(class) = pending.pop() {
        if found.insert(class) {
            pending.extend(next(class).map(String::as_str));
        }
    }
    found
}
