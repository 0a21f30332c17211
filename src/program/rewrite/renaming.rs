//! Works out the new id for every old one, and puts it wherever the old one stood.

use cranelift_entity::EntityRef;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Changes;
use crate::dex::{
    Access, Annotation, Annotations, CallSiteId, Class, Code, EncodedAnnotation, EncodedValue,
    FieldId, FieldRef, IdKind, MethodHandle, MethodId, MethodRef, Names, Proto, Renumbering,
    TypeId,
};
use crate::program::{Definitions, Item, Program, SystemAnnotation};

/// The references that lead to a changed member, each with that member.
pub struct Targets {
    pub fields: FxHashMap<FieldId, FieldId>,
    pub methods: FxHashMap<MethodId, MethodId>,
    /// The methods that a reference through a subtype will no longer find.
    uninherited: FxHashSet<MethodId>,
}

impl Targets {
    pub fn new(definitions: &Definitions<'_, '_>, changes: &Changes<'_>) -> Targets {
        let names = &definitions.program.names;
        let of_fields = changes.fields.keys().map(|&id| names.field(id).name);
        let of_methods = changes.methods.keys().map(|&id| names.method(id).name);
        let changed: FxHashSet<_> = of_fields.chain(of_methods).collect();
        let fields =
            ids(names, IdKind::Field).filter(|&id| changed.contains(&names.field(id).name));
        let fields = fields.filter_map(|id| {
            let mut found = definitions.possible_fields(id).into_iter().map(|it| it.id);
            Some((id, found.find(|it| changes.fields.contains_key(it))?))
        });
        let methods =
            ids(names, IdKind::Method).filter(|&id| changed.contains(&names.method(id).name));
        let methods = methods.filter_map(|id| {
            let mut found = definitions.possible_methods(id).into_iter().map(|it| it.id);
            Some((id, found.find(|it| changes.methods.contains_key(it))?))
        });
        let uninherited = changes.signatures.iter().filter(|&(&id, signature)| {
            let is_interface = definitions.program.is_interface(names.method(id).class);
            signature.access.contains(Access::PRIVATE)
                || (signature.access.contains(Access::STATIC) && is_interface != Some(false))
        });
        let uninherited = uninherited.map(|(&id, _)| id).collect();
        Targets { fields: fields.collect(), methods: methods.collect(), uninherited }
    }
}

/// Puts each member that moves into its new class, still under its old id.
pub fn relocate(program: &mut Program<'_>, changes: &Changes<'_>) {
    let home = |item| changes.new_home(&program.names, item);
    let (mut fields, mut methods) = (FxHashMap::default(), FxHashMap::default());
    for class in program.classes.iter_mut() {
        for field in class.fields.extract_if(.., |it| home(Item::Field(it.id)) != class.ty) {
            fields.entry(home(Item::Field(field.id))).or_insert_with(Vec::new).push(field);
        }
        for method in class.methods.extract_if(.., |it| home(Item::Method(it.id)) != class.ty) {
            methods.entry(home(Item::Method(method.id))).or_insert_with(Vec::new).push(method);
        }
    }
    for class in program.classes.iter_mut() {
        class.fields.extend(fields.remove(&class.ty).into_iter().flatten());
        class.methods.extend(methods.remove(&class.ty).into_iter().flatten());
    }
}

pub fn apply<'a>(
    program: &mut Program<'a>,
    changes: &Changes<'a>,
    targets: &Targets,
    mut new_code: FxHashMap<MethodId, Option<Code<'a>>>,
) -> Renumbering {
    let mut new = renumber(&mut program.names, changes, targets);
    program.registry.rename(&new);
    let names = &program.names;
    for class in program.classes.iter_mut() {
        class.access = changes.widen_flags(Item::Class(class.ty), class.access);
        for field in &mut class.fields {
            field.access = changes.widen_flags(Item::Field(field.id), field.access);
            if names.field(changes.new_field(field.id)).ty != names.field(field.id).ty {
                field.value.take_if(|value| *value == EncodedValue::Null);
                drop_description(names, &mut field.annotations);
            }
        }
        for method in &mut class.methods {
            if let Some(code) = new_code.remove(&method.id) {
                method.code = code;
            }
            if let Some(signature) = changes.signatures.get(&method.id) {
                let receivers = |access: Access| usize::from(!access.contains(Access::STATIC));
                let old = std::mem::take(&mut method.parameter_annotations);
                let parameters = signature.arguments.iter().skip(receivers(signature.access));
                let annotations = parameters.filter(|_| !old.is_empty()).map(|place| {
                    old.get(place.checked_sub(receivers(method.access))?).cloned().flatten()
                });
                method.parameter_annotations = annotations.collect();
            }
            method.access = changes.new_access(method);
            if names.method(changes.new_method(method.id)).proto != names.method(method.id).proto {
                drop_description(names, &mut method.annotations);
            }
        }
        rename_in(class, &mut new);
    }
    new
}

/// Drops the annotations that describe a member's old types.
fn drop_description(names: &Names<'_>, set: &mut Annotations) {
    use SystemAnnotation::{MethodParameters, Signature};
    let kind = |it: &Annotation| SystemAnnotation::of(names, it.value.ty);
    edit(set, |all| all.retain(|it| !matches!(kind(it), Some(Signature | MethodParameters))));
}

fn ids<Id: EntityRef>(names: &Names<'_>, kind: IdKind) -> impl Iterator<Item = Id> + use<Id> {
    (0..names.count(kind)).map(Id::new)
}

/// The new types and prototypes, if some classes stand for others.
pub fn substitute(
    names: &mut Names<'_>,
    replacement: impl Fn(TypeId) -> Option<TypeId>,
) -> Renumbering {
    let mut new = Renumbering::default();
    let types = ids(names, IdKind::Type).map(|ty: TypeId| {
        let mut elements = std::iter::successors(Some(ty), |&ty| names.component(ty)).enumerate();
        match elements.find_map(|(depth, ty)| Some((depth, replacement(ty)?))) {
            Some((depth, to)) => {
                names.intern_descriptor([&b"[".repeat(depth), names.descriptor(to)].concat())
            }
            None => ty,
        }
    });
    new.set(types.collect());
    let protos = ids(names, IdKind::Proto).map(|id| {
        let Proto { returns, params } = names.proto(id);
        if params.iter().chain([returns]).all(|&ty| new.get(ty) == ty) {
            return id;
        }
        let params = params.iter().map(|&ty| new.get(ty)).collect();
        names.intern_proto(Proto { returns: new.get(*returns), params })
    });
    let protos = protos.collect();
    new.set(protos);
    new
}

/// Each kind of id is made only of those before it here.
fn renumber(names: &mut Names<'_>, changes: &Changes<'_>, targets: &Targets) -> Renumbering {
    let mut new = substitute(names, |ty| changes.replacement(ty));
    // A reference through a subclass stays one unless the member has moved, since access may hang
    // on the class that it names.
    let fields = ids(names, IdKind::Field).map(|id| {
        let mut named = names.field(id);
        if let Some(&from) = targets.fields.get(&id) {
            let to = names.field(changes.fields[&from]);
            let class = if to.class == names.field(from).class { named.class } else { to.class };
            named = FieldRef { class, ..to };
        }
        named = FieldRef { class: new.get(named.class), ty: new.get(named.ty), ..named };
        if named == names.field(id) { id } else { names.intern_field(named) }
    });
    let fields = fields.collect();
    new.set(fields);
    let methods = ids(names, IdKind::Method).map(|id| {
        let mut named = names.method(id);
        if let Some(&from) = targets.methods.get(&id) {
            let to = names.method(changes.methods[&from]);
            let stays =
                to.class == names.method(from).class && !targets.uninherited.contains(&from);
            named = MethodRef { class: if stays { named.class } else { to.class }, ..to };
        }
        named = MethodRef { class: new.get(named.class), proto: new.get(named.proto), ..named };
        if named == names.method(id) { id } else { names.intern_method(named) }
    });
    let methods = methods.collect();
    new.set(methods);
    let handles = ids(names, IdKind::MethodHandle).map(|id| {
        let mut handle = names.method_handle(id);
        match &mut handle {
            MethodHandle::Field { field, .. } => *field = new.get(*field),
            MethodHandle::Method { method, .. } => *method = new.get(*method),
        }
        names.intern_method_handle(handle)
    });
    let handles = handles.collect();
    new.set(handles);
    let sites = ids(names, IdKind::CallSite).map(|id: CallSiteId| {
        let mut site = names.call_site(id).clone();
        (site.bootstrap, site.proto) = (new.get(site.bootstrap), new.get(site.proto));
        site.arguments.iter_mut().for_each(|it| rename_value(it, &new));
        if site == *names.call_site(id) { id } else { names.add_call_site(site) }
    });
    let sites = sites.collect();
    new.set(sites);
    new
}

fn rename_in(class: &mut Class<'_>, new: &mut Renumbering) {
    let types =
        [&mut class.ty].into_iter().chain(&mut class.superclass).chain(&mut class.interfaces);
    types.for_each(|ty| *ty = new.get(*ty));
    let mut sets = vec![&mut class.annotations];
    for field in &mut class.fields {
        field.id = new.get(field.id);
        field.value.iter_mut().for_each(|value| rename_value(value, new));
        sets.push(&mut field.annotations);
    }
    for method in &mut class.methods {
        if new.get(method.id) != method.id {
            method.id = new.get(method.id);
            method.code.iter_mut().for_each(Code::drop_ir);
        }
        method.code.iter_mut().for_each(|code| new.apply(code));
        sets.extend([&mut method.annotations].into_iter().chain(&mut method.parameter_annotations));
    }
    for set in sets {
        edit(set, |all| all.iter_mut().for_each(|it| rename_annotation(&mut it.value, new)));
    }
}

/// Leaves a set that does not change shared.
fn edit(set: &mut Annotations, change: impl FnOnce(&mut Vec<Annotation>)) {
    let Some(old) = set else { return };
    let mut new = old.to_vec();
    change(&mut new);
    if new[..] != old[..] {
        *set = (!new.is_empty()).then(|| new.into());
    }
}

fn rename_annotation(annotation: &mut EncodedAnnotation, new: &Renumbering) {
    annotation.ty = new.get(annotation.ty);
    annotation.elements.iter_mut().for_each(|(_, value)| rename_value(value, new));
}

fn rename_value(value: &mut EncodedValue, new: &Renumbering) {
    match value {
        EncodedValue::MethodType(id) => *id = new.get(*id),
        EncodedValue::MethodHandle(id) => *id = new.get(*id),
        EncodedValue::Type(id) => *id = new.get(*id),
        EncodedValue::Field(id) | EncodedValue::Enum(id) => *id = new.get(*id),
        EncodedValue::Method(id) => *id = new.get(*id),
        EncodedValue::Array(values) => values.iter_mut().for_each(|it| rename_value(it, new)),
        EncodedValue::Annotation(annotation) => rename_annotation(annotation, new),
        _ => {}
    }
}
