//! Which methods look at the call stack, and so may notice a frame more or less.

use cranelift_entity::EntityRef;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Definitions;
use crate::dex::{Class, MethodId, Reference};

impl Definitions<'_, '_> {
    /// Whether the method reads the stack, itself or through others of its class. It may then count
    /// on how many frames those have.
    pub fn walks_stack(&self, method: MethodId) -> bool {
        let class = self.class(self.program.names.method(method).class);
        class.is_some_and(|class| {
            let find = || self.find_stack_walkers(class);
            self.stack_walkers[class.ty.index()].get_or_init(find).contains(&method)
        })
    }

    /// Whether the reference names one of the library's ways to look at the stack.
    pub fn reads_stack(&self, callee: MethodId) -> bool {
        let (names, callee) = (&self.program.names, self.program.names.method(callee));
        match names.string(callee.name) {
            b"getStackTrace" | b"getAllStackTraces" | b"getClassContext" => true,
            b"getCallerClass" | b"getStackClass2" | b"getCallingClassLoader" => true,
            b"walk" | b"forEach" => names.descriptor(callee.class) == b"Ljava/lang/StackWalker;",
            _ => false,
        }
    }

    fn find_stack_walkers(&self, class: &Class<'_>) -> FxHashSet<MethodId> {
        let names = &self.program.names;
        let (mut pending, mut callers) =
            (Vec::new(), FxHashMap::<MethodId, Vec<MethodId>>::default());
        for method in &class.methods {
            let Some(code) = &method.code else { continue };
            code.for_each_reference(|reference| {
                let Reference::Method(_, id) = reference else { return };
                let callee = names.method(id);
                if callee.class == class.ty {
                    callers.entry(id).or_default().push(method.id);
                }
                if self.reads_stack(id) {
                    pending.push(method.id);
                }
            });
        }
        let mut walkers = FxHashSet::default();
        while let Some(method) = pending.pop() {
            walkers.insert(method);
            pending.extend(callers.remove(&method).into_iter().flatten());
        }
        walkers
    }
}
