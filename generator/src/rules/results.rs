//! What each result code means, in our own words, and what to do about the common ones.
//!
//! No text names a driver function: a program must not carry the name of one that it never calls.

use crate::Library;

/// The texts of one code.
pub struct Wording {
    /// The constant's name without `CUDA_ERROR_` or `NVRTC_ERROR_`.
    code: &'static str,
    pub description: &'static str,
    pub advice: Option<&'static str>,
}

impl Wording {
    pub fn constant(&self, library: Library) -> String {
        let prefix = if library == Library::Driver { "CUDA" } else { "NVRTC" };
        match self.code {
            "SUCCESS" => format!("{prefix}_SUCCESS"),
            code => format!("{prefix}_ERROR_{code}"),
        }
    }
}

pub fn all(library: Library) -> &'static [Wording] {
    match library {
        Library::Driver => DRIVER,
        Library::Nvrtc => NVRTC,
    }
}

pub fn find(library: Library, constant: &str) -> Option<&'static Wording> {
    all(library).iter().find(|wording| wording.constant(library) == constant)
}

pub fn describe(library: Library, constant: &str) -> String {
    find(library, constant)
        .map_or_else(|| spell_out(constant), |known| known.description.to_owned())
}

/// For a code newer than this table: its name in plain words.
fn spell_out(constant: &str) -> String {
    constant
        .split_once("_ERROR_")
        .map_or(constant, |(_, words)| words)
        .replace('_', " ")
        .to_lowercase()
}

macro_rules! wordings {
    ($($code:ident $description:literal $(=> $advice:literal)?,)*) => {
        &[$(Wording {
            code: stringify!($code),
            description: $description,
            advice: [$(Some($advice),)? None][0],
        }),*]
    };
}

const NVRTC: &[Wording] = wordings! {
    SUCCESS "no error",
    OUT_OF_MEMORY "the compiler ran out of memory",
    PROGRAM_CREATION_FAILURE "the program could not be created",
    INVALID_INPUT "an argument is invalid",
    INVALID_PROGRAM "the program's handle is invalid",
    INVALID_OPTION "the compiler does not know an option"
        => "the program's log names it; this NVRTC may not know the GPU architecture",
    COMPILATION "the source does not compile" => "read the program's log",
    BUILTIN_OPERATION_FAILURE "the compiler's builtins did not load"
        => "put libnvrtc-builtins of the same version beside NVRTC",
    NO_NAME_EXPRESSIONS_AFTER_COMPILATION "name expressions must come before compiling",
    NO_LOWERED_NAMES_BEFORE_COMPILATION "lowered names exist only after compiling",
    NAME_EXPRESSION_NOT_VALID "the program has no such name expression",
    INTERNAL_ERROR "NVRTC is missing, lacks the function or failed inside"
        => "print the error of cuew_init_nvrtc for the cause",
    TIME_FILE_WRITE_FAILED "the timing file could not be written",
    NO_PCH_CREATE_ATTEMPTED "no precompiled header was asked for",
    PCH_CREATE_HEAP_EXHAUSTED "the heap for precompiled headers is too small",
    PCH_CREATE "the precompiled header could not be made",
    CANCELLED "the callback cancelled the compilation",
    TIME_TRACE_FILE_WRITE_FAILED "the time trace could not be written",
    BUSY "another process is doing the same work",
};

const DRIVER: &[Wording] = wordings! {
    SUCCESS "no error",
    INVALID_VALUE "an argument is invalid"
        => "look for a null pointer, a zero size, an unknown flag or a block too large for the GPU",
    OUT_OF_MEMORY "out of memory"
        => "free some GPU memory or ask for less; nvidia-smi shows who holds it",
    NOT_INITIALIZED "the driver is not initialised"
        => "make the driver's own init call first (cuew_init does not), and not before a fork",
    DEINITIALIZED "the driver has shut down"
        => "release GPU resources before the process starts to exit",
    PROFILER_DISABLED "profiling is off for this run",
    PROFILER_NOT_INITIALIZED "the profiler was not set up",
    PROFILER_ALREADY_STARTED "the profiler is already running",
    PROFILER_ALREADY_STOPPED "the profiler is already stopped",
    STUB_LIBRARY "the library is the toolkit's link-time stub, not a driver"
        => "take the stubs directory out of LD_LIBRARY_PATH",
    CALL_REQUIRES_NEWER_DRIVER "the driver is too old for this call"
        => "update the NVIDIA driver, or ask Driver::supports before calling",
    DEVICE_UNAVAILABLE "the GPU is busy or closed to compute work"
        => "check its compute mode and other users with nvidia-smi",
    MULTICAST_RESOURCE_FULL "no multicast hardware resource is free",
    NO_DEVICE "the driver sees no GPU"
        => "check nvidia-smi and CUDA_VISIBLE_DEVICES; in Docker, pass --gpus all",
    INVALID_DEVICE "no such GPU, or it cannot do this"
        => "GPUs count from 0, among those that CUDA_VISIBLE_DEVICES leaves",
    DEVICE_NOT_LICENSED "the virtual GPU has no licence",
    INVALID_IMAGE "the module is not a valid cubin, fatbin or PTX"
        => "pass the whole file, and end PTX with a NUL byte",
    INVALID_CONTEXT "no usable context is current"
        => "make a context current on this thread first",
    CONTEXT_ALREADY_CURRENT "the context is already current",
    MAP_FAILED "mapping or registering failed",
    UNMAP_FAILED "unmapping or unregistering failed",
    ARRAY_IS_MAPPED "the array is still mapped",
    ALREADY_MAPPED "the resource is already mapped",
    NO_BINARY_FOR_GPU "the module has no code for this GPU"
        => "build the kernel for this GPU's compute capability, or include PTX",
    ALREADY_ACQUIRED "the resource is already acquired",
    NOT_MAPPED "the resource is not mapped",
    NOT_MAPPED_AS_ARRAY "the resource is not mapped as an array",
    NOT_MAPPED_AS_POINTER "the resource is not mapped as a pointer",
    ECC_UNCORRECTABLE "GPU memory has a fault that ECC cannot correct"
        => "restart the process; if it recurs, check the GPU with nvidia-smi -q -d ECC",
    UNSUPPORTED_LIMIT "this GPU has no such limit",
    CONTEXT_ALREADY_IN_USE "another thread holds this context",
    PEER_ACCESS_UNSUPPORTED "these GPUs cannot reach each other's memory",
    INVALID_PTX "the PTX does not compile"
        => "read the JIT's error log, or run ptxas on it for this GPU",
    INVALID_GRAPHICS_CONTEXT "the OpenGL or Direct3D context is unusable"
        => "make a graphics context current on the NVIDIA GPU",
    NVLINK_UNCORRECTABLE "an NVLink has a fault that cannot be corrected",
    JIT_COMPILER_NOT_FOUND "the driver's PTX compiler is missing"
        => "install libnvidia-ptxjitcompiler, which belongs to the driver",
    UNSUPPORTED_PTX_VERSION "the PTX is newer than the driver"
        => "update the driver, build with an older toolkit, or ship a cubin",
    JIT_COMPILATION_DISABLED "compiling PTX is turned off",
    UNSUPPORTED_EXEC_AFFINITY "this GPU lacks that kind of execution affinity",
    UNSUPPORTED_DEVSIDE_SYNC "the kernel synchronises the device, which this GPU forbids",
    CONTAINED "the GPU isolated a fault; the process must restart",
    INSUFFICIENT_LOADER_VERSION "the fatbin is newer than the driver's loader",
    INVALID_SOURCE "the kernel's source is invalid",
    FILE_NOT_FOUND "no such file",
    SHARED_OBJECT_SYMBOL_NOT_FOUND "a shared library lacks a symbol",
    SHARED_OBJECT_INIT_FAILED "the driver, or a library that it needs, did not load"
        => "print the error of cuew_init for the cause",
    OPERATING_SYSTEM "a system call failed",
    INVALID_HANDLE "a handle is invalid"
        => "it may be destroyed already, or belong to another context",
    ILLEGAL_STATE "the resource is in the wrong state for this",
    LOSSY_QUERY "the answer would leave out something that matters",
    NOT_FOUND "nothing has that name"
        => "check the spelling; a C++ kernel's name is mangled unless it is extern \"C\"",
    NOT_READY "the work has not finished yet",
    ILLEGAL_ADDRESS "a kernel touched memory that is not its own"
        => "find the access with compute-sanitizer; the process must restart",
    LAUNCH_OUT_OF_RESOURCES "the launch needs more than the GPU has"
        => "use fewer threads per block or fewer registers, and check the arguments",
    LAUNCH_TIMEOUT "a kernel ran past the watchdog's limit"
        => "split the work into shorter kernels, or use a GPU that drives no display",
    LAUNCH_INCOMPATIBLE_TEXTURING "the launch mixes texturing modes",
    PEER_ACCESS_ALREADY_ENABLED "peer access is already on",
    PEER_ACCESS_NOT_ENABLED "peer access is not on",
    PRIMARY_CONTEXT_ACTIVE "the primary context is already in use",
    CONTEXT_IS_DESTROYED "the context was destroyed",
    ASSERT "an assertion in a kernel failed"
        => "its message is on standard error; the process must restart",
    TOO_MANY_PEERS "the GPU cannot take more peers",
    HOST_MEMORY_ALREADY_REGISTERED "the host memory is already registered",
    HOST_MEMORY_NOT_REGISTERED "the host memory is not registered",
    HARDWARE_STACK_ERROR "a kernel overran or damaged its stack",
    ILLEGAL_INSTRUCTION "a kernel ran an illegal instruction",
    MISALIGNED_ADDRESS "a kernel used a misaligned address"
        => "find the access with compute-sanitizer; the process must restart",
    INVALID_ADDRESS_SPACE "a kernel used an address in the wrong memory space",
    INVALID_PC "a kernel jumped outside its code",
    LAUNCH_FAILED "a kernel crashed"
        => "find the fault with compute-sanitizer; the process must restart",
    COOPERATIVE_LAUNCH_TOO_LARGE "the cooperative grid does not fit on the GPU at once",
    TENSOR_MEMORY_LEAK "a kernel ended without freeing its tensor memory",
    NOT_PERMITTED "not permitted",
    NOT_SUPPORTED "this GPU or system cannot do that",
    SYSTEM_NOT_READY "a service that the GPUs need is not running"
        => "on NVSwitch systems, start nvidia-fabricmanager",
    SYSTEM_DRIVER_MISMATCH "the driver library does not match the kernel module"
        => "a compat library may shadow the host's driver: take it off the library path; \
            after a driver update, reboot",
    COMPAT_NOT_SUPPORTED_ON_DEVICE "this GPU cannot use a forward-compatibility driver"
        => "a compat library shadows the host's driver: take it off the library path",
    MPS_CONNECTION_FAILED "the MPS daemon or server cannot be reached",
    MPS_RPC_FAILURE "a request to the MPS server failed",
    MPS_SERVER_NOT_READY "the MPS server takes no clients yet",
    MPS_MAX_CLIENTS_REACHED "the MPS server has no room for another client",
    MPS_MAX_CONNECTIONS_REACHED "the MPS server has no room for another connection",
    MPS_CLIENT_TERMINATED "the MPS server ended this client",
    CDP_NOT_SUPPORTED "dynamic parallelism is not available here",
    CDP_VERSION_MISMATCH "the code mixes two versions of dynamic parallelism",
    STREAM_CAPTURE_UNSUPPORTED "not allowed during stream capture"
        => "allocate and synchronise before the capture begins or after it ends",
    STREAM_CAPTURE_INVALIDATED "an earlier error spoiled the capture",
    STREAM_CAPTURE_MERGE "this would join two separate captures",
    STREAM_CAPTURE_UNMATCHED "the capture began in another stream",
    STREAM_CAPTURE_UNJOINED "a stream forked in the capture and never joined",
    STREAM_CAPTURE_ISOLATION "a dependency would cross the edge of the capture",
    STREAM_CAPTURE_IMPLICIT "the legacy stream would wait on a capture",
    CAPTURED_EVENT "the event was last recorded in a capture",
    STREAM_CAPTURE_WRONG_THREAD "the capture began on another thread",
    TIMEOUT "the wait timed out",
    GRAPH_EXEC_UPDATE_FAILURE "the graph changed too much to update in place",
    EXTERNAL_DEVICE "a device outside CUDA reported a fault",
    INVALID_CLUSTER_SIZE "the cluster size does not suit the launch",
    FUNCTION_NOT_LOADED "the function is not loaded yet",
    INVALID_RESOURCE_TYPE "a resource is of the wrong type",
    INVALID_RESOURCE_CONFIGURATION "the resources do not suffice or do not go together",
    KEY_ROTATION "changing the encryption keys failed",
    STREAM_DETACHED "the stream has lost its green context",
    GRAPH_RECAPTURE_FAILURE "capturing the graph again failed",
    FABRIC_NOT_READY "the GPU fabric is still starting",
    UNKNOWN "the driver failed without saying why"
        => "look for NVRM lines in the kernel log; after a suspend, reload nvidia_uvm",
};
