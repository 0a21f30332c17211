//! From the options to the passes that run.

use rustc_hash::FxHashSet;

use super::table;
use crate::error::Error;
use crate::options::Options;
use crate::spelling;
use crate::transform::Plan;

pub fn plan(options: &Options, min_api: u32) -> Plan {
    Plan {
        goal: options.goal,
        force: options.force_codegen,
        check: options.check_passes,
        ..table::plan(min_api, |pass| is_selected(options, pass))
    }
}

pub fn is_selected(options: &Options, pass: &str) -> bool {
    let is_in = |names: &[String]| names.iter().any(|name| name == pass);
    options.only.as_deref().is_none_or(is_in) && !is_in(&options.disable)
}

/// The name and a summary of each pass, in the order in which they first run.
///
/// ```
/// assert!(dexhone::passes().any(|(name, _summary)| name == "inline"));
/// ```
pub fn passes() -> impl Iterator<Item = (&'static str, &'static str)> {
    let mut seen = FxHashSet::default();
    table::steps().filter(move |it| seen.insert(it.name())).map(|it| (it.name(), it.summary()))
}

/// Refuses a name in `only` or `disable` that no pass has.
pub fn check_pass_names(options: &Options) -> Result<(), Error> {
    let only = options.only.as_deref().map(|names| if names == ["none"] { &[] } else { names });
    for (flag, names) in [("--only", only.unwrap_or_default()), ("--disable", &options.disable)] {
        names.iter().try_for_each(|name| check_pass_name(flag, name))?;
    }
    Ok(())
}

/// `place` says where the user has written the name.
pub fn check_pass_name(place: &str, name: &str) -> Result<(), Error> {
    let known: Vec<&str> = passes().map(|(name, _)| name).collect();
    let cure = match spelling::nearest(name, known.iter().copied()) {
        Some(nearest) if nearest == name => return Ok(()),
        Some(nearest) => format!("Did you mean `{nearest}`?"),
        None => format!("The passes are {}", known.join(", ")),
    };
    Err(Error::Usage(format!("{place}: there is no pass `{name}`. {cure}")))
}
