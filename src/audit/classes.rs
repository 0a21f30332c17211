//! The bytes of each class of the source, and their sums by package and by owner.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::BTreeMap;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::attribution::{self, HELPERS, Share};
use super::sizes::ItemBytes;
use crate::dex::MethodId;
use crate::emit::mappings::Sources;
use crate::input::owners::Owners;
use crate::mapping::split_package;
use crate::program::Item;
use crate::report::{ClassSize, OwnerSize, PackageSize};

/// The owner of a class that none of the known ones has.
const OTHERS: &str = "(others)";

/// Those of one dex file, by the source's name.
pub type ClassBytes = FxHashMap<String, u64>;

/// Where the code of each method came from.
#[derive(Default)]
pub struct Shares(FxHashMap<MethodId, Vec<Share>>);

impl Shares {
    pub fn of(sources: Sources<'_>) -> Shares {
        let methods = sources.program.classes.par_iter().flat_map_iter(|class| &class.methods);
        Shares(methods.map(|method| (method.id, attribution::shares(sources, method))).collect())
    }

    pub fn by_class(&self, sources: Sources<'_>, files: &[ItemBytes]) -> Vec<ClassBytes> {
        let of_file = |items: &ItemBytes| {
            let shares_of = |item| if let Item::Method(id) = item { self.0.get(&id) } else { None };
            let parts = items.par_iter().flat_map_iter(|(&item, &bytes)| {
                let shares = shares_of(item);
                let whole = shares
                    .is_none()
                    .then(|| (Cow::Owned(attribution::declarer(sources, item)), bytes));
                let divided = shares.into_iter().flat_map(move |it| attribution::divide(it, bytes));
                divided.map(|(share, part)| (Cow::Borrowed(&*share.class), part)).chain(whole)
            });
            let mut classes = FxHashMap::<Cow<'_, str>, u64>::default();
            for (class, bytes) in parts.collect::<Vec<_>>() {
                *classes.entry(class).or_default() += bytes;
            }
            classes.into_iter().map(|(class, bytes)| (class.into_owned(), bytes)).collect()
        };
        files.par_iter().map(of_file).collect()
    }
}

/// Sorted by name. `is_new` says of each file whether the output has it, and not the input's.
pub fn compare(before: &[ClassBytes], after: &[ClassBytes], is_new: &[bool]) -> Vec<ClassSize> {
    let old = before.iter().zip(is_new).flat_map(|(file, &is_new)| {
        file.iter().map(move |(name, &bytes)| (&**name, bytes, if is_new { 0 } else { bytes }))
    });
    let new = after.iter().zip(is_new).filter(|it| *it.1).flat_map(|it| it.0);
    let rows = old.chain(new.map(|(name, &bytes)| (&**name, 0, bytes)));
    add_up(rows).map(|(name, before, after)| ClassSize { name, before, after }).collect()
}

/// Sorted by name.
pub fn packages(classes: &[ClassSize]) -> Vec<PackageSize> {
    let rows = classes.iter().map(|it| (split_package(&it.name).0, it.before, it.after));
    add_up(rows).map(|(name, before, after)| PackageSize { name, before, after }).collect()
}

/// The largest comes first. There are none if no owner is known.
pub fn owners(classes: &[ClassSize], owners: &Owners) -> Vec<OwnerSize> {
    let owner = |class: &ClassSize| match &*class.name {
        HELPERS => HELPERS,
        name => owners.of(name).unwrap_or(OTHERS),
    };
    let rows =
        classes.iter().filter(|_| !owners.is_empty()).map(|it| (owner(it), it.before, it.after));
    let mut sizes: Vec<_> =
        add_up(rows).map(|(name, before, after)| OwnerSize { name, before, after }).collect();
    sizes.sort_by_key(|it| Reverse(it.after));
    sizes
}

fn add_up<'r>(
    rows: impl Iterator<Item = (&'r str, u64, u64)>,
) -> impl Iterator<Item = (String, u64, u64)> {
    let mut sums = BTreeMap::<&str, (u64, u64)>::new();
    for (name, before, after) in rows {
        let sum = sums.entry(name).or_default();
        *sum = (sum.0 + before, sum.1 + after);
    }
    sums.into_iter().map(|(name, (before, after))| (name.to_owned(), before, after))
}
