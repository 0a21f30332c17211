//! The cells that facts collect in, and the methods that are due for another look.

use std::collections::VecDeque;

use cranelift_entity::{EntityRef, EntitySet, PrimaryMap, entity_impl};
use rustc_hash::FxHashSet;

use super::fact::{Classes, FlowFact};
use crate::dex::MethodId;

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

#[derive(Default)]
struct Content {
    fact: FlowFact,
    readers: Vec<MethodId>,
    /// The cells that get whatever this one does.
    outlets: Vec<Cell>,
}

pub struct Cells {
    pub classes: Classes,
    contents: PrimaryMap<Cell, Content>,
    known_readers: FxHashSet<(Cell, MethodId)>,
    due: VecDeque<MethodId>,
    is_due: EntitySet<MethodId>,
}

impl Cells {
    pub fn new() -> Cells {
        let (contents, known_readers, due, is_due) = Default::default();
        Cells { classes: Classes::new(), contents, known_readers, due, is_due }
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
    pub fn read(&mut self, cell: Cell, reader: MethodId) -> FlowFact {
        if self.known_readers.insert((cell, reader)) {
            self.contents[cell].readers.push(reader);
        }
        self.get(cell)
    }

    pub fn write(&mut self, cell: Cell, fact: FlowFact) {
        let (mut next, mut pending) = (Some((cell, fact)), Vec::new());
        while let Some((cell, fact)) = next {
            let content = &mut self.contents[cell];
            let joined = self.classes.join(content.fact, fact);
            if std::mem::replace(&mut content.fact, joined) != joined {
                self.due.extend(content.readers.iter().filter(|&&it| self.is_due.insert(it)));
                pending.extend(content.outlets.iter().map(|&outlet| (outlet, joined)));
            }
            next = pending.pop();
        }
    }

    pub fn connect(&mut self, from: Cell, to: Cell) {
        self.contents[from].outlets.push(to);
        self.write(to, self.get(from));
    }

    pub fn schedule(&mut self, method: MethodId) {
        if self.is_due.insert(method) {
            self.due.push_back(method);
        }
    }

    pub fn next_due(&mut self) -> Option<MethodId> {
        self.due.pop_front().inspect(|&method| {
            self.is_due.remove(method);
        })
    }
}
