//! All that one machine holds, and what the calling thread means by "current".

use std::collections::BTreeMap;
use std::sync::Arc;

use cuew::library::Api;
use cuew::*;

use super::held::Held;
use super::log::Log;
use super::objects::{
    self, Capture, Context, Event, Graph, Instance, Module, NodeView, Ordering, Pool, Primary,
    Program, Stream, Thread,
};
use super::setup::Setup;
use super::table::{AnyTable, Table, Tables};
use crate::call::Origin;
use crate::device::memory::{Kind, Reach};
use crate::device::order::Clock;
use crate::device::schedule::Schedule;
use crate::failure::{Outcome, misuse, refuse};
use crate::gpu::Gpu;

pub(crate) struct State {
    pub setup: Setup,
    pub log: Log,
    pub schedule: Schedule,
    pub is_started: bool,
    /// The bytes in use on each GPU.
    pub used: Vec<usize>,
    /// By the GPU, and the kind of memory that was freed.
    pub held: BTreeMap<(usize, Kind), Held>,

    /// The call that is being made, its thread, and whether its null stream is that thread's own.
    pub now: Origin,
    pub caller: usize,
    pub is_per_thread: bool,
    /// Whether it will fail whatever its model does.
    pub is_doomed: bool,

    threads: BTreeMap<usize, Thread>,
    /// How many streams the program has made.
    pub streams_made: usize,
    pub captures: BTreeMap<usize, Capture>,
    pub primaries: BTreeMap<CUdevice, Primary>,
    pub contexts: Table<Context>,
    pub streams: Table<Stream>,
    pub events: Table<Event>,
    pub pools: Table<Pool>,
    pub modules: Table<Module>,
    pub functions: Table<objects::Function>,
    pub graphs: Table<Graph>,
    pub nodes: Table<NodeView>,
    pub instances: Table<Instance>,
    pub programs: Table<Program>,
    pub libraries: Tables,
}

// SAFETY: its pointers are handles, which are only compared, and memory that any thread may use.
unsafe impl Send for State {}

impl State {
    pub fn new(setup: Setup) -> Self {
        Self {
            used: vec![0; setup.gpus.len()],
            held: BTreeMap::new(),
            setup,
            log: Log::default(),
            schedule: Schedule::default(),
            is_started: false,
            now: Origin::default(),
            caller: 0,
            is_per_thread: false,
            is_doomed: false,
            threads: BTreeMap::new(),
            streams_made: 0,
            captures: BTreeMap::new(),
            primaries: BTreeMap::new(),
            contexts: Table::default(),
            streams: Table::default(),
            events: Table::default(),
            pools: Table::default(),
            modules: Table::default(),
            functions: Table::default(),
            graphs: Table::default(),
            nodes: Table::default(),
            instances: Table::default(),
            programs: Table::default(),
            libraries: Tables::default(),
        }
    }

    pub fn tables(&mut self) -> impl Iterator<Item = &mut dyn AnyTable> {
        let Self {
            streams, events, pools, modules, functions, graphs, instances, programs, ..
        } = self;
        let tables: [&mut dyn AnyTable; 8] =
            [streams, events, pools, modules, functions, graphs, instances, programs];
        tables.into_iter().chain(self.libraries.all())
    }

    /// No function of a library is called unless the machine has that.
    pub fn version_of<A: Api>(&self) -> Version {
        self.setup.versions.get(A::NAME).copied().unwrap_or(Version::new(0, 0))
    }

    /// Fails once any work has gone wrong.
    pub fn health(&self) -> Outcome {
        match &self.schedule.fault {
            Some(fault) => refuse!(CUresult(fault.code), "finds that {}", fault.why),
            None => Ok(()),
        }
    }

    pub fn gpu(&self, device: CUdevice) -> Outcome<&Gpu> {
        match usize::try_from(device).ok().and_then(|index| self.setup.gpus.get(index)) {
            Some(gpu) => Ok(gpu),
            None => refuse!(
                CUDA_ERROR_INVALID_DEVICE,
                "names GPU {device} of {}",
                self.setup.gpus.len()
            ),
        }
    }

    pub fn gpu_of(&mut self, context: CUcontext) -> Outcome<&Gpu> {
        Ok(&self.setup.gpus[self.contexts.get(context)?.gpu])
    }

    /// The memory that a context's kernels may use.
    pub fn reach_of(&mut self, context: CUcontext) -> Outcome<Reach> {
        let this = self.contexts.get(context)?;
        let pools = self.pools.iter().filter(|(_, pool)| pool.peers.contains(&this.gpu));
        let pools = pools.map(|(handle, _)| handle).collect();
        Ok(Reach { context, peers: this.peers.iter().copied().collect(), pools })
    }

    /// If it is one of the program's own, and has not been destroyed.
    pub fn pool_of(&mut self, kind: Kind) -> Option<&mut Pool> {
        match kind {
            Kind::Pooled(pool) => self.pools.find(pool),
            _ => None,
        }
    }

    pub fn held_bytes(&self, gpu: usize, kind: Kind) -> usize {
        self.held.get(&(gpu, kind)).map_or(0, Held::bytes)
    }

    /// Releases a pool's idle memory, until it reserves no more than `size` bytes.
    pub fn trim(&mut self, handle: CUmemoryPool, size: usize) -> Outcome {
        let gpu = self.pools.get(handle)?.gpu;
        let held = self.held_bytes(gpu, Kind::Pooled(handle));
        let pool = self.pools.get(handle)?;
        pool.idle = pool.idle.min(size.saturating_sub(pool.used + held));
        Ok(())
    }

    pub fn thread(&mut self) -> &mut Thread {
        let new = || Thread {
            contexts: Vec::new(),
            capture_mode: CU_STREAM_CAPTURE_MODE_GLOBAL,
            knows_arch_count: false,
            refusal: String::new(),
        };
        self.threads.entry(self.caller).or_insert_with(new)
    }

    /// The current context, which the call cannot do without.
    pub fn current(&mut self) -> Outcome<CUcontext> {
        let Some(&context) = self.thread().contexts.last() else {
            misuse!(
                CUDA_ERROR_INVALID_CONTEXT,
                "needs a context, and this thread has none current"
            );
        };
        match self.contexts.get(context) {
            Ok(_) => Ok(context),
            Err(failure) => misuse!(CUDA_ERROR_CONTEXT_IS_DESTROYED, "{}", failure.why),
        }
    }

    /// The stream that a call means, which for the special handles is one of the current context.
    pub fn stream(&mut self, handle: CUstream) -> Outcome<CUstream> {
        let owner = match handle {
            CU_STREAM_LEGACY => None,
            CU_STREAM_PER_THREAD => Some(self.caller),
            _ if handle.is_null() => self.is_per_thread.then_some(self.caller),
            _ => return self.streams.get(handle).map(|_| handle),
        };
        let context = self.current()?;
        let (name, ordering) = match owner {
            None => ("the null stream", Ordering::Null),
            Some(_) => ("a thread's own stream", Ordering::Blocking),
        };
        let made = self.contexts.get(context)?.default_streams.entry(owner);
        Ok(*made
            .or_insert_with(|| self.streams.add(Stream::new(context, name.into(), ordering), None)))
    }

    /// The same, for a call that drivers before 13.0 are not known to take in another context.
    pub fn stream_for_queueing(&mut self, handle: CUstream) -> Outcome<(CUstream, CUcontext)> {
        let stream = self.stream(handle)?;
        let Stream { context, name, .. } = self.streams.get(stream)?;
        let (context, name) = (*context, name.clone());
        if self.version_of::<Driver>() < Version::new(13, 0) && self.current()? != context {
            misuse!(
                CUDA_ERROR_INVALID_CONTEXT,
                "uses {name}, whose context is not the current one"
            );
        }
        Ok((stream, context))
    }
}

impl Stream {
    pub fn new(context: CUcontext, name: Arc<str>, ordering: Ordering) -> Self {
        let clock = Clock::default();
        Self { context, name, ordering, priority: 0, clock, capture: None, was_polled: false }
    }
}
