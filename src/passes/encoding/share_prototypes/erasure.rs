//! Which casts it takes to declare a type of a prototype as `Object`.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::analysis::calls::CallGraph;
use crate::analysis::needs::Needs;
use crate::dex::{Access, Method, MethodId, Names, ProtoId, Reference, TypeId};
use crate::ir::{Block, Function, Inst, Kind, Op, RefType, Value};
use crate::program::{Item, KeepFlags, Program};
use crate::transform::schedule::{largest_first, units};
use crate::transform::{Context, contain};

/// With more methods, a prototype costs each of them too little to be worth looking at.
const MAX_METHODS: usize = 12;

/// A set of a prototype's types. The result is the first, and the parameters follow.
pub type Positions = u64;
const RESULT: Positions = 1;

/// A prototype that is in use.
pub struct Prototype {
    pub id: ProtoId,
    pub methods: Vec<MethodId>,
    /// The types that may become `Object`.
    pub erasable: Positions,
    /// The casts that each would take, by the methods that would have them.
    pub casts: Vec<(Positions, MethodId)>,
    /// The callers that use the result.
    pub readers: Vec<MethodId>,
}

/// A value that has its type from a prototype: a parameter, or the result of a call.
struct Typed {
    value: Value,
    ty: TypeId,
    /// The method, or the reference that the call names.
    method: MethodId,
    position: Positions,
    call: Option<(Block, Inst)>,
}

pub fn survey(context: &Context<'_, '_>) -> Vec<Prototype> {
    let (program, names) = (context.program, &context.program.names);
    let graph = CallGraph::new(&context.definitions, |_| true);
    let mut all = IndexMap::<ProtoId, Prototype, FxBuildHasher>::default();
    let mut note = |id, method: Option<MethodId>, is_free: bool| {
        let prototype = all.entry(id).or_insert_with(|| Prototype::new(names, id));
        prototype.methods.extend(method);
        if !is_free || prototype.methods.len() > MAX_METHODS {
            prototype.erasable = 0;
        }
    };
    let mut seen = FxHashSet::default();
    for method in program.methods() {
        note(names.method(method.id).proto, Some(method.id), is_free(program, method));
        for &reference in method.references() {
            match reference {
                Reference::Method(_, id) if seen.insert(id) => {
                    let is_ours = program.resolve_method(id).is_some_and(|it| !it.in_library);
                    note(names.method(id).proto, None, is_ours && graph.resolved(id).len() == 1);
                }
                Reference::Proto(id) => note(id, None, false),
                _ => {}
            }
        }
    }
    let erasable = |method| all[&names.method(method).proto].erasable;
    let of_method = |method: &Method<'_>| {
        let has_result = |(_, id)| erasable(id) & RESULT != 0;
        (erasable(method.id) != 0 || method.calls().any(has_result))
            .then(|| (method.id, demands(context, method, erasable)))
    };
    let found = largest_first(context.methods(), |it| units(it), of_method);
    for (user, demands) in found.into_iter().flatten() {
        for (method, position, demand) in demands {
            let prototype = &mut all[&names.method(method).proto];
            prototype.readers.extend((position == RESULT).then_some(user));
            match demand {
                Demand::Nothing => {}
                Demand::Cast => prototype.casts.push((position, user)),
                Demand::Type => prototype.erasable &= !position,
            }
        }
    }
    all.into_values().collect()
}

impl Prototype {
    fn new(names: &Names<'_>, id: ProtoId) -> Prototype {
        let is_erasable =
            |&ty: &TypeId| ty != TypeId::OBJECT && Kind::of(names, ty) == Some(Kind::Ref);
        let types = [&names.proto(id).returns].into_iter().chain(&names.proto(id).params);
        let erasable = types
            .zip(0..Positions::BITS)
            .map(|(ty, at)| Positions::from(is_erasable(ty)) << at)
            .sum();
        Prototype { id, methods: Vec::new(), erasable, casts: Vec::new(), readers: Vec::new() }
    }
}

fn is_free(program: &Program<'_>, method: &Method<'_>) -> bool {
    let held = KeepFlags::EXISTENCE | KeepFlags::SHAPE | KeepFlags::IDENTITY | KeepFlags::CODE;
    !program.keep_flags(Item::Method(method.id)).intersects(held)
        && !method.access.contains(Access::NATIVE)
        && method.annotations.is_none()
        && !program.is_rejected(program.names.method(method.id).class)
}

/// What code asks for, if a value comes to be declared as an `Object`.
enum Demand {
    Nothing,
    Cast,
    /// It cannot do with a cast.
    Type,
}

fn demands<'a>(
    context: &Context<'_, 'a>,
    method: &Method<'a>,
    erasable: impl Fn(MethodId) -> Positions,
) -> Vec<(MethodId, Positions, Demand)> {
    let (program, names) = (context.program, &context.program.names);
    let Ok(func) = contain(|| context.view(method)) else {
        let results = method.calls().map(|(_, callee)| (callee, RESULT, Demand::Type));
        return results.chain([(method.id, !0, Demand::Type)]).collect();
    };
    let (host, needs) = (names.method(method.id).class, Needs::new(program, &func));
    // A helper's lines stand for its callers', and a cast takes a register's locks from it.
    let takes_casts = context.is_cold(method.id)
        && program.input_method(method.id).is_some()
        && !program.is_outline(method.id)
        && !func.has_monitors();
    let judge = |it: Typed| {
        // The verifier lets any object pass for an interface, so a cast to one might fail.
        let is_sure = program.is_interface(program.element(it.ty)) == Some(false);
        let demand = match needs_type(&needs, it.value) {
            false => Demand::Nothing,
            true if takes_casts && is_sure && program.can_name(host, it.ty) => Demand::Cast,
            true => Demand::Type,
        };
        (it.method, it.position, demand)
    };
    typed_values(names, &func, erasable).into_iter().map(judge).collect()
}

/// Casts each value that is to be declared as an `Object`, and that its uses need more of.
pub fn cast(program: &Program<'_>, func: &mut Function, erased: impl Fn(MethodId) -> Positions) {
    let (needs, mut values) =
        (Needs::new(program, func), typed_values(&program.names, func, erased));
    values.retain(|it| needs_type(&needs, it.value));
    let position = func.any_position();
    for Typed { value, ty, call, .. } in values.into_iter().rev() {
        let object = func.add_value(Kind::Ref);
        let cast = func.add_inst(Op::CheckCast(ty), &[object], Some(value));
        if let Some((block, call)) = call {
            (func[call].result, func[cast].position) = (Some(object), position);
            func.insert_after(block, call, cast);
        } else {
            func.params.iter_mut().filter(|it| **it == value).for_each(|it| *it = object);
            func[cast].position = position;
            func.prepend(func.entry, cast);
        }
    }
}

fn needs_type(needs: &Needs<'_, '_>, value: Value) -> bool {
    !needs.uses(value).iter().all(|&it| needs.accepts(it, RefType::Class(TypeId::OBJECT)))
}

/// The function's values that stand at the `wanted` positions of their methods.
fn typed_values(
    names: &Names<'_>,
    func: &Function,
    wanted: impl Fn(MethodId) -> Positions,
) -> Vec<Typed> {
    let proto = |method| names.proto(names.method(method).proto);
    let declared =
        func.params[usize::from(func.has_receiver)..].iter().zip(&proto(func.method).params);
    let parameters = declared.zip(1..Positions::BITS).map(|((&value, &ty), at)| Typed {
        value,
        ty,
        method: func.method,
        position: 1 << at,
        call: None,
    });
    let results = func.placed_insts().filter_map(|call| {
        let (Op::Invoke(_, method), Some(value)) = (func[call.1].op, func[call.1].result) else {
            return None;
        };
        Some(Typed { value, ty: proto(method).returns, method, position: RESULT, call: Some(call) })
    });
    parameters.chain(results).filter(|it| wanted(it.method) & it.position != 0).collect()
}
