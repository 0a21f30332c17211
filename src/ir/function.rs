//! The tables that make up a function.

use std::ops::{Index, IndexMut};
use std::sync::OnceLock;

use cranelift_entity::{EntityList, ListPool, PrimaryMap, SecondaryMap};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use thin_vec::ThinVec;

use super::{Block, Cfg, Data, Inst, Keys, Kind, Op, Value, table};
use crate::dex::{ArrayData, Frames, MethodId, Names, TypeId};

/// What a stack trace shows for an instruction. Only those that can throw have one that matters.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
pub struct Position {
    pub line: u32,
}

#[derive(Clone)]
pub struct Function {
    pub method: MethodId,
    /// Whether the first parameter is `this`.
    pub has_receiver: bool,
    pub params: Vec<Value>,
    /// Has no predecessors. Only a new block may take its place, before anyone asks for the graph.
    pub entry: Block,
    /// The other methods that some of its code has come from.
    pub inlined_from: Vec<MethodId>,
    /// What the lines of inlined code stand for.
    pub frames: Frames,
    pub keys: PrimaryMap<Keys, Vec<i32>>,
    pub data: PrimaryMap<Data, ArrayData>,
    /// A block that was removed stays in the table, empty.
    pub(super) blocks: PrimaryMap<Block, BlockData>,
    pub(super) insts: PrimaryMap<Inst, InstData>,
    pub(super) values: PrimaryMap<Value, ValueData>,
    pub(super) pool: ListPool<Value>,
    /// Empty until a constant is asked for, which most functions that stay in memory never are.
    constants: FxHashMap<(Kind, i64), Value>,
    /// Goes whenever a block is added or lent out for changing. Code of this layer that changes no
    /// edge takes the block from `blocks` instead.
    pub(super) cfg: OnceLock<Cfg>,
}

#[derive(Clone, Default)]
pub struct BlockData {
    /// Most blocks have neither phis nor handlers, and an empty `ThinVec` is one word.
    pub phis: ThinVec<Phi>,
    /// Never empty. The last one, and no other, is a terminator.
    pub insts: SmallVec<[Inst; 8]>,
    /// Where the terminator leads, in the order that its [`Op`] describes.
    pub succs: SmallVec<[Block; 2]>,
    /// The landing blocks to try, in order, if the [guarded instruction](Function::guarded) throws.
    pub handlers: ThinVec<Block>,
    /// Where the block stood in the input. A hint for the layout, and nothing more.
    pub rank: u32,
}

impl BlockData {
    /// Every successor, normal or exceptional. One may come up several times.
    pub fn edges(&self) -> impl Iterator<Item = Block> {
        self.succs.iter().chain(&self.handlers).copied()
    }
}

#[derive(Clone)]
pub struct Phi {
    pub result: Value,
    /// One for each predecessor, in no particular order.
    pub inputs: SmallVec<[(Block, Value); 2]>,
}

impl Phi {
    /// The input from a predecessor.
    pub fn input(&self, pred: Block) -> Value {
        let input = self.inputs.iter().find(|input| input.0 == pred);
        input.expect("a phi has an input for each predecessor").1
    }

    /// Where `inputs` has the predecessor. The phis of a block mostly list theirs alike, so the
    /// place found in one is a good `guess` for the next.
    pub(super) fn place_of(&self, pred: Block, guess: usize) -> usize {
        if self.inputs[guess].0 == pred {
            return guess;
        }
        self.inputs
            .iter()
            .position(|it| it.0 == pred)
            .expect("a phi has an input for each predecessor")
    }

    pub fn set_input(&mut self, pred: Block, value: Value) {
        self.inputs.iter_mut().filter(|input| input.0 == pred).for_each(|input| input.1 = value);
    }
}

#[derive(Clone, Copy)]
pub struct InstData {
    pub op: Op,
    pub result: Option<Value>,
    pub position: Position,
    pub(super) args: EntityList<Value>,
}

#[derive(Clone, Copy)]
pub(super) struct ValueData {
    pub kind: Kind,
    is_constant: bool,
    bits: i64,
}

impl Function {
    /// A function with an empty entry block and no parameters yet.
    pub fn new(method: MethodId, has_receiver: bool) -> Function {
        let mut blocks = PrimaryMap::with_capacity(1);
        Function {
            method,
            has_receiver,
            params: Vec::new(),
            entry: blocks.push(BlockData::default()),
            inlined_from: Vec::new(),
            frames: Frames::default(),
            keys: PrimaryMap::new(),
            data: PrimaryMap::new(),
            blocks,
            insts: PrimaryMap::new(),
            values: PrimaryMap::new(),
            pool: ListPool::new(),
            constants: FxHashMap::default(),
            cfg: OnceLock::new(),
        }
    }

    /// Makes room for about this many instructions, with their values.
    pub fn reserve(&mut self, insts: usize) {
        self.insts.reserve(insts);
        self.values.reserve(2 * insts);
        self.blocks.reserve(insts / 4);
        if self.insts.is_empty() {
            self.pool = ListPool::with_capacity(4 * insts);
        }
    }

    pub fn add_block(&mut self, rank: u32) -> Block {
        self.cfg.take();
        self.blocks.push(BlockData { rank, ..BlockData::default() })
    }

    pub fn add_value(&mut self, kind: Kind) -> Value {
        self.values.push(ValueData { kind, is_constant: false, bits: 0 })
    }

    /// The one value for a constant. A 32-bit one is sign-extended, and a float is its bits.
    pub fn constant(&mut self, kind: Kind, bits: i64) -> Value {
        if self.constants.is_empty() {
            let known = self.values.iter().filter(|(_, data)| data.is_constant);
            self.constants.extend(known.map(|(value, data)| ((data.kind, data.bits), value)));
        }
        let data = ValueData { kind, is_constant: true, bits };
        *self.constants.entry((kind, bits)).or_insert_with(|| self.values.push(data))
    }

    /// An instruction that is in no block yet.
    pub fn add_inst(&mut self, op: Op, args: &[Value], result: Option<Value>) -> Inst {
        let args = EntityList::from_slice(args, &mut self.pool);
        self.insts.push(InstData { op, result, position: Position::default(), args })
    }

    pub fn append(&mut self, block: Block, op: Op, args: &[Value], result: Option<Value>) -> Inst {
        let inst = self.add_inst(op, args, result);
        self[block].insts.push(inst);
        inst
    }

    pub fn kind(&self, value: Value) -> Kind {
        self.values[value].kind
    }

    #[cfg(test)]
    pub fn set_kind(&mut self, value: Value, kind: Kind) {
        self.values[value].kind = kind;
    }

    /// The bits of a constant; `None` for any other value.
    pub fn bits(&self, value: Value) -> Option<i64> {
        let ValueData { is_constant, bits, .. } = self.values[value];
        is_constant.then_some(bits)
    }

    /// The declared type of each parameter, the receiver's included.
    pub fn param_types<'n>(&self, names: &'n Names) -> impl Iterator<Item = TypeId> + use<'n> {
        let method = names.method(self.method);
        let receiver = self.has_receiver.then_some(method.class);
        receiver.into_iter().chain(names.proto(method.proto).params.iter().copied())
    }

    pub fn receiver(&self) -> Option<Value> {
        self.has_receiver.then(|| self.params[0])
    }

    pub fn args(&self, inst: Inst) -> &[Value] {
        self[inst].args.as_slice(&self.pool)
    }

    pub fn args_mut(&mut self, inst: Inst) -> &mut [Value] {
        self.insts[inst].args.as_mut_slice(&mut self.pool)
    }

    /// The blocks that have not been removed, in the order of their creation.
    pub fn blocks(&self) -> impl Iterator<Item = Block> {
        self.blocks.iter().filter(|(_, data)| !data.insts.is_empty()).map(|(block, _)| block)
    }

    /// Every instruction of every block.
    pub fn insts(&self) -> impl Iterator<Item = Inst> {
        self.blocks.values().flat_map(|data| data.insts.iter().copied())
    }

    /// Every instruction, with its block.
    pub fn placed_insts(&self) -> impl Iterator<Item = (Block, Inst)> {
        let blocks = self.blocks.iter();
        blocks.flat_map(|(block, data)| data.insts.iter().map(move |&inst| (block, inst)))
    }

    /// Every phi of every block.
    pub fn phis(&self) -> impl Iterator<Item = &Phi> {
        self.blocks.values().flat_map(|data| &data.phis)
    }

    /// A table with room for every block.
    pub fn block_map<T: Clone>(&self, default: T) -> SecondaryMap<Block, T> {
        table(self.blocks.len(), default)
    }

    /// A table with room for every value.
    pub fn value_map<T: Clone>(&self, default: T) -> SecondaryMap<Value, T> {
        table(self.values.len(), default)
    }

    pub fn terminator(&self, block: Block) -> Inst {
        *self[block].insts.last().expect("a block ends in a terminator")
    }

    /// The index of the successor that a branch takes, if its operands are `known` constants.
    pub fn taken_successor(
        &self,
        terminator: Inst,
        known: impl Fn(Value) -> Option<i64>,
    ) -> Option<usize> {
        match (self[terminator].op, self.args(terminator)) {
            (Op::If(condition), &[left, right]) => {
                Some(usize::from(!condition.holds(known(left)?, known(right)?)))
            }
            (Op::Switch(keys), &[subject]) => Some(
                self.keys[keys].binary_search(&(known(subject)? as i32)).map_or(0, |case| case + 1),
            ),
            _ => None,
        }
    }

    /// The one instruction that the block's handlers cover: the `throw` that ends it, or else the
    /// last before its `goto`. Its result exists only from the normal successor on.
    pub fn guarded(&self, block: Block) -> Option<Inst> {
        let data = &self[block];
        if data.handlers.is_empty() {
            return None;
        }
        data.insts.iter().rev().copied().find(|&inst| self[inst].op != Op::Goto)
    }

    /// The block from which on an instruction has completed.
    pub fn completion(&self, (block, inst): (Block, Inst)) -> Block {
        let is_guarded = self.guarded(block) == Some(inst);
        self[block].succs.first().copied().filter(|_| is_guarded).unwrap_or(block)
    }

    /// Whether exceptions, and nothing else, enter the block.
    pub fn is_landing(&self, block: Block) -> bool {
        matches!(self[self[block].insts[0]].op, Op::Catch(_))
    }

    /// The class that a landing block catches. `None` if it catches everything.
    pub fn caught(&self, landing: Block) -> Option<TypeId> {
        match self[self[landing].insts[0]].op {
            Op::Catch(class) => class,
            _ => None,
        }
    }

    pub fn has_monitors(&self) -> bool {
        self.insts().any(|inst| matches!(self[inst].op, Op::MonitorEnter | Op::MonitorExit))
    }

    /// How many instructions the function has had, which bounds the work of a sweep over it.
    pub fn size(&self) -> usize {
        self.insts.len()
    }

    /// The instruction that defines each value; none for phis, parameters and constants.
    pub fn definitions(&self) -> SecondaryMap<Value, Option<Inst>> {
        let mut definitions = self.value_map(None);
        for inst in self.insts() {
            if let Some(result) = self[inst].result {
                definitions[result] = Some(inst);
            }
        }
        definitions
    }

    /// How often each value is an operand of an instruction or a phi.
    pub fn use_counts(&self) -> SecondaryMap<Value, u32> {
        let mut counts = self.value_map(0);
        self.insts().flat_map(|inst| self.args(inst)).for_each(|&arg| counts[arg] += 1);
        self.phis().flat_map(|phi| &phi.inputs).for_each(|input| counts[input.1] += 1);
        counts
    }
}

impl Index<Block> for Function {
    type Output = BlockData;
    fn index(&self, block: Block) -> &BlockData {
        &self.blocks[block]
    }
}

impl IndexMut<Block> for Function {
    fn index_mut(&mut self, block: Block) -> &mut BlockData {
        self.cfg.take();
        &mut self.blocks[block]
    }
}

impl Index<Inst> for Function {
    type Output = InstData;
    fn index(&self, inst: Inst) -> &InstData {
        &self.insts[inst]
    }
}

impl IndexMut<Inst> for Function {
    fn index_mut(&mut self, inst: Inst) -> &mut InstData {
        &mut self.insts[inst]
    }
}
