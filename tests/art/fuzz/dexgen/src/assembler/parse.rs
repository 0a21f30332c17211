//! Reads the part of smali that the programs use. Other text is a fault of the generator's.

use super::opcodes::Opcode;

#[derive(Default)]
pub struct Class<'t> {
    pub descriptor: &'t str,
    pub flags: u32,
    pub superclass: &'t str,
    pub source: &'t str,
    pub interfaces: Vec<&'t str>,
    pub fields: Vec<Member<'t>>,
    pub methods: Vec<Member<'t>>,
}

#[derive(Default)]
pub struct Member<'t> {
    /// As an instruction would name it.
    pub reference: String,
    pub flags: u32,
    pub value: Option<&'t str>,
    pub registers: u16,
    pub code: Vec<Line<'t>>,
}

pub enum Line<'t> {
    Instruction {
        opcode: Opcode,
        registers: Vec<u16>,
        operand: &'t str,
    },
    Label(&'t str),
    Number(i32),
    /// The class, if not all are caught, and the labels of the start, the end and the handler.
    Catch(Option<&'t str>, [&'t str; 3]),
    /// The kind, what follows that on its line, and the rows.
    Table(&'t str, &'t str, Vec<&'t str>),
}

pub const PRIVATE: u32 = 0x2;
pub const STATIC: u32 = 0x8;
pub const CONSTRUCTOR: u32 = 0x1_0000;

pub fn class(text: &str) -> Class<'_> {
    let mut class = Class::default();
    let mut lines = text.lines().map(str::trim).filter(|it| !it.is_empty() && !it.starts_with('#'));
    while let Some(line) = lines.next() {
        let (word, rest) = first_word(line);
        match word {
            ".class" => (class.flags, class.descriptor) = flagged(rest),
            ".super" => class.superclass = rest,
            ".source" => class.source = rest.trim_matches('"'),
            ".implements" => class.interfaces.push(rest),
            ".field" => {
                let (head, value) =
                    rest.split_once(" = ").map_or((rest, None), |it| (it.0, Some(it.1)));
                class.fields.push(Member { value, ..member(class.descriptor, head) });
            }
            ".method" => {
                let mut method = member(class.descriptor, rest);
                code(&mut method, &mut lines.by_ref().take_while(|&it| it != ".end method"));
                class.methods.push(method);
            }
            _ => panic!("a class cannot have `{line}`"),
        }
    }
    class
}

fn member<'t>(class: &str, text: &str) -> Member<'t> {
    let (flags, name) = flagged(text);
    Member { reference: format!("{class}->{name}"), flags, ..Member::default() }
}

fn code<'t>(method: &mut Member<'t>, lines: &mut impl Iterator<Item = &'t str>) {
    while let Some(line) = lines.next() {
        let (word, rest) = first_word(line);
        method.code.push(match word {
            ".registers" => {
                method.registers = number(rest) as u16;
                continue;
            }
            ".line" => Line::Number(number(rest) as i32),
            ".catch" | ".catchall" => {
                let (class, labels) = rest.split_once('{').expect("a handler has a range");
                let mut labels = labels.split([' ', '}']).filter(|it| it.starts_with(':'));
                let labels = [(); 3].map(|()| labels.next().expect("a handler has three labels"));
                Line::Catch((word == ".catch").then_some(class.trim()), labels)
            }
            ".packed-switch" | ".sparse-switch" | ".array-data" => {
                let rows = lines.by_ref().take_while(|it| !it.starts_with(".end"));
                Line::Table(word, rest, rows.collect())
            }
            _ if word.starts_with(':') => Line::Label(word),
            _ => instruction(Opcode::named(word), rest),
        });
    }
}

fn instruction(opcode: Opcode, text: &str) -> Line<'_> {
    let (mut registers, mut operand) = (Vec::new(), text);
    loop {
        operand = operand.trim_start_matches(['{', '}', ',', ' ', '.']);
        let Some(rest) = operand.strip_prefix('v') else { break };
        let digits = rest.bytes().take_while(u8::is_ascii_digit).count();
        registers.push(number(&rest[..digits]) as u16);
        operand = &rest[digits..];
    }
    if let ("3rc", &[first, last]) = (opcode.format, &registers[..]) {
        registers = (first..=last).collect();
    }
    Line::Instruction { opcode, registers, operand }
}

/// A decimal number, perhaps with a letter for its type.
pub fn number(text: &str) -> i64 {
    let digits = text.trim_end_matches(['L', 's', 't']);
    digits.parse().unwrap_or_else(|_| panic!("{text} is no number"))
}

fn first_word(line: &str) -> (&str, &str) {
    line.split_once(' ').unwrap_or((line, ""))
}

/// The access flags that lead up to the last word, and that word.
fn flagged(text: &str) -> (u32, &str) {
    let (words, name) = text.rsplit_once(' ').unwrap_or(("", text));
    let flag = |word| match word {
        "public" => 0x1,
        "private" => PRIVATE,
        "protected" => 0x4,
        "static" => STATIC,
        "final" => 0x10,
        "volatile" => 0x40,
        "interface" => 0x200,
        "abstract" => 0x400,
        "synthetic" => 0x1000,
        "enum" => 0x4000,
        "constructor" => CONSTRUCTOR,
        _ => panic!("{word} is no access flag"),
    };
    (words.split_whitespace().map(flag).sum(), name)
}
