//! Makes the methods static that ignore their receiver, or only hand it on to others that do.

use cranelift_entity::SecondaryMap;
use indexmap::IndexMap;
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::never_null::NeverNull;
use super::{as_static, is_pinned, triggers};
use crate::analysis::size;
use crate::dex::{
    Access, Action, Dispatch, FieldId, Insn, Method, MethodId, Operand, Reference, StringId,
};
use crate::ir::{Function, Inst, Op, Value};
use crate::program::{Changes, Item, Program, Signature};
use crate::transform::restructure::{Proposal, restructure};
use crate::transform::{Context, Decline, PassStats, Plan, contain};

#[derive(Clone)]
struct Candidate {
    method: MethodId,
    /// The methods that have to become static if this one is to.
    needs: Vec<MethodId>,
    /// Itself, and those that call it.
    users: Vec<MethodId>,
    /// In bytes.
    gain: isize,
}

type Candidates = IndexMap<MethodId, Candidate, FxBuildHasher>;

pub fn run(program: &mut Program<'_>, plan: &Plan, stats: &mut PassStats) {
    let context = Context::new(program, plan);
    let mut candidates = find(&context, stats);
    drop_dependents(&mut candidates);
    judge_calls(&context, &mut candidates, stats);
    drop_dependents(&mut candidates);
    drop(context);
    restructure(program, plan, stats, candidates.into_values().collect(), |program, list| {
        let mut candidates = list.drain(..).map(|it: Candidate| (it.method, it)).collect();
        drop_dependents(&mut candidates);
        list.extend(candidates.values().cloned());
        propose(program, plan, &candidates)
    });
}

fn find<'p, 'a>(context: &Context<'p, 'a>, stats: &mut PassStats) -> Candidates {
    let verdict = |method: &'p Method<'a>| {
        if !may_ignore_receiver(context, method) {
            return None;
        }
        if is_pinned(context.program, method) {
            return Some(Err(Decline::Pinned));
        }
        if !context.definitions.stands_alone(method) {
            return Some(Err(Decline::Overrides));
        }
        let needs = receivers_of_this(context, &*contain(|| context.view(method)).ok()?)?;
        Some(Ok(Candidate { method: method.id, needs, users: Vec::new(), gain: 0 }))
    };
    let classes = context.definitions.classes.par_iter();
    let classes = classes.filter(|class| !class.access.contains(Access::INTERFACE));
    let methods = classes.flat_map_iter(|class| &class.methods);
    let verdicts: Vec<_> = methods.filter_map(|it| Some((it.id, verdict(it)?))).collect();
    let found = verdicts.into_iter().filter_map(|(id, it)| stats.admit(Item::Method(id), it));
    found.map(|it| (it.method, it)).collect()
}

/// A cheap test: the register of `this` is nothing but the receiver of the program's methods, until
/// something is loaded into it.
fn may_ignore_receiver(context: &Context<'_, '_>, method: &Method<'_>) -> bool {
    let definitions = &context.definitions;
    if method.access.contains(Access::STATIC) || definitions.selector(method.id).0 == StringId::INIT
    {
        return false;
    }
    let Some(Ok(body)) = method.code.as_ref().map(|code| code.decode()) else { return false };
    let this = body.registers.saturating_sub(body.ins);
    let is_other_use = |insn: &&Insn| match (insn.action(), &insn.operand) {
        (Action::Invoke(dispatch), &Operand::Method(id)) if dispatch.has_receiver() => {
            let is_ours = definitions.class(context.program.names.method(id).class).is_some();
            insn.regs.iter().skip(usize::from(is_ours)).any(|&reg| reg == this)
        }
        _ => insn.regs.contains(&this),
    };
    body.insns.iter().find(is_other_use).is_none_or(|insn| {
        use Action::*;
        let reads_all = matches!(insn.action(), Invoke(_) | Return(_) | MonitorEnter | If(_));
        !reads_all && !insn.regs[1..].contains(&this)
    })
}

/// The methods that are called on `this`, if it has no other use.
fn receivers_of_this(context: &Context<'_, '_>, func: &Function) -> Option<Vec<MethodId>> {
    let this = func.receiver()?;
    let calls = func.insts().filter(|&inst| func.args(inst).first() == Some(&this));
    let callees: Vec<_> = calls.filter_map(|inst| callee(context, func[inst].op)).collect();
    (callees.len() == func.use_counts()[this] as usize).then_some(callees)
}

/// What a call with a receiver resolves to.
fn callee(context: &Context<'_, '_>, op: Op) -> Option<MethodId> {
    let Op::Invoke(dispatch, id) = op else { return None };
    match context.definitions.possible_methods(id)[..] {
        [method] if dispatch.has_receiver() => Some(method.id),
        _ => None,
    }
}

fn drop_dependents(candidates: &mut Candidates) {
    let mut dependents = FxHashMap::<_, Vec<_>>::default();
    let mut missing = Vec::new();
    for candidate in candidates.values() {
        for &needed in &candidate.needs {
            dependents.entry(needed).or_default().push(candidate.method);
            missing.extend((!candidates.contains_key(&needed)).then_some(needed));
        }
    }
    let mut dropped = FxHashSet::default();
    while let Some(method) = missing.pop() {
        dropped.insert(method);
        missing.extend(dependents.remove(&method).into_iter().flatten());
    }
    candidates.retain(|method, _| !dropped.contains(method));
}

/// What one call of a candidate would gain, and the method that has to become static with it.
type Site = Result<(isize, Option<MethodId>), Decline>;

fn judge_calls(context: &Context<'_, '_>, candidates: &mut Candidates, stats: &mut PassStats) {
    let (definitions, never_null) = (&context.definitions, NeverNull::new(context));
    let selectors: FxHashSet<_> = candidates.keys().map(|&id| definitions.selector(id)).collect();
    let users = context.search(|reference, note| {
        if let Reference::Method(_, id) = reference
            && selectors.contains(&definitions.selector(id))
        {
            let callees = definitions.possible_methods(id).into_iter().map(|it| it.id);
            callees.filter(|it| candidates.contains_key(it)).for_each(&mut *note);
        }
    });
    let sites = users.par_iter().map(|(method, callees)| {
        let sites = contain(|| {
            let func = context.view(method)?;
            let caller = Caller::new(context, &never_null, &func);
            let calls = func.insts().flat_map(|inst| {
                let Op::Invoke(_, id) = func[inst].op else { return Vec::new() };
                let found = definitions.possible_methods(id).into_iter();
                let found = found.filter(|it| callees.contains(&it.id));
                found.map(|callee| (callee.id, caller.site(inst, callee.id))).collect()
            });
            Ok(calls.collect::<Vec<_>>())
        });
        sites.unwrap_or_else(|_| callees.iter().map(|&it| (it, Err(Decline::OddCode))).collect())
    });
    let mut reasons = FxHashMap::default();
    for (callee, site) in sites.collect::<Vec<_>>().concat() {
        match site {
            Ok((_, Some(needed))) if !candidates.contains_key(&needed) => {
                reasons.entry(callee).or_insert(Decline::MayInitialize);
            }
            Ok((gain, needed)) => {
                candidates[&callee].gain += gain;
                candidates[&callee].needs.extend(needed);
            }
            Err(reason) => _ = reasons.entry(callee).or_insert(reason),
        }
    }
    for (method, callees) in users {
        let cost = |code| size::cost_of_change(code, context.plan.writes_mapping) as isize;
        for callee in callees {
            candidates[&callee].users.push(method.id);
            candidates[&callee].gain -= method.code.as_ref().map_or(0, cost);
        }
    }
    candidates.retain(|method, candidate| {
        let reason =
            reasons.get(method).copied().or((candidate.gain < 0).then_some(Decline::NoGain));
        reason.map(|why| stats.decline(Item::Method(*method), why)).is_none()
    });
}

/// Knows where the receivers of a function's calls come from.
struct Caller<'c, 'p, 'a> {
    context: &'c Context<'p, 'a>,
    never_null: &'c NeverNull<'c, 'p, 'a>,
    func: &'c Function,
    definitions: SecondaryMap<Value, Option<Inst>>,
    use_counts: SecondaryMap<Value, u32>,
}

impl<'c, 'p, 'a> Caller<'c, 'p, 'a> {
    fn new(
        context: &'c Context<'p, 'a>,
        never_null: &'c NeverNull<'c, 'p, 'a>,
        func: &'c Function,
    ) -> Self {
        Caller {
            context,
            never_null,
            func,
            definitions: func.definitions(),
            use_counts: func.use_counts(),
        }
    }

    fn site(&self, call: Inst, callee: MethodId) -> Site {
        let (program, func) = (self.context.program, self.func);
        let [host, owner] = [func.method, callee].map(|it| program.names.method(it).class);
        let Op::Invoke(dispatch, id) = func[call].op else { return Err(Decline::OddCode) };
        let resolved = if dispatch == Dispatch::Super { Dispatch::Virtual } else { dispatch };
        let links = dispatch.has_receiver()
            && program.always_links(host, Action::Invoke(resolved), &Operand::Method(id))
            && (dispatch != Dispatch::Super
                || self.context.definitions.only_target(host, dispatch, id, None).is_some());
        if !links {
            return Err(Decline::Unproven);
        }
        // An instance can escape an initializer that has yet to finish, or to fail.
        let receiver = func.args(call)[0];
        let origin = self.definitions[receiver].map(|it| func[it].op);
        let has_triggered = match origin {
            Some(Op::StaticGet(field)) => {
                program.resolve_field(field).is_some_and(|it| it.owner == owner)
            }
            other => other == Some(Op::NewInstance(owner)),
        };
        let is_silent = has_triggered
            || program.initialization_is_unobservable(owner, host, !func.has_receiver);
        if !is_silent && host != owner {
            return Err(Decline::MayInitialize);
        }
        let may_be_null = self.may_be_null(receiver);
        if may_be_null && self.context.is_hot(func.method) {
            return Err(Decline::Hot);
        }
        let gain = match self.spare_read(receiver) {
            Some((read, _)) if has_triggered && func[read].position == func[call].position => {
                size::ACCESS_BYTES as isize
            }
            _ if may_be_null => -2 * size::CALL_UNITS as isize,
            _ => 0,
        };
        Ok((gain, (!is_silent).then_some(func.method)))
    }

    /// The read that gives a receiver, if all else that it does is initialize a class.
    fn spare_read(&self, receiver: Value) -> Option<(Inst, FieldId)> {
        let read = self.definitions[receiver].filter(|_| self.use_counts[receiver] == 1)?;
        let Op::StaticGet(field) = self.func[read].op else { return None };
        self.never_null.field(field).map(|_| (read, field))
    }

    fn may_be_null(&self, value: Value) -> bool {
        match self.definitions[value].map(|it| self.func[it].op) {
            Some(Op::StaticGet(field)) => self.never_null.field(field).is_none(),
            Some(op) => !op.gives_object(),
            None => self.func.receiver() != Some(value),
        }
    }
}

fn propose<'a>(program: &Program<'a>, plan: &Plan, candidates: &Candidates) -> Proposal<'a> {
    let context = Context::new(program, plan);
    let never_null = NeverNull::new(&context);
    let users = candidates.values().flat_map(|it| &it.users).copied();
    let bodies =
        context.edit_all(users, |func| drop_receivers(&context, &never_null, candidates, func));

    let mut changes = Changes::default();
    for method in candidates.keys().filter_map(|&id| context.definitions.method(id)) {
        let arguments = (1..=program.names.parameter_count(method.id)).collect();
        let signature = Signature { access: as_static(method.access), arguments, code: None };
        changes.change_method(method.id, method.id, Some(signature));
    }
    let affected =
        candidates.values().map(|it| it.users.iter().map(|&id| Item::Method(id)).collect());
    Proposal { changes, bodies, affected: affected.collect() }
}

fn drop_receivers<'p, 'a>(
    context: &Context<'p, 'a>,
    never_null: &NeverNull<'_, 'p, 'a>,
    candidates: &Candidates,
    func: &mut Function,
) {
    let caller = Caller::new(context, never_null, func);
    let (mut calls, mut reads, mut owners) = (Vec::new(), Vec::new(), FxHashMap::default());
    for block in func.blocks() {
        for &inst in &func[block].insts {
            let callee = callee(context, func[inst].op).filter(|it| candidates.contains_key(it));
            let (Some(callee), Op::Invoke(_, id)) = (callee, func[inst].op) else { continue };
            let receiver = func.args(inst)[0];
            calls.push((block, inst, id, caller.may_be_null(receiver)));
            reads.extend(caller.spare_read(receiver));
            owners.insert(
                Op::Invoke(Dispatch::Static, id),
                context.program.names.method(callee).class,
            );
        }
    }
    // A check can split the block, which moves only its last call.
    for (block, call, id, may_be_null) in calls {
        let args = func.args(call).to_vec();
        if may_be_null {
            let check = func.add_inst(
                Op::Invoke(Dispatch::Virtual, context.program.get_class()),
                &args[..1],
                None,
            );
            func.insert_alongside(block, call, check);
        }
        func.replace_inst(call, Op::Invoke(Dispatch::Static, id), &args[1..], func[call].result);
    }
    for (read, field) in reads {
        func.replace_inst(read, Op::InitClass(field), &[], None);
    }
    triggers::drop_repeated(context.program, func, |op| owners.get(&op).copied());
    if candidates.contains_key(&func.method) {
        func.has_receiver = false;
        func.params.remove(0);
    }
}
