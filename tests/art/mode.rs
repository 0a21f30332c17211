//! How ART runs a program. A share of the tests is compiled; `ART_MODE` selects a mode for all.

use crate::program::{Build, Compiler, Program, directive};
use std::env;
use std::process::Command;

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Interpreter,
    /// The fast interpreters cache what they have resolved while a class was being initialized, and
    /// at times go on to use it after the initializer has failed. This one does not.
    PlainInterpreter,
    Aot,
    JitFirst,
}

impl Mode {
    pub fn of_build(program: &Program, build: Build) -> Mode {
        let usual = match build.compiler {
            _ if directive(&program.sources, "interpreted").is_some() => return Mode::Interpreter,
            Compiler::R8 | Compiler::Smali if build.min_api == 29 => Mode::Aot,
            Compiler::D8Release => Mode::JitFirst,
            _ => Mode::Interpreter,
        };
        usual.unless_overridden()
    }

    pub fn of_batch(number: u64) -> Mode {
        match number % 7 {
            1 => Mode::Aot,
            2 => Mode::JitFirst,
            _ => Mode::PlainInterpreter,
        }
    }

    /// For a command whose last word so far is `dalvikvm`.
    pub fn select(self, command: &mut Command) -> &mut Command {
        let name = match self {
            Mode::Interpreter | Mode::PlainInterpreter => "interpret",
            Mode::Aot => "aot",
            Mode::JitFirst => "jit-first",
        };
        let plain = (self == Mode::PlainInterpreter).then_some("-Xverify:softfail");
        command.env("ART_MODE", name).args(plain)
    }

    pub fn unless_overridden(self) -> Mode {
        match env::var("ART_MODE").as_deref() {
            Err(_) => self,
            Ok("interpret") => Mode::PlainInterpreter,
            Ok("aot") => Mode::Aot,
            Ok("jit-first") => Mode::JitFirst,
            Ok(other) => panic!("ART_MODE is {other}, and not interpret, aot or jit-first"),
        }
    }
}
