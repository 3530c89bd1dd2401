//! What the system knows of this process.

#[cfg(unix)]
pub fn parent() -> Option<u32> {
    Some(std::os::unix::process::parent_id())
}

#[cfg(windows)]
pub fn parent() -> Option<u32> {
    use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System};
    let (mut system, own) = (System::new(), Pid::from_u32(std::process::id()));
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[own]), false, ProcessRefreshKind::nothing());
    system.process(own)?.parent().map(Pid::as_u32)
}
