//! Where the loops of a graph are entered, so that merging chunks gives none a second entry.

use smallvec::smallvec;

use super::{Few, Graph, Label};

#[derive(Default)]
pub struct Loops {
    /// Whether the chunk goes on to the header of a loop that it is in.
    is_latch: Few<bool>,
    /// How many edges lead to the chunk, but for those that close a loop.
    entries: Few<usize>,
}

impl Loops {
    pub fn find(graph: &Graph) -> Loops {
        let count = graph.chunks.len();
        let (mut is_latch, mut entries): (Few<_>, Few<_>) =
            (smallvec![false; count], smallvec![0; count]);
        let mut is_on_path: Few<bool> = smallvec![false; count];
        let mut path = vec![(graph.entry, graph.chunk(graph.entry).edges())];
        (is_on_path[graph.entry as usize], entries[graph.entry as usize]) = (true, 1);
        while let Some((label, edges)) = path.last_mut() {
            let label = *label;
            match edges.next() {
                None => {
                    is_on_path[label as usize] = false;
                    path.pop();
                }
                Some(to) if is_on_path[to as usize] => {
                    is_latch[label as usize] |= graph.chunk(label).next == Some(to);
                }
                Some(to) => {
                    entries[to as usize] += 1;
                    if entries[to as usize] == 1 {
                        is_on_path[to as usize] = true;
                        path.push((to, graph.chunk(to).edges()));
                    }
                }
            }
        }
        Loops { is_latch, entries }
    }

    /// An end that a latch shares with a way into its loop becomes the header. That is right only
    /// for the one way in.
    pub fn keeps_apart(&self, label: Label, next: Label) -> bool {
        self.is_latch(label) && self.entries[next as usize] > 1
    }

    /// Notes that the chunks now go on to one that has just been added.
    pub fn add_shared_end(&mut self, group: &[Label]) {
        let entries = group.iter().filter(|&&label| !self.is_latch(label)).count();
        self.entries.push(entries);
    }

    fn is_latch(&self, label: Label) -> bool {
        self.is_latch.get(label as usize) == Some(&true)
    }
}
