//! Runs one command, whose tests are its JVMs or what runs inside them.

use crate::notices::Jvm;
use crate::report::{Ending, Recorded, Report};
use crate::session::{DIED, INTERRUPTED, Plan, Session};
use crate::supervised::{Mode, Supervised, status_number};
use anyhow::Result;
use difa_model::Outcome;
use difa_protocol::AgentOptions;
use std::collections::HashSet;
use std::time::{Duration, Instant};

const REFRESH_INTERVAL: Duration = Duration::from_millis(100);
/// How long Ctrl-C, which the terminal sends to the command too, may work before we send a signal of our own.
const TERMINAL_GRACE: Duration = Duration::from_secs(2);
const GRACE: Duration = Duration::from_secs(10);

pub fn run_whole(plan: &Plan) -> Result<Report> {
    let session = Session::start(plan)?;
    let (notices, options) = session.listen()?;
    let command = session.attached(&plan.command, AgentOptions { resume: plan.resume, ..options })?;
    let mode = if std::fs::File::open("/dev/tty").is_ok() { Mode::Foreground } else { Mode::Detached };
    let start = Instant::now();
    let mut running = Supervised::spawn(command, mode, notices, &session.watchdog)?;
    let (ending, saved_undisturbed) = wait(&session, &mut running)?;
    let is_interrupted = matches!(ending, Ending::Interrupted(_));
    if !is_interrupted {
        running.release();
    } else if !(mode == Mode::Foreground && running.ends_within(TERMINAL_GRACE)?) {
        running.stop(GRACE)?;
    }

    let mut heard = running.notices.take()?;
    if is_interrupted {
        for test in &mut heard.saved[saved_undisturbed..] {
            session.correct(test, Outcome::Unknown, Some(INTERRUPTED))?;
        }
    }
    let skipped =
        heard.already_stored.iter().filter(|name| !heard.saved.iter().any(|test| test.name == **name)).count();
    let mut report = Report { ending, skipped, ..Report::default() };
    report.add(heard);
    report.jvms_left_running = running.notices.jvms().filter(|jvm| jvm.is_alive && jvm.class_matched).count();
    if !is_interrupted && report.failures.is_empty() {
        for jvm in running.notices.jvms().filter(|jvm| !jvm.is_alive && jvm.class_matched) {
            for name in lost_tests(plan, jvm, &report) {
                let test = Recorded { name, outcome: Outcome::Crash, incomplete: Some(DIED.to_owned()) };
                session.save_empty(&test, if jvm.has_reported { Duration::ZERO } else { start.elapsed() })?;
                report.record(test);
            }
        }
    }
    if let Some(store) = &plan.store {
        // It would be that of an earlier run.
        report.recorded.keys().try_for_each(|name| store.remove_output(name))?;
    }
    session.drop_unrecorded(&mut report, &HashSet::new())?;
    Ok(report)
}

/// Also returns how many tests were certainly saved before any interruption.
fn wait(session: &Session, running: &mut Supervised) -> Result<(Ending, usize)> {
    let (mut saved_undisturbed, mut refreshed) = (0, Instant::now());
    loop {
        let status = running.status()?;
        if let Some(signal) = session.interrupt.signal() {
            return Ok((Ending::Interrupted(signal), saved_undisturbed));
        }
        if let Some(status) = status {
            return Ok((Ending::Exited(status_number(status)), 0));
        }
        saved_undisturbed = running.notices.saved_so_far();
        running.pause(None);
        if refreshed.elapsed() >= REFRESH_INTERVAL {
            running.refresh()?;
            refreshed = Instant::now();
        }
    }
}

/// The tests that a dead JVM had begun; or, if it never mentioned one, the test that it was itself.
fn lost_tests(plan: &Plan, jvm: &Jvm, report: &Report) -> Vec<String> {
    if jvm.has_reported {
        return jvm.open_tests.clone();
    }
    let given = plan.options.test.clone().or_else(|| std::env::var("DIFA_TEST").ok().filter(|name| !name.is_empty()));
    let name = given.unwrap_or_else(|| plan.command.join(" "));
    let candidates = std::iter::once(name.clone()).chain((2..).map(|number| format!("{name} ({number})")));
    candidates.filter(|name| !report.recorded.contains_key(name)).take(1).collect()
}
