//! Changes declarations and code together, and takes back whatever fails a check afterwards.
//!
//! Code for a method that moves, or that calls one with a new signature, can be generated and
//! checked only against the program as it will be. So a pass edits IR that still has the old ids,
//! and proposes it along with its [`Changes`]. They are made; the IR is renumbered, cleaned and
//! generated; and all other code that they touch is checked again. If anything objects, the program
//! is restored, and the pass proposes again without the candidates that affect it.

use indexmap::{IndexMap, IndexSet};
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::retry::retry;
use super::schedule::largest_first;
use super::{Context, Decline, Failure, LiftedMethod, PassStats, Plan, contain};
use crate::dex::{Code, Method, MethodId, Renumbering};
use crate::ir::Function;
use crate::program::{Changes, Item, Program, Refusal};
use crate::typecheck::{Assumptions, UnprovenAssumptions};

/// Each round costs a walk of the whole program.
const MAX_ROUNDS: usize = 4;

#[derive(Default)]
pub struct Proposal<'a> {
    pub changes: Changes<'a>,
    /// From [`Context::edit_all`].
    pub bodies: Bodies,
    /// For each candidate: what it changes, and each method whose code names any of that.
    pub affected: Vec<Vec<Item>>,
}

pub type Bodies = Vec<(MethodId, Result<Function, Failure>)>;

/// Gives the candidates that went through, and the new ids. `propose` may strike candidates out.
pub fn restructure<'a, Candidate>(
    program: &mut Program<'a>,
    plan: &Plan,
    stats: &mut PassStats,
    mut candidates: Vec<Candidate>,
    propose: impl Fn(&mut Program<'a>, &mut Vec<Candidate>) -> Proposal<'a>,
) -> Option<(Vec<Candidate>, Renumbering)> {
    let new = retry(MAX_ROUNDS, |_| {
        if candidates.is_empty() {
            return Err(Vec::new());
        }
        let Proposal { changes, bodies, affected } = propose(program, &mut candidates);
        attempt(program, plan, changes, bodies, &affected).map_err(|objections| {
            let mut reasons = FxHashMap::default();
            for (item, reason) in objections.into_iter().map(|it| it.explain(stats)) {
                reasons.entry(item).or_insert(reason);
            }
            let blame = |items: &Vec<Item>| items.iter().find_map(|it| reasons.get_key_value(it));
            let verdicts: Vec<_> = affected.iter().map(blame).collect();
            let mut are_blamed = verdicts.iter().map(Option::is_some);
            candidates.retain(|_| are_blamed.next() != Some(true));
            let blamed = verdicts.into_iter().flatten();
            blamed.inspect(|it| stats.decline(*it.0, *it.1)).map(|it| *it.0).collect()
        })
    });
    match new {
        Some(_) => stats.changes += candidates.len(),
        None => stats.declined.extend(candidates.iter().map(|_| Decline::Unproven)),
    }
    Some(candidates).zip(new)
}

enum Objection {
    Rewriter(Refusal),
    Code(MethodId, Failure),
}

impl Objection {
    /// Also reports code that fails a check, which is a fault of ours.
    fn explain(self, stats: &mut PassStats) -> (Item, Decline) {
        match self {
            Objection::Rewriter(refusal) => {
                let reason = match refusal {
                    Refusal::Pinned(_) => Decline::Pinned,
                    Refusal::Collision(_) => Decline::NameTaken,
                    Refusal::Overrides(_) => Decline::Overrides,
                    Refusal::Inaccessible(_) => Decline::Inaccessible,
                    _ => Decline::OddCode,
                };
                (refusal.item(), reason)
            }
            Objection::Code(method, Failure::Untouchable | Failure::Skipped(_)) => {
                (Item::Method(method), Decline::OddCode)
            }
            Objection::Code(method, failure) => {
                if let Failure::Reverted(why) = failure {
                    stats.reverted.push((method, why));
                }
                (Item::Method(method), Decline::Unproven)
            }
        }
    }
}

/// A method that the changes touch, as it was before them.
struct Touched<'a> {
    id: MethodId,
    /// `None` for a method that the changes add.
    old: Option<Code<'a>>,
    unproven: UnprovenAssumptions,
    body: Option<Function>,
}

fn attempt<'a>(
    program: &mut Program<'a>,
    plan: &Plan,
    mut changes: Changes<'a>,
    bodies: Bodies,
    affected: &[Vec<Item>],
) -> Result<Renumbering, Vec<Objection>> {
    let mut methods = IndexMap::<_, _, FxBuildHasher>::default();
    for &item in affected.iter().flatten() {
        if let Item::Method(id) = item {
            methods.insert(id, None);
        }
    }
    methods.extend(bodies.into_iter().map(|(id, body)| (id, Some(body))));
    methods.retain(|&id, _| !changes.removes(&program.names, Item::Method(id)));
    let context = Context::new(program, plan);
    let touched = Vec::from_iter(methods).into_par_iter().filter_map(|(id, body)| {
        let Some(method) = context.definitions.method(id) else {
            let added = |body| Touched {
                id,
                old: None,
                unproven: UnprovenAssumptions::default(),
                body: Some(body),
            };
            return Some((id, body?.map(added)));
        };
        let old = Some(method.code.clone()?);
        let touched = || {
            Ok(Touched { id, old, unproven: context.unproven(method)?, body: body.transpose()? })
        };
        Some((id, contain(touched)))
    });
    let touched = all_or_objections(touched.collect())?;
    drop(context);

    touched.iter().filter(|it| it.1.body.is_some()).for_each(|it| changes.withhold_code(it.0));
    let checkpoint = program.checkpoint();
    let new = program
        .rewrite(changes)
        .map_err(|refusals| Vec::from_iter(refusals.into_iter().map(Objection::Rewriter)))?;
    let context = Context::new(program, plan);
    let finished = all_or_objections(largest_first(
        touched,
        |(_, it)| it.body.as_ref().map_or(0, Function::size),
        |(id, it)| (id, contain(|| finish(&context, &new, it))),
    ));
    drop(context);
    match finished {
        Ok(finished) => {
            let code = finished.into_iter().filter_map(|(id, code)| Some((new.get(id), code?)));
            rayon::join(|| program.set_code(code.collect()), || drop(checkpoint));
            Ok(new)
        }
        Err(objections) => {
            program.restore(checkpoint);
            Err(objections)
        }
    }
}

/// The method's new code, or `None` if it keeps its instructions.
fn finish<'a>(
    context: &Context<'_, 'a>,
    new: &Renumbering,
    touched: Touched<'a>,
) -> Result<Option<Code<'a>>, Failure> {
    let (program, names) = (context.program, &context.program.names);
    let method = context.definitions.method(new.get(touched.id)).ok_or(Failure::Untouchable)?;
    let class = names.method(method.id).class;
    let mut assumed = Assumptions::none(program, class);
    if class == new.get(names.method(touched.id).class) {
        assumed.allow(&touched.unproven, new);
    }
    let Some(mut func) = touched.body else {
        let code = method.code.as_ref().ok_or(Failure::Untouchable)?;
        let (_, assumptions) =
            context.check(method.id, method.access, code).or(Err(Failure::Unproven))?;
        return if assumptions.follow_from(&assumed) { Ok(None) } else { Err(Failure::Unproven) };
    };
    func.renumber(new);
    context.clean(&mut func)?;
    let code = context.finish(LiftedMethod {
        func,
        access: method.access,
        old: touched.old.as_ref(),
        assumed,
    })?;
    // The rewriter could not see to access in code that it did not have.
    let is_denied = code.references().iter().any(|&it| program.denied(class, it).is_some());
    if is_denied { Err(Failure::Unproven) } else { Ok(Some(code)) }
}

fn all_or_objections<T>(
    results: Vec<(MethodId, Result<T, Failure>)>,
) -> Result<Vec<(MethodId, T)>, Vec<Objection>> {
    let (mut all, mut objections) = (Vec::new(), Vec::new());
    for (method, result) in results {
        match result {
            Ok(value) => all.push((method, value)),
            Err(failure) => objections.push(Objection::Code(method, failure)),
        }
    }
    if objections.is_empty() { Ok(all) } else { Err(objections) }
}

impl<'p, 'a> Context<'p, 'a> {
    /// Lifts and edits each of the methods once, however often it is listed.
    pub fn edit_all(
        &self,
        methods: impl Iterator<Item = MethodId>,
        edit: impl Fn(&mut Function) + Sync,
    ) -> Bodies {
        let methods: IndexSet<_, FxBuildHasher> = methods.collect();
        let edited = |id| {
            let method = self.definitions.method(id).ok_or(Failure::Untouchable)?;
            let mut func = self.lift(method)?.func;
            edit(&mut func);
            Ok(func)
        };
        Vec::from_iter(methods).into_par_iter().map(|id| (id, contain(|| edited(id)))).collect()
    }

    fn unproven(&self, method: &Method<'a>) -> Result<UnprovenAssumptions, Failure> {
        Ok(self.assumptions_of(method).ok_or(Failure::Untouchable)?.into_unproven())
    }
}
