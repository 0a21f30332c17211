//! Whether one class or member matches a specification: certainly, perhaps, or not.

use super::Matcher;
use super::certainty::{Fit, Trust};
use crate::dex::{Access, TypeId};
use crate::platform;
use crate::program::Item;
use crate::program::keep::source::{SourceClass, SourceMember};
use crate::program::unseen::Unseen;
use crate::rules::{
    Captures, ClassSpec, Flags, MemberKind, MemberSpec, Modifiers, Pattern, Supertype,
};

impl<'s> Matcher<'s> {
    pub(super) fn class_fit(
        &self,
        spec: &ClassSpec,
        class: &'s SourceClass,
        trust: Trust,
        captures: &mut Captures<'s>,
    ) -> Fit {
        let fit = self.annotation_fit(&spec.annotations, &class.annotations, trust, captures);
        if fit == Fit::No || !spec.names.matches(&class.name, captures) {
            return Fit::No;
        }
        let supertype = spec.supertype.as_ref();
        fit.min(self.flags_fit(spec.flags, class.access, trust))
            .min(supertype.map_or(Fit::Yes, |it| self.supertype_fit(it, class, trust, captures)))
    }

    fn supertype_fit(
        &self,
        spec: &Supertype,
        class: &SourceClass,
        trust: Trust,
        captures: &mut Captures<'s>,
    ) -> Fit {
        let source = self.source;
        let trust = if trust == Trust::Untouched { trust } else { Trust::Exposed };
        let mut best = Fit::No;
        for &ty in &class.ancestors {
            let mut own = captures.clone();
            let fit = match source.class(ty) {
                Some(it) => {
                    self.annotation_fit(&spec.annotations, &it.annotations, trust, &mut own)
                }
                // The library's annotations are not read.
                None => Fit::of(spec.annotations.is_empty(), ty != TypeId::OBJECT),
            };
            if fit > best && spec.name.matches(source.name(ty), &mut own) {
                best = fit;
                if fit == Fit::Yes {
                    *captures = own;
                    return fit;
                }
            }
        }
        let (name, is_exact) = spec.name.prefix(captures);
        let is_lost = trust != Trust::Untouched && (!is_exact || self.may_be_merged(&name));
        let may_be_unseen = class.unseen != Unseen::Nothing
            && (!is_exact || source.named(&name, true).is_empty())
            && self.may_be_above(class, &name, is_exact);
        best.max(Fit::of(false, is_lost || may_be_unseen))
    }

    /// Whether a supertype that is not known may have this name, or start with it.
    fn may_be_above(&self, class: &SourceClass, name: &str, is_exact: bool) -> bool {
        let (program, descriptor) = (self.source.definitions.program, descriptor(name));
        let needed = if name.starts_with("java.") || (!is_exact && "java.".starts_with(name)) {
            Unseen::Java
        } else if !is_exact || platform::may_define(descriptor.as_bytes()) {
            Unseen::Platform
        } else {
            Unseen::Anything
        };
        let named = program.names.find_type(descriptor.as_bytes()).filter(|_| is_exact);
        class.unseen >= needed
            && named.is_none_or(|it| program.is_subtype(class.ty, it) != Some(false))
    }

    /// Whether R8 may have merged the class of this name into others, or removed it.
    pub(super) fn may_be_merged(&self, name: &str) -> bool {
        !self.source.below.contains_key(name) && !platform::may_define(descriptor(name).as_bytes())
            || self.source.classes[self.source.named(name, true)]
                .iter()
                .any(|it| self.source.name(it.ty) != name)
    }

    pub(super) fn member_fit(
        &self,
        spec: &MemberSpec,
        member: &'s SourceMember,
        trust: Trust,
        captures: &mut Captures<'s>,
    ) -> Fit {
        let is_field = matches!(member.item, Item::Field(_));
        if spec.kind.is_some_and(|kind| (kind == MemberKind::Field) != is_field) {
            return Fit::No;
        }
        let fit = self.annotation_fit(&spec.annotations, &member.annotations, trust, captures);
        let is_match = fit != Fit::No
            && spec.ty.as_ref().is_none_or(|it| it.matches(&member.ty, captures))
            && spec.name.as_ref().is_none_or(|it| it.matches(&member.name, captures))
            && spec.matches_parameters(&member.parameters, captures);
        Fit::of(is_match, false).min(fit).min(self.flags_fit(spec.flags, member.access, trust))
    }

    fn flags_fit(&self, flags: Flags, access: Access, trust: Trust) -> Fit {
        let changing = Access::PUBLIC
            | Access::PROTECTED
            | Access::PRIVATE
            | Access::STATIC
            | Access::FINAL
            | Access::ABSTRACT;
        let certain =
            Flags { set: flags.set.difference(changing), unset: flags.unset.difference(changing) };
        // With `-allowaccessmodification`, R8 widens even what it keeps.
        Fit::of(flags.matches(access), trust != Trust::Untouched && certain.matches(access))
    }

    fn annotation_fit(
        &self,
        patterns: &[Pattern],
        present: &[TypeId],
        trust: Trust,
        captures: &mut Captures<'s>,
    ) -> Fit {
        let fits = patterns.iter().map(|pattern| {
            let is_there =
                present.iter().any(|&ty| pattern.matches(self.source.name(ty), captures));
            Fit::of(is_there, !is_there && self.may_be_stripped(pattern, trust))
        });
        fits.min().unwrap_or(Fit::Yes)
    }

    /// If R8 has left an annotation anywhere, it has left it on all that the rules keep.
    pub(super) fn may_be_stripped(&self, annotation: &Pattern, trust: Trust) -> bool {
        match trust {
            Trust::Untouched => false,
            Trust::Exposed => true,
            Trust::Kept => {
                self.rule.modifiers.contains(Modifiers::ALLOWANNOTATIONREMOVAL)
                    || annotation.exact().is_none_or(|it| !self.source.annotations.contains(it))
            }
        }
    }
}

fn descriptor(name: &str) -> String {
    format!("L{};", name.replace('.', "/"))
}
