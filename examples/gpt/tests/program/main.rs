//! The program on the mock, with tiny models that the tests write. The build needs nvcc:
//! `cargo test -p gpt --features mock`.

mod hub;
mod refusals;
mod rig;
mod texts;
mod tiny;
