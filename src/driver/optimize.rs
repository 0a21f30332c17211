//! The steps of an optimizing run, in order.

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::time::Instant;

use rayon::prelude::*;

use super::builds::Builds;
use super::bundle::Bundle;
use super::census::Census;
use super::destination::{Destination, Edits};
use super::load::{self, Sources};
use super::plan;
use super::profiles::Profiles;
use super::progress::{Hook, Meter, Observer};
use super::report::millis;
use super::rewrite::Rewrite;
use super::{
    Error, Options, Progress, Report, Stage, bodies, exclusions, guard, mappings, min_api,
    size_budget, slots, world,
};
use crate::archive::{InputFile, MappedFile, Staged};
use crate::dex::{IdView, WriteOptions};
use crate::program::InputFacts;

/// Optimizes the inputs, and writes the output, the mapping, the profile and the reports.
///
/// On an error, whatever was at their paths is still there. Only if the dex is over
/// [`max_dex_size`](Options::max_dex_size) are the reports new.
pub fn optimize(options: &Options) -> Result<Report, Error> {
    optimize_with_progress(options, |_| ControlFlow::Continue(()))
}

/// As [`optimize`], and tells `hook` how far it has come. The hook runs on the working threads.
///
/// Once it returns `Break`, the run writes nothing and ends with [`Error::Cancelled`].
pub fn optimize_with_progress(
    options: &Options,
    hook: impl Fn(Progress) -> ControlFlow<()> + Sync,
) -> Result<Report, Error> {
    options.thread_pool()?.install(|| Observer::watch(&hook, |hook| run(options, hook)))
}

fn run(options: &Options, hook: Hook<'_>) -> Result<Report, Error> {
    let start = Instant::now();
    plan::check_passes(options)?;
    let exclusions = exclusions::parse(options)?;
    let mut destination = Destination::new(options)?;
    Meter::start(hook, Stage::Reading, 1);
    let sources = Sources::open(options)?;
    destination.prepare(&sources)?;
    let keep_rules = world::read_rules(options)?;
    destination.spare(keep_rules.iter().flat_map(|rules| &rules.files).map(PathBuf::as_path))?;
    let source = sources.archive();
    let files = sources.unpack()?;
    let inputs = &files.dex[..];
    let bundle =
        source.filter(|it| it.is_bundle()).map(|it| Bundle::read(it, inputs)).transpose()?;
    let metadata_file = options.metadata_in.as_deref().map(MappedFile::open).transpose()?;
    let builds = Builds::read(metadata_file.iter().map(MappedFile::content).collect(), inputs);
    let mapping_file = options.mapping_in.as_deref().map(MappedFile::open).transpose()?;
    let mapping_file = mappings::input_file(mapping_file.as_ref(), bundle.as_ref())?;
    let mapping = mapping_file.as_ref().map(mappings::read).transpose()?;

    let mut report = Report::default();
    // Measuring the inputs fills the gaps that the serial parts of reading leave.
    let (program, estimates) = rayon::join(
        || files.load(),
        || inputs.par_iter().map(|file| guard::estimate(&file.bytes)).collect(),
    );
    let mut program = program?;
    mappings::check_id(mapping.as_ref(), &program)?;
    report.min_api = min_api::choose(options, source, inputs, &program, &mut report)?;
    log::info!("read {} dex files, for min-api {}", inputs.len(), report.min_api);
    if source.is_some() {
        warn_of_gap(inputs, &mut report);
    }
    let mut plan = plan::plan(options, report.min_api);
    plan.writes_mapping =
        options.mapping_out.is_some() || bundle.as_ref().is_some_and(Bundle::has_mapping);
    if bundle.is_some() && (plan.writes_mapping || !options.keep_rules.is_empty()) {
        load::check_unique_classes(inputs, &program)?;
    }
    let profiles = Profiles::read(options, source, inputs, &mut program, &mut report)?;
    let (old_rules, old_census) = (program.profile_rules(), Census::of(&program));
    program.set_budget(plan.devices.max_type_ids(), input_facts(inputs, &builds, bundle.as_ref()));

    if let Some(rules) = &keep_rules {
        world::close(rules, sources.resources(), mapping.as_ref(), &mut program, &mut report)?;
    }
    exclusions::apply(options, exclusions, mapping.as_ref(), &mut program, &mut report);
    if let Some(mapping) = &mapping {
        mappings::mark_special_frames(mapping, &mut program);
    }
    let changed_methods = bodies::optimize(&mut program, &plan, hook, &mut report);
    let mut new_mapping = None;
    if plan.writes_mapping {
        new_mapping =
            Some(mappings::compose(mapping.as_ref(), &mut program, plan.devices, &mut report)?);
    } else {
        report.bytes_left_behind = mappings::bytes_left_behind(&program, plan.devices);
    }
    let moved_classes = program.fit_files();

    let rewrite = Rewrite {
        options,
        write_options: WriteOptions { share_code: plan.devices.can_share_code_items() },
        source: source.filter(|_| destination.is_archive()),
        inputs,
        estimates,
        changed_methods,
        is_joint: program.is_restructured() || plan.writes_mapping,
    };
    let output = rewrite.run(&program, hook, &mut report)?;
    let rules = if output.fell_back {
        new_mapping = new_mapping.map(|_| mappings::unchanged(mapping_file.as_ref()));
        old_rules
    } else {
        report.moved_classes = moved_classes;
        old_census.count_removed(&program, &mut report.removed);
        program.profile_rules()
    };

    let mut edits = Edits::default();
    let archive_to_update =
        rewrite.source.filter(|_| output.has_new_dex || profiles.has_additions());
    if let Some(archive) = archive_to_update {
        profiles.rewrite(&rules, archive, &output.files, &mut edits)?;
    }
    if archive_to_update.is_some() || options.profile_out.is_some() {
        profiles.warn_of_unread(&mut report);
    }
    if let Some(bundle) = bundle {
        if let Some(mapping) = new_mapping.as_ref().filter(|_| !output.fell_back) {
            bundle.replace_mapping(mapping, &mut edits);
        }
        if output.has_new_dex {
            bundle.describe(&output.files, &mut edits, &mut report);
        }
    }
    let metadata = options
        .metadata_out
        .as_ref()
        .and_then(|path| Some((path, builds.describe(&output.files, &mut report).pop()?)));

    Meter::start(hook, Stage::Saving, 1);
    // Freeing a large program takes about as long as writing it out.
    let (staged, ()) = rayon::join(
        || destination.stage(source, output.files, edits, &mut report),
        || drop(program),
    );
    let mut staged = vec![staged?];
    if let Some((path, mapping)) = options.mapping_out.as_ref().zip(new_mapping) {
        staged.push(Staged::file(path, &mapping)?);
    }
    if let Some(path) = &options.profile_out {
        staged.push(Staged::file(path, profiles.text(&rules).as_bytes())?);
    }
    if let Some((path, (_, bytes))) = metadata {
        staged.push(Staged::file(path, &bytes)?);
    }
    if options.no_times {
        report.passes.iter_mut().for_each(|pass| pass.millis = 0);
    } else {
        report.millis = millis(start.elapsed());
    }
    // Only the reports are written of a build that is too large, to show where its bytes are.
    let verdict = size_budget::check(options, &report);
    staged.retain(|_| verdict.is_ok());
    destination.commit(staged, &report)?;
    verdict.map(|()| report)
}

fn input_facts(
    inputs: &[InputFile<'_>],
    builds: &Builds<'_>,
    bundle: Option<&Bundle<'_>>,
) -> Vec<InputFacts> {
    let facts = |(position, file): (usize, &InputFile<'_>)| InputFacts {
        type_count: IdView::new(&file.bytes).type_count(),
        is_startup: builds.is_startup(position)
            || bundle.is_some_and(|bundle| bundle.builds.is_startup(position)),
    };
    inputs.iter().enumerate().map(facts).collect()
}

fn warn_of_gap(entries: &[InputFile<'_>], report: &mut Report) {
    let mut gaps = entries.iter().enumerate();
    let gap =
        gaps.find_map(|(at, entry)| Some((&entry.place, slots::missing_before(entries, at)?)));
    if let Some((place, missing)) = gap {
        report.warn(format!("{place}: Android does not load it, because {missing} is missing"));
    }
}
