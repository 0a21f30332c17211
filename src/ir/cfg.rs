//! Predecessors and block order, exception edges included.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use cranelift_entity::SecondaryMap;
use smallvec::{SmallVec, smallvec};

use super::{Block, Dominators, Function, Op, table};

/// The reachable part of a function's graph. Stale once an edge changes.
#[derive(Clone)]
pub struct Cfg(Arc<Graph>);

struct Graph {
    order: SmallVec<[Block; 8]>,
    /// Each block and its parent in the search tree, in the order of discovery.
    preorder: SmallVec<[(Block, Block); 8]>,
    nodes: SecondaryMap<Block, Node>,
    preds: SmallVec<[Block; 8]>,
    has_join: bool,
    has_loop: bool,
    dominators: OnceLock<Dominators>,
}

#[derive(Clone, Default, PartialEq)]
struct Node {
    reached: bool,
    index: u32,
    preds: Range<u32>,
}

impl Cfg {
    /// Most passes leave most functions alone, so a function keeps its graph until a block changes.
    pub fn of(func: &Function) -> Cfg {
        func.cfg.get_or_init(|| Cfg::search(func)).clone()
    }

    /// Whether this is still the function's graph.
    pub(super) fn describes(&self, func: &Function) -> bool {
        let (kept, fresh) = (&self.0, Cfg::search(func).0);
        (&kept.preorder, &kept.preds) == (&fresh.preorder, &fresh.preds)
            && kept.nodes == fresh.nodes
    }

    /// As [`Cfg::of`], for one look at a function that stays in memory, which then does not keep it.
    pub fn search(func: &Function) -> Cfg {
        let mut nodes = func.block_map(Node::default());
        let mut order = SmallVec::<[Block; 8]>::with_capacity(func.blocks.len());
        let mut preorder = SmallVec::with_capacity(func.blocks.len());
        let mut stack: SmallVec<[_; 32]> = smallvec![(func.entry, 0)];
        nodes[func.entry].reached = true;
        preorder.push((func.entry, func.entry));
        while let Some((block, next)) = stack.last_mut() {
            // What the search enters first comes last in the order, so handlers go first.
            let (block, data) = (*block, &func[*block]);
            let edge = data.handlers.get(*next);
            let edge = edge.or_else(|| data.succs.get(*next - data.handlers.len()));
            *next += 1;
            let Some(&succ) = edge else {
                order.push(block);
                stack.pop();
                continue;
            };
            nodes[succ].preds.end += 1;
            if !std::mem::replace(&mut nodes[succ].reached, true) {
                preorder.push((succ, block));
                stack.push((succ, 0));
            }
        }
        order.reverse();

        let mut edges = 0;
        for (index, &block) in (0..).zip(&order) {
            let room = nodes[block].preds.end;
            nodes[block] = Node { reached: true, index, preds: edges..edges };
            edges += room;
        }
        let mut preds: SmallVec<[Block; 8]> = smallvec![func.entry; edges as usize];
        let (mut has_join, mut has_loop) = (false, false);
        for &block in &order {
            for succ in func[block].edges() {
                has_loop |= nodes[succ].index <= nodes[block].index;
                let filled = &mut nodes[succ].preds;
                if filled.start == filled.end || preds[filled.end as usize - 1] != block {
                    has_join |= filled.start != filled.end;
                    preds[filled.end as usize] = block;
                    filled.end += 1;
                }
            }
        }
        let dominators = OnceLock::new();
        Cfg(Arc::new(Graph { order, preorder, nodes, preds, has_join, has_loop, dominators }))
    }

    pub fn dominators(&self) -> &Dominators {
        self.0.dominators.get_or_init(|| Dominators::new(self))
    }

    /// Reverse postorder: a block comes after all its dominators.
    pub fn order(&self) -> &[Block] {
        &self.0.order
    }

    /// The place of a reachable block in [`Cfg::order`].
    pub fn index(&self, block: Block) -> usize {
        self.0.nodes[block].index as usize
    }

    pub fn reaches(&self, block: Block) -> bool {
        self.0.nodes[block].reached
    }

    /// Each reachable predecessor once, in [`Cfg::order`].
    pub fn preds(&self, block: Block) -> &[Block] {
        let range = &self.0.nodes[block].preds;
        &self.0.preds[range.start as usize..range.end as usize]
    }

    /// Whether any block has several predecessors.
    pub fn has_join(&self) -> bool {
        self.0.has_join
    }

    pub fn has_loop(&self) -> bool {
        self.0.has_loop
    }

    /// Whether an edge between these blocks leads to an earlier place in the order, or the same.
    pub fn goes_back(&self, from: Block, to: Block) -> bool {
        self.index(to) <= self.index(from)
    }

    /// Whether an edge comes into the block from later in the order. Every cycle has such a block.
    pub fn is_loop_header(&self, block: Block) -> bool {
        self.preds(block).last().is_some_and(|&pred| self.goes_back(pred, block))
    }

    /// Whether each loop is entered only through its header.
    pub fn is_reducible(&self) -> bool {
        self.order().iter().all(|&header| {
            let mut latches = self.preds(header).iter().filter(|&&it| self.goes_back(it, header));
            latches.all(|&latch| self.dominators().dominates(header, latch))
        })
    }

    /// For each block, whether it lies on a cycle. This is the second half of Kosaraju's algorithm.
    pub fn cyclic_blocks(&self, func: &Function) -> SecondaryMap<Block, bool> {
        if !self.has_loop() {
            return SecondaryMap::new();
        }
        let (mut is_cyclic, mut roots) = (func.block_map(false), func.block_map(None));
        for &root in self.order() {
            let mut pending: SmallVec<[Block; 8]> = smallvec![root];
            while let Some(block) = pending.pop() {
                if roots[block].is_none() {
                    roots[block] = Some(root);
                    let is_open = |pred: &&Block| roots[**pred].is_none_or(|it| it == root);
                    for &pred in self.preds(block).iter().filter(is_open) {
                        is_cyclic[pred] = true;
                        pending.push(pred);
                    }
                }
            }
        }
        is_cyclic
    }

    /// The blocks on some path from the entry to a return on which nothing is thrown.
    pub fn common_blocks(&self, func: &Function) -> SecondaryMap<Block, bool> {
        let (mut is_reached, mut work) = (func.block_map(false), vec![func.entry]);
        while let Some(block) = work.pop() {
            if !std::mem::replace(&mut is_reached[block], true) {
                work.extend(&func[block].succs);
            }
        }
        let mut is_common = func.block_map(false);
        work.extend(func.blocks().filter(|&block| func[func.terminator(block)].op == Op::Return));
        while let Some(block) = work.pop() {
            if is_reached[block] && !std::mem::replace(&mut is_common[block], true) {
                work.extend(self.preds(block));
            }
        }
        is_common
    }

    pub(super) fn preorder(&self) -> &[(Block, Block)] {
        &self.0.preorder
    }

    /// A table with room for every block.
    pub(super) fn block_map<T: Clone>(&self, default: T) -> SecondaryMap<Block, T> {
        table(self.0.nodes.values().len(), default)
    }
}
