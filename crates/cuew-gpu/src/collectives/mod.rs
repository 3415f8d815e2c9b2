//! Safe collectives between GPUs, over NCCL. It needs the feature `collectives`.
//!
//! Each GPU takes part through a [`Communicator`], which has a rank and a stream. Give each rank a thread or a
//! process of its own, or have one thread call for all ranks in a [`group`].
//!
//! ```no_run
//! use cuew_gpu::Device;
//! use cuew_gpu::collectives::{Communicator, Reduction, group};
//!
//! let streams = [Device::open(0)?.stream()?, Device::open(1)?.stream()?];
//! let ranks = Communicator::all(&streams)?;
//! let (mut a, mut b) = (streams[0].upload(&[1.0f32, 2.0])?, streams[1].upload(&[10.0f32, 20.0])?);
//! group(|group| {
//!     group.on(&ranks[0]).all_reduce_in_place(&mut a, Reduction::Sum)?;
//!     group.on(&ranks[1]).all_reduce_in_place(&mut b, Reduction::Sum)
//! })?;
//! assert_eq!([a.to_vec()?, b.to_vec()?], [[11.0, 22.0]; 2]);
//! # Ok::<(), cuew_gpu::Error>(())
//! ```
//!
//! NCCL 2.14 or later is loaded with the first id or communicator.

// From the bottom up.
mod library;
mod reduction;

mod id;

mod peers;

mod communicator;

mod operation;

mod groups;

mod methods;

pub use communicator::Communicator;
pub use groups::{Group, Member, group};
pub use id::UniqueId;
pub use reduction::{Number, Reduction};
