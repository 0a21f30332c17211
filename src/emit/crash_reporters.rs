//! The ids by which crash reporters find an app's mapping.
//!
//! A reporter's build plugin puts an id into the app, and uploads R8's mapping under it. In a
//! finished app that has happened already. The id stays, and so has to get the new mapping.

use crate::archive::Archive;
use crate::error::Error;
use crate::report::Report;

/// The reporter, the file that has its id, and the id's key in there.
const IDS: [(&str, &[&str], &str); 4] = [
    (
        "Crashlytics",
        &["resources.arsc", "resources.pb"],
        "com.google.firebase.crashlytics.mapping_file_id",
    ),
    ("Sentry", &["assets/sentry-debug-meta.properties"], "io.sentry.ProguardUuids"),
    ("Sentry", MANIFESTS, "io.sentry.proguard-uuid"),
    ("Bugsnag", MANIFESTS, "com.bugsnag.android.BUILD_UUID"),
];
const MANIFESTS: &[&str] = &["AndroidManifest.xml", "manifest/AndroidManifest.xml"];

pub fn warn_of_ids(app: &Archive, report: &mut Report) -> Result<(), Error> {
    let base = if app.is_bundle() { "base/" } else { "" };
    for (reporter, names, key) in IDS {
        let is_holder = |name: &str| name.strip_prefix(base).is_some_and(|it| names.contains(&it));
        // Binary XML and resource tables may hold their strings as UTF-16.
        let wide: Vec<_> = key.bytes().flat_map(|byte| [byte, 0]).collect();
        for file in app.read_all(is_holder)? {
            if [key.as_bytes(), &wide]
                .iter()
                .any(|it| memchr::memmem::find(&file.bytes, it).is_some())
            {
                report.warn(format!(
                    "{}: {reporter} finds the mapping by {key}, which stays as it is. Upload the \
                     new mapping under that id, in place of R8's",
                    file.place
                ));
            }
        }
    }
    Ok(())
}
