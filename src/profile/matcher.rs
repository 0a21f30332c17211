//! What a list of rules says of a class and its methods.

use rustc_hash::FxHashMap;

use super::pattern::{has_wildcard, matches};
use super::{Flags, Rule};

/// Rules, arranged to be asked about one class after another.
pub struct Matcher<'r> {
    exact: FxHashMap<&'r [u8], ClassRules<'r>>,
    wild: Vec<ClassRules<'r>>,
}

/// The rules that share one class pattern.
#[derive(Default)]
pub struct ClassRules<'r> {
    pub pattern: &'r [u8],
    pub is_startup: bool,
    exact: FxHashMap<&'r [u8], Flags>,
    wild: Vec<(&'r [u8], Flags)>,
}

impl<'r> Matcher<'r> {
    pub fn new(rules: impl IntoIterator<Item = &'r Rule>) -> Matcher<'r> {
        let mut exact = FxHashMap::<_, ClassRules<'_>>::default();
        for rule in rules {
            let group = exact.entry(&rule.class[..]).or_default();
            group.pattern = &rule.class;
            match &rule.method {
                None => group.is_startup = true,
                Some((method, flags)) if has_wildcard(method) => group.wild.push((method, *flags)),
                Some((method, flags)) => *group.exact.entry(method).or_default() |= *flags,
            }
        }
        let wild = exact.extract_if(|class, _| has_wildcard(class)).map(|it| it.1).collect();
        Matcher { exact, wild }
    }

    /// In no particular order.
    pub fn class(&self, descriptor: &[u8]) -> Vec<&ClassRules<'r>> {
        let wild = self.wild.iter().filter(|group| matches(group.pattern, descriptor));
        self.exact.get(descriptor).into_iter().chain(wild).collect()
    }
}

impl ClassRules<'_> {
    /// The flags of a method such as `run(I)V`.
    pub fn flags(&self, method: &[u8]) -> Flags {
        let wild = self.wild.iter().filter(|(pattern, _)| matches(pattern, method));
        wild.map(|(_, flags)| flags).chain(self.exact.get(method)).copied().collect()
    }
}
