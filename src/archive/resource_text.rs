//! The strings of compiled resources: binary XML and `resources.arsc`, or their protobuf forms.
//!
//! Which attribute holds a string is of no interest, since the caller looks for names in all.

use std::borrow::Cow;

use super::chunk::{DOCUMENT, STRING_POOL, TABLE, u16_at, u32_at};
use super::protobuf::{Value, fields};
use super::string_pool::StringPool;

/// The strings of a binary document or table, or `None` if it is neither.
pub fn binary_strings(bytes: &[u8]) -> Option<Vec<Cow<'_, str>>> {
    if !matches!(u16_at(bytes, 0)?, DOCUMENT | TABLE) {
        return None;
    }
    let mut chunk = bytes.get(u16_at(bytes, 2)?..)?;
    while u16_at(chunk, 0)? != STRING_POOL {
        chunk = chunk.get(u32_at(chunk, 4).filter(|&size| size > 0)?..)?;
    }
    StringPool::new(chunk)?.all()
}

/// Every field of a message, at any depth, that is text. The wire format does not tell text from
/// messages, so each field is tried as both.
pub fn protobuf_strings(bytes: &[u8]) -> Vec<Cow<'_, str>> {
    const LONGEST_NAME: usize = 4096;
    let (mut strings, mut pending) = (Vec::new(), vec![bytes]);
    while let Some(message) = pending.pop() {
        for (_, value) in fields(message) {
            let Value::Bytes(field) = value else { continue };
            if field.len() <= LONGEST_NAME
                && let Ok(text) = str::from_utf8(field)
                && !text.is_empty()
                && !text.contains(char::is_control)
            {
                strings.push(Cow::Borrowed(text));
            }
            pending.push(field);
        }
    }
    strings
}

#[cfg(test)]
mod tests {
    use super::*;

    fn document(flags: u32, first: &[u8], second: &[u8]) -> Vec<u8> {
        let header = [0x0008_0003, 0, 0x001c_0001, 0, 2, 0, flags, 36, 0, 0, first.len() as u32];
        [header.map(u32::to_le_bytes).as_flattened(), first, second].concat()
    }

    #[test]
    fn reads_pools_in_both_encodings_and_survives_every_cut() {
        let narrow = document(0x100, b"\x03\x03a.B\0", b"\x01\x02\xc3\xa9\0");
        let wide = document(0, b"\x03\0a\0.\0B\0\0\0", b"\x01\0\xe9\0\0\0");
        for bytes in [narrow, wide] {
            assert_eq!(binary_strings(&bytes).unwrap(), ["a.B", "é"]);
            assert!((0..44).all(|length| binary_strings(&bytes[..length]).is_none()));
        }
        assert_eq!(binary_strings(b"<manifest/>"), None);
    }

    #[test]
    fn finds_text_inside_nested_messages() {
        let bytes = b"\x08\x96\x01\x0a\x0c\x0d\0\0\0\0\x22\x05\x1a\x03a.B\x12\x02.C";
        assert_eq!(protobuf_strings(bytes), [".C", "a.B"]);
    }
}
