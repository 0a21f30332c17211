//! Expressions of a given type. Each can be an operand as it is. `depth` counts down as they nest.

use super::bodies::HOOK_LEVEL;
use super::declare::literal;
use super::model::{ClassId, Kind, Selector, Type};
use super::{Feature, Writer};

/// Below depth 0 there are only variables, constants and the allocations that give a type its values.
const LEAST_DEPTH: i32 = -3;

impl Writer<'_> {
    pub fn value(&mut self, ty: Type, depth: i32) -> String {
        let found = self.try_value(ty, depth);
        found.unwrap_or_else(|| format!("(({ty}) null)"))
    }

    /// An expression of exactly the type, unless there is nothing but null.
    pub fn object(&mut self, ty: Type, depth: i32) -> Option<String> {
        let variable = self.variable(ty).filter(|_| self.dice.chance(65));
        Some(format!("(({ty}) {})", variable.or_else(|| self.try_value(ty, depth))?))
    }

    fn try_value(&mut self, ty: Type, depth: i32) -> Option<String> {
        if ty.is_reference() && self.dice.uses(Feature::Nulls, 4) {
            return Some(format!("(({ty}) null)"));
        }
        if self.scope.is_pattern && ty.class().is_none() && self.dice.chance(60) {
            return self.fresh(ty, depth);
        }
        let compound = (0..if depth > 0 { 2 } else { 0 }).find_map(|_| self.compound(ty, depth));
        compound
            .or_else(|| self.variable(ty).filter(|_| self.dice.chance(70)))
            .or_else(|| self.fresh(ty, depth))
            .or_else(|| self.variable(ty))
    }

    fn compound(&mut self, ty: Type, depth: i32) -> Option<String> {
        let model = self.model;
        match self.dice.below(20) {
            0..=3 => self.read(ty, depth),
            4..=6 => {
                let fits = |it: &Selector| it.returns.is_some_and(|it| model.is_assignable(it, ty));
                Some(self.call(depth, fits)?.0)
            }
            7 | 8 => {
                let (condition, one) = (self.condition(depth - 1), self.object(ty, depth - 1)?);
                Some(format!("({condition} ? {one} : ({ty}) {})", self.value(ty, depth - 1)))
            }
            9..=14 => self.operation(ty, depth - 1),
            _ => None,
        }
    }

    pub fn variable(&mut self, ty: Type) -> Option<String> {
        let (model, scope) = (self.model, &self.scope);
        let variables = scope.variables.iter().map(|it| (it.name.clone(), it.ty));
        let this = scope.has_this.then(|| ("this".to_owned(), Type::Class(scope.class)));
        Some(self.dice.any(variables.chain(this).filter(|it| model.is_assignable(it.1, ty)))?.0)
    }

    /// A constant, or a new object.
    pub fn fresh(&mut self, ty: Type, depth: i32) -> Option<String> {
        match ty {
            Type::Int if self.scope.is_pattern && self.dice.chance(30) => Some("#".to_owned()),
            _ if ty.is_reference() && depth < LEAST_DEPTH => None,
            Type::Object => {
                let other = self.reference_type().filter(|&it| it != ty).unwrap_or(Type::Text);
                Some(format!("((Object) {})", self.try_value(other, depth - 1)?))
            }
            Type::Numbers(element) if self.dice.chance(40) => Some(format!("(new {element}[3])")),
            Type::Numbers(&element) => {
                Some(format!("(new {ty} {{{}}})", self.arguments(&[element; 3], 0)))
            }
            Type::Array(class) => {
                // An array of a subclass makes stores fail.
                let below = self.subtype(class).filter(|_| self.dice.chance(20));
                let element = Type::Class(below.unwrap_or(class));
                Some(format!("(new {element}[] {{{}}})", self.arguments(&[element; 3], depth - 1)))
            }
            Type::Class(class) => self.instance(class, depth),
            _ => literal(&mut self.dice, self.model, ty),
        }
    }

    pub fn any_type(&mut self) -> Type {
        self.type_that(|_| true).unwrap_or(Type::Int)
    }

    pub fn reference_type(&mut self) -> Option<Type> {
        self.type_that(Type::is_reference)
    }

    /// Mostly that of a variable.
    pub fn type_that(&mut self, is_wanted: impl Fn(Type) -> bool) -> Option<Type> {
        let (model, host) = (self.model, self.scope.class);
        let is_good = |&ty: &Type| is_wanted(ty) && model.can_name(host, ty);
        let near = self.dice.any(self.scope.variables.iter().map(|it| it.ty).filter(is_good));
        let near = near.filter(|_| self.dice.chance(60));
        near.or_else(|| self.dice.any(model.types.iter().copied().filter(is_good)))
    }

    fn subtype(&mut self, class: ClassId) -> Option<ClassId> {
        let (model, host) = (self.model, self.scope.class);
        self.dice.any(model.subtypes(class).filter(|&it| model.can_name(host, Type::Class(it))))
    }

    pub fn class_of_kind(&mut self, kind: Kind) -> Option<ClassId> {
        let (model, host) = (self.model, self.scope.class);
        self.dice.any(model.of_kind(kind).filter(|&it| model.can_name(host, Type::Class(it))))
    }

    fn operation(&mut self, ty: Type, depth: i32) -> Option<String> {
        match ty {
            Type::Boolean => Some(self.condition(depth + 1)),
            Type::Int if self.dice.chance(45) => self.measure(depth),
            Type::Int | Type::Long | Type::Float | Type::Double if self.dice.chance(75) => {
                let operators: &[&str] = match ty {
                    _ if self.dice.uses(Feature::Throws, 12) => &["/", "%"],
                    Type::Int | Type::Long => {
                        &["+", "+", "-", "*", "&", "|", "^", "<<", ">>", ">>>"]
                    }
                    _ => &["+", "-", "*", "/"],
                };
                let (left, operator) = (self.value(ty, depth), self.dice.pick(operators));
                Some(format!("({left} {operator} {})", self.value(ty, depth)))
            }
            Type::Text => self.text(depth),
            Type::Boxed => Some(format!("Integer.valueOf({})", self.value(Type::Int, depth))),
            Type::Class(class) => self.found_instance(class, depth),
            Type::Numbers(_) | Type::Array(_) if self.dice.uses(Feature::Library, 30) => {
                // Before Android 16, ART's verifier objects to this in an interface, in the input too.
                let is_in_class = self.model.classes[self.scope.class].kind != Kind::Interface;
                Some(format!("{}.clone()", self.object(ty, depth).filter(|_| is_in_class)?))
            }
            _ if ty.is_reference() => None,
            _ => {
                let from = self.type_that(|it| !it.is_reference() && it != Type::Boolean)?;
                Some(format!("(({ty}) {})", self.value(from, depth)))
            }
        }
    }

    /// An int that tells something of a value of another type.
    fn measure(&mut self, depth: i32) -> Option<String> {
        let ty = self.any_type();
        let value = self.object(ty, depth)?;
        Some(match ty {
            Type::Numbers(_) if self.dice.chance(80) => {
                format!("((int) {value}[{}])", self.index())
            }
            Type::Numbers(_) | Type::Array(_) => format!("{value}.length"),
            Type::Text => format!("{value}.length()"),
            Type::Boxed => format!("{value}.intValue()"),
            Type::Class(class) if self.is_enum(ty) && self.dice.chance(30) => {
                match self.dice.below(3) {
                    0 => format!("C{class}.values().length"),
                    _ => format!("{value}.compareTo({})", self.value(ty, depth)),
                }
            }
            _ => self.digest(ty, value),
        })
    }

    /// An int for a value of any type, the same in every run. Names of classes may change.
    pub fn digest(&mut self, ty: Type, value: String) -> String {
        match ty {
            Type::Boolean => format!("({value} ? 1 : 0)"),
            _ if self.is_enum(ty) && self.dice.chance(80) => format!("{value}.ordinal()"),
            _ if ty.is_reference() => format!("({value} == null ? 0 : 1)"),
            _ => format!("((int) {value})"),
        }
    }

    fn is_enum(&self, ty: Type) -> bool {
        matches!(ty, Type::Class(class) if self.model.classes[class].kind == Kind::Enum)
    }

    /// Arrays have three elements.
    pub fn index(&mut self) -> String {
        match self.dice.below(10) {
            0 if self.dice.has(Feature::Throws) => format!("{} & 3", self.value(Type::Int, 0)),
            0..=3 => format!("{} & 1", self.value(Type::Int, 0)),
            _ => self.dice.below(3).to_string(),
        }
    }

    /// At most one part is a string of the program's, so that strings grow slowly.
    fn text(&mut self, depth: i32) -> Option<String> {
        let ty = self.any_type();
        if self.is_enum(ty) && self.dice.chance(60) {
            let method = self.dice.pick(&["name", "name", "toString"]);
            return Some(format!("{}.{method}()", self.object(ty, depth)?));
        }
        let part = match ty {
            Type::Class(_) if !self.is_enum(ty) => self.hooked(depth)?,
            Type::Object | Type::Numbers(_) | Type::Array(_) => return None,
            _ => self.object(ty, depth)?,
        };
        Some(match self.dice.below(3) {
            0 => format!("String.valueOf({part})"),
            _ => format!("(\"<\" + {part} + {})", self.value(Type::Int, depth)),
        })
    }

    /// An object whose methods the library may call from here.
    pub fn hooked(&mut self, depth: i32) -> Option<String> {
        let model = self.model;
        let ty = self.type_that(|it| matches!(it, Type::Class(class) if model.has_hooks(class)))?;
        self.scope.can_call(HOOK_LEVEL).then(|| self.scope.pay(HOOK_LEVEL))?;
        self.object(ty, depth)
    }

    /// An object that comes out of a cast, an array or the library.
    fn found_instance(&mut self, class: ClassId, depth: i32) -> Option<String> {
        let (model, ty) = (self.model, Type::Class(class));
        match self.dice.below(6) {
            0 | 1 if self.is_enum(ty) => Some(match self.dice.below(4) {
                0 => format!("{ty}.valueOf(\"K\" + ({}))", self.index()),
                _ => {
                    let count = model.classes[class].constants;
                    format!("{ty}.values()[({} & 7) % {count}]", self.value(Type::Int, depth))
                }
            }),
            0 | 1 if self.dice.has(Feature::Casts) => {
                let is_above = |it| it == Type::Object || model.is_assignable(ty, it);
                let from = self.type_that(is_above)?;
                Some(format!("(({ty}) (Object) {})", self.object(from, depth)?))
            }
            2 if model.types.contains(&Type::Array(class)) => {
                Some(format!("{}[{}]", self.object(Type::Array(class), depth)?, self.index()))
            }
            5 if model.has_hooks(class) => {
                Some(format!("(({ty}) {}.clone())", self.object(ty, depth)?))
            }
            3 if self.dice.uses(Feature::Library, 50) => {
                Some(format!("Collections.singletonList({}).get(0)", self.object(ty, depth)?))
            }
            4 if self.dice.has(Feature::Guards) => {
                let check = self.dice.pick(&["Objects.requireNonNull", "Checks.present"]);
                Some(format!("{check}({})", self.object(ty, depth)?))
            }
            _ => None,
        }
    }

    pub fn condition(&mut self, depth: i32) -> String {
        let found = match self.dice.below(12) {
            0 | 1 => Some(self.value(Type::Boolean, depth - 1)),
            2 if depth > 0 => {
                let (left, operator) =
                    (self.condition(depth - 1), self.dice.pick(&["&&", "||", "^"]));
                Some(format!("({left} {operator} !{})", self.condition(depth - 1)))
            }
            3..=6 if depth >= 0 => self.test_of_object(depth - 1),
            _ => None,
        };
        found.unwrap_or_else(|| {
            let ty = self.type_that(|it| !it.is_reference() && it != Type::Boolean);
            let ty = ty.unwrap_or(Type::Int);
            let left = self.object(ty, depth - 1).expect("a number has literals");
            let operator = self.dice.pick(&["==", "!=", "<", "<=", ">", ">="]);
            format!("({left} {operator} {})", self.value(ty, depth - 1))
        })
    }

    fn test_of_object(&mut self, depth: i32) -> Option<String> {
        let ty = self.reference_type()?;
        let (value, operator) = (self.object(ty, depth)?, self.dice.pick(&["==", "!="]));
        let other_class = match ty {
            Type::Class(class) if self.dice.chance(80) => self.subtype(class),
            _ => self.class_of_kind(Kind::Plain),
        };
        let has_identity = self.dice.has(Feature::Identity);
        Some(match self.dice.below(12) {
            0..=2 if self.dice.has(Feature::Casts) => {
                format!("((Object) {value} instanceof C{})", other_class?)
            }
            3..=6 if has_identity || self.is_enum(ty) => {
                format!("({value} {operator} {})", self.object(ty, depth)?)
            }
            7 if has_identity => {
                let other = match self.dice.chance(50) {
                    true => format!("C{}.class", other_class?),
                    false => format!("{}.getClass()", self.object(ty, depth)?),
                };
                format!("((Object) {value}.getClass() {operator} {other})")
            }
            8 if self.dice.has(Feature::Monitors) => format!("Thread.holdsLock({value})"),
            9 if self.scope.can_call(HOOK_LEVEL) => {
                self.scope.pay(HOOK_LEVEL);
                format!("{value}.equals({})", self.object(ty, depth)?)
            }
            _ => format!("({value} {operator} null)"),
        })
    }
}
