//! Branches on booleans.
//!
//! ```text
//! b0: if-eq v0, 0 -> b1, b2
//! b1: return 1                     =>     b0: v1 = xor-int v0, 1
//! b2: return 0                                return v1
//! ```
//!
//! A branch that only chooses between 0 and 1 gives way to the boolean that it tests, or to its
//! negation. A test of a negation tests the operand.
//!
//! Whatever is declared `boolean` is taken to be 0 or 1, as it is by D8, R8 and ART's compiler.

use cranelift_entity::SecondaryMap;
use smallvec::{SmallVec, smallvec};

use crate::dex::{BinaryOp, Condition, Names, Number, Storage};
use crate::ir::{Block, Cfg, Function, Inst, Kind, Op, Value};

/// The most values to look at to tell that one is a boolean.
const MAX_VALUES: usize = 16;

/// Returns how many branches it changed. It may leave unreachable blocks.
pub fn simplify(names: &Names, func: &mut Function, cfg: &Cfg) -> usize {
    let (definitions, use_counts) = (func.definitions(), func.use_counts());
    let mut simplifier = Simplifier { names, func, cfg, definitions, use_counts };
    let mut changes = 0;
    for &block in cfg.order().iter().rev() {
        changes += usize::from(simplifier.test_for_zero(block).is_some());
        changes += usize::from(simplifier.replace_by_value(block).is_some());
    }
    changes
}

struct Simplifier<'s, 'a> {
    names: &'s Names<'a>,
    func: &'s mut Function,
    cfg: &'s Cfg,
    definitions: SecondaryMap<Value, Option<Inst>>,
    use_counts: SecondaryMap<Value, u32>,
}

/// What a pair of values is in terms of the tested boolean.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Choice {
    Same(Value),
    Negation,
}

impl Simplifier<'_, '_> {
    /// Turns `b == 1` into `b != 0`, and `(b ^ 1) == 0` too.
    fn test_for_zero(&mut self, block: Block) -> Option<()> {
        let (condition, tested, bits) = self.equality(block)?;
        let is_xor = |&it: &Inst| self.func[it].op == Op::Binary(BinaryOp::Xor, Number::Int);
        let xor = self.definitions[tested].filter(is_xor).filter(|_| self.use_counts[tested] == 1);
        let (operand, bits) = match xor.map(|it| self.func.args(it)) {
            Some(&[left, right]) if self.func.bits(right) == Some(1) => (left, bits ^ 1),
            _ => (tested, bits),
        };
        let condition = match bits {
            0 if operand != tested => condition,
            1 if self.is_boolean(operand) => condition.negated(),
            _ => return None,
        };
        let (terminator, zero) = (self.func.terminator(block), self.func.constant(Kind::Int, 0));
        self.func[terminator].op = Op::If(condition);
        self.func.args_mut(terminator).copy_from_slice(&[operand, zero]);
        Some(())
    }

    fn replace_by_value(&mut self, block: Block) -> Option<()> {
        let (condition, tested, _) = self.equality(block).filter(|it| it.2 == 0)?;
        let mut succs = [0, 1].map(|index| self.func[block].succs[index]);
        if condition == Condition::Ne {
            succs.reverse();
        }
        // The edges for false and for true, past an empty block.
        let edges = succs.map(|succ| match self.lone_terminator(succ) {
            Some(Op::Goto) if self.func[succ].phis.is_empty() => (succ, self.func[succ].succs[0]),
            _ => (block, succ),
        });
        let (func, join) = (&*self.func, edges[0].1);
        let is_join = edges[1].1 == join;
        let pairs: SmallVec<[[Value; 2]; 2]> = if is_join {
            func[join].phis.iter().map(|phi| edges.map(|edge| phi.input(edge.0))).collect()
        } else {
            smallvec![[self.returned(edges[0])?, self.returned(edges[1])?]]
        };
        let choices = pairs.iter().map(|&pair| self.choice(tested, pair));
        let choices: SmallVec<[Choice; 2]> = choices.collect::<Option<_>>()?;
        let negates = choices.contains(&Choice::Negation);
        // An `xor` and a return are longer than the branch, unless an old return goes with it.
        let frees_block = succs.iter().any(|&succ| self.cfg.preds(succ).len() == 1);
        if negates && !is_join && !frees_block || join == block || !self.is_boolean(tested) {
            return None;
        }

        let negation = if negates { self.negate(block, tested) } else { tested };
        let value = |choice| if let Choice::Same(value) = choice { value } else { negation };
        if !is_join {
            self.func.replace_terminator(block, Op::Return, &[value(choices[0])], &[]);
            return Some(());
        }
        self.func.replace_terminator(block, Op::Goto, &[], &[join]);
        self.func.forget_pred(join, block);
        for (phi, choice) in self.func[join].phis.iter_mut().zip(choices) {
            phi.inputs.push((block, value(choice)));
        }
        Some(())
    }

    /// The block's test of an int for being, or not being, a constant.
    fn equality(&self, block: Block) -> Option<(Condition, Value, i64)> {
        let terminator = self.func.terminator(block);
        match (self.func[terminator].op, self.func.args(terminator)) {
            (Op::If(condition), &[left, right]) if self.func.kind(left) == Kind::Int => {
                Some((condition, left, self.func.bits(right)?)).filter(|_| condition.is_equality())
            }
            _ => None,
        }
    }

    fn lone_terminator(&self, block: Block) -> Option<Op> {
        (self.func[block].insts.len() == 1).then(|| self.func[self.func.terminator(block)].op)
    }

    /// What is returned at once on an edge.
    fn returned(&self, (pred, block): (Block, Block)) -> Option<Value> {
        self.lone_terminator(block).filter(|&op| op == Op::Return)?;
        let &value = self.func.args(self.func.terminator(block)).first()?;
        let phi = self.func[block].phis.iter().find(|phi| phi.result == value);
        Some(phi.map_or(value, |phi| phi.input(pred)))
    }

    fn choice(&self, tested: Value, [if_false, if_true]: [Value; 2]) -> Option<Choice> {
        let bits = |value, known| if value == tested { Some(known) } else { self.func.bits(value) };
        match (bits(if_false, 0), bits(if_true, 1)) {
            _ if if_false == if_true => Some(Choice::Same(if_true)),
            _ if self.func.kind(if_true) != Kind::Int => None,
            (Some(0), Some(1)) => Some(Choice::Same(tested)),
            (Some(1), Some(0)) => Some(Choice::Negation),
            _ => None,
        }
    }

    fn negate(&mut self, block: Block, value: Value) -> Value {
        let (one, result) = (self.func.constant(Kind::Int, 1), self.func.add_value(Kind::Int));
        let op = Op::Binary(BinaryOp::Xor, Number::Int);
        let xor = self.func.add_inst(op, &[value, one], Some(result));
        self.func.insert_before(block, self.func.terminator(block), xor);
        self.definitions[result] = Some(xor);
        result
    }

    /// Whether ART's verifier knows the value for a boolean too, so that it serves wherever 0 and 1 did.
    fn is_boolean(&self, value: Value) -> bool {
        let func = &*self.func;
        let mut values: SmallVec<[Value; MAX_VALUES]> = smallvec![value];
        for next in 0..MAX_VALUES {
            let Some(&value) = values.get(next) else { return true };
            let sources: SmallVec<[Value; 4]> = match self.definitions[value] {
                _ if self.is_declared_boolean(value) => continue,
                Some(inst) if is_logical(func[inst].op) => func.args(inst).into(),
                Some(_) => return false,
                None => match func.phis().find(|phi| phi.result == value) {
                    Some(phi) => phi.inputs.iter().map(|input| input.1).collect(),
                    None => return false,
                },
            };
            for source in sources {
                if !values.contains(&source) {
                    values.push(source);
                }
            }
        }
        false
    }

    fn is_declared_boolean(&self, value: Value) -> bool {
        let (func, names) = (&*self.func, self.names);
        let declared = match self.definitions[value].map(|inst| func[inst].op) {
            _ if matches!(func.bits(value), Some(0 | 1)) => return true,
            Some(Op::InstanceOf(_) | Op::ArrayGet(Storage::Boolean)) => return true,
            Some(Op::InstanceGet(field) | Op::StaticGet(field)) => Some(names.field(field).ty),
            Some(op) => op.callee(names).map(|(_, proto)| names.proto(proto).returns),
            None => {
                let mut params = func.params.iter().zip(func.param_types(names));
                params.find(|param| *param.0 == value).map(|param| param.1)
            }
        };
        declared.is_some_and(|ty| names.letter(ty) == b'Z')
    }
}

fn is_logical(op: Op) -> bool {
    matches!(op, Op::Binary(BinaryOp::And | BinaryOp::Or | BinaryOp::Xor, Number::Int))
}
