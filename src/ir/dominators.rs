//! Builds the dominator tree, by Georgiadis's Semi-NCA, and dominance frontiers.
//!
//! Semi-NCA needs one pass even on irreducible graphs, and stays fast where a handler has
//! thousands of predecessors along a chain.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::dominator_tree::{Dominators, Node};
use super::{Block, Cfg, Function};

impl Dominators {
    pub(super) fn new(cfg: &Cfg) -> Dominators {
        let mut nodes = cfg.block_map(Node { size: 1, filled: 1, ..Node::default() });
        cfg.preorder().iter().for_each(|&(block, parent)| nodes[block].parent = parent);
        // Without a join, the graph is its own tree.
        if cfg.has_join() {
            for (&(block, _), parent) in cfg.preorder().iter().zip(immediate_dominators(cfg)) {
                nodes[block].parent = cfg.preorder()[parent].0;
            }
        }
        for &block in cfg.order()[1..].iter().rev() {
            let Node { parent, size, .. } = nodes[block];
            nodes[parent].size += size;
        }
        let mut preorder = SmallVec::from_slice(cfg.order());
        for &block in &cfg.order()[1..] {
            let Node { parent, size, .. } = nodes[block];
            let first = nodes[parent].first + nodes[parent].filled;
            nodes[parent].filled += size;
            nodes[block].first = first;
            preorder[first as usize] = block;
        }
        Dominators { nodes, preorder }
    }

    /// For each block, the joins where its dominance ends.
    pub fn frontiers(
        &self,
        func: &Function,
        cfg: &Cfg,
    ) -> SecondaryMap<Block, SmallVec<[Block; 4]>> {
        let mut frontiers = func.block_map(SmallVec::new());
        for &join in cfg.order() {
            for &pred in cfg.preds(join) {
                let mut runner = pred;
                while runner != self.parent(join) && frontiers[runner].last() != Some(&join) {
                    frontiers[runner].push(join);
                    runner = self.parent(runner);
                }
            }
        }
        frontiers
    }
}

/// A block in the search for its immediate dominator. Blocks go by their numbers in preorder.
#[derive(Clone, Copy)]
struct Vertex {
    /// In the search tree at first, and in the dominator tree at last.
    parent: usize,
    semidominator: usize,
    ancestor: usize,
    /// The least semidominator on the way up to `ancestor`.
    least: usize,
}

fn immediate_dominators(cfg: &Cfg) -> impl Iterator<Item = usize> {
    let blocks = cfg.preorder();
    let mut number = cfg.block_map(0);
    blocks.iter().enumerate().for_each(|(index, &(block, _))| number[block] = index);
    let vertex = |&(block, parent): &(Block, Block)| {
        let parent = number[parent];
        Vertex { parent, semidominator: parent, ancestor: parent, least: number[block] }
    };
    let mut all: Vec<Vertex> = blocks.iter().map(vertex).collect();
    let mut path = SmallVec::<[usize; 16]>::new();
    for block in (1..blocks.len()).rev() {
        for &pred in cfg.preds(blocks[block].0) {
            let mut top = number[pred];
            while top > block && all[top].ancestor > block {
                path.push(top);
                top = all[top].ancestor;
            }
            while let Some(below) = path.pop() {
                all[below].ancestor = all[top].ancestor;
                all[below].least = all[below].least.min(all[top].least);
                top = below;
            }
            all[block].semidominator = all[block].semidominator.min(all[top].least);
        }
        all[block].least = all[block].semidominator;
    }
    for block in 1..blocks.len() {
        while all[block].parent > all[block].semidominator {
            all[block].parent = all[all[block].parent].parent;
        }
    }
    all.into_iter().map(|vertex| vertex.parent)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::random_function;

    /// The definition: without `removed`, the entry no longer reaches `block`.
    fn cuts_off(func: &Function, removed: Block, block: Block) -> bool {
        let mut seen = func.block_map(false);
        let mut stack = vec![func.entry];
        while let Some(next) = stack.pop() {
            if next != removed && !std::mem::replace(&mut seen[next], true) {
                stack.extend(func[next].edges());
            }
        }
        !seen[block]
    }

    #[test]
    fn agrees_with_the_definition_on_random_graphs() {
        for seed in 0..300 {
            let (_, func) = random_function(seed, 3);
            let cfg = Cfg::of(&func);
            let dominators = cfg.dominators();
            for &a in cfg.order() {
                for &b in cfg.order() {
                    assert_eq!(dominators.dominates(a, b), cuts_off(&func, a, b), "seed {seed}");
                }
            }
        }
    }
}
