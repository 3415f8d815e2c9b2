//! nvJitLink links with no GPU, whatever its exports are called.

use crate::installed::in_virtualenv;

#[path = "../../../../libraries/cuew-nvjitlink/examples/link.rs"]
#[expect(dead_code, reason = "the launch needs a GPU")]
mod example;

const FIRST_OF_12: &str = "cuda-12.0";
const LAST_OF_12: &str = "cuda-12";
const OF_13: &str = "cuda-13";

for_each_release! { [cuda_12_0: FIRST_OF_12, cuda_12_9: LAST_OF_12, cuda_13: OF_13] [it_links_ptx] }

fn it_links_ptx(virtualenv: &str) {
    in_virtualenv(virtualenv, || {
        let has_plain_names = cuew_nvjitlink::init().unwrap().has_export("nvJitLinkCreate");
        assert_eq!(has_plain_names, virtualenv != FIRST_OF_12);
        let cubin = example::link("sm_90".parse().unwrap()).unwrap();
        assert!(cubin.starts_with(b"\x7fELF") && cubin.windows(7).any(|it| it == b"squares"));
    });
}
