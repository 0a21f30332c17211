//! Where the sections, classes and methods of a file that has been read lie in its bytes.

use std::ops::Range;

use super::bytes::{u16_at, u32_at};
use super::header::{self, Section};
use super::{Code, FileInfo};

const CLASS_DEF_BYTES: usize = 32;
const CLASS_DATA_AT: usize = 24;
const MAP_ENTRY_BYTES: usize = 12;

/// Each section with the padding after it. Together they cover the file.
pub fn section_extents(file: &[u8]) -> Vec<(&'static str, Range<usize>)> {
    let map = u32_at(file, header::MAP_AT) as usize;
    let entries = file[map + 4..].chunks_exact(MAP_ENTRY_BYTES).take(u32_at(file, map) as usize);
    // The reader has no use for these offsets, and so has not checked them.
    let start = |entry: &[u8]| file.len().min(u32_at(entry, 8) as usize);
    let mut starts: Vec<_> = entries.map(|it| (start(it), section_name(u16_at(it, 0)))).collect();
    starts.push((0, section_name(Section::Header as u16)));
    starts.sort_unstable();
    let ends = starts.iter().skip(1).map(|next| next.0).chain([file.len()]);
    starts.iter().zip(ends).map(|(&(start, name), end)| (name, start..end)).collect()
}

/// What the file really has of [`Material::Declarations`](super::Material::Declarations).
pub fn declaration_bytes(file: &[u8]) -> usize {
    use Section::*;
    let names =
        [ClassDefs, ClassData, EncodedArrays, Annotations].map(|it| section_name(it as u16));
    let sections = section_extents(file).into_iter().filter(|(name, _)| names.contains(name));
    sections.map(|(_, extent)| extent.len()).sum()
}

impl FileInfo {
    /// The definition and the list of members of each class. `file` is what this was read from.
    pub fn class_extents(&self, file: &[u8]) -> Vec<[Range<usize>; 2]> {
        let table = Section::ClassDefs.header_field().expect("the header has the definitions");
        let row = |index| u32_at(file, table + 4) as usize + CLASS_DEF_BYTES * index;
        let data = |index| u32_at(file, row(index) + CLASS_DATA_AT) as usize;
        let sections = section_extents(file).into_iter().map(|(_, extent)| extent.end);
        let mut bounds: Vec<usize> =
            (0..self.layout.classes.len()).map(data).chain(sections).collect();
        bounds.sort_unstable();
        let extents = |index| {
            let members = match data(index) {
                0 => 0..0,
                start => start..bounds[bounds.partition_point(|&it| it <= start)],
            };
            [row(index)..row(index) + CLASS_DEF_BYTES, members]
        };
        (0..self.layout.classes.len()).map(extents).collect()
    }
}

impl Code<'_> {
    /// The code item, with its padding, in the file that it was read from.
    pub fn extent(&self) -> Range<usize> {
        let start = self.origin.offset as usize;
        start..start + self.item_bytes()
    }
}

fn section_name(code: u16) -> &'static str {
    use Section::*;
    let names = [
        (Header, "header"),
        (StringIds, "string ids"),
        (TypeIds, "type ids"),
        (ProtoIds, "proto ids"),
        (FieldIds, "field ids"),
        (MethodIds, "method ids"),
        (ClassDefs, "class definitions"),
        (CallSiteIds, "call site ids"),
        (MethodHandles, "method handles"),
        (Map, "map"),
        (TypeLists, "type lists"),
        (ClassData, "class data"),
        (Code, "code"),
        (StringData, "strings"),
        (DebugInfo, "debug info"),
        (EncodedArrays, "static values"),
        (Annotations, "annotations"),
        (AnnotationSets, "annotations"),
        (AnnotationSetLists, "annotations"),
        (AnnotationDirectories, "annotations"),
    ];
    names.into_iter().find(|&(section, _)| section as u16 == code).map_or("other", |it| it.1)
}
