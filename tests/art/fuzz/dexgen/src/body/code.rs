//! Instructions on variables, and their text once the size of the frame is known.
//!
//! An operand that its instruction cannot reach goes through the first registers, which are then
//! kept free for that.

use crate::assembler::opcodes::Opcode;
use crate::types::Type;
use crate::{INSTEAD, OPEN};

#[derive(Clone, Copy, PartialEq)]
pub struct Var {
    pub ty: Type,
    pub slot: Slot,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Slot {
    Local(u16),
    Param(u16),
}

pub enum Line {
    Text(String),
    /// The start of a statement, with the variable that it declares.
    Open(Option<Var>),
    Move {
        to: Var,
        from: Var,
    },
    Op {
        name: String,
        out: Option<Var>,
        ins: Vec<Var>,
        operand: String,
    },
    /// An instruction with a list of registers.
    Call {
        name: String,
        args: Vec<Var>,
        operand: String,
    },
}

/// The most words in a list that is no range.
const SHORT_LIST: u16 = 5;

pub fn print(lines: &[Line], locals: u16, params: u16) -> String {
    let longest = lines.iter().map(|line| match line {
        Line::Call { args, .. } => args.iter().map(|it| it.ty.words()).sum(),
        _ => 0,
    });
    let longest = longest.max().unwrap_or(0);
    let scratch = if locals + params > 16 || longest > SHORT_LIST { longest.max(4) } else { 0 };
    let text = format!(".registers {}\n", scratch + locals + params);
    let mut printer = Printer { text, scratch, locals };
    lines.iter().for_each(|line| printer.line(line));
    printer.text
}

struct Printer {
    text: String,
    scratch: u16,
    locals: u16,
}

impl Printer {
    fn register(&self, var: Var) -> u16 {
        match var.slot {
            Slot::Local(number) => self.scratch + number,
            Slot::Param(number) => self.scratch + self.locals + number,
        }
    }

    fn line(&mut self, line: &Line) {
        match line {
            Line::Text(text) => self.text.extend([text, "\n"]),
            Line::Open(Some(var)) if self.register(*var) < 256 => {
                self.text.extend([OPEN, INSTEAD]);
                let name = if var.ty.words() == 2 { "const-wide/16" } else { "const/16" };
                self.instruction(name, &[self.register(*var)], "0");
            }
            Line::Open(_) => self.text.extend([OPEN, "\n"]),
            Line::Move { to, from } => self.copy(to.ty, self.register(*to), self.register(*from)),
            Line::Op { name, out, ins, operand } => self.op(name, *out, ins, operand),
            Line::Call { name, args, operand } => self.call(name, args, operand),
        }
    }

    fn op(&mut self, name: &str, out: Option<Var>, ins: &[Var], operand: &str) {
        let reach = Opcode::named(name).reach();
        let near = |register| Some(register).filter(|&it| it < reach);
        let mut registers = Vec::from_iter(out.map(|it| near(self.register(it)).unwrap_or(0)));
        let mut free = 0;
        for &var in ins {
            registers.push(near(self.register(var)).unwrap_or_else(|| {
                self.copy(var.ty, free, self.register(var));
                free += var.ty.words();
                free - var.ty.words()
            }));
        }
        let is_arithmetic = !name.starts_with(['c', 'i']) && !name.starts_with("aget");
        match (out, &registers[..]) {
            (Some(_), &[to, left, right]) if is_arithmetic && to == left && (to | right) < 16 => {
                self.instruction(&format!("{name}/2addr"), &[to, right], "");
            }
            _ => self.instruction(name, &registers, operand),
        }
        let changed = if name == "check-cast" { Some(ins[0]) } else { out };
        if let Some(var) = changed.filter(|&it| self.register(it) >= reach) {
            self.copy(var.ty, self.register(var), 0);
        }
    }

    fn call(&mut self, name: &str, args: &[Var], operand: &str) {
        let words = |&var: &Var| self.register(var)..self.register(var) + var.ty.words();
        let mut registers: Vec<u16> = args.iter().flat_map(words).collect();
        let count = registers.len() as u16;
        let is_short =
            |registers: &[u16]| count <= SHORT_LIST && registers.iter().all(|&it| it < 16);
        if !is_short(&registers) && !registers.windows(2).all(|it| it[0] + 1 == it[1]) {
            args.iter().fold(0, |free, &var| {
                self.copy(var.ty, free, self.register(var));
                free + var.ty.words()
            });
            registers = (0..count).collect();
        }
        self.text += &if is_short(&registers) {
            let list: Vec<_> = registers.iter().map(|it| format!("v{it}")).collect();
            format!("{name} {{{}}}, {operand}\n", list.join(", "))
        } else {
            let first = registers[0];
            format!("{name}/range {{v{first} .. v{}}}, {operand}\n", first + count - 1)
        };
    }

    fn copy(&mut self, ty: Type, to: u16, from: u16) {
        let form = match (to, from) {
            (..16, ..16) => "",
            (..256, _) => "/from16",
            _ => "/16",
        };
        self.instruction(&format!("move{}{form}", ty.move_suffix()), &[to, from], "");
    }

    fn instruction(&mut self, name: &str, registers: &[u16], operand: &str) {
        let mut separator = " ";
        self.text += name;
        for register in registers {
            self.text.extend([std::mem::replace(&mut separator, ", "), "v", &register.to_string()]);
        }
        if !operand.is_empty() {
            self.text.extend([separator, operand]);
        }
        self.text.push('\n');
    }
}
