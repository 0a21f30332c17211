//! Groups the methods that override one another, and so have to keep one signature.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::Definitions;
use crate::dex::{Method, MethodId};

impl<'p, 'a> Definitions<'p, 'a> {
    /// Each method is in one family, a direct one by itself. Two virtual methods of one name and
    /// signature are together if any class has both, even by way of unrelated supertypes.
    pub fn families(&self) -> Vec<Vec<&'p Method<'a>>> {
        let mut leaders = FxHashMap::<MethodId, MethodId>::default();
        for class in &self.classes {
            let mut first = FxHashMap::default();
            let methods = self.with_supertypes(class.ty).flat_map(|it| &it.methods);
            for method in methods.filter(|it| self.is_virtual(it)) {
                let other = *first.entry(self.selector(method.id)).or_insert(method.id);
                let (own, other) = (leader(&mut leaders, method.id), leader(&mut leaders, other));
                if own != other {
                    leaders.insert(other, own);
                }
            }
        }
        let mut families = IndexMap::<_, Vec<_>, FxBuildHasher>::default();
        for method in self.classes.iter().flat_map(|class| &class.methods) {
            families.entry(leader(&mut leaders, method.id)).or_default().push(method);
        }
        families.into_values().collect()
    }
}

fn leader(leaders: &mut FxHashMap<MethodId, MethodId>, method: MethodId) -> MethodId {
    let mut top = method;
    while let Some(&next) = leaders.get(&top) {
        top = next;
    }
    if top != method {
        leaders.insert(method, top);
    }
    top
}
