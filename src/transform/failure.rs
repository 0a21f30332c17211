//! Why a method keeps its old code, a panic included.

/// Why a method has no new code.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Failure {
    #[error("the method has no code that may change")]
    Untouchable,
    /// The old code is beyond us.
    #[error("{0}")]
    Skipped(String),
    /// The new code is valid with the classes as given, but perhaps not on every device.
    #[error("the new code assumes more of the device's classes")]
    Unproven,
    /// The new code failed a check, which is a fault of ours.
    #[error("{0}")]
    Reverted(String),
}

/// Why a method is reverted after a panic.
pub const PANICKED: &str = "Dexhone panicked";

/// Runs the work on one method, so that a panic in it costs only that method's optimization.
pub fn contain<T>(work: impl FnOnce() -> Result<T, Failure>) -> Result<T, Failure> {
    // The work reads a shared program, and all that it can leave half done is statistics.
    let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work));
    result.unwrap_or_else(|_| Err(Failure::Reverted(PANICKED.into())))
}
