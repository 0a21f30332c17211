//! Orders the code items of each file so that they deflate well and start fast.
//!
//! ```text
//! A.getX  A.parse  B.getY  B.onCreate     =>     B.onCreate  A.getX  B.getY  A.parse
//! ```
//!
//! D8 and R8 write code class by class. But most methods are short, and resemble others of the same
//! frame size and length far more than their neighbours in the class. Sorting the items by their
//! bytes, header first, brings those within the reach of one deflate match.
//!
//! Code that the profile runs at startup comes first, then the rest of the profile's. Within each
//! part, an item stays in its stretch of the input's order, so that one class's code still lies on
//! few pages. Only the writer knows the final bytes, so it does the sorting.

use rustc_hash::FxHashMap;

use crate::dex::{Class, MethodId};
use crate::profile::Flags;
use crate::program::Program;
use crate::transform::{PassStats, Plan, ProgramPass};

pub static PASS: ProgramPass = ProgramPass {
    name: "layout",
    summary: "puts startup code first, and similar code side by side so that it deflates well",
    run,
};

fn run(program: &mut Program<'_>, _: &Plan, _: &mut PassStats) {
    let parts: Vec<_> = program.classes_by_file().iter().map(|it| parts(program, it)).collect();
    program.files.iter_mut().zip(parts).for_each(|(file, parts)| file.layout.sort_code(parts));
}

/// The number of its part for each method of the profile.
fn parts(program: &Program<'_>, classes: &[Class<'_>]) -> FxHashMap<MethodId, u8> {
    let methods = classes.iter().flat_map(|class| &class.methods);
    let flagged = methods.map(|method| (method.id, program.method_flags(method.id)));
    let flagged = flagged.filter(|(_, flags)| !flags.is_empty());
    flagged.map(|(method, flags)| (method, u8::from(!flags.contains(Flags::STARTUP)))).collect()
}
