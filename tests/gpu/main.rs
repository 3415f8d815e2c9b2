//! The bindings against a real driver and a real GPU. Every test is ignored by default, and fails
//! when run without one: `cargo test --test gpu -- --ignored`, or see `scripts/gpu-gather`.

#[cfg(target_os = "linux")]
mod exports;
#[cfg(target_os = "linux")]
mod fallbacks;
mod fixtures;
mod per_thread;
mod results;
