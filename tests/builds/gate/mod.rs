//! The gate on `fixtures/gate`: a red build stays red, a green one green, and no more runs than must.
//!
//! Each test starts from its own copy of one recording, as when CI restores a store into another checkout.

mod changes;
mod store;

use crate::support::project::Project;
use crate::support::{Finished, Jdk, QUICK_START, Shared, Snapshot, Workspace, files_under};
use std::path::PathBuf;

const SHOP: &str = "shop/src/gate/Shop.java";
const PIN: &str = "-Dshop.pin=493817";
const ALL: usize = 34;

static RECORDED: Shared<Snapshot> = Shared::new(|| {
    let project = Project::new("gate");
    project.run("mvn -B -q -f shop dependency:build-classpath");
    project.0.compile(&Jdk::default(), &project.0.path("library"), "library-classes", &[]);
    project.run("jar cf library.jar -C library-classes .");
    let shop = Shop(project.0);
    shop.compile();
    assert_eq!(shop.gate().passes().ran.len(), ALL);
    shop.0.snapshot()
});

struct Shop(Workspace);

struct Verdict {
    finished: Finished,
    /// The methods' names, sorted.
    ran: Vec<String>,
}

impl Shop {
    fn new() -> Self {
        Self(RECORDED.restore())
    }

    fn with(file: &str, old: &str, new: &str) -> Self {
        let shop = Self::new();
        shop.edit(file, old, new);
        shop
    }

    fn edit(&self, file: &str, old: &str, new: &str) {
        self.0.edit(file, old, new);
        if file.ends_with(".java") {
            self.compile();
        }
    }

    fn compile(&self) {
        let options = ["-parameters", "-cp", &format!("library.jar:{}", self.0.read("shop/dependencies"))];
        self.0.compile(&Jdk::default(), &self.0.path("shop/src"), "shop/classes", &options);
    }

    fn gate(&self) -> Verdict {
        self.gate_with(PIN, &[])
    }

    fn gate_with(&self, option: &str, variables: &[(&str, &str)]) -> Verdict {
        self.run("--affected", option, variables)
    }

    fn run(&self, flags: &str, option: &str, variables: &[(&str, &str)]) -> Verdict {
        let path = format!("classes:resources:../library.jar:{}", self.0.read("shop/dependencies"));
        let launcher = "org.junit.platform.console.ConsoleLauncher execute --scan-classpath classes --details flat --disable-ansi-colors";
        let line = format!("run {flags} --include gate.* -- java {QUICK_START} {PIN} {option} -cp {path} {launcher}");
        let mut command = self.0.difa_command(&Vec::from_iter(line.split(' ')));
        let finished = Finished::of(command.current_dir(self.0.path("shop")).envs(variables.iter().copied()));
        let started = finished.stdout.lines().filter_map(|line| line.strip_prefix("Started:")?.trim().split_once("()"));
        let mut ran = Vec::from_iter(started.map(|(method, _)| method.to_owned()));
        ran.sort();
        Verdict { finished, ran }
    }

    fn stored(&self, folder: &str) -> Vec<PathBuf> {
        files_under(&self.0.path("shop/.difa").join(folder))
    }
}

impl Verdict {
    #[track_caller]
    fn passes(self) -> Self {
        Self { finished: self.finished.succeeds(), ..self }
    }

    #[track_caller]
    fn fails(self, test: &str) -> Self {
        Self { finished: self.finished.exits_with(1).says(&format!("#{test}: fail")), ..self }
    }

    /// Besides the one that starts a process, and so always runs.
    #[track_caller]
    fn after_running(self, tests: &str) {
        assert_eq!(self.ran.join(" "), tests, "{}", self.finished.stderr);
    }

    #[track_caller]
    fn after_running_all(self, cause: &str) {
        assert_eq!(self.ran.len(), ALL, "{}", self.finished.stderr);
        self.finished.says(cause);
    }
}
