//! Whether a value may skip the field or the element that it went through.
//!
//! A load gives its declared type, whatever was stored. Without it, the verifier sees the stored
//! value's own type at every use, and a store to a narrow type no longer cuts off any bits.

use std::cell::OnceCell;

use cranelift_entity::SecondaryMap;
use smallvec::{SmallVec, smallvec};

use super::effects_model::EffectsModel;
use crate::dex::{BinaryOp, Names, Number, Storage, TypeId, UnaryOp};
use crate::ir::{Op, Phi, RefType, Value};
use crate::program::Program;

/// The most values to look at behind one, through phis and logical operations.
const MAX_SOURCES: usize = 32;

/// The type that a load gives.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Declared {
    Primitive(Storage),
    Class(TypeId),
}

impl Declared {
    pub fn of(names: &Names<'_>, ty: TypeId) -> Declared {
        match names.storage(ty) {
            Some(Storage::Object) | None => Declared::Class(ty),
            Some(storage) => Declared::Primitive(storage),
        }
    }
}

pub struct Fit<'f, 'a> {
    program: &'f Program<'a>,
    effects: &'f EffectsModel<'f, 'a>,
    survey: OnceCell<UseScan<'f>>,
}

struct UseScan<'f> {
    phis: SecondaryMap<Value, Option<&'f Phi>>,
    /// The classes that the function tests for.
    tested: Vec<TypeId>,
    /// The element types of its array literals.
    listed: Vec<TypeId>,
}

impl<'f, 'a> Fit<'f, 'a> {
    pub fn new(program: &'f Program<'a>, effects: &'f EffectsModel<'f, 'a>) -> Self {
        Fit { program, effects, survey: OnceCell::new() }
    }

    /// Whether the value can stand wherever a load of the declared type does, on every device.
    pub fn suits(&self, value: Value, declared: Declared) -> bool {
        if matches!(declared, Declared::Primitive(Storage::Single | Storage::Wide)) {
            return true;
        }
        let func = self.effects.func();
        if let Some(bits) = func.bits(value) {
            return self.constant_suits(bits, declared);
        }
        let (mut sources, mut next): (SmallVec<[Value; 8]>, _) = (smallvec![value], 0);
        while let Some(&source) = sources.get(next) {
            next += 1;
            let behind: SmallVec<[Value; 4]> = match self.survey().phis[source] {
                _ if self.suits_by_itself(source, declared) => continue,
                Some(phi) => phi.inputs.iter().map(|input| input.1).collect(),
                None => match self.effects.defining_inst(source) {
                    Some(inst) if keeps_booleans(func[inst].op, declared) => func.args(inst).into(),
                    _ => return false,
                },
            };
            for source in behind {
                if !sources.contains(&source) {
                    sources.push(source);
                }
            }
            if sources.len() > MAX_SOURCES {
                return false;
            }
        }
        true
    }

    /// Null is no array: the verifier would have to make up the type of its elements.
    pub fn constant_suits(&self, bits: i64, declared: Declared) -> bool {
        match declared {
            Declared::Class(ty) => self.program.names.component(ty).is_none(),
            Declared::Primitive(storage) => is_in_range(bits, storage),
        }
    }

    /// Whether a reference of the class `actual` can stand wherever a `declared` does.
    pub fn class_suits(&self, actual: TypeId, declared: TypeId) -> bool {
        let program = self.program;
        // Old verifiers take a passed test as a cast, even to an unrelated class. A test that
        // cannot pass is folded before they see it.
        let survives = |&tested: &TypeId| {
            program.is_always_subtype(actual, tested)
                || program.is_always_subtype(tested, actual)
                || program.are_disjoint(actual, tested)
                || program.is_interface(actual) == Some(true)
        };
        // Arrays may have a join that is less than the type that each of them suits.
        let keeps_joins = program
            .names
            .component(declared)
            .is_none_or(|element| element == TypeId::OBJECT && program.always_loads(actual));
        // An array literal wants exact types, and a merge of subclasses cannot be cast back.
        let is_listed = |&element: &TypeId| program.is_always_subtype(declared, element);
        actual == declared
            || (program.is_always_subtype(actual, declared)
                && keeps_joins
                && self.survey().tested.iter().all(survives)
                && !self.survey().listed.iter().any(is_listed))
    }

    fn suits_by_itself(&self, value: Value, declared: Declared) -> bool {
        match (self.effects.func().bits(value), declared) {
            (Some(bits), Declared::Primitive(storage)) => is_in_range(bits, storage),
            (Some(_), Declared::Class(_)) => true,
            (None, Declared::Primitive(storage)) => self.narrow_type(value).is_some_and(|own| {
                own == storage
                    || own == Storage::Boolean
                    || (own, storage) == (Storage::Byte, Storage::Short)
            }),
            (None, Declared::Class(declared)) => matches!(self.effects.class_of(value),
                RefType::Class(actual) if self.class_suits(actual, declared)),
        }
    }

    /// As ART's compiler does, this trusts parameters and results to be in their declared range.
    fn narrow_type(&self, value: Value) -> Option<Storage> {
        let (func, names) = (self.effects.func(), &self.program.names);
        let Some(inst) = self.effects.defining_inst(value) else {
            let mut params = func.params.iter().zip(func.param_types(names));
            return names.storage(params.find(|it| *it.0 == value)?.1);
        };
        match func[inst].op {
            Op::InstanceOf(_) => Some(Storage::Boolean),
            Op::Unary(UnaryOp::IntToByte) => Some(Storage::Byte),
            Op::Unary(UnaryOp::IntToChar) => Some(Storage::Char),
            Op::Unary(UnaryOp::IntToShort) => Some(Storage::Short),
            Op::ArrayGet(storage) => Some(storage),
            Op::InstanceGet(field) | Op::StaticGet(field) => names.storage(names.field(field).ty),
            op => names.storage(names.proto(op.callee(names)?.1).returns),
        }
    }

    fn survey(&self) -> &UseScan<'f> {
        self.survey.get_or_init(|| {
            let (func, program) = (self.effects.func(), self.program);
            let mut survey =
                UseScan { phis: func.value_map(None), tested: Vec::new(), listed: Vec::new() };
            func.phis().for_each(|phi| survey.phis[phi.result] = Some(phi));
            for inst in func.insts() {
                match func[inst].op {
                    Op::InstanceOf(ty) if program.is_interface(ty) != Some(true) => {
                        survey.tested.push(ty);
                    }
                    Op::FilledNewArray(ty) => {
                        let element = program.names.component(ty);
                        survey.listed.extend(element.filter(|&it| it != TypeId::OBJECT));
                    }
                    _ => {}
                }
            }
            for types in [&mut survey.tested, &mut survey.listed] {
                types.sort_unstable();
                types.dedup();
            }
            survey
        })
    }
}

/// Whether the operation gives a boolean, to the verifier too, if its operands are booleans.
fn keeps_booleans(op: Op, declared: Declared) -> bool {
    use BinaryOp::{And, Or, Xor};
    declared == Declared::Primitive(Storage::Boolean)
        && matches!(op, Op::Binary(And | Or | Xor, Number::Int))
}

fn is_in_range(bits: i64, storage: Storage) -> bool {
    match storage {
        Storage::Boolean => bits == 0 || bits == 1,
        Storage::Byte => i8::try_from(bits).is_ok(),
        Storage::Char => u16::try_from(bits).is_ok(),
        Storage::Short => i16::try_from(bits).is_ok(),
        Storage::Single | Storage::Wide | Storage::Object => true,
    }
}
