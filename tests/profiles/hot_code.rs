//! Hot code is replayed from memory, and must count exactly what the general replay counts.

use super::reference::generator;
use crate::support::{Jdk, Workspace, files_under, fixture};
use difa_collector::{Collector, MemoPolicy, Output};
use difa_model::{Profile, ProfileType, ProfileTypes, Table};
use difa_trace::LogReader;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

const NEVER: MemoPolicy = MemoPolicy { runs_to_be_hot: u64::MAX, ..MemoPolicy::USUAL };
const AT_ONCE: MemoPolicy =
    MemoPolicy { runs_to_be_hot: 1, first_credit: 1 << 40, runs_before_a_superblock: 1, attempts_in_a_trial: 2 };
const PLENTY_OF_MEMORY: usize = 1 << 32;
/// What is remembered outgrows its share of this again and again.
const LITTLE_MEMORY: usize = 16 << 20;

type Rows = BTreeMap<(String, ProfileType, Vec<u32>, u32), u64>;

fn add_rows(test: &str, profile: &Profile, types: ProfileTypes, rows: &mut Rows) {
    for kind in types.iter() {
        let mut add = |from: &[u32], to, count| {
            rows.insert((test.to_owned(), kind, from.to_vec(), to), count).map_or(Ok(()), Err)
        };
        match profile.table(kind) {
            Table::Singles(singles) => singles.iter().try_for_each(|row| add(&[], row.to, row.count)),
            Table::Pairs(pairs) => pairs.iter().try_for_each(|row| add(&[row.from], row.to, row.count)),
            Table::Sets(sets) => sets.try_for_each_pair(|row| add(&[row.from], row.to, row.count)),
            Table::Lists(lists) => lists.iter().try_for_each(|row| add(row.from, row.to, row.count)),
            _ => Ok(()),
        }
        .unwrap();
    }
}

fn replay(log: &Path, types: ProfileTypes, policy: MemoPolicy, memory_limit: usize) -> Rows {
    let (mut reader, session) = LogReader::open(std::fs::File::open(log).unwrap()).unwrap();
    let (mut collector, mut rows) = (Collector::new(session, types, memory_limit), Rows::new());
    collector.set_memo_policy(policy);
    while let Some(message) = reader.read().unwrap() {
        collector.accept(message);
        for output in collector.take_output() {
            if let Output::Test(header, profile) = output {
                assert_eq!(header.incomplete, None);
                add_rows(&header.name, &profile, types, &mut rows);
            }
        }
    }
    rows
}

#[test]
fn no_count_depends_on_when_code_is_taken_to_be_hot() {
    let workspace = Workspace::new();
    let mut tests: Vec<_> = (0..16).map(|seed| format!("p{seed}.Main.start()")).collect();
    for seed in 0..tests.len() {
        workspace.write(&format!("src/p{seed}/Main.java"), generator::program(seed as u64));
    }
    for (class, folder) in [("Models", "dependences"), ("Scanner", "dependences"), ("Settling", "hot-calls")] {
        let source = std::fs::read(fixture(&format!("{folder}/{class}.java"))).unwrap();
        workspace.write(&format!("src/{class}.java"), source);
        tests.push(format!("{class}.main(args)"));
    }
    let repeat =
        |call| format!("difa.Difa.begin(\"{call}\"); for (int i = 0; i < 100; i++) {call}; difa.Difa.end(true);\n");
    let body: String = tests.iter().map(repeat).collect();
    workspace.write(
        "src/Driver.java",
        format!("class Driver {{ public static void main(String[] args) throws Exception {{\n{body}}}}}"),
    );
    workspace.difa_line("agent --output agent").succeeds();
    workspace.compile(&Jdk::default(), &workspace.path("src"), "classes", &["-cp", "agent/difa-agent.jar"]);
    let command = "--exclude Driver --exclude *.Library -- java -XX:TieredStopAtLevel=1 -cp classes Driver";
    workspace.difa_line(&format!("run --profile full --log logs --log-only {command}")).succeeds();

    let log = &files_under(&workspace.path("logs"))[0];
    for types in ["full", "basic", "ifp", "slicep", "chain,context"].map(|types| types.parse().unwrap()) {
        let expected = replay(log, types, NEVER, PLENTY_OF_MEMORY);
        assert_eq!(expected.keys().map(|key| &key.0).collect::<BTreeSet<_>>().len(), tests.len());
        for (policy, memory_limit) in
            [(AT_ONCE, PLENTY_OF_MEMORY), (AT_ONCE, LITTLE_MEMORY), (MemoPolicy::USUAL, PLENTY_OF_MEMORY)]
        {
            let found = replay(log, types, policy, memory_limit);
            let differing = expected.keys().chain(found.keys()).find(|key| expected.get(key) != found.get(key));
            assert_eq!(differing.map(|key| (key, expected.get(key), found.get(key))), None, "{types}");
        }
    }
}
