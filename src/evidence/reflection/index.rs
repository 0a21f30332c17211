//! Who calls a method, who uses a field, and which classes are below a type.

use cranelift_entity::SecondaryMap;
use fixedbitset::FixedBitSet;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::dex::{Access, Action, Class, FieldId, Method, MethodId, Reference, TypeId};
use crate::program::{Definitions, Selector};

pub struct Index<'d, 'p, 'a> {
    definitions: &'d Definitions<'p, 'a>,
    /// Of each class in `Definitions::classes`, which is what stands for it in a set.
    places: SecondaryMap<TypeId, Option<u32>>,
    /// By the reference that the calls name.
    callers: SecondaryMap<MethodId, Vec<MethodId>>,
    readers: SecondaryMap<FieldId, Vec<MethodId>>,
    writers: SecondaryMap<FieldId, Vec<MethodId>>,
    references: FxHashMap<Selector, Vec<MethodId>>,
    methods: FxHashMap<Selector, Vec<&'p Method<'a>>>,
    instances: FxHashMap<TypeId, FixedBitSet>,
}

impl<'d, 'p, 'a> Index<'d, 'p, 'a> {
    pub fn new(definitions: &'d Definitions<'p, 'a>) -> Self {
        let (places, callers, readers, writers, references, methods, instances) =
            Default::default();
        let mut index = Index {
            definitions,
            places,
            callers,
            readers,
            writers,
            references,
            methods,
            instances,
        };
        for (place, class) in (0..).zip(&definitions.classes) {
            index.places[class.ty] = Some(place);
            class.methods.iter().for_each(|method| index.add(method));
        }
        index
    }

    fn add(&mut self, method: &'p Method<'a>) {
        let definitions = self.definitions;
        let add = |users: &mut Vec<MethodId>| {
            if users.last() != Some(&method.id) {
                users.push(method.id);
            }
        };
        self.methods.entry(definitions.selector(method.id)).or_default().push(method);
        for &reference in method.references() {
            match reference {
                Reference::Method(_, callee) => {
                    if self.callers[callee].is_empty() {
                        self.references
                            .entry(definitions.selector(callee))
                            .or_default()
                            .push(callee);
                    }
                    add(&mut self.callers[callee]);
                }
                Reference::Field(action, field) => {
                    let writes = matches!(action, Action::InstancePut(_) | Action::StaticPut(_));
                    let users = if writes { &mut self.writers } else { &mut self.readers };
                    definitions.possible_fields(field).iter().for_each(|it| add(&mut users[it.id]));
                }
                _ => {}
            }
        }
    }

    /// The element that stands for a class of the program, or for an array of one.
    pub fn place(&self, ty: TypeId) -> Option<usize> {
        self.places[self.definitions.program.element(ty)].map(|place| place as usize)
    }

    pub fn set_of<'c>(&self, classes: impl IntoIterator<Item = &'c Class<'c>>) -> FixedBitSet {
        let mut set = FixedBitSet::with_capacity(self.definitions.classes.len());
        set.extend(classes.into_iter().filter_map(|class| self.place(class.ty)));
        set
    }

    pub fn callers(&self, reference: MethodId) -> &[MethodId] {
        &self.callers[reference]
    }

    pub fn readers(&self, field: FieldId) -> &[MethodId] {
        &self.readers[field]
    }

    pub fn writers(&self, field: FieldId) -> &[MethodId] {
        &self.writers[field]
    }

    /// The references in code by which a call may run the method.
    pub fn references_to(&mut self, method: &Method<'_>) -> Vec<MethodId> {
        let alike = self.references.get(&self.definitions.selector(method.id));
        let mut alike = alike.cloned().unwrap_or_default();
        alike.retain(|&reference| self.may_run(reference, method));
        alike
    }

    /// The methods of the program that a call may run.
    pub fn targets(&mut self, reference: MethodId) -> Vec<&'p Method<'a>> {
        let alike = self.methods.get(&self.definitions.selector(reference));
        let mut alike = alike.cloned().unwrap_or_default();
        alike.retain(|method| self.may_run(reference, method));
        alike
    }

    /// The classes that may be at or below the type.
    pub fn subtypes(&self, ty: TypeId) -> Vec<&'p Class<'a>> {
        let (definitions, program) = (self.definitions, self.definitions.program);
        let own = definitions.class(ty).filter(|_| program.is_own_class(ty));
        own.and_then(|it| definitions.descendants(it, usize::MAX)).unwrap_or_else(|| {
            let all = definitions.classes.par_iter().copied();
            all.filter(|it| program.is_subtype(it.ty, ty) != Some(false)).collect()
        })
    }

    /// The classes that an object of this declared type may have.
    pub fn instances(&mut self, ty: TypeId) -> &FixedBitSet {
        let ty = self.definitions.program.element(ty);
        if !self.instances.contains_key(&ty) {
            let concrete =
                self.subtypes(ty).into_iter().filter(|it| !it.access.contains(Access::ABSTRACT));
            self.instances.insert(ty, self.set_of(concrete));
        }
        &self.instances[&ty]
    }

    fn may_run(&mut self, reference: MethodId, method: &Method<'_>) -> bool {
        let (definitions, names) = (self.definitions, &self.definitions.program.names);
        if !definitions.is_virtual(method) {
            return definitions.possible_methods(reference).iter().any(|it| it.id == method.id);
        }
        let [named, owner] = [reference, method.id].map(|it| names.method(it).class);
        let [named, owner] = [named, owner].map(|ty| {
            self.instances(ty);
            definitions.program.element(ty)
        });
        !self.instances[&named].is_disjoint(&self.instances[&owner])
    }
}
