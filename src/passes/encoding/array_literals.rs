//! Makes an array of references with one instruction, where code fills it element by element.
//!
//! ```text
//! v2 = new-array 2, [Ljava/lang/String;
//! aput-object v0, v2, 0                    =>     v2 = filled-new-array v0, v1, [Ljava/lang/String;
//! aput-object v1, v2, 1
//! ```
//!
//! Neither the allocation nor a store can fail, and nothing else uses the array until it is full. All
//! are in one block, so whatever is thrown in between leaves the method, and the array with it.
//!
//! It declines an array that is filled in part, inside a try or around a memory fence, one whose
//! elements would need casts that cost more than the stores, and, for devices before API 24, any but
//! of strings.

use crate::analysis::effects::Effects;
use crate::analysis::effects_model::EffectsModel;
use crate::analysis::size::constant_units;
use crate::dex::{Storage, TypeId, Width};
use crate::ir::{Cfg, Function, Inst, Op, RefType, Value};
use crate::transform::{Context, Decline, Pass, PassStats};

pub static PASS: Pass = Pass {
    name: "array-literals",
    summary: "makes an array with its elements in one instruction",
    run,
};

/// An instruction has room for no more registers.
const MAX_ELEMENTS: usize = 250;
/// How far the stores of one array may lie from its allocation, for each element.
const REACH: usize = 32;

struct Literal {
    allocation: Inst,
    /// In the order of the code.
    stores: Vec<Inst>,
    elements: Vec<Value>,
    /// How many instructions there are from the allocation to the last store.
    reach: usize,
}

fn run(context: &Context, func: &mut Function, stats: &mut PassStats) {
    let has = |wanted: fn(Op) -> bool| func.insts().any(|inst| wanted(func[inst].op));
    if !has(|op| op == Op::ArrayPut(Storage::Object)) || !has(|op| matches!(op, Op::NewArray(_))) {
        return;
    }
    let cfg = Cfg::of(func);
    let effects = EffectsModel::new(context.program, func, &cfg);
    let mut literals = Vec::new();
    for block in func.blocks() {
        let end = func[block].insts.len()
            - 1
            - usize::from(func.guarded(block).is_some() && !func[block].succs.is_empty());
        for start in 0..end {
            let Some(literal) = Literal::at(&effects, &func[block].insts[start..end]) else {
                continue;
            };
            let passed = &func[block].insts[start..][..literal.reach];
            match literal.verdict(context, &effects) {
                Ok(()) if passed.iter().any(|&it| context.is_fence(func, it)) => {
                    stats.declined.push(Decline::Fence);
                }
                Ok(()) => literals.push(literal),
                Err(reason) => stats.declined.push(reason),
            }
        }
    }
    stats.changes += literals.len();
    let mut replaced = Vec::new();
    for Literal { allocation, mut stores, elements, .. } in literals {
        let (Op::NewArray(ty), Some(last)) = (func[allocation].op, stores.pop()) else { continue };
        func.replace_inst(last, Op::FilledNewArray(ty), &elements, func[allocation].result);
        replaced.extend(stores.into_iter().chain([allocation]));
    }
    func.remove_insts(replaced);
}

impl Literal {
    /// The array that the first instruction allocates, if the others fill it before they use it.
    fn at(effects: &EffectsModel<'_, '_>, insts: &[Inst]) -> Option<Literal> {
        let (func, allocation) = (effects.func(), insts[0]);
        let array =
            func[allocation].result.filter(|_| matches!(func[allocation].op, Op::NewArray(_)))?;
        let length =
            usize::try_from(effects.array_length(array)?).ok().filter(|&it| it <= MAX_ELEMENTS)?;
        let uses = insts.iter().take(REACH * length).filter(|&&it| func.args(it).contains(&array));
        let (mut elements, stores) =
            (vec![None; length], Vec::from_iter(uses.take(length).copied()));
        for &store in &stores {
            let (Op::ArrayPut(Storage::Object), &[element, _, index]) =
                (func[store].op, func.args(store))
            else {
                return None;
            };
            *elements.get_mut(usize::try_from(func.bits(index)?).ok()?)? =
                Some(element).filter(|&it| it != array);
        }
        let elements = elements.into_iter().collect::<Option<_>>()?;
        let last = *stores.last()?;
        let reach = insts.iter().position(|&it| it == last)?;
        Some(Literal { allocation, stores, elements, reach })
    }

    fn verdict(&self, context: &Context, effects: &EffectsModel<'_, '_>) -> Result<(), Decline> {
        let may_throw = |&inst: &Inst| effects.of(inst).contains(Effects::THROWS);
        let Op::NewArray(ty) = effects.func()[self.allocation].op else {
            return Err(Decline::OddCode);
        };
        if self.stores.iter().chain([&self.allocation]).any(may_throw) {
            return Err(Decline::MayThrow);
        }
        if ty != TypeId::STRINGS && !context.plan.devices.can_fill_array_with_any_object() {
            return Err(Decline::Unproven);
        }
        let component = context.program.names.component(ty);
        let saved = self.elements.iter().zip(0..).map(|(&element, index)| {
            let needs_cast = matches!(effects.class_of(element), RefType::Class(class)
                if component != Some(class) && component != Some(TypeId::OBJECT));
            constant_units(index, Width::Single, 0) + if needs_cast { 0 } else { 2 }
        });
        // The literal is one unit longer than the allocation, and a small index is often at hand.
        if saved.sum::<u32>() > 2 { Ok(()) } else { Err(Decline::NoGain) }
    }
}
