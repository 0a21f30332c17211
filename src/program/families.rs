//! Groups the methods that override one another, and so have to keep one signature.

use indexmap::IndexMap;
use petgraph::unionfind::UnionFind;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::Definitions;
use crate::dex::{IdKind, Method};

impl<'p, 'a> Definitions<'p, 'a> {
    /// Each method is in one family, a direct one by itself. Two virtual methods of one name and
    /// signature are together if any class has both, even by way of unrelated supertypes.
    pub fn families(&self) -> Vec<Vec<&'p Method<'a>>> {
        let mut sets = UnionFind::new(self.program.names.count(IdKind::Method));
        for class in &self.classes {
            let mut first = FxHashMap::default();
            let methods = self.with_supertypes(class.ty).flat_map(|it| &it.methods);
            for method in methods.filter(|it| self.is_virtual(it)) {
                let other = *first.entry(self.selector(method.id)).or_insert(method.id);
                sets.union(method.id.as_u32(), other.as_u32());
            }
        }
        let mut families = IndexMap::<_, Vec<_>, FxBuildHasher>::default();
        for method in self.program.methods() {
            families.entry(sets.find(method.id.as_u32())).or_default().push(method);
        }
        families.into_values().collect()
    }
}
