//! Random whole programs as smali, and an assembler that turns them into dex without a JVM.
//!
//! A program passes ART's verifier, ends, and gives all that it does to `support.Log`. Its classes
//! are declared first, in families that the whole-program passes look for. Then the methods are
//! written in a random order. Each calls only those before it, which is why every run ends.
//!
//! Nothing here comes from Dexhone, so that a fault of Dexhone's cannot shape its own test.

mod assembler;
mod body;
mod declare;
mod dice;
mod log;
mod model;
mod print;
mod types;

pub use assembler::assemble;
pub use log::log_class;

/// Comments around the lines of a statement. Without those lines the program still ends.
pub const OPEN: &str = "# {";
pub const CLOSE: &str = "# }";
/// Follows [`OPEN`] where later code needs a register set, and precedes an instruction that does so.
pub const INSTEAD: &str = " or ";

/// What the programs in one dex file have to agree on.
#[derive(Clone, Copy)]
pub struct Dialect {
    pub min_api: u32,
    /// Whether code may compare the classes of any two objects. One such place stops all merging.
    pub compares_any_class: bool,
    /// Whether code may name what is missing or out of its reach, which ART's verifier reports.
    pub has_bad_links: bool,
}

/// The text of each class, supertypes first. The entry point is `seedNa.Main.run(int)`.
pub fn generate(seed: u64, dialect: Dialect) -> Vec<String> {
    let mut dice = dice::Dice::new(seed);
    let model = declare::declare(seed, dialect, &mut dice);
    let bodies = body::write_all(&model, dice);
    (0..model.classes.len()).map(|class| print::class(&model, &bodies, class)).collect()
}
