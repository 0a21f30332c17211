//! Which devices the output must run on.

use crate::archive::{Archive, InputFile, MappedFile};
use crate::error::Error;
use crate::options::Options;
use crate::platform::{ApiLevels, cached_levels};
use crate::program::Program;
use crate::report::Report;

/// Android 5.0. Dalvik, before it, needs workarounds that the code generator does not have.
const OLDEST: u32 = 21;

/// The option's level, else the markers', else the manifest's, else the oldest that is supported.
pub fn choose(
    options: &Options,
    archive: Option<&Archive>,
    files: &[InputFile<'_>],
    program: &Program<'_>,
    report: &mut Report,
) -> Result<u32, Error> {
    let marked = lowest_marker(program).map(|(level, file)| (level, files[file].place.clone()));
    let declared = match archive {
        Some(archive) => archive.min_sdk_version()?,
        None => None,
    };

    let Some(level) = options.min_api else {
        return match marked.or(declared) {
            Some((level, place)) if level < OLDEST => Err(Error::Failed(format!(
                "{place}: is built for min-api {level}, and Dexhone needs {OLDEST} or more. Raise \
                 the app's minSdk, or pass --min-api {OLDEST} if it will run on nothing older"
            ))),
            found => Ok(found.map_or(OLDEST, |(level, _)| level)),
        };
    };
    if level < OLDEST {
        return Err(Error::Failed(format!(
            "--min-api is {level}, and Dexhone needs {OLDEST} or more. Raise the app's minSdk"
        )));
    }
    // The manifest decides where an app installs. Its dex may well be built for less.
    if let Some((own, place)) = declared.or(marked).filter(|(own, _)| *own < level) {
        report.warn(format!(
            "{place} is built for min-api {own}, but with --min-api {level} the output may fail on \
             devices below API {level}"
        ));
    }
    Ok(level)
}

pub fn read_levels(options: &Options) -> Result<Option<ApiLevels>, Error> {
    let Some(path) = &options.api_versions else { return Ok(None) };
    let levels = cached_levels(&MappedFile::open(path)?.content().bytes, options.cache.as_deref());
    levels.map(Some).map_err(|error| {
        Error::Failed(format!(
            "{}: {error}. Pass the file of an Android SDK platform, or install that again",
            path.display()
        ))
    })
}

/// The lowest level that a marker names, and the first file with it. The desugared library is built
/// apart from the app, often for every device there is, so it counts only if it is all there is.
fn lowest_marker(program: &Program<'_>) -> Option<(u32, usize)> {
    let Program { names, files, .. } = program;
    let has_app = (0..files.len()).any(|file| !is_desugared_library(program, file));
    let files = files.iter().enumerate();
    files
        .filter(|&(file, _)| !has_app || !is_desugared_library(program, file))
        .filter_map(|(position, file)| Some((file.min_api(names)?, position)))
        .min()
}

fn is_desugared_library(program: &Program<'_>, file: usize) -> bool {
    let names = &program.names;
    // It has a few classes in `java.` too, which no app may define.
    program.classes_in(file).iter().all(|class| {
        let descriptor = names.descriptor(class.ty);
        descriptor.starts_with(b"Lj$/") || descriptor.starts_with(b"Ljava/")
    }) || program.files[file]
        .markers
        .iter()
        .any(|&marker| names.string(marker).starts_with(b"~~L8"))
}
