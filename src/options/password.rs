//! Passwords, which options name by where they are and never give themselves.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read};
use std::path::PathBuf;
use std::str::FromStr;
use std::{env, fmt};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::error::Error;

/// The file may be a pipe, so its size is not known beforehand.
const MAX_PASSWORD_FILE_BYTES: u64 = 1 << 16;

/// Where a password is: `env:NAME`, or the first line of `file:PATH`.
///
/// ```
/// let password: dexhone::Password = "env:STORE_PASSWORD".parse()?;
/// assert_eq!(password, dexhone::Password::Environment("STORE_PASSWORD".into()));
/// # Ok::<(), dexhone::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Password {
    /// The name of a variable.
    Environment(String),
    /// A file whose first line it is.
    File(PathBuf),
}

impl Password {
    pub(crate) fn file(&self) -> Option<&PathBuf> {
        if let Password::File(path) = self { Some(path) } else { None }
    }

    /// Errors do not quote the name or path, which may be a password put there by mistake.
    pub(crate) fn read(&self, flag: &str) -> Result<OsString, Error> {
        let failed = |why: &str| Error::Failed(format!("{flag}: {why}"));
        match self {
            Password::Environment(name) => env::var_os(name).ok_or_else(|| {
                failed("its variable is not set. Export the password under that name")
            }),
            Password::File(path) => {
                let read = |file: File| io::read_to_string(file.take(MAX_PASSWORD_FILE_BYTES));
                let text = File::open(path).and_then(read).map_err(|error| {
                    failed(&format!("its file cannot be read: {error}. Check the path"))
                })?;
                let line = text.trim_start_matches('\u{feff}').lines().next();
                line.map(OsString::from)
                    .ok_or_else(|| failed("its file is empty. Put the password on the first line"))
            }
        }
    }
}

impl FromStr for Password {
    type Err = Error;

    fn from_str(text: &str) -> Result<Password, Error> {
        match text.split_once(':').filter(|(_, rest)| !rest.is_empty()) {
            Some(("env", name)) => Ok(Password::Environment(name.into())),
            Some(("file", path)) => Ok(Password::File(path.into())),
            _ => Err(Error::Usage(
                "a password is never given itself. Say where it is: env:NAME or file:PATH".into(),
            )),
        }
    }
}

impl fmt::Display for Password {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Password::Environment(name) => write!(f, "env:{name}"),
            Password::File(path) => write!(f, "file:{}", path.display()),
        }
    }
}

impl Serialize for Password {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Password {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Password, D::Error> {
        // The deserializer's own error would quote a password that is a number.
        String::deserialize(deserializer).unwrap_or_default().parse().map_err(de::Error::custom)
    }
}
