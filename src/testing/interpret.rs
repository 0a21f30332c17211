//! Runs the functions that [`generate`](super::generate) makes, in SSA form or not.
//!
//! A method that has code is run too. Any other call goes to the world outside, which sees all of
//! [the heap](super::heap) that it can reach, and changes some. It returns or throws by a hash of
//! all that has happened so far, so one wrong operand, store, line or handler changes the rest of
//! the trace. A class initializer and a volatile access are such calls too.

use std::hash::BuildHasher;

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::heap::{Heap, STATICS};
use crate::analysis::fold;
use crate::analysis::intrinsics::Intrinsic;
use crate::dex::{Access, Dispatch, FieldId, MethodId, TypeId};
use crate::ir::{self, Function, Inst, Op, Value};
use crate::program::{Definitions, Program};

const MAX_EVENTS: usize = 400;
const MAX_BLOCKS: usize = 2000;

/// The last number of a call and of the end is the heap's digest.
#[derive(PartialEq, Debug, Hash)]
enum Event {
    Call(Op, Vec<i64>, u32, u64),
    Throw(u32),
    End(Option<i64>, u64),
}

enum Ending {
    Returns(i64),
    Throws,
    IsCutShort,
}

#[track_caller]
pub fn assert_same_behaviour(
    program: &Program,
    before: &Function,
    after: &Function,
    context: &str,
) {
    let definitions = Definitions::new(program);
    let methods = definitions.classes.iter().flat_map(|class| &class.methods);
    let bodies = methods.filter_map(|method| {
        let body = method.code.as_ref()?.decode().unwrap();
        Some((method.id, ir::lift(&program.names, method.id, method.access, &body).unwrap()))
    });
    let bodies = bodies.collect();
    for input in 0..4 {
        let [(old, old_ended), (new, new_ended)] =
            [before, after].map(|func| trace(&definitions, &bodies, func, input));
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
            before.show(&program.names),
            after.show(&program.names)
        );
    }
}

/// The trace, and whether the function came to its end.
fn trace(
    definitions: &Definitions,
    bodies: &FxHashMap<MethodId, Function>,
    func: &Function,
    input: u64,
) -> (Vec<Event>, bool) {
    let mut heap = Heap::new(definitions);
    let params = func.param_types(&definitions.program.names).enumerate();
    let args = params.map(|(index, ty)| match index == 0 && func.has_receiver {
        true => 1,
        false => heap.invent(ty, FxBuildHasher.hash_one((input, index))),
    });
    let args: Vec<i64> = args.collect();
    let (trace, initialized) = Default::default();
    let mut machine = Machine { definitions, bodies, heap, trace, initialized, state: input };
    let result = match machine.run(func, &args, true) {
        Ending::Returns(bits) => Some(bits),
        Ending::Throws => None,
        Ending::IsCutShort => return (machine.trace, false),
    };
    let digest = machine.heap.digest();
    machine.trace.push(Event::End(result, digest));
    (machine.trace, true)
}

struct Machine<'m> {
    definitions: &'m Definitions<'m, 'm>,
    bodies: &'m FxHashMap<MethodId, Function>,
    heap: Heap<'m>,
    trace: Vec<Event>,
    initialized: Vec<TypeId>,
    state: u64,
}

impl Machine<'_> {
    fn run(&mut self, func: &Function, args: &[i64], is_outermost: bool) -> Ending {
        let mut values = func.value_map(None);
        func.params.iter().zip(args).for_each(|(&param, &arg)| values[param] = Some(arg));
        let (mut pred, mut block, mut exception) = (func.entry, func.entry, 0);
        for _ in 0..MAX_BLOCKS {
            let read = |values: &SecondaryMap<Value, Option<i64>>, value| {
                func.bits(value).or(values[value]).expect("a value is defined before its use")
            };
            let inputs: Vec<i64> =
                func[block].phis.iter().map(|phi| read(&values, phi.input(pred))).collect();
            for (phi, input) in func[block].phis.iter().zip(inputs) {
                values[phi.result] = Some(input);
            }
            pred = block;
            for &inst in &func[pred].insts {
                let args: Vec<i64> = func.args(inst).iter().map(|&it| read(&values, it)).collect();
                let is_guarded = func.guarded(pred) == Some(inst);
                let result = match func[inst].op {
                    Op::Return if is_outermost => {
                        return Ending::Returns(self.show(func, inst, &args).pop().unwrap_or(0));
                    }
                    Op::Return => return Ending::Returns(args.first().copied().unwrap_or(0)),
                    Op::Goto | Op::If(_) | Op::Switch(_) => {
                        let taken = func.taken_successor(inst, |it| Some(read(&values, it)));
                        block = func[pred].succs[taken.unwrap_or(0)];
                        break;
                    }
                    Op::Catch(_) => Some(exception),
                    _ => self.step(func, inst, &args, is_guarded),
                };
                if let Some(bits) = result {
                    func[inst].result.inspect(|&result| values[result] = Some(bits));
                    continue;
                }
                if is_outermost {
                    self.trace.push(Event::Throw(func[inst].position.line));
                }
                exception = 1 + (self.trace.len() % 2) as i64;
                let catches = |&handler: &_| exception == 1 || func.caught(handler).is_none();
                match func[pred].handlers.iter().copied().find(catches).filter(|_| is_guarded) {
                    Some(handler) => block = handler,
                    None => return Ending::Throws,
                }
                break;
            }
            if self.trace.len() > MAX_EVENTS && is_outermost {
                break;
            }
        }
        Ending::IsCutShort
    }

    /// `None` if the instruction throws.
    fn step(&mut self, func: &Function, inst: Inst, args: &[i64], may_fail: bool) -> Option<i64> {
        let (op, definitions) = (func[inst].op, self.definitions);
        let (first, last) = (args.first().copied().unwrap_or(0), args.last().copied().unwrap_or(0));
        match op {
            Op::Copy => Some(first),
            Op::Unary(op) => fold::evaluate_unary(op, first),
            Op::Binary(op, number) => fold::evaluate_binary(op, number, first, last),
            Op::CheckCast(ty) => (first == 0 || self.is_instance(first, ty)).then_some(first),
            Op::InstanceOf(ty) => Some((first != 0 && self.is_instance(first, ty)).into()),
            Op::MonitorEnter | Op::MonitorExit => (first != 0).then_some(0),
            Op::NewInstance(class) => {
                self.initialize(class);
                Some(self.heap.allocate(class, 0))
            }
            Op::NewArray(class) => Some(self.heap.allocate(class, usize::try_from(first).ok()?)),
            Op::FilledNewArray(class) => {
                let array = self.heap.allocate(class, args.len());
                let cells = &mut self.heap.object(array)?.cells;
                cells.iter_mut().zip(args).for_each(|(cell, &bits)| cell.bits = bits);
                Some(array)
            }
            Op::ArrayLength => Some(self.heap.object(first)?.cells.len() as i64),
            Op::ArrayGet(_) => Some(self.heap.element(first, last)?.bits),
            Op::ArrayPut(_) => {
                self.heap.element(args[1], last).map(|it| it.set(definitions, first)).and(Some(0))
            }
            Op::InstanceGet(_) | Op::InstancePut(_) if last == 0 => None,
            Op::InstanceGet(field) => {
                Some(self.heap.field(last, field).map_or(last + 1, |it| it.bits))
            }
            Op::InstancePut(field) => Some(self.store(last, field, first)),
            Op::StaticGet(field) | Op::InitClass(field) => {
                self.reach_static(field);
                self.heap.field(STATICS, field).map(|cell| cell.bits)
            }
            Op::StaticPut(field) => {
                self.reach_static(field);
                Some(self.store(STATICS, field, first))
            }
            Op::Invoke(dispatch, _) if dispatch.has_receiver() && first == 0 => None,
            _ if Intrinsic::of(&definitions.program.names, op).is_some() => Some(first),
            Op::Invoke(dispatch, method)
                if let Some(target) = self.target(dispatch, method, first) =>
            {
                match self.run(&self.bodies[&target], args, false) {
                    Ending::Returns(bits) => Some(bits),
                    _ => None,
                }
            }
            _ => {
                let args = self.show(func, inst, args);
                self.call_world(op, args, func[inst].position.line);
                let names = &definitions.program.names;
                let returns = names.proto(op.callee(names)?.1).returns;
                (!may_fail || !self.state.is_multiple_of(3))
                    .then(|| self.heap.invent(returns, self.state >> 8))
            }
        }
    }

    fn call_world(&mut self, op: Op, args: Vec<i64>, line: u32) {
        let digest = self.heap.digest();
        self.trace.push(Event::Call(op, args, line, digest));
        self.state = FxBuildHasher.hash_one((self.state, self.trace.last()));
        self.heap.disturb(self.state);
    }

    fn show(&mut self, func: &Function, inst: Inst, args: &[i64]) -> Vec<i64> {
        let operands = func.args(inst).iter().zip(args);
        operands.map(|(&value, &bits)| self.heap.show(func.kind(value), bits)).collect()
    }

    /// A token has no fields to write.
    fn store(&mut self, object: i64, field: FieldId, bits: i64) -> i64 {
        self.heap.field(object, field).into_iter().for_each(|it| it.set(self.definitions, bits));
        0
    }

    fn reach_static(&mut self, field: FieldId) {
        let member = self.definitions.program.resolve_field(field).expect("the field is declared");
        self.initialize(member.owner);
        if member.access.contains(Access::VOLATILE) {
            self.call_world(Op::StaticGet(field), Vec::new(), 0);
        }
    }

    fn initialize(&mut self, class: TypeId) {
        let is_silent =
            self.definitions.program.initialization_is_unobservable(class, class, false);
        if !is_silent && !self.initialized.contains(&class) {
            self.initialized.push(class);
            self.call_world(Op::ConstClass(class), Vec::new(), 0);
        }
    }

    /// Where functions make no objects, all tokens but one pass for any class.
    fn is_instance(&mut self, reference: i64, ty: TypeId) -> bool {
        let program = self.definitions.program;
        match self.heap.object(reference) {
            Some(object) => program.is_subtype(object.class, ty) == Some(true),
            None => reference != 3 && self.bodies.is_empty(),
        }
    }

    fn target(&mut self, dispatch: Dispatch, method: MethodId, receiver: i64) -> Option<MethodId> {
        let target = match dispatch {
            Dispatch::Virtual => {
                let selector = self.definitions.selector(method);
                self.definitions.dispatch(self.heap.object(receiver)?.class, selector).first()?.id
            }
            _ => method,
        };
        self.bodies.contains_key(&target).then_some(target)
    }
}
