//! The methods whose frames a reader of the stack may count, or take a name from.

use rayon::prelude::*;

use crate::analysis::stack_readers::{Role, StackReaders};
use crate::dex::{Method, MethodId};
use crate::program::Definitions;

/// The readers, their facades, and the callers that a logger would name.
pub fn counted(definitions: &Definitions<'_, '_>) -> Vec<MethodId> {
    let readers = StackReaders::find(definitions);
    let is_counted = |method: &&Method<'_>| {
        let logs = |(_, callee)| readers.behind(definitions, callee) >= Some(Role::Facade);
        readers.role(method.id).is_some() || method.calls().any(logs)
    };
    let methods = definitions.classes.par_iter().flat_map_iter(|class| &class.methods);
    methods.filter(is_counted).map(|method| method.id).collect()
}
