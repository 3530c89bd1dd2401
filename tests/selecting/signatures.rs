//! Signatures of real runs of `Prime`.

use crate::support::Workspace;
use std::collections::BTreeSet;

/// `Prime.main` has four conditionals. A (block 0) jumps if the number is odd, and B (32) if it is not 1. C (50) heads
/// the loop and jumps to leave it; D (57) is in the loop and jumps if `i` is no divisor. Taken and not taken:
///
/// | Input | A   | B   | C   | D   | Blocks                    | Def-use pairs            |
/// |-------|-----|-----|-----|-----|---------------------------|--------------------------|
/// | 7     | 1,0 | 1,0 | 1,2 | 2,0 | 0 24 32 48 50 57 72 78 86 | all 7                    |
/// | 6     | 0,1 | 1,0 | 0,1 | 0,1 | 0 13 32 48 50 57 63       | all 7                    |
/// | 2     | 0,1 | 1,0 | 1,0 |     | 0 13 32 48 50 78 86       | 5: none into line 12     |
/// | 15    | 1,0 | 1,0 | 0,2 | 1,1 | 0 24 32 48 50 57 63 72    | all 7                    |
///
/// The spread of two values is half the square of their difference.
#[test]
fn only_6_and_10_are_equivalent() {
    let workspace = Workspace::with_classes("conformance/Prime.java");
    workspace.write("inputs.txt", "7\n2\n6\n15\n1\n10\n");
    workspace.difa_line("run --profile basic --each-line inputs.txt -- java -cp classes Prime {}").succeeds();
    let check = |a: &str, b: &str, [m1, m2, m3, m4]: [f64; 4]| {
        let row = workspace.table(&["compare", a, b]).remove(0);
        let expected = [m1, m2, m3, m4, (m1 + m3) / 2.0, (m2 + m4) / 2.0];
        for (column, expected) in ["m1", "m2", "m3", "m4", "equivalence", "divergence"].into_iter().zip(expected) {
            assert!((row[column].parse::<f64>().unwrap() - expected).abs() < 1e-12, "{column} of {row:?}");
        }
    };
    check("6", "10", [1.0, 0.0, 1.0, 0.0]);
    // CF is (1, 1, -1/3, 1) and (-1, 1, -1, -1), with spreads 2, 0, 2/9 and 2.
    // DF of C and D is (-1/2, 1) and (-1/2, -1/2), with spreads 0 and 9/8.
    check("7", "6", [5.0 / 11.0, (4.0 + 2.0 / 9.0) / 4.0, 1.0, 9.0 / 16.0]);
    // 2 never runs D. CF is (-1, 1, 1) and (1, 1, -1), with spreads 2, 0 and 2. DF of C is 1/2 and -1.
    check("2", "15", [4.0 / 11.0, 4.0 / 3.0, 5.0 / 7.0, 9.0 / 8.0]);

    let groups = workspace.table(&["clusters", "--by", "signature"]);
    let groups: Vec<_> = groups.iter().map(|row| format!("{}:{}", row["cluster"], row["test"])).collect();
    assert_eq!(groups, ["1:1", "2:10", "2:6", "3:15", "4:2", "5:7"]);
    let selected = workspace.table(&["select", "--by", "signature"]);
    assert_eq!(selected[0]["reason"], "stands for the 2 tests of group 2; first to reach 8 lines of Prime.main");
    assert_eq!(selected[1..].iter().map(|row| &*row["test"]).collect::<BTreeSet<_>>(), ["1", "15", "2", "7"].into());
    workspace.difa_line("compare 6 10 --profile bb").exits_with(1).says("need bb,bbe,dup");
}
