use crate::techniques::Hierarchy;

/// One step of failure pursuit: the neighbours of `failures` that are not yet audited, each with the failure that it
/// is near. Marks them as audited.
pub fn next_audits(hierarchy: &Hierarchy, failures: &[usize], is_audited: &mut [bool]) -> Vec<(usize, usize)> {
    let near = |&failure: &usize| hierarchy.neighbours(failure).iter().map(move |&(test, _)| (test, failure));
    failures.iter().flat_map(near).filter(|&(test, _)| !std::mem::replace(&mut is_audited[test], true)).collect()
}
