//! The names that Android gives meaning to.

use std::path::Path;

/// The name of an app's dex file at this position, counted from 0.
pub fn dex_name(position: usize) -> String {
    match position {
        0 => "classes.dex".to_owned(),
        _ => format!("classes{}.dex", position + 1),
    }
}

/// 1 for `classes.dex`, 2 for `classes2.dex`, and `None` for a name that Android does not load.
pub fn dex_number(name: &str) -> Option<usize> {
    let number = loose_dex_number(name)?;
    (dex_name(number.checked_sub(1)?) == name).then_some(number)
}

/// As [`dex_number`], but takes the padded numbers that some build tools write, too.
pub(super) fn loose_dex_number(name: &str) -> Option<usize> {
    match name.strip_prefix("classes")?.strip_suffix(".dex")? {
        "" => Some(1),
        digits => digits.parse().ok(),
    }
}

/// An entry's directory, which is empty or ends in a slash, and the rest of its name.
pub fn split_entry_name(entry: &str) -> (&str, &str) {
    entry.split_at(entry.rfind('/').map_or(0, |slash| slash + 1))
}

pub fn is_archive_path(path: &Path) -> bool {
    ["apk", "aab", "zip", "jar"].iter().any(|extension| has_extension(path, extension))
}

pub fn is_bundle_path(path: &Path) -> bool {
    has_extension(path, "aab")
}

pub fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_names_that_android_loads_have_a_number() {
        assert_eq!(dex_number("classes.dex"), Some(1));
        assert_eq!(dex_number("classes2.dex"), Some(2));
        assert_eq!(dex_number("classes10.dex"), Some(10));
        for name in ["classes0.dex", "classes1.dex", "classes02.dex", "classes+2.dex"] {
            assert_eq!(dex_number(name), None, "{name}");
        }
        for name in ["assets/classes.dex", "Classes.dex", "classes.dex.bak", "classesX.dex"] {
            assert_eq!(dex_number(name), None, "{name}");
        }
    }
}
