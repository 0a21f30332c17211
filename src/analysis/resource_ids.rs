//! The numbers that may be ids of Android resources, which no pass may hide.
//!
//! A resource shrinker that runs after Dexhone deletes each resource whose id it does not find in a
//! `const`, an array's payload, a static value or an annotation. It computes nothing, and does not
//! read the keys of a switch. So code that gives an id must not come to compute it, and a
//! computation that starts from one must not be folded.

use crate::dex::Number;

/// Whether a constant has the form `0xPPTTEEEE`, of a package, a type and an entry.
///
/// An app is package 0x7f. Dynamic features count down or up from there, and shared libraries up
/// from 0x02. Package 0x01 is the platform's, and ids of package 0 are fields that are set at run time.
pub fn may_be_resource_id(bits: i64) -> bool {
    i32::try_from(bits).is_ok_and(|id| matches!(id.to_be_bytes(), [0x02..=0xfe, 0x01..=0x3f, _, _]))
}

/// Whether code that has the result in place of the operands would no longer show an id.
pub fn hides_resource_id(number: Number, operands: &[i64], result: i64) -> bool {
    matches!(number, Number::Int | Number::Long)
        && operands.iter().any(|&it| it != result && may_be_resource_id(it))
}
