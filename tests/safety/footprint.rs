//! The agent keeps nothing alive, leaves the heap and the scheduler to the program, and stays within its own limit.

use crate::support::{Finished, Jdk, Workspace, fixture, in_full};

fn workspace() -> Workspace {
    Workspace::with_api_and_classes("safety/footprint", &["--release", "8"])
}

fn traced(workspace: &Workspace, jdk: &Jdk, options: &str, java: &str) -> Finished {
    let java = format!("{} -XX:TieredStopAtLevel=1 -cp classes {java}", jdk.tool("java"));
    let options = in_full(options);
    workspace.difa_line(&format!("run --test t {options} -- {java}")).succeeds()
}

/// How often the line of a fixture that ends with one comment read what the line with another wrote.
fn reads(workspace: &Workspace, source: &str, writer: &str, reader: &str) -> u64 {
    let source = std::fs::read_to_string(fixture(source)).unwrap();
    let line = |comment: &str| format!(":{}", 1 + source.lines().position(|line| line.ends_with(comment)).unwrap());
    let rows = workspace.table(&["show", "t", "--profile", "dup"]);
    let pairs = rows.iter().filter(|row| row["from"].ends_with(&line(writer)) && row["to"].ends_with(&line(reader)));
    pairs.map(|row| row["count"].parse::<u64>().unwrap()).sum()
}

#[test]
fn threads_that_have_ended_do_not_fill_the_heap() {
    let workspace = workspace();
    for jdk in Jdk::all() {
        traced(&workspace, &jdk, "", "-Xmx64m -XX:+UseG1GC Footprint threads 10");
    }
}

#[test]
fn a_caught_exception_dies() {
    let workspace = workspace();
    for jdk in Jdk::all() {
        assert_eq!(traced(&workspace, &jdk, "", "Footprint exception 0").stdout, "exception is gone: true\n");
    }
}

#[test]
fn finalisers_see_what_was_written() {
    let workspace = workspace();
    for jdk in Jdk::all() {
        assert_eq!(traced(&workspace, &jdk, "", "Footprint finaliser 4").stdout, "8\n");
        for writer in ["// written", "// written behind"] {
            assert_eq!(reads(&workspace, "safety/footprint/Footprint.java", writer, "// read"), 1, "{jdk:?}");
        }
    }
}

#[test]
fn a_heap_full_of_small_objects_needs_at_most_a_quarter_more() {
    let workspace = workspace();
    let plain = |heap| workspace.java(&Jdk::default(), &[], &[heap, "-cp", "classes", "Footprint", "live", "1500000"]);
    plain("-Xmx32m").exits_with(1).says("OutOfMemoryError");
    plain("-Xmx40m").succeeds();
    traced(&workspace, &Jdk::default(), "--profile dup", "-Xmx50m -XX:+UseSerialGC Footprint live 1500000");
    assert_eq!(workspace.tests(), ["t pass ok"]);
}

#[test]
fn no_collection_is_forced() {
    let workspace = workspace();
    let roomy =
        traced(&workspace, &Jdk::default(), "--profile dup", "-Xmn400m -XX:+UseSerialGC Footprint quiet 1500000");
    assert_eq!(roomy.stdout, "1499999 after collections: 0\n");
}

#[cfg(target_os = "linux")]
#[test]
fn shadows_cost_what_is_written_and_the_memory_limit_holds() {
    let workspace = workspace();
    let peak_mebibytes = |options: &str, arguments: &str| {
        let java = format!("-Xms96m -Xmx96m -XX:+AlwaysPreTouch -XX:+UseSerialGC Footprint {arguments} peak");
        let status = traced(&workspace, &Jdk::default(), options, &java).stdout;
        status.split_whitespace().nth(1).unwrap().parse::<u64>().unwrap() >> 10
    };
    let idle = peak_mebibytes("", "sparse 1");
    assert!(peak_mebibytes("", "sparse 3000") < idle + 25);
    assert_eq!(workspace.tests(), ["t pass ok"]);
    // Their shadows would take 800 MB.
    assert!(peak_mebibytes("--memory 100m", "copies 1000") < idle + 125);
    assert_eq!(workspace.tests(), ["t pass incomplete"]);
}

#[test]
fn virtual_threads_that_spin_are_never_unmounted() {
    let Some(jdk) = Jdk::version(25) else { return };
    let workspace = Workspace::new();
    workspace.compile(&jdk, &fixture("safety/spinning"), "classes", &[]);
    workspace.write("items", "t");
    let java = format!("{} -Djdk.virtualThreadScheduler.parallelism=2 -cp classes Relay {{}}", jdk.tool("java"));
    workspace.difa_line(&format!("run --profile full --each-line items --timeout 120 -- {java}")).succeeds();
    assert_eq!(workspace.tests(), ["t pass ok"]);
    assert_eq!(reads(&workspace, "safety/spinning/Relay.java", "// counted", "// counted"), 1599);
}

#[test]
fn each_read_sees_its_write_while_the_busiest_thread_changes() {
    let workspace = Workspace::new();
    workspace.compile(&Jdk::default(), &fixture("dependences/Handover.java"), "classes", &[]);
    // With checks, the JVM prints a warning for any JNI call that breaks the rules.
    assert_eq!(traced(&workspace, &Jdk::default(), "", "-Xcheck:jni Handover").stdout, "");
    let pairs = [("// first", "// second"), ("// second", "// third"), ("// third", "// first")];
    let counts = pairs.map(|(writer, reader)| reads(&workspace, "dependences/Handover.java", writer, reader));
    assert_eq!(counts, [200, 200, 199]);
}

#[test]
fn flags_for_class_data_archives_are_named() {
    let workspace = workspace();
    workspace.write("start.sh", "exec java -XX:ArchiveClassesAtExit=a.jsa -cp classes Footprint live 1");
    workspace
        .difa_line("run --profile full -- sh start.sh")
        .exits_with(1)
        .says("-XX:ArchiveClassesAtExit does not work beside");
}

#[test]
fn flags_for_the_archives_of_newer_jdks_are_named() {
    let Some(jdk) = Jdk::version(25) else { return };
    let (workspace, program) = (workspace(), "-cp classes Footprint live 1");
    for (flags, status) in [("-XX:+AutoCreateSharedArchive -XX:SharedArchiveFile=a.jsa", 1), ("-XX:AOTCache=a.aot", 0)]
    {
        let run = workspace
            .difa_line(&format!("run --profile full -- {} {flags} {program}", jdk.tool("java")))
            .exits_with(status);
        run.says(&format!("{} does not work beside", flags.split([' ', '=']).next().unwrap())).says("leave it out");
    }
}
