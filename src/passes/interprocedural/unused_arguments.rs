//! Removes the parameters that a method never reads, and a result that no caller does.
//!
//! ```text
//! int draw(int x, boolean debug) { move(x); return 0 }    =>    void draw(int x) { move(x) }
//! draw(1, false)                                                draw(1)
//! ```
//!
//! Methods that override one another form a *family*, and change together or not at all. A method
//! keeps its name, so its frames stay what they were. The callers are cleaned up, which removes
//! whatever only computed the argument.
//!
//! It declines a family with a pinned or native member, one whose new signature is taken, and one
//! that would save less than a new prototype costs, or too little to [repay](Plan::repays) the work.

use indexmap::IndexMap;
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::analysis::calls::CallGraph;
use crate::analysis::{lifting, size};
use crate::dex::{
    Access, Action, Code, Method, MethodId, MethodRef, Names, Proto, ProtoId, Reg, TypeId,
};
use crate::ir::{Function, Kind, Op};
use crate::program::{Changes, Item, KeepFlags, Program, Signature};
use crate::transform::restructure::{Proposal, restructure};
use crate::transform::schedule::units;
use crate::transform::{Context, Decline, PassStats, Plan, ProgramPass, contain};

pub static PASS: ProgramPass = ProgramPass {
    name: "unused-arguments",
    summary: "removes parameters and results that nothing reads",
    run,
};

#[derive(Clone)]
struct Family {
    members: Vec<MethodId>,
    /// The members and their callers.
    users: Vec<MethodId>,
    /// For each declared parameter.
    is_needed: Vec<bool>,
    drops_result: bool,
}

fn run(program: &mut Program<'_>, plan: &Plan, stats: &mut PassStats) {
    if program.world().is_none() {
        return;
    }
    let context = Context::new(program, plan);
    let graph = CallGraph::new(&context.definitions, |_| true);
    let read_results = read_results(&context, &graph);
    let mut protos = FxHashMap::<&Proto, usize>::default();
    for method in context.definitions.classes.iter().flat_map(|class| &class.methods) {
        *protos.entry(program.names.proto(proto_of(program, method.id))).or_default() += 1;
    }
    let judge = |members: Vec<&Method<'_>>| {
        let family = Family::of(&context, &graph, &read_results, &members)?;
        let users = family.users.iter().filter_map(|&it| context.definitions.method(it));
        let gain = usize::try_from(family.gain(&context, &graph, &protos)).unwrap_or(0);
        let pays = gain > 0 && plan.repays(gain, users.map(units).sum());
        Some((Item::Method(members[0].id), pays.then_some(family).ok_or(Decline::NoGain)))
    };
    let verdicts: Vec<_> =
        context.definitions.families().into_par_iter().filter_map(judge).collect();
    let families = verdicts.into_iter().filter_map(|(item, it)| stats.admit(item, it)).collect();
    drop(context);
    restructure(program, plan, stats, families, |program, families| {
        propose(program, plan, families)
    });
}

fn proto_of(program: &Program<'_>, method: MethodId) -> ProtoId {
    program.names.method(method).proto
}

/// The methods whose result some caller uses. It asks the IR, which is what will be edited.
fn read_results(context: &Context, graph: &CallGraph) -> FxHashSet<MethodId> {
    let of_method = |method: &Method<'_>| {
        let Some(func) = lifting::lift(context.program, method) else {
            return graph.callees(method).collect::<Vec<_>>();
        };
        let use_counts = func.use_counts();
        let callees = func.insts().flat_map(|inst| match (func[inst].op, func[inst].result) {
            (Op::Invoke(_, id), Some(result)) if use_counts[result] > 0 => graph.resolved(id),
            _ => &[],
        });
        callees.copied().collect()
    };
    context.methods().into_par_iter().flat_map_iter(of_method).collect()
}

/// Whether the first instruction to name each parameter's register reads it. That spares most methods
/// the lifting, and a wrong yes only leaves a parameter in place.
fn seems_to_read_all(names: &Names<'_>, method: &Method<'_>) -> bool {
    let Some(Ok(body)) = method.code.as_ref().map(Code::decode) else { return false };
    let is_read = |reg: Reg| {
        body.insns.iter().find(|insn| insn.regs.contains(&reg)).is_some_and(|insn| {
            let writes = insn.action().has_result() && insn.action() != Action::CheckCast;
            insn.regs[usize::from(writes)..].contains(&reg)
        })
    };
    let mut reg = body.registers;
    names.proto(names.method(method.id).proto).params.iter().rev().all(|&ty| {
        reg = reg.wrapping_sub(names.storage(ty).map_or(0, |it| it.width().words()));
        is_read(reg)
    })
}

impl Family {
    /// `None` if there is nothing to remove.
    fn of<'p, 'a>(
        context: &Context<'p, 'a>,
        graph: &CallGraph,
        read_results: &FxHashSet<MethodId>,
        members: &[&'p Method<'a>],
    ) -> Option<Family> {
        let (program, names) = (context.program, &context.program.names);
        let is_free = |it: &&Method<'_>| {
            !it.access.contains(Access::NATIVE)
                && !program
                    .keep_flags(Item::Method(it.id))
                    .intersects(KeepFlags::EXISTENCE | KeepFlags::SHAPE | KeepFlags::IDENTITY)
        };
        let proto = names.proto(proto_of(program, members[0].id));
        let drops_result = Kind::of(names, proto.returns).is_some()
            && members.iter().all(|it| !read_results.contains(&it.id));
        if !members.iter().all(is_free) || (proto.params.is_empty() && !drops_result) {
            return None;
        }
        if !drops_result && members.iter().any(|it| seems_to_read_all(names, it)) {
            return None;
        }
        let mut is_needed = vec![false; proto.params.len()];
        for member in members.iter().filter(|it| it.code.is_some()) {
            if !drops_result && !is_needed.contains(&false) {
                return None;
            }
            let func = contain(|| context.view(member)).ok()?;
            let (use_counts, declared) = (func.use_counts(), func.params.len() - is_needed.len());
            for (is_needed, &parameter) in is_needed.iter_mut().zip(&func.params[declared..]) {
                *is_needed |= use_counts[parameter] > 0;
            }
        }
        let members: Vec<MethodId> = members.iter().map(|it| it.id).collect();
        let callers = members.iter().flat_map(|&it| graph.callers(it));
        let mut users: Vec<MethodId> = members.iter().chain(callers).copied().collect();
        users.dedup();
        (drops_result || is_needed.contains(&false)).then_some(Family {
            members,
            users,
            is_needed,
            drops_result,
        })
    }

    /// Guesses one code unit for each argument and result that goes.
    fn gain(
        &self,
        context: &Context,
        graph: &CallGraph,
        protos: &FxHashMap<&Proto, usize>,
    ) -> isize {
        let (program, names) = (context.program, &context.program.names);
        let calls: usize = self.members.iter().map(|&it| graph.callers(it).len()).sum();
        let dropped = self.is_needed.iter().filter(|&&it| !it).count();
        let saved = 2 * (calls * dropped + self.members.len() * usize::from(self.drops_result));
        let old = names.proto(proto_of(program, self.members[0]));
        let returns = if self.drops_result { names.find_type(b"V") } else { Some(old.returns) };
        let is_present = returns.is_some_and(|it| protos.contains_key(&self.proto(old, it)));
        let is_last = protos[old] == self.members.len();
        let users =
            self.users.iter().filter_map(|&it| context.definitions.method(it)?.code.as_ref());
        let lines: usize =
            users.map(|code| size::cost_of_change(code, context.plan.writes_mapping)).sum();
        saved as isize - lines as isize
            + size::proto_bytes(old.params.len()) as isize
                * (isize::from(is_last) - isize::from(!is_present))
    }

    fn proto(&self, old: &Proto, returns: TypeId) -> Proto {
        let params = old.params.iter().zip(&self.is_needed).filter(|it| *it.1);
        Proto { returns, params: params.map(|it| *it.0).collect() }
    }

    /// The places of the operands that stay, among a call's or a function's `count`.
    fn kept(&self, count: usize) -> impl Iterator<Item = usize> {
        let receivers = count - self.is_needed.len();
        (0..count).filter(move |&it| it < receivers || self.is_needed[it - receivers])
    }
}

fn propose<'a>(program: &mut Program<'a>, plan: &Plan, families: &[Family]) -> Proposal<'a> {
    let names = &mut program.names;
    let void = names.intern_descriptor(&b"V"[..]);
    let mut changed = IndexMap::<MethodId, (&Family, MethodId), FxBuildHasher>::default();
    for family in families {
        let old = names.proto(names.method(family.members[0]).proto);
        let proto = names
            .intern_proto(family.proto(old, if family.drops_result { void } else { old.returns }));
        for &member in &family.members {
            changed.insert(
                member,
                (family, names.intern_method(MethodRef { proto, ..names.method(member) })),
            );
        }
    }

    let context = Context::new(program, plan);
    let family_of = |id| {
        let mut resolved = context.definitions.possible_methods(id).into_iter();
        resolved.find_map(|method| Some(changed.get(&method.id)?.0))
    };
    let has_code =
        |&id: &MethodId| context.definitions.method(id).is_some_and(|it| it.code.is_some());
    let users = families.iter().flat_map(|family| &family.users).copied().filter(has_code);
    let bodies = context.edit_all(users, |func| edit(func, family_of));

    let mut changes = Changes::default();
    for (&old, &(family, new)) in &changed {
        let access = context.definitions.method(old).expect("a member is defined").access;
        let count = family.is_needed.len() + usize::from(!access.contains(Access::STATIC));
        let signature = Signature { access, arguments: family.kept(count).collect(), code: None };
        changes.change_method(old, new, Some(signature));
    }
    let affected = families.iter().map(|it| it.users.iter().map(|&id| Item::Method(id)).collect());
    Proposal { changes, bodies, affected: affected.collect() }
}

fn edit<'f>(func: &mut Function, family_of: impl Fn(MethodId) -> Option<&'f Family>) {
    let own = family_of(func.method);
    for inst in func.insts().collect::<Vec<_>>() {
        match func[inst].op {
            op @ Op::Invoke(_, callee) => {
                let Some(family) = family_of(callee) else { continue };
                let args = func.args(inst);
                let args: Vec<_> = family.kept(args.len()).map(|it| args[it]).collect();
                func.replace_inst(
                    inst,
                    op,
                    &args,
                    func[inst].result.filter(|_| !family.drops_result),
                );
            }
            Op::Return if own.is_some_and(|it| it.drops_result) => {
                func.replace_inst(inst, Op::Return, &[], None);
            }
            _ => {}
        }
    }
    if let Some(family) = own {
        func.params = family.kept(func.params.len()).map(|it| func.params[it]).collect();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_parameter_seems_read_only_if_its_register_is_read_before_it_is_written() {
        // The parameters arrive in v29 and v31.
        let reads_all = |code: &str| {
            let body = format!("LA;->f(JI)V | {code}");
            let program = Program::with_code("class LA; { static f(JI)V }", &[&body]);
            seems_to_read_all(&program.names, &program.classes[0].methods[0])
        };
        assert!(reads_all("shl-long v29, v29, v31"));
        assert!(reads_all("sput v31, LA;->i:I | sput-wide v29, LA;->j:J"));
        assert!(!reads_all("sput-wide v29, LA;->j:J"));
        assert!(!reads_all("cmp-long v31, v29, v29 | sput v31, LA;->i:I"));
    }
}
