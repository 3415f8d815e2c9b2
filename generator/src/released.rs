//! Keeps the promise that a newer header breaks no user, given the list of released names.

use std::collections::HashMap;

use crate::model::{Access, Api, Constant, Enum, Record, RecordKind, Type};
use crate::rules::names::follows_header;

/// Changes `new` so that as much as possible of `old` keeps its meaning.
pub fn carry_forward(old: &Api, new: &mut Api) {
    keep_typedefs(old, new);
    keep_macros(old, new);
    keep_enums(old, new);
    for (name, record) in &old.records {
        if !new.declares_type(name) {
            new.records.insert(name.clone(), record.clone());
        }
    }
    for (name, target) in &old.typedefs {
        if !new.declares_type(name) {
            new.typedefs.insert(name.clone(), target.clone());
        }
    }
    for (name, constant) in &old.constants {
        new.constants.entry(name.clone()).or_insert_with(|| constant.clone());
    }
    for (export, function) in &old.functions {
        new.functions.entry(export.clone()).or_insert_with(|| function.clone());
    }
    // A plain name keeps its export, whether it was an alias or that export's own name.
    new.aliases
        .retain(|name, _| old.aliases.contains_key(name) || !old.functions.contains_key(name));
    new.aliases.extend(old.aliases.clone());
}

/// Where the header points a typedef at a new struct, the name keeps the old one, and new
/// declarations that use the name get the new struct by its tag.
fn keep_typedefs(old: &Api, new: &mut Api) {
    let moved: HashMap<String, Type> = (old.typedefs.iter())
        .filter_map(|(name, was)| Some((name, was, new.typedefs.get(name)?)))
        .filter(|(_, was, now)| {
            old.as_record(was).is_some() && old.resolve(was) != new.resolve(now)
        })
        .map(|(name, _, now)| (name.clone(), new.resolve(now)))
        .collect();
    new.types_mut().for_each(|ty| ty.replace(&mut |name| moved.get(name).cloned()));
    for name in moved.keys() {
        new.typedefs[name] = old.typedefs[name].clone();
    }
}

/// A macro that became an enumerator keeps its type. [`keep_enums`] does the reverse.
fn keep_macros(old: &Api, new: &mut Api) {
    for item in new.enums.values_mut() {
        for (name, value) in item.values.extract_if(.., |name, _| old.constants.contains_key(name))
        {
            let ty = old.constants[&name].ty.clone();
            new.constants.insert(name, Constant { ty, value: value.into() });
        }
    }
}

fn keep_enums(old: &Api, new: &mut Api) {
    let owners: HashMap<String, String> = (new.enums.iter())
        .flat_map(|(tag, item)| item.values.keys().map(|name| (name.clone(), tag.clone())))
        .collect();
    for (tag, was) in &old.enums {
        if !new.declares_type(tag) {
            // An enum whose constants now belong to one that is new was renamed.
            let heir = was.values.keys().find_map(|name| owners.get(name));
            match heir.filter(|heir| !old.declares_type(heir)) {
                Some(heir) => drop(new.typedefs.insert(tag.clone(), Type::named(heir))),
                None => drop(new.enums.insert(tag.clone(), Enum { values: [].into(), ..*was })),
            }
        }
        let now = new.resolve(&Type::named(tag));
        let Some(now) = now.name().and_then(|tag| new.enums.get_mut(tag)) else { continue };
        now.signed = was.signed;
        now.flags |= was.flags;
        for (name, &value) in was.values.iter().filter(|(name, _)| !owners.contains_key(*name)) {
            let as_macro = new.constants.shift_remove(name);
            now.values.insert(name.clone(), as_macro.map_or(value, |now| now.value as i64));
        }
        // The same 32 bits, in the representation that was released.
        for value in now.values.values_mut() {
            *value = if now.signed { (*value as i32).into() } else { (*value as u32).into() };
        }
    }
}

/// Names each way in which `new`, after [`carry_forward`], still breaks a user of `old`.
pub fn breaks(old: &Api, new: &Api) -> Vec<String> {
    let mut found = Vec::new();
    let same = |was: &Type, now: &Type| new.resolve(&old.resolve(was)) == new.resolve(now);

    for (name, was) in &old.constants {
        let now = &new.constants[name];
        if !same(&was.ty, &now.ty) || (was.value != now.value && !follows_header(name, None)) {
            found.push(format!("{name} was `{was}` and is now `{now}`"));
        }
    }
    for (name, was) in &old.typedefs {
        if !same(was, &Type::named(name)) {
            let (was, now) = (old.resolve(was), new.resolve(&Type::named(name)));
            found.push(format!("{name} was `{was}` and is now `{now}`"));
        }
    }
    for (tag, was) in &old.enums {
        let now = new.as_enum(&Type::named(tag));
        for (name, value) in &was.values {
            match now.and_then(|now| now.values.get(name)) {
                None => found.push(format!("{name} no longer belongs to {tag}")),
                Some(now) if now == value || follows_header(name, Some(was)) => {}
                Some(now) => found.push(format!("{name} was {value} and is now {now}")),
            }
        }
    }
    for (tag, was) in &old.records {
        match new.as_record(&Type::named(tag)) {
            Some(now) => found.extend(record_breaks(tag, was, now, same)),
            None => found.push(format!("{tag} is no longer a struct or a union")),
        }
    }
    for (export, was) in &old.functions {
        let (was, now) = (&was.signature, &new.functions[export].signature);
        if new.resolve_all(&old.resolve_all(was)) != new.resolve_all(now) {
            found.push(format!("{export} was `{was}` and is now `{now}`"));
        }
    }
    found
}

fn record_breaks(
    tag: &str,
    was: &Record,
    now: &Record,
    same: impl Fn(&Type, &Type) -> bool,
) -> Vec<String> {
    if was.kind == RecordKind::Opaque {
        return Vec::new();
    }
    let mut found = Vec::new();
    if (was.kind, was.size, was.align) != (now.kind, now.size, now.align) {
        let layout = |r: &Record| {
            format!("{:?} of {} bytes aligned to {}", r.kind, r.size, r.align).to_lowercase()
        };
        found.push(format!("{tag} was a {} and is now a {}", layout(was), layout(now)));
    }
    for (name, field) in was.fields.iter().filter(|(_, field)| field.access != Access::Private) {
        match now.fields.get(name) {
            None => found.push(format!("{tag}.{name} is gone")),
            Some(now)
                if (&now.access, now.offset) == (&field.access, field.offset)
                    && same(&field.ty, &now.ty) => {}
            Some(now) => found.push(format!("{tag}.{name} was `{field}` and is now `{now}`")),
        }
    }
    // Users may write a struct without private fields as a literal, which must name every field.
    let is_literal = was.kind == RecordKind::Struct
        && was.fields.values().all(|field| field.access != Access::Private);
    for (name, field) in &now.fields {
        if is_literal && !was.fields.contains_key(name) && !matches!(field.access, Access::Over(_))
        {
            found.push(format!("{tag} gains `{name}`, which struct literals lack"));
        }
    }
    found
}

#[cfg(test)]
mod tests;
