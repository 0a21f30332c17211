//! From paths to a [`Program`].

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::homes::{Home, add_homes};
use super::parts::{Part, Parts};
use crate::archive::{self, Archive, Input, InputFile, Tree};
use crate::dex::{self, Names, Problem, ReadError};
use crate::error::Error;
use crate::options::Options;
use crate::program::{Binary, Library, LibraryError, Program, ProgramError};

const CLASS_FILE_MAGIC: &[u8] = &[0xca, 0xfe, 0xba, 0xbe];

/// The inputs and libraries of a run, mapped.
pub struct OpenInputs {
    pub parts: Parts,
    libraries: Vec<Input>,
    /// The app's other files, with those of the parts that are archives.
    pub resources: Vec<Tree>,
    pub tests: Vec<Tree>,
}

/// The bytes that a [`Program`] borrows.
pub struct Files<'s> {
    /// In the order of `Program::files`.
    pub dex: Vec<InputFile<'s>>,
    /// That of each of `dex`.
    pub homes: Vec<Home>,
    libraries: Vec<Vec<InputFile<'s>>>,
}

impl OpenInputs {
    pub fn open(options: &Options) -> Result<OpenInputs, Error> {
        let parts = Parts::open(options)?;
        let archives = parts.all.iter().filter_map(Part::archive).map(Archive::path);
        let resources = archives.chain(options.resources.iter().map(PathBuf::as_path));
        Ok(OpenInputs {
            resources: Tree::open_all(resources)?,
            tests: Tree::open_all(options.tests.iter().map(PathBuf::as_path))?,
            libraries: options.lib.iter().map(|it| Input::open(it)).collect::<Result<_, _>>()?,
            parts,
        })
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        let inputs = self.parts.all.iter().flat_map(|part| &part.inputs);
        inputs.chain(&self.libraries).flat_map(Input::paths)
    }

    pub fn unpack(&self) -> Result<Files<'_>, Error> {
        let (mut dex, mut homes) = (Vec::new(), Vec::new());
        for (position, part) in self.parts.all.iter().enumerate() {
            let start = dex.len();
            for input in &part.inputs {
                dex.extend(input.program()?);
            }
            add_homes(&mut homes, position, part.archive(), &dex[start..]);
        }
        let libraries = self.libraries.iter().map(unpack_library).collect::<Result<_, _>>()?;
        Ok(Files { dex, homes, libraries })
    }
}

/// Classes for other releases of Java, and module descriptors, never reach a device.
pub fn is_class_file(name: &str) -> bool {
    name.ends_with(".class") && !name.starts_with("META-INF/") && name != "module-info.class"
}

fn unpack_library(library: &Input) -> Result<Vec<InputFile<'_>>, Error> {
    let files = library.files(|name| is_class_file(name) || archive::dex_number(name).is_some())?;
    match library.archive() {
        Some(archive) if files.is_empty() => Err(Error::Failed(format!(
            "{}: holds neither class files nor dex. Pass --lib a jar such as android.jar",
            archive.path().display()
        ))),
        _ => Ok(files),
    }
}

impl Files<'_> {
    pub fn load(&self) -> Result<Program<'_>, Error> {
        let mut names = Names::default();
        let inputs: Vec<_> = self.dex.iter().collect();
        let contents: Vec<_> = self.dex.iter().map(|file| &*file.bytes).collect();
        let dex = dex::read(&mut names, &contents).map_err(|e| bad_dex(&inputs, e))?;
        let library = self.read_library(&mut names)?;
        let modules = self.homes.iter().map(|home| home.module).collect();
        Program::new(names, dex, modules, library).map_err(|error| {
            let ProgramError::DuplicateClass { first, second, .. } = error;
            let (first, second) = (&self.dex[first].place, &self.dex[second].place);
            Error::Failed(format!("{second}: {error}, first in {first}. Leave one of the two out"))
        })
    }

    fn read_library<'s>(&'s self, names: &mut Names<'s>) -> Result<Library, Error> {
        let files: Vec<_> = self.libraries.iter().flatten().collect();
        let binary = |file: &&'s InputFile<'_>| {
            let is_class =
                file.name.ends_with(".class") || file.bytes.starts_with(CLASS_FILE_MAGIC);
            if is_class { Binary::Class(&file.bytes) } else { Binary::Dex(&file.bytes) }
        };
        let binaries: Vec<_> = files.iter().map(binary).collect();
        Library::read(names, &binaries).map_err(|error| match error {
            LibraryError::Class { file, .. } => {
                let place = &files[file].place;
                Error::Failed(format!("{place}: {error}. Build or copy the library again"))
            }
            LibraryError::Dex(error) => bad_dex(&files, error),
        })
    }
}

/// Refuses a class that several features define. Rules and mappings know a class by its name alone.
pub fn check_unique_classes(files: &[InputFile<'_>], program: &Program<'_>) -> Result<(), Error> {
    let mut homes = FxHashMap::default();
    for class in &program.classes {
        let place = &files[class.file].place;
        if let Some(first) = homes.insert(class.ty, place) {
            return Err(Error::Failed(format!(
                "{place}: class {} is also in {first}, which keep rules and mappings cannot tell \
                     apart. Move it to the base, or do without them",
                program.names.show(class.ty)
            )));
        }
    }
    Ok(())
}

pub fn bad_dex(files: &[&InputFile<'_>], error: ReadError) -> Error {
    let cure = match error.problem {
        Problem::NotDex => "Pass what D8 or R8 wrote, or an APK",
        Problem::Version(_) => "Build it with D8 or R8 in one of these",
        Problem::HiddenApi => "Pass it with --lib",
        _ => "Build or copy the file again",
    };
    Error::Failed(format!("{}: {error}. {cure}", files[error.file].place))
}
