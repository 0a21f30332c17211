//! Sets that only grow, and the inclusions between them.

use std::collections::VecDeque;
use std::rc::Rc;

use cranelift_entity::{EntitySet, PrimaryMap, entity_impl};
use fixedbitset::FixedBitSet;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Node(u32);
entity_impl!(Node);

#[derive(Default)]
pub struct Graph {
    nodes: PrimaryMap<Node, Content>,
    empty: Rc<FixedBitSet>,
    grown: VecDeque<Node>,
    has_grown: EntitySet<Node>,
}

struct Content {
    /// Most nodes have one source, and share its set.
    set: Rc<FixedBitSet>,
    /// Each includes this set, or the part of it that is also in a set that never grows.
    supersets: Vec<(Node, Option<Node>)>,
}

impl Graph {
    pub fn add_node(&mut self) -> Node {
        self.nodes.push(Content { set: Rc::clone(&self.empty), supersets: Vec::new() })
    }

    pub fn add_node_with(&mut self, set: FixedBitSet) -> Node {
        self.nodes.push(Content { set: Rc::new(set), supersets: Vec::new() })
    }

    pub fn set(&self, node: Node) -> &FixedBitSet {
        &self.nodes[node].set
    }

    pub fn insert(&mut self, node: Node, element: usize) {
        if !self.nodes[node].set.contains(element) {
            Rc::make_mut(&mut self.nodes[node].set).grow_and_insert(element);
            self.schedule(node);
        }
    }

    pub fn connect(&mut self, from: Node, to: Node) {
        self.connect_within(from, to, None);
    }

    pub fn connect_within(&mut self, from: Node, to: Node, filter: Option<Node>) {
        self.nodes[from].supersets.push((to, filter));
        self.pass_on(from, to, filter);
    }

    /// Makes every inclusion hold.
    pub fn propagate(&mut self) {
        while let Some(node) = self.grown.pop_front() {
            self.has_grown.remove(node);
            for index in 0..self.nodes[node].supersets.len() {
                let (to, filter) = self.nodes[node].supersets[index];
                self.pass_on(node, to, filter);
            }
        }
    }

    fn pass_on(&mut self, from: Node, to: Node, filter: Option<Node>) {
        let (mut passed, present) = (Rc::clone(&self.nodes[from].set), &self.nodes[to].set);
        if Rc::ptr_eq(&passed, present) || passed.is_subset(present) {
            return;
        }
        if let Some(filter) = filter {
            Rc::make_mut(&mut passed).intersect_with(self.set(filter));
            if passed.is_subset(present) {
                return;
            }
        }
        if !present.is_subset(&passed) {
            Rc::make_mut(&mut passed).union_with(present);
        }
        self.nodes[to].set = passed;
        self.schedule(to);
    }

    fn schedule(&mut self, node: Node) {
        if self.has_grown.insert(node) {
            self.grown.push_back(node);
        }
    }
}
