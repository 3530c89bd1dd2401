//! The project as it is now, which each recording is held against.

use super::build::Build;
use super::test_methods::tests_of;
use crate::rules::Rules;
use anyhow::{Result, ensure};
use difa_model::{Checksum, ClassRoot, Surroundings};
use difa_project::Layout;
use difa_project::{Places, TestJvm};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub struct Present {
    pub(crate) build: Build,
    /// The build's folders and jars, absolute.
    pub(crate) roots: Vec<PathBuf>,
    project: PathBuf,
    /// The JVM that is about to run the tests, and its jars. Without one, its jars and properties can only be guessed at.
    pub(crate) jvm: Option<(TestJvm, Vec<(String, Checksum)>)>,
    /// It is known without a JVM that it would be given what the recorded ones were.
    pub(crate) is_launched_alike: bool,
    pub(crate) kind: Kind,
    /// The signature of the command that is to run the tests, if that is known.
    pub(crate) command: Option<String>,
    pub(crate) rules: Arc<Rules>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    /// Of classes that the user has named.
    Named,
    /// Of what a test JVM has or would have.
    OfTestJvm,
    /// Of no classes: items and a driver's tests each have JVMs of their own.
    OfCommand { may_have_new_tests: bool },
    /// Of the files that launched JVMs were started with.
    OfLaunches,
}

/// Where the things that one JVM was given are now.
pub struct View {
    pub places: Places,
    /// By root of the JVM: the root of the build that has taken its place.
    pub successors: Vec<Option<usize>>,
}

impl Present {
    /// Of folders, jars and class files, for the project that `here` lies in.
    pub fn of_classes(here: &Path, classes: &[PathBuf], rules: Arc<Rules>) -> Result<Self> {
        let build = Build::read(classes, true)?;
        let first = classes.first().map(|path| path.display().to_string()).unwrap_or_default();
        ensure!(
            build.classes().next().is_some(),
            "there are no classes in {first}: compile first, or name other --classes"
        );
        let roots = classes.iter().map(dunce::canonicalize).collect::<Result<_, _>>()?;
        Ok(Self {
            build,
            roots,
            project: Layout::root_around(&dunce::canonicalize(here)?).to_owned(),
            jvm: None,
            is_launched_alike: false,
            kind: Kind::Named,
            command: None,
            rules,
        })
    }

    /// For items, or a driver's tests. Unless the caller knows better, a test that the store lacks may run among them.
    pub fn of_command(here: &Path, may_have_new_tests: bool, rules: Arc<Rules>) -> Result<Self> {
        let project = Layout::root_around(&dunce::canonicalize(here)?).to_owned();
        Ok(Self { kind: Kind::OfCommand { may_have_new_tests }, ..Self::of_roots(project, Vec::new(), rules)? })
    }

    /// Says which command is to run the tests, by its signature.
    pub fn under(self, command: &str) -> Self {
        Self { command: Some(command.to_owned()), ..self }
    }

    /// `roots` are paths from the project's root.
    pub(crate) fn of_launches(&self, roots: &[String]) -> Result<Self> {
        let roots = roots.iter().map(|root| self.project.join(root)).collect();
        let present = Self::of_roots(self.project.clone(), roots, self.rules.clone())?;
        Ok(Self { is_launched_alike: false, kind: Kind::OfLaunches, command: self.command.clone(), ..present })
    }

    pub(crate) fn has_file(&self, name: &str) -> bool {
        self.project.join(name).exists()
    }

    /// From what `Inputs.describeJvm` says in a JVM that is about to run tests.
    pub fn of_jvm(description: &str, rules: Arc<Rules>) -> Result<Self> {
        let jvm = TestJvm::parse(description);
        let dependencies = difa_project::dependencies(&jvm);
        let (roots, project) = (jvm.roots.clone(), jvm.places.root.clone());
        Ok(Self {
            build: Build::read(&roots, false)?,
            roots,
            project,
            jvm: Some((jvm, dependencies)),
            is_launched_alike: false,
            kind: Kind::OfTestJvm,
            command: None,
            rules,
        })
    }

    /// For a JVM that need not start, as a proof shows that only the files under `roots` can differ.
    pub(crate) fn of_roots(project: PathBuf, roots: Vec<PathBuf>, rules: Arc<Rules>) -> Result<Self> {
        let (build, kind) = (Build::read(&roots, false)?, Kind::OfTestJvm);
        Ok(Self { build, roots, project, jvm: None, is_launched_alike: true, kind, command: None, rules })
    }

    /// The top-level classes that have tests, each with how many methods those are.
    pub fn test_classes(&self) -> BTreeMap<String, usize> {
        let mut classes = BTreeMap::new();
        for class in self.build.classes() {
            let top_level = class.info.name.split('$').next().unwrap_or_default();
            *classes.entry(top_level.to_owned()).or_default() += tests_of(class, &self.build).len();
        }
        classes.retain(|_, tests| *tests > 0);
        classes
    }

    pub(crate) fn view_of(&self, old: &Surroundings) -> View {
        let root = self.project_of(old);
        let successors: Vec<_> = old.roots.iter().map(|it| self.successor_of(it, &root)).collect();
        let folders = match &self.jvm {
            Some((jvm, _)) => jvm.places.folders.clone(),
            None => {
                let now = |(old, new): (&ClassRoot, &Option<usize>)| {
                    new.map_or(root.join(&old.path), |it| self.roots[it].clone())
                };
                old.roots.iter().zip(&successors).filter(|(old, _)| !old.is_archive()).map(now).collect()
            }
        };
        let jars =
            successors.iter().flatten().map(|&it| self.roots[it].clone()).filter(|root| root.is_file()).collect();
        View { places: Places { root, folders, jars, ..Places::default() }, successors }
    }

    /// Classes that are named from outside their project show where it is.
    fn project_of(&self, old: &Surroundings) -> PathBuf {
        let paths = || old.roots.iter().map(|root| Path::new(&root.path)).filter(|path| path.is_relative());
        let above = |root: &PathBuf| {
            let path = paths().find(|path| root.ends_with(path))?;
            root.ancestors().nth(path.components().count()).map(Path::to_owned)
        };
        let is_here =
            self.jvm.is_some() || self.kind == Kind::OfLaunches || paths().any(|path| self.project.join(path).exists());
        self.roots.iter().find_map(above).filter(|_| !is_here).unwrap_or_else(|| self.project.clone())
    }

    /// The one in the same place, or else the one with most of its classes.
    fn successor_of(&self, old: &ClassRoot, project: &Path) -> Option<usize> {
        self.roots.iter().position(|root| *root == project.join(&old.path)).or_else(|| {
            let mut shared = BTreeMap::<usize, usize>::new();
            for class in old.classes.iter().flat_map(|(name, _)| self.build.named(name)) {
                *shared.entry(class.root).or_default() += 1;
            }
            shared.into_iter().max_by_key(|&(_, count)| count).map(|(root, _)| root)
        })
    }
}
