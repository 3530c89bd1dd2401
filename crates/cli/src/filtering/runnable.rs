//! Prints chosen tests as a table, or as a file from which a build tool runs them.
//!
//! The agent gives a framework's tests the properties read here: `class`, `method`, `parameters`, `within`; `id`, where JUnit's
//! unique id selects the test and its method would not; `suffixed`, where JUnit 4 adds to the method's name; and
//! TestNG's `declaredBy`, `superclasses`, `groups`, `needsGroups` and `needsMethods`.

use super::{counted, print_tests};
use crate::output::{Format, one_line};
use anyhow::{Result, bail};
use difa_model::TestHeader;
use difa_store::StoredTest;
use indexmap::IndexSet;
use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum SelectionFormat {
    /// One name per line
    #[default]
    Text,
    /// Tab-separated, with a header row
    Tsv,
    /// An array of objects
    Json,
    /// For `mvn test -Dsurefire.excludesFile=FILE`
    Surefire,
    /// For `gradle test --init-script FILE`
    Gradle,
    /// For JUnit's console launcher, as `@FILE`
    Junit,
}

#[derive(clap::Args)]
pub struct SelectionFormatOption {
    /// How to print the tests
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    pub format: SelectionFormat,
}

/// A class and one of its methods: the least that Maven and Gradle can select.
type Method<'a> = (&'a str, &'a str);

/// A Groovy string holds at most 65,535 bytes.
const PATTERNS_PER_STRING: usize = 100;

impl SelectionFormatOption {
    /// `known` is all of the store, and `chosen` has positions in it, each with a reason. For a build tool, standard
    /// error says how many tests will run.
    pub fn print(&self, known: &[StoredTest], chosen: impl IntoIterator<Item = (usize, String)>) -> Result<()> {
        let chosen = chosen.into_iter().map(|(test, reason)| (&known[test].header, reason));
        let table = match self.format {
            SelectionFormat::Text => Format::Text,
            SelectionFormat::Tsv => Format::Tsv,
            SelectionFormat::Json => Format::Json,
            tool => {
                let known: Vec<_> = known.iter().map(|test| &test.header).collect();
                return print_for_tool(tool, &known, chosen.map(|(test, _)| test).collect());
            }
        };
        print_tests(table, chosen.map(|(test, reason)| (test.name.as_str(), reason)))
    }
}

fn print_for_tool(tool: SelectionFormat, known: &[&TestHeader], chosen: Vec<&TestHeader>) -> Result<()> {
    if known.iter().all(|test| test.property("class").or(test.property("id")).is_none()) {
        bail!("the store has no JUnit or TestNG tests to select from: record some with `difa-profile run -- mvn test`");
    }
    let chosen_count = chosen.len();
    let needed = with_prerequisites(known, chosen);
    let (file, running) = if tool == SelectionFormat::Junit {
        console_arguments(known, &needed)?
    } else {
        let excluded = excludable(tool, known, &needed);
        let is_left_out = |test: &TestHeader| {
            method(test).is_some() && guises(tool, test).iter().all(|guise| excluded.contains_key(guise))
        };
        let running = known.iter().filter(|test| !is_left_out(test)).count();
        (if tool == SelectionFormat::Gradle { gradle_script(&excluded) } else { surefire_excludes(&excluded) }, running)
    };
    std::io::stdout().write_all(file.as_bytes())?;
    let extra = match running - chosen_count {
        0 => String::new(),
        extra => format!(": the {chosen_count} chosen, and {extra} that cannot be run apart from them or left out"),
    };
    eprintln!("This runs {running} of {}{extra}.", counted(known.len(), "known test"));
    Ok(())
}

fn method(test: &TestHeader) -> Option<Method<'_>> {
    test.property("class").zip(test.property("method"))
}

/// A method runs unless it is excluded under each of these names, its own first. Surefire 3.5 tries a TestNG method in
/// every superclass, and Gradle tries any method in the classes and suites around it.
fn guises(tool: SelectionFormat, test: &TestHeader) -> Vec<Method<'_>> {
    let Some((class, name)) = method(test) else { return Vec::new() };
    let others = test.property(if tool == SelectionFormat::Gradle { "within" } else { "superclasses" });
    std::iter::once(class).chain(others.unwrap_or_default().split_whitespace()).map(|class| (class, name)).collect()
}

/// TestNG refuses to run a test without those that it depends on.
fn with_prerequisites<'a>(known: &[&'a TestHeader], mut tests: Vec<&'a TestHeader>) -> Vec<&'a TestHeader> {
    let list = |test: &'a TestHeader, key| test.property(key).unwrap_or_default().lines();
    // TestNG takes these as regular expressions, of which `.*` is the one in common use.
    let matches = |pattern: &str, name| difa_model::matches_wildcard(&pattern.replace(".*", "*"), name);
    let needs = |test: &'a TestHeader, other: &'a TestHeader| {
        let names_other = |needed: &str| {
            let Some((class, name)) = method(other) else { return false };
            let dot = needed.trim_end_matches(".*").rfind('.');
            let (owner, needed) = dot.map_or(("", needed), |dot| (&needed[..dot], &needed[dot + 1..]));
            (owner == class || test.property("class") == Some(class)) && matches(needed, name)
        };
        list(test, "needsMethods").any(names_other)
            || list(test, "needsGroups").any(|needed| list(other, "groups").any(|group| matches(needed, group)))
    };
    let mut names: BTreeSet<_> = tests.iter().map(|test| &test.name).collect();
    let mut next = 0;
    while let Some(&test) = tests.get(next) {
        if test.property("needsMethods").or(test.property("needsGroups")).is_some() {
            tests.extend(known.iter().filter(|other| needs(test, other) && names.insert(&other.name)));
        }
        next += 1;
    }
    tests
}

/// The methods of which no invocation is needed, each with whether JUnit 4 adds to its name.
fn excludable<'a>(
    tool: SelectionFormat,
    known: &[&'a TestHeader],
    needed: &[&TestHeader],
) -> BTreeMap<Method<'a>, bool> {
    let mut needed: BTreeSet<_> = needed.iter().filter_map(|test| method(test)).collect();
    if tool == SelectionFormat::Surefire {
        // To exclude an inherited method where it is declared would exclude it from every subclass, new ones too.
        needed.extend(known.iter().filter_map(|test| test.property("declaredBy").zip(test.property("method"))));
    }
    // Gradle cannot escape its wildcard, and takes a class with no package to mean that name in every package.
    let is_too_wide = |(class, name): Method| {
        let is_namesake = |&(other, its): &Method| its == name && other.rsplit('.').next() == Some(class);
        name.contains(|c: char| c == '*' || c.is_control()) || !class.contains('.') && needed.iter().any(is_namesake)
    };
    let mut excluded = BTreeMap::new();
    for test in known {
        let is_spared =
            |method: &Method| needed.contains(method) || tool == SelectionFormat::Gradle && is_too_wide(*method);
        for method in guises(tool, test).into_iter().take_while(|method| !is_spared(method)) {
            *excluded.entry(method).or_default() |= test.property("suffixed").is_some();
        }
    }
    excluded
}

/// Regular expressions, because Surefire's plain patterns also match in any package that ends alike.
fn surefire_excludes(excluded: &BTreeMap<Method, bool>) -> String {
    // Surefire splits at `,` and `#`, and refuses `!`, even after a backslash.
    let literal = |text: &str| -> String {
        let escape = |c: char| match c {
            '$' => r"\$".to_owned(),
            _ if c.is_ascii_alphanumeric() || "_/".contains(c) => c.to_string(),
            _ => format!(r"\x{{{:x}}}", u32::from(c)),
        };
        text.chars().map(escape).collect()
    };
    let mut classes: BTreeMap<&str, Vec<String>> = BTreeMap::new();
    for (&(class, name), &is_suffixed) in excluded {
        classes.entry(class).or_default().push(literal(name) + if is_suffixed { r"(?s:\s*[\[(].*)?" } else { "" });
    }
    let line = |(class, names): (&&str, &Vec<String>)| {
        format!("%regex[{}.class#{}]\n", literal(&class.replace('.', "/")), names.join("|"))
    };
    "# The tests to leave out: mvn test -Dsurefire.excludesFile=FILE\n".to_owned()
        + &classes.iter().map(line).collect::<String>()
}

fn gradle_script(excluded: &BTreeMap<Method, bool>) -> String {
    let mut patterns = Vec::new();
    for (&(class, name), &is_suffixed) in excluded {
        let suffixes: &[&str] = if is_suffixed { &["", "[*", "(*"] } else { &[""] };
        patterns.extend(suffixes.iter().map(|suffix| format!("{class}.{name}{suffix}")));
    }
    let string =
        |patterns: &[String]| format!("'''\n{}\n''',\n", patterns.join("\n").replace('\\', r"\\").replace('\'', r"\'"));
    let strings: String = patterns.chunks(PATTERNS_PER_STRING).map(string).collect();
    format!(
        "// The tests to leave out: gradle test --init-script FILE
def excluded = [
{strings}].collectMany {{ it.readLines() }}.findAll()

allprojects {{
    tasks.withType(Test).configureEach {{ task ->
        excluded.each {{ task.filter.excludeTestsMatching(it) }}
        // Gradle runs the whole of any suite to which no pattern might apply.
        task.filter.excludeTestsMatching('*.no such test')
        task.filter.failOnNoMatchingTests = false
    }}
}}
"
    )
}

/// Also returns how many of the known tests they run.
fn console_arguments(known: &[&TestHeader], needed: &[&TestHeader]) -> Result<(String, usize)> {
    let mut arguments = IndexSet::new();
    for test in needed {
        let Some(selector) = console_selector(test) else {
            bail!(
                "JUnit did not run `{}`, and cannot select it: drop it with `difa-profile forget`",
                one_line(&test.name)
            );
        };
        arguments.insert(selector);
    }
    let is_selected = |selector: Option<String>| selector.is_some_and(|selector| arguments.contains(&selector));
    let runs = |test: &&&TestHeader| is_selected(console_selector(test)) || is_selected(class_selector(test));
    let running = known.iter().filter(runs).count();
    if arguments.is_empty() {
        // With no selector at all, the launcher fails or scans the class path.
        arguments.insert("--select-package=no.test.was.selected".to_owned());
    }
    // Outside quotes, a space ends the argument and `#` starts a comment.
    let line = |argument: &String| {
        format!("\"{}\"\n", argument.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n"))
    };
    Ok((arguments.iter().map(line).collect(), running))
}

fn console_selector(test: &TestHeader) -> Option<String> {
    let parameters = test.property("parameters").map(|types| format!("({types})")).unwrap_or_default();
    let by_method = || method(test).map(|(class, name)| format!("--select-method={class}#{name}{parameters}"));
    test.property("id").map(|id| format!("--select=uid:{id}")).or_else(by_method).or_else(|| class_selector(test))
}

fn class_selector(test: &TestHeader) -> Option<String> {
    test.property("class").map(|class| format!("--select-class={class}"))
}
