//! Tests' rows of all merged features, kept so that the tables of `ifp` and `slicep` are decoded once.

use crate::bits::{Bits, Row};
use anyhow::Result;
use std::cell::RefCell;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use zstd::bulk::{Compressor, Decompressor};

// Making a context costs more than a small row does.
thread_local! {
    static COMPRESSOR: RefCell<Compressor<'static>> = RefCell::new(Compressor::new(1).expect("1 is a level"));
    static DECOMPRESSOR: RefCell<Decompressor<'static>> = RefCell::default();
}

/// Rows of up to this size are kept as they are.
const SMALL_BYTES: u64 = 4096;

pub struct KeptRows {
    by_test: Vec<OnceLock<Kept>>,
    bytes_left: AtomicU64,
}

enum Kept {
    Plain(Row),
    Compressed { words: usize, bytes: Vec<u8> },
}

pub fn compress(plain: &[u8]) -> Vec<u8> {
    // A copy, as the first has room for the worst case.
    COMPRESSOR.with_borrow_mut(|zstd| zstd.compress(plain)).expect("compressing in memory cannot fail")[..].to_vec()
}

impl KeptRows {
    pub fn new(tests: usize, max_bytes: u64) -> Self {
        Self { by_test: (0..tests).map(|_| OnceLock::new()).collect(), bytes_left: max_bytes.into() }
    }

    /// Once the memory is used up, further rows are read each time.
    pub fn get_or_read(&self, test: usize, read: impl FnOnce() -> Result<Row>) -> Result<Row> {
        match self.by_test[test].get() {
            Some(Kept::Plain(row)) => Ok(row.clone()),
            Some(Kept::Compressed { words, bytes }) => {
                let mut bits = Bits(vec![0; *words]);
                let plain: &mut [u8] = bytemuck::cast_slice_mut(&mut bits.0);
                DECOMPRESSOR.with_borrow_mut(|zstd| zstd.decompress_to_buffer(bytes, plain))?;
                Ok(Row::Bits(bits))
            }
            None => read().inspect(|row| self.keep(test, row)),
        }
    }

    pub fn keep(&self, test: usize, row: &Row) {
        if self.bytes_left.load(Relaxed) == 0 || self.by_test[test].get().is_some() {
            return;
        }
        let (size, kept) = match row {
            Row::Bits(bits) if row.bytes() > SMALL_BYTES => {
                let bytes = compress(bytemuck::cast_slice(&bits.0));
                (bytes.len() as u64, Kept::Compressed { words: bits.0.len(), bytes })
            }
            _ => (row.bytes(), Kept::Plain(row.clone())),
        };
        let left = self.bytes_left.fetch_update(Relaxed, Relaxed, |left| Some(left.saturating_sub(size)));
        if left.is_ok_and(|left| left >= size) {
            self.by_test[test].get_or_init(|| kept);
        }
    }
}
