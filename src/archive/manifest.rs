//! Just enough of Android's binary XML to find `<uses-sdk android:minSdkVersion="...">`.

use super::chunk::{DOCUMENT, RESOURCE_IDS, START_ELEMENT, STRING_POOL, u16_at, u32_at};

/// Android knows an attribute by its resource id. Shrinkers may blank its name.
pub const MIN_SDK_VERSION: usize = 0x0101_020c;
const DECIMAL: u8 = 0x10;
const HEXADECIMAL: u8 = 0x11;

/// `None` if the attribute is absent or no number, as in a preview's code name, or if the bytes are
/// not binary XML.
pub fn min_sdk_version(xml: &[u8]) -> Option<u32> {
    if u16_at(xml, 0)? != DOCUMENT {
        return None;
    }
    let mut rest = xml.get(u16_at(xml, 2)?..)?;
    let (mut pool, mut resource_ids) = (&[][..], &[][..]);
    loop {
        let (chunk, after) = rest.split_at_checked(u32_at(rest, 4)?)?;
        rest = after;
        // An empty chunk ends the loop here.
        let body = chunk.get(u16_at(chunk, 2)?..)?;
        match u16_at(chunk, 0)? {
            STRING_POOL => pool = chunk,
            RESOURCE_IDS => resource_ids = body,
            START_ELEMENT if is_string(pool, u32_at(body, 4)?, "uses-sdk")? => {
                return integer_attribute(body, resource_ids, MIN_SDK_VERSION);
            }
            _ => {}
        }
    }
}

fn integer_attribute(element: &[u8], resource_ids: &[u8], id: usize) -> Option<u32> {
    let (start, size, count) = (u16_at(element, 8)?, u16_at(element, 10)?, u16_at(element, 12)?);
    let id_of = |attribute: &[u8]| u32_at(resource_ids, u32_at(attribute, 4)?.checked_mul(4)?);
    let mut attributes = (0..count).map_while(|index| element.get(start + index * size..));
    let attribute = attributes.find(|attribute| id_of(attribute) == Some(id))?;
    let value = u32_at(attribute, 16)?;
    matches!(attribute[15], DECIMAL | HEXADECIMAL).then_some(value as u32)
}

/// Compares a string of the pool with `text`, which is ASCII and shorter than 128 bytes.
fn is_string(pool: &[u8], index: usize, text: &str) -> Option<bool> {
    let offsets = pool.get(u16_at(pool, 2)?..)?;
    let offset = u32_at(offsets, index.checked_mul(4)?)?;
    let string = pool.get(u32_at(pool, 20)?..)?.get(offset..)?;
    let is_utf8 = u32_at(pool, 16)? & 0x100 != 0;
    let length = text.len() as u8;
    // UTF-8 strings give their length twice: in characters and in bytes.
    let encoded: Vec<u8> = if is_utf8 {
        [length, length].into_iter().chain(text.bytes()).collect()
    } else {
        [length].into_iter().chain(text.bytes()).flat_map(|byte| [byte, 0]).collect()
    };
    Some(string.starts_with(&encoded))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(words: &[u32]) -> Vec<u8> {
        words.iter().flat_map(|word| word.to_le_bytes()).collect()
    }

    fn chunk(kind: usize, header: &[u32], body: &[u8]) -> Vec<u8> {
        let header_size = 8 + 4 * header.len() as u32;
        let start = words(&[kind as u32 | header_size << 16, header_size + body.len() as u32]);
        [&start, &words(header), body].concat()
    }

    /// `<uses-permission minSdkVersion="33"/> <uses-sdk target="34" minSdkVersion="24"/>`
    fn manifest(is_utf8: bool, value_type: u8) -> Vec<u8> {
        let (mut offsets, mut strings) = (Vec::new(), Vec::new());
        for text in ["", "", "uses-permission", "uses-sdk"] {
            offsets.push(strings.len() as u32);
            let units = [text.len() as u8].into_iter().chain(text.bytes()).chain([0]);
            if is_utf8 {
                strings.extend([text.len() as u8].into_iter().chain(units));
            } else {
                strings.extend(units.flat_map(|unit| [unit, 0]));
            }
        }
        let element = |name: u32, attributes: &[(u32, u32)]| {
            let mut body = vec![!0, name, 20 | 20 << 16, attributes.len() as u32, 0];
            for &(name, value) in attributes {
                body.extend([!0, name, !0, 8 | u32::from(value_type) << 24, value]);
            }
            chunk(START_ELEMENT, &[1, !0], &words(&body))
        };
        let pool_header = [4, 0, u32::from(is_utf8) << 8, 28 + 16, 0];
        let chunks = [
            chunk(STRING_POOL, &pool_header, &[words(&offsets), strings].concat()),
            chunk(RESOURCE_IDS, &[], &words(&[0x0101_0270, MIN_SDK_VERSION as u32])),
            element(2, &[(1, 33)]),
            element(3, &[(0, 34), (1, 24)]),
        ];
        chunk(DOCUMENT, &[], &chunks.concat())
    }

    #[test]
    fn finds_the_attribute_of_uses_sdk_in_both_encodings() {
        assert_eq!(min_sdk_version(&manifest(true, DECIMAL)), Some(24));
        assert_eq!(min_sdk_version(&manifest(false, HEXADECIMAL)), Some(24));
    }

    #[test]
    fn a_code_name_or_text_gives_no_version() {
        assert_eq!(min_sdk_version(&manifest(true, 0x03)), None);
        assert_eq!(min_sdk_version(b"<manifest/>"), None);
    }

    #[test]
    fn a_document_that_is_cut_short_or_has_an_empty_chunk_gives_no_version() {
        let mut xml = manifest(false, DECIMAL);
        for length in 0..xml.len() {
            assert_eq!(min_sdk_version(&xml[..length]), None);
        }
        xml[12..16].fill(0);
        assert_eq!(min_sdk_version(&xml), None);
    }
}
