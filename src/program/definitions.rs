//! The program's classes and members by name, and all that a reference may lead to among them.
//!
//! Other queries give up on a class that is shadowed, cyclic or below an unknown one. These never
//! do: where devices may differ, they give every candidate.

use std::iter;
use std::sync::{Arc, OnceLock};

use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::summary::{ClassSummary, Origin, resolves_value};
use super::{Item, Memo, Program};
use crate::dex::{
    Access, Action, Class, Field, FieldId, FieldRef, IdKind, Method, MethodId, MethodRef, Operand,
    ProtoId, Storage, StringId, TypeId,
};
use crate::mapping::class_descriptor;

/// A world is closed only if no class has more, since much is worked out for each pair.
pub const MAX_ANCESTORS: usize = 4096;
const MOST_ANCESTORS_KEPT: usize = 64;
const USUAL_ANCESTORS: usize = 12;

pub struct Definitions<'p, 'a> {
    pub program: &'p Program<'a>,
    /// In the order of the files.
    pub classes: Vec<&'p Class<'a>>,
    by_type: SecondaryMap<TypeId, Option<&'p Class<'a>>>,
    fields: SecondaryMap<FieldId, Option<&'p Field>>,
    methods: SecondaryMap<MethodId, Option<&'p Method<'a>>>,
    /// The members of the classes that linking has left out. It has an index of all others.
    odd_fields: FxHashMap<FieldRef, &'p Field>,
    odd_methods: FxHashMap<MethodRef, &'p Method<'a>>,
    subtypes: SecondaryMap<TypeId, Vec<&'p Class<'a>>>,
    /// By the reference that a virtual call names.
    targets: Vec<CachedTargets>,
    ancestors: Memo<TypeId, Option<Arc<[TypeId]>>>,
    pub(super) finalizers: Memo<TypeId, bool>,
    makes_proxies: OnceLock<bool>,
}

/// What overriding goes by.
pub type Selector = (StringId, ProtoId);

type Methods<'p, 'a> = SmallVec<[&'p Method<'a>; 2]>;

impl<'p, 'a> Definitions<'p, 'a> {
    pub fn new(program: &'p Program<'a>) -> Self {
        let classes: Vec<_> = program.classes.iter().collect();
        let mut by_type = SecondaryMap::new();
        classes.iter().for_each(|&class| by_type[class.ty] = Some(class));
        let names = &program.names;
        let mut fields = SecondaryMap::with_capacity(names.count(IdKind::Field));
        let mut methods = SecondaryMap::with_capacity(names.count(IdKind::Method));
        classes.iter().flat_map(|class| &class.fields).for_each(|it| fields[it.id] = Some(it));
        classes.iter().flat_map(|class| &class.methods).for_each(|it| methods[it.id] = Some(it));
        let odd = || classes.iter().filter(|class| !program.is_own_class(class.ty));
        let odd_fields =
            odd().flat_map(|it| &it.fields).map(|it| (names.field(it.id), it)).collect();
        let odd_methods =
            odd().flat_map(|it| &it.methods).map(|it| (names.method(it.id), it)).collect();
        let mut subtypes = SecondaryMap::<TypeId, Vec<_>>::new();
        for &class in &classes {
            let supertypes = class.superclass.iter().chain(&class.interfaces);
            supertypes.for_each(|&above| subtypes[above].push(class));
        }
        let targets = vec![CachedTargets::new(); program.names.count(IdKind::Method)];
        Definitions {
            program,
            classes,
            by_type,
            fields,
            methods,
            odd_fields,
            odd_methods,
            subtypes,
            targets,
            ancestors: Memo::new(names),
            finalizers: Memo::new(names),
            makes_proxies: OnceLock::new(),
        }
    }

    /// The module of a bundle that defines the class.
    pub fn module(&self, class: TypeId) -> u16 {
        self.class(class).map_or(0, |class| self.program.module(class.file))
    }

    /// A field whose read initializes `class` from code in `host`, and does nothing else.
    pub fn initializing_field(&self, host: TypeId, class: TypeId) -> Option<FieldId> {
        let fields = self.class(class)?.fields.iter();
        let plain =
            fields.filter(|it| it.access & (Access::STATIC | Access::VOLATILE) == Access::STATIC);
        let read = Action::StaticGet(Storage::Single);
        plain.map(|it| it.id).find(|&id| self.program.always_links(host, read, &Operand::Field(id)))
    }

    /// The classes that directly extend or implement the type.
    pub fn subtypes(&self, ty: TypeId) -> &[&'p Class<'a>] {
        &self.subtypes[ty]
    }

    pub(super) fn cached_targets(&self, method: MethodId) -> Option<&CachedTargets> {
        self.targets.get(method.index())
    }

    pub fn class(&self, ty: TypeId) -> Option<&'p Class<'a>> {
        self.by_type[ty]
    }

    /// The class that Java calls `name`, such as `a.B$C`.
    pub fn class_named(&self, name: &str) -> Option<&'p Class<'a>> {
        self.class(self.program.names.find_type(&class_descriptor(name))?)
    }

    pub fn field(&self, id: FieldId) -> Option<&'p Field> {
        self.fields[id]
    }

    pub fn method(&self, id: MethodId) -> Option<&'p Method<'a>> {
        self.methods[id]
    }

    pub fn defines(&self, item: Item) -> bool {
        match item {
            Item::Class(ty) => self.class(ty).is_some(),
            Item::Field(id) => self.field(id).is_some(),
            Item::Method(id) => self.method(id).is_some(),
        }
    }

    pub fn selector(&self, method: MethodId) -> Selector {
        let MethodRef { name, proto, .. } = self.program.names.method(method);
        (name, proto)
    }

    /// The class and its superclasses, as far as the program defines them.
    pub fn chain(&self, ty: TypeId) -> impl Iterator<Item = &'p Class<'a>> {
        let chain = iter::successors(self.class(ty), |class| self.class(class.superclass?));
        // A cycle has shown all its classes by then.
        chain.take(MAX_ANCESTORS)
    }

    /// The type and then all that is known to be above it, in the library too.
    pub fn ancestors(&self, ty: TypeId) -> Arc<[TypeId]> {
        // To keep the lists of a deep hierarchy would take memory by the square of its depth.
        let kept = || Some(self.find_ancestors(ty)).filter(|all| all.len() <= MOST_ANCESTORS_KEPT);
        self.ancestors.get(ty, kept).unwrap_or_else(|| self.find_ancestors(ty))
    }

    fn find_ancestors(&self, ty: TypeId) -> Arc<[TypeId]> {
        let (mut all, mut next) = (Vec::with_capacity(USUAL_ANCESTORS), 0);
        let mut seen = FxHashSet::with_capacity_and_hasher(USUAL_ANCESTORS, FxBuildHasher);
        all.push(ty);
        seen.insert(ty);
        while let Some(&ty) = all.get(next) {
            next += 1;
            let own = self.class(ty).into_iter();
            let own = own.flat_map(|it| it.superclass.iter().chain(&it.interfaces)).copied();
            let library = self.outside(ty).into_iter().flat_map(ClassSummary::supertypes);
            all.extend(own.chain(library).filter(|&above| seen.insert(above)));
        }
        all.into()
    }

    /// Those of [`Definitions::ancestors`] that the program defines.
    pub fn with_supertypes(&self, ty: TypeId) -> impl Iterator<Item = &'p Class<'a>> {
        let ancestors = self.ancestors(ty);
        (0..ancestors.len()).filter_map(move |index| self.class(ancestors[index]))
    }

    /// The fields that a reference may resolve to.
    pub fn possible_fields(&self, id: FieldId) -> SmallVec<[&'p Field; 2]> {
        let named = self.program.names.field(id);
        let find = |it: &Class<'_>| self.find_field(FieldRef { class: it.ty, ..named });
        match self.class(named.class).map(find) {
            None => SmallVec::new(),
            Some(Some(own)) => SmallVec::from_slice(&[own]),
            Some(None) => match self.program.resolve_field(id).and_then(|it| self.field(it.id)) {
                Some(inherited) => SmallVec::from_slice(&[inherited]),
                None => self.with_supertypes(named.class).filter_map(find).collect(),
            },
        }
    }

    /// The methods that a reference may resolve to.
    pub fn possible_methods(&self, id: MethodId) -> Methods<'p, 'a> {
        let (class, selector) = (self.program.names.method(id).class, self.selector(id));
        let first = self.chain(class).find_map(|it| self.find(it.ty, selector));
        let mut found = Methods::from_iter(first);
        // Releases disagree on whether a method that is not inherited hides that of an interface.
        if self.class(class).is_some() && !first.is_some_and(|it| it.id == id || is_visible(it)) {
            found.extend(self.in_interfaces(class, selector));
        }
        found
    }

    /// The classes from which `invoke-super` in `host` may dispatch: the one above that, or the
    /// interface that it names.
    pub fn super_starts(
        &self,
        host: TypeId,
        method: MethodId,
    ) -> impl Iterator<Item = TypeId> + use<> {
        let named = self.program.names.method(method).class;
        let is_interface = self.program.is_interface(named);
        let above =
            self.class(host).and_then(|it| it.superclass).filter(|_| is_interface != Some(true));
        above.into_iter().chain(Some(named).filter(|_| is_interface != Some(false)))
    }

    /// The methods that a virtual call on an instance of exactly `class` may run or depend on.
    pub fn dispatch(&self, class: TypeId, selector: Selector) -> Methods<'p, 'a> {
        let declared = self.chain(class).filter_map(|it| self.find(it.ty, selector));
        let mut found: Methods = declared.filter(|it| self.is_virtual(it)).collect();
        // Across packages, what overrides a package-private method depends on all in between.
        let names = &self.program.names;
        let is_near = |it: &Method<'_>| {
            let [own, first] = [it, found[0]].map(|it| names.method(it.id).class);
            self.program.share_package(own, first)
        };
        if found.iter().all(|it| is_visible(it)) || found.iter().all(|it| is_near(it)) {
            found.truncate(1);
        }
        if !found.first().is_some_and(|it| it.access.contains(Access::PUBLIC)) {
            found.extend(self.in_interfaces(class, selector));
        }
        found
    }

    /// Whether initializing the class runs code of its own, or resolves a value.
    pub fn has_own_initializer(&self, class: &Class<'_>) -> bool {
        class.initializer(&self.program.names).is_some() || resolves_value(class)
    }

    /// Whether any code makes a `Proxy`.
    pub fn makes_proxies(&self) -> bool {
        *self.makes_proxies.get_or_init(|| {
            let names = &self.program.names;
            let wanted =
                [&b"newProxyInstance"[..], b"getProxyClass"].map(|it| names.find_string(it));
            let mut calls = self.program.methods().flat_map(Method::calls);
            calls.any(|(_, callee)| wanted.contains(&Some(names.method(callee).name)))
        })
    }

    pub fn is_virtual(&self, method: &Method<'_>) -> bool {
        !method.is_direct(&self.program.names)
    }

    pub(super) fn outside(&self, ty: TypeId) -> Option<&'p ClassSummary> {
        self.program.hierarchy.get(ty).filter(|it| it.origin != Origin::Program)
    }

    /// The method that the class itself declares.
    pub fn find(&self, class: TypeId, (name, proto): Selector) -> Option<&'p Method<'a>> {
        match self.linked(class) {
            Some(summary) => self.methods[summary.methods.find((name, proto))?.id],
            None => self.odd_methods.get(&MethodRef { class, name, proto }).copied(),
        }
    }

    fn find_field(&self, field: FieldRef) -> Option<&'p Field> {
        match self.linked(field.class) {
            Some(summary) => self.fields[summary.fields.find((field.name, field.ty))?.id],
            None => self.odd_fields.get(&field).copied(),
        }
    }

    fn linked(&self, class: TypeId) -> Option<&'p ClassSummary> {
        self.program.hierarchy.get(class).filter(|it| it.origin == Origin::Program)
    }

    /// The most specific declarations among the interfaces above `class`.
    fn in_interfaces(&self, class: TypeId, selector: Selector) -> Methods<'p, 'a> {
        let interfaces =
            self.with_supertypes(class).filter(|it| it.access.contains(Access::INTERFACE));
        let declared = interfaces.filter_map(|it| Some((it.ty, self.find(it.ty, selector)?)));
        let all: Vec<_> = declared.filter(|it| self.is_virtual(it.1)).collect();
        let is_overridden = |owner: TypeId| {
            all.iter().any(|it| it.0 != owner && self.program.is_subtype(it.0, owner) == Some(true))
        };
        all.iter().filter(|it| !is_overridden(it.0)).map(|it| it.1).collect()
    }
}

/// The fields and methods of a class.
pub fn members<'c>(class: &'c Class<'_>) -> impl Iterator<Item = Item> + 'c {
    let fields = class.fields.iter().map(|it| Item::Field(it.id));
    fields.chain(class.methods.iter().map(|it| Item::Method(it.id)))
}

/// Whether subclasses in any package inherit the method.
pub(super) fn is_visible(method: &Method<'_>) -> bool {
    method.access.intersects(Access::PUBLIC | Access::PROTECTED)
}

pub(super) type CachedTargets = OnceLock<Option<Box<[MethodId]>>>;
