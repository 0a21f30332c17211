//! Closing the world: what the rules and the app's other files say must stay.

use super::{Error, Options, Report};
use crate::archive::Archive;
use crate::mapping::Mapping;
use crate::program::Program;

pub fn close(
    _options: &Options,
    _source: Option<&Archive>,
    _mapping: Option<&Mapping<'_>>,
    _program: &mut Program<'_>,
    _report: &mut Report,
) -> Result<(), Error> {
    Ok(())
}
