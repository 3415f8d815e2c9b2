//! Callbacks and futures.

use std::pin::pin;
use std::sync::mpsc;
use std::task::{Context, Waker};

use cuew_gpu::{Grid, Result};

use super::rig::{block_on, open};

crate::with_each_call_failing!(
    events_and_transfers_are_awaited,
    a_future_may_be_dropped_while_it_waits,
    a_callback_is_called_once_unless_it_is_refused,
);

crate::on_either_gpu!(callbacks_come_in_order_and_may_use_the_gpu_or_panic);

fn events_and_transfers_are_awaited() -> Result<()> {
    let (stream, slow) = open("slow")?;
    let (x, host) = (stream.alloc_zeroed::<u32>(1)?, stream.device().alloc_pinned(1)?);
    // SAFETY: the argument is the kernel's.
    let launch = || unsafe { stream.launch(&slow, Grid::new([1], [1]), (&x,)) };
    block_on(async {
        launch()?;
        assert_eq!(*x.copy_to_pinned(host)?.await?, [7]);
        launch()?;
        let event = stream.record()?;
        (&event).await?;
        assert!(event.is_done()?);
        event.await
    })
}

fn a_future_may_be_dropped_while_it_waits() -> Result<()> {
    let (stream, slow) = open("slow")?;
    let (x, host) = (stream.alloc_zeroed::<u32>(1)?, stream.device().alloc_pinned(1)?);
    // SAFETY: the argument is the kernel's.
    unsafe { stream.launch(&slow, Grid::new([1], [1]), (&x,)) }?;
    let (event, transfer) = (stream.record()?, x.copy_to_pinned(host)?);
    let mut context = Context::from_waker(Waker::noop());
    let _ = pin!(event.into_future()).poll(&mut context)?;
    let _ = pin!(transfer.into_future()).poll(&mut context)?;
    assert_eq!(x.to_vec()?, [7]);
    Ok(())
}

fn callbacks_come_in_order_and_may_use_the_gpu_or_panic() -> Result<()> {
    let (stream, slow) = open("slow")?;
    let (x, (sender, receiver)) = (stream.alloc_zeroed::<u32>(1)?, mpsc::channel());
    // SAFETY: the argument is the kernel's.
    unsafe { stream.launch(&slow, Grid::new([1], [1]), (&x,)) }?;
    let first = sender.clone();
    stream.when_done(move |done| {
        let value = done.and_then(|()| x.to_vec()).unwrap()[0];
        drop(x);
        first.send(value).unwrap();
    })?;
    stream.when_done(|_| std::panic::resume_unwind(Box::new(())))?;
    for number in 8..50 {
        let sender = sender.clone();
        stream.when_done(move |done| done.map(|()| sender.send(number).unwrap()).unwrap())?;
    }
    drop(sender);
    assert_eq!(Vec::from_iter(receiver), Vec::from_iter(7..50));
    Ok(())
}

fn a_callback_is_called_once_unless_it_is_refused() -> Result<()> {
    let (stream, _) = open("nothing")?;
    let (_x, (sender, receiver)) = (stream.alloc_zeroed::<u32>(1)?, mpsc::channel());
    let queued = stream.when_done(move |done| sender.send(done).unwrap());
    let outcomes = Vec::from_iter(receiver);
    assert_eq!(outcomes.len(), usize::from(queued.is_ok()));
    outcomes.into_iter().fold(queued, Result::and)
}
