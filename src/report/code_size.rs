//! The bytes that came from one part of the source, wherever R8 and Dexhone have moved them.

use serde::Serialize;

/// The raw bytes of a package's classes, without those of the packages below it.
///
/// ```no_run
/// # let mut options = dexhone::Options::default();
/// options.report = vec!["report.json".into()];
/// let packages = dexhone::optimize(&options)?.packages;
/// if let Some(largest) = packages.iter().max_by_key(|package| package.after) {
///     println!("{} takes {} bytes", largest.name, largest.after);
/// }
/// # Ok::<(), dexhone::Error>(())
/// ```
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct PackageSize {
    /// The source's. It is empty for the default package.
    pub name: String,
    pub before: u64,
    pub after: u64,
}

/// The raw bytes that came from one module or library.
///
/// ```no_run
/// # let mut options = dexhone::Options::default();
/// options.owners = Some("owners.txt".into());
/// options.report = vec!["report.json".into()];
/// for owner in dexhone::optimize(&options)?.owners {
///     println!("{} takes {} bytes", owner.name, owner.after);
/// }
/// # Ok::<(), dexhone::Error>(())
/// ```
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct OwnerSize {
    /// As the build names it, or else `(compiler helpers)` or `(others)`.
    pub name: String,
    pub before: u64,
    pub after: u64,
}

#[derive(Clone, Debug)]
pub struct ClassSize {
    /// The source's.
    pub name: String,
    pub before: u64,
    pub after: u64,
}
