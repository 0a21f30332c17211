//! How large an input may be.

/// The most that one dex file, or any other entry that has to be inflated, may hold.
pub(super) const MAX_FILE_BYTES: u64 = 256 << 20;
/// The most that is read from one path, counted after inflating.
pub(super) const MAX_TOTAL_BYTES: u64 = 2048 << 20;
/// No larger archive could be written, or installed.
pub(super) const MAX_ARCHIVE_BYTES: u64 = 4 << 30;
/// What is streamed takes no memory, so this bounds only the time.
pub(super) const MAX_STREAMED_BYTES: u64 = 16 << 30;
/// How many times their packed size the entries that are read may have, beyond [`FREE_BYTES`].
/// Dex inflates to about 3 times, and a mapping to about 15.
pub(super) const MAX_INFLATION: u64 = 100;
/// So little does no harm, however well it packs.
pub(super) const FREE_BYTES: u64 = 64 << 20;

pub(super) fn is_bomb(packed: u64, inflated: u64) -> bool {
    inflated > FREE_BYTES + packed * MAX_INFLATION
}
