//! What becomes of each site's objects, and whether it is worth keeping them virtual.

use petgraph::unionfind::UnionFind;

use crate::transform::Decline;

/// Each takes about as much code as the allocation did.
const MAX_MATERIALIZATIONS: usize = 6;

/// Sites whose objects meet in a merge form a family, and share its fate.
pub struct Fates {
    families: UnionFind<usize>,
    fates: Vec<Fate>,
}

#[derive(Clone, Copy, Default)]
pub struct Fate {
    pub materializations: usize,
    /// Whether an object comes to its end while virtual, on a path where nothing is thrown.
    pub is_spared: bool,
    /// Why no object may be materialized anywhere but where it was allocated.
    pub anchor: Option<Decline>,
}

impl Fates {
    pub fn new(sites: usize) -> Fates {
        Fates { families: UnionFind::new(sites), fates: vec![Fate::default(); sites] }
    }

    pub fn of(&mut self, site: usize) -> &mut Fate {
        &mut self.fates[self.families.find(site)]
    }

    pub fn unite(&mut self, a: usize, b: usize) {
        let [first, second] = [a, b].map(|site| *self.of(site));
        if self.families.union(a, b) {
            *self.of(a) = Fate {
                materializations: first.materializations + second.materializations,
                is_spared: first.is_spared || second.is_spared,
                anchor: first.anchor.or(second.anchor),
            };
        }
    }

    /// Why the site has to allocate as it did, if it does.
    pub fn objection(&self, site: usize, is_hot: bool) -> Option<Decline> {
        let fate = self.fates[self.families.find(site)];
        match fate.materializations {
            0 => None,
            _ if !fate.is_spared || !is_hot => Some(Decline::Escapes),
            1..=MAX_MATERIALIZATIONS => fate.anchor,
            _ => Some(Decline::TooLarge),
        }
    }
}
