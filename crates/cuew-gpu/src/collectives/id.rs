//! The id by which ranks find each other.

use std::fmt;

use cuew_nccl::{ncclGetUniqueId, ncclUniqueId};

use crate::Result;
use crate::calls::check;
use crate::macros::refuse;

/// Names one set of ranks. One process makes it, and sends its [bytes](Self::as_bytes) to the others in any way.
///
/// It holds the address of that process, which must run until all ranks have joined. It serves only once.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct UniqueId([u8; Self::LEN]);

impl UniqueId {
    /// How many bytes it has.
    pub const LEN: usize = size_of::<ncclUniqueId>();

    /// A new id. NCCL starts to listen for its ranks on a TCP port.
    ///
    /// With no NCCL the error is [`Unavailable`](crate::ErrorKind::Unavailable), and says what to install.
    #[track_caller]
    pub fn new() -> Result<Self> {
        cuew_nccl::init()?;
        let mut raw = ncclUniqueId::default();
        // SAFETY: `raw` outlives the call.
        check("ncclGetUniqueId", unsafe { ncclGetUniqueId(&mut raw) })?;
        Ok(Self(bytemuck::cast(raw.internal)))
    }

    /// The id that has these bytes, or an error if there are not [`LEN`](Self::LEN) of them.
    #[track_caller]
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        match bytes.try_into() {
            Ok(bytes) => Ok(Self(bytes)),
            Err(_) => {
                refuse!(InvalidInput, "an id has {} bytes, and not {}", Self::LEN, bytes.len())
            }
        }
    }

    /// Those of NCCL's `ncclUniqueId`, so a rank may also be a program in another language.
    pub fn as_bytes(&self) -> &[u8; Self::LEN] {
        &self.0
    }

    pub(super) fn raw(&self) -> ncclUniqueId {
        ncclUniqueId { internal: bytemuck::cast(self.0) }
    }
}

/// It shows no bytes, since whoever has those can join.
impl fmt::Debug for UniqueId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("UniqueId").finish_non_exhaustive()
    }
}
