//! Names an inherited member by the class that declares it, which saves an id for each subclass.
//!
//! ```text
//! invoke-virtual v0, LDog;->name()Ljava/lang/String;      invoke-virtual v0, LPet;->name()Ljava/lang/String;
//! invoke-virtual v1, LCat;->name()Ljava/lang/String;  =>  invoke-virtual v1, LPet;->name()Ljava/lang/String;
//! ```
//!
//! A reference resolves to the same member as before, so it dispatches and initializes as it did. No
//! instruction changes but for its index, and it works in an open world.
//!
//! It declines a member of the library, whose class may differ from device to device; a member of an
//! interface that is named by a class; a class that some device may not load; and a member that any
//! of its users could not name directly. Every `invoke-super` stays as it is, and so does a
//! reference in a file that does not name the declaring class.

use cranelift_entity::EntityRef;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::dex::{
    Action, FieldId, IdKind, IdSet, MethodId, Operand, Reference, Renumbering, TypeId,
};
use crate::program::{Item, KeepFlags, Program};
use crate::transform::{Context, Decline, PassStats, Plan, ProgramPass};

pub static PASS: ProgramPass = ProgramPass {
    name: "rebind-references",
    summary: "names inherited members by the class that declares them",
    run,
};

fn run(program: &mut Program<'_>, plan: &Plan, stats: &mut PassStats) {
    let context = Context::new(program, plan);
    let count = |kind| (0..program.names.count(kind)).into_par_iter();
    let fields = count(IdKind::Field).map(FieldId::new);
    let fields: Vec<_> = fields.map(|id| declared_field(program, id).unwrap_or(id)).collect();
    let methods = count(IdKind::Method).map(MethodId::new);
    let methods: Vec<_> = methods.map(|id| declared_method(program, id).unwrap_or(id)).collect();
    let uses = context.search(|reference, note| match reference {
        Reference::Field(_, id) if fields[id.index()] != id => note(reference),
        Reference::Method(_, id) if methods[id.index()] != id => note(reference),
        _ => {}
    });

    // An id is saved only if all its uses can do without it.
    let mut verdicts = FxHashMap::<Item, bool>::default();
    let mut users = FxHashSet::default();
    for (method, references) in uses {
        let host = program.names.method(method.id).class;
        let may_change = !program.is_rejected(host)
            && !program.keep_flags(Item::Method(method.id)).contains(KeepFlags::CODE);
        users.insert(method.id);
        for reference in references {
            let (item, action, operands) = match reference {
                Reference::Field(action, id) => {
                    (Item::Field(id), action, [id, fields[id.index()]].map(Operand::Field))
                }
                Reference::Method(dispatch, id) => (
                    Item::Method(id),
                    Action::Invoke(dispatch),
                    [id, methods[id.index()]].map(Operand::Method),
                ),
                _ => continue,
            };
            let links = operands.iter().all(|it| program.always_links(host, action, it));
            *verdicts.entry(item).or_insert(true) &= may_change && links;
        }
    }
    drop(context);
    let rebound = verdicts.values().filter(|&&is_rebound| is_rebound).count();
    stats.changes += rebound;
    stats.declined.extend(std::iter::repeat_n(Decline::Inaccessible, verdicts.len() - rebound));

    let Program { names, files, classes, .. } = program;
    let by_file = classes.par_chunk_by_mut(|a, b| a.file == b.file);
    by_file.filter(|_| rebound > 0).for_each(|classes| {
        // A class that the file does not name yet would cost more than the id saves.
        let named: FxHashSet<TypeId> =
            IdSet::of(names, &files[classes[0].file], classes).types().collect();
        let pays = |old: Item, new: Item| {
            verdicts.get(&old) == Some(&true) && named.contains(&new.class(names))
        };
        let mut new = Renumbering::default();
        new.set(choose(&fields, |old, new| pays(Item::Field(old), Item::Field(new))));
        new.set(choose(&methods, |old, new| pays(Item::Method(old), Item::Method(new))));
        let methods = classes.iter_mut().flat_map(|class| &mut class.methods);
        let methods = methods.filter(|it| users.contains(&it.id));
        methods.filter_map(|method| method.code.as_mut()).for_each(|code| new.apply(code));
    });
}

/// For each id, the declared one if that `pays`, and else itself.
fn choose<Id: EntityRef>(declared: &[Id], pays: impl Fn(Id, Id) -> bool) -> Vec<Id> {
    let pairs = (0..).map(Id::new).zip(declared);
    pairs.map(|(old, &new)| if old != new && pays(old, new) { new } else { old }).collect()
}

fn declared_field(program: &Program<'_>, id: FieldId) -> Option<FieldId> {
    let named = program.names.field(id).class;
    let member = program.is_own_class(named).then(|| program.resolve_field(id))??;
    (!member.in_library).then_some(member.id)
}

fn declared_method(program: &Program<'_>, id: MethodId) -> Option<MethodId> {
    let named = program.names.method(id).class;
    let member = program.is_own_class(named).then(|| program.resolve_method(id))??;
    // A call on an interface also tests its receiver, and has to test for the same one.
    let is_class = |ty: TypeId| program.is_interface(ty) == Some(false);
    (!member.in_library && is_class(named) && is_class(member.owner)).then_some(member.id)
}
