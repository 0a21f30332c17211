//! Why the pipeline has its order. Each constraint names both passes, and a test holds the table
//! to them. A pass that runs as a method pass and as a whole-program pass counts as two.

use std::ptr;

use super::table::steps;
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

#[derive(Clone, Copy, Debug)]
enum Order {
    /// The first pass runs before the second first does.
    Prepares,
    /// The second pass runs after the first last does.
    IsFollowedBy,
    /// Every run of the first pass comes before every run of the second.
    Precedes,
}
use Order::*;

const REMOVAL: Step = Program(&remove_unreachable::PASS);
const INLINE_SMALL: Step = Method(&inline::PASS);
const INLINE_WHOLE: Step = Program(&inline::WHOLE_METHODS);
const CONSTANTS: Step = Method(&constant_propagation::PASS);
const BRANCHES: Step = Method(&simplify_branches::PASS);
const COPIES: Step = Method(&copy_propagation::PASS);
const NUMBERING: Step = Method(&value_numbering::PASS);
const ESCAPE: Step = Method(&escape_analysis::PASS);
const LOAD_STORE: Step = Method(&load_store::PASS);
const DEAD_CODE: Step = Method(&dead_code::PASS);
const ARRAYS: Step = Method(&array_literals::PASS);
const TAILS: Step = Method(&merge_tails::PASS);
const INITIALIZERS: Step = Program(&quiet_initializers::PASS);
const STATICS: Step = Program(&fold_statics::PASS);
const STATICIZE: Step = Program(&staticize::PASS);
const VALUES: Step = Program(&propagate_values::PASS);
const FIELDS: Step = Program(&unused_fields::PASS);
const ARGUMENTS: Step = Program(&unused_arguments::PASS);
const FLATTEN: Step = Program(&flatten_hierarchy::PASS);
const MERGE: Step = Program(&merge_classes::PASS);
const STRING_LOOKUP: Step = Program(&string_switches::LOOKUP);
const TABLES: Step = Program(&switch_tables::PASS);
const CONSTRUCTORS: Step = Program(&inline::CONSTRUCTORS);
const PROTOTYPES: Step = Program(&share_prototypes::PASS);
const REBIND: Step = Program(&rebind_references::PASS);
const PARTIAL_APPLICATION: Step = Program(&partial_application::PASS);
const OUTLINE: Step = Program(&outline::PASS);

#[rustfmt::skip]
static CONSTRAINTS: &[(Step, Order, Step, &str)] = &[
    (REMOVAL, Prepares, INLINE_SMALL, "code that cannot run is not worth optimizing"),
    (REMOVAL, Prepares, STATICIZE, "an unreachable use would keep an instance"),
    (INITIALIZERS, Prepares, STATICIZE, "a static call initializes its class at another time"),
    (INITIALIZERS, Prepares, STATICS, "only a quiet initializer gives the same values on each run"),
    (STATICS, Precedes, FIELDS, "a copy is unread once its source has replaced the reads"),
    (STATICIZE, Prepares, INLINE_SMALL, "a static method inlines without a null check"),
    (INLINE_SMALL, Prepares, CONSTANTS, "accessors hide constants"),
    (INLINE_SMALL, Prepares, NUMBERING, "accessors hide equal expressions"),
    (Method(&string_switches::PASS), Precedes, BRANCHES, "a case that has become a boolean no longer looks like the others"),
    (CONSTANTS, Prepares, BRANCHES, "a folded branch leaves a chain of blocks"),
    (CONSTANTS, Prepares, COPIES, "a folded branch leaves phis with one input"),
    (COPIES, Prepares, NUMBERING, "copies give equal operands different names"),
    (CONSTANTS, Prepares, ESCAPE, "an object may escape only on a dead path"),
    (ESCAPE, Precedes, LOAD_STORE, "only the accesses to objects that stay are left to remove"),
    (NUMBERING, Prepares, LOAD_STORE, "equal places in memory need equal names"),
    (NUMBERING, Prepares, Method(&redundant_checks::PASS), "equal tests need equal operands"),
    (DEAD_CODE, Prepares, ARRAYS, "a dead use would interrupt the stores that fill an array"),
    (DEAD_CODE, Prepares, TAILS, "dead instructions make equal tails look different"),
    (ARRAYS, IsFollowedBy, BRANCHES, "array literals leave empty blocks"),
    (TAILS, IsFollowedBy, BRANCHES, "merged tails leave empty blocks"),
    (CONSTANTS, IsFollowedBy, REMOVAL, "a folded branch may have held the last reference"),
    (VALUES, Precedes, FIELDS, "a field is unread once its constant has replaced the reads"),
    (FIELDS, IsFollowedBy, REMOVAL, "a removed store may have held the last reference"),
    (VALUES, Precedes, ARGUMENTS, "a constant parameter is unused once it is propagated"),
    (FIELDS, Precedes, ARGUMENTS, "a parameter may only have been stored in an unread field"),
    (ARGUMENTS, Precedes, INLINE_WHOLE, "inlining weighs final sizes and counts of callers"),
    (INLINE_WHOLE, IsFollowedBy, REMOVAL, "an inlined method may have held the last reference"),
    (INLINE_WHOLE, Precedes, FLATTEN, "inlining takes away constructors that would clash"),
    (REMOVAL, Precedes, FLATTEN, "a class merges only into its one remaining subtype"),
    (INLINE_WHOLE, IsFollowedBy, INITIALIZERS, "an initializer that has lost code may be pure"),
    (INITIALIZERS, Precedes, MERGE, "merged classes are initialized together"),
    (FLATTEN, Precedes, MERGE, "only classes with the same supertypes merge"),
    (VALUES, Precedes, STRING_LOOKUP, "a lookup hides the literals that decide a comparison"),
    (VALUES, Precedes, TABLES, "a table hides the constants that it holds"),
    (STRING_LOOKUP, Precedes, TABLES, "a lookup leaves a switch on a position"),
    (VALUES, Precedes, CONSTRUCTORS, "a field that is no longer final is harder to follow"),
    (MERGE, Precedes, CONSTRUCTORS, "a merged class gets its number in its constructors"),
    (CONSTRUCTORS, Precedes, OUTLINE, "inlined constructors repeat one another"),
    (MERGE, Precedes, REBIND, "a reference can be rebound once its member has stopped moving"),
    (REBIND, Precedes, PARTIAL_APPLICATION, "calls with one id share one helper"),
    (REBIND, Precedes, OUTLINE, "sequences with the same ids share one helper"),
    (INLINE_WHOLE, Precedes, PARTIAL_APPLICATION, "no helper is to be inlined back"),
    (INLINE_WHOLE, Precedes, OUTLINE, "no helper is to be inlined back"),
    (OUTLINE, Precedes, PROTOTYPES, "helpers bring prototypes of their own"),
    (MERGE, Precedes, Program(&overload_fields::PASS), "merging takes a name to mean one field of a class"),
    (PROTOTYPES, Precedes, Program(&layout::PASS), "the layout needs every method under its last name"),
];

fn holds(steps: &[Step], &(first, order, second, _): &(Step, Order, Step, &str)) -> bool {
    let runs = |wanted: Step| {
        let is_wanted = |step: &Step| match (*step, wanted) {
            (Method(pass), Method(wanted)) => ptr::eq(pass, wanted),
            (Program(pass), Program(wanted)) => ptr::eq(pass, wanted),
            _ => false,
        };
        Some((steps.iter().position(is_wanted)?, steps.iter().rposition(is_wanted)?))
    };
    runs(first).zip(runs(second)).is_some_and(|(first, second)| match order {
        Prepares => first.0 < second.0,
        IsFollowedBy => first.1 < second.1,
        Precedes => first.1 < second.0,
    })
}

#[test]
fn the_table_meets_every_constraint() {
    for constraint @ (first, order, second, why) in CONSTRAINTS {
        assert!(
            holds(&Vec::from_iter(steps()), constraint),
            "{} {order:?} {}: {why}",
            first.name(),
            second.name()
        );
    }
}

#[test]
fn every_pass_has_a_reason_for_its_place_and_no_strict_order_survives_reversal() {
    for step in steps() {
        let names = |it: &(Step, _, Step, _)| [it.0.name(), it.2.name()].contains(&step.name());
        assert!(CONSTRAINTS.iter().any(names), "{}", step.name());
    }
    let mut reversed: Vec<_> = steps().collect();
    reversed.reverse();
    let mut strict = CONSTRAINTS.iter().filter(|it| matches!(it.1, Precedes));
    assert!(strict.all(|constraint| !holds(&reversed, constraint)));
}
