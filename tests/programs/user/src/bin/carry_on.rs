//! Uses the GPU if there is one, and otherwise says why and carries on.

fn main() {
    // SAFETY: the function takes no pointer.
    println!("{:?}", unsafe { cuew::cuInit(0) });
    match cuew::cuew_init() {
        Ok(driver) => println!("driver {}", driver.version()),
        Err(why) => println!("{why}"),
    }
    println!("{}", cuew::CUresult(1000).result().unwrap_err());
}
