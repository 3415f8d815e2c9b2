//! A plain kernel for the problems that cuDNN declines. It takes any shape, and sums in `f64` in a fixed order.
//!
//! In each pass, an element of the result is a sum of products of two tensors. A **window** slides over the first
//! of those. The kernel splits the element's index and each term's index into **digits**, such as the channel or
//! the row. Each digit moves five numbers by its own steps: the two tensors' offsets, and the three coordinates in
//! the first tensor. So the passes differ only in a [`Table`].

use std::ffi::{CString, c_void};
use std::mem::offset_of;
use std::ptr::{self, null_mut};
use std::{array, iter};

use cuew::*;

use super::element::Format;
use super::geometry::Sizes;
use super::problem::{INPUT, OUTPUT, Pass, Problem, WEIGHTS};
use crate::{Device, Result};

/// The threads of a block, as in the PTX.
const BLOCK: usize = 256;

/// About how many threads fill a GPU. A smaller result gives each element several threads, its **lanes**.
const THREADS: usize = 1 << 18;

/// The kernel's one parameter. The PTX reads the first fields by their offsets.
#[repr(C)]
struct Table {
    /// Of the two factors and the result.
    addresses: [CUdeviceptr; 3],
    lanes: i64,
    terms: i64,
    elements: i64,
    /// The five numbers where all digits are 0.
    origin: [i64; 5],
    /// From the one that changes fastest.
    element_digits: [Digit; 6],
    term_digits: [Digit; 4],
    sides: [Side; 3],
}

#[derive(Clone, Copy)]
#[repr(C)]
struct Digit {
    size: i64,
    steps: [i64; 5],
}

/// A term counts only if its coordinate is `divisor` times a position below `size`.
#[repr(C)]
struct Side {
    divisor: i64,
    size: i64,
    step: i64,
}

impl Table {
    fn new(problem: &Problem, tensors: &[Sizes; 3], places: [CUdeviceptr; 3]) -> Self {
        let (geometry, result) = (&problem.geometry, problem.pass.result());
        let steps = tensors.map(|it| geometry.steps(it).map(|step| step as i64));
        let sizes = tensors.map(|it| it.map(|size| size as i64));
        let [stride, padding, dilation] =
            [geometry.stride, geometry.padding, geometry.dilation].map(|it| it.map(|it| it as i64));

        // The axes that no window slides along: the size of each, and its step in each tensor.
        let (groups, [x, w, y]) = (geometry.groups as i64, steps);
        let (channels, filters) = (sizes[WEIGHTS][1], sizes[WEIGHTS][0] / groups);
        let item = (sizes[INPUT][0], [x[0], 0, y[0]]);
        let group = (groups, [channels * x[1], filters * w[0], filters * y[1]]);
        let (channel, filter) = ((channels, [x[1], w[1], 0]), (filters, [0, w[0], y[1]]));

        // The input's coordinate is `output * stride + weight * dilation - padding`. The input's gradient
        // solves that for the output's.
        let (first, second, kept, summed) = match problem.pass {
            Pass::Forward => (INPUT, WEIGHTS, [item, group, filter], channel),
            Pass::InputGradient => (OUTPUT, WEIGHTS, [item, group, channel], filter),
            Pass::WeightGradient => (INPUT, OUTPUT, [group, filter, channel], item),
        };
        let sign = if first == INPUT { 1 } else { -1 };
        let slides = [[1; 3], dilation.map(|it| sign * it), stride];

        // Each digit comes with its step in the result.
        let axis = |(size, steps): (i64, [i64; 3])| {
            (steps[result], Digit { size, steps: [steps[first], steps[second], 0, 0, 0] })
        };
        let side = |tensor: usize, side: usize| {
            let mut moves = [0; 5];
            moves[1] = if tensor == second { steps[second][2 + side] } else { 0 };
            moves[2 + side] = slides[tensor][side];
            (steps[result][2 + side], Digit { size: sizes[tensor][2 + side], steps: moves })
        };
        let mut of_element: [_; 6] =
            array::from_fn(|it| if it < 3 { side(result, it) } else { axis(kept[it - 3]) });
        // The result has no gaps, so an element's index is then its offset.
        of_element.sort_by_key(|(step, _)| *step);
        let mut term_digits =
            [side(second, 0).1, side(second, 1).1, side(second, 2).1, axis(summed).1];
        term_digits.sort_by_key(|digit| digit.steps[1]);

        let (elements, terms): (i64, i64) =
            (sizes[result].iter().product(), term_digits.iter().map(|it| it.size).product());
        let lanes = (THREADS as i64 / elements).min(terms).clamp(1, BLOCK as i64);
        Self {
            addresses: [first, second, result].map(|it| places[it]),
            lanes: 1 << lanes.ilog2(),
            terms,
            elements,
            origin: array::from_fn(|it| if it < 2 { 0 } else { -sign * padding[it - 2] }),
            element_digits: of_element.map(|(_, digit)| digit),
            term_digits,
            sides: array::from_fn(|it| Side {
                divisor: if first == INPUT { 1 } else { stride[it] },
                size: sizes[first][2 + it],
                step: steps[first][2 + it],
            }),
        }
    }
}

/// # Safety
/// The addresses must be those of the problem's tensors, of which none is empty. The stream must be ordered with
/// other work on them, and its context be current.
#[cold]
pub(super) unsafe fn run(
    device: &Device,
    problem: &Problem,
    tensors: &[Sizes; 3],
    places: [CUdeviceptr; 3],
    stream: CUstream,
) -> Result<()> {
    let kernel = device.handle(Kernels::load)?.functions[problem.format as usize];
    let mut table = Table::new(problem, tensors, places);
    // No GPU holds a result that needs too many blocks, and the driver would refuse this count.
    let blocks = (table.elements as u64 * table.lanes as u64).div_ceil(BLOCK as u64);
    let (blocks, threads) = (blocks.try_into().unwrap_or(u32::MAX), BLOCK as u32);
    let arguments = &mut ptr::from_mut(&mut table).cast::<c_void>();
    // SAFETY: the argument is the kernel's, and its digits and sides keep the kernel within the tensors.
    let status = unsafe {
        cuLaunchKernel(kernel, blocks, 1, 1, threads, 1, 1, 0, stream, arguments, null_mut())
    };
    Ok(status.result()?)
}

/// A `Module` would hold its device, and so keep the context open for ever.
struct Kernels {
    module: CUmodule,
    /// By their formats.
    functions: Vec<CUfunction>,
}

// SAFETY: the driver lets any number of threads use a module and its functions.
unsafe impl Send for Kernels {}
// SAFETY: likewise.
unsafe impl Sync for Kernels {}

impl Kernels {
    fn load() -> Result<Self> {
        let c_string = |text: String| CString::new(text).unwrap_or_default();
        let header = ".version 6.0\n.target sm_50\n.address_size 64\n".to_owned();
        let text = c_string(iter::once(header).chain(Format::ALL.map(entry)).collect());
        let mut module = null_mut();
        // SAFETY: the text ends in NUL, and `module` outlives the call.
        unsafe { cuModuleLoadData(&mut module, text.as_ptr().cast()) }.result()?;
        let mut this = Self { module, functions: Vec::new() };
        for format in Format::ALL {
            let (name, mut function) = (c_string(name(format)), null_mut());
            // SAFETY: the module is valid, and the others outlive the call.
            unsafe { cuModuleGetFunction(&mut function, module, name.as_ptr()) }.result()?;
            this.functions.push(function);
        }
        Ok(this)
    }
}

impl Drop for Kernels {
    fn drop(&mut self) {
        // SAFETY: it is ours, and whatever used it held the device.
        let _ = unsafe { cuModuleUnload(self.module) };
    }
}

fn name(format: Format) -> String {
    format!("cuew_convolve_{format:?}")
}

/// The PTX of the kernel for one format.
fn entry(format: Format) -> String {
    let (load, store) = match format {
        Format::F64 => ("ld.global.f64 %value, [%address];", "st.global.f64 [%address], %sum;"),
        Format::F32 => (
            "ld.global.f32 %single, [%address]; cvt.f64.f32 %value, %single;",
            "cvt.rn.f32.f64 %single, %sum; st.global.f32 [%address], %single;",
        ),
        Format::F16 => (
            "ld.global.b16 %half, [%address]; cvt.f64.f16 %value, %half;",
            "cvt.rn.f16.f64 %half, %sum; st.global.b16 [%address], %half;",
        ),
        // Older GPUs have no instructions for it. It is the upper half of an `f32`, rounded to even.
        Format::Bf16 => (
            "ld.global.u16 %word, [%address]; shl.b32 %word, %word, 16; mov.b32 %single, %word;
             cvt.f64.f32 %value, %single;",
            "cvt.rn.f32.f64 %single, %sum; mov.b32 %word, %single; bfe.u32 %bit, %word, 16, 1;
             add.u32 %word, %word, %bit; add.u32 %word, %word, 0x7FFF; shr.u32 %word, %word, 16;
             setp.nan.f32 %p, %single, %single; selp.b32 %word, 0x7FFF, %word, %p;
             st.global.u16 [%address], %word;",
        ),
    };
    let origin =
        |it| format!("ld.param.u64 %start{it}, [table+{}];", offset_of!(Table, origin) + 8 * it);
    let origin = lines(5, origin) + &digits(offset_of!(Table, element_digits), 6, "start");
    let start = lines(5, |it| format!("mov.u64 %at{it}, %start{it};"));
    include_str!("fallback.ptx")
        .replace("NAME", &name(format))
        .replace("TABLE_BYTES", &size_of::<Table>().to_string())
        .replace("ELEMENT_BYTES", &format.size().to_string())
        .replace("ELEMENT_DIGITS", &origin)
        .replace("TERM_DIGITS", &(start + &digits(offset_of!(Table, term_digits), 4, "at")))
        .replace("SIDES", &lines(3, side))
        .replace("LOAD", load)
        .replace("STORE", store)
}

/// Takes the digits at this offset off `%rest`, and adds their steps to the five registers of this name.
fn digits(offset: usize, count: usize, numbers: &str) -> String {
    lines(count, |digit| {
        let at = offset + digit * size_of::<Digit>();
        let step = |it: usize| {
            let (at, number) = (at + offset_of!(Digit, steps) + 8 * it, format!("%{numbers}{it}"));
            format!(
                "ld.param.u64 %field, [table+{at}]; mad.lo.u64 {number}, %digit, %field, {number};"
            )
        };
        format!(
            "ld.param.u64 %field, [table+{at}]; div.u64 %next, %rest, %field;
             mul.lo.u64 %digit, %next, %field; sub.u64 %digit, %rest, %digit; mov.u64 %rest, %next;
             {}",
            lines(5, step)
        )
    })
}

/// Skips the term if this coordinate is not in the first tensor, and else adds it to that tensor's offset.
fn side(index: usize) -> String {
    let at = offset_of!(Table, sides) + index * size_of::<Side>();
    let (size, step) = (at + offset_of!(Side, size), at + offset_of!(Side, step));
    let coordinate = format!("%at{}", 2 + index);
    format!(
        "setp.lt.s64 %p, {coordinate}, 0; @%p bra next_term;
         ld.param.u64 %field, [table+{at}]; div.u64 %next, {coordinate}, %field;
         mul.lo.u64 %digit, %next, %field; setp.ne.u64 %p, %digit, {coordinate};
         ld.param.u64 %field, [table+{size}]; setp.ge.or.u64 %p, %next, %field, %p; @%p bra next_term;
         ld.param.u64 %field, [table+{step}]; mad.lo.u64 %at0, %next, %field, %at0;"
    )
}

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|index| line(index) + "\n").collect()
}
