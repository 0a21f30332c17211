//! The opcodes that the programs use, by name.

use rustc_hash::FxHashMap;
use std::sync::LazyLock;

#[derive(Clone, Copy)]
pub struct Opcode {
    pub number: u16,
    /// As the dex specification names it. The first digit is the length in code units.
    pub format: &'static str,
}

impl Opcode {
    pub fn named(name: &str) -> Opcode {
        *OPCODES.get(name).unwrap_or_else(|| panic!("{name} is no opcode"))
    }

    pub fn units(self) -> usize {
        usize::from(self.format.as_bytes()[0] - b'0')
    }

    /// How many registers an operand can choose from.
    pub fn reach(self) -> u16 {
        if matches!(self.format, "11n" | "12x" | "22c" | "22s" | "22t") { 16 } else { 256 }
    }
}

const MOVES: &str = "move move-wide move-object";
const CONDITIONS: &str = "eq ne lt ge gt le";
const STORAGES: &str = "_ -wide -object -boolean -byte -char -short";
const DISPATCHES: &str = "virtual super direct static interface";
const INTEGER_OPERATORS: &str = "add sub mul div rem and or xor shl shr ushr";
const FLOAT_OPERATORS: &str = "add sub mul div rem";
const UNARY: &str = "neg-int not-int neg-long not-long neg-float neg-double int-to-long int-to-float
    int-to-double long-to-int long-to-float long-to-double float-to-int float-to-long float-to-double
    double-to-int double-to-long double-to-float int-to-byte int-to-char int-to-short";

/// The first number of a run of opcodes, the step to the next, their format, and a pattern whose
/// `*` stands for each of the words. The word `_` is empty.
const RUNS: &[(u16, usize, &str, &str, &str)] = &[
    (0x00, 14, "10x", "*", "nop return-void"),
    (0x01, 3, "12x", "*", MOVES),
    (0x02, 3, "22x", "*/from16", MOVES),
    (0x03, 3, "32x", "*/16", MOVES),
    (0x0a, 1, "11x", "move-*", "result result-wide result-object exception"),
    (0x0f, 1, "11x", "return*", "_ -wide -object"),
    (0x12, 1, "11n", "*", "const/4"),
    (0x13, 3, "21s", "*/16", "const const-wide"),
    (0x14, 3, "31i", "*", "const const-wide/32"),
    (0x18, 1, "51l", "*", "const-wide"),
    (0x1a, 2, "21c", "const-*", "string class"),
    (0x1d, 1, "11x", "monitor-*", "enter exit"),
    (0x1f, 3, "21c", "*", "check-cast new-instance"),
    (0x20, 3, "22c", "*", "instance-of new-array"),
    (0x21, 1, "12x", "*", "array-length"),
    (0x24, 1, "35c", "*", "filled-new-array"),
    (0x25, 1, "3rc", "*/range", "filled-new-array"),
    (0x26, 1, "31t", "*", "fill-array-data"),
    (0x27, 1, "11x", "*", "throw"),
    (0x29, 1, "20t", "*", "goto/16"),
    (0x2b, 1, "31t", "*-switch", "packed sparse"),
    (0x2d, 1, "23x", "cmp*", "l-float g-float l-double g-double -long"),
    (0x32, 1, "22t", "if-*", CONDITIONS),
    (0x38, 1, "21t", "if-*z", CONDITIONS),
    (0x44, 1, "23x", "aget*", STORAGES),
    (0x4b, 1, "23x", "aput*", STORAGES),
    (0x52, 1, "22c", "iget*", STORAGES),
    (0x59, 1, "22c", "iput*", STORAGES),
    (0x60, 1, "21c", "sget*", STORAGES),
    (0x67, 1, "21c", "sput*", STORAGES),
    (0x6e, 1, "35c", "invoke-*", DISPATCHES),
    (0x74, 1, "3rc", "invoke-*/range", DISPATCHES),
    (0x7b, 1, "12x", "*", UNARY),
    (0x90, 1, "23x", "*-int", INTEGER_OPERATORS),
    (0x9b, 1, "23x", "*-long", INTEGER_OPERATORS),
    (0xa6, 1, "23x", "*-float", FLOAT_OPERATORS),
    (0xab, 1, "23x", "*-double", FLOAT_OPERATORS),
    (0xb0, 1, "12x", "*-int/2addr", INTEGER_OPERATORS),
    (0xbb, 1, "12x", "*-long/2addr", INTEGER_OPERATORS),
    (0xc6, 1, "12x", "*-float/2addr", FLOAT_OPERATORS),
    (0xcb, 1, "12x", "*-double/2addr", FLOAT_OPERATORS),
    (0xd0, 1, "22s", "*", "add-int/lit16 rsub-int"),
    (0xd2, 1, "22s", "*-int/lit16", "mul div rem and or xor"),
    (0xd8, 1, "22b", "*-int/lit8", "add rsub mul div rem and or xor shl shr ushr"),
];

static OPCODES: LazyLock<FxHashMap<String, Opcode>> = LazyLock::new(|| {
    let mut all = FxHashMap::default();
    for &(first, step, format, pattern, words) in RUNS {
        for (word, number) in words.split_whitespace().zip((first..).step_by(step)) {
            all.insert(pattern.replace('*', word.trim_matches('_')), Opcode { number, format });
        }
    }
    all
});
