//! The mapping of a run: reading the input's, and composing the output's.

use super::{Error, Report};
use crate::archive::InputFile;
use crate::codegen::Devices;
use crate::mapping::Mapping;
use crate::program::Program;

pub fn read<'a>(file: &'a InputFile<'_>) -> Result<Mapping<'a>, Error> {
    Mapping::read(&file.place, &file.bytes).map_err(|error| Error::Failed(error.to_string()))
}

/// The mapping from the output to the source. The program's lines become its keys.
pub fn compose(
    _mapping: Option<&Mapping<'_>>,
    _program: &mut Program<'_>,
    _devices: Devices,
    _report: &mut Report,
) -> Result<Vec<u8>, Error> {
    Ok(Vec::new())
}

/// The mapping of an output that has the input's very dex.
pub fn unchanged(file: Option<&InputFile<'_>>) -> Vec<u8> {
    file.map_or(Vec::new(), |file| file.bytes.to_vec())
}

/// About how many bytes writing a mapping would save.
pub fn bytes_left_behind(_program: &Program<'_>, _devices: Devices) -> u64 {
    0
}
