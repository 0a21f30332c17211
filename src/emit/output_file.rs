//! One dex file of the output.

use std::borrow::Cow;

use super::slots::Slot;
use crate::archive::Entry;
use crate::report::Bytes;

pub struct OutputFile<'r> {
    pub slot: Slot,
    pub bytes: Cow<'r, [u8]>,
    /// If the file differs from the entry of its name in the input archive.
    pub entry: Option<Entry>,
    pub(super) sizes: Bytes,
}
