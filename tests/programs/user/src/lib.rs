//! A plug-in with a copy of cuew of its own.

/// Prints the driver that this copy gets.
#[unsafe(no_mangle)]
pub extern "C" fn print_driver() {
    match cuew::cuew_init() {
        Ok(driver) => println!("the plug-in has {}", driver.version()),
        Err(why) => println!("the plug-in has {why}"),
    }
}
