//! Collectives with one rank, which is all that one GPU can have.

pub mod case;

mod one_rank;
