//! Places the loads that phis, casts and copies need for inputs outside their webs.
//!
//! ```text
//!     if-eqz v0, :no              const/4 v1, 0
//!     const/4 v1, 1               if-eqz v0, :end
//!     goto :end             =>    const/4 v1, 1
//! :no const/4 v1, 0           :end
//! :end
//! ```
//!
//! A load belongs on its edge, but is better off earlier: one load can serve several edges, and an
//! edge without loads needs no block and no `goto`. This runs before webs have registers, so that
//! the web keeps its register from the load on.

use smallvec::SmallVec;

use super::regions::{Point, Region, Regions, common_step, during, latest_load, step_of, straight};
use super::webs::{Span, WebId, Webs, edge_points};
use crate::codegen::select::{Selected, Shape};
use crate::dex::LOW;
use crate::ir::{Op, Value};

/// The most blocks that all searches for earlier places may visit.
const MAX_EFFORT: usize = 5_000_000;

/// A load of `source` into the register of `web`.
pub struct PhiMove {
    pub source: Value,
    pub web: WebId,
    /// The step ahead of which it is made.
    pub step: usize,
    pub needs: SmallVec<[Point; 2]>,
    pub region: Region,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Edge {
    web: WebId,
    source: Value,
    /// The last point at which the web holds the source.
    need: Point,
}

pub fn place(code: &Selected, regions: &mut Regions, webs: &mut Webs) -> Vec<PhiMove> {
    let edge = |result, source, need| {
        let web = webs.of(result).filter(|&web| webs.of(source) != Some(web))?;
        Some(Edge { web, source, need })
    };
    let mut edges = Vec::new();
    for &block in code.cfg.order() {
        for phi in &code.func[block].phis {
            edges.extend(phi.inputs.iter().filter_map(|&(pred, source)| {
                edge(phi.result, source, edge_points(code, pred, block).end - 1)
            }));
        }
    }
    // Two phis in one web have the same input on an edge that they share.
    edges.sort_unstable_by_key(|edge| (edge.web, edge.need));
    edges.dedup_by_key(|edge| (edge.web, step_of(edge.need)));
    edges.sort_unstable();

    let in_place = code.steps.iter().enumerate().filter(|(_, step)| step.shape == Shape::InPlace);
    let operands =
        in_place.filter_map(|(index, step)| edge(step.def?, step.uses[0], during(index)));
    let mut phi_moves: Vec<PhiMove> = operands.map(PhiMove::on_edge).collect();

    let budget = regions.effort + MAX_EFFORT;
    let mut groups: Vec<&[Edge]> =
        edges.chunk_by(|a, b| (a.web, a.source) == (b.web, b.source)).collect();
    // The largest group is taken first, from the end.
    groups.sort_by_key(|group| group.len());
    while let Some(group) = groups.pop() {
        match (hoist(code, regions, webs, group, budget), group) {
            (Some(phi_move), _) => phi_moves.push(phi_move),
            (None, &[edge]) => phi_moves.push(PhiMove::on_edge(edge)),
            (None, _) => groups.extend(group.chunks(group.len().div_ceil(2))),
        }
    }
    phi_moves.iter().for_each(|phi_move| webs.weigh_load(code, phi_move.web, phi_move.source));
    phi_moves
}

impl PhiMove {
    fn on_edge(Edge { web, source, need }: Edge) -> PhiMove {
        let step = step_of(need);
        let (needs, region) = (SmallVec::from_slice(&[need]), straight(during(step), need));
        PhiMove { source, web, step, needs, region }
    }
}

/// One load for all edges of a group, earlier than on the edge, if the web is free on the way.
fn hoist(
    code: &Selected,
    regions: &mut Regions,
    webs: &mut Webs,
    group: &[Edge],
    budget: usize,
) -> Option<PhiMove> {
    let Edge { web, source, need } = group[0];
    if regions.effort > budget || webs.of(source).is_some_and(|it| webs[it].must_stay_put) {
        return None;
    }
    let is_constant = code.func.bits(source).is_some();
    let step = match group {
        [_] => branch_above(code, step_of(need), is_constant)?,
        _ => group
            .iter()
            .fold(step_of(need), |step, it| common_step(code, step, step_of(it.need), is_constant)),
    };
    let needs: SmallVec<[Point; 2]> = group.iter().map(|edge| edge.need).collect();
    let region = regions.find(during(step), needs.iter().copied());
    let holds = webs.tag(source);
    let spans: Vec<Span> =
        region.iter().map(|it| Span { start: it.start, end: it.end, holds }).collect();
    let is_own_edge =
        |old: &Span, _: &Span| needs.binary_search(&(old.end - 1)).is_ok() && old.holds == holds;

    // Sharing a load can wait for a free register where they are scarce. A handler's cannot: it
    // would be made again before each instruction.
    let feeds_handler = !code.func[code.steps[step_of(need)].block].handlers.is_empty();
    let is_affordable =
        group.len() == 1 || feeds_handler || region.iter().all(|it| webs.pressure(it) < LOW.into());
    if !is_affordable || !webs[web].admits(spans.iter(), is_own_edge) {
        return None;
    }
    spans.into_iter().for_each(|span| webs.web_mut(web).paint(span));
    Some(PhiMove { source, web, step, needs, region })
}

/// If the step is alone in a block that a branch leads to, the place for a load above that branch.
fn branch_above(code: &Selected, step: usize, for_constant: bool) -> Option<usize> {
    let block = code.steps[step].block;
    let &[pred] = code.cfg.preds(block) else { return None };
    let is_empty = code.span(block).len() == 1 && code.op(step) == Op::Goto;
    (is_empty && code.func[pred].succs.len() > 1).then(|| latest_load(code, pred, for_constant))
}
