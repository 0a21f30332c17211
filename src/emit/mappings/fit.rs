//! Whether a mapping is the whole mapping of this very dex. With another, rules would keep the
//! wrong classes, and crashes would retrace to the wrong lines.
//!
//! The dex names its mapping's id, and the mapping's hash shows that it is whole. Where either is
//! missing, as before R8 3.2 and with ProGuard, the classes and members of the dex have to tell.

use rustc_hash::FxHashSet;

use super::id::in_markers;
use super::origin::descriptor;
use crate::dex::{Class, Names};
use crate::error::Error;
use crate::mapping::{self, Mapping, java_name, split_package};
use crate::program::{Item, Program, members};

/// A true mapping may seem to miss one member in so many: it leaves out a short name that stayed,
/// and an old format does not say where a signature has changed.
const MEMBERS_PER_MISFIT: usize = 5;
/// Fewer misfits than these prove nothing.
const FEWEST_MISFITS: usize = 3;

const SAME_BUILD: &str = "Pass the mapping of the same build";

pub fn check_fit(mapping: Option<&Mapping>, program: &Program<'_>) -> Result<(), Error> {
    let Some(mapping) = mapping else { return Ok(()) };
    let ids: Vec<String> = in_markers(program).collect();
    let problem = match (&mapping.id, ids.first()) {
        (Some(id), Some(built_with)) if ids.iter().all(|it| it != id) => Some(format!(
            "its pg_map_id is {id}, and the dex was built with the mapping {built_with}. \
             {SAME_BUILD}"
        )),
        (Some(_), Some(_)) if mapping.is_whole => None,
        (None, Some(built_with)) if mapping.classes().is_empty() => Some(format!(
            "it is empty, and the dex was built with the mapping {built_with}. {SAME_BUILD}"
        )),
        _ => misfit_members(mapping, program).or_else(|| lacking_classes(mapping, program)),
    };
    problem.map_or(Ok(()), |problem| Err(Error::Failed(format!("{}: {problem}", mapping.place))))
}

/// Another build has given the same short names to other classes, which have other members.
fn misfit_members(mapping: &Mapping, program: &Program<'_>) -> Option<String> {
    let names = &program.names;
    let (mut count, mut misfits) = (0, Vec::new());
    for class in classes(program) {
        let Some(mapped) = mapping.class(names.descriptor(class.ty)) else { continue };
        for item in members(class) {
            let Some(fits) = fits(names, mapped, item) else { continue };
            count += 1;
            misfits.extend((!fits).then_some(item));
        }
    }
    let is_foreign = misfits.len() >= FEWEST_MISFITS && misfits.len() * MEMBERS_PER_MISFIT > count;
    is_foreign.then(|| {
        let (misfits, first) = (misfits.len(), misfits[0].show(names));
        format!("it does not describe {misfits} of {count} members, such as {first}. {SAME_BUILD}")
    })
}

/// `None` if a mapping need not have the member.
fn fits(names: &Names<'_>, mapped: &mapping::Class, item: Item) -> Option<bool> {
    let (name, descriptor) = match item {
        Item::Field(id) => (names.field(id).name, names.descriptor(names.field(id).ty).to_vec()),
        Item::Method(id) => (names.method(id).name, descriptor(names, names.method(id).proto)),
        Item::Class(_) => return None,
    };
    let name = names.string(name);
    if mapped.member(name, &descriptor).is_some() {
        return Some(true);
    }
    (mapped.source != mapped.name && looks_renamed(name)).then_some(false)
}

/// A mapping that is cut short lacks classes whose names only a shrinker would have chosen.
fn lacking_classes(mapping: &Mapping, program: &Program<'_>) -> Option<String> {
    let renamed = mapping.classes().iter().filter(|it| it.source != it.name);
    let moved = renamed.filter(|it| split_package(&it.source).0 != split_package(&it.name).0);
    let made_up_packages: FxHashSet<&str> = moved.map(|it| split_package(&it.name).0).collect();
    let is_made_up = |class: &String| {
        let (package, name) = split_package(class);
        let is_short = |part: &str| part.is_empty() || looks_renamed(part.as_bytes());
        // Authors write short names too, such as `R` and `BR`, but with a capital.
        looks_renamed(name.as_bytes())
            && name.starts_with(|first: char| first.is_ascii_lowercase())
            && (made_up_packages.contains(package) || package.split('.').all(is_short))
    };
    let types = classes(program).map(|class| program.names.descriptor(class.ty));
    let lacking = types.filter(|it| mapping.class(it).is_none()).map(java_name);
    let first = lacking.filter(is_made_up).min()?;
    Some(format!(
        "it lacks the class {first}, which looks renamed. Pass the whole mapping of the same \
         build, or add the line `{first} -> {first}:` if that is the name in the source"
    ))
}

fn classes<'p, 'a>(program: &'p Program<'a>) -> impl Iterator<Item = &'p Class<'a>> {
    program.classes.iter()
}

/// Shrinkers count `a`, `b`, ..., `a0`, ..., `a00`.
fn looks_renamed(name: &[u8]) -> bool {
    matches!(name, [_] | [_, _] | [_, _, b'0'..=b'9']) && name.iter().all(u8::is_ascii_alphanumeric)
}
