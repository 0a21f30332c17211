//! Works out the new id for every old one, and puts it wherever the old one stood.

use cranelift_entity::EntityRef;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Changes;
use crate::dex::{
    Access, Annotation, Annotations, CallSiteId, Class, Code, EncodedAnnotation, EncodedValue,
    FieldId, FieldRef, IdKind, MethodHandle, MethodId, MethodRef, Names, Proto, Renumbering,
    TypeId,
};
use crate::program::{Definitions, Item, Program, SystemAnnotation, When};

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
            let mut found = definitions.resolve_field(id).into_iter().map(|it| it.id);
            Some((id, found.find(|it| changes.fields.contains_key(it))?))
        });
        let methods =
            ids(names, IdKind::Method).filter(|&id| changed.contains(&names.method(id).name));
        let methods = methods.filter_map(|id| {
            let mut found = definitions.resolve_method(id).into_iter().map(|it| it.id);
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
    for class in program.files.iter_mut().flat_map(|file| &mut file.classes) {
        for field in class.fields.extract_if(.., |it| home(Item::Field(it.id)) != class.ty) {
            fields.entry(home(Item::Field(field.id))).or_insert_with(Vec::new).push(field);
        }
        for method in class.methods.extract_if(.., |it| home(Item::Method(it.id)) != class.ty) {
            methods.entry(home(Item::Method(method.id))).or_insert_with(Vec::new).push(method);
        }
    }
    for class in program.files.iter_mut().flat_map(|file| &mut file.classes) {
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
    record(program, &new);
    let names = &program.names;
    for class in program.files.iter_mut().flat_map(|file| &mut file.classes) {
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
                method.access = signature.access;
            }
            // These describe the old parameters.
            if names.method(changes.new_method(method.id)).proto != names.method(method.id).proto {
                edit(&mut method.annotations, |all| {
                    use SystemAnnotation::{MethodParameters, Signature};
                    let kind = |it: &Annotation| SystemAnnotation::of(names, it.value.ty);
                    all.retain(|it| !matches!(kind(it), Some(Signature | MethodParameters)));
                });
            }
        }
        rename_in(class, &mut new);
    }
    new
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
    let mut new = substitute(names, |ty| changes.merges.get(&ty).copied());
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

/// Carries the lineage, the profile and the pins over to the new names.
fn record(program: &mut Program<'_>, new: &Renumbering) {
    let rename = |item| match item {
        Item::Class(id) => Item::Class(new.get(id)),
        Item::Field(id) => Item::Field(new.get(id)),
        Item::Method(id) => Item::Method(new.get(id)),
    };
    let classes = || program.files.iter().flat_map(|file| &file.classes);
    let fields = classes().flat_map(|class| &class.fields).map(|it| (it.id, new.get(it.id)));
    program.lineage.fields.rename(fields.collect());
    let methods = classes().flat_map(|class| &class.methods).map(|it| (it.id, new.get(it.id)));
    program.lineage.methods.rename(methods.collect());
    program.profile.renumber(new);
    program.findings.rejected = program.findings.rejected.iter().map(|&ty| new.get(ty)).collect();
    let Some(world) = &mut program.world else { return };
    world.pins = world.pins.drain(..).map(|(item, pins)| (rename(item), pins)).collect();
    for pin in world.pins.values_mut().flatten() {
        match &mut pin.when {
            When::Present(item) => *item = rename(*item),
            When::Runs(method) => *method = new.get(*method),
            When::Always | When::Serializing => {}
        }
    }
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
