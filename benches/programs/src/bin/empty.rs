//! What any Rust program weighs.

fn main() {}
