//! Tests as users name them: in any letter case, or as a build tool prints them.

use crate::tables::{Cell, Place, name_in, unescaped};
use anyhow::{Result, anyhow};
use difa_model::{TestHeader, counted, one_line};
use difa_selection::suite::Suite;
use difa_store::{Store, StoredTest};
use rustc_hash::FxHashMap;
use std::cell::OnceCell;

const LISTED_CANDIDATES: usize = 10;

/// The name that an argument spells: it may be escaped, as `list` prints it.
pub fn name_meant(argument: &str, store: &Store) -> String {
    unescaped(argument).filter(|name| store.has_test(name)).unwrap_or_else(|| argument.to_owned())
}

/// The stored name of the one test that an argument means. The error lists the tests that it might mean.
pub fn test_meant(argument: &str, store: &Store) -> Result<String> {
    let name = name_meant(argument, store);
    if store.has_test(&name) {
        return Ok(name);
    }
    let tests = store.list()?.tests;
    Ok(tests[TestNames::among(&tests).find(&name)?].header.name.clone())
}

/// As [`test_meant`], with the test's position in the suite.
pub fn find_test(argument: &str, suite: &Suite) -> Result<usize> {
    TestNames::of(suite).find(&name_meant(argument, &suite.store))
}

/// As [`test_meant`], among `tests`, which are sorted by name and need not all be stored.
pub fn test_among(argument: &str, store: &Store, tests: &[StoredTest]) -> Result<usize> {
    TestNames::among(tests).find(&name_meant(argument, store))
}

pub(crate) struct TestNames<'a> {
    /// Sorted by name.
    tests: &'a [StoredTest],
    /// Letter case and spaces around a name matter only where they tell two tests apart.
    by_folded_name: OnceCell<FxHashMap<String, Vec<usize>>>,
    /// The tests of frameworks, by their method.
    by_method: OnceCell<FxHashMap<String, Vec<usize>>>,
}

impl<'a> TestNames<'a> {
    pub fn of(suite: &'a Suite) -> Self {
        Self::among(&suite.tests)
    }

    pub fn among(tests: &'a [StoredTest]) -> Self {
        Self { tests, by_folded_name: OnceCell::new(), by_method: OnceCell::new() }
    }

    pub fn find_in(&self, cell: Cell, place: Place) -> Result<usize> {
        self.find_at(&name_in(cell, |name| self.exactly(name).is_some()), place)
    }

    pub fn find_at(&self, name: &str, place: Place) -> Result<usize> {
        self.find(name).map_err(|error| anyhow!("{place}: {error}"))
    }

    fn find(&self, name: &str) -> Result<usize> {
        let fitting = self.exactly(name).map_or_else(|| self.fitting(name), |test| vec![test]);
        let (typed, missing) = (one_line(name), "the store has no test named");
        match fitting[..] {
            [test] => Ok(test),
            [] => match &self.resembling(name)[..] {
                [] => Err(anyhow!("{missing} `{typed}`: see `difa-profile list`")),
                similar => Err(anyhow!("{missing} `{typed}`. These come closest:{}", self.listed(similar))),
            },
            _ => {
                let count = counted(fitting.len(), "test");
                Err(anyhow!("`{typed}` fits {count}. Name one of them:{}", self.listed(&fitting)))
            }
        }
    }

    pub fn exactly(&self, name: &str) -> Option<usize> {
        self.tests.binary_search_by(|test| test.header.name.as_str().cmp(name)).ok()
    }

    pub fn fitting(&self, name: &str) -> Vec<usize> {
        let folded = |name: &str| name.trim().trim_start_matches("./").to_lowercase();
        if let Some(tests) = self.by_folded_name.get_or_init(|| self.index(|it| Some(folded(it)))).get(&folded(name)) {
            return tests.clone();
        }
        let method = |name: &str| name.contains('#').then(|| Printed::read(name).words.pop())?;
        let typed = Printed::read(name);
        let same_method =
            typed.words.last().and_then(|last| self.by_method.get_or_init(|| self.index(method)).get(last));
        let fits = |&test: &usize| typed.fits(&Printed::of(&self.tests[test].header, name.contains('#')));
        same_method.into_iter().flatten().copied().filter(fits).collect()
    }

    /// The tests whose names hold all the words of `name`, or else all but its last, or else its last.
    fn resembling(&self, name: &str) -> Vec<usize> {
        let words = Printed::read(name).words;
        let holding = |words: &[String]| {
            let holds = |name: String| !words.is_empty() && words.iter().all(|word| name.contains(word));
            Vec::from_iter((0..self.tests.len()).filter(|&test| holds(self.tests[test].header.name.to_lowercase())))
        };
        let (head, last) = words.split_at(words.len().saturating_sub(1));
        [&words[..], head, last].into_iter().map(holding).find(|tests| !tests.is_empty()).unwrap_or_default()
    }

    fn index(&self, key: impl Fn(&str) -> Option<String>) -> FxHashMap<String, Vec<usize>> {
        let mut index = FxHashMap::<_, Vec<_>>::default();
        for (test, key) in self.tests.iter().enumerate().filter_map(|(at, it)| Some((at, key(&it.header.name)?))) {
            index.entry(key).or_default().push(test);
        }
        index
    }

    fn listed(&self, tests: &[usize]) -> String {
        let line = |&test: &usize| format!("\n  {}", one_line(&self.tests[test].header.name));
        let lines: String = tests.iter().take(LISTED_CANDIDATES).map(line).collect();
        match tests.len().saturating_sub(LISTED_CANDIDATES) {
            0 => lines,
            more => format!("{lines}\n  and {more} more"),
        }
    }
}

/// The parts of a test's name, in lower case, whichever tool printed it.
#[derive(Debug, PartialEq)]
struct Printed {
    /// Module, packages, classes and method.
    words: Vec<String>,
    /// Simple names.
    parameters: Option<Vec<String>>,
    /// Such as `[2]`.
    invocation: String,
}

impl Printed {
    /// JUnit 4 counts invocations from 0 or names them, so a tool's `[1]` is not ours.
    fn of(test: &TestHeader, is_our_numbering: bool) -> Self {
        let mut printed = Self::read(&test.name);
        if let Some(member) = test.identity.member.as_deref().filter(|_| !is_our_numbering) {
            printed.invocation = Self::read(member).invocation;
        }
        printed
    }

    fn read(text: &str) -> Self {
        let text = text.trim().to_lowercase();
        // Surefire 2 prints `method(Class)`.
        let inverted = text.strip_suffix(')').and_then(|text| text.rsplit_once('(')).filter(|(method, class)| {
            !class.is_empty() && !method.split('[').next().unwrap_or_default().contains(['.', '#', '>'])
        });
        let text = inverted.map_or(text.clone(), |(method, class)| format!("{class}.{method}"));
        let (head, rest) = text.split_at(text.find(['(', '[']).unwrap_or(text.len()));
        let (parameters, after) = rest.strip_prefix('(').and_then(|rest| rest.split_once(')')).unzip();
        let rest = after.unwrap_or(rest);
        // Surefire's summary goes on with `:LINE` and a message, and has `Class>Superclass.method`.
        let line = head.match_indices(':').find(|(at, _)| head[at + 1..].starts_with(|it: char| it.is_ascii_digit()));
        let head = &head[..line.map_or(head.len(), |(at, _)| at)];
        let inherited = head.split_once('>').filter(|(class, _)| !class.ends_with(' '));
        let inherited = inherited.and_then(|(class, rest)| Some(format!("{class}.{}", rest.rsplit_once('.')?.1)));
        let words = inherited.as_deref().unwrap_or(head).split(['.', '#', '$', ':', '>', '/']).map(str::trim);
        let simple = |parameter: &str| parameter.rsplit(['.', '$']).next().unwrap_or_default().trim().to_owned();
        Self {
            words: words.filter(|word| !word.is_empty()).map(str::to_owned).collect(),
            parameters: parameters.map(|list| list.split(',').map(simple).collect()),
            invocation: rest.rfind(']').filter(|_| line.is_none()).map_or("", |end| &rest[..=end]).to_owned(),
        }
    }

    fn fits(&self, stored: &Self) -> bool {
        stored.words.ends_with(&self.words)
            && (self.parameters.is_none() || stored.parameters.is_none() || self.parameters == stored.parameters)
            && (self.invocation.is_empty() || self.invocation == stored.invocation)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use difa_model::ProfileTypes;
    use difa_store::State;

    fn found(typed: &str) -> String {
        let mut names = [
            "shop.CartTest#adds",
            "shop.CartTest$Empty#clears",
            "shop.CartTest#rows(int,java.lang.String)[1]",
            "shop.CartTest#rows(int,java.lang.String)[2]",
            "shop.CartTest#rows(long)[2]",
            "shop.OldTest#sums[1]",
            "shop.OldTest#sums[2]",
            "shop.TillTest#adds",
            "inputs/a.xml",
        ];
        names.sort_unstable();
        let tests = names.map(|name| {
            let mut header = TestHeader::new(name, ProfileTypes::NONE);
            if let Some(number) = name.strip_prefix("shop.OldTest#sums[") {
                header.identity.member = Some(format!("sums[{}]", usize::from(number == "2]")));
            }
            StoredTest { header, state: State::Ok }
        });
        TestNames::among(&tests).find(typed).map_or_else(|error| error.to_string(), |test| names[test].to_owned())
    }

    #[test]
    fn a_test_is_found_as_each_tool_prints_it() {
        for typed in [
            "CartTest.adds",
            "shop.CartTest.adds",
            " carttest#ADDS",
            "adds(shop.CartTest)",
            "CartTest > adds()",
            "CartTest.adds:42 expected: <1> but was: [2]",
            "CartTest>Contract.adds:7->check:12",
        ] {
            assert_eq!(found(typed), "shop.CartTest#adds", "{typed}");
        }
        assert_eq!(found("CartTest > Empty > clears()"), "shop.CartTest$Empty#clears");
        assert_eq!(found("CartTest.rows(int, String)[2]"), "shop.CartTest#rows(int,java.lang.String)[2]");
        assert_eq!(found("./inputs/a.xml"), "inputs/a.xml");
    }

    #[test]
    fn an_invocation_of_junit_4_has_the_number_of_whoever_printed_it() {
        assert_eq!([found("OldTest.sums[1]"), found("sums[1](shop.OldTest)")], ["shop.OldTest#sums[2]"; 2]);
        assert_eq!(found("OldTest#sums[1]"), "shop.OldTest#sums[1]");
    }

    #[test]
    fn a_name_that_fits_several_tests_or_none_gets_the_candidates() {
        assert_eq!(found("adds"), "`adds` fits 2 tests. Name one of them:\n  shop.CartTest#adds\n  shop.TillTest#adds");
        assert!(found("a.xml").ends_with("These come closest:\n  inputs/a.xml"));
        assert!(found("TillTest.ads").ends_with("These come closest:\n  shop.TillTest#adds"));
        assert!(found("").ends_with("see `difa-profile list`") && found("zzz").ends_with("see `difa-profile list`"));
    }
}
