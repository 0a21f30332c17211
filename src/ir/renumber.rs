//! Carries a function over to the ids that the rewriter has given out.

use super::{Function, Op};
use crate::dex::Renumbering;

impl Function {
    pub fn renumber(&mut self, new: &Renumbering) {
        self.method = new.get(self.method);
        self.inlined_from.iter_mut().for_each(|inlinee| *inlinee = new.get(*inlinee));
        for inst in self.insts.values_mut() {
            match &mut inst.op {
                Op::Catch(Some(ty))
                | Op::ConstClass(ty)
                | Op::CheckCast(ty)
                | Op::InstanceOf(ty)
                | Op::NewInstance(ty)
                | Op::NewArray(ty)
                | Op::FilledNewArray(ty) => *ty = new.get(*ty),
                Op::InstanceGet(field)
                | Op::InstancePut(field)
                | Op::StaticGet(field)
                | Op::StaticPut(field)
                | Op::InitClass(field) => *field = new.get(*field),
                Op::Invoke(_, method) => *method = new.get(*method),
                Op::InvokePolymorphic(method, proto) => {
                    (*method, *proto) = (new.get(*method), new.get(*proto));
                }
                Op::InvokeCustom(site) => *site = new.get(*site),
                Op::ConstMethodHandle(handle) => *handle = new.get(*handle),
                Op::ConstMethodType(proto) => *proto = new.get(*proto),
                _ => {}
            }
        }
    }
}
