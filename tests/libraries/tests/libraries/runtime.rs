//! The names that CUDA 13 gave to the runtime's later forms.

use std::ptr::{null, null_mut};

use cuew_cudart::*;
use fake_driver::*;

use crate::assert_says;
use crate::machine::with_file;

const CALLS: [fn() -> cudaError_t; 5] = {
    // SAFETY: the fake reads no argument.
    unsafe {
        [
            || cudaMemAdvise(null(), 0, cudaMemAdviseSetReadMostly, Default::default()),
            || per_thread::cudaMemPrefetchAsync(null(), 0, Default::default(), 0, null_mut()),
            || {
                let (stream, status, id) = (null_mut(), null_mut(), null_mut());
                let (graph, nodes, edges, count) = (null_mut(), null_mut(), null_mut(), null_mut());
                cudaStreamGetCaptureInfo(stream, status, id, graph, nodes, edges, count)
            },
            || cudaSignalExternalSemaphoresAsync(null(), null(), 0, null_mut()),
            || cudaMemcpy3DBatchAsync(0, null_mut(), 0, null_mut()),
        ]
    }
};

const REFUSED: u32 = cudaErrorNotSupported.0;

/// Requires that each call reaches this form of its function.
fn assert_reaches(fake: Fake, forms: [u32; 5]) {
    with_file("CUEW_CUDART_PATH", fake, || {
        for (call, form) in CALLS.into_iter().zip(forms) {
            let status = call();
            assert_eq!(status.0, form);
            if form == REFUSED {
                assert_says(status.result().unwrap_err(), &["was not called", "CUDA runtime 12."]);
            }
        }
    });
}

#[test]
fn on_13_each_is_its_own_export() {
    assert_reaches(CUDART_13_0, [101; 5]);
}

#[test]
fn on_12_each_is_the_later_form_and_a_batch_is_refused() {
    assert_reaches(CUDART_12_9, [102, 102, 103, 102, REFUSED]);
}

#[test]
fn where_12_has_no_later_form_the_older_is_not_called() {
    assert_reaches(CUDART_12_1, [REFUSED, REFUSED, REFUSED, 102, REFUSED]);
}

#[test]
fn on_12_no_pointer_is_in_a_locality_domain() {
    with_file("CUEW_CUDART_PATH", CUDART_12_9, || {
        let mut attributes = cudaPointerAttributes::default();
        // SAFETY: `attributes` outlives the call that writes it.
        unsafe { cudaPointerGetAttributes(&mut attributes, null()) }.result().unwrap();
        // SAFETY: both members are numbers.
        assert_eq!(unsafe { attributes.data.localityDomainOrdinal }, -1);
    });
}
