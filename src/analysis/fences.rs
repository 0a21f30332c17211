//! The calls that order the stores before them ahead of those after them.
//!
//! R8 puts one where it has inlined a constructor that writes final fields, and wraps it in a method
//! of its own for old devices. It protects objects that no other thread can reach yet. So a pass
//! that is free with such objects across other calls must not be so across these.

use crate::dex::{MethodId, Names};

/// Whether the reference names one of the library's fences.
pub(super) fn is_fence(names: &Names<'_>, method: MethodId) -> bool {
    let method = names.method(method);
    names.string(method.name).ends_with(b"Fence")
        && matches!(
            names.descriptor(method.class),
            b"Lsun/misc/Unsafe;" | b"Ljdk/internal/misc/Unsafe;" | b"Ljava/lang/invoke/VarHandle;"
        )
}
