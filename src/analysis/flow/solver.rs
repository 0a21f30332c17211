//! Starts from the pins, and draws the consequences of classes and fields until nothing grows.

use cranelift_entity::{EntitySet, SecondaryMap};

use super::assigned::Assignments;
use super::body::{Bodies, Outcome};
use super::cells::{Cell, Cells, Reader};
use super::fact::{FlowFact, Objects};
use super::targets::Calls;
use crate::analysis::null_checks::NullCheckMethods;
use crate::dex::{Access, Action, Dispatch, FieldId, MethodId, Reference, StringId, TypeId};
use crate::ir::Kind;
use crate::program::{Definitions, Item, KeepFlags, Why};

/// How often each instruction may be looked at, on average.
const MAX_VISITS: usize = 256;

/// What holds of every run of the program.
pub struct Flow {
    /// `None` for a method that never runs, or that has no IR.
    pub outcomes: SecondaryMap<MethodId, Option<Box<Outcome>>>,
    pub running: EntitySet<MethodId>,
}

/// `None` if the program is too tangled for the budget.
pub fn solve(bodies: &Bodies<'_, '_>) -> Option<Flow> {
    let (null_checks, definitions) = (bodies.null_checks, bodies.null_checks.definitions);
    let size: usize = bodies.funcs.values().flatten().map(|func| func.size()).sum();
    let mut solver = Solver {
        definitions,
        null_checks,
        cells: Cells::new(),
        calls: Calls::default(),
        assignments: Assignments::new(definitions, &bodies.funcs),
        fields: SecondaryMap::new(),
        escaped_below: SecondaryMap::new(),
        initialized: EntitySet::new(),
        extended: EntitySet::new(),
        budget: MAX_VISITS * (size + 1024),
    };
    solver.start_from_pins();
    let mut flow = Flow { outcomes: SecondaryMap::new(), running: EntitySet::new() };
    loop {
        while let Some(class) = solver.cells.classes.newly_escaped.pop() {
            solver.escape(class);
        }
        let Some((method, stale)) = solver.cells.next_due() else { return Some(flow) };
        let is_new = flow.running.insert(method);
        match bodies.get(method) {
            Some(body) => {
                let last = flow.outcomes[method].take();
                flow.outcomes[method] = Some(solver.evaluate(body, last, &stale)?);
            }
            None if is_new => solver.run_blindly(method),
            None => {}
        }
    }
}

pub(super) struct Solver<'s, 'p, 'a> {
    pub definitions: &'s Definitions<'p, 'a>,
    pub null_checks: NullCheckMethods<'s, 'a>,
    pub cells: Cells,
    pub calls: Calls<'p, 'a>,
    pub assignments: Assignments<'s, 'p, 'a>,
    /// By reference: the field and its cell. `None` inside for one that unseen code may have.
    fields: SecondaryMap<FieldId, Option<Option<(FieldId, Cell)>>>,
    /// For each type of the program, whether an escaped object has it.
    escaped_below: SecondaryMap<TypeId, Option<Cell>>,
    initialized: EntitySet<TypeId>,
    /// The types that unseen classes may extend or implement.
    pub extended: EntitySet<TypeId>,
    pub budget: usize,
}

impl Solver<'_, '_, '_> {
    fn start_from_pins(&mut self) {
        let (definitions, names) = (self.definitions, &self.definitions.program.names);
        for class in &definitions.classes {
            let is_open = definitions
                .program
                .keep_flags(Item::Class(class.ty))
                .contains(KeepFlags::INSTANCES);
            if is_open && !class.access.contains(Access::FINAL) {
                self.extended.extend(definitions.ancestors(class.ty).iter().copied());
            }
        }
        for (item, pin) in definitions.program.pins() {
            match item {
                Item::Class(class) if pin.flags.contains(KeepFlags::INSTANCES) => {
                    self.make_blindly(class)
                }
                _ if !pin.flags.contains(KeepFlags::EXISTENCE) => {}
                Item::Class(_) => {}
                Item::Field(id) => self.use_field_blindly(id),
                Item::Method(id) => {
                    let Some(method) = definitions.method(id) else { continue };
                    if names.method(id).name == StringId::INIT {
                        self.make_blindly(item.class(names));
                    }
                    self.call_blindly(method, FlowFact::object(Objects::Escaped));
                    if definitions.is_virtual(method) {
                        self.dispatch_blindly(id);
                    }
                }
            }
        }
    }

    /// Whether a pin forbids assuming anything of the item's values. That a method overrides one of
    /// the library's does not, until its class has escaped.
    pub fn is_pinned(&self, item: Item) -> bool {
        let mut pins = self.definitions.program.pins_of(item).iter();
        pins.any(|pin| pin.flags.contains(KeepFlags::SHAPE) && pin.why != Why::Override)
    }

    /// The library can call whatever overrides its methods, and code that gets escaped objects can
    /// call the rest.
    fn escape(&mut self, class: TypeId) {
        let definitions = self.definitions;
        if definitions.class(class).is_none() {
            return;
        }
        for &ty in definitions.ancestors(class).iter() {
            let cell = self.escaped_below(ty);
            self.cells.write(cell, FlowFact::YES);
            self.add_escaped_receiver(ty, class);
        }
        let receiver = self.escaped_instance(class);
        for overrider in definitions.overriders(class, definitions.program.is_shrunk()) {
            for method in definitions.dispatch(class, definitions.selector(overrider.id)) {
                self.call_blindly(method, receiver);
            }
        }
    }

    /// An object that has its methods from an escaped class. It may be of an unseen subclass.
    pub fn escaped_instance(&mut self, class: TypeId) -> FlowFact {
        let is_exact = !self.extended.contains(class);
        FlowFact::object(if is_exact { self.cells.classes.set(&[class]) } else { Objects::Escaped })
    }

    fn escaped_below(&mut self, ty: TypeId) -> Cell {
        *self.escaped_below[ty].get_or_insert_with(|| self.cells.add())
    }

    /// Whether any escaped object, or any of the library, may be of the type.
    pub fn may_have_escaped(&mut self, ty: TypeId, reader: Reader) -> bool {
        let cell = self.escaped_below(ty);
        !self.definitions.program.is_own_class(ty) || self.cells.read(cell, reader) == FlowFact::YES
    }

    /// Initializes more than ART does: every interface above the class.
    pub fn initialize(&mut self, ty: TypeId) {
        if self.initialized.contains(ty) {
            return;
        }
        let (definitions, names) = (self.definitions, &self.definitions.program.names);
        for class in definitions.with_supertypes(ty) {
            if !self.initialized.insert(class.ty) {
                continue;
            }
            let assigned = self.assignments.by_initializer(class);
            let statics = class.fields.iter().filter(|it| it.access.contains(Access::STATIC));
            for field in statics.filter(|it| !assigned.contains(&it.id)) {
                let initial =
                    FlowFact::initial(names, names.field(field.id).ty, field.value.as_ref());
                self.write_field(field.id, initial);
                if !self.assignments.starts_initialization(class) {
                    self.write_field(
                        field.id,
                        FlowFact::initial(names, names.field(field.id).ty, None),
                    );
                }
            }
            if let Some(initializer) = class.initializer(names) {
                self.cells.schedule(initializer.id);
            }
        }
        self.initialized.insert(ty);
    }

    /// A new instance, whose other fields may be read while they have their defaults.
    pub fn allocate(&mut self, class: TypeId, assigned: &[FieldId]) {
        let (definitions, names) = (self.definitions, &self.definitions.program.names);
        self.initialize(class);
        let has_finalizer = definitions.has_finalizer(class);
        if has_finalizer {
            self.cells.classes.escape_class(class);
        }
        for field in definitions.chain(class).flat_map(|it| &it.fields) {
            let is_assigned = !has_finalizer && assigned.contains(&field.id);
            if !field.access.contains(Access::STATIC) && !is_assigned {
                self.write_field(
                    field.id,
                    FlowFact::initial(names, names.field(field.id).ty, None),
                );
            }
        }
    }

    /// Unseen code makes an instance. Whoever does so by reflection tends to fill its fields too.
    fn make_blindly(&mut self, class: TypeId) {
        self.initialize(class);
        self.cells.classes.escape_class(class);
        let fields = self.definitions.chain(class).flat_map(|it| &it.fields);
        let fields = fields.filter(|it| !it.access.contains(Access::STATIC));
        fields.for_each(|it| self.write_field(it.id, self.any(it.id)));
    }

    fn use_field_blindly(&mut self, reference: FieldId) {
        for field in self.definitions.possible_fields(reference) {
            self.touch_field(field.id);
            self.write_field(field.id, self.any(field.id));
        }
    }

    /// A static field's use initializes its class.
    pub fn touch_field(&mut self, reference: FieldId) {
        let definitions = self.definitions;
        let field = self.field(reference).and_then(|(id, _)| definitions.field(id));
        if let Some(field) = field.filter(|it| it.access.contains(Access::STATIC)) {
            self.initialize(definitions.program.names.field(field.id).class);
        }
    }

    pub fn read_field(&mut self, reference: FieldId, reader: Reader) -> FlowFact {
        match self.field(reference) {
            Some((_, cell)) => self.cells.read(cell, reader),
            None => self.any(reference),
        }
    }

    pub fn write_field(&mut self, reference: FieldId, fact: FlowFact) {
        let names = &self.definitions.program.names;
        match self.field(reference) {
            Some((_, cell)) => {
                self.cells.write(cell, fact.stored_as(names, names.field(reference).ty))
            }
            None => self.cells.classes.escape(fact.objects()),
        }
    }

    fn any(&self, field: FieldId) -> FlowFact {
        let names = &self.definitions.program.names;
        FlowFact::any(Kind::of(names, names.field(field).ty))
    }

    fn field(&mut self, reference: FieldId) -> Option<(FieldId, Cell)> {
        if let Some(known) = self.fields[reference] {
            return known;
        }
        let (definitions, program) = (self.definitions, self.definitions.program);
        if definitions.field(reference).is_some() {
            let cell = self.cells.add();
            self.fields[reference] = Some(Some((reference, cell)));
            let is_ours = program.is_own_class(program.names.field(reference).class);
            if !is_ours || self.is_pinned(Item::Field(reference)) {
                self.cells.write(cell, self.any(reference));
            }
            return Some((reference, cell));
        }
        let member = program.resolve_field(reference).filter(|it| !it.in_library);
        let found = member.and_then(|it| self.field(it.id));
        self.fields[reference] = Some(found);
        if found.is_none() {
            self.use_field_blindly(reference);
        }
        found
    }

    /// A native method, or one whose code we cannot follow.
    fn run_blindly(&mut self, id: MethodId) {
        let definitions = self.definitions;
        let Some(method) = definitions.method(id) else { return };
        if method.access.contains(Access::ABSTRACT) {
            return;
        }
        self.call_blindly(method, FlowFact::object(Objects::Escaped));
        let host = definitions.program.names.method(id).class;
        for &reference in method.references() {
            match reference {
                Reference::Type(Action::NewInstance, class) => self.make_blindly(class),
                Reference::Field(_, field) => self.use_field_blindly(field),
                Reference::Method(Dispatch::Virtual | Dispatch::Interface, callee) => {
                    self.dispatch_blindly(callee);
                }
                Reference::Method(dispatch, callee) => {
                    for target in self.fixed_targets(host, dispatch, callee).methods {
                        self.call_blindly(target, FlowFact::object(Objects::Escaped));
                    }
                }
                _ => {}
            }
        }
    }
}
