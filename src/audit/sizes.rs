//! What each file, class and member takes.

use cranelift_entity::EntityRef;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::dex::{self, Class, Material, Owner, Part, TypeId};
use crate::program::{Item, Program};

pub struct FileWeight {
    pub weight: Weight,
    /// In the file's order.
    pub classes: Vec<TypeId>,
}

#[derive(Clone, Copy, Default)]
pub struct Weight {
    pub code: i64,
    /// With the names and types that only local variables have.
    pub debug: i64,
    pub ids: i64,
    pub declarations: i64,
}

/// The bytes of each class's own definition, each field and each method of one file.
pub type ItemBytes = FxHashMap<Item, u64>;

/// What several items share counts for the one that declares it, or else for the first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Claim {
    ground: Ground,
    class: u16,
    id: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Ground {
    Class,
    Field,
    Method,
    Code,
    Debug,
}

impl Ground {
    /// With the number of the part's id.
    fn of(part: Part) -> (Ground, usize) {
        match part {
            Part::Class(id) => (Ground::Class, id.index()),
            Part::Field(id) => (Ground::Field, id.index()),
            Part::Method(id) => (Ground::Method, id.index()),
            Part::Code(id) => (Ground::Code, id.index()),
            Part::Debug(id) => (Ground::Debug, id.index()),
        }
    }
}

impl Owner for Ground {
    fn share(&mut self, other: &Ground) {
        *self = *other.min(self);
    }
}

impl Claim {
    fn new(position: usize, part: Part) -> Claim {
        let (ground, id) = Ground::of(part);
        // No file that can be written has more classes.
        Claim { ground, class: position.try_into().unwrap_or(u16::MAX), id: id as u32 }
    }

    fn item(self) -> Item {
        let id = self.id as usize;
        match self.ground {
            Ground::Class => Item::Class(EntityRef::new(id)),
            Ground::Field => Item::Field(EntityRef::new(id)),
            Ground::Method | Ground::Code | Ground::Debug => Item::Method(EntityRef::new(id)),
        }
    }
}

impl Owner for Claim {
    fn share(&mut self, other: &Claim) {
        *self = *other.min(self);
    }
}

pub fn weigh(program: &Program<'_>) -> Vec<FileWeight> {
    let weigh = |file| {
        let (classes, owner) = (program.classes_in(file), |_, part| Ground::of(part).0);
        let weights = dex::weigh(&program.names, &program.files[file], classes, owner, Weight::add);
        FileWeight::new(classes, weights)
    };
    (0..program.files.len()).into_par_iter().with_max_len(1).map(weigh).collect()
}

/// As [`weigh`], and takes longer.
pub fn weigh_items(program: &Program<'_>) -> (Vec<FileWeight>, Vec<ItemBytes>) {
    let charge = |(weight, items): &mut (Weight, ItemBytes), claim: &Claim, material, bytes| {
        weight.add(&claim.ground, material, bytes);
        *items.entry(claim.item()).or_default() += bytes as u64;
    };
    let weigh = |file| {
        let classes = program.classes_in(file);
        let accounts =
            dex::weigh(&program.names, &program.files[file], classes, Claim::new, charge);
        let (weights, mut items): (_, Vec<_>) = accounts.into_iter().unzip();
        let mut all = items.pop().unwrap_or_default();
        items
            .into_iter()
            .flatten()
            .for_each(|(item, bytes)| *all.entry(item).or_default() += bytes);
        (FileWeight::new(classes, weights), all)
    };
    (0..program.files.len()).into_par_iter().with_max_len(1).map(weigh).unzip()
}

impl Weight {
    fn add(&mut self, ground: &Ground, material: Material, bytes: usize) {
        *match material {
            Material::Code => &mut self.code,
            Material::Ids if *ground != Ground::Debug => &mut self.ids,
            Material::Ids | Material::Debug => &mut self.debug,
            Material::Declarations => &mut self.declarations,
        } += bytes as i64;
    }
}

impl FileWeight {
    fn new(classes: &[Class<'_>], parts: Vec<Weight>) -> FileWeight {
        let sum = |of: fn(&Weight) -> i64| parts.iter().map(of).sum();
        let weight = Weight {
            code: sum(|it| it.code),
            debug: sum(|it| it.debug),
            ids: sum(|it| it.ids),
            declarations: sum(|it| it.declarations),
        };
        FileWeight { weight, classes: classes.iter().map(|class| class.ty).collect() }
    }
}
