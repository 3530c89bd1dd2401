//! Generated programs give the same rows from the collector as from a plain reading of docs/profiles.md.
//!
//! The reference interprets the bytecode itself, builds the whole dependence graph, and answers each action by
//! backward reachability. It shares nothing with the collector but the class file reader.

pub mod generator;
mod graph;
mod interpreter;
mod structure;

use crate::support::{Jdk, Workspace, files_under, parse_tsv};
use difa_classfile::ClassFile;
use difa_model::ProfileTypes;
use std::collections::BTreeMap;

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

#[test]
fn generated_programs_agree_with_the_reference() {
    let first = setting("DIFA_FIRST_SEED", 0);
    let seeds = first..first + setting("DIFA_SEEDS", 60);
    let workspace = Workspace::new();
    let mut driver = String::from("public class Driver { public static void main(String[] args) {\n");
    for seed in seeds.clone() {
        workspace.write(&format!("src/p{seed}/Main.java"), generator::program(seed));
        driver += &format!("difa.Difa.begin(\"p{seed}\"); p{seed}.Main.start(); difa.Difa.end(true);\n");
    }
    workspace.write("src/Driver.java", driver + "}}");
    workspace.difa_line("agent --output agent").succeeds();
    workspace.compile(&Jdk::default(), &workspace.path("src"), "classes", &["-cp", "agent/difa-agent.jar"]);
    let run = "--exclude Driver --exclude *.Library -- java -XX:TieredStopAtLevel=1 -cp classes Driver";
    workspace.difa_line(&format!("run --profile full {run}")).succeeds();
    workspace.difa_line(&format!("run --store basic --profile basic {run}")).succeeds();
    workspace.difa_line(&format!("run --store chains --profile chain,context {run}")).succeeds();
    workspace.difa_line(&format!("run --store counted --profile bb,bbe {run}")).succeeds();

    let mut rows_compared = 0;
    for seed in seeds {
        let name = format!("p{seed}");
        let files = files_under(&workspace.path("classes").join(&name));
        let bytes: Vec<_> = files.iter().map(|file| std::fs::read(file).unwrap()).collect();
        let classes: Vec<_> = bytes.iter().map(|bytes| ClassFile::parse(bytes).unwrap()).collect();
        let all = interpreter::profile(&classes, &format!("{name}.Main"));
        for (store, types) in
            [(".difa", "full"), ("basic", "basic"), ("chains", "chain,context"), ("counted", "bb,bbe")]
        {
            let (types, mut expected) = (types.parse::<ProfileTypes>().unwrap(), all.clone());
            expected.retain(|[profile, ..], _| types.iter().any(|kind| kind.name() == profile));
            let shown = workspace.difa(&["show", &name, "--store", store, "--format", "tsv"]).succeeds();
            let found: BTreeMap<_, u64> = (parse_tsv(&shown.stdout).into_iter())
                .map(|row| (["profile", "from", "to"].map(|column| row[column].clone()), row["count"].parse().unwrap()))
                .collect();
            let differing = expected.keys().chain(found.keys()).filter(|key| expected.get(*key) != found.get(*key));
            let differences: Vec<_> = differing
                .take(12)
                .map(|key| format!("{key:?}: {:?}, found {:?}", expected.get(key), found.get(key)))
                .collect();
            assert!(differences.is_empty(), "seed {seed} in {store}: {differences:#?}\n{}", generator::program(seed));
            rows_compared += found.len();
        }
    }
    assert!(rows_compared > 1000, "the programs do too little: {rows_compared} rows");
}
