//! Prints where cargo put this package's build script, and the machine that it is for.

fn main() {
    println!("{}\n{}", env!("SCRIPT"), env!("HOST"));
}
