//! The cells that facts collect in, and the blocks that are due for another look.

use std::collections::VecDeque;

use cranelift_entity::{EntityRef, EntitySet, PrimaryMap, SecondaryMap, entity_impl};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::fact::{Classes, FlowFact};
use crate::dex::MethodId;

const LISTED_READERS: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Cell(u32);
entity_impl!(Cell);

/// The cells of something that can be called: its result, and then its arguments.
#[derive(Clone, Copy)]
pub struct Port {
    pub result: Cell,
    pub arguments: usize,
}

impl Port {
    pub fn argument(self, index: usize) -> Cell {
        Cell::new(self.result.index() + 1 + index)
    }
}

/// A block of a method, by its place in reverse postorder.
pub type Reader = (MethodId, u32);

type Places = SmallVec<[u32; 4]>;

#[derive(Default)]
struct Content {
    fact: FlowFact,
    readers: SmallVec<[Reader; 2]>,
}

pub struct Cells {
    pub classes: Classes,
    contents: PrimaryMap<Cell, Content>,
    /// The cells that get whatever one does. Few have any.
    outlets: FxHashMap<Cell, SmallVec<[Cell; 4]>>,
    /// Those after the first [`LISTED_READERS`] of each cell.
    known_readers: FxHashSet<(Cell, Reader)>,
    /// A method that has yet to run goes first, so that a stale one has more news at each visit.
    due: VecDeque<MethodId>,
    is_due: EntitySet<MethodId>,
    /// The blocks that have read a cell before it grew.
    stale: SecondaryMap<MethodId, Places>,
}

impl Cells {
    pub fn new() -> Cells {
        let (contents, outlets, known_readers, due, is_due, stale) = Default::default();
        Cells { classes: Classes::new(), contents, outlets, known_readers, due, is_due, stale }
    }

    pub fn add(&mut self) -> Cell {
        self.contents.push(Content::default())
    }

    pub fn add_port(&mut self, arguments: usize) -> Port {
        let result = self.add();
        for _ in 0..arguments {
            self.add();
        }
        Port { result, arguments }
    }

    pub fn get(&self, cell: Cell) -> FlowFact {
        self.contents[cell].fact
    }

    /// The reader is due again whenever the fact grows.
    pub fn read(&mut self, cell: Cell, reader: Reader) -> FlowFact {
        let Content { fact, readers } = &mut self.contents[cell];
        // A short list is quicker to search than to keep in the set.
        let is_new = match readers.split_at_checked(LISTED_READERS) {
            Some((first, _)) => {
                !first.contains(&reader) && self.known_readers.insert((cell, reader))
            }
            None => !readers.contains(&reader),
        };
        readers.extend(is_new.then_some(reader));
        *fact
    }

    pub fn write(&mut self, cell: Cell, fact: FlowFact) {
        let (mut next, mut pending) = (Some((cell, fact)), Vec::new());
        while let Some((cell, fact)) = next {
            let content = &mut self.contents[cell];
            let joined = self.classes.join(content.fact, fact);
            if std::mem::replace(&mut content.fact, joined) != joined {
                for &(method, block) in &content.readers {
                    self.due.extend(self.is_due.insert(method).then_some(method));
                    self.stale[method].push(block);
                }
                pending.extend(
                    self.outlets.get(&cell).into_iter().flatten().map(|&outlet| (outlet, joined)),
                );
            }
            next = pending.pop();
        }
    }

    pub fn connect(&mut self, from: Cell, to: Cell) {
        self.outlets.entry(from).or_default().push(to);
        self.write(to, self.get(from));
    }

    pub fn schedule(&mut self, method: MethodId) {
        if self.is_due.insert(method) {
            self.due.push_front(method);
        }
    }

    /// With its stale blocks.
    pub fn next_due(&mut self) -> Option<(MethodId, Places)> {
        let method = self.due.pop_front()?;
        self.is_due.remove(method);
        Some((method, std::mem::take(&mut self.stale[method])))
    }
}
