//! The layers `fft` and `random` on machines that a GPU's tests cannot have.

use cuew::Version;
use cuew_gpu::fft::Plan;
use cuew_gpu::random::Generator;
use cuew_gpu::{Device, ErrorKind, Result, Stream};

use crate::rig::{assert_fails, count_calls, machine, run};

fn open(ordinal: usize) -> Result<Stream> {
    Device::open(ordinal)?.stream()
}

#[test]
fn an_absent_library_says_what_to_install() {
    run(machine().no_curand().no_cufft(), |_| {
        assert_fails(
            Generator::new(&open(0)?, 1),
            ErrorKind::Unavailable,
            "pip install nvidia-curand",
        );
        assert_fails(
            Plan::<f32>::new(&open(0)?, [8]),
            ErrorKind::Unavailable,
            "pip install nvidia-cufft",
        );
        Ok(())
    });
}

#[test]
fn another_gpus_memory_is_refused() {
    run(machine(), |_| {
        let (stream, mut theirs) = (open(0)?, open(1)?.alloc_zeroed::<f32>(4)?);
        let result = Generator::new(&stream, 1)?.uniform(&mut theirs);
        assert_fails(result, ErrorKind::WrongOwner, "the output belongs to another device");
        let result = Plan::new(&stream, [4])?.forward(&theirs, &mut stream.alloc_zeroed(3)?);
        assert_fails(result, ErrorKind::WrongOwner, "the signal belongs to another device");
        Ok(())
    });
}

#[test]
fn both_work_on_an_old_driver_and_a_gpu_with_no_pools() {
    run(machine().driver(Version::new(11, 8)), |_| {
        let stream = open(1)?;
        let (mut x, mut y) = (stream.alloc_zeroed::<f32>(3)?, stream.alloc_zeroed(2)?);
        Generator::new(&stream, 1)?.normal(&mut x, 2.0, 0.0)?;
        Plan::new(&stream, [3])?.forward(&x, &mut y)?;
        assert_eq!(y.to_vec()?[0], 6.0.into());
        Ok(())
    });
}

#[test]
fn dropped_plans_make_room_for_a_new_generator() {
    run(machine(), |machine| {
        let stream = open(0)?;
        let plans = Result::<Vec<_>>::from_iter((0..300).map(|_| Plan::<f32>::new(&stream, [8])))?;
        let _rest = stream.alloc_unpooled::<u8>(stream.device().free_memory()?)?;
        assert_fails(Generator::new(&stream, 1), ErrorKind::OutOfMemory, "curandCreateGenerator");
        drop(plans);
        Generator::new(&stream, 1)?;
        assert_eq!(count_calls(machine, "cufftDestroy"), 600);
        Ok(())
    });
}
