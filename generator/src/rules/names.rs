//! Which enums are flags, which fields are private, which constants may change, and which names
//! the C output shares with other headers.

use crate::model::Enum;

/// Enums whose values combine although their names do not say "flag".
pub const FLAG_ENUMS: [(&str, &str); 5] = [
    ("CUatomicOperationCapability_enum", "capability queries return a mask of these"),
    ("CUflushGPUDirectRDMAWritesOptions_enum", "a device attribute is a mask of these"),
    ("CUlogicalEndpointIpcHandleType_enum", "`ipcHandleTypes` is a mask of these"),
    ("CUmemAllocationHandleType_enum", "`requestedHandleTypes` is a mask of these"),
    ("CUmemDecompressAlgorithm_enum", "a device attribute is a mask of these"),
];

/// Records whose `reserved` field is their content.
pub const PUBLIC_RESERVED: [(&str, &str); 3] = [
    ("CUipcEventHandle_st", "its bytes have to be sent to the other process"),
    ("CUipcMemHandle_st", "its bytes have to be sent to the other process"),
    ("CUmemPoolPtrExportData_st", "its bytes have to be sent to the other process"),
];

/// Constants that follow the header although they look like neither a mask nor a sentinel.
pub const FOLLOWERS: [(&str, &str); 2] = [
    ("CUDA_VERSION", "it names the release"),
    ("CU_COREDUMP_LIGHTWEIGHT_FLAGS", "it is a mask of all that can be skipped"),
];

/// Types of other APIs, and how C spells each so that it agrees with that API's header without
/// needing it. The rest are integers or `void *`, which agree as they are.
pub const FOREIGN_TYPES: [(&str, &str); 5] = [
    ("HGPUNV", "void *"),
    ("ID3D11Device", "struct ID3D11Device"),
    ("ID3D11Resource", "struct ID3D11Resource"),
    ("IDXGIAdapter", "struct IDXGIAdapter"),
    ("VdpGetProcAddress", "cuew_VdpGetProcAddress *"),
];

/// Tags that the runtime API's headers define too, and the macro by which both sides take turns.
pub const SHARED_TAGS: [(&str, &str); 1] = [("CUuuid_st", "CU_UUID_HAS_BEEN_DEFINED")];

pub fn is_flags(tag: &str) -> bool {
    tag.to_ascii_lowercase().contains("flag") || FLAG_ENUMS.iter().any(|entry| entry.0 == tag)
}

/// Reserved space and padding, which later releases turn into fields or resize.
pub fn is_reserved(field: &str) -> bool {
    let word = field.trim_end_matches(|c: char| c.is_ascii_digit());
    field.starts_with('_') || ["reserved", "pad", "padding"].contains(&word)
}

pub fn is_private(record: &str, field: &str) -> bool {
    is_reserved(field) && !PUBLIC_RESERVED.iter().any(|entry| entry.0 == record)
}

/// Whether a constant's value is expected to change with the release: a mask of all flags, or the
/// count that closes an enum. `owner` is the enum that it belongs to, if any.
pub fn follows_header(name: &str, owner: Option<&Enum>) -> bool {
    let grows = |item: &Enum| {
        let is_highest = || item.values.get(name) == item.values.values().max();
        ((name.ends_with("_MAX") || name.contains("_NUM_")) && is_highest())
            || (item.flags && name.ends_with("_MASK"))
    };
    FOLLOWERS.iter().any(|entry| entry.0 == name) || owner.is_some_and(grows)
}
