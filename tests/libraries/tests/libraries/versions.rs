//! Calls that differ between releases: each is converted, or refused with its reason.

use std::ptr::{null, null_mut};

use cuew::Rejection;
use cuew_cublaslt::*;
use cuew_nvml::*;
use fake_driver::*;

use crate::assert_says;
use crate::machine::*;

/// The attribute that the library was given.
fn set(attribute: cublasLtMatmulPreferenceAttributes_t) -> Result<u64, cuew::library::Error> {
    let mut preference = cublasLtMatmulPreferenceOpaque_t::default();
    // SAFETY: the fake writes one word.
    unsafe { cublasLtMatmulPreferenceSetAttribute(&mut preference, attribute, null(), 0) }
        .result()?;
    Ok(preference.data[0])
}

#[test]
fn an_attribute_whose_number_meant_something_else_is_refused_and_the_rest_pass() {
    with_wheel(V11_11, || {
        assert_eq!(set(CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES).unwrap(), 1);
        let error = set(CUBLASLT_MATMUL_PREF_GROUPED_AVERAGE_REDUCTION_DIM).unwrap_err();
        assert_says(
            error,
            &["NOT_SUPPORTED", "was not called", "cuBLASLt 11.11.3", "another attribute"],
        );
        assert_eq!(cuew::last_missing_symbol(), None);
    });
}

#[test]
fn that_attribute_passes_from_major_12_on() {
    with_wheel(V12_4, || {
        assert_eq!(set(CUBLASLT_MATMUL_PREF_GROUPED_AVERAGE_REDUCTION_DIM).unwrap(), 13)
    });
}

const FIELDS: [u32; 4] = [
    NVML_FI_DEV_POWER_AVERAGE,
    NVML_FI_DEV_NVLINK_GET_POWER_THRESHOLD_MAX,
    NVML_FI_PWR_SMOOTHING_ENABLED,
    NVML_FI_DEV_CLOCKS_EVENT_REASON_SW_THERM_SLOWDOWN,
];

/// Requires that this NVML is asked for [`FIELDS`] by these numbers, which are its own header's.
fn assert_asks(fake: Fake, expected: [Option<u64>; 4]) {
    with_nvml(fake, || {
        let mut values =
            FIELDS.map(|id| nvmlFieldValue_t { fieldId: id, scopeId: 7, ..Default::default() });
        // SAFETY: there are that many, and the fake takes a null list for an error.
        unsafe {
            nvmlDeviceGetFieldValues(null_mut(), 4, values.as_mut_ptr()).result().unwrap();
            assert_eq!(
                nvmlDeviceGetFieldValues(null_mut(), 4, null_mut()),
                NVML_ERROR_INVALID_ARGUMENT
            );
        }
        let asked = values.map(|field| match field.nvmlReturn {
            // SAFETY: the fake wrote this member.
            NVML_SUCCESS => Some(unsafe { field.value.ullVal } - 7000),
            NVML_ERROR_NOT_SUPPORTED => None,
            other => panic!("{other}"),
        });
        assert_eq!((asked, values.map(|field| field.fieldId)), (expected, FIELDS));
    });
}

#[test]
fn driver_580_is_asked_for_fields_by_the_bindings_numbers() {
    assert_asks(NVML_13_580, [Some(185), Some(200), Some(251), Some(269)]);
}

#[test]
fn driver_575_is_asked_by_its_own_numbers_for_power_smoothing_and_slowdowns() {
    assert_asks(NVML_12_575, [Some(185), Some(200), Some(256), Some(251)]);
}

#[test]
fn driver_560_is_asked_by_its_own_numbers_for_the_two_that_it_swaps() {
    assert_asks(NVML_12_560, [Some(185), Some(199), Some(251), Some(269)]);
}

#[test]
fn the_windows_driver_561_is_asked_as_its_branch_560_is() {
    assert_asks(NVML_12_561, [Some(185), Some(199), Some(251), Some(269)]);
}

#[test]
fn the_windows_driver_572_is_asked_as_its_branch_570_is() {
    assert_asks(NVML_12_572, [Some(185), Some(200), Some(251), Some(269)]);
}

#[test]
fn driver_565_is_asked_as_560_is() {
    assert_asks(NVML_12_565, [Some(185), Some(199), Some(251), Some(269)]);
}

fn scheduler_state() -> Result<(), cuew::library::Error> {
    #[allow(deprecated, reason = "the old form is the one that changed")]
    // SAFETY: the fake reads no argument.
    unsafe { nvmlDeviceGetVgpuSchedulerState(null_mut(), null_mut()) }.result()
}

#[test]
fn a_function_whose_struct_meant_something_else_is_refused() {
    with_nvml(NVML_12_525, || {
        assert_says(
            scheduler_state().unwrap_err(),
            &["NVML_ERROR_NOT_SUPPORTED", "NVML 12.525.3", "arrMode"],
        );
        let (library, name) = (cuew_nvml::init().unwrap(), "nvmlDeviceGetVgpuSchedulerState");
        assert!(library.has_export(name) && !library.supports(name));
    });
}

#[test]
fn that_function_is_called_on_later_drivers() {
    with_nvml(NVML_12_560, || {
        scheduler_state().unwrap();
        assert!(cuew_nvml::init().unwrap().supports("nvmlDeviceGetVgpuSchedulerState"));
    });
}

fn assert_lists_processes_by(fake: Fake, form: u32) {
    with_nvml(fake, || {
        let mut count = 0;
        // SAFETY: the fake writes only the count.
        unsafe { nvmlDeviceGetComputeRunningProcesses(null_mut(), &mut count, null_mut()) }
            .result()
            .unwrap();
        assert_eq!(count, form);
    });
}

#[test]
fn an_old_driver_lists_processes_through_the_older_form() {
    assert_lists_processes_by(NVML_11_470, 2);
}

#[test]
fn driver_535_whose_current_form_may_overrun_the_list_uses_the_older_form_too() {
    assert_lists_processes_by(NVML_12_535, 2);
}

#[test]
fn a_new_driver_lists_processes_through_the_current_form() {
    assert_lists_processes_by(NVML_13_580, 3);
}

#[test]
fn an_nvml_of_a_major_that_was_not_compared_is_rejected() {
    with_nvml(NVML_14_700, || {
        let error = cuew_nvml::init().unwrap_err();
        assert_eq!(
            *error.candidates()[0].reason(),
            Rejection::UnknownMajor { found: 14, known: vec![13, 12, 11] }
        );
    });
}
