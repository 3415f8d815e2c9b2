//! Each pass against sums on the CPU, and its precision.

use cuew_gpu::{Device, Result};
use fastrand::Rng;

use super::case::{Case, check, in_both_layouts};

crate::on_either_gpu!(
    random_shapes_layouts_and_offsets_give_exact_sums,
    an_empty_tensor_gives_no_work_or_zeros,
    extreme_strides_paddings_and_dilations_work,
    more_items_channels_or_groups_than_a_grid_is_deep_work,
    f32_keeps_its_whole_mantissa,
    a_pass_gives_the_same_bits_each_time_and_at_any_offset,
);

const PLAIN: [usize; 3] = [1, 0, 1];

fn random_shapes_layouts_and_offsets_give_exact_sums() -> Result<()> {
    let (count, most_products) = crate::CONVOLUTIONS;
    let cases = (0..count).map(|seed| Case::random(&mut Rng::with_seed(seed), most_products));
    check(&Device::open(0)?.stream()?, cases)
}

fn an_empty_tensor_gives_no_work_or_zeros() -> Result<()> {
    let cases = [
        Case::new(&[0, 2, 5], &[3, 2, 2], &[PLAIN]),
        Case::new(&[2, 0, 5], &[3, 0, 2], &[PLAIN]),
        Case::new(&[2, 2, 5], &[0, 2, 2], &[PLAIN]),
        Case::new(&[2, 2, 0, 3], &[3, 2, 2, 2], &[[1, 1, 1], PLAIN]),
    ];
    check(&Device::open(0)?.stream()?, in_both_layouts(cases))
}

fn extreme_strides_paddings_and_dilations_work() -> Result<()> {
    let cases = [
        Case::new(&[2, 8, 4, 4], &[8, 8, 2, 2], &[[1 << 20, 0, 1], [9, 0, 1]]),
        Case::new(&[1, 8, 3], &[8, 8, 1], &[[1, 300, 1]]),
        Case::new(&[1, 8, 40], &[8, 8, 3], &[[1, 1024, 1024]]),
        Case::new(&[1, 8, 4, 4], &[8, 8, 3, 3], &[[70_000, 70_000, 1], [1, 70_000, 70_000]]),
        Case::new(&[2, 2, 300], &[2, 2, 290], &[PLAIN]),
    ];
    check(&Device::open(0)?.stream()?, in_both_layouts(cases))
}

fn more_items_channels_or_groups_than_a_grid_is_deep_work() -> Result<()> {
    // It is 70,000 on a GPU.
    let many = (crate::CONVOLUTIONS.1 / 50).min(70_000);
    let cases = [
        Case::new(&[many, 2, 3], &[2, 2, 2], &[PLAIN]),
        Case::new(&[1, many, 2], &[2, many, 1], &[PLAIN]),
        Case::new(&[1, 2, 2], &[many, 2, 1], &[PLAIN]),
        Case::new(&[1, many, 3], &[many, 1, 2], &[PLAIN]),
        Case::new(&[1, 2, many], &[2, 2, 3], &[PLAIN]),
    ];
    check(&Device::open(0)?.stream()?, in_both_layouts(cases))
}

/// A shape for which tensor cores and Winograd's algorithm are fastest, and whose weights' gradient is split.
fn popular() -> Case {
    let channels = if crate::CONVOLUTIONS.1 > 1 << 20 { 64 } else { 4 };
    Case::new(&[4, channels, 14, 14], &[channels, channels, 3, 3], &[[1, 1, 1]; 2])
}

fn f32_keeps_its_whole_mantissa() -> Result<()> {
    let (stream, mut rng) = (Device::open(0)?.stream()?, Rng::with_seed(2));
    for case in in_both_layouts([popular()]) {
        for fine in 0..3 {
            // TF32 has 11 bits, and 2049 needs 12. The sums still fit in 24.
            let mut given = case.values(&mut rng);
            given[fine].iter_mut().for_each(|it| *it *= 2049.0);
            assert_eq!(case.faults::<f32>(&stream, &given, &case.expected(&given))?, [""; 0]);
        }
    }
    Ok(())
}

fn a_pass_gives_the_same_bits_each_time_and_at_any_offset() -> Result<()> {
    let (device, mut rng) = (Device::open(0)?, Rng::with_seed(3));
    for case in in_both_layouts([popular(), Case { windows: vec![[2, 1, 1]; 2], ..popular() }]) {
        let given =
            case.values(&mut rng).map(|it| Vec::from_iter(it.iter().map(|_| rng.f64() - 0.5)));
        let first = case.run::<f32>(&device.stream()?, &given)?;
        for starts in [[0; 3], [1, 0, 0], [0, 2, 0], [0, 0, 3]] {
            let moved = Case { starts, ..case.clone() };
            assert!(moved.run::<f32>(&device.stream()?, &given)? == first, "{moved:?}");
        }
    }
    Ok(())
}
