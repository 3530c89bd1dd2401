//! What the gate leaves of a build's reports, on `fixtures/reports`: all that a full run would.

use crate::support::project::Project;
use crate::support::{files_under, has_gradle, history};

history! {
    maven: Build::new("mvn -B -q verify", "target", "site/jacoco/jacoco.xml") =>
    a_first_run_reports_every_test,
    a_run_that_skips_all_reports_every_test,
    a_run_that_skips_all_reports_all_coverage,
    a_run_that_skips_all_starts_no_jvm,
    a_run_that_skips_some_reports_every_test,
    a_run_that_skips_some_reports_the_coverage_of_a_full_one,
}

history! {
    gradle: Build::new("gradle --no-daemon check", "build", "reports/jacoco/test/jacocoTestReport.xml"), if has_gradle() =>
    a_first_run_reports_every_test,
    a_run_that_skips_all_reports_every_test,
    a_run_that_skips_all_reports_all_coverage,
    a_run_that_skips_all_starts_no_jvm,
    a_run_that_skips_some_reports_every_test,
    a_run_that_skips_some_reports_the_coverage_of_a_full_one,
}

struct Build {
    project: Project,
    command: &'static str,
    output: &'static str,
    coverage_report: &'static str,
    first_coverage: String,
}

impl Build {
    fn new(command: &'static str, output: &'static str, coverage_report: &'static str) -> Self {
        Self { project: Project::new("reports"), command, output, coverage_report, first_coverage: String::new() }
    }

    #[track_caller]
    fn run(&self, prefix: &str, expected: &str) {
        std::fs::remove_dir_all(self.project.0.path(self.output)).ok();
        self.project.run(&format!("{prefix}{}", self.command)).says(expected);
    }

    #[track_caller]
    fn gate(&self, skipped: usize) {
        self.run("difa-profile run --affected -- ", &format!("and skipped {skipped}."));
    }

    #[track_caller]
    fn assert_reports_every_test(&self, skipped: usize) {
        let reports = self.reports();
        assert_eq!(reports.matches("<testcase ").count(), 10, "{reports}");
        assert_eq!(reports.matches("skipped by difa-profile: nothing that it").count(), skipped, "{reports}");
        assert!(reports.contains("\"refuses") && !reports.contains("<testcase name=\"\""), "{reports}");
    }

    fn reports(&self) -> String {
        let files = files_under(&self.project.0.path(self.output)).into_iter();
        let reports = files.filter(|file| file.file_name().unwrap().to_string_lossy().starts_with("TEST-"));
        reports.map(|file| std::fs::read_to_string(file).unwrap()).collect()
    }

    /// JaCoCo's report without its sessions.
    fn coverage(&self) -> String {
        let report = self.project.0.read(&format!("{}/{}", self.output, self.coverage_report));
        report[report.find("<package").unwrap()..].to_owned()
    }
}

fn a_first_run_reports_every_test(build: &mut Build) {
    build.gate(0);
    build.first_coverage = build.coverage();
    build.assert_reports_every_test(0);
}

fn a_run_that_skips_all_reports_every_test(build: &Build) {
    build.project.0.edit("pom.xml", "first", "second");
    build.gate(9);
    build.assert_reports_every_test(9);
}

fn a_run_that_skips_all_reports_all_coverage(build: &Build) {
    assert_eq!(build.coverage(), build.first_coverage);
}

fn a_run_that_skips_all_starts_no_jvm(build: &Build) {
    let reports = build.reports();
    assert!(!reports.is_empty() && !reports.contains("<propert"), "{reports}");
}

fn a_run_that_skips_some_reports_every_test(build: &Build) {
    build.project.0.edit("src/main/java/fees/Fees.java", "weight > 10 ?", "weight > 99 ? 0 :\nweight > 10 ?");
    build.project.0.edit("src/main/resources/git.properties", "1111", "2222");
    build.gate(5);
    build.assert_reports_every_test(5);
}

fn a_run_that_skips_some_reports_the_coverage_of_a_full_one(build: &Build) {
    let gated = build.coverage();
    assert_ne!(gated, build.first_coverage);
    build.run("", "");
    assert_eq!(gated, build.coverage());
}
