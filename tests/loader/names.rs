//! The shape of the generated API, as a user writes it.

use std::collections::HashSet;

use cuew::*;

#[test]
fn every_documented_export_of_driver_580_is_bound() {
    let bound: HashSet<_> = cuew_functions().iter().map(Function::export).collect();
    let listed: Vec<_> = include_str!("../data/driver-580-exports.txt").lines().collect();
    assert_eq!(listed.len(), 671);
    let interop = ["cuWGLGetDevice", "cuD3D11GetDevice", "cuEventCreateFromEGLSync"];
    let unbound: Vec<_> = listed.iter().chain(&interop).filter(|e| !bound.contains(*e)).collect();
    assert!(unbound.is_empty(), "{unbound:?}");
}

#[test]
fn the_table_gives_export_version_and_fallbacks() {
    let row = cuew_functions().iter().find(|row| row.name() == "cuCtxCreate").unwrap();
    assert_eq!((row.export(), row.since()), ("cuCtxCreate_v4", Some(Version::new(12, 5))));
    assert_eq!(row.fallbacks(), ["cuCtxCreate_v2", "cuCtxCreate_v3"]);
}

#[test]
fn enums_are_open_newtypes() {
    assert_eq!(CUresult::CUDA_ERROR_NO_DEVICE, CUresult(100));
    assert_eq!(format!("{CUDA_ERROR_NO_DEVICE:?}"), "CUDA_ERROR_NO_DEVICE");
    assert_eq!((CU_EVENT_BLOCKING_SYNC | CU_EVENT_DISABLE_TIMING).0, 3_u32);
    assert_eq!(CU_SHAREDMEM_CARVEOUT_DEFAULT.0, -1_i32);
    assert_eq!(CU_STREAM_ATTRIBUTE_PRIORITY, CUstreamAttrID(8));
}

#[test]
fn what_shares_a_fields_place_has_accessors() {
    let mut location = CUmemLocation { type_: CU_MEM_LOCATION_TYPE_DEVICE, id: 0 };
    location.set_localized(CUmemLocation_localized { deviceId: 1, localityDomainId: 2 });
    assert_eq!(location.id.to_ne_bytes(), [1, 2, 0, 0]);
    assert_eq!(location.localized().localityDomainId, 2);
}

#[test]
fn every_result_has_its_own_description() {
    let known: Vec<_> = (0..1000).map(CUresult).filter(|code| code.name().is_some()).collect();
    let descriptions: HashSet<_> = known.iter().map(|&code| cuew_error_string(code)).collect();
    assert_eq!((known.len(), descriptions.len()), (106, 106));
    assert!(known.iter().filter(|code| code.advice().is_some()).count() >= 20);
}

const _: (tcuMemAlloc, tcuMemAlloc_v1, tcuCtxCreate, tcuLaunchKernel) =
    (cuMemAlloc, cuMemAlloc_v1, cuCtxCreate, per_thread::cuLaunchKernel);
