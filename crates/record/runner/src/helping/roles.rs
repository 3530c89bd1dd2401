//! Finds out which of a command's JVMs run tests and which help them, and keeps the two in step.

use crate::helping::driver::Driver;
use crate::helping::joining::Parts;
use crate::helping::processes::Process;
use crate::helping::setting::Setting;
use crate::helping::windows::Windows;
use anyhow::Result;
use difa_model::{AWAITS_PARTS, Input, Note, Outcome, Profile, ProfileTypes, Read, Reader, Served, TestHeader};
use difa_protocol::{AgentOptions, FileTimes, Hello, Origin, ProcessPlan, ProcessStart, WindowChange};
use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

/// These stand for the number of a connection, where tests have no JVM of their own.
pub const DRIVER: usize = usize::MAX;
pub const ITEMS: usize = usize::MAX - 1;

pub struct Roles<'a> {
    pub setting: &'a Setting,
    /// Those of the command's own JVMs.
    pub options: AgentOptions,
    /// `None` unless the command runs items.
    item_times: Option<FileTimes>,
    pub driver: Driver,
    jvms: BTreeMap<usize, Jvm>,
    windows: Windows,
    /// By their numbers.
    processes: Vec<Process>,
    saved_tests: HashSet<String>,
}

struct Jvm {
    hello: Hello,
    role: Role,
    /// `None` unless its inputs are noted.
    class_path: Option<Vec<PathBuf>>,
    is_traced: bool,
    listens: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    /// It may be a test as a whole.
    Unknown,
    Host,
    Helper,
    Ended,
}

impl<'a> Roles<'a> {
    pub fn new(setting: &'a Setting, options: AgentOptions, item_times: Option<FileTimes>, driver: Driver) -> Self {
        let (jvms, windows, processes, saved_tests) = Default::default();
        Self { setting, options, item_times, driver, jvms, windows, processes, saved_tests }
    }

    pub fn is_for_items(&self) -> bool {
        self.item_times.is_some()
    }

    /// Noting inputs delays a JVM's start, so it is done only where they may be wanted.
    pub fn welcome(&mut self, number: usize, hello: Hello) -> Option<Origin> {
        let times = match self.process_mut(hello.process).map(|process| process.add_jvm(hello.jvm)) {
            Some(times) => Some(times).filter(|_| self.notes_inputs()),
            None if hello.is_tool => None,
            None if self.is_for_items() => self.item_times.clone().filter(|_| self.setting.is_for_gate),
            None if self.setting.is_for_gate || self.setting.project.is_some() => {
                self.driver.times().or(Some(FileTimes::since(std::time::SystemTime::now())))
            }
            None => None,
        };
        self.jvms
            .insert(number, Jvm { hello, role: Role::Unknown, class_path: None, is_traced: false, listens: false });
        times.map(|times| self.setting.origin(times))
    }

    pub fn is_helper(&self, number: usize) -> bool {
        self.jvms.get(&number).is_some_and(|jvm| jvm.role == Role::Helper)
    }

    pub fn note_ready(&mut self, number: usize, class_path: Option<Vec<PathBuf>>) {
        let Some(jvm) = self.jvms.get_mut(&number) else { return };
        let (is_first, process) = (jvm.class_path.is_none() && jvm.role == Role::Unknown, jvm.hello.process);
        jvm.class_path = class_path;
        let Some(process) = self.process_mut(process).filter(|_| is_first) else { return };
        let (host, Served { mut tests, setups }) = (process.owner.0, process.starters.clone());
        let running = self.windows.running_tests();
        tests.retain(|test| running.contains(test));
        if tests.is_empty() {
            tests = if setups.is_empty() { running } else { self.windows.tests_of(host) };
        }
        self.make_helper(number, tests, !setups.is_empty(), Some(host));
    }

    pub fn note_traced(&mut self, number: usize) {
        self.jvms.get_mut(&number).into_iter().for_each(|jvm| jvm.is_traced = true);
        self.adopt_servers();
    }

    pub fn note_listening(&mut self, number: usize) {
        self.jvms.get_mut(&number).into_iter().for_each(|jvm| jvm.listens = true);
        self.adopt_servers();
    }

    /// For a JVM that would be a test by a name that another has. Returns whether it helps that one.
    pub fn adopt_for_item(&mut self, number: usize) -> bool {
        let item = self.windows.tests_of(ITEMS);
        let is_running = !item.is_empty();
        is_running.then(|| self.make_helper(number, item, false, None)).is_some()
    }

    pub fn note_saved_window(&mut self, number: usize, is_whole: bool, is_last: bool) {
        self.windows.note_saved(number, is_whole, is_last);
    }

    /// Returns what a helper's last window counts for. It is too late for any other JVM to become one.
    pub fn note_exit(&mut self, number: usize) -> Option<Served> {
        let unknown = self.jvms.get_mut(&number).filter(|jvm| jvm.role == Role::Unknown);
        unknown.into_iter().for_each(|jvm| jvm.role = Role::Ended);
        self.windows.present(number).cloned()
    }

    pub fn note_end(&mut self, number: usize) -> Result<()> {
        self.note_exit(number);
        self.windows.lose(number);
        self.windows.end_host(number);
        self.close_processes(|process| process.owner.0 == number)
    }

    pub fn begin_test(&mut self, host: usize, test: String, setups: Vec<String>) -> Result<()> {
        self.make_host(host);
        self.adopt_servers_for(true);
        self.saved_tests.remove(&test);
        self.windows.begin_test(host, test, setups);
        let is_of_helper =
            |process: &Process| self.is_helper(process.owner.0) && !self.windows.is_starting(process.owner.0);
        let is_over =
            |it: &Process| it.starters.tests.is_empty() && !it.may_wait() && (it.owner.0 == host || is_of_helper(it));
        let over: Vec<_> = self.processes.iter().map(|it| it.is_open() && is_over(it)).collect();
        let mut over = over.into_iter();
        self.close_processes(|_| over.next().unwrap_or_default())
    }

    pub fn set_setups(&mut self, host: usize, setups: Vec<String>) {
        self.make_host(host);
        self.windows.set_setups(host, setups);
    }

    pub fn end_test(&mut self, host: usize, test: &str, setups: Vec<String>) -> Result<()> {
        self.windows.end_test(host, test, setups);
        let running = self.windows.running_tests();
        self.close_processes(|Process { starters: Served { tests, .. }, .. }| {
            !tests.is_empty() && !tests.iter().any(|test| running.contains(test))
        })
    }

    pub fn start_process(&mut self, owner: usize, start: ProcessStart) -> ProcessPlan {
        let mut starters = match self.windows.present(owner) {
            // It may come to serve others, who would then depend on the process too.
            Some(served) if self.windows.is_starting(owner) => Served { setups: vec![String::new()], ..served.clone() },
            Some(served) => served.clone(),
            None if start.tests.is_empty() => Served { tests: self.windows.tests_of(ITEMS), setups: Vec::new() },
            None => Served { tests: start.tests.clone(), setups: Vec::new() },
        };
        if starters.tests.is_empty() || !starters.setups.is_empty() {
            starters.setups = vec![String::new()];
        }
        let (number, id) = (self.processes.len() as u64, self.jvms.get(&owner).map_or(0, |jvm| jvm.hello.jvm));
        let (process, plan) =
            Process::plan(self.setting, (number, &self.options), (owner, id), (start, starters), self.notes_inputs());
        self.processes.push(process);
        plan
    }

    pub fn take_changes(&mut self) -> Vec<(usize, WindowChange)> {
        std::mem::take(&mut self.windows.changes)
    }

    /// The helpers for which tests must wait.
    pub fn behind(&self) -> Vec<usize> {
        self.windows.behind()
    }

    pub fn give_up_on(&mut self, helper: usize) {
        self.windows.lose(helper);
    }

    pub fn has_parts(&self, test: &str) -> bool {
        self.windows.work.contains_key(test)
    }

    /// For a test that has just been saved. Brings `incomplete` up to date.
    pub fn add_parts(&mut self, test: &str, incomplete: &mut Option<String>) -> Result<()> {
        if self.saved_tests.insert(test.to_owned())
            && let Some((parts, store)) = self.take_parts(test).zip(self.setting.store.as_ref())
        {
            *incomplete = parts.add_to(store, store.header(test)?, store.profile(test, ProfileTypes::all())?)?;
        }
        incomplete.take_if(|reason| reason == AWAITS_PARTS);
        Ok(())
    }

    pub fn note_skipped(&mut self, test: &str) -> Result<()> {
        let parts = self.take_parts(test).zip(self.setting.store.as_ref());
        parts.map_or(Ok(()), |(parts, store)| parts.count_as_setup(store, test))
    }

    /// Once its helpers have saved their parts. Returns why it is incomplete.
    pub fn save_drivers_test(
        &mut self,
        test: &str,
        outcome: Outcome,
        incomplete: Option<&str>,
    ) -> Result<Option<String>> {
        let duration = self.end_drivers_test(test)?;
        let mut parts = self.take_parts(test).unwrap_or_default();
        // What has run between its tests may have prepared anything for them.
        let earlier = self.windows.only_for_setup.iter().map(|number| &self.jvms[number]);
        parts.helpers.extend(earlier.map(|jvm| (jvm.hello.jvm, jvm.class_path.is_some())));
        self.saved_tests.insert(test.to_owned());
        let header = TestHeader::new(test, self.options.profile);
        let header =
            TestHeader { jvm: self.driver.id, outcome, duration, incomplete: incomplete.map(str::to_owned), ..header };
        match &self.setting.store {
            Some(store) => parts.add_to(store, header, Profile::default()),
            None => Ok(header.incomplete),
        }
    }

    pub fn end_drivers_test(&mut self, test: &str) -> Result<std::time::Duration> {
        self.driver.end(self.setting, test, &class_paths(&self.jvms, false))
    }

    /// Those of the JVMs whose classes are compared. In an item's command, that is also the JVM that has its name.
    pub fn class_paths(&self) -> Vec<&PathBuf> {
        class_paths(&self.jvms, self.is_for_items())
    }

    /// For the command's end.
    pub fn finish(&mut self) -> Result<()> {
        self.close_processes(|_| true)?;
        let Some(store) = &self.setting.store else { return Ok(()) };
        for test in Vec::from_iter(self.windows.work.keys().filter(|it| self.saved_tests.contains(*it)).cloned()) {
            self.take_parts(&test).unwrap_or_default().add_late(store, &test)?;
        }
        let (mut whole, times) = (Vec::new(), FileTimes::since(self.setting.began));
        for Jvm { hello, .. } in std::mem::take(&mut self.windows.whole).iter().map(|number| &self.jvms[number]) {
            // The command has started it, in a way that is not seen.
            if hello.process.is_none() {
                let reads = self.setting.scripts.with_state(Input::Environment, &times).into_iter();
                let reads = reads.chain([self.setting.command_read()]).map(|it| Read::by(Reader::EVERY_TEST, it));
                store.save_note(hello.jvm, &Note::Reads(reads.collect()))?;
            }
            whole.push(hello.jvm);
        }
        let has_driver = self.driver.finish(self.setting, &whole, &class_paths(&self.jvms, false))?;
        whole.extend(has_driver.then_some(self.driver.id));
        Ok(store.seal_all(&whole)?)
    }

    pub fn adopt_servers(&mut self) {
        self.adopt_servers_for(!self.windows.running_tests().is_empty());
    }

    /// Every JVM under a driver works for it. Other tests have JVMs beside them that do not, such as a tool that has
    /// started them, so there a helper must be a server.
    fn adopt_servers_for(&mut self, has_tests: bool) {
        let has_host =
            |parent| self.jvms.values().any(|jvm| jvm.role == Role::Host && jvm.hello.parent == Some(parent));
        let is_server = |jvm: &Jvm| {
            let is_beside_hosts = !self.is_for_items() && (self.setting.project.is_some() || !has_host(jvm.hello.pid));
            has_tests && jvm.listens && is_beside_hosts
        };
        let is_new = |jvm: &Jvm| jvm.role == Role::Unknown && jvm.is_traced && jvm.hello.process.is_none();
        let new = self.jvms.iter().filter(|(_, jvm)| is_new(jvm) && (self.driver.has_spoken || is_server(jvm)));
        for number in Vec::from_iter(new.map(|(&number, _)| number)) {
            self.make_helper(number, self.windows.running_tests(), false, None);
        }
    }

    fn make_helper(&mut self, number: usize, tests: Vec<String>, is_setup: bool, host: Option<usize>) {
        let setups = Vec::from_iter((is_setup || tests.is_empty()).then(String::new));
        self.windows.add(number, Served { tests, setups }, host);
        self.jvms.get_mut(&number).into_iter().for_each(|jvm| jvm.role = Role::Helper);
    }

    fn make_host(&mut self, number: usize) {
        if let Some(jvm) = self.jvms.get_mut(&number).filter(|jvm| jvm.role != Role::Host) {
            jvm.role = Role::Host;
            self.windows.dismiss(number);
            // The program marks its own tests, so the item is none.
            if jvm.hello.process.is_none() {
                self.windows.end_host(ITEMS);
            }
        }
    }

    fn notes_inputs(&self) -> bool {
        self.setting.store.is_some() && (self.setting.is_for_gate || !self.is_for_items())
    }

    fn process_mut(&mut self, number: Option<u64>) -> Option<&mut Process> {
        self.processes.get_mut(usize::try_from(number?).ok()?)
    }

    fn close_processes(&mut self, mut is_over: impl FnMut(&Process) -> bool) -> Result<()> {
        let is_for_items = self.is_for_items();
        for (number, process) in (0..).zip(&mut self.processes) {
            if is_over(process) && process.is_open() {
                process.close(self.setting, number, &class_paths(&self.jvms, is_for_items))?;
            }
        }
        Ok(())
    }

    fn take_parts(&mut self, test: &str) -> Option<Parts> {
        let work = self.windows.work.remove(test)?;
        let helpers = work.helpers.iter().map(|number| &self.jvms[number]);
        Some(Parts {
            helpers: helpers.map(|jvm| (jvm.hello.jvm, jvm.class_path.is_some())).collect(),
            is_any_lost: work.lost.iter().any(|number| self.jvms[number].is_traced),
        })
    }
}

fn class_paths(jvms: &BTreeMap<usize, Jvm>, takes_traced: bool) -> Vec<&PathBuf> {
    let is_compared = |jvm: &&Jvm| matches!(jvm.role, Role::Host | Role::Helper) || takes_traced && jvm.is_traced;
    let entries: HashSet<_> =
        jvms.values().filter(is_compared).flat_map(|jvm| jvm.class_path.iter().flatten()).collect();
    Vec::from_iter(entries)
}
