//! Real Maven and Gradle builds and JUnit's console launcher, on `fixtures/shop`: profile, select, run the selection.

mod gradle;
mod launcher;
mod maven;

use crate::support::Workspace;
use crate::support::project::Project;
use std::collections::BTreeSet;

const TESTS_IN_ALL: usize = 42;

const CHOSEN: &[&str] = &[
    "shop.JupiterTest#sells",
    "shop.JupiterTest#rows[2]",
    "shop.JupiterTest$Inner#kept",
    "shop.CardTest#inherited",
    "shop.CardTest$Part#nested",
    "shop.FourTest#sells",
    "shop.RowsTest#kept[1]",
    "shop.Three#testKept",
    "shop.NgTest#refunds",
];

/// What Maven and Gradle cannot run apart from the chosen tests.
const INSEPARABLE: &[&str] =
    &["shop.JupiterTest#rows[1]", "shop.CashTest$Part#nested", "shop.RowsTest#kept[2]", "shop.NgTest#sells"];

const ADDED: &str = "shop.JupiterTest#added";

#[test]
fn a_store_without_framework_tests_has_no_selection_for_a_build() {
    let workspace = Workspace::new();
    workspace.write("table.tsv", "test\tfeature\na\tx\n");
    workspace.difa_line("import table.tsv").succeeds();
    let refusal = workspace.difa_line("select --format surefire").exits_with(1).says("no JUnit or TestNG tests");
    assert_eq!(refusal.stdout, "");
}

/// Adds a test that the store does not know, unless an earlier step has.
fn add_test(shop: &Project) {
    let path = "core/src/test/java/shop/JupiterTest.java";
    if !shop.0.read(path).contains(ADDED) {
        shop.0.edit(path, "@Nested", &format!(r#"@Test void added() {{ Journal.ran("{ADDED}"); }} @Nested"#));
    }
}

/// The flaky test passes only where the build tries it again.
fn assert_recorded(shop: &Project, ran: &BTreeSet<String>, flaky_outcome: &str) {
    let expected = |name: &String| match name.as_str() {
        "shop.FourTest#flaky" => format!("{name} {flaky_outcome} ok"),
        _ => format!("{name} {} ok", if name.ends_with("#fails") { "fail" } else { "pass" }),
    };
    assert_eq!(shop.0.tests(), ran.iter().map(expected).collect::<Vec<_>>());
    assert_eq!(ran.len(), TESTS_IN_ALL);
}

fn a_test_has_its_set_up_and_tear_down(shop: &Project) {
    for test in ["shop.JupiterTest#sells", "shop.FourTest#sells", "shop.NgTest#sells", "shop.NgTest#retried"] {
        assert_eq!(shop.till_methods(test), "<init> close open sell", "in {test}");
    }
}

fn parallel_tests_are_told_apart(shop: &Project) {
    assert_eq!(shop.till_methods("shop.ParallelTest#sells"), "<init> sell");
    assert_eq!(shop.till_methods("shop.ParallelTest#refunds"), "<init> refund");
}

fn tests_are_traced_and_dependencies_are_not(shop: &Project) {
    let methods = shop.methods("shop.JupiterTest#sells");
    assert!(methods.iter().all(|method| method.starts_with("shop.")), "{methods:?}");
    assert!(methods.iter().any(|method| method.starts_with("shop.JupiterTest.sells(")));
}

/// Only `sell` and `refund` tell the tests apart.
fn test_code_is_left_out_of_a_cover(shop: &Project) {
    assert_eq!(shop.0.table(&["select", "--profile", "mc", "--ignore-outcomes"]).len(), 2);
}
