//! What only one library has: a status that is a struct, a large argument, a private export.

use std::ptr::{null, null_mut};

use cuew_cufile::*;
use fake_driver::*;

use crate::assert_says;
use crate::machine::with_file;

#[test]
fn a_status_that_is_a_struct_comes_back_whole() {
    with_file("CUEW_CUFILE_PATH", CUFILE_1_15, || {
        // SAFETY: it takes nothing.
        let status = unsafe { cuFileDriverOpen() };
        assert_eq!(
            (status.err, status.cu_err),
            (CU_FILE_CUDA_DRIVER_ERROR, cuew::CUDA_ERROR_NO_DEVICE)
        );
        assert_says(
            status.result().unwrap_err(),
            &["CU_FILE_CUDA_DRIVER_ERROR", file!(), "`cu_err`"],
        );
        // SAFETY: the fake lacks it.
        let lacking = unsafe { cuFileDriverClose() }.result().unwrap_err();
        assert_says(
            lacking,
            &["PLATFORM_NOT_SUPPORTED", "cuFileDriverClose_v2 is not in this cuFile"],
        );
    });
}

#[test]
fn with_no_library_that_struct_is_a_failure() {
    Case::new().path_variable("CUEW_CUFILE_PATH", "absent").run(|_| {
        // SAFETY: it takes nothing.
        let error = unsafe { cuFileDriverOpen() }.result().unwrap_err();
        assert_says(error, &["DRIVER_NOT_INITIALIZED", "no usable cuFile", "CUEW_CUFILE_PATH"]);
    });
}

#[test]
fn a_struct_inside_a_struct_is_rearranged_too() {
    with_file("CUEW_CUFILE_PATH", CUFILE_1_15, || {
        let mut stats = CUfileStatsLevel2_t::default();
        stats.basic.readv_bytes = 77;
        // SAFETY: the fake writes the struct of 1.15.
        unsafe { cuFileGetStatsL2(&mut stats) }.result().unwrap();
        assert_eq!((stats.basic.last_batch_write_bytes, stats.basic.readv_bytes), (64, 0));
        assert_eq!((stats.read_size_kb_hist[0], stats.write_size_kb_hist[31]), (65, 128));
    });
}

#[test]
fn the_id_of_nccl_goes_by_value() {
    with_file("CUEW_NCCL_PATH", NCCL_2_27, || {
        let (mut id, mut world) = (cuew_nccl::ncclUniqueId::default(), null_mut());
        (id.internal[0], id.internal[127]) = (2, 3);
        // SAFETY: the fake writes one word.
        unsafe { cuew_nccl::ncclCommInitRank(&mut world, 1, id, 4) }.result().unwrap();
        assert_eq!(world.addr(), 1234);
    });
}

#[test]
fn a_name_that_was_inline_is_not_the_export_of_that_name() {
    with_file("CUEW_CUFFT_PATH", CUFFT_11_4, || {
        use cuew_cufft::*;
        // SAFETY: the fake reads no argument.
        let status =
            unsafe { cufftXtSetJITCallback(0, null(), null(), 0, CUFFT_CB_LD_REAL, null_mut()) };
        assert_eq!(status, CUFFT_SUCCESS);
        assert!(init().unwrap().supports("cufftXtSetJITCallback"));
    });
}
