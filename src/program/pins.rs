//! The one answer to "may this class or member change?", with the reason if it may not.

use std::path::PathBuf;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::Program;
use super::annotation_policy::AnnotationPolicy;
use crate::dex::{FieldId, MethodId, Names, StringId, TypeId};
use crate::rules::Place;

impl Program<'_> {
    /// What must stay as it is. In an open world that is all but the code, unless that is excluded.
    pub fn keep_flags(&self, item: Item) -> KeepFlags {
        let Some(world) = &self.world else {
            return if self.is_excluded_now(item) { KeepFlags::all() } else { !KeepFlags::CODE };
        };
        world.pins_of(item).iter().fold(world.everywhere, |flags, pin| flags | pin.flags)
    }

    /// Whether R8 left the method a call for a reason of the app's, so that it has to stay one.
    pub fn stays_a_call(&self, method: MethodId) -> bool {
        let world = self.world.as_ref().filter(|world| world.is_minified);
        let mut pins = world.into_iter().flat_map(|world| world.pins_of(Item::Method(method)));
        pins.any(|pin| {
            pin.flags.contains(KeepFlags::SHAPE) && (pin.why.is_keep() || pin.why == Why::Test)
        })
    }

    /// Whether reflection is among the reasons for which the item is held.
    pub fn is_reflected(&self, item: Item) -> bool {
        let mut pins = self.world.iter().flat_map(|world| world.pins_of(item));
        pins.any(|pin| pin.why == Why::Reflection)
    }

    /// `None` until [`Program::close`].
    pub fn world(&self) -> Option<&World> {
        self.world.as_ref()
    }

    /// Drops the pins whose condition does not hold, and makes the others last. Passes may then
    /// inline or remove what a condition named.
    ///
    /// What may be removed but not optimized has now been found in use, and stays. Otherwise a pass
    /// could take away its last use, and the next removal would take the item from who names it.
    pub fn settle_pins(&mut self, holds: impl Fn(When) -> bool) {
        let Some(world) = &mut self.world else { return };
        world.pins.retain(|&item, pins| {
            pins.retain(|pin| holds(std::mem::replace(&mut pin.when, When::Always)));
            let is_named = |pin: &&mut Pin| pin.why.rule().is_some() || pin.why == Why::Reflection;
            for pin in pins.iter_mut().filter(is_named) {
                if pin.flags.contains(KeepFlags::SHAPE) && holds(When::Present(item)) {
                    pin.flags |= KeepFlags::EXISTENCE;
                }
            }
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
    /// What `-dontshrink` and `-dontobfuscate` hold.
    pub everywhere: KeepFlags,
    pub annotations: AnnotationPolicy,
    /// Whether R8 or an earlier run has removed things from the input.
    pub is_shrunk: bool,
    /// Whether R8 or ProGuard has applied the rules, so that what it left is evidence.
    pub is_minified: bool,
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

    /// The world as it would be without these pins.
    pub fn without(&self, is_dropped: impl Fn(Item, &Pin) -> bool) -> World {
        let mut world = self.clone();
        world.pins.iter_mut().for_each(|(&item, pins)| pins.retain(|pin| !is_dropped(item, pin)));
        world
    }

    /// The reason for people, such as `the rule at app.pro:12`.
    pub fn explain(&self, why: Why) -> String {
        let at = |it: Place| format!("{}:{}", self.rule_files[it.file as usize].display(), it.line);
        let reason = match why {
            Why::Rule(place) => return format!("the rule at {}", at(place)),
            Why::DoubtfulRule(place) => {
                return format!("the rule at {}, which may match", at(place));
            }
            Why::Seed => "R8's seeds",
            Why::HolderOfSeed => "a member that is among R8's seeds",
            Why::SourceName => "a source name that R8 has kept",
            Why::Leftover => "a root of R8's that no input shows",
            Why::Compatibility => "R8's compatibility mode",
            Why::KeptSignature => "the signature of a kept member",
            Why::StackFrame => "code that reads the stack",
            Why::Resource => "the manifest or a resource",
            Why::Service => "a file of META-INF/services",
            Why::Test => "an instrumented test",
            Why::Native => "a native method",
            Why::NativeLibrary => "a name in a native library",
            Why::Reflection => "reflection",
            Why::ClassLiteral => "a class literal",
            Why::Proxy => "a proxy that may implement it",
            Why::Serialization => "serialization",
            Why::DefaultSerialVersion => "a default serialVersionUID",
            Why::Platform => "the platform, which makes it by its name",
            Why::Parcelable => "Parcelable",
            Why::Enum => "the runtime's use of enums",
            Why::Override => "a library method that it may override",
            Why::KeptOverride => "a kept method that it overrides",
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

    pub(super) fn add(&mut self, found: Found) {
        for (item, pin) in found.0 {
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

    /// The name of a member.
    pub fn name(self, names: &Names<'_>) -> Option<StringId> {
        match self {
            Item::Class(_) => None,
            Item::Field(field) => Some(names.field(field).name),
            Item::Method(method) => Some(names.method(method).name),
        }
    }

    /// The type of a field, or those of a method's parameters and result.
    pub fn signature(self, names: &Names<'_>) -> SmallVec<[TypeId; 8]> {
        match self {
            Item::Class(_) => SmallVec::new(),
            Item::Field(field) => SmallVec::from_slice(&[names.field(field).ty]),
            Item::Method(method) => {
                let proto = names.proto(names.method(method).proto);
                proto.params.iter().copied().chain([proto.returns]).collect()
            }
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
    pub flags: KeepFlags,
    pub when: When,
    pub why: Why,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
    pub struct KeepFlags: u8 {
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
        /// Nothing takes its place while it stays: a class is not merged, and a constructor keeps
        /// its parameters.
        const IDENTITY = 1 << 6;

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
    /// R8's `seeds.txt` lists it.
    Seed,
    HolderOfSeed,
    /// It has its source name in an obfuscated build.
    SourceName,
    /// R8 left it, and nothing that we see reaches it.
    Leftover,
    /// ProGuard takes a class that code tests for to have instances.
    Compatibility,
    KeptSignature,
    /// Code that reads the stack may count on the method's frame.
    StackFrame,
    /// The manifest, a layout or another resource names it.
    Resource,
    Service,
    Test,
    Native,
    NativeLibrary,
    Reflection,
    ClassLiteral,
    Proxy,
    Serialization,
    DefaultSerialVersion,
    Platform,
    Parcelable,
    Enum,
    /// It overrides a method of the library, or may.
    Override,
    /// It overrides a pinned method.
    KeptOverride,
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

    pub fn is_doubtful(self) -> bool {
        matches!(self, Why::DoubtfulRule(_))
    }

    /// Whether a keep rule is behind it, be that one that we know or not.
    pub fn is_keep(self) -> bool {
        matches!(self, Why::Seed | Why::SourceName | Why::Leftover | Why::KeptOverride)
            || self.rule().is_some()
    }
}

/// Pins in the making.
#[derive(Default)]
pub(super) struct Found(pub Vec<(Item, Pin)>);

impl Found {
    pub fn add(&mut self, item: Item, flags: KeepFlags, when: When, why: Why) {
        self.0.push((item, Pin { flags, when, why }));
    }
}
