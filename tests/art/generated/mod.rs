//! Programs that are too long or too regular to write by hand.

mod folding;
mod limits;
mod random;

use crate::program::Program;

pub fn all() -> Vec<Program> {
    [folding::all(), limits::all(), random::all()].into_iter().flatten().collect()
}

/// A primitive type or `Object`, as smali spells the things that go with it.
#[derive(Clone, Copy, PartialEq)]
struct Type {
    name: &'static str,
    descriptor: &'static str,
    /// What follows `move`, `move-result` and `return`.
    suffix: &'static str,
    words: usize,
}

const INT: Type = Type { name: "int", descriptor: "I", suffix: "", words: 1 };
const LONG: Type = Type { name: "long", descriptor: "J", suffix: "-wide", words: 2 };
const FLOAT: Type = Type { name: "float", descriptor: "F", suffix: "", words: 1 };
const DOUBLE: Type = Type { name: "double", descriptor: "D", suffix: "-wide", words: 2 };
const OBJECT: Type =
    Type { name: "object", descriptor: "Ljava/lang/Object;", suffix: "-object", words: 1 };

const NUMBERS: [Type; 4] = [INT, LONG, FLOAT, DOUBLE];
const CONDITIONS: [&str; 6] = ["eq", "ne", "lt", "ge", "gt", "le"];

impl Type {
    /// The binary operators, without the type's name.
    fn operators(self) -> &'static [&'static str] {
        let all = &["add", "sub", "mul", "div", "rem", "and", "or", "xor", "shl", "shr", "ushr"];
        if self == INT || self == LONG { all } else { &all[..5] }
    }

    fn right_operand(self, operator: &str) -> Type {
        if matches!(operator, "shl" | "shr" | "ushr") { INT } else { self }
    }

    /// The three-way comparisons.
    fn comparisons(self) -> &'static [&'static str] {
        match self {
            LONG => &["cmp"],
            FLOAT | DOUBLE => &["cmpl", "cmpg"],
            _ => &[],
        }
    }

    fn constant(self, register: usize, bits: i64) -> String {
        match self.words {
            1 => format!("const v{register}, {}\n", bits as i32),
            _ => format!("const-wide v{register}, {bits}L\n"),
        }
    }

    fn log(self, register: usize) -> String {
        let last = register + self.words - 1;
        format!(
            "invoke-static/range {{v{register} .. v{last}}}, Lsupport/Trace;->log({})V\n",
            self.descriptor
        )
    }
}

fn class(name: &str, members: &str) -> String {
    format!(".class public L{name};\n.super Ljava/lang/Object;\n{members}")
}

fn method(signature: &str, locals: usize, body: &str) -> String {
    format!(".method public static {signature}\n.locals {locals}\n{body}\n.end method\n")
}
