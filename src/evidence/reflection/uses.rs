//! Where a value goes: the forward walk that lets a query ask for less than it might.

use std::rc::Rc;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::api::{self, Api};
use super::body::Body;
use super::sources::{Flow, runs_only_own_code};
use crate::dex::{Condition, MethodId, StringId, TypeId};
use crate::ir::{Cfg, Inst, Op, Value};
use crate::program::{Item, Program};

/// A value that has more aliases may go anywhere.
const MAX_VALUES: usize = 96;
/// What a map does with a key that never gives the key back.
const KEYED: &[&[u8]] = &[
    b"<init>",
    b"clear",
    b"containsKey",
    b"get",
    b"getClass",
    b"getOrDefault",
    b"isEmpty",
    b"put",
    b"putIfAbsent",
    b"remove",
    b"size",
];

/// One use of a value that a walk has come to.
struct Use<'u> {
    body: &'u Body,
    inst: Inst,
    value: Value,
}

enum Verdict {
    /// The walk goes on with these values of the same method.
    Accept(Vec<Value>),
    Reject,
    /// The walk follows the value to where the instruction passes it, and fails if it cannot.
    Follow,
}

const FINE: Verdict = Verdict::Accept(Vec::new());

impl Use<'_> {
    fn op(&self) -> Op {
        self.body.func[self.inst].op
    }

    fn args(&self) -> &[Value] {
        self.body.func.args(self.inst)
    }

    fn result(&self) -> Option<Value> {
        self.body.func[self.inst].result
    }

    fn callee(&self) -> Option<MethodId> {
        if let Op::Invoke(_, callee) = self.op() { Some(callee) } else { None }
    }

    fn api(&self, program: &Program<'_>) -> Option<Api> {
        api::of(&program.names, self.callee()?)
    }

    /// A test for null, or a comparison.
    fn is_test(&self, program: &Program<'_>) -> bool {
        matches!(self.op(), Op::If(_) | Op::InstanceOf(_) | Op::MonitorEnter | Op::MonitorExit)
            || matches!(self.api(program), Some(Api::Equals | Api::Identity))
            || (self.api(program) == Some(Api::ClassOf) && self.result().is_none())
    }

    fn makes_exception(&self, program: &Program<'_>) -> bool {
        self.callee().map(|it| program.names.method(it)).is_some_and(|it| {
            it.name == StringId::INIT
                && program.is_subtype(it.class, TypeId::THROWABLE) == Some(true)
        })
    }

    /// Whether the call hands a `Constructor`, as such, to a method of the program.
    fn takes_constructor(&self, program: &Program<'_>, callee: MethodId) -> bool {
        let method = program.names.method(callee);
        let mut parameters = program.names.proto(method.proto).params.iter();
        program.is_own_class(method.class) && parameters.any(|&ty| is_constructor(program, ty))
    }

    /// R8 moves the building of text, and the throwing of exceptions with it, into outlines.
    fn builds_text(&self, program: &Program<'_>) -> bool {
        let is_text = |ty| [TypeId::STRING, TypeId::STRING_BUILDER].contains(&ty);
        self.callee()
            .is_some_and(|it| is_text(program.names.method(it).class) || program.is_outline(it))
            && self.result().is_none_or(|it| is_text(self.body.ty(it)))
    }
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
            _ if it.makes_exception(program) || matches!(it.op(), Op::If(_)) => FINE,
            _ if it.builds_text(program) => {
                let builders =
                    it.args().iter().filter(|&&arg| it.body.ty(arg) == TypeId::STRING_BUILDER);
                let holders =
                    builders.map(|&arg| it.body.text_holder(arg)).chain(it.result().map(Some));
                holders.collect::<Option<_>>().map_or(Verdict::Reject, Verdict::Accept)
            }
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
            (Op::CheckCast(_), _) => Verdict::Reject,
            (Op::Invoke(_, callee), &[map, _, value])
                if is_keyed(program, callee) && value != it.value =>
            {
                maps.push((it.body.func.method, map));
                FINE
            }
            _ => Verdict::Follow,
        };
        let first = Use { body: &body, inst, value: class };
        let is_followed = match judge(&first) {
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
            Some(Op::InstanceGet(field) | Op::StaticGet(field)) => definitions.resolve_field(field),
            _ => return false,
        };
        let [field] = field[..] else { return false };
        let (written, is_complete) = self.written_values(field.id);
        let is_new = |&(method, value): &(MethodId, Value)| {
            let body = self.body(method).expect("values come from bodies");
            matches!(body.op(value), Some(Op::NewInstance(ty)) if program.names.is_java(ty))
        };
        is_complete
            && written.iter().all(is_new)
            && self.walk(written, |it| match it.callee() {
                _ if it.is_test(program) => FINE,
                Some(callee)
                    if is_keyed(program, callee) && !it.args()[1..].contains(&it.value) =>
                {
                    FINE
                }
                _ => Verdict::Follow,
            })
    }

    /// The types that a new object is cast to before anything else is done with it. With any other
    /// class the program would fail.
    pub fn expected_types(&mut self, objects: Vec<(MethodId, Value)>) -> Option<Vec<TypeId>> {
        let (program, mut types) = (self.definitions.program, Vec::new());
        let is_known = self.walk(objects, |it| match it.op() {
            Op::CheckCast(ty) => {
                types.push(ty);
                FINE
            }
            Op::InstanceOf(_) => Verdict::Reject,
            _ if it.is_test(program) => FINE,
            _ => Verdict::Follow,
        });
        (is_known && !types.is_empty()).then_some(types)
    }

    /// The same for the objects that are made with a `Constructor`, or with one of an array. Code
    /// that also caches it, or searches the array for it, does so to make the same objects.
    pub fn constructed_types(&mut self, method: MethodId, found: Value) -> Option<Vec<TypeId>> {
        let (program, body) = (self.definitions.program, self.body(method)?);
        let returns = body.func.insts().filter(|&inst| body.func[inst].op == Op::Return);
        let result = program.names.proto(program.names.method(method).proto).returns;
        let returned = returns.flat_map(|inst| body.func.args(inst));
        let returned =
            returned.filter(|&&it| is_constructor(program, result) && body.func.bits(it).is_none());
        let start: Vec<_> = returned.chain([&found]).map(|&it| (method, it)).collect();
        let (mut objects, mut is_unused) = (Vec::new(), false);
        let is_known = self.walk(start, |it| match (it.op(), it.api(program)) {
            (Op::ArrayGet(_), _) => Verdict::Accept(Vec::from_iter(it.result())),
            (_, Some(Api::Construct)) => {
                is_unused |= it.result().is_none();
                objects.extend(it.result().map(|object| (it.body.func.method, object)));
                FINE
            }
            (Op::Return | Op::CheckCast(_), _) => Verdict::Follow,
            (Op::Invoke(_, callee), _) if it.takes_constructor(program, callee) => Verdict::Follow,
            _ => FINE,
        });
        if is_known && !is_unused { self.expected_types(objects) } else { None }
    }

    /// Whether code that lists members passes over all those that have no annotation.
    pub fn wants_annotated(&mut self, method: MethodId, members: Value) -> bool {
        let program = self.definitions.program;
        self.walk([(method, members)], |it| match (it.op(), it.result()) {
            (Op::ArrayLength, Some(length)) => {
                let only_bounds = it.body.users(length).iter().all(|&inst| {
                    matches!(it.body.func[inst].op, Op::If(condition) if !condition.is_equality())
                });
                if only_bounds && it.body.phi_users(length).is_empty() {
                    FINE
                } else {
                    Verdict::Reject
                }
            }
            (Op::ArrayGet(_), Some(member)) if is_guarded(program, it.body, member) => FINE,
            _ if it.is_test(program) => FINE,
            _ => Verdict::Follow,
        })
    }

    /// Shows `judge` each use of the values, and of what they flow to. Returns whether it accepts all.
    fn walk(
        &mut self,
        start: impl IntoIterator<Item = (MethodId, Value)>,
        mut judge: impl FnMut(&Use<'_>) -> Verdict,
    ) -> bool {
        let (mut values, mut next) = (IndexSet::<_, FxBuildHasher>::from_iter(start), 0);
        while let Some(&(method, value)) = values.get_index(next) {
            next += 1;
            let body: Rc<Body> = self.body(method).expect("values come from bodies");
            let mut more: Vec<_> = body.phi_users(value).iter().map(|&it| (method, it)).collect();
            for &inst in body.users(value) {
                let found = Use { body: &body, inst, value };
                match judge(&found) {
                    Verdict::Accept(values) => {
                        more.extend(values.into_iter().map(|it| (method, it)))
                    }
                    Verdict::Follow if self.successors(&found, &mut more) => {}
                    Verdict::Follow | Verdict::Reject => return false,
                }
            }
            values.extend(more);
            if values.len() > MAX_VALUES {
                return false;
            }
        }
        true
    }

    /// Adds the values that an instruction passes one on to. Returns whether those are all.
    fn successors(&mut self, it: &Use<'_>, found: &mut Vec<(MethodId, Value)>) -> bool {
        let (definitions, method) = (self.definitions, it.body.func.method);
        match it.op() {
            Op::CheckCast(_) | Op::Copy => found.extend(it.result().map(|result| (method, result))),
            Op::InstancePut(field) | Op::StaticPut(field) if it.args()[0] == it.value => {
                let [field] = definitions.resolve_field(field)[..] else { return false };
                let reads = |op| {
                    matches!(op, Op::InstanceGet(it) | Op::StaticGet(it)
                        if definitions.resolve_field(it).iter().any(|it| it.id == field.id))
                };
                let readers = self.index.readers(field.id).to_vec();
                return !self.is_exposed(Item::Field(field.id))
                    && self.results(readers, reads, found);
            }
            Op::Return => {
                let definition = definitions.method(method).expect("a body has a definition");
                return !self.is_exposed(Item::Method(method))
                    && self.index.references_to(definition).into_iter().all(|reference| {
                        let calls = |op| matches!(op, Op::Invoke(_, callee) if callee == reference);
                        self.results(self.index.callers(reference).to_vec(), calls, found)
                    });
            }
            Op::Invoke(_, callee) if runs_only_own_code(definitions, callee) => {
                let targets = self.index.targets(callee);
                if targets.len() > MAX_VALUES {
                    return false;
                }
                for target in targets.into_iter().filter(|it| it.code.is_some()) {
                    let Some(body) = self.body(target.id) else { return false };
                    let passed =
                        it.args().iter().zip(&body.func.params).filter(|pair| *pair.0 == it.value);
                    found.extend(passed.map(|(_, &parameter)| (target.id, parameter)));
                }
            }
            _ => return false,
        }
        true
    }

    /// Adds the result of each such instruction in these methods. Returns whether all could be read.
    fn results(
        &mut self,
        methods: Vec<MethodId>,
        is_wanted: impl Fn(Op) -> bool,
        found: &mut Vec<(MethodId, Value)>,
    ) -> bool {
        methods.len() <= MAX_VALUES
            && methods.into_iter().all(|method| {
                let Some(body) = self.body(method) else { return false };
                let insts =
                    body.func.insts().map(|inst| &body.func[inst]).filter(|it| is_wanted(it.op));
                found.extend(insts.filter_map(|it| Some((method, it.result?))));
                true
            })
    }
}

fn is_constructor(program: &Program<'_>, ty: TypeId) -> bool {
    program.names.descriptor(ty) == b"Ljava/lang/reflect/Constructor;"
}

fn is_keyed(program: &Program<'_>, callee: MethodId) -> bool {
    let (names, callee) = (&program.names, program.names.method(callee));
    let class = names.descriptor(callee.class);
    class.starts_with(b"Ljava/util/")
        && class.ends_with(b"Map;")
        && KEYED.contains(&names.string(callee.name))
}

/// Whether the method does nothing with a member until it has found an annotation on it.
fn is_guarded(program: &Program<'_>, body: &Body, member: Value) -> bool {
    let (func, cfg) = (&body.func, Cfg::of(&body.func));
    let asks = |inst: Inst| {
        matches!(func[inst].op, Op::Invoke(_, callee) if matches!(
            program.names.string(program.names.method(callee).name),
            b"getAnnotation" | b"isAnnotationPresent"
        ))
    };
    let successes = func.blocks().filter_map(|block| {
        let exit = func.exit(block);
        let (Op::If(condition), &[answer, zero]) = (func[exit].op, func.args(exit)) else {
            return None;
        };
        let question = body.definition(body.uncast(answer)).filter(|&it| asks(it))?;
        let success = func[block].succs[usize::from(condition == Condition::Eq)];
        let is_test = condition.is_equality() && func.bits(zero) == Some(0);
        (is_test && func.args(question)[0] == member && cfg.preds(success) == [block])
            .then_some(success)
    });
    let (successes, dominators) = (successes.collect::<Vec<_>>(), cfg.dominators());
    let mut uses =
        func.placed_insts().filter(|&(_, inst)| func.args(inst).contains(&member) && !asks(inst));
    body.phi_users(member).is_empty()
        && uses.all(|(block, _)| successes.iter().any(|&it| dominators.dominates(it, block)))
}
