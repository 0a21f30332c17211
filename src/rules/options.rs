//! Every option of the language, and what follows it.

use super::{Modifiers, Target};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Syntax {
    Keep(Target, Modifiers),
    If,
    Include,
    BaseDirectory,
    KeepAttributes,
    DontShrink,
    DontOptimize,
    DontObfuscate,
    ShrinkProtoFields,
    /// The option is for ProGuard or R8 alone.
    Ignored(Arguments),
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Arguments {
    Nothing,
    Word,
    OptionalWord,
    OptionalList,
    ClassPath,
    Class,
    NumberAndOptionalClass,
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
        (DontShrink, "dontshrink"),
        (DontOptimize, "dontoptimize"),
        (DontObfuscate, "dontobfuscate"),
        (ShrinkProtoFields, "shrinkunusedprotofields"),
        (
            Ignored(Nothing),
            "addconfigurationdebugging allowaccessmodification android dontpreverify \
             dontprocesskotlinmetadata dontrepackage dontskipnonpubliclibraryclasses \
             dontskipnonpubliclibraryclassmembers dontusemixedcaseclassnames \
             forceprocessing ignorewarnings keepkotlinmetadata keepparameternames \
             mergeinterfacesaggressively microedition optimizeaggressively overloadaggressively \
             skipnonpubliclibraryclasses useuniqueclassmembernames verbose",
        ),
        (
            Ignored(Word),
            "applymapping classobfuscationdictionary keyalias keypassword keystore \
             keystorepassword obfuscationdictionary optimizationpasses \
             packageobfuscationdictionary protomapping target zipalign",
        ),
        (
            Ignored(OptionalWord),
            "defaultpackage dump flattenpackagehierarchy printblastradius printconfiguration \
             printmapping printseeds printusage renamesourcefileattribute repackageclasses \
             processkotlinnullchecks",
        ),
        (
            Ignored(OptionalList),
            "adaptclassstrings adaptresourcefilecontents adaptresourcefilenames dontcompress \
             dontnote dontwarn keepdirectories keeppackagenames keepresourcexmlelements \
             optimizations",
        ),
        (Ignored(ClassPath), "injars libraryjars outjars"),
        (
            Ignored(Class),
            "alwaysinline assumemayhavesideeffects assumenoescapingparameters \
             assumenoexternalreturnvalues assumenoexternalsideeffects assumenosideeffects \
             assumevalues checkdiscard checkenumunboxed convertchecknotnull identifiernamestring \
             isclassnamestring whyareyoukeeping whyareyounotinlining whyareyounotobfuscating",
        ),
        (Ignored(NumberAndOptionalClass), "maximumremovedandroidloglevel"),
    ]
};

fn all() -> impl Iterator<Item = (Syntax, &'static str)> {
    OPTIONS.iter().flat_map(|&(syntax, names)| names.split(' ').map(move |name| (syntax, name)))
}

/// `name` is without its dash.
pub fn syntax(name: &str) -> Option<Syntax> {
    all().find(|it| it.1 == name).map(|it| it.0)
}

pub fn is_option(name: &str) -> bool {
    syntax(name).is_some()
}

/// The option that `name` is most likely a misspelling of.
pub fn nearest(name: &str) -> Option<&'static str> {
    crate::spelling::nearest(name, all().map(|(_, known)| known))
}
