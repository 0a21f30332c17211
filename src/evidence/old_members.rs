//! The members of the platform that R8 has treated as present at min-api.
//!
//! R8 moves each use of a newer member into a class that has only static methods, and libraries do
//! the same by hand. So a member of a class that every device has is old enough if an instance
//! method uses it without looking at `SDK_INT`.

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::dex::{Access, Dispatch, Method, Reference};
use crate::program::{Item, Program};

pub fn find(program: &Program<'_>) -> FxHashSet<Item> {
    if program.r8_mode().is_none() {
        return FxHashSet::default();
    }
    let names = &program.names;
    let checks_version = |reference: &Reference| matches!(*reference, Reference::Field(_, id) if names.string(names.field(id).name) == b"SDK_INT");
    let is_witness = |method: &&Method<'_>| {
        !method.access.contains(Access::STATIC) && !method.references().iter().any(checks_version)
    };
    // A class that some device lacks a supertype of may use all that came with that.
    let classes = program.classes.par_iter().filter(|it| program.always_loads(it.ty));
    let methods = classes.flat_map_iter(|it| &it.methods);
    let used = methods.filter(is_witness).flat_map_iter(Method::references);
    let members = used.filter_map(|&reference| match reference {
        Reference::Field(_, id) => Some(Item::Field(id)),
        Reference::Method(dispatch, id) if dispatch != Dispatch::Super => Some(Item::Method(id)),
        _ => None,
    });
    let is_of_platform = |member: &Item| {
        let mut types = member.signature(names).into_iter().chain([member.class(names)]);
        !program.is_own_class(member.class(names)) && types.all(|ty| program.always_loads(ty))
    };
    members.filter(is_of_platform).collect()
}
