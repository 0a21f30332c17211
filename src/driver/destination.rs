//! Where a run writes: the checks on those paths, and the writing.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use super::load::Sources;
use super::{Error, Options, Report};
use crate::archive::{self, Archive, Entry, Staged};

const BASELINE_PROFILE: &str = "assets/dexopt/baseline.prof";

pub struct Destination<'o> {
    output: &'o Path,
    reports: &'o [PathBuf],
}

/// The dex files of a run, in the form that its output takes.
pub enum Payload<'a> {
    Directory(Vec<Cow<'a, [u8]>>),
    /// The entries that are new. The others are the input archive's.
    Archive(Vec<Entry>),
}

impl<'o> Destination<'o> {
    pub fn new(options: &'o Options) -> Result<Destination<'o>, Error> {
        let output = options.output.as_deref().filter(|path| !path.as_os_str().is_empty());
        let output = output.ok_or_else(|| {
            Error::Usage("there is no output. Name an archive or a directory with -o".into())
        })?;
        if archive::is_bundle_path(output) {
            return Err(usage(output, "Dexhone writes no app bundles. Name an APK or a directory"));
        }
        let is_json =
            |path: &Path| path.extension().is_some_and(|it| it.eq_ignore_ascii_case("json"));
        if let Some(report) = options.report.iter().find(|path| !is_json(path)) {
            return Err(usage(report, "a report is JSON. Give it a name that ends in .json"));
        }
        Ok(Destination { output, reports: &options.report })
    }

    pub fn is_archive(&self) -> bool {
        archive::is_archive_path(self.output)
    }

    /// Refuses, before any work is done, to write over an input or to a path that cannot work.
    pub fn check(&self, options: &Options, sources: &Sources) -> Result<(), Error> {
        let output = Staged::resolve(self.output);
        let reports: Vec<PathBuf> = self.reports.iter().map(|path| Staged::resolve(path)).collect();
        let is_dex_of_output = |path: &Path| {
            let name = path.file_name().and_then(|name| name.to_str());
            name.and_then(archive::dex_number).is_some()
                && path
                    .parent()
                    .is_some_and(|parent| Staged::resolve(parent.join(".").as_path()) == output)
        };
        let named = options.inputs.iter().chain(&options.lib).chain(&options.config);
        for path in named.map(PathBuf::as_path).chain(sources.paths()) {
            let real = Staged::resolve(path);
            // A link is an input as much as the file that it leads to.
            if real == output || is_dex_of_output(&real) || is_dex_of_output(path) {
                return Err(usage(path, "is an input, which the output would replace. Change -o"));
            }
            if reports.contains(&real) {
                return Err(usage(
                    path,
                    "is an input, which a report would replace. Change --report",
                ));
            }
        }
        if reports.iter().any(|report| output.starts_with(report)) {
            return Err(usage(self.output, "is in the way of a report. Change -o or --report"));
        }

        if self.is_archive() {
            Staged::check_file(self.output)?;
        } else {
            Staged::check_directory(self.output)?;
        }
        Ok(self.reports.iter().try_for_each(|path| Staged::check_file(path))?)
    }

    /// Writes the output next to its place, and warns of what it loses from `source`.
    pub fn stage(
        &self,
        source: Option<&Archive>,
        payload: Payload<'_>,
        report: &mut Report,
    ) -> Result<Staged, Error> {
        let entries = match payload {
            Payload::Directory(files) => return Ok(Staged::directory(self.output, &files)?),
            Payload::Archive(entries) => entries,
        };
        let has_new_dex = !entries.is_empty();
        let staged = archive::write_archive(self.output, source, entries)?;
        let Some(source) = source else { return Ok(staged) };

        let output = self.output.display();
        let is_apk = source.names().any(|name| name == "AndroidManifest.xml");
        if source.is_signed() {
            let cure = if is_apk {
                format!("It is aligned; sign it with `apksigner sign --ks KEYSTORE {output}`")
            } else {
                format!("Sign it with `jarsigner -keystore KEYSTORE {output} ALIAS`")
            };
            report.warn(format!(
                "{output} is not signed: the input's signature no longer holds and was removed. {cure}"
            ));
        }
        if has_new_dex && source.names().any(|name| name == BASELINE_PROFILE) {
            report.warn(format!(
                "{output}!{BASELINE_PROFILE} is stale: it describes the old dex, so the app may \
                 start more slowly. Compile the profile again, against the new dex"
            ));
        }
        Ok(staged)
    }

    /// Puts the output and the reports in place, once all of them have been written.
    pub fn commit(&self, output: Staged, report: &Report) -> Result<(), Error> {
        let mut json = serde_json::to_vec_pretty(report).expect("a report has only plain values");
        json.push(b'\n');
        let reports = self.reports.iter().map(|path| Staged::file(path, &json));
        let reports = reports.collect::<Result<Vec<_>, _>>()?;
        output.commit()?;
        Ok(reports.into_iter().try_for_each(Staged::commit)?)
    }
}

fn usage(path: &Path, problem: &str) -> Error {
    Error::Usage(format!("{}: {problem}", path.display()))
}
