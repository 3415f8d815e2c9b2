//! An all-reduce on one rank, beside NCCL's own call and cudarc's safe layer.

use std::os::unix::fs::symlink;
use std::process::{self, Command};
use std::ptr::null_mut;
use std::{env, slice};

use cudarc::nccl::{Comm, ReduceOp};
use cuew_gpu::collectives::{Communicator, Reduction};
use cuew_nccl::*;

use super::rivals::{Plan, Rival, Rivals};
use crate::Result;
use crate::report::Report;

/// With one rank NCCL only copies, so the host's time decides, and it is as short as it can be.
const LEN: usize = 1024;

/// cudarc does not try the name `libnccl.so.2`, and a wheel has no other. Then this runs the program again with a
/// link that cudarc finds, and exits.
pub fn let_cudarc_find_nccl() -> Result<()> {
    const AGAIN: &str = "CUEW_BENCH_HAS_LINK";
    // SAFETY: NCCL is safe to load.
    if env::var_os(AGAIN).is_some() || unsafe { cudarc::nccl::sys::is_culib_present() } {
        return Ok(());
    }
    let (folder, earlier) = (tempfile::tempdir()?, env::var_os("LD_LIBRARY_PATH"));
    symlink(init()?.path(), folder.path().join("libnccl.so"))?;
    let path =
        env::join_paths(earlier.iter().flat_map(env::split_paths).chain([folder.path().into()]))?;
    let mut again = Command::new(env::current_exe()?);
    let status =
        again.args(env::args_os().skip(1)).env(AGAIN, "1").env("LD_LIBRARY_PATH", path).status()?;
    drop(folder);
    process::exit(status.code().unwrap_or(1))
}

pub fn measure(rivals: &Rivals, report: &mut Report) -> Result<()> {
    let (stream, host) = (&rivals.ours, Vec::from_iter((0..LEN).map(|it| it as f32)));
    let (x, mut y) = (stream.upload(&host)?, stream.alloc_zeroed(LEN)?);
    let (ours, raw_y) =
        (Communicator::all(slice::from_ref(stream))?.remove(0), stream.alloc_zeroed::<f32>(LEN)?);
    let (_current, mut raw) = (stream.device().enter()?, null_mut());
    // SAFETY: there is room for one communicator, and one GPU.
    unsafe { ncclCommInitAll(&mut raw, 1, &0) }.result()?;
    let (from, to) = (x.as_raw() as _, raw_y.as_raw() as _);
    let mut cudarc = rivals.for_each_cudarc(|stream| {
        let ranks =
            Comm::from_devices(vec![stream.clone()]).map_err(|error| format!("{error:?}"))?;
        Ok((ranks, stream.clone_htod(&host)?, stream.alloc_zeros::<f32>(LEN)?))
    })?;

    let plan = Plan::new("an all-reduce of 4 KiB on one rank, on the host", Some(1.03), 601, 100);
    let figure = rivals.compare(Plan { ours_has_context: true, ..plan }, |rival| {
        match rival {
            Rival::Raw => {
                // SAFETY: both buffers have that many elements, and only this stream uses them.
                unsafe { ncclAllReduce(from, to, LEN, ncclFloat32, ncclSum, raw, rivals.raw) }
                    .result()?
            }
            Rival::Ours => ours.all_reduce(&x, &mut y, Reduction::Sum)?,
            Rival::Cudarc(index) => {
                let (ranks, x, y) = &mut cudarc[index];
                ranks[0].all_reduce(x, y, &ReduceOp::Sum).map_err(|error| format!("{error:?}"))?;
            }
        }
        Ok(())
    })?;
    if [y.to_vec()?, raw_y.to_vec()?, rivals.cudarc[0].clone_dtoh(&cudarc[0].2)?]
        .iter()
        .any(|it| *it != host)
    {
        return Err("an all-reduce on one rank has not given its input".into());
    }
    report.add(figure.and_no_more_than_cudarc());
    // SAFETY: its work has ended.
    Ok(unsafe { ncclCommDestroy(raw) }.result()?)
}
