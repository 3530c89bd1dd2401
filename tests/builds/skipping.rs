//! `run --affected` and `run --only` on `fixtures/skipping`. Most tests use the console launcher, which starts quickest.

use crate::support::project::Project;
use crate::support::{Finished, Jdk, QUICK_START, Shared, Snapshot};

const CART: &str = "src/main/java/cart/Cart.java";
const CART_TEST: &str = "src/test/java/cart/CartTest.java";
const EVERYTHING: &str = "adds pays removes row1 row2 row3 set-up starts";

/// Two builds in one folder, each with the tests that it ran, and what they leave.
struct Builds {
    first: (Finished, String),
    unchanged: (Finished, String),
    files: Snapshot,
}

static MAVEN: Shared<Builds> = Shared::new(|| {
    let cart = Cart(Project::new("skipping"));
    let build = |goals: &str| (cart.0.finish(&format!("difa-profile run --affected -- mvn -B {goals}")), cart.ran());
    Builds { first: build("test dependency:build-classpath"), unchanged: build("test"), files: cart.0.0.snapshot() }
});

/// The launcher's JVM has another class path, so it records every test again.
static LAUNCHED: Shared<Snapshot> = Shared::new(|| {
    let cart = Cart(Project(MAVEN.files.restore()));
    cart.compile();
    cart.launch("--affected").succeeds();
    cart.ran();
    cart.0.0.snapshot()
});

struct Cart(Project);

impl Cart {
    fn launched() -> Self {
        Self(Project(LAUNCHED.restore()))
    }

    fn edit(&self, file: &str, old: &str, new: &str) {
        self.0.0.edit(file, old, new);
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
fn a_first_build_runs_every_test() {
    let (build, ran) = MAVEN.first.clone();
    build.succeeds().says("Ran 7 tests and skipped 0.");
    assert_eq!(ran, EVERYTHING);
}

#[test]
fn the_gate_records_no_slices() {
    assert!(!MAVEN.files.restore().table(&["stats"]).iter().any(|row| row["profile"] == "slicep"));
}

#[test]
fn an_unchanged_build_starts_no_test_jvm() {
    let (build, ran) = MAVEN.unchanged.clone();
    let build = build.succeeds().says("Ran 0 tests and skipped 7");
    assert!(!build.stdout.contains("T E S T S"), "{}", build.stdout);
    assert_eq!(ran, "");
}

#[test]
fn a_build_that_fails_before_its_tests_says_so() {
    let project = Project(MAVEN.files.restore());
    project.0.write(CART, "not Java");
    project.finish("difa-profile run -- mvn -B -q test").exits_with(1).says("the build failed before any test ran");
}

#[test]
fn a_list_runs_in_its_order_and_names_what_it_did_not_find() {
    let cart = Cart::launched();
    let stored = cart.0.0.table(&["list"]);
    let list = "\u{feff}cart.CartTest#removes\r\n\r\ncart.CartTest#rows[2]\r\ncart.CartTest#adds\r\ncart.Typo\r\n";
    cart.0.0.write("list", list);
    cart.launch("--only list --no-record").succeeds().says("Ran 3 tests and skipped 4").says("  cart.Typo");
    assert_eq!(cart.ran_in_order(), "removes row2 adds");
    assert_eq!(cart.0.0.table(&["list"]), stored);
}

#[test]
fn a_list_that_names_no_test_fails() {
    let cart = Cart::launched();
    cart.0.0.write("list", "cart.Typo\n");
    cart.launch("--only list").exits_with(125).says("no test of the list");
    assert_eq!(cart.ran(), "");
}

#[test]
fn a_failed_build_tells_unknown_tests_from_those_that_it_did_not_reach() {
    let cart = Cart::launched();
    cart.0.0.write("list", "cart.Typo\ncart.CartTest#adds\n");
    (cart.0.finish("difa-profile run --only list --no-record -- mvn -B -q -o no-such-phase").exits_with(1))
        .says("nor in the store (1):\n  cart.Typo")
        .says("before the command failed (1):\n  cart.CartTest#adds");
}

#[test]
fn a_dry_run_and_a_discovery_leave_the_store_as_it_was() {
    let cart = Cart::launched();
    let stored = cart.0.0.table(&["list"]);
    let java = format!("difa-profile run -- java {QUICK_START} -cp {}:classes", cart.0.0.read("dependencies"));
    let launcher = "org.junit.platform.console.ConsoleLauncher";
    cart.0.run(&format!("{java} -Djunit.platform.execution.dryRun.enabled=true {launcher} execute -p cart"));
    cart.0.run(&format!("{java} {launcher} discover -p cart"));
    assert_eq!((cart.0.0.table(&["list"]), cart.ran()), (stored, String::new()));
}

#[test]
fn a_failed_test_runs_until_it_is_mended() {
    let cart = Cart::launched();
    cart.edit(CART, "price + 1", "price + 2");
    cart.launch("--affected").exits_with(1).says("Ran 2 tests and skipped 5").says("cart.Cart.add");
    assert_eq!(cart.ran(), "adds row2");
    cart.launch("--affected").exits_with(1);
    assert_eq!(cart.ran(), "adds row2");
    cart.edit(CART, "price + 2", "1 + price");
    cart.launch("--affected").succeeds();
    assert_eq!(cart.ran(), "adds row2");
}

#[test]
fn what_did_not_fit_a_budget_runs_next_time() {
    let cart = Cart::launched();
    cart.edit(CART, "price - 1", "-1 + price");
    cart.launch("--affected --budget 2").succeeds().says("1 of those skipped did not fit the budget");
    let mut ran: Vec<_> = cart.0.take_journal().into_iter().collect();
    assert_eq!(ran.len(), 2);
    cart.launch("--affected --budget 30%").succeeds().says("Ran 1 test and");
    ran.extend(cart.0.take_journal());
    ran.sort();
    assert_eq!(ran, ["removes", "row1", "row3"]);
}

#[test]
fn a_new_test_runs_and_those_that_are_gone_are_forgotten() {
    let cart = Cart::launched();
    let renamed = "void takes() { Journal.ran(\"takes\")";
    cart.0.0.edit(CART_TEST, "void removes() {\n        Journal.ran(\"removes\")", renamed);
    cart.edit(CART_TEST, "{1, 2, 3}", "{1, 2}");
    // The filter hides the other class, which must stay.
    cart.launch_with("--affected", "--select-class cart.CartTest").succeeds().says("Forgot 2 tests");
    assert!(cart.0.take_journal().contains("takes"));
    let tests = cart.0.recorded().into_iter().map(|name| name.split_once('#').unwrap().1.to_owned());
    assert_eq!(tests.collect::<Vec<_>>(), ["adds", "rows[1]", "rows[2]", "takes", "pays", "starts"]);
}

#[test]
fn a_test_that_fails_without_a_skipped_writer_names_it_and_then_runs_with_it() {
    let cart = Cart::launched();
    cart.edit(CART, "price - discount", "-discount + price");
    cart.0.0.write("list", "cart.SaleTest#pays\n");
    let failure = cart.launch("--only list").exits_with(1);
    failure.says("cart.SaleTest#pays reads cart.Cart.discount, which cart.SaleTest#starts writes");
    assert_eq!(cart.ran(), "pays set-up");
    cart.launch("--affected").succeeds();
    assert_eq!(cart.ran_in_order(), "set-up starts pays");
}
