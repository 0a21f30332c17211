//! The whole program: its classes, the library they run against, and what follows from both.
//!
//! A device's library is not the one given to Dexhone: it may be older, newer, or have hidden
//! members. So there are two kinds of query. One that returns an `Option` describes the classes as
//! given, and `None` means unknown. One that returns a `bool` says `true` only of what holds on
//! every device from API 21, and is the kind that may justify a change in the code.

mod access;
mod annotation_policy;
mod availability;
mod budget;
mod declare;
mod definitions;
mod exclusions;
mod families;
mod hierarchy;
mod item;
mod keep;
mod library;
mod link;
mod memo;
mod origins;
mod packing;
mod pins;
mod profile;
mod reach;
mod registry;
mod resolutions;
mod resolve;
mod revisions;
mod rewrite;
mod summary;
mod targets;
#[cfg(test)]
mod testing;
#[cfg(test)]
mod tests;
mod unseen;
mod work;
mod world;

use cranelift_entity::SecondaryMap;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::dex::{Class, Code, DexFile, FileInfo, Method, MethodId, Names, StringId, TypeId};
use crate::platform::ApiLevels;

pub use budget::{IdLimits, InputFacts, Room};
pub use definitions::{Definitions, Selector, members};
pub use item::Item;
pub use keep::{
    Instrumentation, KeepInputs, Resources, SystemAnnotation, Unclosed, annotated_items,
    may_serialize,
};
pub use library::{Binary, Library, LibraryError};
pub use memo::Memo;
pub use pins::{KeepFlags, Pin, When, Why};
pub use reach::{AccessScope, Immovable, Scope};
use registry::Registry;
pub use registry::Traits;
pub use resolutions::Member;
use resolutions::Resolutions;
pub use rewrite::{Changes, Namer, Refusal, Signature, short_name};
use summary::ClassTable;
pub use world::World;

/// The classes to optimize, and what is known of all others.
///
/// Queries describe the classes as they were at the last [`Program::refresh`]. Code may change and
/// names may be added in between.
pub struct Program<'a> {
    pub names: Names<'a>,
    /// In the order of their files.
    pub classes: Vec<Class<'a>>,
    pub files: Vec<FileInfo>,
    pub work: work::Work,
    registry: Registry,
    hierarchy: ClassTable,
    resolutions: Resolutions,
    /// `None` while the world is open.
    world: Option<World>,
    budget: budget::Budget,
    /// What the SDK says of the platform, and the oldest level to run on.
    levels: Option<(ApiLevels, u32)>,
    /// The members of the library that R8 has taken to be at every level.
    old_members: FxHashSet<Item>,
    /// `None` without the input's mapping.
    null_checks: Option<origins::NullChecks>,
    /// The names of virtual methods that only R8 has given out.
    minified_names: FxHashSet<StringId>,
    exclusions: exclusions::Exclusions,
    /// By file. Those past the end belong to the base.
    modules: Vec<u16>,
    is_restructured: bool,
    has_broad_profile: bool,

    revisions: revisions::Revisions,
}

#[derive(Clone, PartialEq, Eq, Debug, thiserror::Error)]
pub enum ProgramError {
    /// `first` and `second` are indexes of files, and may be equal.
    #[error("class {class} is defined twice")]
    DuplicateClass { class: String, first: usize, second: usize },
}

impl<'a> Program<'a> {
    /// `modules` says which module of a bundle has each file. Those past its end are the base's.
    pub fn new(
        mut names: Names<'a>,
        files: Vec<DexFile<'a>>,
        modules: Vec<u16>,
        library: Library,
    ) -> Result<Program<'a>, ProgramError> {
        let (files, classes): (_, Vec<_>) =
            files.into_iter().map(|it| (it.info, it.classes)).unzip();
        let place =
            |(classes, file): (Vec<_>, _)| classes.into_iter().map(move |it| Class { file, ..it });
        let classes: Vec<_> = classes.into_iter().zip(0..).flat_map(place).collect();
        let items =
            classes.iter().flat_map(|it| [Item::Class(it.ty)].into_iter().chain(members(it)));
        let mut program = Program {
            registry: Registry::of_input(items),
            hierarchy: link::with_core(&mut names, library),
            names,
            classes,
            files,
            modules,
            work: Default::default(),
            resolutions: Default::default(),
            world: None,
            budget: Default::default(),
            levels: None,
            old_members: FxHashSet::default(),
            null_checks: None,
            minified_names: FxHashSet::default(),
            exclusions: Default::default(),
            is_restructured: false,
            has_broad_profile: false,

            revisions: Default::default(),
        };
        program.reject_duplicates()?;
        program.refresh();
        Ok(program)
    }

    /// Links again, after classes have changed.
    pub fn refresh(&mut self) {
        self.revisions.now += 1;
        let mut hierarchy = std::mem::take(&mut self.hierarchy);
        link::relink(self, &mut hierarchy);
        (self.hierarchy, self.resolutions) = (hierarchy, Resolutions::new(&self.names));
    }

    pub fn methods(&self) -> impl Iterator<Item = &Method<'a>> {
        self.classes.iter().flat_map(|class| &class.methods)
    }

    pub fn has(&self, item: Item, traits: Traits) -> bool {
        self.registry.traits(item).contains(traits)
    }

    /// Returns how many of the items lacked the traits.
    pub fn add_traits(&mut self, items: impl IntoIterator<Item = Item>, traits: Traits) -> usize {
        let mut count = 0;
        for item in items {
            if let Some(definition) = self.registry.get_mut(item) {
                count += usize::from(!definition.traits.contains(traits));
                definition.traits |= traits;
            }
        }
        if count > 0 && traits.intersects(link::TRAITS) {
            self.refresh();
        }
        count
    }

    /// Whether ART's verifier may reject the class.
    pub fn is_rejected(&self, class: TypeId) -> bool {
        self.has(Item::Class(class), Traits::REJECTED)
    }

    /// Whether the program would notice if the method had no frame of its own.
    pub fn is_frame_counted(&self, method: MethodId) -> bool {
        self.has(Item::Method(method), Traits::FRAME_COUNTED)
    }

    /// Gives methods new code. A class that several feature modules define keeps what it has, since
    /// an id does not say which of them is meant.
    pub fn set_code(&mut self, changes: Vec<(MethodId, Code<'a>)>) {
        self.revisions.now += u32::from(!changes.is_empty());
        let places: FxHashMap<MethodId, usize> = changes.iter().map(|it| it.0).zip(0..).collect();
        let mut changes: Vec<_> = changes.into_iter().map(|(_, code)| Some(code)).collect();
        let mut definitions = SecondaryMap::<TypeId, u32>::new();
        self.classes.iter().for_each(|it| definitions[it.ty] += 1);
        let (classes, mut old) = (self.classes.iter_mut(), Vec::with_capacity(changes.len()));
        for method in
            classes.filter(|it| definitions[it.ty] == 1).flat_map(|class| &mut class.methods)
        {
            if let Some(code) = places.get(&method.id).and_then(|&place| changes[place].take()) {
                old.push(method.code.replace(code));
                let record = self.registry.get_mut(Item::Method(method.id));
                record.into_iter().for_each(|it| it.revision = self.revisions.now);
            }
        }
        // Its IR takes long to free.
        old.into_par_iter().with_min_len(64).for_each(drop);
    }

    /// Frees the IR that stays in memory beside the code, which is most of a run's memory.
    pub fn drop_ir(&mut self) {
        let methods = self.classes.par_iter_mut().flat_map_iter(|class| &mut class.methods);
        methods.flat_map_iter(|method| &mut method.code).for_each(Code::drop_ir);
    }

    /// The module of a bundle that a file belongs to. 0 is the base.
    pub fn module(&self, file: usize) -> u16 {
        self.modules.get(file).copied().unwrap_or(0)
    }

    /// Features may each have a class of one name, which linking then takes for unknown.
    fn reject_duplicates(&self) -> Result<(), ProgramError> {
        let mut files = SecondaryMap::<TypeId, Option<usize>>::new();
        for &Class { ty, file: second, .. } in &self.classes {
            let Some(first) = files[ty].replace(second) else { continue };
            let modules = [first, second].map(|file| self.module(file));
            if modules[0] == modules[1] || modules.contains(&0) {
                let class = self.names.show(ty).to_string();
                return Err(ProgramError::DuplicateClass { class, first, second });
            }
        }
        Ok(())
    }
}
