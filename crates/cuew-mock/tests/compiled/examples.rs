//! The kernels of `examples/`.

use cuew_gpu::{Grid, Program, Result, Stream};

use crate::rig::*;

on_both!(vector_add, embedded, either_vendor, tested, gpt);

fn vector_add(s: &Stream) -> Result<()> {
    let example = include_str!("../../../../examples/vector_add.rs");
    // SAFETY: it is text: the example's first string.
    let module = unsafe { s.device().load_bytes(example.split('"').nth(1).unwrap().as_bytes()) }?;
    let (values, mut sum) = (numbers(300, 0), s.alloc_zeroed::<f32>(300)?);
    let x = s.upload(&values)?;
    launch!(s, module["vector_add"], Grid::linear(300), &x, &x, &mut sum, 300);
    assert_near(sum.to_vec()?, values.iter().map(|x| x + x), 0.0);
    Ok(())
}

fn embedded(s: &Stream) -> Result<()> {
    let header = include_str!("../../../../examples/embedded/include/grid.cuh");
    let load = |program: Program| compile(s, program.header("grid.cuh", header));
    let saxpy = load(repository_file!("examples/embedded/kernels/saxpy.cu"))?;
    let sum = load(repository_file!("examples/embedded/kernels/sum.cu"))?;
    let x = s.upload(&Vec::from_iter((0..1000).map(|i| i as f32)))?;
    let (mut y, mut total) = (s.upload(&[1.5_f32; 1000])?, s.upload(&[0_u32])?);
    launch!(s, saxpy["saxpy"], Grid::linear(1000), 2.0_f32, &x, &mut y, 1000);
    launch!(s, sum["sum_of_whole_parts"], Grid::linear(1000), &y, &mut total, 1000);
    assert_eq!(total.to_vec()?, [1000 * 1000]);
    Ok(())
}

fn either_vendor(s: &Stream) -> Result<()> {
    let module = compile(s, repository_file!("examples/either-vendor/kernels/square.cu"))?;
    let mut x = s.upload(&[2_u32, 3, 1 << 16])?;
    launch!(s, module["square"], Grid::new([1], [3]), &mut x);
    assert_eq!(x.to_vec()?, [4, 9, 0]);
    Ok(())
}

fn tested(s: &Stream) -> Result<()> {
    let module = compile(s, repository_file!("examples/tested/kernels/histogram.cu"))?;
    let (bytes, mut counts) = (s.upload(&[3_u8, 0, 3].repeat(500))?, s.alloc_zeroed::<u32>(4)?);
    launch!(s, module["histogram"], Grid::linear(1500), &bytes, 1500, &mut counts);
    assert_eq!(counts.to_vec()?, [500, 0, 0, 1000]);
    Ok(())
}

fn gpt(s: &Stream) -> Result<()> {
    let program = repository_file!("examples/gpt-model/kernels/layers.cu");
    let names @ [embed, layer_norm, attend] =
        ["embed<__nv_bfloat16>", "layer_norm<__nv_bfloat16>", "attend<__nv_bfloat16>"];
    let module = compile(s, names.into_iter().fold(program, Program::name_expression))?;
    let [a, b, c] = [0, 1, 2].map(|seed| numbers(3 * 64, seed));
    let (x, mut y, mut z) =
        (s.upload(&to_bf16(&a))?, s.upload(&to_bf16(&b))?, s.upload(&to_bf16(&c))?);
    let (at, mut out, grid) =
        (s.upload(&[1_u32, 2])?, s.alloc_zeroed::<u16>(64)?, Grid::new([1], [64]));

    launch!(s, module[embed], grid, &at, &x, &y, &mut out, 64_usize);
    assert_near(from_bf16(out.to_vec()?), (0..64).map(|i| a[64 + i] + b[128 + i]), 0.0);
    launch!(s, module[layer_norm], grid, &x, &y, &z, &mut out, 64_usize);
    let expected = normalised(&a[..64]).into_iter().enumerate().map(|(i, x)| x * b[i] + c[i]);
    assert_near(from_bf16(out.to_vec()?), expected, COARSE);
    launch!(s, module[attend], grid.shared_memory(12), &at, &x, &mut y, &mut z, &mut out);
    let (keys, values) = ([&b[..128], &a[64..128]].concat(), [&c[..128], &a[128..]].concat());
    assert_near(from_bf16(out.to_vec()?), attention(&a[..64], &keys, &values), COARSE);
    Ok(())
}
