//! The configuration language of ProGuard and R8.
//!
//! This layer reads rules and matches their patterns against text. What a rule means for a program
//! is decided elsewhere. Names are written as in Java source, such as `a.B$C[]`.

mod exclusion;
mod ignored;
mod options;
mod pattern;
mod read;
mod scanner;
mod seeds;
mod spec;
#[cfg(test)]
mod tests;

use std::path::PathBuf;

pub use exclusion::{Exclusion, Reading};
pub use pattern::{Captures, Filter, Pattern};
pub use read::read;
pub use seeds::{Seed, SeedMember, Seeds};

use crate::dex::Access;

/// What a set of files says, with everything that they include.
#[derive(Default, Debug)]
pub struct Rules {
    /// What [`Place::file`] counts.
    pub files: Vec<PathBuf>,
    pub keeps: Vec<Keep>,
    /// One for each `-keepattributes`.
    pub attributes: Vec<Filter>,
    pub dont_shrink: bool,
    /// The first place that says `-dontoptimize`.
    pub dont_optimize: Option<Place>,
    pub dont_obfuscate: bool,
    /// One line for each unknown option that was passed over, with its place.
    pub warnings: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub struct Place {
    pub file: u32,
    pub line: u32,
}

/// One of the six `-keep` options. Those that end in `names` allow shrinking.
#[derive(Debug)]
pub struct Keep {
    pub place: Place,
    /// On one line, and the same however the file is laid out.
    pub text: String,
    /// The file that R8 has copied it from, if this one is R8's `configuration.txt`.
    pub origin: Option<String>,
    pub target: Target,
    pub modifiers: Modifiers,
    /// The `-if` before it.
    pub condition: Option<ClassSpec>,
    pub class: ClassSpec,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Target {
    ClassAndMembers,
    Members,
    /// The class and the members, if it has one for each [`MemberSpec`].
    ClassWithMembers,
}

bitflags::bitflags! {
    /// Named as in the language, in capitals. A `disallow` there takes back its `allow`.
    #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
    pub struct Modifiers: u16 {
        const ALLOWSHRINKING = 1;
        const ALLOWOPTIMIZATION = 1 << 1;
        const ALLOWOBFUSCATION = 1 << 2;
        const ALLOWACCESSMODIFICATION = 1 << 3;
        const ALLOWANNOTATIONREMOVAL = 1 << 4;
        const ALLOWREPACKAGE = 1 << 5;
        const ALLOWPERMITTEDSUBCLASSESREMOVAL = 1 << 6;
        const INCLUDEDESCRIPTORCLASSES = 1 << 7;
        const INCLUDECODE = 1 << 8;
        const ALLOWFINALMODIFICATION = 1 << 9;
        const ALLOWCODEREPLACEMENT = 1 << 10;
    }
}

#[derive(PartialEq, Eq, Hash, Debug)]
pub struct ClassSpec {
    pub annotations: Vec<Pattern>,
    /// With the flags that `interface`, `enum` and `@interface` stand for.
    pub flags: Flags,
    pub names: Filter,
    /// `extends` and `implements` mean the same.
    pub supertype: Option<Supertype>,
    pub members: Vec<MemberSpec>,
}

#[derive(PartialEq, Eq, Hash, Debug)]
pub struct Supertype {
    pub annotations: Vec<Pattern>,
    pub name: Pattern,
}

/// A part that is `None` matches anything.
#[derive(PartialEq, Eq, Hash, Debug)]
pub struct MemberSpec {
    pub annotations: Vec<Pattern>,
    pub flags: Flags,
    pub kind: Option<MemberKind>,
    /// Of a field, or of a method's result.
    pub ty: Option<Pattern>,
    pub name: Option<Pattern>,
    pub parameters: Option<Vec<Parameter>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum MemberKind {
    Field,
    Method,
}

#[derive(PartialEq, Eq, Hash, Debug)]
pub enum Parameter {
    One(Pattern),
    /// `...`
    Any,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, Debug)]
pub struct Flags {
    pub set: Access,
    pub unset: Access,
}

impl Flags {
    /// Of several visibilities, any one will do.
    pub fn matches(self, access: Access) -> bool {
        let visibility = self.set & (Access::PUBLIC | Access::PROTECTED | Access::PRIVATE);
        (visibility.is_empty() || access.intersects(visibility))
            && access.contains(self.set.difference(visibility))
            && !access.intersects(self.unset)
    }
}

impl MemberSpec {
    pub fn matches_parameters<'t>(&self, types: &'t [String], captures: &mut Captures<'t>) -> bool {
        let Some(parameters) = &self.parameters else { return true };
        // After a mismatch the latest `...` takes one more type, which finds every match.
        let (mut parameter, mut ty, mut retry) = (0, 0, None);
        loop {
            match (parameters.get(parameter), types.get(ty)) {
                (None, None) => return true,
                (Some(Parameter::Any), _) => {
                    parameter += 1;
                    retry = Some((parameter, ty + 1));
                }
                (Some(Parameter::One(pattern)), Some(name)) if pattern.matches(name, captures) => {
                    (parameter, ty) = (parameter + 1, ty + 1);
                }
                _ => match retry.filter(|&(_, next)| next <= types.len()) {
                    Some(next) => {
                        (parameter, ty) = next;
                        retry = Some((parameter, ty + 1));
                    }
                    None => return false,
                },
            }
        }
    }
}

/// One line that names the file, the place and the cure.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);
