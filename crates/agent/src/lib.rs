//! The agent's native library: rewrites classes for the Java agent, and takes its events to the collector's thread.
//!
//! All of the project's JNI is in `jni`, `natives` and `shutdown`.

mod classes;
mod generated;
mod jni;
mod natives;
mod notices;
mod originals;
mod pipe;
mod scope;
mod shutdown;
mod worker;

use classes::Classes;
use difa_builds::Build;
use difa_protocol::{AgentOptions, Notice};
use difa_trace::{Detail, Session};
use notices::Notices;
use pipe::Pipe;
use std::sync::{Arc, OnceLock};
use std::time::{Instant, SystemTime};

static AGENT: OnceLock<Agent> = OnceLock::new();

struct Agent {
    started: Instant,
    detail: Detail,
    classes: Classes,
    pipe: Pipe,
    notices: Arc<Notices>,
}

impl Agent {
    /// `command` is the main class or jar, with its arguments.
    fn start(options: &str, command: String) -> Result<Self, String> {
        let mut options: AgentOptions = options.parse().map_err(|error| format!("{error}"))?;
        let build = Build::detect(options.project.as_deref(), &command);
        options.shared |= build.is_some();
        let started_at = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        let jvm = xxhash_rust::xxh3::xxh3_64_with_seed(&started_at.as_nanos().to_le_bytes(), std::process::id().into());
        let detail = Detail::needed_for(options.profile);
        let session = Session { jvm, started_at, types: options.profile, detail, is_shared: options.shared };
        let notices = Arc::new(Notices::open(options.notices.as_deref(), jvm)?);
        let pipe = Pipe::new(worker::start(&options, session, notices.clone())?);
        notices.send(Notice::Started);
        if build.is_some() {
            notices.deny_being_test();
        }
        let from_environment = || std::env::var("DIFA_TEST").ok().filter(|name| !name.is_empty());
        let process_name = options.test.clone().or_else(from_environment).unwrap_or(command);
        Ok(Self {
            started: Instant::now(),
            detail,
            classes: Classes::new(&options, build, process_name),
            pipe,
            notices,
        })
    }
}
