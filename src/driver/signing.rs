//! Signing an APK with the SDK's `apksigner`.
//!
//! A password is named by where it is, never given itself. It goes to `apksigner` in that process's
//! environment, since every user of a machine can read command lines.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::str::FromStr;
use std::{env, fmt};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::{Error, Options};
use crate::archive::{self, Archive, Input, MappedFile, Staged};

/// The file may be a pipe, so its size is not known beforehand.
const MAX_PASSWORD_FILE_BYTES: u64 = 1 << 16;

/// Where a password is: `env:NAME`, or the first line of `file:PATH`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Password {
    Environment(String),
    File(PathBuf),
}

/// Has passwords, and so is not `Debug`.
pub(super) struct Signer<'o> {
    program: &'o Path,
    keystore: &'o Path,
    alias: Option<&'o str>,
    /// The flag of `apksigner`, a variable of its environment, and the password.
    passwords: Vec<(&'static str, &'static str, OsString)>,
}

impl<'o> Signer<'o> {
    /// `None` if there is nothing to sign. Finds what it can before any work is done.
    pub fn new(
        options: &'o Options,
        output: &Path,
        source: Option<&Archive>,
    ) -> Result<Option<Signer<'o>>, Error> {
        let Options { ks_key_alias, ks_pass, key_pass, .. } = options;
        let Some(keystore) = &options.ks else {
            if ks_key_alias.is_some() || ks_pass.is_some() || key_pass.is_some() {
                return Err(Error::Usage("there is no keystore to sign with. Add --ks".into()));
            }
            return Ok(None);
        };
        let refuse = |why: &str| Err(Error::Usage(format!("{}: {why}", output.display())));
        if archive::is_bundle_path(output) {
            return refuse(
                "--ks signs only APKs. Leave it out, and sign the bundle with jarsigner",
            );
        } else if !archive::is_archive_path(output) {
            return refuse("a directory cannot be signed. Name an APK with -o, or leave out --ks");
        } else if !source.is_some_and(Archive::is_apk) {
            return refuse("--ks signs only APKs, and the input has no AndroidManifest.xml");
        } else if ks_pass.is_none() {
            return refuse("the keystore needs a password. Add --ks-pass env:NAME or file:PATH");
        }
        MappedFile::open(keystore)?;
        let mut passwords = Vec::new();
        for (flag, variable, password) in [
            ("--ks-pass", "DEXHONE_KS_PASS", ks_pass),
            ("--key-pass", "DEXHONE_KEY_PASS", key_pass),
        ] {
            if let Some(password) = password {
                passwords.push((flag, variable, password.read(flag)?));
            }
        }
        let program = options.apksigner.as_deref().unwrap_or(Path::new("apksigner"));
        let signer = Signer { program, keystore, alias: ks_key_alias.as_deref(), passwords };
        signer.run(Command::new(program).arg("version"))?;
        Ok(Some(signer))
    }

    /// Replaces a staged APK by a signed one.
    pub fn sign(&self, apk: &Staged) -> Result<(), Error> {
        apk.transform(|unsigned, signed| {
            let mut command = Command::new(self.program);
            command.arg("sign").arg("--ks").arg(self.keystore);
            command.args(self.alias.iter().flat_map(|alias| ["--ks-key-alias", alias]));
            for (flag, variable, password) in &self.passwords {
                command.args([flag, &*format!("env:{variable}")]).env(variable, password);
            }
            self.run(command.arg("--out").arg(signed).arg(unsigned))?;

            let shown = self.program.display();
            let result = Input::open(signed).ok();
            let result = result.as_ref().and_then(Input::archive).filter(|apk| apk.is_signed());
            let fault = match result.map(Archive::misaligned_entry) {
                Some(None) => return Ok(()),
                Some(Some(entry)) => format!("undid the alignment of {entry}"),
                None => "wrote no signed APK".into(),
            };
            Err(Error::Failed(format!(
                "{shown}: {fault}. Pass --apksigner the one of recent build tools"
            )))
        })
    }

    fn run(&self, command: &mut Command) -> Result<(), Error> {
        let shown = self.program.display();
        let result = command.stdin(Stdio::null()).output().map_err(|error| {
            Error::Failed(format!(
                "{shown}: cannot be run: {error}. Name the SDK's with --apksigner, set \
                 ANDROID_HOME, or put it on the PATH"
            ))
        })?;
        if result.status.success() {
            return Ok(());
        }
        // The indented lines are a stack trace.
        let printed = String::from_utf8_lossy(&result.stderr);
        let lines = printed.lines().filter(|line| line.starts_with(|it: char| !it.is_whitespace()));
        Err(Error::Failed(format!(
            "{shown} failed ({}): {}. Check --ks, --ks-key-alias and the passwords",
            result.status,
            lines.take(3).collect::<Vec<_>>().join("; ").trim_end_matches('.')
        )))
    }
}

impl Password {
    pub(super) fn file(&self) -> Option<&PathBuf> {
        if let Password::File(path) = self { Some(path) } else { None }
    }

    /// Errors do not quote the name or path, which may be a password put there by mistake.
    fn read(&self, flag: &str) -> Result<OsString, Error> {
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
