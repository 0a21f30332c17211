//! The steps of an optimizing run, in order.

use std::time::Instant;

use rayon::prelude::*;

use super::destination::Destination;
use super::load::Sources;
use super::progress::{Hook, Meter};
use super::report::millis;
use super::rewrite::{Original, Rewrite};
use super::{
    Error, Options, Progress, Report, Stage, bodies, guard, mappings, min_api, plan, world,
};
use crate::archive::{self, InputFile, MappedFile, Staged};
use crate::dex::WriteOptions;

/// Optimizes the inputs, and writes the output and the reports.
///
/// On an error, whatever was at the output's path is still there.
pub fn optimize(options: &Options) -> Result<Report, Error> {
    optimize_with_progress(options, |_| {})
}

/// As [`optimize`], and tells `hook` how far it has come. The hook runs on the working threads.
pub fn optimize_with_progress(
    options: &Options,
    hook: impl Fn(Progress) + Sync,
) -> Result<Report, Error> {
    options.thread_pool()?.install(|| run(options, &hook))
}

fn run(options: &Options, hook: Hook<'_>) -> Result<Report, Error> {
    let start = Instant::now();
    plan::check_passes(options)?;
    let destination = Destination::new(options)?;
    Meter::start(hook, Stage::Reading, 1);
    let sources = Sources::open(options)?;
    destination.check(options, &sources)?;
    let source = sources.archive();
    let files = sources.unpack()?;
    let mapping_file = options.mapping_in.as_deref().map(MappedFile::open).transpose()?;
    let mapping_file = mapping_file.as_ref().map(MappedFile::content);
    let mapping = mapping_file.as_ref().map(mappings::read).transpose()?;

    let mut report = Report::default();
    // Measuring the inputs fills the gaps that the serial parts of reading leave.
    let (program, estimates) = rayon::join(
        || files.load(),
        || files.dex.par_iter().map(|file| guard::estimate(&file.bytes)).collect::<Vec<_>>(),
    );
    let mut program = program?;
    report.min_api = min_api::choose(options, source, &files.dex, &program, &mut report)?;
    if source.is_some() {
        warn_of_gap(&files.dex, &mut report);
    }

    let mut plan = plan::Plan::new(options, report.min_api);
    plan.writes_mapping = options.mapping_out.is_some();
    world::close(options, source, mapping.as_ref(), &mut program, &mut report)?;
    let changed = bodies::optimize(&mut program, &plan, hook, &mut report);
    let mut new_mapping = None;
    if let Some(path) = &options.mapping_out {
        let text = mappings::compose(mapping.as_ref(), &mut program, plan.devices, &mut report)?;
        new_mapping = Some(Staged::file(path, &text)?);
    } else {
        report.bytes_left_behind = mappings::bytes_left_behind(&program, plan.devices);
    }

    let originals: Vec<_> = (files.dex.iter().zip(estimates).zip(changed))
        .map(|((file, estimate), changed_methods)| Original { file, estimate, changed_methods })
        .collect();
    let write_options = WriteOptions { share_code: plan.devices.can_share_code_items() };
    let rewrite = Rewrite { options, write_options, source, to_archive: destination.is_archive() };
    let payload = rewrite.run(&program, &originals, hook, &mut report)?;

    // Freeing a large program takes about as long as writing it out.
    let (output, ()) =
        rayon::join(|| destination.stage(source, payload, &mut report), || drop(program));
    report.millis = millis(start.elapsed());
    destination.commit(output?, &report)?;
    new_mapping.map(Staged::commit).transpose()?;
    Ok(report)
}

fn warn_of_gap(entries: &[InputFile<'_>], report: &mut Report) {
    let mut expected = (0..).map(archive::dex_name).zip(entries);
    if let Some((missing, entry)) = expected.find(|(name, entry)| *name != entry.name) {
        let place = &entry.place;
        report.warn(format!("{place}: Android does not load it, because {missing} is missing"));
    }
}
