//! What must stay as it is about a class or a member, under which condition, and why.

use super::Item;
use crate::dex::MethodId;
use crate::rules::Place;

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
