//! Recording and selecting in Maven and Gradle builds.

mod shop;
