//! Finds what is reachable, from the pins on.

use cranelift_entity::{EntitySet, SecondaryMap};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::codegen::typecheck;
use crate::dex::{
    Access, Action, Dispatch, FieldId, Method, MethodId, ProtoId, Reference, StringId, TypeId,
};
use crate::program::{Definitions, Hold, Item, Selector, When, World, may_serialize};

/// The facts that hold of some run of the program.
#[derive(Default)]
pub struct Reached {
    classes: EntitySet<TypeId>,
    fields: EntitySet<FieldId>,
    methods: EntitySet<MethodId>,
    running: EntitySet<MethodId>,
    initialized: EntitySet<TypeId>,
    instantiated: EntitySet<TypeId>,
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
            Fact::Serializing => !std::mem::replace(&mut self.is_serializing, true),
        }
    }
}

#[derive(Clone, Copy)]
enum Fact {
    Present(Item),
    Runs(MethodId),
    Initialized(TypeId),
    Instantiated(TypeId),
    Serializing,
}

pub fn trace(definitions: &Definitions<'_, '_>, world: &World) -> Reached {
    let mut tracer = Tracer {
        definitions,
        world,
        reached: Reached::default(),
        pending: Vec::new(),
        waiting: FxHashMap::default(),
        instances: SecondaryMap::new(),
        selectors: SecondaryMap::new(),
        called: FxHashSet::default(),
        invoked: FxHashSet::default(),
        accessed: EntitySet::new(),
    };
    for (item, pin) in world.pins() {
        if pin.hold.intersects(Hold::EXISTENCE | Hold::INSTANCES) {
            tracer.pin(item, pin.hold, pin.when);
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
        rejected.iter().for_each(|method| tracer.learn(Fact::Runs(method.id)));
    }
    tracer.reached
}

struct Tracer<'d, 'p, 'a> {
    definitions: &'d Definitions<'p, 'a>,
    world: &'d World,
    reached: Reached,
    /// Facts whose consequences are still to be drawn.
    pending: Vec<Fact>,
    /// Pins whose condition does not hold yet.
    waiting: FxHashMap<When, Vec<(Item, Hold)>>,
    /// For each type, the instantiated classes at or below it, and what is called on it.
    instances: SecondaryMap<TypeId, Vec<TypeId>>,
    selectors: SecondaryMap<TypeId, Vec<Selector>>,
    called: FxHashSet<(TypeId, Selector)>,
    /// The references that have been followed.
    invoked: FxHashSet<(Dispatch, MethodId)>,
    accessed: EntitySet<FieldId>,
}

impl Tracer<'_, '_, '_> {
    fn learn(&mut self, fact: Fact) {
        if self.reached.insert(fact) {
            self.pending.push(fact);
        }
    }

    fn follow(&mut self, fact: Fact) {
        let (definitions, names) = (self.definitions, &self.definitions.program.names);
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
                if let Some(code) = definitions.method(id).and_then(|it| it.code.as_ref()) {
                    code.for_each_reference(|it| self.reference(names.method(id).class, it));
                }
                When::Runs(id)
            }
            Fact::Initialized(ty) => return self.initialize(ty),
            Fact::Instantiated(ty) => return self.instantiate(ty),
            Fact::Serializing => When::Serializing,
        };
        for (item, hold) in self.waiting.remove(&when).unwrap_or_default() {
            self.pin(item, hold, when);
        }
    }

    /// Does what unseen code may do with the item.
    fn pin(&mut self, item: Item, hold: Hold, when: When) {
        let (definitions, names) = (self.definitions, &self.definitions.program.names);
        let class = item.class(names);
        let is_root = matches!(item, Item::Class(_)) && hold.contains(Hold::EXISTENCE);
        let loaded = if is_root { When::Always } else { When::Present(Item::Class(class)) };
        if let Some(unmet) = [when, loaded].into_iter().find(|&it| !self.reached.holds(it)) {
            return self.waiting.entry(unmet).or_default().push((item, hold));
        }
        self.learn(Fact::Present(item));
        match item {
            Item::Class(_) if hold.contains(Hold::INSTANCES) => {
                self.learn(Fact::Instantiated(class))
            }
            Item::Class(_) => {}
            Item::Field(id) => self.access(id),
            Item::Method(id) => {
                let Some(method) = definitions.method(id) else { return };
                self.run(method);
                if definitions.is_virtual(method) {
                    self.call(class, definitions.selector(id));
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
            Reference::Field(_, id) => self.access(id),
            Reference::Method(dispatch, id) => self.invoke(host, dispatch, id),
            Reference::Proto(id) => self.load_proto(id),
            // What these name is pinned for as long as the method runs.
            Reference::CallSite(_) | Reference::MethodHandle(_) => {}
        }
    }

    fn access(&mut self, id: FieldId) {
        if !self.accessed.insert(id) {
            return;
        }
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

    fn invoke(&mut self, host: TypeId, dispatch: Dispatch, id: MethodId) {
        let (definitions, selector) = (self.definitions, self.definitions.selector(id));
        let class = definitions.program.names.method(id).class;
        if dispatch == Dispatch::Super {
            // The target is in the named interface, or else above the caller.
            let is_interface = definitions.program.is_interface(class);
            let above = definitions.class(host).and_then(|it| it.superclass);
            let named = Some(class).filter(|_| is_interface != Some(false));
            for start in above.filter(|_| is_interface != Some(true)).into_iter().chain(named) {
                self.dispatch(start, selector);
            }
        }
        if !self.invoked.insert((dispatch, id)) {
            return;
        }
        self.load(class);
        self.load_proto(selector.1);
        if !self.reached.is_serializing && may_serialize(definitions, id) {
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
            self.call(class, selector);
        }
    }

    fn run(&mut self, method: &Method<'_>) {
        self.learn(Fact::Runs(method.id));
        if method.access.contains(Access::STATIC) {
            self.learn(Fact::Initialized(self.definitions.program.names.method(method.id).class));
        }
    }

    /// A virtual call on any object of the type.
    fn call(&mut self, ty: TypeId, selector: Selector) {
        if self.called.insert((ty, selector)) {
            self.selectors[ty].push(selector);
            for class in self.instances[ty].clone() {
                self.dispatch(class, selector);
            }
        }
    }

    fn dispatch(&mut self, class: TypeId, selector: Selector) {
        self.definitions.dispatch(class, selector).into_iter().for_each(|method| self.run(method));
    }

    fn instantiate(&mut self, class: TypeId) {
        let definitions = self.definitions;
        self.learn(Fact::Initialized(class));
        for ty in definitions.ancestors(class) {
            self.instances[ty].push(class);
            for selector in self.selectors[ty].clone() {
                self.dispatch(class, selector);
            }
        }
        for method in definitions.overriders(class, self.world.is_shrunk) {
            self.dispatch(class, definitions.selector(method.id));
        }
    }

    /// A class initializes its superclass first, and every interface that has a default method.
    fn initialize(&mut self, ty: TypeId) {
        let definitions = self.definitions;
        let Some(class) = definitions.class(ty) else { return };
        let is_initializer = |it: &&Method<'_>| definitions.selector(it.id).0 == StringId::CLINIT;
        self.load(ty);
        class.methods.iter().filter(is_initializer).for_each(|it| self.learn(Fact::Runs(it.id)));
        if class.access.contains(Access::INTERFACE) {
            return;
        }
        class.superclass.into_iter().for_each(|above| self.learn(Fact::Initialized(above)));
        for interface in class.interfaces.iter().flat_map(|&it| definitions.family(it)) {
            let is_default = |it: &&Method<'_>| it.code.is_some() && definitions.is_virtual(it);
            if let Some(default) = interface.methods.iter().find(is_default)
                && interface.methods.iter().any(|it| is_initializer(&it))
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
