//! A copy of a function in which a value has a new name wherever more is known of it: on the edges
//! of a branch, after a cast, and after a use that would have thrown on null.

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::analysis::guards::Guards;
use crate::dex::Comparison;
use crate::ir::{
    Block, Cfg, Function, Inst, Op, SigmaEdge, Substitution, Value, place_sigmas, update_ssa,
};

pub struct Paths {
    pub func: Function,
    pub cfg: Cfg,
    /// The name that each value of the original has at its definition.
    pub first_names: SecondaryMap<Value, Option<Value>>,
    /// For each block whose phis are sigma nodes, the branch before it.
    pub branches: SecondaryMap<Block, Option<Block>>,
    /// For a branch on the result of `instance-of` or `cmp-long`, that instruction.
    pub tests: SecondaryMap<Block, Option<Inst>>,
    /// The copies that follow a use which throws on null.
    pub dereferences: FxHashSet<Inst>,
    origins: SecondaryMap<Value, Option<Value>>,
    split_edges: FxHashMap<(Block, Block), Block>,
}

impl Paths {
    /// `None` if no path says anything of the subjects.
    pub fn new(
        guards: Guards,
        original: &Function,
        cfg: &Cfg,
        subjects: Vec<Value>,
    ) -> Option<Paths> {
        let definitions = original.definitions();
        let mut roots = cast_roots(original, cfg);
        let is_followed = followed(original, &definitions, &mut roots, subjects)?;

        // A cast becomes another definition of its operand, so that each learns from the other.
        let mut func = original.clone();
        let mut dereferences = FxHashSet::default();
        let mut last_dereferenced_in = original.value_map(None);
        let mut tests = SecondaryMap::new();
        for &block in cfg.order() {
            for &inst in &original[block].insts {
                let (op, args) = (original[inst].op, original.args(inst));
                if matches!(op, Op::CheckCast(_)) && original.bits(args[0]).is_none() {
                    func[inst].result = Some(roots.resolve(args[0]));
                }
                let object = guards.proves_object(op).map(|index| roots.resolve(args[index]));
                let may_be_null = |&it: &Value| {
                    original.receiver() != Some(it)
                        && !definitions[it].is_some_and(|inst| original[inst].op.gives_object())
                };
                if let Some(object) = object.filter(|&it| is_followed[it]).filter(may_be_null)
                    && last_dereferenced_in[object].replace(block) != Some(block)
                {
                    let copy = func.add_inst(Op::Copy, &[object], Some(object));
                    func.insert_after(block, inst, copy);
                    dereferences.insert(copy);
                }
            }
            tests[block] = test_behind(original, &definitions, block);
        }
        let edges = place_sigmas(&mut func, cfg, |block| {
            let insts = tests[block].into_iter().chain([original.exit(block)]);
            let operands = insts.flat_map(|inst| original.args(inst));
            operands.map(|&it| roots.resolve(it)).filter(|&it| is_followed[it]).collect()
        });
        roots.apply(&mut func);
        let cfg = Cfg::of(&func);
        let origins = update_ssa(&mut func, &cfg);

        let (mut branches, mut split_edges) = (func.block_map(None), FxHashMap::default());
        for SigmaEdge { branch, target, block } in edges {
            branches[block] = Some(branch);
            split_edges.extend((block != target).then_some(((branch, target), block)));
        }
        let first_names = first_names(original, &func);
        Some(Paths { func, cfg, first_names, branches, tests, dereferences, origins, split_edges })
    }

    /// Whether two names are of the same value of the original.
    pub fn are_same(&self, a: Value, b: Value) -> bool {
        self.origins[a].unwrap_or(a) == self.origins[b].unwrap_or(b)
    }

    /// The block from which an edge of the original enters its target now.
    pub fn edge_source(&self, pred: Block, block: Block) -> Block {
        self.split_edges.get(&(pred, block)).copied().unwrap_or(pred)
    }
}

/// Leads from the result of each cast to the value that is no cast's result.
fn cast_roots(func: &Function, cfg: &Cfg) -> Substitution {
    let mut roots = Substitution::default();
    for &inst in cfg.order().iter().flat_map(|&block| &func[block].insts) {
        if let (Op::CheckCast(_), Some(result)) = (func[inst].op, func[inst].result)
            && func.bits(func.args(inst)[0]).is_none()
        {
            roots.insert(result, func.args(inst)[0]);
        }
    }
    roots
}

/// The subjects and what they are computed from, as far as they have a second use to learn from.
fn followed(
    func: &Function,
    definitions: &SecondaryMap<Value, Option<Inst>>,
    roots: &mut Substitution,
    mut work: Vec<Value>,
) -> Option<SecondaryMap<Value, bool>> {
    let mut phis = func.value_map(None);
    func.phis().for_each(|phi| phis[phi.result] = Some(phi));
    let use_counts = func.use_counts();
    let (mut is_seen, mut is_followed) = (func.value_map(false), func.value_map(false));
    let mut has_any = false;
    while let Some(value) = work.pop() {
        if func.bits(value).is_some() || std::mem::replace(&mut is_seen[value], true) {
            continue;
        }
        if use_counts[value] > 1 {
            (is_followed[roots.resolve(value)], has_any) = (true, true);
        }
        work.extend(phis[value].iter().flat_map(|phi| &phi.inputs).map(|input| input.1));
        let passes_facts_on = |&inst: &Inst| {
            use Op::*;
            matches!(
                func[inst].op,
                Copy | CheckCast(_) | InstanceOf(_) | Compare(_) | Unary(_) | Binary(..)
            )
        };
        work.extend(definitions[value].filter(passes_facts_on).map_or(&[][..], |it| func.args(it)));
    }
    has_any.then_some(is_followed)
}

/// The `instance-of` or `cmp-long` whose result the block's `if` compares with zero.
fn test_behind(
    func: &Function,
    definitions: &SecondaryMap<Value, Option<Inst>>,
    block: Block,
) -> Option<Inst> {
    let exit = func.exit(block);
    let (Op::If(_), &[result, zero]) = (func[exit].op, func.args(exit)) else { return None };
    let is_test =
        |&inst: &Inst| matches!(func[inst].op, Op::InstanceOf(_) | Op::Compare(Comparison::Long));
    definitions[result].filter(is_test).filter(|_| func.bits(zero) == Some(0))
}

/// New phis come after those of the original.
fn first_names(original: &Function, func: &Function) -> SecondaryMap<Value, Option<Value>> {
    let mut names = original.value_map(None);
    let mut pairs: SmallVec<[(Value, Value); 32]> =
        original.params.iter().copied().zip(func.params.iter().copied()).collect();
    for block in original.blocks() {
        let phis = original[block].phis.iter().zip(&func[block].phis);
        pairs.extend(phis.map(|(old, new)| (old.result, new.result)));
    }
    pairs.extend(original.insts().filter_map(|it| original[it].result.zip(func[it].result)));
    pairs.into_iter().for_each(|(old, new)| names[old] = Some(new));
    names
}
