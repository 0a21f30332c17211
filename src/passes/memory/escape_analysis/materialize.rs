//! Makes a virtual object real, with all that it holds.
//!
//! An instance is made by the trivial constructor that it was given, which has no effect to repeat.
//! That gets the present contents as its arguments, and so can set final and private fields, and
//! ends in its fence. Whatever it leaves different is stored afterwards, if this class may do so.

use smallvec::{SmallVec, smallvec};

use super::flow::Flow;
use super::rewrite::{NewInst, Operand};
use super::state::{Content, Name, Object, State};
use crate::analysis::summaries::Source;
use crate::dex::{Access, Action, Operand as Named, Storage, TypeId};
use crate::ir::{Block, Function, Inst, Kind, Op};
use crate::program::Program;
use crate::transform::Decline;

/// How an object comes to be, and the slots that are not right by then.
struct Recipe {
    op: Op,
    args: SmallVec<[Operand; 3]>,
    pending: Vec<usize>,
}

impl Flow<'_, '_, '_, '_> {
    /// `place` is the instruction that needs the object. Without one, the steps are for an edge.
    pub fn materialize(
        &mut self,
        state: &mut State,
        root: Name,
        place: Option<(Block, Inst)>,
    ) -> Vec<NewInst> {
        let order = state.closure(root);
        let (mut steps, mut closing) = (Vec::new(), Vec::new());
        let is_exposed = !self.is_outside_error_handlers(place);
        for (index, &name) in order.iter().enumerate() {
            let object = state.remove(name);
            // In a cycle, what it holds may not be made yet.
            let is_ready = |slot: usize| {
                object.contents[slot].name().is_none_or(|it| order[..index].contains(&it))
            };
            let stores = self.make(&object, &is_ready, &mut steps);
            let fate = self.outcome.fates.of(object.site);
            fate.materializations += 1;
            match stores {
                None => fate.anchor = Some(Decline::CannotMaterialize),
                Some(_) if is_exposed => fate.anchor = Some(Decline::DifferentHandlers),
                Some(stores) => {
                    for (slot, store) in stores {
                        if is_ready(slot) { steps.push(store) } else { closing.push(store) }
                    }
                }
            }
        }
        steps.append(&mut closing);

        for (value, name) in state.aliases.extract_if(.., |alias| order.contains(&alias.1)) {
            steps.push(NewInst::copy(Operand::Value(value), Operand::Real(name)));
        }
        for holder in &mut state.objects {
            for (slot, content) in holder.contents.iter_mut().enumerate() {
                if let Some(name) = content.name().filter(|it| order.contains(it)) {
                    *content = Content::Varying;
                    let variable = Operand::Slot(holder.name, slot, Kind::Ref);
                    steps.push(NewInst::copy(variable, Operand::Real(name)));
                }
            }
        }
        steps
    }

    /// Adds the steps that make the object, and returns the stores that have to follow.
    fn make(
        &self,
        object: &Object,
        is_ready: &dyn Fn(usize) -> bool,
        steps: &mut Vec<NewInst>,
    ) -> Option<Vec<(usize, NewInst)>> {
        let site = &self.analysis.sites[object.site];
        let (real, position) = (Operand::Real(object.name), self.analysis.func[site.inst].position);
        let slots = 0..site.slots.len();
        let Recipe { op, mut args, pending } = match object.maker? {
            op @ Op::Invoke(..) if !site.is_box => self.constructor(object, op, is_ready)?,
            op @ (Op::Invoke(..) | Op::FilledNewArray(_)) if slots.clone().all(is_ready) => {
                let args = slots.map(|slot| self.content(object, slot)).collect();
                Recipe { op, args, pending: Vec::new() }
            }
            _ => Recipe {
                op: Op::NewArray(site.class),
                args: smallvec![Operand::Constant(Kind::Int, site.slots.len() as i64)],
                pending: slots.filter(|&it| object.contents[it] != Content::Constant(0)).collect(),
            },
        };
        if op.is_constructor_call(&self.analysis.context.program.names) {
            let new = Op::NewInstance(site.class);
            steps.push(NewInst { op: new, args: smallvec![], result: Some(real), position });
            args.insert(0, real);
            steps.push(NewInst { op, args, result: None, position });
        } else {
            steps.push(NewInst { op, args, result: Some(real), position });
        }
        let store = |slot: usize| {
            let mut args = smallvec![self.content(object, slot), real];
            let op = self.store_op(object, slot)?;
            if let Op::ArrayPut(_) = op {
                args.push(Operand::Constant(Kind::Int, slot as i64));
            }
            Some((slot, NewInst { op, args, result: None, position }))
        };
        pending.into_iter().map(store).collect()
    }

    fn constructor(
        &self,
        object: &Object,
        op: Op,
        is_ready: &dyn Fn(usize) -> bool,
    ) -> Option<Recipe> {
        let (context, site) = (self.analysis.context, &self.analysis.sites[object.site]);
        let names = &context.program.names;
        let stores = context.summaries().of_call(self.host(), op, None)?.stores?;
        let params = &names.proto(op.callee(names)?.1).params;
        let mut given: Vec<Option<Operand>> = vec![None; params.len()];
        let mut pending = Vec::new();
        for (slot, &content) in object.contents.iter().enumerate() {
            let source = stores.iter().find(|it| Some(it.0) == site.slots[slot].field);
            let is_right = match source.map_or(Source::Constant(0), |it| it.1) {
                Source::Constant(bits) => content == Content::Constant(bits),
                Source::Operand(index) => {
                    let (ty, arg) = (params[index - 1], &mut given[index - 1]);
                    let can_pass = arg.is_none() && ty == site.slots[slot].ty && is_ready(slot);
                    if can_pass {
                        *arg = Some(self.content(object, slot));
                    }
                    can_pass
                }
            };
            pending.extend((!is_right).then_some(slot));
        }
        let zero = |&ty: &TypeId| Kind::of(names, ty).map(|kind| Operand::Constant(kind, 0));
        let args = given.into_iter().zip(params).map(|(arg, ty)| arg.or(zero(ty)));
        Some(Recipe { op, args: args.collect::<Option<_>>()?, pending })
    }

    /// `None` if this class may not write the slot. A final field would miss its fence.
    fn store_op(&self, object: &Object, slot: usize) -> Option<Op> {
        let (context, slot) = (self.analysis.context, self.analysis.sites[object.site].slots[slot]);
        let storage: Storage = context.program.names.storage(slot.ty)?;
        let Some(field) = slot.field else { return Some(Op::ArrayPut(storage)) };
        let is_final = context.definitions.field(field)?.access.contains(Access::FINAL);
        let links = context.program.always_links(
            self.host(),
            Action::InstancePut(storage),
            &Named::Field(field),
        );
        (links && !is_final).then_some(Op::InstancePut(field))
    }

    fn content(&self, object: &Object, slot: usize) -> Operand {
        let kind = self.kind(&self.analysis.sites[object.site], slot);
        match object.contents[slot] {
            Content::Constant(bits) => Operand::Constant(kind, bits),
            Content::Varying => Operand::Slot(object.name, slot, kind),
            Content::Virtual(name) => Operand::Real(name),
        }
    }

    /// No handler covers the new steps. If they run out of memory or stack, they must not skip a
    /// `finally` or keep a lock. Only an instruction that can throw tells what would cover a place.
    fn is_outside_error_handlers(&self, place: Option<(Block, Inst)>) -> bool {
        let func = self.analysis.func;
        match place.filter(|&(_, inst)| func[inst].op.can_throw() || func[inst].op == Op::Return) {
            Some((block, inst)) => !self.catches_errors_of(block, inst),
            None => !self.analysis.catches_errors,
        }
    }

    pub fn catches_errors_of(&self, block: Block, inst: Inst) -> bool {
        let (func, program) = (self.analysis.func, self.analysis.context.program);
        func.guarded(block) == Some(inst)
            && func[block].handlers.iter().any(|&it| may_catch_errors(program, func, it))
    }

    pub fn host(&self) -> TypeId {
        self.analysis.context.program.names.method(self.analysis.func.method).class
    }
}

pub fn may_catch_errors(program: &Program<'_>, func: &Function, landing: Block) -> bool {
    let exception = program.names.find_type(b"Ljava/lang/Exception;");
    let types = func.caught(landing).zip(exception);
    types.is_none_or(|(caught, exception)| program.is_subtype(caught, exception) != Some(true))
}
