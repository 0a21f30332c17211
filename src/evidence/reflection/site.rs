//! What is known at one reflective call.

use super::api::Kind;
use super::graph::Node;
use super::queries::Query;
use crate::dex::MethodId;

pub struct Site {
    pub method: MethodId,
    pub query: Query,
    /// Whether a list is searched for annotated members, so that no others count.
    pub wants_annotated: bool,
    pub classes: Node,
    /// Its names, or the classes that it compares with.
    pub other: Node,
    pub result: Node,
}

/// The sets that all sites share.
#[derive(Clone, Copy)]
pub struct CommonSets {
    /// The types in the signatures of the fields, and of the methods, that reflection has got.
    pub field_types: Node,
    pub method_types: Node,
    /// The classes and the names of those members.
    pub declaring: Node,
    pub field_names: Node,
    pub method_names: Node,
    /// The classes whose names have been given out.
    pub named: Node,
    pub every_class: Node,
    pub any_name: Node,
}

impl CommonSets {
    pub fn names(self, kind: Kind) -> Node {
        if kind == Kind::Field { self.field_names } else { self.method_names }
    }
}
