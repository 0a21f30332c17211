//! What is known of the library that an app runs against, beyond what `--lib` declares.
//!
//! | Module | What it knows | From |
//! |---|---|---|
//! | `core` | the classes of every device, and the packages that a device may fill | a table |
//! | `lasting` | more classes of every device, by their names alone | a table |
//! | `members` | what methods do, and whether they look at their caller | a table |
//! | `levels` | since which API level each class and member exists | the SDK's `api-versions.xml` |
//! | `cache` | the same, without parsing that file again | an earlier run |

mod cache;
mod core;
mod lasting;
mod levels;
mod members;
#[cfg(test)]
mod tests;

pub use self::core::{CORE_CLASSES, may_define, overridable};
pub use cache::cached_levels;
pub use lasting::lasting_classes;
pub use levels::ApiLevels;
pub use members::{MethodFacts, facts, is_caller_sensitive};
