//! How a plain name does its job on a driver that lacks the export it stands for.
//!
//! Equal prototypes do not make a fallback right: `cuCtxDestroy` and others have 32-bit-era exports
//! that look the same and behave otherwise. Only what is listed here falls back.

use crate::model::Api;

/// The fallbacks of one plain name.
pub struct Rule {
    pub name: &'static str,
    /// The rule is for headers in which `name` means this export.
    pub target: &'static str,
    /// The names under which the code below knows the parameters.
    pub params: &'static str,
    /// Tried in order.
    pub older: &'static [Older],
}

/// One older export that can stand in.
pub struct Older {
    pub export: &'static str,
    /// When it can and what differs, for the function's docs.
    pub terms: &'static str,
    /// The same condition in Rust. It must leave no argument unheeded.
    pub when: Option<&'static str>,
    /// The call, in Rust, with `older` for the function.
    pub call: &'static str,
}

impl Rule {
    pub fn applies_to(&self, api: &Api) -> bool {
        let arity = api.functions.get(self.target).map(|function| function.signature.params.len());
        api.aliases.get(self.name).is_some_and(|target| target == self.target)
            && arity == Some(self.params.split(", ").count())
            && self.older.iter().all(|older| api.functions.contains_key(older.export))
    }

    /// The older export that can stand in with no code in between: always, and with the same
    /// prototype.
    pub fn drop_in(&self, api: &Api) -> Option<&'static str> {
        let prototype = |export| Some(api.resolve_all(&api.functions.get(export)?.signature));
        let passes_all_on = format!("older({})", self.params);
        let fits = |older: &&Older| {
            older.when.is_none()
                && older.call == passes_all_on
                && prototype(older.export) == prototype(self.target)
        };
        self.older.iter().find(fits).filter(|_| self.applies_to(api)).map(|older| older.export)
    }
}

/// Exports that have no per-thread twin because the header wraps them instead: it adds the
/// per-thread flag to a `flags` parameter that chooses no stream.
pub const PER_THREAD_WRAPPERS: [&str; 2] = ["cuGetProcAddress", "cuGetProcAddress_v2"];

/// A rule for a name that means its `_v2` and falls back to the unsuffixed export.
macro_rules! first_form {
    ($name:literal($params:literal), $terms:expr) => {
        first_form!($name($params), $terms, None, concat!("older(", $params, ")"))
    };
    ($name:literal($params:literal), $terms:expr, $when:expr, $call:expr) => {
        Rule {
            name: $name,
            target: concat!($name, "_v2"),
            params: $params,
            older: &[Older { export: $name, terms: $terms, when: $when, call: $call }],
        }
    };
}

/// A rule for a function whose `_v2` only added the parameter `edgeData`.
macro_rules! without_edge_data {
    ($name:literal($before:literal, edgeData, $after:literal)) => {
        Rule {
            params: concat!($before, ", edgeData, ", $after),
            ..first_form!(
                $name(""),
                "if `edgeData` is null",
                Some("edgeData.is_null()"),
                concat!("older(", $before, ", ", $after, ")")
            )
        }
    };
}

/// A rule for a function that reads kernel node parameters. The old struct is the start of the new
/// one, and the driver ignores the rest when `func` is set.
macro_rules! kernel_node_setter {
    ($name:literal($before:literal, nodeParams)) => {
        Rule {
            params: concat!($before, ", nodeParams"),
            ..first_form!(
                $name(""),
                "if `nodeParams` gives the kernel in `func`",
                Some("nodeParams.as_ref().is_none_or(|params| !params.func.is_null())"),
                concat!("older(", $before, ", nodeParams.cast())")
            )
        }
    };
}

const MEMORY_OPERATION: &str = "always; that form is off unless the kernel module has \
    `NVreg_EnableStreamMemOPs=1`, and then returns `CUDA_ERROR_NOT_SUPPORTED`";

const BATCH: &str = "always; that form came in 12.8, and in `per_thread` accepts the null stream";

pub const RULES: &[Rule] = &[
    first_form!(
        "cuEventElapsedTime"("pMilliseconds, hStart, hEnd"),
        "always; that form may also report errors of earlier asynchronous work"
    ),
    first_form!(
        "cuDeviceGetUuid"("uuid, dev"),
        "always; for a MIG instance, that form gives the UUID of the whole GPU"
    ),
    first_form!(
        "cuIpcOpenMemHandle"("pdptr, handle, Flags"),
        "always; that form returns `CUDA_ERROR_ALREADY_MAPPED` for a handle that is open already"
    ),
    first_form!("cuStreamWaitValue32"("stream, addr, value, flags"), MEMORY_OPERATION),
    first_form!("cuStreamWaitValue64"("stream, addr, value, flags"), MEMORY_OPERATION),
    first_form!("cuStreamWriteValue32"("stream, addr, value, flags"), MEMORY_OPERATION),
    first_form!("cuStreamWriteValue64"("stream, addr, value, flags"), MEMORY_OPERATION),
    first_form!("cuStreamBatchMemOp"("stream, count, paramArray, flags"), MEMORY_OPERATION),
    Rule {
        name: "cuCtxCreate",
        target: "cuCtxCreate_v4",
        params: "pctx, ctxCreateParams, flags, dev",
        older: &[
            Older {
                export: "cuCtxCreate_v2",
                terms: "if `ctxCreateParams` is null or empty",
                when: Some(
                    "ctxCreateParams.as_ref().is_none_or(|params| \
                     params.cigParams.is_null() && params.numExecAffinityParams == 0)",
                ),
                call: "older(pctx, flags, dev)",
            },
            Older {
                export: "cuCtxCreate_v3",
                terms: "if `ctxCreateParams` holds only execution affinity",
                when: Some(
                    "ctxCreateParams.as_ref().is_some_and(|params| params.cigParams.is_null())",
                ),
                call: "let params = *ctxCreateParams;\n\
                       older(pctx, params.execAffinityParams, params.numExecAffinityParams, \
                       flags, dev)",
            },
        ],
    },
    without_edge_data!("cuGraphAddNode"(
        "phGraphNode, hGraph, dependencies",
        edgeData,
        "numDependencies, nodeParams"
    )),
    without_edge_data!("cuGraphAddDependencies"("hGraph, from, to", edgeData, "numDependencies")),
    without_edge_data!("cuGraphRemoveDependencies"(
        "hGraph, from, to",
        edgeData,
        "numDependencies"
    )),
    without_edge_data!("cuGraphGetEdges"("hGraph, from, to", edgeData, "numEdges")),
    without_edge_data!("cuGraphNodeGetDependencies"(
        "hNode, dependencies",
        edgeData,
        "numDependencies"
    )),
    without_edge_data!("cuGraphNodeGetDependentNodes"(
        "hNode, dependentNodes",
        edgeData,
        "numDependentNodes"
    )),
    without_edge_data!("cuStreamUpdateCaptureDependencies"(
        "hStream, dependencies",
        edgeData,
        "numDependencies, flags"
    )),
    Rule {
        name: "cuStreamGetCaptureInfo",
        target: "cuStreamGetCaptureInfo_v3",
        params: "hStream, captureStatus_out, id_out, graph_out, dependencies_out, edgeData_out, \
                 numDependencies_out",
        older: &[
            Older {
                export: "cuStreamGetCaptureInfo_v2",
                terms: "if `edgeData_out` is null",
                when: Some("edgeData_out.is_null()"),
                call: "older(hStream, captureStatus_out, id_out, graph_out, dependencies_out, \
                       numDependencies_out)",
            },
            Older {
                export: "cuStreamGetCaptureInfo",
                terms: "if only the status and the id are asked for",
                when: Some(
                    "graph_out.is_null() && dependencies_out.is_null() && edgeData_out.is_null() \
                     && numDependencies_out.is_null()",
                ),
                call: "older(hStream, captureStatus_out, id_out)",
            },
        ],
    },
    first_form!(
        "cuMemPrefetchAsync"("devPtr, count, location, flags, hStream"),
        "if `flags` is 0 and `location` is a device or the host",
        Some(
            "flags == 0 && (location.type_ == CU_MEM_LOCATION_TYPE_HOST \
             || location.type_ == CU_MEM_LOCATION_TYPE_DEVICE && location.id >= 0)"
        ),
        "let on_device = location.type_ == CU_MEM_LOCATION_TYPE_DEVICE;\n\
         older(devPtr, count, if on_device { location.id } else { CU_DEVICE_CPU }, hStream)"
    ),
    first_form!(
        "cuMemAdvise"("devPtr, count, advice, location"),
        "if `location` is a device or the host, or `advice` ignores it; that form does not check \
         a location that it ignores, and calls an unknown device `CUDA_ERROR_INVALID_DEVICE`",
        Some(
            "location.type_ == CU_MEM_LOCATION_TYPE_HOST \
             || location.type_ == CU_MEM_LOCATION_TYPE_DEVICE && location.id >= 0 \
             || matches!(advice, CU_MEM_ADVISE_SET_READ_MOSTLY | CU_MEM_ADVISE_UNSET_READ_MOSTLY \
             | CU_MEM_ADVISE_UNSET_PREFERRED_LOCATION)"
        ),
        "let on_device = location.type_ == CU_MEM_LOCATION_TYPE_DEVICE && location.id >= 0;\n\
         older(devPtr, count, advice, if on_device { location.id } else { CU_DEVICE_CPU })"
    ),
    first_form!(
        "cuMemcpyBatchAsync"("dsts, srcs, sizes, count, attrs, attrsIdxs, numAttrs, hStream"),
        BATCH,
        None,
        "older(dsts, srcs, sizes, count, attrs, attrsIdxs, numAttrs, &mut 0, hStream)"
    ),
    first_form!(
        "cuMemcpy3DBatchAsync"("numOps, opList, flags, hStream"),
        BATCH,
        None,
        "older(numOps, opList, &mut 0, flags, hStream)"
    ),
    Rule {
        name: "cuGraphInstantiate",
        target: "cuGraphInstantiateWithFlags",
        params: "phGraphExec, hGraph, flags",
        older: &[Older {
            export: "cuGraphInstantiate_v2",
            terms: "if `flags` is 0",
            when: Some("flags == 0"),
            call: "older(phGraphExec, hGraph, core::ptr::null_mut(), core::ptr::null_mut(), 0)",
        }],
    },
    first_form!(
        "cuGraphExecUpdate"("hGraphExec, hGraph, resultInfo"),
        "always; `errorFromNode` comes back null, and `result` may give another reason for a refusal",
        None,
        "let mut info = CUgraphExecUpdateResultInfo::default();\n\
         let status = older(hGraphExec, hGraph, &mut info.errorNode, &mut info.result);\n\
         if !resultInfo.is_null() { resultInfo.write(info); }\n\
         status"
    ),
    kernel_node_setter!("cuGraphAddKernelNode"(
        "phGraphNode, hGraph, dependencies, numDependencies",
        nodeParams
    )),
    kernel_node_setter!("cuGraphKernelNodeSetParams"("hNode", nodeParams)),
    kernel_node_setter!("cuGraphExecKernelNodeSetParams"("hGraphExec, hNode", nodeParams)),
    first_form!(
        "cuGraphKernelNodeGetParams"("hNode, nodeParams"),
        "always; `kern` and `ctx` come back null",
        None,
        "let status = older(hNode, nodeParams.cast());\n\
         if status == CUDA_SUCCESS && !nodeParams.is_null() {\n    \
             (*nodeParams).kern = core::ptr::null_mut();\n    \
             (*nodeParams).ctx = core::ptr::null_mut();\n\
         }\n\
         status"
    ),
    first_form!(
        "cuGetProcAddress"("symbol, pfn, cudaVersion, flags, symbolStatus"),
        "if `symbolStatus` is null; an unknown symbol is success with a null pointer, as in the \
         new form",
        Some("symbolStatus.is_null()"),
        "let status = older(symbol, pfn, cudaVersion, flags);\n\
         if status != CUDA_ERROR_NOT_FOUND || pfn.is_null() { return status; }\n\
         pfn.write(core::ptr::null_mut());\n\
         CUDA_SUCCESS"
    ),
];
