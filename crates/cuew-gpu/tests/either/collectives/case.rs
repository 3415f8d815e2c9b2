//! A random collective on any number of ranks, and what each rank must have afterwards.

use std::fmt::Debug;

use cuew_gpu::collectives::{Communicator, Number, Reduction, group};
use cuew_gpu::half::{bf16, f16};
use cuew_gpu::{Buffer, Result};
use fastrand::Rng;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    AllReduce,
    Reduce,
    ReduceScatter,
    AllGather,
    Broadcast,
}

#[derive(Clone, Copy, Debug)]
pub struct Case {
    pub kind: Kind,
    pub reduction: Reduction,
    pub ranks: usize,
    pub root: usize,
    /// Of one rank's part.
    pub len: usize,
    /// How many elements lie before and after each view.
    pub margin: usize,
    pub is_in_place: bool,
    pub seed: u64,
}

pub trait Small: Number + PartialEq + Debug + Send {
    fn narrow(value: f64) -> Self;
}

macro_rules! small {
    ($($integer:ty),*; $($half:ty),*) => {
        $(impl Small for $integer {
            fn narrow(value: f64) -> Self {
                value as Self
            }
        })*
        $(impl Small for $half {
            fn narrow(value: f64) -> Self {
                Self::from_f64(value)
            }
        })*
    };
}

small!(i8, u8, i32, u32, i64, u64, f32, f64; f16, bf16);

/// Calls a generic function with each type.
macro_rules! with_each_type {
    ($function:ident($($argument:expr),*)) => {{
        use cuew_gpu::half::{bf16, f16};
        let all = [
            $function::<i8>, $function::<u8>, $function::<i32>, $function::<u32>, $function::<i64>,
            $function::<u64>, $function::<f16>, $function::<bf16>, $function::<f32>, $function::<f64>,
        ];
        all.into_iter().try_for_each(|function| function($($argument),*))
    }};
}

pub(crate) use with_each_type;

/// Makes the case's call, on a communicator or on a group's member.
macro_rules! call {
    ($case:expr, $on:expr, $buffers:expr) => {{
        let (Case { kind, reduction, root, margin, is_in_place, .. }, [input, output]) =
            (*$case, $buffers);
        let (input, end) = (input.slice(margin..input.len() - margin)?, output.len() - margin);
        let (on, output) = ($on, output.slice_mut(margin..end)?);
        match (kind, is_in_place) {
            (Kind::AllReduce, false) => on.all_reduce(input, output, reduction),
            (Kind::AllReduce, true) => on.all_reduce_in_place(output, reduction),
            (Kind::Reduce, false) => on.reduce(input, output, reduction, root),
            (Kind::Reduce, true) => on.reduce_in_place(output, reduction, root),
            (Kind::ReduceScatter, false) => on.reduce_scatter(input, output, reduction),
            (Kind::ReduceScatter, true) => on.reduce_scatter_in_place(output, reduction),
            (Kind::AllGather, false) => on.all_gather(input, output),
            (Kind::AllGather, true) => on.all_gather_in_place(output),
            (Kind::Broadcast, false) => on.broadcast(input, output, root),
            (Kind::Broadcast, true) => on.broadcast_in_place(output, root),
        }
    }};
}

/// What lies where no result belongs.
const FILLER: f64 = 99.0;

impl Case {
    /// Any 50 seeds in a row give each kind with each reduction, in place and not.
    pub fn new(seed: u64, ranks: usize) -> Self {
        use {Kind::*, Reduction::*};
        let (mut rng, index) = (Rng::with_seed(seed), seed as usize);
        // A third is not exact.
        let average = if ranks.is_power_of_two() { Average } else { Sum };
        Self {
            kind: [AllReduce, Reduce, ReduceScatter, AllGather, Broadcast][index % 5],
            reduction: [Sum, Product, Min, Max, average][index / 5 % 5],
            ranks,
            root: rng.usize(..ranks),
            len: [0, 1, 2, 7, 33, 100][rng.usize(..6)],
            margin: rng.usize(..4),
            is_in_place: index / 25 % 2 == 1,
            seed,
        }
    }

    /// From 0 to 3, so that each reduction of four ranks is exact in each type.
    fn input(&self, rank: usize) -> Vec<f64> {
        let mut rng = Rng::with_seed(self.seed << 8 | rank as u64);
        let parts = if self.kind == Kind::ReduceScatter { self.ranks } else { 1 };
        (0..parts * self.len).map(|_| rng.u8(..4).into()).collect()
    }

    fn first_output(&self, rank: usize) -> Vec<f64> {
        let filler = |parts: usize| vec![FILLER; parts * self.len];
        match (self.kind, self.is_in_place) {
            (Kind::AllGather, true) => {
                [filler(rank), self.input(rank), filler(self.ranks - 1 - rank)].concat()
            }
            (Kind::AllGather, false) => filler(self.ranks),
            (_, true) => self.input(rank),
            (_, false) => filler(1),
        }
    }

    fn last_output(&self, rank: usize) -> Vec<f64> {
        let inputs = Vec::from_iter((0..self.ranks).map(|it| self.input(it)));
        let reduce = |at: usize| {
            let values = inputs.iter().map(|it| it[at]);
            match self.reduction {
                Reduction::Product => values.product(),
                Reduction::Min => values.fold(f64::MAX, f64::min),
                Reduction::Max => values.fold(f64::MIN, f64::max),
                Reduction::Average => values.sum::<f64>() / self.ranks as f64,
                _ => values.sum(),
            }
        };
        let (mut output, own) = (self.first_output(rank), rank * self.len..(rank + 1) * self.len);
        match self.kind {
            Kind::Reduce if rank != self.root => {}
            Kind::AllReduce | Kind::Reduce => output = (0..self.len).map(reduce).collect(),
            Kind::ReduceScatter if self.is_in_place => own.for_each(|at| output[at] = reduce(at)),
            Kind::ReduceScatter => output = own.map(reduce).collect(),
            Kind::AllGather => output = inputs.concat(),
            Kind::Broadcast => output = self.input(self.root),
        }
        output
    }

    fn framed<T: Small>(&self, values: Vec<f64>) -> Vec<T> {
        let margin = vec![FILLER; self.margin];
        [&margin[..], &values, &margin].concat().into_iter().map(T::narrow).collect()
    }

    /// They belong to another stream than the communicator's.
    fn upload<T: Small>(&self, rank: &Communicator) -> Result<[Buffer<T>; 2]> {
        let stream = rank.stream().device().stream()?;
        let upload = |values| stream.upload(&self.framed(values));
        Ok([upload(self.input(rank.rank()))?, upload(self.first_output(rank.rank()))?])
    }

    fn check<T: Small>(&self, rank: usize, [input, output]: [Buffer<T>; 2]) -> Result<()> {
        drop(input);
        assert_eq!(
            output.to_vec()?,
            self.framed::<T>(self.last_output(rank)),
            "rank {rank} of {self:?}"
        );
        Ok(())
    }

    /// One rank's share.
    pub fn run<T: Small>(&self, rank: &Communicator) -> Result<()> {
        let mut buffers = self.upload::<T>(rank)?;
        call!(self, rank, &mut buffers)?;
        self.check(rank.rank(), buffers)
    }

    /// All ranks' shares, in one group.
    pub fn run_in_group<T: Small>(&self, ranks: &[Communicator]) -> Result<()> {
        let mut all = ranks.iter().map(|it| self.upload::<T>(it)).collect::<Result<Vec<_>>>()?;
        group(|group| {
            for (rank, buffers) in ranks.iter().zip(&mut all) {
                call!(self, group.on(rank), buffers)?;
            }
            Ok(())
        })?;
        all.into_iter().enumerate().try_for_each(|(rank, buffers)| self.check(rank, buffers))
    }
}
