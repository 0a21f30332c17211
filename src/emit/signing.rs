//! Signing an APK with the SDK's `apksigner`.
//!
//! A password goes to it in that process's environment, since every user of a machine can read
//! command lines.

use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, Stdio};

use crate::archive::{self, Archive, Input, MappedFile, Staged};
use crate::error::Error;
use crate::options::Options;

const FIRST_LEVEL_WITH_SPLITS: &str = "21";

/// Has passwords, and so is not `Debug`.
pub struct Signer<'o> {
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

    /// Replaces the staged successor of `source` by a signed APK.
    pub fn sign(&self, apk: &Staged, source: &Archive) -> Result<(), Error> {
        // A split may leave its level to the base, and `apksigner` would then sign for level 1.
        let lacks_level = source.split()?.name.is_some() && source.min_sdk_version()?.is_none();
        apk.transform(|unsigned, signed| {
            let mut command = Command::new(self.program);
            command.arg("sign").arg("--ks").arg(self.keystore);
            command.args(self.alias.iter().flat_map(|alias| ["--ks-key-alias", alias]));
            if lacks_level {
                command.args(["--min-sdk-version", FIRST_LEVEL_WITH_SPLITS]);
            }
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
