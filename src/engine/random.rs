//! Random streams that can be rewound.

use rand::{RngCore, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};

/// A ChaCha stream, named by a seed, a purpose and an index. Draw from it with [`howdah::rand`](crate::rand) and
/// [`howdah::rand_distr`](crate::rand_distr); other versions of those crates may not accept it.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(from = "SavedStream", into = "SavedStream")]
#[repr(C)]
pub struct Stream {
    /// The 32-bit words drawn so far. ChaCha knows this too, but takes longer to tell.
    position: u64,
    generator: ChaCha8Rng,
}

impl Stream {
    /// The stream number `index` for `purpose`. Streams that differ in any of the three are independent.
    pub fn new(seed: u64, purpose: &str, index: u64) -> Self {
        let mut key = [0; 32];
        key[..8].copy_from_slice(&seed.to_le_bytes());
        key[8..16].copy_from_slice(&purpose.bytes().fold(0, |hash, byte| super::mix(hash, byte.into())).to_le_bytes());
        SavedStream { key, index, position: 0 }.into()
    }

    #[inline]
    pub(super) fn position(&self) -> u64 {
        self.position
    }

    #[inline]
    pub(super) fn rewind_to(&mut self, position: u64) {
        if position != self.position {
            self.position = position;
            self.generator.set_word_pos(position.into());
        }
    }
}

impl RngCore for Stream {
    #[inline]
    fn next_u32(&mut self) -> u32 {
        self.position += 1;
        self.generator.next_u32()
    }

    #[inline]
    fn next_u64(&mut self) -> u64 {
        self.position += 2;
        self.generator.next_u64()
    }

    fn fill_bytes(&mut self, bytes: &mut [u8]) {
        self.position += bytes.len().div_ceil(4) as u64;
        self.generator.fill_bytes(bytes);
    }
}

#[derive(Serialize, Deserialize)]
struct SavedStream {
    key: [u8; 32],
    index: u64,
    position: u64,
}

impl From<Stream> for SavedStream {
    fn from(stream: Stream) -> Self {
        Self { key: stream.generator.get_seed(), index: stream.generator.get_stream(), position: stream.position }
    }
}

impl From<SavedStream> for Stream {
    fn from(saved: SavedStream) -> Self {
        let mut stream = Self { position: 0, generator: ChaCha8Rng::from_seed(saved.key) };
        stream.generator.set_stream(saved.index);
        stream.rewind_to(saved.position);
        stream
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rewound_stream_repeats_its_draws_from_any_position() {
        let draw = |stream: &mut Stream| {
            let mut bytes = [0; 7];
            stream.fill_bytes(&mut bytes);
            (bytes, stream.next_u32(), stream.next_u64())
        };
        let mut stream = Stream::new(1, "test", 2);
        for _ in 0..200 {
            let position = stream.position();
            let first = draw(&mut stream);
            stream.rewind_to(position);
            assert_eq!(draw(&mut stream), first);
        }
    }
}
