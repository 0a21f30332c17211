//! Encoded values, each in its fewest bytes.

use smallvec::SmallVec;

use super::indexes::Indexes;
use crate::dex::bytes::Put;
use crate::dex::{CallSite, EncodedAnnotation, EncodedValue, Field, Names, value_tag as tag};

/// The values go by position, up to the last field that has one. If none has, there is no item.
pub fn put_static_values<'f>(
    out: &mut Vec<u8>,
    names: &Names<'_>,
    indexes: &Indexes,
    fields: impl DoubleEndedIterator<Item = &'f Field> + ExactSizeIterator + Clone,
) {
    let Some(last) = fields.clone().rposition(|field| field.value.is_some()) else { return };
    out.put_uleb(last as u32 + 1);
    for field in fields.take(last + 1) {
        match &field.value {
            Some(value) => put_value(out, indexes, value),
            None => {
                put_value(out, indexes, &EncodedValue::zero(names.letter(names.field(field.id).ty)))
            }
        }
    }
}

pub fn put_call_site(out: &mut Vec<u8>, indexes: &Indexes, site: &CallSite) {
    use EncodedValue::{MethodHandle, MethodType, String};
    let fixed = [MethodHandle(site.bootstrap), String(site.name), MethodType(site.proto)];
    out.put_uleb((fixed.len() + site.arguments.len()) as u32);
    fixed.iter().chain(&site.arguments).for_each(|value| put_value(out, indexes, value));
}

pub fn put_annotation(out: &mut Vec<u8>, indexes: &Indexes, annotation: &EncodedAnnotation) {
    out.put_uleb(indexes.of(annotation.ty));
    out.put_uleb(annotation.elements.len() as u32);
    let elements = annotation.elements.iter().map(|(name, value)| (indexes.of(*name), value));
    let mut elements: SmallVec<[_; 8]> = elements.collect();
    elements.sort_by_key(|element| element.0);
    for (name, value) in elements {
        out.put_uleb(name);
        put_value(out, indexes, value);
    }
}

fn put_value(out: &mut Vec<u8>, indexes: &Indexes, value: &EncodedValue) {
    use EncodedValue::*;
    match *value {
        Byte(value) => put_signed(out, tag::BYTE, value.into()),
        Short(value) => put_signed(out, tag::SHORT, value.into()),
        Char(value) => put_unsigned(out, tag::CHAR, value.into()),
        Int(value) => put_signed(out, tag::INT, value.into()),
        Long(value) => put_signed(out, tag::LONG, value),
        Float(bits) => put_high_bytes(out, tag::FLOAT, u64::from(bits) << 32),
        Double(bits) => put_high_bytes(out, tag::DOUBLE, bits),
        MethodType(id) => put_unsigned(out, tag::METHOD_TYPE, indexes.of(id)),
        MethodHandle(id) => put_unsigned(out, tag::METHOD_HANDLE, indexes.of(id)),
        String(id) => put_unsigned(out, tag::STRING, indexes.of(id)),
        Type(id) => put_unsigned(out, tag::TYPE, indexes.of(id)),
        Field(id) => put_unsigned(out, tag::FIELD, indexes.of(id)),
        Method(id) => put_unsigned(out, tag::METHOD, indexes.of(id)),
        Enum(id) => put_unsigned(out, tag::ENUM, indexes.of(id)),
        Array(ref values) => {
            out.push(tag::ARRAY);
            out.put_uleb(values.len() as u32);
            values.iter().for_each(|value| put_value(out, indexes, value));
        }
        Annotation(ref annotation) => {
            out.push(tag::ANNOTATION);
            put_annotation(out, indexes, annotation);
        }
        Null => out.push(tag::NULL),
        Boolean(value) => out.push(tag::BOOLEAN | u8::from(value) << 5),
    }
}

fn put_signed(out: &mut Vec<u8>, tag: u8, value: i64) {
    let bits = 65 - (value ^ value >> 63).leading_zeros() as usize;
    put_bytes(out, tag, &value.to_le_bytes()[..bits.div_ceil(8)]);
}

fn put_unsigned(out: &mut Vec<u8>, tag: u8, value: u32) {
    put_bytes(out, tag, &value.to_le_bytes()[..=value.max(1).ilog2() as usize / 8]);
}

fn put_high_bytes(out: &mut Vec<u8>, tag: u8, bits: u64) {
    put_bytes(out, tag, &bits.to_le_bytes()[(bits.trailing_zeros() as usize / 8).min(7)..]);
}

fn put_bytes(out: &mut Vec<u8>, tag: u8, bytes: &[u8]) {
    out.push(tag | (bytes.len() as u8 - 1) << 5);
    out.extend_from_slice(bytes);
}
