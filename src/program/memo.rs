//! Answers about ids, each worked out when it is first asked for.

use std::marker::PhantomData;
use std::sync::OnceLock;

use crate::dex::{Id, Names};

/// The answer must not depend on who asks first. That for an id which is newer than the table is
/// worked out each time.
pub struct Memo<I, T>(Vec<OnceLock<T>>, PhantomData<I>);

impl<I, T> Default for Memo<I, T> {
    fn default() -> Self {
        Memo(Vec::new(), PhantomData)
    }
}

impl<I: Id, T: Clone> Memo<I, T> {
    pub fn new(names: &Names<'_>) -> Self {
        Memo(vec![OnceLock::new(); names.count(I::KIND)], PhantomData)
    }

    pub fn get(&self, id: I, find: impl FnOnce() -> T) -> T {
        match self.0.get(id.index()) {
            Some(slot) => slot.get_or_init(find).clone(),
            None => find(),
        }
    }
}
