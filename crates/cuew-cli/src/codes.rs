//! `cuew error`: from a number or a name to its meaning.

use crate::libraries::{self, CORE, Library, Status};

pub fn explain(query: &str) -> crate::Result<String> {
    if let Some(number) = number_in(query) {
        let found = with_number(CORE.iter().flat_map(Library::statuses), number);
        return Ok(found.ok_or_else(|| {
            let names = libraries::names();
            format!(
                "the driver has no result {number}; \
                 for a library's, put its name before the number: {names}"
            )
        })?);
    }

    // A name in words may start with a library's, as `nvrtc error compilation` does.
    let by_name = with_name(libraries::all().flat_map(Library::statuses), query, "no result");
    let (Err(_), Some((first, rest))) = (&by_name, query.trim().split_once(char::is_whitespace))
    else {
        return Ok(by_name?);
    };
    Ok(match (libraries::named(first.trim_end_matches(':')), number_in(rest)) {
        (Ok(library), Some(number)) => with_number(library.statuses(), number)
            .ok_or_else(|| format!("{} has no result {number}", library.title)),
        (Ok(library), None) => {
            with_name(library.statuses(), rest, &format!("no result of {}", library.title))
        }
        (Err(unknown), Some(_)) => Err(unknown),
        (Err(_), None) => by_name,
    }?)
}

fn number_in(text: &str) -> Option<i64> {
    match text.trim().to_lowercase().strip_prefix("0x") {
        Some(hex) => i64::from_str_radix(hex, 16).ok(),
        None => text.trim().parse().ok(),
    }
}

fn with_number(mut statuses: impl Iterator<Item = Status>, number: i64) -> Option<String> {
    statuses.find(|status| number == i64::from(status.code)).map(|status| status.text)
}

/// The first that has this name. The error starts with `nothing`, and lists those that come close.
fn with_name(
    statuses: impl Iterator<Item = Status>,
    name: &str,
    nothing: &str,
) -> Result<String, String> {
    let key = letters_and_digits(name);
    let mut similar = Vec::new();
    for status in statuses {
        if spellings(status.name).any(|spelling| letters_and_digits(spelling) == key) {
            return Ok(status.text);
        }
        let is_similar = !key.is_empty() && letters_and_digits(status.name).contains(&key);
        // Some libraries share their statuses.
        if is_similar && !similar.contains(&status.name) {
            similar.push(status.name);
        }
    }
    let hint = match similar.is_empty() {
        true => format!("cuew knows those of {}", libraries::names()),
        false => format!("these come close:\n  {}", similar.join("\n  ")),
    };
    Err(format!("{nothing} is named {name:?}; {hint}"))
}

/// `CUDA_ERROR_NOT_READY`, `ERROR_NOT_READY` and `NOT_READY`; `hipErrorNotReady` and `NotReady`.
fn spellings(name: &str) -> impl Iterator<Item = &str> {
    let rest = name.split_once('_').map(|(_, rest)| rest);
    let short = rest.and_then(|rest| rest.strip_prefix("ERROR_").or(rest.strip_prefix("STATUS_")));
    let short = short
        .or_else(|| name.get(name.find(char::is_uppercase)?..))
        .map(|it| it.trim_start_matches("Error"));
    [Some(name), rest, short].into_iter().flatten()
}

fn letters_and_digits(text: &str) -> String {
    text.to_uppercase().chars().filter(|c| c.is_alphanumeric()).collect()
}
