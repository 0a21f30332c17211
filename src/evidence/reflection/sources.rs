//! Where a value comes from: the inclusions that lead to it, made when it is first asked about.

use std::rc::Rc;

use fixedbitset::FixedBitSet;
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::api::{self, Api, Kind};
use super::body::Body;
use super::graph::{Graph, Node};
use super::index::Index;
use crate::dex::{Access, EncodedValue, FieldId, MethodId, StringId, TypeId};
use crate::ir::{Op, Value};
use crate::program::{Definitions, Item, KeepFlags, Program, annotated_items, members};

/// A place with more writers, callers or targets is taken to hold anything.
const MAX_SOURCES: usize = 48;
/// So is every place once this many more methods have been lifted.
const MAX_LIFTS: usize = 10_000;
/// The elements of a set of names that stand for no constant: a name that the code puts together,
/// and one from anywhere, which may be what `getName` once gave.
pub const BUILT_NAME: usize = 0;
pub const STORED_NAME: usize = 1;

/// What is asked of a value.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Aspect {
    /// The classes that it may be an instance of.
    Instance,
    /// The classes that it may stand for, as a `Class`, a generic type or an array of such.
    Class,
    /// The strings that it may be, or that it was looked up by as a `Method`. A `Constructor` has
    /// none, unless it comes from where it is not followed.
    Name,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Place {
    Value(MethodId, Value),
    Field(FieldId),
    /// Of a definition. A receiver comes first.
    Parameter(MethodId, usize),
    Returned(MethodId),
    /// Of all the calls that name a reference, so that many calls with many targets cost their sum.
    Argument(MethodId, usize),
    Result(MethodId),
}

pub struct Flow<'d, 'p, 'a> {
    pub definitions: &'d Definitions<'p, 'a>,
    pub graph: Graph,
    pub names: NameElements,
    pub index: Index<'d, 'p, 'a>,
    /// The classes whose `Class` has gone where it is not followed.
    pub escaped: Node,
    nodes: FxHashMap<(Aspect, Place), Node>,
    /// The nodes whose sources are still to be connected.
    pending: Vec<(Aspect, Place, Node)>,
    bodies: FxHashMap<MethodId, Option<Rc<Body>>>,
    lifts: usize,
    instances: FxHashMap<TypeId, Node>,
    /// The members that unseen code or reflection may use.
    exposed: FxHashSet<Item>,
}

/// The element that stands for each name in a set. Ids of strings would make the sets long and sparse.
#[derive(Default)]
pub struct NameElements(IndexSet<StringId, FxBuildHasher>);

impl NameElements {
    const FIRST: usize = 2;

    pub fn add(&mut self, name: StringId) -> usize {
        self.0.insert_full(name).0 + Self::FIRST
    }

    pub fn is_in(&self, set: &FixedBitSet, name: StringId) -> bool {
        self.0.get_index_of(&name).is_some_and(|index| set.contains(index + Self::FIRST))
    }

    /// The constants of the set.
    pub fn of(&self, set: &FixedBitSet) -> Vec<StringId> {
        set.ones().filter_map(|element| Some(self.0[element.checked_sub(Self::FIRST)?])).collect()
    }
}

impl<'d, 'p, 'a> Flow<'d, 'p, 'a> {
    pub fn new(definitions: &'d Definitions<'p, 'a>) -> Self {
        let mut graph = Graph::default();
        let (escaped, index) = (graph.add_node(), Index::new(definitions));
        let (nodes, pending, bodies, instances, exposed) = Default::default();
        let mut flow = Flow {
            definitions,
            graph,
            names: NameElements::default(),
            index,
            escaped,
            nodes,
            pending,
            bodies,
            lifts: 0,
            instances,
            exposed,
        };
        let (names, is_open) = (&definitions.program.names, flow.is_open());
        for class in definitions.classes.iter().filter(|_| !is_open) {
            // The element of an annotation is read by a call that has no code.
            let all = class.annotation_sets().flat_map(|set| set.iter()).map(|it| &it.value);
            let own = all.filter(|it| {
                let ty = names.descriptor(it.ty);
                !ty.starts_with(b"Ldalvik/") || ty.ends_with(b"/AnnotationDefault;")
            });
            for item in own.flat_map(|it| annotated_items(names, it)) {
                flow.add_class(escaped, item.class(names));
            }
            let exposed: Vec<_> =
                members(class).filter(|&it| is_used_unseen(definitions, it)).collect();
            exposed.into_iter().for_each(|member| flow.expose(member));
        }
        flow
    }

    pub fn add_body(&mut self, method: MethodId, body: Option<Body>) {
        self.bodies.insert(method, body.map(Rc::new));
    }

    pub fn node(&mut self, aspect: Aspect, place: Place) -> Node {
        *self.nodes.entry((aspect, place)).or_insert_with(|| {
            let node = self.graph.add_node();
            self.pending.push((aspect, place, node));
            node
        })
    }

    /// The classes that an object of this declared type may have. The node never grows.
    pub fn instances(&mut self, ty: TypeId) -> Node {
        let add = || self.graph.add_node_with(self.index.instances(ty).clone());
        *self.instances.entry(ty).or_insert_with(add)
    }

    /// As [`Flow::instances`], with the abstract classes and interfaces.
    pub fn subtypes(&mut self, ty: TypeId) -> Node {
        self.graph.add_node_with(self.index.set_of(self.index.subtypes(ty)))
    }

    pub fn add_class(&mut self, node: Node, ty: TypeId) {
        self.index.place(ty).inspect(|&place| self.graph.insert(node, place));
    }

    /// In an open world, unseen code may use each member, and give it any class.
    pub fn is_open(&self) -> bool {
        self.definitions.program.world().is_none()
    }

    pub fn is_exposed(&self, member: Item) -> bool {
        self.is_open() || self.exposed.contains(&member)
    }

    /// Reflection may use the member, and so run whatever overrides it.
    pub fn expose_with_overrides(&mut self, member: Item) {
        if let Item::Method(id) = member
            && !self.is_exposed(member)
            && self.definitions.method(id).is_some_and(|it| self.definitions.is_virtual(it))
        {
            self.index.targets(id).iter().for_each(|it| self.expose(Item::Method(it.id)));
        }
        self.expose(member);
    }

    /// From now on the member may be given anything, and any class that it gives has escaped.
    fn expose(&mut self, member: Item) {
        let names = &self.definitions.program.names;
        if !self.exposed.insert(member) {
            return;
        }
        let (inputs, output) = match member {
            Item::Field(id) => (vec![Place::Field(id)], Place::Field(id)),
            Item::Method(id) => {
                let parameters = (0..=names.parameter_count(id)).map(|it| Place::Parameter(id, it));
                (parameters.collect(), Place::Returned(id))
            }
            Item::Class(_) => return,
        };
        for place in inputs {
            for aspect in [Aspect::Instance, Aspect::Class, Aspect::Name] {
                if let Some(&node) = self.nodes.get(&(aspect, place)) {
                    self.add_anything(aspect, self.declared_type(place), node);
                }
            }
        }
        if api::denotes_classes(names, self.declared_type(output)) {
            let node = self.node(Aspect::Class, output);
            self.graph.connect(node, self.escaped);
        }
    }

    /// Connects all that has been asked about, and brings the sets up to date.
    pub fn settle(&mut self) {
        while let Some((aspect, place, node)) = self.pending.pop() {
            if !self.connect_sources(aspect, place, node) {
                self.add_anything(aspect, self.declared_type(place), node);
            }
        }
        self.graph.propagate();
    }

    pub fn add_anything(&mut self, aspect: Aspect, ty: TypeId, node: Node) {
        match aspect {
            Aspect::Instance => {
                let instances = self.instances(ty);
                self.graph.connect(instances, node);
            }
            Aspect::Class => self.graph.connect(self.escaped, node),
            Aspect::Name => self.graph.insert(node, STORED_NAME),
        }
    }

    /// Returns whether those are all the sources.
    fn connect_sources(&mut self, aspect: Aspect, place: Place, node: Node) -> bool {
        let (sources, is_complete) = match place {
            Place::Value(method, value) => {
                let body = self.body(method).expect("values come from bodies");
                return self.connect_definition(aspect, &body, value, node);
            }
            _ if !self.is_worth_following(aspect, place) => return false,
            _ => self.sources(place),
        };
        if let Place::Field(id) = place {
            match (aspect, self.definitions.field(id).and_then(|it| it.value.as_ref())) {
                (Aspect::Class, Some(&EncodedValue::Type(ty))) => self.add_class(node, ty),
                (Aspect::Name, Some(&EncodedValue::String(name))) => {
                    self.graph.insert(node, self.names.add(name));
                }
                _ => {}
            }
        }
        for source in sources {
            let source = self.node(aspect, source);
            self.graph.connect(source, node);
        }
        is_complete
    }

    fn is_worth_following(&mut self, aspect: Aspect, place: Place) -> bool {
        let (names, ty) = (&self.definitions.program.names, self.declared_type(place));
        let width = match place {
            Place::Field(id) => self.index.writers(id).len(),
            Place::Argument(reference, _) => self.index.callers(reference).len(),
            Place::Result(reference) => self.index.targets(reference).len(),
            _ => 0,
        };
        let is_affordable = width <= MAX_SOURCES && self.lifts < MAX_LIFTS;
        match aspect {
            Aspect::Class | Aspect::Instance if self.is_open() => false,
            // A class that goes into such a place does not escape, so each source has to be found.
            Aspect::Class => api::denotes_classes(names, ty) || is_affordable,
            Aspect::Instance => is_affordable && self.index.instances(ty).count_ones(..) > 1,
            Aspect::Name => {
                let element = names.descriptor(self.definitions.program.element(ty));
                is_affordable
                    && (ty == TypeId::STRING || element.starts_with(b"Ljava/lang/reflect/"))
            }
        }
    }

    /// The places that a value comes to this one from, and whether they are all.
    fn sources(&mut self, place: Place) -> (Vec<Place>, bool) {
        let definitions = self.definitions;
        let as_places = |(values, is_complete): (Vec<(MethodId, Value)>, bool)| {
            (values.into_iter().map(|it| Place::Value(it.0, it.1)).collect(), is_complete)
        };
        match place {
            Place::Value(..) => (Vec::new(), false),
            Place::Field(id) => as_places(self.written_values(id)),
            Place::Parameter(id, index) => {
                let references = definitions.method(id).map(|it| self.index.references_to(it));
                let references = references.unwrap_or_default();
                let is_complete = !references.is_empty() && !self.is_exposed(Item::Method(id));
                (references.into_iter().map(|it| Place::Argument(it, index)).collect(), is_complete)
            }
            Place::Argument(reference, index) => {
                let is_call = |op| matches!(op, Op::Invoke(_, callee) if callee == reference);
                as_places(self.operands(self.index.callers(reference).to_vec(), is_call, index))
            }
            Place::Returned(id) => as_places(self.operands(vec![id], |op| op == Op::Return, 0)),
            Place::Result(reference) => {
                let mut targets = self.index.targets(reference);
                targets.retain(|it| !it.access.contains(Access::ABSTRACT));
                let is_complete =
                    !targets.is_empty() && api::runs_only_own_code(definitions, reference);
                (targets.iter().map(|it| Place::Returned(it.id)).collect(), is_complete)
            }
        }
    }

    /// What code writes to the field, and whether nothing else does.
    pub fn written_values(&mut self, field: FieldId) -> (Vec<(MethodId, Value)>, bool) {
        let definitions = self.definitions;
        let is_write = |op| {
            matches!(op, Op::InstancePut(it) | Op::StaticPut(it)
                if definitions.possible_fields(it).iter().any(|it| it.id == field))
        };
        let (values, is_complete) = self.operands(self.index.writers(field).to_vec(), is_write, 0);
        (values, is_complete && !self.is_exposed(Item::Field(field)))
    }

    /// One operand of each such instruction in these methods, and whether all could be read.
    fn operands(
        &mut self,
        methods: Vec<MethodId>,
        is_wanted: impl Fn(Op) -> bool,
        index: usize,
    ) -> (Vec<(MethodId, Value)>, bool) {
        let (mut values, mut is_complete) = (Vec::new(), true);
        for method in methods {
            let Some(body) = self.body(method) else {
                is_complete = false;
                continue;
            };
            let insts = body.func.insts().filter(|&inst| is_wanted(body.func[inst].op));
            let operands = insts.filter_map(|inst| body.func.args(inst).get(index));
            values.extend(operands.map(|&value| (method, value)));
        }
        (values, is_complete)
    }

    /// Returns whether nothing else can define the value.
    fn connect_definition(
        &mut self,
        aspect: Aspect,
        body: &Body,
        value: Value,
        node: Node,
    ) -> bool {
        let (definitions, func) = (self.definitions, &body.func);
        let (program, names) = (definitions.program, &definitions.program.names);
        let local = |value| Place::Value(func.method, value);
        let Some(inst) = body.definition(value) else {
            let parameter = func.params.iter().position(|&it| it == value);
            let parameter = parameter.map(|index| Place::Parameter(func.method, index));
            let inputs = body.phi_inputs(value).iter().map(|&it| local(it));
            return func.receiver() != Some(value)
                && self.connect_all(aspect, parameter.into_iter().chain(inputs), node);
        };
        match (aspect, func[inst].op, func.args(inst)) {
            (Aspect::Instance, Op::CheckCast(ty), &[object]) => {
                let (source, filter) = (self.node(aspect, local(object)), self.instances(ty));
                self.graph.connect_within(source, node, Some(filter));
            }
            (_, Op::CheckCast(_) | Op::Copy, &[source]) => {
                self.connect_all(aspect, [local(source)], node);
            }
            (
                Aspect::Instance,
                Op::NewInstance(ty) | Op::NewArray(ty) | Op::FilledNewArray(ty),
                _,
            )
            | (Aspect::Class, Op::ConstClass(ty), _) => self.add_class(node, ty),
            (Aspect::Name, Op::ConstString(name), _) => {
                self.graph.insert(node, self.names.add(name))
            }
            (_, Op::ConstString(_) | Op::ConstClass(_), _)
            | (Aspect::Class, Op::NewInstance(_), _) => {}
            (Aspect::Class, Op::NewArray(_) | Op::FilledNewArray(_), _) => {
                self.connect_all(aspect, body.elements(value).map(local), node);
                return body.array_takers(program, value).is_some();
            }
            (Aspect::Name, Op::ArrayGet(_), &[array, _]) if body.ty(value) != TypeId::STRING => {
                self.connect_all(aspect, [local(array)], node);
            }
            (Aspect::Class, Op::ArrayGet(_), &[array, _]) => {
                return api::denotes_classes(names, body.ty(array))
                    && self.connect_all(aspect, [local(array)], node);
            }
            (_, Op::InstanceGet(field) | Op::StaticGet(field), _) => {
                let fields = definitions.possible_fields(field);
                // `Integer.TYPE` is no class of the program.
                let is_primitive = names.string(names.field(field).name) == b"TYPE";
                self.connect_all(aspect, fields.iter().map(|it| Place::Field(it.id)), node);
                return !fields.is_empty() || (aspect == Aspect::Class && is_primitive);
            }
            (_, Op::Invoke(_, callee), args) => match (aspect, api::of(program, callee)) {
                (Aspect::Class, Some(Api::ClassOf)) => {
                    self.connect_all(Aspect::Instance, args.iter().map(|&it| local(it)), node);
                }
                (Aspect::Name, Some(Api::Find(Kind::Method))) => {
                    let strings = args.iter().filter(|&&it| body.ty(it) == TypeId::STRING);
                    self.connect_all(aspect, strings.map(|&it| local(it)), node);
                }
                (
                    Aspect::Name,
                    Some(Api::Find(Kind::Constructor) | Api::List { kind: Kind::Constructor, .. }),
                ) => {}
                // It can be a name that was given out only if it ends in one.
                (Aspect::Name, _) if joins_text(program, callee) => {
                    self.graph.insert(node, BUILT_NAME);
                    let last = body.last_piece(inst).filter(|&it| body.ty(it) == TypeId::STRING);
                    return last.is_some() && self.connect_all(aspect, last.map(local), node);
                }
                // The call's query gives the answer, but for what the program's own loaders return.
                (Aspect::Class, Some(api)) if api.gives_classes() => {
                    let own = self.index.targets(callee).into_iter().filter(|it| it.code.is_some());
                    self.connect_all(aspect, own.map(|it| Place::Returned(it.id)), node);
                }
                _ => return self.connect_all(aspect, [Place::Result(callee)], node),
            },
            _ => return false,
        }
        true
    }

    fn connect_all(
        &mut self,
        aspect: Aspect,
        sources: impl IntoIterator<Item = Place>,
        node: Node,
    ) -> bool {
        for source in sources {
            let source = self.node(aspect, source);
            self.graph.connect(source, node);
        }
        true
    }

    fn declared_type(&self, place: Place) -> TypeId {
        let names = &self.definitions.program.names;
        let proto = |id| names.proto(names.method(id).proto);
        match place {
            Place::Value(method, value) => {
                self.bodies[&method].as_ref().map_or(TypeId::OBJECT, |body| body.ty(value))
            }
            Place::Field(id) => names.field(id).ty,
            Place::Parameter(id, index) | Place::Argument(id, index) => {
                let resolved = self.definitions.possible_methods(id);
                let is_static =
                    resolved.first().is_some_and(|it| it.access.contains(Access::STATIC));
                let index = index.checked_sub(usize::from(!is_static));
                index.and_then(|it| proto(id).params.get(it).copied()).unwrap_or(TypeId::OBJECT)
            }
            Place::Returned(id) | Place::Result(id) => proto(id).returns,
        }
    }

    pub fn body(&mut self, method: MethodId) -> Option<Rc<Body>> {
        let lift = || {
            self.lifts += 1;
            Body::lift(self.definitions, self.definitions.method(method)?).map(Rc::new)
        };
        self.bodies.entry(method).or_insert_with(lift).clone()
    }
}

/// R8's outlines that give a string all put one together.
fn joins_text(program: &Program<'_>, callee: MethodId) -> bool {
    let method = program.names.method(callee);
    method.class == TypeId::STRING_BUILDER
        || program.is_outline(callee)
        || (method.class == TypeId::STRING && program.names.string(method.name) == b"concat")
}

/// Whether a pin holds the member, or a method that it overrides.
fn is_used_unseen(definitions: &Definitions<'_, '_>, member: Item) -> bool {
    let program = definitions.program;
    let is_held = |item| {
        let mut pins = program.pins_of(item).iter();
        pins.any(|pin| pin.flags.intersects(KeepFlags::EXISTENCE | KeepFlags::SHAPE))
    };
    let Item::Method(id) = member else { return is_held(member) };
    let overrides_held = || {
        let above = definitions.with_supertypes(member.class(&program.names));
        let mut alike = above.filter_map(|it| definitions.find(it.ty, definitions.selector(id)));
        alike.any(|it| is_held(Item::Method(it.id)))
    };
    let is_virtual = definitions.method(id).is_some_and(|it| definitions.is_virtual(it));
    is_held(member) || (is_virtual && overrides_held())
}
