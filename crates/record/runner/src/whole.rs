//! Runs one command, whose tests are its JVMs or what runs inside them.

use crate::report::{Ending, JvmReports, Report};
use crate::session::plan::{Plan, Session};
use crate::supervise::chooser::Chooser;
use crate::supervise::command::{Mode, Supervised, status_number};
use crate::supervise::jvm::Jvm;
use anyhow::Result;
use difa_model::Outcome;
use difa_protocol::{AgentOptions, Order};
use std::collections::HashSet;
use std::time::{Duration, Instant};

/// How long Ctrl-C, which the terminal sends to the command too, may work before we send a signal of our own.
const TERMINAL_GRACE: Duration = Duration::from_secs(2);
const GRACE: Duration = Duration::from_secs(10);

/// With a `chooser`, test frameworks skip the tests that it does not want.
pub fn run_whole(plan: &Plan, chooser: Option<&mut (dyn Chooser + 'static)>) -> Result<Report> {
    let session = Session::start(plan, None)?;
    let mut jvms =
        session.listen(AgentOptions { resume: plan.resume, choose: chooser.is_some(), ..plan.options.clone() })?;
    let command = session.attached(&plan.command, &jvms)?;
    jvms.chooser = chooser;
    let has_terminal = cfg!(windows) || std::fs::File::open("/dev/tty").is_ok();
    let mut running = Supervised::spawn(command, if has_terminal { Mode::Foreground } else { Mode::Detached }, jvms)?;
    let ending = wait(&session, &mut running)?;
    if let Ending::Exited(_) = ending {
        running.jvms.call_roll();
        if session.setting.project.is_some() {
            end_daemons(&mut running);
        }
        running.release();
    } else if !(has_terminal && running.ends_within(TERMINAL_GRACE)?) {
        running.stop(GRACE)?;
    }

    let death = matches!(ending, Ending::Exited(_)).then_some(Outcome::Crash);
    running.jvms.finish(death);
    let driver = Some(running.jvms.roles.driver.id).filter(|_| running.jvms.roles.driver.has_begun_test);
    let (mut reports, mut report) = (running.jvms.take_reports(), Report { ending, ..Report::default() });
    // On Windows, the `java` on the path is often a launcher that passes on the status of the real one.
    let launched =
        running.jvms.all.first().filter(|_| cfg!(windows) && difa_project::names_program(&plan.command[0], "java"));
    let command_pid = launched.map_or(running.pid(), |jvm| jvm.pid);
    report.has_begun_test = driver.is_some() || running.jvms.all.iter().any(|jvm| jvm.has_begun_test);
    for jvm in running.jvms.all.iter_mut().filter(|jvm| jvm.class_matched) {
        if jvm.is_alive() {
            report.jvms_left_running += 1;
            continue;
        }
        report.has_lost_jvm |= jvm.was_cut_short();
        plan.settle_open_tests(jvm, death, &mut reports)?;
        if let Ending::Exited(status) = ending
            && jvm.pid == command_pid
        {
            give_status(plan, jvm, status, &mut reports)?;
        }
    }
    let skipped = std::mem::take(&mut reports.already_stored);
    let saved = reports.saved.clone();
    report.add(reports);
    let with_tests = running.jvms.all.iter().filter(|jvm| jvm.has_begun_test).map(|jvm| jvm.id).chain(driver);
    plan.weigh_evidence(&report, &saved, &with_tests.collect::<Vec<_>>())?;
    report.skipped = skipped.iter().filter(|name| !report.recorded.contains_key(*name)).count();
    if let Some(store) = &plan.store {
        // It would be that of an earlier run.
        report.recorded.keys().try_for_each(|name| store.remove_output(name))?;
    }
    plan.drop_unrecorded(&mut report, &HashSet::new())?;
    Ok(report)
}

fn wait(session: &Session, running: &mut Supervised) -> Result<Ending> {
    loop {
        let status = running.status()?;
        if let Some(signal) = session.interrupt.signal() {
            return Ok(Ending::Interrupted(signal));
        }
        if let Some(status) = status {
            return Ok(Ending::Exited(status_number(status)));
        }
        running.pause();
    }
}

/// What a build leaves behind without having run the program is a daemon, such as a compiler's. It would serve later
/// builds with the agent inside.
fn end_daemons(running: &mut Supervised) {
    for order in [Order::Stop, Order::Kill] {
        running.jvms.alive().filter(|jvm| !jvm.class_matched).for_each(|daemon| daemon.order(&order));
        let start = Instant::now();
        while running.jvms.alive().any(|jvm| !jvm.class_matched) && start.elapsed() < GRACE {
            running.pause();
        }
    }
}

/// Only under glibc does a JVM that is a test learn its own exit status.
fn give_status(plan: &Plan, jvm: &Jvm, status: u8, reports: &mut JvmReports) -> Result<()> {
    let test = reports.saved.iter_mut().rfind(|test| Some(&test.name) == jvm.name.as_ref());
    let lacking = test.filter(|test| test.outcome == Outcome::Unknown);
    lacking.map_or(Ok(()), |test| plan.correct(Some(jvm.id), test, Outcome::of_status(status.into()), None))
}
