//! The dominator tree, numbered so that dominance takes one comparison.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::Block;

pub struct Dominators {
    pub(super) nodes: SecondaryMap<Block, Node>,
    pub(super) preorder: SmallVec<[Block; 8]>,
}

impl Dominators {
    /// The immediate dominator. The entry is its own.
    pub fn parent(&self, block: Block) -> Block {
        self.nodes[block].parent
    }

    /// Whether every path to `block` passes `dominator`. A block dominates itself.
    pub fn dominates(&self, dominator: Block, block: Block) -> bool {
        let Node { first, size, .. } = self.nodes[dominator];
        (first..first + size).contains(&self.nodes[block].first)
    }

    /// The last block that dominates both.
    pub fn common(&self, mut a: Block, b: Block) -> Block {
        while !self.dominates(a, b) {
            a = self.parent(a);
        }
        a
    }

    /// The tree's blocks, each followed by its subtree. Siblings keep the order of `Cfg::order`.
    pub fn preorder(&self) -> &[Block] {
        &self.preorder
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Node {
    pub(super) parent: Block,
    /// The block's subtree is `preorder[first..first + size]`.
    pub(super) first: u32,
    pub(super) size: u32,
    /// How much of that has been given out, while the tree is being numbered.
    pub(super) filled: u32,
}
