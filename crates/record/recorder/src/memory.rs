//! How much memory recording may take.

/// The default is half of the machine's memory, or of the container's.
pub fn memory_limit(given: Option<u64>) -> usize {
    given.unwrap_or_else(|| total_memory() / 2).try_into().unwrap_or(usize::MAX)
}

#[cfg(not(target_os = "macos"))]
fn total_memory() -> u64 {
    let mut system = sysinfo::System::new();
    system.refresh_memory();
    system.cgroup_limits().map_or(system.total_memory(), |limits| limits.total_memory)
}

#[cfg(target_os = "macos")]
fn total_memory() -> u64 {
    use sysctl::Sysctl;
    let text = sysctl::Ctl::new("hw.memsize").and_then(|size| size.value_string());
    text.ok().and_then(|text| text.parse().ok()).unwrap_or(u64::MAX)
}
