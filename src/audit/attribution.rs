//! Which class and method of the source each part of a method came from.
//!
//! R8 inlines methods and merges the lambdas of unrelated classes, so the class that holds some code
//! says little. The innermost frame of each line does. An instruction that cannot throw has no line,
//! and counts with the next one that can.

use std::ops::Range;

use crate::dex::{Code, Method};
use crate::emit::mappings::Sources;
use crate::program::Item;

/// Stands for the class of outlines, backports and Dexhone's helpers, which serve many.
pub const HELPERS: &str = "(compiler helpers)";

/// Neighbouring instructions that came from one method.
#[derive(Clone)]
pub struct Share {
    pub class: String,
    pub method: String,
    /// In code units from the method's start.
    end: usize,
}

/// In the order of the code. There is at least one.
pub fn shares(sources: Sources<'_>, method: &Method<'_>) -> Vec<Share> {
    let origin = sources.method(method);
    let sites = method.code.as_ref().map(Code::throw_sites).unwrap_or_default();
    let stacks = origin.stacks(sites.iter().map(|site| site.line));
    // Code that never throws has its frames only in the mapping.
    let first_entry = origin.member.and_then(|member| member.stacks().next()?.first());
    let own = origin.own_frame(0).signature;
    let frames = sites.iter().map(|site| (stacks[&site.line].first(), site.address as usize + 1));
    let frames = frames.map(|(frame, end)| match frame {
        Some(frame) => (frame.class, frame.signature, end),
        None => (&*origin.class, own, end),
    });
    let whole = (&*origin.class, first_entry.map_or(own, |entry| entry.source), 1);

    let mut shares: Vec<Share> = Vec::new();
    for (holder, signature, end) in frames.chain(sites.is_empty().then_some(whole)) {
        let is_helper = origin.is_outline()
            || origin.is_new && signature == own
            || signature.name.ends_with("$dexhone");
        let class = if is_helper { HELPERS } else { author(signature.class.unwrap_or(holder)) };
        match shares.last_mut().filter(|it| it.class == class && it.method == signature.name) {
            Some(last) => last.end = end,
            None => shares.push(Share { class: class.into(), method: signature.name.into(), end }),
        }
    }
    let last = shares.len() - 1;
    shares[last].end = shares[last].end.max(method.code.as_ref().map_or(0, Code::units));
    shares
}

/// Divides a method's bytes among its shares, without a remainder.
pub fn divide(shares: &[Share], bytes: usize) -> impl Iterator<Item = (&Share, Range<usize>)> {
    let units = shares.last().map_or(1, |share| share.end) as u64;
    shares.iter().scan(0, move |start, share| {
        let end = (bytes as u64 * share.end as u64 / units) as usize;
        Some((share, std::mem::replace(start, end)..end))
    })
}

/// The class of the source that declared a class or a member of the present program.
pub fn declarer(sources: Sources<'_>, item: Item) -> String {
    let class = item.class(sources.names());
    let origin = match item {
        _ if sources.program.input_class(class).is_none() => return HELPERS.into(),
        Item::Field(id) => sources.field(id),
        _ => return author(&sources.class_name(class)).into(),
    };
    author(origin.own_frame(0).signature.class.unwrap_or(&origin.class)).into()
}

/// The class for which D8 or R8 has made this one, or else itself.
fn author(class: &str) -> &str {
    let made =
        ["$$ExternalSynthetic", "$$InternalSynthetic"].iter().find_map(|it| class.split_once(it));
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
