//! The LCOV export of a real run, against the counts in the comments of `fixtures/coverage` and against `genhtml`.

use crate::support::{Finished, Jdk, Shared, Snapshot, Workspace, files_under, fixture, skip};

fn sources() -> [String; 3] {
    ["Limits", "Rates", "Refunds"].map(|class| format!("src/main/java/tax/{class}.java"))
}

/// With `lcov.info` as exported in a build, and `outside.info` as exported before there was one.
static EXPORTED: Shared<Snapshot> = Shared::new(|| {
    let workspace = Workspace::new();
    for (source, original) in sources().iter().zip(files_under(&fixture("coverage"))) {
        workspace.write(source, std::fs::read(original).unwrap());
    }
    workspace.compile(&Jdk::default(), &workspace.path("src"), "target/classes", &[]);
    workspace.write("bands.txt", "low\nhigh\n");
    let run = "run --profile bb,bbe --each-line bands.txt --reuse-jvm --jobs 1 -- java -cp target/classes tax.Rates {}";
    workspace.difa_line(run).succeeds();
    workspace.difa_line("export --to lcov --output outside.info").succeeds();
    workspace.write("pom.xml", "<project/>");
    workspace.difa_line("export --to lcov --output lcov.info").succeeds();
    workspace.snapshot()
});

#[test]
fn the_export_is_the_same_in_a_build_and_outside() {
    let workspace = EXPORTED.restore();
    assert_eq!(workspace.read("lcov.info"), workspace.read("outside.info"));
}

#[test]
fn the_export_has_every_class_and_initialiser() {
    let (workspace, sources) = (EXPORTED.restore(), sources());
    let tracefile = workspace.read("lcov.info");
    let records: Vec<_> = tracefile.split_terminator("end_of_record\n").collect();
    assert_eq!(records.len(), sources.len(), "{tracefile}");
    for (source, record) in sources.iter().zip(records) {
        assert!(record.starts_with(&format!("TN:\nSF:{source}\n")), "{record}");
        for (text, line) in workspace.read(source).lines().zip(1..) {
            let count = record.lines().find_map(|entry| entry.strip_prefix(&format!("DA:{line},"))).unwrap_or("none");
            assert!(
                text.split_once("; // ").or(text.split_once("{ // ")).is_none_or(|it| it.1 == count),
                "{text}: {count}"
            );
        }
    }
    assert!(tracefile.contains("BRDA:17,0,0,1\nBRDA:17,0,1,1\n") && !tracefile.contains("BRDA:16,"), "{tracefile}");
}

#[test]
fn genhtml_accepts_the_export() {
    let workspace = EXPORTED.restore();
    let version = workspace.command("genhtml").arg("--version").output();
    if !version.is_ok_and(|version| String::from_utf8_lossy(&version.stdout).contains("version 2")) {
        return skip("genhtml of lcov 2 is not on the path");
    }
    Finished::of(workspace.command("genhtml").args(["--branch-coverage", "-o", "html", "lcov.info"])).succeeds();
}

#[test]
fn a_method_that_could_not_be_traced_is_left_out() {
    let workspace = Workspace::new();
    // It fits a class file, but not with probes.
    let huge = "if (n % 7 == 1) n += Math.abs(n);\n".repeat(3500);
    let source = format!(
        "class Big {{\npublic static void main(String[] it) {{ huge(1); }}\nstatic void never() {{}}\n\
         static void huge(int n) {{\n{huge}}}\n}}"
    );
    workspace.compile(&Jdk::default(), &workspace.write("Big.java", source), "classes", &[]);
    workspace.difa_line("run --profile bb,bbe -- java -cp classes Big").succeeds().says("not traced");
    workspace.difa_line("export --to lcov --output lcov.info").succeeds().says("left out, such as Big.huge(I)V");
    let tracefile = workspace.read("lcov.info");
    let counts: Vec<_> = tracefile.lines().filter(|line| line.contains("DA:")).collect();
    assert_eq!(counts, ["DA:1,0", "DA:2,1", "DA:3,0"]);
}
