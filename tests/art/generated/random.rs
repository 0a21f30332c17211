//! Seeded random methods, for the register allocator above all.
//!
//! A method has variables of fixed types, and blocks that jump and throw to each other at random, so
//! most graphs are irreducible. Each block burns a unit of fuel, which ends the run. Instructions
//! work on the first registers, so that variables may lie beyond the reach of their operands.

use super::{CONDITIONS, DOUBLE, FLOAT, INT, LONG, NUMBERS, OBJECT, Type, class, method};
use crate::program::Program;

pub fn all() -> Vec<Program> {
    // The sizes straddle the limits of 4-bit and 8-bit register operands.
    [
        ("RandomFew", 120, 5),
        ("RandomAround16", 80, 11),
        ("RandomMany", 30, 40),
        ("RandomAround256", 5, 185),
    ]
    .into_iter()
    .map(|(name, methods, variables)| {
        let methods: String =
            (0..methods).map(|seed| generate(seed, variables + seed as usize % 5)).collect();
        Program::single(&format!("{name}.smali"), class(name, &methods))
    })
    .collect()
}

/// The runner has 26 pairs of samples for these parameters.
const SIGNATURE: &str = "(IZ)V";
const TYPES: [Type; 5] = [INT, LONG, FLOAT, DOUBLE, OBJECT];
const FUEL: usize = 8;
const ARRAY: usize = 9;
const FIRST_VARIABLE: usize = 10;

struct Generator {
    random: fastrand::Rng,
    /// The type and the register of each variable.
    variables: Vec<(Type, usize)>,
    blocks: usize,
    line: usize,
    code: String,
}

fn generate(seed: u64, variables: usize) -> String {
    let mut generator = Generator {
        random: fastrand::Rng::with_seed(seed << 16 | variables as u64),
        variables: Vec::new(),
        blocks: 0,
        line: 0,
        code: String::new(),
    };
    generator.blocks = 2 + generator.below(9);
    let locals = generator.entry(variables);
    let handlers: String = (0..generator.blocks).map(|block| generator.block(block)).collect();
    generator.exit();
    method(&format!("seed{seed}{SIGNATURE}"), locals, &(generator.code + &handlers))
}

impl Generator {
    /// Gives each variable a value, and returns the number of registers taken.
    fn entry(&mut self, variables: usize) -> usize {
        self.code += &format!(
            ".line 1\nconst v{FUEL}, 14\nconst v0, 6\nnew-array v{ARRAY}, v0, [I\n\
             move/16 v6, p0\nmove/16 v7, p1\nadd-int/2addr v6, v7\n"
        );
        let mut register = FIRST_VARIABLE;
        for index in 0..variables {
            let of = TYPES
                .get(index)
                .copied()
                .unwrap_or_else(|| self.pick(&[INT, INT, LONG, FLOAT, DOUBLE, OBJECT]));
            if self.below(6) == 0 {
                self.constant(of);
            } else {
                self.code += &format!("add-int/lit16 v0, v6, {index}\n");
                self.code += &match of {
                    INT => String::new(),
                    OBJECT => "invoke-static {v0}, Ljava/lang/String;->valueOf(I)Ljava/lang/String;\nmove-result-object v0\n".into(),
                    _ => format!("int-to-{} v0, v0\n", of.name),
                };
            }
            self.copy(of, register, 0);
            self.variables.push((of, register));
            register += of.words;
        }
        register
    }

    /// Writes a block, and returns its handler and its switch table, which go after all blocks.
    fn block(&mut self, block: usize) -> String {
        self.code += &format!(
            ":block{block}\nadd-int/lit8 v{FUEL}, v{FUEL}, -1\nif-ltz v{FUEL}, :exit\n:try{block}\n"
        );
        for _ in 0..1 + self.below(4 + self.variables.len() / 4) {
            self.line += 1;
            self.code += &format!(".line {}\n", self.line + 1);
            self.statement();
        }
        self.code += &format!(":end{block}\n");
        let mut trailer = String::new();
        if self.below(4) != 0 {
            let catch =
                self.pick(&[".catchall", ".catchall", ".catch Ljava/lang/RuntimeException;"]);
            self.code += &format!("{catch} {{:try{block} .. :end{block}}} :handler{block}\n");
            let look = if self.below(3) == 0 {
                format!("move-exception v0\n{}", OBJECT.log(0))
            } else {
                String::new()
            };
            trailer += &format!(":handler{block}\n{look}goto/16 {}\n", self.target());
        }
        self.load(INT, 0);
        let target = self.target();
        match self.below(5) {
            0 => {}
            1 => {
                self.code += &format!("and-int/lit8 v0, v0, 3\npacked-switch v0, :table{block}\n");
                let (second, third) = (self.target(), self.target());
                trailer += &format!(
                    ":table{block}\n.packed-switch 0\n{target}\n{second}\n{third}\n.end packed-switch\n"
                );
            }
            2 => {
                self.load(OBJECT, 0);
                self.code += &format!("if-eqz v0, {target}\n");
            }
            _ => {
                self.load(INT, 1);
                let condition = self.pick(&CONDITIONS);
                self.code += &format!("if-{condition} v0, v1, {target}\n");
            }
        }
        trailer
    }

    /// Shows most variables. The others die earlier, which leaves holes among the registers.
    fn exit(&mut self) {
        self.code += ":exit\n";
        for (of, register) in self.variables.clone() {
            if self.below(12) != 0 {
                self.code += &of.log(register);
            }
        }
        self.code += &(OBJECT.log(ARRAY) + "return-void\n");
    }

    fn statement(&mut self) {
        let (any, number) = (self.pick(&self.variables.clone()).0, self.pick(&NUMBERS));
        match self.below(14) {
            0..=2 => self.rotate(any),
            3..=6 => {
                let of = self.pick(&[INT, LONG, number]);
                // The first operators lose no bits, and so keep the values distinct.
                let any_operator = self.pick(of.operators());
                let operator = self.pick(&["add", "sub", any_operator]);
                self.load(of, 0);
                self.load(of.right_operand(operator), 2);
                self.code += &format!("{operator}-{} v0, v0, v2\n", of.name);
                self.store(of);
            }
            7 => {
                let to = self.pick(&NUMBERS);
                self.load(number, 2);
                let opcode = if to == number {
                    format!("neg-{}", to.name)
                } else {
                    format!("{}-to-{}", number.name, to.name)
                };
                self.code += &format!("{opcode} v0, v2\n");
                self.store(to);
            }
            8 => {
                self.constant(any);
                self.store(any);
            }
            9 => {
                self.load(any, 0);
                self.store(any);
            }
            10 => {
                for (of, register) in
                    [(INT, 0), (LONG, 1), (FLOAT, 3), (OBJECT, 4), (DOUBLE, 5), (INT, 7)]
                {
                    self.load(of, register);
                }
                self.code += "invoke-static/range {v0 .. v7}, Lsupport/Trace;->mix(IJFLjava/lang/Object;DI)J\nmove-result-wide v0\n";
                self.store(LONG);
            }
            11 => {
                self.load(INT, 0);
                self.load(INT, 1);
                let access = self.pick(&["aget", "aput"]);
                self.code += &format!("and-int/lit8 v1, v1, 7\n{access} v0, v{ARRAY}, v1\n");
                self.store(INT);
            }
            12 => {
                self.load(OBJECT, 0);
                self.code += "check-cast v0, Ljava/lang/String;\ninvoke-virtual {v0}, Ljava/lang/String;->length()I\nmove-result v0\n";
                self.store(INT);
            }
            _ => {
                self.load(INT, 0);
                self.code += "rem-int/lit8 v0, v0, 5\ninvoke-static {v0}, Lsupport/Trace;->nonZero(I)I\nmove-result v0\n";
                self.store(INT);
            }
        }
    }

    /// Passes values round a ring of variables, which becomes a cycle of phis.
    fn rotate(&mut self, of: Type) {
        let mut hole = self.variable(of);
        self.copy(of, 0, hole);
        for _ in 0..1 + self.below(3) {
            let next = self.variable(of);
            self.copy(of, hole, next);
            hole = next;
        }
        self.copy(of, hole, 0);
    }

    /// Puts a constant in v0. Types share these bits, so that one register may serve several.
    fn constant(&mut self, of: Type) {
        let bits = self.pick(&[0, 0, 1, -3, 1000, 0x4000_0000, 0x4010_0000_4010_0000]);
        self.code += &match of {
            OBJECT if bits == 1 => "const-class v0, Ljava/lang/String;\n".into(),
            OBJECT if bits != 0 => format!("const-string v0, \"{bits}\"\n"),
            _ => of.constant(0, bits),
        };
    }

    fn load(&mut self, of: Type, register: usize) {
        let variable = self.variable(of);
        self.copy(of, register, variable);
    }

    /// Assigns v0 to a variable.
    fn store(&mut self, of: Type) {
        let variable = self.variable(of);
        self.copy(of, variable, 0);
    }

    fn copy(&mut self, of: Type, to: usize, from: usize) {
        self.code += &format!("move{}/16 v{to}, v{from}\n", of.suffix);
    }

    fn variable(&mut self, of: Type) -> usize {
        let registers: Vec<_> = self
            .variables
            .iter()
            .filter(|(other, _)| *other == of)
            .map(|&(_, register)| register)
            .collect();
        self.pick(&registers)
    }

    fn target(&mut self) -> String {
        format!(":block{}", self.below(self.blocks))
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    fn below(&mut self, limit: usize) -> usize {
        self.random.usize(..limit)
    }
}
