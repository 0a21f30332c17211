//! Standard error: the library's log, with colour and a progress bar if it is a terminal.

use std::collections::HashSet;
use std::fmt;
use std::io::Write;
use std::sync::{Mutex, PoisonError};

use anstyle::AnsiColor;
use dexhone::{Progress, Stage};
use indicatif::{ProgressBar, ProgressStyle};
use log::{Level, LevelFilter, Log, Metadata, Record};

pub struct Console {
    /// Draws nothing until it is advanced, and never to a file or a pipe.
    bar: ProgressBar,
    /// Each trial of `bisect` would give them again.
    warnings: Mutex<HashSet<String>>,
}

impl Console {
    pub fn install(level: LevelFilter) -> &'static Console {
        let style = ProgressStyle::with_template("{msg:10} [{wide_bar}] {pos:>7}/{len:7}");
        let style = style.expect("the template is valid").progress_chars("=> ");
        let bar =
            if level < Level::Warn { ProgressBar::hidden() } else { ProgressBar::no_length() };
        let console = Console { bar: bar.with_style(style), warnings: Mutex::default() };
        let console = Box::leak(Box::new(console));
        log::set_logger(console).expect("nothing else installs a logger");
        log::set_max_level(level);
        console
    }

    pub fn is_quiet(&self) -> bool {
        log::max_level() < Level::Warn
    }

    /// Prints a line of progress.
    pub fn note(&self, line: fmt::Arguments<'_>) {
        if !self.is_quiet() {
            self.print(line);
        }
    }

    /// The stream drops colours unless a terminal shows them, and obeys `NO_COLOR`.
    fn print(&self, line: fmt::Arguments<'_>) {
        // There is nowhere left to tell of a failure to write here.
        let _ = self.bar.suspend(|| writeln!(anstream::stderr(), "{line}"));
    }

    fn is_new(&self, warning: String) -> bool {
        self.warnings.lock().unwrap_or_else(PoisonError::into_inner).insert(warning)
    }

    pub fn show_progress(&self, progress: Progress) {
        if progress.done > 0 {
            return self.bar.update(|state| state.set_pos(state.pos().max(progress.done as u64)));
        }
        self.bar.update(|state| {
            state.set_pos(0);
            state.set_len(progress.total as u64);
        });
        self.bar.set_message(match progress.stage {
            Stage::Reading => "reading",
            Stage::Writing => "writing",
            Stage::Saving => "saving",
            _ => "optimizing",
        });
    }

    pub fn clear_progress(&self) {
        self.bar.finish_and_clear();
    }
}

impl Log for Console {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.level() <= log::max_level()
    }

    fn log(&self, record: &Record<'_>) {
        let (label, colour) = match record.level() {
            Level::Error => ("error", AnsiColor::Red),
            Level::Warn if self.is_new(record.args().to_string()) => ("warning", AnsiColor::Yellow),
            Level::Warn => return,
            _ => return self.print(*record.args()),
        };
        let style = colour.on_default().bold();
        self.print(format_args!("{style}{label}:{style:#} {}", record.args()));
    }

    fn flush(&self) {}
}
