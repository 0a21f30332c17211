//! The passes, in the order in which they run. `order.rs` says why, and checks it.

use crate::codegen::Devices;
use crate::passes::classes::{flatten_hierarchy, merge_classes, staticize};
use crate::passes::encoding::{
    array_literals, layout, overload_fields, rebind_references, share_prototypes, string_switches,
    switch_tables,
};
use crate::passes::interprocedural::{
    fold_statics, inline, propagate_values, quiet_initializers, remove_unreachable,
    unused_arguments, unused_fields,
};
use crate::passes::memory::{escape_analysis, load_store};
use crate::passes::outlining::{outline, partial_application};
use crate::passes::scalar::{
    constant_propagation, copy_propagation, dead_code, merge_tails, redundant_checks,
    simplify_branches, value_numbering,
};
use crate::transform::Step::{self, Method, Program};
use crate::transform::{Goal, Group, Pass, Plan};

/// A pass may run more than once. Method passes that follow each other take each method together.
static GROUPS: &[(Turns, &[Step])] = &[
    (
        Turns::One,
        &[
            Program(&remove_unreachable::PASS),
            Program(&quiet_initializers::PASS),
            Program(&fold_statics::PASS),
            Program(&staticize::PASS),
        ],
    ),
    (
        Turns::Several,
        &[
            Method(&inline::PASS),
            Method(&constant_propagation::PASS),
            Method(&string_switches::PASS),
            Method(&simplify_branches::PASS),
            Method(&copy_propagation::PASS),
            Method(&value_numbering::PASS),
            Method(&escape_analysis::PASS),
            Method(&load_store::PASS),
            Method(&redundant_checks::PASS),
            Method(&dead_code::PASS),
            Method(&array_literals::PASS),
            Method(&merge_tails::PASS),
            Method(&simplify_branches::PASS),
            Program(&propagate_values::PASS),
            Program(&unused_fields::PASS),
            Program(&remove_unreachable::PASS),
            Program(&unused_arguments::PASS),
            Program(&inline::WHOLE_METHODS),
            Program(&remove_unreachable::PASS),
        ],
    ),
    (
        Turns::One,
        &[
            Program(&flatten_hierarchy::PASS),
            Program(&quiet_initializers::PASS),
            Program(&merge_classes::PASS),
            Program(&string_switches::LOOKUP),
            Program(&switch_tables::PASS),
            Program(&inline::CONSTRUCTORS),
            Program(&rebind_references::PASS),
            Program(&partial_application::PASS),
            Program(&outline::PASS),
            Program(&share_prototypes::PASS),
            Program(&overload_fields::PASS),
            Program(&layout::PASS),
        ],
    ),
];

#[derive(PartialEq)]
enum Turns {
    One,
    Several,
}

/// Every row of the table.
pub fn steps() -> impl Iterator<Item = Step> {
    GROUPS.iter().flat_map(|group| group.1).copied()
}

pub(super) static FOLDING: &[&Pass] = &[
    &constant_propagation::PASS,
    &simplify_branches::PASS,
    &copy_propagation::PASS,
    &value_numbering::PASS,
];

pub(super) static SWEEPING: &[&Pass] =
    &[&redundant_checks::PASS, &dead_code::PASS, &merge_tails::PASS, &simplify_branches::PASS];

/// The passes that save work at run time with each change, but may cost bytes.
pub(super) static TRADE_OFFS: &[&Pass] = &[&escape_analysis::PASS, &load_store::PASS];

/// The selected passes, with the default settings.
pub fn plan(min_api: u32, is_selected: impl Fn(&str) -> bool) -> Plan {
    let select = |(turns, steps): &(Turns, &[Step])| Group {
        steps: steps.iter().copied().filter(|step| is_selected(step.name())).collect(),
        repeats: *turns == Turns::Several,
    };
    Plan {
        goal: Goal::default(),
        devices: Devices::new(min_api),
        groups: GROUPS.iter().map(select).collect(),
        folding: FOLDING,
        sweeping: SWEEPING,
        force: false,
        check: false,
        writes_mapping: false,
    }
}

pub fn is_trade_off(pass: &str) -> bool {
    TRADE_OFFS.iter().any(|it| it.name == pass)
}

/// Whether the pass changes classes or their members, and so has anything to leave alone.
pub fn heeds_exclusions(pass: &str) -> bool {
    pass != layout::PASS.name
}

#[cfg(test)]
pub fn method_passes() -> impl Iterator<Item = &'static Pass> {
    steps().filter_map(|step| if let Method(pass) = step { Some(pass) } else { None })
}
