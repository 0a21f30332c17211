//! The effects model: the one answer to "can this instruction go, or stand for another?"
//!
//! Running out of memory or stack is no effect. Anything else that a device might do is one, so an
//! instruction that names a class that some device lacks can throw.

use std::cell::OnceCell;

use cranelift_entity::SecondaryMap;

use crate::dex::{Access, FieldId, TypeId};
use crate::ir::{Cfg, Function, Inst, Op, RefType, Value, infer_classes};
use crate::program::{Member, Program};

bitflags::bitflags! {
    #[derive(Clone, Copy, PartialEq, Eq, Debug)]
    pub struct Effects: u8 {
        /// It may throw.
        const THROWS = 1;
        /// It may run a class initializer, which is idempotent but can do anything.
        const INITIALIZES = 2;
        /// Its result depends on memory that can change.
        const READS = 4;
        /// It changes memory, or the order in which this thread sees changes.
        const WRITES = 8;
        /// Its result is a new object each time.
        const ALLOCATES = 16;
    }
}

impl Effects {
    /// Whether the instruction can go if nothing uses its result.
    pub fn is_removable(self) -> bool {
        !self.intersects(Effects::THROWS | Effects::INITIALIZES | Effects::WRITES)
    }

    /// Whether, once it has completed, it would do nothing new and give the same result again.
    pub fn is_idempotent(self) -> bool {
        !self.intersects(Effects::READS | Effects::WRITES | Effects::ALLOCATES)
    }
}

/// Answers questions about one function, which must not change meanwhile.
pub struct EffectsModel<'m, 'a> {
    program: &'m Program<'a>,
    func: &'m Function,
    cfg: &'m Cfg,
    /// The class that holds the code.
    host: TypeId,
    definitions: OnceCell<SecondaryMap<Value, Option<Inst>>>,
    classes: OnceCell<SecondaryMap<Value, RefType>>,
}

impl<'m, 'a> EffectsModel<'m, 'a> {
    pub fn new(program: &'m Program<'a>, func: &'m Function, cfg: &'m Cfg) -> Self {
        let host = program.names.method(func.method).class;
        EffectsModel {
            program,
            func,
            cfg,
            host,
            definitions: OnceCell::new(),
            classes: OnceCell::new(),
        }
    }

    /// Exits have no effects here: they are the graph's business.
    pub fn of(&self, inst: Inst) -> Effects {
        let (op, args) = (self.func[inst].op, self.func.args(inst));
        let throws_unless =
            |is_safe: bool| if is_safe { Effects::empty() } else { Effects::THROWS };
        match op {
            _ if !op.can_throw() => Effects::empty(),
            Op::ConstString(_) => Effects::empty(),
            Op::ConstClass(ty) | Op::InstanceOf(ty) => throws_unless(self.can_name(ty)),
            Op::CheckCast(ty) => throws_unless(self.can_name(ty) && self.passes_cast(args[0], ty)),
            Op::ArrayLength => throws_unless(self.is_never_null(args[0])),
            Op::Binary(..) => throws_unless(self.func.bits(args[1]).is_some_and(|bits| bits != 0)),
            Op::NewArray(ty) => {
                let is_valid_length = self.func.bits(args[0]).is_some_and(|length| length >= 0);
                Effects::ALLOCATES | throws_unless(is_valid_length && self.can_name(ty))
            }
            Op::InstanceGet(field) if self.plain_field(field, Access::empty()).is_some() => {
                Effects::READS | throws_unless(self.is_never_null(args[0]))
            }
            Op::StaticGet(field) => match self.plain_field(field, Access::STATIC) {
                Some(member) => Effects::READS | self.initialization(member.owner),
                None => Effects::all(),
            },
            Op::InitClass(field) => match self.plain_field(field, Access::STATIC) {
                Some(member) => self.initialization(member.owner),
                None => Effects::all(),
            },
            _ => Effects::all(),
        }
    }

    fn is_never_null(&self, value: Value) -> bool {
        self.func.receiver() == Some(value) || self.definition(value).is_some_and(Op::gives_object)
    }

    pub fn class_of(&self, value: Value) -> RefType {
        self.classes.get_or_init(|| infer_classes(&self.program.names, self.func, self.cfg))[value]
    }

    /// Whether the value is never an instance of the type. A declared interface proves nothing.
    pub fn fails_type_test(&self, value: Value, ty: TypeId) -> bool {
        matches!(self.class_of(value), RefType::Class(declared)
            if self.program.is_interface(self.program.element(declared)) == Some(false)
                && self.program.are_disjoint(declared, ty))
    }

    fn passes_cast(&self, value: Value, ty: TypeId) -> bool {
        match self.class_of(value) {
            RefType::Null => self.func.bits(value).is_some(),
            // ART lets any object stand where an interface is declared, so only a cast proves one.
            RefType::Class(declared) => {
                let is_proven = self.program.is_interface(self.program.element(declared))
                    != Some(true)
                    || matches!(self.definition(value), Some(Op::CheckCast(_)));
                is_proven && self.program.is_always_subtype(declared, ty)
            }
            RefType::Mixed => false,
        }
    }

    fn definition(&self, value: Value) -> Option<Op> {
        self.definitions.get_or_init(|| self.func.definitions())[value]
            .map(|inst| self.func[inst].op)
    }

    fn can_name(&self, ty: TypeId) -> bool {
        self.program.can_name(self.host, ty)
    }

    /// A field of the program that links on every device, and is not volatile.
    fn plain_field(&self, field: FieldId, staticness: Access) -> Option<Member<FieldId>> {
        self.program.resolve_field(field).filter(|member| {
            !member.in_library
                && member.access & (Access::STATIC | Access::VOLATILE) == staticness
                && self.can_name(self.program.names.field(field).class)
                && self.program.can_access_member(self.host, member)
        })
    }

    fn initialization(&self, class: TypeId) -> Effects {
        let is_silent =
            self.program.initialization_is_unobservable(class, self.host, !self.func.has_receiver);
        if is_silent { Effects::empty() } else { Effects::INITIALIZES }
    }
}
