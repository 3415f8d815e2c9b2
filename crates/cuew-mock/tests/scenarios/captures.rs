//! Graphs, and what invalidates a capture.

use std::ptr::null_mut;
use std::thread;

use cuew::*;

use crate::rig::*;

scenarios!(
    replaying,
    a_second_stream_joins,
    beginning_and_ending,
    what_invalidates_one,
    what_does_not,
    modes,
    work_that_is_refused,
    a_stream_that_joined_is_destroyed,
);

pub const GLOBAL: CUstreamCaptureMode = CU_STREAM_CAPTURE_MODE_GLOBAL;
const LOCAL: CUstreamCaptureMode = CU_STREAM_CAPTURE_MODE_THREAD_LOCAL;
const RELAXED: CUstreamCaptureMode = CU_STREAM_CAPTURE_MODE_RELAXED;
const UNSUPPORTED: CUresult = CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
const INVALIDATED: CUresult = CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;

/// The results of the work and of the capture's end, and the graph.
#[track_caller]
pub fn capture(
    stream: CUstream,
    mode: CUstreamCaptureMode,
    work: impl FnOnce() -> CUresult,
) -> ([CUresult; 2], CUgraph) {
    let mut graph = null_mut();
    // SAFETY: the scenarios' streams are alive.
    unsafe {
        ok(cuStreamBeginCapture(stream, mode));
        ([work(), cuStreamEndCapture(stream, &mut graph)], graph)
    }
}

/// Has `to` wait for `from`.
pub fn order(from: CUstream, to: CUstream, mark: CUevent) -> CUresult {
    // SAFETY: the scenarios' handles are alive.
    unsafe {
        ok(cuEventRecord(mark, from));
        cuStreamWaitEvent(to, mark, 0)
    }
}

#[track_caller]
fn status(stream: CUstream) -> CUstreamCaptureStatus {
    // SAFETY: the scenarios' streams are alive.
    made(|out| unsafe { cuStreamIsCapturing(stream, out) })
}

fn replaying() {
    let rig = Rig::new();
    let (first, second, x, y) = (stream(), stream(), upload(&[1, 2]), upload(&[0, 0]));
    // SAFETY: each range is within its buffer, and no handle is used after its end.
    unsafe {
        let (results, graph) = capture(first, GLOBAL, || {
            ok(rig.add(first, x, 2, 10));
            ok(cuMemcpyDtoDAsync(y, x, 8, first));
            cuMemsetD32Async(y, 7, 1, first)
        });
        same((results, download(first, x)), ([CUDA_SUCCESS; 2], [1, 2]));
        let instance = made(|out| cuGraphInstantiate(out, graph, 0));
        ok(cuGraphDestroy(graph));

        // Its launches wait for each other, whatever their streams.
        rig.linger(first);
        ok(cuGraphLaunch(instance, first));
        ok(cuGraphLaunch(instance, second));
        ok(cuGraphExecDestroy(instance));
    }
    same(download(second, y), [7, 22]);
}

fn a_second_stream_joins() {
    let rig = Rig::new();
    let (main, side, mark, x) = (stream(), stream(), event(), upload(&[0, 0]));
    let fork = || {
        ok(order(main, side, mark));
        same(status(side), CU_STREAM_CAPTURE_STATUS_ACTIVE);
        ok(rig.add(main, x, 1, 1));
        rig.add(side, x + 4, 1, 2)
    };
    same(capture(main, GLOBAL, fork).0, [CUDA_SUCCESS, CUDA_ERROR_STREAM_CAPTURE_UNJOINED]);
    same([status(main), status(side)], [CU_STREAM_CAPTURE_STATUS_NONE; 2]);

    let (results, graph) = capture(main, GLOBAL, || {
        ok(fork());
        ok(order(side, main, mark));
        rig.add(main, x, 2, 10)
    });
    same((results, status(side)), ([CUDA_SUCCESS; 2], CU_STREAM_CAPTURE_STATUS_NONE));
    // SAFETY: every handle is alive.
    unsafe {
        same(cuEventQuery(mark), CUDA_ERROR_INVALID_VALUE);
        same(cuStreamWaitEvent(side, mark, 0), CUDA_ERROR_INVALID_VALUE);
        ok(cuGraphLaunch(made(|out| cuGraphInstantiate(out, graph, 0)), side));
    }
    same(download(side, x), [11, 12]);
}

fn beginning_and_ending() {
    Rig::new();
    let (main, side, mark) = (stream(), stream(), event());
    // SAFETY: every handle is alive.
    unsafe {
        let end = |stream| tried(|out| cuStreamEndCapture(stream, out));
        same(cuStreamBeginCapture(null_mut(), GLOBAL), UNSUPPORTED);
        same(end(main), CUDA_ERROR_ILLEGAL_STATE);
        let twice = capture(main, GLOBAL, || cuStreamBeginCapture(main, GLOBAL));
        same(twice.0, [CUDA_ERROR_ILLEGAL_STATE, CUDA_SUCCESS]);
        let elsewhere = capture(main, GLOBAL, || {
            ok(order(main, side, mark));
            end(side)
        });
        same(elsewhere, ([CUDA_ERROR_STREAM_CAPTURE_UNMATCHED, INVALIDATED], null_mut()));
    }
}

fn what_invalidates_one() {
    let rig = Rig::new();
    let (other, mark, x) = (stream(), event(), upload(&[0]));
    // SAFETY: every handle is alive, and `x` has one number.
    unsafe {
        let main = made(|out| cuStreamCreate(out, 0));
        let attempt = |work: &dyn Fn() -> CUresult| capture(main, GLOBAL, work).0;
        same(attempt(&|| cuStreamSynchronize(main)), [UNSUPPORTED, INVALIDATED]);
        same(attempt(&|| cuStreamQuery(main)), [UNSUPPORTED, INVALIDATED]);
        same(attempt(&|| cuStreamSynchronize(other)), [UNSUPPORTED, INVALIDATED]);
        same(attempt(&|| cuCtxSynchronize()), [UNSUPPORTED, INVALIDATED]);
        same(attempt(&|| tried(|out| cuMemAlloc(out, 4))), [UNSUPPORTED, INVALIDATED]);
        same(attempt(&|| tried(|out| cuMemAllocHost(out, 4))), [UNSUPPORTED, INVALIDATED]);
        same(attempt(&|| tried(|out| cuMemAllocAsync(out, 4, other))), [UNSUPPORTED, INVALIDATED]);
        let implicit = CUDA_ERROR_STREAM_CAPTURE_IMPLICIT;
        same(attempt(&|| rig.add(null_mut(), x, 1, 1)), [implicit, INVALIDATED]);
        let isolation = CUDA_ERROR_STREAM_CAPTURE_ISOLATION;
        same(attempt(&|| order(other, main, mark)), [isolation, INVALIDATED]);
        let captured_event = || {
            ok(cuEventRecord(mark, main));
            cuEventSynchronize(mark)
        };
        same(attempt(&captured_event), [CUDA_ERROR_CAPTURED_EVENT, INVALIDATED]);
        let merge = || {
            let [result, end] = capture(other, GLOBAL, || order(other, main, mark)).0;
            same(end, INVALIDATED);
            result
        };
        same(attempt(&merge), [CUDA_ERROR_STREAM_CAPTURE_MERGE, INVALIDATED]);
        let more_work = || {
            same(cuMemFree(x), UNSUPPORTED);
            same(status(main), CU_STREAM_CAPTURE_STATUS_INVALIDATED);
            rig.add(main, x, 1, 1)
        };
        same(attempt(&more_work), [INVALIDATED; 2]);
        same(download(main, x), [0]);
    }
}

fn what_does_not() {
    let rig = Rig::new();
    let (main, other, x) = (stream(), stream(), upload(&[0]));
    // SAFETY: no handle is used after its end.
    let (results, _) = capture(main, GLOBAL, || unsafe {
        ok(cuEventDestroy(event()));
        ok(cuStreamDestroy(stream()));
        same(status(null_mut()), CU_STREAM_CAPTURE_STATUS_NONE);
        same(launch(rig.linger, [0, 1, 0], other, &[]), CUDA_ERROR_INVALID_VALUE);
        rig.add(other, x, 1, 1)
    });
    same((results, download(other, x)), ([CUDA_SUCCESS; 2], [1]));
}

fn modes() {
    let context = Rig::new().context.expose_provenance();
    let main = stream();
    // SAFETY: the context is alive, and each place is of its function's type.
    unsafe {
        let allocate = |mut mode| {
            ok(cuCtxSetCurrent(std::ptr::with_exposed_provenance_mut(context)));
            ok(cuThreadExchangeStreamCaptureMode(&mut mode));
            let result = tried(|out| cuMemAlloc(out, 4));
            ok(cuThreadExchangeStreamCaptureMode(&mut mode));
            result
        };
        let elsewhere = |mode| thread::scope(|it| it.spawn(|| allocate(mode)).join().unwrap());
        let (allowed, refused) = ([CUDA_SUCCESS; 2], [UNSUPPORTED, INVALIDATED]);
        same(capture(main, GLOBAL, || allocate(RELAXED)).0, allowed);
        same(capture(main, RELAXED, || allocate(GLOBAL)).0, allowed);
        same(capture(main, LOCAL, || allocate(GLOBAL)).0, refused);
        same(capture(main, LOCAL, || elsewhere(GLOBAL)).0, allowed);
        same(capture(main, GLOBAL, || elsewhere(LOCAL)).0, allowed);
        same(capture(main, GLOBAL, || elsewhere(GLOBAL)).0, refused);
    }
}

fn a_stream_that_joined_is_destroyed() {
    let rig = Rig::new();
    let (main, side, mark, x) = (stream(), stream(), event(), upload(&[0]));
    // SAFETY: no handle is used after its end.
    unsafe {
        let (results, graph) = capture(main, GLOBAL, || {
            ok(order(main, side, mark));
            ok(rig.add(side, x, 1, 2));
            ok(cuEventRecord(mark, side));
            ok(cuStreamDestroy(side));
            cuStreamWaitEvent(main, mark, 0)
        });
        same(results, [CUDA_SUCCESS; 2]);
        ok(cuGraphLaunch(made(|out| cuGraphInstantiate(out, graph, 0)), main));
    }
    same(download(main, x), [2]);
}

fn work_that_is_refused() {
    let foreign = Rig::new().linger;
    let (foreign_event, rig) = (event(), Rig::new());
    let (main, x, y) = (stream(), upload(&[0]), upload(&[0; 2]));
    let attempt = |work: &dyn Fn() -> CUresult| capture(main, GLOBAL, work).0;
    let (value, handle) = (CUDA_ERROR_INVALID_VALUE, CUDA_ERROR_INVALID_HANDLE);
    for shape in [[0, 1, 0], [1, 1025, 0], [1, 1, 1 << 20]] {
        same(attempt(&|| launch(rig.linger, shape, main, &[])), [value, INVALIDATED]);
    }
    same(attempt(&|| launch(null_mut(), [1, 1, 0], main, &[])), [handle, CUDA_SUCCESS]);
    same(attempt(&|| launch(foreign, [1, 1, 0], main, &[])), [handle, CUDA_SUCCESS]);
    // SAFETY: the driver checks each range and handle.
    unsafe {
        same(attempt(&|| cuMemcpyDtoDAsync(x, y, 8, main)), [value, CUDA_SUCCESS]);
        same(attempt(&|| cuMemcpyHtoDAsync(x, null_mut(), 4, main)), [value, CUDA_SUCCESS]);
        same(attempt(&|| cuMemsetD32Async(y + 2, 0, 1, main)), [value, CUDA_SUCCESS]);
        same(attempt(&|| cuEventRecord(foreign_event, main)), [handle, CUDA_SUCCESS]);
        same(attempt(&|| cuStreamWaitEvent(main, null_mut(), 0)), [handle, INVALIDATED]);
    }
}
