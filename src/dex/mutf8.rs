//! MUTF-8: each UTF-16 unit is encoded alone, and NUL takes two bytes.

use std::cmp::Ordering;

/// Whether every unit has its one legal encoding, so that equal strings have equal bytes.
pub fn is_valid(mut bytes: &[u8]) -> bool {
    if bytes.is_ascii() {
        return true;
    }
    loop {
        bytes = match bytes {
            [] => return true,
            [0..=0x7f, rest @ ..]
            | [0xc0, 0x80, rest @ ..]
            | [0xc2..=0xdf, 0x80..=0xbf, rest @ ..]
            | [0xe0, 0xa0..=0xbf, 0x80..=0xbf, rest @ ..]
            | [0xe1..=0xef, 0x80..=0xbf, 0x80..=0xbf, rest @ ..] => rest,
            _ => return false,
        };
    }
}

pub fn utf16_len(bytes: &[u8]) -> usize {
    if bytes.is_ascii() { bytes.len() } else { units(bytes).count() }
}

pub fn units(bytes: &[u8]) -> impl Iterator<Item = u16> {
    bytes.chunk_by(|_, next| next & 0xc0 == 0x80).map(|unit| {
        let lead = unit[0] & if unit.len() == 1 { 0x7f } else { 0x1f };
        unit[1..].iter().fold(u16::from(lead), |high, low| high << 6 | u16::from(low & 0x3f))
    })
}

#[cfg(any(test, fuzzing))]
pub fn encode(units: impl IntoIterator<Item = u16>) -> Vec<u8> {
    let mut bytes = Vec::new();
    for unit in units {
        let tail = |shift: u16| 0x80 | (unit >> shift) as u8 & 0x3f;
        match unit {
            1..=0x7f => bytes.push(unit as u8),
            0 | 0x80..=0x7ff => bytes.extend([0xc0 | (unit >> 6) as u8, tail(0)]),
            _ => bytes.extend([0xe0 | (unit >> 12) as u8, tail(6), tail(0)]),
        }
    }
    bytes
}

/// The order of a file's strings, by UTF-16 unit. It is that of the bytes, except for NUL.
pub fn compare(left: &[u8], right: &[u8]) -> Ordering {
    // Descriptors have long common prefixes, so skip those by words.
    let words = left.as_chunks::<8>().0.iter().zip(right.as_chunks::<8>().0);
    let skipped = 8 * words.take_while(|(left, right)| left == right).count();
    let rank = |byte: u8| if byte == 0xc0 { 0 } else { byte };
    match left[skipped..].iter().zip(&right[skipped..]).find(|(left, right)| left != right) {
        Some((&left, &right)) => rank(left).cmp(&rank(right)),
        None => left.len().cmp(&right.len()),
    }
}
