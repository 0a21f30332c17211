//! Cuts a method into segments, any part of which could move into a helper.

use rustc_hash::{FxHashMap, FxHashSet};

use super::pairs::Pairs;
use crate::analysis::size;
use crate::dex::{Mention, MethodId, Names, Number, Storage, StringId, TypeId};
use crate::ir::{Inst, Kind, Op, RefType, Value};
use crate::program::AccessScope;
use crate::transform::Decline;
use crate::transform::helpers::{Bits, OutlineSource, Place, UNIT};

pub struct Segment {
    pub method: MethodId,
    pub module: u16,
    pub steps: Vec<SegmentInst>,
}

/// An instruction other than the load of a [`Literal`].
pub struct SegmentInst {
    pub inst: Inst,
    pub op: Op,
    pub operands: Box<[Operand]>,
    pub result: Option<(Value, Kind)>,
    /// The type as which a helper could return the result.
    pub returns: Option<(TypeId, AccessScope)>,
    /// The last step that uses the result, or `usize::MAX` if something outside the segment does.
    pub last_use: usize,
    pub line: u32,
    /// Whether a stack trace can show the instruction.
    pub is_traceable: bool,
    /// That of the instruction and of its operands' types.
    pub reach: AccessScope,
    pub bits: Bits,
}

pub struct Operand {
    pub value: Value,
    /// The type as which a helper would take it.
    pub ty: TypeId,
    pub source: Source,
}

#[derive(Clone, Copy)]
pub enum Source {
    /// The value's first appearance in the segment.
    Outside,
    /// Where it last appeared: so many steps back, as this operand or else as the result.
    Earlier { back: u32, operand: Option<u8> },
    /// A constant, the instruction that loads it, and this use's share of the load.
    Literal { literal: Literal, load: Option<Inst>, bits: u16 },
    /// A number that is part of the instruction.
    Folded(i32),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Literal {
    Number(Kind, i64),
    String(StringId),
    Class(TypeId),
}

/// The type of each kind of value.
pub struct Primitives([TypeId; 5]);

impl Primitives {
    pub fn new(names: &mut Names<'_>) -> Primitives {
        Primitives(Kind::ALL.map(|kind| match kind {
            Kind::Int => names.intern_descriptor(&b"I"[..]),
            Kind::Long => names.intern_descriptor(&b"J"[..]),
            Kind::Float => names.intern_descriptor(&b"F"[..]),
            Kind::Double => names.intern_descriptor(&b"D"[..]),
            Kind::Ref => TypeId::OBJECT,
        }))
    }

    fn of(&self, kind: Kind) -> TypeId {
        self.0[kind as usize]
    }
}

pub fn find(
    origin: &OutlineSource<'_, '_, '_>,
    pairs: &Pairs,
    primitives: &Primitives,
    declined: &mut Vec<Decline>,
) -> Vec<Segment> {
    let reader = Reader::new(origin, primitives);
    let mut cutter = Cutter { origin, pairs, open: Open::default(), done: Vec::new() };
    for stretch in origin.stretches(declined) {
        for place in stretch {
            if reader.literal_of(place.1).is_some() {
                cutter.meet_handlers(place);
                continue;
            }
            match reader.step(place.1) {
                Ok(step) => cutter.push(place, step),
                Err(reason) => {
                    declined.push(reason);
                    cutter.cut();
                }
            }
        }
        cutter.cut();
    }
    cutter.done
}

/// Describes single instructions.
struct Reader<'r, 'p, 'a> {
    origin: &'r OutlineSource<'r, 'p, 'a>,
    primitives: &'r Primitives,
    /// In a constructor, the uses of `this` until it has called another one.
    early_uses: FxHashSet<Inst>,
    has_monitors: bool,
}

impl<'r, 'p, 'a> Reader<'r, 'p, 'a> {
    fn new(origin: &'r OutlineSource<'r, 'p, 'a>, primitives: &'r Primitives) -> Self {
        let func = origin.func;
        Reader {
            origin,
            primitives,
            early_uses: early_uses(origin),
            has_monitors: func.insts().any(|inst| func[inst].op == Op::MonitorEnter),
        }
    }

    fn step(&self, inst: Inst) -> Result<SegmentInst, Decline> {
        let (origin, func) = (self.origin, self.origin.func);
        if !self.suits_verifier(inst) {
            return Err(Decline::Immovable);
        }
        let (mut reach, mut operands) = (origin.reach(inst)?, Vec::new());
        for (index, &value) in func.args(inst).iter().enumerate() {
            let ty = self.operand_type(inst, index).ok_or(Decline::Unproven)?;
            reach = reach.meet(origin.type_reach(ty)?);
            operands.push(Operand { value, ty, source: self.source(inst, index) });
        }
        let returns = self.result_type(inst).and_then(|ty| Some((ty, origin.type_reach(ty).ok()?)));
        Ok(SegmentInst {
            inst,
            op: func[inst].op,
            operands: operands.into(),
            result: func[inst].result.map(|value| (value, func.kind(value))),
            returns,
            last_use: 0,
            line: func[inst].position.line,
            is_traceable: !self.origin.effects.of(inst).is_removable(),
            reach,
            bits: Bits::from(size::inst_units(func, inst)) * UNIT,
        })
    }

    /// Whether the verifier keeps what it knows if a call takes the instruction's place.
    fn suits_verifier(&self, inst: Inst) -> bool {
        let (origin, func) = (self.origin, self.origin.func);
        match func[inst].op {
            _ if self.early_uses.contains(&inst) => false,
            // The test tells the verifier of a type, and the cast keeps a register's locks.
            Op::InstanceOf(_) => false,
            Op::CheckCast(_) => !self.has_monitors,
            Op::NewInstance(_) => {
                func[inst].result.is_some_and(|it| self.origin.constructions.contains_key(&it))
            }
            op if op.is_constructor_call(&origin.context.program.names) => {
                self.origin.constructions.get(&func.args(inst)[0]) == Some(&inst)
            }
            _ => true,
        }
    }

    /// The widest type that the instruction takes, if every device agrees that the operand has it.
    fn operand_type(&self, inst: Inst, index: usize) -> Option<TypeId> {
        let (origin, func, names) =
            (self.origin, self.origin.func, &self.origin.context.program.names);
        let value = func.args(inst)[index];
        if func.kind(value) != Kind::Ref {
            return Some(self.primitives.of(func.kind(value)));
        }
        let declared = self.origin.effects.class_of(value);
        let wanted = match (func[inst].op, index) {
            (Op::ArrayLength | Op::ArrayGet(_), 0) | (Op::ArrayPut(_), 1) => {
                let RefType::Class(array) = declared else { return None };
                return names.component(array).map(|_| array);
            }
            (Op::InstanceGet(field), 0) | (Op::InstancePut(field), 1) => names.field(field).class,
            (Op::InstancePut(field) | Op::StaticPut(field), _) => names.field(field).ty,
            (Op::FilledNewArray(array), _) => names.component(array)?,
            (op @ Op::Invoke(..), _) => {
                let (receiver, proto) = op.callee(names)?;
                receiver.iter().chain(&names.proto(proto).params).copied().nth(index)?
            }
            _ => TypeId::OBJECT,
        };
        match declared {
            // An element of an array literal would get a cast, unless it has that very type.
            _ if matches!(func[inst].op, Op::FilledNewArray(_)) => {
                (declared == RefType::Class(wanted) || wanted == TypeId::OBJECT).then_some(wanted)
            }
            _ if origin.takes_any_object(wanted) => Some(TypeId::OBJECT),
            RefType::Class(class) => origin.is_assignable(class, wanted).then_some(wanted),
            RefType::Null => func.bits(value).map(|_| wanted),
            RefType::Mixed => None,
        }
    }

    fn result_type(&self, inst: Inst) -> Option<TypeId> {
        let (func, names) = (self.origin.func, &self.origin.context.program.names);
        let class_of = |value| match self.origin.effects.class_of(value) {
            RefType::Class(class) => Some(class),
            RefType::Null | RefType::Mixed => None,
        };
        let result = func[inst].result?;
        match func[inst].op {
            Op::ArrayGet(storage) if storage != Storage::Object => {
                names.component(class_of(func.args(inst)[0])?)
            }
            _ => class_of(result).or_else(|| {
                (func.kind(result) != Kind::Ref).then(|| self.primitives.of(func.kind(result)))
            }),
        }
    }

    fn source(&self, inst: Inst, index: usize) -> Source {
        let func = self.origin.func;
        let value = func.args(inst)[index];
        if let Some(bits) = func.bits(value) {
            let is_folded =
                matches!(func[inst].op, Op::Binary(_, Number::Int)) && i16::try_from(bits).is_ok();
            let literal = Literal::Number(func.kind(value), bits);
            return match is_folded {
                true => Source::Folded(bits as i32),
                false => Source::Literal {
                    literal,
                    load: None,
                    bits: self.origin.number_loads[value] as u16,
                },
            };
        }
        let loaded = self
            .origin
            .effects
            .defining_inst(value)
            .and_then(|load| Some((load, self.literal_of(load)?)));
        loaded.map_or(Source::Outside, |(load, literal)| {
            let bits = Bits::from(size::inst_units(func, load)) * UNIT
                / Bits::from(self.origin.uses[value]);
            Source::Literal { literal, load: Some(load), bits: bits as u16 }
        })
    }

    /// What the instruction loads, if any class could load that at any time.
    fn literal_of(&self, inst: Inst) -> Option<Literal> {
        match self.origin.func[inst].op {
            Op::ConstString(string) => Some(Literal::String(string)),
            Op::ConstClass(class) if self.origin.reach(inst) == Ok(AccessScope::ANYWHERE) => {
                Some(Literal::Class(class))
            }
            _ => None,
        }
    }
}

fn early_uses(origin: &OutlineSource<'_, '_, '_>) -> FxHashSet<Inst> {
    let (func, mut uses) = (origin.func, FxHashSet::default());
    let Some(receiver) = func.receiver().filter(|_| origin.name() == StringId::INIT) else {
        return uses;
    };
    // A dominator comes before its subtree, which the walk leaves for good.
    let mut constructed_from = None;
    for &block in origin.cfg.dominators().preorder() {
        for &inst in func[block].insts.iter().filter(|&&it| func.args(it).contains(&receiver)) {
            if !constructed_from.is_some_and(|it| origin.cfg.dominators().dominates(it, block)) {
                uses.insert(inst);
                let op = func[inst].op;
                if op.is_constructor_call(&origin.context.program.names) {
                    constructed_from = Some(func.completion((block, inst)));
                }
            }
        }
    }
    uses
}

/// Collects steps for as long as one call could stand for them.
struct Cutter<'c, 'p, 'a> {
    origin: &'c OutlineSource<'c, 'p, 'a>,
    pairs: &'c Pairs,
    open: Open,
    done: Vec<Segment>,
}

/// The segment at hand.
#[derive(Default)]
struct Open {
    steps: Vec<SegmentInst>,
    /// An instruction of it that can throw.
    thrower: Option<Place>,
    line: Option<u32>,
    mention: Option<Mention>,
}

impl Cutter<'_, '_, '_> {
    fn push(&mut self, place: Place, step: SegmentInst) {
        let mention = step.op.mention().filter(|_| !matches!(step.op, Op::ConstClass(_)));
        let is_rare =
            self.open.mention.zip(mention).is_some_and(|it| !self.pairs.is_frequent(it.0, it.1));
        let line = step.is_traceable.then_some(step.line);
        let changes_line = self.open.line.zip(line).is_some_and(|(old, new)| old != new);
        if is_rare || (changes_line && !self.origin.may_join_lines()) {
            self.cut();
        }
        if step.op.can_throw() {
            self.meet_handlers(place);
        }
        self.open.mention = mention.or(self.open.mention);
        self.open.line = line.or(self.open.line);
        self.open.steps.push(step);
    }

    /// A handler may use what was computed before the first instruction that it covers.
    fn meet_handlers(&mut self, place: Place) {
        let is_alike = match self.open.thrower {
            Some(other) => self.origin.share_handlers(other, place),
            None => self.origin.func.guarded(place.0) != Some(place.1),
        };
        if !is_alike {
            self.cut();
        }
        self.open.thrower = Some(place);
    }

    fn cut(&mut self) {
        let mut steps = std::mem::take(&mut self.open).steps;
        if steps.len() >= 2 {
            self.link(&mut steps);
            steps.shrink_to_fit();
            self.done.push(Segment {
                method: self.origin.method(),
                module: self.origin.module(),
                steps,
            });
        }
    }

    /// Ties each operand to the last appearance of its value, and each result to its last use.
    fn link(&self, steps: &mut [SegmentInst]) {
        let mut appearances = FxHashMap::<Value, (usize, Option<u8>)>::default();
        // The number of uses, and the last.
        let mut uses = FxHashMap::<Value, (u32, usize)>::default();
        for (index, step) in steps.iter_mut().enumerate() {
            for (slot, operand) in (0..=u8::MAX).zip(&mut step.operands) {
                if let Source::Outside = operand.source
                    && let Some((earlier, at)) =
                        appearances.insert(operand.value, (index, Some(slot)))
                {
                    operand.source =
                        Source::Earlier { back: (index - earlier) as u32, operand: at };
                    let (count, last) = uses.entry(operand.value).or_default();
                    (*count, *last) = (*count + 1, index);
                }
            }
            appearances.extend(step.result.map(|(value, _)| (value, (index, None))));
        }
        for step in steps {
            let Some((value, _)) = step.result else { continue };
            let (count, last) = uses.get(&value).copied().unwrap_or_default();
            step.last_use = if count < self.origin.uses[value] { usize::MAX } else { last };
        }
    }
}
