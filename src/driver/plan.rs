//! From the options to the passes that run.

use super::{Error, Options};
use crate::codegen::Devices;
use crate::passes::{PIPELINE, Pass};

/// What is done to each method.
pub(super) struct Plan {
    pub devices: Devices,
    pub passes: Vec<&'static Pass>,
    /// Whether a method takes its new code even if that is no smaller.
    pub force: bool,
    /// Whether the IR is verified after every pass.
    pub check: bool,
    /// Whether a mapping is written, which takes the lines out of the dex.
    pub writes_mapping: bool,
}

impl Plan {
    pub fn new(options: &Options, min_api: u32) -> Plan {
        let is_in = |names: &[String], pass: &Pass| names.iter().any(|name| name == pass.name);
        let is_selected = |pass: &&Pass| {
            options.only.as_deref().is_none_or(|only| is_in(only, pass))
                && !is_in(&options.disable, pass)
        };
        Plan {
            devices: Devices::new(min_api),
            passes: PIPELINE.iter().copied().filter(is_selected).collect(),
            force: options.force_codegen,
            check: options.check_passes,
            writes_mapping: false,
        }
    }
}

/// The name and a summary of each pass, in the order in which they first run.
pub fn passes() -> impl Iterator<Item = (&'static str, &'static str)> {
    let is_first =
        |&(place, pass): &(usize, &&Pass)| PIPELINE[..place].iter().all(|it| it.name != pass.name);
    PIPELINE.iter().enumerate().filter(is_first).map(|(_, pass)| (pass.name, pass.summary))
}

/// Refuses a name in `only` or `disable` that no pass has.
pub(super) fn check_passes(options: &Options) -> Result<(), Error> {
    let only = options.only.as_deref().map(|names| if names == ["none"] { &[] } else { names });
    for (flag, names) in [("--only", only.unwrap_or_default()), ("--disable", &options.disable)] {
        if let Some(name) = names.iter().find(|name| passes().all(|(known, _)| known != *name)) {
            let known = passes().map(|(name, _)| name).collect::<Vec<_>>().join(", ");
            return Err(Error::Usage(format!(
                "{flag}: there is no pass `{name}`. The passes are {known}"
            )));
        }
    }
    Ok(())
}
