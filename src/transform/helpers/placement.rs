//! The class, the file and the name of each helper.
//!
//! | The helper | Lives in |
//! |---|---|
//! | uses a private member | that member's class, and is private too |
//! | calls a method of a class that no pin holds | that class, if calling it initializes nothing early |
//! | any other | a class made for helpers: one for a file, and for each package that access asks for |
//!
//! Helpers that may not link on every device have made classes to themselves. A class that a stream
//! identifies by its default `serialVersionUID` is pinned, and private methods do not count in that.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use sha2::{Digest, Sha256};

use super::{BYTE, Bits, Margin, Proposal, Recipe, Site};
use crate::analysis::size;
use crate::dex::{
    Access, Dispatch, IdKind, Mention, MethodId, MethodRef, Proto, ProtoId, StringId, TypeId,
};
use crate::ir::Op;
use crate::program::{AccessScope, Item, KeepFlags, Program, Room, Scope, short_name};
use crate::transform::{Decline, Plan};

/// A proposal that has a name and room in its files.
pub struct Helper {
    pub id: MethodId,
    pub access: Access,
    pub proposal: Proposal,
    pub is_outline: bool,
    /// What it adds to all files, but for its code item.
    pub overhead: Bits,
}

pub struct Placement<'l> {
    plan: &'l Plan,
    /// The file of each class.
    files: FxHashMap<TypeId, usize>,
    rooms: FxHashMap<usize, Room>,
    file_hashes: FxHashMap<usize, Sha256>,
    /// The classes that have to be made, with their files.
    pub new_classes: IndexMap<TypeId, usize, FxBuildHasher>,
    /// What the input's methods and calls are named, which no helper among them may hide.
    input_names: FxHashSet<StringId>,
    /// The names of the helpers in each class.
    taken: FxHashSet<(TypeId, StringId)>,
    /// For each class, how many short names are known to be taken.
    short_names: FxHashMap<TypeId, usize>,
    /// The strings from this one on are in no file yet.
    first_new_string: usize,
}

impl<'l> Placement<'l> {
    pub fn new(program: &Program<'_>, plan: &'l Plan, proposals: &[Proposal]) -> Self {
        let (names, mut files) = (&program.names, FxHashMap::default());
        let mut taken = FxHashSet::default();
        for class in &program.classes {
            files.insert(class.ty, class.file);
            if program.input_class(class.ty).is_none() {
                taken.extend(class.methods.iter().map(|it| (class.ty, names.method(it.id).name)));
            }
        }
        let sites = proposals.iter().flat_map(|proposal| &proposal.sites);
        let calling: FxHashSet<usize> =
            sites.map(|it| files[&names.method(it.method).class]).collect();
        let rooms = calling.into_par_iter().map(|file| (file, Room::of(program, file))).collect();
        let methods = (0..names.count(IdKind::Method) as u32).map(MethodId::from_u32);
        Placement {
            plan,
            files,
            rooms,
            file_hashes: FxHashMap::default(),
            new_classes: IndexMap::default(),
            input_names: methods.map(|id| names.method(id).name).collect(),
            taken,
            short_names: FxHashMap::default(),
            first_new_string: names.count(IdKind::String),
        }
    }

    /// Drops the sites in files that are full, or that save less than their ids of the helper cost.
    pub fn place(
        &mut self,
        program: &mut Program<'_>,
        mut proposal: Proposal,
    ) -> Result<Helper, Decline> {
        // Listing a class's methods fails if a device lacks a type that one of them takes.
        if matches!(proposal.reach.scope, Scope::Class(_)) && !proposal.reach.is_certain {
            return Err(Decline::Immovable);
        }
        let margin = Margin::of(self.plan);
        let mut sites = BTreeMap::<usize, Vec<Site>>::new();
        for site in std::mem::take(&mut proposal.sites) {
            let file = self.files[&program.names.method(site.method).class];
            sites.entry(file).or_default().push(site);
        }
        let saved = |sites: &[Site]| sites.iter().map(|site| site.saving).sum::<Bits>();
        // The file that saves most can best afford the helper.
        let by_saving = sites.iter().rev().max_by_key(|(_, sites)| saved(sites));
        let main_file = *by_saving.ok_or(Decline::NoGain)?.0;
        let (class, access) = self.host(program, &proposal, main_file);
        let home = self.files.get(&class).copied().unwrap_or(main_file);
        let name = self.name(program, class, &proposal.recipe);
        let proto = prototype(program, &proposal.recipe);
        let id = program.names.intern_method(MethodRef { class, name, proto });

        let call = [Mention::Method(id)];
        let definition: Vec<_> = proposal.recipe.mentions().chain(call).collect();
        let mut costs = BTreeMap::new();
        sites.retain(|&file, sites| {
            let cost = self.id_cost(program, file, id, &call);
            costs.insert(file, cost);
            file == home || margin.pays(saved(sites), cost)
        });
        let entry = size::METHOD_ENTRY_BYTES as Bits * BYTE;
        let at_home = self.id_cost(program, home, id, &definition) + entry;
        let overhead = |sites: &BTreeMap<usize, _>| {
            let others = sites.keys().filter(|&&file| file != home);
            at_home + others.map(|file| costs[file]).sum::<Bits>()
        };
        let cost = overhead(&sites) + proposal.recipe.code_estimate(&program.names);
        if !margin.pays(sites.values().map(|it| saved(it)).sum(), cost) {
            return Err(Decline::NoGain);
        }
        if !self.room(program, home).take(program, &definition) {
            return Err(Decline::NoRoom);
        }
        sites.retain(|&file, _| self.room(program, file).take(program, &call));

        if self.files.insert(class, home).is_none() {
            self.new_classes.insert(class, home);
        }
        self.taken.insert((class, name));
        let overhead = overhead(&sites);
        proposal.sites = sites.into_values().flatten().collect();
        Ok(Helper { id, access, is_outline: proposal.is_outline(), proposal, overhead })
    }

    fn room(&mut self, program: &Program<'_>, file: usize) -> &mut Room {
        self.rooms.entry(file).or_insert_with(|| Room::of(program, file))
    }

    /// A class that is made has its type paid for by all its helpers together, in its own file.
    fn id_cost(
        &mut self,
        program: &Program<'_>,
        file: usize,
        helper: MethodId,
        wanted: &[Mention],
    ) -> Bits {
        let (names, MethodRef { class, name, .. }) = (&program.names, program.names.method(helper));
        let is_new_class = !self.files.contains_key(&class);
        let room = self.room(program, file);
        let mut bytes = size::id_bytes(names, &room.lacks(program, wanted));
        if is_new_class {
            bytes -= size::id_bytes(names, &room.lacks(program, &[Mention::Type(class)]));
        }
        if name.as_u32() as usize >= self.first_new_string {
            bytes += size::string_bytes(names.string(name).len());
        }
        bytes as Bits * BYTE
    }

    fn host(
        &mut self,
        program: &mut Program<'_>,
        proposal: &Proposal,
        file: usize,
    ) -> (TypeId, Access) {
        if let Scope::Class(class) = proposal.reach.scope {
            return (class, Access::PRIVATE);
        }
        let is_near = |class: &TypeId| program.module(self.files[class]) == program.module(file);
        let beside = class_of_callee(program, proposal).filter(is_near);
        (beside.unwrap_or_else(|| self.made_class(program, proposal.reach, file)), Access::PUBLIC)
    }

    /// Two parts of an app may be optimized apart and loaded together, so the name comes from
    /// the names of all the file's classes.
    pub fn made_class(
        &mut self,
        program: &mut Program<'_>,
        reach: AccessScope,
        file: usize,
    ) -> TypeId {
        let names = &program.names;
        let package = match reach.scope {
            Scope::Package(member) => names.descriptor(member),
            _ => b"L",
        };
        let package = package[..=package.iter().rposition(|&it| it == b'/').unwrap_or(0)].to_vec();
        let of_file = self.file_hashes.entry(file).or_insert_with(|| {
            let classes = program.classes_in(file).iter();
            let of_input = classes.filter(|class| program.input_class(class.ty).is_some());
            of_input
                .map(|class| names.descriptor(class.ty))
                .fold(Sha256::new(), Sha256::chain_update)
        });
        let mut hash = of_file.clone();
        hash.update([u8::from(reach.is_certain)]);
        let stem: &[u8] = if self.plan.writes_mapping { b"$" } else { b"Dexhone$" };
        loop {
            let descriptor = [&package, stem, &digits(&mut hash), b";"].concat();
            let class = program.names.intern_descriptor(descriptor);
            let is_made =
                self.new_classes.contains_key(&class) || program.input_class(class).is_none();
            if self.files.get(&class).is_none_or(|&home| home == file && is_made) {
                return class;
            }
        }
    }

    /// With a mapping, the first free one of the names that R8 gives too. Without, one that tells
    /// the same helper in the stack traces of two builds.
    pub fn name(&mut self, program: &mut Program<'_>, class: TypeId, recipe: &Recipe) -> StringId {
        let is_of_input = self.files.contains_key(&class)
            && !self.new_classes.contains_key(&class)
            && program.input_class(class).is_some();
        let mut hash = recipe.fingerprint(&program.names);
        let skipped = self.short_names.entry(class).or_default();
        loop {
            let text = match self.plan.writes_mapping {
                true => short_name(*skipped),
                false => [b"h$", &digits(&mut hash)[..]].concat(),
            };
            let name = program.names.intern_string(text);
            let may_hide = is_of_input && self.input_names.contains(&name);
            if !may_hide && !self.taken.contains(&(class, name)) {
                return name;
            }
            *skipped += 1;
        }
    }
}

/// The class of the method that the helper calls last, if the helper is safe there.
fn class_of_callee(
    program: &Program<'_>,
    Proposal { recipe, reach, .. }: &Proposal,
) -> Option<TypeId> {
    let (last, before) = recipe.steps.split_last()?;
    let Op::Invoke(dispatch, callee) = last.op else { return None };
    let class = program.resolve_method(callee).filter(|it| !it.in_library)?.owner;
    let is_literal = |op| matches!(op, Op::ConstString(_) | Op::ConstClass(_));
    let starts_by_initializing =
        dispatch == Dispatch::Static && before.iter().all(|step| is_literal(step.op));
    let is_safe = reach.is_certain
        && program.is_within(class, reach.scope)
        && program.input_class(class).is_some()
        && program.is_interface(class) == Some(false)
        && program.is_subtype(class, TypeId::THROWABLE) == Some(false)
        && !program.keep_flags(Item::Class(class)).contains(KeepFlags::SHAPE)
        && (starts_by_initializing || program.initialization_is_unobservable(class, class, false));
    is_safe.then_some(class)
}

fn prototype(program: &mut Program<'_>, recipe: &Recipe) -> ProtoId {
    let returns = match recipe.result {
        Some((_, ty)) => ty,
        None => program.names.intern_descriptor(&b"V"[..]),
    };
    program.names.intern_proto(Proto { returns, params: recipe.params[..].into() })
}

/// Six digits in base 32, and other ones at each call.
fn digits(hash: &mut Sha256) -> [u8; 6] {
    hash.update([0]);
    let digest = hash.clone().finalize();
    std::array::from_fn(|index| {
        b"0123456789abcdefghijklmnopqrstuv"[usize::from(digest[index] % 32)]
    })
}
