//! Turns the macros that stand for a value into typed constants.

use std::collections::HashMap;

use super::{Api, Constant, Type};
use crate::parse::{Macro, Survey};

/// Returns a line for each macro that means something which it could not bind.
pub fn add(api: &mut Api, survey: &Survey) -> Vec<String> {
    let enum_of: HashMap<&str, &str> = (api.enums.iter())
        .flat_map(|(tag, item)| item.values.keys().map(move |name| (name.as_str(), tag.as_str())))
        .collect();
    let mut left_out = Vec::new();
    let mut constants = Vec::new();
    for (name, definition) in &survey.macros {
        let is_plumbing = name.starts_with('_') || definition.expansion.is_empty();
        // `#define X X` lets C test for the enumerator `X` with `#ifdef`.
        let is_bound = enum_of.contains_key(name.as_str())
            || api.functions.contains_key(&definition.expansion);
        if is_plumbing || is_bound {
            continue;
        }
        match constant(api, definition, enum_of.get(definition.expansion.as_str()).copied()) {
            Some(constant) => constants.push((name.clone(), constant)),
            None => left_out.push(format!("the macro {name} is neither a number nor a function")),
        }
    }
    api.constants.extend(constants);
    left_out
}

/// Bare numbers are unsigned unless negative, like the parameters that they are passed to.
fn constant(api: &Api, definition: &Macro, owner: Option<&str>) -> Option<Constant> {
    let (c_type, number) = definition.value.as_ref()?;
    let ty = match (owner, c_type.as_str()) {
        (Some(tag), _) => Type::named(tag),
        (_, "int") if *number < 0 => Type::named("i32"),
        (_, "int" | "unsigned int" | "uint32_t") => Type::named("u32"),
        (_, "long" | "long long") if *number < 0 => Type::named("i64"),
        (_, "long" | "long long" | "unsigned long" | "unsigned long long") => Type::named("u64"),
        (_, "uint64_t") => Type::named("u64"),
        (_, "size_t") => Type::named("usize"),
        (_, "void *") => Type::Pointer { mutable: true, to: Box::new(Type::named("c_void")) },
        (_, name) if api.declares_type(name) => Type::named(name),
        _ => return None,
    };
    // libclang hands every value over as a `long long`.
    let value = match api.resolve(&ty) {
        Type::Callback(_) => return None,
        Type::Pointer { .. } => number.cast_unsigned().into(),
        Type::Named(name) if name == "u64" || name == "usize" => number.cast_unsigned().into(),
        _ => (*number).into(),
    };
    Some(Constant { ty, value })
}
