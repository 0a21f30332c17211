//! Where two builds differ in size: as a whole, and by the packages, classes and methods of the source.

mod comparison;
mod formats;
mod measure;
mod places;

use std::io::Write;
use std::path::{Path, PathBuf};

use crate::error::Error;
use comparison::Comparison;
use measure::Build;

/// Prints what [`diff_with`] does for two inputs, as text and with `rows` rows in each table.
///
/// ```no_run
/// dexhone::diff("app.apk".as_ref(), "out.apk".as_ref(), 10, &mut std::io::stdout())?;
/// # Ok::<(), dexhone::Error>(())
/// ```
pub fn diff(before: &Path, after: &Path, rows: usize, out: &mut dyn Write) -> Result<(), Error> {
    diff_with(before, after, &DiffOptions { rows, ..DiffOptions::default() }, out)
}

/// Prints the sizes of two builds, and the packages, classes and methods of the source whose sizes
/// differ most.
///
/// ```no_run
/// let mut options = dexhone::DiffOptions::default();
/// options.format = dexhone::DiffFormat::Markdown;
/// dexhone::diff_with("main.aab".as_ref(), "branch.aab".as_ref(), &options, &mut std::io::stdout())?;
/// # Ok::<(), dexhone::Error>(())
/// ```
pub fn diff_with(
    before: &Path,
    after: &Path,
    options: &DiffOptions,
    out: &mut dyn Write,
) -> Result<(), Error> {
    let (old, new) = rayon::join(
        || Build::measure(before, options.before_mapping.as_deref(), after),
        || Build::measure(after, options.after_mapping.as_deref(), before),
    );
    let comparison = Comparison::new(&old?, &new?, [before, after]);
    comparison.warnings.iter().for_each(|warning| log::warn!("{warning}"));
    Ok(match options.format {
        DiffFormat::Text => formats::text(out, &comparison, options.rows),
        DiffFormat::Markdown => formats::markdown(out, &comparison, options.rows),
        DiffFormat::Json => formats::json(out, &comparison),
    }?)
}

/// The options of [`diff_with`].
///
/// ```
/// let mut options = dexhone::DiffOptions::default();
/// options.before_mapping = Some("main/mapping.txt".into());
/// assert_eq!(options.rows, 10);
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct DiffOptions {
    /// By default a bundle's own, or one near the input that has its map id.
    pub before_mapping: Option<PathBuf>,
    pub after_mapping: Option<PathBuf>,
    pub format: DiffFormat,
    /// How many packages, classes and methods to list. JSON has all that differ.
    pub rows: usize,
}

impl Default for DiffOptions {
    fn default() -> DiffOptions {
        DiffOptions {
            before_mapping: None,
            after_mapping: None,
            format: DiffFormat::Text,
            rows: 10,
        }
    }
}

/// How [`diff_with`] prints.
///
/// ```
/// assert_eq!(dexhone::DiffOptions::default().format, dexhone::DiffFormat::Text);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
#[non_exhaustive]
pub enum DiffFormat {
    Text,
    Markdown,
    Json,
}
