//! Merges classes that have only static members, and so need no number.
//!
//! ```text
//! class A { static X = new Lock(); static f() }        class A { static X = new Lock(); static f()
//! class B { static Y = new int[4]; static g() }   =>             static Y = new int[4]; static g() }
//! ```
//!
//! R8 does this for classes without an initializer. Here those with a quiet one merge too, if their
//! initializers are equally deep, so that none comes to wait for itself. Touching one then runs
//! them all. So a class that the profile has at startup merges only with others of those, and any
//! other keeps its initializer to itself unless the goal is size.

use indexmap::IndexMap;
use rayon::prelude::*;
use rustc_hash::FxBuildHasher;

use super::candidates::{can_be_a_branch, initializer_depth, package_of};
use super::{bodies, merge};
use crate::dex::{Access, Action, Class, FieldId, MethodId, StringId, TypeId};
use crate::program::{Changes, Item, Namer, Program, members};
use crate::transform::mentions::Mentions;
use crate::transform::restructure::{Proposal, restructure};
use crate::transform::schedule::units;
use crate::transform::{Context, Decline, Goal, PassStats, Plan};

/// Each method of a class has a name of its own, and a file has about so many short ones.
const MAX_METHODS: usize = 104;
/// Bounds the work that the first use of any member sets off.
const MAX_INITIALIZER_UNITS: usize = 600;

struct Holder {
    class: TypeId,
    fields: Vec<FieldId>,
    methods: Vec<MethodId>,
    initializer: Option<MethodId>,
    initializer_units: usize,
    affected: Vec<Item>,
}

/// What classes must have in common.
#[derive(PartialEq, Eq, Hash)]
struct Kind {
    initializer_depth: usize,
    is_for_startup: bool,
    file: usize,
    package: Vec<u8>,
}

pub fn run(program: &mut Program<'_>, plan: &Plan, stats: &mut PassStats) {
    let groups = groups(&Context::new(program, plan), stats);
    let done =
        restructure(program, plan, stats, groups, |program, all| propose(program, plan, all));
    stats.changes += done.map_or(0, |(all, _)| all.iter().map(|it| it.len() - 2).sum());
}

fn groups<'a>(context: &Context<'_, 'a>, stats: &mut PassStats) -> Vec<Vec<Holder>> {
    let definitions = &context.definitions;
    let is_holder = |class: &&&Class<'_>| {
        let flags = class.fields.iter().map(|it| it.access);
        let mut flags = flags.chain(class.methods.iter().map(|it| it.access));
        flags.all(|it| it.contains(Access::STATIC))
            && (class.superclass, class.interfaces.len()) == (Some(TypeId::OBJECT), 0)
            && !class.access.contains(Access::INTERFACE)
            && definitions.subtypes(class.ty).is_empty()
    };
    let classes: Vec<&Class<'a>> = definitions.classes.iter().filter(is_holder).copied().collect();
    let mentions = context.mentions(classes.iter().map(|class| class.ty));
    let classes = classes.into_par_iter().filter(|it| !mentions[&it.ty].has(Action::NewInstance));
    let verdicts: Vec<_> =
        classes.map(|it| (it.ty, describe(context, it, &mentions[&it.ty]))).collect();

    let mut by_kind = IndexMap::<Kind, Vec<Vec<Holder>>, FxBuildHasher>::default();
    for (kind, holder) in verdicts.into_iter().filter_map(|it| stats.admit(Item::Class(it.0), it.1))
    {
        let groups = by_kind.entry(kind).or_default();
        let has_room = |group: &&mut Vec<Holder>| {
            let all = || group.iter().chain([&holder]);
            all().map(|it| it.methods.len()).sum::<usize>() <= MAX_METHODS
                && all().map(|it| it.initializer_units).sum::<usize>() <= MAX_INITIALIZER_UNITS
        };
        match groups.iter_mut().find(has_room) {
            Some(group) => group.push(holder),
            None => groups.push(vec![holder]),
        }
    }
    by_kind.into_values().flatten().filter(|group| group.len() > 1).collect()
}

fn describe<'a>(
    context: &Context<'_, 'a>,
    class: &Class<'a>,
    mentions: &Mentions,
) -> Result<(Kind, Holder), Decline> {
    let program = context.program;
    super::candidates::is_unpinned(context, class)?;
    if mentions.names_arrays {
        return Err(Decline::TypeTest);
    }
    if !mentions.is_accessible {
        return Err(Decline::Inaccessible);
    }
    class.methods.iter().try_for_each(|it| context.check_portable(it, class.ty))?;
    let initializer = class.initializer(&program.names);
    let is_for_startup = program.is_startup_class(class);
    if let Some(initializer) = initializer {
        can_be_a_branch(context, initializer)?;
        // A profile may leave out a whole library, so it cannot tell that a class is not needed.
        if context.plan.goal != Goal::Size && !is_for_startup {
            return Err(Decline::MayInitialize);
        }
    }
    let kind = Kind {
        initializer_depth: initializer_depth(context, class)?,
        is_for_startup,
        file: class.file,
        package: package_of(context, class),
    };
    let methods = class.methods.iter().map(|it| it.id);
    let holder = Holder {
        class: class.ty,
        fields: class.fields.iter().map(|it| it.id).collect(),
        methods: methods.filter(|&it| program.names.method(it).name != StringId::CLINIT).collect(),
        initializer: initializer.map(|it| it.id),
        initializer_units: initializer.map_or(0, units),
        affected: members(class)
            .chain([Item::Class(class.ty)])
            .chain(mentions.items.iter().copied())
            .collect(),
    };
    Ok((kind, holder))
}

fn propose<'a>(program: &mut Program<'a>, plan: &Plan, groups: &[Vec<Holder>]) -> Proposal<'a> {
    let (mut changes, mut namer, mut layout) =
        (Changes::default(), Namer::default(), bodies::Layout::default());
    let context = Context::new(program, plan);
    groups.iter().for_each(|group| namer.survey(&context.definitions, group[0].class));
    drop(context);
    for group in groups {
        let (names, home) = (&mut program.names, group[0].class);
        for holder in &group[1..] {
            changes.merge_class(holder.class, home);
            holder
                .fields
                .iter()
                .for_each(|&it| changes.change_field(it, namer.field_for(names, it, home)));
            holder
                .methods
                .iter()
                .for_each(|&it| changes.change_method(it, namer.method_for(names, it, home), None));
        }
        merge::chain_initializers(
            group.iter().filter_map(|it| it.initializer).collect(),
            &mut changes,
            &mut layout,
        );
    }
    let affected =
        |group: &Vec<Holder>| group.iter().flat_map(|it| &it.affected).copied().collect();
    Proposal {
        changes,
        bodies: bodies::write(&Context::new(program, plan), &layout, std::iter::empty()),
        affected: groups.iter().map(affected).collect(),
    }
}
