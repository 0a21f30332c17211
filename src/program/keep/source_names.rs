//! What has its source name in an obfuscated build, and need not. R8 renames all that it may, so
//! something names such an item, whatever the rules that we were given say.

use rustc_hash::FxHashSet;

use super::declarations::{constructors, pin_instantiated};
use super::source::Source;
use crate::program::pins::Found;
use crate::program::{Item, KeepFlags, Registry, When, Why};

/// `knows_constructors` says that R8's seeds tell which ones it kept. Their names cannot.
pub(super) fn find(
    source: &Source<'_, '_, '_>,
    registry: &Registry,
    knows_constructors: bool,
) -> Found {
    let definitions = source.definitions;
    let (mut found, mut named) = (Found::default(), FxHashSet::default());
    // A rule or a resource that keeps the item is the better reason to give.
    let is_kept = |item, flags| {
        let mut pins = registry.pins_of(item).iter();
        pins.any(|pin| {
            pin.when == When::Always && pin.flags.contains(flags) && !pin.why.is_doubtful()
        })
    };
    for class in &source.classes {
        let members = class.members.iter().filter(|it| !it.is_renamed && !it.name.starts_with('<'));
        named.extend(members.map(|it| it.item));
        let Some(class) = definitions.class(class.ty).filter(|_| !class.is_renamed) else {
            continue;
        };
        if !is_kept(Item::Class(class.ty), KeepFlags::USED_CLASS) {
            pin_instantiated(definitions, class, (When::Always, Why::SourceName), &mut found);
        }
        let all = constructors(definitions, class).filter(|_| !knows_constructors);
        for item in all.map(|it| Item::Method(it.id)).filter(|&it| !is_kept(it, KeepFlags::USED)) {
            found.add(item, KeepFlags::USED, When::Always, Why::SourceName);
        }
    }

    // Methods that override one another share a name, so one reason serves them all.
    let needs_name = |&item: &Item| {
        let mut pins = registry.pins_of(item).iter();
        pins.any(|pin| pin.flags.contains(KeepFlags::NAME) && !pin.why.is_doubtful())
    };
    let fields = definitions.classes.iter().flat_map(|class| &class.fields);
    let families = definitions.families().into_iter();
    let families = families.map(|family| family.iter().map(|it| Item::Method(it.id)).collect());
    for family in families.chain(fields.map(|it| vec![Item::Field(it.id)])) {
        if family.iter().any(|it| named.contains(it)) && !family.iter().any(needs_name) {
            for item in family.into_iter().filter(|&it| !is_kept(it, KeepFlags::USED)) {
                found.add(item, KeepFlags::USED, When::Always, Why::SourceName);
            }
        }
    }
    found
}

/// Even under `-dontobfuscate`, R8 renames what it makes and adds to names that clash.
pub(super) fn is_obfuscated(source: &Source<'_, '_, '_>) -> bool {
    let names = &source.definitions.program.names;
    source.classes.iter().any(|class| {
        let is_made_up = |name: &str| name.contains("$$") || name.starts_with("$r8$");
        let has_new_name = class.is_renamed && source.name(class.ty) == class.name;
        let mut fields = class.members.iter().filter_map(|member| match member.item {
            Item::Field(id) => Some((&member.name, names.string(names.field(id).name))),
            _ => None,
        });
        !is_made_up(&class.name)
            && (has_new_name
                || fields.any(|(old, new)| !is_made_up(old) && !new.starts_with(old.as_bytes())))
    })
}
