//! Writes each constant to a file, and calls the library.

use std::fs;

include!(concat!(env!("OUT_DIR"), "/ptx.rs"));

unsafe extern "C" {
    safe fn number_after_a_launch() -> i32;
}

fn main() {
    fs::write("fill.ptx", FILL).unwrap();
    fs::write("hopper.ptx", HOPPER).unwrap();
    print!("{} {}", env!("HIGHEST"), number_after_a_launch());
}
