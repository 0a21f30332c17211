//! A method's code item and its debug item.

use super::bytes::{align, put, signed, unsigned};
use super::ids::{Ids, split_member, split_proto};
use super::opcodes::Opcode;
use super::parse::{Line, Member, STATIC, number};
use rustc_hash::FxHashMap;

/// A method whose lines have their addresses.
pub struct Code<'m, 't> {
    method: &'m Member<'t>,
    addresses: Vec<i64>,
    labels: FxHashMap<&'t str, i64>,
}

/// The index of a class, if not all are caught, and the address of the handler.
type Handler = (Option<u32>, i64);

impl<'m, 't> Code<'m, 't> {
    pub fn new(method: &'m Member<'t>) -> Self {
        let (mut addresses, mut labels, mut address) = (Vec::new(), FxHashMap::default(), 0usize);
        for (place, line) in method.code.iter().enumerate() {
            if matches!(method.code.get(place + 1), Some(Line::Table(..))) {
                address = address.next_multiple_of(2);
            }
            addresses.push(address as i64);
            match line {
                Line::Instruction { opcode, .. } => address += opcode.units(),
                Line::Label(label) => _ = labels.insert(*label, address as i64),
                Line::Table(".packed-switch", _, rows) => address += 4 + 2 * rows.len(),
                Line::Table(".sparse-switch", _, rows) => address += 2 + 4 * rows.len(),
                Line::Table(_, width, rows) => {
                    address += 4 + (number(width) as usize * rows.len()).div_ceil(2);
                }
                Line::Number(_) | Line::Catch(..) => {}
            }
        }
        Code { method, addresses, labels }
    }

    fn lines(&self) -> impl Iterator<Item = (i64, &Line<'t>)> {
        self.addresses.iter().copied().zip(&self.method.code)
    }

    fn params(&self) -> Vec<&str> {
        split_proto(split_member(&self.method.reference)[2]).0
    }

    /// `None` if no line has a number.
    pub fn debug_item(&self) -> Option<Vec<u8>> {
        const ADVANCE_ADDRESS: u8 = 1;
        const ADVANCE_LINE: u8 = 2;
        const EMIT_POSITION: u8 = 0x0e;
        let (mut positions, mut pending) = (Vec::new(), None);
        for (address, line) in self.lines() {
            match *line {
                Line::Number(number) => pending = Some(number),
                Line::Instruction { .. } => {
                    positions.extend(pending.take().map(|it| (address, it)))
                }
                _ => {}
            }
        }
        let (mut out, mut last) = (Vec::new(), (0, positions.first()?.1));
        unsigned(&mut out, last.1 as u32);
        unsigned(&mut out, self.params().len() as u32);
        out.resize(out.len() + self.params().len(), 0);
        for position in positions {
            out.push(ADVANCE_ADDRESS);
            unsigned(&mut out, (position.0 - last.0) as u32);
            out.push(ADVANCE_LINE);
            signed(&mut out, position.1 - last.1);
            out.push(EMIT_POSITION);
            last = position;
        }
        out.push(0);
        Some(out)
    }

    pub fn code_item(&self, ids: &Ids, debug_offset: u32) -> Vec<u8> {
        let (mut insns, mut outs, mut switch) = (Vec::new(), 0, 0);
        for (address, line) in self.lines() {
            match line {
                Line::Instruction { opcode, registers, operand } => {
                    let operand = match opcode.format.as_bytes()[2] {
                        b'c' => ids.index(operand).into(),
                        b't' => self.labels[operand] - address,
                        b'x' => 0,
                        _ => number(operand),
                    };
                    encode(&mut insns, *opcode, registers, operand);
                    if matches!(opcode.format, "35c" | "3rc") {
                        outs = outs.max(registers.len() as u16);
                    }
                    // Each table follows the instruction that it is for.
                    switch = if opcode.format == "31t" { address } else { switch };
                }
                Line::Table(kind, first, rows) => self.table(&mut insns, kind, first, rows, switch),
                _ => {}
            }
        }
        let tries = self.tries(ids);
        let words = self.params().into_iter().map(|it| if matches!(it, "J" | "D") { 2 } else { 1 });
        let ins = words.sum::<u16>() + u16::from(self.method.flags & STATIC == 0);
        let mut out = Vec::new();
        for count in [self.method.registers, ins, outs, tries.len() as u16] {
            put(&mut out, count, 2);
        }
        put(&mut out, debug_offset, 4);
        put(&mut out, insns.len() as u32 / 2, 4);
        out.extend(insns);
        if !tries.is_empty() {
            write_tries(&mut out, &tries);
        }
        out
    }

    fn table(&self, out: &mut Vec<u8>, kind: &str, first: &str, rows: &[&str], switch: i64) {
        align(out);
        if kind == ".array-data" {
            put(out, 0x300, 2);
            put(out, number(first), 2);
            put(out, rows.len() as u32, 4);
            rows.iter().for_each(|row| put(out, number(row), number(first) as usize));
            return out.resize(out.len().next_multiple_of(2), 0);
        }
        put(out, if kind == ".packed-switch" { 0x100 } else { 0x200 }, 2);
        put(out, rows.len() as u32, 2);
        let keys = rows.iter().filter_map(|row| Some(row.split_once(" -> ")?.0));
        keys.chain((kind == ".packed-switch").then_some(first))
            .for_each(|it| put(out, number(it), 4));
        for label in rows.iter().filter_map(|row| row.rsplit(' ').next()) {
            put(out, self.labels[label] - switch, 4);
        }
    }

    /// Disjoint ranges. Of those that overlap in the text, the one that is declared first comes first.
    fn tries(&self, ids: &Ids) -> Vec<(i64, i64, Vec<Handler>)> {
        let catches = self.method.code.iter().filter_map(|line| match line {
            Line::Catch(class, labels) => {
                Some((class.map(|it| ids.index(it)), labels.map(|it| self.labels[it])))
            }
            _ => None,
        });
        let catches = Vec::from_iter(catches);
        let mut bounds: Vec<i64> = catches.iter().flat_map(|it| [it.1[0], it.1[1]]).collect();
        bounds.sort_unstable();
        bounds.dedup();
        let range = |pair: &[i64]| {
            let mut handlers: Vec<Handler> = Vec::new();
            for &(class, [start, end, target]) in &catches {
                let is_caught = handlers.iter().any(|it| it.0.is_none() || it.0 == class);
                if (start..end).contains(&pair[0]) && !is_caught {
                    handlers.push((class, target));
                }
            }
            (!handlers.is_empty()).then_some((pair[0], pair[1], handlers))
        };
        bounds.windows(2).filter_map(range).collect()
    }
}

fn write_tries(out: &mut Vec<u8>, tries: &[(i64, i64, Vec<Handler>)]) {
    align(out);
    let mut lists = Vec::new();
    unsigned(&mut lists, tries.len() as u32);
    for (start, end, handlers) in tries {
        put(out, *start, 4);
        put(out, end - start, 2);
        put(out, lists.len() as u32, 2);
        let typed = handlers.iter().filter(|it| it.0.is_some()).count();
        signed(&mut lists, if typed < handlers.len() { -(typed as i32) } else { typed as i32 });
        for &(class, target) in handlers {
            class.into_iter().chain([target as u32]).for_each(|it| unsigned(&mut lists, it));
        }
    }
    out.extend(lists);
}

fn encode(out: &mut Vec<u8>, opcode: Opcode, registers: &[u16], operand: i64) {
    let [a, b, c, d, e] = [0, 1, 2, 3, 4].map(|it| registers.get(it).copied().unwrap_or(0));
    let (count, low) = (registers.len() as u16, operand as u16);
    let (high_byte, units): (u16, &[u16]) = match opcode.format {
        "11n" => (a | low << 4, &[]),
        "12x" => (a | b << 4, &[]),
        "22x" => (a, &[b]),
        "32x" => (0, &[a, b]),
        "22c" | "22s" | "22t" => (a | b << 4, &[low]),
        "22b" => (a, &[b | low << 8]),
        "23x" => (a, &[b | c << 8]),
        "35c" => (e | count << 4, &[low, a | b << 4 | c << 8 | d << 12]),
        "3rc" => (count, &[low, a]),
        _ => {
            put(out, opcode.number | a << 8, 2);
            return put(out, operand, 2 * (opcode.units() - 1));
        }
    };
    put(out, opcode.number | high_byte << 8, 2);
    units.iter().for_each(|&unit| put(out, unit, 2));
}
