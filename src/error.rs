//! Why a run failed.

use std::io;
use std::path::Path;

use crate::archive;

/// Why a run failed. Each message is one line that names the file, the place and the cure.
///
/// ```
/// let error = dexhone::optimize(&dexhone::Options::default()).unwrap_err();
/// assert!(matches!(error, dexhone::Error::Usage(_)));
/// ```
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The options are wrong, whatever the inputs hold.
    #[error("{0}")]
    Usage(String),
    /// An input is bad, or a file could not be read or written.
    #[error("{0}")]
    Failed(String),
    /// The hook of [`optimize_with_progress`](crate::optimize_with_progress) stopped the run.
    #[error("the run was cancelled")]
    Cancelled,
    /// The stream given to [`dump`](crate::dump), [`diff`](crate::diff) or
    /// [`explain`](crate::explain) took no more text.
    #[error("cannot print: {0}")]
    Print(#[from] io::Error),
}

impl From<archive::Error> for Error {
    fn from(error: archive::Error) -> Error {
        Error::Failed(error.to_string())
    }
}

/// A path that the options should not have named.
pub fn usage(path: &Path, problem: &str) -> Error {
    Error::Usage(format!("{}: {problem}", path.display()))
}
