//! Asking why: slices and flows.

mod why;
