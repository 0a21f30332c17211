//! Which methods a call can run.

use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};

use super::{Definitions, Item, KeepFlags};
use crate::dex::{Access, Class, Dispatch, Method, MethodId, TypeId};

/// A call on a type with more classes below it has unknown targets.
const MAX_DESCENDANTS: usize = 512;

impl<'p, 'a> Definitions<'p, 'a> {
    /// Every method that a call in `host` can run, if that is certain and all are the program's.
    /// The call links, and with no target its receiver is null.
    ///
    /// `invoke-interface` may also throw because its receiver does not implement the interface.
    pub fn targets(
        &self,
        host: TypeId,
        dispatch: Dispatch,
        method: MethodId,
    ) -> Option<SmallVec<[&'p Method<'a>; 4]>> {
        let named = self.class(self.program.names.method(method).class)?;
        let resolved = self.resolved(host, dispatch, method)?;
        let is_final = (resolved.access | named.access).contains(Access::FINAL);
        match dispatch {
            Dispatch::Super => {
                let above = self.class(host)?.superclass?;
                Some(smallvec![self.implementation(above, resolved)?])
            }
            Dispatch::Static | Dispatch::Direct => Some(smallvec![resolved]),
            _ if is_final => Some(smallvec![self.implementation(named.ty, resolved)?]),
            _ => {
                let search = || self.implementations(named, resolved);
                let found = self.cached_targets(method)?.get_or_init(search).as_ref()?;
                found.iter().map(|&id| self.method(id)).collect()
            }
        }
    }

    /// The one method that a call runs. `exact` is its receiver's class, if that is known.
    pub fn only_target(
        &self,
        host: TypeId,
        dispatch: Dispatch,
        method: MethodId,
        exact: Option<TypeId>,
    ) -> Option<&'p Method<'a>> {
        let (program, named) = (self.program, self.program.names.method(method).class);
        match (dispatch, exact) {
            (Dispatch::Virtual | Dispatch::Interface, Some(exact)) => {
                let is_valid = program.is_always_subtype(exact, named)
                    && program.always_calls(host, dispatch, method);
                let found = self.dispatch(exact, self.selector(method));
                let target = *found.first().filter(|_| is_valid && found.len() == 1)?;
                let is_reachable =
                    dispatch == Dispatch::Virtual || target.access.contains(Access::PUBLIC);
                self.implementation(exact, target).filter(|_| is_reachable)
            }
            _ => match self.targets(host, dispatch, method)?[..] {
                [only] => Some(only),
                _ => None,
            },
        }
    }

    /// Whether no class of the program has the method together with another that it overrides, or
    /// that overrides it. A pin says whether one of the library may be such.
    pub fn stands_alone(&self, method: &Method<'_>) -> bool {
        let (owner, selector) =
            (self.program.names.method(method.id).class, self.selector(method.id));
        let has_rival = |class: &&Class<'_>| {
            self.with_supertypes(class.ty)
                .any(|it| it.ty != owner && self.find(it.ty, selector).is_some())
        };
        let descendants = || self.descendants(self.class(owner)?, MAX_DESCENDANTS);
        !self.is_virtual(method) || descendants().is_some_and(|all| !all.iter().any(has_rival))
    }

    /// Whether an instance of exactly this class has no finalizer, and nothing of the library in it
    /// but `Object`. So it is no `Throwable` and no `Reference`.
    pub fn has_plain_instances(&self, class: TypeId) -> bool {
        let top = self.chain(class).last().map_or(Some(class), |it| it.superclass);
        top == Some(TypeId::OBJECT)
            && self.program.always_loads(class)
            && self.program.is_concrete(class)
            && !self.has_finalizer(class)
    }

    /// Whether the class or one of the program's above it has a finalizer, which ART runs even for
    /// an object whose constructor is never called. No core class has one.
    pub fn has_finalizer(&self, class: TypeId) -> bool {
        let names = &self.program.names;
        let finalizes = |it: &Method<'_>| names.string(names.method(it.id).name) == b"finalize";
        self.finalizers.get(class, || self.chain(class).flat_map(|it| &it.methods).any(finalizes))
    }

    /// Whether it is a default method of an interface that has an initializer. The interface is
    /// initialized with a class only as long as it has such a method.
    pub fn triggers_initializer(&self, method: &Method<'_>) -> bool {
        let class = self.class(self.program.names.method(method.id).class);
        let interface = class.filter(|it| it.access.contains(Access::INTERFACE));
        self.is_virtual(method)
            && interface.is_some_and(|it| it.initializer(&self.program.names).is_some())
    }

    /// The class and all that are below it. `None` if they are more than `limit`.
    pub fn descendants(&self, class: &'p Class<'a>, limit: usize) -> Option<Vec<&'p Class<'a>>> {
        let (mut all, mut seen, mut next) = (vec![class], FxHashSet::from_iter([class.ty]), 0);
        while let Some(class) = all.get(next) {
            next += 1;
            all.extend(self.subtypes(class.ty).iter().filter(|below| seen.insert(below.ty)));
            if all.len() > limit {
                return None;
            }
        }
        Some(all)
    }

    fn resolved(
        &self,
        host: TypeId,
        dispatch: Dispatch,
        method: MethodId,
    ) -> Option<&'p Method<'a>> {
        let (program, named) = (self.program, self.program.names.method(method).class);
        let links = match dispatch {
            Dispatch::Super => {
                named != host
                    && program.is_always_subtype(host, named)
                    && program.always_calls(host, Dispatch::Virtual, method)
            }
            _ => program.always_calls(host, dispatch, method),
        };
        let member = program.resolve_method(method).filter(|it| links && !it.in_library)?;
        self.method(member.id)
    }

    /// What an instance of exactly `class` runs for `resolved`, if every device agrees on it.
    fn implementation(&self, class: TypeId, resolved: &Method<'_>) -> Option<&'p Method<'a>> {
        let [found] = self.dispatch(class, self.selector(resolved.id))[..] else { return None };
        let owner = self.program.names.method(found.id).class;
        // A superclass in the library may have a method that comes before the interface's.
        let extends_object =
            || self.chain(class).last()?.superclass.filter(|&it| it == TypeId::OBJECT);
        let is_certain = self.chain(class).all(|it| self.program.is_own_class(it.ty))
            && !found.access.contains(Access::ABSTRACT)
            && (self.program.is_interface(owner) == Some(false) || extends_object().is_some());
        is_certain.then_some(found)
    }

    fn implementations(
        &self,
        named: &'p Class<'a>,
        resolved: &'p Method<'a>,
    ) -> Option<Box<[MethodId]>> {
        let program = self.program;
        program.world()?;
        let (mut found, mut has_unseen_subclass) = (Vec::<&Method<'a>>::new(), false);
        for class in self.descendants(named, MAX_DESCENDANTS)? {
            let is_open = program.keep_flags(Item::Class(class.ty)).contains(KeepFlags::INSTANCES);
            if is_open && class.access.contains(Access::INTERFACE) {
                return None;
            }
            has_unseen_subclass |= is_open && !class.access.contains(Access::FINAL);
            if !class.access.contains(Access::ABSTRACT) {
                let target = self.implementation(class.ty, resolved)?;
                if found.iter().all(|it| it.id != target.id) {
                    found.push(target);
                }
            } else if is_open {
                // What an unseen subclass inherits may run on no class that we see.
                return None;
            }
        }
        // Unseen code can override only what it can name.
        let is_named =
            |it: &Method<'_>| program.keep_flags(Item::Method(it.id)).contains(KeepFlags::SHAPE);
        let may_be_overridden = is_named(resolved) || found.iter().any(|it| is_named(it));
        (!(has_unseen_subclass && may_be_overridden))
            .then(|| found.iter().map(|it| it.id).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::program::Program;

    const CLASSES: &str = "public class LMain; { static main()V }
        public interface LI; { public abstract run()V }
        public class LA; implements LI; { public run()V, public own()V, public final last()V }
        public class LB; extends LA; { public run()V, static make()V }";

    fn targets(rules: Option<&str>, dispatch: Dispatch, method: &str) -> Option<String> {
        let mut program = Program::with_code(CLASSES, &[]);
        if let Some(rules) = rules {
            program = program.closed(rules);
        }
        let host = program.names.parse_type("LB;").unwrap();
        let method = program.names.parse_method(method).unwrap();
        let found = Definitions::new(&program).targets(host, dispatch, method)?;
        let names = found.iter().map(|it| program.short_name(Item::Method(it.id)));
        Some(names.collect::<Vec<_>>().join(" "))
    }

    #[test]
    fn an_open_world_knows_only_calls_that_cannot_be_overridden() {
        assert_eq!(targets(None, Dispatch::Static, "LB;->make()V").unwrap(), "B.make");
        assert_eq!(targets(None, Dispatch::Virtual, "LB;->last()V").unwrap(), "A.last");
        assert_eq!(targets(None, Dispatch::Super, "LA;->run()V").unwrap(), "A.run");
        assert_eq!(targets(None, Dispatch::Virtual, "LA;->own()V"), None);
        assert_eq!(targets(None, Dispatch::Virtual, "LB;->make()V"), None);
    }

    #[test]
    fn a_closed_world_knows_all_but_what_unseen_code_can_implement() {
        let closed = Some("-keep class Main");
        assert_eq!(targets(closed, Dispatch::Virtual, "LA;->own()V").unwrap(), "A.own");
        assert_eq!(targets(closed, Dispatch::Interface, "LI;->run()V").unwrap(), "A.run B.run");
        assert_eq!(targets(Some("-keep interface I"), Dispatch::Interface, "LI;->run()V"), None);
        let extensible = Some("-keep class A { void own(); }");
        assert_eq!(targets(extensible, Dispatch::Virtual, "LA;->own()V"), None);
    }

    #[test]
    fn an_exact_receiver_decides_even_in_an_open_world() {
        let mut program = Program::with_code(CLASSES, &[]);
        let [main, b] = ["LMain;", "LB;"].map(|it| program.names.parse_type(it).unwrap());
        let run = program.names.parse_method("LI;->run()V").unwrap();
        let definitions = Definitions::new(&program);
        let target = |exact| definitions.only_target(main, Dispatch::Interface, run, exact);
        assert_eq!(program.short_name(Item::Method(target(Some(b)).unwrap().id)), "B.run");
        assert!(target(Some(main)).is_none() && target(None).is_none());
    }
}
