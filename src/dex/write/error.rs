//! Why a file cannot be written.

use crate::dex::{IdKind, MalformedCode};

#[derive(Clone, PartialEq, Eq, Debug, thiserror::Error)]
pub enum WriteError {
    #[error("the file needs {count} {kind} ids, and the format allows {limit}")]
    TooMany { kind: IdKind, count: usize, limit: usize },
    #[error("{0} is defined twice")]
    Duplicate(String),
    #[error("{method} needs const-string/jumbo, but its code cannot be moved: it has {cause}")]
    Immovable { method: String, cause: MalformedCode },
    #[error("the handlers or try ranges of {0} outgrow a code item")]
    CodeTooLarge(String),
    #[error("the file would be over 4 GiB")]
    TooLarge,
}
