//! Fields. They are named by their places, so that one often hides another of a superclass.

use super::{Declarer, random_type};
use crate::model::{Field, Initializer, Role, Start, Visibility};
use crate::types::*;

impl Declarer<'_> {
    pub(super) fn declare_fields(&mut self) {
        for id in 0..self.model.classes.len() {
            let class = &self.model.classes[id];
            let is_initialized = class.initializer != Initializer::Nothing;
            let role = class.role;
            let instance = match role {
                Role::Interface | Role::Statics | Role::Main => 0,
                Role::Singleton => usize::from(self.dice.chance(25)),
                Role::Record => self.dice.between(1, 3),
                _ => self.dice.below(3),
            };
            let statics = match role {
                Role::Statics => self.dice.between(1, 4),
                Role::Sibling => 0,
                _ => usize::from(self.dice.chance(if is_initialized { 85 } else { 15 })),
            };
            let is_sibling = |id: ClassId| self.model.classes[id].role == Role::Sibling;
            if is_sibling(id) && is_sibling(id - 1) && self.dice.chance(60) {
                self.model.classes[id].fields = self.model.classes[id - 1].fields.clone();
                continue;
            }
            (0..instance).for_each(|place| self.add_field(id, format!("f{place}"), false));
            for place in 0..statics {
                // Two interfaces must not offer one name.
                let name =
                    if role == Role::Interface { format!("k{id}") } else { format!("s{place}") };
                self.add_field(id, name, true);
            }
            self.add_instances(id);
        }
    }

    fn add_field(&mut self, id: ClassId, name: String, is_static: bool) {
        let (class, ty) = (&self.model.classes[id], random_type(&self.model, self.dice));
        let (is_interface, initializer) = (class.is_interface(), class.initializer);
        let is_final = is_interface || self.dice.chance(30);
        let start = match self.dice.below(10) {
            0..=3 if is_static && [INT, LONG, BYTE, STRING].contains(&ty) => {
                Start::Literal(self.dice.int())
            }
            0..=8 if ty.is_reference() => Start::Computed,
            0..=6 if !is_static || initializer != Initializer::Nothing => Start::Computed,
            _ => Start::Default,
        };
        let visibility = if is_interface { Visibility::Public } else { self.visibility() };
        let is_volatile = !is_final && self.dice.chance(5);
        let field = Field { name, ty, visibility, is_static, is_final, is_volatile, start };
        self.model.classes[id].fields.push(field);
    }

    /// A singleton's instance is in its own class, or in another as that of a Kotlin companion is.
    fn add_instances(&mut self, id: ClassId) {
        let (ty, role) = (Type::class(id), self.model.classes[id].role);
        let field = |name, ty, start| Field {
            name,
            ty,
            visibility: Visibility::Public,
            is_static: true,
            is_final: true,
            is_volatile: false,
            start,
        };
        if role == Role::Singleton {
            let classes = &mut self.model.classes;
            let hosts = (0..classes.len()).filter(|&it| classes[it].role != Role::Sibling);
            let host = self.dice.any(hosts).filter(|_| self.dice.chance(50)).unwrap_or(id);
            classes[id].is_public |= host != id;
            classes[host].fields.push(field(format!("only{id}"), ty, Start::Instance));
        } else if role == Role::Enum {
            let names = (0..self.dice.between(1, 4)).map(|ordinal| format!("E{ordinal}"));
            let fields = &mut self.model.classes[id].fields;
            fields.extend(names.map(|name| field(name, ty, Start::Instance)));
            let all = field("$VALUES".into(), ty.array(), Start::Instances);
            fields.push(Field { visibility: Visibility::Private, ..all });
        }
    }

    pub(super) fn visibility(&mut self) -> Visibility {
        match self.dice.below(10) {
            0..=5 => Visibility::Public,
            6 => Visibility::Protected,
            7 => Visibility::Package,
            _ => Visibility::Private,
        }
    }
}
