//! Points in the code, and the regions over which a register must keep what it holds.

use std::ops::Range;

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use crate::codegen::select::Selected;
use crate::ir::{Block, Op};

/// One of the three moments of a step: see [`before`], [`during`] and [`after`].
pub type Point = u32;

/// Where the moves ahead of an instruction read. They all read before any writes.
pub fn before(step: usize) -> Point {
    3 * step as Point
}

/// Where those moves write, the instruction reads, and an exception leaves.
pub fn during(step: usize) -> Point {
    before(step) + 1
}

/// Where the instruction writes.
pub fn after(step: usize) -> Point {
    before(step) + 2
}

pub fn step_of(point: Point) -> usize {
    point as usize / 3
}

pub fn points(code: &Selected) -> usize {
    before(code.steps.len()) as usize
}

/// Sorted, disjoint ranges of points.
pub type Region = SmallVec<[Range<Point>; 2]>;

/// The points from `first` to `last`, which are in one block.
pub fn straight(first: Point, last: Point) -> Region {
    std::iter::once(first..last + 1).collect()
}

/// Finds regions, reusing its tables from one to the next.
pub struct Regions<'c, 'p, 'a> {
    code: &'c Selected<'p, 'a>,
    /// The point after the last that the region has in each block; zero if it has none.
    ends: SecondaryMap<Block, Point>,
    touched: Vec<Block>,
    /// The blocks visited by all searches so far, for budgets.
    pub effort: usize,
}

impl<'c, 'p, 'a> Regions<'c, 'p, 'a> {
    pub fn new(code: &'c Selected<'p, 'a>) -> Self {
        Regions { code, ends: code.func.block_map(0), touched: Vec::new(), effort: 0 }
    }

    /// `start`, and every point on a path from it to one of `needs`, all of which it dominates.
    pub fn find(&mut self, start: Point, needs: impl IntoIterator<Item = Point>) -> Region {
        let code = self.code;
        let block_of = |point| code.steps[step_of(point)].block;
        let first = block_of(start);
        self.extend(first, start);
        needs.into_iter().for_each(|need| self.extend(block_of(need), need));
        let mut next = 1;
        while let Some(&block) = self.touched.get(next) {
            let slot = if code.func.is_landing(block) { during } else { after };
            for &pred in code.cfg.preds(block) {
                self.extend(pred, slot(code.edge_step(pred, block)));
            }
            next += 1;
        }
        self.effort += self.touched.len();

        self.touched.sort_unstable_by_key(|&block| code.cfg.index(block));
        let mut region = Region::new();
        for block in self.touched.drain(..) {
            let from = if block == first { start } else { before(code.span(block).start) };
            let end = std::mem::take(&mut self.ends[block]);
            match region.last_mut() {
                Some(last) if last.end == from => last.end = end,
                _ => region.push(from..end),
            }
        }
        region
    }

    fn extend(&mut self, block: Block, point: Point) {
        if self.ends[block] == 0 {
            self.touched.push(block);
        }
        self.ends[block] = self.ends[block].max(point + 1);
    }
}

/// The last step that comes before both of two steps, or is one of them, on every path.
pub fn common_step(code: &Selected, a: usize, b: usize, for_constant: bool) -> usize {
    let (block_a, block_b) = (code.steps[a].block, code.steps[b].block);
    if block_a == block_b {
        return a.min(b);
    }
    let latest = latest_load(code, code.cfg.dominators().common(block_a, block_b), for_constant);
    // A step in another block than the common one comes later in reverse postorder.
    latest.min(a).min(b)
}

/// The last step ahead of which a load reaches all successors of a block.
///
/// A constant goes ahead of a test that feeds the branch. ART fuses such a pair, and on old
/// devices a constant between a float comparison and its branch is miscompiled.
pub fn latest_load(code: &Selected, block: Block, for_constant: bool) -> usize {
    let last = code.last_sure_step(block);
    let follows_test = last > code.span(block).start
        && matches!(code.op(last), Op::If(_))
        && matches!(code.op(last - 1), Op::Compare(_) | Op::InstanceOf(_));
    last - usize::from(for_constant && follows_test)
}
