//! What each keep rule costs: the bytes that only it keeps, those that it shares, and those that it pins.
//!
//! What is reachable through a rule is found in the input, where each pin still has its condition.
//! It is weighed in the output, so that bytes which the passes have saved do not count.

use std::cmp::Reverse;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::rule_origin;
use super::sizes::ItemBytes;
use crate::analysis::reachability::{Derivation, Liveness, RuleSet, is_guess};
use crate::dex::{self, Class, Owner, Part, TypeId};
use crate::emit::mappings::Sources;
use crate::program::{Definitions, Item, KeepFlags, Program};
use crate::report::{RuleCost, RuleSource};
use crate::rules::{Place, Rules};
use crate::transform::Plan;

const LISTED_CLASSES: usize = 5;

pub struct RuleAudit {
    costs: FxHashMap<Place, RuleCost>,
    /// Of the derivation, which is large: the rules that the presence of an item needs, and those that
    /// its code does. Empty if the run removes nothing.
    needs: FxHashMap<Liveness, RuleSet>,
    /// What each rule would keep by itself, and others keep too.
    shared: FxHashMap<Place, Vec<Item>>,
    /// The classes and members of the input that each rule matches, and whether it is sure to keep
    /// their names or signatures.
    matches: FxHashMap<Place, FxHashMap<Item, bool>>,
}

impl Owner for RuleSet {
    fn share(&mut self, other: &RuleSet) {
        self.retain(|rule| other.contains(rule));
    }
}

impl RuleAudit {
    /// `None` in an open world.
    pub fn new(program: &Program<'_>, plan: &Plan, rules: &Rules) -> Option<RuleAudit> {
        let world = program.world()?;
        let mut matches = FxHashMap::<_, FxHashMap<_, _>>::default();
        for (item, pin) in program.pins() {
            if let Some(rule) = pin.why.rule() {
                let is_pinned = pin.flags.intersects(KeepFlags::NAME | KeepFlags::SHAPE);
                *matches.entry(rule).or_default().entry(item).or_default() |=
                    is_pinned && !is_guess(program, item, &pin);
            }
        }
        let removes = plan.runs("remove-unreachable") && program.may_shrink();
        let derivation = removes.then(|| Derivation::new(&Definitions::new(program), world));
        let (derivation, costs) = (derivation.unwrap_or_default(), blank_costs(rules));
        let shared_by = |(rule, kept): (Place, Vec<Liveness>)| {
            let is_shared =
                |&fact: &_| !derivation.needs(fact).is_some_and(|it| it.contains(&rule));
            (rule, kept.into_iter().filter(is_shared).filter_map(item_of).collect())
        };
        let kept = derivation.kept_by_each(|rule| costs[&rule].source >= RuleSource::Build);
        let shared = kept.into_iter().map(shared_by).collect();
        let needs = derivation.into_needs();
        let needs = needs.filter(|it| matches!(it.0, Liveness::Present(_) | Liveness::Runs(_)));
        Some(RuleAudit { costs, needs: needs.collect(), shared, matches })
    }

    /// The app's own rules come first, and of each source's rules the one that keeps or pins most.
    pub fn report(mut self, sources: Sources<'_>, output: &[ItemBytes]) -> Vec<RuleCost> {
        let program = sources.program;
        let mut sizes = ItemBytes::default();
        for (&item, &bytes) in output.iter().flatten() {
            program
                .input_item(item)
                .into_iter()
                .for_each(|it| *sizes.entry(it).or_default() += bytes);
        }
        let (mut costs, alone) = (std::mem::take(&mut self.costs), self.weigh_alone(program));
        let mut classes = FxHashMap::<Place, Vec<TypeId>>::default();
        for class in &program.classes {
            for rule in self.needs(program, Part::Class(class.ty)).into_iter().flatten() {
                classes.entry(*rule).or_default().extend(program.input_class(class.ty));
            }
        }
        let methods = program.methods().filter_map(|it| self.needs(program, Part::Method(it.id)));
        for rule in methods.flatten() {
            costs.entry(*rule).and_modify(|cost| cost.methods += 1);
        }

        let size = |item: Item| sizes.get(&item).copied().unwrap_or(0);
        let mut class_sizes = FxHashMap::<TypeId, u64>::default();
        for (item, bytes) in &sizes {
            *class_sizes.entry(item.class(&program.names)).or_default() += bytes;
        }
        for (rule, cost) in &mut costs {
            let matches = self.matches.get(rule).into_iter().flatten();
            cost.matches = matches.clone().count();
            cost.pinned_bytes = matches.filter(|it| *it.1).map(|it| size(*it.0)).sum();
            cost.bytes = alone.get(rule).copied().unwrap_or(0);
            cost.shared_bytes =
                self.shared.get(rule).into_iter().flatten().copied().map(size).sum();

            let mut classes = classes.remove(rule).unwrap_or_default();
            classes.sort_unstable_by_key(|&class| (Reverse(class_sizes.get(&class)), class));
            cost.classes = classes.len();
            cost.largest_classes = classes
                .iter()
                .take(LISTED_CLASSES)
                .map(|&it| sources.source_type(it).into())
                .collect();
        }
        let mut costs = Vec::from_iter(costs);
        costs.sort_unstable_by_key(|(place, it)| {
            let weight = (it.bytes + it.shared_bytes).max(it.pinned_bytes);
            (it.source, Reverse((weight, it.bytes, it.matches)), *place)
        });
        costs.into_iter().map(|(_, cost)| cost).collect()
    }

    /// An id or a string counts for a rule only if all of its users need that rule.
    fn weigh_alone(&self, program: &Program<'_>) -> FxHashMap<Place, u64> {
        let weigh = |(file, classes): (_, &[Class<'_>])| {
            let owner = |position: usize, part| {
                let of_class = || self.needs(program, Part::Class(classes[position].ty));
                self.needs(program, part).or_else(of_class).cloned().unwrap_or_default()
            };
            let charge = |sums: &mut FxHashMap<Place, u64>, rules: &RuleSet, _, bytes| {
                rules.iter().for_each(|&rule| *sums.entry(rule).or_default() += bytes as u64);
            };
            dex::weigh(&program.names, file, classes, owner, charge)
        };
        let files = program.files.par_iter().zip(program.classes_by_file()).with_max_len(1);
        let mut total = FxHashMap::default();
        for (rule, bytes) in files.flat_map_iter(weigh).collect::<Vec<_>>().into_iter().flatten() {
            *total.entry(rule).or_default() += bytes;
        }
        total
    }

    /// `None` for what Dexhone has made.
    fn needs(&self, program: &Program<'_>, part: Part) -> Option<&RuleSet> {
        let present = |item| self.needs.get(&Liveness::Present(item));
        match part {
            Part::Class(id) => present(Item::Class(program.input_class(id)?)),
            Part::Field(id) => present(Item::Field(program.input_field(id)?)),
            Part::Method(id) => present(Item::Method(program.input_method(id)?)),
            Part::Code(id) | Part::Debug(id) => {
                let input = program.input_method(id)?;
                self.needs.get(&Liveness::Runs(input)).or_else(|| present(Item::Method(input)))
            }
        }
    }
}

/// Rules that start on one line are one to whoever deletes it.
fn blank_costs(rules: &Rules) -> FxHashMap<Place, RuleCost> {
    let costs = rules.keeps.chunk_by(|a, b| a.place == b.place).map(|keeps| {
        let (place, (source, library)) = (keeps[0].place, rule_origin::of(rules, &keeps[0]));
        let cost = RuleCost {
            file: rules.files[place.file as usize].display().to_string(),
            line: place.line,
            origin: keeps[0].origin.clone(),
            source,
            library,
            text: keeps.iter().map(|keep| &*keep.text).collect::<Vec<_>>().join(" "),
            ..RuleCost::default()
        };
        (place, cost)
    });
    costs.collect()
}

/// The item whose bytes are in the dex because of the fact. Most of a method is its code.
fn item_of(fact: Liveness) -> Option<Item> {
    match fact {
        Liveness::Runs(method) => Some(Item::Method(method)),
        Liveness::Present(item @ (Item::Class(_) | Item::Field(_))) => Some(item),
        _ => None,
    }
}
