//! Bounds the memory that a file may ask for by pointing at the same bytes many times.

use super::error::{Fault, MAX_EXPANSION, Problem};

/// The bytes that may still be read. Real files use about their own size.
pub(super) struct Budget(usize);

impl Budget {
    pub fn new(file_size: usize) -> Budget {
        Budget(file_size.saturating_mul(MAX_EXPANSION).saturating_add(1 << 20))
    }

    pub fn spend(&mut self, offset: usize, bytes: usize) -> Result<(), Fault> {
        self.0 = self.0.checked_sub(bytes).ok_or(Problem::Expansion.at(offset))?;
        Ok(())
    }
}
