//! The frozen samples of each format still open.

use crate::support::{Workspace, files_under, fixture};

#[test]
fn the_samples_of_every_format_still_open() {
    for format in 1..=difa_trace::FORMAT_VERSION {
        let workspace = Workspace::new();
        let sample = |name: &str| fixture(&format!("formats/v{format}")).join(name).display().to_string();
        workspace.difa(&["replay", &sample("logs"), "--store", "replayed"]).succeeds();
        let java = ["java", "-cp", &sample("instrumented.jar"), "Sample", "407", "Missing"];
        workspace.difa(&[&["run", "--profile", "full", "--store", "live", "--"], &java[..]].concat()).succeeds();
        let expected = std::fs::read_to_string(sample("407.tsv")).unwrap();
        for store in [&sample("store"), "replayed", "live"] {
            assert_eq!(
                workspace.difa(&["show", "407", "--format", "tsv", "--store", store]).succeeds().stdout,
                expected
            );
            let outcomes = workspace.table(&["list", "--store", store]).into_iter().map(|row| row["outcome"].clone());
            assert!(outcomes.eq(["pass", "fail"]));
        }
        let rules =
            |store: &str| difa_store::Store::open(&workspace.path(store)).unwrap().header("407").unwrap().rules_version;
        assert_eq!(rules("replayed"), rules(&sample("store")));
    }
}

#[test]
fn a_store_of_either_format_opens_whole_and_takes_more_tests() {
    for sample in ["formats/v3/store", "formats/store-2/store"].map(fixture) {
        let workspace = Workspace::new();
        for file in files_under(&sample) {
            let path = format!(".difa/{}", file.strip_prefix(&sample).unwrap().display());
            workspace.write(&path, std::fs::read(&file).unwrap());
        }
        let jar = fixture("formats/v3/instrumented.jar").display().to_string();
        workspace.difa(&["run", "--profile", "full", "--", "java", "-cp", &jar, "Sample", "5", "Missing"]).succeeds();
        assert_eq!(workspace.tests(), ["407 pass ok", "5 pass ok", "Missing fail ok"]);
        let expected = std::fs::read_to_string(fixture("formats/v3/407.tsv")).unwrap();
        assert_eq!(workspace.difa_line("show 407 --format tsv").succeeds().stdout, expected);
        assert_eq!(workspace.read(".difa/format").trim(), "difa-profile store 2");
    }
}

#[test]
fn a_packed_store_of_the_gate_still_opens_with_its_coverage() {
    let store = difa_store::Store::open(&fixture("formats/store-2/gate-store")).unwrap();
    let tests = store.list().unwrap().tests;
    assert_eq!(tests.len(), 9);
    for record in store.jvm_records(&tests.iter().map(|test| test.header.jvm).collect()).unwrap().into_values() {
        assert!(record.is_whole && record.notes().any(|note| matches!(note, difa_model::Note::Coverage(_))));
    }
}

#[test]
fn the_stores_that_the_gate_made_still_open_with_all_their_notes() {
    for format in 2..=difa_trace::FORMAT_VERSION {
        let store = difa_store::Store::open(&fixture(&format!("formats/v{format}/gate-store"))).unwrap();
        let tests = store.list().unwrap().tests;
        let methods = tests.iter().map(|test| test.header.identity.class_and_method().unwrap());
        assert!(methods.eq([("cart.SaleTest", "pays"), ("cart.SaleTest", "starts")]));
        let record =
            store.jvm_records(&[tests[0].header.jvm].into_iter().collect()).unwrap().into_values().next().unwrap();
        assert!(!record.is_damaged && !record.setups.is_empty() && record.notes().count() >= 3);
        assert_eq!(record.is_whole, format > 2, "only a sealed recording is evidence");
    }
}
