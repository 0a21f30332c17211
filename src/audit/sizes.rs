//! What each file and each class takes.

use std::collections::BTreeMap;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::dex::{self, Material, Owner, Part, TypeId};
use crate::emit::mappings::Sources;
use crate::mapping::split_package;
use crate::program::Program;
use crate::report::{ClassSize, PackageSize};

pub struct FileWeight {
    pub weight: Weight,
    /// In the file's order.
    pub classes: Vec<(TypeId, u64)>,
}

#[derive(Clone, Copy, Default)]
pub struct Weight {
    pub code: i64,
    /// With the names and types that only local variables have.
    pub debug: i64,
    pub ids: i64,
    pub declarations: i64,
}

/// What several classes share counts for the one that declares it, or else for the first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Claim {
    ground: Ground,
    class: u16,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Ground {
    Class,
    Member,
    Code,
    Debug,
}

impl Owner for Claim {
    fn share(&mut self, other: &Claim) {
        *self = *other.min(self);
    }
}

pub fn weigh(program: &Program<'_>) -> Vec<FileWeight> {
    (0..program.files.len())
        .into_par_iter()
        .with_max_len(1)
        .map(|it| weigh_file(program, it))
        .collect()
}

fn weigh_file(program: &Program<'_>, file: usize) -> FileWeight {
    let claim = |position: usize, part| Claim {
        ground: match part {
            Part::Class(_) => Ground::Class,
            Part::Field(_) | Part::Method(_) => Ground::Member,
            Part::Code(_) => Ground::Code,
            Part::Debug(_) => Ground::Debug,
        },
        // No file that can be written has more.
        class: position.try_into().unwrap_or(u16::MAX),
    };
    let mut classes: Vec<_> = program.classes_in(file).iter().map(|class| (class.ty, 0)).collect();
    let mut weight = Weight::default();
    dex::weigh(
        &program.names,
        &program.files[file],
        program.classes_in(file),
        claim,
        |claim, material, bytes| {
            classes[usize::from(claim.class)].1 += bytes as u64;
            *match material {
                Material::Code => &mut weight.code,
                Material::Ids if claim.ground != Ground::Debug => &mut weight.ids,
                Material::Ids | Material::Debug => &mut weight.debug,
                Material::Declarations => &mut weight.declarations,
            } += bytes as i64;
        },
    );
    FileWeight { weight, classes }
}

/// Sorted by name. `is_new` says of each file whether the output has it, and not the input's.
pub fn classes(
    sources: Sources<'_>,
    before: &[FileWeight],
    after: &[FileWeight],
    is_new: &[bool],
) -> Vec<ClassSize> {
    let mut sizes = FxHashMap::<TypeId, (u64, u64)>::default();
    for (file, &is_new) in before.iter().zip(is_new) {
        for &(ty, bytes) in &file.classes {
            let size = sizes.entry(ty).or_default();
            size.0 += bytes;
            size.1 += if is_new { 0 } else { bytes };
        }
    }
    for &(ty, bytes) in after.iter().zip(is_new).filter(|it| *it.1).flat_map(|it| &it.0.classes) {
        sizes.entry(sources.program.input_class(ty).unwrap_or(ty)).or_default().1 += bytes;
    }
    let named = |(ty, (before, after))| ClassSize { name: sources.source_type(ty), before, after };
    let mut classes: Vec<_> = sizes.into_par_iter().map(named).collect();
    classes.par_sort_unstable_by(|a, b| (&a.name, a.before).cmp(&(&b.name, b.before)));
    classes
}

pub fn packages(classes: &[ClassSize]) -> Vec<PackageSize> {
    let mut packages = BTreeMap::<&str, (u64, u64)>::new();
    for class in classes {
        let (before, after) = packages.entry(split_package(&class.name).0).or_default();
        *before += class.before;
        *after += class.after;
    }
    let size =
        |(name, (before, after)): (&str, _)| PackageSize { name: name.into(), before, after };
    packages.into_iter().map(size).collect()
}
