//! Drops an `init-class` whose work the next call does.

use crate::dex::{Action, Operand, Storage, TypeId};
use crate::ir::{Function, Inst, Op};
use crate::program::Program;

/// `initialized_by` gives the class that a call, which is sure to link, initializes. An initializer
/// that throws shows the line that set it off, so that has to be the same, as do the handlers.
pub fn drop_repeated(
    program: &Program<'_>,
    func: &mut Function,
    initialized_by: impl Fn(Op) -> Option<TypeId>,
) {
    let host = program.names.method(func.method).class;
    let mut repeated = Vec::new();
    for block in func.blocks() {
        let matters = |&inst: &Inst| {
            func[inst].op.can_throw() && !matches!(func[inst].op, Op::ConstString(_))
        };
        let insts: Vec<_> = func[block].insts.iter().copied().filter(matters).collect();
        for (&trigger, &call) in insts.iter().zip(insts.iter().skip(1)) {
            if let Op::InitClass(field) = func[trigger].op
                && let Some(class) = initialized_by(func[call].op)
                && program.resolve_field(field).is_some_and(|it| it.owner == class)
                && program.always_links(
                    host,
                    Action::StaticGet(Storage::Object),
                    &Operand::Field(field),
                )
                && func[trigger].position == func[call].position
                && func.guarded(block) != Some(call)
            {
                repeated.push(trigger);
            }
        }
    }
    func.remove_insts(repeated);
}
