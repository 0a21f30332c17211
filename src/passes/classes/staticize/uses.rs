//! Finds the classes whose instances nothing looks at.
//!
//! A value of such a class has exactly that declared type wherever it goes, since any conversion
//! counts as a use. So each method can be judged by itself, and by types alone.

use cranelift_entity::SecondaryMap;
use indexmap::IndexMap;
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::is_pinned;
use super::never_null::NeverNull;
use crate::dex::{
    Access, Action, Class, Dispatch, FieldId, Method, MethodId, Names, Operand, Reference,
    StringId, TypeId,
};
use crate::ir::{Cfg, Function, Inst, Op, RefType, Value, infer_classes};
use crate::program::{Item, KeepFlags, Program};
use crate::transform::mentions::named_types;
use crate::transform::{Context, Decline, PassStats, contain};

/// A class that can do without instances.
pub struct Stateless {
    pub class: TypeId,
    /// The static fields that hold an instance.
    pub fields: Vec<FieldId>,
    pub constructors: Vec<MethodId>,
    /// The other methods that take or return an instance, their receiver included.
    pub passers: Vec<MethodId>,
    /// Those, and all other methods that name the class.
    pub users: Vec<MethodId>,
    pub allocators: Vec<MethodId>,
}

type Verdicts = IndexMap<TypeId, Result<Stateless, Decline>, FxBuildHasher>;

pub fn find(context: &Context<'_, '_>, stats: &mut PassStats) -> Vec<Stateless> {
    let never_null = NeverNull::new(context);
    let mut verdicts = by_shape(context);
    judge_declarations(context, &mut verdicts);
    judge_code(context, &never_null, &mut verdicts);
    verdicts.into_iter().filter_map(|(class, it)| stats.admit(Item::Class(class), it)).collect()
}

/// The classes that look like singletons: a static field has one, or it has no field at all.
fn by_shape(context: &Context<'_, '_>) -> Verdicts {
    let (definitions, names) = (&context.definitions, &context.program.names);
    let is_static = |access: Access| access.contains(Access::STATIC);
    let fields = definitions.classes.iter().flat_map(|class| &class.fields);
    let held: FxHashSet<_> =
        fields.filter(|it| is_static(it.access)).map(|it| names.field(it.id).ty).collect();
    let looks_right = |class: &&Class<'_>| {
        held.contains(&class.ty)
            || (is_root(class) && class.fields.iter().all(|it| is_static(it.access)))
    };
    let allocations = context.search(|reference, note| {
        if let Reference::Type(Action::NewInstance, ty) = reference {
            definitions.class(ty).filter(looks_right).into_iter().for_each(|class| note(class.ty));
        }
    });
    let mut verdicts = Verdicts::default();
    for (method, classes) in allocations {
        for class in classes.into_iter().filter_map(|ty| definitions.class(ty)) {
            if let Ok(found) = verdicts.entry(class.ty).or_insert_with(|| shape(context, class)) {
                found.allocators.push(method.id);
            }
        }
    }
    verdicts
}

fn is_root(class: &Class<'_>) -> bool {
    class.superclass == Some(TypeId::OBJECT) && class.interfaces.is_empty()
}

fn shape<'p, 'a>(context: &Context<'p, 'a>, class: &'p Class<'a>) -> Result<Stateless, Decline> {
    let (program, definitions) = (context.program, &context.definitions);
    if class.fields.iter().any(|field| !field.access.contains(Access::STATIC)) {
        return Err(Decline::HasState);
    }
    if !is_root(class) || !definitions.subtypes(class.ty).is_empty() {
        return Err(Decline::Inheritance);
    }
    let constructors =
        class.methods.iter().filter(|it| definitions.selector(it.id).0 == StringId::INIT);
    if program.keep_flags(Item::Class(class.ty)).intersects(KeepFlags::SHAPE | KeepFlags::INSTANCES)
        || constructors.clone().any(|it| is_pinned(program, it))
    {
        return Err(Decline::Pinned);
    }
    if program.is_rejected(class.ty) {
        return Err(Decline::OddCode);
    }
    if !constructors.clone().all(|it| is_trivial(context, it)) {
        return Err(Decline::BusyConstructor);
    }
    Ok(Stateless {
        class: class.ty,
        fields: Vec::new(),
        constructors: constructors.map(|it| it.id).collect(),
        passers: Vec::new(),
        users: Vec::new(),
        allocators: Vec::new(),
    })
}

/// Whether all that a constructor does is call that of `Object`, or one with fewer parameters.
fn is_trivial<'p, 'a>(context: &Context<'p, 'a>, constructor: &'p Method<'a>) -> bool {
    let (program, names) = (context.program, &context.program.names);
    let Ok(lifted) = contain(|| context.lift(constructor)) else { return false };
    let (func, class) = (&lifted.func, names.method(constructor.id).class);
    let [call, terminator] = func[func.entry].insts[..] else { return false };
    let Op::Invoke(dispatch, callee) = func[call].op else { return false };
    func[terminator].op == Op::Return
        && func[call].op.is_constructor_call(names)
        && program.always_links(class, Action::Invoke(dispatch), &Operand::Method(callee))
        && (names.method(callee).class == TypeId::OBJECT
            || names.parameter_count(callee) < names.parameter_count(constructor.id))
}

fn judge_declarations(context: &Context<'_, '_>, verdicts: &mut Verdicts) {
    let (program, names) = (context.program, &context.program.names);
    let classes = || context.definitions.classes.iter();
    for field in classes().flat_map(|class| &class.fields) {
        let ty = names.field(field.id).ty;
        legality(verdicts, program.element(ty), |found| {
            let is_plain = field.access & (Access::STATIC | Access::VOLATILE) == Access::STATIC;
            if ty != found.class || !is_plain {
                return Err(Decline::UsedAsValue);
            }
            if program.keep_flags(Item::Field(field.id)).intersects(!KeepFlags::NAME) {
                return Err(Decline::Pinned);
            }
            found.fields.push(field.id);
            Ok(())
        });
    }
    for method in classes().flat_map(|class| &class.methods) {
        let named = names.method(method.id);
        let (proto, has_receiver) =
            (names.proto(named.proto), !method.access.contains(Access::STATIC));
        let types = proto.params.iter().copied().chain([proto.returns]);
        for ty in types.chain(has_receiver.then_some(named.class)) {
            legality(verdicts, program.element(ty), |found| {
                if ty != found.class {
                    return Err(Decline::UsedAsValue);
                }
                if is_pinned(program, method) {
                    return Err(Decline::Pinned);
                }
                if method.code.is_none() || !context.definitions.stands_alone(method) {
                    return Err(Decline::Overrides);
                }
                if !found.constructors.contains(&method.id)
                    && found.passers.last() != Some(&method.id)
                {
                    found.passers.push(method.id);
                }
                Ok(())
            });
        }
    }
}

fn judge_code<'p, 'a>(context: &Context<'p, 'a>, never_null: &NeverNull, verdicts: &mut Verdicts) {
    let program = context.program;
    let is_candidate = |ty| matches!(verdicts.get(&ty), Some(Ok(_)));
    let users = context.search(|reference, note| {
        let types = named_types(&program.names, reference).into_iter();
        types.map(|ty| program.element(ty)).filter(|&ty| is_candidate(ty)).for_each(&mut *note);
    });
    let objections = users.par_iter().map(|(method, classes)| {
        let named = program.names.method(method.id);
        if named.name == StringId::INIT && is_candidate(named.class) {
            // It goes with its class's instances, which does not help those that it is given.
            let others = classes.iter().filter(|&&ty| ty != named.class);
            return others.map(|&ty| (ty, Decline::UsedAsValue)).collect();
        }
        let objections = contain(|| {
            let func = context.view(method)?;
            let instances = Instances::new(&program.names, &func, is_candidate);
            Ok(Legality { context, never_null, func: &func, instances }.objections(classes))
        });
        objections.unwrap_or_else(|_| classes.iter().map(|&ty| (ty, Decline::OddCode)).collect())
    });
    for (ty, reason) in objections.collect::<Vec<Vec<_>>>().concat() {
        legality(verdicts, ty, |_| Err(reason));
    }
    for (method, classes) in users {
        for ty in classes {
            if let Some(Ok(found)) = verdicts.get_mut(&ty)
                && !found.constructors.contains(&method.id)
            {
                found.users.push(method.id);
            }
        }
    }
}

/// Runs `test` on the class if that is still a candidate.
fn legality(
    verdicts: &mut Verdicts,
    ty: TypeId,
    test: impl FnOnce(&mut Stateless) -> Result<(), Decline>,
) {
    if let Some(verdict) = verdicts.get_mut(&ty)
        && let Ok(found) = verdict
        && let Err(reason) = test(found)
    {
        *verdict = Err(reason);
    }
}

/// The values of a function whose type is one of the candidates.
pub struct Instances(SecondaryMap<Value, RefType>);

impl Instances {
    pub fn new(names: &Names<'_>, func: &Function, is_candidate: impl Fn(TypeId) -> bool) -> Self {
        let mut types = infer_classes(names, func, &Cfg::of(func));
        for ty in types.values_mut() {
            if matches!(*ty, RefType::Class(class) if !is_candidate(class)) {
                *ty = RefType::Mixed;
            }
        }
        Instances(types)
    }

    pub fn class(&self, value: Value) -> Option<TypeId> {
        if let RefType::Class(class) = self.0[value] { Some(class) } else { None }
    }
}

/// The calls by which compilers throw on null, if their result is unused.
pub fn is_null_check(program: &Program<'_>, method: MethodId) -> bool {
    let (names, named) = (&program.names, program.names.method(method));
    let requires_non_null = names.descriptor(named.class) == b"Ljava/util/Objects;"
        && names.string(named.name) == b"requireNonNull"
        && names.parameter_count(method) == 1;
    requires_non_null || method == program.get_class()
}

struct Legality<'j, 'p, 'a> {
    context: &'j Context<'p, 'a>,
    never_null: &'j NeverNull<'j, 'p, 'a>,
    func: &'j Function,
    instances: Instances,
}

impl Legality<'_, '_, '_> {
    /// Why each of the classes, which the function names, has to keep its instances.
    fn objections(&self, classes: &[TypeId]) -> Vec<(TypeId, Decline)> {
        let (func, use_counts) = (self.func, self.func.use_counts());
        let verdict = |class: TypeId| {
            for phi in func.phis() {
                let expected = self.instances.class(phi.result);
                phi.inputs.iter().try_for_each(|input| self.pass(class, input.1, expected))?;
            }
            func.insts().try_for_each(|inst| {
                let is_used = func[inst].result.is_some_and(|it| use_counts[it] > 0);
                self.inst(class, inst, is_used)
            })
        };
        classes.iter().filter_map(|&class| Some((class, verdict(class).err()?))).collect()
    }

    /// An instance goes exactly to the places that are declared for one.
    fn pass(&self, class: TypeId, value: Value, declared: Option<TypeId>) -> Result<(), Decline> {
        match (self.instances.class(value) == Some(class), declared == Some(class)) {
            (true, false) => Err(Decline::UsedAsValue),
            (false, true) => Err(Decline::MayBeNull),
            _ => Ok(()),
        }
    }

    fn inst(&self, class: TypeId, inst: Inst, is_used: bool) -> Result<(), Decline> {
        let (program, definitions, func) =
            (self.context.program, &self.context.definitions, self.func);
        let (names, op, args) = (&program.names, func[inst].op, func.args(inst));
        let host = names.method(func.method);
        let links = || {
            let (action, operand) = func.instruction(names, op).ok_or(Decline::OddCode)?;
            program
                .always_links(host.class, action, &operand)
                .then_some(())
                .ok_or(Decline::Unproven)
        };
        match op {
            Op::NewInstance(ty) if ty == class => {
                let is_silent =
                    program.initialization_is_unobservable(ty, host.class, !func.has_receiver);
                links().and(is_silent.then_some(()).ok_or(Decline::MayInitialize))
            }
            Op::CheckCast(ty) if ty == class => links().and(self.pass(class, args[0], Some(ty))),
            Op::StaticGet(field) if names.field(field).ty == class => {
                match definitions.possible_fields(field)[..] {
                    [_] if !is_used || self.never_null.field(field).is_some() => Ok(()),
                    [_] => Err(Decline::MayBeNull),
                    _ => Err(Decline::OddCode),
                }
            }
            Op::StaticPut(field) if names.field(field).ty == class => {
                let is_own =
                    names.field(field).class == host.class && host.name == StringId::CLINIT;
                definitions.field(field).filter(|_| is_own).ok_or(Decline::UsedAsValue)?;
                self.pass(class, args[0], Some(class))
            }
            Op::If(_) if args.iter().any(|&arg| func.bits(arg).is_some()) => Ok(()),
            Op::Return => {
                let declared = Some(names.proto(host.proto).returns);
                args.iter().try_for_each(|&arg| self.pass(class, arg, declared))
            }
            Op::Invoke(_, method)
                if args.first().is_some_and(|&it| self.instances.class(it) == Some(class))
                    && names.method(method).class != class
                    && (op.is_constructor_call(names)
                        || (is_null_check(program, method) && !is_used)) =>
            {
                links()
            }
            Op::Invoke(dispatch, method) => {
                if names.method(method).class == class {
                    links()?;
                }
                self.call(class, dispatch, method, args)
            }
            _ => {
                let is_named = match func.instruction(names, op) {
                    Some((_, Operand::Type(ty))) => program.element(ty) == class,
                    Some((_, Operand::Field(field))) => {
                        if names.field(field).class == class {
                            links()?;
                        }
                        program.element(names.field(field).ty) == class
                    }
                    _ => false,
                };
                let mut values = args.iter().chain(&func[inst].result);
                let is_involved =
                    is_named || values.any(|&it| self.instances.class(it) == Some(class));
                if is_involved { Err(Decline::UsedAsValue) } else { Ok(()) }
            }
        }
    }

    fn call(
        &self,
        class: TypeId,
        dispatch: Dispatch,
        id: MethodId,
        args: &[Value],
    ) -> Result<(), Decline> {
        let (program, names) = (self.context.program, &self.context.program.names);
        let proto = names.proto(names.method(id).proto);
        let receiver = dispatch.has_receiver().then_some(names.method(id).class);
        let declared = receiver.into_iter().chain(proto.params.iter().copied());
        declared.clone().zip(args).try_for_each(|(ty, &arg)| self.pass(class, arg, Some(ty)))?;
        if !declared.chain([proto.returns]).any(|ty| program.element(ty) == class) {
            return Ok(());
        }
        match self.context.definitions.possible_methods(id)[..] {
            [callee] if callee.access.contains(Access::STATIC) != dispatch.has_receiver() => Ok(()),
            // Such as `hashCode`, which is the library's.
            _ => Err(Decline::UsedAsValue),
        }
    }
}
