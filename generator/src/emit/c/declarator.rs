//! Writes a name with its type, in C's inside-out syntax.

use crate::Library;
use crate::model::{Api, RecordKind, Signature, Type};
use crate::rules::names::FOREIGN_TYPES;

/// `const char *name[4]`. With an empty name, the type alone.
pub fn declare(api: &Api, ty: &Type, name: &str) -> String {
    qualified(api, ty, "", name)
}

/// `CUresult CUDAAPI name(int a)`
pub fn function(api: &Api, signature: &Signature, name: &str) -> String {
    let params = signature.params.iter().map(|(name, ty)| declare(api, ty, param_name(name)));
    let params = params.collect::<Vec<_>>().join(", ");
    let declarator = format!("{name}({})", if params.is_empty() { "void" } else { &params });
    match &signature.result {
        Some(result) => declare(api, result, &declarator),
        None => format!("void {declarator}"),
    }
}

/// `macro_name` and a space, if the library's functions have a calling convention of their own.
pub fn convention(api: &Api, macro_name: &str) -> String {
    if api.library() == Library::Driver { format!("{macro_name} ") } else { String::new() }
}

/// `name[2][3]`
pub fn with_dimensions(ty: &Type, name: &str) -> String {
    match ty {
        Type::Array(element, length) => with_dimensions(element, &format!("{name}[{length}]")),
        _ => name.to_owned(),
    }
}

pub fn keyword(kind: RecordKind) -> &'static str {
    if kind == RecordKind::Union { "union" } else { "struct" }
}

/// `qualifier` is that of `ty` itself: nothing, or `const` and a space.
fn qualified(api: &Api, ty: &Type, qualifier: &str, name: &str) -> String {
    match ty {
        Type::Named(base) => match (foreign(base), api.spelling.borrowed.get(base)) {
            (Some(spelling), _) => join(qualifier, spelling, name),
            (_, Some(target)) => qualified(api, target, qualifier, name),
            _ => join(qualifier, &type_name(api, base), name),
        },
        Type::Pointer { mutable, to } => {
            let pointer = format!("*{qualifier}{name}");
            let pointer = if let Type::Array(..) = **to { format!("({pointer})") } else { pointer };
            qualified(api, to, if *mutable { "" } else { "const " }, &pointer)
        }
        Type::Array(..) => qualified(api, ty.element(), qualifier, &with_dimensions(ty, name)),
        Type::Callback(signature) => {
            function(api, signature, &format!("({}*{qualifier}{name})", convention(api, "CUDA_CB")))
        }
    }
}

/// See [`FOREIGN_TYPES`].
pub fn foreign(name: &str) -> Option<&'static str> {
    FOREIGN_TYPES.iter().find(|entry| entry.0 == name).map(|entry| entry.1)
}

fn join(qualifier: &str, base: &str, name: &str) -> String {
    let space = if base.ends_with('*') || name.is_empty() { "" } else { " " };
    format!("{qualifier}{base}{space}{name}")
}

/// The model has `_` for a parameter with no name.
fn param_name(name: &str) -> &str {
    if name == "_" { "" } else { name }
}

fn type_name(api: &Api, name: &str) -> String {
    let scalar = match name {
        _ if api.spelling.self_named.contains(name) || api.typedefs.contains_key(name) => name,
        _ if api.enums.contains_key(name) => return format!("enum {name}"),
        "c_void" => "void",
        "c_char" => "char",
        "c_schar" => "signed char",
        "c_uchar" => "unsigned char",
        "c_short" => "short",
        "c_ushort" => "unsigned short",
        "c_int" => "int",
        "c_uint" => "unsigned int",
        "c_longlong" => "long long",
        "c_ulonglong" => "unsigned long long",
        "usize" => "size_t",
        "f32" => "float",
        "f64" => "double",
        "i8" | "i16" | "i32" | "i64" => return format!("int{}_t", &name[1..]),
        "u8" | "u16" | "u32" | "u64" => return format!("uint{}_t", &name[1..]),
        _ => {
            let kind = api.records.get(name).map_or(RecordKind::Opaque, |record| record.kind);
            return format!("{} {name}", keyword(kind));
        }
    };
    scalar.to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_from_the_inside_out() {
        for (rust, c) in [
            ("*const *const c_char", "const char *const *x"),
            ("*mut *const c_void", "const void **x"),
            ("[[*mut u64; 3]; 2]", "uint64_t *x[2][3]"),
            ("*const [c_int; 4]", "const int (*x)[4]"),
            ("[Option<fn()>; 2]", "void (CUDA_CB *x[2])(void)"),
            ("Option<fn(_: f32, n: usize) -> *mut i8>", "int8_t *(CUDA_CB *x)(float, size_t n)"),
        ] {
            assert_eq!(declare(&Api::default(), &rust.parse().unwrap(), "x"), c);
        }
    }
}
