//! One method's values: where each is defined, and what the method goes on to do with it.

use std::cell::OnceCell;
use std::sync::Arc;

use cranelift_entity::SecondaryMap;

use super::api::{self, Api};
use crate::analysis::lifting::lift_on_trust;
use crate::analysis::multimap::Multimap;
use crate::dex::{Dispatch, Method, TypeId};
use crate::ir::{Block, Cfg, Function, Inst, Op, RefType, Value, infer_classes};
use crate::program::{Definitions, Program};

/// A loop without an exit is straight too.
const MAX_STRAIGHT_BLOCKS: usize = 64;

pub struct Body {
    pub func: Arc<Function>,
    types: SecondaryMap<Value, RefType>,
    definitions: SecondaryMap<Value, Option<Inst>>,
    /// Most bodies are asked for none of these.
    users: OnceCell<Multimap<Value, Inst>>,
    phi_inputs: OnceCell<Multimap<Value, Value>>,
    phi_users: OnceCell<Multimap<Value, Value>>,
}

impl Body {
    /// `None` for code that ART would reject.
    pub fn lift(definitions: &Definitions<'_, '_>, method: &Method<'_>) -> Option<Body> {
        let program = definitions.program;
        let func = lift_on_trust(program, method)?;
        let (types, definitions) =
            (infer_classes(&program.names, &func, &Cfg::search(&func)), func.definitions());
        let (users, phi_inputs, phi_users) = Default::default();
        Some(Body { func, types, definitions, users, phi_inputs, phi_users })
    }

    /// The declared type of a reference.
    pub fn ty(&self, value: Value) -> TypeId {
        if let RefType::Class(ty) = self.types[value] { ty } else { TypeId::OBJECT }
    }

    pub fn definition(&self, value: Value) -> Option<Inst> {
        self.definitions[value]
    }

    pub fn op(&self, value: Value) -> Option<Op> {
        self.definitions[value].map(|inst| self.func[inst].op)
    }

    /// The length of an array that the method makes. Reflection takes null for an empty one.
    pub fn length(&self, array: Value) -> Option<usize> {
        if self.func.bits(array).is_some() {
            return Some(0);
        }
        let inst = self.definitions[array]?;
        match (self.func[inst].op, self.func.args(inst)) {
            (Op::FilledNewArray(_), elements) => Some(elements.len()),
            (Op::NewArray(_), &[length]) => self.func.bits(length)?.try_into().ok(),
            _ => None,
        }
    }

    /// For an array that the method makes, fills and only hands to reflection: what it is handed to.
    pub fn array_takers(&self, program: &Program<'_>, array: Value) -> Option<Vec<Api>> {
        let is_new = matches!(self.op(array), Some(Op::NewArray(_) | Op::FilledNewArray(_)));
        let uses = self.users(array).iter().map(|&inst| (self.func[inst].op, self.func.args(inst)));
        let takers = uses.filter_map(|(op, args)| match op {
            Op::ArrayPut(_) if args[0] != array => None,
            Op::Invoke(_, callee) => Some(api::of(program, callee)),
            _ => Some(None),
        });
        takers.collect::<Option<_>>().filter(|_| is_new && self.phi_users(array).is_empty())
    }

    /// What the method puts into an array of its own making.
    pub fn elements(&self, array: Value) -> impl Iterator<Item = Value> {
        let made =
            self.definitions[array].filter(|&it| matches!(self.func[it].op, Op::FilledNewArray(_)));
        let stores =
            self.users(array).iter().filter(|&&it| matches!(self.func[it].op, Op::ArrayPut(_)));
        let filled = made.into_iter().flat_map(|inst| self.func.args(inst)).copied();
        filled.chain(stores.map(|&inst| self.func.args(inst)[0]))
    }

    /// The value that casts have made this one from.
    pub fn uncast(&self, mut value: Value) -> Value {
        while let Some(cast) =
            self.definitions[value].filter(|&it| matches!(self.func[it].op, Op::CheckCast(_)))
        {
            value = self.func.args(cast)[0];
        }
        value
    }

    /// A string itself, or the new `StringBuilder` behind a chain of calls. `None` for one that other
    /// code may have.
    pub fn text_holder(&self, mut text: Value) -> Option<Value> {
        while self.ty(text) == TypeId::STRING_BUILDER {
            let inst = self.definitions[text]?;
            match (self.func[inst].op, self.func.args(inst)) {
                (Op::NewInstance(_), _) => break,
                (Op::Invoke(..), &[builder, ..]) if self.ty(builder) == TypeId::STRING_BUILDER => {
                    text = builder
                }
                // An outline makes it.
                (Op::Invoke(Dispatch::Static, _), _) => break,
                _ => return None,
            }
        }
        Some(text)
    }

    pub fn block_of(&self, inst: Inst) -> Option<Block> {
        self.func.placed_insts().find(|it| it.1 == inst).map(|it| it.0)
    }

    /// The instructions from the start of a block up to the first branch, if nothing throws.
    pub fn straight_path(&self, block: Block) -> impl Iterator<Item = Inst> {
        let next = |&block: &Block| match self.func[block].succs[..] {
            [next] => Some(next),
            _ => None,
        };
        let blocks = std::iter::successors(Some(block), next).take(MAX_STRAIGHT_BLOCKS);
        blocks.flat_map(|block| self.func[block].insts.iter().copied())
    }

    /// What a call that puts a string together appends last, if that is known.
    pub fn last_piece(&self, call: Inst) -> Option<Value> {
        let &last = self.func.args(call).last()?;
        if self.ty(last) != TypeId::STRING_BUILDER {
            return Some(last);
        }
        let builder = self.text_holder(last)?;
        let path = self.straight_path(self.block_of(self.definitions[builder]?)?);
        let mut piece = None;
        for inst in path {
            match *self.func.args(inst) {
                _ if inst == call => return piece,
                [first, .., text] if self.text_holder(first) == Some(builder) => piece = Some(text),
                _ => {}
            }
        }
        None
    }

    pub fn users(&self, value: Value) -> &[Inst] {
        let uses = |inst| self.func.args(inst).iter().map(move |&arg| (arg, inst));
        self.users.get_or_init(|| self.func.insts().flat_map(uses).collect()).get(value)
    }

    pub fn phi_inputs(&self, phi: Value) -> &[Value] {
        self.phi_inputs.get_or_init(|| self.phi_edges().collect()).get(phi)
    }

    /// The phis that have the value as an input.
    pub fn phi_users(&self, value: Value) -> &[Value] {
        let reversed = || self.phi_edges().map(|(phi, input)| (input, phi)).collect();
        self.phi_users.get_or_init(reversed).get(value)
    }

    fn phi_edges(&self) -> impl Iterator<Item = (Value, Value)> {
        self.func.phis().flat_map(|phi| phi.inputs.iter().map(|input| (phi.result, input.1)))
    }
}
