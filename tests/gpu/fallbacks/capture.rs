//! Scenarios for stream capture. Each captures the thread's stream, and then calls it `stream`.

use std::ptr::{null, null_mut};
use std::slice;

use cuew::*;

use super::comparison::note;
use crate::fixtures::{Words, node_count, ok};

/// Returns the graph of what `work` puts into the thread's stream.
fn capture(work: impl FnOnce()) -> CUgraph {
    let mut graph = null_mut();
    // SAFETY: `graph` outlives the call.
    unsafe {
        ok!(cuStreamBeginCapture(CU_STREAM_PER_THREAD, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL));
        work();
        ok!(cuStreamEndCapture(CU_STREAM_PER_THREAD, &mut graph));
    }
    graph
}

pub fn status(get_info: tcuStreamGetCaptureInfo, stream: CUstream) {
    let ask = |stream| {
        let (mut status, mut id) = (CU_STREAM_CAPTURE_STATUS_INVALIDATED, 0);
        // SAFETY: every output but the status is optional.
        let result = unsafe {
            get_info(stream, &mut status, &mut id, null_mut(), null_mut(), null_mut(), null_mut())
        };
        result.result().map(|()| (status, id)).map_err(|error| error.code())
    };
    assert_eq!(ask(stream).unwrap().0, CU_STREAM_CAPTURE_STATUS_NONE);
    for _ in 0..2 {
        capture(|| {
            let (status, id) = ask(stream).unwrap();
            assert_eq!(status, CU_STREAM_CAPTURE_STATUS_ACTIVE);
            note("id", id);
            note("the legacy stream meanwhile", ask(CU_STREAM_LEGACY));
        });
    }
}

pub fn dependencies(
    get_info: tcuStreamGetCaptureInfo,
    update: tcuStreamUpdateCaptureDependencies,
    stream: CUstream,
) {
    let words = Words::new([0; 4]);
    let (set, add) = (CU_STREAM_SET_CAPTURE_DEPENDENCIES.0, CU_STREAM_ADD_CAPTURE_DEPENDENCIES.0);
    // SAFETY: the handles come from the driver, and its list of nodes is copied at once.
    unsafe {
        let ask = || {
            let (mut status, mut id) = Default::default();
            let (mut graph, mut nodes, mut len) = (null_mut(), null(), 0);
            let no_edges = null_mut();
            ok!(get_info(stream, &mut status, &mut id, &mut graph, &mut nodes, no_edges, &mut len));
            assert_eq!(status, CU_STREAM_CAPTURE_STATUS_ACTIVE);
            assert_ne!(len, 0);
            note("id and dependencies", (id, len));
            (graph, slice::from_raw_parts(nodes, len).to_vec())
        };
        let add_node = || {
            ok!(cuMemsetD32Async(words.0, 1, 4, CU_STREAM_PER_THREAD));
            ask().1[0]
        };

        note("not capturing", update(stream, null_mut(), null(), 0, set));
        let mut seen = null_mut();
        let graph = capture(|| {
            let (mut first, mut second) = (add_node(), add_node());
            ok!(update(stream, &mut first, null(), 1, set));
            assert_eq!(ask().1, [first]);
            ok!(update(stream, &mut second, null(), 1, add));
            assert_eq!(ask().1, [first, second]);
            seen = ask().0;
        });
        assert_eq!((seen, node_count(graph)), (graph, 2));
    }
}
