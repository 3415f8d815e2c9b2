//! The second stage: puts the model together from the parsed headers.

mod constants;
mod functions;
mod layout;
mod records;
mod spelling;

use std::collections::HashSet;

use indexmap::IndexMap;

use crate::Error;
use crate::description::Description;
use crate::model::{self, Api, Constant, Enum, Type};
use crate::parse::{Declarations, Survey};

/// A declaration that is not in the model, and why.
pub type LeftOut = (String, &'static str);

pub fn build(
    description: &Description,
    survey: &Survey,
    declarations: Declarations,
) -> Result<(Api, Vec<LeftOut>), Error> {
    let Declarations { mut typedefs, enums, mut records, mut variables, .. } = declarations;
    let (mut prototypes, mut inline) = (declarations.functions, declarations.inline_functions);
    inline.retain(|name, _| description.binds(name));
    let renamed = functions::take_renamed(description, survey, &mut inline, &prototypes);
    prototypes.retain(|name, _| description.binds(name) || renamed.values().any(|it| it == name));
    let as_written = prototypes.clone();

    // Borrowed types give way to what they stand for, so that `GLuint` cannot clash with the
    // user's GL crate.
    let mut borrowed = IndexMap::<String, Type>::new();
    for (name, mut target) in typedefs.extract_if(.., |name, _| !survey.typedefs.contains(name)) {
        target.replace(&mut |name| borrowed.get(name).cloned());
        borrowed.insert(name, target);
    }
    (typedefs.values_mut())
        .chain(records.values_mut().flat_map(|raw| raw.types_mut()))
        .chain(prototypes.values_mut().chain(inline.values_mut()).flat_map(|it| it.types_mut()))
        .chain(variables.values_mut())
        .for_each(|ty| ty.replace(&mut |name| borrowed.get(name).cloned()));

    let mut api = Api { typedefs, ..Api::default() };
    add_enums(&mut api, description, survey, enums);
    records::add(&mut api, description, &records)?;
    functions::add(&mut api, survey, prototypes);
    api.aliases.extend(renamed);
    functions::add_wrappers(&mut api, survey, inline);
    functions::add_variables(&mut api, survey, variables);
    let mut left_out = functions::left_out(&api, survey, description);
    left_out.extend(constants::add(&mut api, survey, &records));
    check_names(&mut api)?;
    api.spelling = spelling::of(&api, survey, &records, as_written, borrowed);
    Ok((api, left_out))
}

fn add_enums(
    api: &mut Api,
    description: &Description,
    survey: &Survey,
    enums: IndexMap<String, IndexMap<String, i64>>,
) {
    for (tag, mut values) in enums {
        values.retain(|name, _| survey.public_enumerators.contains(name));
        let signed = values.values().any(|&value| value < 0);
        if tag.starts_with("_bindgen") {
            // An enum with no name at all is a way to write constants.
            let ty = Type::named(if signed { "i32" } else { "u32" });
            let constant = |value: i64| Constant { ty: ty.clone(), value: value.into() };
            api.constants.extend(values.into_iter().map(|(name, value)| (name, constant(value))));
        } else {
            let flags = description.is_flags(&tag);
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
    match used.iter().filter(|name| !api.declares_type(name) && model::scalar(name).is_none()).min()
    {
        Some(name) => Err(Error::unsupported(name, "this type has no one form on all platforms")),
        None => Ok(()),
    }
}
