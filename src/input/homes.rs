//! The part and the module of each dex file of the input.

use crate::archive::{self, Archive, InputFile};

/// Where an input file belongs.
pub struct Home {
    /// Its index in `Parts::all`.
    pub part: usize,
    pub module: u16,
    /// The first entry that the archive lacks for Android to load this one.
    pub gap: Option<String>,
}

/// Adds those of one part's files. What follows a gap in the numbers is never loaded, so it counts
/// as a module of its own: no class moves there, and no other code comes to depend on it.
pub fn add_homes(
    homes: &mut Vec<Home>,
    part: usize,
    archive: Option<&Archive>,
    files: &[InputFile<'_>],
) {
    let first = homes.iter().map(|home| usize::from(home.module) + 1).max().unwrap_or(0);
    let modules = archive.map(Archive::modules).unwrap_or_default();
    for (position, file) in files.iter().enumerate() {
        let gap = archive.and_then(|_| missing_before(files, position));
        let own = modules.iter().position(|&name| Some(name) == file.name.split('/').next());
        let past_gap = if gap.is_some() { modules.len().max(1) } else { 0 };
        homes.push(Home { part, module: (first + own.unwrap_or(0) + past_gap) as u16, gap });
    }
}

pub fn missing_before(files: &[InputFile<'_>], position: usize) -> Option<String> {
    let directory = archive::split_entry_name(&files[position].name).0;
    let names = files[..=position].iter().map(|file| archive::split_entry_name(&file.name));
    let mut names = names.filter(|name| name.0 == directory).zip((0..).map(archive::dex_name));
    names.find(|(name, expected)| name.1 != expected).map(|(_, name)| format!("{directory}{name}"))
}
