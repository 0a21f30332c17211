//! The whole program: its classes, the library they run against, and what follows from both.
//!
//! A device's library is not the one given to Dexhone: it may be older, newer, or have hidden
//! members. So there are two kinds of query. One that returns an `Option` describes the classes as
//! given, and `None` means unknown. One that returns a `bool` says `true` only of what holds on
//! every device from API 21, and is the kind that may justify a change in the code.

mod access;
mod additions;
mod annotation_policy;
mod availability;
mod budget;
mod declare;
mod definitions;
mod exclusions;
mod families;
mod hierarchy;
mod keep;
mod library;
mod lineage;
mod link;
mod memo;
mod observed;
mod origins;
mod pins;
mod profile;
mod reach;
mod resolutions;
mod resolve;
mod rewrite;
mod summary;
mod targets;
#[cfg(test)]
mod testing;
#[cfg(test)]
mod tests;
mod unseen;
mod work;

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::dex::{Code, DexFile, MethodId, Names, StringId, TypeId};
use crate::platform::ApiLevels;

pub use budget::{IdLimits, InputFacts, Room};
pub use definitions::{Definitions, Selector, members};
pub use keep::{
    Instrumentation, KeepInputs, Resources, SystemAnnotation, Unclosed, annotated_items,
    may_serialize,
};
pub use library::{Binary, Library, LibraryError};
use lineage::Lineage;
pub use memo::Memo;
pub use observed::Observed;
pub use pins::{Item, KeepFlags, Pin, When, Why, World};
pub use reach::{AccessScope, Immovable, Scope};
pub use resolutions::Member;
use resolutions::Resolutions;
pub use rewrite::{Changes, Namer, Refusal, Signature};
use summary::ClassTable;

/// The classes to optimize, and what is known of all others.
///
/// Queries describe the classes as they were at the last [`Program::refresh`]. Code may change and
/// names may be added in between.
pub struct Program<'a> {
    pub names: Names<'a>,
    pub files: Vec<DexFile<'a>>,
    pub work: work::Work,
    budget: budget::Budget,
    profile: profile::Profile,
    classes: ClassTable,
    /// What the SDK says of the platform, and the oldest level to run on.
    levels: Option<(ApiLevels, u32)>,
    resolutions: Resolutions,
    lineage: Lineage,
    findings: link::Findings,
    /// The names of virtual methods that only R8 has given out.
    minified_names: FxHashSet<StringId>,
    /// `None` while the world is open.
    world: Option<World>,
    observed: Observed,
    exclusions: exclusions::Exclusions,
    /// By file. Those past the end belong to the base.
    modules: Vec<u16>,
}

#[derive(Clone, PartialEq, Eq, Debug, thiserror::Error)]
pub enum ProgramError {
    /// `first` and `second` are indexes of files, and may be equal.
    #[error("class {class} is defined twice")]
    DuplicateClass { class: String, first: usize, second: usize },
}

impl<'a> Program<'a> {
    pub fn new(
        mut names: Names<'a>,
        files: Vec<DexFile<'a>>,
        library: Library,
    ) -> Result<Program<'a>, ProgramError> {
        let classes = link::link(&mut names, &files, library)?;
        Ok(Program {
            resolutions: Resolutions::new(&names),
            names,
            files,
            world: None,
            observed: Observed::default(),
            exclusions: Default::default(),
            work: Default::default(),
            budget: Default::default(),
            profile: Default::default(),
            classes,
            levels: None,
            lineage: Lineage::default(),
            findings: Default::default(),
            minified_names: FxHashSet::default(),
            modules: Vec::new(),
        })
    }

    /// Links again, after classes have changed or moved between files.
    pub fn refresh(&mut self) {
        link::relink(&self.names, &self.files, &self.modules, &self.findings, &mut self.classes);
        self.resolutions = Resolutions::new(&self.names);
    }

    /// Records the classes that may fail verification, and so cannot be initialized silently.
    pub fn set_rejected(&mut self, classes: Vec<TypeId>) {
        if !classes.is_empty() {
            self.findings.rejected = classes.into_iter().collect();
            self.refresh();
        }
    }

    /// Records classes whose own initializer is quiet. Returns how many are new.
    pub fn add_quiet_initializers(&mut self, classes: impl Iterator<Item = TypeId>) -> usize {
        let count = classes.filter(|&class| self.findings.quiet.insert(class)).count();
        if count > 0 {
            self.refresh();
        }
        count
    }

    /// Whether ART's verifier may reject the class.
    pub fn is_rejected(&self, class: TypeId) -> bool {
        self.findings.rejected.contains(&class)
    }

    /// Gives methods new code. A class that several feature modules define keeps what it has, since
    /// an id does not say which of them is meant.
    pub fn set_code(&mut self, changes: Vec<(MethodId, Code<'a>)>) {
        let places: FxHashMap<MethodId, usize> = changes.iter().map(|it| it.0).zip(0..).collect();
        let mut changes: Vec<_> = changes.into_iter().map(|(_, code)| Some(code)).collect();
        let mut definitions = SecondaryMap::<TypeId, u32>::new();
        self.files.iter().flat_map(|file| &file.classes).for_each(|it| definitions[it.ty] += 1);
        let classes = self.files.iter_mut().flat_map(|file| &mut file.classes);
        for method in
            classes.filter(|it| definitions[it.ty] == 1).flat_map(|class| &mut class.methods)
        {
            if let Some(code) = places.get(&method.id).and_then(|&place| changes[place].take()) {
                method.code = Some(code);
            }
        }
    }

    /// Records a change to `files` after which they only work together, such as a moved class.
    pub fn mark_restructured(&mut self) {
        self.lineage.is_restructured = true;
    }

    /// The module of a bundle that a file belongs to. 0 is the base.
    pub fn module(&self, file: usize) -> u16 {
        self.modules.get(file).copied().unwrap_or(0)
    }

    /// Queries know of it after the next [`Program::refresh`].
    pub fn set_module(&mut self, file: usize, module: u16) {
        self.modules.resize(self.modules.len().max(file + 1), 0);
        self.modules[file] = module;
    }
}
