//! Debug items: a small program whose steps map addresses to lines and to local variables.

use std::iter::Peekable;
use std::ops::RangeInclusive;

use super::IdKind;
use super::bytes::{Cursor, Overrun, Put};

const END_SEQUENCE: u8 = 0;
const ADVANCE_PC: u8 = 1;
const ADVANCE_LINE: u8 = 2;
const FIRST_SPECIAL: u8 = 10;
/// The changes of line that a special opcode can hold.
const SPECIAL_LINES: RangeInclusive<i32> = -4..=10;
const LINE_RANGE: u32 = 15;
/// ART's mark for a missing line.
const NO_LINE: u32 = u32::MAX;

/// A piece of a debug item after its header.
#[derive(Clone, Copy)]
pub enum DebugOp {
    AdvanceAddress(u32),
    AdvanceLine(i32),
    /// Advances both, and makes an entry of the line table.
    Entry {
        address: u32,
        line: i32,
    },
    /// An opcode about locals, the prologue, the epilogue or the file, and its operands.
    Note {
        opcode: u8,
        register: Option<u32>,
        names: [u32; 3],
    },
}

/// What each name after an opcode is. A name is its index plus one, or zero for none.
pub fn name_kinds(opcode: u8) -> &'static [IdKind] {
    match opcode {
        3 => &[IdKind::String, IdKind::Type],
        4 => &[IdKind::String, IdKind::Type, IdKind::String],
        9 => &[IdKind::String],
        _ => &[],
    }
}

impl DebugOp {
    /// `None` ends the item.
    #[inline(always)]
    pub fn read(cursor: &mut Cursor<'_>) -> Result<Option<DebugOp>, Overrun> {
        Ok(Some(match cursor.u8()? {
            special @ FIRST_SPECIAL.. => {
                let code = u32::from(special - FIRST_SPECIAL);
                let line = SPECIAL_LINES.start() + (code % LINE_RANGE) as i32;
                DebugOp::Entry { address: code / LINE_RANGE, line }
            }
            END_SEQUENCE => return Ok(None),
            ADVANCE_PC => DebugOp::AdvanceAddress(cursor.uleb()?),
            ADVANCE_LINE => DebugOp::AdvanceLine(cursor.sleb()?),
            opcode => {
                let register = (opcode <= 6).then(|| cursor.uleb()).transpose()?;
                let mut names = [0; 3];
                for name in &mut names[..name_kinds(opcode).len()] {
                    *name = cursor.uleb()?;
                }
                DebugOp::Note { opcode, register, names }
            }
        }))
    }

    /// An entry that no special opcode holds is spelled out with advances.
    #[inline]
    pub fn write(self, out: &mut Vec<u8>) {
        match self {
            DebugOp::AdvanceAddress(delta) => {
                out.push(ADVANCE_PC);
                out.put_uleb(delta);
            }
            DebugOp::AdvanceLine(delta) => {
                out.push(ADVANCE_LINE);
                out.put_sleb(delta);
            }
            DebugOp::Entry { mut address, mut line } => {
                if !SPECIAL_LINES.contains(&line) {
                    DebugOp::AdvanceLine(std::mem::take(&mut line)).write(out);
                }
                if Some(address) > reach(line) {
                    DebugOp::AdvanceAddress(std::mem::take(&mut address)).write(out);
                }
                let code = (line - SPECIAL_LINES.start()) as u32 + address * LINE_RANGE;
                out.push(FIRST_SPECIAL + code as u8);
            }
            DebugOp::Note { opcode, register, names } => {
                out.push(opcode);
                let operands = register.iter().chain(&names[..name_kinds(opcode).len()]);
                operands.for_each(|&operand| out.put_uleb(operand));
            }
        }
    }
}

/// How far a special opcode can advance the address along with this change of line, if at all.
fn reach(line: i32) -> Option<u32> {
    let room = || u32::from(u8::MAX - FIRST_SPECIAL) - (line - SPECIAL_LINES.start()) as u32;
    SPECIAL_LINES.contains(&line).then(|| room() / LINE_RANGE)
}

/// A debug item that the reader has checked, or that we wrote.
#[derive(Clone)]
pub struct DebugProgram<'a> {
    pub first_line: u32,
    pub parameters: u32,
    /// Stands at the names of the parameters.
    cursor: Cursor<'a>,
}

impl<'a> DebugProgram<'a> {
    pub fn new(item: &'a [u8]) -> Self {
        let mut cursor = Cursor::new(item, 0);
        let [first_line, parameters] = [(); 2].map(|()| cursor.uleb().expect(CHECKED));
        DebugProgram { first_line, parameters, cursor }
    }

    /// Visits the names of the parameters, which precede the steps.
    pub fn steps(mut self, mut parameter: impl FnMut(u32)) -> Steps<'a> {
        (0..self.parameters).for_each(|_| parameter(self.cursor.uleb().expect(CHECKED)));
        Steps(self.cursor)
    }

    /// Writes the item with other names, and with `edit` writing each step.
    pub fn rewrite(
        self,
        out: &mut Vec<u8>,
        mut index: impl FnMut(IdKind, u32) -> u32,
        mut edit: impl FnMut(DebugOp, &mut Vec<u8>),
    ) {
        let mut rename =
            |kind, name: u32| name.checked_sub(1).map_or(0, |old| index(kind, old) + 1);
        out.put_uleb(self.first_line);
        out.put_uleb(self.parameters);
        for mut step in self.steps(|name| out.put_uleb(rename(IdKind::String, name))) {
            if let DebugOp::Note { opcode, names, .. } = &mut step {
                for (name, &kind) in names.iter_mut().zip(name_kinds(*opcode)) {
                    *name = rename(kind, *name);
                }
            }
            edit(step, out);
        }
        out.push(END_SEQUENCE);
    }
}

const CHECKED: &str = "the reader checked the debug item";

pub struct Steps<'a>(Cursor<'a>);

impl Iterator for Steps<'_> {
    type Item = DebugOp;

    #[inline]
    fn next(&mut self) -> Option<DebugOp> {
        DebugOp::read(&mut self.0).expect(CHECKED)
    }
}

/// The line that an address is to show.
#[derive(Clone, Copy)]
pub struct Position {
    pub address: u32,
    pub line: u32,
}

struct Entries<'a> {
    steps: Steps<'a>,
    state: Position,
}

impl Iterator for Entries<'_> {
    type Item = Position;

    fn next(&mut self) -> Option<Position> {
        loop {
            let step = self.steps.next()?;
            let (address, line) = match step {
                DebugOp::AdvanceAddress(address) => (address, 0),
                DebugOp::AdvanceLine(line) => (0, line),
                DebugOp::Entry { address, line } => (address, line),
                DebugOp::Note { .. } => continue,
            };
            self.state.address = self.state.address.wrapping_add(address);
            self.state.line = self.state.line.wrapping_add_signed(line);
            if let DebugOp::Entry { .. } = step {
                return Some(self.state);
            }
        }
    }
}

/// Looks up lines as ART does, for rising addresses.
pub struct Lines<'a> {
    entries: Peekable<Entries<'a>>,
    passed: u32,
}

impl<'a> Lines<'a> {
    pub fn new(item: Option<&'a [u8]>) -> Self {
        let program = DebugProgram::new(item.unwrap_or(&[0, 0, END_SEQUENCE]));
        let state = Position { address: 0, line: program.first_line };
        Lines { entries: Entries { steps: program.steps(drop), state }.peekable(), passed: NO_LINE }
    }

    /// Of several entries at one address, the first holds there and the last after it.
    #[inline]
    pub fn at(&mut self, address: u32) -> u32 {
        let line = loop {
            match self.entries.peek() {
                Some(entry) if entry.address < address => self.passed = entry.line,
                Some(entry) if entry.address == address => break entry.line,
                _ => break self.passed,
            }
            self.entries.next();
        };
        if line == NO_LINE { address } else { line }
    }

    pub fn agree_with(mut self, positions: &[Position]) -> bool {
        positions.iter().all(|position| self.at(position.address) == position.line)
    }
}

/// A short debug item that shows these lines, which are at rising addresses, and says nothing else.
///
/// Other addresses may show any line. So an entry can sit anywhere after the previous position, and
/// goes as far as one opcode carries it, which leaves the least for the next.
///
/// The first `unlisted` positions get no entry, so they show their addresses.
pub fn line_table(positions: &[Position], unlisted: usize, parameters: usize) -> Vec<u8> {
    let positions = &positions[unlisted..];
    let mut state = Position { address: 0, line: positions.first().map_or(0, |first| first.line) };
    let mut out = Vec::new();
    out.put_uleb(state.line);
    out.put_uleb(parameters as u32);
    out.resize(out.len() + parameters, 0);
    let mut earliest = 0;
    for (index, &Position { address, line }) in positions.iter().enumerate() {
        if index == 0 && unlisted > 0 {
            // An entry on the way here would give the unlisted positions a line.
            DebugOp::Entry { address, line: 0 }.write(&mut out);
            state.address = address;
        } else if index == 0 || line != state.line {
            let window = earliest - state.address..=address - state.address;
            state.address += put_entry(&mut out, line.wrapping_sub(state.line) as i32, window);
            state.line = line;
        }
        earliest = address + 1;
    }
    out.push(END_SEQUENCE);
    out
}

/// Changes the line with an entry at a distance within `window`, and returns that distance.
fn put_entry(out: &mut Vec<u8>, line: i32, window: RangeInclusive<u32>) -> u32 {
    let (near, far) = window.into_inner();
    let land = |from: u32, line| Some((from + reach(line)?).min(far)).filter(|&to| to >= near);
    if let Some(address) = land(0, line) {
        DebugOp::Entry { address, line }.write(out);
        return address;
    }
    // An entry on the way takes one byte where an advance takes two. It stays short of the
    // position, and of the window too only if it keeps the line.
    let nearest_special = line.clamp(*SPECIAL_LINES.start(), *SPECIAL_LINES.end());
    for part in [0, nearest_special] {
        let stop = reach(part).unwrap_or(0).min(far - 1);
        if let Some(end) = land(stop, line - part).filter(|_| part == 0 || stop >= near) {
            DebugOp::Entry { address: stop, line: part }.write(out);
            DebugOp::Entry { address: end - stop, line: line - part }.write(out);
            return end;
        }
    }
    let address = land(0, 0).filter(|_| nearest_special != line).unwrap_or(far);
    DebugOp::Entry { address, line }.write(out);
    address
}
