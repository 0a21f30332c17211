//! Finds what is reachable, from the pins on.

use cranelift_entity::{EntitySet, SecondaryMap};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Derivation;
use crate::dex::{
    Access, Action, Dispatch, FieldId, Method, MethodId, ProtoId, Reference, StringId, TypeId,
};
use crate::program::{Definitions, Hold, Item, Pin, Selector, When, Why, World, may_serialize};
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
    invoked: FxHashSet<(Dispatch, MethodId)>,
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
    fn insert(&mut self, fact: Fact) -> bool {
        match fact {
            Fact::Present(Item::Class(id)) => self.classes.insert(id),
            Fact::Present(Item::Field(id)) => self.fields.insert(id),
            Fact::Present(Item::Method(id)) => self.methods.insert(id),
            Fact::Runs(id) => self.running.insert(id),
            Fact::Initialized(id) => self.initialized.insert(id),
            Fact::Instantiated(id) => self.instantiated.insert(id),
            Fact::Accessed(id) => self.accessed.insert(id),
            Fact::Invoked(dispatch, id) => self.invoked.insert((dispatch, id)),
            Fact::Called(ty, selector) => self.called.insert((ty, selector)),
            Fact::Serializing => !std::mem::replace(&mut self.is_serializing, true),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Fact {
    Present(Item),
    Runs(MethodId),
    Initialized(TypeId),
    Instantiated(TypeId),
    /// Code that runs has this reference, which is still to be resolved.
    Accessed(FieldId),
    Invoked(Dispatch, MethodId),
    /// A virtual call on any object of the type.
    Called(TypeId, Selector),
    Serializing,
}

impl Fact {
    /// `None` for the condition that always holds.
    pub fn of(condition: When) -> Option<Fact> {
        match condition {
            When::Always => None,
            When::Present(item) => Some(Fact::Present(item)),
            When::Runs(method) => Some(Fact::Runs(method)),
            When::Serializing => Some(Fact::Serializing),
        }
    }
}

/// `derivation` gets each way in which a fact follows from others.
pub fn trace(
    definitions: &Definitions<'_, '_>,
    world: &World,
    derivation: Option<&mut Derivation>,
) -> Reached {
    let mut tracer = Tracer {
        definitions,
        world,
        derivation,
        reached: Reached::default(),
        pending: Vec::new(),
        waiting: FxHashMap::default(),
        instances: SecondaryMap::new(),
        selectors: SecondaryMap::new(),
    };
    for (item, &pin) in world.pins() {
        if pin.hold.intersects(Hold::EXISTENCE | Hold::INSTANCES) {
            tracer.pin(item, pin);
        }
    }
    let mut checked = EntitySet::new();
    while !tracer.pending.is_empty() {
        while let Some(fact) = tracer.pending.pop() {
            tracer.follow(fact);
        }
        // ART rejects a whole class for one method, even if that never runs.
        let reached = &tracer.reached;
        let classes = definitions.classes.iter();
        let classes = classes.filter(|it| reached.classes.contains(it.ty) && checked.insert(it.ty));
        let idle = classes.flat_map(|it| &it.methods).filter(|it| !reached.runs(it.id));
        let idle = idle.collect::<Vec<_>>().into_par_iter();
        let rejected: Vec<_> =
            idle.filter(|it| typecheck::may_reject(definitions.program, it)).collect();
        for method in rejected {
            let class = Item::Class(definitions.program.names.method(method.id).class);
            tracer.given([Fact::Present(class)], Some(Why::OddCode));
            tracer.learn(Fact::Runs(method.id));
        }
    }
    tracer.reached
}

struct Tracer<'d, 'p, 'a> {
    definitions: &'d Definitions<'p, 'a>,
    world: &'d World,
    derivation: Option<&'d mut Derivation>,
    reached: Reached,
    /// Facts whose consequences are still to be drawn.
    pending: Vec<Fact>,
    /// Pins whose condition does not hold yet.
    waiting: FxHashMap<When, Vec<(Item, Pin)>>,
    /// For each type, the instantiated classes at or below it, and what is called on it.
    instances: SecondaryMap<TypeId, Vec<TypeId>>,
    selectors: SecondaryMap<TypeId, Vec<Selector>>,
}

impl Tracer<'_, '_, '_> {
    /// Says what the facts that are learned next follow from.
    fn given(&mut self, premises: impl IntoIterator<Item = Fact>, pin: Option<Why>) {
        if let Some(derivation) = &mut self.derivation {
            derivation.assume(premises, pin);
        }
    }

    fn learn(&mut self, fact: Fact) {
        if let Some(derivation) = &mut self.derivation {
            derivation.conclude(fact);
        }
        if self.reached.insert(fact) {
            self.pending.push(fact);
        }
    }

    fn follow(&mut self, fact: Fact) {
        let (definitions, names) = (self.definitions, &self.definitions.program.names);
        self.given([fact], None);
        let when = match fact {
            Fact::Present(item) => {
                match item {
                    Item::Class(ty) => self.supertypes(ty).into_iter().for_each(|it| self.load(it)),
                    Item::Field(id) => self.load(names.field(id).ty),
                    Item::Method(id) => self.load_proto(names.method(id).proto),
                }
                self.load(item.class(names));
                // Code that has to stay as it is needs all that it names.
                if let Item::Method(id) = item
                    && definitions.program.held(item).contains(Hold::CODE)
                {
                    self.learn(Fact::Runs(id));
                }
                When::Present(item)
            }
            Fact::Runs(id) => {
                self.learn(Fact::Present(Item::Method(id)));
                for &reference in definitions.method(id).map_or(&[][..], Method::references) {
                    self.reference(names.method(id).class, reference);
                }
                When::Runs(id)
            }
            Fact::Initialized(ty) => return self.initialize(ty),
            Fact::Instantiated(ty) => return self.instantiate(ty),
            Fact::Accessed(id) => return self.access(id),
            Fact::Invoked(dispatch, id) => return self.invoke(dispatch, id),
            Fact::Called(ty, selector) => return self.call(ty, selector),
            Fact::Serializing => When::Serializing,
        };
        for (item, pin) in self.waiting.remove(&when).unwrap_or_default() {
            self.pin(item, pin);
        }
    }

    /// Does what unseen code may do with the item.
    fn pin(&mut self, item: Item, pin @ Pin { hold, when, why }: Pin) {
        let (definitions, names) = (self.definitions, &self.definitions.program.names);
        let class = item.class(names);
        let is_root = matches!(item, Item::Class(_)) && hold.contains(Hold::EXISTENCE);
        let loaded = if is_root { When::Always } else { When::Present(Item::Class(class)) };
        if let Some(unmet) = [when, loaded].into_iter().find(|&it| !self.reached.holds(it)) {
            return self.waiting.entry(unmet).or_default().push((item, pin));
        }
        self.given([when, loaded].into_iter().filter_map(Fact::of), Some(why));
        self.learn(Fact::Present(item));
        match item {
            Item::Class(_) if hold.contains(Hold::INSTANCES) => {
                self.learn(Fact::Instantiated(class))
            }
            Item::Class(_) => {}
            Item::Field(id) => self.learn(Fact::Accessed(id)),
            Item::Method(id) => {
                let Some(method) = definitions.method(id) else { return };
                self.run(method);
                if definitions.is_virtual(method) {
                    self.learn(Fact::Called(class, definitions.selector(id)));
                } else if names.method(id).name == StringId::INIT {
                    self.learn(Fact::Instantiated(class));
                }
            }
        }
    }

    fn reference(&mut self, host: TypeId, reference: Reference) {
        match reference {
            Reference::Type(Action::NewInstance, ty) if self.definitions.class(ty).is_some() => {
                self.learn(Fact::Instantiated(ty));
            }
            Reference::Type(_, ty) | Reference::Caught(ty) => self.load(ty),
            Reference::Field(_, id) => self.learn(Fact::Accessed(id)),
            Reference::Method(dispatch, id) => {
                if dispatch == Dispatch::Super {
                    self.invoke_super(host, id);
                }
                self.learn(Fact::Invoked(dispatch, id));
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
        for field in self.definitions.resolve_field(id) {
            self.learn(Fact::Present(Item::Field(field.id)));
            if field.access.contains(Access::STATIC) {
                self.learn(Fact::Initialized(names.field(field.id).class));
            }
        }
    }

    /// The target is in the named interface, or else above the caller.
    fn invoke_super(&mut self, host: TypeId, id: MethodId) {
        let definitions = self.definitions;
        let class = definitions.program.names.method(id).class;
        let is_interface = definitions.program.is_interface(class);
        let above = definitions.class(host).and_then(|it| it.superclass);
        let named = Some(class).filter(|_| is_interface != Some(false));
        for start in above.filter(|_| is_interface != Some(true)).into_iter().chain(named) {
            self.dispatch(start, definitions.selector(id));
        }
    }

    fn invoke(&mut self, dispatch: Dispatch, id: MethodId) {
        let (definitions, selector) = (self.definitions, self.definitions.selector(id));
        let class = definitions.program.names.method(id).class;
        self.load(class);
        self.load_proto(selector.1);
        let is_news = !self.reached.is_serializing || self.derivation.is_some();
        if is_news && may_serialize(definitions, id) {
            self.learn(Fact::Serializing);
        }
        let is_dispatched = matches!(dispatch, Dispatch::Virtual | Dispatch::Interface);
        for method in definitions.resolve_method(id) {
            if is_dispatched && definitions.is_virtual(method) {
                self.learn(Fact::Present(Item::Method(method.id)));
            } else {
                self.run(method);
            }
        }
        if is_dispatched {
            self.learn(Fact::Called(class, selector));
        }
    }

    fn run(&mut self, method: &Method<'_>) {
        self.learn(Fact::Runs(method.id));
        if method.access.contains(Access::STATIC) {
            self.learn(Fact::Initialized(self.definitions.program.names.method(method.id).class));
        }
    }

    fn call(&mut self, ty: TypeId, selector: Selector) {
        self.selectors[ty].push(selector);
        for class in self.instances[ty].clone() {
            self.call_instance(ty, selector, class);
        }
    }

    fn call_instance(&mut self, ty: TypeId, selector: Selector, class: TypeId) {
        self.given([Fact::Called(ty, selector), Fact::Instantiated(class)], None);
        self.dispatch(class, selector);
    }

    fn dispatch(&mut self, class: TypeId, selector: Selector) {
        self.definitions.dispatch(class, selector).into_iter().for_each(|method| self.run(method));
    }

    fn instantiate(&mut self, class: TypeId) {
        let definitions = self.definitions;
        self.learn(Fact::Initialized(class));
        for method in definitions.overriders(class, self.world.is_shrunk) {
            self.dispatch(class, definitions.selector(method.id));
        }
        for ty in definitions.ancestors(class) {
            self.instances[ty].push(class);
            for selector in self.selectors[ty].clone() {
                self.call_instance(ty, selector, class);
            }
        }
    }

    /// A class initializes its superclass first, and every interface that has a default method.
    fn initialize(&mut self, ty: TypeId) {
        let definitions = self.definitions;
        let Some(class) = definitions.class(ty) else { return };
        let names = &definitions.program.names;
        self.load(ty);
        class.initializer(names).into_iter().for_each(|it| self.learn(Fact::Runs(it.id)));
        if class.access.contains(Access::INTERFACE) {
            return;
        }
        class.superclass.into_iter().for_each(|above| self.learn(Fact::Initialized(above)));
        for interface in class.interfaces.iter().flat_map(|&it| definitions.family(it)) {
            let is_default = |it: &&Method<'_>| it.code.is_some() && definitions.is_virtual(it);
            if let Some(default) = interface.methods.iter().find(is_default)
                && interface.initializer(names).is_some()
            {
                self.learn(Fact::Present(Item::Method(default.id)));
                self.learn(Fact::Initialized(interface.ty));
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
            self.learn(Fact::Present(Item::Class(element)));
        }
    }

    fn load_proto(&mut self, id: ProtoId) {
        let proto = self.definitions.program.names.proto(id);
        proto.params.iter().chain([&proto.returns]).for_each(|&ty| self.load(ty));
    }
}
