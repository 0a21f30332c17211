//! Ties each query to the sets of its operands, and answers the queries until no set grows.

use fixedbitset::FixedBitSet;

use super::Seen;
use super::answers::Answers;
use super::api::{Api, Kind};
use super::graph::{Graph, Node};
use super::narrowing::Construction;
use super::queries::{Ask, Query};
use super::site::{CommonSets, Site};
use super::sources::{Aspect, Flow, Place, STORED_NAME};
use crate::dex::{MethodId, TypeId};

pub fn solve(
    mut flow: Flow<'_, '_, '_>,
    queries: Vec<(MethodId, Query)>,
    frames: &[MethodId],
) -> Seen {
    let mut node = || flow.graph.add_node();
    let shared = CommonSets {
        field_types: node(),
        method_types: node(),
        declaring: node(),
        field_names: node(),
        method_names: node(),
        named: node(),
        every_class: node(),
        any_name: node(),
    };
    (0..flow.definitions.classes.len()).for_each(|it| flow.graph.insert(shared.every_class, it));
    flow.graph.insert(shared.any_name, STORED_NAME);
    if flow.is_open() {
        for node in [flow.escaped, shared.field_types, shared.method_types, shared.declaring] {
            flow.graph.connect(shared.every_class, node);
        }
    }
    for &method in frames {
        flow.add_class(shared.named, flow.definitions.program.names.method(method).class);
    }
    let strays = types_made_by_strays(&mut flow, &queries);
    let sites = queries
        .into_iter()
        .filter_map(|(method, query)| site(&mut flow, shared, &strays, method, query));
    let mut sites: Vec<Site> = sites.collect();
    // A class that a constant loads keeps more of the members that other queries get.
    sites.sort_by_key(|site| site.query.ask != Ask::Api(Api::Load));

    let mut answers = Answers::new(flow, shared);
    let mut progress = vec![Progress::default(); sites.len()];
    let mut round = |with_gotten_names: bool| {
        answers.flow.settle();
        let mut has_changed = false;
        for (site, progress) in sites.iter().zip(&mut progress) {
            let graph = &answers.flow.graph;
            let gotten_names = match site.query.ask {
                Ask::Api(Api::Find(kind)) if graph.set(site.other).contains(STORED_NAME) => {
                    with_gotten_names.then(|| graph.set(shared.names(kind)).count_ones(..))
                }
                _ => None,
            };
            if let Some(classes) = progress.advance(graph, site, gotten_names) {
                answers.get_members(site, classes);
                has_changed = true;
            }
        }
        has_changed
    };
    // The names of the members that have been got grow in most rounds, and each time all classes
    // would have to be searched again. So they wait until nothing else grows.
    while round(false) || round(true) {}
    sites.iter().for_each(|site| answers.hold_classes(site));
    answers.finish()
}

/// What a site has been answered for: its classes, and how many names.
#[derive(Clone, Default)]
struct Progress {
    classes: FixedBitSet,
    names: Option<usize>,
    gotten_names: usize,
}

impl Progress {
    /// The classes to answer for now: all if there are new names, and else the new ones.
    fn advance(
        &mut self,
        graph: &Graph,
        site: &Site,
        gotten_names: Option<usize>,
    ) -> Option<FixedBitSet> {
        let names = Some(graph.set(site.other).count_ones(..));
        let gotten_names = gotten_names.unwrap_or(self.gotten_names);
        let has_new_names = (names, gotten_names) != (self.names, self.gotten_names);
        let all = graph.set(site.classes);
        if !has_new_names && all.is_subset(&self.classes) {
            return None;
        }
        let mut due = all.clone();
        if !has_new_names {
            due.difference_with(&self.classes);
        }
        *self = Progress { classes: all.clone(), names, gotten_names };
        Some(due)
    }
}

/// `None` if nothing comes of the query.
fn site(
    flow: &mut Flow<'_, '_, '_>,
    shared: CommonSets,
    strays: &Option<Vec<TypeId>>,
    method: MethodId,
    mut query: Query,
) -> Option<Site> {
    let (mut bounds, mut wants_annotated) = (query.bound.map(|ty| vec![ty]), false);
    match (query.ask, query.class, query.result) {
        (Ask::Api(Api::Name), _, Some(text)) if flow.is_only_message(method, text) => {
            return None;
        }
        (Ask::Escape(Some(inst)), Some(class), _) if flow.never_returns(method, inst, class) => {
            query.ask = Ask::Note;
        }
        (Ask::Api(Api::NewInstance), _, Some(object)) => {
            bounds = flow.expected_types(vec![(method, object)]);
        }
        (
            Ask::Api(Api::Find(Kind::Constructor) | Api::List { kind: Kind::Constructor, .. }),
            _,
            Some(found),
        ) => {
            bounds =
                flow.construction(method, found).and_then(|Construction { objects, escapes }| {
                    let others = if escapes { strays.clone()? } else { Vec::new() };
                    Some([flow.expected_types(objects)?, others].concat())
                });
        }
        (Ask::Api(Api::List { .. }), _, Some(members)) => {
            wants_annotated = flow.wants_annotated(method, members);
        }
        (Ask::Api(Api::Construct), ..) => return None,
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
        Ask::Api(Api::Same | Api::AsSubclass | Api::EnumClass) => &[(classes, result)],
        Ask::Api(Api::TypePart) => &[(classes, result), (flow.escaped, result)],
        Ask::Api(Api::FieldType) => &[(shared.field_types, result)],
        Ask::Api(Api::MethodTypes) => &[(shared.method_types, result)],
        Ask::Api(Api::DeclaringClass) => &[(shared.declaring, result)],
        Ask::Api(Api::Name) | Ask::Note => &[(classes, shared.named)],
        Ask::Escape(_) => &[(classes, flow.escaped)],
        _ => &[],
    };
    inclusions.iter().for_each(|&(from, to)| flow.graph.connect(from, to));
    Some(Site { method, query, wants_annotated, classes, other, result })
}

/// The types that objects are cast to which are made with a `Constructor` from where it was not
/// followed. `None` if any such object may be of any type.
fn types_made_by_strays(
    flow: &mut Flow<'_, '_, '_>,
    queries: &[(MethodId, Query)],
) -> Option<Vec<TypeId>> {
    let mut objects = Vec::new();
    for &(method, query) in queries.iter().filter(|it| it.1.ask == Ask::Api(Api::Construct)) {
        let origin = flow.node(Aspect::Name, Place::Value(method, query.name?));
        flow.settle();
        if flow.graph.set(origin).contains(STORED_NAME) {
            objects.push((method, query.result?));
        }
    }
    flow.expected_types(objects)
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
