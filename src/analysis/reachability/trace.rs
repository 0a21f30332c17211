//! Finds what is reachable, from the pins on.

use cranelift_entity::{EntitySet, SecondaryMap};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Derivation;
use super::liveness::Liveness;
use crate::dex::{
    Access, Action, Dispatch, FieldId, Method, MethodId, ProtoId, Reference, StringId, TypeId,
};
use crate::program::{Definitions, Item, KeepFlags, Pin, Selector, When, Why, may_serialize};
use crate::typecheck;

/// The facts that hold of some run of the program.
#[derive(Default)]
pub struct Reached {
    classes: EntitySet<TypeId>,
    fields: EntitySet<FieldId>,
    methods: EntitySet<MethodId>,
    running: EntitySet<MethodId>,
    initialized: EntitySet<TypeId>,
    instantiated: EntitySet<TypeId>,
    accessed: EntitySet<FieldId>,
    /// A bit for each kind of dispatch.
    invoked: SecondaryMap<MethodId, u8>,
    called: FxHashSet<(TypeId, Selector)>,
    is_serializing: bool,
}

impl Reached {
    pub fn is_present(&self, item: Item) -> bool {
        match item {
            Item::Class(id) => self.classes.contains(id),
            Item::Field(id) => self.fields.contains(id),
            Item::Method(id) => self.methods.contains(id),
        }
    }

    pub fn runs(&self, method: MethodId) -> bool {
        self.running.contains(method)
    }

    pub fn is_instantiated(&self, class: TypeId) -> bool {
        self.instantiated.contains(class)
    }

    pub fn holds(&self, when: When) -> bool {
        match when {
            When::Always => true,
            When::Present(item) => self.is_present(item),
            When::Runs(method) => self.runs(method),
            When::Serializing => self.is_serializing,
        }
    }

    /// Returns whether the fact is new.
    fn insert(&mut self, fact: Liveness) -> bool {
        match fact {
            Liveness::Present(Item::Class(id)) => self.classes.insert(id),
            Liveness::Present(Item::Field(id)) => self.fields.insert(id),
            Liveness::Present(Item::Method(id)) => self.methods.insert(id),
            Liveness::Runs(id) => self.running.insert(id),
            Liveness::Initialized(id) => self.initialized.insert(id),
            Liveness::Instantiated(id) => self.instantiated.insert(id),
            Liveness::Accessed(id) => self.accessed.insert(id),
            Liveness::Invoked(dispatch, id) => {
                let (known, bit) = (&mut self.invoked[id], 1 << dispatch as u8);
                std::mem::replace(known, *known | bit) & bit == 0
            }
            Liveness::Called(ty, selector) => self.called.insert((ty, selector)),
            Liveness::Serializing => !std::mem::replace(&mut self.is_serializing, true),
        }
    }
}

/// Starts from the pins that `counts`.
pub fn trace(definitions: &Definitions<'_, '_>, counts: impl Fn(Item, &Pin) -> bool) -> Reached {
    let mut tracer = Tracer::new(definitions, None);
    tracer.resume(definitions.program.pins().filter(|(item, pin)| counts(*item, pin)));
    tracer.reached
}

pub(super) struct Tracer<'d, 'p, 'a> {
    definitions: &'d Definitions<'p, 'a>,
    derivation: Option<&'d mut Derivation>,
    pub reached: Reached,
    /// Facts whose consequences are still to be drawn.
    pending: Vec<Liveness>,
    /// Pins whose condition does not hold yet.
    waiting: FxHashMap<When, Vec<(Item, Pin)>>,
    /// For each type, the instantiated classes at or below it, and what is called on it.
    instances: SecondaryMap<TypeId, Vec<TypeId>>,
    selectors: SecondaryMap<TypeId, Vec<Selector>>,
    /// The classes whose idle methods have been through the type checker.
    checked: EntitySet<TypeId>,
}

impl<'d, 'p, 'a> Tracer<'d, 'p, 'a> {
    /// `derivation` gets each way in which a fact follows from others.
    pub fn new(
        definitions: &'d Definitions<'p, 'a>,
        derivation: Option<&'d mut Derivation>,
    ) -> Self {
        let (reached, pending, waiting, instances, selectors, checked) = Default::default();
        Tracer { definitions, derivation, reached, pending, waiting, instances, selectors, checked }
    }

    /// Draws all consequences of some more pins.
    pub fn resume(&mut self, pins: impl IntoIterator<Item = (Item, Pin)>) {
        let definitions = self.definitions;
        for (item, pin) in pins {
            if pin.flags.intersects(KeepFlags::EXISTENCE | KeepFlags::INSTANCES) {
                self.pin(item, pin);
            }
        }
        while !self.pending.is_empty() {
            while let Some(fact) = self.pending.pop() {
                self.follow(fact);
            }
            // ART rejects a whole class for one method, even if that never runs.
            let Tracer { reached, checked, .. } = self;
            let classes = definitions.classes.iter();
            let classes =
                classes.filter(|it| reached.classes.contains(it.ty) && checked.insert(it.ty));
            let idle = classes.flat_map(|it| &it.methods).filter(|it| !reached.runs(it.id));
            let idle = idle.collect::<Vec<_>>().into_par_iter();
            let rejected: Vec<_> =
                idle.filter(|it| typecheck::may_reject(definitions.program, it)).collect();
            for method in rejected {
                let class = Item::Class(definitions.program.names.method(method.id).class);
                self.given([Liveness::Present(class)], Some(Why::OddCode));
                self.learn(Liveness::Runs(method.id));
            }
        }
    }

    /// Says what the facts that are learned next follow from.
    fn given(&mut self, premises: impl IntoIterator<Item = Liveness>, pin: Option<Why>) {
        if let Some(derivation) = &mut self.derivation {
            derivation.assume(premises, pin);
        }
    }

    fn learn(&mut self, fact: Liveness) {
        if let Some(derivation) = &mut self.derivation {
            derivation.conclude(fact);
        }
        if self.reached.insert(fact) {
            self.pending.push(fact);
        }
    }

    fn follow(&mut self, fact: Liveness) {
        let (definitions, names) = (self.definitions, &self.definitions.program.names);
        self.given([fact], None);
        let when = match fact {
            Liveness::Present(item) => {
                match item {
                    Item::Class(ty) => self.supertypes(ty).into_iter().for_each(|it| self.load(it)),
                    Item::Field(id) => self.load(names.field(id).ty),
                    Item::Method(id) => self.load_proto(names.method(id).proto),
                }
                self.load(item.class(names));
                // Code that has to stay as it is needs all that it names.
                if let Item::Method(id) = item
                    && definitions.program.keep_flags(item).contains(KeepFlags::CODE)
                {
                    self.learn(Liveness::Runs(id));
                }
                When::Present(item)
            }
            Liveness::Runs(id) => {
                self.learn(Liveness::Present(Item::Method(id)));
                for &reference in definitions.method(id).map_or(&[][..], Method::references) {
                    self.reference(names.method(id).class, reference);
                }
                When::Runs(id)
            }
            Liveness::Initialized(ty) => return self.initialize(ty),
            Liveness::Instantiated(ty) => return self.instantiate(ty),
            Liveness::Accessed(id) => return self.access(id),
            Liveness::Invoked(dispatch, id) => return self.invoke(dispatch, id),
            Liveness::Called(ty, selector) => return self.call(ty, selector),
            Liveness::Serializing => When::Serializing,
        };
        for (item, pin) in self.waiting.remove(&when).unwrap_or_default() {
            self.pin(item, pin);
        }
    }

    /// Does what unseen code may do with the item.
    fn pin(&mut self, item: Item, pin @ Pin { flags, when, why }: Pin) {
        let (definitions, names) = (self.definitions, &self.definitions.program.names);
        let class = item.class(names);
        let is_root = matches!(item, Item::Class(_)) && flags.contains(KeepFlags::EXISTENCE);
        let loaded = if is_root { When::Always } else { When::Present(Item::Class(class)) };
        if let Some(unmet) = [when, loaded].into_iter().find(|&it| !self.reached.holds(it)) {
            return self.waiting.entry(unmet).or_default().push((item, pin));
        }
        self.given([when, loaded].into_iter().filter_map(Liveness::of), Some(why));
        self.learn(Liveness::Present(item));
        match item {
            Item::Class(_) if flags.contains(KeepFlags::INSTANCES) => {
                self.learn(Liveness::Instantiated(class))
            }
            Item::Class(_) => {}
            Item::Field(id) => self.learn(Liveness::Accessed(id)),
            Item::Method(id) => {
                let Some(method) = definitions.method(id) else { return };
                self.run(method);
                if definitions.is_virtual(method) {
                    self.learn(Liveness::Called(class, definitions.selector(id)));
                } else if names.method(id).name == StringId::INIT {
                    self.learn(Liveness::Instantiated(class));
                }
            }
        }
    }

    fn reference(&mut self, host: TypeId, reference: Reference) {
        match reference {
            Reference::Type(Action::NewInstance, ty) if self.definitions.class(ty).is_some() => {
                self.learn(Liveness::Instantiated(ty));
            }
            Reference::Type(_, ty) | Reference::Caught(ty) => self.load(ty),
            Reference::Field(_, id) => self.learn(Liveness::Accessed(id)),
            Reference::Method(dispatch, id) => {
                if dispatch == Dispatch::Super {
                    let (starts, selector) =
                        (self.definitions.super_starts(host, id), self.definitions.selector(id));
                    starts.for_each(|start| self.dispatch(start, selector));
                }
                self.learn(Liveness::Invoked(dispatch, id));
            }
            Reference::Proto(id) => self.load_proto(id),
            // What these name is pinned for as long as the method runs.
            Reference::CallSite(_) | Reference::MethodHandle(_) => {}
        }
    }

    fn access(&mut self, id: FieldId) {
        let names = &self.definitions.program.names;
        self.load(names.field(id).class);
        self.load(names.field(id).ty);
        for field in self.definitions.possible_fields(id) {
            self.learn(Liveness::Present(Item::Field(field.id)));
            if field.access.contains(Access::STATIC) {
                self.learn(Liveness::Initialized(names.field(field.id).class));
            }
        }
    }

    fn invoke(&mut self, dispatch: Dispatch, id: MethodId) {
        let (definitions, selector) = (self.definitions, self.definitions.selector(id));
        let class = definitions.program.names.method(id).class;
        self.load(class);
        self.load_proto(selector.1);
        let is_news = !self.reached.is_serializing || self.derivation.is_some();
        if is_news && may_serialize(definitions, id) {
            self.learn(Liveness::Serializing);
        }
        let is_dispatched = matches!(dispatch, Dispatch::Virtual | Dispatch::Interface);
        for method in definitions.possible_methods(id) {
            if is_dispatched && definitions.is_virtual(method) {
                self.learn(Liveness::Present(Item::Method(method.id)));
            } else {
                self.run(method);
            }
        }
        if is_dispatched {
            self.learn(Liveness::Called(class, selector));
        }
    }

    fn run(&mut self, method: &Method<'_>) {
        self.learn(Liveness::Runs(method.id));
        if method.access.contains(Access::STATIC) {
            self.learn(Liveness::Initialized(
                self.definitions.program.names.method(method.id).class,
            ));
        }
    }

    fn call(&mut self, ty: TypeId, selector: Selector) {
        self.selectors[ty].push(selector);
        for index in 0..self.instances[ty].len() {
            self.call_instance(ty, selector, self.instances[ty][index]);
        }
    }

    fn call_instance(&mut self, ty: TypeId, selector: Selector, class: TypeId) {
        self.given([Liveness::Called(ty, selector), Liveness::Instantiated(class)], None);
        self.dispatch(class, selector);
    }

    fn dispatch(&mut self, class: TypeId, selector: Selector) {
        self.definitions.dispatch(class, selector).into_iter().for_each(|method| self.run(method));
    }

    fn instantiate(&mut self, class: TypeId) {
        let definitions = self.definitions;
        self.learn(Liveness::Initialized(class));
        for method in definitions.overriders(class, definitions.program.is_shrunk()) {
            self.dispatch(class, definitions.selector(method.id));
        }
        for &ty in definitions.ancestors(class).iter() {
            self.instances[ty].push(class);
            for index in 0..self.selectors[ty].len() {
                self.call_instance(ty, self.selectors[ty][index], class);
            }
        }
    }

    /// A class initializes its superclass first, and every interface that has a default method.
    fn initialize(&mut self, ty: TypeId) {
        let definitions = self.definitions;
        let Some(class) = definitions.class(ty) else { return };
        let names = &definitions.program.names;
        self.load(ty);
        class.initializer(names).into_iter().for_each(|it| self.learn(Liveness::Runs(it.id)));
        if class.access.contains(Access::INTERFACE) {
            return;
        }
        class.superclass.into_iter().for_each(|above| self.learn(Liveness::Initialized(above)));
        for interface in class.interfaces.iter().flat_map(|&it| definitions.with_supertypes(it)) {
            let is_default = |it: &&Method<'_>| it.code.is_some() && definitions.is_virtual(it);
            if let Some(default) = interface.methods.iter().find(is_default)
                && interface.initializer(names).is_some()
            {
                self.learn(Liveness::Present(Item::Method(default.id)));
                self.learn(Liveness::Initialized(interface.ty));
            }
        }
    }

    fn supertypes(&self, ty: TypeId) -> Vec<TypeId> {
        let class = self.definitions.class(ty).into_iter();
        class.flat_map(|it| it.superclass.iter().chain(&it.interfaces)).copied().collect()
    }

    /// The verifier may load any class that code or a signature names.
    fn load(&mut self, ty: TypeId) {
        let element = self.definitions.program.element(ty);
        if self.definitions.class(element).is_some() {
            self.learn(Liveness::Present(Item::Class(element)));
        }
    }

    fn load_proto(&mut self, id: ProtoId) {
        let proto = self.definitions.program.names.proto(id);
        proto.params.iter().chain([&proto.returns]).for_each(|&ty| self.load(ty));
    }
}
