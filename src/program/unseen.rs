//! What a class may inherit from outside the program, whether the library shows it or not.

use super::definitions::is_visible;
use super::summary::ClassSummary;
use super::{Definitions, Selector};
use crate::dex::{Access, Class, Field, FieldRef, Method, StringId, TypeId};
use crate::platform;

/// What may be above a class without showing. Each includes those before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub(super) enum Unseen {
    Nothing,
    Java,
    Platform,
    Anything,
}

impl<'p, 'a> Definitions<'p, 'a> {
    /// The methods of `class`, inherited or not, that override one outside the program, or may.
    ///
    /// Android adds and hides methods with each release, so only the library's `java` classes are
    /// taken to be complete. Not even those are if R8, with its own library, has left a method.
    pub fn overriders(&self, class: TypeId, is_shrunk: bool) -> Vec<&'p Method<'a>> {
        let (ancestors, names) = (self.ancestors(class), &self.program.names);
        let library: Vec<_> = ancestors.iter().filter_map(|&ty| self.outside(ty)).collect();
        let may_hide = |it: &&ClassSummary| {
            let descriptor = names.descriptor(it.ty);
            let is_doubted = is_shrunk || !names.is_java(it.ty);
            is_doubted
                && platform::overridable(descriptor).is_none()
                && platform::may_define(descriptor)
        };
        let least = if library.iter().any(may_hide) { Unseen::Platform } else { Unseen::Nothing };
        let unseen = self.unseen(&ancestors).max(least);
        let certain =
            library.iter().filter_map(|it| platform::overridable(names.descriptor(it.ty)));
        let certain: Vec<_> = certain.flatten().map(|name| name.as_bytes()).collect();
        let overrides = |method: &&Method<'_>| {
            let selector = self.selector(method.id);
            let mut declared = library.iter().filter_map(|it| it.methods.find(selector));
            let may_be_hidden =
                unseen != Unseen::Nothing || certain.contains(&names.string(selector.0));
            unseen == Unseen::Anything
                || declared.any(|it| !it.access.intersects(Access::STATIC | Access::PRIVATE))
                || (may_be_hidden && is_visible(method) && self.suits_platform(selector))
        };
        let methods = ancestors.iter().filter_map(|&ty| self.class(ty)).flat_map(|it| &it.methods);
        methods.filter(|it| self.is_virtual(it)).filter(overrides).collect()
    }

    /// Whether a class with these ancestors may inherit such a method from outside the program.
    /// What the library hides can be overridden, but the program cannot have named it.
    pub fn may_meet_library(
        &self,
        ancestors: &[TypeId],
        selector: Selector,
        is_virtual: bool,
    ) -> bool {
        let (names, unseen) = (&self.program.names, self.unseen(ancestors));
        let mut library = ancestors.iter().filter_map(|&ty| self.outside(ty));
        let may_hide =
            |class: &ClassSummary| match platform::overridable(names.descriptor(class.ty)) {
                Some(listed) => listed.iter().any(|it| it.as_bytes() == names.string(selector.0)),
                None => is_virtual,
            };
        let may_be_hidden = unseen != Unseen::Nothing || library.clone().any(may_hide);
        unseen == Unseen::Anything
            || library.any(|class| class.methods.find(selector).is_some())
            || (may_be_hidden && self.suits_platform(selector))
    }

    /// The platform has no method that names a class of the app, or whose name R8 made up.
    fn suits_platform(&self, (name, proto): Selector) -> bool {
        let proto = self.program.names.proto(proto);
        let mut types = proto.params.iter().chain([&proto.returns]);
        !self.program.minified_names.contains(&name)
            && !types.any(|&ty| self.program.is_own_class(self.program.element(ty)))
    }

    /// Whether the class declares a member that has the name of one of these types', and does not
    /// override it.
    pub fn hides_a_member(&self, class: &Class<'_>, above: &[TypeId]) -> bool {
        let summaries = || above.iter().filter_map(|&ty| self.program.hierarchy.get(ty));
        let hides_field = |field: &Field| {
            let FieldRef { name, ty, .. } = self.program.names.field(field.id);
            summaries().any(|it| it.fields.find((name, ty)).is_some())
        };
        let hides_method = |method: &Method<'_>| {
            let selector = self.selector(method.id);
            let mut rivals = above.iter().filter_map(|&ty| self.find(ty, selector));
            match selector.0 {
                StringId::INIT | StringId::CLINIT => false,
                _ if self.is_virtual(method) => rivals.any(|it| !self.is_virtual(it)),
                _ => rivals.next().is_some() || self.may_meet_library(above, selector, false),
            }
        };
        class.fields.iter().any(hides_field) || class.methods.iter().any(hides_method)
    }

    pub(super) fn unseen(&self, ancestors: &[TypeId]) -> Unseen {
        let of = |&ty: &TypeId| match self.program.names.descriptor(ty) {
            _ if self.class(ty).is_some() && !self.program.is_own_class(ty) => Unseen::Anything,
            _ if self.program.hierarchy.get(ty).is_some_and(|it| !it.is_partial) => Unseen::Nothing,
            descriptor if platform::overridable(descriptor).is_some() => Unseen::Nothing,
            _ if self.program.names.is_java(ty) => Unseen::Java,
            descriptor if platform::may_define(descriptor) => Unseen::Platform,
            _ => Unseen::Anything,
        };
        ancestors.iter().map(of).max().unwrap_or(Unseen::Nothing)
    }
}
