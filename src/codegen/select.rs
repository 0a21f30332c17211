//! Picks a dex instruction for each operation, and numbers them for the register allocator.
//!
//! A constant becomes a literal where an instruction has room for one. Which *encoding* an
//! instruction gets is settled later, by the registers that it has been given.

use std::ops::Range;

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::Devices;
use crate::dex::{Action, BYTE, BinaryOp, Format, LOW, Names, Number, Opcode, Operand, Reg, Width};
use crate::ir::{Block, Cfg, Function, Inst, Kind, Op, RefType, Value, infer_classes};
use crate::program::Program;

/// The most words that a call can pass without a range.
const MAX_LISTED_WORDS: usize = 5;

/// A function as a list of steps, block after block in reverse postorder.
pub struct Selected<'p, 'a> {
    pub program: &'p Program<'a>,
    pub devices: Devices,
    pub func: Function,
    pub cfg: Cfg,
    pub classes: SecondaryMap<Value, RefType>,
    pub steps: Vec<Step>,
    spans: SecondaryMap<Block, Range<usize>>,
}

pub struct Step {
    pub inst: Inst,
    pub block: Block,
    /// `None` if no instruction is needed, but for moves.
    pub action: Option<Action>,
    pub operand: Operand,
    pub uses: SmallVec<[Value; 4]>,
    /// For a call, what its `move-result` takes.
    pub def: Option<Value>,
    pub shape: Shape,
}

/// What an instruction asks of its registers.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Shape {
    /// None is above the limit.
    Limited(Reg),
    /// None is above v255, and it is shorter if all are low and the result overwrites the left
    /// operand, or either if they commute.
    TwoAddress { commutes: bool },
    /// The arguments are all low, or consecutive.
    Listed,
    /// The arguments are consecutive.
    Window,
    /// A cast or a copy: the operand is moved to the result's register first.
    InPlace,
}

impl Step {
    pub fn def_limit(&self) -> Reg {
        match (self.shape, self.action) {
            (Shape::Limited(limit), _) => limit,
            (_, None) => Reg::MAX,
            _ => BYTE,
        }
    }
}

impl Selected<'_, '_> {
    /// The indexes of a block's steps.
    pub fn span(&self, block: Block) -> Range<usize> {
        self.spans[block].clone()
    }

    /// The step from which control goes to `succ`: the terminator, or for a handler the guarded one.
    pub fn edge_step(&self, pred: Block, succ: Block) -> usize {
        if self.func.is_landing(succ) { self.last_sure_step(pred) } else { self.span(pred).end - 1 }
    }

    /// The last step of a block that comes before all of its edges.
    pub fn last_sure_step(&self, block: Block) -> usize {
        let data = &self.func[block];
        self.span(block).end - 1 - usize::from(!data.handlers.is_empty() && !data.succs.is_empty())
    }

    pub fn op(&self, step: usize) -> Op {
        self.func[self.steps[step].inst].op
    }

    pub fn width(&self, value: Value) -> Width {
        self.func.kind(value).width()
    }

    pub fn words(&self, value: Value) -> Reg {
        self.width(value).words()
    }
}

pub fn select<'p, 'a>(
    program: &'p Program<'a>,
    devices: Devices,
    mut func: Function,
) -> Selected<'p, 'a> {
    let names = &program.names;
    let cfg = Cfg::of(&func);
    let use_counts = func.use_counts();
    let mut steps = Vec::with_capacity(func.insts().count());
    let mut spans = func.block_map(0..0);
    for &block in cfg.order() {
        let start = steps.len();
        for index in 0..func[block].insts.len() {
            let inst = func[block].insts[index];
            let def = destination(names, &mut func, inst, &use_counts);
            let mut uses = SmallVec::from_slice(func.args(inst));
            let (action, operand) = instruction(names, &func, inst, &mut uses);
            let action = action.filter(|&action| action != Action::MoveException || def.is_some());
            let shape = shape(devices, &func, action, &operand, &uses);
            steps.push(Step { inst, block, action, operand, uses, def, shape });
        }
        spans[block] = start..steps.len();
    }
    let classes = infer_classes(names, &func, &cfg);
    Selected { program, devices, func, cfg, classes, steps, spans }
}

/// Most instructions write a register even if nobody reads it.
fn destination(
    names: &Names,
    func: &mut Function,
    inst: Inst,
    use_counts: &SecondaryMap<Value, u32>,
) -> Option<Value> {
    let (op, result) = (func[inst].op, func[inst].result);
    let kind = match op {
        Op::Catch(_) | Op::FilledNewArray(_) => None,
        Op::Invoke(..) | Op::InvokePolymorphic(..) | Op::InvokeCustom(_) => None,
        _ if result.is_some() => return result,
        Op::InitClass(field) => Kind::of(names, names.field(field).ty),
        _ => op.result_kinds(names, func.method).first(),
    };
    result.filter(|&result| use_counts[result] > 0).or_else(|| Some(func.add_value(kind?)))
}

/// Removes from `uses` the constant that the instruction holds itself.
fn instruction(
    names: &Names,
    func: &Function,
    inst: Inst,
    uses: &mut SmallVec<[Value; 4]>,
) -> (Option<Action>, Operand) {
    let (action, operand) = match func[inst].op {
        Op::Goto => return (None, Operand::None),
        Op::Binary(op, number) => match literal_form(func, op, number, uses) {
            Some((op, operand, literal)) => {
                *uses = SmallVec::from_slice(&[operand]);
                (Action::BinaryLiteral(op), Operand::Literal(literal.into()))
            }
            None => (Action::Binary(op, number), Operand::None),
        },
        Op::If(condition) => match uses.iter().rposition(|&it| func.bits(it) == Some(0)) {
            Some(zero) => {
                uses.remove(zero);
                let condition = if zero == 0 { condition.swapped() } else { condition };
                (Action::IfZero(condition), Operand::None)
            }
            None => (Action::If(condition), Operand::None),
        },
        Op::Return => match uses.first() {
            Some(&value) => (Action::Return(func.kind(value).width()), Operand::None),
            None => (Action::ReturnVoid, Operand::None),
        },
        op => match func.instruction(names, op) {
            Some(instruction) => instruction,
            None => return (None, Operand::None),
        },
    };
    (Some(action), operand)
}

fn literal_form(
    func: &Function,
    op: BinaryOp,
    number: Number,
    args: &[Value],
) -> Option<(BinaryOp, Value, i16)> {
    if number != Number::Int {
        return None;
    }
    let form = |op, operand, bits: i64| Some((op, operand, i16::try_from(bits).ok()?));
    let on_right = func.bits(args[1]).and_then(|bits| match op {
        BinaryOp::Sub => form(BinaryOp::Add, args[0], -bits),
        _ if op.shifts() => form(op, args[0], bits & 31),
        _ => form(op, args[0], bits),
    });
    let has_left_form = op == BinaryOp::Sub || op.commutes(number);
    on_right.or_else(|| form(op, args[1], func.bits(args[0]).filter(|_| has_left_form)?))
}

fn shape(
    devices: Devices,
    func: &Function,
    action: Option<Action>,
    operand: &Operand,
    uses: &[Value],
) -> Shape {
    match (action, operand) {
        (None, _) if uses.is_empty() => Shape::Limited(BYTE),
        (None | Some(Action::CheckCast), _) => Shape::InPlace,
        (Some(Action::Invoke(_) | Action::FilledNewArray), _) => {
            let words = uses.iter().map(|&it| usize::from(func.kind(it).width().words()));
            if words.sum::<usize>() <= MAX_LISTED_WORDS { Shape::Listed } else { Shape::Window }
        }
        (Some(Action::Binary(op, number)), _) if devices.can_use_two_address_form(op) => {
            Shape::TwoAddress { commutes: op.commutes(number) }
        }
        (Some(Action::BinaryLiteral(_)), &Operand::Literal(literal)) => {
            Shape::Limited(if i8::try_from(literal).is_ok() { BYTE } else { LOW })
        }
        (Some(action), _) => {
            let widest = Opcode::encodings(action).last().map(|opcode| opcode.format());
            let is_narrow = matches!(widest, Some(Format::F12x | Format::F22c | Format::F22t));
            Shape::Limited(if is_narrow { LOW } else { BYTE })
        }
    }
}
