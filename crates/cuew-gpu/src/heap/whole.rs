//! All the memory of one context: what is in use, and when the rest goes back.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, Weak};

use cuew::{CUmemoryPool, cuew_init};

use super::garbage::{Garbage, Item};
use super::janitor::{Janitor, SWEEPS_PER_SECOND};
use super::pools::Pools;
use crate::error::{ErrorKind, Result};
use crate::macros::refuse;
use crate::order::{Interlock, Point, Progress, Timeline};
use crate::raw::context::Context;
use crate::raw::memory::Memory;
use crate::sync::{lock, try_lock};

/// Garbage whose freeing stalls the context waits for a moment when no stream is busy. From this weight
/// on it waits for two seconds at most, and from the second weight on only for the next such allocation.
const HEAVY: usize = 64 << 20;
const TOO_HEAVY: usize = 1 << 30;

/// What the heap needs of each stream's allocator.
pub(super) trait Tenant: Send + Sync {
    fn timeline(&self) -> &Arc<Timeline>;

    /// Takes away its credit: see [`Account::charged`].
    fn take_credit(&self) -> usize;

    /// Drops its spare blocks and unused constants: all, or those that have been idle for a while. Tells whether any are left.
    fn drop_spares(&self, all: bool) -> bool;

    /// The point after its last free into a pool, unless the host has seen that reached.
    fn last_free(&self) -> Option<Point>;
}

pub(crate) struct Heap {
    pub context: Arc<Context>,
    pub pools: Pools,
    pub interlock: Arc<Interlock>,
    /// Whether streams keep freed blocks.
    pub(super) reuses: bool,
    /// The most that the pools may hold while part of it is idle.
    pub(super) ceiling: AtomicUsize,
    pub(super) janitor: Arc<Janitor>,
    garbage: Garbage,
    account: Mutex<Account>,
    tenants: Mutex<Vec<Weak<dyn Tenant>>>,
    /// Held while memory is on its way back, so that an allocation does not fail for want of that.
    cleaning: Mutex<Patience>,
}

/// The bytes of pooled buffers.
struct Account {
    /// Those in use, and the streams' **credit**: a stream that keeps a freed block stays charged for
    /// it, and may spend that on its next buffers with no shared lock. Since `charged` is within the peak
    /// and the limit, so are they.
    charged: usize,
    /// Those of allocations that are under way.
    promised: u128,
    peak: usize,
    limit: usize,
    keeps: Option<usize>,
}

/// How long the garbage that stalls has waited.
#[derive(Default)]
struct Patience {
    sweeps: usize,
    /// Where each stream stood after the first second. While one that we can ask has not come that far, its
    /// kernel may be one that never ends.
    horizon: Vec<Point>,
}

/// Not on the mock, which must see the bounds and the end of each buffer, unless the variable insists.
fn reuses_blocks() -> bool {
    let value = std::env::var("CUEW_REUSE").unwrap_or_default().to_ascii_lowercase();
    match value.trim().trim_matches('"') {
        "" => cuew_init().is_ok_and(|driver| driver.path().as_os_str() != "cuew-mock"),
        value => !matches!(value, "0" | "no" | "off" | "false"),
    }
}

impl Heap {
    pub fn new(context: &Arc<Context>) -> Arc<Self> {
        let account = Account { charged: 0, promised: 0, peak: 0, limit: usize::MAX, keeps: None };
        Arc::new_cyclic(|this: &Weak<Self>| {
            let (this, interlock) = (this.clone(), Arc::default());
            Self {
                context: context.clone(),
                pools: Pools::new(context),
                reuses: reuses_blocks(),
                ceiling: usize::MAX.into(),
                janitor: Janitor::new(move || this.upgrade().is_some_and(|heap| heap.sweep())),
                garbage: Garbage::new(context, &interlock),
                interlock,
                account: account.into(),
                tenants: Mutex::default(),
                cleaning: Mutex::default(),
            }
        })
    }

    pub(super) fn add_tenant(&self, tenant: Weak<dyn Tenant>) {
        let mut tenants = lock(&self.tenants);
        tenants.retain(|it| it.strong_count() > 0);
        tenants.push(tenant);
    }

    fn tenants(&self) -> Vec<Arc<dyn Tenant>> {
        lock(&self.tenants).iter().filter_map(Weak::upgrade).collect()
    }

    /// Counts `bytes` as used if they are within the limit and `allocate` succeeds.
    pub(super) fn charge<T>(
        &self,
        bytes: usize,
        allocate: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let used = self.promise(bytes).or_else(|_| {
            self.drop_spares(true);
            self.promise(bytes)
        })?;
        let outcome = allocate();
        let mut account = lock(&self.account);
        account.promised -= bytes as u128;
        if outcome.is_ok() {
            account.charged += bytes;
            account.peak = account.peak.max(used);
        }
        outcome
    }

    /// Sets bytes aside within the limit, and tells how many are in use with them.
    fn promise(&self, bytes: usize) -> Result<usize> {
        let mut account = lock(&self.account);
        let wanted = |it: &Account| it.charged as u128 + it.promised + bytes as u128;
        if wanted(&account) > account.peak.min(account.limit) as u128 {
            self.settle(&mut account);
        }
        let Account { charged, limit, .. } = *account;
        if limit != usize::MAX && wanted(&account) > limit as u128 {
            refuse!(OutOfMemory, "the pool is limited to {limit} bytes, and {charged} are in use");
        }
        account.promised += bytes as u128;
        Ok(charged.saturating_add(bytes))
    }

    /// Has all later buffers come from one of the driver's pools, and gives that.
    pub fn single_pool(&self) -> CUmemoryPool {
        let pool = self.pools.single();
        self.drop_spares(true);
        pool
    }

    pub(super) fn refund(&self, bytes: usize) {
        lock(&self.account).charged -= bytes;
    }

    /// Withdraws all credit, so that `charged` is what is in use.
    fn settle(&self, account: &mut Account) {
        account.charged -= self.tenants().iter().map(|it| it.take_credit()).sum::<usize>();
    }

    /// The bytes that are used, idle, and the most that were used.
    pub fn usage(&self) -> Result<[usize; 3]> {
        let mut account = lock(&self.account);
        self.settle(&mut account);
        account.peak = account.peak.max(account.charged);
        Ok([account.charged, self.pools.reserved()?.saturating_sub(account.charged), account.peak])
    }

    /// Changes either bound, and shrinks to the lower at once.
    pub fn bound(&self, limit: Option<usize>, keeps: Option<usize>) -> Result<()> {
        {
            let mut account = lock(&self.account);
            let (limit, keeps) = (limit.unwrap_or(account.limit), keeps.or(account.keeps));
            let ceiling = limit.min(keeps.unwrap_or(usize::MAX));
            self.pools.set_bounds(keeps.unwrap_or(0), ceiling)?;
            self.ceiling.store(ceiling, Relaxed);
            (account.limit, account.keeps) = (limit, keeps);
            self.settle(&mut account);
        }
        self.janitor.wake();
        self.tidy()
    }

    /// Frees memory of this context once the work up to `points` has ended. It does not wait, and is safe
    /// on any thread at any time.
    pub fn discard(&self, memory: Memory, bytes: usize, points: Vec<Point>) {
        self.garbage.add(Item { memory, bytes, points });
        self.collect_oldest();
        self.janitor.wake();
    }

    pub(super) fn collect_oldest(&self) {
        if let Some(_cleaning) = try_lock(&self.cleaning) {
            self.garbage.collect_oldest();
        }
    }

    /// Frees what can go with no wait, and keeps the pools under their ceiling. It is for when the host
    /// has just waited.
    pub fn tidy(&self) -> Result<()> {
        let ceiling = self.ceiling.load(Relaxed);
        if ceiling == usize::MAX || self.pools.reserved()? <= ceiling {
            self.collect_oldest();
            return Ok(());
        }
        self.drop_spares(true);
        if let Some(_cleaning) = try_lock(&self.cleaning) {
            self.garbage.collect();
        }
        self.pools.shrink_to(ceiling)
    }

    /// The bytes that are held here, and that an allocation could have.
    pub fn releasable(&self) -> Result<usize> {
        self.drop_spares(true);
        let _cleaning = lock(&self.cleaning);
        self.garbage.collect();
        self.stall_if_quiet();
        self.pools.releasable()
    }

    /// Gives back all that is idle, after a wait for the work that last used it. Only when it
    /// `is_needed` does it hold up other work for that.
    pub fn reclaim(&self, is_needed: bool) -> Result<()> {
        let _cleaning = lock(&self.cleaning);
        self.drop_spares(true);
        self.tenants().iter().filter_map(|it| it.last_free()).try_for_each(|free| free.wait())?;
        self.garbage.wait();
        self.garbage.collect();
        match is_needed {
            true => self.garbage.stall(),
            false => self.stall_if_quiet(),
        }
        self.pools.shrink_to(0)
    }

    /// Has `allocate` try again, as the last resort, if it runs out of memory.
    pub fn with_reclaim<T>(&self, mut allocate: impl FnMut(bool) -> Result<T>) -> Result<T> {
        match allocate(false) {
            Err(error) if error.kind() == ErrorKind::OutOfMemory => {
                self.reclaim(true).and_then(|()| allocate(true))
            }
            outcome => outcome,
        }
    }

    /// Makes memory that is not a pool's, with the context entered relaxed. Such calls are slow anyway,
    /// so it first frees the garbage of earlier ones.
    pub fn allocate_unpooled<T>(&self, mut allocate: impl FnMut() -> Result<T>) -> Result<T> {
        if !self.garbage.is_empty()
            && let Some(_cleaning) = try_lock(&self.cleaning)
        {
            self.garbage.collect();
            match self.garbage.stalling_weight() > TOO_HEAVY {
                true => self.garbage.stall(),
                false => self.stall_if_quiet(),
            }
        }
        let _state = self.context.enter_relaxed()?;
        self.with_reclaim(|_| allocate())
    }

    fn drop_spares(&self, all: bool) -> bool {
        self.tenants().iter().fold(false, |any, tenant| tenant.drop_spares(all) | any)
    }

    fn stall_if_quiet(&self) {
        let is_quiet = || !self.tenants().iter().any(|tenant| tenant.timeline().is_busy());
        if self.garbage.stalling_weight() > 0 && is_quiet() {
            self.garbage.stall();
        }
    }

    /// The janitor's work. Tells whether anything is left for later.
    fn sweep(&self) -> bool {
        let mut patience = lock(&self.cleaning);
        let has_spares = self.drop_spares(false);
        let frees = self.tenants().into_iter().filter_map(|tenant| tenant.last_free());
        let pending_frees = frees.filter(|free| free.progress() != Progress::Reached).count();
        self.garbage.collect();
        self.sweep_what_stalls(&mut patience);
        self.pools.sweep() || has_spares || pending_frees > 0 || !self.garbage.is_empty()
    }

    fn sweep_what_stalls(&self, patience: &mut Patience) {
        patience.sweeps += 1;
        if patience.sweeps == SWEEPS_PER_SECOND {
            patience.horizon = self.tenants().iter().map(|it| it.timeline().now()).collect();
        }
        let is_moving = patience.horizon.iter().all(|it| it.progress() != Progress::Pending);
        let is_overdue = patience.sweeps >= 2 * SWEEPS_PER_SECOND && is_moving;
        if is_overdue && self.garbage.stalling_weight() >= HEAVY {
            self.garbage.stall();
        } else if patience.sweeps >= SWEEPS_PER_SECOND {
            self.stall_if_quiet();
        }
        if self.garbage.stalling_weight() == 0 {
            *patience = Patience::default();
        }
    }

    /// Ends the janitor, and frees all garbage.
    pub fn close(&self) {
        self.janitor.close();
        *lock(&self.cleaning) = Patience::default();
        self.garbage.close();
    }
}
