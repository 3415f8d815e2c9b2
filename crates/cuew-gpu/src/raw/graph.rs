//! A captured graph, its executable form, and when the driver can be trusted to update that.

use std::collections::HashMap;
use std::ptr::{self, null_mut};
use std::sync::Arc;

use cuew::*;

use super::context::Context;
use crate::error::Result;
use crate::macros::call;

/// Each attribute of a kernel node, and the first driver that tells it.
const ATTRIBUTES: [(CUlaunchAttributeID, Version); 9] = [
    (CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW, Version::new(11, 0)),
    (CU_LAUNCH_ATTRIBUTE_COOPERATIVE, Version::new(11, 0)),
    (CU_LAUNCH_ATTRIBUTE_PRIORITY, Version::new(11, 7)),
    (CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, Version::new(11, 8)),
    (CU_LAUNCH_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE, Version::new(11, 8)),
    (CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN_MAP, Version::new(12, 0)),
    (CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN, Version::new(12, 0)),
    (CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE, Version::new(12, 4)),
    (CU_LAUNCH_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, Version::new(12, 5)),
];

/// The newest driver and GPU on which that list was found whole. Later ones are asked for every number up to
/// [`LAST_ATTRIBUTE`], which leaves room for attributes that do not exist yet.
const LISTED_UP_TO: [Version; 2] = [Version::new(13, 0), Version::new(9, 0)];
const LAST_ATTRIBUTE: u32 = 40;

/// The first driver whose edges carry data, such as that of a programmatic launch.
const EDGE_DATA: Version = Version::new(12, 3);

pub(crate) struct RawGraph {
    pub handle: CUgraph,
    pub context: Arc<Context>,
}

/// All of a graph but the arguments, grids and addresses of its nodes.
///
/// `cuGraphExecUpdate` reports success for graphs that differ in more than those, and then keeps part of
/// the old one, such as the shape of its clusters. So it is called only for graphs of equal structure.
#[derive(Debug, PartialEq)]
pub(crate) struct Structure(Vec<u64>);

impl RawGraph {
    /// `None` if it has a node of a kind that is never updated in place.
    pub fn structure(&self) -> Result<Option<Structure>> {
        let (_current, driver) = (self.context.enter()?, cuew_init()?.version());
        let (nodes, mut words) = (self.nodes()?, Vec::new());
        let listed = ATTRIBUTES.iter().filter(|(_, since)| *since <= driver).map(|(id, _)| *id);
        let mut attributes =
            match driver > LISTED_UP_TO[0] || self.context.device.capability()? > LISTED_UP_TO[1] {
                true => Vec::from_iter((1..=LAST_ATTRIBUTE).map(CUlaunchAttributeID)),
                false => listed.collect(),
            };
        for &node in &nodes {
            let mut kind = CU_GRAPH_NODE_TYPE_EMPTY;
            // SAFETY: the node is valid, and `kind` outlives the call.
            unsafe { call!(cuGraphNodeGetType(node, &mut kind)) }?;
            words.push(kind.0.into());
            match kind {
                CU_GRAPH_NODE_TYPE_KERNEL => describe_kernel(node, &mut attributes, &mut words)?,
                CU_GRAPH_NODE_TYPE_MEMCPY | CU_GRAPH_NODE_TYPE_MEMSET => {}
                _ => return Ok(None),
            }
        }
        self.describe_edges(&nodes, driver, &mut words)?;
        Ok(Some(Structure(words)))
    }

    fn nodes(&self) -> Result<Vec<CUgraphNode>> {
        let mut count = 0;
        // SAFETY: the graph is valid, and `count` outlives the call.
        unsafe { call!(cuGraphGetNodes(self.handle, null_mut(), &mut count)) }?;
        let mut nodes = vec![null_mut(); count];
        if count > 0 {
            // SAFETY: there is room for that many.
            unsafe { call!(cuGraphGetNodes(self.handle, nodes.as_mut_ptr(), &mut count)) }?;
        }
        Ok(nodes)
    }

    fn describe_edges(
        &self,
        nodes: &[CUgraphNode],
        driver: Version,
        words: &mut Vec<u64>,
    ) -> Result<()> {
        let (graph, mut count) = (self.handle, 0);
        // SAFETY: the graph is valid, and `count` outlives the call.
        unsafe { call!(cuGraphGetEdges(graph, null_mut(), null_mut(), null_mut(), &mut count)) }?;
        if count == 0 {
            return Ok(());
        }
        let (mut from, mut to) = (vec![null_mut(); count], vec![null_mut(); count]);
        let mut data = vec![CUgraphEdgeData::default(); count];
        let place = if driver >= EDGE_DATA { data.as_mut_ptr() } else { null_mut() };
        // SAFETY: there is room for that many in each.
        unsafe {
            call!(cuGraphGetEdges(graph, from.as_mut_ptr(), to.as_mut_ptr(), place, &mut count))
        }?;
        let indices = HashMap::<_, u64>::from_iter(nodes.iter().zip(0..));
        for ((from, to), data) in from.iter().zip(&to).zip(data) {
            words.extend([from, to].map(|node| indices.get(node).copied().unwrap_or(u64::MAX)));
            words.extend([data.from_port, data.to_port, data.type_].map(u64::from));
        }
        Ok(())
    }

    pub fn instantiate(&self) -> Result<Executable> {
        let _state = self.context.enter_relaxed()?;
        let mut handle = null_mut();
        // SAFETY: the graph is valid, and `handle` outlives the call.
        unsafe { call!(cuGraphInstantiate(&mut handle, self.handle, 0)) }?;
        Ok(Executable { handle, context: self.context.clone() })
    }
}

/// An attribute that the driver refuses is taken off the list, so that it is asked for only once.
fn describe_kernel(
    node: CUgraphNode,
    attributes: &mut Vec<CUlaunchAttributeID>,
    words: &mut Vec<u64>,
) -> Result<()> {
    let mut launch = CUDA_KERNEL_NODE_PARAMS::default();
    // SAFETY: it is a kernel's node, and `launch` outlives the call.
    unsafe { call!(cuGraphKernelNodeGetParams(node, &mut launch)) }?;
    words.extend([launch.func.addr() as u64, launch.kern.addr() as u64]);
    let mut index = 0;
    while let Some(&id) = attributes.get(index) {
        let mut value = [0_u64; size_of::<CUlaunchAttributeValue>() / 8];
        // SAFETY: it is a kernel's node, and `value` has the size and alignment of any attribute.
        match unsafe { cuGraphKernelNodeGetAttribute(node, id, ptr::from_mut(&mut value).cast()) } {
            CUDA_ERROR_INVALID_VALUE | CUDA_ERROR_NOT_SUPPORTED => _ = attributes.remove(index),
            result => {
                result.result()?;
                let used = value.iter().rposition(|word| *word != 0).map_or(0, |last| last + 1);
                words.extend([used as u64].iter().chain(&value[..used]));
                index += 1;
            }
        }
    }
    Ok(())
}

impl Drop for RawGraph {
    fn drop(&mut self) {
        // SAFETY: it is ours, and its executable form does not need it.
        self.context.release(|| unsafe { cuGraphDestroy(self.handle) });
    }
}

#[derive(Debug)]
pub(crate) struct Executable {
    pub handle: CUgraphExec,
    context: Arc<Context>,
}

// SAFETY: any thread may use it, and each method that does takes `&mut self`.
unsafe impl Send for Executable {}

impl Executable {
    /// The two must have one [`Structure`]. `false` if the driver declines, and so changes nothing.
    pub fn update(&mut self, graph: &RawGraph) -> Result<bool> {
        let _state = self.context.enter_relaxed()?;
        let mut why_not = CUgraphExecUpdateResultInfo::default();
        // SAFETY: both are valid, and `why_not` outlives the call.
        match unsafe { call!(cuGraphExecUpdate(self.handle, graph.handle, &mut why_not)) } {
            Err(error) if error.code() == Some(CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE) => Ok(false),
            outcome => outcome.map(|()| true),
        }
    }

    /// # Safety
    /// The stream must be of its context, and its work be sound there.
    pub unsafe fn launch(&mut self, stream: CUstream) -> Result<()> {
        let _current = self.context.enter()?;
        // SAFETY: the caller vouches for it.
        unsafe { call!(cuGraphLaunch(self.handle, stream)) }
    }
}

impl Drop for Executable {
    fn drop(&mut self) {
        // SAFETY: it is ours. The driver lets queued launches finish.
        self.context.release(|| unsafe { cuGraphExecDestroy(self.handle) });
    }
}
