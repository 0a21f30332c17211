//! Deletes the instances of stateless classes, and moves their methods into their hosts.

use indexmap::IndexMap;
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::uses::{self, Instances, Stateless, is_null_check};
use super::{as_static, is_pinned, triggers};
use crate::analysis::size;
use crate::dex::{
    Access, Class, Condition, Dispatch, FieldRef, Method, MethodId, MethodRef, Names, Proto,
    Reference, StringId, TypeId,
};
use crate::ir::{Function, Op, Value};
use crate::program::{Changes, Item, KeepFlags, Namer, Program, Signature};
use crate::transform::restructure::{Proposal, restructure};
use crate::transform::{Context, Decline, PassStats, Plan};

/// A `new-instance` and the call of its constructor.
const ALLOCATION_BYTES: usize = 10;

struct Candidate {
    found: Stateless,
    fate: Fate,
}

impl Candidate {
    /// The class that has its methods afterwards.
    fn home(&self) -> TypeId {
        if let Fate::MovesInto(host) = self.fate { host } else { self.found.class }
    }
}

/// What becomes of the class.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Fate {
    Stays,
    /// Nothing is left of it.
    Goes,
    MovesInto(TypeId),
}

pub fn run(program: &mut Program<'_>, plan: &Plan, stats: &mut PassStats) {
    let context = Context::new(program, plan);
    let (found, losses): (Vec<_>, Vec<_>) =
        uses::find(&context, stats).into_iter().partition(|it| pays(&context, it));
    losses.iter().for_each(|it| stats.decline(Item::Class(it.class), Decline::NoGain));
    let classes: FxHashSet<_> = found.iter().map(|it| it.class).collect();
    let candidate = |found: Stateless| Candidate { fate: fate(&context, &found, &classes), found };
    let candidates = found.into_par_iter().map(candidate).collect();
    drop(context);

    let Some((done, new)) =
        restructure(program, plan, stats, candidates, |program, all| propose(program, plan, all))
    else {
        return;
    };
    // A field stays only as the trigger of its class's initializer.
    let context = Context::new(program, plan);
    let fields = done.iter().flat_map(|it| &it.found.fields);
    let mut unread: FxHashSet<_> = fields.map(|&field| new.get(field)).collect();
    let users = done.iter().flat_map(|it| &it.found.users);
    let users = users.filter_map(|&it| context.definitions.method(new.get(it)));
    for &reference in users.flat_map(Method::references) {
        if let Reference::Field(_, id) = reference {
            for field in context.definitions.possible_fields(id) {
                unread.remove(&field.id);
            }
        }
    }
    let mut changes = Changes::default();
    unread.into_iter().for_each(|field| changes.remove(Item::Field(field)));
    drop(context);
    program.rewrite(changes).expect("no pin holds these fields");
}

fn pays(context: &Context<'_, '_>, found: &Stateless) -> bool {
    let code = |&id: &MethodId| context.definitions.method(id)?.code.as_ref();
    let constructors = found.constructors.iter().filter_map(code);
    let saved: usize =
        constructors.map(|it| size::removal_bytes(it, context.plan.writes_mapping)).sum();
    let users = found.users.iter().filter_map(code);
    let lines: usize = users.map(|it| size::cost_of_change(it, context.plan.writes_mapping)).sum();
    saved + ALLOCATION_BYTES * found.allocators.len() > lines
}

fn fate(context: &Context<'_, '_>, found: &Stateless, candidates: &FxHashSet<TypeId>) -> Fate {
    let (program, definitions) = (context.program, &context.definitions);
    let class = definitions.class(found.class).expect("a candidate is the program's");
    if !class.fields.is_empty()
        || program.keep_flags(Item::Class(class.ty)).contains(KeepFlags::EXISTENCE)
    {
        return Fate::Stays;
    }
    if class.methods.len() == found.constructors.len() {
        return Fate::Goes;
    }
    let host =
        found.fields.first().and_then(|&it| definitions.class(program.names.field(it).class));
    match host.filter(|host| context.plan.writes_mapping && !candidates.contains(&host.ty)) {
        Some(host) if can_move(context, found, class, host) => Fate::MovesInto(host.ty),
        _ => Fate::Stays,
    }
}

/// Whether the class's methods can be the host's. A call then initializes the host, which does
/// nothing new if every instance has come from there.
fn can_move<'a>(
    context: &Context<'_, 'a>,
    found: &Stateless,
    class: &Class<'a>,
    host: &Class<'a>,
) -> bool {
    let (program, names) = (context.program, &context.program.names);
    let is_initializer = |&id: &MethodId| {
        (names.method(id).class, names.method(id).name) == (host.ty, StringId::CLINIT)
    };
    let takes_instance = |method: &Method<'_>| {
        !method.access.contains(Access::STATIC)
            || names.proto(names.method(method.id).proto).params.contains(&class.ty)
    };
    let is_near = program.share_package(class.ty, host.ty);
    let can_go = |method: &Method<'a>| {
        (takes_instance(method) || method.access.contains(Access::PRIVATE))
            && (is_near || method.access.intersects(Access::PUBLIC | Access::PRIVATE))
            && names.method(method.id).name != StringId::CLINIT
            && !is_pinned(program, method)
            && context.check_portable(method, host.ty).is_ok()
    };
    let mut methods = class.methods.iter().filter(|it| !found.constructors.contains(&it.id));
    // Reflection on a kept host would find the newcomers.
    !program.keep_flags(Item::Class(host.ty)).contains(KeepFlags::SHAPE)
        && !host.access.contains(Access::INTERFACE)
        && context.definitions.module(class.ty) == context.definitions.module(host.ty)
        && found.allocators.iter().all(is_initializer)
        && found.users.iter().all(|&user| program.can_name(names.method(user).class, host.ty))
        && methods.all(can_go)
}

fn propose<'a>(program: &mut Program<'a>, plan: &Plan, candidates: &[Candidate]) -> Proposal<'a> {
    let classes: FxHashSet<_> = candidates.iter().map(|it| it.found.class).collect();
    let context = Context::new(program, plan);
    let users = candidates.iter().flat_map(|it| &it.found.users).copied();
    let homes: FxHashMap<_, _> = candidates.iter().map(|it| (it.found.class, it.home())).collect();
    let bodies = context.edit_all(users, |func| {
        delete_instances(program, func, &classes);
        triggers::drop_repeated(program, func, |op| match op {
            Op::Invoke(Dispatch::Static, id) => homes.get(&program.names.method(id).class).copied(),
            _ => None,
        });
    });
    let mut changes = Changes::default();
    for (id, func) in &bodies {
        let is_empty = |func: &Function| func[func[func.entry].insts[0]].op == Op::Return;
        if program.names.method(*id).name == StringId::CLINIT
            && func.as_ref().is_ok_and(is_empty)
            && !program.keep_flags(Item::Method(*id)).contains(KeepFlags::EXISTENCE)
        {
            changes.remove(Item::Method(*id));
        }
    }

    // Each method that changes, with its flags and its new class.
    let (mut methods, mut namer) = (IndexMap::<_, _, FxBuildHasher>::default(), Namer::default());
    for Candidate { found, fate } in candidates {
        let passers = found.passers.iter().filter_map(|&id| context.definitions.method(id));
        for method in passers {
            methods
                .entry(method.id)
                .or_insert((method.access, program.names.method(method.id).class));
        }
        if let (Fate::MovesInto(host), Some(class)) =
            (*fate, context.definitions.class(found.class))
        {
            let moving = class.methods.iter().filter(|it| !found.constructors.contains(&it.id));
            methods.extend(moving.map(|method| (method.id, (method.access, host))));
        }
    }
    methods.values().for_each(|&(_, home)| namer.survey(&context.definitions, home));
    drop(context);
    for (id, (access, home)) in methods {
        let (wanted, signature) = without_instances(&mut program.names, id, access, &classes);
        let wanted = MethodRef { class: home, ..wanted };
        let may_rename = plan.writes_mapping
            && wanted != program.names.method(id)
            && wanted.name != StringId::INIT
            && !program.keep_flags(Item::Method(id)).contains(KeepFlags::NAME);
        let names = &mut program.names;
        let to = if may_rename { namer.method(names, wanted) } else { names.intern_method(wanted) };
        changes.change_method(id, to, Some(signature));
    }

    let mut affected = Vec::new();
    for Candidate { found, fate } in candidates {
        found.constructors.iter().for_each(|&it| changes.remove(Item::Method(it)));
        if *fate != Fate::Stays {
            changes.remove(Item::Class(found.class));
            for &field in &found.fields {
                // Any type would do, but with this one it hides no field of a superclass.
                let old = program.names.field(field);
                let trigger = FieldRef { ty: old.class, ..old };
                changes.change_field(field, program.names.intern_field(trigger));
            }
        }
        let fields = found.fields.iter().map(|&it| Item::Field(it));
        let methods = found.users.iter().chain(&found.constructors).map(|&it| Item::Method(it));
        affected.push(fields.chain(methods).chain([Item::Class(found.class)]).collect());
    }
    Proposal { changes, bodies, affected }
}

/// The method without any receiver, parameter or result of these classes.
fn without_instances<'a>(
    names: &mut Names<'_>,
    id: MethodId,
    access: Access,
    classes: &FxHashSet<TypeId>,
) -> (MethodRef, Signature<'a>) {
    let method = names.method(id);
    let Proto { returns, params } = names.proto(method.proto).clone();
    let stays = |ty: &TypeId| !classes.contains(ty);
    let receiver = (!access.contains(Access::STATIC)).then_some(&method.class);
    let arguments = receiver.into_iter().chain(&params).enumerate().filter(|it| stays(it.1));
    let signature = Signature {
        access: if receiver.is_none_or(stays) { access } else { as_static(access) },
        arguments: arguments.map(|(place, _)| place).collect(),
        code: None,
    };
    let returns = if stays(&returns) { returns } else { names.intern_descriptor(&b"V"[..]) };
    let params = params.into_iter().filter(stays).collect();
    (MethodRef { proto: names.intern_proto(Proto { returns, params }), ..method }, signature)
}

fn delete_instances(program: &Program<'_>, func: &mut Function, classes: &FxHashSet<TypeId>) {
    let names = &program.names;
    let instances = Instances::new(names, func, |ty| classes.contains(&ty));
    let is_instance = |&value: &Value| instances.class(value).is_some();
    let (host, mut dead) = (names.method(func.method).class, Vec::new());
    func.has_receiver &= !classes.contains(&host);
    func.params.retain(|param| !is_instance(param));
    for block in Vec::from_iter(func.blocks()) {
        func[block].phis.retain(|phi| !is_instance(&phi.result));
        for inst in func[block].insts.clone() {
            let (op, result) = (func[inst].op, func[inst].result);
            let gives_instance = result.as_ref().is_some_and(is_instance);
            if !gives_instance && !func.args(inst).iter().any(is_instance) {
                continue;
            }
            let starts_with_instance = func.args(inst).first().is_some_and(is_instance);
            let others: Vec<_> =
                func.args(inst).iter().copied().filter(|it| !is_instance(it)).collect();
            let op = match op {
                Op::StaticGet(field) if !program.declares(host, field) || func.has_receiver => {
                    Op::InitClass(field)
                }
                Op::If(condition) => {
                    let taken = func[block].succs[usize::from(condition == Condition::Eq)];
                    func.replace_terminator(block, Op::Goto, &[], &[taken]);
                    continue;
                }
                Op::Invoke(_, method)
                    if starts_with_instance
                        && (op.is_constructor_call(names) || is_null_check(program, method)) =>
                {
                    dead.push(inst);
                    continue;
                }
                Op::Invoke(_, method) if starts_with_instance => {
                    Op::Invoke(Dispatch::Static, method)
                }
                Op::Invoke(..) | Op::Return => op,
                _ => {
                    dead.push(inst);
                    continue;
                }
            };
            func.replace_inst(inst, op, &others, result.filter(|_| !gives_instance));
        }
    }
    func.remove_insts(dead);
    func.remove_unreachable();
}
