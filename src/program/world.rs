//! The one answer to "may this class or member change?", with the reason if it may not.

use std::path::PathBuf;

use super::annotation_policy::AnnotationPolicy;
use super::{Item, KeepFlags, Pin, Program, When, Why};
use crate::dex::MethodId;
use crate::rules::Place;

impl Program<'_> {
    /// What must stay as it is. An open world holds all that the input has but its code, unless
    /// that is excluded.
    pub fn keep_flags(&self, item: Item) -> KeepFlags {
        match &self.world {
            _ if self.input_item(item).is_none() => KeepFlags::empty(),
            Some(world) => {
                self.pins_of(item).iter().fold(world.everywhere, |all, it| all | it.flags)
            }
            None if self.is_excluded_now(item) => KeepFlags::all(),
            None => !KeepFlags::CODE,
        }
    }

    pub fn pins_of(&self, item: Item) -> &[Pin] {
        self.registry.pins_of(item)
    }

    /// Every pin, with its condition in today's names.
    pub fn pins(&self) -> impl Iterator<Item = (Item, Pin)> {
        self.registry.pins()
    }

    /// Whether R8 left the method a call for a reason of the app's, so that it has to stay one.
    pub fn stays_a_call(&self, method: MethodId) -> bool {
        let is_kept = |pin: &Pin| {
            pin.flags.contains(KeepFlags::SHAPE) && (pin.why.is_keep() || pin.why == Why::Test)
        };
        self.world.as_ref().is_some_and(|world| world.is_minified)
            && self.pins_of(Item::Method(method)).iter().any(is_kept)
    }

    /// Whether reflection is among the reasons for which the item is held.
    pub fn is_reflected(&self, item: Item) -> bool {
        self.pins_of(item).iter().any(|pin| pin.why == Why::Reflection)
    }

    /// `None` until [`Program::close`].
    pub fn world(&self) -> Option<&World> {
        self.world.as_ref()
    }

    /// Whether the world is closed, and its rules let what is unreachable go.
    pub fn may_shrink(&self) -> bool {
        self.world.as_ref().is_some_and(|it| !it.everywhere.contains(KeepFlags::EXISTENCE))
    }

    /// Whether R8 or an earlier run has removed things from the input of a closed world.
    pub fn is_shrunk(&self) -> bool {
        self.world.as_ref().is_some_and(|world| world.is_shrunk)
    }

    /// Drops the pins whose condition does not hold, and makes the others last. Passes may then
    /// inline or remove what a condition named.
    ///
    /// What may be removed but not optimized has now been found in use, and stays. Otherwise a pass
    /// could take away its last use, and the next removal would take the item from who names it.
    pub fn settle_pins(&mut self, holds: impl Fn(When) -> bool) {
        self.registry.settle_pins(&holds, |item, pin| {
            let is_named = pin.why.rule().is_some() || pin.why == Why::Reflection;
            if is_named && pin.flags.contains(KeepFlags::SHAPE) && holds(When::Present(item)) {
                pin.flags |= KeepFlags::EXISTENCE;
            }
        });
    }
}

/// What is known once the program is all there is.
#[derive(Clone)]
pub struct World {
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
}
