//! `run --affected` and `run --only` on `fixtures/skipping`. Most steps use the console launcher, which starts quickest.

use super::project::{Project, QUICK_START};
use crate::support::{Finished, Jdk, Workspace};

const CART: &str = "src/main/java/cart/Cart.java";
const CART_TEST: &str = "src/test/java/cart/CartTest.java";
const EVERYTHING: &str = "adds pays removes row1 row2 row3 set-up starts";

struct Cart(Project);

#[test]
fn a_build_runs_what_is_due_from_commit_to_commit() {
    let cart = Cart(Project::new("skipping"));
    cart.check_maven();
    cart.check_lists();
    cart.check_dry_runs();
    cart.check_failures();
    cart.check_budgets();
    cart.check_new_and_gone_tests();
    cart.check_skipped_writes();
}

impl Cart {
    fn check_maven(&self) {
        let maven = "difa-profile run --affected -- mvn -B test";
        self.0.run(&format!("{maven} dependency:build-classpath")).says("Ran 7 tests and skipped 0.");
        assert_eq!(self.ran(), EVERYTHING);
        let types = |row: &crate::support::Row| row["profile"].clone();
        assert!(!self.0.0.table(&["stats"]).iter().map(types).any(|kind| kind == "slicep"));

        let unchanged = self.0.run(maven).says("Ran 0 tests and skipped 7");
        assert!(!unchanged.stdout.contains("T E S T S"), "a test JVM started:\n{}", unchanged.stdout);
        assert_eq!(self.ran(), "");

        let source = self.0.0.read(CART);
        self.0.0.write(CART, "not Java");
        self.0.finish("difa-profile run -- mvn -B -q test").exits_with(1).says("the build failed before any test ran");
        self.0.0.write(CART, source);
        self.compile();
        // The launcher's JVM has another class path.
        self.launch("--affected").succeeds();
        self.ran();
    }

    fn check_lists(&self) {
        let stored = self.0.0.table(&["list"]);
        let list = "\u{feff}cart.CartTest#removes\r\n\r\ncart.CartTest#rows[2]\r\ncart.CartTest#adds\r\ncart.Typo\r\n";
        self.0.0.write("list", list);
        self.launch("--only list --no-record").succeeds().says("Ran 3 tests and skipped 4").says("  cart.Typo");
        assert_eq!(self.ran_in_order(), "removes row2 adds");
        assert_eq!(self.0.0.table(&["list"]), stored);

        self.0.0.write("list", "cart.Typo\n");
        self.launch("--only list").exits_with(125).says("no test of the list");
        assert_eq!(self.ran(), "");

        self.0.0.write("list", "cart.Typo\ncart.CartTest#adds\n");
        (self.0.finish("difa-profile run --only list --no-record -- mvn -B -q -o no-such-phase").exits_with(1))
            .says("nor in the store (1):\n  cart.Typo")
            .says("before the command failed (1):\n  cart.CartTest#adds");
    }

    fn check_dry_runs(&self) {
        let stored = self.0.0.table(&["list"]);
        let jars = self.0.0.read("dependencies");
        let java = format!("difa-profile run -- java {QUICK_START} -cp {jars}:classes");
        let launcher = "org.junit.platform.console.ConsoleLauncher";
        self.0.run(&format!("{java} -Djunit.platform.execution.dryRun.enabled=true {launcher} execute -p cart"));
        self.0.run(&format!("{java} {launcher} discover -p cart"));
        assert_eq!((self.0.0.table(&["list"]), self.ran()), (stored, String::new()));
    }

    /// A retry must not go green with the bug still in.
    fn check_failures(&self) {
        self.edit(CART, "price + 1", "price + 2");
        self.launch("--affected").exits_with(1).says("Ran 2 tests and skipped 5").says("cart.Cart.add");
        assert_eq!(self.ran(), "adds row2");
        self.launch("--affected").exits_with(1);
        assert_eq!(self.ran(), "adds row2");
        self.edit(CART, "price + 2", "1 + price");
        self.launch("--affected").succeeds();
        assert_eq!(self.ran(), "adds row2");
    }

    fn check_budgets(&self) {
        self.edit(CART, "price - 1", "-1 + price");
        self.launch("--affected --budget 2").succeeds().says("1 of those skipped did not fit the budget");
        let mut ran: Vec<_> = self.0.take_journal().into_iter().collect();
        assert_eq!(ran.len(), 2);
        self.launch("--affected --budget 30%").succeeds().says("Ran 1 test and");
        ran.extend(self.0.take_journal());
        ran.sort();
        assert_eq!(ran, ["removes", "row1", "row3"]);
    }

    fn check_new_and_gone_tests(&self) {
        self.edit(
            CART_TEST,
            "void removes() {\n        Journal.ran(\"removes\")",
            "void takes() { Journal.ran(\"takes\")",
        );
        self.edit(CART_TEST, "{1, 2, 3}", "{1, 2}");
        // The filter hides the other class, which must stay.
        self.launch_with("--affected", "--select-class cart.CartTest").succeeds().says("Forgot 2 tests");
        assert!(self.0.take_journal().contains("takes"));
        let tests = self.0.recorded().into_iter().map(|name| name.split_once('#').unwrap().1.to_owned());
        assert_eq!(tests.collect::<Vec<_>>(), ["adds", "rows[1]", "rows[2]", "takes", "pays", "starts"]);
    }

    fn check_skipped_writes(&self) {
        self.edit(CART, "price - discount", "-discount + price");
        self.0.0.write("list", "cart.SaleTest#pays\n");
        let failure = self.launch("--only list").exits_with(1);
        failure.says("cart.SaleTest#pays reads cart.Cart.discount, which cart.SaleTest#starts writes");
        assert_eq!(self.ran(), "pays set-up");
        self.launch("--affected").succeeds();
        assert_eq!(self.ran_in_order(), "set-up starts pays");
    }

    fn edit(&self, file: &str, old: &str, new: &str) {
        let source = self.0.0.read(file);
        assert!(source.contains(old), "{file} lacks `{old}`");
        self.0.0.write(file, source.replace(old, new));
        self.compile();
    }

    fn compile(&self) {
        let workspace = &self.0.0;
        workspace.compile(
            &Jdk::default(),
            &workspace.path("src"),
            "classes",
            &["-cp", &workspace.read("dependencies")],
        );
    }

    fn launch(&self, options: &str) -> Finished {
        self.launch_with(options, "--scan-classpath classes")
    }

    fn launch_with(&self, options: &str, selectors: &str) -> Finished {
        let jars = self.0.0.read("dependencies");
        let launcher = format!("java {QUICK_START} -cp {jars} org.junit.platform.console.ConsoleLauncher execute");
        self.0.finish(&format!("difa-profile run {options} -- {launcher} -cp classes {selectors}"))
    }

    fn ran(&self) -> String {
        Vec::from_iter(self.0.take_journal()).join(" ")
    }

    fn ran_in_order(&self) -> String {
        let journal = self.0.0.read("journal");
        self.0.take_journal();
        journal.lines().collect::<Vec<_>>().join(" ")
    }
}

#[test]
fn a_list_names_items_too() {
    let workspace = Workspace::new();
    let echo = "class Echo { public static void main(String[] it) { System.exit(it[0].equals(\"b\") ? 1 : 0); } }";
    workspace.compile(&Jdk::default(), &workspace.write("Echo.java", echo), "classes", &[]);
    workspace.write("items", "a\nb\nc\nd\n");
    let run = |options: &str, list: &str| {
        let line = format!("run --each-line items --only - {options} -- java {QUICK_START} -cp classes Echo {{}}");
        let list = std::fs::File::open(workspace.write("list", list)).unwrap();
        Finished::of(workspace.difa_command(&line.split_whitespace().collect::<Vec<_>>()).stdin(list))
    };
    run("--no-record --reuse-jvm", "b\nc\n").succeeds().says("Finished 2 tests (1 passed, 1 failed)");
    assert!(!workspace.path(".difa").exists());
    run("--budget 2", "d\nz\nb\na\n").succeeds().says("Running 2 of 4 items").says("  z");
    assert_eq!(workspace.tests(), ["b fail ok", "d pass ok"]);
    for empty in ["", "\n \n", "test\treason\n"] {
        run("", empty).exits_with(125).says("standard input names no test, so nothing was run");
    }
    run("", "z\n").exits_with(125).says("no item has a name that is in the list");
    for wrong in ["--budget 5", "--no-record", "--affected --only list", "--affected --fresh"] {
        workspace.difa_line(&format!("run {wrong} -- java")).exits_with(2);
    }
}
