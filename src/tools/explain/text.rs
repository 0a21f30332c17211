//! How an explanation is laid out.

/// A heading and its indented lines, or nothing if there are none.
pub(super) fn section<Line: AsRef<str>>(
    heading: &str,
    lines: impl IntoIterator<Item = Line>,
) -> String {
    let lines: String = lines.into_iter().map(|line| format!("  {}\n", line.as_ref())).collect();
    if lines.is_empty() { lines } else { format!("\n{heading}\n{lines}") }
}

/// Sorts the names, and says how many it leaves out.
pub(super) fn first_few(mut names: Vec<String>) -> String {
    const SHOWN: usize = 5;
    names.sort();
    names.dedup();
    let more = names.len().saturating_sub(SHOWN);
    names.truncate(SHOWN);
    names.join(", ") + &if more > 0 { format!(" and {more} more") } else { String::new() }
}

pub(super) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
