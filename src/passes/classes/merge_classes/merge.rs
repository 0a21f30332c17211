//! Lays out the members of each merged class, and proposes the change.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::bodies::{self, Layout, MergedMethods, Tag};
use super::groups::Group;
use crate::dex::{Access, FieldId, FieldRef, MethodId, MethodRef, Names, Proto, ProtoId, TypeId};
use crate::program::{Changes, Item, Namer, Program, Signature};
use crate::transform::restructure::Proposal;
use crate::transform::{Context, Plan};

const CONSTRUCTOR: Access = Access::PUBLIC.union(Access::CONSTRUCTOR);

pub fn propose<'a>(program: &mut Program<'a>, plan: &Plan, groups: &[Group]) -> Proposal<'a> {
    let classes = || {
        groups
            .iter()
            .flat_map(|it| it.classes.iter().map(|class| (class.class, it.classes[0].class)))
    };
    let mut namer = Namer::default();
    let context = Context::new(program, plan);
    groups.iter().for_each(|group| namer.survey(&context.definitions, group.classes[0].class));
    drop(context);
    let mut planner = Planner {
        program,
        namer,
        homes: classes().collect(),
        changes: Changes::default(),
        layout: Layout::default(),
    };
    let affected = groups.iter().map(|group| planner.group(group)).collect();
    let Planner { mut changes, layout, .. } = planner;
    for shared in &layout.shared {
        let keeper = shared.branches[0].1;
        shared.branches[1..].iter().for_each(|&(_, inlinee)| changes.absorb(inlinee, keeper));
    }
    let classes = groups.iter().flat_map(|group| &group.classes);
    let users = classes.flat_map(|it| it.allocators.iter().chain(&it.testers)).copied();
    Proposal {
        changes,
        bodies: bodies::write(&Context::new(program, plan), &layout, users),
        affected,
    }
}

struct Planner<'p, 'a> {
    program: &'p mut Program<'a>,
    namer: Namer,
    /// For each class of each group, the one that stays.
    homes: FxHashMap<TypeId, TypeId>,
    changes: Changes<'a>,
    layout: Layout,
}

impl Planner<'_, '_> {
    /// Returns what the group affects.
    fn group(&mut self, group: &Group) -> Vec<Item> {
        let home = group.classes[0].class;
        let mut affected: Vec<_> =
            group.classes.iter().flat_map(|it| &it.affected).copied().collect();
        group.classes[1..].iter().for_each(|it| self.changes.merge_class(it.class, home));
        self.fields(group);
        self.statics(group);
        let int = self.program.names.intern_descriptor(&b"I"[..]);
        let field = self.namer.field(&mut self.program.names, home, int);
        // The fence at the end of a constructor then publishes the number with the object.
        self.changes.add_field(field, Access::PUBLIC | Access::FINAL);
        affected.push(Item::Field(field));
        for (number, class) in (0..).zip(&group.classes) {
            self.layout.tags.insert(class.class, Tag { field, number });
        }

        self.constructors(group, field);
        // A parameter of another type keeps these apart from the constructors that get a number.
        for &(inherited, _) in group.classes.iter().flat_map(|it| &it.inherited_constructors) {
            let forwarder = with_number(&mut self.program.names, inherited, home, b"B");
            if self.layout.forwarders.insert((field, inherited), forwarder).is_none() {
                self.changes.add_method(forwarder, CONSTRUCTOR | Access::SYNTHETIC);
                affected.push(Item::Method(forwarder));
            }
        }
        for place in 0..group.classes[0].overrides.len() {
            let branches = (0..).zip(group.classes.iter().map(|it| it.overrides[place]));
            self.share(MergedMethods { field, branches: branches.collect() });
        }
        for &method in group.classes[1..].iter().flat_map(|it| &it.other_methods) {
            let old = self.program.names.method(method);
            let proto = self.merged_proto(method);
            let free =
                self.namer.method(&mut self.program.names, MethodRef { class: home, proto, ..old });
            let name = self.program.names.method(free).name;
            if name != old.name {
                let new = self.program.names.intern_method(MethodRef { name, ..old });
                self.changes.change_method(method, new, None);
            }
        }
        affected
    }

    /// Each field takes the first slot of its type and flags that its class has not taken yet.
    fn fields(&mut self, group: &Group) {
        let mut slots = FxHashMap::<_, Vec<FieldId>>::default();
        for (place, class) in group.classes.iter().enumerate() {
            let mut taken = FxHashMap::<_, usize>::default();
            for &(field, (ty, access)) in &class.fields {
                let key = (self.merged(ty), access);
                let (slots, next) = (slots.entry(key).or_default(), taken.entry(key).or_default());
                let names = &mut self.program.names;
                match slots.get(*next) {
                    Some(_) => self.changes.remove(Item::Field(field)),
                    None if place == 0 => slots.push(field),
                    None => slots.push(self.namer.field(names, group.classes[0].class, key.0)),
                }
                let renamed =
                    FieldRef { name: names.field(slots[*next]).name, ..names.field(field) };
                self.changes.change_field(field, names.intern_field(renamed));
                *next += 1;
            }
        }
    }

    /// Each static field stays one of its own, and the initializers run one after the other.
    fn statics(&mut self, group: &Group) {
        let (names, home) = (&mut self.program.names, group.classes[0].class);
        for &field in group.classes[1..].iter().flat_map(|it| &it.static_fields) {
            self.changes.change_field(field, self.namer.field_for(names, field, home));
        }
        let chain = group.classes.iter().filter_map(|it| it.initializer).collect();
        chain_initializers(chain, &mut self.changes, &mut self.layout);
    }

    /// Those with the same parameters become one, and each gets the number as its last.
    fn constructors(&mut self, group: &Group, field: FieldId) {
        let mut alike = IndexMap::<_, Vec<_>, FxBuildHasher>::default();
        for (number, class) in (0..).zip(&group.classes) {
            for &(constructor, _) in &class.constructors {
                alike
                    .entry(self.merged_proto(constructor))
                    .or_default()
                    .push((number, constructor));
            }
        }
        for branches in alike.into_values() {
            let (names, keeper) = (&mut self.program.names, branches[0].1);
            let new = with_number(names, keeper, names.method(keeper).class, b"I");
            let arguments = (0..=names.parameter_count(keeper)).collect();
            self.changes.change_method(
                keeper,
                new,
                Some(Signature { access: CONSTRUCTOR, arguments, code: None }),
            );
            self.layout.constructors.extend(branches.iter().map(|it| (it.1, keeper)));
            self.share(MergedMethods { field, branches });
        }
    }

    fn share(&mut self, shared: MergedMethods) {
        shared.branches[1..].iter().for_each(|it| self.changes.remove(Item::Method(it.1)));
        self.layout.shared.push(shared);
    }

    fn merged(&self, ty: TypeId) -> TypeId {
        self.homes.get(&ty).copied().unwrap_or(ty)
    }

    fn merged_proto(&mut self, method: MethodId) -> ProtoId {
        let names = &self.program.names;
        let Proto { returns, params } = names.proto(names.method(method).proto);
        let proto = Proto {
            returns: self.merged(*returns),
            params: params.iter().map(|&ty| self.merged(ty)).collect(),
        };
        self.program.names.intern_proto(proto)
    }
}

/// Has the first of the initializers run all the others.
pub fn chain_initializers(chain: Vec<MethodId>, changes: &mut Changes<'_>, layout: &mut Layout) {
    for &inlinee in chain.iter().skip(1) {
        changes.remove(Item::Method(inlinee));
        changes.absorb(inlinee, chain[0]);
    }
    layout.initializers.extend((!chain.is_empty()).then_some(chain));
}

/// The constructor of `class` that takes what another does, and then a number.
fn with_number(
    names: &mut Names<'_>,
    constructor: MethodId,
    class: TypeId,
    number: &'static [u8],
) -> MethodId {
    let (old, number) = (names.method(constructor), names.intern_descriptor(number));
    let Proto { returns, params } = names.proto(old.proto).clone();
    let proto =
        names.intern_proto(Proto { returns, params: params.into_iter().chain([number]).collect() });
    names.intern_method(MethodRef { class, proto, ..old })
}
