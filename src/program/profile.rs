//! Which methods are hot, and what runs at startup.
//!
//! The flags are in each definition's record, so they follow one that is renamed or moved. Only a
//! pass that moves code *between* methods has to say so.

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::{Item, Program};
use crate::dex::{Class, MethodId, Names};
use crate::profile::{Flags, Matcher, Rule};

/// A profile with a smaller share comes from a small library or two, and knows nothing of the app.
const METHODS_PER_LISTED: usize = 32;

impl Program<'_> {
    /// Flags what the rules name, while the names are still the input's. Returns the rules that
    /// are about none of the program's classes.
    pub fn add_profile<'r>(&mut self, rules: &'r [Rule]) -> Vec<&'r Rule> {
        let (matcher, names) = (Matcher::new(rules), &self.names);
        let classes = self.classes.par_iter();
        let matches = classes.filter_map(|class| {
            let groups =
                Some(matcher.class(names.descriptor(class.ty))).filter(|it| !it.is_empty())?;
            let methods = class.methods.iter().filter_map(|method| {
                let signature = signature(names, method.id);
                let flags: Flags = groups.iter().map(|group| group.flags(&signature)).collect();
                (!flags.is_empty()).then_some((method.id, flags))
            });
            Some((class.ty, methods.collect::<Vec<_>>(), groups))
        });
        let mut matched = FxHashSet::default();
        for (class, methods, groups) in matches.collect::<Vec<_>>() {
            matched.extend(groups.iter().map(|group| group.pattern));
            if groups.iter().any(|group| group.is_startup) {
                self.add_flags(Item::Class(class), Flags::STARTUP);
            }
            for (method, flags) in methods {
                self.add_flags(Item::Method(method), flags);
            }
        }
        let listed = self.methods().filter(|it| !self.method_flags(it.id).is_empty()).count();
        self.has_broad_profile = listed * METHODS_PER_LISTED >= self.methods().count();
        rules.iter().filter(|rule| !matched.contains(&rule.class[..])).collect()
    }

    /// The flags of a method that is defined now. Without a profile, none has any.
    pub fn method_flags(&self, method: MethodId) -> Flags {
        self.flags(Item::Method(method))
    }

    /// Whether a profile names enough of the program to say that the rest seldom runs.
    pub fn has_broad_profile(&self) -> bool {
        self.has_broad_profile
    }

    /// Whether ART compiles the method when it installs the app.
    pub fn is_compiled(&self, method: MethodId) -> bool {
        self.method_flags(method).contains(Flags::HOT)
    }

    /// Records that code of `from` now runs in `to`, as after inlining or outlining. Both must be
    /// defined.
    pub fn share_flags(&mut self, from: MethodId, to: MethodId) {
        self.add_flags(Item::Method(to), self.method_flags(from));
    }

    /// Whether the profile lists the class, or runs one of its methods at startup.
    pub fn is_startup_class(&self, class: &Class<'_>) -> bool {
        self.is_listed(class) || self.startup_methods(class).next().is_some()
    }

    /// The profile in the present names: sorted, and without wildcards.
    pub fn profile_rules(&self) -> Vec<Rule> {
        let mut rules = Vec::new();
        for class in self.classes.iter() {
            let rule = |method| Rule { class: self.names.descriptor(class.ty).to_vec(), method };
            if self.is_listed(class) {
                rules.push(rule(None));
            }
            for method in &class.methods {
                let flags = self.method_flags(method.id);
                if !flags.is_empty() {
                    rules.push(rule(Some((signature(&self.names, method.id), flags))));
                }
            }
        }
        rules.par_sort_unstable();
        rules.dedup();
        rules
    }

    /// A class that has taken in startup code is loaded at startup, whatever it was before.
    fn is_listed(&self, class: &Class<'_>) -> bool {
        let own = self.input_class(class.ty);
        let is_newcomer = |method| {
            self.input_method(method).is_none_or(|it| Some(self.names.method(it).class) != own)
        };
        !self.flags(Item::Class(class.ty)).is_empty()
            || self.startup_methods(class).any(is_newcomer)
    }

    fn startup_methods(&self, class: &Class<'_>) -> impl Iterator<Item = MethodId> {
        let methods = class.methods.iter().map(|method| method.id);
        methods.filter(|&method| self.method_flags(method).contains(Flags::STARTUP))
    }

    pub(super) fn flags(&self, item: Item) -> Flags {
        self.registry.get(item).map_or(Flags::empty(), |definition| definition.profile)
    }

    pub(super) fn add_flags(&mut self, item: Item, flags: Flags) {
        self.registry.get_mut(item).into_iter().for_each(|definition| definition.profile |= flags);
    }
}

/// Such as `run(I)V`, in the bytes that dex has.
fn signature(names: &Names<'_>, method: MethodId) -> Vec<u8> {
    let method = names.method(method);
    let proto = names.proto(method.proto);
    let mut text = [names.string(method.name), b"("].concat();
    text.extend(proto.params.iter().flat_map(|&ty| names.descriptor(ty)));
    text.push(b')');
    text.extend(names.descriptor(proto.returns));
    text
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::profile::{parse, print};
    use crate::program::Changes;

    const CLASSES: &str = "class La/A; { run(I)V, run(J)V, cold()V } class La/b/B; { get()La/A; }";

    fn profiled(text: &str) -> (Program<'static>, String) {
        let mut program = Program::for_test(Names::default(), CLASSES);
        let rules = parse(text.as_bytes()).unwrap();
        let foreign: Vec<_> = program.add_profile(&rules).into_iter().cloned().collect();
        (program, print(&foreign))
    }

    #[test]
    fn rules_add_up_and_wildcards_become_names() {
        let text = "HLa/*;->run(**)V\nSLa/A;->run(I)V\nPLa/**->*()**\nLa/b/?;\nHLa/A;->gone()V\n";
        let (program, foreign) = profiled(&format!("{text}Lj$/**;\nHLlib/C;->f()V"));
        let expected = "PLa/A;->cold()V\nHSLa/A;->run(I)V\nHLa/A;->run(J)V\n\
            La/b/B;\nPLa/b/B;->get()La/A;\n";
        assert_eq!(print(&program.profile_rules()), expected);
        assert_eq!(foreign, "Lj$/**;\nHLlib/C;->f()V\n");
    }

    #[test]
    fn flags_follow_merges_and_moves_and_go_with_what_is_removed() {
        let classes = "class LMain; {} class LA; { static moved()V, static gone()V, stays(LA;)V } \
            class LB; {} class LC; extends LA; {}";
        let mut program = Program::with_code(classes, &[]);
        let rules = parse(b"LA;\nHSLA;->moved()V\nHLA;->gone()V\nPLA;->stays(LA;)V").unwrap();
        program.add_profile(&rules);
        let mut program = program.closed("-keep class Main");
        let [a, c] = ["LA;", "LC;"].map(|name| program.names.parse_type(name).unwrap());
        let [from, to] = ["LA;->moved()V", "LB;->arrived()V"]
            .map(|name| program.names.parse_method(name).unwrap());
        let mut changes = Changes::default();
        changes.remove(program.item("LA;->gone()V"));
        changes.change_method(from, to, None);
        changes.merge_class(a, c);
        program.rewrite(changes).unwrap();
        assert_eq!(program.method_flags(to), Flags::HOT | Flags::STARTUP);
        let expected = "LB;\nHSLB;->arrived()V\nLC;\nPLC;->stays(LC;)V\n";
        assert_eq!(print(&program.profile_rules()), expected);
    }

    #[test]
    fn a_method_that_takes_in_code_takes_its_flags() {
        let (mut program, _) = profiled("HSLa/A;->run(I)V\nPLa/b/B;->get()La/A;");
        let [run, get] = ["La/A;->run(I)V", "La/b/B;->get()La/A;"]
            .map(|name| program.names.parse_method(name).unwrap());
        assert!(!program.is_startup_class(&program.classes[1]));
        program.share_flags(run, get);
        assert_eq!(program.method_flags(get), Flags::all());
        assert_eq!(program.method_flags(run), Flags::HOT | Flags::STARTUP);
        assert!(program.is_startup_class(&program.classes[1]));
    }
}
