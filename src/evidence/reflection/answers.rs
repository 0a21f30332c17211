//! What each query sees of the classes that reach it, and which classes it gives in turn.

use fixedbitset::FixedBitSet;
use indexmap::IndexMap;
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::Seen;
use super::api::{self, Api, Kind};
use super::graph::Node;
use super::queries::Ask;
use super::site::{CommonSets, Site};
use super::sources::{BUILT_NAME, Flow, STORED_NAME};
use crate::dex::{Access, Annotations, Class, StringId, TypeId};
use crate::mapping::text;
use crate::program::{Definitions, Item, KeepFlags, Pin, When, Why, annotated_items};

/// A pin that more methods ask for applies whichever of them runs.
const MAX_CONDITIONS: usize = 4;
/// The visibility of an annotation that reflection gives out.
const RUNTIME: u8 = 1;
const ALLOCATE: &[u8] = b"allocateInstance";

pub struct Answers<'d, 'p, 'a> {
    definitions: &'d Definitions<'p, 'a>,
    pub flow: Flow<'d, 'p, 'a>,
    shared: CommonSets,
    /// Both are found when first needed: the strings in code, and the classes that a name may load
    /// which is no constant.
    constants: Option<FxHashSet<StringId>>,
    loadable: Option<Vec<&'p Class<'a>>>,
    pins: IndexMap<(Item, KeepFlags), SmallVec<[When; 1]>, FxBuildHasher>,
    listed: FxHashSet<TypeId>,
    /// The members that reflection has got.
    members: FxHashSet<Item>,
    /// For each hold, the classes that have it under no condition. Many sites reach all classes.
    settled: FxHashMap<KeepFlags, FixedBitSet>,
    /// The condition of the pins that are being made.
    when: When,
}

/// A field, method or constructor.
#[derive(Clone, Copy)]
struct Member<'c> {
    item: Item,
    name: StringId,
    access: Access,
    annotations: &'c Annotations,
}

impl<'d, 'p, 'a> Answers<'d, 'p, 'a> {
    pub fn new(flow: Flow<'d, 'p, 'a>, shared: CommonSets) -> Self {
        let (constants, loadable, pins, listed, members, settled) = Default::default();
        let (definitions, when) = (flow.definitions, When::Always);
        Answers {
            definitions,
            flow,
            shared,
            constants,
            loadable,
            pins,
            listed,
            members,
            settled,
            when,
        }
    }

    pub fn finish(self) -> Seen {
        let counts = |&(item, flags): &(Item, KeepFlags)| {
            self.definitions.defines(item) && !flags.is_empty()
        };
        let pins = self.pins.into_iter().filter(|(key, _)| counts(key));
        let pins = pins.flat_map(|((item, flags), conditions)| {
            conditions
                .into_iter()
                .map(move |when| (item, Pin { flags, when, why: Why::Reflection }))
        });
        Seen { pins: pins.collect(), listed: self.listed }
    }

    /// The answers that may lead to more, since they get members or other classes.
    /// `places` are those of the site's classes that are still to be answered for.
    pub fn get_members(&mut self, site: &Site, places: FixedBitSet) {
        self.when = When::Runs(site.method);
        let definitions = self.definitions;
        let classes = places.into_ones().map(|place| definitions.classes[place]);
        match site.query.ask {
            Ask::Api(Api::Load) => self.load(site),
            Ask::Api(Api::Supertypes) => classes.for_each(|it| self.supertypes(it, site.result)),
            Ask::Api(Api::Relatives) => classes.for_each(|it| self.relatives(it, site.result)),
            Ask::Api(Api::List { kind, is_declared }) => {
                let owners =
                    if is_declared { classes.collect() } else { self.with_supertypes(classes) };
                for owner in owners {
                    match site.wants_annotated {
                        true => self.list_annotated(owner, kind),
                        false => self.list(owner, kind, is_declared),
                    }
                }
            }
            Ask::Api(Api::NewInstance) => classes.for_each(|it| self.constructors(it, Some(0))),
            Ask::Api(Api::Find(Kind::Constructor)) => {
                classes.for_each(|it| self.constructors(it, site.query.arity));
            }
            Ask::Api(Api::Find(kind)) => self.find(site, kind, self.with_supertypes(classes)),
            Ask::Api(Api::Property) => self.accessors(site),
            Ask::Api(Api::Proxy) => classes.for_each(|it| self.proxy(it)),
            Ask::Api(Api::Invoke) if !self.invokes(site, reveals_members) => {}
            Ask::Api(Api::Invoke) | Ask::Anything => {
                for owner in self.with_supertypes(classes) {
                    for kind in [Kind::Field, Kind::Method, Kind::Constructor] {
                        self.list(owner, kind, true);
                    }
                }
            }
            _ => {}
        }
    }

    /// The answers that hold only the classes themselves, once the sets are complete.
    pub fn hold_classes(&mut self, site: &Site) {
        self.when = When::Runs(site.method);
        let size = |node| self.flow.graph.set(node).count_ones(..);
        if site.query.class.is_some() && !site.wants_annotated {
            let method = self.definitions.program.names.show(site.method);
            log::trace!("{} classes reach {:?} in {method}", size(site.classes), site.query.ask);
        }
        let (node, flags) = match site.query.ask {
            // Two classes can be taken for each other only if neither is held.
            Ask::Compare(_) if size(site.other) < size(site.classes) => {
                (site.other, KeepFlags::IDENTITY)
            }
            Ask::Compare(_) | Ask::Api(Api::Identity | Api::Invoke) => {
                (site.classes, KeepFlags::IDENTITY)
            }
            Ask::Escape(_) | Ask::Note | Ask::Api(Api::Name) => {
                (site.classes, KeepFlags::IDENTITY | KeepFlags::NAME)
            }
            Ask::Api(Api::Modifiers) => (site.classes, KeepFlags::IDENTITY | KeepFlags::ACCESS),
            Ask::Api(Api::Allocate) | Ask::Anything => (site.classes, KeepFlags::INSTANCES),
            Ask::Argument if self.invokes(site, allocates) => (site.classes, KeepFlags::INSTANCES),
            _ => return,
        };
        let mut settled = self.settled.remove(&flags).unwrap_or_default();
        let due: Vec<usize> = self.flow.graph.set(node).difference(&settled).collect();
        for place in due {
            let class = Item::Class(self.definitions.classes[place].ty);
            self.pin(class, flags);
            if self.pins.get(&(class, flags)).is_none_or(|it| it[..] == [When::Always]) {
                settled.grow_and_insert(place);
            }
        }
        self.settled.insert(flags, settled);
    }

    /// Whether the `Method` that a site invokes may have been looked up by such a name. If it comes
    /// from anywhere, only a rule can say what it needs, unless it is the one that allocates.
    fn invokes(&mut self, site: &Site, is_wanted: fn(&[u8]) -> bool) -> bool {
        let (names, set) = (&self.definitions.program.names, self.flow.graph.set(site.other));
        self.flow.names.of(set).into_iter().any(|it| is_wanted(names.string(it)))
            || (set.contains(STORED_NAME)
                && is_wanted(ALLOCATE)
                && names.find_string(ALLOCATE).is_some_and(|it| self.constants().contains(&it)))
    }

    fn load(&mut self, site: &Site) {
        let (definitions, names) = (self.definitions, self.flow.graph.set(site.other).clone());
        for class in
            self.flow.names.of(&names).into_iter().filter_map(|it| class_named(definitions, it))
        {
            self.flow.add_class(site.result, class.ty);
            self.pin(Item::Class(class.ty), KeepFlags::USED_CLASS);
        }
        if names.contains(STORED_NAME) {
            self.flow.graph.connect(self.shared.named, site.result);
        }
        if names.contains(STORED_NAME) || names.contains(BUILT_NAME) {
            for class in self.loadable() {
                self.flow.add_class(site.result, class.ty);
                self.keep(
                    Item::Class(class.ty),
                    KeepFlags::EXISTENCE | KeepFlags::NAME | KeepFlags::IDENTITY,
                );
                let initializer = class.initializer(&definitions.program.names);
                initializer.inspect(|it| self.keep(Item::Method(it.id), KeepFlags::EXISTENCE));
            }
        }
    }

    fn supertypes(&mut self, class: &Class<'_>, result: Node) {
        for &ty in class.superclass.iter().chain(&class.interfaces) {
            self.flow.add_class(result, ty);
            self.pin(Item::Class(ty), KeepFlags::IDENTITY);
        }
        self.add_annotated(&class.annotations, b"Ldalvik/annotation/Signature;", result);
    }

    fn relatives(&mut self, class: &Class<'_>, result: Node) {
        for item in self.add_annotated(&class.annotations, b"Ldalvik/", result) {
            self.pin(Item::Class(class.ty), KeepFlags::IDENTITY);
            match item {
                Item::Class(_) => self.keep(item, KeepFlags::EXISTENCE | KeepFlags::IDENTITY),
                _ => {
                    let owner = self.definitions.class(item.class(&self.definitions.program.names));
                    for (owner, kind) in
                        owner.iter().flat_map(|it| [(it, Kind::Method), (it, Kind::Constructor)])
                    {
                        self.members(owner, kind)
                            .filter(|it| it.item == item)
                            .for_each(|it| self.get(it));
                    }
                }
            }
        }
    }

    fn list(&mut self, class: &Class<'a>, kind: Kind, is_declared: bool) {
        self.pin(Item::Class(class.ty), KeepFlags::SHAPE | KeepFlags::IDENTITY);
        if kind == Kind::Method && is_declared {
            self.listed.insert(class.ty);
        }
        if self.flow.is_open() {
            return;
        }
        for member in self.members(class, kind) {
            if is_declared || member.access.contains(Access::PUBLIC) {
                self.get(member);
            }
        }
    }

    fn list_annotated(&mut self, class: &Class<'a>, kind: Kind) {
        for member in self.members(class, kind) {
            if member
                .annotations
                .iter()
                .flat_map(|set| set.iter())
                .any(|it| it.visibility == RUNTIME)
            {
                self.get(member);
            }
        }
    }

    /// A constructor that does not fit must not come to, by losing a parameter.
    fn constructors(&mut self, class: &Class<'a>, arity: Option<usize>) {
        self.pin(Item::Class(class.ty), KeepFlags::IDENTITY);
        for member in self.members(class, Kind::Constructor) {
            let count = member.item.signature(&self.definitions.program.names).len() - 1;
            match arity {
                Some(arity) if count < arity => {}
                Some(arity) if count > arity => self.pin(member.item, KeepFlags::IDENTITY),
                _ => self.get(member),
            }
        }
    }

    fn find(&mut self, site: &Site, kind: Kind, owners: Vec<&Class<'a>>) {
        let (program, names) = (self.definitions.program, self.flow.graph.set(site.other).clone());
        let is_stored = names.contains(STORED_NAME);
        for owner in owners {
            for member in self.members(owner, kind) {
                if self.flow.names.is_in(&names, member.name) {
                    self.pin(member.item, KeepFlags::USED);
                    self.add_signature(member);
                } else if (is_stored || names.contains(BUILT_NAME))
                    && (program.keep_flags(member.item).contains(KeepFlags::NAME)
                        || self.constants().contains(&member.name)
                        || (is_stored
                            && self
                                .flow
                                .names
                                .is_in(self.flow.graph.set(self.shared.names(kind)), member.name)))
                {
                    self.get(member);
                }
            }
        }
    }

    fn accessors(&mut self, site: &Site) {
        let (definitions, names) = (self.definitions, &self.definitions.program.names);
        let properties = self.flow.names.of(self.flow.graph.set(site.other)).into_iter();
        let spell = |property: StringId| {
            let (first, rest) = names.string(property).split_first()?;
            Some(
                [&b"set"[..], b"get", b"is"]
                    .map(|verb| [verb, &[first.to_ascii_uppercase()], rest].concat()),
            )
        };
        let wanted = properties.filter_map(spell).flatten().filter_map(|it| names.find_string(&it));
        let wanted: Vec<StringId> = wanted.collect();
        for class in definitions.classes.iter().filter(|_| !wanted.is_empty()) {
            let methods = self.members(class, Kind::Method);
            methods.filter(|it| wanted.contains(&it.name)).for_each(|it| self.get(it));
        }
    }

    /// The handler gets each method of the interface.
    fn proxy(&mut self, class: &Class<'a>) {
        if class.access.contains(Access::INTERFACE) {
            self.pin(Item::Class(class.ty), KeepFlags::SHAPE | KeepFlags::INSTANCES);
            for owner in self.definitions.with_supertypes(class.ty) {
                self.members(owner, Kind::Method).for_each(|it| self.add_signature(it));
            }
        }
    }

    /// Reflection gets the member without a constant that names it, and may use it.
    fn get(&mut self, member: Member<'_>) {
        self.keep(member.item, KeepFlags::USED);
        self.add_signature(member);
    }

    fn add_signature(&mut self, Member { item, name, annotations, .. }: Member<'_>) {
        if self.flow.is_open() || !self.members.insert(item) {
            return;
        }
        let (names, shared) = (&self.definitions.program.names, self.shared);
        let (kind, types) = match item {
            Item::Field(_) => (Kind::Field, shared.field_types),
            _ => (Kind::Method, shared.method_types),
        };
        item.signature(names).into_iter().for_each(|ty| self.flow.add_class(types, ty));
        self.add_annotated(annotations, b"Ldalvik/", types);
        self.flow.add_class(shared.declaring, item.class(names));
        self.flow.graph.insert(shared.names(kind), self.flow.names.add(name));
        self.flow.expose_with_overrides(item);
    }

    /// Adds the classes that are named by the annotations whose type starts so. Gives all that they name.
    fn add_annotated(&mut self, set: &Annotations, prefix: &[u8], node: Node) -> Vec<Item> {
        let names = &self.definitions.program.names;
        let all = set.iter().flat_map(|set| set.iter()).map(|it| &it.value);
        let wanted = all.filter(|it| names.descriptor(it.ty).starts_with(prefix));
        let items: Vec<_> = wanted.flat_map(|it| annotated_items(names, it)).collect();
        items.iter().for_each(|item| self.flow.add_class(node, item.class(names)));
        items
    }

    /// Pins what no constant names. In input that R8 has not seen, that stays only if something else
    /// needs it, as it would under R8, or if a constant names its class.
    fn keep(&mut self, item: Item, flags: KeepFlags) {
        let program = self.definitions.program;
        let Some(world) = program.world() else { return };
        let class = Item::Class(item.class(&program.names));
        let is_in_named_class = || {
            program.pins_of(class).iter().any(|pin| pin.why == Why::ClassLiteral)
                || self.pins.contains_key(&(class, KeepFlags::USED_CLASS))
        };
        let stays = world.is_minified || (item != class && is_in_named_class());
        self.pin(item, if stays { flags } else { flags - KeepFlags::EXISTENCE });
    }

    fn pin(&mut self, item: Item, flags: KeepFlags) {
        let Some(world) = self.definitions.program.world() else { return };
        let conditions = self.pins.entry((item, flags)).or_default();
        // All that R8 has left can run.
        if world.is_minified || conditions.len() == MAX_CONDITIONS {
            *conditions = [When::Always].into();
        } else if !conditions.contains(&self.when) && !conditions.contains(&When::Always) {
            conditions.push(self.when);
        }
    }

    fn with_supertypes(&self, classes: impl Iterator<Item = &'p Class<'a>>) -> Vec<&'p Class<'a>> {
        let (mut all, mut seen) =
            (Vec::new(), FixedBitSet::with_capacity(self.definitions.classes.len()));
        let mut pending: Vec<TypeId> = classes.map(|class| class.ty).collect();
        while let Some(ty) = pending.pop() {
            if let Some(place) = self.flow.index.place(ty).filter(|&place| !seen.put(place)) {
                let class = self.definitions.classes[place];
                pending.extend(class.superclass.iter().chain(&class.interfaces));
                all.push(class);
            }
        }
        all
    }

    fn members<'c>(
        &self,
        class: &'c Class<'a>,
        kind: Kind,
    ) -> impl Iterator<Item = Member<'c>> + use<'c, 'p, 'a> {
        let names = &self.definitions.program.names;
        let fields = class.fields.iter().filter(move |_| kind == Kind::Field).map(|it| Member {
            item: Item::Field(it.id),
            name: names.field(it.id).name,
            access: it.access,
            annotations: &it.annotations,
        });
        let methods = class.methods.iter().filter(move |_| kind != Kind::Field).map(|it| Member {
            item: Item::Method(it.id),
            name: names.method(it.id).name,
            access: it.access,
            annotations: &it.annotations,
        });
        let is_of_kind = move |it: &Member<'_>| {
            it.name != StringId::CLINIT
                && (it.name == StringId::INIT) == (kind == Kind::Constructor)
        };
        fields.chain(methods.filter(is_of_kind))
    }

    fn constants(&mut self) -> &FxHashSet<StringId> {
        self.constants.get_or_insert_with(|| {
            let methods = self.definitions.classes.par_iter().flat_map_iter(|it| &it.methods);
            methods
                .flat_map_iter(|it| it.code.iter().flat_map(|code| code.strings()))
                .copied()
                .collect()
        })
    }

    /// The classes whose names have been kept, or that some constant spells.
    fn loadable(&mut self) -> Vec<&'p Class<'a>> {
        if self.loadable.is_none() {
            let definitions = self.definitions;
            let spelled = self.constants().iter().filter_map(|&it| class_named(definitions, it));
            let spelled: FxHashSet<TypeId> = spelled.map(|class| class.ty).collect();
            let is_kept =
                |ty| definitions.program.keep_flags(Item::Class(ty)).contains(KeepFlags::NAME);
            let all = definitions.classes.iter().copied();
            self.loadable =
                Some(all.filter(|it| spelled.contains(&it.ty) || is_kept(it.ty)).collect());
        }
        self.loadable.clone().unwrap_or_default()
    }
}

/// For the name of a method of `Class`. Libraries ask for the components of records in this way,
/// since old devices lack the method, and desugared code has no records.
fn reveals_members(name: &[u8]) -> bool {
    matches!(
        api::of_class(name),
        Api::List { .. } | Api::Find(_) | Api::NewInstance | Api::Supertypes
    ) && name != b"getRecordComponents"
}

/// `Unsafe` has the first, and Android's `ObjectStreamClass` the second.
fn allocates(name: &[u8]) -> bool {
    name == ALLOCATE || name == b"newInstance"
}

/// The class that loading `name` needs. An array is named as in `[La.B;`.
fn class_named<'p, 'a>(definitions: &Definitions<'p, 'a>, name: StringId) -> Option<&'p Class<'a>> {
    let name = text(definitions.program.names.string(name));
    let element =
        name.trim_start_matches('[').strip_prefix('L').and_then(|it| it.strip_suffix(';'));
    definitions.class_named(element.unwrap_or(&name))
}
