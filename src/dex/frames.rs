//! The frames of other methods that a line stands for, once their code has been inlined.
//!
//! A line of the input stands for itself. Inlined code gets lines from a range of their own, which
//! index a table that goes wherever the code goes. So whatever keeps lines keeps frames, and knows
//! nothing of them. Composing the mapping replaces these lines before anything is written.
//!
//! The call of an outline gets a line from a third range, which stands for a list of lines: one for
//! each instruction that the outline has taken over.

use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::MethodId;

const FIRST_LINE: u32 = 1 << 30;
const FIRST_OUTLINE_CALL: u32 = 3 << 29;

type Table<T> = Option<Arc<IndexSet<T, FxBuildHasher>>>;

#[derive(Clone, Default, PartialEq, Eq, Debug)]
pub struct Frames {
    inlined: Table<Frame>,
    outlined: Table<Box<[u32]>>,
}

/// A place in another method of the input.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Frame {
    /// By its name in the input.
    pub method: MethodId,
    pub line: u32,
    /// The line of the call, in this table's terms. `None` if the code has moved without one.
    pub call: Option<u32>,
    /// Whether the instruction also stands for the call's null check, which had no such frame.
    pub checks_receiver: bool,
}

impl Frames {
    /// The line of an outline's instruction. It is above any address, so that the code has a table.
    pub fn line_in_outline(index: usize) -> u32 {
        (1 << 16) + index as u32
    }

    /// The line for a call of an outline, whose instructions stand here for these lines.
    pub fn add_outline_call(&mut self, lines: &[u32]) -> u32 {
        let table = Arc::make_mut(self.outlined.get_or_insert_default());
        FIRST_OUTLINE_CALL + table.insert_full(lines.into()).0 as u32
    }

    pub fn outline_call(&self, line: u32) -> Option<&[u32]> {
        let index = line.checked_sub(FIRST_OUTLINE_CALL)? as usize;
        self.outlined.as_ref()?.get_index(index).map(|lines| &**lines)
    }

    /// Whether code with this table and such a line can take in frames.
    pub fn has_room_beside(&self, line: u32) -> bool {
        line < FIRST_LINE || self.inlined.is_some() || self.outlined.is_some()
    }

    /// `None` for a line of the method's own.
    pub fn get(&self, line: u32) -> Option<Frame> {
        self.inlined.as_ref()?.get_index(line.checked_sub(FIRST_LINE)? as usize).copied()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Frame> {
        self.inlined.iter().flat_map(|frames| frames.iter())
    }

    /// The frames behind a line, innermost first.
    pub fn stack(&self, line: u32) -> impl Iterator<Item = Frame> {
        std::iter::successors(self.get(line), |frame| self.get(frame.call?))
    }

    /// The method's own line at the bottom of the stack, if it has one there.
    pub fn own_line(&self, line: u32) -> Option<u32> {
        self.stack(line).last().map_or(Some(line), |outermost| outermost.call)
    }

    /// The line that stands here for `line` of another method, whose table is `theirs`. `outermost`
    /// says which method that is and how its code comes here; its own `line` is ignored.
    pub fn import(&mut self, theirs: &Frames, line: u32, outermost: Frame) -> u32 {
        let mut stack: Vec<Frame> = theirs.stack(line).collect();
        stack.extend(theirs.own_line(line).map(|line| Frame { line, ..outermost }));
        let table = Arc::make_mut(self.inlined.get_or_insert_default());
        let mut call = outermost.call;
        for (depth, frame) in stack.into_iter().rev().enumerate() {
            // Where the receiver is null, all that was inlined into the callee has not begun either.
            let checks_receiver = outermost.checks_receiver || (frame.checks_receiver && depth > 0);
            let index = table.insert_full(Frame { call, checks_receiver, ..frame }).0;
            call = Some(FIRST_LINE + index as u32);
        }
        call.expect("a stack has a frame")
    }
}
