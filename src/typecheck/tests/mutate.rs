//! Small random changes to code, of the kinds that a faulty pass or register allocator would make.

use fastrand::Rng;
use smallvec::smallvec;

use crate::dex::{Action, Body, Catch, Condition, Insn, Opcode, Operand, Reg, Try, TypeId, Width};

pub struct Mutator<'m> {
    pub rng: Rng,
    /// Instructions of other methods, to take in or to take operands from.
    pub inlined_from: &'m [Insn],
}

impl Mutator<'_> {
    /// `None` if the change that was drawn does not apply to this body.
    pub fn mutate(&mut self, body: &Body) -> Option<Body> {
        let mut new = body.clone();
        let [at, other] = [(); 2].map(|()| self.rng.usize(..body.insns.len()));
        match self.rng.u8(..16) {
            0 | 1 => self.change_register(&mut new, at)?,
            2 => self.swap_registers(&mut new, at)?,
            3 => self.change_opcode(&mut new.insns[at])?,
            4 | 5 => self.change_operand(&mut new)?,
            6 => remove(&mut new, at),
            7 => new.insns.get_mut(at..at + 2)?.reverse(),
            8 => insert(&mut new, at, body.insns[other].clone()),
            9 => *self.pick(new.insns.iter_mut().flat_map(Insn::targets_mut))? = at as u32,
            10 | 11 => self.change_tries(&mut new, at as u32, other as u32)?,
            12 => {
                let register = self.register_near(body, at)?;
                let branch = Action::IfZero(Condition::Eq);
                let branch = Insn::shortest(branch, &[register], Operand::Target(other as u32))?;
                insert(&mut new, at, branch);
            }
            _ => self.insert_idiom(&mut new, at, other)?,
        }
        (new != *body && !new.insns.is_empty()).then_some(new)
    }

    fn pick<T>(&mut self, items: impl Iterator<Item = T>) -> Option<T> {
        self.rng.choice(Vec::from_iter(items))
    }

    /// A register that is likely to hold a value here.
    fn register_near(&mut self, body: &Body, at: usize) -> Option<Reg> {
        let near = &body.insns[at.saturating_sub(3)..body.insns.len().min(at + 2)];
        let any = self.rng.choice(0..body.registers);
        self.pick(near.iter().flat_map(|insn| insn.regs.iter().copied()).chain(any))
    }

    fn change_register(&mut self, body: &mut Body, at: usize) -> Option<()> {
        let new = self.register_near(body, at)?;
        let insn = &mut body.insns[at];
        *self.pick(insn.regs.iter_mut())? = new;
        *insn = Insn::shortest(insn.action(), &insn.regs, insn.operand.clone())?;
        Some(())
    }

    /// Two registers trade places for a while.
    fn swap_registers(&mut self, body: &mut Body, at: usize) -> Option<()> {
        let (a, b) = (self.register_near(body, at)?, self.rng.choice(0..body.registers)?);
        let insns = body.insns[at..].iter_mut().take(self.rng.usize(1..12));
        for reg in insns.flat_map(|insn| &mut insn.regs).filter(|reg| [a, b].contains(reg)) {
            *reg ^= a ^ b;
        }
        Some(())
    }

    /// Opcodes of one family have neighbouring numbers.
    fn change_opcode(&mut self, insn: &mut Insn) -> Option<()> {
        let old = insn.opcode;
        let near =
            (-14..=14).filter_map(|it| Opcode::from_byte(old.byte().wrapping_add_signed(it)));
        let shape = |it: Opcode| (it.format(), it.id_kind(), it.register_count());
        insn.opcode = self.pick(near.filter(|&new| shape(new) == shape(old)))?;
        Some(())
    }

    fn change_operand(&mut self, body: &mut Body) -> Option<()> {
        let has_operand = |insn: &&mut Insn| insn.operand != Operand::None;
        let insn = self.pick(body.insns.iter_mut().filter(has_operand))?;
        let operand = match insn.operand {
            Operand::Literal(_) => {
                let edges = [0, 0, 1, 2, -1, 127, 128, -129, 32_767, 32_768, 65_536];
                Operand::Literal(self.rng.choice(edges)?)
            }
            _ => self.inlinee(|inlinee| {
                inlinee.opcode.id_kind() == insn.opcode.id_kind()
                    && (inlinee.regs.len() == insn.regs.len() || inlinee.ty().is_some())
            })?,
        };
        *insn = Insn::shortest(insn.action(), &insn.regs, operand)?;
        Some(())
    }

    fn inlinee(&mut self, fits: impl Fn(&Insn) -> bool) -> Option<Operand> {
        let inlined_from = self.inlined_from;
        let mut drawn = (0..64).map_while(|_| self.rng.choice(inlined_from));
        Some(drawn.find(|&inlinee| fits(inlinee))?.operand.clone())
    }

    /// One that the method names itself, or else any.
    fn class(&mut self, body: &Body) -> Option<TypeId> {
        let Operand::Type(any) = self.inlinee(|inlinee| inlinee.ty().is_some())? else {
            return None;
        };
        self.pick(body.insns.iter().filter_map(Insn::ty).chain([any, TypeId::OBJECT]))
    }

    fn change_tries(&mut self, body: &mut Body, at: u32, other: u32) -> Option<()> {
        let class = self.class(body);
        let caught = body.tries.iter().flat_map(|range| &range.catches).map(|catch| catch.class);
        let class = self.pick(caught.chain([None, None, class]))?;
        let catch = Catch { class, target: other };
        let Some(index) = self.rng.choice(0..body.tries.len()).filter(|_| self.rng.u8(..4) > 0)
        else {
            let end = (at + self.rng.u32(1..8)).min(body.insns.len() as u32);
            let index = body.tries.partition_point(|range| range.start < at);
            body.tries.insert(index, Try { start: at, end, catches: smallvec![catch] });
            return Some(());
        };
        let range = &mut body.tries[index];
        match self.rng.u8(..7) {
            0 => range.start = range.start.checked_add_signed(self.rng.i32(-3..4))?,
            1 => range.end = range.end.checked_add_signed(self.rng.i32(-3..4))?,
            2 => self.pick(range.catches.iter_mut())?.target = other,
            3 => self.pick(range.catches.iter_mut())?.class = class,
            4 => range.catches.insert(0, Catch { class, ..range.catches[0] }),
            5 => drop(range.catches.pop()),
            _ => drop(body.tries.remove(index)),
        }
        Some(())
    }

    /// What the verifier has special rules for.
    fn insert_idiom(&mut self, body: &mut Body, at: usize, other: usize) -> Option<()> {
        let (a, b) = (self.register_near(body, at)?, self.register_near(body, at)?);
        let (class, none) = (Operand::Type(self.class(body)?), Operand::None);
        let width = self.rng.choice([Width::Single, Width::Wide, Width::Object, Width::Object])?;
        let insn = match self.rng.u8(..8) {
            0 | 1 => Insn::shortest(Action::Move(width), &[a, b], none),
            2 => Insn::shortest(Action::Const, &[a], Operand::Literal(0)),
            3 => Insn::shortest(Action::CheckCast, &[a], class),
            4 => Insn::shortest(Action::NewInstance, &[a], class),
            5 => {
                let test = Action::IfZero(self.rng.choice([Condition::Eq, Condition::Ne])?);
                insert(body, at, Insn::shortest(test, &[a], Operand::Target(other as u32))?);
                Insn::shortest(Action::InstanceOf, &[a, b], class)
            }
            6 => {
                let end = (at + self.rng.usize(..6)).min(body.insns.len() - 1);
                let exit = if self.rng.bool() { a } else { b };
                insert(body, end, Insn::shortest(Action::MonitorExit, &[exit], Operand::None)?);
                Insn::shortest(Action::MonitorEnter, &[a], none)
            }
            _ => {
                let mut insn = self.rng.choice(self.inlined_from)?.clone();
                insn.regs.iter_mut().zip([a, b, b, a, b]).for_each(|(reg, new)| *reg = new);
                Insn::shortest(insn.action(), &insn.regs, insn.operand)
            }
        };
        insert(body, at, insn?);
        Some(())
    }
}

impl Insn {
    fn ty(&self) -> Option<TypeId> {
        if let Operand::Type(ty) = self.operand { Some(ty) } else { None }
    }
}

/// What led to the instruction at `at` leads to the new one.
fn insert(body: &mut Body, at: usize, insn: Insn) {
    body.insns.insert(at, insn);
    shift_after(body, at, 1);
}

fn remove(body: &mut Body, at: usize) {
    body.insns.remove(at);
    shift_after(body, at, -1);
}

fn shift_after(body: &mut Body, at: usize, by: i32) {
    let in_tries = body.tries.iter_mut().flat_map(|Try { start, end, catches }| {
        catches.iter_mut().map(|catch| &mut catch.target).chain([start, end])
    });
    let indexes = body.insns.iter_mut().flat_map(Insn::targets_mut).chain(in_tries);
    for index in indexes.filter(|index| **index as usize > at) {
        *index = index.wrapping_add_signed(by);
    }
}
