//! Who saved which bytes, in rows that add up to the difference between input and output.
//!
//! The program is weighed after each whole-program pass, which gets the difference, and after each
//! run of method passes. Between those there is only IR, so each gets what it has taken off a
//! function by the size model, and the code generator gets what the new code has lost beyond that.
//! What the real files differ by beyond the weights is the writer's, or else the `rest`.

use std::time::{Duration, Instant};

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::sizes::{FileWeight, Weight};
use crate::dex::{TypeId, declaration_bytes};
use crate::pipeline::observer::{GENERATOR, Turn};
use crate::report::{Report, Saving, millis};
use crate::transform::Plan;

const DEBUG_INFO: &str = "debug-info";
const WRITER: &str = "writer";
const REST: &str = "rest";

pub struct Savings {
    /// By file, since one that is no smaller goes back to its input and has then saved nothing.
    accounts: Vec<Account>,
    homes: SecondaryMap<TypeId, usize>,
    /// Then all lines leave the dex at the end, whatever a pass does to them.
    writes_mapping: bool,
    generating: Duration,
    last_entry: Instant,
}

#[derive(Default)]
struct Account {
    opening: Weight,
    current: Weight,
    rows: FxHashMap<&'static str, i64>,
}

impl Savings {
    pub fn new(plan: &Plan, files: &[FileWeight]) -> Savings {
        let account = |it: &FileWeight| Account {
            opening: it.weight,
            current: it.weight,
            ..Account::default()
        };
        let mut savings = Savings {
            accounts: files.iter().map(account).collect(),
            homes: SecondaryMap::new(),
            writes_mapping: plan.writes_mapping,
            generating: Duration::ZERO,
            last_entry: Instant::now(),
        };
        savings.settle(files, [WRITER; 3]);
        savings
    }

    /// Returns the file of the class, one of whose methods has been through these turns.
    pub fn credit_turns(&mut self, class: TypeId, turns: &[Turn], generating: Duration) -> usize {
        let account = &mut self.accounts[self.homes[class]];
        for turn in turns {
            account.credit(turn.step.name(), turn.bytes_saved);
            account.credit(GENERATOR, -turn.bytes_saved);
        }
        self.generating += generating;
        self.homes[class]
    }

    /// An id goes with the last of its uses, so no one method pass has saved it.
    pub fn settle_round(&mut self, files: &[FileWeight]) {
        self.settle(files, [GENERATOR, DEBUG_INFO, WRITER]);
    }

    /// `files` is `None` if the pass has changed nothing.
    pub fn settle_pass(&mut self, name: &'static str, files: Option<&[FileWeight]>) {
        let debug = if self.writes_mapping { DEBUG_INFO } else { name };
        self.settle(files.unwrap_or_default(), [name, debug, name]);
    }

    /// Since the last pass.
    pub fn idle_time(&self) -> Duration {
        self.last_entry.elapsed()
    }

    /// `old` and `new` are all the real files, and `writing` is what it took to make the new ones.
    pub fn close<'f>(
        &mut self,
        files: &[FileWeight],
        is_new: &[bool],
        old: impl Iterator<Item = &'f [u8]>,
        new: impl Iterator<Item = &'f [u8]>,
        writing: Duration,
        report: &Report,
    ) -> Vec<Saving> {
        self.settle(files, [WRITER, DEBUG_INFO, WRITER]);
        let mut total = Account::default();
        let mut rest = old.map(declaration_bytes).sum::<usize>() as i64
            - new.map(declaration_bytes).sum::<usize>() as i64;
        for (account, _) in self.accounts.iter().zip(is_new).filter(|it| *it.1) {
            account.rows.iter().for_each(|(name, &bytes)| total.credit(name, bytes));
            rest -= account.opening.declarations - account.current.declarations;
        }
        total.credit(REST, rest);
        let real = report.bytes.before.raw as i64 - report.bytes.after.raw as i64;
        total.credit(WRITER, real - total.rows.values().sum::<i64>());

        let passes = report.passes.iter().map(|pass| (&*pass.name, pass.millis));
        let others = [
            (GENERATOR, millis(self.generating)),
            (DEBUG_INFO, 0),
            (WRITER, millis(writing)),
            (REST, 0),
        ];
        let row = |(name, millis): (&str, u64)| Saving {
            name: name.into(),
            bytes: total.rows.get(name).copied().unwrap_or(0),
            millis,
        };
        passes.chain(others).map(row).collect()
    }

    /// Credits these rows with what the files have lost in code, in debug info and in all else.
    fn settle(&mut self, files: &[FileWeight], [code, debug, other]: [&'static str; 3]) {
        self.accounts.resize_with(self.accounts.len().max(files.len()), Account::default);
        for (index, (account, file)) in self.accounts.iter_mut().zip(files).enumerate() {
            let (old, new) = (std::mem::replace(&mut account.current, file.weight), file.weight);
            account.credit(code, old.code - new.code);
            account.credit(debug, old.debug - new.debug);
            account.credit(other, old.ids - new.ids + old.declarations - new.declarations);
            file.classes.iter().for_each(|&class| self.homes[class] = index);
        }
        self.last_entry = Instant::now();
    }
}

impl Account {
    fn credit(&mut self, row: &'static str, bytes: i64) {
        *self.rows.entry(row).or_default() += bytes;
    }
}
