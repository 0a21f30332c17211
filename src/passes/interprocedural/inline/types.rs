//! Whether the verifier accepts the values that pass between a caller and its inlined callee.

use super::callee::{Classes, Inliner};
use crate::dex::{Dispatch, TypeId};
use crate::ir::{Cfg, Function, Inst, Kind, Op, RefType, Value, infer_classes, source_classes};
use crate::transform::Decline;

impl Inliner<'_, '_, '_> {
    /// The class to cast the receiver to, if the callee needs more than the verifier knows of it.
    pub(super) fn receiver_cast(
        &mut self,
        func: &Function,
        call: Inst,
        callee: &Function,
    ) -> Result<Option<TypeId>, Decline> {
        let (Op::Invoke(dispatch, method), Some(this)) = (func[call].op, callee.receiver()) else {
            return Ok(None);
        };
        let program = self.context.program;
        let (named, owner) =
            [method, callee.method].map(|it| program.names.method(it).class).into();
        let receiver = func.args(call)[0];
        let is_cast = matches!(self.definition(func, receiver), Some(Op::CheckCast(_)));
        let declared = self.classes(func)[receiver];
        let is_a = |ty| match declared {
            RefType::Class(declared) => {
                (is_cast || program.is_interface(declared) == Some(false))
                    && program.is_always_subtype(declared, ty)
            }
            _ => false,
        };
        // ART lets any object stand for an interface, and then it is this call that fails.
        if dispatch == Dispatch::Interface && !is_a(named) {
            return Err(Decline::Unproven);
        }
        let is_known = is_a(owner)
            || program.is_interface(owner) == Some(true)
            || program.is_always_subtype(named, owner);
        match is_known || callee.use_counts()[this] == 0 {
            true => Ok(None),
            false if program.can_name(self.host, owner) => Ok(Some(owner)),
            false => Err(Decline::Inaccessible),
        }
    }

    /// Without the signature between them, the verifier sees each value with its own type at the
    /// other side's uses. It must be able to tell on every device how that type relates to others.
    pub(super) fn check_types(
        &mut self,
        func: &Function,
        call: Inst,
        callee: &Function,
        casts_receiver: bool,
    ) -> Result<(), Decline> {
        let (program, names) = (self.context.program, &self.context.program.names);
        let tests =
            |func: &Function| func.insts().any(|it| matches!(func[it].op, Op::InstanceOf(_)));
        let fits = |actual: RefType, declared: TypeId, user: &Function| match actual {
            RefType::Null => names.component(declared).is_none(),
            RefType::Class(actual) if actual == declared => true,
            // Old verifiers take a test for an unrelated class as a cast.
            RefType::Class(actual) if !program.always_loads(actual) => {
                declared == TypeId::OBJECT && !tests(user)
            }
            RefType::Class(actual) => {
                program.is_always_subtype(actual, declared)
                    || (program.is_interface(declared) == Some(true)
                        && program.always_loads(declared))
            }
            RefType::Mixed => {
                program.always_loads(declared)
                    && names.component(declared).is_none()
                    && !tests(user)
            }
        };
        // A merge also fits if all that meet in it do, unless they are to be arrays.
        let suits =
            |from: &Function, classes: &Classes, value: Value, declared, user: &Function| {
                let mut sources = source_classes(from, classes, value).into_iter();
                fits(classes[value], declared, user)
                    || (names.component(declared).is_none()
                        && sources.all(|it| fits(it, declared, user)))
            };
        let classes = self.classes(func);
        let arguments = func.args(call).iter().zip(callee.param_types(names));
        let mut arguments = arguments.skip(usize::from(casts_receiver));
        let mut all_fit = arguments.all(|(&argument, declared)| {
            func.kind(argument) != Kind::Ref || suits(func, classes, argument, declared, callee)
        });
        if func[call].result.is_some_and(|result| func.kind(result) == Kind::Ref) {
            let declared = names.proto(names.method(callee.method).proto).returns;
            let classes = infer_classes(names, callee, &Cfg::of(callee));
            let mut returns = callee.insts().filter(|&inst| callee[inst].op == Op::Return);
            all_fit &=
                returns.all(|inst| suits(callee, &classes, callee.args(inst)[0], declared, func));
        }
        if all_fit { Ok(()) } else { Err(Decline::Unproven) }
    }
}
