//! What Java's serialization reads, calls and hashes.

use super::declarations::default_constructor;
use super::source::Source;
use crate::dex::{Access, Class, MethodId, StringId, TypeId};
use crate::program::pins::Found;
use crate::program::unseen::Unseen;
use crate::program::{Definitions, Item, KeepFlags, When, Why};

const TRANSIENT: Access = Access::from_bits_retain(0x80);
const HOOKS: [&[u8]; 5] =
    [b"writeObject", b"readObject", b"readObjectNoData", b"writeReplace", b"readResolve"];
/// How the classes of Java's own library that serialize what they are given begin.
const SERIALIZERS: [&str; 8] = [
    "Ljava/io/ObjectStreamClass",
    "Ljava/rmi/",
    "Ljava/security/SignedObject",
    "Ljavax/crypto/SealedObject",
    "Ljavax/management/",
    "Ljavax/naming/",
    "Ljavax/rmi/",
    "Ljavax/sql/",
];
/// Kotlin's compiler makes subclasses of these, whose names and members change with each build.
const GENERATED: [&str; 3] = [
    "kotlin.jvm.internal.Lambda",
    "kotlin.jvm.internal.CallableReference",
    "kotlin.coroutines.jvm.internal.BaseContinuationImpl",
];

/// Whether a call may lead to serialization. Any outside Java's own library may, as `Parcel`'s do.
pub fn may_serialize(definitions: &Definitions<'_, '_>, method: MethodId) -> bool {
    let names = &definitions.program.names;
    let above = definitions.chain(names.method(method).class).last();
    let outside = above.map_or(Some(names.method(method).class), |class| class.superclass);
    outside.is_some_and(|ty| match names.descriptor(ty) {
        [b'[', ..] | b"Lsun/misc/Unsafe;" => false,
        // A stream that the program is handed was opened by another call.
        descriptor
            if descriptor.starts_with(b"Ljava/io/ObjectInput")
                || descriptor.starts_with(b"Ljava/io/ObjectOutput") =>
        {
            names.method(method).name == StringId::INIT
        }
        descriptor if descriptor.starts_with(b"Ljava/") || descriptor.starts_with(b"Ljavax/") => {
            SERIALIZERS.iter().any(|it| descriptor.starts_with(it.as_bytes()))
        }
        _ => true,
    })
}

pub(super) fn find(source: &Source<'_, '_, '_>, class: &Class<'_>, found: &mut Found) {
    let definitions = source.definitions;
    let names = &definitions.program.names;
    for method in &class.methods {
        if names.string(definitions.selector(method.id).0) == b"$deserializeLambda$" {
            found.add(
                Item::Method(method.id),
                KeepFlags::USED,
                When::Serializing,
                Why::Serialization,
            );
        }
    }
    if !is_serializable(definitions, class) {
        return;
    }
    let mut pin = |item, flags, why| found.add(item, flags, When::Serializing, why);
    let ancestors = definitions.ancestors(class.ty);
    let is_below =
        |descriptor: &[u8]| ancestors.iter().any(|&it| names.descriptor(it) == descriptor);
    // A name that Kotlin made up is in no stream that another build wrote.
    let is_stable = !ancestors.iter().any(|&ty| GENERATED.contains(&source.name(ty)));
    let form = if is_stable { KeepFlags::FORM } else { KeepFlags::empty() };
    pin(Item::Class(class.ty), form | KeepFlags::INSTANCES, Why::Serialization);
    if class.access.contains(Access::ENUM) {
        return;
    }

    let mut has_version = false;
    for field in &class.fields {
        let name = names.string(names.field(field.id).name);
        has_version |= name == b"serialVersionUID";
        if matches!(name, b"serialVersionUID" | b"serialPersistentFields") {
            pin(Item::Field(field.id), KeepFlags::USED, Why::Serialization);
        } else if !field.access.intersects(Access::STATIC | TRANSIENT) {
            pin(Item::Field(field.id), form | KeepFlags::EXISTENCE, Why::Serialization);
        }
    }
    for method in definitions.chain(class.ty).flat_map(|it| &it.methods) {
        if HOOKS.contains(&names.string(definitions.selector(method.id).0)) {
            pin(Item::Method(method.id), KeepFlags::USED, Why::Serialization);
        }
    }
    // Reading an object runs the constructor of its first class that is not serializable.
    let is_plain = |it: &&Class<'_>| !definitions.ancestors(it.ty).contains(&TypeId::SERIALIZABLE);
    let plain = definitions.chain(class.ty).skip(1).find(is_plain);
    let own = is_below(b"Ljava/io/Externalizable;").then_some(class);
    for constructor in
        plain.into_iter().chain(own).filter_map(|it| default_constructor(definitions, it))
    {
        pin(constructor, KeepFlags::USED, Why::Serialization);
    }

    if is_stable && !has_version {
        pin(Item::Class(class.ty), KeepFlags::FORM, Why::DefaultSerialVersion);
        hashed_members(definitions, class)
            .for_each(|it| pin(it, KeepFlags::USED, Why::DefaultSerialVersion));
        for interface in class.interfaces.iter().filter_map(|&ty| definitions.class(ty)) {
            pin(Item::Class(interface.ty), KeepFlags::FORM, Why::DefaultSerialVersion);
        }
    }
}

/// An unknown class of Android's counts only if this one shows that it expects to be serialized.
fn is_serializable(definitions: &Definitions<'_, '_>, class: &Class<'_>) -> bool {
    let (program, ancestors) = (definitions.program, definitions.ancestors(class.ty));
    let names = &program.names;
    let is_unknown = |&ty: &TypeId| {
        let descriptor = names.descriptor(ty);
        program.hierarchy.get(ty).is_none()
            && (descriptor.ends_with(b"Exception;")
                || definitions.unseen(&[ty]) != Unseen::Platform)
    };
    let has_hook = || {
        let fields = class.fields.iter().map(|it| names.field(it.id).name);
        let methods = class.methods.iter().map(|it| names.method(it.id).name);
        let mut members = fields.chain(methods).map(|name| names.string(name));
        members.any(|name| name == b"serialVersionUID" || HOOKS.contains(&name))
    };
    !class.access.contains(Access::INTERFACE)
        && (ancestors.contains(&TypeId::SERIALIZABLE)
            || ancestors[1..].iter().any(is_unknown)
            || (definitions.unseen(&ancestors) != Unseen::Nothing && has_hook()))
}

/// The members from which a class that declares no `serialVersionUID` gets one.
fn hashed_members(
    definitions: &Definitions<'_, '_>,
    class: &Class<'_>,
) -> impl Iterator<Item = Item> {
    let is_private = |access: Access| access.contains(Access::PRIVATE);
    let fields = class.fields.iter().filter(move |it| {
        !(is_private(it.access) && it.access.intersects(Access::STATIC | TRANSIENT))
    });
    let methods = class.methods.iter().filter(move |it| {
        !is_private(it.access) || definitions.selector(it.id).0 == StringId::CLINIT
    });
    fields.map(|it| Item::Field(it.id)).chain(methods.map(|it| Item::Method(it.id)))
}
