//! The first stage: from C headers to plain facts. bindgen reads the types and prototypes, and
//! libclang the rest.

mod clang;
mod declarations;
mod sandbox;
mod sections;
mod survey;

pub use declarations::{Declarations, RawRecord};
pub use survey::{Macro, Survey};

use crate::{Error, Headers};

pub fn parse(headers: &Headers) -> Result<(Survey, Declarations), Error> {
    let sandbox = sandbox::Sandbox::new(headers)?;
    // The survey goes first: it reports a missing libclang, which bindgen would panic on.
    let survey = Survey::take(headers, &sandbox)?;
    Ok((survey, Declarations::read(headers, &sandbox)?))
}
