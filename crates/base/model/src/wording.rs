//! For messages and names.

use std::fmt::Display;
use std::path::{MAIN_SEPARATOR, Path};

/// Such as "1 test" or "3 tests".
pub fn counted<N: Display + PartialEq + From<u8>>(count: N, noun: &str) -> String {
    format!("{count} {noun}{}", if count == N::from(1) { "" } else { "s" })
}

/// Keeps a name from breaking a line or steering the terminal.
pub fn one_line(text: &str) -> String {
    text.chars().map(|c| if c.is_control() { c.escape_default().to_string() } else { c.to_string() }).collect()
}

/// As one word of a command that the user's shell is to read.
pub fn shell_word(word: &str) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || r"/\.:-_".contains(c);
    match () {
        _ if !cfg!(windows) => shlex::try_quote(word).unwrap_or_default().into_owned(),
        _ if !word.is_empty() && word.chars().all(is_plain) => word.to_owned(),
        // Both cmd and PowerShell read this form.
        _ => format!("\"{}\"", word.replace('"', "\"\"")),
    }
}

/// A path as it is stored and printed on every system.
pub fn with_slashes(path: impl AsRef<Path>) -> String {
    path.as_ref().to_string_lossy().replace(MAIN_SEPARATOR, "/")
}
