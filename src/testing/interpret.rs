//! Runs the functions that [`generate`](super::generate) makes, in SSA form or not.
//!
//! A call returns or throws by a hash of all that has happened so far, so one wrong operand, line
//! or handler changes the rest of the trace.

use std::hash::BuildHasher;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxBuildHasher;

use crate::analysis::fold;
use crate::dex::Names;
use crate::ir::{Block, Function, Kind, Op, Value};

const MAX_EVENTS: usize = 400;
const MAX_BLOCKS: usize = 2000;

#[derive(PartialEq, Debug, Hash)]
enum Event {
    Call(Op, Vec<i64>, u32),
    Throw(u32),
    Return(Vec<i64>),
}

#[track_caller]
pub fn assert_same_behaviour(names: &Names, before: &Function, after: &Function, context: &str) {
    for input in 0..4 {
        let ((old, old_ended), (new, new_ended)) = (run(before, input), run(after, input));
        // A run that was cut short is a prefix of the other.
        let length = match (old_ended, new_ended) {
            (true, true) => usize::MAX,
            (true, false) => new.len(),
            (false, true) => old.len(),
            (false, false) => old.len().min(new.len()),
        };
        assert!(
            old.iter().take(length).eq(new.iter().take(length)),
            "{context}: behaviour differs on input {input}\n{}\n{}",
            before.show(names),
            after.show(names)
        );
    }
}

/// The trace, and whether the function came to its end.
fn run(func: &Function, input: u64) -> (Vec<Event>, bool) {
    let mut values = func.value_map(None);
    for (index, &param) in func.params.iter().enumerate() {
        let receiver = (func.receiver() == Some(param)).then_some(1);
        values[param] =
            receiver.or(Some(narrow(func.kind(param), FxBuildHasher.hash_one((input, index)))));
    }
    let (mut trace, mut state, mut exception) = (Vec::new(), input, 0);
    let (mut pred, mut block) = (func.entry, func.entry);
    for _ in 0..MAX_BLOCKS {
        let read = |values: &SecondaryMap<Value, Option<i64>>, value| {
            func.bits(value).or(values[value]).expect("a value is defined before its use")
        };
        let inputs: Vec<i64> =
            func[block].phis.iter().map(|phi| read(&values, phi.input(pred))).collect();
        func[block]
            .phis
            .iter()
            .zip(inputs)
            .for_each(|(phi, input)| values[phi.result] = Some(input));
        pred = block;
        for &inst in &func[pred].insts {
            let (op, line) = (func[inst].op, func[inst].position.line);
            let args: Vec<i64> = func.args(inst).iter().map(|&arg| read(&values, arg)).collect();
            let result = match op {
                Op::Return => {
                    trace.push(Event::Return(args));
                    return (trace, true);
                }
                Op::Goto | Op::If(_) | Op::Switch(_) => {
                    block = func[pred].succs
                        [func.taken_successor(inst, |it| Some(read(&values, it))).unwrap_or(0)];
                    break;
                }
                Op::Copy => Some(args[0]),
                Op::Catch(_) => Some(exception),
                Op::CheckCast(_) => (args[0] != 3).then_some(args[0]),
                Op::InstanceGet(_) => (args[0] != 0).then_some(args[0] + 1),
                Op::Unary(op) => fold::unary(op, args[0]),
                Op::Binary(op, number) => fold::binary(op, number, args[0], args[1]),
                _ => {
                    trace.push(Event::Call(op, args, line));
                    state = FxBuildHasher.hash_one((state, trace.last()));
                    let kind = func[inst].result.map_or(Kind::Int, |result| func.kind(result));
                    (func.guarded(pred) != Some(inst) || state % 3 != 0)
                        .then(|| narrow(kind, state >> 8))
                }
            };
            if let Some(bits) = result {
                func[inst].result.inspect(|&result| values[result] = Some(bits));
                continue;
            }
            trace.push(Event::Throw(line));
            exception = 1 + (trace.len() % 2) as i64;
            let catches = |handler: &&Block| {
                exception == 1 || func[func[**handler].insts[0]].op == Op::Catch(None)
            };
            match func[pred]
                .handlers
                .iter()
                .find(catches)
                .filter(|_| func.guarded(pred) == Some(inst))
            {
                Some(&handler) => block = handler,
                None => return (trace, true),
            }
            break;
        }
        if trace.len() > MAX_EVENTS {
            break;
        }
    }
    (trace, false)
}

/// Mostly small numbers, so that branches go both ways and references are null at times.
fn narrow(kind: Kind, hash: u64) -> i64 {
    match kind {
        Kind::Ref => (hash % 30) as i64,
        _ if !hash.is_multiple_of(4) => (hash >> 8) as i64 % 9 - 1,
        Kind::Long => hash as i64,
        _ => (hash as i32).into(),
    }
}
