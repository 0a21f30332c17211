//! The monitors that are held, and the registers through which each can be released.

use super::Reason;
use crate::dex::Reg;

#[derive(Clone, Default)]
pub struct Locks {
    depth: u32,
    /// Registers that hold a locked object, with a bit for each depth at which it was locked.
    holders: Vec<(Reg, u32)>,
    /// The depths of which a merge has dropped a holder. ART may pass on its state before it has
    /// seen all paths, and so still count that holder.
    blurred: u32,
}

impl Locks {
    pub fn any_held(&self) -> bool {
        self.depth > 0
    }

    /// The words that a copy of this takes.
    pub fn size(&self) -> usize {
        self.holders.len() * 2
    }

    pub fn enter(&mut self, reg: Reg) -> Result<(), Reason> {
        let depths = self.depths(reg);
        // Locking again would leave a dropped holder without an equal, which fails ART's next merge.
        if self.depth == u32::BITS || depths & self.blurred != 0 {
            return Err(Reason::LocksTooDeep);
        }
        self.forget(reg);
        self.holders.push((reg, depths | 1 << self.depth));
        self.depth += 1;
        Ok(())
    }

    pub fn exit(&mut self, reg: Reg) -> Result<(), Reason> {
        let innermost = self.depth.checked_sub(1).map_or(0, |depth| 1 << depth);
        if self.depths(reg) & innermost == 0 {
            return Err(Reason::NotLocked(reg));
        }
        self.depth -= 1;
        self.blurred &= !innermost;
        self.holders.retain_mut(|(_, depths)| {
            *depths &= !innermost;
            *depths != 0
        });
        Ok(())
    }

    /// Notes that a register is overwritten.
    pub fn forget(&mut self, reg: Reg) {
        if self.any_held() {
            self.holders.retain(|holder| holder.0 != reg);
        }
    }

    /// Notes a `move-object`. ART clears the destination first, so a move in place loses the lock.
    pub fn copy(&mut self, to: Reg, from: Reg) {
        self.forget(to);
        let depths = self.depths(from);
        if depths != 0 {
            self.holders.push((to, depths));
        }
    }

    /// Keeps the holders on which both paths agree, and says whether anything changed. ART lets a
    /// holder go only if another with the very same locks remains.
    pub fn merge(&mut self, other: &Locks) -> Result<bool, Reason> {
        if self.depth != other.depth {
            return Err(Reason::LocksDiffer);
        }
        if !self.any_held() {
            return Ok(false);
        }
        let before = (self.holders.len(), self.blurred);
        let mut dropped: Vec<_> =
            self.holders.extract_if(.., |holder| !other.holders.contains(holder)).collect();
        dropped.extend(other.holders.iter().filter(|holder| !self.holders.contains(holder)));
        self.blurred |= other.blurred;
        for (_, depths) in dropped {
            if !self.holders.iter().any(|holder| holder.1 == depths) {
                return Err(Reason::LocksDiffer);
            }
            self.blurred |= depths;
        }
        Ok(before != (self.holders.len(), self.blurred))
    }

    fn depths(&self, reg: Reg) -> u32 {
        self.holders.iter().find(|holder| holder.0 == reg).map_or(0, |holder| holder.1)
    }
}
