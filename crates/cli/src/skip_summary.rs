//! What `run --affected` and `run --only` say when they end.

use crate::listing::{LISTED, print_names};
use difa_gate::{MissedWrite, Summary};
use difa_model::{counted, one_line};
use difa_runner::{Ending, Report};
use std::collections::HashSet;

const CAUSES: usize = 3;
const SHOWN_CHANGES: usize = 10;

pub fn print(skips: &Summary) {
    skips.warnings.iter().for_each(|warning| eprintln!("warning: {warning}"));
    if !skips.was_asked {
        if skips.warnings.is_empty() {
            eprintln!(
                "warning: nothing was skipped, as no JUnit or TestNG ran: use --each for inputs, or `mark` for another runner"
            );
        }
        return;
    }
    print_counts(skips);
    if let Some(audit) = &skips.audit {
        audit.sentences().iter().for_each(|sentence| eprintln!("{sentence}"));
        for missed in &audit.missed {
            eprintln!("It would have missed {}, after:", one_line(&missed.test));
            missed.changes.iter().take(SHOWN_CHANGES).for_each(|change| eprintln!("  {}", one_line(change)));
            match missed.changes.len() {
                0 => eprintln!("  {}", missed.changes_in_words()),
                count if count > SHOWN_CHANGES => eprintln!("  and {} more", count - SHOWN_CHANGES),
                _ => {}
            }
        }
    }
    for MissedWrite { test, writer, shared } in skips.missed_writes.iter().take(LISTED) {
        let [test, writer, shared] = [test, writer, shared].map(|name| one_line(name));
        let next = if skips.takes_writers { "The next run takes both" } else { "Run the two together" };
        eprintln!(
            "note: {test} reads {shared}, which {writer} writes. That had not run, which may be why it failed. {next}."
        );
    }
    let failed = skips.over_budget.iter().filter(|(_, has_failed)| *has_failed).map(|(test, _)| test);
    print_names("warning: failed last time, and did not fit the budget", failed);
}

/// Returns whether the command has none of the tests of a list, so that passing would mean nothing.
pub fn print_unmatched(skips: &Summary, report: &Report) -> bool {
    if report.ending != Ending::Exited(0) {
        // A build that fails may not have come to a test, so the store tells a typing mistake from that.
        let unknown: HashSet<_> = skips.unknown.iter().collect();
        print_names("warning: in the list, but not found, nor in the store", skips.unknown.iter());
        let stored = skips.unmatched.iter().filter(|name| !unknown.contains(name));
        print_names("warning: in the list, but not found before the command failed", stored);
        return false;
    }
    if skips.unmatched.is_empty() {
        return false;
    }
    let is_list_wrong = skips.unmatched.len() == skips.listed;
    let title = if is_list_wrong {
        "error: the command has no test of the list"
    } else {
        "warning: in the list, but not found"
    };
    print_names(title, skips.unmatched.iter());
    is_list_wrong
}

fn print_counts(skips: &Summary) {
    let times = skips.times.map(|(now, full)| {
        format!(" That took {:.1} s, and the last full run {:.1} s.", now.as_secs_f64(), full.as_secs_f64())
    });
    eprintln!("Ran {} and skipped {}.{}", counted(skips.ran, "test"), skips.skipped, times.unwrap_or_default());
    if skips.inseparable > 0 {
        eprintln!("{} of those that ran could not be skipped, or run apart from the chosen ones.", skips.inseparable);
    }
    if !skips.over_budget.is_empty() {
        let then = if skips.listed > 0 { "" } else { " They are still due." };
        eprintln!("{} of those skipped did not fit the budget.{then}", skips.over_budget.len());
    }
    if skips.in_other_shards > 0 {
        eprintln!("{} of those skipped belong to other shards.", skips.in_other_shards);
    }
    if skips.was_stopped {
        let then = if skips.causes.is_empty() { "" } else { " They are still due." };
        eprintln!("Stopped at the first failure, and left out the tests after it.{then}");
    }
    if !skips.is_partial && !skips.was_stopped && skips.was_store_empty && skips.listed == 0 && skips.ran > 0 {
        eprintln!("The store was empty, so everything ran.");
    } else if !skips.causes.is_empty() {
        eprintln!("Selected by:");
        for (cause, count) in skips.causes.iter().take(CAUSES) {
            eprintln!("  {}: {}", one_line(cause), counted(*count, "test"));
        }
        if let Some(more @ [_, ..]) = skips.causes.get(CAUSES..) {
            eprintln!(
                "  and {} more: {}",
                more.len(),
                counted(more.iter().map(|(_, count)| count).sum::<usize>(), "test")
            );
        }
    }
    if skips.forgotten > 0 {
        eprintln!("Forgot {} that the build no longer runs.", counted(skips.forgotten, "test"));
    }
}
