//! The first stage: from C headers to plain facts. bindgen reads the types and prototypes, and
//! libclang the rest.

mod bit_fields;
mod clang;
mod declarations;
mod extras;
mod sandbox;
mod sections;
mod survey;

pub use declarations::{Declarations, RawRecord};
pub use extras::{Argument, Forward};
pub use survey::{Macro, Survey};

use crate::description::Description;
use crate::{Error, Headers};

/// `foreign` names the headers of the libraries whose types this one uses.
pub fn parse(
    description: &Description,
    headers: &Headers,
    foreign: Vec<String>,
) -> Result<(Survey, Declarations), Error> {
    let sandbox = sandbox::Sandbox::new(description, headers, foreign)?;
    // The survey goes first: it reports a missing libclang, which bindgen would panic on.
    let survey = Survey::take(&sandbox)?;
    let declarations = Declarations::read(&sandbox, &survey)?;
    Ok((survey, declarations))
}
