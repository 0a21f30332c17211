//! Picks the smallest form of a switch: a few tests, a packed table or a sparse one.
//!
//! A table costs seven code units before its first key, so a switch with few keys, such as R8
//! leaves in every merged class, is smaller as tests.

use smallvec::SmallVec;

use super::Favour;
use crate::analysis::size::constant_units;
use crate::dex::{Condition, Width};
use crate::ir::{Block, Function, Kind, Op, Value};

/// Longer chains can be smaller still, but run slower than a table.
const MAX_TESTS: usize = 4;
const MAX_TESTS_FOR_SIZE: usize = 16;

/// Drops the keys that lead to the default, and turns small switches into tests.
pub fn lower_switches(favour: Favour, func: &mut Function) {
    let most_tests = if favour == Favour::Size { MAX_TESTS_FOR_SIZE } else { MAX_TESTS };
    let is_switch = |&block: &Block| matches!(func[func.terminator(block)].op, Op::Switch(_));
    for block in func.blocks().filter(is_switch).collect::<Vec<_>>() {
        let terminator = func.terminator(block);
        let Op::Switch(keys) = func[terminator].op else { continue };
        let default = func[block].succs[0];
        let targets = func[block].succs[1..].iter().copied();
        let cases: Vec<(i32, Block)> =
            func.keys[keys].iter().copied().zip(targets).filter(|case| case.1 != default).collect();

        let runs = runs(&cases);
        let bounds = || runs.iter().flat_map(Run::bounds);
        let test_units: u64 = bounds().map(test_units).sum();
        if bounds().count() <= most_tests && test_units <= switch_units(&cases) {
            replace_by_tests(func, block, &runs);
        } else {
            func[terminator].op =
                Op::Switch(func.keys.push(cases.iter().map(|case| case.0).collect()));
            func[block].succs.truncate(1);
            func[block].succs.extend(cases.iter().map(|case| case.1));
        }
    }
}

/// The cases to encode. Gaps lead to `default` if that makes the table packed and no larger.
pub fn table(cases: Vec<(i32, u32)>, default: u32) -> Box<[(i32, u32)]> {
    let (packed, sparse) = payload_units(&cases);
    if packed > sparse {
        return cases.into();
    }
    let keys = cases[0].0..=cases[cases.len() - 1].0;
    let mut cases = cases.into_iter().peekable();
    keys.map(|key| cases.next_if(|case| case.0 == key).unwrap_or((key, default))).collect()
}

/// The sizes of the packed and the sparse payload.
fn payload_units<T>(cases: &[(i32, T)]) -> (u64, u64) {
    let ends = cases.first().zip(cases.last());
    let span = ends.map_or(0, |(first, last)| u64::from(last.0.abs_diff(first.0)) + 1);
    (4 + 2 * span, 2 + 4 * cases.len() as u64)
}

fn switch_units(cases: &[(i32, Block)]) -> u64 {
    let (packed, sparse) = payload_units(cases);
    3 + packed.min(sparse)
}

fn test_units(key: i32) -> u64 {
    2 + if key == 0 { 0 } else { u64::from(constant_units(key.into(), Width::Single, 0)) }
}

/// Consecutive keys with one target.
struct Run {
    first: i32,
    last: i32,
    target: Block,
}

impl Run {
    fn bounds(&self) -> impl Iterator<Item = i32> {
        std::iter::once(self.first).chain((self.last != self.first).then_some(self.last))
    }
}

fn runs(cases: &[(i32, Block)]) -> Vec<Run> {
    let runs = cases.chunk_by(|a, b| a.0 + 1 == b.0 && a.1 == b.1);
    runs.map(|run| Run { first: run[0].0, last: run[run.len() - 1].0, target: run[0].1 }).collect()
}

fn replace_by_tests(func: &mut Function, block: Block, runs: &[Run]) {
    let subject = func.args(func.terminator(block))[0];
    let default = func[block].succs[0];
    // Several tests may lead to one target, whose phis must still see a single edge.
    let mut targets: SmallVec<[Block; 8]> = runs.iter().map(|run| run.target).collect();
    targets.push(default);
    let mut edges: SmallVec<[Block; 8]> = SmallVec::new();
    for (index, &target) in targets.iter().enumerate() {
        let earlier = targets[..index].iter().position(|&it| it == target);
        edges.push(earlier.map_or_else(|| func.split_edge(block, target), |it| edges[it]));
    }
    let default = edges[runs.len()];
    let mut next = default;
    for (run, &target) in runs.iter().zip(&edges).rev() {
        let mut test =
            |condition, key, succs| add_test(func, block, subject, condition, key, succs);
        next = if run.first == run.last {
            test(Condition::Eq, run.first, [target, next])
        } else {
            // Keys rise, so whatever is below this run is in no later one.
            let upper = test(Condition::Le, run.last, [target, next]);
            test(Condition::Lt, run.first, [default, upper])
        };
    }
    func.replace_terminator(block, Op::Goto, &[], &[next]);
}

fn add_test(
    func: &mut Function,
    switch: Block,
    subject: Value,
    condition: Condition,
    key: i32,
    succs: [Block; 2],
) -> Block {
    let test = func.add_block(func[switch].rank);
    let key = func.constant(Kind::Int, key.into());
    func.append_terminator(test, Op::If(condition), &[subject, key], &succs);
    test
}
