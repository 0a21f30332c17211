//! Every option of the language, and what follows it.

use super::{Modifiers, Target};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Syntax {
    Keep(Target, Modifiers),
    If,
    Include,
    BaseDirectory,
    KeepAttributes,
    KeepKotlinMetadata,
    DontShrink,
    DontOptimize,
    DontObfuscate,
    /// The option is for ProGuard or R8 alone.
    Ignored(Arguments),
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Arguments {
    Nothing,
    Number,
    Word,
    OptionalWord,
    OptionalPackage,
    OptionalClassNames,
    OptionalPaths,
    Optimizations,
    ClassPath,
    Class,
    OptionalClass,
    LevelAndOptionalClass,
}

const NAMES: Modifiers = Modifiers::ALLOWSHRINKING;
const ALL: Modifiers = Modifiers::empty();

const OPTIONS: &[(Syntax, &str)] = {
    use {Arguments::*, Syntax::*, Target::*};
    &[
        (Keep(ClassAndMembers, ALL), "keep"),
        (Keep(ClassAndMembers, NAMES), "keepnames"),
        (Keep(Members, ALL), "keepclassmembers"),
        (Keep(Members, NAMES), "keepclassmembernames"),
        (Keep(ClassWithMembers, ALL), "keepclasseswithmembers"),
        (Keep(ClassWithMembers, NAMES), "keepclasseswithmembernames"),
        (If, "if"),
        (Include, "include"),
        (BaseDirectory, "basedirectory"),
        (KeepAttributes, "keepattributes"),
        (KeepKotlinMetadata, "keepkotlinmetadata"),
        (DontShrink, "dontshrink"),
        (DontOptimize, "dontoptimize"),
        (DontObfuscate, "dontobfuscate"),
        (
            Ignored(Nothing),
            "adaptkotlinmetadata addconfigurationdebugging allowaccessmodification \
             allowruntypeandignoreoptimizationpasses android convert_proto_enum_to_string \
             dontpreverify dontprocesskotlinmetadata dontrepackage dontshrinkduringoptimization \
             dontskipnonpubliclibraryclasses dontskipnonpubliclibraryclassmembers \
             dontusemixedcaseclassnames experimentalshrinkunusedprotofields \
             filterlibraryjarswithorginalprogramjars forceprocessing ignorewarnings \
             invokebasemethod keepparameternames mergeinterfacesaggressively microedition \
             optimizeaggressively overloadaggressively shrinkunusedprotofields \
             skipnonpubliclibraryclasses \
             useuniqueclassmembernames verbose",
        ),
        (Ignored(Number), "optimizationpasses"),
        (
            Ignored(Word),
            "applymapping ar_flag classobfuscationdictionary \
             floggerForInjectedClassNameObfuscation floggerInjectedLogSiteObfuscation \
             inlinestaticmethodsthatloadclass inlinesyntheticaccessor keyalias keypassword \
             keystore keystorepassword maximuminlinedcodelength obfuscationdictionary \
             packageobfuscationdictionary protomapping target zipalign",
        ),
        (
            Ignored(OptionalWord),
            "dump laststageoutput printblastradius printconfiguration printmapping printseeds \
             printusage processkotlinnullchecks renamesourcefileattribute runtype",
        ),
        (Ignored(OptionalPackage), "defaultpackage flattenpackagehierarchy repackageclasses"),
        (Ignored(OptionalClassNames), "adaptclassstrings dontnote dontwarn keeppackagenames"),
        (
            Ignored(OptionalPaths),
            "adaptresourcefilecontents adaptresourcefilenames dontcompress keepdirectories \
             keepresourcexmlelements",
        ),
        (Ignored(Optimizations), "optimizations"),
        (Ignored(ClassPath), "injars libraryjars outjars"),
        (
            Ignored(Class),
            "alwaysinline assumemayhavesideeffects assumenoescapingparameters \
             assumenoexternalreturnvalues assumenoexternalsideeffects assumenosideeffects \
             assumevalues checkdiscard checkenumstringsdiscarded checkenumunboxed \
             convertchecknotnull identifiernamestring isclassnamestring trace whyarenotsimple \
             whyareyoukeeping whyareyounotinlining whyareyounotobfuscating",
        ),
        (Ignored(OptionalClass), "checkkotlinmetadatadiscarded"),
        (Ignored(LevelAndOptionalClass), "maximumremovedandroidloglevel"),
    ]
};

fn all() -> impl Iterator<Item = (Syntax, &'static str)> {
    OPTIONS.iter().flat_map(|&(syntax, names)| names.split(' ').map(move |name| (syntax, name)))
}

/// The option that `word` starts with, since R8 needs no space before an argument. Neither has
/// its dash.
pub fn longest_prefix(word: &str) -> Option<(Syntax, &'static str)> {
    all().filter(|it| word.starts_with(it.1)).max_by_key(|it| it.1.len())
}

pub fn is_option(name: &str) -> bool {
    all().any(|it| it.1 == name)
}

/// The option that `name` is most likely a misspelling of.
pub fn nearest(name: &str) -> Option<(Syntax, &'static str)> {
    longest_prefix(crate::spelling::nearest(name, all().map(|(_, known)| known))?)
}

/// Whether passing over this unknown option could lose something that R8 has kept for it.
pub fn may_keep(name: &str, has_class_spec: bool) -> bool {
    let name = name.to_ascii_lowercase();
    let starts = |prefixes: &[&str]| prefixes.iter().any(|it| name.starts_with(it));
    let has = |parts: &[&str]| parts.iter().any(|it| name.contains(it));
    // These tell R8 a fact or ask it for one.
    if starts(&["assume", "check", "print", "why"]) {
        return false;
    }
    has_class_spec
        || has(&["keep", "preserve", "retain"])
        || (starts(&["dont", "never", "no"]) && has(&["shrink", "optimi", "obfuscat"]))
        || nearest(&name).is_some_and(|it| !matches!(it.0, Syntax::Ignored(_)))
}
