//! Expressions that use the program's own fields, methods and constructors.

use super::declare::literal;
use super::model::{Access, ClassId, Field, Kind, Method, Role, Selector, Type};
use super::{Feature, Scope, VariableKind, Writer};

impl<'m> Writer<'m> {
    pub fn can_name(&self, ty: Type) -> bool {
        self.model.can_name(self.scope.class, ty)
    }

    /// Any field that `is_wanted`, as `object.name` or `Class.name`.
    pub fn field(
        &mut self,
        depth: i32,
        is_wanted: impl Fn(&Field) -> bool,
    ) -> Option<(String, &'m Field)> {
        let fields = &self.model.fields;
        let mut all: Vec<usize> = (0..fields.len())
            .filter(|&it| is_wanted(&fields[it]) && self.can_name(fields[it].ty))
            .collect();
        if all.contains(&self.recent_field) && self.dice.chance(50) {
            all = vec![self.recent_field];
        } else if self.dice.chance(70) {
            self.prefer_near(&mut all, |&it| fields[it].owner);
        }
        let id = self.dice.any(all)?;
        let Field { owner, access, is_static, .. } = fields[id];
        let qualifier = self.qualifier(owner, access, is_static, depth)?;
        self.recent_field = id;
        Some((format!("{qualifier}.f{id}"), &fields[id]))
    }

    pub fn read(&mut self, ty: Type, depth: i32) -> Option<String> {
        let model = self.model;
        let fits = |it: &Field| it.role != Role::Unread && model.is_assignable(it.ty, ty);
        Some(self.field(depth, fits)?.0)
    }

    /// A call of any method that `is_wanted`, and the type of its result.
    pub fn call(
        &mut self,
        depth: i32,
        is_wanted: impl Fn(&Selector) -> bool,
    ) -> Option<(String, Option<Type>)> {
        let model = self.model;
        let is_callable = |method: &Method| {
            let selector = &model.selectors[method.selector];
            is_wanted(selector)
                && self.scope.can_call(selector.level)
                && selector.types().all(|ty| self.can_name(ty))
        };
        let mut all: Vec<Method> = model.methods.iter().copied().filter(is_callable).collect();
        if self.dice.chance(50) && all.iter().any(|it| !self.is_called[it.selector]) {
            all.retain(|it| !self.is_called[it.selector]);
        } else if self.dice.chance(60) {
            self.prefer_near(&mut all, |it| it.owner);
        }
        let Method { owner, selector: id, access, is_static, .. } = self.dice.any(all)?;
        let selector = &model.selectors[id];
        self.scope.pay(selector.level);
        let qualifier = match model.classes[owner].kind {
            // No class inherits these.
            Kind::Interface if is_static => {
                self.can_name(Type::Class(owner)).then(|| format!("C{owner}"))?
            }
            _ => self.qualifier(owner, access, is_static, depth)?,
        };
        self.is_called[id] = true;
        let arguments = selector.parameters.iter().zip(&selector.usual).map(|(&ty, usual)| {
            let usual = usual.clone().filter(|_| self.dice.chance(93));
            usual.unwrap_or_else(|| self.value(ty, depth - 1))
        });
        let arguments = arguments.collect::<Vec<_>>().join(", ");
        Some((format!("{qualifier}.m{id}({arguments})"), selector.returns))
    }

    /// Keeps the members of `this` and of the variables, if there are any.
    fn prefer_near<T>(&self, members: &mut Vec<T>, owner: impl Fn(&T) -> ClassId) {
        let types =
            self.scope.variables.iter().map(|it| it.ty).chain([Type::Class(self.scope.class)]);
        let is_near = |member: &T| {
            types.clone().any(|ty| self.model.is_assignable(ty, Type::Class(owner(member))))
        };
        if members.iter().any(is_near) {
            members.retain(is_near);
        }
    }

    /// What stands before the name of a member, if the code at hand may use that.
    fn qualifier(
        &mut self,
        owner: ClassId,
        access: Access,
        is_static: bool,
        depth: i32,
    ) -> Option<String> {
        let (model, host) = (self.model, self.scope.class);
        let named = match access {
            Access::Public if self.can_name(Type::Class(owner)) && self.dice.chance(70) => owner,
            Access::Public => self
                .dice
                .any(model.subtypes(owner).filter(|&it| model.can_name(host, Type::Class(it))))?,
            // The classes of a package are nested in one, so these go through accessors.
            Access::Private if host != owner && self.dice.chance(60) => return None,
            _ if model.share_package(host, owner) => owner,
            Access::Protected if model.extends(host, owner) => host,
            _ => return None,
        };
        if is_static {
            Some(format!("C{named}"))
        } else {
            self.object(Type::Class(named), depth - 1)
        }
    }

    /// A new object, a lambda or a constant, of the class or one below it.
    pub fn instance(&mut self, class: ClassId, depth: i32) -> Option<String> {
        let model = self.model;
        let is_possible = |&it: &ClassId| {
            self.can_name(Type::Class(it))
                && match model.classes[it].kind {
                    Kind::Plain | Kind::Exception => self.scope.can_call(model.classes[it].level),
                    Kind::Enum | Kind::Singleton => true,
                    Kind::Interface => {
                        self.dice.has(Feature::Lambdas) && model.lambda_selector(it).is_some()
                    }
                    Kind::Abstract | Kind::Statics => false,
                }
        };
        let possible: Vec<ClassId> = model.subtypes(class).filter(is_possible).collect();
        let exact = self.dice.any(possible)?;
        match model.classes[exact].kind {
            Kind::Enum => literal(&mut self.dice, model, Type::Class(exact)),
            Kind::Singleton => {
                let is_home = |it: &Field| it.ty == Type::Class(exact) && it.role != Role::Plain;
                Some(self.field(0, |it| is_home(it) && it.is_static && it.role != Role::Unread)?.0)
            }
            Kind::Interface => self.lambda(exact, depth),
            _ => {
                self.scope.pay(model.classes[exact].level);
                Some(format!("new C{exact}({})", self.constructor_arguments(exact, depth - 1)))
            }
        }
    }

    pub fn constructor_arguments(&mut self, class: ClassId, depth: i32) -> String {
        let parameters = self.dice.any(&self.model.classes[class].constructors);
        self.arguments(parameters.expect("it can have instances"), depth)
    }

    pub fn arguments(&mut self, types: &[Type], depth: i32) -> String {
        types.iter().map(|&ty| self.value(ty, depth)).collect::<Vec<_>>().join(", ")
    }

    fn lambda(&mut self, interface: ClassId, depth: i32) -> Option<String> {
        let selector = &self.model.selectors[self.model.lambda_selector(interface)?];
        let mut inner = Scope::new(self.scope.class, selector.level);
        inner.has_this = self.scope.has_this;
        inner.variables = self.scope.variables.clone();
        inner.variables.retain(|it| it.kind == VariableKind::Fixed);
        let outer = std::mem::replace(&mut self.scope, inner);
        let names = selector.parameters.iter().map(|&ty| self.declare(ty, VariableKind::Fixed));
        let names = names.collect::<Vec<_>>().join(", ");
        let body = match selector.returns {
            Some(ty) => self.value(ty, depth - 1),
            None => format!("Trace.log({})", self.value(Type::Int, depth - 1)),
        };
        self.scope = outer;
        Some(format!("((C{interface}) ({names}) -> {body})"))
    }
}
