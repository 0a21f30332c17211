//! What each pass did, summed over methods.

use std::collections::BTreeMap;
use std::time::Duration;

use super::PassReport;
use super::report::millis;
use crate::passes::{Decline, Plan, Tally};

/// One row for each place in the plan.
pub struct Stats(Vec<Row>);

#[derive(Clone, Default)]
struct Row {
    changes: u64,
    time: Duration,
    declined: BTreeMap<Decline, u64>,
}

impl Stats {
    pub fn new(plan: &Plan) -> Stats {
        Stats(vec![Row::default(); plan.steps.len()])
    }

    pub fn record(&mut self, place: usize, tally: &Tally, time: Duration) {
        let row = &mut self.0[place];
        row.changes += tally.changes as u64;
        row.time += time;
        tally.declined.iter().for_each(|&reason| *row.declined.entry(reason).or_default() += 1);
    }
}

/// One report for each pass, however often it runs.
pub fn summarize(plan: &Plan, all: &[Stats]) -> Vec<PassReport> {
    let summary = |name: &str| {
        let places = || (0..plan.steps.len()).filter(|&place| plan.steps[place].name() == name);
        let rows = |place: usize| all.iter().map(move |stats| &stats.0[place]);
        // What an earlier run declined, the last one has looked at again.
        let mut declined = BTreeMap::new();
        for (reason, count) in rows(places().next_back()?).flat_map(|row| &row.declined) {
            *declined.entry(reason.to_string()).or_default() += count;
        }
        Some(PassReport {
            name: name.to_owned(),
            changes: places().flat_map(rows).map(|row| row.changes).sum(),
            millis: millis(places().flat_map(rows).map(|row| row.time).sum()),
            declined,
        })
    };
    super::passes().filter_map(|(name, _)| summary(name)).collect()
}
