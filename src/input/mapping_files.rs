//! Finding the mapping of some dex among the files on disk, by the id that both carry.

use std::fs;
use std::path::{Path, PathBuf};

use super::load::OpenInputs;
use crate::archive::{self, MappedFile, Staged};
use crate::error::Error;
use crate::options::Options;
use crate::program::Program;

const ID_PROPERTY: &[u8] = b"pg_map_id:";
/// The header of a mapping is a few hundred bytes.
const MAX_HEADER_BYTES: usize = 1 << 16;

/// A mapping in a build folder of the Android Gradle Plugin.
pub struct VariantMapping {
    pub variant: String,
    pub path: PathBuf,
    pub id: String,
}

/// The ids that R8 has left in the input's dex.
pub fn ids_of_input(options: &Options) -> Result<Vec<String>, Error> {
    let (inputs, feature) = (options.inputs.clone(), options.feature.clone());
    let opened = OpenInputs::open(&Options { inputs, feature, ..Options::default() })?;
    let files = opened.unpack()?;
    Ok(ids_in(&files.load()?))
}

pub fn ids_in(program: &Program<'_>) -> Vec<String> {
    program.files.iter().flat_map(|file| file.map_ids(&program.names)).collect()
}

/// A mapping with one of these ids: where Dexhone writes it, in the app's folder, or in its build folder.
pub fn near(app: &Path, ids: &[String]) -> Option<PathBuf> {
    let in_folder = ["mapping.txt", "mapping.prt"].map(|name| app.with_file_name(name));
    let built = build_dirs_near(app).flat_map(|folder| in_build_dir(&folder)).map(|it| it.path);
    let mut all = [beside(app, "mapping.txt")].into_iter().chain(in_folder).chain(built);
    all.find(|path| id_of(path).is_some_and(|id| ids.contains(&id)))
}

/// Reads only the header of a `mapping.txt` or `mapping.prt`. `None` if it is neither, or has no id.
fn id_of(path: &Path) -> Option<String> {
    let file = MappedFile::open(path).ok()?;
    let Some(partitions) = file.archive().ok()? else {
        let text = file.content().bytes;
        return id_in(&text[..text.len().min(MAX_HEADER_BYTES)]);
    };
    id_in(&partitions.read_all(|name| name == "METADATA").ok()?.first()?.bytes)
}

fn id_in(header: &[u8]) -> Option<String> {
    let start = memchr::memmem::find(header, ID_PROPERTY)? + ID_PROPERTY.len();
    let id = header[start..].trim_ascii_start().split(|byte| !byte.is_ascii_graphic()).next()?;
    Some(String::from_utf8_lossy(id).into_owned())
}

/// The final mappings come first, and then those that a plugin has transformed into them.
pub fn in_build_dir(build: &Path) -> Vec<VariantMapping> {
    let finals = children(&build.join("outputs/mapping")).into_iter().map(|it| (it.clone(), it));
    let variants = children(&build.join("intermediates/mapping")).into_iter();
    let of_tasks = variants
        .flat_map(|variant| children(&variant).into_iter().map(move |it| (variant.clone(), it)));
    let mut found = Vec::new();
    for (variant, folder) in finals.chain(of_tasks) {
        let variant = variant.file_name().unwrap_or_default().to_string_lossy();
        for path in ["mapping.txt", "mapping.prt"].map(|name| folder.join(name)) {
            let id = id_of(&path);
            found.extend(id.map(|id| VariantMapping { variant: variant.to_string(), path, id }));
        }
    }
    found
}

/// The folders that may be the input's build folder: those above it, and where Android Studio and
/// Gradle leave one in relation to a signed app and to the project.
pub fn build_dirs_near(input: &Path) -> impl Iterator<Item = PathBuf> {
    let above = input.ancestors().skip(1);
    let candidates = above.flat_map(|it| [it.to_owned(), it.join("build"), it.join("app/build")]);
    candidates.filter(|it| it.join("outputs/mapping").is_dir())
}

/// A file that goes with an app: `out-mapping.txt` for `out.apk`, or for the directory `out`.
pub fn beside(app: &Path, name: &str) -> PathBuf {
    let app = if app.file_name().is_some() { app.to_owned() } else { Staged::resolve(app) };
    let stem = if archive::is_archive_path(&app) { app.file_stem() } else { app.file_name() };
    let mut own = stem.unwrap_or_default().to_owned();
    own.push(format!("-{name}"));
    app.with_file_name(own)
}

/// Sorted. A folder that is missing has none.
pub fn children(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}
