//! Takes definitions out, with their records and the annotations that only list them.

use rayon::prelude::*;

use super::Changes;
use crate::dex::{Annotation, EncodedValue, Names, TypeId};
use crate::program::{Item, Program, SystemAnnotation, members};

pub fn apply(program: &mut Program<'_>, changes: &Changes<'_>) {
    let enclosing_class =
        program.names.intern_descriptor(&b"Ldalvik/annotation/EnclosingClass;"[..]);
    let (names, removed) = (&program.names, &changes.removed);
    let is_gone = |item: Item| changes.removes(names, item);
    for class in program.classes.extract_if(.., |it| removed.contains(&Item::Class(it.ty))) {
        members(&class).for_each(|member| program.registry.remove(member));
    }
    removed.iter().for_each(|&item| program.registry.remove(item));
    program.classes.par_iter_mut().for_each(|class| {
        class.fields.retain(|it| !removed.contains(&Item::Field(it.id)));
        class.methods.retain(|it| !removed.contains(&Item::Method(it.id)));
        let Some(old) = &class.annotations else { return };
        // ART refuses a set with two annotations of one type.
        let stand_in = Some(enclosing_class).filter(|&ty| old.iter().all(|it| it.value.ty != ty));
        let new = old.iter().filter_map(|it| repair(names, it, &is_gone, stand_in));
        let new: Vec<_> = new.collect();
        if new[..] != old[..] {
            class.annotations = (!new.is_empty()).then(|| new.into());
        }
    });
}

/// The annotation of a class without its references to what is gone, if anything is left of it.
fn repair(
    names: &Names<'_>,
    annotation: &Annotation,
    is_gone: &impl Fn(Item) -> bool,
    enclosing_class: Option<TypeId>,
) -> Option<Annotation> {
    let mut new = annotation.clone();
    match (SystemAnnotation::of(names, new.value.ty), &mut new.value.elements[..]) {
        (Some(kind), [(_, EncodedValue::Array(classes))]) if kind.is_weak_list() => {
            classes.retain(|it| !matches!(*it, EncodedValue::Type(ty) if is_gone(Item::Class(ty))));
            if classes.is_empty() {
                return None;
            }
        }
        (Some(SystemAnnotation::EnclosingMethod), [(_, value)]) => {
            if let EncodedValue::Method(method) = *value
                && is_gone(Item::Method(method))
            {
                *value = EncodedValue::Type(names.method(method).class);
                new.value.ty = enclosing_class?;
            }
        }
        _ => {}
    }
    Some(new)
}
