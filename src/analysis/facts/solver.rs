//! Finds the facts, after Wegman and Zadeck (1991): no block runs until an edge that can be taken
//! leads there, and a fact only ever weakens.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::paths::Paths;
use super::{Fact, Range};
use crate::analysis::{fold, java_lang};
use crate::dex::{Comparison, Condition, Storage, TypeId};
use crate::ir::{Block, Cfg, Function, Inst, Keys, Kind, Op, Value};
use crate::platform::MethodFacts;
use crate::program::Program;

/// The solver gives up once it has visited each block this often, on average.
const VISITS_PER_BLOCK: usize = 50;

/// Where control can go from a block.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Unreached,
    /// A branch that is decided.
    Only(Block),
    Anywhere,
}

pub struct Solution {
    /// `None` where the definition is not reached.
    pub facts: SecondaryMap<Value, Option<Fact>>,
    pub exits: SecondaryMap<Block, Exit>,
}

pub fn solve(program: &Program, func: &Function, cfg: &Cfg, paths: Option<&Paths>) -> Solution {
    let (facts, exits) = (func.value_map(None), func.block_map(Exit::Unreached));
    let queue = [Reverse(0)].into();
    let mut solver = Solver { program, func, cfg, paths, facts, exits, queue, readers: None };
    for (&param, ty) in func.params.iter().zip(func.param_types(&program.names)) {
        let fact = solver.declared(param, ty);
        let is_receiver = func.receiver() == Some(param);
        solver.facts[param] = Some(if is_receiver { fact.without_null() } else { fact });
    }
    let mut budget = VISITS_PER_BLOCK * cfg.order().len();
    while let Some(next) = solver.queue.pop() {
        if solver.queue.peek() == Some(&next) {
            continue;
        }
        if budget == 0 {
            return Solution { facts: SecondaryMap::new(), exits: func.block_map(Exit::Anywhere) };
        }
        budget -= 1;
        solver.visit(cfg.order()[next.0]);
    }
    Solution { facts: solver.facts, exits: solver.exits }
}

/// The index of the only successor that a branch can take, if there is just one.
pub fn decide(func: &Function, block: Block, fact: impl Fn(Value) -> Fact) -> Option<usize> {
    let terminator = func.terminator(block);
    match (func[terminator].op, func.args(terminator)) {
        (Op::If(condition), &[left, right]) if left == right => {
            Some(usize::from(!condition.holds(0, 0)))
        }
        (Op::If(condition), &[left, right]) => {
            Some(usize::from(!fact(left).decide(condition, fact(right))?))
        }
        (Op::Switch(keys), &[subject]) => {
            let range = fact(subject).range()?;
            let takes_default = !func.keys[keys].iter().any(|&key| range.contains(key.into()));
            func.taken_successor(terminator, |_| range.constant()).or(takes_default.then_some(0))
        }
        _ => None,
    }
}

struct Solver<'s, 'a> {
    program: &'s Program<'a>,
    func: &'s Function,
    cfg: &'s Cfg,
    paths: Option<&'s Paths>,
    facts: SecondaryMap<Value, Option<Fact>>,
    exits: SecondaryMap<Block, Exit>,
    /// Blocks by their place in reverse postorder, so that code without loops is visited once.
    queue: BinaryHeap<Reverse<usize>>,
    /// The blocks that read each value. Needed only once a loop has changed a fact.
    readers: Option<SecondaryMap<Value, SmallVec<[Block; 4]>>>,
}

impl Solver<'_, '_> {
    fn visit(&mut self, block: Block) {
        let func = self.func;
        let branch = self.paths.and_then(|paths| Some((paths, paths.branches[block]?)));
        for phi in &func[block].phis {
            let can_arrive =
                |pred| self.exits[pred] == Exit::Anywhere || self.exits[pred] == Exit::Only(block);
            let inputs = phi.inputs.iter().filter(|input| can_arrive(input.0));
            let fact = match branch {
                Some((paths, branch)) => self.sigma(paths, branch, block, phi.inputs[0].1),
                None => (inputs.map(|input| self.fact(input.1)))
                    .reduce(|a, b| a.join(self.program, b))
                    .expect("a block is visited only once an edge leads to it"),
            };
            self.learn(phi.result, fact, self.cfg.is_loop_header(block));
        }
        for &inst in &func[block].insts {
            if let Some(result) = func[inst].result {
                self.learn(result, self.evaluate(inst, result), false);
            }
        }
        let decided = decide(func, block, |value| self.fact(value));
        let old = self.exits[block];
        let exit = match decided.map(|index| Exit::Only(func[block].succs[index])) {
            Some(exit) if old == Exit::Unreached || old == exit => exit,
            _ => Exit::Anywhere,
        };
        if exit != old {
            self.exits[block] = exit;
            let taken =
                func[block].edges().filter(|&it| exit == Exit::Anywhere || exit == Exit::Only(it));
            self.queue.extend(taken.map(|succ| Reverse(self.cfg.index(succ))));
        }
    }

    /// Every cycle of values has a phi at a loop header, so it is enough to widen those.
    fn learn(&mut self, value: Value, fact: Fact, widens: bool) {
        let Some(old) = self.facts[value] else {
            self.facts[value] = Some(fact);
            return;
        };
        let new = match (old, old.join(self.program, fact)) {
            (Fact::Number(old), Fact::Number(new)) if widens => {
                Fact::Number(new.widened(old, self.func.kind(value).width()))
            }
            (_, new) => new,
        };
        if new != old {
            self.facts[value] = Some(new);
            let readers = self.readers.get_or_insert_with(|| find_readers(self.func, self.paths));
            let visited = readers[value].iter().filter(|&&it| self.exits[it] != Exit::Unreached);
            self.queue.extend(visited.map(|&block| Reverse(self.cfg.index(block))));
        }
    }

    fn fact(&self, value: Value) -> Fact {
        lookup(self.func, &self.facts, value)
    }

    /// What the edge from `branch` to `block` proves of a value.
    fn sigma(&self, paths: &Paths, branch: Block, block: Block, value: Value) -> Fact {
        let (func, fact) = (self.func, self.fact(value));
        let (terminator, succs) = (func.terminator(branch), &func[branch].succs);
        let condition = match func[terminator].op {
            Op::Switch(keys) if succs[0] != block => return self.cases(keys, &succs[1..], block),
            Op::If(_) if succs[0] == succs[1] => return fact,
            Op::If(condition) if succs[0] == block => condition,
            Op::If(condition) => condition.negated(),
            _ => return fact,
        };
        // `cmp-long` relates to zero as its operands do to each other.
        let is_operand = |inst| func.args(inst).iter().any(|&it| paths.are_same(it, value));
        let test = paths.tests[branch].filter(|&test| is_operand(test)).unwrap_or(terminator);
        match (func[test].op, func.args(test)) {
            (Op::InstanceOf(ty), _) => match condition {
                Condition::Ne => fact.cast(self.program, ty).without_null(),
                Condition::Eq => fact.excluding(ty),
                _ => fact,
            },
            (_, &[left, right]) if paths.are_same(left, value) => {
                fact.given(condition, self.fact(right))
            }
            (_, args) => fact.given(condition.swapped(), self.fact(args[0])),
        }
    }

    /// The keys that lead to a block.
    fn cases(&self, keys: Keys, targets: &[Block], block: Block) -> Fact {
        let cases = self.func.keys[keys].iter().zip(targets).filter(|case| *case.1 == block);
        let keys = cases.map(|(&key, _)| Range::only(key.into())).reduce(Range::join);
        Fact::Number(keys.expect("the block is the target of a case"))
    }

    fn evaluate(&self, inst: Inst, result: Value) -> Fact {
        let (program, names) = (self.program, &self.program.names);
        let op = self.func[inst].op;
        let arg = |index: usize| self.fact(self.func.args(inst)[index]);
        let range = |index| arg(index).range().expect("the operand is a number");
        Fact::Number(match op {
            Op::Copy if self.paths.is_some_and(|it| it.dereferences.contains(&inst)) => {
                return arg(0).without_null();
            }
            Op::Copy => return arg(0),
            Op::CheckCast(ty) => return arg(0).cast(program, ty),
            Op::NewInstance(ty) | Op::NewArray(ty) | Op::FilledNewArray(ty) => {
                return Fact::exactly(ty);
            }
            Op::ConstString(_) => return Fact::exactly(TypeId::STRING),
            Op::ConstClass(_) => return Fact::exactly(TypeId::CLASS),
            Op::Catch(class) => {
                return Fact::declared(program, class.unwrap_or(TypeId::THROWABLE)).without_null();
            }
            Op::ArrayGet(Storage::Object) => {
                let Fact::Reference(array) = arg(0) else { return Fact::any(Kind::Ref) };
                let element = names.component(array.class).filter(|&it| program.is_reference(it));
                return Fact::declared(program, element.unwrap_or(TypeId::OBJECT));
            }
            Op::ArrayGet(storage) => Range::stored_as(storage),
            Op::InstanceGet(field) | Op::StaticGet(field) => {
                let ty = names.field(field).ty;
                match names.storage(ty).filter(|&it| it != Storage::Object) {
                    Some(storage) => Range::stored_as(storage),
                    None => return Fact::declared(program, ty),
                }
            }
            Op::ArrayLength => Range::NOT_NEGATIVE,
            Op::InstanceOf(ty) => match arg(0).is_instance(program, ty) {
                Some(is_instance) => Range::only(is_instance.into()),
                None => Range::new(0, 1),
            },
            Op::Unary(op) => range(0).unary(op),
            Op::Binary(op, number) => range(0).binary(op, number, range(1)),
            Op::Compare(Comparison::Long) => range(0).compare(range(1)),
            Op::Compare(comparison) => match arg(0).constant().zip(arg(1).constant()) {
                Some((left, right)) => Range::only(fold::compare(comparison, left, right)),
                None => Range::new(-1, 1),
            },
            _ if java_lang::requires_non_null(names, op) => {
                // Where null throws, the result must not pass for the constant.
                let fact = if arg(0) == Fact::Null { Fact::any(Kind::Ref) } else { arg(0) };
                return fact.without_null();
            }
            _ if java_lang::is_to_string(names, op)
                && arg(0).passes_cast(program, TypeId::STRING) =>
            {
                return Fact::exactly(TypeId::STRING);
            }
            _ => return self.returned(op, result),
        })
    }

    fn returned(&self, op: Op, result: Value) -> Fact {
        let names = &self.program.names;
        let Some((_, proto)) = op.callee(names) else { return Fact::any(self.func.kind(result)) };
        let fact = self.declared(result, names.proto(proto).returns);
        match java_lang::facts(names, op) {
            facts if facts.contains(MethodFacts::NEVER_NULL) => fact.without_null(),
            facts if facts.contains(MethodFacts::NOT_NEGATIVE) => Fact::Number(Range::NOT_NEGATIVE),
            _ => fact,
        }
    }

    /// A parameter or a result. Any int may be passed or returned as a narrower type.
    fn declared(&self, value: Value, ty: TypeId) -> Fact {
        match self.func.kind(value) {
            Kind::Ref => Fact::declared(self.program, ty),
            kind => Fact::any(kind),
        }
    }
}

/// A sigma node also reads what its value was compared with.
fn find_readers(
    func: &Function,
    paths: Option<&Paths>,
) -> SecondaryMap<Value, SmallVec<[Block; 4]>> {
    let mut readers = func.value_map(SmallVec::new());
    for block in func.blocks() {
        let branch = paths.and_then(|paths| Some((paths, paths.branches[block]?)));
        let tests = branch.into_iter().flat_map(|(paths, branch)| {
            paths.tests[branch].into_iter().chain([func.terminator(branch)])
        });
        let operands = tests.chain(func[block].insts.iter().copied()).flat_map(|it| func.args(it));
        let inputs = func[block].phis.iter().flat_map(|phi| &phi.inputs).map(|input| &input.1);
        for &value in inputs.chain(operands) {
            if readers[value].last() != Some(&block) {
                readers[value].push(block);
            }
        }
    }
    readers
}

pub(super) fn lookup(
    func: &Function,
    facts: &SecondaryMap<Value, Option<Fact>>,
    value: Value,
) -> Fact {
    match func.bits(value) {
        Some(bits) => Fact::only(func.kind(value), bits),
        None => facts[value].unwrap_or_else(|| Fact::any(func.kind(value))),
    }
}
