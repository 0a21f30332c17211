//! Closing the world: what the rules and the app's other files say must stay.

use std::path::PathBuf;

use super::fit;
use crate::emit::builds::Builds;
use crate::error::Error;
use crate::evidence;
use crate::input::load::OpenInputs;
use crate::input::resources;
use crate::mapping::Mapping;
use crate::options::Options;
use crate::program::{Item, KeepFlags, KeepInputs, Program, Unclosed, When, Why};
use crate::report::Report;
use crate::rules::{self, Rules, Seeds};

/// `None` without keep rules.
pub fn read_rules(options: &Options) -> Result<Option<Rules>, Error> {
    if let Some(seeds) = options.seeds.as_ref().filter(|_| options.keep_rules.is_empty()) {
        return Err(Error::Usage(format!(
            "{}: seeds need the rules that they come from. Pass R8's configuration.txt with \
             --keep-rules",
            seeds.display()
        )));
    }
    let rules = (!options.keep_rules.is_empty()).then(|| rules::read(&options.keep_rules));
    rules.transpose().map_err(|error| Error::Failed(error.to_string()))
}

/// The Android Gradle Plugin has R8 write both files into one folder.
pub fn seeds_path(options: &Options) -> Option<PathBuf> {
    let configurations = options.keep_rules.iter().filter(|it| it.ends_with("configuration.txt"));
    let mut beside = configurations.map(|path| path.with_file_name("seeds.txt"));
    options.seeds.clone().or_else(|| beside.find(|path| path.is_file()))
}

/// Closes the world, or warns why it stays open. Either way the program learns what is observed.
pub fn close(
    options: &Options,
    rules: &Rules,
    opened: &OpenInputs,
    builds: &[&Builds<'_>],
    mapping: Option<&Mapping>,
    program: &mut Program<'_>,
    report: &mut Report,
) -> Result<(), Error> {
    let seeds = seeds_path(options).map(|path| Seeds::read(&path)).transpose();
    let seeds = seeds.map_err(|error| Error::Failed(error.to_string()))?;
    let resources = resources::read(opened)?;
    if let Some(tests) = options.tests.first().filter(|_| resources.tests.is_empty()) {
        let tests = tests.display();
        report.warn(format!("{tests}: has no class files or dex, so nothing stays for tests"));
    }
    let inputs = KeepInputs { rules, seeds: seeds.as_ref(), mapping, resources: &resources };
    let doubt = match fit::doubt_of_build(program, inputs, builds, &opened.parts) {
        None => try_to_close(inputs, program)?,
        doubt => doubt,
    };
    if let Some(doubt) = doubt {
        report.warn(format!("{doubt}. For now every class and member stays"));
        program.reopen();
        evidence::gather(program);
        program.exclude([(None, program.kept_code(inputs))]);
    }
    if let Some(world) = program.world().filter(|_| log::log_enabled!(log::Level::Trace)) {
        for (item, pin) in program.pins() {
            log::trace!("{} is pinned by {}", item.show(&program.names), world.explain(pin.why));
        }
    }
    Ok(())
}

/// Gives the reason if the world has to stay open.
fn try_to_close(
    inputs: KeepInputs<'_>,
    program: &mut Program<'_>,
) -> Result<Option<String>, Error> {
    let first = inputs.rules.files[0].display();
    match (program.close(inputs), inputs.seeds) {
        (Err(Unclosed::NeedsMapping), _) => {
            return Err(Error::Failed(format!(
                "{first}: rules use the source's names, but the input is minified. Pass its \
                 mapping with --mapping-in, or add -dontobfuscate if nothing was renamed"
            )));
        }
        (Err(Unclosed::TooDeep(class)), _) => {
            let class = program.names.show(class);
            return Ok(Some(format!("{class} has too many supertypes for keep rules to be used")));
        }
        (Err(Unclosed::ForeignSeeds { missing, first }), Some(Seeds { file, seeds })) => {
            return Ok(Some(format!(
                "{}:{}: the input lacks this seed and {} more, of {}. Pass the seeds.txt of the \
                 same build",
                file.display(),
                seeds[first].line,
                missing - 1,
                seeds.len()
            )));
        }
        _ => {}
    }

    // The manifest alone would leave an app that starts, and lacks all that it finds by name.
    let has_root = program.pins().any(|(item, pin)| {
        matches!(item, Item::Class(_))
            && pin.flags.contains(KeepFlags::EXISTENCE)
            && pin.when == When::Always
            && (pin.why == Why::Seed || pin.why.rule().is_some())
    });
    if !has_root && !inputs.rules.dont_shrink {
        return Err(Error::Failed(format!(
            "{first}: no rule keeps a class of the input, so these cannot be all of its rules. \
             After R8, pass its configuration.txt. Otherwise add a -keep rule for each entry point"
        )));
    }
    evidence::gather(program);
    let (doubt, leftovers) =
        rayon::join(|| fit::doubt_of_rules(program, inputs), || evidence::leftover_pins(program));
    if doubt.is_none() && !leftovers.is_empty() {
        program.add_pins(leftovers);
    }
    Ok(doubt)
}
