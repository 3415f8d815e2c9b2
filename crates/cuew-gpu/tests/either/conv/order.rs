//! Convolutions among streams, threads and graphs.

use std::thread;

use cuew_gpu::conv::Convolution;
use cuew_gpu::{Buffer, Device, Result, Stream};

crate::on_either_gpu!(
    passes_on_several_streams_run_in_the_order_of_the_calls,
    threads_share_a_shape_each_with_a_stream_and_some_with_captures,
    a_convolution_runs_beside_a_capture_of_the_same_one,
    a_graph_keeps_its_plan_while_thousands_of_shapes_pass,
);

crate::with_each_call_failing!(the_first_passes_may_be_captured_and_the_graph_outlives_all_else);

/// It is 256 on a GPU, where a pass then takes long enough for a missing wait to show.
const SIDE: usize = if crate::CONVOLUTIONS.1 > 1 << 20 { 256 } else { 2 };
const LEN: usize = 2 * 8 * SIDE * SIDE;

/// Two groups of four channels. With its weights of 1, it multiplies an even image by 4.
fn mixer(stream: &Stream) -> Result<(Convolution<[usize; 4]>, Buffer<f32>)> {
    Ok((Convolution::new([2, 8, SIDE, SIDE], [8, 4, 1, 1]).groups(2), stream.upload(&[1.0; 32])?))
}

#[track_caller]
fn expect_all(buffer: &Buffer<f32>, value: f32) -> Result<()> {
    assert_eq!(buffer.to_vec()?.into_iter().find(|it| *it != value), None, "all must be {value}");
    Ok(())
}

fn passes_on_several_streams_run_in_the_order_of_the_calls() -> Result<()> {
    let device = Device::open(0)?;
    let streams = [device.stream()?, device.stream()?, device.per_thread_stream()];
    let ((mixer, weights), mut x) = (mixer(&streams[0])?, streams[1].upload(&vec![1.0; LEN])?);
    for step in 0..10 {
        let (stream, mut y) = (&streams[step % 3], streams[step / 2 % 3].alloc_zeroed(LEN)?);
        match step % 2 {
            0 => mixer.forward(stream, &x, &weights, &mut y),
            _ => mixer.input_gradient(stream, &x, &weights, &mut y),
        }?;
        x.fill(f32::NAN)?;
        x = y;
    }
    expect_all(&x, (1 << 20) as f32)
}

fn threads_share_a_shape_each_with_a_stream_and_some_with_captures() -> Result<()> {
    let device = Device::open(0)?;
    let work = |own: u8| {
        let stream = device.stream()?;
        let ((mixer, weights), x) = (mixer(&stream)?, stream.upload(&vec![own.into(); LEN])?);
        for _ in 0..10 {
            let mut y = stream.alloc_zeroed(LEN)?;
            let mut pass = || mixer.forward(&stream, &x, &weights, &mut y);
            if own < 3 { pass() } else { stream.replay(&stream.capture(pass)?) }?;
            expect_all(&y, 4.0 * f32::from(own))?;
        }
        Ok(())
    };
    thread::scope(|scope| {
        let threads = [1, 2, 3, 4].map(|own| scope.spawn(move || work(own)));
        threads.into_iter().try_for_each(|thread| thread.join().unwrap())
    })
}

fn a_convolution_runs_beside_a_capture_of_the_same_one() -> Result<()> {
    let device = Device::open(0)?;
    let (captured, other) = (device.stream()?, device.stream()?);
    let twice = |stream: &Stream| {
        let ((mixer, weights), mut x) = (mixer(stream)?, stream.upload(&vec![1.0; LEN])?);
        let mut y = stream.alloc_zeroed(LEN)?;
        mixer.forward(stream, &x, &weights, &mut y)?;
        mixer.input_gradient(stream, &y, &weights, &mut x).map(|()| x)
    };
    let (graph, x) = captured.capture_with(|| {
        twice(&captured)?;
        expect_all(&twice(&other)?, 16.0)?;
        twice(&captured)
    })?;
    captured.replay(&graph)?;
    expect_all(&x, 16.0)
}

fn a_graph_keeps_its_plan_while_thousands_of_shapes_pass() -> Result<()> {
    let stream = Device::open(0)?.stream()?;
    let ((mixer, weights), x) = (mixer(&stream)?, stream.upload(&vec![1.0; LEN])?);
    let (mut y, mut none) = (stream.alloc_zeroed(LEN)?, stream.alloc_zeroed(0)?);
    let graph = stream.capture(|| mixer.forward(&stream, &x, &weights, &mut y))?;
    for len in 1..2100 {
        let empty = Convolution::new([0, 1, len], [1, 1, 1]);
        empty.forward(&stream, x.slice(..0)?, x.slice(..1)?, &mut none)?;
    }
    stream.replay(&graph)?;
    expect_all(&y, 4.0)
}

fn the_first_passes_may_be_captured_and_the_graph_outlives_all_else() -> Result<()> {
    let stream = Device::open(0)?.stream()?;
    let (convolution, mut x) = (Convolution::new([1, 1, 3], [1, 1, 2]), stream.alloc_zeroed(4)?);
    let (captured, weights) = (stream.device().stream()?, stream.upload(&[1.0f32, 10.0])?);
    let mut gradients = [stream.alloc_zeroed(3)?, stream.alloc_zeroed(2)?];
    let graph = captured.capture(|| {
        let (x, mut y) = (x.slice(1..)?, captured.alloc_zeroed(2)?);
        let plan = convolution.plan(&captured)?;
        plan.forward(x, &weights, &mut y)?;
        plan.input_gradient(&y, &weights, &mut gradients[0])?;
        plan.weight_gradient(&y, x, &mut gradients[1])
    })?;
    drop((captured, weights));
    for scale in [1.0, 2.0] {
        x.copy_from_host(&[0.0, scale, 2.0 * scale, 3.0 * scale])?;
        stream.replay(&graph)?;
        assert_eq!(gradients[0].to_vec()?, [21.0, 242.0, 320.0].map(|it| it * scale));
        assert_eq!(gradients[1].to_vec()?, [85.0, 138.0].map(|it| it * scale * scale));
    }
    Ok(())
}
