//! The rules for calls, and for the constructors that make an object usable.

use super::Reason;
use super::assumptions::Role;
use super::flow::Checker;
use super::reg_type::{Kind, RegType};
use crate::dex::{
    Dispatch, MethodHandle, MethodId, Operand, ProtoId, Reg, StringId, TypeId, Width,
};

/// The format's code for a handle that calls a static method.
const INVOKE_STATIC: u16 = 4;

impl Checker<'_, '_> {
    pub fn invoke(
        &mut self,
        dispatch: Dispatch,
        words: &[Reg],
        callee: &Operand,
    ) -> Result<(), Reason> {
        let names = &self.program.names;
        let (method, proto) = match (dispatch, callee) {
            (Dispatch::Custom, &Operand::CallSite(site)) => {
                let site = names.call_site(site);
                return match names.method_handle(site.bootstrap) {
                    MethodHandle::Method { kind: INVOKE_STATIC, .. } => {
                        self.arguments(site.proto, words)
                    }
                    _ => Err(Reason::WrongDispatch),
                };
            }
            (Dispatch::Polymorphic, &Operand::Polymorphic(method, proto)) => (method, proto),
            (_, &Operand::Method(method)) => (method, names.method(method).proto),
            _ => return Err(Reason::Malformed),
        };
        if !self.can_dispatch(dispatch, method) {
            return Err(Reason::WrongDispatch);
        }
        if !dispatch.has_receiver() {
            return self.arguments(proto, words);
        }
        let (&receiver, words) = words.split_first().ok_or(Reason::ArgumentCount)?;
        self.arguments(proto, words)?;
        let method = names.method(method);
        match dispatch {
            _ if method.name == StringId::INIT => self.construct(receiver, method.class),
            Dispatch::Interface => self.initialized(receiver).map(drop),
            _ => self.assign(receiver, method.class, Role::Receiver),
        }
    }

    /// The mismatches that reject a class. The others only throw, and are left to the assumptions.
    fn can_dispatch(&self, dispatch: Dispatch, id: MethodId) -> bool {
        let names = &self.program.names;
        let method = names.method(id);
        match dispatch {
            _ if method.name == StringId::CLINIT => false,
            _ if method.name == StringId::INIT => dispatch == Dispatch::Direct,
            Dispatch::Virtual | Dispatch::Super => !self.program.is_private_to(self.class, id),
            Dispatch::Polymorphic => {
                let is_handle = match names.descriptor(method.class) {
                    b"Ljava/lang/invoke/MethodHandle;" => {
                        matches!(names.string(method.name), b"invoke" | b"invokeExact")
                    }
                    other => other == b"Ljava/lang/invoke/VarHandle;",
                };
                let params = &names.proto(method.proto).params[..];
                is_handle && matches!(params, &[it] if names.component(it) == Some(TypeId::OBJECT))
            }
            _ => true,
        }
    }

    fn arguments(&mut self, proto: ProtoId, mut words: &[Reg]) -> Result<(), Reason> {
        let proto = self.program.names.proto(proto);
        self.budget.spend(words.len() * 4);
        for &param in &proto.params {
            let &reg = words.split_off_first().ok_or(Reason::ArgumentCount)?;
            if self.width(param) == Some(Width::Wide)
                && *words.split_off_first().ok_or(Reason::ArgumentCount)? != reg + 1
            {
                return Err(Reason::BrokenPair(reg));
            }
            self.pass(reg, param)?;
        }
        self.result = Some(proto.returns);
        if words.is_empty() { Ok(()) } else { Err(Reason::ArgumentCount) }
    }

    /// The constructor may be any superclass's, and it initializes every copy of the reference.
    fn construct(&mut self, receiver: Reg, owner: TypeId) -> Result<(), Reason> {
        let fresh = self.get(receiver);
        let class = match fresh.kind() {
            Kind::FreshThis => {
                self.allow_return();
                self.class
            }
            Kind::Fresh(index) => match self.body.insns[index as usize].operand {
                Operand::Type(class) => class,
                _ => return Err(Reason::Malformed),
            },
            _ => {
                self.initialized(receiver)?;
                return Err(Reason::AlreadyInitialized(receiver));
            }
        };
        self.budget.spend(self.line.len());
        for ty in &mut self.line {
            *ty = if *ty == fresh { RegType::object(class) } else { *ty };
        }
        self.assign(receiver, owner, Role::Receiver)
    }
}
