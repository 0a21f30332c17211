//! What ART's compiler will make of the output.
//!
//! At install it compiles the methods that the profile calls hot, and copies their short callees into
//! them. Machine code is several times the size of its dex, so a change that brings more code
//! before the compiler soon costs more than it saves in the dex.

use rayon::prelude::*;

use super::{Context, Goal, Plan};
use crate::dex::{BinaryOp, Method, MethodId, Number, Reference};
use crate::ir::{Function, Inst, Op, Value};
use crate::program::{Item, Program, Traits};
use crate::transform::schedule::units;

/// ART inlines no longer method, and hardly optimizes one from the second length on.
const INLINED_BY_ART: usize = 32;
const HUGE_TO_ART: usize = 10_000;

/// Whether a method that grows from `old` to `new` code units passes a limit of ART's compiler.
pub fn slows_compiler(new: usize, old: usize, is_hot: bool) -> bool {
    new > old && (new >= HUGE_TO_ART || (is_hot && old <= INLINED_BY_ART && new > INLINED_BY_ART))
}

/// Marks the methods that only their length keeps out of compiled callers. Under `balanced`, `nop`s
/// hold them over ART's limit, which costs far fewer bytes than the copies would.
pub fn find_long_callees(program: &mut Program<'_>, plan: &Plan) {
    if plan.goal != Goal::Balanced || !program.methods().any(|it| program.is_compiled(it.id)) {
        return;
    }
    let context = Context::new(program, plan);
    let callees = |caller: &Method<'_>| {
        let host = program.names.method(caller.id).class;
        let target = |reference: &Reference| match *reference {
            Reference::Method(dispatch, id) => {
                context.definitions.only_target(host, dispatch, id, None)
            }
            _ => None,
        };
        let references = caller.code.iter().flat_map(|code| code.references());
        let long = references.filter_map(target).filter(|it| units(it) > INLINED_BY_ART);
        long.map(|it| Item::Method(it.id)).collect::<Vec<_>>()
    };
    let compiled = context.methods().into_par_iter().filter(|it| program.is_compiled(it.id));
    let found: Vec<Item> = compiled.flat_map_iter(callees).collect();
    drop(context);
    program.add_traits(found, Traits::STAYS_LONG);
}

impl Context<'_, '_> {
    /// Whether inlining would have cold code compiled that is not now. Only `balanced` minds.
    pub fn compiles_cold_code(&self, caller: MethodId, callee: &Method<'_>) -> bool {
        self.plan.goal == Goal::Balanced
            && self.program.is_compiled(caller)
            && !self.program.is_compiled(callee.id)
            && units(callee) > INLINED_BY_ART
    }

    /// The code units that a method's new code takes at least.
    pub(super) fn least_units(&self, method: MethodId) -> usize {
        let stays_long = self.program.has(Item::Method(method), Traits::STAYS_LONG);
        if stays_long { INLINED_BY_ART + 1 } else { 0 }
    }

    /// Whether ART makes quicker code of the instruction as long as this operand is a constant.
    pub fn folds_operand(&self, func: &Function, inst: Inst, operand: usize) -> bool {
        let host = self.program.names.method(func.method).class;
        match func[inst].op {
            _ if self.plan.goal == Goal::Size => false,
            Op::Binary(BinaryOp::Div | BinaryOp::Rem, Number::Int | Number::Long) => operand == 1,
            Op::Invoke(dispatch, id) => {
                let target = self.definitions.only_target(host, dispatch, id, None);
                let short = target.filter(|it| units(it) <= INLINED_BY_ART);
                short.and_then(|it| self.view(it).ok()).is_some_and(|it| branches_on(&it, operand))
            }
            _ => false,
        }
    }
}

/// Whether a branch tests the parameter, or some of its bits.
fn branches_on(func: &Function, parameter: usize) -> bool {
    let definitions = func.definitions();
    let is_parameter = |value: &Value| *value == func.params[parameter];
    let is_derived = |value: &Value| {
        definitions[*value].is_some_and(|it| {
            matches!(func[it].op, Op::Binary(..)) && func.args(it).iter().any(is_parameter)
        })
    };
    let mut branches = func.insts().filter(|&it| matches!(func[it].op, Op::If(_) | Op::Switch(_)));
    branches.any(|branch| func.args(branch).iter().any(|it| is_parameter(it) || is_derived(it)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::programs::add_bodies;

    /// The code units of `g`, which is long only for its dead code, once that is gone.
    fn units_after_cleaning(goal: Goal, profile: &str) -> usize {
        let plan = Plan { goal, ..crate::testing::full_plan(30) };
        let mut program = Program::with_code("class LA; { static f()V, static g(I)[I }", &[]);
        let dead: Vec<_> = (1..=20).map(|it| format!("v{it}:int = mul-int v0, 100{it}")).collect();
        let caller = ["static LA;->f()V", "b0:", "invoke-static 1, LA;->g(I)[I", "return"];
        let callee =
            ["static LA;->g(I)[I v0", "b0:"].into_iter().chain(dead.iter().map(|it| &**it));
        let end = ["v30:ref = new-array 2, [I", "fill-array-data v30, 4 [7, 8]", "return v30"];
        add_bodies(&mut program, &plan, 1, caller.into_iter().chain(callee).chain(end));
        program.add_profile(&crate::profile::parse(profile.as_bytes()).unwrap());
        find_long_callees(&mut program, &plan);
        let context = Context::new(&program, &plan);
        let mut lifted = context.lift(context.methods()[1]).unwrap();
        context.clean(&mut lifted.func).unwrap();
        context.finish(lifted).unwrap().units()
    }

    #[test]
    fn a_long_callee_of_compiled_code_stays_too_long_for_art_to_inline() {
        assert_eq!(
            units_after_cleaning(Goal::Balanced, "HLA;->f()V"),
            34,
            "the payload is aligned"
        );
        assert_eq!(units_after_cleaning(Goal::Balanced, "SLA;->f()V"), 16);
        assert_eq!(units_after_cleaning(Goal::Size, "HLA;->f()V"), 16);
        assert_eq!(units_after_cleaning(Goal::Speed, "HLA;->f()V"), 16);
    }
}
