//! How close a test came to an edit.

use super::edit::{Edit, Kind, Line};
use super::recorded::{Jvm, Recorded};
use crate::checks::{Class, Code};
use anyhow::Result;
use difa_model::{Checksum, Names, Reader, Setup, SetupKind, TestHeader};
use rustc_hash::FxHashMap;
use std::sync::Arc;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    None,
    /// Something else in its JVM met the edit and may have kept the result, or a framework may have read it.
    Unseen,
    /// It used the class, but not the method whose declaration was edited. That edit may be why.
    BesideIt,
    /// The set-up that it relies on ran the line, read the file or used the class.
    InSetup,
    Direct,
}

impl Reach {
    /// That an edit which breaks tests can break this one.
    pub fn chance_if_failed(self) -> f64 {
        [0.0, 0.3, 0.5, 1.0, 1.0][self as usize]
    }

    /// In hundredths: that a test which passed has put the edit to the test.
    pub fn chance_if_passed(self) -> u64 {
        [0, 10, 0, 30, 100][self as usize]
    }
}

pub struct Test<'t> {
    header: &'t TestHeader,
    names: &'t Names,
    jvm: &'t Jvm,
    classes: FxHashMap<Checksum, Arc<Class>>,
}

/// The names of the set-ups that a test shares with other classes, such as a Spring context.
pub fn shared_setups(header: &TestHeader) -> impl Iterator<Item = &str> {
    header.identity.setups.iter().map(String::as_str)
}

impl<'t> Test<'t> {
    pub fn new(code: &Code, recorded: &'t Recorded, header: &'t TestHeader, names: &'t Names) -> Result<Self> {
        let classes = names.classes.iter().map(|it| Ok((it.checksum, code.class(it.checksum)?)));
        Ok(Self { header, names, jvm: recorded.jvm(header.last_jvm()), classes: classes.collect::<Result<_>>()? })
    }

    pub fn reach(&self, edit: &Edit) -> Reach {
        let of_lines = edit.lines.iter().map(|line| self.reach_of_line(line)).max();
        match &edit.kind {
            Kind::File => self.reach_of_file(edit),
            Kind::Declaration(method) => of_lines.unwrap_or_else(|| self.reach_of_declaration(edit, method.as_deref())),
            Kind::Line | Kind::RemovedLines => of_lines.unwrap_or(Reach::None),
        }
    }

    fn reach_of_line(&self, line: &Line) -> Reach {
        let has_run = self.method(line.class, &line.method).is_some_and(|method| {
            let info = self.classes[&line.class].info.method(&line.method);
            let holding = info.into_iter().flat_map(|it| &it.blocks).filter(|it| it.lines.contains(&line.number));
            let mut offsets = holding.map(|block| block.offset);
            let has_block = |offset| self.names.blocks.iter().any(|it| (it.method, it.offset) == (method, offset));
            self.names.blocks.is_empty() || offsets.any(has_block)
        });
        if has_run { Reach::Direct } else { self.reach_through_setup(line.class, Some(&line.method)) }
    }

    fn reach_of_declaration(&self, edit: &Edit, method: Option<&str>) -> Reach {
        if self.jvm.classes.get(&edit.class).is_none_or(|it| it.0 != edit.version) {
            return Reach::None;
        }
        let of_class = match self.classes.contains_key(&edit.version) {
            true => Reach::Direct,
            false if edit.is_test_code => self.reach_through_setup(edit.version, None),
            false => self.reach_through_setup(edit.version, None).max(Reach::Unseen),
        };
        match method {
            Some(method) if self.method(edit.version, method).is_some() => Reach::Direct,
            Some(method) => self.reach_through_setup(edit.version, Some(method)).max(of_class.min(Reach::BesideIt)),
            None => of_class,
        }
    }

    fn reach_of_file(&self, edit: &Edit) -> Reach {
        let file = self.jvm.files.get(&edit.site.file).filter(|it| it.states.values().any(|it| *it == edit.version));
        let reach = |reader: &Reader| match reader {
            Reader::Test(name) if *name == self.header.name => Reach::Direct,
            Reader::Setup(scope) if self.relies_on(scope) => Reach::InSetup,
            Reader::Initializer(class) if self.uses(class) => Reach::InSetup,
            _ => Reach::Unseen,
        };
        file.into_iter().flat_map(|file| &file.readers).map(reach).max().unwrap_or(Reach::None)
    }

    fn reach_through_setup(&self, class: Checksum, method: Option<&str>) -> Reach {
        let has_run =
            |setup: &&Setup| setup.methods.iter().any(|it| it.1 == class && method.is_none_or(|own| own == it.2));
        let reach = |setup: &Setup| match setup.kind {
            SetupKind::StaticInitializer if self.uses(&setup.scope) => Reach::InSetup,
            SetupKind::BetweenTests if self.relies_on(&setup.scope) => Reach::InSetup,
            SetupKind::BetweenTests => Reach::None,
            SetupKind::StaticInitializer | SetupKind::Unattributed => Reach::Unseen,
        };
        self.jvm.setups.iter().filter(has_run).map(reach).max().unwrap_or(Reach::None)
    }

    fn method(&self, class: Checksum, signature: &str) -> Option<u32> {
        let is_it = |&it: &u32| {
            self.names.class_of(it).checksum == class && self.names.methods[it as usize].signature == signature
        };
        self.classes.contains_key(&class).then(|| difa_model::numbers(&self.names.methods).find(is_it))?
    }

    fn uses(&self, class: &str) -> bool {
        self.names.classes.iter().any(|it| it.name == class)
    }

    fn relies_on(&self, scope: &str) -> bool {
        let is_around = self.header.name.split_once(scope).is_some_and(|(_, rest)| rest.starts_with(['#', '$']));
        scope.is_empty() || is_around || shared_setups(self.header).any(|it| it == scope)
    }
}
