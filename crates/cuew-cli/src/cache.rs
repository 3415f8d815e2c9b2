//! Showing and emptying the cache of compiled kernels.

use clap::Subcommand;
use cuew_build::{Cache, CacheUsage};

#[derive(Subcommand)]
pub enum Action {
    /// Print where it is, how much it holds and its limit
    Info,
    /// Remove all that it holds
    Clear,
}

pub fn run(action: Action) -> crate::Result<String> {
    let Some(cache) = Cache::find()? else {
        return Ok("the cache is off; set CUEW_CACHE_DIR to a directory to use one".to_owned());
    };
    let (dir, CacheUsage { entries, bytes, .. }) = (cache.dir().display(), cache.usage()?);
    let [size, limit] = [bytes, cache.limit()].map(|bytes| bytes as f64 / f64::from(1 << 20));
    Ok(match action {
        Action::Info => {
            format!(
                "directory  {dir}\nentries    {entries}\nsize       {size:.1} MiB of {limit:.1} MiB"
            )
        }
        Action::Clear => {
            cache.clear()?;
            format!("removed {entries} entries ({size:.1} MiB) from {dir}")
        }
    })
}
