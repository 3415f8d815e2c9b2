//! Marsaglia's generator XORWOW, seeded and split into subsequences as cuRAND does.

use std::sync::LazyLock;
use std::{array, iter};

/// The shift register's five words, and then the counter.
pub(super) type State = [u32; 6];

type Register = [u32; 5];

/// A step of the register is linear over its bits. So any number of steps is known by what it does to each bit.
struct Jump([Register; 160]);

/// Subsequences start 2⁶⁷ steps apart. The counter is the same at each start, since it wraps at 2³².
static TO_NEXT_SUBSEQUENCE: LazyLock<Jump> = LazyLock::new(|| {
    let only = |bit: usize| array::from_fn(|word| u32::from(word == bit / 32) << (bit % 32));
    let one_step = Jump(array::from_fn(|bit| shift(only(bit))));
    (0..67).fold(one_step, |jump, _| Jump(jump.0.map(|it| jump.apply(it))))
});

impl Jump {
    fn apply(&self, register: Register) -> Register {
        let set = (0..160).filter(|bit| register[bit / 32] >> (bit % 32) & 1 == 1);
        set.fold([0; 5], |[a, b, c, d, e], bit| {
            let it = &self.0[bit];
            [a ^ it[0], b ^ it[1], c ^ it[2], d ^ it[3], e ^ it[4]]
        })
    }
}

fn shift([x, y, z, w, v]: Register) -> Register {
    let t = x ^ x >> 2;
    [y, z, w, v, v ^ v << 4 ^ t ^ t << 1]
}

/// The start of each subsequence of a seed.
pub(super) fn subsequences(seed: u64) -> impl Iterator<Item = State> {
    let low = (seed as u32 ^ 0xaad2_6b49).wrapping_mul(1_099_087_573);
    let high = ((seed >> 32) as u32 ^ 0xf7dc_efdd).wrapping_mul(2_591_861_531);
    let first = [
        low.wrapping_add(123_456_789),
        low ^ 362_436_069,
        high.wrapping_add(521_288_629),
        high ^ 88_675_123,
        low.wrapping_add(5_783_321),
    ];
    let counter = low.wrapping_add(high).wrapping_add(6_615_241);
    let registers = iter::successors(Some(first), |it| Some(TO_NEXT_SUBSEQUENCE.apply(*it)));
    registers.map(move |[x, y, z, w, v]| [x, y, z, w, v, counter])
}

pub(super) fn next(state: &mut State) -> u32 {
    let [register @ .., counter] = state;
    (*register, *counter) = (shift(*register), counter.wrapping_add(362_437));
    register[4].wrapping_add(*counter)
}
