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
//! the goal is size, it declines a hot method and all but the shortest switches. Under that goal,
//! [`lookup`] later shortens the long chains.

mod comparisons;
mod lookup;

pub use lookup::PASS as LOOKUP;

use crate::analysis::java_lang::signature;
use crate::ir::{Block, Function, Inst, Op};
use crate::passes::scalar::simplify_branches::straighten;
use crate::transform::{Context, Decline, Goal, Pass, PassStats};
use comparisons::{Comparison, Matcher};

const NAME: &str = "string-switches";
const SUMMARY: &str = "compares a string with each case in turn, without a table of hash codes";

pub static PASS: Pass = Pass { name: NAME, summary: SUMMARY, run };

/// The most comparisons that a string may have to go through: under the goal size, and otherwise.
const MAX_COMPARISONS_FOR_SIZE: usize = 64;
const MAX_COMPARISONS: usize = 4;

const HASH_CODE: &[&str] = &["virtual", "String", "hashCode", "int"];

fn run(context: &Context, func: &mut Function, stats: &mut PassStats) {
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
    let cfg = straighten(func, stats);
    let switches: Vec<Block> =
        func.blocks().filter(|&it| is_switch(func, func.terminator(it))).collect();
    let matcher = Matcher::new(names, func, cfg);
    let mut chains: Vec<(Block, Vec<Comparison>)> = Vec::new();
    let most =
        if context.plan.goal == Goal::Size { MAX_COMPARISONS_FOR_SIZE } else { MAX_COMPARISONS };
    for switch in switches {
        match cases(&matcher, switch) {
            Some(_) if context.is_hot(func.method) => stats.declined.push(Decline::Hot),
            Some(tests) if tests.len() > most => stats.declined.push(Decline::TooManyCases),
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
        func.replace_terminator(switch, Op::Goto, &[], &[tests[0].block]);
        stats.changes += 1;
    }
    func.remove_unreachable();
}

/// The comparisons that the switch chooses among, if it does nothing else.
fn cases(matcher: &Matcher<'_, '_>, switch: Block) -> Option<Vec<Comparison>> {
    let (func, terminator) = (matcher.func, matcher.func.terminator(switch));
    let Op::Switch(keys) = func[terminator].op else { return None };
    let string = matcher.call(func.args(terminator)[0], HASH_CODE)?[0];
    let default = matcher.past_jump((switch, func[switch].succs[0]));
    let is_default = |edge| {
        let (pred, block) = matcher.past_jump(edge);
        block == default.1
            && func[block].phis.iter().all(|it| it.input(pred) == it.input(default.0))
    };
    let mut comparisons = Vec::new();
    for (&key, &case) in func.keys[keys].iter().zip(&func[switch].succs[1..]) {
        let (mut pred, mut block) = (switch, case);
        while !is_default((pred, block)) {
            let comparison = matcher.next(pred, block, string)?;
            if hash_code(matcher.names.string(comparison.literal))? != key {
                return None;
            }
            (pred, block) = (block, comparison.otherwise);
            comparisons.push(comparison);
        }
    }
    Some(comparisons).filter(|it| !it.is_empty())
}

/// `None` unless each byte is a character.
fn hash_code(text: &[u8]) -> Option<i32> {
    let step = |hash: i32, &byte: &u8| hash.wrapping_mul(31).wrapping_add(byte.into());
    text.is_ascii().then(|| text.iter().fold(0, step))
}
