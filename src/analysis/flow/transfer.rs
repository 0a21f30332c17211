//! Works out one method's values and branches from the cells as they are now.

use fixedbitset::FixedBitSet;
use smallvec::{SmallVec, smallvec};

use super::body::{BlockFlow, Body, Outcome};
use super::cells::Reader;
use super::fact::{FlowFact, Objects};
use super::solver::Solver;
use crate::analysis::fold;
use crate::dex::{BinaryOp, Condition, TypeId};
use crate::ir::{Block, Function, Inst, Op, Value};

/// One evaluation of a method.
struct Visit<'v> {
    body: &'v Body<'v>,
    outcome: Box<Outcome>,
    /// By their places in reverse postorder, the blocks for which something has grown.
    pending: FixedBitSet,
    arguments: Vec<FlowFact>,
}

impl Visit<'_> {
    fn set(&mut self, value: Value, fact: FlowFact) {
        if std::mem::replace(&mut self.outcome.facts[value], fact) != fact {
            self.pending.extend(self.body.users.get(value).iter().map(|&it| it as usize));
        }
    }
}

impl Solver<'_, '_, '_> {
    /// `None` once the budget is spent. Facts only grow, so it goes on from the `last` outcome, with
    /// the `stale` blocks.
    pub fn evaluate(
        &mut self,
        body: &Body<'_>,
        last: Option<Box<Outcome>>,
        stale: &[u32],
    ) -> Option<Box<Outcome>> {
        let Body { func, order, .. } = body;
        let mut pending = FixedBitSet::with_capacity(order.len());
        pending.extend(stale.iter().map(|&it| it as usize).chain(last.is_none().then_some(0)));
        let outcome = last.unwrap_or_else(|| {
            Box::new(Outcome {
                facts: func.value_map(FlowFact::Nothing),
                blocks: func.block_map(BlockFlow::default()),
            })
        });
        let mut visit = Visit { body, outcome, pending, arguments: Vec::with_capacity(8) };
        if visit.pending.contains(0) {
            let port = self.enter(self.definitions.method(func.method)?);
            for (index, &parameter) in func.params.iter().enumerate() {
                visit.set(parameter, self.cells.read(port.argument(index), (func.method, 0)));
            }
            visit.outcome.blocks[func.entry].is_entered = true;
        }
        while let Some(place) = visit.pending.minimum() {
            let block = order[place];
            self.budget = self.budget.checked_sub(func[block].insts.len())?;
            visit.pending.remove(place);
            self.visit(&mut visit, block, (func.method, place as u32));
        }
        Some(visit.outcome)
    }

    fn merge(
        &mut self,
        func: &Function,
        block: Block,
        result: Value,
        inputs: &[(Block, Value)],
        outcome: &Outcome,
    ) -> FlowFact {
        let arriving = inputs.iter().filter(|input| outcome.blocks[input.0].edges.contains(&block));
        arriving.fold(outcome.facts[result], |fact, input| {
            self.cells.classes.join(fact, outcome.fact(func, input.1))
        })
    }

    fn visit(&mut self, visit: &mut Visit<'_>, block: Block, reader: Reader) {
        let Body { func, places, .. } = visit.body;
        if !visit.outcome.blocks[block].is_entered {
            return;
        }
        for phi in &func[block].phis {
            visit.set(phi.result, self.merge(func, block, phi.result, &phi.inputs, &visit.outcome));
        }
        let mut reach = BlockFlow { is_entered: true, ..BlockFlow::default() };
        let guarded = func.guarded(block);
        for &inst in &func[block].insts {
            if guarded == Some(inst) {
                reach.edges.extend_from_slice(&func[block].handlers);
            }
            let arguments = &mut visit.arguments;
            visit.body.load_operands(inst, &visit.outcome, arguments);
            let fact = match arguments.contains(&FlowFact::Nothing) {
                true => FlowFact::Nothing,
                false => self.execute(func, inst, reader, arguments),
            };
            if let Some(result) = func[inst].result {
                visit.set(result, self.cells.classes.join(visit.outcome.facts[result], fact));
            }
            if fact == FlowFact::Nothing {
                reach.stop = Some(inst);
                break;
            }
            if func[inst].op.is_terminator() {
                let taken = self.successors(func, inst, &visit.arguments);
                reach.edges.extend(taken.into_iter().map(|index| func[block].succs[index]));
            }
        }
        let blocks = &mut visit.outcome.blocks;
        if blocks[block].edges != reach.edges {
            for &next in &reach.edges {
                let was_entered = std::mem::replace(&mut blocks[next].is_entered, true);
                if !was_entered || !func[next].phis.is_empty() {
                    visit.pending.insert(places[next] as usize);
                }
            }
        }
        blocks[block] = reach;
    }

    /// The result, or [`FlowFact::YES`] for an instruction that has none and can complete.
    fn execute(
        &mut self,
        func: &Function,
        inst: Inst,
        reader: Reader,
        arguments: &mut [FlowFact],
    ) -> FlowFact {
        let (op, method, names) = (func[inst].op, func.method, &self.definitions.program.names);
        if let Some(index) = op.dereferences() {
            arguments[index] = FlowFact::object(arguments[index].objects());
            if arguments[index] == FlowFact::Nothing {
                return FlowFact::Nothing;
            }
        }
        // A null check looks no further than null, and all the program's objects would meet in it.
        if let Some(index) =
            self.null_checks.proves_object(op).filter(|_| op.dereferences().is_none())
            && arguments[index] != FlowFact::NULL
        {
            let stand_in = self.cells.classes.set(&[TypeId::OBJECT]);
            arguments[index] = FlowFact::reference(arguments[index].may_be_null(), stand_in);
        }
        let any = FlowFact::any(func[inst].result.map(|result| func.kind(result)));
        match (op, &mut *arguments) {
            (Op::Copy, &mut [fact]) => fact,
            (Op::Catch(Some(class)), _) if !self.may_have_escaped(class, reader) => {
                FlowFact::Nothing
            }
            (Op::ConstString(_), _) => FlowFact::object(self.cells.classes.set(&[TypeId::STRING])),
            (Op::Catch(_) | Op::ConstClass(_), _) => FlowFact::object(Objects::Escaped),
            (Op::NewInstance(class), _) => {
                if let Some(assigned) = self.assignments.at_new_site(func, inst) {
                    self.allocate(class, &assigned);
                }
                FlowFact::object(self.cells.classes.set(&[class]))
            }
            (Op::NewArray(ty) | Op::FilledNewArray(ty), elements) => {
                elements.iter().for_each(|it| self.cells.classes.escape(it.objects()));
                FlowFact::object(self.cells.classes.set(&[ty]))
            }
            (Op::CheckCast(ty), &mut [fact]) => {
                FlowFact::reference(fact.may_be_null(), self.instances(fact.objects(), ty, reader))
            }
            (Op::InstanceOf(ty), &mut [fact]) => self.test_type(fact, ty, reader),
            (Op::InstanceGet(field) | Op::StaticGet(field), _) => {
                self.touch_field(field);
                self.read_field(field, reader)
            }
            (Op::InstancePut(field) | Op::StaticPut(field), &mut [value, ..]) => {
                self.touch_field(field);
                self.write_field(field, value);
                FlowFact::YES
            }
            (Op::InitClass(field), _) => {
                self.touch_field(field);
                FlowFact::YES
            }
            (Op::Invoke(_, callee), _)
                if func[inst].result.is_none()
                    && callee == self.definitions.program.get_class() =>
            {
                FlowFact::YES
            }
            (Op::Invoke(dispatch, callee), arguments) => {
                self.call(reader, dispatch, callee, arguments)
            }
            (Op::Return, result) => {
                let returns = names.proto(names.method(method).proto).returns;
                let result =
                    result.first().map_or(FlowFact::YES, |it| it.stored_as(names, returns));
                self.give_result(method, result);
                FlowFact::YES
            }
            (Op::Unary(op), &mut [FlowFact::Constant(bits)]) => {
                fold::unary(op, bits).map_or(any, FlowFact::Constant)
            }
            (Op::Compare(comparison), &mut [FlowFact::Constant(a), FlowFact::Constant(b)]) => {
                FlowFact::Constant(fold::compare(comparison, a, b))
            }
            (Op::Binary(op, number), &mut [left, FlowFact::Constant(right)]) => {
                // Counting through all of a small set would take as many rounds.
                let is_bounded =
                    left.bits().is_some() || matches!(op, BinaryOp::And | BinaryOp::Xor);
                let Some(numbers) = left.numbers().filter(|_| is_bounded) else { return any };
                numbers.fold(FlowFact::Nothing, |all, left| {
                    let one = fold::binary(op, number, left, right).map_or(any, FlowFact::Constant);
                    self.cells.classes.join(all, one)
                })
            }
            (Op::If(_) | Op::MonitorEnter | Op::MonitorExit | Op::ArrayLength, _) => any,
            (_, arguments) => {
                arguments.iter().for_each(|it| self.cells.classes.escape(it.objects()));
                any
            }
        }
    }

    /// Those of the objects that may be of the type.
    fn instances(&mut self, objects: Objects, ty: TypeId, reader: Reader) -> Objects {
        if objects == Objects::Escaped {
            return if self.may_have_escaped(ty, reader) { objects } else { Objects::NONE };
        }
        let mut classes = self.cells.classes.copy_members(objects);
        classes.retain(|&mut class| !self.definitions.program.is_never_instance(class, ty));
        self.cells.classes.set(&classes)
    }

    fn test_type(&mut self, fact: FlowFact, ty: TypeId, reader: Reader) -> FlowFact {
        let (objects, program) = (fact.objects(), self.definitions.program);
        if self.instances(objects, ty, reader) == Objects::NONE {
            return FlowFact::Constant(0);
        }
        let mut classes = self.cells.classes.members(objects).iter();
        let always_passes = objects != Objects::Escaped
            && !fact.may_be_null()
            && classes.all(|&class| program.is_always_subtype(class, ty));
        self.cells.classes.join(FlowFact::Constant(1), FlowFact::Constant(always_passes.into()))
    }

    /// The indexes of the successors that a terminator can take.
    fn successors(
        &self,
        func: &Function,
        terminator: Inst,
        arguments: &[FlowFact],
    ) -> SmallVec<[usize; 2]> {
        match (func[terminator].op, arguments) {
            (Op::If(condition), &[left, right]) => {
                let outcomes = self.comparisons(condition, left, right);
                (0..2).filter(|&index| outcomes[index]).collect()
            }
            (Op::Switch(keys), &[subject]) => {
                let case =
                    |it: i64| func.keys[keys].binary_search(&(it as i32)).map_or(0, |it| it + 1);
                match subject.numbers() {
                    Some(numbers) => numbers.map(case).collect(),
                    None => (0..=func.keys[keys].len()).collect(),
                }
            }
            (Op::Goto, _) => smallvec![0],
            _ => SmallVec::new(),
        }
    }

    /// Whether the condition can hold, and whether it can fail.
    fn comparisons(&self, condition: Condition, left: FlowFact, right: FlowFact) -> [bool; 2] {
        if let (Some(left), Some(right)) = (left.numbers(), right.numbers()) {
            let pairs = left.flat_map(|left| right.clone().map(move |right| (left, right)));
            return [true, false].map(|it| pairs.clone().any(|(a, b)| condition.holds(a, b) == it));
        }
        if !matches!(left, FlowFact::Reference { .. }) {
            return [true; 2];
        }
        let may_meet = match (left.objects(), right.objects()) {
            (Objects::NONE, _) | (_, Objects::NONE) => false,
            (Objects::Escaped, _) | (_, Objects::Escaped) => true,
            (left, right) => {
                let right = self.cells.classes.members(right);
                self.cells.classes.members(left).iter().any(|class| right.contains(class))
            }
        };
        let may_be_equal = may_meet || (left.may_be_null() && right.may_be_null());
        let may_differ = (left, right) != (FlowFact::NULL, FlowFact::NULL);
        if condition == Condition::Eq {
            [may_be_equal, may_differ]
        } else {
            [may_differ, may_be_equal]
        }
    }
}
