//! Finds the stores that let go of an object.
//!
//! ```text
//! sput-object v0, LA;->cache:[B
//! invoke-static {}, LA;->work()V
//! const/4 v0, 0                     # not v1, and not shared with other nulls
//! sput-object v0, LA;->cache:[B
//! ```
//!
//! To ART's interpreter every register is a root, whether the code will read it again or not. Code
//! that clears a field which it has set means the object to be collected. So that null is loaded
//! into the register that held the object, which costs nothing unless it could have been shared.

use rustc_hash::FxHashMap;

use crate::codegen::select::{Selected, Step};
use crate::ir::{Kind, Op, Value};

/// For each step that stores null, the object that an earlier step stored in the same field.
pub type Releases = FxHashMap<usize, Value>;

pub fn find(code: &Selected) -> Releases {
    let (mut stored, mut releases) = (FxHashMap::default(), Releases::default());
    let stores_null = |(index, step): (usize, &Step)| {
        matches!(code.op(index), Op::InstancePut(_) | Op::StaticPut(_))
            && code.func.bits(step.uses[0]) == Some(0)
    };
    if !code.steps.iter().enumerate().any(stores_null) {
        return releases;
    }
    for (index, step) in code.steps.iter().enumerate() {
        let (Op::InstancePut(field) | Op::StaticPut(field)) = code.op(index) else { continue };
        match (code.func.kind(step.uses[0]), code.func.bits(step.uses[0])) {
            (Kind::Ref, None) => drop(stored.insert(field, step.uses[0])),
            (Kind::Ref, Some(_)) => {
                releases.extend(stored.get(&field).map(|&object| (index, object)))
            }
            _ => {}
        }
    }
    releases
}
