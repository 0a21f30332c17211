//! The code that would notice a helper: by its frame on the stack, or among a class's methods.
//!
//! A logger that names its caller counts frames, or skips those of its own classes. So the methods
//! that lead to a read of the stack stay each other's direct callers: within the reader's family of
//! classes, and within one more, such as a facade.

use cranelift_entity::SecondaryMap;
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use crate::dex::{
    Access, Action, Class, Dispatch, Method, MethodId, Names, Operand, Reference, StringId, TypeId,
};
use crate::program::{Definitions, Program};

/// How many calls above a read of the stack are followed.
const MAX_DEPTH: usize = 8;
/// Kotlin's check of a parameter names the method that calls it, and looks no further. Nearly every
/// method of Kotlin's does call it.
const PARAMETER_CHECK: &[u8] = b"Parameter specified as non-null is null";

#[derive(Default)]
pub struct Observers {
    /// By the method's name.
    readers: SecondaryMap<StringId, SmallVec<[Reader; 1]>>,
    /// The classes that read stack traces, which may be those of their own exceptions.
    inspecting: FxHashSet<TypeId>,
    /// The classes whose methods the program lists by reflection.
    listed: FxHashSet<TypeId>,
    /// R8's retracer takes the frame below an outline's for the one that the outline came from.
    outlines: FxHashSet<MethodId>,
}

#[derive(Clone, Copy)]
struct Reader {
    method: MethodId,
    /// Whether its callers in other families of classes count too.
    may_have_facade: bool,
}

impl Observers {
    pub fn find(definitions: &Definitions<'_, '_>) -> Observers {
        let names = &definitions.program.names;
        let methods = || definitions.classes.par_iter().flat_map_iter(|class| &class.methods);
        let in_class = |class: &&Class<'_>| {
            let outlines =
                class.methods.iter().filter(|it| may_be_outline(definitions.program, class, it));
            outlines.map(|it| it.id).collect::<Vec<_>>()
        };
        let mut observers = Observers {
            outlines: definitions.classes.par_iter().flat_map_iter(in_class).collect(),
            listed: methods().flat_map_iter(|it| listed_classes(names, it)).collect(),
            ..Observers::default()
        };
        let mut found: Vec<Reader> =
            methods().filter_map(|it| as_reader(definitions, it)).collect();
        let inspecting = found.iter().filter(|it| it.may_have_facade);
        observers.inspecting = inspecting.map(|it| names.method(it.method).class).collect();
        for _ in 0..MAX_DEPTH {
            if found.is_empty() {
                break;
            }
            for reader in found {
                observers.readers[names.method(reader.method).name].push(reader);
            }
            found = methods().filter_map(|it| observers.calls_reader(definitions, it)).collect();
        }
        observers
    }

    /// Whether a frame above or below this method's would be noticed.
    pub fn watches(&self, names: &Names<'_>, method: MethodId) -> bool {
        self.readers[names.method(method).name].iter().any(|it| it.method == method)
            || self.inspecting.contains(&names.method(method).class)
            || self.outlines.contains(&method)
    }

    /// Whether a call of this reference has to stay in the frame that it is in.
    pub fn watches_call(&self, definitions: &Definitions<'_, '_>, callee: MethodId) -> bool {
        self.outlines.contains(&callee) || self.readers_behind(definitions, callee).next().is_some()
    }

    pub fn lists_methods_of(&self, class: TypeId) -> bool {
        self.listed.contains(&class)
    }

    fn readers_behind(
        &self,
        definitions: &Definitions<'_, '_>,
        callee: MethodId,
    ) -> impl Iterator<Item = &Reader> {
        let names = &definitions.program.names;
        let callee = names.method(callee);
        // A call of `Object.toString` or `Runnable.run` is no step of a logger's.
        let readers = match definitions.class(callee.class) {
            Some(_) => &self.readers[callee.name][..],
            None => &[],
        };
        readers.iter().filter(move |reader| {
            let reader = names.method(reader.method);
            let may_run = match callee.name {
                StringId::INIT => reader.class == callee.class,
                _ => are_related(definitions, reader.class, callee.class),
            };
            reader.proto == callee.proto && may_run
        })
    }

    /// What the method has newly turned out to be, by what it calls.
    fn calls_reader(
        &self,
        definitions: &Definitions<'_, '_>,
        method: &Method<'_>,
    ) -> Option<Reader> {
        let names = &definitions.program.names;
        let own = names.method(method.id);
        let mut may_have_facade = None;
        method.code.as_ref()?.for_each_reference(|reference| {
            let Reference::Method(_, callee) = reference else { return };
            for reader in self.readers_behind(definitions, callee) {
                if are_related(definitions, own.class, names.method(reader.method).class) {
                    may_have_facade = may_have_facade.max(Some(reader.may_have_facade));
                } else if reader.may_have_facade {
                    may_have_facade = may_have_facade.max(Some(false));
                }
            }
        });
        let known = self.readers[own.name].iter().filter(|it| it.method == method.id);
        let is_news = may_have_facade > known.map(|it| it.may_have_facade).max();
        Some(Reader { method: method.id, may_have_facade: may_have_facade.filter(|_| is_news)? })
    }
}

fn are_related(definitions: &Definitions<'_, '_>, a: TypeId, b: TypeId) -> bool {
    let is_below = |sub, sup| definitions.program.is_subtype(sub, sup) == Some(true);
    is_below(a, b) || is_below(b, a)
}

fn as_reader(definitions: &Definitions<'_, '_>, method: &Method<'_>) -> Option<Reader> {
    let (names, code) = (&definitions.program.names, method.code.as_ref()?);
    let (mut reads, mut writes) = (false, false);
    code.for_each_reference(|reference| {
        let Reference::Method(_, callee) = reference else { return };
        reads |= definitions.reads_stack(callee);
        writes |= names.string(names.method(callee).name) == b"setStackTrace";
    });
    if !reads {
        return None;
    }
    let checks_parameter = code.decode().ok()?.insns.iter().any(|insn| {
        matches!(insn.operand, Operand::String(it) if names.string(it).starts_with(PARAMETER_CHECK))
    });
    // One that writes a trace back only trims the frames of its own class from it.
    Some(Reader { method: method.id, may_have_facade: !checks_parameter && !writes })
}

/// If the method lists the methods of some class: its own class, and those that it names.
fn listed_classes(names: &Names<'_>, method: &Method<'_>) -> Vec<TypeId> {
    let (mut classes, mut lists) = (Vec::new(), false);
    let Some(code) = &method.code else { return classes };
    code.for_each_reference(|reference| match reference {
        Reference::Type(Action::ConstClass | Action::NewInstance, class) => classes.push(class),
        Reference::Method(Dispatch::Virtual, callee) => {
            lists |= names.string(names.method(callee).name) == b"getDeclaredMethods";
        }
        _ => {}
    });
    classes.push(names.method(method.id).class);
    if lists { classes } else { Vec::new() }
}

/// The mapping that lists the outlines may not have been given, but all are synthetic, static and straight.
fn may_be_outline(program: &Program<'_>, class: &Class<'_>, method: &Method<'_>) -> bool {
    if program.knows_outlines() || program.input_method(method.id).is_none() {
        return program.is_outline(method.id);
    }
    let body = || method.code.as_ref()?.decode().ok();
    method.access.contains(Access::STATIC)
        && (method.access | class.access).contains(Access::SYNTHETIC)
        && body().is_some_and(|body| body.insns.iter().all(|it| it.targets().next().is_none()))
}
