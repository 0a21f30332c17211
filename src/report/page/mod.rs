//! The report as one HTML file: its facts as JSON, and the style and script that show them.
//!
//! Nothing from the input is ever markup. It is data in a block that it cannot end, and the script
//! makes text nodes of it.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{ClassSize, Report};
use crate::mapping::split_package;
use crate::options::Options;

/// What the facts may take besides the classes, and with them. The page stays under 5 MB.
const MAX_FACT_BYTES: usize = 1_000_000;
const MAX_DATA_BYTES: usize = 4_500_000;
const MAX_CHARACTERS: usize = 500;
/// Long lists are cut to the first of these that fits.
const LIST_LENGTHS: [usize; 3] = [500, 100, 32];
/// The punctuation and the two sizes of a class, or of the row for the small ones of a package.
const ROW_BYTES: usize = 24;

/// `summaries` says of each pass what it does.
pub fn render(options: &Options, report: &Report, summaries: &BTreeMap<&str, &str>) -> Vec<u8> {
    let name = |path: &std::path::PathBuf| Some(path.file_name()?.to_string_lossy().into_owned());
    let mut facts = json!({
        "version": env!("CARGO_PKG_VERSION"),
        "inputs": options.inputs.iter().filter_map(name).collect::<Vec<_>>(),
        "goal": options.goal,
        "summaries": summaries,
        "allocationCount": report.allocations.iter().map(|it| it.classes.len()).sum::<usize>(),
        "allocatorCount": report.allocations.len(),
        "ruleCount": report.rules.len(),
        "hasRules": !options.keep_rules.is_empty(),
        "report": report,
    });
    // The page has these by class, and in source names.
    for key in ["packages", "skipped", "reverted"] {
        facts["report"][key].take();
    }
    let mut text = String::new();
    for length in LIST_LENGTHS {
        shorten(&mut facts, length);
        text = embed(&facts);
        if text.len() <= MAX_FACT_BYTES {
            break;
        }
    }
    let classes = embed(&packages(&report.classes, MAX_DATA_BYTES.saturating_sub(text.len())));
    format!(
        include_str!("page.html"),
        style = include_str!("page.css"),
        script = [include_str!("elements.js"), include_str!("treemap.js"), include_str!("page.js")]
            .concat(),
        facts = text,
        classes = classes,
    )
    .into_bytes()
}

/// JSON in which nothing can end a `script` element.
fn embed(value: &Value) -> String {
    value.to_string().replace('<', "\\u003c")
}

fn shorten(value: &mut Value, length: usize) {
    match value {
        Value::String(text) => *text = clip(text),
        Value::Array(items) => {
            items.truncate(length);
            items.iter_mut().for_each(|item| shorten(item, length));
        }
        Value::Object(fields) => fields.values_mut().for_each(|field| shorten(field, length)),
        _ => {}
    }
}

fn clip(text: &str) -> String {
    match text.char_indices().nth(MAX_CHARACTERS) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// `[package, [[class, before, after], ...]]` for each package. The smallest classes that do not fit
/// in `room` become one row of their package, which has their number in place of a name.
fn packages(classes: &[ClassSize], mut room: usize) -> Value {
    let mut by_size: Vec<_> = classes.iter().collect();
    by_size.sort_by_key(|class| Reverse(class.before.max(class.after)));
    let mut packages = BTreeMap::<&str, (Vec<Value>, [u64; 3])>::new();
    for &ClassSize { ref name, before, after } in by_size {
        let (package, class) = split_package(name);
        let (class, is_known) = (Value::from(clip(class)), packages.contains_key(package));
        let heading = if is_known { 0 } else { embed(&clip(package).into()).len() + 2 * ROW_BYTES };
        if let Some(left) = room.checked_sub(heading + embed(&class).len() + ROW_BYTES) {
            packages.entry(package).or_default().0.push(json!([class, before, after]));
            room = left;
        } else {
            let (_, small) = packages.entry(if is_known { package } else { "" }).or_default();
            *small = [small[0] + 1, small[1] + before, small[2] + after];
        }
    }
    let rows = packages.into_iter().map(|(name, (mut classes, small))| {
        classes.extend((small[0] > 0).then(|| json!(small)));
        json!([clip(name), classes])
    });
    rows.collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::Reason;

    #[test]
    fn a_huge_app_fits_in_five_megabytes_and_loses_no_bytes() {
        let long = "<".repeat(600);
        let class =
            |n: u64| ClassSize { name: format!("p{}.{long}{n}", n % 900), before: n, after: 1 };
        let reason = Reason { reason: long.clone(), count: 40, methods: vec![long.clone(); 40] };
        let report = Report {
            classes: (0..2000).map(class).collect(),
            left_alone: vec![reason; 40],
            ..Report::default()
        };
        assert!(render(&Options::default(), &report, &BTreeMap::new()).len() < 5_000_000);

        let shown = packages(&report.classes, 100_000);
        let rows = shown.as_array().unwrap().iter().flat_map(|it| it[1].as_array().unwrap());
        let sum =
            |column: usize| rows.clone().map(|row| row[column].as_u64().unwrap()).sum::<u64>();
        assert_eq!((sum(1), sum(2)), (1999 * 1000, 2000));
        assert!(embed(&shown).len() <= 100_000);
    }
}
