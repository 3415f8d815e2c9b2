//! The operations, which a communicator and a group's member both have.

use bytemuck::Pod;

use super::communicator::Communicator;
use super::groups::Member;
use super::operation::Operands::{Apart, One};
use super::operation::{Kind, Memory, Reducing};
use super::reduction::{Number, Reduction};
use crate::{Result, View, ViewMut};

/// The memory is borrowed for `'a`, which is either each method's parameter or the type's.
macro_rules! operations {
    ($($a:lifetime)?) => {
        /// Reduces all ranks' inputs into each rank's output, which is as long.
        #[inline]
        #[track_caller]
        pub fn all_reduce<$($a,)? T: Number>(
            &self,
            input: impl Into<View<'a, T>>,
            output: impl Into<ViewMut<'a, T>>,
            reduction: Reduction,
        ) -> Result<()> {
            let kind = Kind::AllReduce(Reducing::new::<T>(reduction));
            self.queue(kind, Apart(Memory::read(input), Memory::write(output)))
        }

        /// Replaces each rank's data by the reduction of all.
        #[inline]
        #[track_caller]
        pub fn all_reduce_in_place<$($a,)? T: Number>(
            &self,
            data: impl Into<ViewMut<'a, T>>,
            reduction: Reduction,
        ) -> Result<()> {
            self.queue(Kind::AllReduce(Reducing::new::<T>(reduction)), One(Memory::write(data)))
        }

        /// Reduces all ranks' inputs into the output of the rank `root`, which is as long. The other ranks'
        /// outputs are not used, and may be empty.
        #[inline]
        #[track_caller]
        pub fn reduce<$($a,)? T: Number>(
            &self,
            input: impl Into<View<'a, T>>,
            output: impl Into<ViewMut<'a, T>>,
            reduction: Reduction,
            root: usize,
        ) -> Result<()> {
            let kind = Kind::Reduce(Reducing::new::<T>(reduction), root);
            self.queue(kind, Apart(Memory::read(input), Memory::write(output)))
        }

        /// Replaces the data of the rank `root` by the reduction of all. The other ranks' data stays as it is.
        #[inline]
        #[track_caller]
        pub fn reduce_in_place<$($a,)? T: Number>(
            &self,
            data: impl Into<ViewMut<'a, T>>,
            reduction: Reduction,
            root: usize,
        ) -> Result<()> {
            self.queue(Kind::Reduce(Reducing::new::<T>(reduction), root), One(Memory::write(data)))
        }

        /// Reduces all ranks' inputs, and gives each rank its part of the result. The input has as many parts as
        /// there are ranks, each as long as the output.
        #[inline]
        #[track_caller]
        pub fn reduce_scatter<$($a,)? T: Number>(
            &self,
            input: impl Into<View<'a, T>>,
            output: impl Into<ViewMut<'a, T>>,
            reduction: Reduction,
        ) -> Result<()> {
            let kind = Kind::ReduceScatter(Reducing::new::<T>(reduction));
            self.queue(kind, Apart(Memory::read(input), Memory::write(output)))
        }

        /// The data has a part for each rank. Each rank's own part is replaced by the reduction of that part on
        /// all ranks.
        #[inline]
        #[track_caller]
        pub fn reduce_scatter_in_place<$($a,)? T: Number>(
            &self,
            data: impl Into<ViewMut<'a, T>>,
            reduction: Reduction,
        ) -> Result<()> {
            self.queue(Kind::ReduceScatter(Reducing::new::<T>(reduction)), One(Memory::write(data)))
        }

        /// Puts all ranks' inputs into each rank's output, one after another.
        #[inline]
        #[track_caller]
        pub fn all_gather<$($a,)? T: Pod>(
            &self,
            input: impl Into<View<'a, T>>,
            output: impl Into<ViewMut<'a, T>>,
        ) -> Result<()> {
            self.queue(Kind::AllGather, Apart(Memory::read(input), Memory::write(output)))
        }

        /// The data has a part for each rank. Each rank's own part is copied to that place on all the others.
        #[inline]
        #[track_caller]
        pub fn all_gather_in_place<$($a,)? T: Pod>(
            &self,
            data: impl Into<ViewMut<'a, T>>,
        ) -> Result<()> {
            self.queue(Kind::AllGather, One(Memory::write(data)))
        }

        /// Copies the input of the rank `root` to each rank's output, which is as long. The other ranks' inputs
        /// are not used, and may be empty.
        #[inline]
        #[track_caller]
        pub fn broadcast<$($a,)? T: Pod>(
            &self,
            input: impl Into<View<'a, T>>,
            output: impl Into<ViewMut<'a, T>>,
            root: usize,
        ) -> Result<()> {
            self.queue(Kind::Broadcast(root), Apart(Memory::read(input), Memory::write(output)))
        }

        /// Replaces each rank's data by that of the rank `root`.
        #[inline]
        #[track_caller]
        pub fn broadcast_in_place<$($a,)? T: Pod>(
            &self,
            data: impl Into<ViewMut<'a, T>>,
            root: usize,
        ) -> Result<()> {
            self.queue(Kind::Broadcast(root), One(Memory::write(data)))
        }

        /// Sends the data to a rank, which must receive as much. The stream waits until it does, so two ranks
        /// that send to each other must each send and receive in one [`group`](super::group).
        #[inline]
        #[track_caller]
        pub fn send<$($a,)? T: Pod>(&self, data: impl Into<View<'a, T>>, to: usize) -> Result<()> {
            self.queue(Kind::Send(to), One(Memory::read(data)))
        }

        /// Overwrites the data with the next that a rank sends to this one, which must be as long.
        #[inline]
        #[track_caller]
        pub fn receive<$($a,)? T: Pod>(
            &self,
            data: impl Into<ViewMut<'a, T>>,
            from: usize,
        ) -> Result<()> {
            self.queue(Kind::Receive(from), One(Memory::write(data)))
        }
    };
}

impl Communicator {
    operations!('a);
}

impl<'a> Member<'_, 'a> {
    operations!();
}
