//! Standard error: the library's log, and a progress bar if it is a terminal.

use std::io::{self, Write};

use dexhone::{Progress, Stage};
use indicatif::{ProgressBar, ProgressStyle};
use log::{Level, LevelFilter, Log, Metadata, Record};

pub struct Console {
    /// Draws nothing until it is advanced, and never to a file or a pipe.
    bar: ProgressBar,
}

impl Console {
    pub fn install() -> &'static Console {
        let style = ProgressStyle::with_template("{msg:10} [{wide_bar}] {pos:>7}/{len:7}");
        let style = style.expect("the template is valid").progress_chars("=> ");
        let bar = ProgressBar::no_length().with_style(style);
        let console = Box::leak(Box::new(Console { bar }));
        log::set_logger(console).expect("nothing else installs a logger");
        log::set_max_level(LevelFilter::Warn);
        console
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
        metadata.level() <= Level::Warn
    }

    fn log(&self, record: &Record<'_>) {
        let label = if record.level() == Level::Error { "error" } else { "warning" };
        // There is nowhere left to tell of a failure to write here.
        let _ = self.bar.suspend(|| writeln!(io::stderr(), "{label}: {}", record.args()));
    }

    fn flush(&self) {}
}
