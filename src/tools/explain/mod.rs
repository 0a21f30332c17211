//! What a run does to one class or member, and why it is there at all.
//!
//! The whole pipeline runs, since what happens to a method depends on all the others.

mod find;
mod history;
mod keepers;
mod listing;
mod reasons;
mod text;

use std::io::Write;
use std::ops::ControlFlow;

use crate::driver::setup::{Setup, with_setup};
use crate::driver::world;
use crate::emit::mappings;
use crate::error::Error;
use crate::input::load::OpenInputs;
use crate::options::Options;
use crate::pipeline::progress::ProgressHook;
use crate::pipeline::{self, recovery, selection};
use crate::program::Item;
use crate::rules::Rules;
use history::History;
use keepers::Keepers;

/// Prints what keeps a class or member, what each pass does to it, and its code before and after.
///
/// `name` is the source's, such as `com.example.Cart`, `Cart.add` or `Cart.add(int)`. The options
/// are those of [`optimize`](crate::optimize), but nothing is written.
///
/// ```
/// let mut options = dexhone::Options::default();
/// options.inputs = vec!["samples/hello.dex".into()];
/// let mut text = Vec::new();
/// dexhone::explain(&options, "Main.fibonacci", &mut text)?;
/// assert!(text.starts_with(b"method Main.fibonacci(int)"));
/// # Ok::<(), dexhone::Error>(())
/// ```
pub fn explain(options: &Options, name: &str, out: &mut dyn Write) -> Result<(), Error> {
    selection::check_pass_names(options)?;
    let options = &options.clone().with_build_files(None)?;
    let text = options.thread_pool()?.install(|| {
        let (opened, rules) = (OpenInputs::open(options)?, world::read_rules(options)?);
        recovery::retry(|revise| {
            with_setup(options, &opened, rules.as_ref(), |mut setup| {
                revise(&mut setup.plan, &mut setup.report);
                tell(name, rules.as_ref(), setup)
            })
        })
    })?;
    // A name must not steer the terminal.
    let text = text.replace(|it: char| it.is_control() && it != '\n', "\u{fffd}");
    Ok(out.write_all(text.as_bytes())?)
}

fn tell(name: &str, rules: Option<&Rules>, setup: Setup<'_>) -> Result<String, Error> {
    let Setup { mapping, mut program, plan, mut report, .. } = setup;
    let sources = mappings::Sources { mapping, program: &program };
    let found = find::find(sources, name).map_err(Error::Failed)?;
    let keepers = Keepers::new(sources, rules);
    let mut subjects = Vec::new();
    for item in found {
        subjects.push((item, keepers.describe(item)));
        if let Item::Class(_) = item {
            subjects.extend(keepers.members(item).map(|it| (it, keepers.pins(it))));
        }
    }
    drop(keepers);

    let mut history = History::new(mapping, &program, subjects);
    ProgressHook::watch(&|_| ControlFlow::Continue(()), |hook| {
        Ok(pipeline::run(&mut program, &plan, hook, Some(&mut history), &mut report))
    })?;
    Ok(history.tell(&program))
}
