//! What a team adds to the gate, on `fixtures/team`. Most tests start from a copy of one recording by the console launcher.

mod audit;
mod explaining;
mod fail_fast;
mod recipes;
mod retracing;
mod reviewing;
mod rules;
mod shards;
mod summary;

use crate::support::{Finished, Jdk, QUICK_START, Shared, Snapshot, Workspace, files_under, fixture};

const BANK: &str = "src/main/java/team/Bank.java";
const TESTS: &str = "src/test/java/team/Tests.java";
const JUNIT: &str = "lib/junit/junit-platform-console-standalone.jar";
const ALL: &str = "answer large motto opens reads rows rows slow slower small";

static RECORDED: Shared<Snapshot> = Shared::new(|| {
    let bank = Bank::sources();
    bank.0.add_jars(&["junit"]);
    bank.0.write(".gitignore", "target\nlib\n.difa\n");
    bank.compile();
    bank.git("init --quiet --initial-branch main");
    bank.commit();
    assert_eq!(ran(&bank.gate("").succeeds()), ALL);
    bank.0.snapshot()
});

struct Bank(Workspace);

impl Bank {
    fn sources() -> Self {
        let (bank, source) = (Self(Workspace::new()), fixture("team"));
        for file in files_under(&source) {
            bank.0.write(file.strip_prefix(&source).unwrap().to_str().unwrap(), std::fs::read(&file).unwrap());
        }
        bank
    }

    fn recorded() -> Self {
        Self(RECORDED.restore())
    }

    fn with(old: &str, new: &str) -> Self {
        let bank = Self::recorded();
        bank.edit(old, new);
        bank
    }

    fn edit(&self, old: &str, new: &str) {
        self.0.edit(BANK, old, new);
        self.0.compile(&Jdk::default(), &self.0.path("src/main"), "target/classes", &[]);
    }

    fn compile(&self) {
        self.0.compile(&Jdk::default(), &self.0.path("src/main"), "target/classes", &[]);
        let path = format!("{JUNIT}:target/classes");
        self.0.compile(&Jdk::default(), &self.0.path("src/test"), "target/test-classes", &["-cp", &path]);
        self.0.write("target/classes/motto.txt", self.0.read("src/main/resources/motto.txt"));
    }

    fn git(&self, arguments: &str) -> String {
        let identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"];
        Finished::of(self.0.command("git").args(identity).args(arguments.split(' '))).succeeds().stdout
    }

    fn commit(&self) {
        self.git("add --all");
        self.git("commit --quiet --message work");
    }

    fn gate(&self, flags: &str) -> Finished {
        self.launch(&format!("run --affected {flags}"))
    }

    /// `words` stand before the test command.
    fn launch(&self, words: &str) -> Finished {
        Finished::of(&mut self.launcher(words))
    }

    fn launcher(&self, words: &str) -> std::process::Command {
        let path = format!("target/test-classes:target/classes:{JUNIT}");
        let launcher = "org.junit.platform.console.ConsoleLauncher execute --scan-classpath target/test-classes";
        let line = format!("{words} -- java {QUICK_START} -Dlistens=true -cp {path} {launcher} --details none");
        self.0.difa_command(&Vec::from_iter(line.split_whitespace()))
    }
}

/// The methods that ran, sorted.
fn ran(finished: &Finished) -> String {
    let mut names = Vec::from_iter(finished.stdout.lines().filter_map(|line| Some(line.split_once("RAN ")?.1)));
    names.sort_unstable();
    names.join(" ")
}
