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

#[test]
fn a_pipe_is_read_once_and_an_endless_one_is_refused() {
    let workspace = stored(["a", "b"]);
    let piped = |reader: &str, start: &str, repeated: &str| {
        let (output, mut input) = std::io::pipe().unwrap();
        let (start, block) = (start.to_owned(), repeated.repeat(1000));
        std::thread::spawn(move || {
            input.write_all(start.as_bytes()).unwrap();
            while !block.is_empty() && input.write_all(block.as_bytes()).is_ok() {}
        });
        let line = reader.replace("FILE", "/dev/stdin");
        Finished::of(workspace.difa_command(&Vec::from_iter(line.split(' '))).stdin(Stdio::from(output)))
    };
    assert_eq!(piped("select --given FILE", "test\na\n", "").succeeds().stdout, "b\n");
    let padding = " ".repeat(500);
    let [row, numbers, mutant] =
        ["a,x", "1", "<mutation><killingTests/></mutation>"].map(|it| format!("{it}{padding}\n"));
    for (reader, start, repeated, message) in [
        ("select --given FILE", "", "a\n", "2000000 names"),
        ("import FILE", "test,feature\n", &row, "64 MiB for a pipe"),
        ("select --given FILE", "", "\n", "3000000 lines"),
        ("import FILE", "", &numbers, "64 MiB for a pipe"),
        ("import FILE", "test,feature\n\"", &row, "a quote is not closed"),
        ("evaluate --defects FILE", "test,defect\n", &row, "64 MiB for a pipe"),
        ("evaluate --defects FILE", "<mutations>\n", &mutant, "64 MiB for a pipe"),
        ("evaluate --defects FILE", "<mutations>\n", &row, "a mutant is past the limit"),
    ] {
        piped(reader, start, repeated).exits_with(1).says(message);
    }
}
