//! Reading the files that may name an app's classes: its resources, native libraries and tests.

use cranelift_entity::EntityRef;
use rayon::prelude::*;

use super::load::{self, OpenInputs};
use crate::archive::{self, Tree};
use crate::dex::{self, IdKind, Names, StringId};
use crate::error::Error;
use crate::program::{Instrumentation, Resources};

pub fn read(opened: &OpenInputs) -> Result<Resources, Error> {
    let mut resources = Resources::default();
    opened.resources.iter().try_for_each(|tree| read_resources(tree, &mut resources))?;
    opened.tests.iter().try_for_each(|tree| read_tests(tree, &mut resources.tests))?;
    Ok(resources)
}

fn read_tests(tree: &Tree, tests: &mut Instrumentation) -> Result<(), Error> {
    let classes = tree.read_all(load::is_class_file)?;
    let named: Vec<_> = classes.par_iter().map(|it| Instrumentation::named_by(&it.bytes)).collect();
    for (file, named) in classes.iter().zip(named) {
        tests.add_source_names(named.ok_or_else(|| {
            let place = &file.place;
            Error::Failed(format!("{place}: not a valid class file. Build the tests again"))
        })?);
    }

    let files = tree.read_all(|name| name.ends_with(".dex"))?;
    let contents: Vec<_> = files.iter().map(|file| &*file.bytes).collect();
    if files.is_empty() {
        return Ok(());
    }
    let mut names = Names::default();
    dex::read(&mut names, &contents).map_err(|it| load::bad_dex(&Vec::from_iter(&files), it))?;
    let strings = (0..names.count(IdKind::String)).map(StringId::new);
    strings.for_each(|string| tests.add_dex_string(names.string(string)));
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

fn read_resources(tree: &Tree, resources: &mut Resources) -> Result<(), Error> {
    let is_bundle = tree.is_bundle();
    let is_small = |name: &str| kind(name, is_bundle).is_some_and(|it| it != Kind::NativeLibrary);
    for file in tree.read_all(is_small)? {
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
    Ok(tree.stream_all(is_library, |library| resources.add_native_library(library))?)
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
        _ => name.split_once("META-INF/services/").map(|it| Kind::Service(it.1)),
    }
}
