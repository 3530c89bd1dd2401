//! What `run` says when it ends, and the status that it ends with.

use crate::listing::{LISTED, print_list};
use crate::skip_summary;
use difa_gate::Summary;
use difa_model::{Detail, Outcome, counted, one_line};
use difa_protocol::OWN_FAILURE;
use difa_runner::{Ending, Plan, Report};
use difa_store::Store;
use std::time::Duration;

const SAMPLE_LINES: usize = 10;

/// `has_work` is false when every item was skipped or in another shard.
pub fn conclude(plan: &Plan, report: &Report, skips: Option<&Summary>, has_work: bool, elapsed: Duration) -> u8 {
    let is_interrupted = matches!(report.ending, Ending::Interrupted(_));
    let has_skipped_all = skips.is_some_and(|skips| skips.was_asked && !report.has_begun_test);
    let is_as_meant = report.class_matched || has_skipped_all || plan.is_untraced() && report.jvms > 0;
    let has_traced_nothing = has_work && !is_interrupted && !is_as_meant && report.failures.is_empty();
    let is_build = difa_project::starts_build(&plan.command);
    let has_no_test = !report.has_begun_test && report.recorded.is_empty() && report.skipped == 0;
    match report.ending {
        Ending::Exited(1..) if is_build && has_no_test && report.jvms > 0 && skips.is_none_or(|it| it.skipped == 0) => {
            eprintln!("error: the build failed before any test ran, so nothing was recorded: see its output above")
        }
        Ending::Exited(0) if is_build && has_no_test && has_traced_nothing && report.jvms > 0 => eprintln!(
            "error: the build ran no test, so nothing was recorded: check that the command runs tests, and that they \
             are JUnit 4, 5 or 6 or TestNG tests"
        ),
        _ if has_traced_nothing => explain_nothing_traced(plan, report),
        _ => {
            print_results(plan, report, skips.is_some(), elapsed);
            print_costly_tests(plan, report);
            print_warnings(report);
            match skips {
                Some(skips) => skip_summary::print(skips),
                None => print_next_step(plan, report),
            }
        }
    }
    let is_list_wrong = skips.is_some_and(|skips| !is_interrupted && skip_summary::print_unmatched(skips, report));
    let has_gone_well = is_as_meant && matches!(report.ending, Ending::ItemsDone | Ending::Exited(0));
    let advice = (!has_gone_well).then(|| difa_runner::archive_flag_advice(&plan.command)).flatten();
    report.flag_warnings.iter().chain(&advice).for_each(|warning| eprintln!("warning: {warning}"));
    report.failures.iter().take(LISTED).for_each(|failure| eprintln!("error: {failure}"));
    match report.ending {
        Ending::Interrupted(signal) => 128 + signal,
        _ if !report.failures.is_empty() => OWN_FAILURE,
        Ending::Exited(status @ 1..) => status,
        _ if has_traced_nothing || is_list_wrong => OWN_FAILURE,
        // The build may ignore a failure or retry it, and knows nothing of the tests that were left out after it.
        _ if skips.is_some_and(|skips| skips.was_stopped) => 1,
        Ending::ItemsDone if skips.is_some() && report.recorded.values().any(|test| test.outcome.is_failure()) => 1,
        _ => u8::from(!report.unprofiled.is_empty()),
    }
}

fn explain_nothing_traced(plan: &Plan, report: &Report) {
    let (includes, excludes) = (plan.options.includes.join(" "), plan.options.excludes.join(" "));
    let unless = if excludes.is_empty() { String::new() } else { format!(" outside --exclude {excludes}") };
    if report.jvms == 0 && difa_runner::archive_flag_advice(&plan.command).is_some() {
        eprintln!("error: no JVM started with the agent, so nothing was recorded");
    } else if report.jvms == 0 {
        eprintln!(
            "error: no JVM started under `{}`, so nothing was recorded: the command must run Java 8 or later on this \
             machine, and pass on JAVA_TOOL_OPTIONS. If it spoke of CDS dumping, take -XX:ArchiveClassesAtExit or \
             -XX:+AutoCreateSharedArchive out of its options",
            one_line(&plan.command[0])
        );
    } else if includes.is_empty() {
        eprintln!(
            "error: none of the program's own classes ran{unless}, so nothing was traced: check the command, or \
             name the classes to trace with --include"
        );
    } else {
        eprintln!(
            "error: no class matched --include {includes}{unless}, so nothing was traced: a pattern must match a \
             class's whole name, as 'org.example.*' does"
        );
    }
    if let Some(output) = report.sample_output.as_ref().filter(|output| !output.is_empty()) {
        eprintln!("The first item printed:");
        String::from_utf8_lossy(output).lines().take(SAMPLE_LINES).for_each(|line| eprintln!("  {}", one_line(line)));
    }
}

fn print_results(plan: &Plan, report: &Report, has_own_summary: bool, elapsed: Duration) {
    let outcomes = [
        (Outcome::Pass, "passed"),
        (Outcome::Fail, "failed"),
        (Outcome::Timeout, "timed out"),
        (Outcome::Crash, "crashed"),
        (Outcome::Unknown, "unknown"),
    ];
    let tally = outcomes.iter().filter_map(|(outcome, word)| {
        let count = report.recorded.values().filter(|test| test.outcome == *outcome).count();
        (count > 0).then(|| format!("{count} {word}"))
    });
    let tally = tally.collect::<Vec<_>>().join(", ");
    let tally = if tally.is_empty() { tally } else { format!(" ({tally})") };
    let (tests, seconds) = (counted(report.recorded.len(), "test"), elapsed.as_secs_f64());
    match plan.options.store.as_ref().or(plan.options.log.as_ref()) {
        _ if has_own_summary && report.recorded.is_empty() => {}
        Some(place) => eprintln!("Recorded {tests}{tally} in {seconds:.1} s, into {}.", place.display()),
        None => eprintln!("Finished {tests}{tally} in {seconds:.1} s, and recorded none."),
    }
    if report.skipped > 0 {
        eprintln!("Skipped {} that the store already had.", counted(report.skipped, "test"));
    }
    match report.dropped {
        Some(dropped @ 1..) => eprintln!("Dropped {} that this run did not record.", counted(dropped, "test")),
        None if plan.fresh => eprintln!("--fresh dropped nothing, as this run may not have reached every test."),
        _ => {}
    }
    let failed = report.recorded.values().filter(|test| test.outcome.is_failure());
    print_list("Did not pass", failed.map(|test| (&test.name, test.outcome.name())));
}

fn print_costly_tests(plan: &Plan, report: &Report) {
    let Some((tests, share)) = report.costly_tests().filter(|_| !plan.is_untraced()) else { return };
    let seconds: Vec<_> = tests.iter().map(|(name, cost)| (*name, format!("{:.1} s", cost.as_secs_f64()))).collect();
    let title = format!("These took {:.0}% of the tests' time", 100.0 * share);
    print_list(&title, seconds.iter().map(|(name, seconds)| (*name, seconds.as_str())));
    let fewer_types = match Detail::needed_for(plan.options.profile) {
        Detail::Flows => "record fewer types with `--profile basic` or `--profile mc,mcp,bb,bbe`, ",
        Detail::Accesses | Detail::Receivers => "record fewer types with `--profile mc,mcp,bb,bbe`, ",
        _ => "",
    };
    eprintln!(
        "To pay less, {fewer_types}--exclude the classes of their busiest loops, or leave them out of the command."
    );
}

fn print_warnings(report: &Report) {
    print_list("warning: not profiled", report.unprofiled.iter().map(|(name, reason)| (name, reason.as_str())));
    let profiled = report.recorded.values().filter(|test| !report.unprofiled.contains_key(&test.name));
    print_list("warning: incomplete", profiled.filter_map(|test| Some((&test.name, test.incomplete.as_deref()?))));
    print_list("warning: not traced", report.untraced.iter().map(|method| (&method.name, method.reason.as_str())));
    if report.unattributed > 0 {
        eprintln!(
            "warning: {} ran on threads that could not be tied to one test: run the tests one at a time to count them",
            counted(report.unattributed, "method")
        );
    }
    if report.jvms_left_running > 0 {
        let jvms = counted(report.jvms_left_running, "JVM");
        eprintln!("warning: the command left {jvms} running, whose unfinished tests are not counted here");
    }
}

fn print_next_step(plan: &Plan, report: &Report) {
    let quoted = |path: &std::path::Path| difa_model::shell_word(&path.to_string_lossy());
    match (&plan.store, &plan.options.log) {
        _ if matches!(report.ending, Ending::Interrupted(_)) && plan.store.is_some() => {
            eprintln!("Interrupted. Next: the same command with --resume goes on from here.");
        }
        _ if report.recorded.len() + report.skipped == 0 => {}
        (Some(store), _) => {
            let is_default = std::path::absolute(Store::default_path()).is_ok_and(|path| path == store.path());
            let option = if is_default { String::new() } else { format!(" --store {}", quoted(store.path())) };
            eprintln!("Next: `difa-profile select{option}` picks the tests that differ, and `list` shows them all.");
            if report.recorded.values().any(|test| test.outcome.is_failure()) {
                eprintln!("To find the faulty line: `difa-profile locate{option}`");
            }
        }
        (None, log) => {
            log.iter().for_each(|log| eprintln!("Next: `difa-profile replay {}` makes profiles.", quoted(log)))
        }
    }
}
