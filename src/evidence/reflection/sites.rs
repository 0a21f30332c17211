//! Ties each query to the sets of its operands, and answers the queries until no set grows.

use super::Seen;
use super::answers::Answers;
use super::api::{Api, Kind};
use super::graph::Node;
use super::queries::{Ask, Query};
use super::sources::{Aspect, Flow, Place, STORED_NAME};
use crate::dex::{MethodId, TypeId};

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
pub struct Shared {
    /// The types in the signatures of the fields, and of the methods, that reflection has got.
    pub field_types: Node,
    pub method_types: Node,
    /// The classes and the names of those members.
    pub declaring: Node,
    pub member_names: Node,
    /// The classes whose names have been given out.
    pub named: Node,
    every_class: Node,
    any_name: Node,
}

pub fn solve(mut flow: Flow<'_, '_, '_>, queries: Vec<(MethodId, Query)>) -> Seen {
    let [field_types, method_types, declaring, member_names, named, every_class, any_name] =
        [(); 7].map(|()| flow.graph.add_node());
    (0..flow.definitions.classes.len()).for_each(|place| flow.graph.insert(every_class, place));
    flow.graph.insert(any_name, STORED_NAME);
    let shared =
        Shared { field_types, method_types, declaring, member_names, named, every_class, any_name };
    let sites =
        queries.into_iter().filter_map(|(method, query)| site(&mut flow, shared, method, query));
    let sites: Vec<Site> = sites.collect();

    let mut answers = Answers::new(flow, shared);
    let (mut answered, mut has_changed) = (vec![None; sites.len()], true);
    while std::mem::take(&mut has_changed) {
        answers.flow.settle();
        for (site, answered) in sites.iter().zip(&mut answered) {
            let graph = &answers.flow.graph;
            let takes_any_name = matches!(site.query.ask, Ask::Api(Api::Find(_)))
                && graph.set(site.other).contains(STORED_NAME);
            let inputs =
                [site.classes, site.other, if takes_any_name { member_names } else { any_name }];
            let sizes = Some(inputs.map(|it| graph.set(it).count_ones(..)));
            if std::mem::replace(answered, sizes) != sizes {
                answers.get_members(site);
                has_changed = true;
            }
        }
    }
    sites.iter().for_each(|site| answers.hold_classes(site));
    answers.finish()
}

/// `None` if nothing comes of the query.
fn site(
    flow: &mut Flow<'_, '_, '_>,
    shared: Shared,
    method: MethodId,
    mut query: Query,
) -> Option<Site> {
    let (mut bounds, mut wants_annotated) = (query.bound.map(|ty| vec![ty]), false);
    match (query.ask, query.class, query.result) {
        (Ask::Api(Api::Name | Api::BinaryName), _, Some(text))
            if flow.is_only_message(method, text) =>
        {
            return None;
        }
        (Ask::Escape(Some(inst)), Some(class), _) if flow.never_returns(method, inst, class) => {
            query.ask = Ask::Api(Api::Name);
        }
        (Ask::Api(Api::NewInstance), _, Some(object)) => {
            bounds = flow.expected_types(vec![(method, object)]);
        }
        (
            Ask::Api(Api::Find(Kind::Constructor) | Api::List { kind: Kind::Constructor, .. }),
            _,
            Some(found),
        ) => {
            bounds = flow.constructed_types(method, found);
        }
        (Ask::Api(Api::List { .. }), _, Some(members)) => {
            wants_annotated = flow.wants_annotated(method, members);
        }
        _ => {}
    }

    let mut node = |aspect, value| flow.node(aspect, Place::Value(method, value));
    let classes = query.class.map_or(shared.every_class, |it| node(Aspect::Class, it));
    let other = match query.ask {
        Ask::Compare(other) => node(Aspect::Class, other),
        _ => query.name.map_or(shared.any_name, |it| node(Aspect::Name, it)),
    };
    let gives_classes = matches!(query.ask, Ask::Api(api) if api.gives_classes());
    let result = query.result.filter(|_| gives_classes).map(|it| node(Aspect::Class, it));
    let result = result.unwrap_or_else(|| flow.graph.add_node());
    let classes = bounds.map_or(classes, |bounds| below(flow, classes, bounds));

    let inclusions: &[(Node, Node)] = match query.ask {
        Ask::Api(Api::Same | Api::AsSubclass) => &[(classes, result)],
        Ask::Api(Api::TypePart) => &[(classes, result), (flow.escaped, result)],
        Ask::Api(Api::FieldType) => &[(shared.field_types, result)],
        Ask::Api(Api::MethodTypes) => &[(shared.method_types, result)],
        Ask::Api(Api::DeclaringClass) => &[(shared.declaring, result)],
        Ask::Api(Api::BinaryName) => &[(classes, shared.named)],
        Ask::Escape(_) => &[(classes, flow.escaped)],
        _ => &[],
    };
    inclusions.iter().for_each(|&(from, to)| flow.graph.connect(from, to));
    Some(Site { method, query, wants_annotated, classes, other, result })
}

/// Those of the classes that are at or below any of the types.
fn below(flow: &mut Flow<'_, '_, '_>, classes: Node, types: Vec<TypeId>) -> Node {
    let bounded = flow.graph.add_node();
    for ty in types {
        let filter = flow.subtypes(ty);
        flow.graph.connect_within(classes, bounded, Some(filter));
    }
    bounded
}
