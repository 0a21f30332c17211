//! The command line, over the library's public interface alone.
//!
//! Results go to standard output; progress, warnings and errors to standard error.

mod args;
mod bisect;
mod completions;
mod console;
mod examples;
mod sdk;
mod signals;
mod summary;

use std::io::{self, BufWriter, Write};
use std::ops::ControlFlow;
use std::process::ExitCode;

use clap::Parser;
use dexhone::Error;
use log::{Level, LevelFilter};

use args::{Cli, Command, Optimize};
use console::Console;

pub fn run() -> ExitCode {
    let Cli { command, quiet, verbose } = Cli::parse();
    let console = Console::install(match verbose {
        _ if quiet => LevelFilter::Error,
        0 => LevelFilter::Warn,
        1 => LevelFilter::Info,
        _ => LevelFilter::Trace,
    });
    if let Err(error) = signals::watch() {
        log::warn!("a signal would leave unfinished outputs behind: {error}");
    }
    let result = execute(command, console);
    console.clear_progress();
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            log::error!("{error}");
            ExitCode::from(if matches!(error, Error::Usage(_)) { 2 } else { 1 })
        }
    }
}

fn execute(command: Command, console: &Console) -> Result<(), Error> {
    let mut out = BufWriter::new(io::stdout());
    match command {
        Command::Optimize(args) => optimize(*args, console, &mut out)?,
        Command::Explain(args) => {
            dexhone::explain(&args.optimize.into_options()?, &args.name, &mut out)?;
        }
        Command::Bisect(args) => {
            let options = args.optimize.into_options()?;
            bisect::run(&options, &args.test, args.runs, console, &mut out)?;
        }
        Command::Completions { shell } => completions::write(shell, &mut out)?,
        Command::Passes => {
            let width = dexhone::passes().map(|(name, _)| name.len()).max().unwrap_or(0);
            for (name, summary) in dexhone::passes() {
                writeln!(out, "{name:width$}  {summary}")?;
            }
        }
        Command::Dump(args) => {
            let (options, selection) = args.into_options();
            dexhone::dump(&options, &selection, &mut out)?;
        }
        Command::Diff(args) => {
            dexhone::diff_with(&args.before, &args.after, &args.options(), &mut out)?
        }
        Command::Verify(args) => {
            let found = dexhone::verify(&args.into_options())?;
            if !found.failures.is_empty() {
                // The verdict stands even if nobody reads the list.
                let _ = writeln!(out, "{}", found.failures.join("\n")).and_then(|()| out.flush());
                let (failed, total) = (found.failures.len(), found.methods);
                return Err(Error::Failed(format!("{failed} of {total} methods failed the check")));
            }
            if !console.is_quiet() {
                writeln!(out, "{} methods verified", found.methods)?;
            }
        }
    }
    Ok(out.flush()?)
}

fn optimize(args: Optimize, console: &Console, out: &mut impl Write) -> Result<(), Error> {
    let (looks_around, options) = (!args.hermetic, args.into_options()?);
    let report = dexhone::optimize_with_progress(&options, |progress| {
        console.show_progress(progress);
        ControlFlow::Continue(())
    })?;
    console.clear_progress();
    if log::log_enabled!(Level::Info) {
        summary::write_details(out, &report)?;
    }
    if !console.is_quiet() {
        summary::write(out, &options, &report)?;
        if looks_around && options.mapping_out.is_none() {
            summary::write_hints(out, &options)?;
        }
    }
    Ok(())
}

/// A reader such as `head` has seen all that it wants.
fn is_closed_pipe(error: &Error) -> bool {
    matches!(error, Error::Print(error) if error.kind() == io::ErrorKind::BrokenPipe)
}
