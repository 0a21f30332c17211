//! The id sections, and the strings and type lists that they point to.

use super::indexes::Indexes;
use super::output::Output;
use crate::dex::bytes::Put;
use crate::dex::header::Section;
use crate::dex::{FieldRef, MethodRef, Names, TypeId, mutf8};

/// Appends the string data, and fills the tables of all ids but call sites.
pub fn write(
    out: &mut Output,
    names: &Names<'_>,
    indexes: &Indexes,
    parameter_offsets: impl Iterator<Item = u32>,
) {
    for (index, string) in indexes.ids().map(|id| names.string(id)).enumerate() {
        let offset = out.begin(Section::StringData);
        out.set_row(Section::StringIds, index, [offset]);
        out.bytes.put_uleb(mutf8::utf16_len(string) as u32);
        out.bytes.extend_from_slice(string);
        out.bytes.push(0);
    }
    for (index, ty) in indexes.ids().enumerate() {
        out.set_row(Section::TypeIds, index, [indexes.of(names.descriptor_id(ty))]);
    }
    for (index, (id, parameters)) in indexes.ids().zip(parameter_offsets).enumerate() {
        let row = [indexes.of(names.shorty(id)), indexes.of(names.proto(id).returns), parameters];
        out.set_row(Section::ProtoIds, index, row);
    }
    for (index, id) in indexes.ids().enumerate() {
        let FieldRef { class, name, ty } = names.field(id);
        let row = [indexes.of(class) | indexes.of(ty) << 16, indexes.of(name)];
        out.set_row(Section::FieldIds, index, row);
    }
    for (index, id) in indexes.ids().enumerate() {
        let MethodRef { class, name, proto } = names.method(id);
        let row = [indexes.of(class) | indexes.of(proto) << 16, indexes.of(name)];
        out.set_row(Section::MethodIds, index, row);
    }
    for (index, id) in indexes.ids().enumerate() {
        let (kind, member) = indexes.handle(names.method_handle(id));
        out.set_row(Section::MethodHandles, index, [kind, member]);
    }
}

/// The empty list has no item.
pub fn put_type_list(out: &mut Vec<u8>, indexes: &Indexes, types: &[TypeId]) {
    if !types.is_empty() {
        out.put_u32(types.len() as u32);
        types.iter().for_each(|&ty| out.put_u16(indexes.of(ty) as u16));
    }
}
