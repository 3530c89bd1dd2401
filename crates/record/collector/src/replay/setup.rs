//! The methods that run in a shared JVM but in no test's profile.

use crate::decode::program::Program;
use crate::replay::thread::Thread;
use difa_model::{Setup, SetupKind};
use rustc_hash::FxHashSet;
use std::collections::BTreeMap;

/// The kind, and the text of the scope.
type SetupKey = (SetupKind, Option<u32>);

#[derive(Default)]
pub struct SetupLog {
    seen: FxHashSet<(SetupKey, u32)>,
    unreported: BTreeMap<SetupKey, Vec<u32>>,
    /// Whether tests are running, so that a thread with no test and no scope is doing work for one of them.
    pub has_running_tests: bool,
}

impl SetupLog {
    /// Notes the entry of `method`, which is already on the thread's stack.
    pub fn note(&mut self, program: &Program, thread: &Thread, method: u32) {
        if thread.initializers == 0 {
            self.note_outside_initializers(thread, method);
        }
        // What an inner initialiser computes may end up in any of the outer ones' fields.
        for frame in thread.frames.iter().rev().filter(|frame| frame.is_initializer).take(thread.initializers as usize)
        {
            let class = program.symbols.methods[program.methods[frame.method as usize].name].0;
            if !self.add((SetupKind::StaticInitializer, Some(class)), method) {
                break;
            }
        }
    }

    pub fn note_outside_initializers(&mut self, thread: &Thread, method: u32) {
        let is_lost = self.has_running_tests && thread.scope.is_none();
        self.add((if is_lost { SetupKind::Unattributed } else { SetupKind::BetweenTests }, thread.scope), method);
    }

    /// Returns whether it is news.
    pub fn add(&mut self, key: SetupKey, method: u32) -> bool {
        let is_new = self.seen.insert((key, method));
        if is_new {
            self.unreported.entry(key).or_default().push(method);
        }
        is_new
    }

    /// What was noted since the last call, and the methods in it.
    pub fn take(&mut self, program: &Program, jvm: u64) -> (Vec<Setup>, Vec<u32>) {
        let unreported = std::mem::take(&mut self.unreported);
        let name = |&method: &u32| {
            let class = &program.class_of(method).info;
            (class.name.clone(), class.checksum, program.info(method).signature.clone())
        };
        let setup = |(&(kind, scope), methods): (&SetupKey, &Vec<u32>)| Setup {
            jvm,
            kind,
            scope: scope.map(|text| program.symbols.texts[text].clone()).unwrap_or_default(),
            methods: methods.iter().map(name).collect(),
        };
        (unreported.iter().map(setup).collect(), unreported.into_values().flatten().collect())
    }
}
