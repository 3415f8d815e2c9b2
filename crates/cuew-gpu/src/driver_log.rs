//! Why the driver refused a call, in its own words. It keeps such a log from 12.9 on.

use cuew::*;

/// The most that the driver keeps: 100 entries of 256 bytes.
const LOG_BYTES: usize = 25_600;

/// What the driver logged as this thread's last `call` failed with `code`.
#[cold]
pub(crate) fn reason(call: &str, code: CUresult) -> Option<String> {
    needs::optional!(cuLogsDumpToMemory);
    cuew_init().ok().filter(|driver| driver.has_export("cuLogsDumpToMemory"))?;
    let (mut log, mut len) = (vec![0_u8; LOG_BYTES], LOG_BYTES);
    // SAFETY: the log has that size. With no iterator, other readers lose nothing.
    unsafe { cuLogsDumpToMemory(std::ptr::null_mut(), log.as_mut_ptr().cast(), &mut len, 0) }
        .result()
        .ok()?;
    find(&String::from_utf8_lossy(log.get(..len)?), &this_thread(), call, code)
}

/// As the log names it, where that is known.
fn this_thread() -> String {
    #[cfg(target_os = "linux")]
    // SAFETY: it takes nothing, and cannot fail.
    return (unsafe { libc::pthread_self() } as usize).to_string();
    #[cfg(not(target_os = "linux"))]
    String::new()
}

/// An entry is `[time][thread][CUDA][level] text`. The last of a failed call says what it returns.
fn find(log: &str, thread: &str, call: &str, code: CUresult) -> Option<String> {
    let entries = log.lines().rev().filter_map(|line| {
        let (tags, text) = line.split_once("] ")?;
        Some((tags.split("][").nth(1)?, text))
    });
    let mut threads = entries.clone().map(|(its, _)| its);
    let thread = threads.clone().find(|its| *its == thread).or_else(|| threads.next())?;
    let mut texts = entries.filter(|(its, _)| *its == thread).map(|(_, text)| text);

    let (returned, export) = texts.next()?.split_once(" from ")?;
    if !returned.starts_with(&format!("Returning {} ", code.0)) || !export.starts_with(call) {
        return None;
    }
    let mut reasons = Vec::from_iter(texts.take_while(|text| !text.starts_with("Returning ")));
    reasons.reverse();
    (!reasons.is_empty()).then(|| reasons.join("; "))
}

#[cfg(test)]
mod tests {
    use super::*;

    const LOG: &str = "\
[10:00:00.001][7][CUDA][E] an old reason
[10:00:00.001][7][CUDA][E] Returning 1 (CUDA_ERROR_INVALID_VALUE) from cuLaunchKernel
[10:00:00.002][7][CUDA][E] too wide
[10:00:00.002][8][CUDA][E] too deep
[10:00:00.002][7][CUDA][E] too [very] high
[10:00:00.002][7][CUDA][E] Returning 1 (CUDA_ERROR_INVALID_VALUE) from cuLaunchKernel
[10:00:00.002][9][CUDA][E] Returning 2 (CUDA_ERROR_OUT_OF_MEMORY) from cuMemAlloc_v2
[10:00:00.002][8][CUDA][E] Returning 1 (CUDA_ERROR_INVALID_VALUE) from cuLaunchKernel
";

    #[test]
    fn a_reason_is_this_threads_and_this_calls() {
        let launch = |thread| find(LOG, thread, "cuLaunchKernel", CUDA_ERROR_INVALID_VALUE);
        assert_eq!(launch("7").unwrap(), "too wide; too [very] high");
        assert_eq!(launch("8").unwrap(), "too deep");
        assert_eq!(launch("").unwrap(), "too deep", "with no name for it, the last thread");
        assert_eq!(launch("9"), None);
        assert_eq!(find(LOG, "9", "cuMemAlloc", CUDA_ERROR_OUT_OF_MEMORY), None);
        assert_eq!(find(LOG, "7", "cuLaunchKernel", CUDA_ERROR_UNKNOWN), None);
    }
}
