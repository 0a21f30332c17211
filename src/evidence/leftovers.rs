//! What R8 has left although nothing that we see reaches it.
//!
//! R8 traces as `remove-unreachable` does. So if its output has more than our trace finds, it had a
//! root that we lack: a rule that we were not given, a keep annotation, or one of its own cases,
//! such as the constructor of a `Fragment`. Only what our own changes make dead may go.

use crate::analysis::reachability::{Reached, trace};
use crate::dex::{Access, Action, Class, Method, MethodId, StringId};
use crate::program::{Definitions, Item, KeepFlags, Pin, Program, When, Why, members};

/// R8 may give out such a name again, by chance or from a library that was minified before.
const LONGEST_MADE_UP_NAME: usize = 3;
/// R8 keeps a few names for reasons of its own. Their pins are enough.
const FEWEST_UNEXPLAINED: usize = 5;

/// It comes after [`gather`](super::gather).
pub fn leftover_pins(program: &Program<'_>) -> Vec<(Item, Pin)> {
    if !is_shrunk_by_r8(program) {
        return Vec::new();
    }
    let definitions = Definitions::new(program);
    let reached = trace(&definitions, |_, _| true);
    let mut pins = Vec::new();
    let mut pin =
        |item, flags| pins.push((item, Pin { flags, when: When::Always, why: Why::Leftover }));
    for class in &definitions.classes {
        if !reached.is_present(Item::Class(class.ty)) {
            pin(Item::Class(class.ty), KeepFlags::USED);
        }
        if !reached.is_instantiated(class.ty) && expects_instances(&definitions, &reached, class) {
            pin(Item::Class(class.ty), KeepFlags::USED_CLASS);
        }
        for member in members(class).filter(|&it| is_left_over(&definitions, &reached, it)) {
            pin(member, KeepFlags::USED);
        }
    }
    pins
}

/// What has its source name and is used by nothing, and yet is kept by no rule or seed. R8 had a
/// rule for it, so those that we were given are not all.
pub fn unexplained(program: &Program<'_>) -> Vec<Item> {
    if !is_shrunk_by_r8(program) {
        return Vec::new();
    }
    let (definitions, names) = (Definitions::new(program), &program.names);
    let is_telling = |item: Item| match (item, item.name(names)) {
        (Item::Method(id), _) if may_share_its_name(&definitions, id) => false,
        (_, Some(name)) => {
            name != StringId::INIT && names.string(name).len() > LONGEST_MADE_UP_NAME
        }
        (_, None) => true,
    };
    let named =
        program.pins().filter(|&(item, pin)| pin.why == Why::SourceName && is_telling(item));
    let mut named: Vec<Item> = named.map(|(item, _)| item).collect();
    if !named.is_empty() {
        let reached = trace(&definitions, |_, pin| pin.why != Why::SourceName);
        named.retain(|&item| !reached.is_present(item));
    }
    if named.len() < FEWEST_UNEXPLAINED { Vec::new() } else { named }
}

/// R8 gives one name to all methods of interfaces that have one signature, related or not.
fn may_share_its_name(definitions: &Definitions<'_, '_>, method: MethodId) -> bool {
    let above = definitions.with_supertypes(definitions.program.names.method(method).class);
    let mut interfaces = above.filter(|it| it.access.contains(Access::INTERFACE));
    interfaces.any(|it| definitions.find(it.ty, definitions.selector(method)).is_some())
}

fn is_shrunk_by_r8(program: &Program<'_>) -> bool {
    program.may_shrink() && program.world().is_some_and(|it| it.is_minified)
}

fn is_left_over(definitions: &Definitions<'_, '_>, reached: &Reached, member: Item) -> bool {
    let has_idle_code = |method: &Method<'_>| !reached.runs(method.id) && !is_stub(method);
    // R8's class merging leaves private methods behind. Without its name, only reflection that lists
    // one could find it, and that has pinned what it sees.
    let is_nameless = |method: &Method<'_>| {
        method.access.contains(Access::PRIVATE)
            && member.name(&definitions.program.names) != Some(StringId::INIT)
            && !definitions.program.keep_flags(member).contains(KeepFlags::NAME)
    };
    match member {
        Item::Method(id) if definitions.method(id).is_some_and(is_nameless) => false,
        _ if !reached.is_present(member) => true,
        Item::Method(id) => definitions.method(id).is_some_and(has_idle_code),
        _ => false,
    }
}

/// R8 leaves `throw null` in a method that calls name but never run.
fn is_stub(method: &Method<'_>) -> bool {
    method.code.as_ref().is_none_or(|code| code.units() <= 2 && code.count(Action::Throw) == 1)
}

/// R8 takes the instance members from a class that has no instances, unless a subclass has some.
fn expects_instances(
    definitions: &Definitions<'_, '_>,
    reached: &Reached,
    class: &Class<'_>,
) -> bool {
    let is_of_instance = |access: Access| !access.contains(Access::STATIC);
    let has_members = class.fields.iter().any(|it| is_of_instance(it.access))
        || class.methods.iter().any(|it| is_of_instance(it.access) && !is_stub(it));
    let is_base = || {
        let below = definitions.descendants(definitions.class(class.ty)?, usize::MAX)?;
        Some(below.iter().any(|it| reached.is_instantiated(it.ty)))
    };
    !class.access.contains(Access::ABSTRACT) && has_members && is_base() != Some(true)
}
