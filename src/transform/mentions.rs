//! Finds the members and the code that name a class, without lifting anything.

use cranelift_entity::EntitySet;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Context;
use crate::dex::{Action, Class, Dispatch, Method, MethodId, Names, Reference, TypeId};
use crate::program::{Item, SystemAnnotation};

/// Where one class is named, other than as a supertype.
pub struct Mentions {
    /// Each member that names it, in its declaration or its code.
    pub items: Vec<Item>,
    /// The instructions whose operand it is, once for each method.
    operands: Vec<(Action, MethodId)>,
    pub names_arrays: bool,
    pub is_caught: bool,
    /// Whether a reference to a field or a method goes through it.
    pub has_member_references: bool,
    /// Whether all code that uses it has access to it.
    pub is_accessible: bool,
}

impl Mentions {
    pub fn has(&self, action: Action) -> bool {
        self.by(action).next().is_some()
    }

    /// The methods with such an instruction on the class, or on an array of it.
    pub fn by(&self, action: Action) -> impl Iterator<Item = MethodId> {
        self.operands.iter().filter(move |it| it.0 == action).map(|it| it.1)
    }

    fn add(&mut self, item: Item) {
        if self.items.last() != Some(&item) {
            self.items.push(item);
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Operand(Action),
    Caught,
    Holder,
    Descriptor,
}

impl<'p, 'a> Context<'p, 'a> {
    /// Each method with code for which `find` notes anything, with those things, once each. It is
    /// asked about the method itself, as a direct call, and about all that its code names.
    pub fn search<Found: PartialEq + Send>(
        &self,
        find: impl Fn(Reference, &mut dyn FnMut(Found)) + Sync,
    ) -> Vec<(&'p Method<'a>, SmallVec<[Found; 2]>)> {
        let in_method = |method: &'p Method<'a>| {
            let mut all = SmallVec::new();
            let mut note = |found| {
                if !all.contains(&found) {
                    all.push(found);
                }
            };
            let code = method.code.as_ref()?;
            find(Reference::Method(Dispatch::Direct, method.id), &mut note);
            code.references().iter().for_each(|&reference| find(reference, &mut note));
            (!all.is_empty()).then_some((method, all))
        };
        let methods = self.definitions.classes.par_iter().flat_map_iter(|class| &class.methods);
        methods.filter_map(in_method).collect()
    }

    pub fn mentions(&self, classes: impl Iterator<Item = TypeId>) -> FxHashMap<TypeId, Mentions> {
        let (program, names) = (self.program, &self.program.names);
        let none = || Mentions {
            items: Vec::new(),
            operands: Vec::new(),
            names_arrays: false,
            is_caught: false,
            has_member_references: false,
            is_accessible: true,
        };
        let mut all: FxHashMap<_, _> = classes.map(|ty| (ty, none())).collect();
        if all.is_empty() {
            return all;
        }
        let mut wanted = EntitySet::new();
        wanted.extend(all.keys().copied());
        let in_code = self.search(|reference, note| {
            let named = named_types(names, reference).into_iter().enumerate();
            for (place, ty) in named.filter(|it| wanted.contains(program.element(it.1))) {
                let role = match reference {
                    Reference::Type(action, _) => Role::Operand(action),
                    Reference::Caught(_) => Role::Caught,
                    Reference::Field(..) | Reference::Method(..) if place == 0 => Role::Holder,
                    _ => Role::Descriptor,
                };
                note((ty, role));
            }
        });
        for (method, found) in in_code {
            for (ty, role) in found {
                let mentions = all.get_mut(&program.element(ty)).expect("only these were noted");
                mentions.names_arrays |= ty != program.element(ty);
                mentions.add(Item::Method(method.id));
                let host = names.method(method.id).class;
                mentions.is_accessible &=
                    role == Role::Descriptor || program.can_access_class(host, ty);
                mentions.is_caught |= role == Role::Caught;
                mentions.has_member_references |= role == Role::Holder;
                if let Role::Operand(action) = role {
                    mentions.operands.push((action, method.id));
                }
            }
        }
        for class in &self.definitions.classes {
            let fields = class.fields.iter().map(|it| (Item::Field(it.id), names.field(it.id).ty));
            let methods = class.methods.iter().filter(|it| it.code.is_none()).flat_map(|it| {
                let types = named_types(names, Reference::Proto(names.method(it.id).proto));
                types.into_iter().map(|ty| (Item::Method(it.id), ty))
            });
            for (item, ty) in fields.chain(methods) {
                all.get_mut(&program.element(ty)).into_iter().for_each(|it| it.add(item));
            }
        }
        all
    }

    /// Whether the class has annotations other than those that say where it is nested.
    pub fn is_annotated(&self, class: &Class<'_>) -> bool {
        use SystemAnnotation::{EnclosingClass, EnclosingMethod, InnerClass, MemberClasses};
        let all = class.annotations.iter().flat_map(|set| set.iter());
        let mut kinds = all.map(|it| SystemAnnotation::of(&self.program.names, it.value.ty));
        !kinds.all(|it| {
            matches!(it, Some(EnclosingClass | EnclosingMethod | InnerClass | MemberClasses))
        })
    }
}

/// The types that a reference is made of, which may be arrays. A member's class comes first.
pub fn named_types(names: &Names<'_>, reference: Reference) -> SmallVec<[TypeId; 8]> {
    let of_proto = |first: &[TypeId], id| {
        let (mut types, proto) = (SmallVec::from_slice(first), names.proto(id));
        types.extend_from_slice(&proto.params);
        types.push(proto.returns);
        types
    };
    match reference {
        Reference::Type(_, ty) | Reference::Caught(ty) => SmallVec::from_slice(&[ty]),
        Reference::Field(_, id) => {
            SmallVec::from_slice(&[names.field(id).class, names.field(id).ty])
        }
        Reference::Method(_, id) => of_proto(&[names.method(id).class], names.method(id).proto),
        Reference::Proto(id) => of_proto(&[], id),
        // What these name is pinned.
        Reference::CallSite(_) | Reference::MethodHandle(_) => SmallVec::new(),
    }
}
