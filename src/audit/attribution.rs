//! Which class and method of the source each part of a method came from.
//!
//! R8 inlines methods and merges the lambdas of unrelated classes, so the class that holds some code
//! says little. The innermost frame of each line does. An instruction that cannot throw has no line,
//! and counts with the next one that can, or else with the method that holds it.

use std::ops::Range;

use crate::dex::{Code, Method};
use crate::emit::mappings::Sources;
use crate::mapping::{Signature, split_package};
use crate::program::Item;

/// Stands for the class of outlines, backports and Dexhone's helpers, which serve many.
pub const HELPERS: &str = "(compiler helpers)";

const CODE_HEADER_BYTES: usize = 16;

/// Neighbouring instructions that came from one method.
#[derive(Clone)]
pub struct Share {
    pub class: Box<str>,
    pub method: Box<str>,
    /// In code units from the method's start.
    end: usize,
}

/// In the order of the code. There is at least one.
pub fn shares(sources: Sources<'_>, method: &Method<'_>) -> Vec<Share> {
    let origin = sources.method(method);
    let sites = method.code.as_ref().map(Code::throw_sites).unwrap_or_default();
    let frames = origin.innermost(sites.iter().map(|site| site.line));
    let own = (&*origin.class, origin.own_frame(0).signature);
    let thrown = sites
        .iter()
        .map(|site| (frames.get(&site.line).copied().unwrap_or(own), site.end as usize));
    // Code that never throws has its frames only in the mapping.
    let first_entry = origin.member.and_then(|member| member.entries.iter().next());
    let rest = first_entry.filter(|_| sites.is_empty()).map_or(own, |entry| (own.0, entry.source));
    let units = method.code.as_ref().map_or(0, Code::units).max(1);

    let mut shares: Vec<Share> = Vec::new();
    let mut parts = thrown.chain([(rest, units)]).peekable();
    while let Some((frame @ (holder, signature), end)) = parts.next() {
        if parts.peek().is_some_and(|next| next.0 == frame) {
            continue;
        }
        let is_helper = origin.is_outline()
            || origin.is_new && signature == own.1
            || signature.name.ends_with("$dexhone");
        let class = if is_helper { HELPERS } else { author_of_member(holder, signature) };
        match shares.last_mut().filter(|it| (&*it.class, &*it.method) == (class, signature.name)) {
            Some(last) => last.end = end,
            None => shares.push(Share { class: class.into(), method: signature.name.into(), end }),
        }
    }
    shares.shrink_to_fit();
    shares
}

/// Divides a method's bytes among its shares, without a remainder.
pub fn divide(shares: &[Share], bytes: u64) -> impl Iterator<Item = (&Share, u64)> {
    let units = shares.last().map_or(1, |share| share.end) as u64;
    shares.iter().scan(0, move |start, share| {
        let end = bytes * share.end as u64 / units;
        Some((share, end - std::mem::replace(start, end)))
    })
}

/// Divides a code item of so many bytes. Each share has its very instructions, so that it does not
/// change with its neighbours. The last also has the item's header and its handlers.
pub fn divide_code(shares: &[Share], bytes: usize) -> impl Iterator<Item = (&Share, Range<usize>)> {
    let instructions = shares.iter().scan(CODE_HEADER_BYTES, |start, share| {
        let end = CODE_HEADER_BYTES + 2 * share.end;
        Some((share, std::mem::replace(start, end)..end))
    });
    let rest = shares.last().into_iter().flat_map(move |last| {
        [(last, 0..CODE_HEADER_BYTES), (last, CODE_HEADER_BYTES + 2 * last.end..bytes)]
    });
    instructions.chain(rest).map(move |(share, it)| (share, it.start.min(bytes)..it.end.min(bytes)))
}

/// The class of the source that declared a class or a member of the present program.
pub fn declarer(sources: Sources<'_>, item: Item) -> String {
    let class = item.class(sources.names());
    let origin = match item {
        _ if sources.program.input_class(class).is_none() => return HELPERS.into(),
        Item::Field(id) => sources.field(id),
        _ => return author(&sources.class_name(class)).into(),
    };
    author_of_member(&origin.class, origin.own_frame(0).signature).into()
}

fn author_of_member<'m>(holder: &'m str, member: Signature<'m>) -> &'m str {
    match member.class {
        Some(class) if is_made_by_r8(class, holder) => HELPERS,
        class => author(class.unwrap_or(holder)),
    }
}

/// What R8 adds to a class, as when it merges others into it, has the class's source name in its
/// new package: `u0.Cart` for `com.example.Cart`, or just `Cart` after repackaging.
fn is_made_by_r8(class: &str, holder: &str) -> bool {
    let ((package, name), (own_package, own_name)) = (split_package(class), split_package(holder));
    package != own_package && (package.is_empty() || name == own_name && !package.contains('.'))
}

/// The class for which D8 or R8 has made this one, or else itself.
fn author(class: &str) -> &str {
    let marks = ["$$ExternalSynthetic", "$$InternalSynthetic"];
    let made = marks.iter().filter(|it| class.contains(*it)).find_map(|it| class.split_once(it));
    match made {
        Some((context, kind)) if kind.starts_with("Lambda") => context,
        // Such a class is named after whichever of its users came first.
        Some(_) => HELPERS,
        None if class.ends_with("$EnumUnboxingSharedUtility") => HELPERS,
        None => {
            let suffixes = ["$-CC", "$-EL", "-IA", "$EnumUnboxingLocalUtility"];
            suffixes.iter().find_map(|it| class.strip_suffix(it)).unwrap_or(class)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_r8_adds_to_a_class_has_its_name_in_another_package() {
        let is_made = |class| is_made_by_r8(class, "com.example.Cart");
        assert!(is_made("u0.Cart") && is_made("Cart"));
        assert!(!is_made("com.example.Cart") && !is_made("com.shop.Cart") && !is_made("rx.Single"));
        assert!(!is_made_by_r8("Cart", "Main"));
    }

    #[test]
    fn the_code_of_a_share_does_not_depend_on_the_others() {
        let share = |end| Share { class: "".into(), method: "".into(), end };
        for (units, bytes) in [(4, 24), (101, 240)] {
            let shares = [share(3), share(units)];
            let parts = Vec::from_iter(divide_code(&shares, bytes).map(|it| it.1));
            assert_eq!(parts[0], 16..22);
            assert_eq!(parts.iter().map(Range::len).sum::<usize>(), bytes);
        }
    }
}
