//! An APK's manifest, which is binary XML: its API levels, and its place among an app's splits.

use std::borrow::Cow;
use std::iter;

use super::chunk::{DOCUMENT, RESOURCE_IDS, START_ELEMENT, STRING_POOL, u16_at, u32_at};
use super::string_pool::StringPool;

/// Android knows its own attributes by their resource ids. Shrinkers may blank their names.
pub const MIN_SDK_VERSION: usize = 0x0101_020c;
pub const COMPILE_SDK_VERSION: usize = 0x0101_0572;
const SPLIT_NAME: usize = 0x0101_0549;
const STRING: u8 = 0x03;
const DECIMAL: u8 = 0x10;
const HEXADECIMAL: u8 = 0x11;

/// What an APK says of the app that it is a part of.
#[derive(Default)]
pub struct Split {
    pub package: Option<String>,
    /// The base has none.
    pub name: Option<String>,
    /// The splits that hold the components which this APK declares.
    pub features: Vec<String>,
}

/// `None` if the attribute is absent or no number, as in a preview's code name, or if the bytes are
/// not binary XML.
pub fn min_sdk_version(xml: &[u8]) -> Option<u32> {
    number(elements(xml).find(|it| it.is("uses-sdk"))?.with_id(MIN_SDK_VERSION)?)
}

pub fn compile_sdk_version(xml: &[u8]) -> Option<u32> {
    number(elements(xml).next()?.with_id(COMPILE_SDK_VERSION)?)
}

fn number(attribute: &[u8]) -> Option<u32> {
    matches!(attribute[15], DECIMAL | HEXADECIMAL).then_some(u32_at(attribute, 16)? as u32)
}

pub fn split(xml: &[u8]) -> Split {
    let root = elements(xml).next();
    let of_root = |name| root.and_then(|root| root.text(root.named(name)?));
    let features = elements(xml).filter_map(|it| it.text(it.with_id(SPLIT_NAME)?));
    Split { package: of_root("package"), name: of_root("split"), features: features.collect() }
}

#[derive(Clone, Copy, Default)]
struct Element<'a> {
    body: &'a [u8],
    pool: StringPool<'a>,
    resource_ids: &'a [u8],
}

/// The start tags, up to the first chunk that is damaged.
fn elements(xml: &[u8]) -> impl Iterator<Item = Element<'_>> {
    let is_document = u16_at(xml, 0) == Some(DOCUMENT);
    let mut rest = u16_at(xml, 2).and_then(|start| xml.get(start..)).filter(|_| is_document);
    let mut element = Element::default();
    iter::from_fn(move || {
        loop {
            let (chunk, after) = rest?.split_at_checked(u32_at(rest?, 4)?)?;
            rest = Some(after);
            // An empty chunk ends the loop here.
            element.body = chunk.get(u16_at(chunk, 2)?..)?;
            match u16_at(chunk, 0)? {
                STRING_POOL => element.pool = StringPool::new(chunk)?,
                RESOURCE_IDS => element.resource_ids = element.body,
                START_ELEMENT => return Some(element),
                _ => {}
            }
        }
    })
}

/// An attribute has 20 bytes: namespace, name, raw text, and a value with its type in the 16th.
impl<'a> Element<'a> {
    fn is(self, tag: &str) -> bool {
        self.string_at(self.body, 4).is_some_and(|it| it == tag)
    }

    fn with_id(self, id: usize) -> Option<&'a [u8]> {
        self.find(|it| {
            u32_at(it, 4).and_then(|name| u32_at(self.resource_ids, 4 * name)) == Some(id)
        })
    }

    fn named(self, name: &str) -> Option<&'a [u8]> {
        self.find(|attribute| self.string_at(attribute, 4).is_some_and(|it| it == name))
    }

    fn text(self, attribute: &[u8]) -> Option<String> {
        let text = self.string_at(attribute, 16).filter(|_| attribute[15] == STRING)?;
        (!text.is_empty()).then(|| text.into_owned())
    }

    fn find(self, test: impl Fn(&[u8]) -> bool) -> Option<&'a [u8]> {
        let body = self.body;
        let (start, size, count) = (u16_at(body, 8)?, u16_at(body, 10)?, u16_at(body, 12)?);
        (0..count)
            .map_while(|index| body.get(start + index * size..)?.get(..20))
            .find(|it| test(it))
    }

    fn string_at(self, bytes: &[u8], at: usize) -> Option<Cow<'a, str>> {
        self.pool.get(u32_at(bytes, at)?)
    }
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
        assert_eq!(min_sdk_version(&manifest(true, STRING)), None);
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
