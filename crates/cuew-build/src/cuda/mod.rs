//! CUDA, through nvcc.

mod host;
mod images;
mod library;
mod linked;
mod nvcc;
mod plan;
mod quoting;

pub(crate) use nvcc::Nvcc;
use plan::Plan;

use crate::output::Built;
use crate::session::Session;
use crate::{Output, Result, targets};

pub(crate) fn build(session: &Session) -> Result<Built> {
    let Session { settings, cargo, .. } = session;
    let nvcc = Nvcc::find(settings, cargo)?;
    let arches = targets::choose(&nvcc, settings, cargo)?;
    let built = Plan::new(session, &nvcc, &arches).and_then(|plan| match settings.output {
        Output::Images | Output::Ptx => images::build(&plan),
        Output::Linked => linked::build(&plan),
        Output::StaticLibrary => library::build(&plan),
    });
    Ok(Built { toolkit: Some(nvcc.version), arches, ..built.map_err(host::advise)? })
}
