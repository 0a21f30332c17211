//! Makes the code of a constructor fit to stand in another method.

use super::Inliner;
use super::fences::finals;
use crate::analysis::lifting;
use crate::dex::{Dispatch, MethodId, TypeId};
use crate::ir::{Cfg, Function, Inst, Op};
use crate::transform::Decline;

/// How many constructors of a chain are looked into, and how many subclasses for a finalizer.
const MAX_DEPTH: usize = 6;
const MAX_DESCENDANTS: usize = 64;

impl Inliner<'_, '_, '_> {
    pub(super) fn prepare_constructor(&self, callee: &mut Function) -> Result<(), Decline> {
        let (context, names) = (self.context, &self.context.program.names);
        let class = context.definitions.class(names.method(callee.method).class);
        let fence = self.fences.and_then(|it| it.of(callee.method));
        if fence.is_none() && !self.is_trial && class.is_none_or(|it| finals(it).next().is_some()) {
            return Err(Decline::FinalFields);
        }
        self.initialize_first(callee)?;
        fence.into_iter().for_each(|fence| end_in_fence(callee, fence));
        Ok(())
    }

    /// Outside a constructor, no field may be written before the object is initialized.
    fn initialize_first(&self, callee: &mut Function) -> Result<(), Decline> {
        let names = &self.context.program.names;
        let (this, cfg) = (callee.params[0], Cfg::of(callee));
        let in_order = cfg.order().iter().flat_map(|&block| &callee[block].insts).copied();
        let uses: Vec<Inst> = in_order.filter(|&it| callee.args(it).contains(&this)).collect();
        let is_chained =
            |&it: &Inst| callee[it].op.is_constructor_call(names) && callee.args(it)[0] == this;
        let mut places = (0..uses.len()).filter(|&place| is_chained(&uses[place]));
        let (Some(place), None) = (places.next(), places.next()) else {
            return Err(Decline::OddCode);
        };
        let (early, chained) = (&uses[..place], uses[place]);
        let op @ Op::Invoke(_, above) = callee[chained].op else { return Err(Decline::OddCode) };
        if early.is_empty() {
            return Ok(());
        }
        // `Object`'s constructor does nothing, so it may as well come first.
        if names.method(above).class == TypeId::OBJECT {
            let (first, entry) = (callee.add_inst(op, &[this], None), callee.entry);
            callee[first].position = callee[chained].position;
            callee[entry].insts.insert(0, first);
            callee.remove_insts(vec![chained]);
            return Ok(());
        }
        let block = callee.placed_insts().find(|it| it.1 == chained).expect("it is placed").0;
        let can_wait =
            |&store: &Inst| is_store_to(callee, store) && callee[block].insts.contains(&store);
        let may_follow = early.iter().all(can_wait)
            && callee[block].handlers.is_empty()
            && !self.may_be_finalized(names.method(callee.method).class)
            && self.only_fills_in(above, 0);
        if !may_follow {
            return Err(Decline::OddCode);
        }
        callee[block].insts.retain(|inst| !early.contains(inst));
        early.iter().rev().for_each(|&store| callee.insert_after(block, chained, store));
        Ok(())
    }

    /// A finalizer sees the object even if a constructor throws.
    fn may_be_finalized(&self, class: TypeId) -> bool {
        let definitions = &self.context.definitions;
        let below =
            definitions.class(class).and_then(|it| definitions.descendants(it, MAX_DESCENDANTS));
        below.is_none_or(|all| all.iter().any(|it| definitions.has_finalizer(it.ty)))
    }

    /// Whether a constructor does nothing with its object but write the fields that it knows of.
    fn only_fills_in(&self, constructor: MethodId, depth: usize) -> bool {
        let (program, definitions) = (self.context.program, &self.context.definitions);
        let method = definitions.method(constructor).filter(|_| depth < MAX_DEPTH);
        let Some(func) = method.and_then(|it| lifting::lift(program, it)) else {
            return program.is_inert_constructor(constructor);
        };
        let this = func.params[0];
        let is_harmless = |inst: Inst| match (func[inst].op, func.args(inst)) {
            (op @ Op::Invoke(_, above), [_, rest @ ..])
                if op.is_constructor_call(&program.names) =>
            {
                !rest.contains(&this) && self.only_fills_in(above, depth + 1)
            }
            _ => is_store_to(&func, inst),
        };
        func.phis().all(|phi| phi.inputs.iter().all(|input| input.1 != this))
            && func.insts().filter(|&inst| func.args(inst).contains(&this)).all(is_harmless)
    }
}

/// Whether the instruction writes something else to a field of the receiver.
fn is_store_to(func: &Function, inst: Inst) -> bool {
    let this = func.params[0];
    matches!((func[inst].op, func.args(inst)), (Op::InstancePut(_), &[value, object]) if object == this && value != this)
}

pub(super) fn end_in_fence(func: &mut Function, fence: MethodId) {
    let (call, position) = (Op::Invoke(Dispatch::Static, fence), func.any_position());
    for block in Vec::from_iter(func.blocks()) {
        let end = func.terminator(block);
        let last = func[block].insts.iter().nth_back(1).map(|&inst| func[inst].op);
        if func[end].op == Op::Return && last != Some(call) {
            let inst = func.add_inst(call, &[], None);
            func[inst].position = position;
            func.insert_before(block, end, inst);
        }
    }
}
