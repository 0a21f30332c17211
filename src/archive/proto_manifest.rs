//! Just enough of a bundle's manifest, an `XmlNode` of aapt2's `Resources.proto`, to find
//! its API levels.

use super::manifest::{COMPILE_SDK_VERSION, MIN_SDK_VERSION};
use super::protobuf::{Value, fields};

const NODE_ELEMENT: u64 = 1;
const ELEMENT_NAME: u64 = 3;
const ELEMENT_ATTRIBUTE: u64 = 4;
const ELEMENT_CHILD: u64 = 5;
const ATTRIBUTE_TEXT: u64 = 3;
const ATTRIBUTE_RESOURCE_ID: u64 = 5;
const ATTRIBUTE_ITEM: u64 = 6;
const ITEM_PRIMITIVE: u64 = 7;
const PRIMITIVE_DECIMAL: u64 = 6;
const PRIMITIVE_HEXADECIMAL: u64 = 7;

/// `None` if the attribute is absent or no number, or if the bytes are no such message.
pub fn min_sdk_version(node: &[u8]) -> Option<u32> {
    let children = messages(messages(node, NODE_ELEMENT).next()?, ELEMENT_CHILD);
    let mut elements = children.flat_map(|child| messages(child, NODE_ELEMENT));
    let uses_sdk =
        elements.find(|it| messages(it, ELEMENT_NAME).any(|name| name == b"uses-sdk"))?;
    number(uses_sdk, MIN_SDK_VERSION)
}

pub fn compile_sdk_version(node: &[u8]) -> Option<u32> {
    number(messages(node, NODE_ELEMENT).next()?, COMPILE_SDK_VERSION)
}

fn number(element: &[u8], id: usize) -> Option<u32> {
    let attribute = messages(element, ELEMENT_ATTRIBUTE)
        .find(|it| integer(it, ATTRIBUTE_RESOURCE_ID) == Some(id as u64))?;
    let Some(item) = messages(attribute, ATTRIBUTE_ITEM).next() else {
        return str::from_utf8(messages(attribute, ATTRIBUTE_TEXT).next()?).ok()?.parse().ok();
    };
    let primitive = messages(item, ITEM_PRIMITIVE).next()?;
    let value = integer(primitive, PRIMITIVE_DECIMAL).or(integer(primitive, PRIMITIVE_HEXADECIMAL));
    value?.try_into().ok()
}

fn messages(message: &[u8], number: u64) -> impl Iterator<Item = &[u8]> {
    fields(message).filter_map(move |field| match field {
        (found, Value::Bytes(bytes) | Value::Fixed(bytes)) if found == number => Some(bytes),
        _ => None,
    })
}

fn integer(message: &[u8], number: u64) -> Option<u64> {
    fields(message).find_map(|field| match field {
        (found, Value::Integer(value)) if found == number => Some(value),
        _ => None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn field(number: u8, parts: &[&[u8]]) -> Vec<u8> {
        [&[number << 3 | 2, parts.concat().len() as u8], &parts.concat()[..]].concat()
    }

    /// `<uses-permission minSdkVersion="33"/> <uses-sdk target="34" minSdkVersion=.../>`
    fn manifest(value: &[u8]) -> Vec<u8> {
        let (min_sdk, target) = (b"\x28\x8c\x84\x84\x08", b"\x28\xf0\x84\x84\x08");
        let child = |name: &[u8], attributes: &[u8]| {
            field(5, &[&field(1, &[&field(3, &[name]), attributes])])
        };
        let attributes = [field(4, &[target, b"\x1a\x0234"]), field(4, &[min_sdk, value])];
        let permission = child(b"uses-permission", &field(4, &[min_sdk, b"\x1a\x0233"]));
        field(1, &[&permission, &child(b"uses-sdk", &attributes.concat())])
    }

    #[test]
    fn the_value_is_compiled_or_text() {
        let compiled = |primitive| manifest(&field(6, &[&field(7, &[primitive])]));
        assert_eq!(min_sdk_version(&compiled(b"\x30\x18")), Some(24));
        assert_eq!(min_sdk_version(&compiled(b"\x38\x90\x4e")), Some(10_000));
        assert_eq!(min_sdk_version(&manifest(b"\x1a\x0228")), Some(28));
        assert_eq!(min_sdk_version(&manifest(b"\x1a\x07Baklava")), None);
    }

    #[test]
    fn a_message_that_is_cut_short_gives_no_version() {
        let whole = manifest(b"\x1a\x0228");
        for length in 0..whole.len() {
            assert_eq!(min_sdk_version(&whole[..length]), None);
        }
    }
}
