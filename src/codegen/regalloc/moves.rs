//! Orders transfers that are meant to happen at once.

use super::frame::{SCRATCH, Taken};
use super::{Source, Transfer};
use crate::dex::{BYTE, Reg};

/// A sequence with the effect of `parallel`, whose destinations are disjoint. `taken` has the
/// registers that are in use before or after it. `None` if a cycle finds no other one.
pub fn sequence(mut parallel: Vec<Transfer>, mut taken: Taken) -> Option<Vec<Transfer>> {
    let mut ordered = Vec::with_capacity(parallel.len());
    while !parallel.is_empty() {
        let is_ready = |index: usize| {
            let mut others = parallel.iter().enumerate().filter(|other| other.0 != index);
            !others.any(|(_, other)| overwrites(&parallel[index], other))
        };
        if let Some(index) = (0..parallel.len()).find(|&index| is_ready(index)) {
            let transfer = parallel.remove(index);
            if matches!(transfer.from, Source::Constant(_)) && transfer.to > BYTE {
                ordered.push(Transfer { to: SCRATCH, ..transfer });
                ordered.push(Transfer { from: Source::Register(SCRATCH), ..transfer });
            } else {
                ordered.push(transfer);
            }
            continue;
        }
        // Every transfer waits for another, so one source steps aside.
        let waiting = parallel[0];
        let blocker = parallel[1..].iter_mut().find(|other| overwrites(&waiting, other))?;
        let spare = taken.first_free(0..=Reg::MAX, blocker.width.words())?;
        taken.insert(spare, blocker.width.words());
        ordered.push(Transfer { to: spare, ..*blocker });
        blocker.from = Source::Register(spare);
    }
    Some(ordered)
}

fn overwrites(writer: &Transfer, reader: &Transfer) -> bool {
    matches!(reader.from, Source::Register(from)
        if writer.to < from + reader.width.words() && from < writer.to + writer.width.words())
}
