//! Deflating on all threads.

use flate2::{Compress, Compression, FlushCompress, Status};
use rayon::prelude::*;

/// The only level of this encoder that beats zlib's default, which packed most inputs.
pub const BEST_LEVEL: u32 = 9;

const PIECE: usize = 1 << 19;
/// How far back a match can reach.
const WINDOW: usize = 1 << 15;

/// One raw deflate stream, made of pieces that are deflated in parallel. Each piece is primed with
/// the bytes before it, so the split costs a few bytes.
///
/// The result depends on neither threads nor processor: the encoder's vector code only compares
/// and copies, and its hash function is the same everywhere.
pub fn deflate(bytes: &[u8], level: u32) -> Vec<u8> {
    let pieces = (0..bytes.len().div_ceil(PIECE).max(1)).into_par_iter().with_max_len(1);
    pieces.map(|piece| deflate_piece(bytes, piece * PIECE, level)).collect::<Vec<_>>().concat()
}

fn deflate_piece(bytes: &[u8], start: usize, level: u32) -> Vec<u8> {
    let end = bytes.len().min(start + PIECE);
    let mut encoder = Compress::new(Compression::new(level), false);
    let window = &bytes[start.saturating_sub(WINDOW)..start];
    encoder.set_dictionary(window).expect("a new encoder takes a dictionary");
    // A sync flush ends on a byte, where the next piece can go on.
    let (flush, done) = if end == bytes.len() {
        (FlushCompress::Finish, Status::StreamEnd)
    } else {
        (FlushCompress::Sync, Status::Ok)
    };
    let mut out = Vec::with_capacity((end - start) * 9 / 8 + 64);
    let status = encoder.compress_vec(&bytes[start..end], &mut out, flush);
    let fits = status.is_ok_and(|status| status == done) && out.len() < out.capacity();
    assert!(fits, "deflate takes at most nine bits for a byte");
    out
}

#[cfg(test)]
mod tests {
    use std::io::Read;

    use super::*;

    #[test]
    fn the_pieces_make_one_stream() {
        let text = (0u32..).flat_map(|number| (number % 5000).pow(2).to_le_bytes());
        let text: Vec<u8> = text.take(2 * PIECE + 1).collect();
        for length in [0, 1, PIECE, PIECE + 1, 2 * PIECE + 1] {
            for level in [3, BEST_LEVEL] {
                let (stream, mut inflated) = (deflate(&text[..length], level), Vec::new());
                flate2::read::DeflateDecoder::new(&stream[..]).read_to_end(&mut inflated).unwrap();
                assert!(inflated == text[..length], "{length} bytes at level {level}");
            }
        }
    }
}
