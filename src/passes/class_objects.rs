//! What the program can learn from `getClass()`, by the declared type of the objects that it asks.

use cranelift_entity::SecondaryMap;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{Context, contain};
use crate::dex::{Action, Method, MethodId, Names, Operand, Reference, TypeId};
use crate::ir::{Cfg, Function, Inst, Op, RefType, Value, infer_classes, source_classes};
use crate::program::{Hold, Item};

bitflags::bitflags! {
    #[derive(Clone, Copy, Default, PartialEq, Eq, Debug)]
    pub struct Observed: u8 {
        /// Its superclass and its interfaces.
        const SUPERTYPES = 1;
        /// That it is not some other class, or what it declares.
        const IDENTITY = 1 << 1;
    }
}

/// Methods of `Class` whose result depends on neither.
const HARMLESS: &[&[u8]] = &[
    b"desiredAssertionStatus",
    b"getAnnotation",
    b"getCanonicalName",
    b"getClass",
    b"getClassLoader",
    b"getComponentType",
    b"getName",
    b"getSimpleName",
    b"isAnnotationPresent",
    b"isArray",
    b"isInterface",
    b"isPrimitive",
    b"toString",
    // What these find by a constant name is pinned, and any other name needs a rule.
    b"getDeclaredField",
    b"getDeclaredMethod",
    b"getField",
    b"getMethod",
];
const SUPERTYPES: &[&[u8]] =
    &[b"getGenericInterfaces", b"getGenericSuperclass", b"getInterfaces", b"getSuperclass"];

pub struct ClassObjects(FxHashMap<TypeId, Observed>);

impl ClassObjects {
    pub fn new<'p, 'a>(context: &Context<'p, 'a>) -> Self {
        let names = &context.program.names;
        let askers = context.search(|reference, note| {
            if matches!(reference, Reference::Method(_, id) if is_get_class(names, id)) {
                note(());
            }
        });
        let askers = askers.into_par_iter().filter(|(method, _)| keeps_result(names, method));
        let found = askers.flat_map_iter(|(method, _)| {
            let found = contain(|| Ok(observations(context, &context.lift(method)?.func)));
            found.unwrap_or_else(|_| vec![(TypeId::OBJECT, Observed::all())])
        });
        let mut by_type = FxHashMap::<_, Observed>::default();
        let folded = folded_literals(context).map(|ty| (ty, Observed::all()));
        for (ty, observed) in found.collect::<Vec<_>>().into_iter().chain(folded) {
            *by_type.entry(ty).or_default() |= observed;
        }
        ClassObjects(by_type)
    }

    /// What is asked of objects that are declared as any of these types.
    pub fn of(&self, types: impl IntoIterator<Item = TypeId>) -> Observed {
        types.into_iter().filter_map(|ty| self.0.get(&ty).copied()).collect()
    }
}

/// The literals of the input have pinned their classes. Any other is a `getClass()` that a pass has
/// folded, and whose uses nothing has looked at.
fn folded_literals(context: &Context<'_, '_>) -> impl Iterator<Item = TypeId> {
    let program = context.program;
    let users = context.search(|reference, note| match reference {
        Reference::Type(Action::ConstClass, ty)
            if program.is_own_class(ty) && !program.held(Item::Class(ty)).contains(Hold::SHAPE) =>
        {
            note(ty);
        }
        _ => {}
    });
    users.into_iter().flat_map(|(_, literals)| literals)
}

/// A call may name `getClass` by any class, and must not be missed. `Program::get_class` is only
/// the reference by `Object`.
fn is_get_class(names: &Names<'_>, id: MethodId) -> bool {
    names.string(names.method(id).name) == b"getClass" && names.parameter_count(id) == 0
}

/// Most calls are null checks.
fn keeps_result(names: &Names<'_>, method: &Method<'_>) -> bool {
    let Some(Ok(body)) = method.code.as_ref().map(|code| code.decode()) else { return true };
    body.insns.windows(2).any(|pair| {
        matches!(pair[0].operand, Operand::Method(id) if is_get_class(names, id))
            && matches!(pair[1].action(), Action::MoveResult(_))
    })
}

fn observations(context: &Context<'_, '_>, func: &Function) -> Vec<(TypeId, Observed)> {
    let names = &context.program.names;
    let (classes, definitions) = (infer_classes(names, func, &Cfg::of(func)), func.definitions());
    // For the result of each call, the declared types of its receiver.
    let mut asked: SecondaryMap<Value, Vec<TypeId>> = func.value_map(Vec::new());
    for inst in func.insts() {
        if let (Op::Invoke(_, id), Some(result), &[object]) =
            (func[inst].op, func[inst].result, func.args(inst))
            && is_get_class(names, id)
        {
            let types =
                source_classes(func, &classes, object).into_iter().filter_map(|ty| match ty {
                    RefType::Null => None,
                    RefType::Class(ty) => Some(ty),
                    RefType::Mixed => Some(TypeId::OBJECT),
                });
            asked[result] = types.collect();
        }
    }
    let is_asked = |&value: &Value| !asked[value].is_empty();
    let is_literal = |&value: &Value| {
        func.bits(value).is_some()
            || definitions[value].is_some_and(|it| matches!(func[it].op, Op::ConstClass(_)))
    };
    let mut found = Vec::new();
    let mut observe =
        |value: Value, observed| found.extend(asked[value].iter().map(|&ty| (ty, observed)));
    func.phis().flat_map(|phi| &phi.inputs).for_each(|input| observe(input.1, Observed::all()));
    for inst in func.insts().filter(|&inst| func.args(inst).iter().any(is_asked)) {
        let args = func.args(inst);
        match (use_of(names, func, inst), args) {
            // The class of a literal stays apart from all others.
            (Use::Comparison, _) if args.iter().any(is_literal) => {}
            // Two classes can be taken for each other only if both sides can have them.
            (Use::Comparison, &[left, right]) if args.iter().all(is_asked) => {
                let narrower = if asked[left].contains(&TypeId::OBJECT) { right } else { left };
                observe(narrower, Observed::IDENTITY);
            }
            (Use::Comparison, _) => args.iter().for_each(|&arg| observe(arg, Observed::IDENTITY)),
            (Use::Query(observed), _) => args.iter().for_each(|&arg| observe(arg, observed)),
        }
    }
    found
}

enum Use {
    Comparison,
    Query(Observed),
}

fn use_of(names: &Names<'_>, func: &Function, inst: Inst) -> Use {
    let id = match func[inst].op {
        Op::If(_) => return Use::Comparison,
        Op::Invoke(_, id) => id,
        _ => return Use::Query(Observed::all()),
    };
    match (names.descriptor(names.method(id).class), names.string(names.method(id).name)) {
        (b"Ljava/lang/Class;" | b"Ljava/lang/Object;" | b"Ljava/util/Objects;", b"equals") => {
            Use::Comparison
        }
        (b"Ljava/lang/Class;" | b"Ljava/lang/Object;", name) if HARMLESS.contains(&name) => {
            Use::Query(Observed::empty())
        }
        (b"Ljava/lang/Class;", name) if SUPERTYPES.contains(&name) => {
            Use::Query(Observed::SUPERTYPES)
        }
        (b"Ljava/lang/StringBuilder;", b"append") => Use::Query(Observed::empty()),
        // As a receiver, this is how code calls the methods of `Class` that some devices lack.
        (b"Ljava/lang/reflect/Method;", b"invoke") => Use::Query(Observed::empty()),
        (b"Ljava/lang/Object;", b"hashCode") => Use::Query(Observed::IDENTITY),
        _ => Use::Query(Observed::all()),
    }
}
