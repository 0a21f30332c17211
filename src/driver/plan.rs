//! From the options to the passes that run.

use super::{Error, Options};

/// The name and a summary of each pass, in the order in which they first run.
pub fn passes() -> impl Iterator<Item = (&'static str, &'static str)> {
    std::iter::empty()
}

/// Refuses a name in `only` or `disable` that no pass has.
pub(super) fn check_passes(options: &Options) -> Result<(), Error> {
    let only = options.only.as_deref().map(|names| if names == ["none"] { &[] } else { names });
    for (flag, names) in [("--only", only.unwrap_or_default()), ("--disable", &options.disable)] {
        if let Some(name) = names.iter().find(|name| passes().all(|(known, _)| known != *name)) {
            return Err(Error::Usage(format!("{flag}: there is no pass `{name}`")));
        }
    }
    Ok(())
}
