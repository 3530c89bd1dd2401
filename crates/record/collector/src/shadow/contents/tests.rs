use super::*;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use std::collections::BTreeSet;

/// The meaning of reads and writes, with no short cut.
#[derive(Default)]
struct Plain {
    statements: Vec<BTreeSet<u32>>,
    backing: Vec<Vec<usize>>,
}

impl Plain {
    fn behind(&self, from: usize) -> BTreeSet<usize> {
        let (mut found, mut pending) = (BTreeSet::new(), vec![from]);
        while let Some(node) = pending.pop() {
            if found.insert(node) {
                pending.extend(&self.backing[node]);
            }
        }
        found
    }
}

/// A link from a node that has been written through hands that history on, so such links are left out.
#[test]
fn short_cuts_change_no_history() {
    for seed in 0..20 {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let (mut contents, mut histories, mut plain) = (Contents::new(), Histories::new(), Plain::default());
        let mut ids = Vec::new();
        for _ in 0..1200 {
            let (count, statement) = (ids.len(), random.random_range(0..40));
            let [node, other] = [(); 2].map(|()| random.random_range(0..count.max(1)));
            let history = histories.of(&[statement], &[]);
            let value = Value { history, origin: Origin::new(statement, Role::Computed) };
            match if count == 0 { 0 } else { random.random_range(0..100) } {
                0..30 => {
                    ids.push(contents.create());
                    plain.statements.push(BTreeSet::new());
                    plain.backing.push(Vec::from_iter(count.checked_sub(1 + other % 2)));
                    for &backing in &plain.backing[count] {
                        contents.link(ids[count], ids[backing], &mut histories);
                    }
                }
                30..33 if contents[ids[node]].written_behind == History::EMPTY => {
                    contents.link(ids[node], ids[other], &mut histories);
                    plain.backing[node].push(other);
                }
                33..38 => {
                    contents.write(ids[node], value, &mut histories);
                    plain.behind(node).into_iter().for_each(|node| _ = plain.statements[node].insert(statement));
                }
                38..41 => {
                    contents.add(ids[node], value, &mut histories);
                    plain.statements[node].insert(statement);
                }
                41..44 => {
                    contents.note_stored(ids[node], value, &mut histories);
                    plain.statements[node].insert(statement);
                }
                _ => {
                    let behind = plain.behind(node).into_iter();
                    let expected: Vec<_> = behind.flat_map(|node| plain.statements[node].clone()).collect();
                    let read = contents.read(ids[node], &mut histories, &mut Vec::new());
                    assert_eq!(read, histories.of(&expected, &[]), "seed {seed}");
                }
            }
        }
        assert!(contents.nodes.iter().any(|node| node.summary.is_some()));
    }
}
