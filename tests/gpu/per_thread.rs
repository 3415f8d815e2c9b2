//! In `per_thread`, the null stream is the calling thread's own.

use std::ptr::null_mut;

use cuew::per_thread::*;

use crate::fixtures::{Words, fill_kernel, fill_params, node_count, ok, out, use_gpu};

#[test]
#[ignore = "needs a GPU"]
fn a_launch_on_the_null_stream_goes_to_the_threads_stream() {
    use_gpu();
    let (kernel, words) = (fill_kernel(), Words::new([0; 4]));
    let launch = |value| {
        let params = fill_params(words, value);
        // SAFETY: four threads write four words.
        unsafe { ok!(cuLaunchKernel(kernel, 1, 1, 1, 4, 1, 1, 0, null_mut(), params, null_mut())) }
    };
    launch(1);
    assert_eq!(words.read(), [1; 4]);

    // Capturing the thread's stream by its name shows where the launch goes.
    let mut graph = null_mut();
    // SAFETY: the handles come from the driver.
    unsafe {
        ok!(cuew::cuStreamBeginCapture(CU_STREAM_PER_THREAD, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL));
        launch(2);
        ok!(cuew::cuStreamEndCapture(CU_STREAM_PER_THREAD, &mut graph));
        assert_eq!((node_count(graph), words.read()), (1, [1; 4]));
        ok!(cuGraphLaunch(out!(cuGraphInstantiate, graph, 0), null_mut()));
    }
    assert_eq!(words.read(), [2; 4]);
}
