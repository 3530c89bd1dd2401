//! A *helper* is a JVM that works for tests which run elsewhere, as a child process or a server does.
//!
//! Its time is cut into *windows* wherever such a test begins or ends. What it runs for one test is a *part* of that
//! test's profile.

use serde::{Deserialize, Serialize};

/// Why a test is incomplete from its own end until its parts have been added.
pub const AWAITS_PARTS: &str = "the work of other JVMs has not been added to it";

/// All that a window's work counts for.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Served {
    pub tests: Vec<String>,
    /// Scopes, as in [`Setup`](crate::Setup).
    pub setups: Vec<String>,
}
