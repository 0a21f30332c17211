//! Moves the making of each object down to where it is first needed, so that it stands in one piece.
//!
//! ```text
//! v1 = new StringBuilder("id ")           v2 = v0.name()
//! v2 = v0.name()                    =>    v1 = new StringBuilder("id ")
//! v1.append(v2)                           v1.append(v2)
//! v3 = v1.toString()                      v3 = v1.toString()
//! ```
//!
//! What moves cannot fail, and touches only an object that no other instruction has seen. Nothing
//! leaves its block, so whatever is thrown meanwhile leaves the method, and the object with it.

use smallvec::SmallVec;

use crate::analysis::java_lang;
use crate::dex::TypeId;
use crate::ir::{Function, Inst, Op, Value};
use crate::platform::MethodFacts;
use crate::transform::Context;

/// Bounds the work for each operand.
const MAX_OBJECTS: usize = 16;

/// An object that only its own instructions have used.
struct Unseen {
    class: TypeId,
    /// Each `append` gives its builder another.
    names: SmallVec<[Value; 4]>,
    postponed: SmallVec<[Inst; 8]>,
}

pub fn gather(context: &Context<'_, '_>, func: &mut Function) {
    let program = context.program;
    let host = program.names.method(func.method).class;
    let is_silent = |class| {
        program.can_name(host, class)
            && program.is_concrete(class)
            && program.initialization_is_unobservable(class, host, !func.has_receiver)
            && !context.definitions.has_finalizer(class)
    };
    let allocates = |&inst: &Inst| matches!(func[inst].op, Op::NewInstance(_));
    let (mut orders, mut strings) = (Vec::new(), SmallVec::<[Value; 8]>::new());
    for block in func.blocks().filter(|&block| func[block].insts.iter().any(allocates)) {
        let end = func.guarded(block).unwrap_or(func.terminator(block));
        let (mut order, mut objects) = (SmallVec::new(), Vec::<Unseen>::new());
        for &inst in &func[block].insts {
            let (op, args, result) = (func[inst].op, func.args(inst), func[inst].result);
            let is_used = |object: &Unseen| args.iter().any(|arg| object.names.contains(arg));
            let is_builder = |object: &Unseen| object.class == TypeId::STRING_BUILDER;
            let builder = args.first().filter(|_| inst != end).and_then(|receiver| {
                objects.iter().position(|it| is_builder(it) && it.names.contains(receiver))
            });
            let builder =
                builder.filter(|&at| !args[1..].iter().any(|it| objects[at].names.contains(it)));
            let builder = builder.filter(|_| builds(context, op)).map(|at| objects.remove(at));
            for object in objects.extract_if(.., |it| inst == end || is_used(it)) {
                order.extend(object.postponed);
            }
            match (op, builder) {
                (_, Some(mut builder)) => {
                    builder.postponed.push(inst);
                    builder.names.extend(result);
                    if !cannot_fail(context, op, args.get(1).map(|it| strings.contains(it))) {
                        order.extend(builder.postponed.drain(..));
                    }
                    objects.push(builder);
                }
                (Op::NewInstance(class), _)
                    if inst != end && objects.len() < MAX_OBJECTS && is_silent(class) =>
                {
                    let (names, postponed) = (result.into_iter().collect(), [inst][..].into());
                    objects.push(Unseen { class, names, postponed });
                }
                (Op::ConstString(_), _) => {
                    strings.extend(result);
                    order.push(inst);
                }
                _ => order.push(inst),
            }
        }
        strings.clear();
        orders.push((block, order));
    }
    orders.into_iter().for_each(|(block, order)| func[block].insts = order);
}

/// Whether the call constructs its builder or appends to it, and shows it to no other code.
fn builds(context: &Context<'_, '_>, op: Op) -> bool {
    let signature = java_lang::signature(&context.program.names, op).unwrap_or_default();
    matches!(signature[..], [_, "StringBuilder", "<init>" | "append", ..])
}

/// `is_literal` is about the operand after the receiver, if there is one.
fn cannot_fail(context: &Context<'_, '_>, op: Op, is_literal: Option<bool>) -> bool {
    let names = &context.program.names;
    match java_lang::signature(names, op).unwrap_or_default()[..] {
        [_, _, "<init>", "void"] => true,
        [_, _, "<init>", "String", "void"] => is_literal == Some(true),
        _ => java_lang::facts(names, op).contains(MethodFacts::TOTAL),
    }
}
