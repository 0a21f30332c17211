//! One sequence and its places: the helper that they would share, and what that would save.

use std::ops::Range;

use smallvec::SmallVec;

use super::pairs::FEWEST_SITES;
use super::segments::{Literal, Operand, Segment, SegmentInst, Source};
use crate::analysis::size;
use crate::dex::{Dispatch, Names, StringId, TypeId};
use crate::ir::{Kind, Op};
use crate::program::AccessScope;
use crate::transform::helpers::{
    Bits, Input, MAX_FREE_WORDS, Margin, Proposal, Recipe, Site, UNIT,
};

/// All but five of a sequence's holes have to be constants that its places agree on.
const MAX_HOLES: usize = 48;

/// Where a sequence begins. The order is the program's.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Start {
    segment: u32,
    step: u32,
}

pub struct Sequence {
    /// Sorted. They may overlap.
    pub starts: Vec<Start>,
    pub length: usize,
    /// The step whose result the helper returns.
    pub result: Option<usize>,
}

/// The flow of values through a sequence, which all its places have in common.
pub struct Shape {
    /// For each step, where each operand comes from. A parameter is an index of `holes`.
    inputs: Vec<SmallVec<[Input; 3]>>,
    /// The values that come from outside, each by the step and the operand that first use it.
    holes: Vec<(usize, usize)>,
}

/// A helper for a sequence that pays.
pub struct LiftedMethod {
    pub profit: Bits,
    /// Those that do not overlap and that gain, with what each saves.
    pub sites: Vec<(Start, Bits)>,
    recipe: Recipe,
    shape: Shape,
    /// The holes that the recipe's parameters stand for. It binds the others.
    passed: Vec<usize>,
    /// For each of the recipe's steps, the step of the sequence that it is or loads for.
    origins: Vec<usize>,
}

impl Start {
    pub fn new(segment: usize, step: usize) -> Start {
        Start { segment: segment as u32, step: step as u32 }
    }

    pub fn segment(self) -> usize {
        self.segment as usize
    }

    pub fn steps(self, length: usize) -> Range<usize> {
        self.step as usize..self.step as usize + length
    }

    pub fn step(self, segments: &[Segment], offset: usize) -> Option<&SegmentInst> {
        segments[self.segment()].steps.get(self.step as usize + offset)
    }

    fn slice(self, segments: &[Segment], length: usize) -> &[SegmentInst] {
        &segments[self.segment()].steps[self.steps(length)]
    }

    fn operand(self, segments: &[Segment], (step, slot): (usize, usize)) -> &Operand {
        &self.slice(segments, step + 1)[step].operands[slot]
    }

    /// The one step whose result is used afterwards, if any is. `None` if a helper cannot give that.
    pub fn needed_result(self, segments: &[Segment], length: usize) -> Option<Option<usize>> {
        let (steps, end) = (self.slice(segments, length), self.steps(length).end);
        let mut needed = (0..length).filter(|&index| steps[index].last_use >= end);
        match (needed.next(), needed.next()) {
            (None, _) => Some(None),
            (Some(only), None) => steps[only].returns.map(|_| Some(only)),
            _ => None,
        }
    }
}

impl Shape {
    /// `None` if neither this sequence nor a longer one can be a helper.
    pub fn of(segments: &[Segment], start: Start, length: usize) -> Option<Shape> {
        let mut shape = Shape { inputs: Vec::with_capacity(length), holes: Vec::new() };
        for (index, step) in start.slice(segments, length).iter().enumerate() {
            shape.inputs.push(SmallVec::new());
            for (slot, operand) in step.operands.iter().enumerate() {
                let input = match operand.source {
                    Source::Folded(number) => Input::Number(Kind::Int, number.into()),
                    Source::Earlier { back, operand } if back as usize <= index => {
                        let earlier = index - back as usize;
                        operand.map_or(Input::Step(earlier), |it| {
                            shape.inputs[earlier][usize::from(it)]
                        })
                    }
                    _ => {
                        shape.holes.push((index, slot));
                        Input::Param(shape.holes.len() - 1)
                    }
                };
                shape.inputs[index].push(input);
            }
        }
        (shape.holes.len() <= MAX_HOLES).then_some(shape)
    }

    /// What a place puts into each hole, where that is a constant.
    pub fn literals(&self, segments: &[Segment], start: Start) -> SmallVec<[Option<Literal>; 4]> {
        self.holes.iter().map(|&hole| literal(start.operand(segments, hole))).collect()
    }

    /// Whether something can throw, and each new object is both allocated and constructed here.
    fn is_whole(&self, names: &Names<'_>, steps: &[SegmentInst]) -> bool {
        let mut unconstructed = 0;
        for (step, inputs) in steps.iter().zip(&self.inputs) {
            match step.op {
                Op::NewInstance(_) => unconstructed += 1,
                Op::Invoke(Dispatch::Direct, callee)
                    if names.method(callee).name == StringId::INIT =>
                {
                    let Input::Step(_) = inputs[0] else { return false };
                    unconstructed -= 1;
                }
                _ => {}
            }
        }
        unconstructed == 0 && steps.iter().any(|step| step.op.can_throw())
    }

    /// The type that suits all uses of a hole: the one that is not `Object`.
    fn hole_type(&self, steps: &[SegmentInst], hole: usize) -> Option<TypeId> {
        let operands =
            steps.iter().flat_map(|step| &step.operands).zip(self.inputs.iter().flatten());
        let uses = operands.filter(|it| *it.1 == Input::Param(hole));
        let mut types = uses.map(|it| it.0.ty).filter(|&ty| ty != TypeId::OBJECT);
        let first = types.next().unwrap_or(TypeId::OBJECT);
        types.all(|ty| ty == first).then_some(first)
    }
}

fn literal(operand: &Operand) -> Option<Literal> {
    match operand.source {
        Source::Literal { literal, .. } => Some(literal),
        _ => None,
    }
}

impl Sequence {
    /// `None` if no helper can serve these places, or none pays.
    pub fn lifted(
        &self,
        names: &Names<'_>,
        margin: Margin,
        segments: &[Segment],
    ) -> Option<LiftedMethod> {
        let starts = Some(self.disjoint_starts()).filter(|it| it.len() >= FEWEST_SITES)?;
        let steps = starts[0].slice(segments, self.length);
        let shape =
            Shape::of(segments, starts[0], self.length).filter(|it| it.is_whole(names, steps))?;
        let mut bound = shape.literals(segments, starts[0]);
        for (agreed, &hole) in bound.iter_mut().zip(&shape.holes).filter(|it| it.0.is_some()) {
            agreed.take_if(|it| {
                starts.iter().any(|start| literal(start.operand(segments, hole)) != Some(*it))
            });
        }

        let saving = |&start: &Start| (start, self.saving(segments, &shape, &bound, start));
        let sites: Vec<_> = starts.iter().map(saving).filter(|it| it.1 > 0).collect();
        let saved: Bits = sites.iter().map(|it| it.1).sum();
        if !margin.pays(saved, Recipe::default().estimate(names)) {
            return None;
        }
        let passed = (0..bound.len()).filter(|&hole| bound[hole].is_none());
        let mut passed = passed
            .map(|hole| Some((shape.hole_type(steps, hole)?, hole)))
            .collect::<Option<Vec<_>>>()?;
        // In one order of types, more helpers have a prototype in common.
        passed.sort_unstable();
        let (params, passed): (Vec<TypeId>, Vec<usize>) = passed.into_iter().unzip();
        let words: u16 =
            params.iter().filter_map(|&ty| names.storage(ty)).map(|it| it.width().words()).sum();
        if usize::from(words) > MAX_FREE_WORDS {
            return None;
        }
        let recipe = Recipe { params, ..Recipe::default() };
        let mut lifted =
            LiftedMethod { profit: 0, sites, recipe, shape, passed, origins: Vec::new() };
        self.write_recipe(segments, &bound, &mut lifted)?;
        let cost = lifted.recipe.estimate(names);
        lifted.profit = saved - cost;
        margin.pays(saved, cost).then_some(lifted)
    }

    fn disjoint_starts(&self) -> Vec<Start> {
        let mut starts = self.starts.clone();
        starts.dedup_by(|next, kept| {
            next.segment == kept.segment && (next.step as usize) < kept.steps(self.length).end
        });
        starts
    }

    fn saving(
        &self,
        segments: &[Segment],
        shape: &Shape,
        bound: &[Option<Literal>],
        start: Start,
    ) -> Bits {
        let steps = start.slice(segments, self.length);
        let bound = shape.holes.iter().zip(bound).filter(|it| it.1.is_some());
        let loads = bound.map(|(&hole, _)| match start.operand(segments, hole).source {
            Source::Literal { bits, .. } => Bits::from(bits),
            _ => 0,
        });
        let has_result = self.result_at(segments, start).is_some();
        let call = Bits::from(size::CALL_UNITS + u32::from(has_result)) * UNIT;
        steps.iter().map(|step| step.bits).chain(loads).sum::<Bits>() - call
    }

    /// The step whose result a place uses afterwards.
    fn result_at<'s>(&self, segments: &'s [Segment], start: Start) -> Option<&'s SegmentInst> {
        start.step(segments, self.result?).filter(|it| it.last_use >= start.steps(self.length).end)
    }

    fn write_recipe(
        &self,
        segments: &[Segment],
        bound: &[Option<Literal>],
        lifted: &mut LiftedMethod,
    ) -> Option<()> {
        let LiftedMethod { sites, recipe, shape, passed, origins, .. } = lifted;
        let returned = sites.iter().find_map(|site| self.result_at(segments, site.0));
        let mut results = Vec::with_capacity(self.length);
        for (index, step) in sites.first()?.0.slice(segments, self.length).iter().enumerate() {
            let input = |&input: &Input| match input {
                Input::Step(earlier) => Some(results[earlier]),
                Input::Number(..) => Some(input),
                Input::Param(hole) => Some(match bound[hole] {
                    None => Input::Param(passed.iter().position(|&it| it == hole)?),
                    Some(Literal::Number(kind, bits)) => Input::Number(kind, bits),
                    Some(Literal::String(it)) => {
                        recipe.push(Op::ConstString(it), &[], Some(Kind::Ref))
                    }
                    Some(Literal::Class(it)) => {
                        recipe.push(Op::ConstClass(it), &[], Some(Kind::Ref))
                    }
                }),
            };
            let inputs: Vec<Input> =
                shape.inputs[index].iter().map(input).collect::<Option<_>>()?;
            let returned = returned.filter(|_| self.result == Some(index));
            let is_used = returned.is_some()
                || shape.inputs.iter().flatten().any(|&it| it == Input::Step(index));
            let is_optional = matches!(step.op, Op::Invoke(..));
            let gives =
                returned.unwrap_or(step).result.filter(|_| is_used || !is_optional).map(|it| it.1);
            if let Some(returned) = returned {
                recipe.result = Some((recipe.steps.len(), returned.returns?.0));
            }
            results.push(recipe.push(step.op, &inputs, gives));
            origins.resize(recipe.steps.len(), index);
        }
        Some(())
    }

    pub fn propose(&self, segments: &[Segment], lifted: LiftedMethod) -> Proposal {
        let steps = lifted.sites[0].0.slice(segments, self.length);
        let returned =
            lifted.sites.iter().find_map(|site| self.result_at(segments, site.0)?.returns);
        let reaches = steps.iter().map(|step| step.reach).chain(returned.map(|it| it.1));
        Proposal {
            reach: reaches.fold(AccessScope::ANYWHERE, AccessScope::meet),
            sites: lifted.sites.iter().map(|&site| self.site(segments, &lifted, site)).collect(),
            recipe: lifted.recipe,
        }
    }

    fn site(
        &self,
        segments: &[Segment],
        lifted: &LiftedMethod,
        (start, saving): (Start, Bits),
    ) -> Site {
        let steps = start.slice(segments, self.length);
        let operand = |hole: usize| start.operand(segments, lifted.shape.holes[hole]);
        let last =
            steps.iter().rfind(|step| step.op.can_throw()).expect("a whole sequence can throw");
        let loads = (0..lifted.shape.holes.len()).filter_map(|hole| match operand(hole).source {
            Source::Literal { load, .. } => load,
            _ => None,
        });
        let any_line = steps.iter().find(|step| step.is_traceable).unwrap_or(last).line;
        let line = |&origin: &usize| {
            if steps[origin].is_traceable { steps[origin].line } else { any_line }
        };
        Site {
            method: segments[start.segment()].method,
            call: last.inst,
            args: lifted.passed.iter().map(|&hole| operand(hole).value).collect(),
            result: self.result_at(segments, start).and_then(|step| step.result).map(|it| it.0),
            replaced: steps.iter().map(|step| step.inst).filter(|&it| it != last.inst).collect(),
            spare: loads.collect(),
            lines: lifted.origins.iter().map(line).collect(),
            saving,
        }
    }
}
