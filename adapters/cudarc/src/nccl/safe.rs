//! A communicator on a stream, and its operations.

use std::ffi::{c_char, c_void};
use std::ptr::null_mut;
use std::sync::Arc;

use super::result::{NcclError, NcclStatus, check, get_uniqueid, status_of};
pub use super::result::{group_end, group_start};
use super::sys::{self, *};
use crate::driver::{CudaContext, CudaSlice, CudaStream, DevicePtr, DevicePtrMut};
use crate::forwarding::output_of;

type Result<T = NcclStatus> = std::result::Result<T, NcclError>;

/// The name by which the ranks of one set find each other.
#[derive(Clone, Copy, Debug)]
pub struct Id(ncclUniqueId);

impl Id {
    /// A new one, which one rank makes and sends to the others.
    pub fn new() -> Result<Self> {
        get_uniqueid().map(Self)
    }

    /// The one with these bytes.
    pub fn uninit(internal: [c_char; 128]) -> Self {
        Self(ncclUniqueId { internal })
    }

    /// Its bytes.
    pub fn internal(&self) -> &[c_char; 128] {
        &self.0.internal
    }
}

/// How the ranks' elements are combined.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub enum ReduceOp {
    Sum,
    Prod,
    Max,
    Min,
    Avg,
}

impl ReduceOp {
    fn raw(self) -> ncclRedOp_t {
        match self {
            Self::Sum => ncclSum,
            Self::Prod => ncclProd,
            Self::Max => ncclMax,
            Self::Min => ncclMin,
            Self::Avg => ncclAvg,
        }
    }
}

/// A type of element that NCCL has.
pub trait NcclType {
    /// NCCL's name for it.
    fn as_nccl_type() -> ncclDataType_t;
}

macro_rules! elements {
    ($($type:ty = $name:ident),*) => {$(
        impl NcclType for $type {
            fn as_nccl_type() -> ncclDataType_t {
                $name
            }
        }
    )*};
}

elements!(f32 = ncclFloat32, f64 = ncclFloat64, i8 = ncclInt8, i32 = ncclInt32, i64 = ncclInt64);
elements!(u8 = ncclUint8, u32 = ncclUint32, u64 = ncclUint64);
#[cfg(feature = "f16")]
elements!(half::f16 = ncclFloat16, half::bf16 = ncclBfloat16);

/// One rank of a set, and the stream that its work goes to.
#[derive(Debug)]
pub struct Comm {
    raw: ncclComm_t,
    stream: Arc<CudaStream>,
    rank: usize,
    world_size: usize,
}

fn refuse<T>(why: impl std::fmt::Display) -> Result<T> {
    Err(NcclError::because(ncclInvalidArgument, why))
}

impl Comm {
    /// A whole set in this process, with a rank for each stream. Each must be of another GPU.
    pub fn from_devices(streams: Vec<Arc<CudaStream>>) -> Result<Vec<Self>> {
        let ordinals = Vec::from_iter(streams.iter().map(|it| it.context().ordinal() as i32));
        let (world_size, mut all) = (streams.len(), vec![null_mut(); streams.len()]);
        // SAFETY: both lists have that length.
        check(unsafe { ncclCommInitAll(all.as_mut_ptr(), world_size as i32, ordinals.as_ptr()) })?;
        let ranks = all.into_iter().zip(streams).enumerate();
        Ok(ranks.map(|(rank, (raw, stream))| Self { raw, stream, rank, world_size }).collect())
    }

    /// One rank. It returns when all the others have come.
    pub fn from_rank(
        stream: Arc<CudaStream>,
        rank: usize,
        world_size: usize,
        id: Id,
    ) -> Result<Self> {
        let (Ok(index), Ok(count)) = (rank.try_into(), world_size.try_into()) else {
            return refuse(format_args!("there is no rank {rank} of {world_size}"));
        };
        stream.context().bind_to_thread().map_err(NcclError::of_driver)?;
        // SAFETY: the place outlives the call.
        let raw = unsafe { output_of!(ncclCommInitRank(count, id.0, index)) }?;
        Ok(Self { raw, stream, rank, world_size })
    }

    /// Where its work goes.
    pub fn stream(&self) -> Arc<CudaStream> {
        self.stream.clone()
    }

    /// The context of that stream.
    pub fn context(&self) -> &Arc<CudaContext> {
        self.stream.context()
    }

    /// The number of its GPU.
    pub fn ordinal(&self) -> usize {
        self.context().ordinal()
    }

    /// Its number in the set.
    pub fn rank(&self) -> usize {
        self.rank
    }

    /// The number of ranks.
    pub fn world_size(&self) -> usize {
        self.world_size
    }

    /// Has `call` queue work that reads `from` and writes `to`, each of which must have the number of elements
    /// beside it. What is absent has the address 0.
    fn queue<T>(
        &self,
        from: Option<(&impl DevicePtr<T>, usize)>,
        to: Option<(&mut impl DevicePtrMut<T>, usize)>,
        call: impl FnOnce(*const c_void, *mut c_void, cudaStream_t) -> ncclResult_t,
    ) -> Result {
        let lens = [
            from.map(|(it, needed)| (it.len(), needed)),
            to.as_ref().map(|(it, needed)| (it.len(), *needed)),
        ];
        if let Some((len, needed)) = lens.into_iter().flatten().find(|(len, needed)| len < needed) {
            return refuse(format_args!(
                "a slice has {len} elements, and the operation needs {needed}"
            ));
        }
        let from = from.map(|(it, _)| it.device_ptr(&self.stream));
        let to = to.map(|(it, _)| it.device_ptr_mut(&self.stream));
        let [source, target] = [&from, &to].map(|lent| lent.as_ref().map_or(0, |it| it.0));
        let stream = self.stream.handle_for_library().map_err(NcclError::of_driver)?;
        status_of(call(source as _, target as _, stream))
    }

    /// Sends the elements to a rank, which must [receive](Self::recv) them.
    pub fn send<S: DevicePtr<T>, T: NcclType>(&self, data: &S, peer: i32) -> Result<()> {
        let (len, none) = (data.len(), None::<(&mut CudaSlice<T>, _)>);
        // SAFETY: the slice has that many elements.
        self.queue(Some((data, len)), none, |from, _, stream| unsafe {
            ncclSend(from, len, T::as_nccl_type(), peer, self.raw, stream)
        })
        .map(drop)
    }

    /// Receives elements from a rank.
    pub fn recv<R: DevicePtrMut<T>, T: NcclType>(&self, buff: &mut R, peer: i32) -> Result {
        let (len, none) = (buff.len(), None::<(&CudaSlice<T>, _)>);
        // SAFETY: the slice has that many elements.
        self.queue(none, Some((buff, len)), |_, to, stream| unsafe {
            ncclRecv(to, len, T::as_nccl_type(), peer, self.raw, stream)
        })
    }

    /// Gives every rank the elements of `root`, which alone needs a `sendbuff`.
    pub fn broadcast<S: DevicePtr<T>, R: DevicePtrMut<T>, T: NcclType>(
        &self,
        sendbuff: Option<&S>,
        recvbuff: &mut R,
        root: i32,
    ) -> Result {
        if sendbuff.is_none() && root == self.rank as i32 {
            return refuse("the root has nothing to send");
        }
        let len = sendbuff.map_or(recvbuff.len(), S::len);
        // SAFETY: each slice has that many elements.
        self.queue(sendbuff.zip(Some(len)), Some((recvbuff, len)), |from, to, stream| unsafe {
            ncclBroadcast(from, to, len, T::as_nccl_type(), root, self.raw, stream)
        })
    }

    /// Gives every rank the elements of all, in the order of the ranks.
    pub fn all_gather<S: DevicePtr<T>, R: DevicePtrMut<T>, T: NcclType>(
        &self,
        sendbuff: &S,
        recvbuff: &mut R,
    ) -> Result {
        let (len, all) = (sendbuff.len(), sendbuff.len().saturating_mul(self.world_size));
        // SAFETY: the slices have those numbers of elements.
        self.queue(Some((sendbuff, len)), Some((recvbuff, all)), |from, to, stream| unsafe {
            ncclAllGather(from, to, len, T::as_nccl_type(), self.raw, stream)
        })
    }

    /// Gives every rank the combination of all ranks' elements.
    pub fn all_reduce<S: DevicePtr<T>, R: DevicePtrMut<T>, T: NcclType>(
        &self,
        sendbuff: &S,
        recvbuff: &mut R,
        reduce_op: &ReduceOp,
    ) -> Result {
        let len = sendbuff.len();
        // SAFETY: each slice has that many elements.
        self.queue(Some((sendbuff, len)), Some((recvbuff, len)), |from, to, stream| unsafe {
            ncclAllReduce(from, to, len, T::as_nccl_type(), reduce_op.raw(), self.raw, stream)
        })
    }

    /// The same, into the slice that is sent.
    pub fn all_reduce_in_place<R: DevicePtrMut<T>, T: NcclType>(
        &self,
        buff: &mut R,
        reduce_op: &ReduceOp,
    ) -> Result {
        let (len, none) = (buff.len(), None::<(&CudaSlice<T>, _)>);
        // SAFETY: the slice has that many elements.
        self.queue(none, Some((buff, len)), |_, both, stream| unsafe {
            ncclAllReduce(both, both, len, T::as_nccl_type(), reduce_op.raw(), self.raw, stream)
        })
    }

    /// Gives the combination to `root`, which alone needs a `recvbuff`.
    pub fn reduce<S: DevicePtr<T>, R: DevicePtrMut<T>, T: NcclType>(
        &self,
        sendbuff: &S,
        recvbuff: Option<&mut R>,
        reduce_op: &ReduceOp,
        root: i32,
    ) -> Result {
        if recvbuff.is_none() && root == self.rank as i32 {
            return refuse("the root has nowhere to receive");
        }
        let len = sendbuff.len();
        // SAFETY: each slice has that many elements.
        self.queue(Some((sendbuff, len)), recvbuff.zip(Some(len)), |from, to, stream| unsafe {
            ncclReduce(from, to, len, T::as_nccl_type(), reduce_op.raw(), root, self.raw, stream)
        })
    }

    /// Gives each rank its own part of the combination.
    pub fn reduce_scatter<S: DevicePtr<T>, R: DevicePtrMut<T>, T: NcclType>(
        &self,
        sendbuff: &S,
        recvbuff: &mut R,
        reduce_op: &ReduceOp,
    ) -> Result {
        let (len, all) = (recvbuff.len(), recvbuff.len().saturating_mul(self.world_size));
        // SAFETY: the slices have those numbers of elements.
        self.queue(Some((sendbuff, all)), Some((recvbuff, len)), |from, to, stream| unsafe {
            ncclReduceScatter(from, to, len, T::as_nccl_type(), reduce_op.raw(), self.raw, stream)
        })
    }
}

impl Drop for Comm {
    /// As in cudarc, it does not wait for the other ranks. So wait for the stream first.
    fn drop(&mut self) {
        // SAFETY: it is ours.
        self.context().release(|| unsafe { ncclCommAbort(self.raw) });
    }
}
