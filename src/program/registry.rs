//! One record for each class, field and method, under an id that no rewrite changes.
//!
//! Code refers to a definition by name, as dex does. All else that is known of it is in its record,
//! which a rename leaves in place. So no table has to follow a name, and the mapping and the
//! profile are written from the records at the end, without a pass knowing of either.

use std::mem;

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};

use super::pins::Found;
use super::revisions::Revision;
use super::{Item, Pin, When};
use crate::dex::{FieldId, MethodId, Renumbering, TypeId};
use crate::profile::Flags;

#[derive(Clone, Copy, PartialEq, Eq)]
struct DefinitionId(u32);
entity_impl!(DefinitionId);

#[derive(Clone)]
pub struct Definition {
    /// `None` once it has been removed.
    name: Option<Item>,
    /// Its name in the input. `None` if Dexhone made it.
    pub origin: Option<Item>,
    pins: Vec<Pin>,
    /// A class that the profile lists has `STARTUP`.
    pub profile: Flags,
    pub traits: Traits,
    /// When a method last got new code.
    pub revision: Revision,
}

bitflags::bitflags! {
    /// What the layers above have found out about a definition.
    #[derive(Clone, Copy, Default)]
    pub struct Traits: u8 {
        /// ART's verifier may reject the class, so it cannot be initialized silently.
        const REJECTED = 1;
        /// The class is a feature's, and code that may run without the feature names it.
        const OPTIONAL = 1 << 1;
        /// No program can tell when the class's own `<clinit>` runs.
        const QUIET = 1 << 2;
        /// Reflection would find a method that the class gains, even a private one.
        const METHODS_LISTED = 1 << 3;
        /// The program would notice if the method had no frame of its own.
        const FRAME_COUNTED = 1 << 4;
        /// The lines of the method mean what each caller says they do.
        const OUTLINE = 1 << 5;
        /// ART would copy the method into compiled callers if it were shorter.
        const STAYS_LONG = 1 << 6;
        /// The field is final, and only what makes its object or its class writes it.
        const CONSTANT = 1 << 7;
    }
}

#[derive(Clone, Default)]
pub struct Registry {
    all: PrimaryMap<DefinitionId, Definition>,
    by_name: Index,
    by_origin: Index,
    /// How many of the present definitions Dexhone has made.
    made: usize,
}

impl Registry {
    /// Features may each define a class of one name. Those share their records.
    pub fn of_input(items: impl Iterator<Item = Item>) -> Registry {
        let mut registry = Registry::default();
        items.for_each(|item| registry.add(item, Some(item)));
        Registry { by_origin: registry.by_name.clone(), ..registry }
    }

    /// `None` for a name that the program does not define.
    pub fn get(&self, item: Item) -> Option<&Definition> {
        Some(&self.all[self.by_name.get(item)?])
    }

    pub fn get_mut(&mut self, item: Item) -> Option<&mut Definition> {
        Some(&mut self.all[self.by_name.get(item)?])
    }

    pub fn traits(&self, item: Item) -> Traits {
        self.get(item).map_or(Traits::empty(), |definition| definition.traits)
    }

    pub fn has_made_any(&self) -> bool {
        self.made > 0
    }

    pub fn add(&mut self, item: Item, origin: Option<Item>) {
        if self.by_name.get(item).is_none() {
            let (name, (pins, profile, traits, revision)) = (Some(item), Default::default());
            let id = self.all.push(Definition { name, origin, pins, profile, traits, revision });
            *self.by_name.slot(item) = id.into();
            self.made += usize::from(origin.is_none());
        }
    }

    pub fn remove(&mut self, item: Item) {
        if let Some(id) = self.by_name.slot(item).take() {
            self.all[id].name = None;
            self.made -= usize::from(self.all[id].origin.is_none());
        }
    }

    /// Two definitions may swap their names.
    pub fn rename(&mut self, new: &Renumbering) {
        self.by_name = Index::default();
        for (id, definition) in &mut self.all {
            if let Some(name) = &mut definition.name {
                *name = name.renumbered(new);
                *self.by_name.slot(*name) = id.into();
            }
        }
    }

    pub fn pins_of(&self, item: Item) -> &[Pin] {
        self.get(item).map_or(&[], |definition| &definition.pins)
    }

    pub fn pins(&self) -> impl Iterator<Item = (Item, Pin)> {
        let named = self.all.values().filter_map(|it| Some((it.name?, &it.pins)));
        let pins = named.flat_map(|(item, pins)| pins.iter().map(move |&pin| (item, pin)));
        pins.map(|(item, pin)| (item, Pin { when: self.condition_today(pin.when), ..pin }))
    }

    /// Conditions are in the input's names.
    pub(super) fn pin(&mut self, found: Found) {
        for (item, pin) in found.0 {
            let pins = self.get_mut(item).map(|definition| &mut definition.pins);
            pins.filter(|pins| pins.last() != Some(&pin)).into_iter().for_each(|it| it.push(pin));
        }
    }

    /// Drops each pin whose condition fails, takes it from the others, and lets `edit` see those.
    pub fn settle_pins(&mut self, holds: impl Fn(When) -> bool, edit: impl Fn(Item, &mut Pin)) {
        for id in self.all.keys() {
            let Some(name) = self.all[id].name else { continue };
            let mut pins = mem::take(&mut self.all[id].pins);
            pins.retain_mut(|pin| {
                holds(self.condition_today(mem::replace(&mut pin.when, When::Always)))
            });
            pins.iter_mut().for_each(|pin| edit(name, pin));
            pins.dedup();
            self.all[id].pins = pins;
        }
    }

    pub fn retain_pins(&mut self, stays: impl Fn(&Pin) -> bool) {
        self.all.values_mut().for_each(|definition| definition.pins.retain(&stays));
    }

    /// What a removed item did may live on in its callers, so a condition that names it holds.
    fn condition_today(&self, when: When) -> When {
        let today = |input| self.by_origin.get(input).map_or(Some(input), |id| self.all[id].name);
        match when {
            When::Present(item) => today(item).map_or(When::Always, When::Present),
            When::Runs(method) => match today(Item::Method(method)) {
                Some(Item::Method(method)) => When::Runs(method),
                _ => When::Always,
            },
            When::Always | When::Serializing => when,
        }
    }
}

#[derive(Clone, Default)]
struct Index {
    classes: SecondaryMap<TypeId, PackedOption<DefinitionId>>,
    fields: SecondaryMap<FieldId, PackedOption<DefinitionId>>,
    methods: SecondaryMap<MethodId, PackedOption<DefinitionId>>,
}

impl Index {
    fn get(&self, item: Item) -> Option<DefinitionId> {
        match item {
            Item::Class(id) => self.classes[id].expand(),
            Item::Field(id) => self.fields[id].expand(),
            Item::Method(id) => self.methods[id].expand(),
        }
    }

    fn slot(&mut self, item: Item) -> &mut PackedOption<DefinitionId> {
        match item {
            Item::Class(id) => &mut self.classes[id],
            Item::Field(id) => &mut self.fields[id],
            Item::Method(id) => &mut self.methods[id],
        }
    }
}
