//! What an APK or a bundle takes to download. A store sends it compressed, whatever it stores.

use rayon::prelude::*;

use super::error::Error;
use super::reader::{Archive, Record};
use super::signature::is_signature_entry;
use super::writer::STORED;
use super::zlib::deflate_as_zlib;

/// One entry that reaches devices.
pub struct Download {
    /// Such as `dex` or `resources`.
    pub kind: &'static str,
    /// The bytes that it takes in the archive.
    pub packed: u64,
    /// The same, unless it is stored and zlib's level 9 makes it smaller.
    pub deflated: u64,
}

impl Archive {
    /// Signatures are left out, so that signing changes nothing.
    pub fn downloads(&self) -> Result<Vec<Download>, Error> {
        let is_bundle = self.is_bundle();
        let measure = |record: &Record| {
            let packed = self.packed(record).len();
            let deflated = match record.header.method {
                STORED => deflate_as_zlib(&self.content(record)?).len().min(packed),
                _ => packed,
            };
            let in_module = record.name.split_once('/').filter(|_| is_bundle).map(|it| it.1);
            let kind = kind(in_module.unwrap_or(&record.name));
            Ok(Download { kind, packed: packed as u64, deflated: deflated as u64 })
        };
        let is_sent = |record: &&Record| {
            let name = &*record.name;
            !(name.starts_with("BUNDLE-METADATA/")
                || name == "META-INF/MANIFEST.MF"
                || is_signature_entry(name))
        };
        let all: Vec<_> = self.records().par_iter().filter(is_sent).map(measure).collect();
        all.into_iter().collect()
    }
}

fn kind(name: &str) -> &'static str {
    match name.split('/').next().unwrap_or(name) {
        "assets" => "assets",
        "lib" => "native libraries",
        "res" | "resources.arsc" | "resources.pb" => "resources",
        _ if name.ends_with(".dex") => "dex",
        _ => "other files",
    }
}
