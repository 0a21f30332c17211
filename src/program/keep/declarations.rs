//! What the runtime and the platform look up in a class, by convention.

use indexmap::IndexSet;
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::dex::{Access, Class, Method, StringId, TypeId};
use crate::program::pins::Found;
use crate::program::{Definitions, Item, KeepFlags, Pin, Registry, When, Why, members};

pub const ANNOTATION: Access = Access::from_bits_retain(0x2000);

pub(super) fn find(
    definitions: &Definitions<'_, '_>,
    class: &Class<'_>,
    is_shrunk: bool,
    found: &mut Found,
) {
    let (program, this) = (definitions.program, Item::Class(class.ty));
    let names = &program.names;
    let mut pin_whole = |class: &Class<'_>, when, why| {
        found.add(Item::Class(class.ty), KeepFlags::USED_CLASS, when, why);
        members(class).for_each(|member| found.add(member, KeepFlags::USED, when, why));
    };
    if names.descriptor(class.ty).starts_with(b"Lj$/") {
        pin_whole(class, When::Always, Why::Desugared);
    } else if !program.is_own_class(class.ty) {
        pin_whole(class, When::Present(this), Why::OddClass);
    } else if fails_to_link(definitions, class) {
        definitions
            .chain(class.ty)
            .for_each(|it| pin_whole(it, When::Present(this), Why::OddClass));
    }

    // The platform notes the class of such an object, to make another by its name.
    let is_remade = |ty: TypeId| {
        let descriptor = names.descriptor(ty);
        descriptor.starts_with(b"Landroid/")
            && (descriptor.ends_with(b"Fragment;") || descriptor.ends_with(b"/ZygotePreload;"))
    };
    let mut supertypes =
        definitions.chain(class.ty).flat_map(|it| it.superclass.iter().chain(&it.interfaces));
    if supertypes.any(|&ty| is_remade(ty)) {
        pin_instantiated(definitions, class, (When::Present(this), Why::Platform), found);
    }

    for method in definitions.overriders(class.ty, is_shrunk) {
        found.add(Item::Method(method.id), KeepFlags::FORM, When::Always, Why::Override);
    }
    for method in &class.methods {
        let (item, (name, proto)) = (Item::Method(method.id), definitions.selector(method.id));
        let is_static = method.access.contains(Access::STATIC);
        if method.access.contains(Access::NATIVE) {
            // A library that is out of sight may register them, which fails if anything is missing.
            found.add(item, KeepFlags::USED, When::Always, Why::Native);
            found.add(this, KeepFlags::USED_CLASS, When::Always, Why::Native);
            pin_signature(definitions, method, found);
        } else if class.access.contains(ANNOTATION) && !is_static {
            found.add(item, KeepFlags::USED, When::Always, Why::Annotation);
        } else if class.access.contains(Access::ENUM)
            && is_static
            && names.string(name) == b"values"
            && names.proto(proto).params.is_empty()
        {
            found.add(item, KeepFlags::USED, When::Always, Why::Enum);
        }
    }
    // A `WebView` lists the methods of the objects that it is given.
    for method in &class.methods {
        let mut types = method.annotations.iter().flat_map(|set| set.iter()).map(|it| it.value.ty);
        if types.any(|ty| names.descriptor(ty) == b"Landroid/webkit/JavascriptInterface;") {
            found.add(Item::Method(method.id), KeepFlags::USED, When::Always, Why::Annotation);
        }
    }
    if class.access.contains(ANNOTATION) {
        found.add(this, KeepFlags::SHAPE | KeepFlags::INSTANCES, When::Always, Why::Annotation);
    }
    for field in class.fields.iter().filter(|it| it.access.contains(Access::STATIC)) {
        if names.string(names.field(field.id).name) == b"CREATOR" {
            found.add(Item::Field(field.id), KeepFlags::USED, When::Always, Why::Parcelable);
            found.add(this, KeepFlags::FORM, When::Always, Why::Parcelable);
        } else if field.access.contains(Access::ENUM) {
            found.add(Item::Field(field.id), KeepFlags::FORM, When::Always, Why::Enum);
        }
    }
}

/// Unseen code that calls a virtual method also calls whatever overrides it.
pub(super) fn overrides_of_pinned(definitions: &Definitions<'_, '_>, registry: &Registry) -> Found {
    let mut pinned = FxHashMap::<_, Vec<_>>::default();
    for (item, pin) in registry.pins().filter(|(_, pin)| pin.flags.intersects(KeepFlags::FORM)) {
        if let Item::Method(id) = item
            && pin.why != Why::Override
            && definitions.method(id).is_some_and(|it| definitions.is_virtual(it))
        {
            pinned.entry(item.class(&definitions.program.names)).or_default().push((id, pin));
        }
    }
    let in_class = |class: &&Class<'_>| {
        let mut found = Found::default();
        let above = &definitions.ancestors(class.ty)[1..];
        for &(id, pin) in above.iter().filter_map(|ty| pinned.get(ty)).flatten() {
            let flags = pin.flags & KeepFlags::FORM;
            let why = if pin.why.is_doubtful() { pin.why } else { Why::KeptOverride };
            for method in definitions.dispatch(class.ty, definitions.selector(id)) {
                let own = registry.pins_of(Item::Method(method.id));
                let is_covered = own.iter().any(|it| {
                    it.flags.contains(flags)
                        && it.why != Why::Override
                        && (why.is_doubtful() || !it.why.is_doubtful())
                        && [When::Always, pin.when].contains(&it.when)
                });
                if !is_covered {
                    found.add(Item::Method(method.id), flags, pin.when, why);
                }
            }
        }
        found.0
    };
    Found(definitions.classes.par_iter().flat_map_iter(in_class).collect())
}

/// Unseen code that uses a member relies on what its types stand for.
pub(super) fn classes_in_kept_signatures(
    definitions: &Definitions<'_, '_>,
    registry: &Registry,
) -> Found {
    let (program, mut found) = (definitions.program, Found::default());
    let is_kept = |pin: &Pin| pin.why.is_keep() || pin.why == Why::Reflection;
    let kept =
        registry.pins().filter(|(_, pin)| pin.flags.contains(KeepFlags::SHAPE) && is_kept(pin));
    let types = kept.flat_map(|(item, _)| item.signature(&program.names));
    for ty in types.map(|ty| program.element(ty)).collect::<IndexSet<_, FxBuildHasher>>() {
        if definitions.class(ty).is_some() {
            found.add(Item::Class(ty), KeepFlags::IDENTITY, When::Always, Why::KeptSignature);
        }
    }
    found
}

/// Native code names these classes in its signatures, and may make what it returns.
fn pin_signature(definitions: &Definitions<'_, '_>, method: &Method<'_>, found: &mut Found) {
    let program = definitions.program;
    let proto = program.names.proto(definitions.selector(method.id).1);
    let parameters = proto.params.iter().map(|&ty| (ty, KeepFlags::FORM));
    for (ty, flags) in parameters.chain([(proto.returns, KeepFlags::FORM | KeepFlags::INSTANCES)]) {
        if let Some(class) = definitions.class(program.element(ty)) {
            found.add(
                Item::Class(class.ty),
                flags,
                When::Present(Item::Method(method.id)),
                Why::Native,
            );
        }
    }
}

/// Such as a class that overrides a final method, and would load without it.
fn fails_to_link(definitions: &Definitions<'_, '_>, class: &Class<'_>) -> bool {
    let program = definitions.program;
    let mut supertypes = class.superclass.iter().chain(&class.interfaces);
    !program.always_loads(class.ty) && supertypes.all(|&ty| program.always_loads(ty))
}

pub fn constructors<'c, 'a>(
    definitions: &Definitions<'_, '_>,
    class: &'c Class<'a>,
) -> impl Iterator<Item = &'c Method<'a>> {
    class.methods.iter().filter(|it| definitions.selector(it.id).0 == StringId::INIT)
}

pub fn default_constructor(definitions: &Definitions<'_, '_>, class: &Class<'_>) -> Option<Item> {
    let names = &definitions.program.names;
    let found = constructors(definitions, class).find(|it| names.parameter_count(it.id) == 0);
    found.map(|it| Item::Method(it.id))
}

/// Pins a class that unseen code finds, with the constructor that it would call.
pub(super) fn pin_instantiated(
    definitions: &Definitions<'_, '_>,
    class: &Class<'_>,
    (when, why): (When, Why),
    found: &mut Found,
) {
    found.add(Item::Class(class.ty), KeepFlags::USED_CLASS, when, why);
    if let Some(constructor) = default_constructor(definitions, class) {
        found.add(constructor, KeepFlags::USED, when, why);
    }
}
