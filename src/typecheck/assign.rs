//! Whether a reference suits the class that a use needs, and what `instance-of` tells ART of it.

use super::Reason;
use super::assumptions::{Assumption, Role};
use super::flow::Checker;
use super::reg_type::{Kind, RegType};
use super::sets::Lineage;
use crate::dex::{Action, Insn, Operand, Reg, TypeId, Width};

/// The type that registers have on the edge where an `instance-of` has succeeded.
pub struct Narrowing {
    /// The tested register, and the one that it was just copied from or else itself again.
    pub regs: [Reg; 2],
    pub ty: RegType,
}

impl Checker<'_, '_> {
    /// Requires a reference that can be used as `to`, and assumes what cannot be proven.
    pub fn assign(&mut self, reg: Reg, to: TypeId, role: Role) -> Result<(), Reason> {
        let value = self.initialized(reg)?;
        if value == RegType::object(to) || to == TypeId::OBJECT || value.is_null() {
            return Ok(());
        }
        // ART takes any reference for an interface that it can load.
        if self.program.is_interface(to) == Some(true) && self.program.always_loads(to) {
            return Ok(());
        }
        let members = self.sets.members(&mut self.budget, value);
        for &member in &members {
            if !self.assign_member(member, to, role) {
                return Err(Reason::NotAssignable(reg));
            }
        }
        if self.program.names.component(to).is_some() {
            self.join_arrays(self.declared_types(&members), to);
        }
        Ok(())
    }

    /// The distinct types among the members, sorted.
    pub fn declared_types(&self, members: &[RegType]) -> Lineage {
        let mut types: Lineage = members.iter().filter_map(|&it| self.sets.declared(it)).collect();
        types.sort();
        types.dedup();
        types
    }

    pub fn assume_join(&mut self, arrays: Lineage, to: TypeId) {
        self.assume(Assumption { role: Role::Join, from: arrays, to });
    }

    /// ART narrows when a test for zero directly follows an `instance-of` and reads its result.
    pub fn narrowing(&mut self, branch: &Insn) -> Option<Narrowing> {
        let (Action::IfZero(condition), &[flag]) = (branch.action(), &branch.regs[..]) else {
            return None;
        };
        let test = self.only_before(self.index).filter(|it| it.action() == Action::InstanceOf)?;
        let (&[result, object], &Operand::Type(class)) = (&test.regs[..], &test.operand) else {
            return None;
        };
        let is_interface = self.program.is_interface(class) == Some(true);
        if !condition.is_equality() || result != flag || object == flag || is_interface {
            return None;
        }
        let source = match self.only_before(self.index - 1).map(|it| (it.action(), &it.regs[..])) {
            Some((Action::Move(Width::Object), &[to, from])) if to == object && from != flag => {
                from
            }
            _ => object,
        };
        let value = self.get(object);
        let mut members = self.sets.members(&mut self.budget, value);
        members.iter_mut().for_each(|member| *member = self.narrow(*member, class));
        Some(Narrowing { regs: [object, source], ty: self.sets.collect(&mut self.budget, members) })
    }

    /// ART narrows to a class that is below the object's, if it can load both. It also gives the
    /// class to null, which then no longer serves as any other.
    fn narrow(&mut self, member: RegType, class: TypeId) -> RegType {
        let program = self.program;
        match member.kind() {
            Kind::Scalar(_) => RegType::object(class),
            Kind::Object(ty) if program.is_always_subtype(ty, class) => member,
            Kind::Object(ty)
                if program.always_loads(class) && program.is_always_subtype(class, ty) =>
            {
                RegType::object(class)
            }
            _ => self.sets.tested(&mut self.budget, member, class),
        }
    }

    /// False if the classes as given rule it out.
    fn assign_member(&mut self, member: RegType, to: TypeId, role: Role) -> bool {
        let program = self.program;
        let Some(declared) = self.sets.declared(member) else { return true };
        if declared == to {
            return true;
        }
        let from = match program.is_interface(to) {
            // All that matters is whether the interface loads.
            Some(true) => Lineage::from_slice(&[TypeId::OBJECT]),
            None => self.sets.lineage(member),
            Some(false) if self.always_assignable(declared, to) => return true,
            Some(false) => match program.is_subtype(declared, to) {
                Some(true) => Lineage::from_slice(&[declared]),
                verdict => {
                    let mut from = self.sets.lineage(member);
                    from.retain(|it| *it == declared || program.is_subtype(*it, to) != Some(false));
                    if verdict == Some(false) && from.len() == 1 {
                        return false;
                    }
                    from
                }
            },
        };
        self.assume(Assumption { role, from, to });
        true
    }

    /// ART takes an array of references for an `Object[]` without loading its element type.
    fn always_assignable(&self, from: TypeId, to: TypeId) -> bool {
        let names = &self.program.names;
        self.program.is_always_subtype(from, to)
            || (names.component(to) == Some(TypeId::OBJECT)
                && names.component(from).is_some_and(|it| self.program.is_reference(it)))
    }

    /// Arrays that each suit `to` may have a join that does not: it ignores interfaces, and is no
    /// array at all to Android 5 if a class is missing.
    fn join_arrays(&mut self, arrays: Lineage, to: TypeId) {
        let program = self.program;
        let keeps_element = program.is_interface(program.element(to)) == Some(false)
            || (arrays.len() == 2 && arrays.contains(&to));
        if arrays.len() > 1 && !(keeps_element && arrays.iter().all(|&it| program.always_loads(it)))
        {
            self.assume_join(arrays, to);
        }
    }

    fn assume(&mut self, fact: Assumption) {
        self.budget.store(fact.from.len() + 8);
        self.assumptions.add(fact);
    }
}
