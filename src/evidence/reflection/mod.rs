//! Which classes reach which reflective calls, and so what of them has to stay as it is.
//!
//! ```text
//! static String toJson(Object it) { for (Field f : it.getClass().getDeclaredFields()) ... }
//! toJson(new Request())       // all fields of Request stay, and it gains none
//! new Response()              // nothing lists its fields, so the unread ones may go
//! ```
//!
//! This is an inclusion-based points-to analysis, run on demand (Heintze and Tardieu, 2001). It starts
//! at each reflective call and goes back through phis, casts, parameters, results and fields to the
//! literals, allocations and strings that can arrive there. Where it cannot follow, as into a
//! collection or to the callers of a kept method, it takes what is safe:
//!
//! | Value | May be |
//! |---|---|
//! | an object | of any class below its declared type |
//! | a `Class` | any that has escaped: into an array, to the library, or as an `Object` |
//! | a name | any that has been kept, any string constant, or one that `getName` has given out |
//!
//! What one call sees feeds the next, as when Gson goes from a field to the fields of its type.
//!
//! An open world holds everything, and needs to know only whose methods are listed. Every class has
//! escaped there and every member is exposed, so classes are followed only within a method.
//!
//! | Module | Job |
//! |---|---|
//! | `api` | what each reflective method of the library does |
//! | `body` | one method's values, and what it does with them |
//! | `queries` | the reflective calls and escapes in a method |
//! | `sources` | where a value comes from |
//! | `uses` | where it goes |
//! | `narrowing` | why a query may see less: only annotated members, or only classes that pass a cast |
//! | `index` | who calls a method, who writes a field, and what is below a type |
//! | `graph` | the sets, and the inclusions between them |
//! | `sites` | the fixed point over all queries |
//! | `answers` | what a query sees of the classes that reach it |

mod answers;
mod api;
mod body;
mod graph;
mod index;
mod narrowing;
mod queries;
mod site;
mod sites;
mod sources;
#[cfg(test)]
mod tests;
mod uses;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::dex::{MethodId, TypeId};
use crate::program::{Definitions, Item, Pin};
use body::Body;
use sources::Flow;

/// What reflection can see of the program.
#[derive(Default)]
pub struct Seen {
    pub pins: Vec<(Item, Pin)>,
    /// The classes whose declared methods are listed.
    pub listed: FxHashSet<TypeId>,
}

/// `frames` are the methods whose classes a reader of the stack may name.
pub fn analyze(definitions: &Definitions<'_, '_>, frames: &[MethodId]) -> Seen {
    let is_closed = definitions.program.world().is_some();
    let handlers = queries::methods_with_classes(definitions);
    let scanned: Vec<_> = (handlers.into_par_iter())
        .filter_map(|method| {
            let body = Body::lift(definitions, method);
            let queries = queries::find(definitions, method, body.as_ref());
            let matters = is_closed || queries.iter().any(|it| it.ask.may_list_methods());
            matters.then_some((method.id, queries, body))
        })
        .collect();
    if scanned.is_empty() {
        return Seen::default();
    }
    let (mut flow, mut found) = (Flow::new(definitions), Vec::new());
    for (method, queries, body) in scanned {
        flow.add_body(method, body);
        found.extend(queries.into_iter().map(|query| (method, query)));
    }
    sites::solve(flow, found, frames)
}
