//! What the handles stand for, as plain data.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::Arc;

use cuew::*;

use super::graph::{Node, Position};
use super::table::Object;
use crate::call::Origin;
use crate::code::compiler::Source;
use crate::code::notes::Names;
use crate::device::kernel::Registered;
use crate::device::launch::Globals;
use crate::device::order::Clock;

#[derive(Default)]
pub(crate) struct Context {
    pub gpu: usize,
    pub is_primary: bool,
    /// Those that the program has set, by their numbers.
    pub limits: BTreeMap<u32, usize>,
    /// The null stream under `None`, and each thread's own.
    pub default_streams: BTreeMap<Option<usize>, CUstream>,
    /// All its work, and that of the streams which the null stream waits for.
    pub work: Clock,
    pub blocking_work: Clock,
    /// Those whose memory its kernels reach, unless that is a pool's.
    pub peers: BTreeSet<CUcontext>,
    /// The functions of libraries' kernels that were captured, by their names.
    pub library_functions: BTreeMap<Arc<str>, CUfunction>,
}

/// What outlasts a GPU's primary context, which may end and start again.
#[derive(Default)]
pub(crate) struct Primary {
    /// Null until it is first retained.
    pub handle: CUcontext,
    /// Each call that retained it, and has had no release.
    pub holders: Vec<Origin>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Ordering {
    Null,
    /// It and the null stream wait for each other.
    Blocking,
    Free,
}

pub(crate) struct Stream {
    pub context: CUcontext,
    pub name: Arc<str>,
    pub ordering: Ordering,
    pub priority: i32,
    pub clock: Clock,
    pub capture: Option<usize>,
    /// Whether the last query said "not ready".
    pub was_polled: bool,
}

pub(crate) struct Event {
    pub context: CUcontext,
    pub is_timed: bool,
    pub mark: Mark,
    pub was_polled: bool,
}

/// What an event was last recorded after.
#[derive(Clone)]
pub(crate) enum Mark {
    Nothing,
    /// With the number of pieces of work that there had been.
    Queued(Clock, u64),
    /// In the capture of this number.
    Captured(Position, usize),
}

/// One of the program's own. Its sizes are in bytes.
#[derive(Default)]
pub(crate) struct Pool {
    pub gpu: usize,
    pub used: usize,
    /// What a trim can release.
    pub idle: usize,
    pub peak: usize,
    /// What it shrinks to when the host synchronizes.
    pub threshold: usize,
    /// The other GPUs that reach it.
    pub peers: BTreeSet<usize>,
}

pub(crate) struct Module {
    pub context: CUcontext,
    /// Each with its symbol.
    pub functions: Vec<(String, CUfunction)>,
    pub globals: Globals,
    pub names: Names,
    /// Why it has no kernels of its own, if it has none.
    pub lack: Option<String>,
}

#[derive(Clone)]
pub(crate) struct Function {
    pub context: CUcontext,
    pub kernel: Arc<Registered>,
    pub globals: Globals,
    /// The most dynamic shared memory if the program has set that, and otherwise the most in all.
    pub max_shared_bytes: u32,
    pub has_opted_in: bool,
    /// Those of its parameters, if the image has a kernel of its name and tells them.
    pub sizes: Option<Arc<[u64]>>,
}

impl Function {
    /// The bytes of its shared variables, and the most threads that it allows. A closure has no such limits.
    pub fn needs(&self) -> (u32, u32) {
        let kernel = self.kernel.decoded().ok().flatten();
        kernel.map_or((0, u32::MAX), |it| (it.shared_bytes() as u32, it.max_threads() as u32))
    }

    pub fn max_dynamic_shared_bytes(&self) -> u32 {
        self.max_shared_bytes.saturating_sub(if self.has_opted_in { 0 } else { self.needs().0 })
    }
}

pub(crate) struct Graph {
    pub nodes: Arc<[Node]>,
    /// One for each node, once the program has asked for any.
    pub handles: Vec<CUgraphNode>,
}

/// A node that the program has a handle of.
pub(crate) struct NodeView {
    pub node: Node,
    /// Where a kernel's arguments are in `node`.
    pub arguments: Vec<*mut c_void>,
}

pub(crate) struct Instance {
    pub context: CUcontext,
    pub nodes: Arc<[Node]>,
    pub was_launched: bool,
    /// The end of its last launch, which the next waits for.
    pub clock: Clock,
}

/// One of NVRTC's.
#[derive(Default)]
pub(crate) struct Program {
    pub source: Source,
    /// One for each name expression, once it is compiled.
    pub symbols: Vec<String>,
    pub log: Vec<u8>,
    pub cubin: Vec<u8>,
    pub ptx: Vec<u8>,
}

pub(crate) struct Capture {
    pub origin: CUstream,
    pub began: Origin,
    pub thread: usize,
    pub mode: CUstreamCaptureMode,
    pub nodes: Vec<Node>,
    /// Each stream in it, and where that stands among the nodes.
    pub members: BTreeMap<CUstream, Position>,
    pub invalidated_by: Option<Origin>,
}

pub(crate) struct Thread {
    pub contexts: Vec<CUcontext>,
    pub capture_mode: CUstreamCaptureMode,
    /// Whether this machine has told it how many targets NVRTC knows.
    pub knows_arch_count: bool,
    /// All that it sees of the driver's log: its last launch that was refused.
    pub refusal: String,
}

macro_rules! objects {
    ($($object:ident: $opaque:ty, $noun:literal, |$this:pat_param| $context:expr;)*) => {$(
        impl Object for $object {
            type Opaque = $opaque;
            const NOUN: &'static str = $noun;

            fn context(&self) -> CUcontext {
                let $this = self;
                $context
            }
        }
    )*};
}

objects! {
    Context: CUctx_st, "a context", |_| null_mut();
    Stream: CUstream_st, "a stream", |it| it.context;
    Event: CUevent_st, "an event", |it| it.context;
    Pool: CUmemPoolHandle_st, "a memory pool", |_| null_mut();
    Module: CUmod_st, "a module", |it| it.context;
    Function: CUfunc_st, "a function", |it| it.context;
    Graph: CUgraph_st, "a graph", |_| null_mut();
    NodeView: CUgraphNode_st, "a node", |_| null_mut();
    Instance: CUgraphExec_st, "an executable graph", |it| it.context;
    Program: nvrtc::_nvrtcProgram, "a program", |_| null_mut();
}
