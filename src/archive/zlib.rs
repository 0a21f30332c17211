//! zlib itself, for where a size must be the very one that other tools measure.

use std::ffi::c_ulong;

/// The bytes that the zlib format puts around a deflate stream.
const HEADER: usize = 2;
const TRAILER: usize = 4;

/// One raw deflate stream, as zlib makes it at level 9.
pub fn deflate_as_zlib(bytes: &[u8]) -> Vec<u8> {
    let length = c_ulong::try_from(bytes.len()).expect("a dex file is under 4 GiB");
    let mut out = vec![0; bytes.len() * 9 / 8 + 64];
    let mut written = out.len() as c_ulong;
    // SAFETY: each pointer comes with the length of its slice, and zlib keeps neither.
    let status =
        unsafe { libz_sys::compress2(out.as_mut_ptr(), &mut written, bytes.as_ptr(), length, 9) };
    assert_eq!(status, libz_sys::Z_OK, "deflate takes at most nine bits for a byte");
    out[HEADER..written as usize - TRAILER].to_vec()
}

#[cfg(test)]
mod tests {
    use std::io::Read;

    use super::*;

    #[test]
    fn the_stream_is_raw_deflate() {
        for text in [&b""[..], &b"abc".repeat(1000)] {
            let (stream, mut inflated) = (deflate_as_zlib(text), Vec::new());
            let mut decoder = flate2::read::DeflateDecoder::new(&stream[..]);
            decoder.read_to_end(&mut inflated).unwrap();
            assert_eq!((&inflated[..], decoder.total_in()), (text, stream.len() as u64));
        }
    }
}
