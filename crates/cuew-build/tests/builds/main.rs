//! Builds as users run them. Those under `wheels` use NVIDIA's nvcc 13.0, from `scripts/test-matrix`.
#![cfg(target_os = "linux")]

mod cpp;
mod forwarding;
mod inputs;
mod launchers;
mod layers;
mod metal;
mod other_toolchains;
mod overlaid;
mod pairs;
mod project;
mod races;
mod reruns;
mod script;
mod stand_in;
mod wheels;
