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
mod sites;
mod sources;
#[cfg(test)]
mod tests;
mod uses;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::dex::{MethodId, TypeId};
use crate::program::{Definitions, Item, Pin};
use api::{Api, Kind};
use body::Body;
use queries::{Ask, Query};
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
    let handlers = queries::methods_with_classes(definitions);
    let scanned: Vec<_> = (handlers.into_par_iter())
        .map(|method| {
            let body = Body::lift(definitions, method);
            (method.id, queries::find(definitions, method, body.as_ref()), body)
        })
        .collect();
    let found =
        scanned.iter().flat_map(|(method, queries, _)| queries.iter().map(|&it| (*method, it)));
    let batches = match definitions.program.world() {
        Some(_) => vec![found.collect()],
        None => batches_of_open_world(found),
    };
    if batches.is_empty() {
        return Seen::default();
    }
    let mut flow = Flow::new(definitions);
    scanned.into_iter().for_each(|(method, _, body)| flow.add_body(method, body));
    sites::solve(flow, batches, frames)
}

/// An open world holds everything, and needs to know only whose methods are listed. The queries that
/// get members come last: they cost the most, and in a large app every class is listed without them.
fn batches_of_open_world(
    queries: impl Iterator<Item = (MethodId, Query)>,
) -> Vec<Vec<(MethodId, Query)>> {
    let lists = |ask| {
        matches!(
            ask,
            Ask::Anything
                | Ask::Api(Api::Invoke | Api::List { kind: Kind::Method, is_declared: true })
        )
    };
    let (mut first, mut last) = (Vec::new(), Vec::new());
    for (method, query) in queries {
        match query.ask {
            Ask::Compare(_) | Ask::Note | Ask::Argument => {}
            Ask::Api(Api::Name | Api::Identity | Api::Modifiers | Api::Allocate) => {}
            Ask::Api(api) if !api.gives_classes() && !lists(query.ask) => {
                last.push((method, query))
            }
            _ => first.push((method, query)),
        }
    }
    if first.iter().any(|it| lists(it.1.ask)) { vec![first, last] } else { Vec::new() }
}
