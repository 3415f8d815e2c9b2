//! Averages a gradient over all of this machine's GPUs, with a thread for each. It needs the feature `collectives`.

use std::thread;

use cuew_gpu::collectives::{Communicator, Reduction, UniqueId};
use cuew_gpu::{Device, Result};

/// With a process for each GPU, this is all that each does, once it has the id's bytes.
fn train(id: &UniqueId, rank: usize, world_size: usize) -> Result<()> {
    let stream = Device::open(rank)?.stream()?;
    let communicator = Communicator::new(&stream, id, rank, world_size)?;
    let mut gradient = stream.upload(&[2.0 * rank as f32 + 1.0; 1000])?;
    communicator.all_reduce_in_place(&mut gradient, Reduction::Average)?;

    let gradient = gradient.to_vec()?;
    assert!(gradient.iter().all(|it| (it - world_size as f32).abs() < 1e-3));
    println!("rank {rank} of {world_size} has the average, {}", gradient[0]);
    Ok(())
}

fn main() -> Result<()> {
    let (id, gpus) = (UniqueId::new()?, Device::list()?.len());
    let ranks = Vec::from_iter((0..gpus).map(|rank| thread::spawn(move || train(&id, rank, gpus))));
    ranks.into_iter().try_for_each(|rank| rank.join().expect("a rank has panicked"))
}
