//! `cuew error`: from a number or a name to its meaning.

use cuew::CUresult;
use cuew::nvrtc::nvrtcResult;

/// Every code that has a name lies below this.
const END_OF_CODES: u32 = 2000;

struct Entry {
    code: u32,
    name: &'static str,
    text: String,
}

pub fn explain(query: &str) -> crate::Result<String> {
    let entry = |code, name: Option<_>, text: String, advice: Option<&str>| {
        Some(Entry { code, name: name?, text: text + "\n" + advice.unwrap_or_default() })
    };
    let driver = (0..END_OF_CODES).map(CUresult);
    let nvrtc = (0..END_OF_CODES).map(nvrtcResult);
    // The driver's come first, so a bare number or a short name is the driver's.
    let entries: Vec<_> = (driver.filter_map(|r| entry(r.0, r.name(), r.to_string(), r.advice())))
        .chain(nvrtc.filter_map(|r| entry(r.0, r.name(), r.to_string(), r.advice())))
        .collect();

    let key = letters_and_digits(query);
    let number = match query.trim().to_lowercase().strip_prefix("0x") {
        Some(hex) => i64::from_str_radix(hex, 16).ok(),
        None => query.trim().parse().ok(),
    };
    let is_named = |entry: &Entry| {
        let name = letters_and_digits(entry.name);
        ["", "CUDA", "CUDAERROR", "NVRTCERROR"].iter().any(|p| name.strip_prefix(p) == Some(&key))
    };
    if let Some(found) = entries.iter().find(|e| number == Some(e.code.into()) || is_named(e)) {
        return Ok(found.text.clone());
    }

    let is_similar = |name: &&str| !key.is_empty() && letters_and_digits(name).contains(&key);
    let similar: Vec<_> = entries.iter().map(|entry| entry.name).filter(is_similar).collect();
    Err(match number {
        None if !similar.is_empty() => {
            format!("no result is named {query:?}; these come close:\n  {}", similar.join("\n  "))
        }
        None => format!("no result is named {query:?}"),
        Some(number) => format!("the driver has no result {number}"),
    }
    .into())
}

fn letters_and_digits(text: &str) -> String {
    text.to_uppercase().chars().filter(|c| c.is_alphanumeric()).collect()
}
