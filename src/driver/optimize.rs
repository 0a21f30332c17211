//! The steps of an optimizing run, in order.

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::time::Instant;

use super::setup::{Setup, with_setup};
use super::world;
use crate::archive::Transaction;
use crate::audit::Audit;
use crate::dex::WriteOptions;
use crate::emit::destination::{self, Destination, Edits};
use crate::emit::dex_files::Rewrite;
use crate::emit::mappings::{NewMapping, Sources};
use crate::emit::{crash_reporters, mappings, measure};
use crate::error::Error;
use crate::input::load::OpenInputs;
use crate::input::owners::Owners;
use crate::options::Options;
use crate::pipeline::observer::PassObserver;
use crate::pipeline::progress::{Hook, Meter, Progress, ProgressHook, Stage};
use crate::pipeline::recovery::{self, Revise};
use crate::pipeline::{self, selection};
use crate::report::counts::Counts;
use crate::report::size_budget::Budget;
use crate::report::{Report, millis};
use crate::rules::Rules;

/// Optimizes the inputs, and writes the output, the mapping, the profile and the reports.
///
/// On an error, whatever was at their paths is still there. Only if the output is over a budget,
/// such as [`max_dex_size`](Options::max_dex_size), are the reports new. The files change together, and
/// a run waits while another writes any of them. See also [`abandon_outputs`](crate::abandon_outputs).
///
/// ```no_run
/// let mut options = dexhone::Options::default();
/// options.inputs = vec!["samples/hello.dex".into()];
/// options.output = Some("target/hello".into());
/// let bytes = dexhone::optimize(&options)?.bytes;
/// println!("saved {} bytes", bytes.before.raw - bytes.after.raw);
/// # Ok::<(), dexhone::Error>(())
/// ```
pub fn optimize(options: &Options) -> Result<Report, Error> {
    optimize_with_progress(options, |_| ControlFlow::Continue(()))
}

/// As [`optimize`], and tells `hook` how far it has come. The hook runs on the working threads.
///
/// Once it returns `Break`, the run writes nothing and ends with [`Error::Cancelled`].
///
/// ```no_run
/// use std::ops::ControlFlow;
///
/// let options = dexhone::Options::from_file("dexhone.toml".as_ref())?;
/// dexhone::optimize_with_progress(&options, |progress| {
///     eprintln!("{:?}: {} of {}", progress.stage, progress.done, progress.total);
///     ControlFlow::Continue(())
/// })?;
/// # Ok::<(), dexhone::Error>(())
/// ```
pub fn optimize_with_progress(
    options: &Options,
    hook: impl Fn(Progress) -> ControlFlow<()> + Sync,
) -> Result<Report, Error> {
    let options = &options.clone().with_build_files(None)?;
    let work = |hook: Hook<'_>| recovery::retry(|revise| run(options, hook, revise));
    options.thread_pool()?.install(|| ProgressHook::watch(&hook, work))
}

pub(super) fn run(options: &Options, hook: Hook<'_>, revise: Revise<'_>) -> Result<Report, Error> {
    let start = Instant::now();
    selection::check_pass_names(options)?;
    let output = destination::check_options(options)?;
    let budget = Budget::read(options)?;
    Meter::start(hook, Stage::Reading, 1);
    let opened = OpenInputs::open(options)?;
    let destination = Destination::new(options, output, &opened)?;
    let keep_rules = world::read_rules(options)?;
    destination.spare(keep_rules.iter().flat_map(|rules| &rules.files).map(PathBuf::as_path))?;
    destination.spare(world::seeds_path(options).as_deref().into_iter())?;
    let (opened, keep_rules) = (&opened, keep_rules.as_ref());
    let (transaction, mut report) = with_setup(options, opened, keep_rules, |mut setup| {
        revise(&mut setup.plan, &mut setup.report);
        stage(options, hook, &destination, keep_rules, &budget, setup)
    })?;
    if options.no_times {
        report.forget_times();
    } else {
        report.millis = millis(start.elapsed());
    }
    // Only the reports are written of a build that is too large, to show where its bytes are.
    let verdict = budget.check(&report);
    if verdict.is_err() {
        transaction.clear()?;
    }
    destination.commit(transaction, &report)?;
    verdict.map(|()| report)
}

/// Runs the passes, and writes all but the reports next to its place.
fn stage(
    options: &Options,
    hook: Hook<'_>,
    destination: &Destination<'_>,
    keep_rules: Option<&Rules>,
    budget: &Budget<'_>,
    setup: Setup<'_>,
) -> Result<(Transaction, Report), Error> {
    let Setup { inputs, estimates, bundle, builds, mapping_file, mapping, profiles, .. } = setup;
    let Setup { homes, mut program, plan, mut report, .. } = setup;
    let (old_rules, old_counts) = (program.profile_rules(), Counts::of(&program));
    let owners = (!options.report.is_empty()).then(|| Owners::read(options)).transpose()?;
    let mut audit =
        owners.map(|it| Audit::new(Sources { mapping, program: &program }, &plan, keep_rules, it));
    let observer = audit.as_mut().map(|audit| audit as &mut dyn PassObserver);
    let changed_methods = pipeline::run(&mut program, &plan, hook, observer, &mut report);
    if let Some(audit) = &mut audit {
        audit.attribute(Sources { mapping, program: &program });
    }
    let (transaction, mut new_mapping) = (destination.begin()?, None);
    if plan.writes_mapping {
        let compose =
            |out| mappings::compose(mapping, &mut program, plan.devices, out, &mut report);
        new_mapping = Some(NewMapping::write(options, &transaction, compose)?);
    } else {
        report.bytes_left_behind = mappings::bytes_left_behind(&program, plan.devices);
    }
    let moved_classes = program.fit_files();

    let rewrite = Rewrite {
        options,
        write_options: WriteOptions { share_code: plan.devices.can_share_code_items() },
        targets: &destination.targets,
        inputs,
        homes,
        estimates,
        changed_methods,
        is_joint: program.is_restructured() || plan.writes_mapping,
    };
    let sources = Sources { mapping, program: &program };
    let (output, audit) = rayon::join(
        || rewrite.run(&program, hook, &mut report),
        || audit.map(|mut audit| (audit.weigh_output(sources), audit)),
    );
    let output = output?;
    if budget.needs_download_size() {
        measure::deflate_exactly(inputs, &output.files, &mut report);
    }
    if let Some((weighed, audit)) = audit {
        audit.finish(weighed, sources, inputs, &output, &mut report);
    }
    let rules = if output.fell_back {
        new_mapping.iter().try_for_each(|it| it.revert(mapping_file))?;
        old_rules
    } else {
        report.moved_classes = moved_classes;
        old_counts.count_removed(&program, &mut report.removed);
        program.profile_rules()
    };

    let mut edits = Edits::default();
    let base = destination.targets[0].source;
    let archive_to_update = base.filter(|_| output.has_new_dex || profiles.has_additions());
    if let Some(archive) = archive_to_update {
        profiles.rewrite(&rules, archive, &output.files, &mut edits)?;
    }
    if archive_to_update.is_some() || options.profile_out.is_some() {
        profiles.warn_of_unread(&mut report);
    }
    if let Some(bundle) = bundle {
        if let Some(mapping) = new_mapping.as_ref().filter(|_| !output.fell_back) {
            bundle.replace_mapping(mapping, &mut edits)?;
        }
        if output.has_new_dex {
            bundle.describe(&output.files, &mut edits, &mut report);
        }
    }
    if let Some(base) = base.filter(|_| new_mapping.is_some() && !output.fell_back) {
        crash_reporters::warn_of_ids(base, &mut report)?;
    }
    let metadata = options
        .metadata_out
        .as_ref()
        .and_then(|path| Some((path, builds.describe(&output.files, &mut report).pop()?)));

    Meter::start(hook, Stage::Saving, 1);
    // Freeing a large program takes about as long as writing it out.
    let stage_mapping = || new_mapping.map_or(Ok(()), |it| it.stage(options, &transaction));
    let (staged, (staged_mapping, ())) = rayon::join(
        || destination.stage(&transaction, output.files, edits, &mut report),
        || rayon::join(stage_mapping, || drop(program)),
    );
    staged.and(staged_mapping)?;
    measure::staged_app(destination, &transaction, &mut report)?;
    if let Some(path) = &options.profile_out {
        transaction.write(path, profiles.text(&rules).as_bytes())?;
    }
    if let Some((path, (_, bytes))) = metadata {
        transaction.write(path, &bytes)?;
    }
    Ok((transaction, report))
}
