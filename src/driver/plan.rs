//! From the options to the passes that run.

use super::{Error, Options};
use crate::passes::{PIPELINE, Plan, Step};

pub(super) fn plan(options: &Options, min_api: u32) -> Plan {
    let is_in = |names: &[String], pass: &str| names.iter().any(|name| name == pass);
    let is_selected = |pass: &str| {
        options.only.as_deref().is_none_or(|only| is_in(only, pass))
            && !is_in(&options.disable, pass)
    };
    Plan {
        goal: options.goal,
        force: options.force_codegen,
        check: options.check_passes,
        ..Plan::new(min_api, is_selected)
    }
}

/// The name and a summary of each pass, in the order in which they first run.
pub fn passes() -> impl Iterator<Item = (&'static str, &'static str)> {
    let is_first = |&(place, step): &(usize, &Step)| {
        PIPELINE[..place].iter().all(|it| it.name() != step.name())
    };
    PIPELINE.iter().enumerate().filter(is_first).map(|(_, step)| (step.name(), step.summary()))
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
