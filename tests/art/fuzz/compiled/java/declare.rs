//! Makes up the classes of a program, and their members.

use super::model::{Access, Class, ClassId, Field, Kind, Method, Model, Role, Selector, Type};
use super::{Dice, Feature};

/// The level of the methods that the program starts in.
pub const ENTRY_LEVEL: u32 = 4;

pub fn model(dice: &mut Dice) -> Model {
    use Kind::*;
    let mut declarer = Declarer { model: Model::default(), dice };
    let all = [Plain, Plain, Plain, Abstract, Interface, Interface, Enum, Exception, Singleton];
    // With few kinds, a program has several classes of each, which passes may merge or mix up.
    let kinds: Vec<Kind> = (0..4).map(|_| declarer.dice.pick(&all)).chain([Plain]).collect();
    for _ in 0..4 + declarer.dice.below(6) {
        let kind = if declarer.dice.chance(10) { Statics } else { declarer.dice.pick(&kinds) };
        declarer.class(kind);
    }
    declarer.class(Statics);
    declarer.choose_types();
    for class in 0..declarer.model.classes.len() {
        declarer.fields(class);
        declarer.constructors(class);
        declarer.overrides(class);
        declarer.methods(class);
    }
    // Without an initializer that could fail, the entry points always run.
    declarer.class(Statics);

    declarer.model
}

struct Declarer<'d> {
    model: Model,
    dice: &'d mut Dice,
}

impl Declarer<'_> {
    fn class(&mut self, kind: Kind) {
        let (model, dice) = (&self.model, &mut *self.dice);
        let package = usize::from(dice.uses(Feature::Packages, 45));
        let mut above = |kinds: &[Kind], percent| {
            let classes = kinds.iter().flat_map(|&kind| model.of_kind(kind));
            let is_visible =
                |&it: &ClassId| model.classes[it].is_public || model.classes[it].package == package;
            dice.any(classes.filter(is_visible)).filter(|_| dice.chance(percent))
        };
        let superclass = match kind {
            Kind::Plain | Kind::Abstract => {
                above(&[Kind::Plain, Kind::Abstract, Kind::Abstract], 55)
            }
            Kind::Exception => above(&[Kind::Exception], 50),
            _ => None,
        };
        let chances: &[usize] = match kind {
            Kind::Plain | Kind::Abstract => &[60, 25],
            Kind::Interface => &[45],
            Kind::Enum | Kind::Exception | Kind::Singleton => &[12],
            Kind::Statics => &[],
        };
        let mut interfaces: Vec<_> =
            chances.iter().filter_map(|&percent| above(&[Kind::Interface], percent)).collect();
        interfaces.dedup();
        let level = if kind == Kind::Enum { 0 } else { dice.pick(&[0, 0, 0, 0, 1, 1, 2]) };
        let class = Class {
            kind,
            package,
            is_public: kind == Kind::Statics || dice.chance(80),
            superclass,
            interfaces,
            constructors: Vec::new(),
            level: level.max(superclass.map_or(0, |it| model.classes[it].level)),
            has_hooks: matches!(kind, Kind::Plain | Kind::Abstract)
                && dice.uses(Feature::Library, 35),
            constants: 1 + dice.below(5),
        };
        self.model.classes.push(class);
    }

    fn choose_types(&mut self) {
        let mut types = vec![Type::Int, Type::Int, Type::Int, Type::Boolean];
        types.push(self.dice.pick(&[Type::Byte, Type::Char, Type::Float, Type::Int]));
        types.push(self.dice.pick(&[Type::Text, Type::Text, Type::Boxed, Type::Object]));
        if self.dice.has(Feature::Wide) {
            types.extend([Type::Long, self.dice.pick(&[Type::Long, Type::Double])]);
        }
        if self.dice.has(Feature::Arrays) {
            let elements = [&Type::Int, &Type::Int, &Type::Byte, &Type::Long, &Type::Float];
            types.push(Type::Numbers(self.dice.pick(&elements)));
        }
        for (id, class) in self.model.classes.iter().enumerate() {
            let percent = match class.kind {
                Kind::Statics => 0,
                Kind::Singleton | Kind::Exception => 25,
                _ => 75,
            };
            if self.dice.chance(percent) {
                types.push(Type::Class(id));
                types.extend(self.dice.uses(Feature::Arrays, 15).then_some(Type::Array(id)));
            }
        }
        self.model.types = types;
    }

    fn ty(&mut self, is_allowed: impl Fn(&Model, Type) -> bool) -> Type {
        let types = self.model.types.iter().copied().filter(|&it| is_allowed(&self.model, it));
        self.dice.any(types).unwrap_or(Type::Int)
    }

    fn access(&mut self, class: ClassId) -> Access {
        use Access::*;
        match self.model.classes[class].kind {
            Kind::Interface => Public,
            _ => self.dice.pick(&[Private, Package, Package, Protected, Public, Public, Public]),
        }
    }

    fn fields(&mut self, owner: ClassId) {
        let kind = self.model.classes[owner].kind;
        let instance_fields = match kind {
            Kind::Interface | Kind::Statics => 0,
            Kind::Singleton => usize::from(self.dice.chance(15)),
            _ => self.dice.pick(&[0, 1, 1, 2, 2, 3]),
        };
        let static_fields = match kind {
            Kind::Statics => 1 + self.dice.below(3),
            _ => self.dice.pick(&[0, 0, 0, 1, 1, 2]),
        };
        for index in 0..instance_fields + static_fields {
            self.field(owner, index >= instance_fields);
        }
        if kind == Kind::Singleton {
            let hosts =
                (0..self.model.classes.len()).filter(|&it| self.model.share_package(it, owner));
            let host = self.dice.any(hosts).filter(|_| self.dice.chance(60));
            self.model.fields.push(Field {
                owner: host.unwrap_or(owner),
                ty: Type::Class(owner),
                access: Access::Public,
                is_static: true,
                is_final: true,
                is_volatile: false,
                role: Role::Always(format!("new C{owner}()")),
            });
        }
    }

    fn field(&mut self, owner: ClassId, is_static: bool) {
        let kind = self.model.classes[owner].kind;
        let is_of_constant = kind == Kind::Enum && !is_static;
        // A chain of constructors for one of its own class has to end in null.
        let limit = if is_static || self.dice.chance(15) { usize::MAX } else { owner };
        let ty = self.ty(|model, ty| match is_of_constant {
            true => !ty.is_reference() || ty == Type::Text,
            false => model.can_name(owner, ty) && ty.class().is_none_or(|it| it < limit),
        });
        let is_final =
            kind == Kind::Interface || self.dice.chance(if is_of_constant { 85 } else { 30 });
        let role = match self.dice.below(10) {
            0 => Role::Unread,
            1 if !is_final && !ty.is_reference() => Role::Unwritten,
            2 | 3 => literal(self.dice, &self.model, ty).map_or(Role::Plain, Role::Always),
            _ => Role::Plain,
        };
        let is_volatile = !is_final && self.dice.uses(Feature::Volatile, 20);
        let access = self.access(owner);
        self.model.fields.push(Field { owner, ty, access, is_static, is_final, is_volatile, role });
    }

    /// The first takes values for the fields. A second has one parameter more or less.
    fn constructors(&mut self, class: ClassId) {
        let fields = self.model.fields_of(class).map(|it| it.1).filter(|it| !it.is_static);
        let mut first: Vec<Type> = fields.map(|it| it.ty).collect();
        self.model.classes[class].constructors = match self.model.classes[class].kind {
            Kind::Interface | Kind::Statics => Vec::new(),
            Kind::Singleton => vec![Vec::new()],
            Kind::Enum => vec![first],
            _ => {
                first.retain(|&ty| self.model.is_public(ty) && self.dice.chance(75));
                let mut second = first.clone();
                if second.pop().is_none() {
                    second.push(Type::Int);
                }
                if self.dice.chance(30) { vec![first, second] } else { vec![first] }
            }
        };
    }

    fn overrides(&mut self, owner: ClassId) {
        let kind = self.model.classes[owner].kind;
        let may_be_abstract = matches!(kind, Kind::Abstract | Kind::Interface);
        for selector in 0..self.model.selectors.len() {
            let inherited = self.model.declarations(owner, selector);
            let Some(&first) = inherited.first() else { continue };
            let mut types = self.model.selectors[selector].types();
            if first.is_static
                || first.access == Access::Private
                || !types.all(|it| self.model.is_public(it))
            {
                continue;
            }
            drop(types);
            let is_required = inherited.len() > 1 || (first.is_abstract && !may_be_abstract);
            if is_required || self.dice.chance(35) {
                // Across packages this does not override a package-private method, which is legal.
                let access = if self.dice.chance(25) { Access::Public } else { first.access };
                let is_abstract =
                    may_be_abstract && first.access >= Access::Protected && self.dice.chance(15);
                self.model.methods.push(Method { owner, access, is_abstract, ..first });
            }
        }
    }

    fn methods(&mut self, owner: ClassId) {
        let kind = self.model.classes[owner].kind;
        for index in 0..1 + self.dice.below(if kind == Kind::Statics { 5 } else { 3 }) {
            let is_static = kind == Kind::Statics || (index > 0 && self.dice.chance(25));
            let is_abstract = !is_static
                && matches!(kind, Kind::Abstract | Kind::Interface)
                && self.dice.chance(if index == 0 { 85 } else { 25 });
            let access = self.access(owner);
            let access = if is_abstract { access.max(Access::Protected) } else { access };
            let selector =
                self.selector(|model, ty| match is_abstract || kind == Kind::Interface {
                    true => model.is_public(ty),
                    false => model.can_name(owner, ty),
                });
            self.model.methods.push(Method { owner, selector, access, is_static, is_abstract });
        }
    }

    fn selector(&mut self, is_allowed: impl Fn(&Model, Type) -> bool + Copy) -> usize {
        let count = self.dice.pick(&[0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 3, 5, 7]);
        let parameters: Vec<Type> = (0..count).map(|_| self.ty(is_allowed)).collect();
        let usual = parameters.iter().map(|&ty| {
            literal(self.dice, &self.model, ty).filter(|_| self.dice.chance(20 + 8 * count))
        });
        let usual = usual.collect();
        let returns = self.dice.chance(70).then(|| self.ty(is_allowed));
        let level = self.dice.pick(&[0, 0, 1, 1, 1, 2, 2, 3]);
        self.model.selectors.push(Selector { parameters, returns, level, usual });
        self.model.selectors.len() - 1
    }
}

/// A constant of the type, if it has any but null.
pub fn literal(dice: &mut Dice, model: &Model, ty: Type) -> Option<String> {
    let choices: &[&str] = match ty {
        Type::Boolean => &["true", "false"],
        Type::Byte => &["((byte) 0)", "((byte) 1)", "((byte) -1)", "((byte) 127)"],
        Type::Char => &["'a'", "'\\0'", "'\\uffff'"],
        Type::Int if dice.chance(75) => &["0", "0", "1", "1", "2", "3", "(-1)"],
        Type::Int => &["7", "62", "63", "64", "(-2)", "255", "1000", "0x7fffffff", "0x80000000"],
        Type::Long => &["0L", "1L", "(-1L)", "5L", "0x100000000L", "0x8000000000000000L"],
        Type::Float => &["0f", "(-0f)", "1.5f", "Float.MIN_VALUE", "Float.NaN"],
        Type::Double => &["0d", "(-0d)", "1d", "2.5", "1e19", "Double.MIN_VALUE", "Double.NaN"],
        Type::Text => &["\"\"", "\"a\"", "\"K0\"", "\"text\"", "\"BB\""],
        Type::Boxed => &["Integer.valueOf(0)", "Integer.valueOf(127)", "Integer.valueOf(128)"],
        Type::Class(class) if model.classes[class].kind == Kind::Enum => {
            return Some(format!("C{class}.K{}", dice.below(model.classes[class].constants)));
        }
        _ => return None,
    };
    Some(dice.pick(choices).to_owned())
}
