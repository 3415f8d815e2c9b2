//! A map from paths. A build script is not optimised, and the standard hasher would take a tenth of a
//! build that finds all its results in the cache.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasherDefault, Hasher};

pub(super) type ByPath<K, V> = HashMap<K, V, BuildHasherDefault<EndHasher>>;
pub(super) type PathSet<K> = HashSet<K, BuildHasherDefault<EndHasher>>;

/// Goes by a text's length and its last 16 bytes, since paths differ most at their ends.
#[derive(Default)]
pub(super) struct EndHasher(u128);

impl Hasher for EndHasher {
    fn write(&mut self, bytes: &[u8]) {
        const ODD: u128 = 0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c835;
        // Patterns, unlike the methods of slices, cost no calls.
        let end = match *bytes {
            [.., a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p] => {
                [a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p]
            }
            _ => {
                let (mut end, mut at) = ([0; 16], 0);
                while at < bytes.len() {
                    end[at] = bytes[at];
                    at += 1;
                }
                end
            }
        };
        let word = u128::from_le_bytes(end) ^ bytes.len() as u128;
        self.0 = (self.0.rotate_left(64) ^ word).wrapping_mul(ODD);
    }

    /// A text ends in this mark.
    fn write_u8(&mut self, _: u8) {}

    fn finish(&self) -> u64 {
        let high = (self.0 >> 64) as u64;
        high ^ high >> 32
    }
}
