//! From the `exclude` option to what the program holds, with a warning for each that does nothing.

use crate::error::Error;
use crate::mapping::{Class, Entry, Mapping};
use crate::options::Options;
use crate::pipeline::selection;
use crate::pipeline::table::heeds_exclusions;
use crate::program::Program;
use crate::report::Report;
use crate::rules::Exclusion;

/// In the order of the option.
pub fn parse(options: &Options) -> Result<Vec<Exclusion>, Error> {
    let parse = |text: &String| {
        let place = format!("--exclude `{text}`");
        let refuse = |problem: String| Error::Usage(format!("{place}: {problem}"));
        let exclusion: Exclusion = text.parse().map_err(refuse)?;
        if let Some(pass) = &exclusion.pass {
            selection::check_pass_name(&place, pass)?;
            if !heeds_exclusions(pass) {
                return Err(refuse(format!(
                    "{pass} changes no class or method. Disable it instead"
                )));
            }
        }
        Ok(exclusion)
    };
    options.exclude.iter().map(parse).collect()
}

/// `exclusions` are those of [`parse`].
pub fn apply(
    options: &Options,
    exclusions: Vec<Exclusion>,
    mapping: Option<&Mapping>,
    program: &mut Program<'_>,
    report: &mut Report,
) {
    if exclusions.is_empty() {
        return;
    }
    let found = program.find_excluded(&exclusions, mapping);
    for ((text, exclusion), items) in options.exclude.iter().zip(&exclusions).zip(&found) {
        if items.is_empty() {
            // No error, since one list may serve several variants of an app.
            report
                .warn(format!("--exclude `{text}` matches nothing. {}", cure(exclusion, mapping)));
        }
    }
    log::info!("the exclusions match {} definitions", found.iter().map(Vec::len).sum::<usize>());
    program.exclude(exclusions.into_iter().map(|it| it.pass).zip(found));
}

fn cure(exclusion: &Exclusion, mapping: Option<&Mapping>) -> String {
    let spelling = "Check the name, which starts with its package";
    let Some(mapping) = mapping else {
        return format!("{spelling}. If R8 has renamed it, pass --mapping-in");
    };
    match mapping.classes().iter().find_map(|class| host_of_inlined(class, exclusion)) {
        Some(host) => format!("R8 has inlined it, so exclude where its code is, such as `{host}`"),
        None => format!("{spelling}. R8 may also have removed it"),
    }
}

/// A method of the class that has a frame of one which the exclusion names.
fn host_of_inlined(class: &Class, exclusion: &Exclusion) -> Option<String> {
    let is_named = |Entry { source, .. }: &Entry<'_>| {
        let types = source.parameters.map(|_| Vec::from_iter(source.parameter_types()));
        let holder = source.class.unwrap_or(&class.source);
        let mut readings = exclusion.readings.iter().filter(|it| it.names_class(holder));
        types.is_some() && readings.any(|it| it.covers_member(source.name, types.as_deref()))
    };
    let frame = class.entries().iter().find(is_named)?;
    let mut hosts = class.overloads(frame.name.as_bytes());
    let host = hosts.find(|host| host.entries.iter().any(|it| it == frame))?.source;
    let types = Vec::from_iter(host.parameter_types());
    Some(Exclusion::of_member(host.class.unwrap_or(&class.source), host.name, Some(&types)))
}
