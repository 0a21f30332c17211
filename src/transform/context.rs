//! What a pass works with: the program, and the way from a method's code to IR and back.
//!
//! ```text
//! code -> lift -> (the pass) -> clean -> finish -> checked code -> Program::set_code
//! ```
//!
//! A context borrows the program, so a whole-program pass goes in phases: it looks and decides in
//! parallel, drops the context, interns names or declares members, and makes another to rewrite.

use std::sync::Arc;

use super::failure::Failure;
use super::{Context, Decline, Goal, Pass, PassStats, Plan};
use crate::analysis::effects_model::EffectsModel;
use crate::analysis::lifting::{self, CheckedIr};
use crate::analysis::null_checks::{NullCheckCache, NullCheckMethods};
use crate::analysis::size;
use crate::analysis::summaries::{Summaries, SummaryCache};
use crate::codegen::{self, CodegenError};
use crate::dex::{Access, Body, Code, Method, MethodId, StringId};
use crate::ir::{self, Cfg, Function, Inst};
use crate::program::{Definitions, Item, KeepFlags, Program};
use crate::typecheck::{self, Assumptions};

/// A method on its way to new code.
#[derive(Clone)]
pub struct LiftedMethod<'p, 'a> {
    pub func: Function,
    /// The flags that the new code is checked under.
    pub access: Access,
    /// `None` for a new method.
    pub old: Option<&'p Code<'a>>,
    /// What the old code needed of a device. The new code may need no more.
    pub assumed: Assumptions<'p>,
}

impl LiftedMethod<'_, '_> {
    /// Whether the old code verifies only if the device's classes extend each other as it expects.
    pub fn relies_on_hierarchy(&self) -> bool {
        self.assumed.is_about_hierarchy()
    }
}

impl<'p, 'a> Context<'p, 'a> {
    pub fn new(program: &'p Program<'a>, plan: &'p Plan) -> Self {
        let caches = || (NullCheckCache::new(&program.names), SummaryCache::new(program));
        let (definitions, (null_check_cache, summaries)) =
            rayon::join(|| Definitions::new(program), caches);
        Context { program, definitions, plan, null_check_cache, summaries }
    }

    pub fn null_checks(&self) -> NullCheckMethods<'_, 'a> {
        NullCheckMethods { definitions: &self.definitions, cache: &self.null_check_cache }
    }

    pub fn summaries(&self) -> Summaries<'_, 'a> {
        Summaries::new(&self.definitions, &self.summaries)
    }

    /// The effects model that looks into callees.
    pub fn effects<'m>(&'m self, func: &'m Function, cfg: &'m Cfg) -> EffectsModel<'m, 'a> {
        EffectsModel::with_summaries(self.summaries(), func, cfg)
    }

    /// As [`Context::effects`] but quicker, if it does not matter what a callee lets escape.
    pub fn plain_effects<'m>(&'m self, func: &'m Function, cfg: &'m Cfg) -> EffectsModel<'m, 'a> {
        EffectsModel::with_summaries(self.summaries().of_effects_only(), func, cfg)
    }

    /// Whether the instruction is a memory fence, past which no store may move.
    pub fn is_fence(&self, func: &Function, inst: Inst) -> bool {
        self.summaries().is_fence(self.program.names.method(func.method).class, func[inst].op)
    }

    /// Every method that has code, in the program's order.
    pub fn methods(&self) -> Vec<&'p Method<'a>> {
        let methods = self.definitions.classes.iter().flat_map(|class| &class.methods);
        methods.filter(|method| method.code.is_some()).collect()
    }

    /// Whether speed comes before size in this method: it gets no new call, and may grow.
    pub fn is_hot(&self, method: MethodId) -> bool {
        match self.plan.goal {
            Goal::Size => false,
            Goal::Balanced => self.program.is_compiled(method),
            Goal::Speed => true,
        }
    }

    /// Whether the method may get slower to save bytes. That takes more than not being hot: a broad
    /// profile has to leave it out, unless it runs only once.
    pub fn is_cold(&self, method: MethodId) -> bool {
        let program = self.program;
        let runs_once = program.names.method(method).name == StringId::CLINIT;
        match self.plan.goal {
            Goal::Size => true,
            Goal::Balanced => {
                program.method_flags(method).is_empty()
                    && (program.has_broad_profile() || runs_once)
            }
            Goal::Speed => false,
        }
    }

    /// Code that fails the type check stays as it is: ART may reject it, and a program can tell.
    pub fn lift(&self, method: &'p Method<'a>) -> Result<LiftedMethod<'p, 'a>, Failure> {
        let CheckedIr { func, assumed, .. } = Arc::unwrap_or_clone(self.checked(method)?);
        let (func, assumed) = (Arc::unwrap_or_clone(func), assumed.about(self.program));
        Ok(LiftedMethod { func, access: method.access, old: method.code.as_ref(), assumed })
    }

    /// The function that [`Context::lift`] would copy, with the same ids.
    pub fn view(&self, method: &Method<'a>) -> Result<Arc<Function>, Failure> {
        Ok(Arc::clone(&self.checked(method)?.func))
    }

    pub(super) fn checked(&self, method: &Method<'a>) -> Result<Arc<CheckedIr>, Failure> {
        let is_kept = self.program.keep_flags(Item::Method(method.id)).contains(KeepFlags::CODE);
        let code = method.code.as_ref().filter(|_| !is_kept).ok_or(Failure::Untouchable)?;
        let mut checked =
            lifting::checked_ir(self.program, method, code).map_err(Failure::Skipped)?;
        if checked.releases_local {
            return Err(Failure::Untouchable);
        }
        if checked.may_lack_casts {
            let func = &mut Arc::make_mut(&mut checked).func;
            codegen::restore_casts(self.program, Arc::make_mut(func));
        }
        self.verify(&checked.func, "lifting")?;
        Ok(checked)
    }

    /// A method that a pass has made, and so has no old code.
    pub fn new_method(&self, func: Function, access: Access) -> LiftedMethod<'p, 'a> {
        let class = self.program.names.method(func.method).class;
        LiftedMethod { func, access, old: None, assumed: Assumptions::none(self.program, class) }
    }

    pub fn run(&self, pass: &Pass, func: &mut Function) -> Result<PassStats, Failure> {
        let mut stats = PassStats::default();
        if self.program.is_excluded(Item::Method(func.method), Some(pass.name)) {
            stats.declined.push(Decline::Excluded);
            return Ok(stats);
        }
        let was_reducible = self.plan.check && Cfg::of(func).is_reducible();
        let inlined = func.inlined_from.len();
        (pass.run)(self, func, &mut stats);
        self.verify(func, pass.name)?;
        // ART optimizes no such loop, and does not inline the method. A callee may have brought one.
        if was_reducible && func.inlined_from.len() == inlined && !Cfg::of(func).is_reducible() {
            return Err(Failure::Reverted(format!("{} has made an irreducible loop", pass.name)));
        }
        Ok(stats)
    }

    /// Tidies up after a change, with those of the local passes that are selected.
    pub fn clean(&self, func: &mut Function) -> Result<(), Failure> {
        self.fold(func)?;
        self.run_selected(self.plan.sweeping, func)
    }

    /// The first half of [`Context::clean`], for a method pass that the second half follows anyway.
    pub fn fold(&self, func: &mut Function) -> Result<(), Failure> {
        self.verify(func, "a whole-program pass")?;
        self.run_selected(self.plan.folding, func)
    }

    fn run_selected(&self, passes: &[&Pass], func: &mut Function) -> Result<(), Failure> {
        let mut selected = passes.iter().filter(|pass| self.plan.runs(pass.name));
        selected.try_for_each(|pass| self.run(pass, func).map(drop))
    }

    /// Generates code, and checks it as it is encoded.
    pub fn finish(&self, lifted: LiftedMethod<'p, 'a>) -> Result<Code<'a>, Failure> {
        let code = self.finish_if(lifted, |_| true)?;
        Ok(code.expect("any code is wanted"))
    }

    /// New code, unless the file would grow by more bytes than these.
    pub fn finish_within(
        &self,
        lifted: LiftedMethod<'p, 'a>,
        growth: isize,
    ) -> Result<Option<Code<'a>>, Failure> {
        let old = lifted.old.ok_or(Failure::Untouchable)?;
        self.finish_if(lifted, |new| size::growth(new, old, self.plan.writes_mapping) <= growth)
    }

    /// As [`Context::finish`], but spares the checks of code that is not wanted.
    pub fn finish_if(
        &self,
        lifted: LiftedMethod<'p, 'a>,
        is_wanted: impl FnOnce(&Code<'a>) -> bool,
    ) -> Result<Option<Code<'a>>, Failure> {
        let LiftedMethod { mut func, access, old, mut assumed } = lifted;
        let (method, inlined_from) = (func.method, std::mem::take(&mut func.inlined_from));
        let resident = lifting::stays_in_memory(self.program).then(|| func.compacted());
        let mut body = self.generate(func)?;
        let assemble = |body: &Body| {
            Code::assemble(body, &self.program.names, method, old)
                .map_err(|error| Failure::Reverted(error.to_string()))
        };
        let mut code = assemble(&body)?;
        // A `nop` may take the place of one that aligned a payload.
        while let missing @ 1.. = self.least_units(method).saturating_sub(code.units()) {
            codegen::pad(&mut body, missing);
            code = assemble(&body)?;
        }
        if !is_wanted(&code) {
            return Ok(None);
        }
        let (encoded, assumptions) =
            self.check(method, access, &code).map_err(Failure::Reverted)?;
        if !traceable_lines(&encoded).eq(traceable_lines(&body)) {
            return Err(Failure::Reverted("the new code shows other lines".into()));
        }
        let inlinees = inlined_from.into_iter().filter_map(|id| self.definitions.method(id));
        inlinees.filter_map(|it| self.assumptions_of(it)).for_each(|theirs| assumed.adopt(theirs));
        if !assumptions.follow_from(&assumed) {
            return Err(Failure::Unproven);
        }
        if let Some(func) = resident {
            let (func, assumed) = (Arc::new(func), assumptions.record());
            let (may_lack_casts, releases_local) = (false, false);
            code.attach_ir(Arc::new(CheckedIr {
                func,
                access,
                assumed,
                may_lack_casts,
                releases_local,
            }));
        }
        Ok(Some(code))
    }

    pub(super) fn assumptions_of(&self, method: &Method<'_>) -> Option<Assumptions<'p>> {
        let code = method.code.as_ref()?;
        if code.has_ir() {
            let checked = lifting::checked_ir(self.program, method, code).ok()?;
            return Some(checked.assumed.clone().about(self.program));
        }
        Some(self.check(method.id, method.access, code).ok()?.1)
    }

    pub fn generate(&self, func: Function) -> Result<Body, Failure> {
        let failure = |error: CodegenError| match error.is_fault() {
            true => Failure::Reverted(error.to_string()),
            false => Failure::Skipped(error.to_string()),
        };
        self.program.work.count_generation();
        codegen::generate(self.program, self.plan.devices, self.plan.favour(), func)
            .map_err(failure)
    }

    pub fn check(
        &self,
        method: MethodId,
        access: Access,
        code: &Code<'_>,
    ) -> Result<(Body, Assumptions<'p>), String> {
        let body = code.decode().map_err(|error| error.to_string())?;
        let assumptions = typecheck::check(self.program, method, access, &body);
        Ok((body, assumptions.map_err(|error| error.reason.to_string())?))
    }

    fn verify(&self, func: &Function, stage: &str) -> Result<(), Failure> {
        if !self.plan.check {
            return Ok(());
        }
        ir::verify(&self.program.names, func)
            .map_err(|error| Failure::Reverted(format!("invalid IR after {stage}: {error}")))
    }
}

fn traceable_lines(body: &Body) -> impl Iterator<Item = u32> {
    body.insns.iter().filter(|insn| insn.action().can_throw()).map(|insn| insn.line)
}
