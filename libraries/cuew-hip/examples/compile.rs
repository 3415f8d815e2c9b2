//! Compiles a kernel for an AMD GPU with hiprtc, which needs none.

use std::error::Error;
use std::ffi::{CStr, CString};
use std::ptr::{null, null_mut};

use cuew_hip::hiprtc::*;

const SOURCE: &CStr = cr#"extern "C" __global__ void twice(float *x) { x[threadIdx.x] *= 2; }"#;

/// The code object, for `hipModuleLoadData`.
pub fn compile(target: &cuew::Arch) -> Result<Vec<u8>, Box<dyn Error>> {
    let option = CString::new(format!("--offload-arch={target}"))?;
    let (mut program, mut size) = (null_mut(), 0);
    // SAFETY: each text ends in a zero, the code gets the room that it asks for, and the program is not
    // used after its end.
    unsafe {
        hiprtcCreateProgram(
            &mut program,
            SOURCE.as_ptr(),
            c"twice.hip".as_ptr(),
            0,
            null(),
            null(),
        )
        .result()?;
        hiprtcCompileProgram(program, 1, &option.as_ptr()).result()?;
        hiprtcGetCodeSize(program, &mut size).result()?;
        let mut code = vec![0_u8; size];
        hiprtcGetCode(program, code.as_mut_ptr().cast()).result()?;
        hiprtcDestroyProgram(&mut program).result()?;
        Ok(code)
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let library = cuew_hip::hiprtc::init()?;
    let target = std::env::args().nth(1).as_deref().unwrap_or("gfx90a").parse()?;
    let code = compile(&target)?;
    println!("hiprtc {} made {} bytes for {target}", library.version(), code.len());
    Ok(())
}
