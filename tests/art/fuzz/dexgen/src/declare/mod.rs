//! Chooses a program's classes: a few families, each of a shape that some pass looks for.

mod fields;
mod methods;

use crate::Dialect;
use crate::dice::Dice;
use crate::model::{Class, Initializer, Model, Role};
use crate::types::*;

struct Declarer<'d> {
    seed: u64,
    model: Model,
    dice: &'d mut Dice,
    /// The package of the family that is being declared.
    package: char,
}

const FAMILIES: [fn(&mut Declarer); 11] = [
    |it| it.hierarchy(),
    |it| it.hierarchy(),
    |it| it.siblings(),
    |it| it.siblings(),
    |it| it.siblings(),
    |it| it.single_file(),
    |it| it.lone(Role::Record, OBJECT),
    |it| it.lone(Role::Record, OBJECT),
    |it| it.lone(Role::Singleton, OBJECT),
    |it| it.lone(Role::Enum, ENUM),
    |it| it.faults(),
];

pub fn declare(seed: u64, dialect: Dialect, dice: &mut Dice) -> Model {
    let model = Model { dialect, classes: Vec::new(), routines: Vec::new() };
    let mut declarer = Declarer { seed, model, dice, package: 'a' };
    for _ in 0..declarer.dice.pick(&[1, 1, 2, 2, 3]) {
        declarer.package = declarer.dice.pick(&['a', 'b']);
        declarer.dice.pick(&FAMILIES)(&mut declarer);
    }
    for _ in 0..declarer.dice.pick(&[1, 1, 2]) {
        declarer.add(Role::Statics, OBJECT, Vec::new());
    }
    declarer.add(Role::Main, OBJECT, Vec::new());
    declarer.declare_fields();
    declarer.declare_methods();
    for id in 0..declarer.model.classes.len() {
        let is_leaf = declarer.model.descendants(id).count() == 1;
        let class = &mut declarer.model.classes[id];
        class.is_final = is_leaf && !class.is_abstract() && declarer.dice.chance(50);
    }
    declarer.model
}

impl Declarer<'_> {
    /// A tree of classes, below a few interfaces.
    fn hierarchy(&mut self) {
        let mut interfaces = Vec::new();
        for _ in 0..self.dice.below(3) {
            let above = self.some_of(&interfaces);
            interfaces.push(self.add(Role::Interface, OBJECT, above));
        }
        let (role, implemented) =
            (self.dice.pick(&[Role::Plain, Role::Abstract]), self.some_of(&interfaces));
        let mut classes = vec![self.add(role, OBJECT, implemented)];
        for _ in 0..self.dice.below(3) {
            let (superclass, implemented) = (self.dice.pick(&classes), self.some_of(&interfaces));
            classes.push(self.add(Role::Plain, superclass, implemented));
        }
        let superclass = self.dice.pick(&classes);
        self.add(Role::Plain, superclass, interfaces);
    }

    fn siblings(&mut self) {
        let role = self.dice.pick(&[Role::Interface, Role::Abstract, Role::Plain]);
        let above = self.add(role, OBJECT, Vec::new());
        for _ in 0..self.dice.between(3, 4) {
            self.add_below(Role::Sibling, above);
        }
    }

    /// Each type has one subtype, and only the last has instances.
    fn single_file(&mut self) {
        let roles: &[Role] = self.dice.pick(&[
            &[Role::Interface][..],
            &[Role::Abstract],
            &[Role::Interface, Role::Abstract],
            &[Role::Interface, Role::Interface],
            &[Role::Abstract, Role::Abstract],
        ]);
        let last = self.dice.pick(&[Role::Plain, Role::Plain, Role::Record, Role::Singleton]);
        let below =
            roles.iter().chain([&last]).fold(OBJECT, |above, &role| self.add_below(role, above));
        if last == Role::Plain && self.dice.chance(30) {
            self.add_below(Role::Plain, below);
        }
    }

    fn faults(&mut self) {
        let role = self.dice.pick(&[Role::Fault, Role::Abstract]);
        let above = self.add(role, EXCEPTION, Vec::new());
        self.add_below(Role::Fault, above);
    }

    fn lone(&mut self, role: Role, superclass: Type) {
        self.add(role, superclass, Vec::new());
    }

    fn add_below(&mut self, role: Role, above: Type) -> Type {
        match above.as_class().is_some_and(|it| self.model.classes[it].is_interface()) {
            true => self.add(role, OBJECT, vec![above]),
            false => self.add(role, above, Vec::new()),
        }
    }

    fn add(&mut self, role: Role, superclass: Type, mut interfaces: Vec<Type>) -> Type {
        let id = self.model.classes.len();
        let package = match role {
            Role::Main => 'a',
            _ if self.dice.chance(25) => self.dice.pick(&['a', 'b']),
            _ => self.package,
        };
        let mut ancestors = vec![id];
        for above in interfaces.iter().chain([&superclass]).filter_map(|it| it.as_class()) {
            let above = &mut self.model.classes[above];
            above.is_public |= above.package != package;
            let new: Vec<_> = above.ancestors.iter().filter(|it| !ancestors.contains(it)).collect();
            ancestors.extend(new);
        }
        if matches!(role, Role::Plain | Role::Abstract | Role::Record) && self.dice.chance(15) {
            interfaces.push(self.dice.pick(&[RUNNABLE, CLONEABLE]));
        }
        let name = if role == Role::Main { "Main".into() } else { format!("{role:?}{id}") };
        let class = Class {
            descriptor: format!("Lseed{}{package}/{name};", self.seed),
            role,
            package,
            is_public: role == Role::Main || self.dice.chance(85),
            is_final: false,
            superclass,
            interfaces,
            ancestors,
            fields: Vec::new(),
            initializer: self.initializer(role),
        };
        self.model.classes.push(class);
        Type::class(id)
    }

    fn initializer(&mut self, role: Role) -> Initializer {
        let percent = match role {
            Role::Statics => 70,
            Role::Plain | Role::Singleton | Role::Enum => 30,
            Role::Sibling => 3,
            _ => 15,
        };
        match self.dice.below(20) {
            _ if !self.dice.chance(percent) => Initializer::Nothing,
            0 if role != Role::Main => Initializer::Throws,
            0..=8 => Initializer::Quiet,
            _ => Initializer::Loud,
        }
    }

    fn some_of(&mut self, types: &[Type]) -> Vec<Type> {
        types.iter().copied().filter(|_| self.dice.chance(50)).collect()
    }
}

/// A type for a field, a parameter or a variable.
pub fn random_type(model: &Model, dice: &mut Dice) -> Type {
    let class = |dice: &mut Dice| {
        let classes = (0..model.classes.len()).filter(|&it| model.classes[it].has_instances());
        // Code seldom names a sibling, and a cast or an array would keep it from being merged.
        let names_siblings = dice.chance(10);
        let classes =
            classes.filter(|&it| names_siblings || model.classes[it].role != Role::Sibling);
        dice.any(classes).map_or(STRING, Type::class)
    };
    match dice.below(20) {
        0..=6 => INT,
        7 | 8 => LONG,
        9 => dice.pick(&[FLOAT, DOUBLE]),
        10 | 11 => dice.pick(&[BOOLEAN, BOOLEAN, BYTE, CHAR, SHORT]),
        12 | 13 => dice.pick(&[STRING, STRING, OBJECT, OBJECT, BOXED_INT, BOXED_LONG, BUILDER]),
        14 => dice.pick(&[INT, INT, LONG, BYTE, CHAR, SHORT, BOOLEAN, FLOAT, DOUBLE]).array(),
        15 => {
            let class = class(dice);
            dice.pick(&[class, class, INT, STRING, OBJECT, INT.array()]).array()
        }
        _ => class(dice),
    }
}
