//! One method's IR, and what has been found to hold in it.

use std::sync::{Arc, OnceLock};

use cranelift_entity::{EntityRef, SecondaryMap};
use smallvec::SmallVec;

use super::fact::FlowFact;
use crate::analysis::facts::Facts;
use crate::analysis::multimap::Multimap;
use crate::analysis::null_checks::NullCheckMethods;
use crate::dex::{Dispatch, MethodId};
use crate::ir::{Block, Cfg, Function, Inst, Kind, Op, Value};

/// A function, and what its own paths prove.
pub struct Body<'f> {
    pub func: &'f Function,
    /// Reverse postorder, and the place of each block in that.
    pub(super) order: Box<[Block]>,
    pub(super) places: SecondaryMap<Block, u32>,
    /// For each instruction, a bit for each of its first operands that is not null there.
    pub(super) objects: SecondaryMap<Inst, u32>,
    /// The blocks that have to be visited again when a value's fact grows, by their places in the order.
    pub(super) users: Multimap<Value, u32>,
}

impl<'f> Body<'f> {
    fn new(null_checks: NullCheckMethods<'_, '_>, func: &'f Function) -> Body<'f> {
        let cfg = Cfg::search(func);
        // Only what goes on to another method or a field matters. An operand that is dereferenced
        // counts as an object anyway.
        let (definitions, names) =
            (null_checks.definitions, &null_checks.definitions.program.names);
        let passes_on = |op: Op| match op {
            Op::Invoke(dispatch, id) => {
                dispatch == Dispatch::Interface
                    || definitions.class(names.method(id).class).is_some()
            }
            _ => matches!(op, Op::InstancePut(_) | Op::StaticPut(_) | Op::Return),
        };
        let is_asked = |inst: Inst, index: usize| {
            index < u32::BITS as usize
                && func.kind(func.args(inst)[index]) == Kind::Ref
                && func[inst].op.dereferences() != Some(index)
                && passes_on(func[inst].op)
        };
        let facts = Facts::on_paths(null_checks, func, &cfg, is_asked);
        let mut objects = SecondaryMap::new();
        objects.resize(func.size());
        for inst in func.insts() {
            for index in (0..func.args(inst).len()).filter(|&index| is_asked(inst, index)) {
                objects[inst] |= u32::from(facts.operand(inst, index).is_never_null()) << index;
            }
        }
        let mut places = func.block_map(0);
        cfg.order().iter().zip(0..).for_each(|(&block, place)| places[block] = place);
        Body { func, order: cfg.order().into(), places, objects, users: users(func, &cfg) }
    }

    pub(super) fn load_operands(
        &self,
        inst: Inst,
        outcome: &Outcome,
        operands: &mut Vec<FlowFact>,
    ) {
        operands.clear();
        let mut objects = self.objects[inst];
        for &value in self.func.args(inst) {
            let fact = outcome.fact(self.func, value);
            let is_object = objects & 1 == 1 && fact.may_be_null();
            operands.push(if is_object { FlowFact::object(fact.objects()) } else { fact });
            objects >>= 1;
        }
    }
}

/// A block has no need of itself for what it defines before the use.
fn users(func: &Function, cfg: &Cfg) -> Multimap<Value, u32> {
    let (mut pairs, mut last_seen_in) = (Vec::new(), func.value_map(None));
    for (&block, place) in cfg.order().iter().zip(0..) {
        let phis = &func[block].phis;
        let inputs = phis.iter().flat_map(|phi| &phi.inputs).map(|input| input.1);
        pairs.extend(inputs.filter(|&it| func.bits(it).is_none()).map(|it| (it, place)));
        phis.iter().for_each(|phi| last_seen_in[phi.result] = Some(block));
        for &inst in &func[block].insts {
            for &arg in func.args(inst).iter().filter(|&&it| func.bits(it).is_none()) {
                if last_seen_in[arg].replace(block) != Some(block) {
                    pairs.push((arg, place));
                }
            }
            func[inst].result.inspect(|&result| last_seen_in[result] = Some(block));
        }
    }
    pairs.into_iter().collect()
}

/// What holds in every run of one method.
#[derive(Clone)]
pub struct Outcome {
    pub(super) facts: SecondaryMap<Value, FlowFact>,
    pub(super) blocks: SecondaryMap<Block, BlockFlow>,
}

/// How far control gets in a block, and where it goes from there.
#[derive(Clone, Default, PartialEq)]
pub struct BlockFlow {
    pub is_entered: bool,
    /// The instruction that never completes. A `catch` never completes if nothing is thrown to it.
    pub stop: Option<Inst>,
    /// Normal and exceptional.
    pub edges: SmallVec<[Block; 2]>,
}

impl Outcome {
    pub fn fact(&self, func: &Function, value: Value) -> FlowFact {
        func.bits(value).map_or(self.facts[value], |bits| FlowFact::of_bits(func.kind(value), bits))
    }

    pub fn reach(&self, block: Block) -> &BlockFlow {
        &self.blocks[block]
    }
}

/// The IR of each method. One that has code and no IR may do anything with all that it names.
pub type Functions<'f> = SecondaryMap<MethodId, Option<&'f Function>>;

/// A body is made by whichever thread asks for it first, so others can work ahead of the solver.
pub struct Bodies<'f, 'a> {
    pub(super) null_checks: NullCheckMethods<'f, 'a>,
    pub(super) funcs: Functions<'f>,
    bodies: Vec<OnceLock<Box<Body<'f>>>>,
}

impl<'f, 'a> Bodies<'f, 'a> {
    pub fn new(null_checks: NullCheckMethods<'f, 'a>, all: &'f [Arc<Function>]) -> Self {
        let mut funcs = Functions::new();
        all.iter().for_each(|func| funcs[func.method] = Some(func));
        let bodies = funcs.values().map(|_| OnceLock::new()).collect();
        Bodies { null_checks, funcs, bodies }
    }

    pub fn get(&self, method: MethodId) -> Option<&Body<'f>> {
        let func = self.funcs[method]?;
        Some(
            self.bodies[method.index()].get_or_init(|| Box::new(Body::new(self.null_checks, func))),
        )
    }
}
