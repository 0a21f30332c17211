//! Reads, runs and checks the files that a build has made.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use sha2::{Digest, Sha256};

use crate::{Result, tools};

pub fn entry(archive: &Path, name: &str) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    zip::ZipArchive::new(File::open(archive)?)?.by_name(name)?.read_to_end(&mut bytes)?;
    Ok(bytes)
}

pub fn dex(archive: &Path) -> Result<Vec<u8>> {
    entry(archive, "classes.dex")
}

pub fn contains(bytes: &[u8], text: &str) -> bool {
    bytes.windows(text.len()).any(|window| window == text.as_bytes())
}

pub fn size(file: &Path) -> io::Result<u64> {
    Ok(file.metadata()?.len())
}

/// What a main class prints on ART, which must also accept every class of the archive.
pub fn run_on_art(archive: &Path, class_and_arguments: &str) -> Result<String> {
    let verifier = tools::art("bin/art-verify")?;
    tools::run(tools::command(verifier).arg("--android").arg(archive))?;
    let api = tools::art("framework/android-api.jar")?;
    let mut command = tools::command(tools::art("bin/dalvikvm")?);
    command.arg("-cp").arg(std::env::join_paths([archive, &api])?);
    tools::run(command.args(class_and_arguments.split(' ')))
}

/// The dex has its mapping's id in R8's marker.
pub fn assert_mapping_fits(mapping: &[u8], dex: &[u8]) -> Result {
    let id = str::from_utf8(mapping)?.lines().find_map(|line| line.strip_prefix("# pg_map_id: "));
    let marker = format!("\"pg-map-id\":\"{}\"", id.ok_or("the mapping has no id")?);
    assert!(contains(dex, &marker), "the dex lacks {marker}");
    Ok(())
}

pub fn assert_metadata_fits(metadata: &[u8], dex: &[u8]) -> Result {
    let metadata: serde_json::Value = serde_json::from_slice(metadata)?;
    let checksum: String = Sha256::digest(dex).iter().map(|byte| format!("{byte:02x}")).collect();
    assert_eq!(metadata["dexFiles"][0]["checksum"], checksum);
    Ok(())
}
