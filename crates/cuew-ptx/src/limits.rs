//! The limits that keep bad input from exhausting the host. docs/kernels/testing.md states them.

/// The bytes of a module's text.
pub const TEXT: usize = 1 << 30;

/// Braces and parentheses inside each other.
pub const NESTING: u32 = 64;

/// The bytes of one variable in global memory.
pub const VARIABLE: u64 = 1 << 40;

/// The bytes of a block's shared memory, which is more than any GPU has.
pub const SHARED: u64 = 256 << 10;

/// The shared variables of a kernel.
pub const SHARED_VARIABLES: usize = 500;

/// The bytes of a thread's stack, as on a GPU.
pub const STACK: u64 = 512 << 10;

/// Calls inside each other.
pub const CALLS: usize = 1024;

/// The registers of all the calls that a thread is in.
pub const REGISTERS: usize = 1 << 18;

/// The bytes that one launch prints. A GPU drops text too, when its buffer is full.
pub const OUTPUT: usize = 1 << 20;
