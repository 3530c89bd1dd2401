//! Any name comes back from every table and list that is written.

use crate::support::{Workspace, parse_tsv};
use difa_model::{Profile, ProfileType, Table, TestHeader};
use difa_store::Store;
use rand::{Rng, SeedableRng, seq::IndexedRandom};
use rand_chacha::ChaCha8Rng;
use std::collections::BTreeSet;

const PIECES: &[&str] = &[
    "a", "A", " ", " ", "'", "'", "=", "+", "-", "@", "\"", "\r", "\n", "\t", "\\", "\\r", ",", ";", "```", "test",
    "\u{feff}", "\u{a0}", "\u{1b}", "\0", "é", "#",
];
/// Pairs that one careless reader or another would confuse.
const LOOKALIKES: &[&str] =
    &["a", " a", "a ", "=a", "'=a", "''=a", " =a", "a\rb", "a\\rb", "\"a\\rb\"", "a\r", "test", "test,a", " ", "```"];

fn names(seed: u64) -> BTreeSet<String> {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let mut name = |_| (0..random.random_range(1..5)).map(|_| *PIECES.choose(&mut random).unwrap()).collect();
    (0..120).map(&mut name).chain(LOOKALIKES.iter().map(|&name| name.to_owned())).collect()
}

/// Each test has one feature, of its own name.
pub fn stored(names: impl IntoIterator<Item = impl AsRef<str>>) -> Workspace {
    let workspace = Workspace::new();
    let store = Store::open_or_create(&workspace.path(".difa")).unwrap();
    for name in names {
        let profile =
            Profile::default().with_table(ProfileType::Imported, Table::Named([(&name, 1)].into_iter().collect()));
        store.save_test(&TestHeader::new(name.as_ref(), ProfileType::Imported.into()), &profile).unwrap();
    }
    workspace
}

fn column(workspace: &Workspace, line: &str, key: &str) -> BTreeSet<String> {
    let output = workspace.difa_line(&format!("{line} --format json")).succeeds().stdout;
    let rows: Vec<serde_json::Value> = serde_json::from_str(&output).unwrap();
    rows.iter().map(|row| row[key].as_str().unwrap().to_owned()).collect()
}

#[test]
fn any_name_survives_export_and_import_and_stays_text() {
    for seed in 0..4 {
        let (names, workspace) = (names(seed), stored(names(seed)));
        workspace.difa_line("export --to tsv --output first.tsv").succeeds();
        workspace.difa_line("import first.tsv --store second").succeeds();
        assert_eq!(column(&workspace, "list --store second", "test"), names);
        workspace.difa_line("export --to tsv --output second.tsv --store second").succeeds();
        assert_eq!(workspace.read("second.tsv"), workspace.read("first.tsv"));
        for cell in parse_tsv(&workspace.read("first.tsv")).iter().flat_map(|row| row.values()) {
            assert!(
                !cell.trim_start().starts_with(['=', '+', '-', '@']) && !cell.starts_with(['\t', '\r']),
                "{cell:?}"
            );
        }
    }
}

#[test]
fn any_name_that_is_printed_is_read_back_as_that_test() {
    for seed in 0..4 {
        let (names, workspace) = (names(seed), stored(names(seed)));
        let half = format!("select --by random --budget 50% --seed {seed}");
        let chosen = column(&workspace, &half, "test");
        for format in ["text", "tsv"] {
            workspace.write("half", workspace.difa_line(&format!("{half} --format {format}")).succeeds().stdout);
            assert_eq!(column(&workspace, "select --given half", "test"), &names - &chosen, "{format}");
            workspace.difa_line(&format!("merge .difa --only half --store {format}")).succeeds();
            assert_eq!(column(&workspace, &format!("list --store {format}"), "test"), chosen, "{format}");
        }
        let list = workspace.difa_line("list --format tsv --store tsv").stdout;
        let verdicts = list.replacen("outcome", "verdict", 1).replace("\tunknown\t", "\tfail\t");
        workspace.write("verdicts", verdicts);
        assert_eq!(column(&workspace, "pursue --verdicts verdicts --neighbours 200", "test"), &names - &chosen);
        workspace.write("defects", list.replacen("outcome", "defect", 1));
        let failures = format!(" {} failures", chosen.len());
        workspace.difa_line("evaluate --defects defects --replications 1").succeeds().says(&failures);
    }
}

#[test]
fn an_escaped_name_is_an_argument_and_stray_spaces_are_forgiven() {
    let workspace = stored(["a\rb", "a\\rb", "=c", "'=d", "e"]);
    assert!(workspace.difa_line("list").stdout.contains("\n\"a\\rb\" "));
    assert_eq!(column(&workspace, "show \"a\\rb\"", "to"), ["a\rb".to_owned()].into());
    for given in ["  \"a\\rb\"\r\n '=c \n'=d\n\n E\t\n", "note, Test \nx,\"a\rb\" \r\n, '=c\n, '=d \n,\" e \"\n"] {
        workspace.write("given", given);
        assert_eq!(workspace.difa_line("select --given given").succeeds().stdout, "a\\rb\n", "{given:?}");
    }
}
