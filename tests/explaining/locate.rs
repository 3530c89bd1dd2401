//! `locate` finds where the faults behind failing tests lie, and `show` how they failed.

use super::checks::{NUMERALS, ROMAN, compile, compiled, marked, places, record};
use crate::support::{Finished, Shared, Snapshot, Workspace};

const CART: &str = "faults/src/main/java/shop/Cart.java";

static COMPILED: Shared<Snapshot> = Shared::new(|| compiled("faults").snapshot());

static RECORDED: Shared<(Finished, Snapshot)> = Shared::new(|| {
    let workspace = COMPILED.restore();
    (record(&workspace, "faults", "--include shop.*", "--select-package shop").exits_with(1), workspace.snapshot())
});

#[test]
fn blocks_alone_are_told_that_slices_would_help() {
    let workspace = COMPILED.restore();
    record(&workspace, "faults", "--include shop.* --profile bb", "--select-package shop").exits_with(1);
    workspace.difa_line("unchecked").exits_with(1).says("slicep");
    workspace.difa_line("locate").succeeds().says("slices would help most");
}

#[test]
fn a_run_with_failures_points_to_it() {
    assert!(RECORDED.0.stderr.ends_with("`difa-profile locate`\n"), "{}", RECORDED.0.stderr);
}

#[test]
fn a_failed_assertion_is_shown_with_its_stack() {
    let workspace = RECORDED.1.restore();
    let shown = workspace.difa_line("show shop.CartTest#discounts --profile mc").succeeds().stdout;
    assert!(shown.starts_with("org.opentest4j.AssertionFailedError: expected: <100> but was: <196>\n"), "{shown}");
    assert!(shown.contains("    at shop.CartTest.discounts(CartTest.java:27)\n\n"), "{shown}");
}

#[test]
fn an_exception_of_the_tests_own_is_shown_with_its_cause() {
    let workspace = RECORDED.1.restore();
    let own = workspace.difa_line("show shop.CartTest$Four#throwsItsOwn --profile mc --format tsv").succeeds();
    assert!(!own.stdout.contains("initial"), "{}", own.stdout);
    own.says("$1: l\n").says("Caused by: java.io.IOException: deep");
}

#[test]
fn each_cause_has_its_own_first_suspect() {
    let workspace = RECORDED.1.restore();
    let firsts = workspace.table(&["locate", "--top", "1"]);
    assert_eq!(firsts.len(), 3, "{firsts:#?}");
    assert_eq!(places(&firsts[..1]), marked(&[CART], "discounts"));
    let reason = &firsts[0]["reason"];
    assert!(reason.starts_with("in the slice of the failed assertion, 2 steps away"), "{reason}");
    assert!(reason.ends_with("2 of 2 failing and 0 of 4 passing tests; explains shop.CartTest#discounts and 1 other"));
}

#[test]
fn an_exception_is_traced_to_where_it_arose() {
    let workspace = RECORDED.1.restore();
    let thrown = workspace.table(&["locate", "--test", "shop.CartTest#abbreviatesNothing"]);
    assert_eq!(places(&thrown[..1]), marked(&[CART], "abbreviatesNothing"));
    assert!(thrown[0]["reason"].starts_with("the exception arose here"), "{thrown:#?}");
}

#[test]
fn a_branch_that_would_have_written_the_value_is_suspected() {
    let workspace = RECORDED.1.restore();
    let omitted = workspace.table(&["locate", "--test", "shop.CartTest#shipsFreeFromThreeOrders", "--top", "2"]);
    let branch = omitted.iter().filter(|row| row["reason"].contains("its other branch would write `shipsFree`"));
    assert_eq!(places(branch), marked(&[CART], "shipsFreeFromThreeOrders"), "{omitted:#?}");
}

#[test]
fn the_text_counts_the_causes_and_shows_the_source() {
    let workspace = RECORDED.1.restore();
    let text =
        workspace.difa_line("locate --source faults/src").succeeds().says("throwsItsOwn ran no traced code").stdout;
    assert!(text.contains("Cause 1 of 4: 2 failing tests") && text.contains("total -= total / percent;"), "{text}");
}

#[test]
fn ochiai_ranks_by_blocks_alone() {
    let workspace = RECORDED.1.restore();
    // Blocks cannot tell the fault from its neighbours: 2 of the 5 failing tests run the three, and no passing one.
    let ochiai = workspace.table(&["locate", "--by", "ochiai", "--top", "3"]);
    assert!(ochiai.iter().all(|row| row["score"] == "0.632456"), "{ochiai:#?}");
}

#[test]
fn what_changed_since_the_last_pass_comes_first() {
    let workspace = RECORDED.1.restore();
    workspace.write(CART, workspace.read(CART).replace("prices.add(price);", "prices.add(price + views);"));
    compile(&workspace, "faults");
    for _ in 0..2 {
        record(&workspace, "faults", "--include shop.*", "--select-method shop.CartTest#adds").exits_with(1);
        let rows = workspace.table(&["locate", "--test", "shop.CartTest#adds"]);
        assert!(rows[0]["line"] == "14" && rows[0]["reason"].starts_with("changed since"), "{rows:#?}");
    }
}

#[test]
fn an_item_that_throws_is_shown_and_located() {
    let workspace = NUMERALS.restore();
    let shown = workspace.difa_line("show Q --profile mc").succeeds().stdout;
    assert!(
        shown.starts_with("java.lang.ArrayIndexOutOfBoundsException") && shown.contains("at Roman.value("),
        "{shown}"
    );
    assert_eq!(places(&workspace.table(&["locate", "--top", "1"])), marked(&ROMAN, "Q"));
}

#[test]
fn verdicts_say_which_items_failed() {
    let workspace = NUMERALS.restore();
    workspace.write("verdicts.csv", "\u{feff}Test;Verdict\r\nXI;FAIL\r\nVI;pass\r\n");
    assert_eq!(places(&workspace.table(&["locate", "--verdicts", "verdicts.csv", "--top", "1"])), marked(&ROMAN, "XI"));
    workspace.difa_line("locate --test IX").exits_with(1).says("IX");
}

#[test]
fn imported_coverage_is_ranked_by_ochiai() {
    let workspace = Workspace::new();
    let record = |test, line| format!("TN:{test}\nSF:a.c\nDA:1,1\nDA:{line},1\nend_of_record\n");
    workspace.write("lcov.info", record("good", 2) + &record("bad", 3));
    workspace.difa_line("import lcov.info").succeeds();
    let rows = workspace.table(&["locate", "--test", "bad"]);
    let ranked: Vec<_> = rows.iter().map(|row| [&*row["file"], &row["line"], &row["score"]]).collect();
    assert_eq!(ranked, [["a.c", "3", "1.0"], ["a.c", "1", "0.707107"]]);
}
