//! From the inputs to the program as the first pass finds it.

use rayon::prelude::*;

use super::{exclusions, world};
use crate::archive::{InputFile, MappedFile};
use crate::dex::IdView;
use crate::emit::builds::Builds;
use crate::emit::bundle::Bundle;
use crate::emit::guard;
use crate::emit::mappings::{self, MappingFile};
use crate::emit::profiles::Profiles;
use crate::error::Error;
use crate::evidence;
use crate::input::homes::Home;
use crate::input::load::{self, OpenInputs};
use crate::input::min_api;
use crate::mapping::Mapping;
use crate::options::Options;
use crate::pipeline::selection;
use crate::program::{InputFacts, Program};
use crate::report::{Report, Size};
use crate::rules::Rules;
use crate::transform::Plan;

pub struct Setup<'s> {
    pub inputs: &'s [InputFile<'s>],
    pub homes: &'s [Home],
    /// For each input, its size by `guard::estimate`.
    pub estimates: Vec<Size>,
    pub bundle: Option<Bundle<'s>>,
    pub builds: Builds<'s>,
    pub mapping_file: Option<MappingFile<'s>>,
    pub mapping: Option<&'s Mapping>,
    pub profiles: Profiles<'s>,
    pub program: Program<'s>,
    pub plan: Plan,
    pub report: Report,
}

/// A setup borrows what this function reads, so it is handed to `work` and not returned.
pub fn with_setup<T>(
    options: &Options,
    opened: &OpenInputs,
    keep_rules: Option<&Rules>,
    work: impl FnOnce(Setup<'_>) -> Result<T, Error>,
) -> Result<T, Error> {
    let exclusions = exclusions::parse(options)?;
    let source = opened.parts.archive();
    let files = opened.unpack()?;
    let (inputs, homes) = (&files.dex[..], &files.homes[..]);
    let bundle =
        source.filter(|it| it.is_bundle()).map(|it| Bundle::read(it, inputs)).transpose()?;
    let metadata_file = options.metadata_in.as_deref().map(MappedFile::open).transpose()?;
    let builds = Builds::read(metadata_file.iter().map(MappedFile::content).collect(), inputs);
    let mapping_file = Bundle::choose_mapping(options.mapping_in.as_deref(), bundle.as_ref());

    let mut report = Report::default();
    options.warnings.iter().for_each(|warning| report.warn(warning.clone()));
    // These fill the gaps that the serial parts of each other leave.
    let estimates =
        || inputs.par_iter().with_max_len(1).map(|file| guard::estimate(&file.bytes)).collect();
    let ((mapping, program), (estimates, levels)) = rayon::join(
        || rayon::join(|| mapping_file.map(MappingFile::read).transpose(), || files.load()),
        || rayon::join(estimates, || min_api::read_levels(options)),
    );
    let (mapping, mut program) = (mapping?, program?);
    mappings::check_fit(mapping.as_ref(), &program)?;
    report.min_api = min_api::choose(options, source, inputs, &program, &mut report)?;
    levels?.into_iter().for_each(|levels| program.set_levels(levels, report.min_api));
    log::info!("read {} dex files, for min-api {}", inputs.len(), report.min_api);
    warn_of_gap(inputs, homes, &mut report);
    let mut plan = selection::plan(options, report.min_api);
    plan.writes_mapping = options.mapping_out.is_some()
        || options.partitioned_mapping_out.is_some()
        || bundle.as_ref().is_some_and(Bundle::has_mapping);
    let has_features = homes.iter().any(|home| home.module != 0);
    if has_features && (plan.writes_mapping || !options.keep_rules.is_empty()) {
        load::check_unique_classes(inputs, &program)?;
    }
    let profiles = Profiles::read(options, source, inputs, &mut program, &mut report)?;
    program.set_budget(plan.devices.id_limits(), input_facts(inputs, &builds, bundle.as_ref()));

    if let Some(mapping) = &mapping {
        mappings::mark_special_frames(mapping, &mut program);
    }
    if let Some(rules) = keep_rules {
        rules.warnings.iter().for_each(|warning| report.warn(warning.clone()));
        let builds: Vec<_> = bundle.iter().map(|it| &it.builds).chain([&builds]).collect();
        world::close(options, rules, opened, &builds, mapping.as_ref(), &mut program, &mut report)?;
    } else {
        evidence::gather(&mut program);
    }
    exclusions::apply(options, exclusions, mapping.as_ref(), &mut program, &mut report);
    let result = work(Setup {
        inputs,
        homes,
        estimates,
        bundle,
        builds,
        mapping_file,
        mapping: mapping.as_ref(),
        profiles,
        program,
        plan,
        report,
    });
    // Nothing need wait until the mapping has been freed.
    rayon::spawn(move || drop(mapping));
    result
}

fn input_facts(
    inputs: &[InputFile<'_>],
    builds: &Builds<'_>,
    bundle: Option<&Bundle<'_>>,
) -> Vec<InputFacts> {
    let facts = |(position, file): (usize, &InputFile<'_>)| InputFacts {
        type_count: IdView::new(&file.bytes).type_count(),
        field_count: IdView::new(&file.bytes).field_count(),
        is_startup: builds.is_startup(position)
            || bundle.is_some_and(|bundle| bundle.builds.is_startup(position)),
    };
    inputs.iter().enumerate().map(facts).collect()
}

fn warn_of_gap(inputs: &[InputFile<'_>], homes: &[Home], report: &mut Report) {
    let gap =
        inputs.iter().zip(homes).find_map(|(file, home)| Some((&file.place, home.gap.as_ref()?)));
    if let Some((place, missing)) = gap {
        report.warn(format!("{place}: Android does not load it, because {missing} is missing"));
    }
}
