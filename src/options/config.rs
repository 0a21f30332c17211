//! Options as text: the config file, a host's JSON, and the name of a goal.

use std::fs;
use std::path::Path;
use std::str::FromStr;

use serde::Deserialize;
use serde::de::IntoDeserializer;

use super::{Options, Password};
use crate::error::Error;
use crate::spelling;
use crate::transform::Goal;

const MAX_CONFIG_BYTES: u64 = 1 << 20;

impl Options {
    /// Reads options from a TOML file. Its paths are relative to its own directory.
    ///
    /// ```no_run
    /// let options = dexhone::Options::from_file("dexhone.toml".as_ref())?;
    /// dexhone::optimize(&options)?;
    /// # Ok::<(), dexhone::Error>(())
    /// ```
    pub fn from_file(path: &Path) -> Result<Options, Error> {
        let shown = path.display();
        if fs::metadata(path).is_ok_and(|file| !file.is_file() || file.len() > MAX_CONFIG_BYTES) {
            return Err(Error::Failed(format!(
                "{shown}: is not a regular file of at most 1 MiB. Pass a TOML file to --config"
            )));
        }
        let text = fs::read_to_string(path).map_err(|error| {
            Error::Failed(format!(
                "{shown}: cannot be read: {error}. Check the path, and that the file is UTF-8 text"
            ))
        })?;
        let mut options: Options = toml::from_str(&text).map_err(|error| {
            let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or("");
            let line = before.matches('\n').count() + 1;
            Error::Usage(format!("{shown}:{line}: {}", with_suggestion(error.message())))
        })?;

        let directory = path.parent().unwrap_or(Path::new(""));
        let lists = [
            &mut options.inputs,
            &mut options.feature,
            &mut options.lib,
            &mut options.keep_rules,
            &mut options.resources,
            &mut options.tests,
            &mut options.report,
        ];
        let singles = [
            &mut options.output,
            &mut options.build_dir,
            &mut options.features_out,
            &mut options.api_versions,
            &mut options.cache,
            &mut options.seeds,
            &mut options.mapping_in,
            &mut options.mapping_out,
            &mut options.partitioned_mapping_out,
            &mut options.profile_in,
            &mut options.profile_out,
            &mut options.metadata_in,
            &mut options.metadata_out,
            &mut options.owners,
            &mut options.baseline_report,
            &mut options.ks,
            &mut options.apksigner,
        ];
        let passwords = [&mut options.ks_pass, &mut options.key_pass].into_iter();
        let passwords = passwords.filter_map(|password| match password {
            Some(Password::File(path)) => Some(path),
            _ => None,
        });
        for path in
            lists.into_iter().flatten().chain(singles.into_iter().flatten()).chain(passwords)
        {
            // An empty path is a mistake, and must not come to mean the directory.
            if !path.as_os_str().is_empty() {
                *path = directory.join(&path);
            }
        }
        options.config = Some(path.to_owned());
        Ok(options)
    }

    /// Reads the keys of the config file from JSON that a build system has made.
    ///
    /// ```
    /// let options = dexhone::Options::from_json(r#"{"goal": "size", "max-dex-size": "4MB"}"#)?;
    /// assert_eq!(options.max_dex_size, Some(4_000_000));
    /// # Ok::<(), dexhone::Error>(())
    /// ```
    pub fn from_json(text: &str) -> Result<Options, Error> {
        // Errors from a `Value` have no line and column, which would be of text that no user has seen.
        let options = serde_json::from_str(text).and_then(serde_json::from_value);
        options.map_err(|error| Error::Usage(with_suggestion(&error.to_string())))
    }
}

impl FromStr for Goal {
    type Err = Error;

    fn from_str(name: &str) -> Result<Goal, Error> {
        Goal::deserialize(name.into_deserializer()).map_err(|error: serde::de::value::Error| {
            Error::Usage(with_suggestion(&error.to_string()))
        })
    }
}

/// Only serde's message has the names that it knows: "unknown field `a`, expected one of `b`, `c`".
fn with_suggestion(message: &str) -> String {
    let Some((kind, names)) = message.strip_prefix("unknown ").and_then(|it| it.split_once(" `"))
    else {
        return message.to_owned();
    };
    let mut names = names.split('`').step_by(2);
    let (name, known) = (names.next().unwrap_or(""), Vec::from_iter(names));
    let noun = if kind == "field" { "key" } else { "value" };
    let cure = match spelling::nearest(name, known.iter().copied()) {
        Some(nearest) => format!("Did you mean `{nearest}`?"),
        None => format!("Choose from `{}`", known.join("`, `")),
    };
    format!("there is no {noun} `{name}`. {cure}")
}
