//! Takes a call's arguments to its targets, and their results back.
//!
//! All the calls of one method on escaped objects meet in a *hub*, which has the cells of a method
//! and passes them on. That keeps many sites with many targets from costing their product.

use super::cells::{Port, Reader};
use super::fact::{FlowFact, Objects};
use super::solver::Solver;
use super::targets::Targets;
use crate::dex::{Access, Dispatch, Method, MethodId, TypeId};
use crate::ir::Kind;
use crate::program::{Item, Selector};

impl<'p, 'a> Solver<'_, 'p, 'a> {
    /// What the call gives back. A receiver is not null here.
    pub fn call(
        &mut self,
        caller: Reader,
        dispatch: Dispatch,
        callee: MethodId,
        arguments: &mut [FlowFact],
    ) -> FlowFact {
        if !matches!(dispatch, Dispatch::Virtual | Dispatch::Interface) {
            let host = self.definitions.program.names.method(caller.0).class;
            let targets = self.fixed_targets(host, dispatch, callee);
            return self.call_targets(caller, callee, &targets, arguments);
        }
        let objects = arguments[0].objects();
        if objects == Objects::Escaped {
            let hub = self.hub(callee);
            return self.pass(caller, callee, hub, arguments);
        }
        let mut result = FlowFact::Nothing;
        for class in self.cells.classes.copy_members(objects) {
            arguments[0] = FlowFact::object(self.cells.classes.set(&[class]));
            let targets = self.virtual_targets(class, self.definitions.selector(callee));
            let own = self.call_targets(caller, callee, &targets, arguments);
            result = self.cells.classes.join(result, own);
        }
        result
    }

    fn call_targets(
        &mut self,
        caller: Reader,
        callee: MethodId,
        targets: &Targets<'p, 'a>,
        arguments: &[FlowFact],
    ) -> FlowFact {
        let mut result = FlowFact::Nothing;
        if targets.is_open {
            let kept = usize::from(self.definitions.program.is_inert_constructor(callee));
            arguments[kept..].iter().for_each(|it| self.cells.classes.escape(it.objects()));
            result = self.any_result(callee);
        }
        for method in &targets.methods {
            let port = self.enter(method);
            // A call of the wrong kind throws.
            if port.arguments == arguments.len() {
                let own = self.pass(caller, callee, port, arguments);
                result = self.cells.classes.join(result, own);
            }
        }
        result
    }

    fn pass(
        &mut self,
        caller: Reader,
        callee: MethodId,
        port: Port,
        arguments: &[FlowFact],
    ) -> FlowFact {
        let names = &self.definitions.program.names;
        let declared = &names.proto(names.method(callee).proto).params;
        let receivers = arguments.len() - declared.len();
        for (index, &argument) in arguments.iter().enumerate() {
            let ty = index.checked_sub(receivers).map_or(TypeId::OBJECT, |it| declared[it]);
            self.cells.write(port.argument(index), argument.stored_as(names, ty));
        }
        self.cells.read(port.result, caller)
    }

    /// The cells of a method, which runs from now on.
    pub fn enter(&mut self, method: &Method<'_>) -> Port {
        if let Some(port) = self.calls.ports[method.id] {
            return port;
        }
        let names = &self.definitions.program.names;
        let is_static = method.access.contains(Access::STATIC);
        let port = self.cells.add_port(names.parameter_count(method.id) + usize::from(!is_static));
        self.calls.ports[method.id] = Some(port);
        self.cells.schedule(method.id);
        if is_static {
            self.initialize(names.method(method.id).class);
        }
        if self.is_pinned(Item::Method(method.id)) {
            self.open(port, method.id, FlowFact::object(Objects::Escaped));
        }
        port
    }

    /// Unseen code calls the method, and takes its result.
    pub fn call_blindly(&mut self, method: &Method<'_>, receiver: FlowFact) {
        let port = self.enter(method);
        self.open(port, method.id, receiver);
    }

    /// Unseen code makes a virtual call on an escaped object.
    pub fn dispatch_blindly(&mut self, reference: MethodId) {
        let hub = self.hub(reference);
        self.open(hub, reference, FlowFact::object(Objects::Escaped));
    }

    /// From now on, objects that go through the port escape.
    fn open(&mut self, port: Port, signature: MethodId, receiver: FlowFact) {
        let names = &self.definitions.program.names;
        let declared = &names.proto(names.method(signature).proto).params;
        let receiver = (port.arguments > declared.len()).then_some(receiver);
        let arguments = declared.iter().map(|&ty| FlowFact::any(Kind::of(names, ty)));
        for (index, argument) in receiver.into_iter().chain(arguments).enumerate() {
            self.cells.write(port.argument(index), argument);
        }
        self.cells.write(port.result, self.any_result(signature));
    }

    pub fn give_result(&mut self, method: MethodId, result: FlowFact) {
        let port = self.calls.ports[method].expect("a method is entered before it returns");
        self.cells.write(port.result, result);
    }

    fn any_result(&self, method: MethodId) -> FlowFact {
        let names = &self.definitions.program.names;
        FlowFact::any(Kind::of(names, names.proto(names.method(method).proto).returns))
    }

    fn hub(&mut self, reference: MethodId) -> Port {
        if let Some(hub) = self.calls.hubs[reference] {
            return hub;
        }
        let names = &self.definitions.program.names;
        let class = names.method(reference).class;
        let hub = self.cells.add_port(names.parameter_count(reference) + 1);
        self.calls.hubs[reference] = Some(hub);
        self.calls.hubs_of[class].push(reference);
        if !self.definitions.program.is_own_class(class) || self.extended.contains(class) {
            self.open(hub, reference, FlowFact::object(Objects::Escaped));
        }
        for receiver in self.calls.receivers_of[class].clone() {
            self.connect(reference, hub, receiver);
        }
        hub
    }

    /// `class` has escaped, and is at or below `ty`.
    pub fn add_escaped_receiver(&mut self, ty: TypeId, class: TypeId) {
        self.calls.receivers_of[ty].push(class);
        for reference in self.calls.hubs_of[ty].clone() {
            let hub = self.hub(reference);
            self.connect(reference, hub, class);
        }
    }

    fn connect(&mut self, reference: MethodId, hub: Port, class: TypeId) {
        let targets = self.virtual_targets(class, self.definitions.selector(reference));
        let receiver = self.escaped_instance(class);
        if targets.is_open {
            self.open(hub, reference, receiver);
        }
        for method in targets.methods {
            let port = self.enter(method);
            self.cells.write(port.argument(0), receiver);
            if self.calls.connected.insert((reference, method.id)) {
                (1..hub.arguments)
                    .for_each(|it| self.cells.connect(hub.argument(it), port.argument(it)));
                self.cells.connect(port.result, hub.result);
            }
        }
    }

    fn virtual_targets(&mut self, class: TypeId, selector: Selector) -> Targets<'p, 'a> {
        let definitions = self.definitions;
        let find = || {
            let (methods, program) = (definitions.dispatch(class, selector), definitions.program);
            let is_ours = |&ty: &TypeId| ty == TypeId::OBJECT || program.is_own_class(ty);
            let extends_object = definitions
                .chain(class)
                .last()
                .is_some_and(|it| it.superclass == Some(TypeId::OBJECT));
            // The library comes after the program's classes, and may come before its interfaces.
            let is_closed = match methods.first() {
                Some(first)
                    if program.is_interface(program.names.method(first.id).class)
                        == Some(false) =>
                {
                    true
                }
                Some(first) if first.code.is_some() => extends_object,
                _ => {
                    program.is_own_class(class)
                        && definitions.ancestors(class).iter().all(is_ours)
                        && !program.object_declares(selector)
                }
            };
            let is_open = !is_closed || !definitions.chain(class).all(|it| is_ours(&it.ty));
            Targets { methods, is_open }
        };
        self.calls.dispatched.entry((class, selector)).or_insert_with(find).clone()
    }

    /// Of a call that does not go by its receiver.
    pub fn fixed_targets(
        &mut self,
        host: TypeId,
        dispatch: Dispatch,
        callee: MethodId,
    ) -> Targets<'p, 'a> {
        let (definitions, program) = (self.definitions, self.definitions.program);
        if dispatch != Dispatch::Super {
            let find = || {
                let is_open = program.resolve_method(callee).is_none_or(|it| it.in_library);
                Targets { methods: definitions.possible_methods(callee), is_open }
            };
            return self.calls.resolved.entry(callee).or_insert_with(find).clone();
        }
        let mut all = Targets::default();
        for start in definitions.super_starts(host, callee) {
            let own = self.virtual_targets(start, definitions.selector(callee));
            all.methods.extend(own.methods);
            all.is_open |= own.is_open;
        }
        all
    }
}
