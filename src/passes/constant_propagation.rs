//! Sparse conditional constant propagation, after Wegman and Zadeck (1991).
//!
//! ```text
//! b0: goto -> b1                          b0: goto -> b1
//! b1: v1 = phi b0: 1, b3: v2              b1: goto -> b3
//!     if-eq v1, 1 -> b3, b2        =>     b3: ...
//! b2: goto -> b3
//! b3: v2 = phi b1: v1, b2: 7
//! ```
//!
//! It assumes that no block runs until a branch that can be taken leads there, and so proves what
//! neither folding nor removing dead branches finds alone: a value is one constant, or is never
//! null, on every path that can run. A test for a class that the operand cannot have is false. Uses
//! get the constant, and decided branches become jumps.
//!
//! It declines a division by zero and anything that gives a NaN. It removes no instruction, since
//! one with a known result may still throw; `dead-code` decides that.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::{Context, Decline, Pass, Tally};
use crate::analysis::effects::EffectsModel;
use crate::analysis::fold;
use crate::dex::Condition;
use crate::ir::{Block, Cfg, Function, Inst, Op, Substitution, Value};

pub static PASS: Pass = Pass {
    name: "constant-propagation",
    summary: "folds constants and null checks, and the branches that they decide",
    run,
};

fn run(context: &Context, func: &mut Function, tally: &mut Tally) {
    let program = context.program;
    let cfg = Cfg::new(func);
    let effects = EffectsModel::new(program, func, &cfg);
    let Solver { facts, exits, .. } = Solver::solve(func, &cfg, &effects);

    let mut constants = Substitution::default();
    for (value, &fact) in facts.iter() {
        if let Some(Fact::Constant(bits)) = fact {
            constants.insert(value, func.constant(func.kind(value), bits));
        }
    }
    tally.changes += constants.len();
    constants.apply(func);
    let is_unfolded = |&inst: &Inst| {
        matches!(func[inst].op, Op::Unary(_) | Op::Binary(..))
            && func[inst].result.is_some_and(|result| facts[result] == Some(Fact::Varying))
            && func.args(inst).iter().all(|&arg| func.bits(arg).is_some())
    };
    tally.declined.extend(func.insts().filter(is_unfolded).map(|_| Decline::NotAConstant));

    let before = tally.changes;
    for &block in cfg.order() {
        if let Exit::Only(succ) = exits[block] {
            func.replace_exit(block, Op::Goto, &[], &[succ]);
            tally.changes += 1;
        }
    }
    if tally.changes > before {
        func.remove_unreachable();
    }
}

/// What is true of a value whenever it is defined.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Fact {
    Constant(i64),
    NotNull,
    Varying,
}

/// Where control can go from a block.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Exit {
    Unreached,
    /// A branch that is decided.
    Only(Block),
    Anywhere,
}

struct Solver<'f> {
    func: &'f Function,
    cfg: &'f Cfg,
    effects: &'f EffectsModel<'f, 'f>,
    /// `None` until the definition is reached.
    facts: SecondaryMap<Value, Option<Fact>>,
    exits: SecondaryMap<Block, Exit>,
    /// Blocks by their place in reverse postorder, so that code without loops is visited once.
    queue: BinaryHeap<Reverse<usize>>,
    /// The blocks that read each value. Needed only once a loop has changed a fact.
    readers: Option<SecondaryMap<Value, SmallVec<[Block; 4]>>>,
}

impl<'f> Solver<'f> {
    fn solve(func: &'f Function, cfg: &'f Cfg, effects: &'f EffectsModel<'f, 'f>) -> Self {
        let (facts, exits) = (func.value_map(None), func.block_map(Exit::Unreached));
        let mut solver =
            Solver { func, cfg, effects, facts, exits, queue: [Reverse(0)].into(), readers: None };
        for &param in &func.params {
            let is_receiver = func.receiver() == Some(param);
            solver.facts[param] = Some(if is_receiver { Fact::NotNull } else { Fact::Varying });
        }
        while let Some(next) = solver.queue.pop() {
            if solver.queue.peek() != Some(&next) {
                solver.visit(cfg.order()[next.0]);
            }
        }
        solver
    }

    fn visit(&mut self, block: Block) {
        let func = self.func;
        for phi in &func[block].phis {
            let can_arrive =
                |pred| self.exits[pred] == Exit::Anywhere || self.exits[pred] == Exit::Only(block);
            let inputs = phi.inputs.iter().filter(|input| can_arrive(input.0));
            let fact = inputs.map(|input| self.fact(input.1)).reduce(meet);
            self.learn(phi.result, fact.expect("a block is visited only once an edge leads to it"));
        }
        for &inst in &func[block].insts {
            if let Some(result) = func[inst].result {
                self.learn(result, self.evaluate(inst));
            }
        }
        let exit = self.decide(block).map_or(Exit::Anywhere, Exit::Only);
        if std::mem::replace(&mut self.exits[block], exit) != exit {
            let taken =
                func[block].edges().filter(|&it| exit == Exit::Anywhere || exit == Exit::Only(it));
            self.queue.extend(taken.map(|succ| Reverse(self.cfg.index(succ))));
        }
    }

    fn learn(&mut self, value: Value, fact: Fact) {
        let old = self.facts[value];
        self.facts[value] = Some(old.map_or(fact, |old| meet(old, fact)));
        if old.is_some() && old != self.facts[value] {
            let readers = &self.readers.get_or_insert_with(|| find_readers(self.func))[value];
            let visited = readers.iter().filter(|&&block| self.exits[block] != Exit::Unreached);
            self.queue.extend(visited.map(|&block| Reverse(self.cfg.index(block))));
        }
    }

    fn fact(&self, value: Value) -> Fact {
        self.func.bits(value).map(Fact::Constant).or(self.facts[value]).unwrap_or(Fact::Varying)
    }

    fn evaluate(&self, inst: Inst) -> Fact {
        use Fact::Constant;
        let op = self.func[inst].op;
        let arg = |index: usize| self.func.args(inst).get(index).map(|&arg| self.fact(arg));
        let bits = match (op, arg(0), arg(1)) {
            _ if op.gives_object() => return Fact::NotNull,
            (Op::Copy | Op::CheckCast(_), Some(fact), _) => return fact,
            (Op::InstanceOf(_), Some(Constant(_)), _) => Some(0),
            (Op::InstanceOf(ty), ..) => {
                self.effects.fails_type_test(self.func.args(inst)[0], ty).then_some(0)
            }
            (Op::Unary(op), Some(Constant(bits)), _) => fold::unary(op, bits),
            (Op::Binary(op, number), Some(Constant(a)), Some(Constant(b))) => {
                fold::binary(op, number, a, b)
            }
            (Op::Compare(comparison), Some(Constant(a)), Some(Constant(b))) => {
                Some(fold::compare(comparison, a, b))
            }
            _ => None,
        };
        bits.map_or(Fact::Varying, Constant)
    }

    /// The only successor that a branch can take, if there is just one.
    fn decide(&self, block: Block) -> Option<Block> {
        let exit = self.func.exit(block);
        let known = |value| match self.fact(value) {
            Fact::Constant(bits) => Some(bits),
            _ => None,
        };
        let index = match (self.func[exit].op, self.func.args(exit)) {
            (Op::If(condition), &[left, right]) if left == right => {
                usize::from(!condition.holds(0, 0))
            }
            (Op::If(condition), &[left, right]) => match (self.fact(left), self.fact(right)) {
                (Fact::NotNull, Fact::Constant(_)) | (Fact::Constant(_), Fact::NotNull) => {
                    usize::from(condition == Condition::Eq)
                }
                _ => self.func.taken_successor(exit, known)?,
            },
            _ => self.func.taken_successor(exit, known)?,
        };
        Some(self.func[block].succs[index])
    }
}

fn meet(a: Fact, b: Fact) -> Fact {
    if a == b { a } else { Fact::Varying }
}

fn find_readers(func: &Function) -> SecondaryMap<Value, SmallVec<[Block; 4]>> {
    let mut readers = func.value_map(SmallVec::new());
    for block in func.blocks() {
        let inputs = func[block].phis.iter().flat_map(|phi| &phi.inputs).map(|input| &input.1);
        for &value in inputs.chain(func[block].insts.iter().flat_map(|&inst| func.args(inst))) {
            if readers[value].last() != Some(&block) {
                readers[value].push(block);
            }
        }
    }
    readers
}
