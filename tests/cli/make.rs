//! Inputs: variants of the sample, archives and manifests.

use std::io::{Cursor, Read, Write};

use sha1::{Digest, Sha1};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

pub use CompressionMethod::Stored;
pub const DEFLATED: CompressionMethod = CompressionMethod::Deflated;

pub const HELLO: &[u8] = include_bytes!("../../samples/hello.dex");
/// How many methods of the sample have code.
pub const METHODS: usize = 10;

/// Gives a dex file the signature and checksum of its present bytes.
pub fn seal(mut dex: Vec<u8>) -> Vec<u8> {
    let signature = Sha1::digest(&dex[32..]);
    dex[12..32].copy_from_slice(&signature);
    let checksum = adler2::adler32_slice(&dex[12..]);
    dex[8..12].copy_from_slice(&checksum.to_le_bytes());
    dex
}

/// Replaces text in a dex file's strings. The new text must sort as the old one does.
pub fn edit(dex: &[u8], old: &str, new: &str) -> Vec<u8> {
    let mut edited = dex.to_vec();
    for at in (0..dex.len()).filter(|&at| dex[at..].starts_with(old.as_bytes())) {
        edited[at..at + old.len()].copy_from_slice(new.as_bytes());
    }
    assert_ne!(edited, dex);
    seal(edited)
}

/// The sample with `Main` renamed to `M002`, `M003`..., so that several fit in one app.
pub fn numbered(number: usize) -> Vec<u8> {
    edit(HELLO, "LMain", &format!("LM{number:03}"))
}

pub fn with_min_api(dex: &[u8], level: u32) -> Vec<u8> {
    edit(dex, "\"min-api\":26", &format!("\"min-api\":{level}"))
}

/// The marker becomes a string that nothing uses, so the file shrinks even if no pass runs.
pub fn without_marker(dex: &[u8]) -> Vec<u8> {
    edit(dex, "~~D8{", "~no! ")
}

pub const UNDEFINED_OPCODE: u8 = 0x3e;

/// The sample with another opcode in place of the `mul-int` of `Rectangle.area`.
pub fn with_opcode(opcode: u8) -> Vec<u8> {
    const MUL_INT_THEN_INT_TO_DOUBLE: [u8; 4] = [0xb2, 0x10, 0x83, 0x01];
    let at = HELLO.windows(4).position(|code| code == MUL_INT_THEN_INT_TO_DOUBLE).unwrap();
    let mut dex = HELLO.to_vec();
    dex[at] = opcode;
    seal(dex)
}

pub fn contains(bytes: &[u8], text: &str) -> bool {
    bytes.windows(text.len()).any(|window| window == text.as_bytes())
}

/// An archive with no alignment, deflated at the lowest level so that repacking would show.
pub fn archive(entries: &[(&str, CompressionMethod, &[u8])]) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for &(name, method, bytes) in entries {
        let options = SimpleFileOptions::default().compression_method(method);
        zip.start_file(name, options.compression_level((method == DEFLATED).then_some(1))).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// Where the central directory of an archive without a comment starts.
pub fn central_directory(archive: &[u8]) -> usize {
    u32::from_le_bytes(*archive[archive.len() - 6..].first_chunk().unwrap()) as usize
}

/// Adds an empty block of the kind that holds signatures from scheme v2 on.
pub fn with_signing_block(archive: &[u8]) -> Vec<u8> {
    let block = [&24u64.to_le_bytes()[..], &24u64.to_le_bytes(), b"APK Sig Block 42"].concat();
    let (entries, directory) = archive.split_at(central_directory(archive));
    let mut signed = [entries, &block, directory].concat();
    let at = signed.len() - 6;
    signed[at..at + 4].copy_from_slice(&((entries.len() + block.len()) as u32).to_le_bytes());
    signed
}

/// `<uses-sdk android:minSdkVersion="..."/>` as binary XML.
pub fn manifest(min_sdk: u32) -> Vec<u8> {
    let words =
        |words: &[u32]| words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>();
    let pool = words(&[0x001c_0001, 52, 2, 0, 0x100, 36, 0, 0, 3]);
    let strings = b"\0\0\0\x08\x08uses-sdk\0\0\0".to_vec();
    let resource_ids = words(&[0x0008_0180, 12, 0x0101_020c]);
    let element = words(&[0x0010_0102, 56, 1, !0, !0, 1, 0x0014_0014, 1, 0]);
    let attribute = words(&[!0, 0, !0, 0x1000_0008, min_sdk]);
    [words(&[0x0008_0003, 128]), pool, strings, resource_ids, element, attribute].concat()
}

#[derive(Debug)]
pub struct Entry {
    pub name: String,
    pub method: CompressionMethod,
    pub offset: u64,
    pub packed: Vec<u8>,
    pub bytes: Vec<u8>,
}

pub fn entries(archive: &[u8]) -> Vec<Entry> {
    let mut zip = ZipArchive::new(Cursor::new(archive)).unwrap();
    let read = |index| {
        let (mut packed, mut bytes) = (Vec::new(), Vec::new());
        zip.by_index_raw(index).unwrap().read_to_end(&mut packed).unwrap();
        let mut entry = zip.by_index(index).unwrap();
        entry.read_to_end(&mut bytes).unwrap();
        let (name, offset) = (entry.name().unwrap().into_owned(), entry.data_start().unwrap());
        Entry { name, method: entry.compression(), offset, packed, bytes }
    };
    (0..ZipArchive::new(Cursor::new(archive)).unwrap().len()).map(read).collect()
}

pub fn names(entries: &[Entry]) -> Vec<&str> {
    entries.iter().map(|entry| entry.name.as_str()).collect()
}
