//! Proves a class initializer *quiet*, by running it.
//!
//! An initializer has no arguments, so one that reads nothing outside its class does the same on
//! every run. If that run ends, and has written only the class's own fields and objects of its own
//! making, no program can tell when it happened.
//!
//! It may use only those other classes that have no initializer at all. So no quiet initializer
//! waits for another, except for that of a supertype, and passes cannot close a cycle among them.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::fold;
use super::intrinsics::Intrinsic;
use super::lifting::lift;
use crate::dex::{
    Action, Class, Dispatch, FieldId, Method, MethodId, Operand, Reference, Storage, TypeId,
};
use crate::ir::{Function, Inst, Op};
use crate::program::Definitions;

/// The instructions that one initializer may run, and how deep its calls may go.
const FUEL: usize = 2000;
const MAX_DEPTH: usize = 8;
const MAX_ARRAY_LENGTH: i64 = 1024;

pub fn is_quiet<'a>(definitions: &Definitions<'_, 'a>, class: &Class<'a>) -> bool {
    let mut machine = Machine {
        definitions,
        class: class.ty,
        objects: Vec::new(),
        fields: FxHashMap::default(),
        lifted: FxHashMap::default(),
        fuel: FUEL,
    };
    let initializer =
        class.initializer(&definitions.program.names).filter(|it| machine.looks_quiet(it));
    initializer.and_then(|it| machine.call(it, &[], 0)).is_some()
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
}

/// Each step gives `None` for whatever may fail, have an effect or differ between runs.
struct Machine<'m, 'p, 'a> {
    definitions: &'m Definitions<'p, 'a>,
    class: TypeId,
    objects: Vec<Object>,
    /// What has been stored, by object. A static field has none.
    fields: FxHashMap<(Option<usize>, FieldId), Datum>,
    lifted: FxHashMap<MethodId, Arc<Function>>,
    fuel: usize,
}

impl<'a> Machine<'_, '_, 'a> {
    /// Spares most of the others the lifting.
    fn looks_quiet(&self, method: &Method<'a>) -> bool {
        let (program, names) = (self.definitions.program, &self.definitions.program.names);
        let Some(code) = method.code.as_ref().filter(|code| code.units() <= FUEL) else {
            return false;
        };
        code.references().iter().all(|&reference| match reference {
            Reference::Field(_, field) => self.may_use(names.field(field).class),
            Reference::Method(Dispatch::Static, callee) => self.may_use(names.method(callee).class),
            Reference::Type(_, ty) => program.always_loads(ty),
            _ => true,
        })
    }

    fn may_use(&self, class: TypeId) -> bool {
        class == self.class || self.definitions.program.lacks_initializer(class)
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
            (Op::NewInstance(ty), _) => {
                let is_plain = self.may_use(ty) && !self.definitions.has_finalizer(ty);
                is_plain.then(|| self.allocate(ty, None))
            }
            (Op::NewArray(ty), &[Number(length @ 0..=MAX_ARRAY_LENGTH)]) => {
                Some(self.allocate(ty, Some(length)))
            }
            (Op::FilledNewArray(ty), _) => Some(self.allocate(ty, Some(args.len() as i64))),
            (Op::ArrayLength, &[Object(array)]) => self.objects[array].length.map(Number),
            (Op::FillArrayData(data), &[Object(array)]) => {
                let count = func.data[data].bytes.len() / usize::from(func.data[data].width);
                (count as i64 <= self.objects[array].length?).then_some(NOTHING)
            }
            (Op::ArrayPut(storage), &[element, Object(array), Number(index)]) => {
                let array = &self.objects[array];
                let fits = storage != Storage::Object
                    || self.is_instance(element, names.component(array.class)?);
                (fits && (0..array.length?).contains(&index)).then_some(NOTHING)
            }
            (Op::InstanceGet(field), &[Object(object)]) => self.load(Some(object), field),
            (Op::InstancePut(field), &[datum, Object(object)]) => {
                self.store(Some(object), field, datum)
            }
            (Op::StaticGet(field), _) => self.load(None, field),
            (Op::StaticPut(field), &[datum]) => self.store(None, field, datum),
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
        match (Intrinsic::of(&program.names, Op::Invoke(dispatch, method)), args) {
            _ if program.is_inert_constructor(method) => {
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
                (exact.is_some() || self.may_use(owner))
                    .then(|| self.call(target, args, depth + 1))?
            }
        }
    }

    fn allocate(&mut self, class: TypeId, length: Option<i64>) -> Datum {
        self.objects.push(Object { class, length });
        Datum::Object(self.objects.len() - 1)
    }

    fn is_instance(&self, datum: Datum, ty: TypeId) -> bool {
        let Datum::Object(object) = datum else { return true };
        self.definitions.program.is_always_subtype(self.objects[object].class, ty)
    }

    /// A static field that has not been written may have a value in the file.
    fn load(&self, object: Option<usize>, field: FieldId) -> Option<Datum> {
        let names = &self.definitions.program.names;
        let stored = self.fields.get(&self.place(object, field)?).copied();
        let is_narrow = matches!(names.letter(names.field(field).ty), b'Z' | b'B' | b'S' | b'C');
        let is_unaltered = |datum: &Datum| !is_narrow || matches!(datum, Datum::Number(0 | 1));
        stored.or(object.map(|_| NOTHING)).filter(is_unaltered)
    }

    fn store(&mut self, object: Option<usize>, field: FieldId, datum: Datum) -> Option<Datum> {
        self.fields.insert(self.place(object, field)?, datum);
        Some(NOTHING)
    }

    /// The library's constructors have set its fields unseen.
    fn place(&self, object: Option<usize>, field: FieldId) -> Option<(Option<usize>, FieldId)> {
        let field = self.definitions.program.resolve_field(field).filter(|it| !it.in_library)?;
        (object.is_some() || field.owner == self.class).then_some((object, field.id))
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
