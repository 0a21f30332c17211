//! The code that would notice a helper: by its frame on the stack, or among a class's methods.
//!
//! A logger that names its caller counts frames, or skips those of its own classes. So the methods
//! that lead to a read of the stack stay each other's direct callers: within the reader's family of
//! classes, and within one more, such as a facade.

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::dex::{
    Access, Action, Class, Dispatch, Method, MethodId, Names, Operand, Reference, StringId, TypeId,
};
use crate::program::{Definitions, Program, Selector};

/// How many calls above a read of the stack are followed.
const MAX_DEPTH: usize = 8;
/// Kotlin's check of a parameter names the method that calls it, and looks no further. Nearly every
/// method of Kotlin's does call it.
const PARAMETER_CHECK: &[u8] = b"Parameter specified as non-null is null";

#[derive(Default)]
pub struct Observers {
    /// Whether each may have a facade.
    readers: FxHashMap<MethodId, bool>,
    /// The same for any reader in a class, and for any in it or below it.
    declared: FxHashMap<(TypeId, Selector), bool>,
    at_or_below: FxHashMap<(TypeId, Selector), bool>,
    /// Spares most calls a walk up the hierarchy.
    selectors: FxHashSet<Selector>,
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
            found.into_iter().for_each(|reader| observers.add(definitions, reader));
            found = methods().filter_map(|it| observers.calls_reader(definitions, it)).collect();
        }
        observers
    }

    /// Whether a frame above or below this method's would be noticed.
    pub fn watches(&self, names: &Names<'_>, method: MethodId) -> bool {
        self.readers.contains_key(&method)
            || self.inspecting.contains(&names.method(method).class)
            || self.outlines.contains(&method)
    }

    /// Whether a call of this reference has to stay in the frame that it is in.
    pub fn watches_call(&self, definitions: &Definitions<'_, '_>, callee: MethodId) -> bool {
        self.outlines.contains(&callee) || self.reader_behind(definitions, callee).is_some()
    }

    pub fn lists_methods_of(&self, class: TypeId) -> bool {
        self.listed.contains(&class)
    }

    fn add(
        &mut self,
        definitions: &Definitions<'_, '_>,
        Reader { method, may_have_facade }: Reader,
    ) {
        let (class, selector) =
            (definitions.program.names.method(method).class, definitions.selector(method));
        self.readers.insert(method, may_have_facade);
        self.selectors.insert(selector);
        *self.declared.entry((class, selector)).or_default() |= may_have_facade;
        for above in definitions.family(class) {
            *self.at_or_below.entry((above.ty, selector)).or_default() |= may_have_facade;
        }
    }

    /// If the call may run a reader: whether any such may have a facade.
    fn reader_behind(&self, definitions: &Definitions<'_, '_>, callee: MethodId) -> Option<bool> {
        let (class, selector) =
            (definitions.program.names.method(callee).class, definitions.selector(callee));
        match selector.0 {
            StringId::INIT => self.readers.get(&callee).copied(),
            _ => self.reader_around(definitions, class, selector),
        }
    }

    /// The same for the classes above and below one of the program's. A call of `Object.toString` or
    /// `Runnable.run` is no step of a logger's.
    fn reader_around(
        &self,
        definitions: &Definitions<'_, '_>,
        class: TypeId,
        selector: Selector,
    ) -> Option<bool> {
        if !self.selectors.contains(&selector) {
            return None;
        }
        let above =
            definitions.family(class).filter_map(|it| self.declared.get(&(it.ty, selector)));
        above.chain(self.at_or_below.get(&(class, selector))).max().copied()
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
            let Some(has_facade) = self.reader_behind(definitions, callee) else { return };
            let in_family = match definitions.selector(callee) {
                (StringId::INIT, _) => {
                    are_related(definitions, own.class, names.method(callee).class)
                        .then_some(has_facade)
                }
                selector => self.reader_around(definitions, own.class, selector),
            };
            may_have_facade = may_have_facade.max(in_family).max(has_facade.then_some(false));
        });
        let is_news = may_have_facade > self.readers.get(&method.id).copied();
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
