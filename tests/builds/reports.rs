//! What the gate leaves of a build's reports, on `fixtures/reports`: all that a full run would.

use super::project::Project;
use crate::support::files_under;

struct Build {
    project: Project,
    command: &'static str,
    output: &'static str,
    coverage: &'static str,
}

impl Build {
    /// Gives JaCoCo's report without its sessions.
    #[track_caller]
    fn run(&self, prefix: &str, expected: &str) -> String {
        std::fs::remove_dir_all(self.project.0.path(self.output)).ok();
        self.project.run(&format!("{prefix}{}", self.command)).says(expected);
        let report = self.project.0.read(self.coverage);
        report[report.find("<package").unwrap()..].to_owned()
    }

    #[track_caller]
    fn gate(&self, ran: usize) -> String {
        let coverage = self.run("difa-profile run --affected -- ", &format!("and skipped {}.", 9 - ran));
        let reports = self.reports();
        assert_eq!(reports.matches("<testcase ").count(), 10, "{reports}");
        assert_eq!(reports.matches("skipped by difa-profile: nothing that it").count(), 9 - ran, "{reports}");
        assert!(reports.contains("\"refuses") && !reports.contains("<testcase name=\"\""), "{reports}");
        coverage
    }

    fn reports(&self) -> String {
        let files = files_under(&self.project.0.path(self.output)).into_iter();
        let reports = files.filter(|file| file.file_name().unwrap().to_string_lossy().starts_with("TEST-"));
        reports.map(|file| std::fs::read_to_string(file).unwrap()).collect()
    }

    fn edit(&self, file: &str, from: &str, to: &str) {
        self.project.0.write(file, self.project.0.read(file).replace(from, to));
    }

    fn check(&self) {
        let whole = self.gate(9);
        self.edit("pom.xml", "first", "second");
        assert_eq!(self.gate(0), whole);
        assert!(!self.reports().contains("<propert"), "a JVM has started");

        self.edit("src/main/java/fees/Fees.java", "weight > 10 ?", "weight > 99 ? 0 :\nweight > 10 ?");
        self.edit("src/main/resources/git.properties", "1111", "2222");
        let edited = self.gate(4);
        assert_ne!(edited, whole);
        assert_eq!(edited, self.run("", ""));
    }
}

#[test]
fn maven_reports_every_test_and_all_their_coverage() {
    let (command, coverage) = ("mvn -B -q verify", "target/site/jacoco/jacoco.xml");
    Build { project: Project::new("reports"), command, output: "target", coverage }.check();
}

#[test]
fn gradle_reports_every_test_and_all_their_coverage() {
    let (project, coverage) = (Project::new("reports"), "build/reports/jacoco/test/jacocoTestReport.xml");
    if project.has_gradle() {
        Build { project, command: "gradle --no-daemon check", output: "build", coverage }.check();
    }
}
