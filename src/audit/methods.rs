//! The methods that have lost allocations, and those that have kept their code.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::dex::{MethodId, TypeId};
use crate::emit::mappings::Sources;
use crate::pipeline::observer::{Turn, describe};
use crate::program::Program;
use crate::report::{Allocations, Reason, Report};
use crate::transform::Failure;

/// Most methods of an app may be left alone for one reason.
const LISTED_METHODS: usize = 100;

/// By the names of the input.
#[derive(Default)]
pub struct Notes {
    failures: FxHashMap<MethodId, String>,
    /// Each with its file.
    allocations: FxHashMap<MethodId, (usize, Vec<TypeId>)>,
}

impl Notes {
    pub fn add_failure(&mut self, program: &Program<'_>, method: MethodId, failure: &Failure) {
        if let Some(input) = program.input_method(method) {
            self.failures.entry(input).or_insert_with(|| describe(program, method, failure));
        }
    }

    pub fn add_allocations(
        &mut self,
        program: &Program<'_>,
        method: MethodId,
        file: usize,
        turns: &[Turn],
    ) {
        for &class in turns.iter().flat_map(|turn| &turn.stats.allocations) {
            let Some(input) = program.input_method(method) else { return };
            let class = program.input_class(class).unwrap_or(class);
            self.allocations.entry(input).or_insert((file, Vec::new())).1.push(class);
        }
    }

    /// `is_new` says of each file whether the output has it, and not the input's.
    pub fn report(&self, sources: Sources<'_>, is_new: &[bool], report: &mut Report) {
        let kept = self.allocations.iter().filter(|(_, (file, _))| is_new[*file]);
        let named = kept.map(|(&method, (_, classes))| Allocations {
            method: sources.input_method_name(method),
            classes: classes.iter().map(|&class| sources.source_type(class).into()).collect(),
        });
        report.allocations = named.collect();
        report.allocations.sort_by_cached_key(|it| {
            (Reverse(it.classes.len()), it.method.clone(), it.classes.clone())
        });
        report.left_alone = self.left_alone(sources, is_new);
    }

    fn left_alone(&self, sources: Sources<'_>, is_new: &[bool]) -> Vec<Reason> {
        let program = sources.program;
        let mut groups = BTreeMap::<&str, Vec<_>>::new();
        for (classes, &is_new) in program.classes_by_file().into_iter().zip(is_new) {
            for method in classes.iter().flat_map(|class| &class.methods) {
                let Some((code, input)) = method.code.as_ref().zip(program.input_method(method.id))
                else {
                    continue;
                };
                let reason = match self.failures.get(&input) {
                    _ if code.is_generated() && is_new => continue,
                    _ if code.is_generated() => "its dex file would be no smaller as a whole",
                    Some(reason) => reason,
                    None => "no pass makes it smaller",
                };
                groups.entry(reason).or_default().push((Reverse(code.units()), input));
            }
        }
        let group = |(reason, mut methods): (&str, Vec<_>)| {
            methods.sort_unstable();
            let largest = methods.iter().take(LISTED_METHODS);
            let largest = largest.map(|&(_, method)| sources.input_method_name(method)).collect();
            Reason { reason: reason.into(), count: methods.len(), methods: largest }
        };
        let mut reasons: Vec<_> = groups.into_iter().map(group).collect();
        reasons.sort_by_key(|reason| Reverse(reason.count));
        reasons
    }
}
