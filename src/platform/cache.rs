//! Keeps the parsed form of an `api-versions.xml` between runs.
//!
//! A file is named for its format and for the hash of the XML, so it is never stale. It appears by a
//! rename, so builds can share a directory. It starts with a checksum, and is made again if that fails.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use bincode::config;
use sha2::{Digest, Sha256};

use super::levels::{ApiLevels, LevelsError};
use crate::archive::crc32;
use crate::mapping::hash_text;

/// Goes up with each change to the layout or the meaning of [`ApiLevels`].
const FORMAT: u32 = 2;
/// The levels of Android 10 take about 3 MB.
const MAX_BYTES: usize = 256 << 20;

/// A directory that cannot be read or written only costs the time to parse.
pub fn cached_levels(xml: &[u8], directory: Option<&Path>) -> Result<ApiLevels, LevelsError> {
    let Some(directory) = directory else { return ApiLevels::parse(xml) };
    let hash = hash_text(Sha256::new_with_prefix(xml));
    let path = directory.join(format!("api-levels-{FORMAT}-{hash}"));
    if let Some(levels) = read(&path) {
        return Ok(levels);
    }
    let levels = ApiLevels::parse(xml)?;
    if let Err(error) = write(directory, &path, &levels) {
        log::info!("{}: cannot be written: {error}", path.display());
    }
    Ok(levels)
}

fn read(path: &Path) -> Option<ApiLevels> {
    let bytes = fs::read(path).ok()?;
    let (_, body) = bytes.split_first_chunk().filter(|it| *it.0 == crc32(it.1).to_le_bytes())?;
    Some(bincode::decode_from_slice(body, config::standard().with_limit::<MAX_BYTES>()).ok()?.0)
}

fn write(directory: &Path, path: &Path, levels: &ApiLevels) -> io::Result<()> {
    let body = bincode::encode_to_vec(levels, config::standard()).map_err(io::Error::other)?;
    fs::create_dir_all(directory)?;
    let mut file = tempfile::NamedTempFile::new_in(directory)?;
    file.write_all(&[&crc32(&body).to_le_bytes(), &body[..]].concat())?;
    Ok(file.persist(path).map(drop)?)
}
