//! One random program: its streams, buffers and graphs, and each step that it may take.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::thread;

use cuew::cuMemcpyDtoDAsync;
use cuew_gpu::layer::Use;
use cuew_gpu::matmul::{Layout, Product};
use cuew_gpu::memory::Shared;
use cuew_gpu::{Buffer, Device, ErrorKind, Function, Graph, Grid, Result, Stream, View};
use fastrand::Rng;

use super::model::{Effect, Id, Model, SIDE, rotation};
use crate::either::rig::{open, refused};

/// What all programs share.
pub struct Common {
    device: Device,
    add: Function,
    mix: Function,
    rotation: Shared<f32>,
    counter: Buffer<u32>,
    counted: AtomicU32,
}

impl Common {
    pub fn new() -> Result<Self> {
        let (stream, add) = open("add")?;
        let (rotation, counter) =
            (stream.upload(&rotation())?.into_shared(), stream.alloc_zeroed(1)?);
        let (device, mix) = (stream.device().clone(), add.module().function("mix")?);
        // cuBLASLt's first use touches the null stream, which a capture of a per-thread stream forbids.
        let square = Layout::row_major(SIDE, SIDE);
        Product::new(square, square).plan(&stream)?.run(
            &rotation,
            &rotation,
            &mut rotation.try_clone()?,
        )?;
        Ok(Self { device, add, mix, rotation, counter, counted: 0.into() })
    }

    pub fn check(&self) -> Result<()> {
        assert_eq!(self.counter.to_vec()?, [self.counted.load(Relaxed)]);
        Ok(())
    }
}

enum Held {
    Buffer(Buffer<f32>),
    Shared(Shared<f32>),
}

impl Held {
    fn view(&self) -> View<'_, f32> {
        match self {
            Self::Buffer(buffer) => buffer.into(),
            Self::Shared(shared) => shared.into(),
        }
    }
}

pub struct World<'a> {
    common: &'a Common,
    pub seed: u64,
    random: Rng,
    steps_left: usize,
    /// That of every buffer.
    len: usize,
    streams: Vec<Stream>,
    held: Vec<(Id, Held)>,
    /// Each with its work, and the seed of the steps that recorded it.
    graphs: Vec<(Graph, Vec<Effect>, u64)>,
    /// The work of the capture that is going on.
    recorded: Option<Vec<Effect>>,
    model: Model,
}

impl<'a> World<'a> {
    /// It takes over `streams`, and the memory that they keep.
    pub fn new(common: &'a Common, seed: u64, streams: Vec<Stream>) -> Result<Self> {
        let mut random = Rng::with_seed(seed);
        // Now and then beyond a small write, and beyond a copy on one thread.
        let rows = match random.usize(..200) {
            0 => 33 << 10,
            1..=3 => 1100,
            _ => random.usize(1..40),
        };
        let (held, graphs, recorded, model) = Default::default();
        let (steps_left, len) = (random.usize(5..40), rows * SIDE);
        let mut this =
            Self { common, seed, random, steps_left, len, streams, held, graphs, recorded, model };
        while this.streams.len() < 3 {
            let stream = this.new_stream()?;
            this.streams.push(stream);
        }
        Ok(this)
    }

    fn new_stream(&mut self) -> Result<Stream> {
        let (device, kind) = (&self.common.device, self.random.usize(..8));
        if kind == 0 && self.streams.is_empty() {
            // That of a new thread, which no other program has.
            let stream =
                thread::scope(|scope| scope.spawn(|| device.per_thread_stream()).join().unwrap());
            if self.random.bool() {
                stream.record_on_demand();
            }
            return Ok(stream);
        }
        device.stream().inspect(|stream| _ = (kind == 1).then(|| stream.as_raw()))
    }

    /// Tells whether any are left.
    pub fn run_some_steps(&mut self) -> Result<bool> {
        for _ in 0..self.random.usize(1..8).min(self.steps_left) {
            self.steps_left -= 1;
            match self.random.usize(..20) {
                0..=10 => self.work(),
                11..=12 => self.capture(),
                13..=15 => self.replay(),
                16 => self.check_one(),
                _ => self.rearrange(),
            }?;
        }
        Ok(self.steps_left > 0)
    }

    /// Checks every buffer, and gives the streams or, now and then, none.
    pub fn finish(mut self) -> Result<Vec<Stream>> {
        self.graphs.truncate(self.random.usize(..2));
        while !self.held.is_empty() {
            self.check(self.held.len() - 1)?;
            self.held.pop();
        }
        self.common.counted.fetch_add(self.model.count, Relaxed);
        Ok(if self.random.usize(..8) == 0 { Vec::new() } else { self.streams })
    }

    fn stream(&mut self) -> Stream {
        self.streams[self.random.usize(..self.streams.len())].clone()
    }

    fn values(&mut self) -> Vec<f32> {
        let first = self.random.usize(..4);
        (first..first + self.len).map(|it| (it % 251) as f32).collect()
    }

    /// Notes work that has just been queued on a stream.
    fn note(&mut self, stream: &Stream, effect: Effect) -> Result<()> {
        let writes_to = |writer: &Effect, other: &Effect| {
            writer.written().is_some()
                && [other.written(), other.read()].contains(&writer.written())
        };
        match &mut self.recorded {
            Some(recorded) if stream.is_capturing()? => recorded.push(effect),
            recorded => {
                let overtakes = |it: &Effect| writes_to(it, &effect) || writes_to(&effect, it);
                assert!(
                    !recorded.iter().flatten().any(overtakes),
                    "program {} ran ahead of its capture",
                    self.seed
                );
                self.model.apply(&effect);
            }
        }
        Ok(())
    }

    /// A step that a capture can record.
    fn work(&mut self) -> Result<()> {
        let writable = Vec::from_iter(
            (0..self.held.len()).filter(|it| matches!(self.held[*it].1, Held::Buffer(_))),
        );
        match self.random.usize(..12) {
            0..=7 if self.held.len() > 1 && !writable.is_empty() => {
                let (id, mut target) =
                    self.held.remove(writable[self.random.usize(..writable.len())]);
                if let Held::Buffer(buffer) = &mut target {
                    self.write(id, buffer)?;
                }
                self.held.push((id, target));
                Ok(())
            }
            8 if !self.held.is_empty() => {
                self.held.swap_remove(self.random.usize(..self.held.len()));
                Ok(())
            }
            9 => {
                let (stream, Common { add, counter, .. }) = (self.stream(), self.common);
                // SAFETY: the arguments are the kernel's.
                unsafe { stream.launch(add, Grid::linear(1), (counter, 1, 1)) }?;
                self.note(&stream, Effect::Count)
            }
            _ => self.allocate(),
        }
    }

    fn allocate(&mut self) -> Result<()> {
        let (id, stream, values) = (self.model.buffers.len(), self.stream(), self.values());
        self.model.buffers.push(vec![0.0; self.len]);
        let (buffer, effect) = match self.random.usize(..5) {
            0 => (stream.alloc_zeroed(self.len)?, Effect::Set(id, vec![0.0; self.len])),
            1 => {
                self.held.push((id, Held::Shared(stream.constant(&values)?)));
                self.model.apply(&Effect::Set(id, values));
                return Ok(());
            }
            2 if !self.held.is_empty() => {
                let (from, source) = &self.held[self.random.usize(..self.held.len())];
                (source.view().try_clone()?, Effect::Copy(id, *from))
            }
            _ => (stream.upload(&values)?, Effect::Set(id, values)),
        };
        self.note(&buffer.stream().clone(), effect)?;
        self.held.push((id, Held::Buffer(buffer)));
        Ok(())
    }

    fn write(&mut self, to: Id, target: &mut Buffer<f32>) -> Result<()> {
        let (any, home, values, len) =
            (self.stream(), target.stream().clone(), self.values(), self.len);
        let (from, source) = &self.held[self.random.usize(..self.held.len())];
        let (from, source, amount) = (*from, source.view(), self.random.u32(..251));
        let (stream, effect) = match self.random.usize(..10) {
            0 => (
                home,
                target.fill(amount as f32).map(|()| Effect::Set(to, vec![amount as f32; len])),
            ),
            1 if len <= 16 << 10 => {
                (home, target.write_small(&values).map(|()| Effect::Set(to, values)))
            }
            2 => (home, target.copy_from_device(source).map(|()| Effect::Copy(to, from))),
            3 => (home, target.copy_across(source).map(|()| Effect::Copy(to, from))),
            4 => {
                let uses = [Use::write(target), Use::read(source)];
                let [a, b] = uses.map(Use::address);
                // SAFETY: both have that size.
                let copy = |raw| Ok(unsafe { cuMemcpyDtoDAsync(a, b, 4 * len, raw) }.result()?);
                (any.clone(), any.lend_with(&uses, copy).map(|()| Effect::Copy(to, from)))
            }
            5 if len < 1 << 10 => {
                let product = Product::new(
                    Layout::row_major(len / SIDE, SIDE),
                    Layout::row_major(SIDE, SIDE),
                );
                let run = product.plan(&any)?.run(source, &self.common.rotation, target);
                (any, run.map(|()| Effect::Rotate(to, from)))
            }
            _ => {
                let delay = [0_u32, 0, 2_000, 40_000][self.random.usize(..4)];
                let args = (target, source, &any.constant(&[len as u32])?, amount, delay);
                // SAFETY: the arguments are the kernel's.
                let launch = unsafe { any.launch(&self.common.mix, Grid::linear(len), args) };
                (any, launch.map(|()| Effect::Mix(to, from, amount)))
            }
        };
        self.note(&stream, effect?)
    }

    /// Makes a graph, or updates one. Half of the updates take the steps of the first capture again, and so
    /// can often be made in place.
    fn capture(&mut self) -> Result<()> {
        let old = (!self.graphs.is_empty() && self.random.bool()).then(|| self.graphs.remove(0));
        let seed =
            old.as_ref().filter(|_| self.random.bool()).map_or(self.random.u64(..), |it| it.2);
        let outer = std::mem::replace(&mut self.random, Rng::with_seed(seed));
        let recording = self.stream().begin_capture()?;
        self.recorded = Some(Vec::new());
        (0..self.random.usize(1..8)).try_for_each(|_| self.work())?;
        let graph = match old {
            Some((mut graph, ..)) => recording.update(&mut graph).map(|()| graph),
            None => recording.end(),
        }?;
        self.random = outer;
        self.graphs.push((graph, self.recorded.take().unwrap(), seed));
        Ok(())
    }

    fn replay(&mut self) -> Result<()> {
        let (stream, nth) = (self.stream(), self.random.usize(..self.graphs.len().max(1)));
        let Some((graph, effects, _)) = self.graphs.get(nth) else { return Ok(()) };
        let is_frozen =
            |id| self.held.iter().any(|it| it.0 == id && matches!(it.1, Held::Shared(_)));
        if effects.iter().filter_map(Effect::written).any(is_frozen) {
            return refused(stream.replay(graph), ErrorKind::InUse, "is a Shared").map(drop);
        }
        stream.replay(graph)?;
        effects.iter().for_each(|effect| self.model.apply(effect));
        Ok(())
    }

    /// Changes who owns what.
    fn rearrange(&mut self) -> Result<()> {
        let stream = self.stream();
        match (self.random.usize(..6), self.held.pop()) {
            (0, Some((id, Held::Buffer(buffer)))) => {
                self.held.insert(0, (id, Held::Shared(buffer.into_shared())));
            }
            (1, Some((id, Held::Buffer(mut buffer)))) => {
                buffer.move_to(&stream)?;
                self.held.push((id, Held::Buffer(buffer)));
            }
            (2, Some((id, Held::Buffer(mut buffer)))) => {
                let values = self.values();
                buffer.copy_from_host(&values)?;
                self.model.apply(&Effect::Set(id, values));
                self.held.push((id, Held::Buffer(buffer)));
            }
            (3, last) => {
                self.held.extend(last);
                self.graphs.pop();
            }
            (4, last) => {
                self.held.extend(last);
                self.streams[2] = self.new_stream()?;
            }
            _ => {}
        }
        Ok(())
    }

    fn check_one(&mut self) -> Result<()> {
        let index = self.random.usize(..self.held.len().max(1));
        if self.held.is_empty() { Ok(()) } else { self.check(index) }
    }

    fn check(&self, index: usize) -> Result<()> {
        let (id, held) = &self.held[index];
        assert!(
            held.view().to_vec()? == self.model.buffers[*id],
            "program {}, buffer {id}",
            self.seed
        );
        Ok(())
    }
}
