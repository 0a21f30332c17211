//! A method's instructions, with the source's names in place of the dex's.

use rustc_hash::FxHashMap;

use crate::dex::{Code, Operand};
use crate::emit::mappings::Sources;
use crate::program::Item;

/// It has no line numbers, which mean something only through a mapping.
pub fn listing(sources: Sources<'_>, code: &Code<'_>) -> Vec<String> {
    let (program, names) = (sources.program, sources.names());
    let body = match code.decode() {
        Ok(body) => body,
        Err(fault) => return vec![format!("The code cannot be decoded: {fault}")],
    };
    let caught = body.tries.iter().flat_map(|range| &range.catches).filter_map(|it| it.class);
    let caught = caught.map(|ty| (Item::Class(ty), Item::Class(ty)));
    // A mapping lists a member under the class that declares it.
    let named = body.insns.iter().filter_map(|insn| match insn.operand {
        Operand::Type(ty) => Some((Item::Class(ty), Item::Class(ty))),
        Operand::Field(id) => {
            let own = program.resolve_field(id).filter(|it| !it.in_library);
            Some((Item::Field(id), Item::Field(own.map_or(id, |it| it.id))))
        }
        Operand::Method(id) => {
            let own = program.resolve_method(id).filter(|it| !it.in_library);
            Some((Item::Method(id), Item::Method(own.map_or(id, |it| it.id))))
        }
        _ => None,
    });
    let pairs = named.chain(caught).map(|(named, meant)| (named.show(names), sources.name(meant)));
    let translations: FxHashMap<String, String> = pairs.collect();
    let translate = |line: &str| match line.contains('"') {
        true => line.to_owned(),
        false => {
            let words = line.split(' ').map(|word| translations.get(word).map_or(word, |it| it));
            words.collect::<Vec<_>>().join(" ")
        }
    };
    let text = body.show(names).to_string();
    text.lines().filter(|line| !line.starts_with("    .line ")).map(translate).collect()
}
