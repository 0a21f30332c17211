//! Whether a method's code may stand in another class, be it inlined there or moved.

use super::{Context, Decline};
use crate::dex::{Mention, Method, TypeId};
use crate::ir::{Function, Op};

impl<'a> Context<'_, 'a> {
    /// Whether all that the code names means in the class `to` what it means where it is, on every
    /// device. The pass answers for the operations that `are_settled`.
    pub fn check_links(
        &self,
        method: &Method<'a>,
        to: TypeId,
        are_settled: impl Fn(&Function, Op) -> bool,
    ) -> Result<(), Decline> {
        let (program, from) = (self.program, self.program.names.method(method.id).class);
        let checked = self.checked(method).or(Err(Decline::OddCode))?;
        let (func, assumed) = (&checked.func, checked.assumed.clone().about(program));
        func.insts().try_for_each(|inst| match func[inst].op {
            op if are_settled(func, op) => Ok(()),
            Op::Catch(Some(class)) if !program.can_name(to, class) => {
                Err(if program.always_loads(class) {
                    Decline::Inaccessible
                } else {
                    Decline::ApiLevel
                })
            }
            op if func.always_links(program, to, op) => Ok(()),
            op => {
                func.check_move(program, (from, to), op)?;
                // What the code's class assumes of the library's hierarchy would be new to `to`.
                if assumed.is_about_hierarchy() { Err(Decline::Unproven) } else { Ok(()) }
            }
        })
    }

    /// Whether the whole method may move to the class `to`, along with the other members of its own.
    pub fn check_portable(&self, method: &Method<'a>, to: TypeId) -> Result<(), Decline> {
        let (program, names) = (self.program, &self.program.names);
        let from = names.method(method.id).class;
        if method.code.is_none() {
            return Ok(());
        }
        if program.hides_frames(from) != program.hides_frames(to) {
            return Err(Decline::LosesFrame);
        }
        self.check_links(method, to, |_, op| match op.mention() {
            Some(Mention::Type(ty)) => ty == from,
            Some(Mention::Field(field)) => names.field(field).class == from,
            Some(Mention::Method(callee)) => names.method(callee).class == from,
            None => false,
        })?;
        // A rewrite takes no assumption to another class.
        let is_proven = self.assumptions_of(method).is_some_and(|it| it.into_unproven().is_empty());
        if is_proven { Ok(()) } else { Err(Decline::Unproven) }
    }
}
