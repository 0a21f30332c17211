//! Carries the types of the registers along every path, until nothing changes.

use super::assumptions::Assumptions;
use super::locks::Locks;
use super::reg_type::{Kind, RegType};
use super::sets::Sets;
use super::worklist::{Budget, Worklist};
use super::{Reason, TypeError};
use crate::dex::{Access, Action, Body, Condition, Insn, MethodId, Reg, StringId, Try, TypeId};
use crate::program::Program;

/// The most registers to make room for before the budget has allowed them.
const MAX_RESERVED: usize = 1 << 16;

/// The state of one check. The rules for instructions are further `impl`s in the files nearby.
pub struct Checker<'p, 'b> {
    pub program: &'p Program<'p>,
    pub method: MethodId,
    /// The class that holds the method.
    pub class: TypeId,
    pub body: &'b Body,
    is_target: &'b [bool],
    pub sets: Sets,
    pub budget: Budget,
    pub assumptions: Assumptions<'p>,

    /// The current instruction.
    pub index: u32,
    /// The registers here, and one more that is defined once a constructor may return.
    pub line: Vec<RegType>,
    pub locks: Locks,
    /// The type of the result that the previous instruction left.
    pub result: Option<TypeId>,

    /// For each target that has been reached, an index into `entries`.
    entry_of: Vec<Option<u32>>,
    entries: Vec<Entry>,
    /// A line for each entry, one after another.
    entry_lines: Vec<RegType>,
    /// The targets whose entry has changed since they were last run.
    pending: Worklist,
}

/// The state on entry to a target, apart from its line.
struct Entry {
    locks: Locks,
    has_run: bool,
}

impl<'p, 'b> Checker<'p, 'b> {
    pub fn new(
        program: &'p Program<'p>,
        method: MethodId,
        body: &'b Body,
        is_target: &'b [bool],
    ) -> Self {
        let class = program.names.method(method).class;
        Checker {
            program,
            method,
            class,
            body,
            is_target,
            sets: Sets::default(),
            budget: Budget::default(),
            assumptions: Assumptions::new(program, class, body.insns.len()),
            index: 0,
            line: vec![RegType::UNDEFINED; usize::from(body.registers) + 1],
            locks: Locks::default(),
            result: None,
            entry_of: Vec::new(),
            entries: Vec::new(),
            entry_lines: Vec::new(),
            pending: Worklist::default(),
        }
    }

    pub fn run(mut self, access: Access) -> Result<Assumptions<'p>, TypeError> {
        match self.receive_arguments(access).and_then(|()| self.solve()) {
            Ok(()) => Ok(self.assumptions),
            Err(reason) => Err(TypeError { index: self.index, reason }),
        }
    }

    pub fn may_return(&self) -> bool {
        self.line[usize::from(self.body.registers)] != RegType::UNDEFINED
    }

    pub fn allow_return(&mut self) {
        self.line[usize::from(self.body.registers)] = RegType::NULL;
    }

    /// The try range that covers the current instruction.
    pub fn covering_try(&self) -> Option<&'b Try> {
        let tries = &self.body.tries;
        let range = tries.get(tries.partition_point(|range| range.end <= self.index))?;
        (range.start <= self.index).then_some(range)
    }

    /// The instruction before the one at `index`, if control can come from nowhere else.
    pub fn only_before(&self, index: u32) -> Option<&'b Insn> {
        let before = (index as usize).checked_sub(1).filter(|_| !self.is_target[index as usize])?;
        Some(&self.body.insns[before])
    }

    fn receive_arguments(&mut self, access: Access) -> Result<(), Reason> {
        let names = &self.program.names;
        let method = names.method(self.method);
        let params = &names.proto(method.proto).params;
        let words = |&ty: &TypeId| 1 + usize::from(matches!(names.letter(ty), b'J' | b'D'));
        let has_this = !access.contains(Access::STATIC);
        let ins = usize::from(has_this) + params.iter().map(words).sum::<usize>();
        if ins != usize::from(self.body.ins) || self.body.ins > self.body.registers {
            return Err(Reason::BadParameters);
        }
        let mut reg = self.body.registers - self.body.ins;
        let is_fresh = has_this && method.name == StringId::INIT && self.class != TypeId::OBJECT;
        if has_this {
            let this = if is_fresh { Kind::FreshThis } else { Kind::Object(self.class) };
            self.set(reg, RegType::new(this));
            reg += 1;
        }
        if !is_fresh {
            self.allow_return();
        }
        for param in params {
            self.define(reg, *param);
            reg += words(param) as Reg;
        }
        Ok(())
    }

    fn solve(&mut self) -> Result<(), Reason> {
        // Most methods have no target at all, and then no state is ever stored.
        if self.is_target[0] {
            self.jump(0)?
        } else {
            self.run_on(true)?
        }
        while let Some(start) = self.pending.pop(&mut self.budget) {
            let position = self.entry_of[start as usize].expect("it is pending") as usize;
            let width = self.line.len();
            self.budget.spend(width);
            self.line.copy_from_slice(&self.entry_lines[position * width..][..width]);
            let entry = &mut self.entries[position];
            self.locks.clone_from(&entry.locks);
            let has_run = std::mem::replace(&mut entry.has_run, true);
            self.result = None;
            self.index = start;
            self.run_on(!has_run)?;
        }
        Ok(())
    }

    /// Runs from the current instruction until control leaves for good or meets a target.
    fn run_on(&mut self, is_first_run: bool) -> Result<(), Reason> {
        loop {
            let insn = &self.body.insns[self.index as usize];
            let action = insn.action();
            self.budget.spend(16 + self.locks.size());
            self.budget.check()?;
            if is_first_run {
                self.assumptions.note_link(insn);
            }
            // ART's verifier takes it that `monitor-exit` does not throw.
            if !self.body.tries.is_empty() && action.can_throw() && action != Action::MonitorExit {
                self.throw()?;
            }
            self.step(insn)?;
            if matches!(action, Action::Goto | Action::Switch | Action::If(_) | Action::IfZero(_)) {
                self.branch(insn)?;
            }
            if !action.falls_through() {
                return Ok(());
            }
            let next = self.index + 1;
            match self.body.insns.get(next as usize) {
                None => return Err(Reason::FallsOffEnd),
                Some(_) if self.is_target[next as usize] => return self.jump(next),
                Some(_) => self.index = next,
            }
        }
    }

    /// Handlers see the registers as they are before the instruction.
    fn throw(&mut self) -> Result<(), Reason> {
        let Some(range) = self.covering_try() else { return Ok(()) };
        if self.locks.any_held() && range.catches.iter().all(|catch| catch.class.is_some()) {
            return Err(Reason::NoCatchAll);
        }
        range.catches.iter().try_for_each(|catch| self.reach(catch.target))
    }

    fn branch(&mut self, insn: &Insn) -> Result<(), Reason> {
        let Some(narrowed) = self.narrowing(insn) else {
            return insn.targets().try_for_each(|target| self.jump(target));
        };
        let before = self.get(narrowed.regs[0]);
        let (taken, not_taken) = match insn.action() {
            Action::IfZero(Condition::Ne) => (narrowed.ty, before),
            _ => (before, narrowed.ty),
        };
        // The registers keep their objects, and so their locks.
        narrowed.regs.iter().for_each(|&reg| self.line[usize::from(reg)] = taken);
        insn.targets().try_for_each(|target| self.jump(target))?;
        narrowed.regs.iter().for_each(|&reg| self.line[usize::from(reg)] = not_taken);
        Ok(())
    }

    /// Follows an edge that is not an exception's.
    fn jump(&mut self, target: u32) -> Result<(), Reason> {
        if self.body.insns[target as usize].action() == Action::MoveException {
            self.index = target;
            return Err(Reason::MisplacedException);
        }
        self.reach(target)
    }

    /// Merges the current state into a target's.
    fn reach(&mut self, target: u32) -> Result<(), Reason> {
        let width = self.line.len();
        self.budget.check()?;
        if self.entry_of.is_empty() {
            let targets = self.is_target.iter().filter(|&&it| it).count();
            self.entry_of.resize(self.body.insns.len(), None);
            self.entries.reserve(targets);
            self.entry_lines.reserve(MAX_RESERVED.min(targets * width));
        }
        let Some(position) = self.entry_of[target as usize] else {
            self.budget.store(width + self.locks.size());
            self.entry_of[target as usize] = Some(self.entries.len() as u32);
            self.entries.push(Entry { locks: self.locks.clone(), has_run: false });
            self.entry_lines.extend_from_slice(&self.line);
            self.pending.insert(target);
            return Ok(());
        };
        let locks = &mut self.entries[position as usize].locks;
        self.budget.spend(width + locks.size().max(self.locks.size()).saturating_pow(2));
        self.budget.check()?;
        let mut changed = locks.merge(&self.locks)?;
        let line = &mut self.entry_lines[position as usize * width..][..width];
        for (old, &new) in line.iter_mut().zip(&self.line) {
            if *old != new && *old != RegType::UNDEFINED {
                self.budget.check()?;
                let merged = self.sets.merge(&mut self.budget, *old, new);
                changed |= merged != *old;
                *old = merged;
            }
        }
        if changed {
            self.pending.insert(target);
        }
        Ok(())
    }
}
