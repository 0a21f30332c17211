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
    if context.program.may_never_load(names.method(func.method).class) {
        return;
    }
    // javac's code goes on to a second switch, on the number of the case.
    let cfg = straighten(func, tally);
    let switches: Vec<Block> = func.blocks().filter(|&it| is_switch(func, func.exit(it))).collect();
    let matcher = Matcher { names, func, cfg, definitions: func.definitions() };
    let mut chains: Vec<(Block, Vec<Test>)> = Vec::new();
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
        // Strings with one hash code follow each other already.
        for pair in tests.windows(2).filter(|pair| pair[0].otherwise != pair[1].block) {
            func.retarget(pair[0].block, pair[0].otherwise, pair[1].block);
            func.forget_pred(pair[0].otherwise, pair[0].block);
        }
        func.replace_exit(switch, Op::Goto, &[], &[tests[0].block]);
        tally.changes += 1;
    }
    func.remove_unreachable();
}

/// A block that only compares the string with a literal.
struct Test {
    block: Block,
    literal: StringId,
    /// Where it leads if they differ.
    otherwise: Block,
}

struct Matcher<'m, 'a> {
    names: &'m Names<'a>,
    func: &'m Function,
    cfg: Cfg,
    definitions: SecondaryMap<Value, Option<Inst>>,
}

impl Matcher<'_, '_> {
    /// The tests that the switch chooses among, if it does nothing else.
    fn tests(&self, switch: Block) -> Option<Vec<Test>> {
        let (func, exit) = (self.func, self.func.exit(switch));
        let Op::Switch(keys) = func[exit].op else { return None };
        let string = self.call(func.args(exit)[0], HASH_CODE)?[0];
        let default = (switch, func[switch].succs[0]);
        let mut tests = Vec::new();
        for (&key, &case) in func.keys[keys].iter().zip(&func[switch].succs[1..]) {
            let (mut pred, mut block) = (switch, case);
            while !self.are_alike((pred, block), default) {
                let test = self.test(block, string)?;
                let is_own = self.cfg.preds(block) == [pred] && func[block].phis.is_empty();
                if !is_own || hash_code(self.names.string(test.literal))? != key {
                    return None;
                }
                (pred, block) = (block, test.otherwise);
                tests.push(test);
            }
        }
        Some(tests).filter(|tests| !tests.is_empty())
    }

    /// Whether two edges lead to the same block with the same values, perhaps past an empty one.
    fn are_alike(&self, a: (Block, Block), b: (Block, Block)) -> bool {
        let func = self.func;
        let [a, b] = [a, b].map(|(pred, block)| {
            let is_empty = func[block].phis.is_empty() && func[func[block].insts[0]].op == Op::Goto;
            if is_empty { (block, func[block].succs[0]) } else { (pred, block) }
        });
        a.1 == b.1 && func[a.1].phis.iter().all(|phi| phi.input(a.0) == phi.input(b.0))
    }

    fn test(&self, block: Block, string: Value) -> Option<Test> {
        let func = self.func;
        let exit = func.exit(block);
        let (&[result, zero], &[first, second]) = (func.args(exit), &func[block].succs[..]) else {
            return None;
        };
        let otherwise = match (func[exit].op, func.bits(zero)?) {
            (Op::If(Condition::Ne), 0) if first != second => second,
            (Op::If(Condition::Eq), 0) if first != second => first,
            _ => return None,
        };
        let &[receiver, literal] = self.call(result, EQUALS)? else {
            return None;
        };
        let Op::ConstString(text) = func[self.definitions[literal]?].op else { return None };
        let is_part = |&inst: &Inst| {
            inst == exit || func[inst].result.is_some_and(|it| it == result || it == literal)
        };
        (receiver == string && func[block].insts.iter().all(is_part)).then_some(Test {
            block,
            literal: text,
            otherwise,
        })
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
