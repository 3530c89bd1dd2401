//! Random runs of random programs give the same rows from the collector as from a plain reading of the rules.
//!
//! `generator` makes a `program`, and `execution` a run of it. `plans` and `probes` turn those into what a JVM would
//! send, while `reference` counts the run itself and shares no code with the collector.

mod assembler;
mod control_flow;
mod execution;
mod generator;
mod plans;
mod probes;
mod program;
mod reference;
mod rows;

use super::{Collector, Output};
use crate::MemoPolicy;
use difa_model::{Outcome, Profile, ProfileTypes};
use difa_trace::{Detail, Message, Session};
use execution::{Activation, Jvm};
use probes::{MAIN_THREAD, Probes};
use program::Program;
use program::Style::{self, Arrays, Constructors, Fields, Libraries, Varied};
use rand::{Rng, SeedableRng, seq::IndexedRandom};
use rand_chacha::ChaCha8Rng;
use rows::Rows;
use std::ops::Range;
use std::time::Duration;

const NEVER: MemoPolicy = MemoPolicy { runs_to_be_hot: u64::MAX, ..MemoPolicy::USUAL };
const AT_ONCE: MemoPolicy =
    MemoPolicy { runs_to_be_hot: 1, first_credit: 1 << 40, runs_before_a_superblock: 1, attempts_in_a_trial: 2 };
/// Credit runs out, so paths keep passing between the general replay and memory.
const SPARINGLY: MemoPolicy =
    MemoPolicy { runs_to_be_hot: 3, first_credit: 1000, runs_before_a_superblock: 4, attempts_in_a_trial: 8 };

#[test]
fn all_types_follow_the_rules_without_memoising() {
    let replay = Replay::of("full", Detail::Flows, NEVER);
    assert_eq!(replay.check(0..60, 3_000), Memoised::default());
}

#[test]
fn all_types_follow_the_rules_when_everything_is_memoised() {
    Replay::of("full", Detail::Flows, AT_ONCE).check(0..60, 3_000).assert_plenty();
}

#[test]
fn all_types_follow_the_rules_in_loops_of_untraced_calls() {
    let replay = Replay { styles: &[Libraries], ..Replay::of("full,chain,context", Detail::Flows, AT_ONCE) };
    let memoised = replay.check(1600..1720, 4_000);
    assert!(memoised.settled_calls > 1000, "{memoised:?}");
}

#[test]
fn all_types_follow_the_rules_in_inner_loops() {
    let replay = Replay { styles: &[Fields, Arrays, Constructors], ..Replay::of("full", Detail::Flows, AT_ONCE) };
    replay.check(1000..1200, 4_000).assert_plenty();
}

#[test]
fn all_types_follow_the_rules_when_little_is_memoised() {
    Replay::of("full", Detail::Flows, SPARINGLY).check(100..120, 10_000).assert_plenty();
}

#[test]
fn all_types_follow_the_rules_in_long_runs_under_the_usual_policy() {
    let replay = Replay { styles: &[Fields, Arrays], ..Replay::of("full", Detail::Flows, MemoPolicy::USUAL) };
    replay.check(200..208, 120_000).assert_plenty();
}

#[test]
fn freeing_memory_changes_no_count() {
    let replay = Replay { frees_memory: true, ..Replay::of("full", Detail::Flows, AT_ONCE) };
    replay.check(300..320, 5_000).assert_plenty();
}

#[test]
fn flows_alone_follow_the_rules() {
    check_with_and_without_memoising("ifp", Detail::Flows, 400..420);
}

#[test]
fn slices_alone_follow_the_rules() {
    check_with_and_without_memoising("slicep", Detail::Flows, 500..520);
}

#[test]
fn basic_types_follow_the_rules_from_their_own_events() {
    check_with_and_without_memoising("basic", Detail::Accesses, 600..620);
}

#[test]
fn basic_types_follow_the_rules_from_the_events_of_flows() {
    check_with_and_without_memoising("basic", Detail::Flows, 700..720);
}

#[test]
fn chains_and_contexts_follow_the_rules_from_their_own_events() {
    check_with_and_without_memoising("basic,chain,context", Detail::Receivers, 1300..1320);
}

#[test]
fn chains_and_contexts_follow_the_rules_beside_histories() {
    check_with_and_without_memoising("full,chain,context", Detail::Flows, 1400..1420);
}

#[test]
fn chains_and_contexts_follow_the_rules_when_little_is_memoised_and_memory_is_freed() {
    let replay = Replay { frees_memory: true, ..Replay::of("chain,context", Detail::Flows, SPARINGLY) };
    replay.check(1500..1520, 10_000).assert_plenty();
}

#[test]
fn blocks_and_calls_follow_the_rules_from_paths_alone() {
    let replay = Replay::of("mc,mcp,bb,bbe", Detail::Branches, AT_ONCE);
    assert_eq!(replay.check(800..820, 3_000), Memoised::default());
}

#[test]
fn calls_follow_the_rules_from_markers_alone() {
    let replay = Replay::of("mc,mcp", Detail::Calls, AT_ONCE);
    assert_eq!(replay.check(900..920, 3_000), Memoised::default());
}

fn check_with_and_without_memoising(types: &str, detail: Detail, seeds: Range<u64>) {
    assert_eq!(Replay::of(types, detail, NEVER).check(seeds.clone(), 3_000), Memoised::default());
    Replay::of(types, detail, AT_ONCE).check(seeds, 3_000).assert_plenty();
}

/// How often something was replayed from memory.
#[derive(Debug, Default, PartialEq)]
struct Memoised {
    transitions: u64,
    superblocks: u64,
    settled_calls: u64,
}

impl Memoised {
    fn assert_plenty(self) {
        assert!(self.transitions > 1000 && self.superblocks > 50, "too little was replayed from memory: {self:?}");
    }

    /// Of what the running tests remember now.
    fn add(&mut self, collector: &Collector) {
        for transitions in collector.running.iter().map(|test| &test.tally.transitions) {
            self.transitions += transitions.all.iter().map(|transition| transition.runs).sum::<u64>();
            for [runs, calls] in transitions.superblocks.iter().map(|superblock| superblock.runs()) {
                (self.superblocks, self.settled_calls) = (self.superblocks + runs, self.settled_calls + calls);
            }
        }
    }
}

struct Replay {
    types: ProfileTypes,
    detail: Detail,
    policy: MemoPolicy,
    styles: &'static [Style],
    /// Now and then, as if memory were short.
    frees_memory: bool,
}

impl Replay {
    fn of(types: &str, detail: Detail, policy: MemoPolicy) -> Self {
        Self {
            types: types.parse().unwrap(),
            detail,
            policy,
            styles: &[Varied, Varied, Fields, Arrays, Constructors],
            frees_memory: false,
        }
    }

    /// Compares the rows of a program for each seed, whose tests run for about this many steps.
    fn check(&self, seeds: Range<u64>, steps: usize) -> Memoised {
        let (mut memoised, mut types_seen) = (Memoised::default(), ProfileTypes::NONE);
        for seed in seeds {
            let mut random = ChaCha8Rng::seed_from_u64(seed);
            let style = *self.styles.choose(&mut random).unwrap();
            let (program, is_shared) = (generator::program(&mut random, style), seed % 2 == 1);
            let mut jvm = Jvm::new(&program, &mut random);
            // In a shared JVM, every other run is work between tests.
            let lengths = if is_shared { &[steps / 4, 100, steps][..] } else { &[steps] };
            let runs: Vec<_> = lengths.iter().map(|&steps| jvm.run(steps)).collect();
            let expected = reference::profiles(&program, runs.iter().step_by(2).map(Vec::as_slice), is_shared);
            let messages =
                self.messages(&program, &runs, is_shared, *[7, 300, 5000, 5000].choose(&mut random).unwrap());
            let found = self.collect(messages, is_shared, &mut random, &mut memoised);
            assert_eq!(found.len(), expected.len(), "seed {seed}");
            for (found, mut expected) in found.into_iter().zip(expected) {
                expected.retain(|&(kind, ..), _| self.types.contains(kind));
                assert!(found == expected, "seed {seed}: {:#?}", first_differences(&expected, &found));
                types_seen = types_seen.union(found.keys().map(|&(kind, ..)| kind).collect());
            }
        }
        assert_eq!(types_seen, self.types);
        memoised
    }

    fn messages(
        &self,
        program: &Program,
        runs: &[Vec<Activation>],
        is_shared: bool,
        batch_words: usize,
    ) -> Vec<Message> {
        let plans::Plans { mut messages, methods } = plans::plans(program, self.detail);
        let (mut probes, at) = (Probes::new(program, &methods, self.detail, batch_words), Duration::ZERO);
        messages.push(Message::ProcessNamed("process".into()));
        for (test, run) in (1..).zip(runs) {
            let is_test = is_shared && test % 2 == 1;
            messages.extend(is_test.then(|| Message::TestBegan {
                thread: MAIN_THREAD,
                test,
                name: test.to_string(),
                at,
            }));
            messages.extend(probes.report(run));
            messages.extend(is_test.then_some(Message::TestEnded { test, outcome: Some(Outcome::Pass), at }));
        }
        messages.push(Message::Exit { at });
        messages
    }

    fn collect(
        &self,
        messages: Vec<Message>,
        is_shared: bool,
        random: &mut ChaCha8Rng,
        memoised: &mut Memoised,
    ) -> Vec<Rows> {
        let Self { types, detail, policy, frees_memory, .. } = *self;
        let session = Session { jvm: 0, started_at: Duration::ZERO, types, detail, is_shared, rules_version: 0 };
        let mut collector = Collector::new(session, types, 1 << 30);
        collector.set_memo_policy(policy);
        for message in messages {
            if matches!(message, Message::TestEnded { .. } | Message::Exit { .. }) {
                memoised.add(&collector);
            } else if frees_memory && random.random_ratio(1, 4) {
                memoised.add(&collector);
                for test in &mut collector.running {
                    test.limit_memo(0, collector.threads.values_mut());
                    test.compact(collector.threads.values());
                }
            }
            collector.accept(message);
        }
        let rows = |output| {
            let Output::Test(header, profile) = output else { return None };
            assert_eq!(header.incomplete, None);
            Some(rows_of(&profile))
        };
        collector.take_output().into_iter().filter_map(rows).collect()
    }
}

fn rows_of(profile: &Profile) -> Rows {
    let mut rows = Rows::new();
    for kind in ProfileTypes::all().iter() {
        let add =
            |row: difa_model::Row| rows.insert((kind, row.from.into(), row.to.into()), row.count).map_or(Ok(()), Err);
        profile.try_for_each_row(kind, add).expect("no row comes twice");
    }
    rows
}

fn first_differences(expected: &Rows, found: &Rows) -> Vec<String> {
    let differing = expected.keys().chain(found.keys()).filter(|key| expected.get(key) != found.get(key));
    differing
        .take(10)
        .map(|key| format!("{key:?}: expected {:?}, found {:?}", expected.get(key), found.get(key)))
        .collect()
}
