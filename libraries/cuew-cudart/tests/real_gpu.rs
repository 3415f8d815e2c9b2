//! What the names of CUDA 13 do on a GPU. `scripts/gpu-run` runs this with the runtime of 13 and that of 12.

use std::error::Error;
use std::ptr::{null, null_mut};

use cuew::*;
use cuew_cudart::*;
use cuew_gpu::Device;

type Outcome = Result<(), Box<dyn Error>>;

#[test]
#[ignore = "needs a GPU and the runtime"]
fn properties_from_all_over_the_struct_are_the_drivers() -> Outcome {
    println!("{:?}", cuew_cudart::init()?);
    let (device, mut it, mut chosen) = (Device::open(0)?, cudaDeviceProp::default(), -1);
    // SAFETY: each outlives the call that writes it.
    unsafe {
        cudaGetDeviceProperties(&mut it, 0).result()?;
        cudaChooseDevice(&mut chosen, &it).result()?;
    }
    assert_eq!((chosen, it.totalGlobalMem), (0, device.total_memory()?));
    for (property, attribute) in [
        (it.maxGridSize[1], CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y),
        (it.major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
        (it.multiProcessorCount, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
        (it.maxTexture1D, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_WIDTH),
        (it.pciBusID, CU_DEVICE_ATTRIBUTE_PCI_BUS_ID),
        (it.memoryBusWidth, CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH),
        (it.l2CacheSize, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE),
        (it.regsPerMultiprocessor, CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR),
        (it.maxBlocksPerMultiProcessor, CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR),
        (it.clusterLaunch, CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH),
    ] {
        assert_eq!(property, device.attribute(attribute)?, "{attribute:?}");
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU and the runtime"]
fn advice_and_a_prefetch_take_a_location() -> Outcome {
    const BYTES: usize = 4096;
    let (mut memory, mut gpu, mut preferred) = (null_mut(), cudaMemLocation::default(), -7);
    gpu.type_ = cudaMemLocationTypeDevice;
    // SAFETY: the memory has that many bytes, and the attribute is one `int`.
    unsafe {
        cudaMallocManaged(&mut memory, BYTES, cudaMemAttachGlobal).result()?;
        cudaMemAdvise(memory, BYTES, cudaMemAdviseSetPreferredLocation, gpu).result()?;
        cudaMemPrefetchAsync(memory, BYTES, gpu, 0, null_mut()).result()?;
        let (answer, question) =
            ((&raw mut preferred).cast(), cudaMemRangeAttributePreferredLocation);
        cudaMemRangeGetAttribute(answer, 4, question, memory, BYTES).result()?;
        cudaFree(memory).result()?;
    }
    assert_eq!(preferred, 0);
    Ok(())
}

#[test]
#[ignore = "needs a GPU and the runtime"]
fn a_graphs_edges_come_with_their_data() -> Outcome {
    let (mut graph, mut nodes, mut ends) = (null_mut(), [null_mut(); 2], [null_mut(); 2]);
    let (mut data, mut count) = (cudaGraphEdgeData::default(), 1);
    // SAFETY: there is room for one edge.
    unsafe {
        cudaGraphCreate(&mut graph, 0).result()?;
        for node in &mut nodes {
            cudaGraphAddEmptyNode(node, graph, null(), 0).result()?;
        }
        cudaGraphAddDependencies(graph, &nodes[0], &nodes[1], null(), 1).result()?;
        let [from, to] = &mut ends;
        cudaGraphGetEdges(graph, from, to, &mut data, &mut count).result()?;
        cudaGraphDestroy(graph).result()?;
    }
    assert_eq!((count, ends), (1, nodes));
    Ok(())
}

/// The headers of 12 name its parameters the other way round.
#[test]
#[ignore = "needs a GPU and the runtime"]
fn attributes_are_copied_from_the_second_node_to_the_first() -> Outcome {
    let device = Device::open(0)?;
    let ptx = c".version 7.0\n.target sm_75\n.address_size 64\n.entry idle() { ret; }";
    // SAFETY: it is whole PTX.
    let kernel = unsafe { device.load_bytes(ptx.to_bytes_with_nul()) }?.function("idle")?;
    let _current = device.enter()?;
    let mut launch = CUDA_KERNEL_NODE_PARAMS::default();
    (launch.func, launch.gridDimX, launch.gridDimY, launch.gridDimZ) = (kernel.as_raw(), 1, 1, 1);
    (launch.blockDimX, launch.blockDimY, launch.blockDimZ) = (1, 1, 1);
    let (mut graph, mut nodes, mut value) =
        (null_mut(), [null_mut(); 2], cudaLaunchAttributeValue::default());
    let (window, buffer) =
        (cudaLaunchAttributeAccessPolicyWindow, device.stream()?.alloc_zeroed::<u8>(4096)?);
    value.accessPolicyWindow = cudaAccessPolicyWindow {
        base_ptr: buffer.as_raw() as _,
        num_bytes: 4096,
        hitRatio: 0.5,
        hitProp: cudaAccessPropertyNormal,
        missProp: cudaAccessPropertyStreaming,
    };
    // SAFETY: the kernel takes nothing, and the attribute's member is `accessPolicyWindow`.
    unsafe {
        cudaGraphCreate(&mut graph, 0).result()?;
        for node in &mut nodes {
            cuGraphAddKernelNode(node, graph, null(), 0, &launch).result()?;
        }
        cudaGraphKernelNodeSetAttribute(nodes[1], window, &value).result()?;
        cudaGraphKernelNodeCopyAttributes(nodes[0], nodes[1]).result()?;
        let sizes = nodes.map(|node| {
            cudaGraphKernelNodeGetAttribute(node, window, &mut value).result().unwrap();
            value.accessPolicyWindow.num_bytes
        });
        assert_eq!(sizes, [4096; 2]);
        Ok(cudaGraphDestroy(graph).result()?)
    }
}
