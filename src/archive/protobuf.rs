//! The wire format of protocol buffers, in which a bundle has its manifests and resources.

pub enum Value<'a> {
    Integer(u64),
    /// A number of four or eight bytes.
    Fixed(&'a [u8]),
    /// Text or a message, which the format does not tell apart.
    Bytes(&'a [u8]),
}

/// Each field's number and value, up to the first that is malformed.
pub fn fields(mut rest: &[u8]) -> impl Iterator<Item = (u64, Value<'_>)> {
    std::iter::from_fn(move || {
        let tag = varint(&mut rest)?;
        let value = match tag & 7 {
            0 => Value::Integer(varint(&mut rest)?),
            1 => Value::Fixed(rest.split_off(..8)?),
            2 => {
                let length = usize::try_from(varint(&mut rest)?).ok()?;
                Value::Bytes(rest.split_off(..length)?)
            }
            5 => Value::Fixed(rest.split_off(..4)?),
            _ => return None,
        };
        Some((tag >> 3, value))
    })
}

fn varint(rest: &mut &[u8]) -> Option<u64> {
    let length = rest.iter().take(10).position(|&byte| byte < 0x80)? + 1;
    Some(rest.split_off(..length)?.iter().rfold(0, |high, byte| high << 7 | u64::from(byte & 0x7f)))
}
