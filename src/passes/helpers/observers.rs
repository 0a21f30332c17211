//! The code that would notice a helper: by its frame on the stack, or among a class's methods.
//!
//! A logger that names its caller counts frames, or skips those of its own classes. So the methods
//! that lead to a read of the stack stay each other's direct callers: within the reader's family of
//! classes, and within one more, such as a facade.

use cranelift_entity::EntityRef;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::dex::{
    Access, Action, Class, IdKind, Method, MethodId, Names, Operand, Reference, StringId, TypeId,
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

/// The calls in one class, side by side, since they are searched many times.
struct Calls<'p, 'a> {
    class: &'p Class<'a>,
    callees: Vec<MethodId>,
}

impl<'p, 'a> Calls<'p, 'a> {
    fn of(class: &'p Class<'a>) -> Self {
        let calls = class.methods.iter().flat_map(Method::calls);
        Calls { class, callees: calls.map(|(_, callee)| callee).collect() }
    }
}

/// Each method that calls a wanted reference.
fn callers<'p, 'a>(
    names: &Names<'_>,
    classes: &[Calls<'p, 'a>],
    is_wanted: impl Fn(MethodId) -> bool + Sync + Send,
) -> Vec<&'p Method<'a>> {
    let references = (0..names.count(IdKind::Method)).into_par_iter().map(MethodId::new);
    let is_wanted: Vec<bool> = references.map(is_wanted).collect();
    let classes = classes.par_iter().filter(|it| it.callees.iter().any(|it| is_wanted[it.index()]));
    let methods = classes.flat_map_iter(|it| &it.class.methods);
    methods.filter(|method| method.calls().any(|(_, callee)| is_wanted[callee.index()])).collect()
}

impl Observers {
    pub fn find(definitions: &Definitions<'_, '_>) -> Observers {
        let names = &definitions.program.names;
        let in_class = |class: &&Class<'_>| {
            let outlines =
                class.methods.iter().filter(|it| may_be_outline(definitions.program, class, it));
            outlines.map(|it| it.id).collect::<Vec<_>>()
        };
        let calls: Vec<_> = definitions.classes.par_iter().map(|class| Calls::of(class)).collect();
        let callers = |is_wanted: &(dyn Fn(MethodId) -> bool + Sync)| {
            callers(names, &calls, is_wanted).into_par_iter()
        };
        let lists = |callee| names.string(names.method(callee).name) == b"getDeclaredMethods";
        let mut observers = Observers {
            outlines: definitions.classes.par_iter().flat_map_iter(in_class).collect(),
            listed: callers(&lists).flat_map_iter(|it| listed_classes(names, it)).collect(),
            ..Observers::default()
        };
        let readers = callers(&|callee| definitions.reads_stack(callee));
        let mut found: Vec<Reader> = readers.filter_map(|it| as_reader(names, it)).collect();
        let inspecting = found.iter().filter(|it| it.may_have_facade);
        observers.inspecting = inspecting.map(|it| names.method(it.method).class).collect();
        for _ in 0..MAX_DEPTH {
            if found.is_empty() {
                break;
            }
            let selectors: FxHashSet<_> =
                found.iter().map(|it| definitions.selector(it.method)).collect();
            found.into_iter().for_each(|reader| observers.add(definitions, reader));
            let suspects = callers(&|callee| selectors.contains(&definitions.selector(callee)));
            found = suspects.filter_map(|it| observers.calls_reader(definitions, it)).collect();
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
        caller: &Method<'_>,
    ) -> Option<Reader> {
        let (names, method) = (&definitions.program.names, caller.id);
        let own = names.method(method);
        let mut may_have_facade = None;
        for (_, callee) in caller.calls() {
            let Some(has_facade) = self.reader_behind(definitions, callee) else { continue };
            let in_family = match definitions.selector(callee) {
                (StringId::INIT, _) => {
                    are_related(definitions, own.class, names.method(callee).class)
                        .then_some(has_facade)
                }
                selector => self.reader_around(definitions, own.class, selector),
            };
            may_have_facade = may_have_facade.max(in_family).max(has_facade.then_some(false));
        }
        let is_news = may_have_facade > self.readers.get(&method).copied();
        Some(Reader { method, may_have_facade: may_have_facade.filter(|_| is_news)? })
    }
}

fn are_related(definitions: &Definitions<'_, '_>, a: TypeId, b: TypeId) -> bool {
    let is_below = |sub, sup| definitions.program.is_subtype(sub, sup) == Some(true);
    is_below(a, b) || is_below(b, a)
}

/// For a method that reads the stack.
fn as_reader(names: &Names<'_>, method: &Method<'_>) -> Option<Reader> {
    let code = method.code.as_ref()?;
    let writes =
        code.calls().any(|(_, it)| names.string(names.method(it).name) == b"setStackTrace");
    let checks_parameter = code.decode().ok()?.insns.iter().any(|insn| {
        matches!(insn.operand, Operand::String(it) if names.string(it).starts_with(PARAMETER_CHECK))
    });
    // One that writes a trace back only trims the frames of its own class from it.
    Some(Reader { method: method.id, may_have_facade: !checks_parameter && !writes })
}

/// For a method that lists the methods of some class: its own class, and those that it names.
fn listed_classes(names: &Names<'_>, method: &Method<'_>) -> Vec<TypeId> {
    let named = method.references().iter().filter_map(|&reference| match reference {
        Reference::Type(Action::ConstClass | Action::NewInstance, class) => Some(class),
        _ => None,
    });
    named.chain([names.method(method.id).class]).collect()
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
