//! Subtyping, loading and initialization.

use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};

use super::summary::{ClassSummary, Initializer, Origin, resolves_value};
use super::{Item, Program, Traits};

use crate::dex::{Access, Class, TypeId};
use crate::platform;

impl Program<'_> {
    /// Whether every `sub` is a `sup`, going by the classes as given.
    pub fn is_subtype(&self, sub: TypeId, sup: TypeId) -> Option<bool> {
        let (sub, sup) = match self.compare_shapes(sub, sup) {
            Shapes::Decide(answer) => return Some(answer),
            Shapes::Classes(sub, sup) => (sub, sup),
        };
        let target = self.hierarchy.get(sup);
        let is_class = target.is_some_and(|it| !it.is_interface());
        // A partial class may lack interfaces, and superclasses that are not public.
        let may_be_omitted = !target.is_some_and(|it| {
            it.origin == Origin::Program || (it.origin == Origin::Core && is_class)
        });
        let mut is_certain = true;
        for (ty, class) in self.ancestors(sub, is_class) {
            if ty == sup {
                return Some(true);
            }
            is_certain &= class.is_some_and(|it| !(it.is_partial && may_be_omitted));
        }
        is_certain.then_some(false)
    }

    /// Whether every device takes this class from the program.
    pub fn is_own_class(&self, class: TypeId) -> bool {
        self.hierarchy.get(class).is_some_and(|it| it.origin == Origin::Program)
    }

    /// Whether some device may have a class of this name.
    pub fn may_be_of_platform(&self, class: TypeId) -> bool {
        platform::may_define(self.names.descriptor(self.element(class)))
    }

    pub fn is_interface(&self, ty: TypeId) -> Option<bool> {
        if self.names.letter(ty) != b'L' {
            return Some(false);
        }
        self.hierarchy.get(ty).map(ClassSummary::is_interface)
    }

    /// Whether the type is a class that is not abstract, on every device that loads it.
    pub fn is_concrete(&self, ty: TypeId) -> bool {
        let class = self.hierarchy.get(ty).filter(|it| it.is_as_declared());
        class.is_some_and(|it| !it.access.intersects(Access::ABSTRACT | Access::INTERFACE))
    }

    /// Whether every device finds the type and links it.
    pub fn always_loads(&self, ty: TypeId) -> bool {
        let element = self.element(ty);
        self.names.letter(element) != b'L'
            || self.hierarchy.get(element).is_some_and(|class| class.always_loads)
    }

    /// Whether a supertype is neither the app's, nor known of the library, nor Android's. Such a class
    /// mostly serves a dependency that the app left out, and never loads.
    pub fn may_never_load(&self, class: TypeId) -> bool {
        let is_absent = |(ty, known): (TypeId, Option<&ClassSummary>)| {
            known.is_none() && !self.names.descriptor(ty).starts_with(b"Landroid/")
        };
        !self.always_loads(class) && self.ancestors(class, false).skip(1).any(is_absent)
    }

    /// Whether every device, and so its verifier too, knows that a `sub` is a `sup`.
    pub fn is_always_subtype(&self, sub: TypeId, sup: TypeId) -> bool {
        if sub == sup || (sup == TypeId::OBJECT && self.is_reference(sub)) {
            return true;
        }
        if !self.always_loads(sub) || !self.always_loads(sup) {
            return false;
        }
        let (sub, sup) = match self.compare_shapes(sub, sup) {
            Shapes::Decide(answer) => return answer,
            Shapes::Classes(sub, sup) => (sub, sup),
        };
        if self.is_interface(sup) == Some(false) {
            // Among themselves, the classes of every device have the same superclasses everywhere.
            return self.hierarchy.chain(sub).any(|class| class.ty == sup);
        }
        let mut walk = Walk::from(sub);
        while let Some(ty) = walk.pending.pop() {
            match self.hierarchy.get(ty) {
                _ if ty == sup => return true,
                Some(class) if class.origin == Origin::Program => walk.add(class.supertypes()),
                Some(class) => walk.add(class.core_supertypes.iter().copied()),
                None => {}
            }
        }
        false
    }

    /// Whether no object, on any device, is an instance of both types.
    pub fn are_disjoint(&self, a: TypeId, b: TypeId) -> bool {
        let (a, b) = self.strip_dimensions(a, b);
        match (self.names.letter(a), self.names.letter(b)) {
            (b'L', b'L') => {}
            (b'[', b'L') => return !is_above_arrays(b),
            (b'L', b'[') => return !is_above_arrays(a),
            _ => return a != b,
        }
        let (Some(a), Some(b)) = (self.hierarchy.get(a), self.hierarchy.get(b)) else {
            return false;
        };
        let is_final = |it: &ClassSummary| {
            it.origin != Origin::Library && it.access.contains(Access::FINAL) && !it.is_interface()
        };
        let are_classes = !a.is_interface() && !b.is_interface();
        (is_final(a) && self.is_never_subtype(a, b))
            || (is_final(b) && self.is_never_subtype(b, a))
            || (are_classes && self.is_never_subtype(a, b) && self.is_never_subtype(b, a))
    }

    /// Whether an object of exactly this class is no instance of `ty`, on any device.
    pub fn is_never_instance(&self, class: TypeId, ty: TypeId) -> bool {
        let known = self.hierarchy.get(class).zip(self.hierarchy.get(ty));
        known.is_some_and(|(class, ty)| self.is_never_subtype(class, ty))
    }

    /// Whether code in the class `from` can initialize `ty` without failing, and without running
    /// or waiting for any but a quiet initializer.
    ///
    /// A static method runs only once its class is initialized, or on the thread that is doing so.
    /// That says nothing of the superclasses, whose initializers may have started this one and may
    /// yet fail. Other methods prove nothing at all, since an instance can escape an initializer.
    pub fn initialization_is_unobservable(
        &self,
        ty: TypeId,
        from: TypeId,
        in_static_method: bool,
    ) -> bool {
        (ty == from && in_static_method)
            || self
                .hierarchy
                .get(ty)
                .is_some_and(|it| it.always_loads && it.initializer <= Initializer::Pure)
    }

    /// Whether only the code of its initializers can make initializing the class show.
    pub fn may_initialize_quietly(&self, class: &Class<'_>) -> bool {
        let is_doubtful = self
            .registry
            .traits(Item::Class(class.ty))
            .intersects(Traits::REJECTED | Traits::OPTIONAL);
        self.is_own_class(class.ty)
            && self.always_loads(class.ty)
            && !is_doubtful
            && !resolves_value(class)
    }

    /// Whether the class always loads, and neither it nor a supertype has even a quiet initializer.
    pub fn lacks_initializer(&self, ty: TypeId) -> bool {
        self.hierarchy
            .get(ty)
            .is_some_and(|it| it.always_loads && it.initializer == Initializer::None)
    }

    /// Whether the class is an exception, whose methods ART leaves out of a trace that they start.
    /// An unknown superclass goes by its name.
    pub fn hides_frames(&self, class: TypeId) -> bool {
        self.ancestors(class, true).any(|(ty, known)| {
            let ends_in = |end: &[u8]| self.names.descriptor(ty).ends_with(end);
            ty == TypeId::THROWABLE
                || (known.is_none() && (ends_in(b"Exception;") || ends_in(b"Error;")))
        })
    }

    pub fn is_reference(&self, ty: TypeId) -> bool {
        matches!(self.names.letter(ty), b'L' | b'[')
    }

    /// The type without its array dimensions.
    pub fn element(&self, mut ty: TypeId) -> TypeId {
        while let Some(component) = self.names.component(ty) {
            ty = component;
        }
        ty
    }

    /// A class and all its supertypes, or only its superclasses, each with its summary if known.
    pub(super) fn ancestors(
        &self,
        ty: TypeId,
        skip_interfaces: bool,
    ) -> impl Iterator<Item = (TypeId, Option<&ClassSummary>)> {
        let mut walk = Walk::from(ty);
        std::iter::from_fn(move || {
            let ty = walk.pending.pop()?;
            let class = self.hierarchy.get(ty);
            match class {
                Some(class) if skip_interfaces => walk.pending.extend(class.superclass),
                Some(class) => walk.add(class.supertypes()),
                None => {}
            }
            Some((ty, class))
        })
    }

    fn is_never_subtype(&self, sub: &ClassSummary, sup: &ClassSummary) -> bool {
        // A device may give a library class other supertypes, but none from the program.
        let keeps_out = |class: &ClassSummary| match class.origin {
            _ if class.ty == TypeId::OBJECT || sup.origin == Origin::Program => true,
            Origin::Program => true,
            Origin::Core => sup.origin == Origin::Core && !sup.is_interface(),
            Origin::Library => false,
        };
        self.ancestors(sub.ty, !sup.is_interface())
            .all(|(ty, class)| ty != sup.ty && class.is_some_and(keeps_out))
    }

    fn strip_dimensions(&self, mut a: TypeId, mut b: TypeId) -> (TypeId, TypeId) {
        while let (Some(left), Some(right)) = (self.names.component(a), self.names.component(b)) {
            (a, b) = (left, right);
        }
        (a, b)
    }

    fn compare_shapes(&self, sub: TypeId, sup: TypeId) -> Shapes {
        let (sub, sup) = self.strip_dimensions(sub, sup);
        match (self.names.letter(sub), self.names.letter(sup)) {
            _ if sub == sup => Shapes::Decide(true),
            (b'L', b'L') if sup == TypeId::OBJECT => Shapes::Decide(true),
            (b'L', b'L') => Shapes::Classes(sub, sup),
            (b'[', b'L') => Shapes::Decide(is_above_arrays(sup)),
            _ => Shapes::Decide(false),
        }
    }
}

/// What the descriptors alone say about subtyping.
enum Shapes {
    Decide(bool),
    /// It comes down to these two classes.
    Classes(TypeId, TypeId),
}

fn is_above_arrays(ty: TypeId) -> bool {
    matches!(ty, TypeId::OBJECT | TypeId::CLONEABLE | TypeId::SERIALIZABLE)
}

/// A search that meets each type once, since diamonds of interfaces multiply the paths.
struct Walk {
    pending: SmallVec<[TypeId; 8]>,
    seen: FxHashSet<TypeId>,
}

impl Walk {
    fn from(ty: TypeId) -> Walk {
        Walk { pending: smallvec![ty], seen: FxHashSet::default() }
    }

    fn add(&mut self, types: impl Iterator<Item = TypeId>) {
        self.pending.extend(types.filter(|&ty| self.seen.insert(ty)));
    }
}
