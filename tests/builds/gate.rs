//! The gate on `fixtures/gate`: a red build stays red, a green one green, and no more runs than must.
//!
//! Each test starts from its own copy of one recording, as when CI restores a store into another checkout.

use super::project::{Project, QUICK_START};
use crate::support::{Finished, Jdk, Workspace, files_under};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

const SHOP: &str = "shop/src/gate/Shop.java";
const PIN: &str = "-Dshop.pin=493817";
const ALL: usize = 34;

/// Each file with its path from the top.
static RECORDED: LazyLock<Vec<(String, Vec<u8>)>> = LazyLock::new(|| {
    let project = Project::new("gate");
    project.run("mvn -B -q -f shop dependency:build-classpath");
    project.0.compile(&Jdk::default(), &project.0.path("library"), "library-classes", &[]);
    project.run("jar cf library.jar -C library-classes .");
    let shop = Shop(project.0);
    shop.compile();
    assert_eq!(shop.gate().passes().ran.len(), ALL);
    let top = shop.0.path("");
    let read = |file: PathBuf| (file.strip_prefix(&top).unwrap().display().to_string(), std::fs::read(&file).unwrap());
    files_under(&top).into_iter().map(read).filter(|(path, _)| !path.starts_with("shop/target")).collect()
});

struct Shop(Workspace);

struct Verdict {
    finished: Finished,
    /// The methods' names, sorted.
    ran: Vec<String>,
}

impl Shop {
    fn new() -> Self {
        let workspace = Workspace::new();
        RECORDED.iter().for_each(|(path, bytes)| drop(workspace.write(path, bytes)));
        Self(workspace)
    }

    fn with(file: &str, old: &str, new: &str) -> Self {
        let shop = Self::new();
        shop.edit(file, old, new);
        shop
    }

    fn edit(&self, file: &str, old: &str, new: &str) {
        let text = self.0.read(file);
        assert!(text.contains(old), "{file} lacks `{old}`");
        self.0.write(file, text.replace(old, new));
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
        let others = Vec::from_iter(self.ran.iter().map(String::as_str).filter(|&test| test != "child"));
        assert_eq!(others.join(" "), tests, "{}", self.finished.stderr);
    }

    #[track_caller]
    fn after_running_all(self, cause: &str) {
        assert_eq!(self.ran.len(), ALL, "{}", self.finished.stderr);
        self.finished.says(cause);
    }
}

#[test]
fn a_readme_and_a_comment_select_only_the_test_that_starts_a_process() {
    let shop = Shop::with(SHOP, "public class Shop {", "// A shop.\npublic class Shop {");
    shop.edit("shop/README.md", "A shop", "The shop");
    assert_eq!(shop.gate().passes().ran, ["child"]);
}

#[test]
fn a_class_that_only_a_child_process_runs() {
    Shop::with(SHOP, "version 1", "version 2").gate().fails("child").after_running("");
}

#[test]
fn a_file_beside_the_build() {
    Shop::with("contracts/order.txt", "total", "sum").gate().fails("contract").after_running("contract");
}

#[test]
fn line_ends_alone() {
    Shop::with("shop/resources/receipt.txt", "\n", "\r\n").gate().fails("receipt").after_running("receipt");
}

#[test]
fn a_file_that_an_earlier_test_wrote() {
    Shop::with(SHOP, "\"sum\"", "\"mean\"").gate().fails("imports").after_running("exports imports");
}

#[test]
fn the_second_reader_of_a_librarys_cache() {
    Shop::with("shop/resources/page.txt", "missing", "lost")
        .gate()
        .fails("missing")
        .after_running("found logs missing moves price");
}

#[test]
fn rows_that_an_earlier_test_left() {
    Shop::with(SHOP, "select 7", "select 8").gate().fails("counts").after_running("counts fills");
}

#[test]
fn a_default_of_the_jvm_that_a_change_now_sets() {
    let setter = "java.util.TimeZone.setDefault(java.util.TimeZone.getTimeZone(\"Asia/Tokyo\"));";
    let shop = Shop::with(SHOP, "/* a default */", setter);
    shop.gate().fails("zone");
    shop.gate().fails("zone");
}

#[test]
fn a_librarys_static_field_that_unchanged_code_now_sets_otherwise() {
    Shop::with(SHOP, "\"pound\"", "\"franc\"").gate().fails("price").after_running("logs moves price");
}

#[test]
fn an_object_of_the_jdk_that_a_change_now_sets_up() {
    let setter = "java.util.logging.Logger.getLogger(\"\").setLevel(java.util.logging.Level.OFF);";
    Shop::with(SHOP, "/* a default */", setter).gate().fails("logs");
}

#[test]
fn a_new_class_that_hides_one_of_a_dependency() {
    let shop = Shop::new();
    let digits = "package library; class Digits { static String of(int amount) { return \"many\"; } }";
    shop.0.write("shop/src/library/Digits.java", digits);
    shop.compile();
    shop.gate().fails("price").after_running_all("hides that of library.jar");
}

#[test]
fn a_shared_object_that_a_test_now_leaves_otherwise() {
    Shop::with(SHOP, "print(\"open\")", "print(\"shut\")").gate().fails("roll").after_running("opens roll");
}

#[test]
fn a_shared_object_that_a_test_changes_for_the_first_time() {
    Shop::with(SHOP, "WAITING.peek()", "WAITING.poll()").gate().fails("waiting").after_running("serves waiting");
}

#[test]
fn the_second_reader_of_a_caches_entry_and_none_of_another_entry() {
    Shop::with(SHOP, "\"yes\"", "\"yep\"").gate().fails("keptFlag").after_running("keptFlag labelsFlag");
}

#[test]
fn a_reader_is_skipped_when_the_writer_leaves_what_it_left() {
    Shop::with(SHOP, "print(\"open\")", "print(\"OPEN\".toLowerCase())").gate().passes().after_running("opens");
}

#[test]
fn a_reader_runs_with_the_writer_that_it_needs() {
    let shop = Shop::with("shop/src/gate/Tests.java", "Shop.Till.ROLL.toString()", "String.valueOf(Shop.Till.ROLL)");
    shop.gate().passes().after_running("opens roll");
}

#[test]
fn the_steps_of_a_scenario_run_together() {
    Shop::with(SHOP, "return total;", "return Math.abs(total);")
        .gate()
        .passes()
        .after_running("adds first pays second");
}

#[test]
fn a_parameters_name() {
    Shop::with(SHOP, "int count", "int number").gate().fails("parameter").after_running("parameter");
}

#[test]
fn a_type_annotation() {
    Shop::with(SHOP, "\"short\"", "\"long\"").gate().fails("ofType").after_running("ofType");
}

#[test]
fn a_line_number_that_a_test_reads() {
    Shop::with("shop/src/gate/Place.java", "class", "\nclass").gate().fails("line").after_running("line");
}

#[test]
fn a_packages_annotation() {
    Shop::with("shop/src/gate/tax/package-info.java", "net", "gross").gate().fails("ofPackage");
}

#[test]
fn a_variable_that_is_read_from_the_map() {
    Shop::new().gate_with(PIN, &[("SHOP_RATE", "2")]).fails("variable").after_running("variable");
}

#[test]
fn the_systems_time_zone() {
    Shop::new().gate_with(PIN, &[("TZ", "Asia/Tokyo")]).fails("zone").after_running_all("time zone Asia/Tokyo");
}

#[test]
fn a_property_that_is_named_like_a_folder() {
    Shop::new().gate_with("-Dshop.home=there", &[]).fails("home");
}

#[test]
fn any_option_of_the_jvm() {
    Shop::new().gate_with("-XX:-OmitStackTraceInFastThrow", &[]).passes().after_running_all("OmitStackTrace");
}

#[test]
fn another_system() {
    Shop::new().gate_with("-Dos.arch=aarch64", &[]).passes().after_running_all("os.arch");
}

#[test]
fn a_secret_is_compared_and_cannot_be_looked_up() {
    let shop = Shop::new();
    let digest = xxhash_rust::xxh3::xxh3_64(b"493817");
    let store = difa_store::Store::open(&shop.0.path("shop/.difa")).unwrap();
    let jvms = store.list().unwrap().tests.iter().map(|test| test.header.jvm).collect();
    let notes = format!("{:?}", Vec::from_iter(store.jvm_records(&jvms).unwrap().into_values().map(|it| it.notes)));
    assert!(notes.contains("shop.pin") && !notes.contains("\"493817") && !notes.contains(&digest.to_string()));
    assert!(shop.gate_with("-Dshop.pin=493818", &[]).passes().ran.contains(&"pin".to_owned()));
}

#[test]
fn a_jvm_that_exits_after_its_tests_fails_the_retry_too() {
    let shop = Shop::with(SHOP, "/* an ending */", "System.exit(3);");
    shop.gate().finished.exits_with(3);
    shop.gate().finished.exits_with(3);
}

#[test]
fn a_jvm_that_halts_after_its_tests_fails_the_retry_too() {
    let shop = Shop::with(SHOP, "/* an ending */", "Runtime.getRuntime().halt(3);");
    shop.gate().finished.exits_with(3);
    shop.gate().finished.exits_with(3);
}

fn heals(folder: &str, damage: impl Fn(&Path)) {
    let shop = Shop::with(SHOP, "/* an ending */", "System.gc();");
    let files = shop.stored(folder);
    damage(files.iter().max_by_key(|file| file.metadata().unwrap().len()).unwrap());
    assert!(shop.gate().passes().ran.contains(&"closes".to_owned()), "after damage in {folder}");
    shop.gate().passes().after_running("");
}

#[test]
fn a_store_heals_after_losing_a_file() {
    for folder in ["setup", "notes", "code"] {
        heals(folder, |file| std::fs::remove_file(file).unwrap());
    }
}

#[test]
fn a_store_heals_after_a_file_was_cut_short() {
    for folder in ["setup", "notes", "tests", "classes", "format"] {
        heals(folder, |file| std::fs::write(file, &std::fs::read(file).unwrap()[..9]).unwrap());
    }
}

#[test]
fn a_store_that_stays_as_it_is_still_gates() {
    let shop = Shop::with(SHOP, "\"yes\"", "\"yep\"");
    let stored = shop.stored("");
    shop.run("--affected --no-record", PIN, &[]).fails("keptFlag").after_running("keptFlag labelsFlag");
    assert_eq!(shop.stored(""), stored);
}

#[test]
fn nothing_that_safety_needs_lies_in_the_cache() {
    let shop = Shop::with(SHOP, "\"yes\"", "\"yep\"");
    std::fs::remove_dir_all(shop.0.path("shop/.difa/cache")).unwrap();
    shop.gate().fails("keptFlag").after_running("keptFlag labelsFlag");
}
