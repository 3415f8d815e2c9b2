//! Holding a call until the other ranks have made theirs.

use std::cell::RefCell;
use std::mem;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use cuew_nccl::*;

use super::objects::{Line, Operation, Posted, Rank, World};
use super::{group, transfer};
use crate::failure::{Outcome, misuse, refuse};
use crate::process;
use crate::state::State;

thread_local! {
    /// The replies that this thread's call has to wait for.
    static AWAITED: RefCell<Vec<Receiver<Outcome>>> = const { RefCell::new(Vec::new()) };
}

/// The row for a function whose call may wait for peers, with its parameters as the model takes them.
macro_rules! waiting {
    ($function:ident($($name:ident: $type:ty),*) = |$state:ident| $model:expr) => {{
        unsafe extern "system" fn export($($name: <$type as $crate::argument::Argument>::Raw),*) -> ncclResult_t {
            super::meeting::call(&[$(<$type as $crate::argument::Argument>::bits($name)),*], |$state| {
                // SAFETY: the caller vouches for the arguments.
                $(let $name = unsafe { <$type as $crate::argument::Argument>::from_raw($name) };)*
                $model
            })
        }
        // That holds the export to the binding's prototype.
        let _ = || [$function, export];
        $crate::export::Row::at(stringify!($function), export as *const std::ffi::c_void)
    }};
}

pub(super) use waiting;

/// Has the present call wait until something is sent here.
pub(super) fn reply() -> Sender<Outcome> {
    let (sender, receiver) = mpsc::channel();
    AWAITED.with_borrow_mut(|all| all.push(receiver));
    sender
}

/// Makes a call, and then waits for its replies without the machine's lock. A failure that comes of the waiting is
/// logged as a second call.
pub(super) fn call(arguments: &[u64], model: impl FnOnce(&mut State) -> Outcome) -> ncclResult_t {
    let mut deadline = None;
    let status = process::call(arguments, |state| {
        deadline = Instant::now().checked_add(state.setup.peer_timeout);
        model(state)
    });
    if status != ncclSuccess {
        group::note_failure();
    }
    let mut awaited = AWAITED.take().into_iter().peekable();
    while let Some(next) = awaited.peek() {
        let left = deadline.map(|it: Instant| it.saturating_duration_since(Instant::now()));
        let outcome = match next.recv_timeout(left.unwrap_or(Duration::MAX)) {
            Ok(Ok(())) => {
                awaited.next();
                continue;
            }
            other => other.ok(),
        };
        return process::call(arguments, |state| {
            let missing = give_up(state);
            match outcome {
                Some(failure) => failure,
                // The last peer has come since the timeout.
                None if missing.is_empty() => awaited.filter_map(|it| it.try_recv().ok()).collect(),
                None => misuse!(
                    ncclInvalidUsage,
                    "has waited {:?}, and NCCL could wait for ever: {}. A thread that has several ranks, or \
                     that both sends and receives, needs a group",
                    state.setup.peer_timeout,
                    missing.join("; ")
                ),
            }
        });
    }
    status
}

/// Takes back all that this thread waits with, and tells what each was waiting for.
fn give_up(state: &mut State) -> Vec<String> {
    let (caller, mut missing, mut unmade) = (state.caller, Vec::new(), None);
    for world in state.libraries.of::<World>().values_mut() {
        if let Some(index) = world.joining.iter().position(|it| it.thread == caller) {
            unmade = Some(world.joining.remove(index).rank);
            let (joined, size) = (Vec::from_iter(world.gpus.keys()), world.size);
            missing.push(format!("of {size} ranks, only {joined:?} have joined"));
        }
        for (line, posted) in &world.waiting {
            if let Some(first) = posted.front().filter(|it| it.thread == caller) {
                let (request, absent) = (first.operation.request, absent(world, *line));
                missing.push(format!(
                    "rank {} calls {request}, and the ranks {absent:?} do not",
                    line.rank
                ));
            }
        }
        world.waiting.values_mut().for_each(|it| it.retain(|posted| posted.thread != caller));
    }
    // The program never gets it.
    let _ = unmade.map(|rank| state.libraries.of::<Rank>().remove(rank, state.now));
    missing
}

/// The lines whose first operations belong together with this one's.
fn party(world: &World, line: Line) -> Vec<Line> {
    match line.route {
        Some([from, to]) => [(from, false), (to, true)]
            .map(|(rank, is_receiver)| Line { rank, is_receiver, ..line })
            .into(),
        None => (0..world.size).map(|rank| Line { rank, ..line }).collect(),
    }
}

/// The ranks that the first operation of a line is waiting for.
fn absent(world: &World, line: Line) -> Vec<usize> {
    let is_empty = |it: &Line| world.waiting.get(it).is_none_or(|it| it.is_empty());
    party(world, line).into_iter().filter(is_empty).map(|it| it.rank).collect()
}

/// Has the present call wait with an operation, and queues the work if that was the last to come.
pub(super) fn post(state: &mut State, operation: Operation) -> Outcome {
    let (line, handle, thread) = (operation.line(), operation.world, state.caller);
    let world = state.libraries.of::<World>().get(handle)?;
    world.waiting.entry(line).or_default().push_back(Posted { operation, thread, reply: reply() });
    if !absent(world, line).is_empty() {
        fail_the_forsaken(world);
        return Ok(());
    }
    let lines = party(world, line);
    let party =
        Vec::from_iter(lines.iter().filter_map(|it| world.waiting.get_mut(it)?.pop_front()));
    let outcome = transfer::queue(state, &Vec::from_iter(party.iter().map(|it| &it.operation)));
    party.into_iter().for_each(|it| _ = it.reply.send(outcome.clone()));
    Ok(())
}

/// Fails the operations that wait for a rank which has gone.
pub(super) fn fail_the_forsaken(world: &mut World) {
    for line in Vec::from_iter(world.waiting.keys().copied()) {
        let Some(gone) = absent(world, line).into_iter().find(|it| world.gone.contains(it)) else {
            continue;
        };
        let failure =
            || refuse!(ncclRemoteError, "waits for rank {gone}, whose communicator has been ended");
        let posted = world.waiting.get_mut(&line).map(mem::take).unwrap_or_default();
        posted.into_iter().for_each(|it| _ = it.reply.send(failure()));
    }
}
