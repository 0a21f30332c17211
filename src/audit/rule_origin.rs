//! Who wrote a keep rule, by the name of its file.
//!
//! R8's `configuration.txt` names the file of each section. Recent versions of the Android Gradle
//! Plugin put a label before it: `androidx.core:core:1.13.1 (extracted file: PATH)`.

use crate::report::RuleSource;
use crate::rules::{Keep, Rules};

/// With the name of the library, if it is one's.
pub fn of(rules: &Rules, keep: &Keep) -> (RuleSource, Option<String>) {
    let file = rules.files[keep.place.file as usize].to_string_lossy();
    classify(keep.origin.as_deref().unwrap_or(&file))
}

fn classify(origin: &str) -> (RuleSource, Option<String>) {
    let (label, path) = origin.split_once(" (extracted file: ").unwrap_or(("", origin));
    // A rule inside a jar is at `a.jar:META-INF/proguard/a.pro`.
    let parts: Vec<&str> = path.trim_end_matches(')').split(['/', '\\', ':']).collect();
    let file = parts[parts.len() - 1];
    // The second is rules_android's name for it.
    if file == "aapt_rules.txt" || file.starts_with('_') && file.ends_with("_proguard.cfg") {
        return (RuleSource::Manifest, None);
    }
    let is_generated = file == "<unknown>" || parts.contains(&"generated_proguard_file");
    if is_generated || file.starts_with("proguard-android") {
        return (RuleSource::Build, None);
    }
    if file == "flutter_proguard_rules.pro" {
        return (RuleSource::Library, Some("Flutter".into()));
    }
    if label.split(':').filter(|part| !part.is_empty() && !part.contains(' ')).count() == 3
        && !label.starts_with(':')
    {
        return (RuleSource::Library, Some(label.to_owned()));
    }
    match library_in(&parts) {
        Some(name) => (RuleSource::Library, Some(name.trim_start_matches("jetified-").to_owned())),
        // The Bazel rules gather those of all jars in one file.
        None if file.ends_with("_embedded.pro") => (RuleSource::Library, None),
        None => (RuleSource::App, None),
    }
}

fn library_in<'p>(parts: &[&'p str]) -> Option<&'p str> {
    let (file, folders) = parts.split_last()?;
    if let Some(jar) = folders.iter().find_map(|part| part.strip_suffix(".jar")) {
        return Some(jar);
    }
    if folders.contains(&"META-INF") {
        // Gradle's cache does not say which jar it has taken such a file from.
        return file.split('.').next();
    }
    let is_download = |part: &&str| part.starts_with("transforms") || *part == "external";
    folders.iter().any(is_download).then(|| folders.last().copied())?
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_form_of_origin_tells_the_author() {
        use RuleSource::*;
        let cache = r"C:\Users\A B\.gradle\caches\transforms-3\0a1b\transformed";
        let in_cache = |rest: &str| format!(r"{cache}\{rest}");
        for (origin, source, library) in [
            ("/src/shop/app/proguard-rules.pro".into(), App, None),
            (":a:b:c (extracted file: /s/build/intermediates/proguard.txt)".into(), App, None),
            (format!("a.b:c:1.0 (extracted file: {cache})"), Library, Some("a.b:c:1.0")),
            (in_cache(r"jetified-window-1.2.0\proguard.txt"), Library, Some("window-1.2.0")),
            (in_cache(r"rules\lib\META-INF\proguard\okhttp3.pro"), Library, Some("okhttp3")),
            ("/m2/gson-2.11.0.jar:META-INF/proguard/gson.pro".into(), Library, Some("gson-2.11.0")),
            (
                "AGP 9.2.1 (extracted file: /b/proguard-android-optimize.txt-9.2.1)".into(),
                Build,
                None,
            ),
            ("/flutter/gradle/flutter_proguard_rules.pro".into(), Library, Some("Flutter")),
            ("<unknown>".into(), Build, None),
            ("AAPT2 keep rules (extracted file: /b/aapt_rules.txt)".into(), Manifest, None),
        ] {
            let origin: String = origin;
            assert_eq!(classify(&origin), (source, library.map(str::to_owned)), "{origin}");
        }
    }
}
