//! Each way in which a change can reach a test makes it run.

use super::{PIN, SHOP, Shop};

#[test]
fn a_readme_and_a_comment_select_nothing() {
    let shop = Shop::with(SHOP, "public class Shop {", "// A shop.\npublic class Shop {");
    shop.edit("shop/README.md", "A shop", "The shop");
    shop.gate().passes().after_running("");
}

#[test]
fn a_class_that_only_a_child_process_runs() {
    Shop::with(SHOP, "version 1", "version 2").gate().fails("child").after_running("child");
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
    Shop::new().gate_with(PIN, &[("SHOP_RATE", "2")]).fails("variable").after_running("child variable");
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
    let notes = format!("{:?}", Vec::from_iter(store.jvm_records(&jvms).unwrap().values().flat_map(|it| it.notes())));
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
