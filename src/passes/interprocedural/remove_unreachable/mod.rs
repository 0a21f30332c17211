//! Removes the classes, methods and fields that no run of the program can reach.
//!
//! ```text
//! class Main  { main() { new Dog().speak() } }          class Main  { main() { ... } }
//! class Pet   { speak() { ... }  feed() { ... } }  =>   class Pet   { speak() { throw null } }
//! class Dog : Pet { speak() { ... } }                   class Dog : Pet { speak() { ... } }
//! class Cat : Pet { speak() { ... } }
//! ```
//!
//! This is rapid type analysis (Bacon and Sweeney, 1996). From what is pinned it follows code, and
//! takes a virtual call to reach only the classes that something instantiates. A method that is
//! named but never runs stays without its code, so that each reference resolves, and is checked
//! for access, as before. No class changes its supertypes, so the verifier joins types as it did.
//!
//! A field that is only written stays: it may be all that keeps an object alive. Annotations that
//! the rules do not keep go here too. In an open world, or under `-dontshrink`, nothing does.

#[cfg(test)]
mod tests;

use rayon::prelude::*;

use crate::analysis::reachability::{Reached, trace};
use crate::dex::{Access, Action, Annotations, Body, Class, Code, Insn, Method, Names, Operand};
use crate::program::{Changes, Definitions, Item, KeepFlags, Program, World, members};
use crate::transform::{PassStats, Plan, ProgramPass};

pub static PASS: ProgramPass = ProgramPass {
    name: "remove-unreachable",
    summary: "removes classes, methods, fields and annotations that the keep rules do not need",
    run,
};

/// `synchronized` in both its forms, and `strictfp`, none of which an abstract method may be.
const FLAGS_OF_CODE: Access = Access::from_bits_retain(0x2_0820);

fn run(program: &mut Program<'_>, _: &Plan, stats: &mut PassStats) {
    if !program.may_shrink() {
        return;
    }
    let reached = trace(&Definitions::new(program), |_, _| true);
    let mut changes = Changes::default();
    for class in program.classes.iter() {
        let stays = reached.is_present(Item::Class(class.ty));
        for item in members(class).chain([Item::Class(class.ty)]) {
            if !reached.is_present(item) {
                stats.changes += 1;
                if stays || item == Item::Class(class.ty) {
                    changes.remove(item);
                }
            }
        }
    }

    // Trimming goes by the pins as the trace saw them, and what it empties no pin holds in shape.
    let mut all = std::mem::take(&mut program.classes);
    let classes = all.par_iter_mut().filter(|class| reached.is_present(Item::Class(class.ty)));
    let trimmed: usize = classes.map(|class| trim(program, &reached, class)).sum();
    program.classes = all;
    program.settle_pins(|when| reached.holds(when));
    program.rewrite(changes).expect("the trace starts from every pin that holds");
    if trimmed > 0 {
        program.note_removal();
        if stats.changes == 0 {
            program.refresh();
        }
    }
    stats.changes += trimmed;
}

/// Drops the code that never runs and the annotations that go. Returns how many of both.
fn trim(program: &Program<'_>, reached: &Reached, class: &mut Class<'_>) -> usize {
    let (Some(world), names) = (program.world(), &program.names) else { return 0 };
    // An interface is initialized with a class only as long as it has a default method.
    let has_initializer = class.initializer(names).is_some();
    let may_be_abstract = class.access.contains(Access::ABSTRACT)
        && !(class.access.contains(Access::INTERFACE) && has_initializer);
    let mut count = 0;
    for method in &mut class.methods {
        let (item, kept) = (Item::Method(method.id), program.keep_flags(Item::Method(method.id)));
        if reached.is_present(item) && !reached.runs(method.id) {
            let may_be_abstract = may_be_abstract && !kept.contains(KeepFlags::ACCESS);
            count += usize::from(empty(names, method, may_be_abstract));
        }
    }
    count + strip(program, world, class)
}

/// Takes the code from a method that never runs. Returns whether the method has changed.
pub fn empty(names: &Names<'_>, method: &mut Method<'_>, may_be_abstract: bool) -> bool {
    let Some(code) = &method.code else { return false };
    if may_be_abstract && !method.is_direct(names) {
        method.access = method.access.difference(FLAGS_OF_CODE | Access::FINAL) | Access::ABSTRACT;
        method.code = None;
        return true;
    }
    // Two units are too few to hold both a reference and a terminator.
    if code.units() <= 2 {
        return false;
    }
    let parameters = names.proto(names.method(method.id).proto).params.iter();
    let words = parameters.filter_map(|&ty| names.storage(ty)).map(|it| it.width().words());
    let ins = words.fold(u16::from(!method.access.contains(Access::STATIC)), u16::saturating_add);
    let insns = [(Action::Const, Operand::Literal(0)), (Action::Throw, Operand::None)];
    let insns = (0..).zip(insns).filter_map(|(line, (action, operand))| {
        Some(Insn { line, ..Insn::shortest(action, &[0], operand)? })
    });
    let body =
        Body { registers: ins.saturating_add(1), ins, insns: insns.collect(), ..Body::default() };
    method.code =
        Some(Code::assemble(&body, names, method.id, None).expect("both instructions fit"));
    true
}

fn strip(program: &Program<'_>, world: &World, class: &mut Class<'_>) -> usize {
    let holder = (program.pins_of(Item::Class(class.ty)), class.access);
    let (names, policy, mut count) = (&program.names, world.annotations, 0);
    let mut strip = |set: &mut Annotations, is_on_parameter| {
        let Some(old) = set else { return };
        let kept = old.iter().filter(|it| policy.retains(names, holder, it, is_on_parameter));
        if kept.clone().count() < old.len() {
            let kept: Vec<_> = kept.cloned().collect();
            count += old.len() - kept.len();
            *set = (!kept.is_empty()).then(|| kept.into());
        }
    };
    strip(&mut class.annotations, false);
    class.fields.iter_mut().for_each(|field| strip(&mut field.annotations, false));
    for method in &mut class.methods {
        strip(&mut method.annotations, false);
        let had_any = method.parameter_annotations.iter().any(Option::is_some);
        method.parameter_annotations.iter_mut().for_each(|set| strip(set, true));
        if had_any && method.parameter_annotations.iter().all(Option::is_none) {
            method.parameter_annotations.clear();
        }
    }
    count
}
