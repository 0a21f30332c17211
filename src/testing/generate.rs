//! Seeded random functions, with irreducible loops, handlers, wide values and long calls, and if
//! asked for, with [objects](super::objects) and arrays that may be each other's aliases.

use fastrand::Rng;

use super::objects::{self, Operation};
use crate::dex::{Access, BinaryOp, Condition, Dispatch, MethodId, Names, Number, TypeId, UnaryOp};
use crate::ir::{Block, Function, Kind, Op, Value, fold_copies, update_ssa};
use crate::program::Program;

const CLASSES: &str =
    "public class LT; public class LA; { public f:I } public class LB; extends LA;";

/// `O` stands for `Object`.
const SIGNATURES: &[&str] = &[
    "()V",
    "(I)I",
    "(J)J",
    "(O)O",
    "(IJO)I",
    "(JJI)O",
    "(IIIIII)J",
    "(OJIJOI)V",
    "(IIJOIIOJIIOI)I",
];

const KINDS: [Kind; 3] = [Kind::Int, Kind::Long, Kind::Ref];

/// A function that is not in SSA form: it has `count` variables of each kind, all set at its entry.
pub fn random_function(seed: u64, count: usize) -> (Program<'static>, Function) {
    generate(Program::for_test(Names::default(), CLASSES), Rng::with_seed(seed), count, None)
}

pub fn random_ssa(seed: u64, count: usize) -> (Program<'static>, Function) {
    into_ssa(random_function(seed, count))
}

/// Each function has a few of the operations on objects, so that it repeats them.
pub fn random_ssa_with_objects(seed: u64) -> (Program<'static>, Function) {
    let (mut program, mut rng) = (objects::program(), Rng::with_seed(seed));
    let all = objects::operations(&mut program.names);
    let types = objects::variable_types(&mut program.names).to_vec();
    let count = rng.usize(3..16);
    let chosen = rng.choose_multiple(all.iter().cloned(), count);
    into_ssa(generate(program, rng, 2, Some(Objects { all, chosen, types, variables: Vec::new() })))
}

fn into_ssa((program, mut func): (Program<'static>, Function)) -> (Program<'static>, Function) {
    let cfg = func.remove_unreachable();
    update_ssa(&mut func, &cfg);
    fold_copies(&mut func);
    (program, func)
}

fn generate(
    mut program: Program<'static>,
    mut rng: Rng,
    count: usize,
    objects: Option<Objects>,
) -> (Program<'static>, Function) {
    let names = &mut program.names;
    let mut method = |name: &str, signature: &str| {
        let signature = signature.replace('O', "Ljava/lang/Object;");
        names.parse_method(&format!("LT;->{name}{signature}")).unwrap()
    };
    let callees: Vec<MethodId> =
        SIGNATURES.iter().map(|signature| method("call", signature)).collect();
    let mut func =
        Function::new(method("test", SIGNATURES[rng.usize(..SIGNATURES.len())]), rng.bool());
    let field = Op::InstanceGet(names.parse_field("LA;->f:I").unwrap());
    let caught = if objects.is_some() { "Ljava/lang/Exception;" } else { "Ljava/lang/Error;" };
    let classes = ["LA;", "LB;", caught].map(|name| names.parse_type(name).unwrap());

    let names = &program.names;
    func.params =
        func.param_types(names).map(|ty| func.add_value(Kind::of(names, ty).unwrap())).collect();
    let variables = KINDS.map(|kind| (0..count).map(|_| func.add_value(kind)).collect());
    let blocks = (1..=rng.u32(2..14)).map(|rank| func.add_block(rank)).collect();
    let mut generator = Generator {
        program: &program,
        names,
        objects,
        rng,
        func,
        variables,
        blocks,
        callees,
        field,
        classes,
        landings: Vec::new(),
    };
    generator.fill();
    let mut func = generator.func;
    func.remove_unreachable();
    (program, func)
}

struct Objects {
    all: Vec<Operation>,
    chosen: Vec<Operation>,
    types: Vec<TypeId>,
    /// One for each of `types`, once it is set.
    variables: Vec<Value>,
}

struct Generator<'g> {
    program: &'g Program<'static>,
    names: &'g Names<'static>,
    objects: Option<Objects>,
    rng: Rng,
    func: Function,
    variables: [Vec<Value>; 3],
    blocks: Vec<Block>,
    landings: Vec<Block>,
    callees: Vec<MethodId>,
    field: Op,
    classes: [TypeId; 3],
}

impl Generator<'_> {
    fn fill(&mut self) {
        let entry = self.func.entry;
        for variable in self.variables.concat() {
            let kind = self.func.kind(variable);
            let params = self.func.params.iter().copied().filter(|&it| self.func.kind(it) == kind);
            let source = self.rng.choice(params.collect::<Vec<_>>()).filter(|_| self.rng.bool());
            let source = source.unwrap_or_else(|| self.constant(kind));
            let callee = self.callees[1 + KINDS.iter().position(|&it| it == kind).unwrap()];
            let op =
                if self.rng.u8(..3) == 0 { Op::Copy } else { Op::Invoke(Dispatch::Static, callee) };
            self.func.append(entry, op, &[source], Some(variable));
        }
        self.make_objects(entry);
        self.func.append_terminator(entry, Op::Goto, &[], &[self.blocks[0]]);
        let catches_all = self.objects.is_none() || self.rng.bool();
        for class in [Some(self.classes[2]), None].into_iter().take(1 + usize::from(catches_all)) {
            let (landing, target) = (self.func.add_block(self.rng.u32(..14)), self.target());
            let result = self.rng.bool().then(|| self.variable(Kind::Ref));
            self.func.append(landing, Op::Catch(class), &[], result);
            self.func.append_terminator(landing, Op::Goto, &[], &[target]);
            self.landings.push(landing);
        }
        // Blocks that replay the same choices at their ends give the passes tails to merge.
        let endings = [self.rng.u64(..), self.rng.u64(..)];
        for mut block in self.blocks.clone() {
            for _ in 0..self.rng.usize(..3 + self.variables[0].len()) {
                block = self.instruction(block);
            }
            let seed =
                endings.get(self.rng.usize(..5)).copied().unwrap_or_else(|| self.rng.u64(..));
            let outer = std::mem::replace(&mut self.rng, Rng::with_seed(seed));
            for _ in 0..self.rng.u8(..3) {
                block = self.instruction(block);
            }
            self.terminator(block);
            self.rng = outer;
        }
    }

    /// Returns the block in which the code goes on.
    fn instruction(&mut self, block: Block) -> Block {
        use BinaryOp::*;
        let op = match self.rng.u8(..if self.objects.is_some() { 30 } else { 10 }) {
            choice @ (3 | 10..) if let Some(objects) = &self.objects => {
                let operations = if choice == 3 { &objects.all } else { &objects.chosen };
                let operation = self.rng.choice(operations).unwrap().clone();
                let program = self.program;
                let result = operation
                    .result
                    .map(|ty| self.typed_variable(ty, |it| program.is_always_subtype(ty, it)));
                return self.operate(block, &operation, result);
            }
            0..3 => {
                let kind = KINDS[self.rng.usize(..3)];
                let (source, result) = (self.operand(kind), self.variable(kind));
                self.func.append(block, Op::Copy, &[source], Some(result));
                return block;
            }
            3 => {
                let (object, cast) = (self.operand(Kind::Ref), self.func.add_value(Kind::Ref));
                let op = Op::CheckCast(self.classes[self.rng.usize(..2)]);
                let block = self.append(block, op, &[object], Some(cast));
                let result = self.variable(Kind::Int);
                return self.append(block, self.field, &[cast], Some(result));
            }
            4 | 5 => {
                let op = self.rng.choice([Add, Sub, Mul, Div, And, Xor, Shl, Ushr]).unwrap();
                Op::Binary(op, if self.rng.bool() { Number::Int } else { Number::Long })
            }
            6 if self.rng.bool() => Op::Unary(UnaryOp::Convert(Number::Int, Number::Long)),
            6 => Op::Unary(UnaryOp::Convert(Number::Long, Number::Int)),
            _ => Op::Invoke(Dispatch::Static, self.callees[self.rng.usize(..self.callees.len())]),
        };
        let args = self.operands(op);
        let result = op
            .signature(self.names, self.func.method, 0)
            .result
            .first()
            .map(|kind| self.variable(kind));
        self.append(block, op, &args, result)
    }

    /// Sets each variable for objects, by an operation that needs no object which is not there yet.
    fn make_objects(&mut self, entry: Block) {
        let types = self.objects.as_ref().map_or(Vec::new(), |it| it.types.clone());
        for ty in types {
            let gives = |it: &&Operation| {
                let allocates = it.makes.is_some() || it.op.gives_object();
                let is_foreign = matches!(it.op, Op::Invoke(_, id) if self.program.resolve_method(id)
                    .is_some_and(|it| it.access.contains(Access::NATIVE)));
                (allocates || is_foreign)
                    && it.result.is_some_and(|it| self.program.is_always_subtype(it, ty))
            };
            let sources: Vec<_> =
                self.objects.iter().flat_map(|it| &it.all).filter(gives).collect();
            let source = self.rng.choice(sources).unwrap().clone();
            let variable = self.func.add_value(Kind::Ref);
            self.operate(entry, &source, Some(variable));
            self.objects.as_mut().unwrap().variables.push(variable);
        }
    }

    fn operate(&mut self, mut block: Block, operation: &Operation, result: Option<Value>) -> Block {
        let program = self.program;
        let operand =
            |&ty: &TypeId| self.typed_variable(ty, |it| program.is_always_subtype(it, ty));
        let mut args: Vec<Value> = operation.operands.iter().map(operand).collect();
        match operation.op {
            Op::NewArray(_) => args[0] = self.func.constant(Kind::Int, self.rng.i64(2..5)),
            Op::ArrayGet(_) | Op::ArrayPut(_) => {
                let index = args.pop().unwrap();
                args.push(self.index(block, index));
            }
            _ => {}
        }
        let Some(class) = operation.makes else {
            return self.append(block, operation.op, &args, result);
        };
        let object = self.func.add_value(Kind::Ref);
        args.insert(0, object);
        block = self.append(block, Op::NewInstance(class), &[], Some(object));
        block = self.append(block, operation.op, &args, None);
        self.append(block, Op::Copy, &[object], result)
    }

    /// Mostly within bounds: a constant, or the lowest bit of a variable plus a constant.
    fn index(&mut self, block: Block, variable: Value) -> Value {
        let [one, offset] = [1, self.rng.i64(0..2)].map(|it| self.func.constant(Kind::Int, it));
        let [bit, sum] = [(); 2].map(|()| self.func.add_value(Kind::Int));
        match self.rng.u8(..12) {
            0 => return variable,
            1..9 => return offset,
            _ => {}
        }
        self.func.append(
            block,
            Op::Binary(BinaryOp::And, Number::Int),
            &[variable, one],
            Some(bit),
        );
        self.func.append(block, Op::Binary(BinaryOp::Add, Number::Int), &[bit, offset], Some(sum));
        sum
    }

    /// A variable whose type is `ty`, or one that `suits`. Null if there is none yet.
    fn typed_variable(&mut self, ty: TypeId, suits: impl Fn(TypeId) -> bool) -> Value {
        let kind = Kind::of(self.names, ty).unwrap();
        let typed = self.objects.iter().flat_map(|it| it.types.iter().zip(&it.variables));
        let mut variables: Vec<Value> = typed.filter(|it| suits(*it.0)).map(|it| *it.1).collect();
        if kind != Kind::Ref || ty == TypeId::OBJECT {
            variables.extend([self.variable(kind), self.variable(kind)]);
        }
        self.rng.choice(variables).unwrap_or_else(|| self.func.constant(Kind::Ref, 0))
    }

    fn append(&mut self, block: Block, op: Op, args: &[Value], result: Option<Value>) -> Block {
        let inst = self.func.append(block, op, args, result);
        if !op.can_throw() {
            return block;
        }
        self.func[inst].position.line = self.rng.u32(1..4);
        let Some(handlers) = self.landings.get(self.rng.usize(..5)..).filter(|it| !it.is_empty())
        else {
            return block;
        };
        self.func[block].handlers = handlers.into();
        let next = self.func.add_block(self.func[block].rank);
        self.func.append_terminator(block, Op::Goto, &[], &[next]);
        next
    }

    fn terminator(&mut self, block: Block) {
        let (op, succs) = match self.rng.u8(..10) {
            0 => (Op::Return, 0),
            1..4 => (Op::Goto, 1),
            4 => {
                let keys: Vec<i32> = (-2..8).filter(|_| self.rng.bool()).collect();
                let succs = keys.len() + 1;
                (Op::Switch(self.func.keys.push(keys)), succs)
            }
            _ => {
                (Op::If(self.rng.choice([Condition::Eq, Condition::Ne, Condition::Lt]).unwrap()), 2)
            }
        };
        let mut args = self.operands(op);
        if let (Op::If(Condition::Eq), Some(objects)) = (op, &self.objects) {
            args = vec![objects.variables[0], objects.variables[1]];
        }
        let succs: Vec<Block> = (0..succs).map(|_| self.target()).collect();
        self.func.append_terminator(block, op, &args, &succs);
    }

    fn operands(&mut self, op: Op) -> Vec<Value> {
        let wanted = op.signature(self.names, self.func.method, 0).args;
        wanted.iter().map(|kinds| self.operand(kinds.first().unwrap())).collect()
    }

    fn operand(&mut self, kind: Kind) -> Value {
        if self.rng.u8(..4) == 0 { self.constant(kind) } else { self.variable(kind) }
    }

    fn variable(&mut self, kind: Kind) -> Value {
        let variables = &self.variables[KINDS.iter().position(|&it| it == kind).unwrap()];
        variables[self.rng.usize(..variables.len())]
    }

    fn constant(&mut self, kind: Kind) -> Value {
        let bits =
            self.rng.choice([0, 0, 1, 1, -1, 7, 200, -32768, 0x7fff_0000, 123_456_789]).unwrap();
        self.func.constant(kind, if kind == Kind::Ref { 0 } else { bits })
    }

    fn target(&mut self) -> Block {
        self.blocks[self.rng.usize(..self.blocks.len())]
    }
}
