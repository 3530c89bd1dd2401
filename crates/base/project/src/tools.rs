//! The build tools that are known.

use crate::tool::Tool;
use crate::{gradle, maven};

pub const TOOLS: [&Tool; 2] = [&maven::MAVEN, &gradle::GRADLE];
