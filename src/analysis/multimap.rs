//! A list for each id, all in two arrays. It is built once, from pairs.

use std::marker::PhantomData;

use cranelift_entity::EntityRef;

pub struct Multimap<Id, T> {
    /// List `i` lies between `bounds[i]` and the next.
    bounds: Box<[u32]>,
    items: Box<[T]>,
    id: PhantomData<Id>,
}

impl<Id: EntityRef, T> Multimap<Id, T> {
    /// In the order of the pairs.
    pub fn get(&self, id: Id) -> &[T] {
        match self.bounds.get(id.index()..) {
            Some(&[start, end, ..]) => &self.items[start as usize..end as usize],
            _ => &[],
        }
    }
}

/// A counting sort.
impl<Id: EntityRef, T: Copy> FromIterator<(Id, T)> for Multimap<Id, T> {
    fn from_iter<Pairs: IntoIterator<Item = (Id, T)>>(pairs: Pairs) -> Self {
        let pairs = Vec::from_iter(pairs);
        let ids = pairs.iter().map(|pair| pair.0.index() + 1).max().unwrap_or(0);
        let mut bounds = vec![0; ids + 1];
        pairs.iter().for_each(|pair| bounds[pair.0.index()] += 1);
        for index in 1..bounds.len() {
            bounds[index] += bounds[index - 1];
        }
        let mut items: Box<[T]> = pairs.iter().map(|pair| pair.1).collect();
        for &(id, item) in pairs.iter().rev() {
            bounds[id.index()] -= 1;
            items[bounds[id.index()] as usize] = item;
        }
        Multimap { bounds: bounds.into(), items, id: PhantomData }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::Value;

    #[test]
    fn each_id_has_its_items_in_order() {
        let pairs = [(2, 'a'), (0, 'b'), (2, 'c'), (3, 'd'), (2, 'e')];
        let map = Multimap::from_iter(pairs.map(|(id, item)| (Value::new(id), item)));
        let lists = [0, 1, 2, 3, 4, 9].map(|id| String::from_iter(map.get(Value::new(id))));
        assert_eq!(lists, ["b", "", "ace", "d", "", ""]);
    }
}
