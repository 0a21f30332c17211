//! Proofs that a query sees less than it might, from what the code does with its result.

use super::api::{self, Api};
use super::body::Body;
use super::sources::Flow;
use super::uses::{FINE, Located, MAX_VALUES, Use, Verdict};
use crate::dex::{Condition, MethodId, StringId, TypeId};
use crate::ir::{Block, Cfg, Inst, Kind, Op, Value};
use crate::program::Program;

/// The methods of a map that never give a key back.
const KEYED: &[&[u8]] = &[
    b"clear",
    b"containsKey",
    b"get",
    b"getOrDefault",
    b"isEmpty",
    b"put",
    b"putIfAbsent",
    b"remove",
    b"size",
];

/// What code does with the constructors that it has looked up.
pub struct Construction {
    /// The objects that it makes with them.
    pub objects: Vec<Located>,
    /// Whether they also go where they are not followed, as into a cache.
    pub escapes: bool,
}

impl Flow<'_, '_, '_> {
    /// Whether text goes nowhere but into the message of an exception, which no pass preserves.
    /// A `StringBuilder` counts as the text that it has.
    pub fn is_only_message(&mut self, method: MethodId, text: Value) -> bool {
        let program = self.definitions.program;
        let Some(start) = self.body(method).and_then(|it| it.text_holder(text)) else {
            return false;
        };
        self.walk([(method, start)], |it| match it.op() {
            _ if makes_exception(program, it) || matches!(it.op(), Op::If(_)) => FINE,
            _ if builds_text(program, it) => {
                let builders =
                    it.args().iter().filter(|&&arg| it.body.ty(arg) == TypeId::STRING_BUILDER);
                let holders =
                    builders.map(|&arg| it.body.text_holder(arg)).chain(it.result().map(Some));
                holders.collect::<Option<_>>().map_or(Verdict::Reject, Verdict::Accept)
            }
            // Reflection may yet turn out to read the field.
            Op::InstancePut(_) | Op::StaticPut(_) => Verdict::Reject,
            _ => Verdict::Follow,
        })
    }

    /// Whether a `Class` that this instruction takes as an `Object` can only be compared or printed
    /// from then on, as it is by a helper for `equals` or as the key of a cache.
    pub fn never_returns(&mut self, method: MethodId, inst: Inst, class: Value) -> bool {
        let program = self.definitions.program;
        let Some(body) = self.body(method) else { return false };
        let (mut maps, mut start) = (Vec::new(), Vec::new());
        let mut judge = |it: &Use<'_>| match (it.op(), it.args()) {
            _ if it.is_test(program) || it.api(program) == Some(Api::Name) => FINE,
            (Op::CheckCast(_) | Op::InstancePut(_) | Op::StaticPut(_), _) => Verdict::Reject,
            (Op::Invoke(_, callee), &[map, _, ref rest @ ..])
                if is_keyed(program, callee) && !rest.contains(&it.value) =>
            {
                maps.push((it.body.func.method, map));
                FINE
            }
            _ => Verdict::Follow,
        };
        let first = Use { body: &body, inst, value: class };
        // The first use is no test. It may be an `equals` of the program's, which can do anything.
        let is_followed = !first.is_test(program)
            && match judge(&first) {
                Verdict::Follow => self.successors(&first, &mut start),
                verdict => matches!(verdict, Verdict::Accept(_)),
            };
        is_followed
            && self.walk(start, judge)
            && maps.into_iter().all(|(method, map)| self.hides_keys(method, map))
    }

    /// Whether the value is a field's map of the library, whose keys no code can get at.
    fn hides_keys(&mut self, method: MethodId, map: Value) -> bool {
        let (definitions, program) = (self.definitions, self.definitions.program);
        let field = match self.body(method).and_then(|body| body.op(body.uncast(map))) {
            Some(Op::InstanceGet(field) | Op::StaticGet(field)) => {
                definitions.possible_fields(field)
            }
            _ => return false,
        };
        let [field] = field[..] else { return false };
        let (written, is_complete) = self.written_values(field.id);
        let is_new = |&(method, value): &Located| {
            let body = self.body(method).expect("values come from bodies");
            matches!(body.op(value), Some(Op::NewInstance(ty)) if program.names.is_java(ty))
        };
        // A comparator would get the keys.
        let takes_no_object =
            |it: &Use<'_>| it.args()[1..].iter().all(|&arg| it.body.func.kind(arg) != Kind::Ref);
        is_complete
            && written.iter().all(is_new)
            && self.walk(written, |it| match it.callee() {
                _ if it.is_test(program) => FINE,
                _ if it.op().is_constructor_call(&program.names) && takes_no_object(it) => FINE,
                Some(callee)
                    if is_keyed(program, callee) && !it.args()[1..].contains(&it.value) =>
                {
                    FINE
                }
                _ => Verdict::Follow,
            })
    }

    /// The types that new objects are cast to before anything else can happen, here or in each caller.
    /// With any other class the program would fail.
    pub fn expected_types(&mut self, mut objects: Vec<Located>) -> Option<Vec<TypeId>> {
        let (mut types, mut next) = (Vec::new(), 0);
        while let Some(&(method, object)) = objects.get(next).filter(|_| next < MAX_VALUES) {
            next += 1;
            let body = self.body(method)?;
            let (inst, value) = certain_use(self.definitions.program, &body, object)?;
            match body.func[inst].op {
                Op::CheckCast(ty) => types.push(ty),
                // R8 has found that the cast can only fail.
                Op::Throw => {}
                Op::Return if self.successors(&Use { body: &body, inst, value }, &mut objects) => {}
                _ => return None,
            }
        }
        (next == objects.len()).then_some(types)
    }

    /// `found` is a `Constructor`, or an array of them. `None` if they are not seen to make objects,
    /// or one that nothing uses.
    pub fn construction(&mut self, method: MethodId, found: Value) -> Option<Construction> {
        let (program, body) = (self.definitions.program, self.body(method)?);
        // A method that searches the array, perhaps by an iterator, returns one of its elements.
        let result = program.names.proto(program.names.method(method).proto).returns;
        let returns = body.func.insts().filter(|&inst| body.func[inst].op == Op::Return);
        let returned = returns.flat_map(|inst| body.func.args(inst));
        let returned =
            returned.filter(|&&it| is_constructor(program, result) && body.func.bits(it).is_none());
        let start: Vec<_> = returned.chain([&found]).map(|&it| (method, it)).collect();
        let (mut objects, mut escapes) = (Vec::new(), false);
        let is_known = self.walk(start, |it| match (it.op(), it.api(program)) {
            (Op::ArrayGet(_), _) => Verdict::Accept(Vec::from_iter(it.result())),
            (_, Some(Api::Construct)) => {
                objects.push(it.result().map(|object| (it.body.func.method, object)));
                FINE
            }
            (Op::Return | Op::CheckCast(_), _) => Verdict::Follow,
            (Op::Invoke(_, callee), _) if takes_constructor(program, callee) => Verdict::Follow,
            (op, _) => {
                escapes |= !it.is_test(program)
                    && op.dereferences().is_none_or(|at| it.args()[at] != it.value);
                FINE
            }
        });
        let objects: Vec<_> = objects.into_iter().collect::<Option<_>>()?;
        (is_known && !objects.is_empty()).then_some(Construction { objects, escapes })
    }

    /// Whether code that lists members passes over all those that have no annotation.
    pub fn wants_annotated(&mut self, method: MethodId, members: Value) -> bool {
        let (program, mut is_searched) = (self.definitions.program, false);
        let is_known = self.walk([(method, members)], |it| match (it.op(), it.result()) {
            (Op::ArrayLength, Some(length)) if only_bounds_a_loop(it.body, length) => FINE,
            (Op::ArrayGet(_), Some(member))
                if is_skipped_without_annotation(program, it.body, member) =>
            {
                is_searched = true;
                FINE
            }
            _ if it.is_test(program) => FINE,
            _ => Verdict::Follow,
        });
        is_known && is_searched
    }
}

/// The program's own constructors are followed, since they may keep the text.
fn makes_exception(program: &Program<'_>, it: &Use<'_>) -> bool {
    it.callee().map(|it| program.names.method(it)).is_some_and(|it| {
        it.name == StringId::INIT
            && !program.is_own_class(it.class)
            && program.is_subtype(it.class, TypeId::THROWABLE) == Some(true)
    })
}

/// R8 moves the building of text, and the throwing of exceptions with it, into outlines.
fn builds_text(program: &Program<'_>, it: &Use<'_>) -> bool {
    let is_text = |ty| [TypeId::STRING, TypeId::STRING_BUILDER].contains(&ty);
    it.callee().is_some_and(|callee| {
        let method = program.names.method(callee);
        let gives_text = is_text(program.names.proto(method.proto).returns);
        (is_text(method.class) && gives_text)
            || (method.class == TypeId::STRING_BUILDER && method.name == StringId::INIT)
            || (program.is_outline(callee) && it.result().is_none_or(|_| gives_text))
    })
}

fn is_constructor(program: &Program<'_>, ty: TypeId) -> bool {
    program.names.descriptor(ty) == b"Ljava/lang/reflect/Constructor;"
}

fn takes_constructor(program: &Program<'_>, callee: MethodId) -> bool {
    let method = program.names.method(callee);
    let mut parameters = program.names.proto(method.proto).params.iter();
    program.is_own_class(method.class) && parameters.any(|&ty| is_constructor(program, ty))
}

fn is_keyed(program: &Program<'_>, callee: MethodId) -> bool {
    let (names, callee) = (&program.names, program.names.method(callee));
    let class = names.descriptor(callee.class);
    class.starts_with(b"Ljava/util/")
        && class.ends_with(b"Map;")
        && KEYED.contains(&names.string(callee.name))
}

/// The first instruction after a new object is made that throws, or uses it for more than a null
/// check, if no other branch comes before it. Also gives the name that the object has there.
fn certain_use(program: &Program<'_>, body: &Body, object: Value) -> Option<(Inst, Value)> {
    let (func, definition) = (&body.func, body.definition(object)?);
    let mut path: Vec<Inst> = body.straight_path(body.block_of(definition)?).collect();
    let (mut aliases, mut next) = (vec![object], path.iter().position(|&it| it == definition)?);
    while let Some(&inst) = path.get(next).filter(|_| next < MAX_VALUES) {
        next += 1;
        let phis =
            aliases.iter().flat_map(|&it| body.phi_users(it)).filter(|it| !aliases.contains(it));
        aliases.extend(phis.copied().collect::<Vec<_>>());
        let used = func.args(inst).iter().copied().find(|it| aliases.contains(it));
        match (func[inst].op, func.args(inst), used) {
            (Op::Throw, ..) => return Some((inst, object)),
            (_, _, None) => {}
            (Op::If(condition), &[_, null], _) if func.bits(null).is_some() => {
                let succs = &func[body.block_of(inst)?].succs;
                path.extend(body.straight_path(succs[usize::from(condition == Condition::Eq)]));
            }
            (Op::Invoke(_, id), ..)
                if api::of(program, id) == Some(Api::ClassOf) && func[inst].result.is_none() => {}
            (_, _, Some(value)) => return Some((inst, value)),
        }
    }
    None
}

fn only_bounds_a_loop(body: &Body, length: Value) -> bool {
    let compares_index = |&inst: &Inst| {
        matches!(body.func[inst].op, Op::If(condition) if !condition.is_equality())
            && body.func.args(inst).iter().all(|&arg| body.func.bits(arg).is_none())
    };
    body.phi_users(length).is_empty() && body.users(length).iter().all(compares_index)
}

/// Whether a loop asks each member for an annotation first, and just goes on if it has none.
fn is_skipped_without_annotation(program: &Program<'_>, body: &Body, member: Value) -> bool {
    let (func, cfg) = (&body.func, Cfg::of(&body.func));
    let asks = |inst: Inst| {
        matches!(func[inst].op, Op::Invoke(_, callee) if matches!(
            program.names.string(program.names.method(callee).name),
            b"getAnnotation" | b"isAnnotationPresent"
        ))
    };
    let check = || {
        let before: Vec<Inst> =
            body.straight_path(body.block_of(body.definition(member)?)?).collect();
        let &test = before.last()?;
        let (Op::If(condition), &[answer, zero]) = (func[test].op, func.args(test)) else {
            return None;
        };
        let question = body.definition(body.uncast(answer)).filter(|&it| asks(it))?;
        let succs: &[Block] = &func[body.block_of(test)?].succs;
        let [success, failure] =
            if condition == Condition::Eq { [succs[1], succs[0]] } else { [succs[0], succs[1]] };
        // The index is all that may change on the way to the next member.
        let skipping = before.iter().copied().chain(body.straight_path(failure));
        let mut effects = skipping.filter(|&inst| {
            !asks(inst)
                && !matches!(
                    func[inst].op,
                    Op::ArrayGet(_)
                        | Op::ArrayLength
                        | Op::ConstClass(_)
                        | Op::CheckCast(_)
                        | Op::Goto
                        | Op::If(_)
                )
        });
        let only_advances =
            matches!(func[effects.next()?].op, Op::Binary(..)) && effects.next().is_none();
        let dominators = cfg.dominators();
        let mut uses = func
            .placed_insts()
            .filter(|&(_, it)| func.args(it).contains(&member) && it != question);
        Some(
            condition.is_equality()
                && func.bits(zero) == Some(0)
                && func.args(question)[0] == member
                && only_advances
                && cfg.preds(success).len() == 1
                && body.phi_users(member).is_empty()
                && uses.all(|(block, _)| dominators.dominates(success, block)),
        )
    };
    check() == Some(true)
}
