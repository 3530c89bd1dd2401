//! The library models, checked against the JDK itself.

use crate::support::{Finished, Jdk, Workspace, fixture};
use difa_classfile::{ClassFile, text};
use difa_instrument::library_rule;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::io::Read;
use std::path::Path;

/// `ct.sym` files each class under the releases that have it, as digits and then letters. This is release 21.
const RELEASE: char = 'L';
const PUBLIC: u16 = 0x0001;
const PROTECTED: u16 = 0x0004;
const STATIC: u16 = 0x0008;
const INTERFACE: u16 = 0x0200;

/// Runs the check on a seeded sample, and gives the figures of its summary by name.
fn checked(kind: &str, count: &str) -> BTreeMap<String, u32> {
    let workspace = Workspace::with_api_and_classes("library-models", &[]);
    let class_path = std::env::join_paths(["classes", "difa-agent.jar"]).unwrap();
    let mut check = workspace.command("java");
    check.args(["-XX:TieredStopAtLevel=1", "-cp"]).arg(class_path);
    let summary = Finished::of(check.args(["Check", env!("CARGO_BIN_EXE_difa-profile"), kind, count, "1"])).succeeds();
    let lines = summary.stdout.lines().map(|line| line.split_once('\t').unwrap());
    lines.map(|(name, figure)| (name.to_owned(), figure.parse().unwrap())).collect()
}

#[test]
fn a_seeded_sample_of_methods_misses_no_flow() {
    let figures = checked("calls", "150");
    assert_eq!(figures["flows missed"], 0);
    assert!(figures["subjects tried"] > 120 && figures["outputs that differ"] > 400, "{figures:?}");
}

#[test]
fn a_seeded_sample_of_chains_misses_no_flow() {
    let figures = checked("chains", "150");
    assert_eq!(figures["flows missed"], 0);
    assert!(figures["subjects tried"] > 140 && figures["outputs that differ"] > 400, "{figures:?}");
    assert!(4 * figures["false flows"] < figures["outputs that do not differ"], "{figures:?}");
}

struct Class {
    access: u16,
    supertypes: Vec<String>,
    /// Each signature, and whether it is static.
    methods: Vec<(String, bool)>,
}

/// The classes that `javac --release 21` knows, which are the same in every later JDK.
fn classes_of_release(jdk: &Jdk) -> BTreeMap<String, Class> {
    let home = Path::new(&jdk.tool("javac")).ancestors().nth(2).unwrap().to_owned();
    let mut archive = zip::ZipArchive::new(std::fs::File::open(home.join("lib/ct.sym")).unwrap()).unwrap();
    let is_wanted = |name: &&str| {
        let parts: Vec<_> = name.split('/').collect();
        parts[0].contains(RELEASE) && parts.get(2) == Some(&"java") && name.ends_with(".sig")
    };
    let names: Vec<_> = archive.file_names().filter(is_wanted).map(str::to_owned).collect();
    let read = |name: &String| {
        let mut bytes = Vec::new();
        archive.by_name(name).unwrap().read_to_end(&mut bytes).unwrap();
        let class = ClassFile::parse(&bytes).unwrap();
        let dotted = |name: &[u8]| text(name).replace('/', ".");
        let supertypes = class.superclass.iter().chain(&class.interfaces).map(|name| dotted(name)).collect();
        let callable = class.methods.iter().filter(|method| method.access & (PUBLIC | PROTECTED) != 0);
        let methods = callable
            .map(|method| ([text(method.name), text(method.descriptor)].concat(), method.access & STATIC != 0))
            .collect();
        (dotted(class.name), Class { access: class.access, supertypes, methods })
    };
    names.iter().map(read).collect()
}

/// What a call that names the class can name. Compilers name `Object` for its own methods.
fn signatures_of<'c>(classes: &'c BTreeMap<String, Class>, name: &str) -> BTreeSet<&'c str> {
    let mut signatures: BTreeSet<_> = classes[name].methods.iter().map(|(signature, _)| signature.as_str()).collect();
    let mut pending: Vec<_> = classes[name].supertypes.iter().collect();
    while let Some(supertype) = pending.pop() {
        let Some(class) = classes.get(supertype).filter(|_| supertype != "java.lang.Object") else { continue };
        let is_inherited = |(signature, is_static): &&(String, bool)| {
            !(signature.starts_with('<') || *is_static && class.access & INTERFACE != 0)
        };
        signatures.extend(class.methods.iter().filter(is_inherited).map(|(signature, _)| signature.as_str()));
        pending.extend(&class.supertypes);
    }
    signatures
}

fn wrapped<'w>(indent: &str, words: impl IntoIterator<Item = &'w str>) -> String {
    let mut lines = vec![indent.to_owned()];
    for word in words {
        if lines.last().is_some_and(|line| line.len() > indent.len() && line.len() + word.len() >= 120) {
            lines.push(indent.to_owned());
        }
        write!(lines.last_mut().unwrap(), " {word}").unwrap();
    }
    lines.join("\n") + "\n"
}

/// After a change of the rules, read the file that the failure names, and copy it over the snapshot.
#[test]
fn the_rules_match_the_methods_that_the_snapshot_lists() {
    let Some(jdk) = Jdk::version(25) else { return };
    let classes = classes_of_release(&jdk);
    // By rule, then by the methods matched: the classes.
    let mut matches: BTreeMap<_, BTreeMap<BTreeSet<&str>, Vec<&str>>> = BTreeMap::new();
    for class in classes.keys().filter(|&name| classes[name].access & PUBLIC != 0) {
        let rules = signatures_of(&classes, class).into_iter().map(|it| (it, library_rule(class, it)));
        let mut by_name: BTreeMap<_, Vec<_>> = BTreeMap::new();
        rules.for_each(|(it, rule)| by_name.entry(it.split('(').next().unwrap()).or_default().push((it, rule)));
        let mut by_rule: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
        for (name, overloads) in by_name {
            let are_alike = overloads.iter().all(|(_, rule)| *rule == overloads[0].1);
            for (signature, rule) in overloads {
                let Some((owners, methods, model)) = rule else { continue };
                let title = (format!("{model:?}: {methods}"), owners);
                by_rule.entry(title).or_default().insert(if are_alike { name } else { signature });
            }
        }
        for (title, methods) in by_rule {
            matches.entry(title).or_default().entry(methods).or_default().push(class);
        }
    }
    let mut listing = String::from(
        "Each rule of the library models, then the classes of Java 21 and their methods that it matches.\n\
         A name stands for all its overloads.\n",
    );
    for ((title, _), groups) in matches {
        writeln!(listing, "\n{title}").unwrap();
        for (methods, classes) in groups {
            listing += &(wrapped(" ", classes) + &wrapped("     ", methods));
        }
    }
    let actual = Path::new(env!("CARGO_TARGET_TMPDIR")).join("matches.txt");
    std::fs::write(&actual, &listing).unwrap();
    let snapshot = fixture("library-models/matches.txt");
    let expected = std::fs::read_to_string(&snapshot).unwrap();
    assert!(listing.lines().eq(expected.lines()), "{} differs from {}", actual.display(), snapshot.display());
}
