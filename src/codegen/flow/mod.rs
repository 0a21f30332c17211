//! Turns allocated steps into a list of instructions with few `goto`s.
//!
//! The code is first a graph of [`Chunk`]s. Edges that needed no move are empty now, and moves that
//! the IR never showed may be equal, so [`tails`] simplifies that graph once more. [`layout`] then
//! chooses which chunk falls into which, and [`emit`] writes them out. [`hops`] shortens far jumps.

mod emit;
mod encode;
mod hops;
mod layout;
mod loops;
mod tails;

pub use hops::shorten_jumps;

use smallvec::{SmallVec, smallvec};

use super::CodegenError;
use super::devices::nop;
use super::regalloc::Allocation;
use super::select::Selected;
use crate::dex::{Action, Body, Catch, Insn};

/// The index of a chunk. Until they are emitted, branches and catches name their targets by it.
type Label = u32;

/// Something for each of some chunks, of which most methods have few.
type Few<T> = SmallVec<[T; 16]>;

struct Graph {
    chunks: Vec<Chunk>,
    entry: Label,
}

#[derive(Default)]
struct Chunk {
    items: Vec<Item>,
    /// An `if` or a switch that follows the items.
    branch: Option<Insn>,
    /// Where control goes on if no branch is taken. `None` after a return or a throw.
    next: Option<Label>,
    /// The handlers of the last item that can throw.
    catches: SmallVec<[Catch; 2]>,
    rank: u32,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Item {
    insn: Insn,
    /// Equal items may be one, if they have this too and it is equal. It stands for whatever else
    /// the verifier tells apart.
    merge_key: Option<u32>,
    /// A return whose class a device may lack. ART then treats it as throwing, and a try range
    /// around it would bring its handlers registers that they cannot use.
    shuns_handlers: bool,
}

impl Item {
    fn unmergeable(insn: Insn) -> Item {
        Item { insn, merge_key: None, shuns_handlers: false }
    }
}

pub fn arrange(code: &Selected, allocation: &Allocation) -> Result<Body, CodegenError> {
    let mut graph = encode::encode(code, allocation).ok_or(CodegenError::NoEncoding)?;
    graph.skip_empty_chunks();
    tails::return_sources(&mut graph);
    tails::merge_tails(&mut graph, code.cfg.has_loop());
    if !code.devices.can_catch_at_loop_header() && code.cfg.has_loop() {
        graph.separate_handlers();
    }
    let order = layout::order(&graph);
    let (insns, tries) = emit::emit(graph, &order, code.devices);
    Ok(Body {
        registers: allocation.registers,
        ins: allocation.ins,
        insns,
        tries,
        frames: code.func.frames.clone(),
    })
}

impl Chunk {
    /// Where the chunk leads, if that is all that it does.
    fn forward(&self) -> Option<Label> {
        self.next.filter(|_| self.items.is_empty() && self.branch.is_none())
    }

    /// Changes every edge, and drops the branch if all of its edges then lead to one place.
    fn redirect(&mut self, to: impl Fn(Label) -> Label) {
        let targets = self.branch.iter_mut().flat_map(Insn::targets_mut);
        let handlers = self.catches.iter_mut().map(|catch| &mut catch.target);
        self.next.iter_mut().chain(targets).chain(handlers).for_each(|label| *label = to(*label));
        self.branch.take_if(|branch| branch.targets().all(|target| Some(target) == self.next));
    }

    /// A return that is as short as a `goto` to it.
    fn is_lone_return(&self) -> bool {
        matches!(&self.items[..], [item] if matches!(item.insn.action(), Action::ReturnVoid | Action::Return(_)))
    }

    fn successors(&self) -> impl Iterator<Item = Label> {
        self.next.into_iter().chain(self.branch.iter().flat_map(Insn::targets))
    }

    fn edges(&self) -> impl Iterator<Item = Label> {
        self.successors().chain(self.catches.iter().map(|catch| catch.target))
    }
}

impl Graph {
    fn chunk(&self, label: Label) -> &Chunk {
        &self.chunks[label as usize]
    }

    fn add(&mut self, chunk: Chunk) -> Label {
        self.chunks.push(chunk);
        self.chunks.len() as Label - 1
    }

    /// The chunks that control can reach, by rising label.
    fn reachable(&self) -> Few<Label> {
        let mut is_reached: Few<bool> = smallvec![false; self.chunks.len()];
        let mut work: Few<Label> = smallvec![self.entry];
        while let Some(label) = work.pop() {
            if !std::mem::replace(&mut is_reached[label as usize], true) {
                work.extend(self.chunk(label).edges());
            }
        }
        (0..).zip(is_reached).filter(|it| it.1).map(|it| it.0).collect()
    }

    /// Points every edge past the chunks that do nothing, and drops the branches that then decide
    /// nothing.
    fn skip_empty_chunks(&mut self) {
        // Labels mostly rise along edges. Going backwards, each branch sees where its edges end.
        for label in (0..self.chunks.len()).rev() {
            let mut chunk = std::mem::take(&mut self.chunks[label]);
            chunk.redirect(|label| self.chunk(label).forward().unwrap_or(label));
            self.chunks[label] = chunk;
        }
        // What is left are loops and the ends of merged tails. An empty loop keeps one chunk.
        let mut ends: Few<Option<Label>> = smallvec![None; self.chunks.len()];
        let mut path = Few::new();
        for start in 0..self.chunks.len() as Label {
            let mut label = start;
            while ends[label as usize].is_none() {
                ends[label as usize] = Some(label);
                path.push(label);
                label = self.chunk(label).forward().unwrap_or(label);
            }
            let end = ends[label as usize];
            path.drain(..).for_each(|label| ends[label as usize] = end);
        }
        let end = |label: Label| ends[label as usize].unwrap_or(label);
        self.chunks.iter_mut().for_each(|chunk| chunk.redirect(end));
        self.entry = end(self.entry);
    }

    /// Gives a `nop` of its own to each handler that normal control flow enters too, since that
    /// may be the header of a loop.
    fn separate_handlers(&mut self) {
        let reachable = self.reachable();
        let mut is_entered = vec![false; self.chunks.len()];
        let normal = reachable.iter().flat_map(|&label| self.chunk(label).successors());
        normal.chain([self.entry]).for_each(|label| is_entered[label as usize] = true);
        let mut pads: Vec<Option<Label>> = vec![None; self.chunks.len()];
        for label in reachable {
            let mut catches = std::mem::take(&mut self.chunks[label as usize].catches);
            for catch in catches.iter_mut().filter(|catch| is_entered[catch.target as usize]) {
                let (next, rank) = (Some(catch.target), self.chunk(catch.target).rank);
                let items = vec![Item::unmergeable(nop())];
                let pad = || self.add(Chunk { items, next, rank, ..Chunk::default() });
                catch.target = *pads[catch.target as usize].get_or_insert_with(pad);
            }
            self.chunks[label as usize].catches = catches;
        }
    }
}
