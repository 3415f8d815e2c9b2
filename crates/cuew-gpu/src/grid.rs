//! The shape of a launch.

/// How many blocks of how many threads a launch runs, in one to three dimensions. A grid with no
/// blocks launches nothing, and one too large for the device fails at the launch.
///
/// ```
/// use cuew_gpu::Grid;
///
/// assert_eq!(Grid::linear(1000), Grid::new([4], [256]));
/// assert_eq!(Grid::covering([1920, 1080], [16, 16]).blocks(), [120, 68, 1]);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Grid {
    blocks: [u32; 3],
    threads: [u32; 3],
    pub(crate) shared_bytes: u32,
}

impl Grid {
    /// Exactly these blocks, with these threads in each.
    #[inline]
    pub fn new<const N: usize>(blocks: [u32; N], threads: [u32; N]) -> Self {
        const { assert!(matches!(N, 1..=3), "a grid has one to three dimensions") };
        let padded = |given: [u32; N]| std::array::from_fn(|i| given.get(i).copied().unwrap_or(1));
        Self { blocks: padded(blocks), threads: padded(threads), shared_bytes: 0 }
    }

    /// At least `len` threads, in blocks of 256. It takes any type of integer.
    #[inline]
    pub fn linear(len: impl TryInto<usize>) -> Self {
        Self::covering([len.try_into().unwrap_or(usize::MAX)], [256])
    }

    /// Enough blocks of `threads` for a thread on each element of `size`. Where they do not divide
    /// it there are more, so the kernel must check its index.
    #[inline]
    pub fn covering<const N: usize>(size: [usize; N], threads: [u32; N]) -> Self {
        // No device takes `u32::MAX` blocks or 0 threads, so nonsense ends in the driver's error.
        let blocks = |i: usize| size[i].div_ceil(threads[i].max(1) as usize);
        Self::new(std::array::from_fn(|i| blocks(i).try_into().unwrap_or(u32::MAX)), threads)
    }

    /// Gives each block this many bytes of dynamic shared memory.
    #[inline]
    #[must_use]
    pub fn shared_memory(self, bytes: u32) -> Self {
        Self { shared_bytes: bytes, ..self }
    }

    /// The blocks along x, y and z.
    #[inline]
    pub fn blocks(&self) -> [u32; 3] {
        self.blocks
    }

    /// The threads of a block along x, y and z.
    #[inline]
    pub fn threads(&self) -> [u32; 3] {
        self.threads
    }
}
