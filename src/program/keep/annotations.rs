//! Which annotations stay, and what those that stay depend on.
//!
//! Dex holds the attributes of class files as annotations, so `-keepattributes` governs both. Input
//! that R8 has shrunk has been through this already, and keeps all that it has.

use cranelift_entity::EntityRef;
use rayon::prelude::*;

use super::code::Finder;
use crate::dex::{
    Access, Annotation, Annotations, Class, EncodedAnnotation, EncodedValue, IdKind, MethodId,
    Names, TypeId,
};
use crate::program::annotation_policy::AnnotationPolicy;
use crate::program::pins::Found;
use crate::program::{Definitions, Item, KeepFlags, Pin, Registry, When, Why, members};
use crate::rules::{Captures, Rules};

const KOTLIN_METADATA: &[u8] = b"Lkotlin/Metadata;";
/// The visibility of an annotation that only the build sees.
const BUILD: u8 = 0;

/// The annotations that stand for attributes, and that need more than their attribute's name.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum SystemAnnotation {
    InnerClass,
    EnclosingClass,
    EnclosingMethod,
    MemberClasses,
    NestMembers,
    PermittedSubclasses,
    Signature,
    Throws,
    MethodParameters,
    SourceDebugExtension,
    /// Such as `AnnotationDefault` and `CriticalNative`, which change how code runs.
    Other,
}

impl SystemAnnotation {
    pub fn of(names: &Names<'_>, ty: TypeId) -> Option<SystemAnnotation> {
        use SystemAnnotation::*;
        Some(match names.descriptor(ty).strip_prefix(b"Ldalvik/annotation/")? {
            b"InnerClass;" => InnerClass,
            b"EnclosingClass;" => EnclosingClass,
            b"EnclosingMethod;" => EnclosingMethod,
            b"MemberClasses;" => MemberClasses,
            b"NestMembers;" => NestMembers,
            b"PermittedSubclasses;" => PermittedSubclasses,
            b"Signature;" => Signature,
            b"Throws;" => Throws,
            b"MethodParameters;" => MethodParameters,
            b"SourceDebugExtension;" => SourceDebugExtension,
            _ => Other,
        })
    }

    /// Whether it lists classes without needing them.
    pub fn is_weak_list(self) -> bool {
        matches!(self, Self::MemberClasses | Self::NestMembers | Self::PermittedSubclasses)
    }
}

impl AnnotationPolicy {
    pub(super) fn new(
        definitions: &Definitions<'_, '_>,
        rules: &Rules,
        is_shrunk: bool,
        registry: &Registry,
    ) -> Self {
        // ProGuard removes attributes as it obfuscates, so such rules may not have needed to ask.
        if is_shrunk || (rules.dont_obfuscate && rules.attributes.is_empty()) {
            return Self::empty();
        }
        let is_kept =
            |name| rules.attributes.iter().any(|it| it.matches(name, &mut Captures::default()));
        let unkept = Self::all().iter_names().filter(|&(name, _)| !is_kept(name));
        let mut policy: Self = unkept.map(|(_, flag)| flag).collect();

        let names = &definitions.program.names;
        // A proxy wraps each checked exception that the interface's method does not declare.
        let proxy = names.find_type(b"Ljava/lang/reflect/Proxy;");
        let calls_proxy = proxy.is_some_and(|proxy| {
            let mut ids = (0..names.count(IdKind::Method)).map(MethodId::new);
            ids.any(|id| names.method(id).class == proxy)
        });
        policy
            .set(Self::EXCEPTIONS_OF_INTERFACES, policy.contains(Self::Exceptions) && !calls_proxy);
        let metadata = names.find_type(KOTLIN_METADATA);
        let reads_metadata = metadata.is_some_and(|ty| match definitions.class(ty) {
            Some(_) => is_kept_by_rule(registry.pins_of(Item::Class(ty))),
            None => true,
        });
        policy.set(Self::ALL_KOTLIN_METADATA, !reads_metadata);
        policy | Self::KOTLIN_METADATA_OF_UNKEPT_CLASSES
    }

    /// Whether an annotation stays, on a parameter or on anything else in a class that has these
    /// pins and flags.
    pub fn retains(
        self,
        names: &Names<'_>,
        (pins, access): (&[Pin], Access),
        annotation: &Annotation,
        is_on_parameter: bool,
    ) -> bool {
        use {AnnotationPolicy as Drops, SystemAnnotation::*};
        let (policy, ty) = (self, annotation.value.ty);
        if names.descriptor(ty) == KOTLIN_METADATA
            && (policy.contains(Drops::ALL_KOTLIN_METADATA)
                || (policy.contains(Drops::KOTLIN_METADATA_OF_UNKEPT_CLASSES)
                    && !is_kept_by_rule(pins)))
        {
            return false;
        }
        !policy.contains(match SystemAnnotation::of(names, ty) {
            // Reflection needs both halves.
            Some(InnerClass | EnclosingClass | EnclosingMethod) => {
                // The default `serialVersionUID` hashes the flags that these hold.
                if pins.iter().any(|pin| pin.why == Why::DefaultSerialVersion) {
                    return true;
                }
                Drops::InnerClasses | Drops::EnclosingMethod
            }
            Some(MemberClasses) => Drops::InnerClasses,
            Some(PermittedSubclasses) => Drops::PermittedSubclasses,
            Some(Signature) => Drops::Signature,
            Some(Throws) if access.contains(Access::INTERFACE) => Drops::EXCEPTIONS_OF_INTERFACES,
            Some(Throws) => Drops::Exceptions,
            Some(MethodParameters) => Drops::MethodParameters,
            Some(SourceDebugExtension) => Drops::SourceDebugExtension,
            Some(NestMembers | Other) => return true,
            None => match (annotation.visibility, is_on_parameter) {
                (BUILD, false) => Drops::RuntimeInvisibleAnnotations,
                (BUILD, true) => Drops::RuntimeInvisibleParameterAnnotations,
                (_, false) => Drops::RuntimeVisibleAnnotations,
                (_, true) => Drops::RuntimeVisibleParameterAnnotations,
            },
        })
    }
}

fn is_kept_by_rule(pins: &[Pin]) -> bool {
    pins.iter().any(|pin| pin.why.rule().is_some() && pin.flags != KeepFlags::INSTANCES)
}

pub(super) fn find(
    definitions: &Definitions<'_, '_>,
    policy: AnnotationPolicy,
    registry: &Registry,
) -> Found {
    let names = &definitions.program.names;
    let in_class = |class: &&Class<'_>| {
        let mut finder = Finder::new(definitions);
        let holder = (registry.pins_of(Item::Class(class.ty)), class.access);
        let mut visit = |item, set: &Annotations, is_on_parameter| {
            finder.when = When::Present(item);
            for annotation in set.iter().flat_map(|set| set.iter()) {
                if policy.retains(names, holder, annotation, is_on_parameter) {
                    pin_named(names, class, annotation, &mut finder);
                }
            }
        };
        visit(Item::Class(class.ty), &class.annotations, false);
        class.fields.iter().for_each(|it| visit(Item::Field(it.id), &it.annotations, false));
        for method in &class.methods {
            visit(Item::Method(method.id), &method.annotations, false);
            method
                .parameter_annotations
                .iter()
                .for_each(|it| visit(Item::Method(method.id), it, true));
        }
        finder.found.0
    };
    Found(definitions.classes.par_iter().flat_map_iter(in_class).collect())
}

fn pin_named(names: &Names<'_>, class: &Class<'_>, annotation: &Annotation, finder: &mut Finder) {
    use SystemAnnotation::*;
    let (annotation, why) = (&annotation.value, Why::Annotation);
    let values = annotation.elements.iter().map(|it| &it.1);
    let leaves = values.clone().flat_map(|value| match value {
        EncodedValue::Array(values) => &values[..],
        value => std::slice::from_ref(value),
    });
    let strings = leaves.clone().filter_map(|value| match *value {
        EncodedValue::String(string) => Some(names.string(string)),
        _ => None,
    });
    finder.class(annotation.ty, why);
    match SystemAnnotation::of(names, annotation.ty) {
        Some(kind) if kind.is_weak_list() => {}
        // These need the class to load, and no more. The method may go.
        Some(EnclosingClass | EnclosingMethod | Throws) => leaves.for_each(|value| match *value {
            EncodedValue::Type(ty) => finder.loaded_class(ty, why),
            EncodedValue::Method(method) => finder.loaded_class(names.method(method).class, why),
            _ => {}
        }),
        Some(Signature) => {
            described(names, &strings.collect::<Vec<_>>().concat(), |ty| finder.class(ty, why))
        }
        None if names.descriptor(annotation.ty) == KOTLIN_METADATA => {
            let why = Why::KotlinMetadata;
            strings.for_each(|string| described(names, string, |ty| finder.class(ty, why)));
            finder.class(class.ty, why);
            members(class).for_each(|it| finder.found.add(it, KeepFlags::USED, When::Always, why));
        }
        _ => values.for_each(|value| finder.value(value, why)),
    }
}

/// The classes and methods that reflection can get out of the annotation.
pub fn annotated_items(names: &Names<'_>, annotation: &EncodedAnnotation) -> Vec<Item> {
    let (mut items, mut text) = (Vec::new(), Vec::new());
    let mut pending: Vec<_> = annotation.elements.iter().rev().map(|it| &it.1).collect();
    while let Some(value) = pending.pop() {
        match value {
            EncodedValue::Type(ty) => items.push(Item::Class(*ty)),
            EncodedValue::Method(method) => items.push(Item::Method(*method)),
            EncodedValue::String(string) => text.extend(names.string(*string)),
            EncodedValue::Array(values) => pending.extend(values.iter().rev()),
            EncodedValue::Annotation(inner) => {
                pending.extend(inner.elements.iter().map(|it| &it.1))
            }
            _ => {}
        }
    }
    if SystemAnnotation::of(names, annotation.ty) == Some(SystemAnnotation::Signature) {
        described(names, &text, |ty| items.push(Item::Class(ty)));
    }
    items
}

/// Visits the classes in a descriptor or a generic signature, such as `<T:La/B;>La/C<TT;>.D;`.
fn described(names: &Names<'_>, text: &[u8], mut visit: impl FnMut(TypeId)) {
    // The classes whose type arguments are open, or `None` for a list of type parameters.
    let (mut open, mut current) = (Vec::new(), None::<Vec<u8>>);
    let mut is_nested = false;
    for piece in text.split_inclusive(|byte| b"<>;:.".contains(byte)) {
        let Some((&end, word)) = piece.split_last() else { continue };
        if !word.is_empty() {
            current = match current.take().filter(|_| is_nested) {
                Some(outer) => Some([&outer, &b"$"[..], word].concat()),
                // What precedes a class in a word is primitives and punctuation.
                None => {
                    word.iter().position(|byte| b"LT".contains(byte)).map(|at| word[at..].to_vec())
                }
            };
            let descriptor = current.as_ref().map(|name| [name, &b";"[..]].concat());
            if let Some(ty) = descriptor.and_then(|it| names.find_type(&it)) {
                visit(ty);
            }
        }
        is_nested = end == b'.';
        match end {
            b'<' => open.push(current.take()),
            b'>' => current = open.pop().flatten(),
            _ => {}
        }
    }
}
