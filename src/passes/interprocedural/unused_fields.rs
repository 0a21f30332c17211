//! Removes the writes to fields that nothing reads, and class initializers that do nothing.
//!
//! ```text
//! class Job { int tries;                          class Job {
//!     void fail() { tries = 3; stop() } }    =>       void fail() { stop() } }
//! ```
//!
//! In a closed world, a field without a read or a pin cannot be seen. A write to it leaves behind
//! only its null check. `remove-unreachable` then takes the field.
//!
//! It declines a write of an object other than a literal or a final static, since the field may be
//! all that keeps the object alive; a volatile field; a write that may initialize a class; and the
//! fields of a class that unseen code makes, which may well list them.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

use crate::analysis::facts::Facts;
use crate::dex::{Access, Action, Code, Dispatch, FieldId, Method, Reference, StringId};
use crate::ir::{Cfg, Function, Inst, Kind, Op};
use crate::program::{Changes, Item, KeepFlags, Program, Traits};
use crate::transform::{Context, Decline, PassStats, Plan, ProgramPass};

pub static PASS: ProgramPass = ProgramPass {
    name: "unused-fields",
    summary: "removes writes to fields that nothing reads, and empty class initializers",
    run,
};

/// A null check is longer than a write, but the field's id goes.
const ALLOWED_GROWTH: isize = 4;

fn run(program: &mut Program<'_>, plan: &Plan, stats: &mut PassStats) {
    if program.world().is_none() {
        return;
    }
    let context = Context::new(program, plan);
    let unread =
        unread_references(&context, program.methods().flat_map(|it| field_uses(it.references())));
    let changes = context.shrink(
        stats,
        ALLOWED_GROWTH,
        |_, code| field_uses(code.references()).any(|it| unread.contains(&it.0)),
        |func, declined| remove_writes(&context, func, &unread, declined),
    );
    program.set_code(changes);
    stats.changes += remove_empty_initializers(program);
}

/// Each reference to a field, and whether it reads.
fn field_uses(references: &[Reference]) -> impl Iterator<Item = (FieldId, bool)> {
    references.iter().filter_map(|&reference| {
        let Reference::Field(action, field) = reference else { return None };
        Some((field, matches!(action, Action::InstanceGet(_) | Action::StaticGet(_))))
    })
}

fn unread_references(
    context: &Context,
    uses: impl Iterator<Item = (FieldId, bool)>,
) -> FxHashSet<FieldId> {
    let (definitions, program) = (&context.definitions, context.program);
    let uses: FxHashSet<(FieldId, bool)> = uses.collect();
    let mut is_read = SecondaryMap::<FieldId, bool>::new();
    for &(reference, _) in uses.iter().filter(|it| it.1) {
        definitions.possible_fields(reference).iter().for_each(|field| is_read[field.id] = true);
    }
    let mut is_listed = SecondaryMap::new();
    for class in &definitions.classes {
        if program.keep_flags(Item::Class(class.ty)).contains(KeepFlags::INSTANCES) {
            definitions.chain(class.ty).for_each(|it| is_listed[it.ty] = true);
        }
    }
    let is_unread = |&reference: &FieldId| {
        program.resolve_field(reference).is_some_and(|field| {
            !field.in_library
                && !is_read[field.id]
                && !field.access.contains(Access::VOLATILE)
                && (field.access.contains(Access::STATIC) || !is_listed[field.owner])
                && !program
                    .keep_flags(Item::Field(field.id))
                    .intersects(KeepFlags::EXISTENCE | KeepFlags::SHAPE)
        })
    };
    uses.iter().map(|it| it.0).filter(is_unread).collect()
}

fn remove_writes(
    context: &Context,
    mut func: Function,
    unread: &FxHashSet<FieldId>,
    declined: &mut Vec<Decline>,
) -> Option<Function> {
    let writes = removable_writes(context.program, &func, unread, declined);
    if writes.is_empty() {
        return None;
    }
    let is_asked = |inst: Inst, index| index == 1 && matches!(func[inst].op, Op::InstancePut(_));
    let facts = Facts::on_paths(context.null_checks(), &func, &Cfg::of(&func), is_asked);
    let may_throw = |&it: &Inst| func.args(it).len() > 1 && !facts.operand(it, 1).is_never_null();
    let (checks, gone): (Vec<Inst>, Vec<Inst>) = writes.into_iter().partition(may_throw);
    for write in checks {
        let op = Op::Invoke(Dispatch::Virtual, context.program.get_class());
        func.replace_inst(write, op, &[func.args(write)[1]], None);
    }
    func.remove_insts(gone);
    Some(func)
}

fn removable_writes(
    program: &Program<'_>,
    func: &Function,
    unread: &FxHashSet<FieldId>,
    declined: &mut Vec<Decline>,
) -> Vec<Inst> {
    let (host, definitions) = (program.names.method(func.method).class, func.definitions());
    let verdict = |inst: Inst, field: FieldId| {
        let (op, value) = (func[inst].op, func.args(inst)[0]);
        let is_constant = func.bits(value).is_some()
            || definitions[value].is_some_and(|it| gives_lasting_object(program, func[it].op));
        if func.kind(value) == Kind::Ref && !is_constant {
            return Err(Decline::KeepsAlive);
        }
        let owner = program.resolve_field(field).map(|it| it.owner);
        let owner = owner.filter(|_| func.always_links(program, host, op));
        let owner = owner.ok_or(Decline::MayThrow)?;
        let is_silent = matches!(op, Op::InstancePut(_))
            || program.initialization_is_unobservable(owner, host, !func.has_receiver);
        if is_silent { Ok(inst) } else { Err(Decline::MayInitialize) }
    };
    let verdicts = func.insts().filter_map(|inst| match func[inst].op {
        Op::InstancePut(field) | Op::StaticPut(field) if unread.contains(&field) => {
            Some(verdict(inst, field))
        }
        _ => None,
    });
    verdicts.filter_map(|it| it.map_err(|reason| declined.push(reason)).ok()).collect()
}

fn gives_lasting_object(program: &Program<'_>, op: Op) -> bool {
    let is_constant = |field| program.has(Item::Field(field), Traits::CONSTANT);
    match op {
        Op::StaticGet(field) => program.resolve_field(field).is_some_and(|it| is_constant(it.id)),
        op => matches!(op, Op::ConstString(_)),
    }
}

fn remove_empty_initializers(program: &mut Program<'_>) -> usize {
    let is_empty = |method: &&Method<'_>| {
        let returns = |code: &Code<'_>| {
            code.units() == 1
                && code.decode().is_ok_and(|it| it.insns[0].action() == Action::ReturnVoid)
        };
        program.names.method(method.id).name == StringId::CLINIT
            && method.code.as_ref().is_some_and(returns)
            && !program.keep_flags(Item::Method(method.id)).contains(KeepFlags::EXISTENCE)
    };
    let methods = program.methods();
    let (mut changes, mut count) = (Changes::default(), 0);
    for method in methods.filter(is_empty) {
        changes.remove(Item::Method(method.id));
        count += 1;
    }
    program.rewrite(changes).expect("no pin holds these methods");
    count
}
