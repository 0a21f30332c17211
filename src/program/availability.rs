//! Which of the library's classes and members every device has.

use rustc_hash::FxHashSet;

use super::summary::Origin;
use super::{Item, Program};
use crate::dex::{MethodId, MethodRef, Operand, StringId, TypeId};
use crate::mapping::text;
use crate::platform::{self, ApiLevels, MethodFacts};

impl Program<'_> {
    pub fn set_levels(&mut self, levels: ApiLevels, min_api: u32) {
        self.levels = Some((levels, min_api));
    }

    /// Takes members of the library for old enough, where no levels of the SDK say.
    pub fn set_old_members(&mut self, members: FxHashSet<Item>) {
        self.old_members = members;
    }

    /// Whether the method is a library constructor that lets no other code see the object.
    pub fn is_inert_constructor(&self, method: MethodId) -> bool {
        let method = self.names.method(method);
        method.name == StringId::INIT
            && self.names.is_java(method.class)
            && platform::facts(&self.names, method).contains(MethodFacts::INERT)
    }

    /// Whether a reference that resolves to none of the program's methods names one that is
    /// [`MethodFacts::ALWAYS`] there.
    pub(super) fn is_always_there(&self, method: MethodId) -> bool {
        let method = self.names.method(method);
        let lists = |class| {
            platform::facts(&self.names, MethodRef { class, ..method })
                .contains(MethodFacts::ALWAYS)
        };
        let is_listed = if method.name == StringId::INIT {
            lists(method.class)
        } else {
            let mut above = self.ancestors(method.class, false).map(|(ty, _)| ty);
            above.any(|ty| lists(ty) && self.is_always_subtype(method.class, ty))
        };
        let proto = self.names.proto(method.proto);
        let is_core = |&ty: &TypeId| {
            let class = self.hierarchy.get(self.element(ty));
            self.always_loads(ty) && class.is_none_or(|it| it.origin != Origin::Library)
        };
        is_listed && proto.params.iter().chain([&proto.returns]).all(is_core)
    }

    /// Whether the platform has the class or member at every level from min-api on. It does not
    /// say with which access, and is good only for what a wrong answer would merely slow down.
    pub(super) fn is_in_every_level(&self, operand: &Operand) -> bool {
        let Some((levels, min_api)) = &self.levels else {
            return match *operand {
                Operand::Field(id) => self.old_members.contains(&Item::Field(id)),
                Operand::Method(id) => self.old_members.contains(&Item::Method(id)),
                _ => false,
            };
        };
        let names = &self.names;
        let class_name = |ty: TypeId| {
            let name = names.descriptor(ty).strip_prefix(b"L").and_then(|it| it.strip_suffix(b";"));
            text(name.unwrap_or_default())
        };
        let (class, member) = match *operand {
            Operand::Type(ty) => return levels.has_class(*min_api, &class_name(self.element(ty))),
            Operand::Field(id) => (names.field(id).class, text(names.string(names.field(id).name))),
            Operand::Method(id) => {
                let MethodRef { class, name, proto } = names.method(id);
                (class, format!("{}{}", text(names.string(name)), names.show(proto)).into())
            }
            _ => return false,
        };
        levels.has_member(*min_api, &class_name(class), &member)
    }
}
