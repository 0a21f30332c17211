//! Closing the world: what the rules and the app's other files say must stay.

use super::{Error, Options, Report};
use crate::archive::{self, Archive};
use crate::mapping::Mapping;
use crate::program::{Hold, Item, Program, Resources, Unclosed, When};
use crate::rules::{self, Rules};

/// `None` without keep rules.
pub fn read_rules(options: &Options) -> Result<Option<Rules>, Error> {
    let rules = (!options.keep_rules.is_empty()).then(|| rules::read(&options.keep_rules));
    rules.transpose().map_err(|error| Error::Failed(error.to_string()))
}

pub fn close<'s>(
    rules: &Rules,
    archives: impl Iterator<Item = &'s Archive>,
    mapping: Option<&Mapping<'_>>,
    program: &mut Program<'_>,
    report: &mut Report,
) -> Result<(), Error> {
    let first = rules.files[0].display();
    let mut resources = Resources::default();
    for archive in archives {
        read_resources(archive, &mut resources)?;
    }
    let world = match program.close(rules, mapping, &resources) {
        Ok(world) => world,
        Err(Unclosed::NeedsMapping) => {
            return Err(Error::Failed(format!(
                "{first}: rules use the source's names, but the input is minified. Pass its \
                 mapping with --mapping-in, or add -dontobfuscate if nothing was renamed"
            )));
        }
        Err(Unclosed::TooDeep(class)) => {
            let class = program.names.show(class);
            report.warn(format!("{class} has too many supertypes, so the keep rules are not used"));
            return Ok(());
        }
    };

    let has_root = world.pins().any(|(item, pin)| {
        matches!(item, Item::Class(_))
            && pin.hold.contains(Hold::EXISTENCE)
            && pin.when == When::Always
    });
    if !has_root && !rules.dont_shrink {
        return Err(Error::Failed(format!(
            "{first}: no rule keeps a class of the input, so nothing would be left. Add a -keep \
             rule for each entry point"
        )));
    }
    if rules.dont_optimize.is_some() {
        report.warn("the keep rules say -dontoptimize, so no code is optimized".to_owned());
    }
    if let Some(world) = program.world().filter(|_| log::log_enabled!(log::Level::Trace)) {
        for (item, pin) in world.pins() {
            log::trace!("{} is pinned by {}", item.show(&program.names), world.explain(pin.why));
        }
    }
    Ok(())
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind<'n> {
    Manifest,
    /// XML in either compiled form, or the table of resources.
    Compiled,
    /// With the name of the interface.
    Service(&'n str),
    NativeLibrary,
}

fn read_resources(archive: &Archive, resources: &mut Resources) -> Result<(), Error> {
    let is_bundle = !archive.modules().is_empty();
    let is_small = |name: &str| kind(name, is_bundle).is_some_and(|it| it != Kind::NativeLibrary);
    for file in archive.read_all(is_small)? {
        let kind = kind(&file.name, is_bundle);
        if let Some(Kind::Service(interface)) = kind {
            resources.add_service(interface, &String::from_utf8_lossy(&file.bytes));
            continue;
        }
        let strings = match archive::binary_strings(&file.bytes) {
            Some(strings) => strings,
            None if is_bundle => archive::protobuf_strings(&file.bytes),
            None if kind == Some(Kind::Manifest) => {
                return Err(Error::Failed(format!(
                    "{}: is not Android's binary XML, so the classes that it names are not known. \
                     Build the APK again",
                    file.place
                )));
            }
            // Raw resources and assets, which the platform does not read.
            None => continue,
        };
        strings.iter().for_each(|string| resources.add_string(string));
    }
    let is_library = |name: &str| kind(name, is_bundle) == Some(Kind::NativeLibrary);
    Ok(archive.stream_all(is_library, |library| resources.add_native_library(library))?)
}

/// Resources may have been moved out of `res/` to shorten their paths.
fn kind(mut name: &str, is_bundle: bool) -> Option<Kind<'_>> {
    if is_bundle {
        name = name.split_once('/')?.1;
        name = name.strip_prefix("root/").or(name.strip_prefix("manifest/")).unwrap_or(name);
    }
    match name {
        "AndroidManifest.xml" => Some(Kind::Manifest),
        "resources.arsc" | "resources.pb" => Some(Kind::Compiled),
        _ if name.ends_with(".xml") && !name.starts_with("assets/") => Some(Kind::Compiled),
        _ if name.ends_with(".so") => Some(Kind::NativeLibrary),
        _ => name.strip_prefix("META-INF/services/").map(Kind::Service),
    }
}
