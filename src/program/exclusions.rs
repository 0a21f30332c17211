//! What the user has told passes to leave alone.
//!
//! An excluded item is held as if unseen code used it and read its very instructions. That lasts
//! for the whole run if it is excluded from all passes, and else while the named one is at work. So
//! a whole-program pass obeys exclusions just by obeying pins.

use rustc_hash::FxHashSet;

use super::pins::Found;
use super::{Item, KeepFlags, Program, When, Why, members};

#[derive(Default)]
pub(super) struct Exclusions {
    /// By pass, or `None` for all. Items have the input's names, since other passes may rename them.
    sets: Vec<(Option<String>, FxHashSet<Item>)>,
    /// The whole-program pass that is at work, if it has a set.
    pass: Option<&'static str>,
}

impl Program<'_> {
    /// Takes lists of items, each with the pass that is to leave it alone, or `None` for all. A
    /// world that is to be closed has to be so by now.
    pub fn exclude(&mut self, lists: impl IntoIterator<Item = (Option<String>, Vec<Item>)>) {
        let sets = &mut self.exclusions.sets;
        for (pass, items) in lists.into_iter().filter(|list| !list.1.is_empty()) {
            match sets.iter_mut().find(|set| set.0 == pass) {
                Some(set) => set.1.extend(items),
                None => sets.push((pass, items.into_iter().collect())),
            }
        }
        self.pin_excluded();
    }

    /// Whether the item is excluded from all passes, or from the named one.
    pub fn is_excluded(&self, item: Item, pass: Option<&str>) -> bool {
        let sets = self.exclusions.sets.iter();
        let mut sets = sets.filter(|(own, _)| own.is_none() || own.as_deref() == pass);
        sets.any(|(_, items)| self.input_item(item).is_some_and(|it| items.contains(&it)))
    }

    /// Holds what is excluded from a whole-program pass for as long as its work takes.
    pub fn with_exclusions_of(&mut self, pass: &'static str, work: impl FnOnce(&mut Self)) {
        if self.exclusions.sets.iter().all(|set| set.0.as_deref() != Some(pass)) {
            return work(self);
        }
        self.exclusions.pass = Some(pass);
        self.pin_excluded();
        work(self);
        self.exclusions.pass = None;
        self.pin_excluded();
    }

    pub(super) fn is_excluded_now(&self, item: Item) -> bool {
        self.is_excluded(item, self.exclusions.pass)
    }

    fn pin_excluded(&mut self) {
        let mut found = Found::default();
        let mut pin = |item, flags| found.add(item, flags, When::Always, Why::Excluded);
        for class in self.classes.iter() {
            let holder = Item::Class(class.ty);
            if self.is_excluded_now(holder) {
                pin(holder, KeepFlags::USED_CLASS);
            }
            for member in members(class).filter(|&it| self.is_excluded_now(it)) {
                pin(member, KeepFlags::USED | KeepFlags::CODE);
                // A member would go, move or be renamed with its class.
                pin(holder, KeepFlags::USED);
            }
        }
        if self.world.is_some() {
            self.registry.retain_pins(|pin| pin.why != Why::Excluded);
            self.registry.pin(found);
        }
    }
}
