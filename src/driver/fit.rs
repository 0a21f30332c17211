//! Whether the rules and seeds tell of all that reaches into the input. Each doubt is a message that
//! names the file and the cure, and keeps the world open.

use crate::archive::BuildMetadata;
use crate::dex::R8Mode;
use crate::emit::builds::Builds;
use crate::emit::mappings::Sources;
use crate::evidence;
use crate::input::parts::Parts;
use crate::mapping::Class;
use crate::program::{Definitions, KeepInputs, Program};

/// What can be told before the rules are matched.
pub fn doubt_of_build(
    program: &Program<'_>,
    KeepInputs { rules, seeds, mapping, .. }: KeepInputs<'_>,
    builds: &[&Builds<'_>],
    parts: &Parts,
) -> Option<String> {
    let first = rules.files[0].display();
    let says = |test: fn(&BuildMetadata) -> bool| builds.iter().find_map(|it| it.find(test));
    if let Some(place) = rules.dont_optimize {
        return Some(format!(
            "{}:{}: -dontoptimize. Remove it to save more; if it comes from proguard-android.txt, \
             use proguard-android-optimize.txt",
            rules.files[place.file as usize].display(),
            place.line
        ));
    }
    if program.r8_mode() == Some(R8Mode::Partial) || says(BuildMetadata::is_partial).is_some() {
        return Some(format!(
            "{first}: R8 applied these rules only to some packages. Let it optimize all of them \
             to save more"
        ));
    }
    if let Some(place) = says(BuildMetadata::lacks_optimization) {
        return Some(format!(
            "{place}: R8 ran with -dontoptimize, which the rules do not say. Pass the \
             configuration.txt of the same build"
        ));
    }
    if let Some(place) = says(BuildMetadata::has_keep_annotations).filter(|_| seeds.is_none()) {
        return Some(format!(
            "{place}: the app has keep annotations, which no rule shows. Pass R8's seeds.txt \
             with --seeds"
        ));
    }
    if let Some((apk, split)) = parts.archive().zip(parts.missing_split()) {
        return Some(format!(
            "{}: is one module of an app with features, and the code of `{split}` may use it. Pass \
             all of the app's split APKs, or optimize the bundle",
            apk.path().display()
        ));
    }
    let (mapping, definitions) = (mapping?, Definitions::new(program));
    // R8 also lists removed classes, for the names of their source files. L8 compiles the
    // desugared library apart.
    let is_missing = |class: &&Class| {
        !class.entries().is_empty()
            && !["j$.", "java.", "R8$$REMOVED$$"].iter().any(|it| class.name.starts_with(it))
            && definitions.class_named(&class.name).is_none()
    };
    let mut missing = mapping.classes().iter().filter(is_missing);
    let example = &missing.next()?.source;
    Some(format!(
        "{}: has {} classes that the input lacks, such as {example}. Pass all of the app, with \
         its features",
        mapping.place,
        missing.count() + 1
    ))
}

/// What can be told once all pins but those of the leftovers are known.
pub fn doubt_of_rules(
    program: &Program<'_>,
    KeepInputs { rules, seeds, mapping, .. }: KeepInputs<'_>,
) -> Option<String> {
    let unexplained = evidence::unexplained(program);
    let example = Sources { mapping, program }.name(*unexplained.first()?);
    let count = unexplained.len();
    Some(match seeds {
        Some(seeds) => format!(
            "{}: lacks {count} items that R8 has kept, such as {example}. Pass the seeds.txt of \
             the same build",
            seeds.file.display()
        ),
        None => format!(
            "{}: no rule keeps {count} items that R8 has kept, such as {example}. Pass the \
             configuration.txt and seeds.txt of the same build",
            rules.files[0].display()
        ),
    })
}
