//! A test from its beginning to its profile.

use super::{Collector, Output, PROCESS_TEST};
use crate::counting::extract;
use crate::decode::outline::outline_of;
use crate::replay::execute::Executor;
use crate::replay::running_test::Test;
use difa_model::{Outcome, Served, TestHeader};
use std::time::Duration;

impl Collector {
    /// The process is no test after all: what it has run so far was set-up.
    pub(super) fn become_shared(&mut self) {
        self.is_shared = true;
        self.count_as_setup(PROCESS_TEST);
        self.end_test(PROCESS_TEST, None, Duration::ZERO);
    }

    pub(super) fn end_window(&mut self, served: Served, ends_start_up: bool, at: Duration) {
        self.is_shared = true;
        if !self.running.iter().any(|test| test.id == PROCESS_TEST) {
            self.begin_window(at);
        }
        self.end_test(PROCESS_TEST, Some(Outcome::Unknown), at);
        if let Some(Output::Test(header, profile)) = self.output.pop() {
            self.output.push(Output::Window { served, ends_start_up, header, profile });
        }
        self.begin_window(at);
    }

    fn begin_window(&mut self, at: Duration) {
        self.running.push(Test::new(PROCESS_TEST, String::new(), at, self.spare_id_tables.pop().unwrap_or_default()));
        self.note_running_tests();
    }

    pub(super) fn begin_test(&mut self, thread: u32, id: u32, name: String, at: Duration) {
        self.become_shared();
        let thread = self.threads.entry(thread).or_default();
        thread.own_tests.push(id);
        thread.scope.get_or_insert_with(|| self.program.symbols.texts.number(""));
        self.have_tests_overlapped |= !self.running.is_empty();
        self.running.push(Test::new(id, name, at, self.spare_id_tables.pop().unwrap_or_default()));
        self.note_running_tests();
    }

    pub(super) fn end_test(&mut self, id: u32, outcome: Option<Outcome>, at: Duration) {
        let Some(position) = self.running.iter().position(|test| test.id == id) else { return };
        let mut test = self.running.remove(position);
        self.note_running_tests();
        for thread in self.threads.values_mut() {
            thread.own_tests.retain(|&own| own != id);
            if thread.test == id {
                // A call that never returns, such as `System.exit`, still counts.
                if self.program.analyses.histories() && !thread.frames.is_empty() && !test.is_stopped {
                    Executor { program: &self.program, thread, test: &mut test, switches: self.switches }
                        .settle_untraced_call();
                }
                thread.switch_to_test(0);
            }
        }
        self.spare_id_tables.push(test.free_shadow_state());
        if let Some(outcome) = outcome {
            let (profile, methods) = extract::extract(&self.program, &mut test.tally, &test.histories, self.types);
            self.output_classes(&methods);
            self.output_setup();
            let header = TestHeader {
                outcome,
                duration: at.saturating_sub(test.began_at),
                recorded_at: self.session.started_at.saturating_add(at),
                jvm: self.session.jvm,
                rules_version: self.session.rules_version,
                incomplete: test.incomplete,
                untraced: self.untraced.clone(),
                identity: test.identity,
                first_failure: None,
                passed_with: Vec::new(),
                passed_earlier_in: None,
                failed_later_in: None,
                doubt: None,
                ..TestHeader::new(test.name, self.types)
            };
            self.output.push(Output::Test(Box::new(header), Box::new(profile)));
        } else if id != PROCESS_TEST {
            self.output.push(Output::Skipped(test.name));
        }
    }

    pub(super) fn exit(&mut self, at: Duration) {
        while let Some(test) = self.running.last_mut() {
            let (id, is_named) = (test.id, !test.name.is_empty());
            if id != PROCESS_TEST {
                test.mark_incomplete("the JVM exited before the test ended");
            } else if is_named {
                self.awaiting_status = Some(test.name.clone());
            }
            self.end_test(id, is_named.then_some(Outcome::Unknown), at);
        }
        self.output_setup();
    }

    fn output_setup(&mut self) {
        let (setup, methods) = self.setup.take(&self.program, self.session.jvm);
        self.output_classes(&methods);
        self.output.extend((!setup.is_empty()).then_some(Output::Setup(setup)));
    }

    fn output_classes(&mut self, methods: &[u32]) {
        let classes = methods.iter().map(|&method| self.program.methods[method as usize].class);
        for class in classes.filter(|&class| self.classes_in_output.insert(class)) {
            let class = &self.program.classes[class as usize];
            self.output.push(Output::Class(class.info.clone()));
            if self.program.analyses.slices {
                self.output.push(Output::Outline(class.info.checksum, outline_of(class)));
            }
        }
    }
}
