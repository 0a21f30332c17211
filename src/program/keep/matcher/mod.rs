//! What one rule pins.
//!
//! The rule was written for the source. R8 may since have removed the annotation, the supertype or
//! the `-if` condition that it matched, and the library may not show every supertype. So a match
//! is certain, ruled out, or in doubt. A doubtful match pins too, unless R8 has renamed something
//! whose name the rule would have kept.

mod certainty;
mod fit;

use std::iter;

use indexmap::IndexMap;
use rayon::prelude::*;
use rustc_hash::FxBuildHasher;

use self::certainty::{Fit, Trust};
use super::source::{Minifier, Source, SourceClass, SourceMember};
use crate::dex::{Access, TypeId};
use crate::program::pins::Found;
use crate::program::{Item, KeepFlags, Pin, When, Why};
use crate::rules::{Captures, ClassSpec, Keep, Modifiers, Pattern, Target};

/// Past either limit, the back-references of an `-if` match anything.
const MAX_BINDINGS: usize = 1024;
const MAX_CLASSES_TRIED: usize = 1 << 20;

/// What the rules pin, of the pins that count. Libraries repeat each other's rules, so equal ones are
/// matched once.
pub(super) fn find_all(
    source: &Source<'_, '_, '_>,
    rules: &[Keep],
    counts: impl Fn(Modifiers, Item, &Pin) -> bool + Sync,
) -> Found {
    let mut distinct = IndexMap::<_, _, FxBuildHasher>::default();
    let indexes: Vec<_> = (rules.iter())
        .map(|rule| {
            let entry = distinct.entry((rule.target, rule.modifiers, &rule.condition, &rule.class));
            let index = entry.index();
            entry.or_insert(rule);
            index
        })
        .collect();
    let firsts = Vec::from_iter(distinct.into_values()).into_par_iter().with_max_len(1);
    let counted = |rule: &Keep| {
        let mut pins = find(source, rule).0;
        pins.retain(|(item, pin)| counts(rule.modifiers, *item, pin));
        pins.shrink_to_fit();
        pins
    };
    let found: Vec<_> = firsts.map(counted).collect();
    let of_rule = |(rule, index): (&Keep, usize)| {
        let place = rule.place;
        found[index].iter().map(move |&(item, pin)| {
            let why = if pin.why.is_doubtful() { Why::DoubtfulRule } else { Why::Rule };
            (item, Pin { why: why(place), ..pin })
        })
    };
    Found(rules.iter().zip(indexes).flat_map(of_rule).collect())
}

pub(super) fn find(source: &Source<'_, '_, '_>, rule: &Keep) -> Found {
    let mut matcher = Matcher { source, rule, found: Found::default() };
    match &rule.condition {
        None => drop(matcher.pin(&Captures::default(), When::Always, Fit::Yes)),
        Some(condition) => matcher.pin_if(condition),
    }
    matcher.found
}

struct Matcher<'s> {
    source: &'s Source<'s, 's, 's>,
    rule: &'s Keep,
    found: Found,
}

impl<'s> Matcher<'s> {
    fn pin_if(&mut self, condition: &'s ClassSpec) {
        let (source, unbound) = (self.source, Captures::default());
        let mut tried = 0;
        for place in self.candidates(condition, &unbound, Trust::Untouched, true) {
            let (class, mut captures) = (&source.classes[place], unbound.clone());
            let fit = self.class_fit(condition, class, Trust::Untouched, &mut captures);
            if fit == Fit::No {
                continue;
            }
            for captures in self.bindings(condition, class, captures) {
                tried += self.pin(&captures, When::Present(Item::Class(class.ty)), fit);
                if tried > MAX_CLASSES_TRIED {
                    self.found = Found::default();
                    self.pin(&unbound, When::Always, Fit::Yes);
                    return;
                }
            }
        }
        if source.is_shrunk {
            self.pin(&unbound, When::Always, Fit::Maybe);
        }
    }

    /// Each way in which the class has a member for every pattern of the condition.
    fn bindings(
        &self,
        condition: &ClassSpec,
        class: &'s SourceClass,
        captures: Captures<'s>,
    ) -> Vec<Captures<'s>> {
        let mut all = vec![captures];
        for spec in &condition.members {
            let extend = |before: &Captures<'s>| {
                let before = before.clone();
                self.members(class).filter_map(move |(_, member)| {
                    let mut after = before.clone();
                    let fit = self.member_fit(spec, member, Trust::Untouched, &mut after);
                    (fit != Fit::No).then_some(after)
                })
            };
            let mut next: Vec<_> = all.iter().flat_map(extend).take(MAX_BINDINGS).collect();
            if next.len() < MAX_BINDINGS {
                next.dedup();
                all = next;
            }
        }
        all
    }

    /// Applies the rule's own class specification. Returns how many classes that took.
    fn pin(&mut self, captures: &Captures<'s>, when: When, limit: Fit) -> usize {
        let (source, Keep { target, class: spec, modifiers, .. }) = (self.source, self.rule);
        let keeps_class = *target != Target::Members;
        let (trust, needs_members) = (self.trust(keeps_class), *target != Target::ClassAndMembers);
        let keeps_names = !modifiers.contains(Modifiers::ALLOWOBFUSCATION);
        let is_likely = |fit, is_renamed| {
            fit == Fit::Yes || (fit == Fit::Maybe && !(keeps_names && is_renamed))
        };
        let candidates = self.candidates(spec, captures, trust, needs_members);
        for class in candidates.iter().map(|&place| &source.classes[place]) {
            let mut captures = captures.clone();
            let mut fit = limit.min(self.class_fit(spec, class, trust, &mut captures));
            let is_renamed = keeps_class && class.is_renamed;
            if !is_likely(fit, is_renamed) {
                continue;
            }
            let mut matched = Vec::new();
            for spec in &spec.members {
                let mut best = Fit::No;
                // Most members have no annotation, so at best they match in doubt.
                let may_match = |(_, member): &(_, &SourceMember)| {
                    spec.annotations.is_empty()
                        || !member.annotations.is_empty()
                        || is_likely(Fit::Maybe, is_renamed || member.is_renamed)
                };
                for (owner, member) in self.members(class).filter(may_match) {
                    let own =
                        self.member_fit(spec, member, self.trust(true), &mut captures.clone());
                    if is_likely(own.min(fit), is_renamed || member.is_renamed) {
                        matched.push((owner, member, own));
                        best = best.max(own);
                    }
                }
                if *target == Target::ClassWithMembers {
                    fit = fit.min(best);
                }
            }
            if fit == Fit::No {
                continue;
            }
            if keeps_class {
                self.pin_class(class, when, fit);
            }
            for (owner, member, own) in matched {
                let is_inherited = owner != class.ty && when == When::Always;
                let when = if is_inherited { When::Present(Item::Class(class.ty)) } else { when };
                self.pin_member(class, member, when, own.min(fit));
            }
        }
        candidates.len()
    }

    fn pin_class(&mut self, class: &SourceClass, when: When, fit: Fit) {
        let (flags, why) = (self.flags(), self.why(fit));
        let is_root = flags.contains(KeepFlags::EXISTENCE);
        let instances = if is_root { KeepFlags::INSTANCES } else { KeepFlags::empty() };
        self.found.add(Item::Class(class.ty), flags | instances, when, why);
        // ProGuard keeps this constructor with the class, and so rules rely on it.
        let is_default = |it: &&SourceMember| it.name == "<init>" && it.parameters.is_empty();
        if let Some(constructor) = class.members.iter().find(is_default).filter(|_| is_root) {
            self.found.add(constructor.item, flags, when, why);
        }
    }

    fn pin_member(&mut self, class: &SourceClass, member: &SourceMember, when: When, fit: Fit) {
        let (mut flags, why, program) =
            (self.flags(), self.why(fit), self.source.definitions.program);
        // A library may fill in such members of an object that it allocates without a constructor.
        if flags.contains(KeepFlags::EXISTENCE) && !member.access.contains(Access::STATIC) {
            self.found.add(Item::Class(class.ty), KeepFlags::INSTANCES, when, why);
        }
        if self.rule.modifiers.contains(Modifiers::INCLUDEDESCRIPTORCLASSES) {
            let types = member.item.signature(&program.names);
            let named = types.into_iter().filter_map(|ty| self.source.class(program.element(ty)));
            for class in named {
                self.pin_class(class, When::Present(member.item), fit);
            }
        }
        flags.set(KeepFlags::CODE, self.rule.modifiers.contains(Modifiers::INCLUDECODE));
        self.found.add(member.item, flags, when, why);
    }

    fn flags(&self) -> KeepFlags {
        let allows = |modifier| self.rule.modifiers.contains(modifier);
        let mut flags = KeepFlags::empty();
        // What R8 was not to optimize, and has left, may be in use by its name.
        let has_survived = self.source.minifier.is_some() && !allows(Modifiers::ALLOWOPTIMIZATION);
        flags.set(KeepFlags::EXISTENCE, !allows(Modifiers::ALLOWSHRINKING) || has_survived);
        flags.set(KeepFlags::NAME, !allows(Modifiers::ALLOWOBFUSCATION));
        flags.set(KeepFlags::SHAPE, !allows(Modifiers::ALLOWOPTIMIZATION));
        flags.set(KeepFlags::ACCESS, !allows(Modifiers::ALLOWACCESSMODIFICATION));
        flags
    }

    fn why(&self, fit: Fit) -> Why {
        if fit == Fit::Yes {
            Why::Rule(self.rule.place)
        } else {
            Why::DoubtfulRule(self.rule.place)
        }
    }

    fn trust(&self, is_kept: bool) -> Trust {
        match (self.source.is_shrunk, is_kept) {
            (false, _) => Trust::Untouched,
            (true, true) => Trust::Kept,
            (true, false) => Trust::Exposed,
        }
    }

    /// The members that a class declares or inherits, each with its owner. Private fields count,
    /// since every instance has them. For ProGuard, so do all methods of superclasses.
    fn members(
        &self,
        class: &'s SourceClass,
    ) -> impl Iterator<Item = (TypeId, &'s SourceMember)> + use<'s> {
        let source = self.source;
        let above = class.ancestors.iter().filter_map(|&ty| source.class(ty));
        let all = iter::once(class).chain(above);
        all.flat_map(|owner| owner.members.iter().map(|it| (owner.ty, it))).filter(
            move |&(owner, it)| {
                owner == class.ty
                    || source.minifier == Some(Minifier::Compatible)
                    || matches!(it.item, Item::Field(_))
                    || !(it.access.contains(Access::PRIVATE) || it.name.starts_with('<'))
            },
        )
    }

    /// The places of the classes that may match, by whichever index gives the fewest.
    fn candidates(
        &self,
        spec: &ClassSpec,
        captures: &Captures<'_>,
        trust: Trust,
        needs_members: bool,
    ) -> Vec<usize> {
        const FEW: usize = 64;
        let source = self.source;
        let accepted = spec.names.0.iter().filter(|it| it.0).map(|it| it.1.prefix(captures));
        let mut ranges: Vec<_> = accepted.map(|(name, exact)| source.named(&name, exact)).collect();
        if spec.names.accepts_the_rest() {
            ranges = vec![source.named("", false)];
        }
        let count: usize = ranges.iter().map(|it| it.len()).sum();
        let indexed = (count > FEW).then(|| self.indexed(spec, trust, needs_members)).flatten();
        let indexed = indexed.filter(|it| it.len() < count);
        let mut places = indexed.unwrap_or_else(|| ranges.into_iter().flatten().collect());
        places.sort_unstable();
        places.dedup();
        places
    }

    fn indexed(&self, spec: &ClassSpec, trust: Trust, needs_members: bool) -> Option<Vec<usize>> {
        let source = self.source;
        let below = |name: &str| source.below.get(name).into_iter().flatten().copied();
        let mentions = |name: &str| source.mentions.get(name).into_iter().flatten().copied();
        let annotation = |patterns: &'_ [Pattern], trust| {
            let first = patterns.first().filter(|it| !self.may_be_stripped(it, trust));
            first?.exact().map(str::to_owned)
        };
        if let Some(name) = annotation(&spec.annotations, trust) {
            return Some(mentions(&name).collect());
        }
        if let Some(name) = spec.supertype.as_ref().and_then(|it| it.name.exact())
            && (trust == Trust::Untouched || !self.may_be_merged(name))
        {
            let open = if source.named(name, true).is_empty() { &source.open[..] } else { &[] };
            return Some(below(name).chain(open.iter().copied()).collect());
        }
        let trust = if trust == Trust::Untouched { trust } else { Trust::Kept };
        let mut places = Vec::new();
        for member in spec.members.iter().filter(|_| needs_members) {
            let name = member.name.as_ref().and_then(Pattern::exact).map(str::to_owned);
            for place in mentions(&annotation(&member.annotations, trust).or(name)?) {
                places.extend(iter::once(place).chain(below(&source.classes[place].name)));
            }
        }
        (needs_members && !spec.members.is_empty()).then_some(places)
    }
}
