//! Takes the hash table out of a switch on strings.
//!
//! ```text
//! b0: v1 = invoke-virtual v0, hashCode()         b0: goto -> b1
//!     switch v1, 97, 98 -> b9, b1, b2            b1: v0.equals("a") ? b5 : b2
//! b1: v0.equals("a") ? b5 : b9            =>     b2: v0.equals("b") ? b6 : b9
//! b2: v0.equals("b") ? b6 : b9
//! ```
//!
//! A string that equals a literal has its hash code, so the table only saves time. It takes eight
//! bytes a key, and half of them do not deflate. The call of `hashCode` stays as the null check that
//! it also is, for `redundant-checks` to remove.
//!
//! It declines a switch that does anything else on the way to a case, and one inside a try. Unless
//! the goal is size, it declines a hot method and all but the shortest switches.

use cranelift_entity::SecondaryMap;

use super::simplify_branches::straighten;
use super::{Context, Decline, Goal, Pass, Tally};
use crate::analysis::java_lang::signature;
use crate::dex::{Condition, Names, StringId};
use crate::ir::{Block, Cfg, Function, Inst, Op, Value};

pub static PASS: Pass = Pass {
    name: "string-switches",
    summary: "compares a string with each case in turn, without a table of hash codes",
    run,
};

/// The most comparisons that a string may have to go through: under the goal size, and otherwise.
const MAX_TESTS_FOR_SIZE: usize = 64;
const MAX_TESTS: usize = 4;

const HASH_CODE: &[&str] = &["virtual", "String", "hashCode", "int"];
const EQUALS: &[&str] = &["virtual", "String", "equals", "Object", "boolean"];

fn run(context: &Context, func: &mut Function, tally: &mut Tally) {
    let names = &context.program.names;
    let is_switch = |func: &Function, inst: Inst| matches!(func[inst].op, Op::Switch(_));
    let hashes =
        |inst: Inst| signature(names, func[inst].op).is_some_and(|it| it[..] == *HASH_CODE);
    if !func.insts().any(|inst| is_switch(func, inst)) || !func.insts().any(hashes) {
        return;
    }
    // javac's code goes on to a second switch, on the number of the case.
    let cfg = straighten(func, tally);
    let switches: Vec<Block> = func.blocks().filter(|&it| is_switch(func, func.exit(it))).collect();
    let matcher = Matcher { names, func, cfg, definitions: func.definitions() };
    let mut chains: Vec<(Block, Vec<Block>)> = Vec::new();
    let most = if context.plan.goal == Goal::Size { MAX_TESTS_FOR_SIZE } else { MAX_TESTS };
    for switch in switches {
        match matcher.tests(switch) {
            Some(_) if context.is_hot(func.method) => tally.declined.push(Decline::Hot),
            Some(tests) if tests.len() > most => tally.declined.push(Decline::TooManyCases),
            Some(tests) => chains.push((switch, tests)),
            None => {}
        }
    }
    for (switch, tests) in chains {
        let default = func[switch].succs[0];
        for pair in tests.windows(2) {
            // Strings with one hash code follow each other already.
            if func[pair[0]].succs.contains(&default) {
                func.retarget(pair[0], default, pair[1]);
                func.forget_pred(default, pair[0]);
            }
        }
        func.replace_exit(switch, Op::Goto, &[], &[tests[0]]);
        tally.changes += 1;
    }
}

struct Matcher<'m, 'a> {
    names: &'m Names<'a>,
    func: &'m Function,
    cfg: Cfg,
    definitions: SecondaryMap<Value, Option<Inst>>,
}

impl Matcher<'_, '_> {
    /// The blocks that compare the string with a literal, if the switch only chooses among those.
    fn tests(&self, switch: Block) -> Option<Vec<Block>> {
        let func = self.func;
        let exit = func.exit(switch);
        let (Op::Switch(keys), default) = (func[exit].op, func[switch].succs[0]) else {
            return None;
        };
        let string = self.call(func.args(exit)[0], HASH_CODE)?[0];
        let mut tests = Vec::new();
        for (&key, &case) in func.keys[keys].iter().zip(&func[switch].succs[1..]) {
            let (mut pred, mut block) = (switch, case);
            while block != default {
                let (literal, [if_equal, otherwise]) = self.test(block, string)?;
                let is_own = self.cfg.preds(block) == [pred] && func[block].phis.is_empty();
                if !is_own || if_equal == default || if_equal == otherwise {
                    return None;
                }
                (hash_code(self.names.string(literal))? == key).then_some(())?;
                tests.push(block);
                (pred, block) = (block, otherwise);
            }
            func[default].phis.iter().all(|it| it.input(pred) == it.input(switch)).then_some(())?;
        }
        Some(tests).filter(|tests| !tests.is_empty())
    }

    /// For a block that only compares the string with a literal: that literal, and where the block
    /// leads if the two are equal and if not.
    fn test(&self, block: Block, string: Value) -> Option<(StringId, [Block; 2])> {
        let func = self.func;
        let exit = func.exit(block);
        let (&[result, zero], &[first, second]) = (func.args(exit), &func[block].succs[..]) else {
            return None;
        };
        let succs = match (func[exit].op, func.bits(zero)?) {
            (Op::If(Condition::Ne), 0) => [first, second],
            (Op::If(Condition::Eq), 0) => [second, first],
            _ => return None,
        };
        let &[receiver, literal] = self.call(result, EQUALS)? else {
            return None;
        };
        let Op::ConstString(text) = func[self.definitions[literal]?].op else { return None };
        let is_part = |&inst: &Inst| {
            inst == exit || func[inst].result.is_some_and(|it| it == result || it == literal)
        };
        (receiver == string && func[block].insts.iter().all(is_part)).then_some((text, succs))
    }

    /// The arguments of the call that gives the value, if it is of this method.
    fn call(&self, value: Value, method: &[&str]) -> Option<&[Value]> {
        let inst = self.definitions[value]?;
        (signature(self.names, self.func[inst].op)?[..] == *method).then(|| self.func.args(inst))
    }
}

/// `None` unless each byte is a character.
fn hash_code(text: &[u8]) -> Option<i32> {
    let step = |hash: i32, &byte: &u8| hash.wrapping_mul(31).wrapping_add(byte.into());
    text.is_ascii().then(|| text.iter().fold(0, step))
}
