//! How much of a user's file is read. `docs/exchange.md` states the same.

/// An import, or PIT's matrix.
pub const MAX_FILE_BYTES: u64 = 16 << 30;
/// A list, or a table of defects or verdicts.
pub const MAX_LIST_BYTES: u64 = 256 << 20;
/// A pipe or a device: lower, as only reading up to it shows that there is no end.
pub const MAX_STREAM_BYTES: u64 = 64 << 20;
pub const MAX_STREAM_LINES: u64 = 3_000_000;
/// A line, or a row whose quoted cell spans lines.
pub const MAX_LINE_BYTES: u64 = 16 << 20;
/// In a list or an import.
pub const MAX_TESTS: usize = 2_000_000;
/// In an import. Each takes 16 bytes of memory.
pub const MAX_COUNTS: u64 = 250_000_000;

pub fn size(bytes: u64) -> String {
    if bytes >= 1 << 30 { format!("{} GiB", bytes >> 30) } else { format!("{} MiB", bytes >> 20) }
}
