//! Builds the agent's native library and its jar, which the binary carries inside it.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// What the library and the jar are made of.
const AGENT_FOLDERS: [&str; 3] = ["crates/base", "crates/record", "agent-java/src"];

const MANIFEST: &str = "Premain-Class: difa.agent.Agent\nCan-Retransform-Classes: true\n";

fn main() {
    let root = Path::new(&variable("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("it is in the checkout").to_owned();
    let out = PathBuf::from(variable("OUT_DIR"));
    println!("cargo::rerun-if-env-changed=CLIPPY_ARGS");
    AGENT_FOLDERS.iter().for_each(|input| println!("cargo::rerun-if-changed={}", root.join(input).display()));

    if variable("CARGO_CFG_TARGET_OS") == "windows" {
        // The main thread gets the 8 MiB of other systems, not 1.
        let flag = if variable("CARGO_CFG_TARGET_ENV") == "msvc" { "/STACK:" } else { "-Wl,--stack," };
        println!("cargo::rustc-link-arg-bins={flag}{}", 8 << 20);
    }

    if env::var_os("CLIPPY_ARGS").is_some() {
        // A lint makes no binary, and need have no linker for its target.
        ["agent-library", "difa-agent.jar"]
            .iter()
            .for_each(|file| fs::write(out.join(file), "").expect("it is writable"));
        return;
    }
    let library = build_library(&root, &out);
    fs::copy(&library, out.join("agent-library")).expect("the library was built");
    build_jar(&root, &out, &library);
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_else(|_| panic!("cargo sets {name}"))
}

/// Always optimised. Only a release gets the last step, which one processor takes minutes for.
fn build_library(root: &Path, out: &Path) -> PathBuf {
    let top = out.ancestors().skip(4).find(|folder| !folder.ends_with(variable("TARGET")));
    let target_folder = top.expect("OUT_DIR is in the target folder").join("agent");
    let mut cargo = Command::new(variable("CARGO"));
    cargo.current_dir(root).args(["build", "--locked", "--release", "--package", "difa-agent"]);
    if variable("PROFILE") == "release" {
        cargo.args(["--config", "profile.release.lto=true", "--config", "profile.release.codegen-units=1"]);
    }
    cargo.args(["--target", &variable("TARGET"), "--target-dir"]).arg(&target_folder);
    run(&mut cargo);
    let name = match variable("CARGO_CFG_TARGET_OS").as_str() {
        "windows" => "difa_agent.dll",
        "macos" => "libdifa_agent.dylib",
        _ => "libdifa_agent.so",
    };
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
    let entries = walkdir::WalkDir::new(folder).into_iter().map(|entry| entry.expect("the sources can be listed"));
    entries.filter(|entry| entry.file_type().is_file()).map(walkdir::DirEntry::into_path).collect()
}

fn jdk_tool(name: &str) -> Command {
    let in_java_home = env::var_os("JAVA_HOME")
        .map(|home| Path::new(&home).join("bin").join(name).with_extension(env::consts::EXE_EXTENSION));
    Command::new(in_java_home.filter(|path| path.exists()).unwrap_or_else(|| name.into()))
}

fn run(command: &mut Command) {
    let program = command.get_program().display().to_string();
    let output = command
        .output()
        .unwrap_or_else(|error| panic!("cannot run {program} ({error}): building needs JDK 11 or later"));
    assert!(output.status.success(), "{program} failed:\n{}", String::from_utf8_lossy(&output.stderr));
}
