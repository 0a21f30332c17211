//! Where paths meet.
//!
//! The live values and the phis of a block each name an object on each edge, or do not. Starting
//! from those, the objects of all edges are paired up, and then what they hold. A *group* is one
//! object from each edge, and becomes one object of the block. No object may be in two groups, since
//! the block could then not tell whether they are the same. Whatever finds no group is materialized
//! on its edge, and the pairing starts again. What no live value leads to has come to its end.

use smallvec::SmallVec;

use super::flow::{Analysis, Flow, Obstacle, ObstacleKind};
use super::rewrite::{Operand, SlotPhi};
use super::state::{Content, Name, Object, State};
use crate::ir::{Block, Value};
use crate::transform::Decline;

type Edge = (Block, State);
type Group = SmallVec<[Name; 2]>;
/// For each edge, the virtual object in some place, if there is one.
type Row = SmallVec<[Option<Name>; 2]>;

#[derive(Default)]
struct Pairing {
    groups: Vec<Group>,
    /// The values that name each group.
    aliases: Vec<(Value, usize)>,
}

impl Flow<'_, '_, '_, '_> {
    pub fn merge(&mut self, block: Block, edges: &mut [Edge]) -> State {
        self.merge_facts(block, edges);
        if edges.iter().all(|edge| edge.1.objects.is_empty()) {
            return State::default();
        }
        if let [(_, state)] = edges
            && self.passes_whole(block, state)
        {
            return std::mem::take(state);
        }
        let pairing = loop {
            match self.pair_up(block, edges) {
                Ok(pairing) => break pairing,
                Err(row) => self.give_up(block, edges, &row),
            }
        };
        self.note_ends(block, edges, &pairing);
        let Analysis { func, cfg, .. } = *self.analysis;
        let name = |(index, group): (usize, &Group)| {
            // An object of this block or a later one is from an earlier turn of a loop.
            let is_one = group.iter().all(|&it| it == group[0]);
            let is_kept = is_one && cfg.index(group[0].block) < cfg.index(block);
            if is_kept {
                group[0]
            } else {
                Name { block, number: self.analysis.sites.len() + index }
            }
        };
        let names: Vec<Name> = pairing.groups.iter().enumerate().map(name).collect();
        let objects =
            (0..names.len()).map(|it| self.merge_group(block, edges, &pairing, &names, it));
        let objects = objects.collect();
        let aliases = pairing.aliases.iter().map(|&(value, group)| (value, names[group])).collect();
        let state = State { objects, aliases };
        let phis = func[block].phis.iter().map(|phi| phi.result);
        self.outcome.rewrite.removed_phis.extend(phis.filter(|&it| state.name_of(it).is_some()));
        state
    }

    /// Whether the block has one edge and no phi, and can still name all that comes along it.
    fn passes_whole(&self, block: Block, state: &State) -> bool {
        let Analysis { func, cfg, ref live, .. } = *self.analysis;
        let is_named = |object: &Object| state.aliases.iter().any(|alias| alias.1 == object.name);
        cfg.preds(block).len() == 1
            && func[block].phis.is_empty()
            && state.aliases.iter().all(|alias| live[block].contains(&alias.0))
            && state.objects.iter().all(is_named)
    }

    /// Notes the phis that have one constant or one class. A branch on one often follows a call
    /// that has been inlined.
    fn merge_facts(&mut self, block: Block, edges: &[Edge]) {
        let Analysis { func, cfg, .. } = *self.analysis;
        for phi in func[block].phis.iter().filter(|_| !cfg.is_loop_header(block)) {
            let inputs = edges.iter().map(|edge| self.bits(phi.input(edge.0)));
            if let Some(Some(bits)) = inputs.reduce(|a, b| a.filter(|_| a == b)) {
                self.constants.insert(phi.result, bits);
            }
            let inputs = edges.iter().map(|edge| self.classes.get(&phi.input(edge.0)).copied());
            if let Some(Some(class)) = inputs.reduce(|a, b| a.filter(|_| a == b)) {
                self.classes.insert(phi.result, class);
            }
        }
    }

    /// The error is a row that cannot be a group.
    fn pair_up(&self, block: Block, edges: &[Edge]) -> Result<Pairing, Row> {
        let mut pairing = Pairing::default();
        let live = self.analysis.live[block].iter().map(|&value| (value, None));
        let phis = self.analysis.func[block].phis.iter().map(|phi| (phi.result, Some(phi)));
        for (value, phi) in live.chain(phis) {
            let input = |pred| phi.map_or(value, |phi| phi.input(pred));
            let row = edges.iter().map(|(pred, state)| state.name_of(input(*pred))).collect();
            let group = self.join(&mut pairing.groups, edges, row)?;
            pairing.aliases.extend(group.map(|group| (value, group)));
        }
        let mut next = 0;
        while let Some(group) = pairing.groups.get(next).cloned() {
            next += 1;
            for slot in 0..edges[0].1.object(group[0]).contents.len() {
                let row = members(edges, &group).map(|it| it.contents[slot].name()).collect();
                self.join(&mut pairing.groups, edges, row)?;
            }
        }
        Ok(pairing)
    }

    /// The row's group, which may be new. `None` if it has no virtual object.
    fn join(
        &self,
        groups: &mut Vec<Group>,
        edges: &[Edge],
        row: Row,
    ) -> Result<Option<usize>, Row> {
        if row.iter().all(Option::is_none) {
            return Ok(None);
        }
        let Some(group) = row.iter().copied().collect::<Option<Group>>() else { return Err(row) };
        let overlaps = |other: &Group| other.iter().zip(&group).any(|(a, b)| a == b);
        if let Some(index) = groups.iter().position(overlaps) {
            return if groups[index] == group { Ok(Some(index)) } else { Err(row) };
        }
        let form = |it: &Object| (self.analysis.sites[it.site].shape(), it.maker.is_some());
        let first = form(edges[0].1.object(group[0]));
        if members(edges, &group).any(|object| form(object) != first) {
            return Err(row);
        }
        groups.push(group);
        Ok(Some(groups.len() - 1))
    }

    /// Materializes the objects of a row on their edges.
    fn give_up(&mut self, block: Block, edges: &mut [Edge], row: &Row) {
        let (mut sites, mut real) = (SmallVec::new(), SmallVec::new());
        for ((pred, state), name) in edges.iter_mut().zip(row) {
            let Some(name) = *name else {
                real.push(*pred);
                continue;
            };
            sites.extend(self.sites_behind(state, name));
            if self.analysis.func.is_landing(block) {
                // An edge to a handler has no room for code.
                self.outcome.fates.of(state.object(name).site).anchor =
                    Some(Decline::DifferentHandlers);
            }
            let steps = self.materialize(state, name, None);
            self.outcome.rewrite.on_edges.entry((*pred, block)).or_default().extend(steps);
        }
        // Objects of different classes are parted in the same way, one edge at a time.
        if real.is_empty() {
            real.push(edges[0].0);
        }
        self.outcome.obstacles.push(Obstacle { kind: ObstacleKind::Merge(block, real), sites });
    }

    fn note_ends(&mut self, block: Block, edges: &[Edge], pairing: &Pairing) {
        let is_common = &self.analysis.is_common;
        for (index, (pred, state)) in edges.iter().enumerate() {
            for object in state.objects.iter().filter(|_| is_common[*pred] && is_common[block]) {
                let lives_on = pairing.groups.iter().any(|group| group[index] == object.name);
                self.outcome.fates.of(object.site).is_spared |= !lives_on;
            }
        }
    }

    fn merge_group(
        &mut self,
        block: Block,
        edges: &[Edge],
        pairing: &Pairing,
        names: &[Name],
        index: usize,
    ) -> Object {
        let (group, name) = (&pairing.groups[index], names[index]);
        let mut merged = Object { name, ..edges[0].1.object(group[0]).clone() };
        members(edges, group).for_each(|it| self.outcome.fates.unite(merged.site, it.site));
        for (slot, content) in merged.contents.iter_mut().enumerate() {
            if let Content::Virtual(held) = content {
                let group = pairing.groups.iter().position(|group| group[0] == *held);
                *held = names[group.expect("what a group holds is a group")];
                continue;
            }
            if members(edges, group).any(|object| object.contents[slot] != *content) {
                *content = Content::Varying;
            }
            if group.iter().any(|&member| member != name) {
                let kind = self.kind(&self.analysis.sites[merged.site], slot);
                let inputs = edges.iter().zip(group);
                let inputs =
                    inputs.map(|(edge, &it)| (edge.0, Operand::Slot(it, slot, kind))).collect();
                let result = Operand::Slot(name, slot, kind);
                self.outcome.rewrite.new_phis.push(SlotPhi { block, result, inputs });
            }
        }
        merged
    }
}

fn members<'e>(edges: &'e [Edge], group: &'e Group) -> impl Iterator<Item = &'e Object> {
    edges.iter().zip(group).map(|(edge, &name)| edge.1.object(name))
}
