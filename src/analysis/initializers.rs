//! Proves a class initializer *quiet*, by running it.
//!
//! An initializer has no arguments, so one that reads only what never changes does the same on
//! every run. If that run ends, and has written only the class's own fields and objects of its own
//! making, no program can tell when it happened.
//!
//! It may use other classes whose initializers are quiet too, and read their final fields. None may
//! lead back to it, so no thread waits in a circle, and none sees a class half initialized.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::flow::FlowFact;
use super::fold;
use super::intrinsics::Intrinsic;
use super::java_lang;
use super::lifting::lift;
use crate::dex::{
    Action, Class, Dispatch, FieldId, Method, MethodId, Operand, Storage, StringId, TypeId,
};
use crate::ir::{Function, Inst, Op};
use crate::program::{Definitions, Item, Traits};

/// The instructions that one initializer may run, and how deep its calls may go.
const FUEL: usize = 6000;
const MAX_DEPTH: usize = 8;
const MAX_ARRAY_LENGTH: i64 = 1024;

/// What the initialization of a quiet class comes to.
pub struct Run {
    /// The longest chain of initializers that the class sets off, its own included.
    pub depth: usize,
    /// The static fields that the `<clinit>` itself writes, once and before any read.
    pub values: Vec<(FieldId, Known)>,
}

#[derive(Clone, Copy)]
pub enum Known {
    Number(i64),
    /// The object that this constant field of another class holds.
    Copy(FieldId),
}

/// `None` if any initializer that the class sets off is not quiet.
pub fn run<'a>(definitions: &Definitions<'_, 'a>, class: &Class<'a>) -> Option<Run> {
    let (running, depths, objects, fields, unsettled, lifted) = Default::default();
    let mut machine =
        Machine { definitions, running, depths, objects, fields, unsettled, lifted, fuel: FUEL };
    machine.initialize(class.ty)?;
    let is_settled = |field: &FieldId| !machine.unsettled.contains(field);
    let is_foreign = |&field: &FieldId| definitions.program.names.field(field).class != class.ty;
    let known = |field| match *machine.fields.get(&(None, field))? {
        Datum::Number(bits) => Some((field, Known::Number(bits))),
        Datum::Object(object) => {
            let home = machine.objects[object].home.filter(is_settled).filter(is_foreign)?;
            Some((field, Known::Copy(home)))
        }
    };
    let values = class.fields.iter().map(|it| it.id).filter(is_settled).filter_map(known).collect();
    Some(Run { depth: machine.depths.get(&class.ty).copied().unwrap_or(0), values })
}

#[derive(Clone, Copy, PartialEq)]
enum Datum {
    /// Null is zero.
    Number(i64),
    Object(usize),
}

const NOTHING: Datum = Datum::Number(0);

struct Object {
    class: TypeId,
    /// Of an array. Its elements are never read.
    length: Option<i64>,
    ordinal: Option<i64>,
    /// The class whose initializer may change it. None for a copy of what may have changed.
    maker: Option<TypeId>,
    /// The first constant static field that got it.
    home: Option<FieldId>,
}

/// Each step gives `None` for whatever may fail, have an effect or differ between runs.
struct Machine<'m, 'p, 'a> {
    definitions: &'m Definitions<'p, 'a>,
    /// The classes that are being initialized, each with the depth of the deepest that it has used.
    running: Vec<(TypeId, usize)>,
    /// Those that have been.
    depths: FxHashMap<TypeId, usize>,
    objects: Vec<Object>,
    /// What has been stored, by object. A static field has none.
    fields: FxHashMap<(Option<usize>, FieldId), Datum>,
    /// The static fields that were read before a write, written twice, or written by a callee.
    unsettled: FxHashSet<FieldId>,
    lifted: FxHashMap<MethodId, Arc<Function>>,
    fuel: usize,
}

impl<'a> Machine<'_, '_, 'a> {
    /// Runs what the first use of the class would, and every interface's initializer above it.
    fn initialize(&mut self, ty: TypeId) -> Option<()> {
        let (definitions, program) = (self.definitions, self.definitions.program);
        if program.lacks_initializer(ty) || self.class() == Some(ty) {
            return Some(());
        }
        if !self.depths.contains_key(&ty) {
            let class = definitions.class(ty).filter(|it| program.may_initialize_quietly(it))?;
            if self.running.len() > MAX_DEPTH || self.running.iter().any(|it| it.0 == ty) {
                return None;
            }
            self.running.push((ty, 0));
            class
                .superclass
                .iter()
                .chain(&class.interfaces)
                .try_for_each(|&it| self.initialize(it))?;
            if let Some(initializer) = class.initializer(&program.names) {
                self.call(initializer, &[], 0)?;
            }
            let (_, below) = self.running.pop()?;
            self.depths.insert(ty, below + 1);
        }
        if let Some((_, deepest)) = self.running.last_mut() {
            *deepest = self.depths[&ty].max(*deepest);
        }
        Some(())
    }

    /// The class whose initializer is running.
    fn class(&self) -> Option<TypeId> {
        self.running.last().map(|it| it.0)
    }

    fn call(&mut self, method: &Method<'a>, args: &[Datum], depth: usize) -> Option<Datum> {
        let func = match self.lifted.get(&method.id) {
            _ if depth > MAX_DEPTH || method.code.as_ref()?.units() > FUEL => return None,
            Some(func) => Arc::clone(func),
            None => lift(self.definitions.program, method)?,
        };
        self.lifted.insert(method.id, Arc::clone(&func));
        let mut values = func.value_map(NOTHING);
        func.params.iter().zip(args).for_each(|(&param, &arg)| values[param] = arg);
        let mut block = func.entry;
        loop {
            let mut next = 0;
            for &inst in &func[block].insts {
                self.fuel = self.fuel.checked_sub(1)?;
                let datum = |&value| func.bits(value).map_or(values[value], Datum::Number);
                let args: SmallVec<[Datum; 8]> = func.args(inst).iter().map(datum).collect();
                match func[inst].op {
                    Op::Return => return Some(args.first().copied().unwrap_or(NOTHING)),
                    Op::Goto => {}
                    Op::If(_) | Op::Switch(_) => next = successor(&func, inst, &args)?,
                    _ => {
                        let result = self.step(&func, inst, &args, depth)?;
                        func[inst].result.inspect(|&value| values[value] = result);
                    }
                }
            }
            let succ = func[block].succs[next];
            let inputs = func[succ].phis.iter().map(|phi| (phi.result, phi.input(block)));
            let inputs: SmallVec<[_; 4]> = inputs
                .map(|(phi, input)| (phi, func.bits(input).map_or(values[input], Datum::Number)))
                .collect();
            inputs.into_iter().for_each(|(phi, datum)| values[phi] = datum);
            block = succ;
        }
    }

    fn step(&mut self, func: &Function, inst: Inst, args: &[Datum], depth: usize) -> Option<Datum> {
        use Datum::{Number, Object};
        let (program, names) = (self.definitions.program, &self.definitions.program.names);
        let (op, host) = (func[inst].op, names.method(func.method).class);
        if let Op::Invoke(dispatch, method) = op {
            return self.invoke(host, dispatch, method, args, depth);
        }
        if let Op::StaticGet(field) = op
            && java_lang::is_boolean_constant(names, field)
        {
            return Some(self.allocate(names.field(field).ty, None));
        }
        if !func.always_links(program, host, op) {
            return None;
        }
        match (op, args) {
            (Op::Unary(op), &[Number(bits)]) => fold::unary(op, bits).map(Number),
            (Op::Binary(op, number), &[Number(left), Number(right)]) => {
                fold::binary(op, number, left, right).map(Number)
            }
            (Op::Compare(comparison), &[Number(left), Number(right)]) => {
                Some(Number(fold::compare(comparison, left, right)))
            }
            (Op::ConstString(_), _) => Some(self.allocate(TypeId::STRING, None)),
            (Op::ConstClass(_), _) => Some(self.allocate(TypeId::CLASS, None)),
            (Op::CheckCast(ty), &[datum]) => self.is_instance(datum, ty).then_some(datum),
            (Op::InitClass(field), _) => {
                self.initialize(program.resolve_field(field)?.owner).map(|()| NOTHING)
            }
            (Op::NewInstance(ty), _) => {
                self.initialize(ty)?;
                (!self.definitions.has_finalizer(ty)).then(|| self.allocate(ty, None))
            }
            (Op::NewArray(ty), &[Number(length @ 0..=MAX_ARRAY_LENGTH)]) => {
                Some(self.allocate(ty, Some(length)))
            }
            (Op::FilledNewArray(ty), _) if args.iter().all(|&it| self.may_keep(it)) => {
                Some(self.allocate(ty, Some(args.len() as i64)))
            }
            (Op::ArrayLength, &[Object(array)]) => self.objects[array].length.map(Number),
            (Op::FillArrayData(data), &[Object(array)]) => {
                let count = func.data[data].bytes.len() / usize::from(func.data[data].width);
                (count as i64 <= self.own(array)?.length?).then_some(NOTHING)
            }
            (Op::ArrayPut(storage), &[element, Object(array), Number(index)]) => {
                let array = self.own(array)?;
                let fits = self.may_keep(element)
                    && (storage != Storage::Object
                        || self.is_instance(element, names.component(array.class)?));
                (fits && (0..array.length?).contains(&index)).then_some(NOTHING)
            }
            (Op::InstanceGet(field), &[Object(object)]) => self.load(Some(object), field),
            (Op::InstancePut(field), &[datum, Object(object)]) => {
                self.store(Some(object), field, datum)
            }
            (Op::StaticGet(field), _) => self.load(None, field),
            (Op::StaticPut(field), &[datum]) => {
                let field = program.resolve_field(field)?.id;
                let is_direct = names.method(func.method).name == StringId::CLINIT;
                if !is_direct || self.fields.contains_key(&(None, field)) {
                    self.unsettled.insert(field);
                }
                if let Object(object) = datum
                    && program.has(Item::Field(field), Traits::CONSTANT)
                {
                    self.objects[object].home.get_or_insert(field);
                }
                self.store(None, field, datum)
            }
            _ => None,
        }
    }

    fn invoke(
        &mut self,
        host: TypeId,
        dispatch: Dispatch,
        method: MethodId,
        args: &[Datum],
        depth: usize,
    ) -> Option<Datum> {
        let (definitions, program) = (self.definitions, self.definitions.program);
        let exact = match args.first().filter(|_| dispatch.has_receiver()) {
            Some(&Datum::Object(receiver)) => Some(self.objects[receiver].class),
            Some(Datum::Number(_)) => return None,
            None => None,
        };
        let op = Op::Invoke(dispatch, method);
        let name = program.names.string(program.names.method(method).name);
        match (java_lang::signature(&program.names, op).as_deref(), args) {
            (
                Some(["static", "Float", "floatToRawIntBits" | "intBitsToFloat", _, _]),
                &[Datum::Number(bits)],
            ) => {
                return (!f32::from_bits(bits as u32).is_nan()).then_some(args[0]);
            }
            (
                Some(["direct", "Enum", "<init>", ..]),
                &[Datum::Object(this), _, Datum::Number(ordinal)],
            ) => {
                self.objects[this].ordinal = Some(ordinal);
            }
            (Some(["virtual", "Enum", "ordinal", "int"]), &[Datum::Object(this)]) => {
                return self.objects[this].ordinal.map(Datum::Number);
            }
            (_, &[Datum::Object(array)])
                if (dispatch, name) == (Dispatch::Virtual, b"clone")
                    && self.objects[array].length.is_some() =>
            {
                let maker = self.own(array).and(self.class());
                self.objects.push(Object { maker, home: None, ..self.objects[array] });
                return Some(Datum::Object(self.objects.len() - 1));
            }
            _ => {}
        }
        match (Intrinsic::of(&program.names, op), args) {
            _ if program.is_inert_constructor(method)
                && args.iter().all(|&it| self.may_keep(it)) =>
            {
                // Some are protected.
                let is_subclass =
                    program.is_always_subtype(host, program.names.method(method).class);
                let call = (Action::Invoke(dispatch), Operand::Method(method));
                (is_subclass || program.always_links(host, call.0, &call.1)).then_some(NOTHING)
            }
            (Some(Intrinsic::Box(class)), _) => Some(self.allocate(class, None)),
            (Some(Intrinsic::GetClass), _) => Some(self.allocate(TypeId::CLASS, None)),
            (Some(Intrinsic::RequireNonNull), &[object @ Datum::Object(_), ..]) => Some(object),
            _ => {
                let target = definitions.only_target(host, dispatch, method, exact)?;
                let owner = program.names.method(target.id).class;
                if exact.is_none() {
                    self.initialize(owner)?;
                }
                self.call(target, args, depth + 1)
            }
        }
    }

    fn allocate(&mut self, class: TypeId, length: Option<i64>) -> Datum {
        self.objects.push(Object { class, length, ordinal: None, maker: self.class(), home: None });
        Datum::Object(self.objects.len() - 1)
    }

    /// The object, if the running initializer has made it.
    fn own(&self, object: usize) -> Option<&Object> {
        Some(&self.objects[object]).filter(|it| it.maker == self.class())
    }

    /// The copy of another class's array has whatever that had at the time.
    fn may_keep(&self, datum: Datum) -> bool {
        !matches!(datum, Datum::Object(object) if self.objects[object].maker.is_none())
    }

    fn is_instance(&self, datum: Datum, ty: TypeId) -> bool {
        let Datum::Object(object) = datum else { return true };
        self.definitions.program.is_always_subtype(self.objects[object].class, ty)
    }

    fn load(&mut self, object: Option<usize>, field: FieldId) -> Option<Datum> {
        let (program, names) = (self.definitions.program, &self.definitions.program.names);
        let (field, is_own) = self.place(object, field)?;
        if !is_own && !program.has(Item::Field(field), Traits::CONSTANT) {
            return None;
        }
        let ty = names.field(field).ty;
        let value = self.definitions.field(field)?.value.as_ref();
        let initial = || FlowFact::initial(names, ty, value).bits().map(Datum::Number);
        let stored = self.fields.get(&(object, field)).copied();
        self.unsettled.extend(stored.is_none().then_some(field));
        let stored = stored.or_else(initial);
        let is_narrow = matches!(names.letter(ty), b'Z' | b'B' | b'S' | b'C');
        stored.filter(|datum| !is_narrow || matches!(datum, Datum::Number(0 | 1)))
    }

    fn store(&mut self, object: Option<usize>, field: FieldId, datum: Datum) -> Option<Datum> {
        let (field, _) = self.place(object, field).filter(|it| it.1 && self.may_keep(datum))?;
        self.fields.insert((object, field), datum);
        Some(NOTHING)
    }

    /// The definition of a field, and whether the running initializer has the place to itself. The
    /// library's constructors have set its fields unseen.
    fn place(&mut self, object: Option<usize>, field: FieldId) -> Option<(FieldId, bool)> {
        let field = self.definitions.program.resolve_field(field).filter(|it| !it.in_library)?;
        let is_own = match object {
            Some(object) => self.own(object).is_some(),
            None => self.initialize(field.owner).map(|()| self.class() == Some(field.owner))?,
        };
        Some((field.id, is_own))
    }
}

/// Two objects may be one string, class or box, so only a comparison with null is decided.
fn successor(func: &Function, terminator: Inst, args: &[Datum]) -> Option<usize> {
    let bits = |datum: Datum| if let Datum::Number(bits) = datum { bits } else { 1 };
    let known = |value| Some(bits(args[func.args(terminator).iter().position(|&it| it == value)?]));
    args.iter()
        .any(|it| matches!(it, Datum::Number(_)))
        .then(|| func.taken_successor(terminator, known))?
}
