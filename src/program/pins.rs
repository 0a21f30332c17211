//! The one answer to "may this class or member change?", with the reason if it may not.

use std::path::PathBuf;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::Program;
use super::keep::AnnotationPolicy;
use crate::dex::{FieldId, MethodId, Names, TypeId};
use crate::rules::Place;

impl Program<'_> {
    /// What must stay as it is. In an open world that is all but the code, unless that is excluded.
    pub fn held(&self, item: Item) -> Hold {
        let Some(world) = &self.world else {
            return if self.is_excluded_now(item) { Hold::all() } else { !Hold::CODE };
        };
        world.pins_of(item).iter().fold(world.everywhere, |hold, pin| hold | pin.hold)
    }

    /// False under `-dontoptimize`.
    pub fn may_optimize(&self) -> bool {
        self.world.as_ref().is_none_or(|world| !world.everywhere.contains(Hold::SHAPE))
    }

    /// `None` until [`Program::close`].
    pub fn world(&self) -> Option<&World> {
        self.world.as_ref()
    }

    /// Drops the pins whose condition does not hold, and makes the others last. Passes may then
    /// inline or remove what a condition named.
    pub fn settle_pins(&mut self, holds: impl Fn(When) -> bool) {
        let Some(world) = &mut self.world else { return };
        world.pins.retain(|_, pins| {
            pins.retain(|pin| holds(std::mem::replace(&mut pin.when, When::Always)));
            pins.dedup();
            !pins.is_empty()
        });
    }
}

/// What is known once the program is all there is.
#[derive(Clone)]
pub struct World {
    /// In the order of finding, which is the same on every run.
    pub(super) pins: IndexMap<Item, SmallVec<[Pin; 1]>, FxBuildHasher>,
    /// What `-dontshrink`, `-dontoptimize` and `-dontobfuscate` hold.
    pub everywhere: Hold,
    pub annotations: AnnotationPolicy,
    /// Whether R8 or an earlier run has removed things from the input.
    pub is_shrunk: bool,
    /// Whether a later run with the same rules must be told that this one has removed things.
    pub(super) needs_marker: bool,
    pub(super) rule_files: Vec<PathBuf>,
}

impl World {
    pub fn pins(&self) -> impl Iterator<Item = (Item, &Pin)> {
        self.pins.iter().flat_map(|(&item, pins)| pins.iter().map(move |pin| (item, pin)))
    }

    pub fn pins_of(&self, item: Item) -> &[Pin] {
        self.pins.get(&item).map_or(&[], |pins| pins)
    }

    /// The reason for people, such as `the rule at app.pro:12`.
    pub fn explain(&self, why: Why) -> String {
        let at = |it: Place| format!("{}:{}", self.rule_files[it.file as usize].display(), it.line);
        let reason = match why {
            Why::Rule(place) => return format!("the rule at {}", at(place)),
            Why::DoubtfulRule(place) => {
                return format!("the rule at {}, which may match", at(place));
            }
            Why::Resource => "the manifest or a resource",
            Why::Service => "a file of META-INF/services",
            Why::Native => "a native method",
            Why::NativeLibrary => "a name in a native library",
            Why::Reflection => "reflection",
            Why::ClassLiteral => "a class literal",
            Why::Proxy => "a proxy that may implement it",
            Why::Serialization => "serialization",
            Why::DefaultSerialVersion => "a default serialVersionUID",
            Why::Parcelable => "Parcelable",
            Why::Enum => "the runtime's use of enums",
            Why::Override => "a kept or library method that it may override",
            Why::MethodHandle => "a method handle",
            Why::CallSite => "a call site",
            Why::Annotation => "an annotation",
            Why::KotlinMetadata => "Kotlin metadata",
            Why::Desugared => "the desugared library",
            Why::OddClass => "a class that a device may replace or reject",
            Why::OddCode => "code that cannot be decoded",
            Why::IllegalAccess => "an access that is not allowed",
            Why::Excluded => "an exclusion",
        };
        reason.to_owned()
    }

    pub(super) fn add(&mut self, found: impl IntoIterator<Item = (Item, Pin)>) {
        for (item, pin) in found {
            let pins = self.pins.entry(item).or_default();
            if pins.last() != Some(&pin) {
                pins.push(pin);
            }
        }
    }
}

/// A definition of the program.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Item {
    Class(TypeId),
    Field(FieldId),
    Method(MethodId),
}

impl Item {
    /// The class itself, or the one that has the member.
    pub fn class(self, names: &Names<'_>) -> TypeId {
        match self {
            Item::Class(class) => class,
            Item::Field(field) => names.field(field).class,
            Item::Method(method) => names.method(method).class,
        }
    }

    pub fn show(self, names: &Names<'_>) -> String {
        match self {
            Item::Class(class) => names.show(class).to_string(),
            Item::Field(field) => names.show(field).to_string(),
            Item::Method(method) => names.show(method).to_string(),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Pin {
    pub hold: Hold,
    pub when: When,
    pub why: Why,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, PartialEq, Eq, Debug)]
    pub struct Hold: u8 {
        /// Unseen code uses it, so it stays. A member stays only as long as its class does.
        const EXISTENCE = 1;
        const NAME = 1 << 1;
        /// Its place, signature and identity. Nothing may be assumed of its callers or values.
        const SHAPE = 1 << 2;
        /// Its access flags.
        const ACCESS = 1 << 3;
        /// Unseen code may initialize the class, and make instances, subclasses or proxies of it.
        const INSTANCES = 1 << 4;
        /// The very instructions of a method.
        const CODE = 1 << 5;

        /// What being found by name takes, if it is there at all.
        const FORM = Self::NAME.bits() | Self::SHAPE.bits() | Self::ACCESS.bits();
        const USED = Self::FORM.bits() | Self::EXISTENCE.bits();
        const USED_CLASS = Self::USED.bits() | Self::INSTANCES.bits();
    }
}

/// The condition under which a pin applies.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum When {
    Always,
    /// The item stays in the program.
    Present(Item),
    /// The method's code can run.
    Runs(MethodId),
    /// Code that can run may hand objects to Java's serialization.
    Serializing,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Why {
    /// [`World::explain`] gives the file's name.
    Rule(Place),
    /// A rule may have matched what R8 has since removed, or what the library does not show.
    DoubtfulRule(Place),
    /// The manifest, a layout or another resource names it.
    Resource,
    Service,
    Native,
    NativeLibrary,
    Reflection,
    ClassLiteral,
    Proxy,
    Serialization,
    DefaultSerialVersion,
    Parcelable,
    Enum,
    /// It overrides a pinned method or one of the library, or may.
    Override,
    MethodHandle,
    CallSite,
    Annotation,
    KotlinMetadata,
    /// The desugared library is compiled apart from the app.
    Desugared,
    /// A device may use another class of this name, or refuse to load this one.
    OddClass,
    /// ART rejects the class for this method, and a program can tell.
    OddCode,
    /// It is one side of an access that throws `IllegalAccessError`.
    IllegalAccess,
    /// The user has told all passes, or the one at work, to leave it alone.
    Excluded,
}

impl Why {
    pub fn rule(self) -> Option<Place> {
        if let Why::Rule(place) | Why::DoubtfulRule(place) = self { Some(place) } else { None }
    }
}

/// Pins in the making.
#[derive(Default)]
pub(super) struct Found(pub Vec<(Item, Pin)>);

impl Found {
    pub fn add(&mut self, item: Item, hold: Hold, when: When, why: Why) {
        self.0.push((item, Pin { hold, when, why }));
    }
}
