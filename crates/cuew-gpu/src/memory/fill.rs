//! Setting every element to one value, with no kernel.

use bytemuck::Pod;

use super::span::Span;
use crate::error::Result;
use crate::macros::call;
use crate::work::Work;

/// The sizes that the driver sets memory in.
const WORDS: [usize; 3] = [1, 2, 4];

impl<T: Pod> Span<'_, T> {
    #[track_caller]
    pub fn zero(self) -> Result<()> {
        self.cast::<u8>()?.fill(0)
    }

    #[track_caller]
    pub fn fill(self, value: T) -> Result<()> {
        self.fill_as(value, Work::Recordable, "fill memory")
    }

    #[track_caller]
    pub fn fill_as(self, value: T, work: Work, action: &str) -> Result<()> {
        if self.bytes() == 0 {
            return Ok(());
        }
        let _current = self.raw_stream().context.enter()?;
        let _admitted = self.stream.admit(work, action, [self.write()])?;
        let (value, bytes) = (bytemuck::bytes_of(&value), self.cast::<u8>()?);
        let fits = |size: &usize| (self.address | value.len() as u64).is_multiple_of(*size as u64);
        let mut words = WORDS.into_iter().filter(fits);
        let repeats = |size: &usize| value.chunks(*size).all(|word| word == &value[..*size]);
        if let Some(size) = words.clone().find(repeats) {
            return bytes.set(&value[..size]);
        }

        // The first element word by word, and then ever larger copies of what is there.
        let size = words.next_back().unwrap_or(1);
        for (start, word) in (0..).step_by(size).zip(value.chunks(size)) {
            bytes.part(start..start + size)?.set(word)?;
        }
        let mut filled = 1;
        while filled < self.len {
            let more = filled.min(self.len - filled);
            // SAFETY: the two are equally long parts of this span, one after the other.
            unsafe { self.part(filled..filled + more)?.queue_copy(self.part(..more)?) }?;
            filled += more;
        }
        Ok(())
    }
}

impl Span<'_, u8> {
    /// The work must have been admitted, and the span be a whole number of aligned words.
    #[track_caller]
    fn set(self, word: &[u8]) -> Result<()> {
        let (to, count, stream) = (self.address, self.len / word.len(), self.raw_stream().handle);
        // SAFETY: that many words are within the span.
        unsafe {
            match *word {
                [a, b, c, d] => {
                    call!(cuMemsetD32Async(to, u32::from_ne_bytes([a, b, c, d]), count, stream))
                }
                [a, b] => call!(cuMemsetD16Async(to, u16::from_ne_bytes([a, b]), count, stream)),
                _ => call!(cuMemsetD8Async(to, word[0], count, stream)),
            }
        }
    }
}
