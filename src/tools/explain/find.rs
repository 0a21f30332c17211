//! From a name as a person types it to definitions of the input.

use rayon::prelude::*;

use super::text::first_few;
use crate::emit::mappings::Sources;
use crate::mapping::Mapping;
use crate::program::{Item, members};
use crate::spelling;

type Test<'t> = &'t (dyn Fn(Item, &Name) -> bool + Sync);

/// One class, or the members that have one name. The error is a message.
pub fn find(sources: Sources<'_>, typed: &str) -> Result<Vec<Item>, String> {
    let (program, wanted) = (sources.program, Name::new(typed));
    let classes = program.classes.par_iter();
    let items = classes.flat_map_iter(|it| [Item::Class(it.ty)].into_iter().chain(members(it)));
    let named = |item| (item, Name::new(&sources.name(item)));
    let all: Vec<(Item, Name)> = items.map(named).collect();

    let in_dex = Sources { mapping: None, program };
    let is_exact = |_, name: &Name| name.path == wanted.path && wanted.fits(name);
    let is_in_dex = |item: Item, _: &Name| {
        item.show(&program.names) == typed || is_exact(item, &Name::new(&in_dex.name(item)))
    };
    let tests: [Test<'_>; 3] = [&is_exact, &|_, name| wanted.fits(name), &is_in_dex];
    for test in tests {
        let found: Vec<_> = all.par_iter().filter(|(item, name)| test(*item, name)).collect();
        match found.first() {
            None => {}
            Some(first) if found.iter().all(|it| it.1.path == first.1.path) => {
                return Ok(found.iter().map(|it| it.0).collect());
            }
            Some(_) => {
                let names = first_few(found.iter().map(|it| sources.name(it.0)).collect());
                return Err(format!("`{typed}` may be {names}. Give more of the name"));
            }
        }
    }

    let hosts = sources.mapping.map_or_else(Vec::new, |mapping| hosts(mapping, &wanted));
    let hosts = all.iter().filter(|(_, name)| hosts.binary_search(&name.path).is_ok());
    let hosts: Vec<_> = hosts.map(|it| sources.name(it.0)).collect();
    if !hosts.is_empty() {
        let hosts = first_few(hosts);
        return Err(format!("R8 has inlined or merged `{typed}` into {hosts}. Ask for that name"));
    }
    let ends: Vec<_> = all.par_iter().map(|(_, name)| wanted.end_of(name).to_lowercase()).collect();
    let nearest = spelling::nearest(&wanted.path.to_lowercase(), ends.iter().map(String::as_str));
    let cure = match all.iter().zip(&ends).find(|(_, end)| Some(end.as_str()) == nearest) {
        Some((&(item, _), _)) => format!("Did you mean `{}`?", sources.name(item)),
        None if sources.mapping.is_some() => "R8 may have removed it".into(),
        None => "If R8 has renamed it, pass --mapping-in".into(),
    };
    Err(format!("the input has no class or member `{typed}`. {cure}"))
}

/// The paths of the members that have code of the wanted class or method, sorted.
fn hosts(mapping: &Mapping, wanted: &Name) -> Vec<String> {
    let hosts = mapping.classes().par_iter().flat_map_iter(|class| {
        let members = class.members().filter(|member| {
            member.entries.iter().any(|frame| {
                let holder = frame.source.class.unwrap_or(&class.source);
                wanted.fits(&Name::new(holder))
                    || wanted.fits(&Name::new(&frame.source.java_name(holder)))
            })
        });
        members.map(|member| Name::new(&member.source.java_name(&class.source)).path)
    });
    let mut hosts: Vec<_> = hosts.collect();
    hosts.sort_unstable();
    hosts
}

/// With dots for each of the ways to separate the parts of a name.
struct Name {
    path: String,
    parameters: Option<Vec<String>>,
}

impl Name {
    fn new(text: &str) -> Name {
        let text = text.replace("...", "[]").replace("::", ".").replace(['#', '$', '/'], ".");
        let (path, list) = text.split_once('(').map_or((&*text, None), |it| (it.0, Some(it.1)));
        let parameters = list.map(|list| {
            let list = list.split(')').next().unwrap_or(list).split(',').map(str::trim);
            list.filter(|ty| !ty.is_empty()).map(str::to_owned).collect()
        });
        Name { path: path.trim().to_owned(), parameters }
    }

    /// Whether this is the full name, or leaves out packages or the parameters.
    fn fits(&self, full: &Name) -> bool {
        let ends = |full: &str, end: &str| {
            full.strip_suffix(end).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
        };
        let parameters_fit = |own: &Vec<String>| {
            let full = full.parameters.as_ref().filter(|full| full.len() == own.len());
            full.is_some_and(|full| full.iter().zip(own).all(|(full, own)| ends(full, own)))
        };
        ends(&full.path, &self.path) && self.parameters.as_ref().is_none_or(parameters_fit)
    }

    /// As many parts of the full name as this has.
    fn end_of<'f>(&self, full: &'f Name) -> &'f str {
        let dot = full.path.rmatch_indices('.').nth(self.path.matches('.').count());
        &full.path[dot.map_or(0, |(at, _)| at + 1)..]
    }
}
