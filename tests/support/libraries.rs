//! Jars for the tests that need no build. They stay in the target folder until their POM changes.

use super::{Finished, QUICK_START, Shared, Snapshot, Workspace, files_under, fixture};
use std::path::{Path, PathBuf};

/// The folder in which Maven, given `arguments`, has put the jars of `fixtures/NAME/pom.xml`.
pub fn fetched_jars(name: &str, arguments: &[&str]) -> PathBuf {
    let pom = std::fs::read_to_string(fixture(name).join("pom.xml")).unwrap();
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("jars").join(name);
    let (done, request) = (folder.join("fetched"), format!("{arguments:?}\n{pom}"));
    if std::fs::read_to_string(&done).ok().as_ref() != Some(&request) {
        std::fs::remove_dir_all(&folder).ok();
        std::fs::create_dir_all(&folder).unwrap();
        std::fs::write(folder.join("pom.xml"), pom).unwrap();
        let workspace = Workspace::new();
        let mut maven = workspace.command("mvn");
        maven.current_dir(&folder).env("MAVEN_OPTS", QUICK_START).args(["-B", "-q", "-DoutputDirectory=lib"]);
        Finished::of(maven.args(arguments)).succeeds();
        std::fs::write(done, request).unwrap();
    }
    folder.join("lib")
}

/// The class path of the jars of `fixtures/safety/pom.xml` whose names start with one of `prefixes`.
pub fn libraries(prefixes: &[&str]) -> String {
    static JARS: Shared<Vec<PathBuf>> = Shared::new(|| files_under(&fetched_jars("safety", &[COPY_DEPENDENCIES])));
    let is_wanted =
        |jar: &&PathBuf| prefixes.iter().any(|start| jar.file_name().unwrap().to_str().unwrap().starts_with(start));
    std::env::join_paths(JARS.iter().filter(is_wanted)).unwrap().into_string().unwrap()
}

pub const COPY_DEPENDENCIES: &str = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies";

impl Workspace {
    /// Copies folders of jars that `fixtures/libraries/pom.xml` lists into `lib`.
    pub fn add_jars(&self, folders: &[&str]) {
        static ALL: Shared<PathBuf> = Shared::new(|| fetched_jars("libraries", &["dependency:copy"]));
        for folder in folders {
            Snapshot::of(&ALL.join(folder)).write_into(&self.path("lib").join(folder));
        }
    }
}
