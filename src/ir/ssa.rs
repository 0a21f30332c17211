//! The SSA updater: gives each value one definition again. After TeaVM's `PhiUpdater`, which
//! follows Cytron et al., "Efficiently Computing Static Single Assignment Form" (1991).
//!
//! ```text
//! b0: x = copy 1              b0: x1 = copy 1
//!     if ... -> b1, b2            if ... -> b1, b2
//! b1: x = copy 2              b1: x2 = copy 2
//!     goto -> b2                  goto -> b2
//! b2: return x                b2: x3 = phi b0: x1, b1: x2
//!                                 return x3
//! ```
//!
//! A value with several definitions is a *variable*. The lifter makes one of each register, and a
//! pass makes one by defining a value a second time, wherever it likes. The updater puts a phi on
//! each block of the iterated dominance frontier where the variable is live, so every new phi is
//! used, and then renames along the dominator tree. Phis that were there stay where they are: to
//! the updater they are definitions and uses like any other.
//!
//! Some definitions belong to an edge and not to a block. A guarded instruction's result reaches
//! the normal successor but no handler, so handlers see the version from before it. Such an edge
//! always leads to a block with no other predecessor, and the definition counts as that block's
//! first.
//!
//! A *sigma node* is such a definition too: a phi with one input, which gives an operand of a
//! branch a new name on one edge. What the edge proves of the value is then true of that name
//! everywhere, so an analysis needs one fact a name and not one a block.
//!
//! ```text
//! b0: if-lt x, 0 -> b1, b2    b0: if-lt x, 0 -> b1, b2
//! b1: return x                b1: x1 = phi b0: x
//! b2: ...                         return x1
//! ```
//!
//! A use that no definition reaches keeps the variable's own name, which then has no definition.
//! Nothing here recurses, and nothing needs the graph to be reducible.

mod phis;

use cranelift_entity::SecondaryMap;
use smallvec::{SmallVec, smallvec};

use super::{Block, Cfg, Dominators, Function, Inst, Phi, Value};

/// Puts a function without unreachable blocks into SSA form. Returns, for each new value, the
/// variable that it is a version of.
pub fn update_ssa(func: &mut Function, cfg: &Cfg) -> SecondaryMap<Value, Option<Value>> {
    let (variables, versions) = find_variables(func);
    if versions == 0 {
        return SecondaryMap::new();
    }
    let phis = if cfg.has_join() { phis::place(func, cfg, &variables) } else { 0 };
    let mut renamer = Renamer {
        current: variables,
        origins: SecondaryMap::new(),
        undo: Vec::with_capacity(versions + phis),
        edge_definitions: SecondaryMap::new(),
    };
    renamer.origins.resize(func.values.len() + versions + phis);
    func.values.reserve(versions + phis);
    renamer.rename(func, cfg.dominators());
    renamer.origins
}

/// An edge that has sigma nodes.
#[derive(Clone, Copy)]
pub struct SigmaEdge {
    pub branch: Block,
    /// Where the edge led before.
    pub target: Block,
    /// Its phis are the sigma nodes: the target, or a new block on the way there.
    pub block: Block,
}

/// Gives the values that `select` names for a block's `if` or switch a sigma node on each of its
/// edges. That makes them variables, so [`update_ssa`] comes next, with a new graph.
pub fn place_sigmas(
    func: &mut Function,
    cfg: &Cfg,
    mut select: impl FnMut(Block) -> SmallVec<[Value; 4]>,
) -> Vec<SigmaEdge> {
    let mut edges = Vec::new();
    for &branch in cfg.order() {
        if func[branch].succs.len() < 2 {
            continue;
        }
        let mut values = select(branch);
        values.retain(|value| func.bits(*value).is_none());
        values.sort_unstable();
        values.dedup();
        if values.is_empty() {
            continue;
        }
        let mut targets = func[branch].succs.clone();
        targets.sort_unstable();
        targets.dedup();
        for target in targets {
            let is_own = cfg.preds(target).len() == 1 && func[target].phis.is_empty();
            let block = if is_own { target } else { func.split_edge(branch, target) };
            let sigma = |&value: &Value| Phi { result: value, inputs: smallvec![(branch, value)] };
            func[block].phis.extend(values.iter().map(sigma));
            edges.push(SigmaEdge { branch, target, block });
        }
    }
    edges
}

/// Maps each variable to itself, which is its version where no definition reaches. Also counts their
/// definitions.
fn find_variables(func: &Function) -> (SecondaryMap<Value, Option<Value>>, usize) {
    let mut defined = func.value_map(false);
    let (mut variables, mut definitions) = (func.value_map(None), 0);
    let mut define = |value: Value| {
        if std::mem::replace(&mut defined[value], true) {
            definitions += if variables[value].replace(value).is_none() { 2 } else { 1 };
        }
    };
    func.params.iter().for_each(|&param| define(param));
    func.phis().for_each(|phi| define(phi.result));
    func.insts().filter_map(|inst| func[inst].result).for_each(define);
    (variables, definitions)
}

struct Renamer {
    /// The version of each variable at the point that the walk has reached.
    current: SecondaryMap<Value, Option<Value>>,
    origins: SecondaryMap<Value, Option<Value>>,
    /// The versions that `current` held before, to go back up the tree.
    undo: Vec<(Value, Value)>,
    /// The variable and version that the one edge into a block defines.
    edge_definitions: SecondaryMap<Block, Option<(Value, Value)>>,
}

impl Renamer {
    fn rename(&mut self, func: &mut Function, dominators: &Dominators) {
        for index in 0..func.params.len() {
            func.params[index] = self.define(func, func.params[index]);
        }
        let mut path: SmallVec<[(Block, usize); 16]> = SmallVec::new();
        for &block in dominators.preorder() {
            while let Some(&(_, mark)) = path.last().filter(|top| top.0 != dominators.parent(block))
            {
                path.pop();
                self.roll_back(mark);
            }
            path.push((block, self.undo.len()));
            self.rename_block(func, block);
        }
    }

    fn rename_block(&mut self, func: &mut Function, block: Block) {
        if let Some((variable, version)) = self.edge_definitions[block] {
            self.enter(variable, version);
        }
        for index in 0..func[block].phis.len() {
            func.blocks[block].phis[index].result =
                self.define(func, func[block].phis[index].result);
        }
        let guarded = func.guarded(block);
        for index in 0..func[block].insts.len() {
            let inst = func[block].insts[index];
            func.args_mut(inst).iter_mut().for_each(|arg| *arg = self.version(*arg));
            if Some(inst) != guarded {
                self.rename_result(func, inst);
            }
        }
        (0..func[block].handlers.len())
            .for_each(|it| self.rename_inputs(func, block, func[block].handlers[it]));

        let before_edge = self.undo.len();
        if let Some(inst) = guarded {
            self.rename_result(func, inst);
        }
        (0..func[block].succs.len())
            .for_each(|it| self.rename_inputs(func, block, func[block].succs[it]));
        if let Some(&(variable, _)) = self.undo.get(before_edge) {
            self.edge_definitions.resize(func.blocks.len());
            self.edge_definitions[func[block].succs[0]] = Some((variable, self.version(variable)));
            self.roll_back(before_edge);
        }
    }

    fn rename_result(&mut self, func: &mut Function, inst: Inst) {
        func[inst].result = func[inst].result.map(|result| self.define(func, result));
    }

    fn rename_inputs(&self, func: &mut Function, pred: Block, succ: Block) {
        let mut place = 0;
        for phi in &mut func.blocks[succ].phis {
            place = phi.place_of(pred, place);
            phi.inputs[place].1 = self.version(phi.inputs[place].1);
        }
    }

    fn version(&self, value: Value) -> Value {
        self.current[value].unwrap_or(value)
    }

    /// The name for a definition of `value`: a new one if it is a variable.
    fn define(&mut self, func: &mut Function, value: Value) -> Value {
        if self.current[value].is_none() {
            return value;
        }
        let version = func.add_value(func.kind(value));
        self.origins[version] = Some(value);
        self.enter(value, version);
        version
    }

    fn enter(&mut self, variable: Value, version: Value) {
        self.undo.push((variable, self.version(variable)));
        self.current[variable] = Some(version);
    }

    fn roll_back(&mut self, mark: usize) {
        for (variable, version) in self.undo.drain(mark..).rev() {
            self.current[variable] = Some(version);
        }
    }
}

#[cfg(test)]
mod tests;
