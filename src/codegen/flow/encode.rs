//! Writes each step, with its moves, as instructions in their shortest encodings.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::{Chunk, Graph, Item, Label};
use crate::codegen::devices::nop;
use crate::codegen::regalloc::{Allocation, Placed, Source, Transfer};
use crate::codegen::select::{Selected, Shape, Step};
use crate::codegen::switches;
use crate::dex::{Action, Catch, Insn, Opcode, Operand, Reg, TypeId, Width};
use crate::ir::{Block, Op, RefType};

/// One chunk for each block, in reverse postorder. `None` if an operand does not fit.
pub fn encode(code: &Selected, allocation: &Allocation) -> Option<Graph> {
    let chunks = code.cfg.order().iter().map(|&block| encode_block(code, allocation, block));
    Some(Graph { chunks: chunks.collect::<Option<_>>()?, entry: 0 })
}

fn encode_block(code: &Selected, allocation: &Allocation, block: Block) -> Option<Chunk> {
    let data = &code.func[block];
    let label = |block: Block| code.cfg.index(block) as Label;
    let catch = |&landing: &Block| match code.op(code.span(landing).start) {
        Op::Catch(class) => Some(Catch { class, target: label(landing) }),
        _ => None,
    };
    let mut chunk = Chunk {
        items: Vec::with_capacity(2 * data.insts.len() - 2),
        branch: None,
        next: data.succs.first().copied().map(label),
        catches: data.handlers.iter().map(catch).collect::<Option<_>>()?,
        rank: data.rank,
    };
    for index in code.span(block) {
        let (step, placed) = (&code.steps[index], &allocation.steps[index]);
        for transfer in &placed.before {
            chunk.items.push(transfer_item(transfer)?);
        }
        match (code.op(index), step.action) {
            (_, None) => {}
            (Op::If(_), Some(action)) => {
                chunk.branch = Some(Insn::shortest(
                    action,
                    &placed.uses,
                    Operand::Target(label(data.succs[0])),
                )?);
                chunk.next = Some(label(data.succs[1]));
            }
            (Op::Switch(keys), Some(action)) => {
                let targets = data.succs[1..].iter().copied().map(label);
                let cases = code.func.keys[keys].iter().copied().zip(targets).collect();
                let cases = Operand::Cases(switches::table(cases, label(data.succs[0])));
                chunk.branch = Some(Insn::shortest(action, &placed.uses, cases)?);
            }
            (_, Some(action)) => encode_step(code, step, placed, action, &mut chunk.items)?,
        }
        if weakens_operand(code, step) && matches!(code.op(index + 1), Op::If(_) | Op::Goto) {
            chunk.items.push(Item::unmergeable(nop()));
        }
        if let Some(transfer) = &placed.after {
            chunk.items.push(transfer_item(transfer)?);
        }
    }
    Some(chunk)
}

fn encode_step(
    code: &Selected,
    step: &Step,
    placed: &Placed,
    action: Action,
    items: &mut Vec<Item>,
) -> Option<()> {
    let is_call = matches!(step.shape, Shape::Listed | Shape::Window);
    let mut regs: SmallVec<[Reg; 8]> = SmallVec::new();
    if step.def.is_some() && !is_call && step.shape != Shape::InPlace {
        regs.push(placed.def);
    }
    for (&value, &reg) in step.uses.iter().zip(&placed.uses) {
        regs.extend(reg..reg + if is_call { code.words(value) } else { 1 });
    }
    if step.shape == (Shape::TwoAddress { commutes: true }) && regs[0] == regs[2] {
        regs.swap(1, 2);
    }
    let mut insn = Insn::shortest(action, &regs, step.operand.clone())?;
    if matches!((action, step.shape), (Action::Binary(..), Shape::Limited(_))) {
        insn.opcode = *Opcode::encodings(action).last()?;
    }
    insn.line = code.func[step.inst].position.line;
    let shuns_handlers = action == Action::Return(Width::Object) && !is_sure_return(code, step);
    items.push(Item { insn, merge_key: merge_key(code, step, action), shuns_handlers });

    if let Some(def) = step.def.filter(|_| is_call) {
        let insn =
            Insn::shortest(Action::MoveResult(code.width(def)), &[placed.def], Operand::None)?;
        items.push(Item::unmergeable(insn));
    }
    Some(())
}

/// Instructions that throw have lines, handlers and typed operands: the IR merges those.
fn merge_key(code: &Selected, step: &Step, action: Action) -> Option<u32> {
    match code.func[step.inst].op {
        _ if action.can_throw() => None,
        Op::Catch(Some(class)) if !code.devices.can_share_move_exception_between_classes() => {
            Some(class.index() as u32 + 1)
        }
        // Two arrays that each suit the return type may have a join that does not.
        Op::Return if action == Action::Return(Width::Object) => {
            let returns = return_type(code);
            let is_exact =
                [RefType::Null, RefType::Class(returns)].contains(&code.classes[step.uses[0]]);
            (is_exact || code.program.names.component(returns).is_none()).then_some(0)
        }
        _ => Some(0),
    }
}

fn return_type(code: &Selected) -> TypeId {
    let names = &code.program.names;
    names.proto(names.method(code.func.method).proto).returns
}

/// Whether every device can tell that the object suits the return type.
fn is_sure_return(code: &Selected, step: &Step) -> bool {
    match code.classes[step.uses[0]] {
        RefType::Null => true,
        RefType::Class(ty) => code.program.is_always_subtype(ty, return_type(code)),
        RefType::Mixed => return_type(code) == TypeId::OBJECT,
    }
}

/// `ArtFalsyInstanceOfVerifier`: where a branch directly follows, the verifier may give the operand
/// the tested type even if that is no subtype of its own. Null arrives as a constant at times, and
/// then takes any type.
fn weakens_operand(code: &Selected, step: &Step) -> bool {
    let Op::InstanceOf(tested) = code.func[step.inst].op else { return false };
    let program = code.program;
    match code.classes[step.uses[0]] {
        RefType::Null => true,
        RefType::Class(ty) => {
            let is_class = |ty| program.is_interface(ty) == Some(false);
            is_class(ty) && is_class(tested) && program.is_subtype(tested, ty) == Some(false)
        }
        RefType::Mixed => false,
    }
}

fn transfer_item(&Transfer { to, from, width }: &Transfer) -> Option<Item> {
    let insn = match from {
        Source::Register(from) => Insn::shortest(Action::Move(width), &[to, from], Operand::None),
        Source::Constant(bits) => {
            let action = if width == Width::Wide { Action::ConstWide } else { Action::Const };
            Insn::shortest(action, &[to], Operand::Literal(bits))
        }
    };
    Some(Item { insn: insn?, merge_key: Some(0), shuns_handlers: false })
}
