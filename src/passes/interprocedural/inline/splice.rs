//! Puts a callee's blocks in the place of a call. The function stays in SSA form.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::callee::{Callee, Inliner, Prologue};
use crate::dex::{Dispatch, Frame, TypeId};
use crate::ir::{Block, Function, Inst, Kind, Op, Phi, Position, Substitution, Value};

pub struct Spliced {
    /// The instructions that stand for the call itself, and so have no frame of the callee.
    pub stand_ins: SmallVec<[Inst; 2]>,
    /// What each of the callee's instructions has become.
    pub copies: SecondaryMap<Inst, Option<Inst>>,
}

impl Inliner<'_, '_, '_> {
    /// What followed the call moves to another block.
    pub fn splice(
        &mut self,
        func: &mut Function,
        block: Block,
        call: Inst,
        callee: Callee,
    ) -> Spliced {
        let Callee { func: mut body, prologue, receiver_cast } = callee;
        self.place(func, func[call].position, &mut body, prologue);
        let stand_ins = self.add_prologue(&mut body, func[call].position, prologue, receiver_cast);
        self.has_monitors |= body.has_monitors();
        self.forget_values();
        if !func.inlined_from.contains(&body.method) {
            func.inlined_from.push(body.method);
        }

        let is_guarded = func.guarded(block) == Some(call);
        let index = func[block].insts.iter().position(|&it| it == call).expect("it is the block's");
        let mut handlers = Vec::new();
        if is_guarded {
            end_blocks_at_throwers(&mut body);
            let inputs =
                |landing: Block| func[landing].phis.iter().map(|it| it.input(block)).collect();
            handlers = func[block].handlers.iter().map(|&it| (it, inputs(it))).collect();
            let next = func[block].succs[0];
            func.replace_terminator(block, Op::Goto, &[], &[next]);
        }
        let rest = func.split_block(block, func[block].insts[index + 1]);
        make_room_in_layout(func, block, rest, &body);

        let args = func.args(call).to_vec();
        let mut copier = Copier::new(func, &body, &args, func[block].rank + 1);
        let returns = copier.copy(func, &body, Some(rest), &handlers);
        func[block].insts.truncate(index);
        func.append_terminator(block, Op::Goto, &[], &[copier.blocks[body.entry]]);
        match (func[call].result, &returns[..]) {
            (None, _) | (_, []) => {}
            (Some(result), &[(_, only)]) => {
                let mut same = Substitution::default();
                same.insert(result, only);
                same.apply(func);
            }
            (Some(result), _) => func[rest].phis.push(Phi { result, inputs: returns }),
        }
        if is_guarded || !body.insts().any(|inst| body[inst].op == Op::Return) {
            func.remove_unreachable();
        }
        let stand_ins = stand_ins.into_iter().filter_map(|inst| copier.insts[inst]).collect();
        Spliced { stand_ins, copies: copier.insts }
    }

    /// Gives the callee's instructions lines that have their meaning in the caller.
    fn place(&self, func: &mut Function, call: Position, body: &mut Function, prologue: Prologue) {
        let owner = self.frame_owner(body.method);
        for inst in body.insts().collect::<Vec<_>>() {
            let has_frame = body[inst].op.can_throw() && prologue != Prologue::Absorbed(inst);
            body[inst].position = match owner.filter(|_| has_frame) {
                Some(method) => {
                    let checks_receiver = prologue == Prologue::Forwarded(inst);
                    let frame = Frame { method, line: 0, call: Some(call.line), checks_receiver };
                    Position {
                        line: func.frames.import(&body.frames, body[inst].position.line, frame),
                    }
                }
                None if body[inst].op.can_throw() => call,
                None => Position::default(),
            };
        }
    }

    fn add_prologue(
        &self,
        body: &mut Function,
        call: Position,
        prologue: Prologue,
        receiver_cast: Option<TypeId>,
    ) -> SmallVec<[Inst; 2]> {
        let mut insts = SmallVec::<[Inst; 2]>::new();
        if let Some(class) = receiver_cast {
            let this = body.params[0];
            body.params[0] = body.add_value(Kind::Ref);
            insts.push(body.add_inst(Op::CheckCast(class), &[body.params[0]], Some(this)));
        }
        match prologue {
            Prologue::NullCheck => {
                let op = Op::Invoke(Dispatch::Virtual, self.context.program.get_class());
                insts.insert(0, body.add_inst(op, &[body.params[0]], None));
            }
            Prologue::Initialize(field) => {
                insts.push(body.add_inst(Op::InitClass(field), &[], None))
            }
            Prologue::Nothing | Prologue::Absorbed(_) | Prologue::Forwarded(_) => {}
        }
        insts.iter().for_each(|&inst| body[inst].position = call);
        let entry = body.entry;
        body[entry].insts.insert_from_slice(0, &insts);
        if let Prologue::Absorbed(inst) = prologue {
            insts.push(inst);
        }
        insts
    }
}

/// Afterwards each instruction that can throw is the one that its block's handlers would cover.
fn end_blocks_at_throwers(func: &mut Function) {
    for block in func.blocks().collect::<Vec<_>>() {
        let (insts, guarded) = (func[block].insts.clone(), func.guarded(block));
        let mut current = block;
        for pair in insts.windows(2).filter(|it| Some(it[0]) != guarded) {
            if func[pair[0]].op.can_throw() {
                current = func.split_block(current, pair[1]);
            }
        }
    }
}

/// Ranks the callee's blocks after the call's, and all that followed the call after those.
fn make_room_in_layout(func: &mut Function, block: Block, rest: Block, body: &Function) {
    let span = body.blocks().map(|it| body[it].rank).max().unwrap_or(0) + 2;
    let rank = func[block].rank;
    for other in func.blocks().collect::<Vec<_>>() {
        if func[other].rank > rank || other == rest {
            func[other].rank = func[other].rank.saturating_add(span);
        }
    }
}

/// Copies all of `body` into the function, its returns too, and gives the block where it starts.
pub fn graft(func: &mut Function, body: &Function, args: &[Value], first_rank: u32) -> Block {
    let mut copier = Copier::new(func, body, args, first_rank);
    copier.copy(func, body, None, &[]);
    copier.blocks[body.entry]
}

/// A landing block of the caller, and what its phis get from the call.
type Handler = (Block, Vec<Value>);

struct Copier {
    blocks: SecondaryMap<Block, Block>,
    insts: SecondaryMap<Inst, Option<Inst>>,
    values: SecondaryMap<Value, Option<Value>>,
}

impl Copier {
    fn new(func: &mut Function, body: &Function, args: &[Value], first_rank: u32) -> Copier {
        let mut copier = Copier {
            blocks: body.block_map(func.entry),
            insts: SecondaryMap::new(),
            values: body.value_map(None),
        };
        for block in body.blocks() {
            copier.blocks[block] = func.add_block(first_rank.saturating_add(body[block].rank));
        }
        for (&parameter, &argument) in body.params.iter().zip(args) {
            copier.values[parameter] = Some(argument);
        }
        copier
    }

    /// Where `rest` takes the place of the returns, gives each block that had a value, with that.
    fn copy(
        &mut self,
        func: &mut Function,
        body: &Function,
        rest: Option<Block>,
        handlers: &[Handler],
    ) -> SmallVec<[(Block, Value); 2]> {
        let mut returns = SmallVec::new();
        for old in body.blocks() {
            let new = self.blocks[old];
            for phi in &body[old].phis {
                let inputs = phi.inputs.iter();
                let inputs = inputs.map(|it| (self.blocks[it.0], self.value(func, body, it.1)));
                let inputs = inputs.collect();
                let result = self.value(func, body, phi.result);
                func[new].phis.push(Phi { result, inputs });
            }
            func[new].succs = body[old].succs.iter().map(|&it| self.blocks[it]).collect();
            func[new].handlers = body[old].handlers.iter().map(|&it| self.blocks[it]).collect();
            for &inst in &body[old].insts {
                let args = body.args(inst).iter().map(|&arg| self.value(func, body, arg));
                let args: SmallVec<[Value; 8]> = args.collect();
                let op = match (body[inst].op, rest) {
                    (Op::Return, Some(rest)) => {
                        returns.extend(args.first().map(|&value| (new, value)));
                        func.append_terminator(new, Op::Goto, &[], &[rest]);
                        continue;
                    }
                    (Op::Switch(keys), _) => Op::Switch(func.keys.push(body.keys[keys].clone())),
                    (Op::FillArrayData(data), _) => {
                        Op::FillArrayData(func.data.push(body.data[data].clone()))
                    }
                    (op, _) => op,
                };
                let result = body[inst].result.map(|result| self.value(func, body, result));
                let copy = func.append(new, op, &args, result);
                func[copy].position = body[inst].position;
                self.insts[inst] = Some(copy);
            }
            if body[old].insts.iter().any(|&inst| body[inst].op.can_throw()) {
                let caught: Vec<_> = body[old].handlers.iter().map(|&it| body.caught(it)).collect();
                if !caught.contains(&None) {
                    let is_new = |it: &&Handler| !caught.contains(&func.caught(it.0));
                    let outer: Vec<&Handler> = handlers.iter().filter(is_new).collect();
                    outer.into_iter().for_each(|handler| add_handler(func, new, handler));
                }
            }
        }
        returns
    }

    fn value(&mut self, func: &mut Function, body: &Function, old: Value) -> Value {
        *self.values[old].get_or_insert_with(|| match body.bits(old) {
            Some(bits) => func.constant(body.kind(old), bits),
            None => func.add_value(body.kind(old)),
        })
    }
}

fn add_handler(func: &mut Function, block: Block, (landing, inputs): &Handler) {
    func[block].handlers.push(*landing);
    for (phi, &input) in func[*landing].phis.iter_mut().zip(inputs) {
        phi.inputs.push((block, input));
    }
}
