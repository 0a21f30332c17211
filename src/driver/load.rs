//! From paths to a [`Program`].

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::{Error, Options, slots};
use crate::archive::{self, Archive, Input, InputFile};
use crate::dex::{self, Class, DexFile, Names, Problem, ReadError};
use crate::program::{Binary, Library, LibraryError, Program, ProgramError};

const CLASS_FILE_MAGIC: &[u8] = &[0xca, 0xfe, 0xba, 0xbe];

/// The inputs and libraries of a run, mapped.
pub struct OpenInputs {
    inputs: Vec<Input>,
    libraries: Vec<Input>,
    resources: Vec<Archive>,
}

/// The bytes that a [`Program`] borrows.
pub struct Files<'s> {
    /// In the order of `Program::files`.
    pub dex: Vec<InputFile<'s>>,
    /// The module of each of `dex`.
    modules: Vec<u16>,
    libraries: Vec<Vec<InputFile<'s>>>,
}

impl OpenInputs {
    pub fn open(options: &Options) -> Result<OpenInputs, Error> {
        if options.inputs.is_empty() {
            return Err(Error::Usage(
                "there is no input. Name an APK, bundle, zip or jar, or dex files and directories"
                    .into(),
            ));
        }
        let open = |paths: &[PathBuf]| -> Result<Vec<_>, _> {
            paths.iter().map(|path| Input::open(path)).collect()
        };
        let inputs = open(&options.inputs)?;
        if let Some(archive) = inputs.iter().find_map(Input::archive).filter(|_| inputs.len() > 1) {
            return Err(Error::Usage(format!(
                "{}: an archive must be the only input. Pass the others with --lib, or in runs of \
                 their own",
                archive.path().display()
            )));
        }
        let resources = options.resources.iter().map(|path| Archive::open(path));
        let resources = resources.collect::<Result<_, _>>()?;
        Ok(OpenInputs { inputs, libraries: open(&options.lib)?, resources })
    }

    /// The input, if it is an archive.
    pub fn archive(&self) -> Option<&Archive> {
        self.inputs[0].archive()
    }

    /// The archives whose other entries may name classes.
    pub fn resources(&self) -> impl Iterator<Item = &Archive> {
        self.archive().into_iter().chain(&self.resources)
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.inputs.iter().chain(&self.libraries).flat_map(Input::paths)
    }

    pub fn unpack(&self) -> Result<Files<'_>, Error> {
        let mut dex = Vec::new();
        for input in &self.inputs {
            dex.extend(input.program()?);
        }
        let libraries = self.libraries.iter().map(unpack_library).collect::<Result<_, _>>()?;
        Ok(Files { modules: slots::modules(self.archive(), &dex), dex, libraries })
    }
}

fn unpack_library(library: &Input) -> Result<Vec<InputFile<'_>>, Error> {
    // Classes for other releases of Java, and module descriptors, never reach a device.
    let is_class = |name: &str| {
        name.ends_with(".class") && !name.starts_with("META-INF/") && name != "module-info.class"
    };
    let files = library.files(|name| is_class(name) || archive::dex_number(name).is_some())?;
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
        let mut dex = dex::read(&mut names, &contents).map_err(|e| bad_dex(&inputs, e))?;
        let library = self.read_library(&mut names)?;
        let repeated = take_repeated_classes(&mut dex, &self.modules);
        let mut program = Program::new(names, dex, library).map_err(|error| {
            let ProgramError::DuplicateClass { first, second, .. } = error;
            let (first, second) = (&self.dex[first].place, &self.dex[second].place);
            Error::Failed(format!("{second}: {error}, first in {first}. Leave one of the two out"))
        })?;
        for (file, &module) in self.modules.iter().enumerate() {
            program.set_module(file, module);
        }
        if !repeated.is_empty() {
            for (file, position, class) in repeated {
                program.files[file].classes.insert(position, class);
            }
            program.refresh();
        }
        Ok(program)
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
    for (file, input) in program.files.iter().zip(files) {
        for class in &file.classes {
            if let Some(first) = homes.insert(class.ty, &input.place) {
                return Err(Error::Failed(format!(
                    "{}: class {} is also in {first}, which keep rules and mappings cannot tell \
                     apart. Move it to the base, or do without them",
                    input.place,
                    program.names.show(class.ty)
                )));
            }
        }
    }
    Ok(())
}

/// Features may each have a class of one name, which linking then takes for unknown. This takes out
/// all but the first, with their places, so that any other duplicate can be refused.
fn take_repeated_classes<'a>(
    files: &mut [DexFile<'a>],
    modules: &[u16],
) -> Vec<(usize, usize, Class<'a>)> {
    let (mut last_modules, mut repeated) = (FxHashMap::default(), Vec::new());
    for (file, &module) in modules.iter().enumerate().filter(|(_, module)| **module != 0) {
        for (position, class) in std::mem::take(&mut files[file].classes).into_iter().enumerate() {
            // The files of a module are neighbours.
            match last_modules.insert(class.ty, module) {
                Some(other) if other != module => repeated.push((file, position, class)),
                _ => files[file].classes.push(class),
            }
        }
    }
    repeated
}

fn bad_dex(files: &[&InputFile<'_>], error: ReadError) -> Error {
    let cure = match error.problem {
        Problem::NotDex => "Pass what D8 or R8 wrote, or an APK",
        Problem::Version(_) => "Build it with D8 or R8 in one of these",
        Problem::HiddenApi => "Pass it with --lib",
        _ => "Build or copy the file again",
    };
    Error::Failed(format!("{}: {error}. {cure}", files[error.file].place))
}
