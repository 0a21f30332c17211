//! Whether a type may be merged, and what then becomes of each of its methods.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::dex::{Access, Action, Class, Dispatch, Method, MethodId, Reference, StringId, TypeId};
use crate::ir::{Cfg, Op, RefType, infer_classes, source_classes};
use crate::program::{Item, KeepFlags, Why, members};
use crate::transform::mentions::Mentions;
use crate::transform::{Context, Decline, contain};

/// With more classes below it, a subtype may get a method from anywhere.
const MAX_DESCENDANTS: usize = 256;

pub struct Legality<'j, 'p, 'a> {
    pub context: &'j Context<'p, 'a>,
    pub mentions: &'j FxHashMap<TypeId, Mentions>,
    /// From [`bound_to_package`].
    pub bound: &'j FxHashSet<TypeId>,
}

/// The classes with a member that is not public, and that code of their package names through a
/// subtype. Such code does not mention the class, so it is not checked again after a merge.
pub fn bound_to_package(context: &Context<'_, '_>) -> FxHashSet<TypeId> {
    let (definitions, names) = (&context.definitions, &context.program.names);
    let uses = context.search(|reference, note| {
        let mut inherit = |named: TypeId, owner: TypeId, access: Access| {
            if owner != named && !access.contains(Access::PUBLIC) {
                note(owner);
            }
        };
        match reference {
            Reference::Field(_, id) if definitions.field(id).is_none() => {
                for field in definitions.possible_fields(id) {
                    inherit(names.field(id).class, names.field(field.id).class, field.access);
                }
            }
            Reference::Method(_, id) if definitions.method(id).is_none() => {
                for method in definitions.possible_methods(id) {
                    inherit(names.method(id).class, names.method(method.id).class, method.access);
                }
            }
            _ => {}
        }
    });
    let neighbours = uses.into_iter().flat_map(|(user, owners)| {
        let host = names.method(user.id).class;
        owners.into_iter().filter(move |&owner| context.program.may_share_package(host, owner))
    });
    neighbours.collect()
}

impl<'p, 'a> Legality<'_, 'p, 'a> {
    pub(super) fn merge(&self, class: &'p Class<'a>) -> Result<Merge, Decline> {
        let (program, definitions) = (self.context.program, &self.context.definitions);
        let (subtypes, mentions) = (definitions.subtypes(class.ty), &self.mentions[&class.ty]);
        if program.is_reflected(Item::Class(class.ty)) {
            return Err(Decline::Reflection);
        }
        if program.keep_flags(Item::Class(class.ty)).intersects(!KeepFlags::NAME)
            || !members(class).all(|it| program.moves_with_class(it))
        {
            return Err(Decline::Pinned);
        }
        if self.context.is_annotated(class) || mentions.has(Action::ConstClass) {
            return Err(Decline::Reflection);
        }
        if mentions.has(Action::NewArray)
            || mentions.has(Action::FilledNewArray)
            || mentions.is_caught
        {
            return Err(Decline::TypeTest);
        }
        if !mentions.is_accessible {
            return Err(Decline::Unproven);
        }
        let mut merge = Merge {
            from: class.ty,
            into: TypeId::OBJECT,
            overridden: Vec::new(),
            clashing: Vec::new(),
            affected: members(class).chain([Item::Class(class.ty)]).collect(),
        };
        let is_tested = mentions.has(Action::CheckCast) || mentions.has(Action::InstanceOf);
        // Whoever implements it has to see the types above it.
        let can_inherit = |below: &&Class<'_>| {
            let mut above = class.superclass.iter().chain(&class.interfaces);
            program.share_package(class.ty, below.ty)
                || above.all(|&it| program.can_name(below.ty, it))
        };
        if !subtypes.iter().all(can_inherit) {
            return Err(Decline::Inaccessible);
        }
        match *subtypes {
            _ if is_marker(class)
                && !is_tested
                && !mentions.has_member_references
                && program.always_loads(class.ty) => {}
            [into] if !self.load_alike(class, into) => return Err(Decline::Unproven),
            [into] => {
                merge.into = into.ty;
                self.can_take(class, into)?;
                class
                    .methods
                    .iter()
                    .try_for_each(|method| self.place(method, class, into, &mut merge))?;
            }
            _ => return Err(Decline::TypeTest),
        }
        Ok(merge)
    }

    /// Whether each device that loads and verifies the class does so with its subtype. Below a class of
    /// the library, links cannot be checked again, so nothing may change its package.
    fn load_alike(&self, class: &Class<'_>, below: &Class<'_>) -> bool {
        let program = self.context.program;
        let adds_no_doubt = !is_interface(class)
            && !program.always_loads(class.ty)
            && program.share_package(class.ty, below.ty)
            && below.interfaces.iter().all(|&it| program.can_name(below.ty, it));
        (program.always_loads(below.ty) || adds_no_doubt)
            && !program.is_rejected(class.ty)
            && !program.is_rejected(below.ty)
    }

    fn can_take(&self, class: &'p Class<'a>, into: &'p Class<'a>) -> Result<(), Decline> {
        let (program, definitions) = (self.context.program, &self.context.definitions);
        let pins = program.pins_of(Item::Class(into.ty));
        // A stream has the fields of each class apart, and none of those above `Serializable`.
        if !is_interface(class) && pins.iter().any(|pin| pin.why == Why::Serialization) {
            return Err(Decline::Pinned);
        }
        let is_abstract = |it: &Method<'_>| it.access.contains(Access::ABSTRACT);
        let has_content = !class.fields.is_empty() || !class.methods.iter().all(is_abstract);
        if has_content && program.keep_flags(Item::Class(into.ty)).contains(KeepFlags::SHAPE) {
            return Err(Decline::Pinned);
        }
        if definitions.module(class.ty) != definitions.module(into.ty) {
            return Err(Decline::Inaccessible);
        }
        if !self.keeps_initialization(class, into) {
            return Err(Decline::MayInitialize);
        }
        // A reference through the class to what it inherits would come to find the subtype's member.
        if self.mentions[&class.ty].has_member_references
            && definitions.hides_a_member(into, &definitions.ancestors(class.ty)[1..])
        {
            return Err(Decline::NameTaken);
        }
        if self.calls_super(into, class.ty) {
            return Err(Decline::Overrides);
        }
        let is_near = program.share_package(class.ty, into.ty);
        if !is_near && self.bound.contains(&class.ty) {
            return Err(Decline::Inaccessible);
        }
        // Who overrides a package-private method depends on the packages of all in between.
        let is_local = |it: &Method<'_>| {
            definitions.is_virtual(it) && !it.access.intersects(Access::PUBLIC | Access::PROTECTED)
        };
        if !is_near && definitions.with_supertypes(into.ty).flat_map(|it| &it.methods).any(is_local)
        {
            return Err(Decline::Inaccessible);
        }
        // A subclass is verified with its superclass, so what that assumes of a device is nothing new.
        if !is_near || is_interface(class) {
            class.methods.iter().try_for_each(|it| self.context.check_portable(it, into.ty))?;
        }
        if is_interface(class)
            && !is_interface(into)
            && !self.tests_only_relatives(class.ty, into.ty)
        {
            return Err(Decline::Unproven);
        }
        Ok(())
    }

    /// Whether the same initializers run at the same times.
    fn keeps_initialization(&self, class: &Class<'_>, into: &Class<'_>) -> bool {
        let (program, definitions) = (self.context.program, &self.context.definitions);
        let is_silent = |&ty: &TypeId| program.lacks_initializer(ty);
        let is_static = |access: Access| access.contains(Access::STATIC);
        let has_statics = class.fields.iter().any(|it| is_static(it.access))
            || class.methods.iter().any(|it| is_static(it.access));
        let adds_nothing = !is_interface(class)
            && !definitions.has_own_initializer(into)
            && into.interfaces.iter().all(is_silent);
        // An interface is initialized with its classes only if it has a default method.
        let has_defaults = is_interface(into) && class.methods.iter().any(|it| it.code.is_some());
        !definitions.has_own_initializer(class)
            && (!(has_statics || has_defaults) || is_silent(&into.ty) || adds_nothing)
    }

    /// Whether code of `below` may run a method of `above` by `invoke-super`, or names that class so.
    fn calls_super(&self, below: &Class<'_>, above: TypeId) -> bool {
        let (definitions, names) = (&self.context.definitions, &self.context.program.names);
        below.methods.iter().flat_map(Method::calls).any(|(dispatch, id)| {
            dispatch == Dispatch::Super
                && (names.method(id).class == above
                    || definitions.find(above, definitions.selector(id)).is_some())
        })
    }

    /// ART's verifier mistypes an object that is tested for an unrelated class.
    fn tests_only_relatives(&self, interface: TypeId, class: TypeId) -> bool {
        let (context, program) = (self.context, self.context.program);
        let is_related = |declared| match declared {
            RefType::Class(ty) => {
                program.is_interface(ty) == Some(true)
                    || program.is_always_subtype(class, ty)
                    || program.is_always_subtype(ty, class)
            }
            _ => false,
        };
        let testers = self.mentions[&interface].by(Action::InstanceOf);
        testers.filter_map(|id| context.definitions.method(id)).all(|method| {
            let Ok(lifted) = contain(|| context.lift(method)) else { return false };
            let func = &lifted.func;
            let classes = infer_classes(&program.names, func, &Cfg::of(func));
            let tests = func.insts().filter(|&inst| func[inst].op == Op::InstanceOf(interface));
            tests
                .flat_map(|inst| source_classes(func, &classes, func.args(inst)[0]))
                .all(is_related)
        })
    }

    /// Decides whether a method moves as it is, under another name, or not at all.
    fn place(
        &self,
        method: &Method<'_>,
        class: &Class<'_>,
        into: &Class<'_>,
        merge: &mut Merge,
    ) -> Result<(), Decline> {
        let (program, definitions) = (self.context.program, &self.context.definitions);
        let selector = definitions.selector(method.id);
        let own = definitions.find(into.ty, selector);
        if definitions.is_virtual(method) {
            let inherited =
                || definitions.chain(into.ty).find_map(|it| definitions.find(it.ty, selector));
            let rival = if is_interface(class) { inherited() } else { own };
            if let Some(rival) = rival {
                let is_as_open = rival.access.contains(Access::PUBLIC)
                    || !method.access.contains(Access::PUBLIC);
                if !definitions.is_virtual(rival) || !is_as_open {
                    return Err(Decline::NameTaken);
                }
                merge.overridden.push(method.id);
                return Ok(());
            }
            let can_be_abstract = into.access.contains(Access::ABSTRACT);
            if (method.access.contains(Access::ABSTRACT) && !can_be_abstract)
                || (is_interface(class) && self.has_other_source(method, class, into))
            {
                return Err(Decline::Overrides);
            }
        } else if own.is_some() {
            if selector.0 == StringId::INIT {
                return Err(Decline::NameTaken);
            }
            merge.clashing.push(method.id);
        }
        if method.code.is_some() && !self.context.plan.writes_mapping {
            return Err(Decline::LosesFrame);
        }
        if program.keep_flags(Item::Class(into.ty)).contains(KeepFlags::SHAPE) {
            return Err(Decline::Pinned);
        }
        Ok(())
    }

    /// Whether `into`, or a class below it, may get the interface's method from anywhere else.
    fn has_other_source(
        &self,
        method: &Method<'_>,
        interface: &Class<'_>,
        into: &Class<'_>,
    ) -> bool {
        let definitions = &self.context.definitions;
        let (selector, overridden) =
            (definitions.selector(method.id), definitions.ancestors(interface.ty));
        let Some(below) =
            definitions.class(into.ty).and_then(|it| definitions.descendants(it, MAX_DESCENDANTS))
        else {
            return true;
        };
        below.iter().any(|class| {
            let ancestors = definitions.ancestors(class.ty);
            let mut others = ancestors.iter().filter(|it| !overridden.contains(it));
            definitions.may_meet_library(&ancestors, selector, true)
                || others.any(|&ty| {
                    definitions.class(ty).is_some_and(is_interface)
                        && definitions.find(ty, selector).is_some()
                })
        })
    }
}

pub(super) struct Merge {
    pub from: TypeId,
    pub into: TypeId,
    /// The methods that nothing runs, since the subtype has its own.
    pub overridden: Vec<MethodId>,
    /// The direct methods whose names the subtype has.
    pub clashing: Vec<MethodId>,
    pub affected: Vec<Item>,
}

pub(super) fn is_interface(class: &Class<'_>) -> bool {
    class.access.contains(Access::INTERFACE)
}

pub(super) fn is_marker(class: &Class<'_>) -> bool {
    is_interface(class) && members(class).next().is_none()
}
