//! The code and debug items that have been read, since several methods may share one.

use rustc_hash::FxHashMap;

use crate::dex::Class;

/// The items of one file that methods have named so far.
#[derive(Default)]
pub(super) struct SeenCode<'a> {
    /// The offsets of the code item and the debug item of each method with code, in their order.
    pub uses: Vec<(u32, u32)>,
    pub debug_items: FxHashMap<u32, SeenDebug<'a>>,
}

impl<'a> SeenCode<'a> {
    pub fn mark_shared(self, classes: &mut [Class<'a>]) {
        let items = repeated(self.uses.iter().map(|offsets| offsets.0).collect());
        let debug_items = repeated(self.uses.iter().map(|offsets| offsets.1).collect());
        let methods = classes.iter_mut().flat_map(|class| &mut class.methods);
        for (code, offsets) in methods.filter_map(|it| it.code.as_mut()).zip(self.uses) {
            code.origin.shared = items.binary_search(&offsets.0).is_ok();
            if let Some(debug) = &mut code.debug {
                debug.shared = debug_items.binary_search(&offsets.1).is_ok();
            }
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct SeenDebug<'a> {
    pub bytes: &'a [u8],
    pub has_locals: bool,
    /// The steps that are not an entry at a new address. Looking up a method's lines takes at most
    /// these and one step for each code unit, however long an item R8 made it share.
    pub overhead: usize,
}

/// The offsets that occur more than once, sorted.
pub(super) fn repeated(mut offsets: Vec<u32>) -> Vec<u32> {
    offsets.sort_unstable();
    offsets.chunk_by(u32::eq).filter(|run| run.len() > 1).map(|run| run[0]).collect()
}
