//! Seeded random Java programs, which log all that they do.
//!
//! The declarations come first, and then the bodies. Every program ends: a method or constructor has
//! a *level* and calls only lower ones, within a budget. Any other call burns a unit of fuel.
//!
//! Each program leaves some [`Feature`]s out altogether (swarm testing, after Groce et al., 2012).
//! Otherwise every object would escape and every value could be null, and no pass would dare a thing.

mod bodies;
mod declare;
mod expressions;
mod members;
mod model;
mod statements;

use crate::program::Source;
use model::{ClassId, Model, Type};

/// Ends each line without which its method would not compile.
pub const NEEDED: &str = "// needed";

/// The two files of a program, one for each of its packages. It starts at `seedNa.AN.run(int)`.
pub fn generate(seed: u64) -> Vec<Source> {
    let mut dice = Dice::new(seed);
    let model = declare::model(&mut dice);
    let mut writer = Writer {
        model: &model,
        dice,
        scope: Scope::new(0, 0),
        is_called: vec![false; model.selectors.len()],
        recent_field: 0,
        names: 0,
        lines: Vec::new(),
    };
    writer.files(seed)
}

#[derive(Clone, Copy)]
enum Feature {
    Arrays,
    Casts,
    Guards,
    Handlers,
    Identity,
    Initializers,
    Lambdas,
    Leaks,
    Library,
    Loops,
    Monitors,
    Nulls,
    Packages,
    Recursion,
    Repeats,
    Throws,
    Volatile,
    Wide,
}

struct Dice {
    random: fastrand::Rng,
    /// A bit for each [`Feature`] that the program has.
    features: u32,
}

impl Dice {
    fn new(seed: u64) -> Dice {
        let mut random = fastrand::Rng::with_seed(seed);
        let features = if random.bool() { random.u32(..) } else { random.u32(..) | random.u32(..) };
        Dice { random, features }
    }

    fn has(&self, feature: Feature) -> bool {
        self.features >> feature as u32 & 1 == 1
    }

    fn uses(&mut self, feature: Feature, percent: usize) -> bool {
        self.has(feature) && self.chance(percent)
    }

    fn chance(&mut self, percent: usize) -> bool {
        self.below(100) < percent
    }

    fn below(&mut self, limit: usize) -> usize {
        self.random.usize(..limit)
    }

    fn any<T>(&mut self, choices: impl IntoIterator<Item = T>) -> Option<T> {
        self.random.choice(Vec::from_iter(choices))
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }
}

/// Writes the code of one program.
struct Writer<'m> {
    model: &'m Model,
    dice: Dice,
    scope: Scope,
    /// By selector.
    is_called: Vec<bool>,
    /// Accesses come in runs on one field, so that loads and stores meet.
    recent_field: usize,
    /// How many variables have been named.
    names: usize,
    lines: Vec<String>,
}

/// What the code at hand can see, and may do.
#[derive(Clone)]
struct Scope {
    class: ClassId,
    has_this: bool,
    variables: Vec<Variable>,
    /// The statement that leaves early, if there may be one, gives a value of this type.
    returns: Option<Option<Type>>,
    level: u32,
    budget: usize,
    /// How often the code may run in one call of its method.
    turns: usize,
    is_in_loop: bool,
    /// Whether the code is a pattern, in whose copies `#` becomes different numbers.
    is_pattern: bool,
}

#[derive(Clone)]
struct Variable {
    name: String,
    ty: Type,
    kind: VariableKind,
}

#[derive(Clone, Copy, PartialEq)]
enum VariableKind {
    /// Never assigned, so a lambda may capture it.
    Fixed,
    Local,
    Counter,
}

impl Scope {
    fn new(class: ClassId, level: u32) -> Scope {
        Scope {
            class,
            has_this: false,
            variables: Vec::new(),
            returns: None,
            level,
            budget: 3 * cost(level),
            turns: 1,
            is_in_loop: false,
            is_pattern: false,
        }
    }

    fn can_call(&self, level: u32) -> bool {
        level < self.level && self.turns * cost(level) <= self.budget
    }

    fn pay(&mut self, level: u32) {
        self.budget -= self.turns * cost(level);
    }
}

fn cost(level: u32) -> usize {
    3_usize.pow(level)
}

impl Writer<'_> {
    fn line(&mut self, text: impl Into<String>) {
        self.lines.push(text.into());
    }

    fn needed(&mut self, statement: String) {
        self.line(format!("{statement} {NEEDED}"));
    }

    /// The lines that `write` adds, which are taken out again.
    fn aside(&mut self, write: impl FnOnce(&mut Self)) -> Vec<String> {
        let start = self.lines.len();
        write(self);
        self.lines.split_off(start)
    }

    fn declare(&mut self, ty: Type, kind: VariableKind) -> String {
        self.names += 1;
        let name = format!("v{}", self.names);
        self.scope.variables.push(Variable { name: name.clone(), ty, kind });
        name
    }
}
