//! A register allocator that minimizes bytes.
//!
//! Dex has registers to spare, but most instructions can name only v0 to v15, or are shorter if
//! they do. Parameters arrive in the *last* registers, and long calls need consecutive ones. So the
//! aim is not few registers but few moves and constant loads.
//!
//! ```text
//! static int scale(int x, boolean twice)          three registers: x arrives in v1, twice in v2
//!
//! b0: if twice == 0 goto b2                             if-eqz v2, :join
//! b1: a = x + x                                         add-int/2addr v1, v1
//! b2: b = phi(b0: x, b1: a)                       :join const/4 v0, 3
//!     call log(3)                                       invoke-static {v0}, log
//!     call put(b, 3)                                    invoke-static {v1, v0}, put
//!     return b                                          return v1
//! ```
//!
//! 1. [`webs`] coalesces. It finds where each value is live, and joins those that a phi, a cast or a
//!    `/2addr` form would like in one register. `x`, `a` and `b` become one web, so the phi needs no
//!    move. This is all there is to leaving SSA.
//! 2. [`phi_moves`] places the moves and loads that phis still need, above a branch where that
//!    empties an edge. There are none here.
//! 3. [`windows`] places the arguments of long calls, and [`assignment`] gives every other web one
//!    register for life: a low one for those that gain most by it, so the others are in effect
//!    spilled above v15. The web of `x` stays in v1, where it arrives.
//! 4. [`reloads`] loads each operand that is a constant, or too high for its instruction, into a
//!    free register. So each call loads 3. It then joins the reloads of one value for as long as a
//!    register stays free between them: v0 is loaded once. That shares constants and splits live
//!    ranges, and never at another value's cost.
//! 5. [`rewrite`] orders the moves and closes the gaps in the frame.
//!
//! Where the parameters lie depends on the size of the frame, which depends on the allocation. So
//! steps 3 to 5 assume a size. Most methods fit 16 registers at once; the rest take the first size
//! that fits, since comparing several gains no bytes. The [`checker`] then proves it, in production too.

mod assignment;
mod casts;
mod checker;
mod frame;
mod moves;
mod phi_moves;
mod regions;
mod releases;
mod reloads;
mod rewrite;
mod uses;
mod webs;
mod windows;

use smallvec::SmallVec;

use self::assignment::Assignment;
use self::phi_moves::PhiMove;
use self::regions::Regions;
use self::releases::Releases;
use self::reloads::Reloads;
use self::webs::Webs;
use super::devices::Hazard;
use super::select::{Selected, Shape};
use super::{CodegenError, Favour};
use crate::analysis::size::{constant_units, move_units};
use crate::dex::{BYTE, LOW, Reg, Width};

pub struct Allocation {
    pub registers: u16,
    pub ins: u16,
    /// One for each of [`Selected::steps`].
    pub steps: Vec<Placed>,
}

#[derive(Clone, Default)]
pub struct Placed {
    /// To be made in this order, before the instruction.
    pub before: SmallVec<[Transfer; 1]>,
    /// The first register of each operand.
    pub uses: SmallVec<[Reg; 8]>,
    /// Meaningless if the step defines nothing.
    pub def: Reg,
    /// Moves the result to its web's register, if the instruction cannot reach that far.
    pub after: Option<Transfer>,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Transfer {
    pub to: Reg,
    pub from: Source,
    pub width: Width,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Source {
    Register(Reg),
    Constant(i64),
}

/// The most bits that the table of occupied registers may take, which is 64 MiB.
const MAX_FRAME_BITS: usize = 1 << 29;

pub fn allocate(code: &Selected, favour: Favour) -> Result<Allocation, CodegenError> {
    let mut regions = Regions::new(code);
    let mut webs = Webs::new(code, &mut regions).ok_or(CodegenError::TooLarge)?;
    let phi_moves = phi_moves::place(code, &mut regions, &mut webs);
    let ins = code.func.params.iter().map(|&param| code.words(param)).sum();
    let releases = releases::find(code);
    let mut search = Search { code, favour, regions, webs, phi_moves, releases, ins };
    let allocation = search.run().ok_or(CodegenError::TooLarge)?;
    checker::check(code, &allocation).map_err(|_| CodegenError::WrongAllocation)?;
    if rewrite::moves_new_string(code, &allocation) {
        return Err(CodegenError::DeviceBug(Hazard::MovedNewString));
    }
    Ok(allocation)
}

/// The choices that one attempt makes up front.
#[derive(Clone, Copy)]
struct Strategy {
    /// The registers below the parameters.
    locals: Reg,
    /// Whether the webs that gain most from a low register choose first, and not the latest.
    by_density: bool,
    pinning: Pinning,
}

/// Which arguments of a long call may live in its window for good.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Pinning {
    All,
    /// Those that no other window has to work around.
    ShortLived,
    /// Any, but only above v15, which leaves all low registers to evict and so cannot fail.
    High,
}

struct Search<'c, 'p, 'a> {
    code: &'c Selected<'p, 'a>,
    favour: Favour,
    regions: Regions<'c, 'p, 'a>,
    webs: Webs,
    phi_moves: Vec<PhiMove>,
    releases: Releases,
    ins: Reg,
}

impl Search<'_, '_, '_> {
    fn run(&mut self) -> Option<Allocation> {
        let low_registers = LOW + 1;
        let pressure = self.webs.max_pressure();
        let fewest = pressure.max(low_registers).saturating_sub(self.ins);
        for locals in fewest..=low_registers {
            let is_all_low = locals + self.ins <= low_registers;
            let by_start = is_all_low.then(|| self.try_frame(locals, false)).flatten();
            if let Some(allocation) = by_start.or_else(|| self.try_frame(locals, true)) {
                return Some(allocation);
            }
        }
        let windows = self.code.steps.iter().filter(|step| step.shape == Shape::Window);
        let widest = windows.map(|step| 2 * step.uses.len()).max().unwrap_or(0);
        let mut room = usize::from(pressure) + widest + usize::from(low_registers);
        loop {
            let locals = self.roomy_locals(room)?;
            let sure = Strategy { locals, by_density: true, pinning: Pinning::High };
            if let Some(allocation) = self.try_frame(locals, true).or_else(|| self.attempt(sure)) {
                return Some(allocation);
            }
            room *= 2;
        }
    }

    /// A frame that passes v255 keeps all of those below it for locals: see [`frame::SCRATCH`].
    fn roomy_locals(&self, room: usize) -> Option<Reg> {
        let (ins, bytes) = (usize::from(self.ins), usize::from(BYTE) + 1);
        let locals = if room + ins > bytes { room.max(bytes) } else { room };
        let bits = (locals + ins) * regions::points(self.code);
        (locals + ins < usize::from(Reg::MAX) && bits <= MAX_FRAME_BITS).then_some(locals as Reg)
    }

    fn try_frame(&mut self, locals: Reg, by_density: bool) -> Option<Allocation> {
        let strategy = |pinning| Strategy { locals, by_density, pinning };
        self.attempt(strategy(Pinning::All)).or_else(|| {
            self.code.steps.iter().filter(|step| step.shape == Shape::Window).nth(1)?;
            self.attempt(strategy(Pinning::ShortLived))
        })
    }

    /// `None` unless everything fits.
    fn attempt(&mut self, strategy: Strategy) -> Option<Allocation> {
        let mut assignment = Assignment::new(self.code, &self.webs, strategy.locals, self.ins)?;
        let windows = windows::place(&mut assignment, strategy.pinning)?;
        assignment.settle(strategy.by_density)?;
        let mut reloads = Reloads::new(&mut assignment, &self.phi_moves, &self.releases, &windows)?;
        reloads.share(&mut assignment, &mut self.regions);
        rewrite::rewrite(&assignment, &reloads, &windows, self.favour)
    }
}

impl Allocation {
    /// The code units of the moves and loads, and of the `/2addr` forms that were missed.
    pub fn variable_units(&self, code: &Selected) -> u32 {
        let mut units = 0;
        for (step, placed) in code.steps.iter().zip(&self.steps) {
            units += placed.before.iter().chain(&placed.after).map(Transfer::units).sum::<u32>();
            if let Shape::TwoAddress { commutes } = step.shape {
                let overwrites = placed.uses[..1 + usize::from(commutes)].contains(&placed.def);
                units += u32::from(!overwrites || placed.uses.iter().any(|&reg| reg > LOW));
            }
        }
        units
    }
}

impl Transfer {
    fn units(&self) -> u32 {
        match self.from {
            Source::Register(from) => move_units(self.to, from),
            Source::Constant(bits) => constant_units(bits, self.width, self.to),
        }
    }
}

#[cfg(test)]
mod tests;
