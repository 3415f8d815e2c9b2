//! A model's sizes, and the limits that the kernels put on them.

/// The sizes of a model.
#[derive(Clone, Copy, Debug)]
pub struct Config {
    /// How many tokens there are.
    pub vocabulary: usize,
    /// How many it can attend to.
    pub context: usize,
    /// The numbers that stand for one token.
    pub width: usize,
    /// They share the width equally.
    pub heads: usize,
    /// Each is attention, then a perceptron.
    pub layers: usize,
}

impl Config {
    /// Half of the smallest GPT-2's layers.
    pub const SMALL: Self =
        Self { vocabulary: 8192, context: 256, width: 768, heads: 12, layers: 6 };

    /// Refuses sizes that the kernels cannot take.
    pub fn check(self) -> Result<(), String> {
        let Self { vocabulary, context, width, heads, layers } = self;
        if width.checked_rem(heads) != Some(0) {
            return Err(format!("{heads} heads cannot share a width of {width}"));
        }
        let limits = [
            // Within these three, no size of a buffer or a grid overflows.
            ("vocabulary", vocabulary, 1 << 20),
            ("width", width, 1 << 20),
            ("number of layers", layers, 1 << 10),
            // `attend` keeps a float for each position in its 48 KiB of shared memory.
            ("context", context, 12 << 10),
            // It has a thread of one block for each column of a head.
            ("width of a head", width / heads, 1 << 10),
        ];
        for (name, size, most) in limits {
            if !(1..=most).contains(&size) {
                return Err(format!("the {name} is {size}, and the kernels take 1 to {most}"));
            }
        }
        Ok(())
    }
}
