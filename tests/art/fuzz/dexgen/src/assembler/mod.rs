//! Smali to dex. The real assembler needs a JVM, which would cost more than all the rest of a test.

mod bytes;
mod code;
mod ids;
pub mod opcodes;
mod parse;

use bytes::{align, put, unsigned};
use code::Code;
pub use ids::split_proto;
use ids::{Ids, shorty, split_member, utf16};
use parse::{CONSTRUCTOR, Class, Member, PRIVATE, STATIC};
use rustc_hash::FxHashMap;
use sha1::{Digest, Sha1};

const HEADER_BYTES: usize = 0x70;

/// One dex file with these classes, of which supertypes come first.
pub fn assemble<'t>(classes: impl IntoIterator<Item = &'t str>, min_api: u32) -> Vec<u8> {
    let classes: Vec<Class<'_>> = classes.into_iter().map(parse::class).collect();
    let ids = Ids::new(&classes);
    let tables = [&ids.strings, &ids.types, &ids.protos, &ids.fields, &ids.methods];
    let counts = tables.map(|it| it.sorted.len()).into_iter().chain([classes.len()]);
    let mut file = File { bytes: vec![0; HEADER_BYTES], sections: vec![(0, 1, 0)] };
    for ((kind, count), width) in (1..).zip(counts).zip([4, 4, 12, 8, 8, 32]) {
        file.sections.push((kind, count as u32, file.offset()));
        file.bytes.resize(file.bytes.len() + count * width, 0);
    }
    let data_start = file.offset();

    let mut head = Vec::new();
    let interfaces = write_ids(&mut file, &ids, &classes, &mut head);
    let class_data = write_members(&mut file, &ids, &classes);
    for ((class, interfaces), class_data) in classes.iter().zip(interfaces).zip(class_data) {
        let values = static_values(&ids, class).map_or(0, |it| file.add(ENCODED_ARRAY, &it));
        let [ty, superclass] = [class.descriptor, class.superclass].map(|it| ids.index(it));
        let source = ids.strings.index(class.source);
        for word in [ty, class.flags, superclass, interfaces, source, 0, class_data, values] {
            put(&mut head, word, 4);
        }
    }
    file.bytes[HEADER_BYTES..data_start as usize].copy_from_slice(&head);
    file.finish(data_start, min_api)
}

const MAP_LIST: u32 = 0x1000;
const TYPE_LIST: u32 = 0x1001;
const CLASS_DATA: u32 = 0x2000;
const CODE_ITEM: u32 = 0x2001;
const STRING_DATA: u32 = 0x2002;
const DEBUG_ITEM: u32 = 0x2003;
const ENCODED_ARRAY: u32 = 0x2005;

struct File {
    bytes: Vec<u8>,
    /// The kind of each, its number of items and its offset.
    sections: Vec<(u32, u32, u32)>,
}

impl File {
    fn offset(&self) -> u32 {
        self.bytes.len() as u32
    }

    /// Items of one kind have to follow each other.
    fn add(&mut self, kind: u32, item: &[u8]) -> u32 {
        if matches!(kind, MAP_LIST | TYPE_LIST | CODE_ITEM) {
            align(&mut self.bytes);
        }
        let offset = self.offset();
        match self.sections.last_mut() {
            Some(section) if section.0 == kind => section.1 += 1,
            _ => self.sections.push((kind, 1, offset)),
        }
        self.bytes.extend(item);
        offset
    }

    fn finish(mut self, data_start: u32, min_api: u32) -> Vec<u8> {
        let map = self.add(MAP_LIST, &[]);
        let sections = self.sections.iter().filter(|it| it.1 > 0);
        put(&mut self.bytes, sections.clone().count() as u32, 4);
        sections.flat_map(|it| [it.0, it.1, it.2]).for_each(|it| put(&mut self.bytes, it, 4));

        let version = match min_api {
            ..24 => 35,
            24..26 => 37,
            26..28 => 38,
            _ => 39,
        };
        let mut header = format!("dex\n0{version}\0").into_bytes();
        header.resize(32, 0);
        let size = self.offset();
        let tables = self.sections[1..=6].iter().flat_map(|it| [it.1, it.1.min(1) * it.2]);
        let words = [size, HEADER_BYTES as u32, 0x1234_5678, 0, 0, map].into_iter().chain(tables);
        words.chain([size - data_start, data_start]).for_each(|it| put(&mut header, it, 4));
        let mut bytes = self.bytes;
        bytes[..HEADER_BYTES].copy_from_slice(&header);
        let signature = Sha1::digest(&bytes[32..]);
        bytes[12..32].copy_from_slice(&signature);
        let checksum = adler2::adler32_slice(&bytes[12..]);
        bytes[8..12].copy_from_slice(&checksum.to_le_bytes());
        bytes
    }
}

/// The tables go to `head`. Returns the offset of each class's list of interfaces.
fn write_ids(file: &mut File, ids: &Ids, classes: &[Class<'_>], head: &mut Vec<u8>) -> Vec<u32> {
    for string in &ids.strings.sorted {
        let mut item = Vec::new();
        bytes::string(&mut item, &utf16(string));
        put(head, file.add(STRING_DATA, &item), 4);
    }
    ids.types.sorted.iter().for_each(|it| put(head, ids.strings.index(it), 4));
    let mut lists = FxHashMap::from_iter([(vec![0; 4], 0)]);
    let mut list = |types: &[&str]| {
        let mut item = Vec::new();
        put(&mut item, types.len() as u32, 4);
        types.iter().for_each(|it| put(&mut item, ids.index(it), 2));
        *lists.entry(item).or_insert_with_key(|item| file.add(TYPE_LIST, item))
    };
    for proto in &ids.protos.sorted {
        let (params, returns) = split_proto(proto);
        for word in [ids.strings.index(&shorty(proto)), ids.index(returns), list(&params)] {
            put(head, word, 4);
        }
    }
    for (table, tails) in [(&ids.fields, &ids.types), (&ids.methods, &ids.protos)] {
        for [class, name, tail] in table.sorted.iter().map(|it| split_member(it)) {
            put(head, ids.index(class), 2);
            put(head, tails.index(tail), 2);
            put(head, ids.strings.index(name), 4);
        }
    }
    classes.iter().map(|class| list(&class.interfaces)).collect()
}

/// Returns the offset of each class's list of members.
fn write_members(file: &mut File, ids: &Ids, classes: &[Class<'_>]) -> Vec<u32> {
    let methods = classes.iter().flat_map(|it| &it.methods).filter(|it| !it.code.is_empty());
    let codes: Vec<_> = methods.map(|it| (ids.index(&it.reference), Code::new(it))).collect();
    let debug_items = codes.iter().map(|(_, code)| code.debug_item());
    let debug: Vec<_> =
        debug_items.map(|it| it.map_or(0, |it| file.add(DEBUG_ITEM, &it))).collect();
    let items = codes.iter().zip(debug).map(|(it, debug)| (it.0, it.1.code_item(ids, debug)));
    let offsets: FxHashMap<_, _> = items.map(|it| (it.0, file.add(CODE_ITEM, &it.1))).collect();

    let write = |class: &Class<'_>| {
        let [statics, others] = partition(ids, &class.fields, STATIC);
        let [direct, virtuals] = partition(ids, &class.methods, STATIC | PRIVATE | CONSTRUCTOR);
        let (lists, mut item) = ([statics, others, direct, virtuals], Vec::new());
        lists.iter().for_each(|list| unsigned(&mut item, list.len() as u32));
        for (place, list) in lists.iter().enumerate() {
            let mut previous = 0;
            for &(index, member) in list {
                unsigned(&mut item, index - std::mem::replace(&mut previous, index));
                unsigned(&mut item, member.flags);
                if place >= 2 {
                    unsigned(&mut item, offsets.get(&index).copied().unwrap_or(0));
                }
            }
        }
        if lists.iter().all(Vec::is_empty) { 0 } else { file.add(CLASS_DATA, &item) }
    };
    classes.iter().map(write).collect()
}

/// The members with any of the flags and those with none, each sorted by its index.
fn partition<'m, 't>(
    ids: &Ids,
    members: &'m [Member<'t>],
    flags: u32,
) -> [Vec<(u32, &'m Member<'t>)>; 2] {
    let mut sorted: Vec<_> = members.iter().map(|it| (ids.index(&it.reference), it)).collect();
    sorted.sort_by_key(|it| it.0);
    sorted.into_iter().partition(|it| it.1.flags & flags != 0).into()
}

fn static_values(ids: &Ids, class: &Class<'_>) -> Option<Vec<u8>> {
    let [fields, _] = partition(ids, &class.fields, STATIC);
    let count = fields.iter().rposition(|it| it.1.value.is_some())? + 1;
    let mut item = Vec::new();
    unsigned(&mut item, count as u32);
    for (_, field) in &fields[..count] {
        let (tag, width) = match split_member(&field.reference)[2] {
            "B" => (0x00, 1),
            "S" => (0x02, 2),
            "C" => (0x03, 2),
            "I" => (0x04, 4),
            "J" => (0x06, 8),
            "F" => (0x10, 4),
            "D" => (0x11, 8),
            "Z" => (0x1f, 0),
            _ if field.value.is_some() => (0x17, 4),
            _ => (0x1e, 0),
        };
        let bits = |text| if tag == 0x17 { ids.index(text).into() } else { parse::number(text) };
        item.push(tag | (width.max(1) as u8 - 1) << 5);
        put(&mut item, field.value.map_or(0, bits), width);
    }
    Some(item)
}
