//! Deflating on all threads.

use std::io::{self, Read};

use flate2::{Compress, Compression, FlushCompress, Status};
use rayon::prelude::*;

/// The only level of this encoder that beats zlib's default, which packed most inputs.
pub const BEST_LEVEL: u32 = 9;

const PIECE: usize = 1 << 19;
const BATCH: usize = 16 * PIECE;
/// How far back a match can reach.
const WINDOW: usize = 1 << 15;

/// One raw deflate stream, made of pieces that are deflated in parallel. Each piece is primed with
/// the bytes before it, so the split costs a few bytes.
///
/// The result depends on neither threads nor processor: the encoder's vector code only compares
/// and copies, and its hash function is the same everywhere.
pub fn deflate(bytes: &[u8], level: u32) -> Vec<u8> {
    deflate_from(bytes, 0, true, level)
}

/// As [`deflate`], with only a batch of pieces in memory at a time. `see` gets the bytes in order.
pub fn deflate_stream(
    mut reader: impl Read,
    level: u32,
    mut see: impl FnMut(&[u8]),
) -> io::Result<Vec<u8>> {
    let (mut buffer, mut out) = (Vec::new(), Vec::new());
    loop {
        let start = buffer.len();
        let is_last = reader.by_ref().take(BATCH as u64).read_to_end(&mut buffer)? < BATCH;
        see(&buffer[start..]);
        out.extend(deflate_from(&buffer, start, is_last, level));
        if is_last {
            return Ok(out);
        }
        buffer.drain(..buffer.len() - WINDOW);
    }
}

/// The part of a stream for the bytes from `start` on.
fn deflate_from(bytes: &[u8], start: usize, is_last: bool, level: u32) -> Vec<u8> {
    let pieces = (0..(bytes.len() - start).div_ceil(PIECE).max(1)).into_par_iter().with_max_len(1);
    let pieces = pieces.map(|piece| deflate_piece(bytes, start + piece * PIECE, is_last, level));
    pieces.collect::<Vec<_>>().concat()
}

fn deflate_piece(bytes: &[u8], start: usize, is_last: bool, level: u32) -> Vec<u8> {
    let end = bytes.len().min(start + PIECE);
    let mut encoder = Compress::new(Compression::new(level), false);
    let window = &bytes[start.saturating_sub(WINDOW)..start];
    encoder.set_dictionary(window).expect("a new encoder takes a dictionary");
    // A sync flush ends on a byte, where the next piece can go on.
    let (flush, done) = if is_last && end == bytes.len() {
        (FlushCompress::Finish, Status::StreamEnd)
    } else {
        (FlushCompress::Sync, Status::Ok)
    };
    let mut out = Vec::with_capacity((end - start) * 9 / 8 + 64);
    let status = encoder.compress_vec(&bytes[start..end], &mut out, flush);
    let fits = status.is_ok_and(|status| status == done) && out.len() < out.capacity();
    assert!(fits, "deflate takes at most nine bits for a byte");
    out.shrink_to_fit();
    out
}

#[cfg(test)]
mod tests {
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

    #[test]
    fn the_batches_of_a_reader_make_one_stream() {
        let text = Vec::from_iter((0..=250).cycle().take(2 * BATCH + 1));
        for length in [0, BATCH - 1, BATCH, 2 * BATCH + 1] {
            let (mut seen, mut inflated) = (Vec::new(), Vec::new());
            let stream =
                deflate_stream(&text[..length], 1, |it| seen.extend_from_slice(it)).unwrap();
            flate2::read::DeflateDecoder::new(&stream[..]).read_to_end(&mut inflated).unwrap();
            assert!(inflated == text[..length] && seen == inflated, "{length} bytes");
        }
    }
}
