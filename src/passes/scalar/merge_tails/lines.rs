//! Which instructions need their lines: only those that a stack trace can show.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use crate::analysis::effects::Effects;
use crate::analysis::facts::Facts;
use crate::analysis::java_lang;
use crate::ir::{Cfg, Function, Inst, Value};
use crate::platform::MethodFacts;
use crate::transform::Context;

/// Knows which of some instructions never throw, and run no code that could.
pub struct Lines {
    silent: FxHashSet<Inst>,
}

impl Lines {
    pub fn new(context: &Context, func: &Function, cfg: &Cfg, insts: Vec<Inst>) -> Lines {
        let effects = context.plain_effects(func, cfg);
        // Each with the operands that must not be null.
        let quiet = insts.into_iter().filter_map(|inst| {
            let op = func[inst].op;
            if java_lang::facts(&context.program.names, op).contains(MethodFacts::TOTAL) {
                return Some((
                    inst,
                    op.dereferences().map(|it| func.args(inst)[it]).into_iter().collect(),
                ));
            }
            let inst_effects = effects.inst_effects(inst);
            let may_show = inst_effects.effects.intersects(Effects::THROWS | Effects::INITIALIZES);
            (!may_show).then_some((inst, inst_effects.dereferenced))
        });
        let mut quiet: Vec<(Inst, SmallVec<[Value; 2]>)> = quiet.collect();
        quiet.iter_mut().for_each(|(_, objects)| objects.retain(|it| !effects.is_never_null(*it)));
        let open = quiet.iter().flat_map(|(inst, objects)| objects.iter().map(|&it| (*inst, it)));
        let open: FxHashSet<(Inst, Value)> = open.collect();
        if !open.is_empty() {
            let is_asked = |inst, index| open.contains(&(inst, func.args(inst)[index]));
            let facts = Facts::on_paths(context.null_checks(), func, cfg, is_asked);
            quiet.retain(|(inst, objects)| facts.are_never_null(*inst, objects));
        }
        Lines { silent: quiet.into_iter().map(|(inst, _)| inst).collect() }
    }

    /// Whether one instruction can stand for both without changing any stack trace.
    pub fn can_merge(&self, func: &Function, a: Inst, b: Inst) -> bool {
        func[a].position == func[b].position || self.silent.contains(&a) || self.silent.contains(&b)
    }

    /// Gives `kept` the line that matters, if that is the other's.
    pub fn merge(&mut self, func: &mut Function, kept: Inst, dropped: Inst) {
        if !self.silent.contains(&dropped) && self.silent.remove(&kept) {
            func[kept].position = func[dropped].position;
        }
    }
}
