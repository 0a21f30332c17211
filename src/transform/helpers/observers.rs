//! The code that would notice a helper by its frame on the stack.

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::analysis::stack_readers::StackReaders;
use crate::dex::{Access, Class, Method, MethodId, Names};
use crate::program::{Definitions, Program};

pub struct Observers {
    readers: StackReaders,
    /// R8's retracer takes the frame below an outline's for the one that the outline came from.
    outlines: FxHashSet<MethodId>,
}

impl Observers {
    pub fn find(definitions: &Definitions<'_, '_>) -> Observers {
        let outlines = definitions.classes.par_iter().flat_map_iter(|class| {
            let methods = class.methods.iter();
            methods.filter(|it| may_be_outline(definitions.program, class, it)).map(|it| it.id)
        });
        Observers { outlines: outlines.collect(), readers: StackReaders::find(definitions) }
    }

    /// Whether a frame above or below this method's would be noticed.
    pub fn watches(&self, names: &Names<'_>, method: MethodId) -> bool {
        self.readers.role(method).is_some()
            || self.readers.inspects(names.method(method).class)
            || self.outlines.contains(&method)
    }

    /// Whether a call of this reference has to stay in the frame that it is in.
    pub fn watches_call(&self, definitions: &Definitions<'_, '_>, callee: MethodId) -> bool {
        self.outlines.contains(&callee) || self.readers.behind(definitions, callee).is_some()
    }
}

/// The mapping that lists the outlines may not have been given, but all are synthetic, static and straight.
fn may_be_outline(program: &Program<'_>, class: &Class<'_>, method: &Method<'_>) -> bool {
    if program.knows_outlines() || program.input_method(method.id).is_none() {
        return program.is_outline(method.id);
    }
    let body = || method.code.as_ref()?.decode().ok();
    method.access.contains(Access::STATIC)
        && (method.access | class.access).contains(Access::SYNTHETIC)
        && body().is_some_and(|body| body.insns.iter().all(|it| it.targets().next().is_none()))
}
