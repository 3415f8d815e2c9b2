//! The tests of candle-core and candle-nn as one program. `scripts/candle` lists their files in `files/all.rs`.

#![allow(unexpected_cfgs, reason = "some files are for other features of candle")]

extern crate candle_core as candle;

// One of those files expects these names at the root of its crate.
use candle_core::quantized::{self, k_quants};

include!("files/all.rs");
#[cfg(feature = "mock")]
include!("mock/enclosing.rs");
