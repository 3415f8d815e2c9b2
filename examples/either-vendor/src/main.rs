//! Squares numbers on whichever vendor's GPU the machine has. With neither, it says why.

mod amd;
mod nvidia;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// One block's worth.
type Numbers = [u32; 64];

fn main() {
    let numbers: Numbers = std::array::from_fn(|i| i as u32);
    let on_cpu = numbers.map(|x| x * x);
    let vendors: [(_, fn(&mut Numbers) -> _); 2] =
        [("NVIDIA", nvidia::square), ("AMD", amd::square)];
    for (vendor, square) in vendors {
        let mut on_gpu = numbers;
        match square(&mut on_gpu) {
            Ok(image) => {
                assert_eq!(on_gpu, on_cpu);
                return println!("{vendor}'s GPU runs the {image}, and agrees with the CPU");
            }
            Err(why) => println!("not on {vendor}'s: {why}\n"),
        }
    }
    println!("the CPU alone gives a sum of {}", on_cpu.iter().sum::<u32>());
}
