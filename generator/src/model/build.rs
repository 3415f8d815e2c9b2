//! Puts the model together from the parsed headers.

use std::collections::HashSet;

use indexmap::IndexMap;

use super::{Api, Constant, Enum, Type, constants, functions, records, spelling, ty};
use crate::parse::{Declarations, Survey};
use crate::{Error, rules};

/// Returns the model, and a line for each declaration that it had to leave out.
pub fn build(survey: &Survey, declarations: Declarations) -> Result<(Api, Vec<String>), Error> {
    let Declarations { mut typedefs, enums, mut records, functions: mut prototypes } = declarations;
    let as_written = prototypes.clone();

    // Borrowed types give way to what they stand for, so that `GLuint` cannot clash with the
    // user's GL crate.
    let mut borrowed = IndexMap::<String, Type>::new();
    for (name, mut target) in typedefs.extract_if(.., |name, _| !survey.typedefs.contains(name)) {
        target.replace(&mut |name| borrowed.get(name).cloned());
        borrowed.insert(name, target);
    }
    (typedefs.values_mut())
        .chain(records.values_mut().flat_map(|raw| raw.fields.iter_mut().map(|(_, ty)| ty)))
        .chain(prototypes.values_mut().flat_map(|signature| signature.types_mut()))
        .for_each(|ty| ty.replace(&mut |name| borrowed.get(name).cloned()));

    let mut api = Api { typedefs, ..Api::default() };
    add_enums(&mut api, survey, enums);
    records::add(&mut api, &records)?;
    let mut left_out = functions::add(&mut api, survey, prototypes);
    left_out.extend(constants::add(&mut api, survey));
    check_names(&mut api)?;
    api.spelling = spelling::of(&api, survey, &records, as_written, borrowed);
    Ok((api, left_out))
}

fn add_enums(api: &mut Api, survey: &Survey, enums: IndexMap<String, IndexMap<String, i64>>) {
    for (tag, mut values) in enums {
        values.retain(|name, _| survey.public_enumerators.contains(name));
        let signed = values.values().any(|&value| value < 0);
        if tag.starts_with("_bindgen") {
            // An enum with no name at all is a way to write constants.
            let ty = Type::named(if signed { "i32" } else { "u32" });
            let constant = |value: i64| Constant { ty: ty.clone(), value: value.into() };
            api.constants.extend(values.into_iter().map(|(name, value)| (name, constant(value))));
        } else {
            let flags = rules::names::is_flags(&tag);
            api.enums.insert(tag, Enum { signed, flags, values });
        }
    }
}

/// Refuses a model that would not compile because it uses a type that it lacks.
fn check_names(api: &mut Api) -> Result<(), Error> {
    let mut used = HashSet::new();
    for ty in api.types_mut() {
        ty.replace(&mut |name| {
            used.insert(name.to_owned());
            None
        });
    }
    match used.iter().filter(|name| !api.declares_type(name) && ty::scalar(name).is_none()).min() {
        Some(name) => Err(Error::unsupported(name, "this type has no one form on all platforms")),
        None => Ok(()),
    }
}
