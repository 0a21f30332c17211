//! Orders the code items of each file so that they deflate well and start fast.
//!
//! ```text
//! A.getX  A.parse  B.getY  B.onCreate     =>     B.onCreate  A.getX  B.getY  A.parse
//! ```
//!
//! D8 and R8 write code class by class. But a method resembles some others far more than its
//! neighbours in the class, and deflate finds only what lies within 32 KiB. Sorting the items by
//! their bytes, header first, brings short ones together. Where a mapping is written, as for a
//! release, they are clustered by all their instructions, which takes longer and finds more.
//!
//! Code that the profile runs at startup comes first, then the rest of the profile's. Within each
//! part, an item stays in its stretch of the input's order, so that a large file's pages are still
//! read in few runs. Only the writer knows the final bytes, so it does the ordering.

use rustc_hash::FxHashMap;

use crate::dex::{Class, CodeOrder, MethodId};
use crate::profile::Flags;
use crate::program::Program;
use crate::transform::{PassStats, Plan, ProgramPass};

pub static PASS: ProgramPass = ProgramPass {
    name: "layout",
    summary: "puts startup code first, and similar code side by side so that it deflates well",
    run,
};

fn run(program: &mut Program<'_>, plan: &Plan, _: &mut PassStats) {
    let parts: Vec<_> = program.classes_by_file().iter().map(|it| parts(program, it)).collect();
    for (file, parts) in program.files.iter_mut().zip(parts) {
        file.layout.order_code(CodeOrder { parts, clusters: plan.writes_mapping });
    }
}

/// The number of its part for each method of the profile.
fn parts(program: &Program<'_>, classes: &[Class<'_>]) -> FxHashMap<MethodId, u8> {
    let methods = classes.iter().flat_map(|class| &class.methods);
    let flagged = methods.map(|method| (method.id, program.method_flags(method.id)));
    let flagged = flagged.filter(|(_, flags)| !flags.is_empty());
    flagged.map(|(method, flags)| (method, u8::from(!flags.contains(Flags::STARTUP)))).collect()
}
