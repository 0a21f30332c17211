//! Where a run writes: the checks on those paths, and the writing.

use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::output_file::OutputFile;
use super::signing::Signer;
use crate::archive::{self, Archive, Entry, Staged, Transaction, has_extension};
use crate::error::{Error, usage};
use crate::input::load::OpenInputs;
use crate::input::parts::{Part, Parts};
use crate::options::Options;
use crate::pipeline::selection::passes;
use crate::report::{Report, page};

pub struct Destination<'o> {
    options: &'o Options,
    /// One for each of the app's parts.
    pub targets: Vec<Target<'o>>,
    signer: Option<Signer<'o>>,
}

/// Where one part of the app goes.
pub struct Target<'o> {
    pub(super) path: PathBuf,
    flag: &'static str,
    is_archive: bool,
    /// The part's archive, if the output is an archive too.
    pub source: Option<&'o Archive>,
    /// What the report puts before the names of its dex files.
    pub prefix: String,
}

/// Any output of the run, for the checks on its path.
struct Claim<'p> {
    flag: &'static str,
    what: &'static str,
    path: &'p Path,
    /// Of a directory, only the dex files are replaced.
    is_directory: bool,
}

/// How the base's archive differs from the input, apart from the new dex files.
#[derive(Default)]
pub struct Edits {
    pub entries: Vec<Entry>,
    pub removed: Vec<String>,
}

/// Refuses outputs that cannot work with any input, and returns the app's.
pub fn check_options(options: &Options) -> Result<&Path, Error> {
    let output = options.output.as_deref().filter(|path| !path.as_os_str().is_empty());
    let output = output.ok_or_else(|| {
        Error::Usage("there is no output. Name an archive or a directory with -o".into())
    })?;
    let is_unknown = |path: &&PathBuf| !has_extension(path, "json") && !has_extension(path, "html");
    if let Some(report) = options.report.iter().find(is_unknown) {
        return Err(usage(report, "a report's name ends in .html or .json. Choose one"));
    }
    if let (Some(path), None) = (&options.metadata_out, &options.metadata_in) {
        return Err(usage(path, "there is no metadata to rewrite. Pass it with --metadata-in"));
    }
    let has_features_out = options.features_out.as_ref().is_some_and(|it| it != Path::new(""));
    if let Some(feature) = options.feature.first().filter(|_| !has_features_out) {
        let problem =
            "changes with the base, and has no output. Name a directory with --features-out";
        return Err(usage(feature, problem));
    }
    Ok(output)
}

impl<'o> Destination<'o> {
    /// Refuses, before any work is done, to write over an input or to a path that cannot work.
    pub fn new(
        options: &'o Options,
        output: &Path,
        opened: &'o OpenInputs,
    ) -> Result<Destination<'o>, Error> {
        let parts = &opened.parts;
        let targets = targets(options, output, parts)?;
        let mut destination = Destination { options, targets, signer: None };
        destination.spare(options.input_paths().chain(opened.paths()))?;
        destination.check_overlaps()?;
        match (parts.archive().is_some_and(Archive::is_bundle), archive::is_bundle_path(output)) {
            (true, false) => {
                return Err(usage(
                    output,
                    "the input is an app bundle. Name a file ending in .aab",
                ));
            }
            (false, true) => {
                return Err(usage(
                    output,
                    "the input is no app bundle. Name an APK or a directory",
                ));
            }
            _ => {}
        }
        for Claim { path, is_directory, .. } in destination.claims() {
            if is_directory { Staged::check_directory(path) } else { Staged::check_file(path) }?;
        }
        destination.signer = Signer::new(options, &destination.targets[0].path, parts.archive())?;
        Ok(destination)
    }

    /// Refuses to write over any of these inputs.
    pub fn spare<'p>(&self, inputs: impl Iterator<Item = &'p Path>) -> Result<(), Error> {
        let claims: Vec<_> = self.claims().map(|it| (Staged::resolve(it.path), it)).collect();
        for path in inputs {
            let real = Staged::resolve(path);
            // A link is an input as much as the file that it leads to.
            let replaces = |(output, _): &&(PathBuf, _)| {
                real == *output || is_dex_in(output, &real) || is_dex_in(output, path)
            };
            if let Some((_, Claim { flag, what, .. })) = claims.iter().find(replaces) {
                let problem = format!("is an input, which {what} would replace. Change {flag}");
                return Err(usage(path, &problem));
            }
        }
        Ok(())
    }

    fn check_overlaps(&self) -> Result<(), Error> {
        if let Some(Claim { flag, .. }) = self.claims().find(|it| it.path.as_os_str().is_empty()) {
            return Err(Error::Usage(format!("{flag} is empty. Name a file")));
        }
        let claims: Vec<_> = self.claims().map(|it| (Staged::resolve(it.path), it)).collect();
        for (position, (first_path, first)) in claims.iter().enumerate() {
            for (second_path, second) in &claims[position + 1..] {
                let overlap = if first_path == second_path {
                    first.flag != second.flag
                } else {
                    first.covers(first_path, second_path) || second.covers(second_path, first_path)
                };
                if overlap {
                    let Claim { flag, what, .. } = second;
                    let problem =
                        format!("is in the way of {what}. Change {} or {flag}", first.flag);
                    return Err(usage(first.path, &problem));
                }
            }
        }
        Ok(())
    }

    /// The parts of the app, and then the files that describe it.
    fn claims(&self) -> impl Iterator<Item = Claim<'_>> {
        let options = self.options;
        let parts = self.targets.iter().map(|Target { path, flag, is_archive, .. }| {
            let what = if *flag == "-o" { "the output" } else { "a feature" };
            Claim { flag, what, path, is_directory: !is_archive }
        });
        let companions = [
            ("--mapping-out", "the mapping", options.mapping_out.as_slice()),
            (
                "--partitioned-mapping-out",
                "the mapping",
                options.partitioned_mapping_out.as_slice(),
            ),
            ("--profile-out", "the profile", options.profile_out.as_slice()),
            ("--metadata-out", "the metadata", options.metadata_out.as_slice()),
            ("--report", "a report", &options.report),
        ];
        parts.chain(companions.into_iter().flat_map(|(flag, what, paths)| {
            paths.iter().map(move |path| Claim { flag, what, path, is_directory: false })
        }))
    }

    /// Locks all the outputs.
    pub fn begin(&self) -> Result<Transaction, Error> {
        Ok(Transaction::begin(&self.targets[0].path, self.claims().skip(1).map(|it| it.path))?)
    }

    /// Writes each part next to its place, and signs the APKs or warns that they are not signed.
    pub fn stage(
        &self,
        transaction: &Transaction,
        files: Vec<OutputFile<'_>>,
        edits: Edits,
        report: &mut Report,
    ) -> Result<(), Error> {
        let mut contents: Vec<_> =
            self.targets.iter().map(|_| (Vec::new(), Edits::default())).collect();
        contents[0].1 = edits;
        files.into_iter().for_each(|file| contents[file.slot.part].0.push(file));
        let staged = self.targets.par_iter().zip(contents).map(|(target, (files, edits))| {
            let staged = transaction.output(&target.path);
            target.write(staged, files, edits)?;
            let apk = target.source.filter(|source| source.is_apk());
            self.signer.as_ref().zip(apk).map_or(Ok(()), |(signer, apk)| signer.sign(staged, apk))
        });
        // Collected in two steps, so that the error is the first part's at any thread count.
        staged.collect::<Vec<_>>().into_iter().collect::<Result<(), _>>()?;

        report.signed = self.signer.is_some();
        let Target { path, source, .. } = &self.targets[0];
        if let Some(source) = source.filter(|it| it.is_signed() && !report.signed) {
            let output = path.display();
            let cure = match (source.is_apk(), self.targets.len()) {
                (true, 1) => {
                    format!("Pass --ks, or sign it with `apksigner sign --ks KEYSTORE {output}`")
                }
                (true, _) => "Pass --ks, or sign it and each split with `apksigner sign`".into(),
                (false, _) => format!("Sign it with `jarsigner -keystore KEYSTORE {output} ALIAS`"),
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
            let mut bytes = match has_extension(path, "html") {
                true => page::render(self.options, report, &passes().collect()),
                false => serde_json::to_vec_pretty(report).expect("a report has only plain values"),
            };
            bytes.push(b'\n');
            transaction.write(path, &bytes)?;
        }
        Ok(transaction.commit()?)
    }
}

fn targets<'o>(
    options: &Options,
    output: &Path,
    parts: &'o Parts,
) -> Result<Vec<Target<'o>>, Error> {
    let paths: Vec<_> = if parts.are_splits {
        check_directory_of_splits(output, parts)?;
        parts.all.iter().map(|part| output.join(&part.name)).collect()
    } else {
        [output.to_owned()].into_iter().chain(options.feature_outputs()).collect()
    };
    let target = |(position, (part, path)): (usize, (&'o Part, PathBuf))| {
        let is_named_by_user = position == 0 && !parts.are_splits;
        let is_archive = if is_named_by_user {
            archive::is_archive_path(&path)
        } else {
            part.archive().is_some()
        };
        Target {
            flag: if position == 0 || parts.are_splits { "-o" } else { "--features-out" },
            source: part.archive().filter(|_| is_archive),
            prefix: if is_named_by_user {
                String::new()
            } else {
                format!("{}/", part.name.display())
            },
            path,
            is_archive,
        }
    };
    Ok(parts.all.iter().zip(paths).enumerate().map(target).collect())
}

/// Splits are installed together, so the directory must end up with those of one build alone.
fn check_directory_of_splits(output: &Path, parts: &Parts) -> Result<(), Error> {
    if archive::is_archive_path(output) || output.is_file() {
        return Err(usage(output, "the inputs are split APKs. Name a directory for them"));
    }
    let is_replaced = |apk: &&PathBuf| parts.all.iter().any(|it| apk.ends_with(&it.name));
    match archive::apks_in(output)?.iter().find(|apk| !is_replaced(apk)) {
        Some(apk) => {
            Err(usage(apk, "would lie among splits that it does not fit. Remove it, or change -o"))
        }
        None => Ok(()),
    }
}

impl Target<'_> {
    fn write(
        &self,
        staged: &Staged,
        files: Vec<OutputFile<'_>>,
        Edits { mut entries, removed }: Edits,
    ) -> Result<(), archive::Error> {
        if !self.is_archive {
            let files: Vec<_> = files.iter().map(|file| &file.bytes).collect();
            return staged.write_directory(&files);
        }
        let Some(source) = self.source else {
            let files = files.par_iter().with_max_len(1);
            entries
                .par_extend(files.map(|file| Entry::new(&file.slot.name, &file.bytes, None, None)));
            return archive::write_archive(staged, None, entries, &[]);
        };
        let is_gone = |name: &&str| files.iter().all(|file| file.slot.name != *name);
        let gone = source.dex_names().into_iter().filter(is_gone);
        let removed: Vec<&str> = gone.chain(removed.iter().map(String::as_str)).collect();
        entries.extend(files.into_iter().filter_map(|file| file.entry));
        archive::write_archive(staged, Some(source), entries, &removed)
    }
}

impl Claim<'_> {
    /// Whether writing this output, which resolves to `own`, leaves no room for another.
    fn covers(&self, own: &Path, other: &Path) -> bool {
        if self.is_directory { is_dex_in(own, other) } else { other.starts_with(own) }
    }
}

/// Whether an output directory would replace or remove the file.
fn is_dex_in(directory: &Path, path: &Path) -> bool {
    let name = path.file_name().and_then(|name| name.to_str());
    name.and_then(archive::dex_number).is_some()
        && path.parent().is_some_and(|parent| Staged::resolve(&parent.join(".")) == directory)
}
