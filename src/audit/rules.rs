//! What would go from the output if one keep rule were deleted.
//!
//! What is reachable only through a rule is found in the input, where each pin still has its
//! condition. It is weighed in the output, so that bytes which the passes have saved do not count.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::sizes::FileWeight;
use crate::analysis::reachability::{Derivation, Liveness, RuleSet};
use crate::dex::{self, Class, Owner, Part};
use crate::emit::mappings::Sources;
use crate::program::{Definitions, Item, Program};
use crate::report::RuleCost;
use crate::rules::{Place, Rules};
use crate::transform::Plan;

const LISTED_CLASSES: usize = 5;

pub struct RuleAudit<'r> {
    rules: &'r Rules,
    /// Empty if the run removes nothing.
    derivation: Derivation,
    /// How many classes and members of the input each rule matches.
    matches: FxHashMap<Place, usize>,
    bytes: FxHashMap<Place, u64>,
}

impl Owner for RuleSet {
    fn share(&mut self, other: &RuleSet) {
        self.retain(|rule| other.contains(rule));
    }
}

impl<'r> RuleAudit<'r> {
    /// `None` in an open world.
    pub fn new(program: &Program<'_>, plan: &Plan, rules: &'r Rules) -> Option<RuleAudit<'r>> {
        let world = program.world()?;
        let pins = program.pins().filter_map(|(item, pin)| Some((item, pin.why.rule()?)));
        let mut matches = FxHashMap::default();
        for (_, place) in pins.collect::<FxHashSet<_>>() {
            *matches.entry(place).or_default() += 1;
        }
        let removes = plan.runs("remove-unreachable") && program.may_shrink();
        let derivation = removes.then(|| Derivation::new(&Definitions::new(program), world));
        let (derivation, bytes) = (derivation.unwrap_or_default(), FxHashMap::default());
        Some(RuleAudit { rules, derivation, matches, bytes })
    }

    pub fn weigh(mut self, program: &Program<'_>) -> Self {
        let weigh = |(file, classes): (_, &[Class<'_>])| {
            let mut sums = FxHashMap::<Place, u64>::default();
            let owner = |position: usize, part| {
                let of_class = || self.needs(program, Part::Class(classes[position].ty));
                self.needs(program, part).or_else(of_class).cloned().unwrap_or_default()
            };
            dex::weigh(&program.names, file, classes, owner, |rules: &RuleSet, _, bytes| {
                rules.iter().for_each(|&rule| *sums.entry(rule).or_default() += bytes as u64);
            });
            sums
        };
        let files: Vec<_> = program
            .files
            .par_iter()
            .zip(program.classes_by_file())
            .with_max_len(1)
            .map(weigh)
            .collect();
        for (rule, bytes) in files.into_iter().flatten() {
            *self.bytes.entry(rule).or_default() += bytes;
        }
        self
    }

    /// The costliest comes first.
    pub fn report(&self, sources: Sources<'_>, weights: &[FileWeight]) -> Vec<RuleCost> {
        let program = sources.program;
        let needs = |part| self.needs(program, part).into_iter().flatten().copied();
        let (mut classes, mut methods) = (BTreeMap::<_, Vec<_>>::new(), BTreeMap::new());
        for &(class, bytes) in weights.iter().flat_map(|file| &file.classes) {
            for rule in needs(Part::Class(class)) {
                classes.entry(rule).or_default().push((Reverse(bytes), class));
            }
        }
        let all = program.methods();
        for rule in all.flat_map(|method| needs(Part::Method(method.id))) {
            *methods.entry(rule).or_default() += 1;
        }
        // Rules that start on one line are one to whoever deletes it.
        let costs = self.rules.keeps.chunk_by(|a, b| a.place == b.place).map(|keeps| {
            let place = keeps[0].place;
            let mut classes = classes.remove(&place).unwrap_or_default();
            classes.sort_unstable();
            let largest = classes.iter().take(LISTED_CLASSES);
            RuleCost {
                file: self.rules.files[place.file as usize].display().to_string(),
                line: place.line,
                origin: keeps[0].origin.clone(),
                text: keeps.iter().map(|keep| &*keep.text).collect::<Vec<_>>().join(" "),
                matches: self.matches.get(&place).copied().unwrap_or(0),
                bytes: self.bytes.get(&place).copied().unwrap_or(0),
                classes: classes.len(),
                methods: methods.get(&place).copied().unwrap_or(0),
                largest_classes: largest.map(|&(_, class)| sources.class_name(class)).collect(),
            }
        });
        let mut costs: Vec<_> = costs.collect();
        costs.sort_by_key(|cost| Reverse((cost.bytes, cost.matches)));
        costs
    }

    /// `None` for what Dexhone has made.
    fn needs(&self, program: &Program<'_>, part: Part) -> Option<&RuleSet> {
        let present = |item| self.derivation.needs(Liveness::Present(item));
        match part {
            Part::Class(id) => present(Item::Class(program.input_class(id)?)),
            Part::Field(id) => present(Item::Field(program.input_field(id)?)),
            Part::Method(id) => present(Item::Method(program.input_method(id)?)),
            Part::Code(id) | Part::Debug(id) => {
                let input = program.input_method(id)?;
                self.derivation
                    .needs(Liveness::Runs(input))
                    .or_else(|| present(Item::Method(input)))
            }
        }
    }
}
