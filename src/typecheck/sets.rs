//! The register types that do not fit in a word, and how any two types merge.

use std::iter;
use std::ops::Range;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::reg_type::{Kind, RegType};
use super::worklist::Budget;
use crate::dex::TypeId;

/// The members of a reference type, sorted: [`RegType::NULL`], objects and tested objects.
pub type Members = SmallVec<[RegType; 8]>;

/// A declared type, then the classes that the object has been tested for, in order.
pub type Lineage = SmallVec<[TypeId; 4]>;

#[derive(Default)]
pub struct Sets {
    ranges: Vec<Range<usize>>,
    members: Vec<RegType>,
    /// For each [`Kind::Tested`], the type before the test and the class tested for.
    tests: IndexSet<(RegType, TypeId), FxBuildHasher>,
}

impl Sets {
    /// The type where two paths meet. It is `old` itself if `new` adds nothing.
    pub fn merge(&mut self, budget: &mut Budget, old: RegType, new: RegType) -> RegType {
        if !(old.is_initialized() && new.is_initialized()) || (old.is_null() && new.is_null()) {
            return if old == new { old } else { RegType::scalar(old.uses() & new.uses()) };
        }
        let (left, right) = (self.slice(&old), self.slice(&new));
        budget.spend(left.len() + right.len());
        let holds = |set: &[RegType], member| set.binary_search(&member).is_ok();
        // An object serves wherever it did before a test, so the untested type stands for both.
        let holds_untested = |set, member| self.history(member).skip(1).any(|it| holds(set, it));
        let is_new = |&member: &RegType| !holds(left, member) && !holds_untested(left, member);
        if !right.iter().any(is_new) {
            return old;
        }
        let mut members: Members = right.iter().copied().filter(is_new).collect();
        members.extend(left.iter().copied().filter(|&member| !holds_untested(right, member)));
        self.collect(budget, members)
    }

    /// The type that has these members, of which there is at least one.
    pub fn collect(&mut self, budget: &mut Budget, mut members: Members) -> RegType {
        members.sort();
        members.dedup();
        if let [only] = members[..] {
            return only;
        }
        budget.store(members.len() + 4);
        let start = self.members.len();
        self.members.extend_from_slice(&members);
        self.ranges.push(start..self.members.len());
        RegType::new(Kind::Set(self.ranges.len() as u32 - 1))
    }

    pub fn members(&self, budget: &mut Budget, ty: RegType) -> Members {
        let members = self.slice(&ty);
        budget.spend(members.len() * 16);
        Members::from_slice(members)
    }

    /// The type of a member once it has passed a test for `class`.
    pub fn tested(&mut self, budget: &mut Budget, member: RegType, class: TypeId) -> RegType {
        let lineage = self.lineage(member);
        budget.store(lineage.len() + 4);
        if lineage.contains(&class) {
            return member;
        }
        RegType::new(Kind::Tested(self.tests.insert_full((member, class)).0 as u32))
    }

    /// Empty for null.
    pub fn lineage(&self, member: RegType) -> Lineage {
        let class = |step: RegType| match step.kind() {
            Kind::Tested(index) => Some(self.tests[index as usize].1),
            Kind::Object(ty) => Some(ty),
            _ => None,
        };
        let mut lineage: Lineage = self.history(member).filter_map(class).collect();
        lineage.reverse();
        lineage
    }

    /// The type that a member had before any test. `None` for null.
    pub fn declared(&self, member: RegType) -> Option<TypeId> {
        match self.history(member).last()?.kind() {
            Kind::Object(ty) => Some(ty),
            _ => None,
        }
    }

    /// A member, then what it was before each of its tests.
    fn history(&self, member: RegType) -> impl Iterator<Item = RegType> {
        iter::successors(Some(member), |step| match step.kind() {
            Kind::Tested(index) => Some(self.tests[index as usize].0),
            _ => None,
        })
    }

    fn slice<'s>(&'s self, ty: &'s RegType) -> &'s [RegType] {
        match ty.kind() {
            Kind::Set(index) => &self.members[self.ranges[index as usize].clone()],
            Kind::Scalar(_) => &[RegType::NULL],
            _ => std::slice::from_ref(ty),
        }
    }
}
