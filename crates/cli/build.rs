//! Builds the agent's native library and its jar, which the binary carries inside it.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// The crates that the library is made of.
const AGENT_CRATES: &[&str] = &[
    "agent",
    "builds",
    "classfile",
    "collector",
    "inputs",
    "instrument",
    "model",
    "protocol",
    "recorder",
    "store",
    "trace",
];

const MANIFEST: &str = "Premain-Class: difa.agent.Agent\nCan-Retransform-Classes: true\n";

fn main() {
    let root = Path::new(&variable("CARGO_MANIFEST_DIR")).join("../..").canonicalize().expect("the checkout is there");
    let out = PathBuf::from(variable("OUT_DIR"));
    let inputs = AGENT_CRATES.iter().map(|name| format!("crates/{name}")).chain(["agent-java/src".to_owned()]);
    inputs.for_each(|input| println!("cargo::rerun-if-changed={}", root.join(input).display()));

    let library = build_library(&root, &out);
    fs::copy(&library, out.join("agent-library")).expect("the library was built");
    build_jar(&root, &out, &library);
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_else(|_| panic!("cargo sets {name}"))
}

/// Always optimised, and in one folder for all profiles, so that tests and installs share one build.
fn build_library(root: &Path, out: &Path) -> PathBuf {
    let target_folder = out.ancestors().nth(4).expect("OUT_DIR is in the target folder").join("agent");
    let mut cargo = Command::new(variable("CARGO"));
    cargo.current_dir(root).args(["build", "--locked", "--release", "--package", "difa-agent"]);
    cargo.args(["--target", &variable("TARGET"), "--target-dir"]).arg(&target_folder);
    // These are clippy's, when it is the one that runs this script.
    cargo.env_remove("RUSTC_WORKSPACE_WRAPPER").env_remove("CLIPPY_ARGS");
    run(&mut cargo);
    let name = format!("{}difa_agent{}", env::consts::DLL_PREFIX, env::consts::DLL_SUFFIX);
    target_folder.join(variable("TARGET")).join("release").join(name)
}

fn build_jar(root: &Path, out: &Path, library: &Path) {
    let classes = out.join("classes");
    if classes.exists() {
        fs::remove_dir_all(&classes).expect("old classes can be removed");
    }
    let mut javac = jdk_tool("javac");
    javac.args(["--release", "8", "-encoding", "UTF-8", "-Xlint:-options", "-d"]).arg(&classes);
    run(javac.args(java_files(&root.join("agent-java/src"))));
    // Only a stand-in for an annotation of the JDK.
    fs::remove_dir_all(classes.join("jdk")).expect("it was compiled");
    fs::copy(library, classes.join(library.file_name().expect("it has a name"))).expect("the library can be copied");
    fs::write(out.join("MANIFEST.MF"), MANIFEST).expect("OUT_DIR is writable");
    run(jdk_tool("jar").current_dir(out).args(["cfm", "difa-agent.jar", "MANIFEST.MF", "-C", "classes", "."]));
}

fn java_files(folder: &Path) -> Vec<PathBuf> {
    let paths =
        fs::read_dir(folder).expect("the sources are there").map(|entry| entry.expect("it can be listed").path());
    paths.flat_map(|path| if path.is_dir() { java_files(&path) } else { vec![path] }).collect()
}

fn jdk_tool(name: &str) -> Command {
    let in_java_home = env::var_os("JAVA_HOME").map(|home| Path::new(&home).join("bin").join(name));
    Command::new(in_java_home.filter(|path| path.exists()).unwrap_or_else(|| name.into()))
}

fn run(command: &mut Command) {
    let program = command.get_program().display().to_string();
    let output = command
        .output()
        .unwrap_or_else(|error| panic!("cannot run {program} ({error}): building needs JDK 11 or later"));
    assert!(output.status.success(), "{program} failed:\n{}", String::from_utf8_lossy(&output.stderr));
}
