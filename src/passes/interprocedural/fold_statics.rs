//! Does at build time what a quiet class initializer would do to its static fields.
//!
//! ```text
//! class Tokens {                                       class Tokens {
//!     static final long RED = pack(255, 0, 0)     =>       static final long RED = 0xffff0000L
//!     static final Shape CARD = Shapes.ROUND           }
//! }
//! draw(Tokens.CARD)                                    draw(Shapes.ROUND)
//! ```
//!
//! [`initializers`] runs the initializer, and so knows each field's value. A number goes into the
//! class's static values. A final field that holds the object of another final field gives way to
//! that, and `unused-fields` then takes the copy.
//!
//! It needs a closed world. It declines a field that is pinned, that is read before it is written
//! or written twice, and a read in a class that may not name the source.

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::initializers::{self, Known};
use crate::dex::{Action, Class, EncodedValue, FieldId, MethodId, Reference, StringId};
use crate::ir::{Function, Op};
use crate::program::{Definitions, Item, KeepFlags, Program, Traits};
use crate::transform::{Context, Decline, PassStats, Plan, ProgramPass};

pub static PASS: ProgramPass = ProgramPass {
    name: "fold-statics",
    summary: "turns what quiet initializers compute into static values, and bypasses their copies",
    run,
};

#[derive(Default)]
struct Folds {
    numbers: FxHashMap<FieldId, EncodedValue>,
    sources: FxHashMap<FieldId, FieldId>,
}

fn run(program: &mut Program<'_>, plan: &Plan, stats: &mut PassStats) {
    if program.world().is_none() {
        return;
    }
    let context = Context::new(program, plan);
    let folds = find(&context.definitions);
    let is_folded = |method, reference: &Reference| match *reference {
        Reference::Field(Action::StaticGet(_), field) => folds.source(program, field).is_some(),
        Reference::Field(Action::StaticPut(_), field) => folds.drops_write(program, method, field),
        _ => false,
    };
    let changes = context.shrink(
        stats,
        0,
        |method, code| code.references().iter().any(|it| is_folded(method, it)),
        |func, declined| folds.apply(program, func, declined),
    );
    let changed: FxHashSet<MethodId> = changes.iter().map(|it| it.0).collect();
    drop(context);
    program.set_code(changes);
    for class in &mut program.classes {
        if class.initializer(&program.names).is_some_and(|it| changed.contains(&it.id)) {
            for field in &mut class.fields {
                field.value = folds.numbers.get(&field.id).cloned().or(field.value.take());
            }
        }
    }
    program.refresh();
}

fn find<'a>(definitions: &Definitions<'_, 'a>) -> Folds {
    let (program, names) = (definitions.program, &definitions.program.names);
    let is_quiet = |class: &&&Class<'a>| program.has(Item::Class(class.ty), Traits::QUIET);
    let runs = definitions.classes.par_iter().filter(is_quiet);
    let values =
        runs.filter_map(|it| initializers::run(definitions, it)).flat_map_iter(|it| it.values);
    let mut folds = Folds::default();
    for (field, known) in values.collect::<Vec<_>>() {
        let (item, ty) = (Item::Field(field), names.field(field).ty);
        match known {
            _ if program.keep_flags(item).contains(KeepFlags::SHAPE) => {}
            Known::Number(bits) => {
                folds
                    .numbers
                    .extend(EncodedValue::number(names.letter(ty), bits).map(|it| (field, it)));
            }
            Known::Copy(source) => {
                let fits = program.is_always_subtype(names.field(source).ty, ty);
                folds.sources.extend(
                    (fits && program.has(item, Traits::CONSTANT)).then_some((field, source)),
                );
            }
        }
    }
    folds
}

impl Folds {
    fn source(&self, program: &Program<'_>, reference: FieldId) -> Option<FieldId> {
        self.sources.get(&program.resolve_field(reference)?.id).copied()
    }

    fn drops_write(&self, program: &Program<'_>, method: MethodId, reference: FieldId) -> bool {
        let method = program.names.method(method);
        let field = program.resolve_field(reference).filter(|it| it.owner == method.class);
        method.name == StringId::CLINIT && field.is_some_and(|it| self.numbers.contains_key(&it.id))
    }

    fn apply(
        &self,
        program: &Program<'_>,
        mut func: Function,
        declined: &mut Vec<Decline>,
    ) -> Option<Function> {
        let (host, mut writes, mut has_reads) =
            (program.names.method(func.method).class, Vec::new(), false);
        for inst in Vec::from_iter(func.insts()) {
            match func[inst].op {
                Op::StaticPut(field) if self.drops_write(program, func.method, field) => {
                    writes.push(inst)
                }
                Op::StaticGet(field) => {
                    let Some(source) = self.source(program, field) else { continue };
                    let reads = [field, source].map(Op::StaticGet);
                    if reads.iter().all(|&op| func.always_links(program, host, op)) {
                        (func[inst].op, has_reads) = (reads[1], true);
                    } else {
                        declined.push(Decline::Inaccessible);
                    }
                }
                _ => {}
            }
        }
        let is_edited = has_reads || !writes.is_empty();
        func.remove_insts(writes);
        is_edited.then_some(func)
    }
}
