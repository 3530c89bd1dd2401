//! `import`, `export` and `stats`, and through them the reading of tables and the loading of suites.

use crate::support::{Workspace, parse_tsv};
use difa_model::{
    Block, BlockEnd, BlockInfo, ClassInfo, ClassRef, Count, Method, MethodInfo, Names, PairCount, ProfileType, Table,
};
use difa_model::{Profile, TestHeader};
use difa_store::Store;

const CLEAN: &str = "test\tfeature\tcount\na\tx\t2\na\ty\t2\nb\tx\t1\nb\ty\t1\nb\tz, é\t5\n";

fn imported(contents: impl AsRef<[u8]>) -> Workspace {
    let workspace = Workspace::new();
    workspace.write("in.txt", contents);
    workspace.difa_line("import in.txt").succeeds();
    workspace
}

fn exported(workspace: &Workspace) -> String {
    workspace.difa_line("export --to tsv --output out.tsv").succeeds();
    workspace.read("out.tsv")
}

fn stats(workspace: &Workspace, options: &[&str]) -> Vec<String> {
    let rows = workspace.table(&[&["stats"], options].concat());
    rows.iter().map(|row| format!("{} {} {}", row["profile"], row["features"], row["unique"])).collect()
}

/// Saves a test that ran `a.C.f()V` with these counts of its three blocks: a decision on line 3, then line 4 or 5.
fn record(workspace: &Workspace, name: &str, types: &str, [taken, not_taken]: [u64; 2]) {
    let block = |offset, line, end| BlockInfo { offset, lines: vec![line], end };
    let decision = BlockEnd::Conditional { taken: 9, not_taken: 4 };
    let blocks = vec![block(0, 3, decision.clone()), block(4, 4, BlockEnd::Exit), block(9, 5, BlockEnd::Exit)];
    let method = |signature: &str, blocks| MethodInfo {
        signature: signature.into(),
        access: 0,
        checksum: 1,
        checksum_with_debug_data: 1,
        blocks,
    };
    let methods = vec![method("f()V", blocks), method("unused()V", vec![block(0, 8, decision)])];
    let store = Store::open_or_create(&workspace.path(".difa")).unwrap();
    store.save_class(&ClassInfo { name: "a.C".into(), checksum: 7, methods, ..ClassInfo::default() }).unwrap();
    let names = Names {
        classes: vec![ClassRef { name: "a.C".into(), checksum: 7, is_test_code: false }],
        methods: vec![Method { class: 0, signature: "f()V".into() }],
        blocks: [0, 4, 9].map(|offset| Block { method: 0, offset }).into(),
        ..Names::default()
    };
    let counts = (0..).zip([taken + not_taken, not_taken, taken]).filter(|&(_, count)| count > 0);
    let bb: Vec<_> = counts.map(|(to, count)| Count { to, count }).collect();
    let bbe = bb[1..].iter().map(|row| PairCount { to: row.to, from: 0, count: row.count }).collect();
    let profile = Profile::new(names)
        .with_table(ProfileType::Bb, Table::Singles(bb))
        .with_table(ProfileType::Bbe, Table::Pairs(bbe));
    store.save_test(&TestHeader::new(name, types.parse().unwrap()), &profile).unwrap();
}

#[test]
fn reads_a_table_as_people_save_it() {
    let semicolons = "Coverage, by us;;;\r\n;;;\r\nCOUNT; Test ;note;Feature\r\n2;a;;x\r\n\r\n1;a;;y\r\n;;;\r\n1,0;a;;y\r\n\
                      1;b;\"two\nlines\";x\r\n1;b;;y\r\n0;b;;never\r\n5;b;;\"z, é\"\r\n";
    let utf16: Vec<_> = format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let commas = "\u{feff}test,feature,count\na,x,2\na,y,2\nb,x,1\nb,y,1\nb,\"z, é\",5";
    let fenced = format!("```tsv\n{CLEAN}```\n");
    for contents in [CLEAN.as_bytes(), semicolons.as_bytes(), &utf16, commas.as_bytes(), fenced.as_bytes()] {
        let workspace = imported(contents);
        assert_eq!(exported(&workspace), CLEAN);
        assert_eq!(stats(&workspace, &[]), ["imported 3 2"]);
    }
}

#[test]
fn names_the_line_of_a_mistake_and_saves_nothing() {
    let mistakes: [(&[u8], &str); 10] = [
        (b"title\r\ntest,feature,count\r\n\r\n\r\na,x,1\r\n\r\na,y,1.000\r\n", "line 7: `1.000` is not a count"),
        (b"test,feature\n\n\na,f(int,int)", "line 4: `int)` is under no column"),
        (b"test,feature\na,x\n,y\n", "line 3: the test is missing"),
        (b"test,feature\na,x\na,\"y\nb,z\n", "line 3: a quote is never closed"),
        (b"test,feature\na,x\na,\xe9\n", "line 3 (it holds bytes that are not text)"),
        (b"test,feature\ra,x\r", "carriage return"),
        (b"name,what\na,x\n", "line 1: `name` is not a feature number"),
        (b"TN:\nSF:a.c\nDA:1,1\nend_of_record\n", "line 2: this record names no test"),
        (b"TN:a\nSF:a.c\nDA:1,1\n", "is cut off"),
        (b"\n", "holds no test"),
    ];
    for (contents, message) in mistakes {
        let workspace = Workspace::new();
        workspace.write("in.txt", contents);
        workspace.difa_line("import in.txt").exits_with(1).says(message);
        assert!(!workspace.path(".difa").exists());
    }
}

#[test]
fn reads_lcov_and_lines_of_numbers() {
    let lcov = "TN:one\nSF:a.c\nFN:1,main\nFNDA:1,main\nDA:1,4,sum\nDA:2,0\nBRDA:1,0,1,3\nBRDA:2,0,0,-\nend_of_record\n\
                SF:b.c\nDA:1,1\nend_of_record\nTN:two\nSF:a.c\nDA:1,0\nend_of_record\n";
    let expected = "one\ta.c:function main\t1\none\ta.c:1\t4\none\ta.c:branch 1,0,1\t3\none\tb.c:1\t1\ntwo\t\t0\n";
    assert_eq!(exported(&imported(lcov)), format!("test\tfeature\tcount\n{expected}"));
    let expected = "test\tfeature\tcount\n1\t7\t2\n1\t12\t1\n2\t\t0\n3\t12\t1\n";
    assert_eq!(exported(&imported("7 12 7 \r\n\r\n12\r\n\r\n")), expected);
}

#[test]
fn exported_names_stay_text_and_come_back_the_same() {
    let first = imported("test,feature\n=1+1,@x\n\"say \"\"a\tb\"\"\",-y\nempty,\n");
    let table = exported(&first);
    let cells: Vec<_> = parse_tsv(&table).iter().map(|row| format!("{} {}", row["test"], row["feature"])).collect();
    assert_eq!(cells, ["'=1+1 '@x", "empty ", "say \"a\tb\" '-y"]);
    let second = imported(&table);
    assert_eq!(exported(&second), table);
    second.difa(&["show", "=1+1"]).succeeds();
}

#[test]
fn exports_matrix_market_with_names() {
    let workspace = imported(CLEAN);
    workspace.difa_line("export --to MTX --output m.mtx").succeeds();
    let matrix = workspace.read("m.mtx");
    let expected =
        ["%%MatrixMarket matrix coordinate integer general", "2 3 5", "1 1 2", "1 2 2", "2 1 1", "2 2 1", "2 3 5"];
    assert_eq!(matrix.lines().map(str::trim_end).collect::<Vec<_>>(), expected);
    assert_eq!(workspace.read("m.tests.tsv"), "test\na\nb\n");
    assert_eq!(workspace.read("m.features.tsv"), "feature\nx\ny\nz, é\n");
    workspace.difa_line("export --to lcov --output l.info").exits_with(1).says("bb was not collected");
    workspace.difa_line("export --to tsv --output no/such.tsv").exits_with(1).says("cannot write no/such.tsv");
}

#[test]
fn exports_the_suites_lines_and_branches() {
    let workspace = Workspace::new();
    record(&workspace, "one", "bb,bbe", [2, 0]);
    record(&workspace, "two", "bb,bbe", [3, 0]);
    workspace.difa_line("export --to lcov --output l.info").succeeds().says("Lines covered: 2 of 4");
    let expected = "TN: SF:a/C.java BRDA:3,0,0,5 BRDA:3,0,1,0 BRDA:8,0,0,- BRDA:8,0,1,- BRF:4 BRH:1 \
                    DA:3,5 DA:4,0 DA:5,5 DA:8,0 LF:4 LH:2 end_of_record ";
    assert_eq!(workspace.read("l.info").replace('\n', " "), expected);
    assert!(exported(&workspace).contains("one\tbbe a.C.f()V@0 -> a.C.f()V@9\t2\n"));
}

#[test]
fn a_test_that_lacks_a_type_is_never_taken_for_empty() {
    let workspace = Workspace::new();
    record(&workspace, "one", "bb,bbe", [2, 0]);
    record(&workspace, "two", "bb", [3, 1]);
    workspace.difa_line("stats").succeeds().says("only bb is used");
    workspace.difa_line("stats --profile bbe").exits_with(1).says("missing from 1 test (`two`)");
    workspace.write("in.csv", "test,feature\none,x\ntwo,x\n");
    workspace.difa_line("import in.csv").succeeds();
    assert_eq!(stats(&workspace, &["--profile", "bb,imported"]), ["bb 3 3", "imported 1 1"]);
}
