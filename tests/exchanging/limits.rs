//! Files that are huge or have no end.

use super::names::stored;
use crate::support::Finished;
use std::io::Write;
use std::process::Stdio;

const READERS: [&str; 9] = [
    "import FILE",
    "select --given FILE",
    "run --each-line FILE -- java {}",
    "evaluate --defects FILE",
    "report --output out.html --defects FILE",
    "report --output out.html --source FILE",
    "pursue --verdicts FILE",
    "merge .difa --store other --only FILE",
    "instrument FILE --output out.jar",
];

#[test]
fn a_huge_file_or_an_endless_device_is_refused() {
    let workspace = stored(["a"]);
    std::fs::File::create(workspace.path("huge")).unwrap().set_len(20_000_000_000).unwrap();
    for reader in READERS {
        let status = if reader.starts_with("run") { 125 } else { 1 };
        workspace.difa_line(&reader.replace("FILE", "huge")).exits_with(status).says("is past the limit of");
        workspace.difa_line(&reader.replace("FILE", "/dev/zero")).exits_with(status).says("/dev/zero");
    }
}

/// Gives a reader `start` and then `repeated` for ever.
fn piped(reader: &str, start: &str, repeated: &str) -> Finished {
    let workspace = stored(["a", "b"]);
    let (output, mut input) = std::io::pipe().unwrap();
    let (start, block) = (start.to_owned(), repeated.repeat(1000));
    std::thread::spawn(move || {
        input.write_all(start.as_bytes()).unwrap();
        while !block.is_empty() && input.write_all(block.as_bytes()).is_ok() {}
    });
    let line = format!("{reader} /dev/stdin");
    Finished::of(workspace.difa_command(&Vec::from_iter(line.split(' '))).stdin(Stdio::from(output)))
}

/// Long lines reach a limit of bytes sooner.
fn padded(line: &str) -> String {
    format!("{line}{}\n", " ".repeat(500))
}

#[test]
fn a_pipe_is_read_once() {
    assert_eq!(piped("select --given", "test\na\n", "").succeeds().stdout, "b\n");
}

#[test]
fn endless_names_are_refused() {
    piped("select --given", "", "a\n").exits_with(1).says("2000000 names");
}

#[test]
fn endless_blank_lines_are_refused() {
    piped("select --given", "", "\n").exits_with(1).says("3000000 lines");
}

#[test]
fn an_endless_table_is_refused() {
    piped("import", "test,feature\n", &padded("a,x")).exits_with(1).says("64 MiB for a pipe");
}

#[test]
fn endless_lines_of_numbers_are_refused() {
    piped("import", "", &padded("1")).exits_with(1).says("64 MiB for a pipe");
}

#[test]
fn an_endless_quote_is_refused() {
    piped("import", "test,feature\n\"", &padded("a,x")).exits_with(1).says("a quote is not closed");
}

#[test]
fn endless_defects_are_refused() {
    piped("evaluate --defects", "test,defect\n", &padded("a,x")).exits_with(1).says("64 MiB for a pipe");
}

#[test]
fn endless_mutants_are_refused() {
    piped("evaluate --defects", "<mutations>\n", &padded("<mutation><killingTests/></mutation>"))
        .exits_with(1)
        .says("64 MiB for a pipe");
}

#[test]
fn one_endless_mutant_is_refused() {
    piped("evaluate --defects", "<mutations>\n", &padded("a,x")).exits_with(1).says("a mutant is past the limit");
}
