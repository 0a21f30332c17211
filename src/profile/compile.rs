//! Between names and indexes, by way of the very bytes of the dex files.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::binary::{DexRecord, Version};
use super::{Binary, Flags, Matcher, Rule};
use crate::archive::crc32;
use crate::dex::IdView;

/// A binary profile, by name.
pub struct Decompiled {
    pub version: Version,
    pub rules: Vec<Rule>,
    /// What the profile calls each dex file, if it has a record of it.
    pub keys: Vec<Option<Vec<u8>>>,
    /// The keys of the records that are about none of the files.
    pub stale: Vec<Vec<u8>>,
}

/// A record belongs to the file with its checksum: tools do not agree on keys, least in bundles.
pub fn decompile(binary: Binary, dex: &[&[u8]]) -> Decompiled {
    let checksums: Vec<u32> = dex.par_iter().map(|bytes| crc32(bytes)).collect();
    let (mut rules, mut keys, mut stale) = (Vec::new(), vec![None; dex.len()], Vec::new());
    for record in binary.files {
        let mut files = (0..dex.len()).filter(|&file| checksums[file] == record.checksum);
        let file = files.find(|&file| keys[file].is_none());
        match file.and_then(|file| Some((file, rules_of(&record, IdView::new(dex[file]))?))) {
            Some((file, found)) => {
                rules.extend(found);
                keys[file] = Some(record.key);
            }
            None => stale.push(record.key),
        }
    }
    Decompiled { version: binary.version, rules, keys, stale }
}

fn rules_of(record: &DexRecord, ids: IdView<'_>) -> Option<Vec<Rule>> {
    let classes = record.types.iter().map(|&ty| {
        let ty = Some(usize::from(ty)).filter(|&ty| ty < ids.type_count())?;
        Some(Rule { class: ids.descriptor(ty).to_vec(), method: None })
    });
    let methods = record.methods.iter().map(|(&method, &flags)| {
        let method = Some(usize::from(method)).filter(|&it| it < ids.method_count())?;
        let class = ids.descriptor(ids.class_of(method)).to_vec();
        Some(Rule { class, method: Some((ids.signature(method), flags)) })
    });
    classes.chain(methods).collect()
}

/// The profile of dex files, each given with its key. A class and its methods are listed under the
/// file that defines it, and a file with nothing to list is left out.
pub fn compile(version: Version, rules: &Matcher<'_>, dex: Vec<(Vec<u8>, &[u8])>) -> Binary {
    let files = dex.into_par_iter().filter_map(|(key, bytes)| record_of(rules, key, bytes));
    let mut files: Vec<_> = files.collect();
    files.sort_by(|left, right| left.key.cmp(&right.key));
    Binary { version, files }
}

fn record_of(rules: &Matcher<'_>, key: Vec<u8>, bytes: &[u8]) -> Option<DexRecord> {
    let ids = IdView::new(bytes);
    let (type_count, method_count) = (ids.type_count(), ids.method_count());
    let mut record = DexRecord { key, type_count, method_count, ..DexRecord::default() };
    let mut groups_of = FxHashMap::default();
    for (definition, ty) in ids.defined_types().enumerate() {
        let groups = rules.class(ids.descriptor(ty));
        if groups.iter().any(|group| group.is_startup) {
            record.types.push(ty as u16);
            record.definitions.push(definition as u16);
        }
        if !groups.is_empty() {
            groups_of.insert(ty, groups);
        }
    }
    record.types.sort_unstable();
    for method in 0..method_count {
        let Some(groups) = groups_of.get(&ids.class_of(method)) else { continue };
        let signature = ids.signature(method);
        let flags: Flags = groups.iter().map(|group| group.flags(&signature)).collect();
        if !flags.is_empty() {
            record.methods.insert(method as u16, flags);
        }
    }
    let has_content = !record.types.is_empty() || !record.methods.is_empty();
    has_content.then(|| DexRecord { checksum: crc32(bytes), ..record })
}
