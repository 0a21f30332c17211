//! The methods that lead to a read of the call stack, and so may notice a frame more or less.
//!
//! A logger that names its caller counts frames, or skips those of its own classes. So the search
//! goes up from each read through the callers in the reader's class hierarchy, and then through
//! those in one more hierarchy, such as a facade's.

use cranelift_entity::EntityRef;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::dex::{IdKind, Method, MethodId, Names, Operand, StringId, TypeId};
use crate::program::{Definitions, Selector};

/// How many calls above a read of the stack are followed.
const MAX_DEPTH: usize = 8;
/// Kotlin's check of a parameter names the method that calls it, and looks no further. Nearly every
/// method of Kotlin's does call it.
const PARAMETER_CHECK: &[u8] = b"Parameter specified as non-null is null";

/// Each lets the search go further than the one before.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// It leads to a read that concerns only the frames of the reader's own class.
    Local,
    /// It leads to a `Reader` from another hierarchy.
    Facade,
    Reader,
}

#[derive(Default)]
pub struct StackReaders {
    roles: FxHashMap<MethodId, Role>,
    /// The highest role of such a method in a class, and of one in it or below it.
    declared: FxHashMap<(TypeId, Selector), Role>,
    at_or_below: FxHashMap<(TypeId, Selector), Role>,
    /// Spares most calls a walk up the hierarchy.
    selectors: FxHashSet<Selector>,
    /// The classes that read stack traces, which may be those of their own exceptions.
    inspecting: FxHashSet<TypeId>,
}

impl StackReaders {
    pub fn find(definitions: &Definitions<'_, '_>) -> StackReaders {
        let (names, mut readers) = (&definitions.program.names, StackReaders::default());
        // The calls of each class lie side by side, since they are searched many times.
        let calls: Vec<Vec<MethodId>> = (definitions.classes.par_iter())
            .map(|class| class.methods.iter().flat_map(Method::calls).map(|it| it.1).collect())
            .collect();
        let callers = |is_wanted: &(dyn Fn(MethodId) -> bool + Sync)| {
            let references = (0..names.count(IdKind::Method)).into_par_iter().map(MethodId::new);
            let is_wanted: Vec<bool> = references.map(is_wanted).collect();
            let classes = definitions.classes.par_iter().zip(&calls);
            let classes = classes.filter(|(_, calls)| calls.iter().any(|it| is_wanted[it.index()]));
            let methods = classes.flat_map_iter(|(class, _)| &class.methods);
            let found = methods.filter(|it| it.calls().any(|(_, it)| is_wanted[it.index()]));
            found.collect::<Vec<_>>().into_par_iter()
        };
        let direct = callers(&|callee| reads_stack(names, callee));
        let mut found: Vec<_> =
            direct.filter_map(|it| Some((it.id, own_role(names, it)?))).collect();
        let inspecting = found.iter().filter(|it| it.1 == Role::Reader);
        readers.inspecting = inspecting.map(|it| names.method(it.0).class).collect();
        for _ in 0..MAX_DEPTH {
            if found.is_empty() {
                break;
            }
            let selectors: FxHashSet<_> =
                found.iter().map(|it| definitions.selector(it.0)).collect();
            found.into_iter().for_each(|(method, role)| readers.add(definitions, method, role));
            let suspects = callers(&|callee| selectors.contains(&definitions.selector(callee)));
            found = suspects
                .filter_map(|it| Some((it.id, readers.new_role(definitions, it)?)))
                .collect();
        }
        readers
    }

    pub fn role(&self, method: MethodId) -> Option<Role> {
        self.roles.get(&method).copied()
    }

    /// Whether the class reads stack traces, which may be those of its own exceptions.
    pub fn inspects(&self, class: TypeId) -> bool {
        self.inspecting.contains(&class)
    }

    /// The highest role among the methods that a call of this reference may run.
    pub fn behind(&self, definitions: &Definitions<'_, '_>, callee: MethodId) -> Option<Role> {
        let (class, selector) =
            (definitions.program.names.method(callee).class, definitions.selector(callee));
        match selector.0 {
            StringId::INIT => self.role(callee),
            _ => self.around(definitions, class, selector),
        }
    }

    fn add(&mut self, definitions: &Definitions<'_, '_>, method: MethodId, role: Role) {
        let (class, selector) =
            (definitions.program.names.method(method).class, definitions.selector(method));
        let raise = |roles: &mut FxHashMap<_, Role>, ty| {
            roles.entry((ty, selector)).and_modify(|it| *it = role.max(*it)).or_insert(role);
        };
        self.roles.insert(method, role);
        self.selectors.insert(selector);
        raise(&mut self.declared, class);
        definitions.with_supertypes(class).for_each(|above| raise(&mut self.at_or_below, above.ty));
    }

    /// The highest role above and below a class of the program. A call of `Object.toString` or
    /// `Runnable.run` is no step of a logger's.
    fn around(
        &self,
        definitions: &Definitions<'_, '_>,
        class: TypeId,
        selector: Selector,
    ) -> Option<Role> {
        if !self.selectors.contains(&selector) {
            return None;
        }
        let above = definitions
            .with_supertypes(class)
            .filter_map(|it| self.declared.get(&(it.ty, selector)));
        above.chain(self.at_or_below.get(&(class, selector))).max().copied()
    }

    /// What the method has newly turned out to be, by what it calls.
    fn new_role(&self, definitions: &Definitions<'_, '_>, caller: &Method<'_>) -> Option<Role> {
        let (program, mut role) = (definitions.program, None);
        let own = program.names.method(caller.id).class;
        let is_below = |sub, sup| program.is_subtype(sub, sup) == Some(true);
        for (_, callee) in caller.calls() {
            let Some(called) = self.behind(definitions, callee) else { continue };
            let in_hierarchy = match definitions.selector(callee) {
                (StringId::INIT, _) => {
                    let other = program.names.method(callee).class;
                    (is_below(own, other) || is_below(other, own)).then_some(called)
                }
                selector => self.around(definitions, own, selector),
            };
            role = role.max(in_hierarchy).max((called == Role::Reader).then_some(Role::Facade));
        }
        role.filter(|_| role > self.role(caller.id))
    }
}

/// Whether the reference names one of the library's ways to look at the stack.
fn reads_stack(names: &Names<'_>, callee: MethodId) -> bool {
    let callee = names.method(callee);
    match names.string(callee.name) {
        b"getStackTrace" | b"getAllStackTraces" | b"getClassContext" => true,
        b"getCallerClass" | b"getStackClass2" | b"getCallingClassLoader" => true,
        b"walk" | b"forEach" => names.descriptor(callee.class) == b"Ljava/lang/StackWalker;",
        _ => false,
    }
}

/// For a method that reads the stack.
fn own_role(names: &Names<'_>, method: &Method<'_>) -> Option<Role> {
    let code = method.code.as_ref()?;
    // One that writes a trace back only trims the frames of its own class from it.
    let writes =
        code.calls().any(|(_, it)| names.string(names.method(it).name) == b"setStackTrace");
    let checks_parameter = code.decode().ok()?.insns.iter().any(|insn| {
        matches!(insn.operand, Operand::String(it) if names.string(it).starts_with(PARAMETER_CHECK))
    });
    Some(if checks_parameter || writes { Role::Local } else { Role::Reader })
}
