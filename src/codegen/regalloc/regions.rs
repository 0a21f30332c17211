//! Points in the code, and the regions over which a register must keep what it holds.

use std::ops::Range;

use fixedbitset::FixedBitSet;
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

/// Finds regions, reusing its tables from one to the next. Blocks go by their index in the order.
pub struct Regions<'c, 'p, 'a> {
    code: &'c Selected<'p, 'a>,
    blocks: Vec<Extent>,
    /// The edges into each block, one block after another: whence each comes, and its last point.
    edges: Vec<(u32, Point)>,
    /// A bit for each block that the region has a part of.
    is_touched: FixedBitSet,
    pending: SmallVec<[u32; 16]>,
    /// The blocks visited by all searches so far, for budgets.
    pub effort: usize,
}

struct Extent {
    start: Point,
    /// The point after the last that the region has here; zero if it has none.
    end: Point,
    edges: Range<u32>,
}

impl<'c, 'p, 'a> Regions<'c, 'p, 'a> {
    pub fn new(code: &'c Selected<'p, 'a>) -> Self {
        let order = code.cfg.order();
        let mut edges = Vec::with_capacity(2 * order.len());
        let extent = |&block: &Block| {
            let slot = if code.func.is_landing(block) { during } else { after };
            let edge = |&pred| (code.cfg.index(pred) as u32, slot(code.edge_step(pred, block)));
            let first = edges.len() as u32;
            edges.extend(code.cfg.preds(block).iter().map(edge));
            let edges = first..edges.len() as u32;
            Extent { start: before(code.span(block).start), end: 0, edges }
        };
        let blocks = order.iter().map(extent).collect();
        let is_touched = FixedBitSet::with_capacity(order.len());
        Regions { code, blocks, edges, is_touched, pending: SmallVec::new(), effort: 0 }
    }

    /// `start`, and every point on a path from it to one of `needs`, all of which it dominates.
    pub fn find(&mut self, start: Point, needs: impl IntoIterator<Item = Point>) -> Region {
        let code = self.code;
        let block_of = |point| code.cfg.index(code.steps[step_of(point)].block) as u32;
        let first = block_of(start);
        self.blocks[first as usize].end = start + 1;
        needs.into_iter().for_each(|need| self.extend(block_of(need), need));
        while let Some(block) = self.pending.pop() {
            self.is_touched.insert(block as usize);
            self.effort += 1;
            for edge in self.blocks[block as usize].edges.clone() {
                let (pred, point) = self.edges[edge as usize];
                self.extend(pred, point);
            }
        }
        self.effort += 1;

        // A block comes before all that it dominates.
        let mut open = start..std::mem::take(&mut self.blocks[first as usize].end);
        let mut region = Region::new();
        for block in self.is_touched.ones() {
            let block = &mut self.blocks[block];
            if open.end != block.start {
                region.push(open.clone());
                open.start = block.start;
            }
            open.end = std::mem::take(&mut block.end);
        }
        self.is_touched.clear();
        region.push(open);
        region
    }

    fn extend(&mut self, block: u32, point: Point) {
        let end = &mut self.blocks[block as usize].end;
        if *end == 0 {
            self.pending.push(block);
        }
        *end = (*end).max(point + 1);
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
