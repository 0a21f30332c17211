//! What Dexhone's report says of a run: how often each pass fired, and whether it gave up on code.

use crate::Result;
use libtest_mimic::Trial;
use serde_json::{Value, json};

pub struct Report(pub Value);

const DEVICE_BUG: &str = "the code would meet a bug of old devices: ";

/// The patterns that have no workaround, each with the first API level that runs it right. A method
/// that would get one keeps its code. That is the only reason for which a random method may.
const HAZARDS: [(&str, u64); 3] = [
    ("a constant between a float comparison and its branch", 23),
    ("a jump to a long multiplication and addition", 24),
    ("a new String that moves before its constructor", 29),
];

impl Report {
    pub fn changes(&self, pass: &str) -> u64 {
        let row = self.rows("passes").find(|row| row["name"] == pass);
        row.and_then(|row| row["changes"].as_u64()).unwrap_or(0)
    }

    /// How many methods were skipped for a bug of a device that the program is for.
    pub fn refusals(&self) -> u64 {
        let rows = self.rows("skipped").filter(|row| self.is_refusal(row));
        rows.filter_map(|row| row["count"].as_u64()).sum()
    }

    /// Any other method that was skipped, any that was reverted, and any warning.
    pub fn check(&self) -> Result {
        let skipped = self.rows("skipped").filter(|row| !self.is_refusal(row));
        let faults = skipped.chain(self.rows("reverted")).chain(self.rows("warnings"));
        let faults: Vec<_> = faults.map(Value::to_string).collect();
        let counts = &self.0["methods"];
        if !faults.is_empty() || counts["skipped"] != self.refusals() || counts["reverted"] != 0 {
            return Err(format!("the report has {counts}: {}", faults.join("\n")).into());
        }
        Ok(())
    }

    fn is_refusal(&self, row: &Value) -> bool {
        let hazard = row["reason"].as_str().and_then(|it| it.strip_prefix(DEVICE_BUG));
        let safe_from = HAZARDS.iter().find(|it| Some(it.0) == hazard).map(|it| it.1);
        safe_from.zip(self.0["min_api"].as_u64()).is_some_and(|(safe, level)| level < safe)
    }

    fn rows(&self, key: &str) -> impl Iterator<Item = &Value> {
        self.0[key].as_array().into_iter().flatten()
    }
}

pub fn tests() -> Vec<Trial> {
    vec![Trial::test("fuzz::only-a-hazard-of-the-devices-excuses-a-method", || {
        let passes = |list: &str, reason: &str, min_api: u64| {
            let mut report = json!({"min_api": min_api, "methods": {"skipped": 0, "reverted": 0}});
            report["methods"][list] = 1.into();
            report[list] = json!([{"reason": reason, "count": 1, "methods": ["LA;->f()V"]}]);
            Report(report).check().is_ok()
        };
        let hazard = format!("{DEVICE_BUG}a jump to a long multiplication and addition");
        assert!(passes("skipped", &hazard, 23));
        assert!(!passes("skipped", &hazard, 24));
        assert!(!passes("reverted", &hazard, 23));
        assert!(!passes("skipped", &format!("{DEVICE_BUG}anything else"), 21));
        assert!(!passes("skipped", "the method is too large for the register allocator", 21));
        Ok(())
    })]
}
