//! The decisions that stand between a method and a failure: `assert`, `if (...) fail()` and `if (...) throw`.

use crate::checks::blocks::{parts_of, place_of, successors};
use crate::checks::callees::split;
use difa_model::{Act, BlockEnd, BlockInfo, MethodOutline, Place};

#[derive(Default)]
pub(crate) struct Guards {
    /// One way leads to a call of `fail`, or to a new `AssertionError`.
    pub of_failures: Vec<Place>,
    /// One way leads to a `throw` of anything.
    pub of_throws: Vec<Place>,
}

pub(crate) fn guards(outline: &MethodOutline, blocks: &[BlockInfo]) -> Guards {
    let fails = |act: &Act| {
        let Act::Calls(callee) = *act else { return false };
        match split(&outline.callees[callee as usize]) {
            (class, "<init>") => class.ends_with("AssertionError") || class.ends_with("AssertionFailedError"),
            (_, method) => method.strip_prefix("fail").is_some_and(|rest| !rest.starts_with(char::is_lowercase)),
        }
    };
    Guards {
        of_failures: guards_of(outline, blocks, fails),
        of_throws: guards_of(outline, blocks, |act| *act == Act::Throws),
    }
}

fn guards_of(outline: &MethodOutline, blocks: &[BlockInfo], is_fatal: impl Fn(&Act) -> bool) -> Vec<Place> {
    let acts = |block| parts_of(outline, block).iter().flat_map(|part| &part.acts);
    let (mut is_doomed, mut is_guard) = (vec![false; blocks.len()], vec![false; blocks.len()]);
    let mut places = Vec::new();
    // Compilers put a condition before what it guards, so one pass from the end sees every successor that matters.
    for block in (0..blocks.len()).rev() {
        let next: Vec<_> = successors(blocks, block).collect();
        is_doomed[block] = acts(block).any(&is_fatal) || (!next.is_empty() && next.iter().all(|&it| is_doomed[it]));
        if is_doomed[block] || !matches!(blocks[block].end, BlockEnd::Conditional { .. } | BlockEnd::Switch(_)) {
            continue;
        }
        // In `a && b` over several lines, `a` skips `b` for a place to which `b` leads too.
        let continues_condition = |other: usize| {
            let writes = acts(other).any(|act| matches!(act, Act::WritesLocal(_) | Act::WritesField(_)));
            is_guard[other] && !writes && successors(blocks, other).any(|shared| next.contains(&shared))
        };
        is_guard[block] = next.iter().any(|&other| is_doomed[other] || continues_condition(other));
        places.extend(parts_of(outline, block).last().filter(|_| is_guard[block]).map(|part| place_of(part, blocks)));
    }
    places
}
