//! What each file, class and member takes.

use cranelift_entity::EntityRef;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::dex::{self, Material, Owner, Part, TypeId};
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
    let files = (0..program.files.len()).into_par_iter().with_max_len(1);
    files
        .map(|file| weigh_file(program, file, |_, part| Ground::of(part).0, |&ground, _| ground))
        .collect()
}

/// As [`weigh`], and takes longer.
pub fn weigh_items(program: &Program<'_>) -> (Vec<FileWeight>, Vec<ItemBytes>) {
    let weigh = |file| {
        let mut items = ItemBytes::default();
        let charge = |claim: &Claim, bytes| {
            *items.entry(claim.item()).or_default() += bytes;
            claim.ground
        };
        (weigh_file(program, file, Claim::new, charge), items)
    };
    (0..program.files.len()).into_par_iter().with_max_len(1).map(weigh).unzip()
}

/// `charge` gives the ground on which an owner has its bytes.
fn weigh_file<O: Owner>(
    program: &Program<'_>,
    file: usize,
    owner: impl Fn(usize, Part) -> O,
    mut charge: impl FnMut(&O, u64) -> Ground,
) -> FileWeight {
    let classes = program.classes_in(file).iter().map(|class| class.ty).collect();
    let mut weight = Weight::default();
    dex::weigh(
        &program.names,
        &program.files[file],
        program.classes_in(file),
        owner,
        |owner, material, bytes| {
            let ground = charge(owner, bytes as u64);
            *match material {
                Material::Code => &mut weight.code,
                Material::Ids if ground != Ground::Debug => &mut weight.ids,
                Material::Ids | Material::Debug => &mut weight.debug,
                Material::Declarations => &mut weight.declarations,
            } += bytes as i64;
        },
    );
    FileWeight { weight, classes }
}
