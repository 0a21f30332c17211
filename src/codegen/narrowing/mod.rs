//! Casts that a type test makes needless.
//!
//! ```text
//! instance-of v0, v1, LB;
//! if-eqz v0, :other
//! iget v0, v1, LB;->f:I        # no check-cast
//! ```
//!
//! Where a branch directly follows an `instance-of`, ART's verifier gives the tested register the
//! class, provided that it can load it and that it is below the register's own. The IR knows nothing
//! of that, so a pass may move or remove any test: [`restore_casts`] makes such casts explicit after
//! lifting, and [`drop_casts`] takes them out of the final instructions.

mod drop;
mod restore;

pub use self::drop::drop_casts;
pub use self::restore::restore_casts;
use crate::dex::TypeId;
use crate::program::Program;

/// Whether every device takes note of a passed test for this type.
fn is_narrowing_class(program: &Program, tested: TypeId) -> bool {
    program.is_interface(tested) == Some(false) && program.always_loads(tested)
}
