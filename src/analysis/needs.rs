//! What ART's verifier must know of a reference for each of its uses.
//!
//! The verifier follows declared types and casts, not facts. So a cast that cannot fail may go only
//! if every use of its result would also verify with the type of its operand.

use cranelift_entity::SecondaryMap;
use smallvec::{SmallVec, smallvec};

use crate::dex::{Access, Dispatch, TypeId};
use crate::ir::{Block, Function, Inst, Kind, Op, RefType, Value};
use crate::program::Program;

/// The most uses to follow from one, through phis.
const MAX_USES: usize = 128;

#[derive(Clone, Copy)]
pub enum Use {
    Operand(Inst, usize),
    /// The block of a phi, its index there, and the predecessor.
    Input(Block, usize, Block),
}

/// Answers for one function, which must not change meanwhile.
pub struct Needs<'n, 'a> {
    program: &'n Program<'a>,
    func: &'n Function,
    uses: SecondaryMap<Value, SmallVec<[Use; 2]>>,
}

impl<'n, 'a> Needs<'n, 'a> {
    pub fn new(program: &'n Program<'a>, func: &'n Function) -> Self {
        let mut uses = func.value_map(SmallVec::new());
        let mut note = |value: Value, found: Use| {
            if func.kind(value) == Kind::Ref {
                uses[value].push(found);
            }
        };
        for block in func.blocks() {
            for (index, phi) in func[block].phis.iter().enumerate() {
                phi.inputs.iter().for_each(|&(pred, it)| note(it, Use::Input(block, index, pred)));
            }
            for &inst in &func[block].insts {
                let args = func.args(inst).iter().enumerate();
                args.for_each(|(index, &arg)| note(arg, Use::Operand(inst, index)));
            }
        }
        Needs { program, func, uses }
    }

    pub fn uses(&self, reference: Value) -> &[Use] {
        &self.uses[reference]
    }

    /// Whether the use verifies on every device with a reference of this type. A phi or a copy
    /// needs what its own uses do.
    pub fn accepts(&self, first: Use, declared: RefType) -> bool {
        let mut work: SmallVec<[Use; 8]> = smallvec![first];
        let mut seen: SmallVec<[Value; 8]> = SmallVec::new();
        for _ in 0..MAX_USES {
            let carrier = match work.pop() {
                None => return true,
                Some(Use::Input(block, index, _)) => Some(self.func[block].phis[index].result),
                Some(Use::Operand(inst, _)) if self.func[inst].op == Op::Copy => {
                    self.func[inst].result
                }
                Some(Use::Operand(inst, index)) => {
                    let is_merged = !seen.is_empty();
                    if !self.need(inst, index).is_some_and(|it| self.suits(declared, it, is_merged))
                    {
                        return false;
                    }
                    None
                }
            };
            if let Some(carrier) = carrier.filter(|it| !seen.contains(it)) {
                seen.push(carrier);
                work.extend(self.uses[carrier].iter().copied().take(MAX_USES));
            }
        }
        false
    }

    fn suits(&self, declared: RefType, wanted: TypeId, is_merged: bool) -> bool {
        let program = self.program;
        match declared {
            _ if wanted == TypeId::OBJECT => true,
            RefType::Null => true,
            RefType::Mixed => false,
            // Arrays that each suit a type may have a join that does not.
            RefType::Class(_) if is_merged && program.names.component(wanted).is_some() => false,
            RefType::Class(class) => {
                program.is_always_subtype(class, wanted)
                    || program.is_interface(wanted) == Some(true)
                        && program.always_loads(wanted)
                        && program.always_loads(class)
            }
        }
    }

    /// The type that an operand must be assignable to. `None` if more depends on its type than that.
    fn need(&self, inst: Inst, index: usize) -> Option<TypeId> {
        let (program, names) = (self.program, &self.program.names);
        let op = self.func[inst].op;
        // A protected member asks more of the receiver than to be of the class that is named.
        let owner = |class, access: Option<Access>| {
            access.filter(|it| !it.contains(Access::PROTECTED)).map(|_| class)
        };
        match (op, index) {
            (Op::CheckCast(_) | Op::InstanceOf(_) | Op::If(_), _) => Some(TypeId::OBJECT),
            (Op::MonitorEnter | Op::MonitorExit, _) | (Op::ArrayPut(_), 0) => Some(TypeId::OBJECT),
            // Some devices want the exact type here: see `SubTypesInFilledNewArray`.
            (Op::FilledNewArray(ty), _) => names.component(ty).filter(|&it| it == TypeId::OBJECT),
            (Op::InstancePut(field) | Op::StaticPut(field), 0) => Some(names.field(field).ty),
            (Op::InstanceGet(field) | Op::InstancePut(field), _) => {
                owner(names.field(field).class, program.resolve_field(field).map(|it| it.access))
            }
            (Op::Throw, _) => Some(TypeId::THROWABLE),
            (Op::Return, _) => Some(names.proto(names.method(self.func.method).proto).returns),
            (Op::Invoke(Dispatch::Interface, method), 0) => Some(names.method(method).class),
            (Op::Invoke(Dispatch::Virtual | Dispatch::Direct, method), 0) => {
                let access = program.resolve_method(method).map(|it| it.access);
                owner(names.method(method).class, access)
            }
            _ => {
                let (receiver, proto) = op.callee(names)?;
                Some(names.proto(proto).params[index.checked_sub(receiver.iter().count())?])
            }
        }
    }
}
