//! Where a run writes: the checks on those paths, and the writing.

use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::load::OpenInputs;
use super::rewrite::OutputFile;
use super::signing::Signer;
use super::{Error, Options, Report, page};
use crate::archive::{self, Archive, Entry, Staged, Transaction};

pub struct Destination<'o> {
    output: &'o Path,
    options: &'o Options,
    signer: Option<Signer<'o>>,
}

/// How the output archive differs from the input, apart from the new dex files.
#[derive(Default)]
pub struct Edits {
    pub entries: Vec<Entry>,
    pub removed: Vec<String>,
}

impl<'o> Destination<'o> {
    pub fn new(options: &'o Options) -> Result<Destination<'o>, Error> {
        let output = options.output.as_deref().filter(|path| !path.as_os_str().is_empty());
        let output = output.ok_or_else(|| {
            Error::Usage("there is no output. Name an archive or a directory with -o".into())
        })?;
        let is_unknown = |path: &&PathBuf| !ends_in(path, "json") && !ends_in(path, "html");
        if let Some(report) = options.report.iter().find(is_unknown) {
            return Err(usage(report, "a report's name ends in .html or .json. Choose one"));
        }
        if let (Some(path), None) = (&options.metadata_out, &options.metadata_in) {
            return Err(usage(path, "there is no metadata to rewrite. Pass it with --metadata-in"));
        }
        Ok(Destination { output, options, signer: None })
    }

    pub fn is_archive(&self) -> bool {
        archive::is_archive_path(self.output)
    }

    /// Refuses, before any work is done, to write over an input or to a path that cannot work.
    pub fn prepare(&mut self, opened: &OpenInputs) -> Result<(), Error> {
        self.check_paths(opened)?;
        let is_bundle = opened.archive().is_some_and(Archive::is_bundle);
        if is_bundle && !archive::is_bundle_path(self.output) {
            return Err(usage(
                self.output,
                "the input is an app bundle. Name a file ending in .aab",
            ));
        }
        if !is_bundle && archive::is_bundle_path(self.output) {
            return Err(usage(
                self.output,
                "the input is no app bundle. Name an APK or a directory",
            ));
        }
        if self.is_archive() {
            Staged::check_file(self.output)?;
        } else {
            Staged::check_directory(self.output)?;
        }
        self.companions().try_for_each(|(_, _, path)| Staged::check_file(path))?;
        self.signer = Signer::new(self.options, self.output, opened.archive())?;
        Ok(())
    }

    /// Refuses to write over any of these inputs.
    pub fn spare<'p>(&self, inputs: impl Iterator<Item = &'p Path>) -> Result<(), Error> {
        let output = Staged::resolve(self.output);
        for path in inputs {
            let real = Staged::resolve(path);
            // A link is an input as much as the file that it leads to.
            if real == output || is_dex_in(&output, &real) || is_dex_in(&output, path) {
                return Err(usage(path, "is an input, which the output would replace. Change -o"));
            }
            if let Some((flag, what, _)) =
                self.companions().find(|it| Staged::resolve(it.2) == real)
            {
                let problem = format!("is an input, which {what} would replace. Change {flag}");
                return Err(usage(path, &problem));
            }
        }
        Ok(())
    }

    fn check_paths(&self, opened: &OpenInputs) -> Result<(), Error> {
        self.spare(self.options.input_paths().chain(opened.paths()))?;
        let output = Staged::resolve(self.output);
        for (flag, what, path) in self.companions() {
            if path.as_os_str().is_empty() {
                return Err(Error::Usage(format!("{flag} is empty. Name a file")));
            }
            let real = Staged::resolve(path);
            let is_inside = if self.is_archive() {
                real.starts_with(&output)
            } else {
                is_dex_in(&output, &real)
            };
            if is_inside || output.starts_with(&real) {
                let problem = format!("is in the way of {what}. Change -o or {flag}");
                return Err(usage(self.output, &problem));
            }
            let clashes = |&(other_flag, _, other): &(&str, &str, &Path)| {
                let other = Staged::resolve(other);
                other.starts_with(&real) && (other != real || other_flag != flag)
            };
            if let Some((other_flag, other, _)) = self.companions().find(clashes) {
                let problem = format!("is in the way of {other}. Change {flag} or {other_flag}");
                return Err(usage(path, &problem));
            }
        }
        Ok(())
    }

    /// The files that are written along with the output: the flag, a name for messages, the path.
    fn companions(&self) -> impl Iterator<Item = (&'static str, &'static str, &'o Path)> {
        let Options { mapping_out, profile_out, metadata_out, report, .. } = self.options;
        let named =
            |flag, what, paths: &'o [PathBuf]| paths.iter().map(move |it| (flag, what, &**it));
        named("--mapping-out", "the mapping", mapping_out.as_slice())
            .chain(named("--profile-out", "the profile", profile_out.as_slice()))
            .chain(named("--metadata-out", "the metadata", metadata_out.as_slice()))
            .chain(named("--report", "a report", report))
    }

    /// Locks the output and all that is written along with it.
    pub fn begin(&self) -> Result<Transaction, Error> {
        Ok(Transaction::begin(self.output, self.companions().map(|it| it.2))?)
    }

    /// Writes the output next to its place, and signs it or warns that it is not signed.
    pub fn stage(
        &self,
        staged: &Staged,
        source: Option<&Archive>,
        files: Vec<OutputFile<'_>>,
        Edits { mut entries, removed }: Edits,
        report: &mut Report,
    ) -> Result<(), Error> {
        if !self.is_archive() {
            let files: Vec<_> = files.iter().map(|file| &file.bytes).collect();
            return Ok(staged.write_directory(&files)?);
        }
        let Some(source) = source else {
            let files = files.par_iter().with_max_len(1);
            entries
                .par_extend(files.map(|file| Entry::new(&file.slot.name, &file.bytes, None, None)));
            return Ok(archive::write_archive(staged, None, entries, &[])?);
        };
        let is_gone = |name: &&str| files.iter().all(|file| file.slot.name != *name);
        let gone = source.dex_names().into_iter().filter(is_gone);
        let removed: Vec<&str> = gone.chain(removed.iter().map(String::as_str)).collect();
        entries.extend(files.into_iter().filter_map(|file| file.entry));
        archive::write_archive(staged, Some(source), entries, &removed)?;

        if let Some(signer) = &self.signer {
            signer.sign(staged)?;
            report.signed = true;
        } else if source.is_signed() {
            let output = self.output.display();
            let cure = if source.is_apk() {
                format!("Pass --ks, or sign it with `apksigner sign --ks KEYSTORE {output}`")
            } else {
                format!("Sign it with `jarsigner -keystore KEYSTORE {output} ALIAS`")
            };
            report.warn(format!(
                "{output} is not signed: the input's signature no longer holds and was removed. {cure}"
            ));
        }
        Ok(())
    }

    /// Puts what is staged and the reports in place, once all of them have been written.
    pub fn commit(&self, transaction: Transaction, report: &Report) -> Result<(), Error> {
        for path in &self.options.report {
            let mut bytes = match ends_in(path, "html") {
                true => page::render(self.options, report),
                false => serde_json::to_vec_pretty(report).expect("a report has only plain values"),
            };
            bytes.push(b'\n');
            transaction.write(path, &bytes)?;
        }
        Ok(transaction.commit()?)
    }
}

/// Whether an output directory would replace or remove the file.
fn is_dex_in(directory: &Path, path: &Path) -> bool {
    let name = path.file_name().and_then(|name| name.to_str());
    name.and_then(archive::dex_number).is_some()
        && path.parent().is_some_and(|parent| Staged::resolve(&parent.join(".")) == directory)
}

fn ends_in(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|it| it.eq_ignore_ascii_case(extension))
}

fn usage(path: &Path, problem: &str) -> Error {
    Error::Usage(format!("{}: {problem}", path.display()))
}
