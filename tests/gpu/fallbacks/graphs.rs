//! Scenarios for building, querying and updating graphs.

use std::ptr::{dangling_mut, null, null_mut};

use cuew::*;

use super::comparison::note;
use crate::fixtures::{Words, fill_kernel, fill_params, ok, out};

/// A node in which `threads` threads of `func`, the fill kernel, write `value`.
fn fill(func: CUfunction, words: Words, threads: u32, value: u32) -> CUDA_KERNEL_NODE_PARAMS {
    assert!(threads <= 4);
    let mut node = CUDA_KERNEL_NODE_PARAMS { func, ..Default::default() };
    (node.gridDimX, node.gridDimY, node.gridDimZ) = (1, 1, 1);
    (node.blockDimX, node.blockDimY, node.blockDimZ) = (threads, 1, 1);
    node.kernelParams = fill_params(words, value);
    node
}

pub fn edges() {
    // SAFETY: the handles come from the driver, and each array is as long as the driver is told.
    unsafe {
        let graph = out!(cuGraphCreate, 0);
        let [a, b, c] = [(); 3].map(|()| out!(cuGraphAddEmptyNode, graph, null(), 0));
        ok!(cuGraphAddDependencies(graph, [a, b].as_ptr(), [c, c].as_ptr(), null(), 2));
        note("added twice", cuGraphAddDependencies(graph, &a, &c, null(), 1));

        let (mut nodes, mut count) = ([null_mut(); 3], 3);
        ok!(cuGraphNodeGetDependencies(c, nodes.as_mut_ptr(), null_mut(), &mut count));
        assert_eq!(nodes[..count], [a, b]);
        ok!(cuGraphNodeGetDependentNodes(a, nodes.as_mut_ptr(), null_mut(), &mut count));
        assert_eq!(nodes[..count], [c]);

        ok!(cuGraphRemoveDependencies(graph, &a, &c, null(), 1));
        note("removed twice", cuGraphRemoveDependencies(graph, &a, &c, null(), 1));

        let (mut from, mut to, mut count) = (null_mut(), null_mut(), 0);
        ok!(cuGraphGetEdges(graph, null_mut(), null_mut(), null_mut(), &mut count));
        assert_eq!(count, 1);
        ok!(cuGraphGetEdges(graph, &mut from, &mut to, null_mut(), &mut count));
        assert_eq!((from, to), (b, c));
    }
}

pub fn add_nodes() {
    let words = Words::new([0; 4]);
    let set_first = |width, value| {
        let mut node = CUgraphNodeParams::default();
        node.type_ = CU_GRAPH_NODE_TYPE_MEMSET;
        node.data.memset = CUDA_MEMSET_NODE_PARAMS_v2 {
            dst: words.0,
            pitch: 0,
            value,
            elementSize: 4,
            width,
            height: 1,
            // SAFETY: it writes one handle.
            ctx: unsafe { out!(cuCtxGetCurrent) },
        };
        node
    };
    // SAFETY: the handles come from the driver, and the nodes stay within `words`.
    unsafe {
        let graph = out!(cuGraphCreate, 0);
        let first = out!(cuGraphAddNode, graph, null(), null(), 0, &mut set_first(3, 1));
        let second = out!(cuGraphAddNode, graph, &first, null(), 1, &mut set_first(1, 2));
        ok!(cuGraphLaunch(out!(cuGraphInstantiate, graph, 0), CU_STREAM_LEGACY));
        assert_eq!(words.read(), [2, 1, 1, 0]);

        note("no node", cuGraphAddNode(&mut null_mut(), graph, null(), null(), 0, null_mut()));
        ok!(cuGraphAddDependencies(graph, &second, &first, null(), 1));
        note("a cycle", cuGraphInstantiate(&mut null_mut(), graph, 0));
    }
}

pub fn kernel_nodes() {
    let (kernel, words) = (fill_kernel(), Words::new([0; 4]));
    // SAFETY: the handles come from the driver, and the kernel stays within `words`.
    unsafe {
        let run = |exec| {
            ok!(cuGraphLaunch(exec, CU_STREAM_LEGACY));
            words.read()
        };
        let graph = out!(cuGraphCreate, 0);
        let node = out!(cuGraphAddKernelNode, graph, null(), 0, &fill(kernel, words, 4, 1));
        assert_eq!(run(out!(cuGraphInstantiate, graph, 0)), [1; 4]);

        ok!(cuGraphKernelNodeSetParams(node, &fill(kernel, words, 3, 2)));
        let exec = out!(cuGraphInstantiate, graph, 0);
        assert_eq!(run(exec), [2, 2, 2, 1]);

        ok!(cuGraphExecKernelNodeSetParams(exec, node, &fill(kernel, words, 2, 3)));
        assert_eq!(run(exec), [3, 3, 2, 1]);

        // What the getter fills in must be fit to pass back, whatever the struct held before.
        let stale = dangling_mut::<u8>();
        let mut params =
            CUDA_KERNEL_NODE_PARAMS { kern: stale.cast(), ctx: stale.cast(), ..Default::default() };
        ok!(cuGraphKernelNodeGetParams(node, &mut params));
        assert_eq!((params.func, params.blockDimX), (kernel, 3));
        assert!(params.kern != stale.cast() && params.ctx != stale.cast());
        ok!(cuGraphExecKernelNodeSetParams(exec, node, &params));
        assert_eq!(run(exec), [2, 2, 2, 1]);

        note("add null", cuGraphAddKernelNode(&mut null_mut(), graph, null(), 0, null()));
        note("set null", cuGraphKernelNodeSetParams(node, null()));
        note("set null when instantiated", cuGraphExecKernelNodeSetParams(exec, node, null()));
        note("get into null", cuGraphKernelNodeGetParams(node, null_mut()));
    }
}

pub fn update() {
    let (kernel, words) = (fill_kernel(), Words::new([0; 4]));
    // SAFETY: the handles come from the driver, and the kernel stays within `words`.
    unsafe {
        let writing = |value| {
            let graph = out!(cuGraphCreate, 0);
            out!(cuGraphAddKernelNode, graph, null(), 0, &fill(kernel, words, 4, value));
            graph
        };
        let exec = out!(cuGraphInstantiate, writing(1), 0);
        let run = || {
            ok!(cuGraphLaunch(exec, CU_STREAM_LEGACY));
            words.read()
        };

        let mut info = CUgraphExecUpdateResultInfo::default();
        ok!(cuGraphExecUpdate(exec, writing(2), &mut info));
        assert_eq!((info.result, run()), (CU_GRAPH_EXEC_UPDATE_SUCCESS, [2; 4]));

        let other_type = out!(cuGraphCreate, 0);
        let empty_node = out!(cuGraphAddEmptyNode, other_type, null(), 0);
        let refusal = CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE;
        assert_eq!(cuGraphExecUpdate(exec, other_type, &mut info), refusal);
        assert_eq!(info.result, CU_GRAPH_EXEC_UPDATE_ERROR_NODE_TYPE_CHANGED);
        assert_eq!(info.errorNode, empty_node);

        // Here the two forms give different reasons.
        let longer = writing(3);
        out!(cuGraphAddEmptyNode, longer, null(), 0);
        let mut info = CUgraphExecUpdateResultInfo::default();
        assert_eq!(cuGraphExecUpdate(exec, longer, &mut info), refusal);
        assert_ne!(info.result, CU_GRAPH_EXEC_UPDATE_SUCCESS);

        note("null graph", cuGraphExecUpdate(exec, null_mut(), &mut info));
        note("refused with null resultInfo", (cuGraphExecUpdate(exec, longer, null_mut()), run()));
        note("null resultInfo", (cuGraphExecUpdate(exec, writing(4), null_mut()), run()));
    }
}
