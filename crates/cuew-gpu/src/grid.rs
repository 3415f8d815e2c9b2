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
    pub(crate) cluster: Option<[u32; 3]>,
    pub(crate) is_cooperative: bool,
    pub(crate) is_programmatic: bool,
}

#[inline]
fn padded<const N: usize>(sides: [u32; N]) -> [u32; 3] {
    const { assert!(matches!(N, 1..=3), "a grid has one to three dimensions") };
    std::array::from_fn(|i| sides.get(i).copied().unwrap_or(1))
}

impl Grid {
    /// Exactly these blocks, with these threads in each.
    #[inline]
    pub fn new<const N: usize>(blocks: [u32; N], threads: [u32; N]) -> Self {
        Self {
            blocks: padded(blocks),
            threads: padded(threads),
            shared_bytes: 0,
            cluster: None,
            is_cooperative: false,
            is_programmatic: false,
        }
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

    /// Groups the blocks in clusters of this shape, which must divide theirs. It needs driver 11.8 and
    /// capability 9.0.
    #[inline]
    #[must_use]
    pub fn cluster<const N: usize>(self, blocks: [u32; N]) -> Self {
        Self { cluster: Some(padded(blocks)), ..self }
    }

    /// Has all blocks run at once, so that they can wait for each other. There can be no more than
    /// the kernel's [occupancy](crate::Function::occupancy) times the GPU's multiprocessors.
    #[inline]
    #[must_use]
    pub fn cooperative(self) -> Self {
        Self { is_cooperative: true, ..self }
    }

    /// Makes it a programmatic dependent launch: the kernel may start before the stream's last one has
    /// ended. So it must call `cudaGridDependencySynchronize` before it touches memory. It needs driver
    /// 11.8, or 12.3 in a graph, and capability 9.0.
    #[inline]
    #[must_use]
    pub fn programmatic(self) -> Self {
        Self { is_programmatic: true, ..self }
    }

    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        matches!(self.blocks, [0, _, _] | [_, 0, _] | [_, _, 0])
    }

    /// Whether it has blocks, and asks for nothing special.
    #[inline]
    pub(crate) fn is_plain(&self) -> bool {
        !(self.is_empty() || self.cluster.is_some() || self.is_cooperative || self.is_programmatic)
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
