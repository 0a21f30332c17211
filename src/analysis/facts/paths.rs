//! A copy of a function in which a value has a new name wherever more is known of it: on the edges
//! of a branch, after a cast, and after a use that would have thrown on null.

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::analysis::null_checks::NullCheckMethods;
use crate::dex::{Comparison, Storage};
use crate::ir::{
    Block, Cfg, Function, Inst, Op, Phi, SigmaEdge, Substitution, Value, place_sigmas, update_ssa,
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
    /// `None` if no path says anything of the operands that are asked about.
    pub fn new(
        null_checks: NullCheckMethods,
        original: &Function,
        cfg: &Cfg,
        is_asked: impl Fn(Inst, usize) -> bool,
    ) -> Option<Paths> {
        let definitions = original.definitions();
        let mut roots = cast_roots(original, cfg);
        let last_reads = last_reads(original, cfg, &definitions, &mut roots, is_asked)?;
        let Lessons { dereferences, tests, tested } =
            Lessons::find(null_checks, original, cfg, &definitions, &mut roots, &last_reads)?;

        // A cast becomes another definition of its operand, so that each learns from the other.
        let mut func = original.clone();
        for inst in original.insts().filter(|&it| matches!(original[it].op, Op::CheckCast(_))) {
            func[inst].result = original[inst].result.map(|result| roots.resolve(result));
        }
        let copy_after = |(block, inst, object)| {
            let copy = func.add_inst(Op::Copy, &[object], Some(object));
            func.insert_after(block, inst, copy);
            copy
        };
        let dereferences = dereferences.into_iter().map(copy_after).collect();
        let edges = place_sigmas(&mut func, cfg, |block| tested[block].clone());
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

/// The places where something is learnt of a value in time for a read of it.
struct Lessons {
    dereferences: Vec<(Block, Inst, Value)>,
    tests: SecondaryMap<Block, Option<Inst>>,
    /// By the block whose branch tests them.
    tested: SecondaryMap<Block, SmallVec<[Value; 4]>>,
}

impl Lessons {
    fn find(
        null_checks: NullCheckMethods,
        func: &Function,
        cfg: &Cfg,
        definitions: &SecondaryMap<Value, Option<Inst>>,
        roots: &mut Substitution,
        last_reads: &SecondaryMap<Value, Place>,
    ) -> Option<Lessons> {
        let (mut dereferences, mut has_any, mut place) = (Vec::new(), false, 0);
        let (mut tests, mut tested) = (func.block_map(None), func.block_map(SmallVec::new()));
        let mut last_dereferenced_in = func.value_map(None);
        let may_be_null = |&it: &Value| {
            func.receiver() != Some(it)
                && !definitions[it].is_some_and(|inst| func[inst].op.gives_object())
        };
        for &block in cfg.order() {
            for &inst in &func[block].insts {
                place += 1;
                let (op, args) = (func[inst].op, func.args(inst));
                let mut read_later =
                    |value| Some(roots.resolve(value)).filter(|&it| last_reads[it] > place);
                has_any |= matches!(op, Op::CheckCast(_)) && read_later(args[0]).is_some();
                let object =
                    null_checks.proves_object(op).and_then(|index| read_later(args[index]));
                if let Some(object) = object.filter(may_be_null)
                    && last_dereferenced_in[object].replace(block) != Some(block)
                {
                    dereferences.push((block, inst, object));
                }
                if matches!(op, Op::If(_) | Op::Switch(_)) {
                    tests[block] = test_behind(func, definitions, block);
                    let operands = tests[block].iter().flat_map(|&it| func.args(it)).chain(args);
                    tested[block] = operands.filter_map(|&it| read_later(it)).collect();
                    has_any |= !tested[block].is_empty();
                }
            }
        }
        (has_any || !dereferences.is_empty()).then_some(Lessons { dereferences, tests, tested })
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

/// Counts the instructions in reverse postorder, from 1. What is learnt at one can reach an earlier
/// one only around a loop, and is lost where that meets the way in.
type Place = u32;

/// For what is asked about, and what that is computed from, the last place where its fact is read.
/// Zero for all else, and for a value that has no second use to learn from.
fn last_reads(
    func: &Function,
    cfg: &Cfg,
    definitions: &SecondaryMap<Value, Option<Inst>>,
    roots: &mut Substitution,
    is_asked: impl Fn(Inst, usize) -> bool,
) -> Option<SecondaryMap<Value, Place>> {
    #[derive(Clone, Copy, Default)]
    struct Uses<'f> {
        phi: Option<&'f Phi>,
        count: u32,
        last_read: Place,
        is_seen: bool,
    }
    let (mut uses, mut work, mut place) = (func.value_map(Uses::default()), Vec::new(), 0);
    for &block in cfg.order() {
        for phi in &func[block].phis {
            uses[phi.result].phi = Some(phi);
            for &(_, input) in &phi.inputs {
                uses[input].count += 1;
                uses[roots.resolve(input)].last_read = Place::MAX;
            }
        }
        for &inst in &func[block].insts {
            place += 1;
            let op = func[inst].op;
            let reads = passes_facts_on(op)
                || matches!(op, Op::If(_) | Op::Switch(_) | Op::ArrayGet(Storage::Object));
            for (index, &arg) in func.args(inst).iter().enumerate() {
                uses[arg].count += 1;
                let is_asked = is_asked(inst, index);
                work.extend(is_asked.then_some(arg));
                if reads || is_asked {
                    let last_read = &mut uses[roots.resolve(arg)].last_read;
                    *last_read = place.max(*last_read);
                }
            }
        }
    }
    let mut last_reads = None;
    while let Some(value) = work.pop() {
        if func.bits(value).is_some() || std::mem::replace(&mut uses[value].is_seen, true) {
            continue;
        }
        if uses[value].count > 1 {
            let root = roots.resolve(value);
            last_reads.get_or_insert_with(|| func.value_map(0))[root] = uses[root].last_read;
        }
        work.extend(uses[value].phi.iter().flat_map(|phi| &phi.inputs).map(|input| input.1));
        let source = definitions[value].filter(|&inst| passes_facts_on(func[inst].op));
        work.extend(source.map_or(&[][..], |inst| func.args(inst)));
    }
    last_reads
}

fn passes_facts_on(op: Op) -> bool {
    use Op::*;
    matches!(op, Copy | CheckCast(_) | InstanceOf(_) | Compare(_) | Unary(_) | Binary(..))
}

/// The `instance-of` or `cmp-long` whose result the block's `if` compares with zero.
fn test_behind(
    func: &Function,
    definitions: &SecondaryMap<Value, Option<Inst>>,
    block: Block,
) -> Option<Inst> {
    let terminator = func.terminator(block);
    let (Op::If(_), &[result, zero]) = (func[terminator].op, func.args(terminator)) else {
        return None;
    };
    let is_test =
        |&inst: &Inst| matches!(func[inst].op, Op::InstanceOf(_) | Op::Compare(Comparison::Long));
    definitions[result].filter(is_test).filter(|_| func.bits(zero) == Some(0))
}

/// New phis come after those of the original.
fn first_names(original: &Function, func: &Function) -> SecondaryMap<Value, Option<Value>> {
    let mut names = original.value_map(None);
    let mut name = |(old, new)| names[old] = Some(new);
    original.params.iter().copied().zip(func.params.iter().copied()).for_each(&mut name);
    for block in original.blocks() {
        let phis = original[block].phis.iter().zip(&func[block].phis);
        phis.for_each(|(old, new)| name((old.result, new.result)));
    }
    original.insts().filter_map(|it| original[it].result.zip(func[it].result)).for_each(name);
    names
}
