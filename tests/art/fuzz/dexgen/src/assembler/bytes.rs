//! The encodings of numbers and strings.

/// Little-endian, in so many bytes.
pub fn put(out: &mut Vec<u8>, value: impl Into<i64>, width: usize) {
    out.extend_from_slice(&value.into().to_le_bytes()[..width]);
}

pub fn unsigned(out: &mut Vec<u8>, mut value: u32) {
    while value > 0x7f {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
}

pub fn signed(out: &mut Vec<u8>, mut value: i32) {
    while !(-0x40..0x40).contains(&value) {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8 & 0x7f);
}

pub fn align(out: &mut Vec<u8>) {
    out.resize(out.len().next_multiple_of(4), 0);
}

pub fn string(out: &mut Vec<u8>, units: &[u16]) {
    unsigned(out, units.len() as u32);
    for &unit in units {
        let six_bits = |shift: u16| 0x80 | (unit >> shift) as u8 & 0x3f;
        match unit {
            1..0x80 => out.push(unit as u8),
            0 | 0x80..0x800 => out.extend([0xc0 | (unit >> 6) as u8, six_bits(0)]),
            _ => out.extend([0xe0 | (unit >> 12) as u8, six_bits(6), six_bits(0)]),
        }
    }
    out.push(0);
}
