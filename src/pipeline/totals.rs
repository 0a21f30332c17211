//! What each pass did, summed over methods.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::report::{PassReport, millis};
use crate::transform::{Decline, PassStats, Plan};

/// One row for each place in the plan.
pub struct Totals(Vec<Row>);

#[derive(Clone, Default)]
struct Row {
    changes: u64,
    time: Duration,
    declined: BTreeMap<Decline, u64>,
}

impl Totals {
    pub fn new(plan: &Plan) -> Totals {
        Totals(vec![Row::default(); plan.steps().count()])
    }

    pub fn record(&mut self, place: usize, stats: &PassStats) {
        let row = &mut self.0[place];
        row.changes += stats.changes as u64;
        stats.declined.iter().for_each(|&reason| *row.declined.entry(reason).or_default() += 1);
    }

    pub fn add_time(&mut self, place: usize, time: Duration) {
        self.0[place].time += time;
    }

    /// Adds what a later turn did. That has seen only a part, so the declines stay the first turn's.
    pub fn merge_turn(&mut self, mut other: Totals) {
        other.0.iter_mut().for_each(|row| row.declined.clear());
        self.merge(other);
    }

    pub fn merge(&mut self, other: Totals) {
        for (row, Row { changes, time, declined }) in self.0.iter_mut().zip(other.0) {
            row.changes += changes;
            row.time += time;
            declined.into_iter().for_each(|(why, n)| *row.declined.entry(why).or_default() += n);
        }
    }
}

/// One report for each pass, however often it runs.
pub fn summarize(plan: &Plan, totals: &Totals) -> Vec<PassReport> {
    let summary = |name: &str| {
        let rows = || plan.steps().zip(&totals.0).filter(|it| it.0.name() == name).map(|it| it.1);
        // What an earlier run declined, the last one has looked at again.
        let declined = rows().last()?.declined.iter();
        Some(PassReport {
            name: name.to_owned(),
            changes: rows().map(|row| row.changes).sum(),
            millis: millis(rows().map(|row| row.time).sum()),
            declined: declined.map(|(reason, &count)| (reason.to_string(), count)).collect(),
        })
    };
    super::selection::passes().filter_map(|(name, _)| summary(name)).collect()
}
