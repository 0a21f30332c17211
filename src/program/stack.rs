//! Which methods look at the call stack, and so may notice a frame more or less.

use cranelift_entity::EntityRef;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Definitions;
use crate::dex::{Class, MethodId};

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
        let calls = || class.methods.iter().flat_map(|it| it.calls().map(|call| (it.id, call.1)));
        let mut pending: Vec<_> =
            calls().filter(|it| self.reads_stack(it.1)).map(|it| it.0).collect();
        let mut callers = FxHashMap::<MethodId, Vec<MethodId>>::default();
        if !pending.is_empty() {
            calls().for_each(|(caller, callee)| callers.entry(callee).or_default().push(caller));
        }
        let mut walkers = FxHashSet::default();
        while let Some(method) = pending.pop() {
            walkers.insert(method);
            pending.extend(callers.remove(&method).into_iter().flatten());
        }
        walkers
    }
}
