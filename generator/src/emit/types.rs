//! Emits `hdr`: constants, enums, records, typedefs and function-pointer types.

use std::collections::HashMap;

use super::Source;
use crate::model::{Access, Api, Constant, Enum, Record, RecordKind, Type, stem};
use crate::rules::names::follows_header;

const FOLLOWS_HEADER: &str = "/// Follows the header: its value may change with a CUDA release.";

pub fn emit(out: &mut Source, api: &Api) {
    out.line(include_str!("type_macros.rs.in"));
    for (name, constant) in &api.constants {
        emit_constant(out, api, name, constant);
    }

    let primary = primary_names(api);
    let name_of = |tag| primary.get(tag).copied().unwrap_or(tag);
    for (tag, item) in &api.enums {
        emit_enum(out, name_of(tag.as_str()), item);
        emit_typedef(out, api, tag, &Type::named(name_of(tag)));
    }
    for (tag, record) in &api.records {
        emit_record(out, api, name_of(tag.as_str()), record);
        emit_typedef(out, api, tag, &Type::named(name_of(tag)));
    }

    out.line("");
    for (name, target) in &api.typedefs {
        match api.resolve(target).name().and_then(|tag| primary.get(tag)) {
            Some(primary) => emit_typedef(out, api, name, &Type::named(primary)),
            None => emit_typedef(out, api, name, target),
        }
    }

    out.line("");
    for (export, function) in &api.functions {
        let name = api.exact_name(export);
        out.line(format!("pub type t{name} = unsafe extern \"system\" {};", function.signature));
    }
    for (name, export) in &api.aliases {
        out.line(format!("pub type t{name} = t{};", api.exact_name(export)));
    }
}

/// The name under which each tagged type is defined, and so appears in docs and messages: the one
/// that people write (`CUmemLocation`), else its first typedef. Its other names are aliases.
fn primary_names(api: &Api) -> HashMap<&str, &str> {
    let mut primary = HashMap::new();
    for (name, target) in &api.typedefs {
        let resolved = api.resolve(target);
        let Some(tag) = resolved.name() else { continue };
        let defined = (api.enums.get_key_value(tag).map(|(tag, _)| tag))
            .or_else(|| api.records.get_key_value(tag).map(|(tag, _)| tag));
        let Some(tag) = defined else { continue };
        if stem(tag) == name {
            primary.insert(tag.as_str(), name.as_str());
        } else {
            primary.entry(tag.as_str()).or_insert(if stem(tag) == tag { tag } else { name });
        }
    }
    primary
}

fn emit_constant(out: &mut Source, api: &Api, name: &str, Constant { ty, value }: &Constant) {
    if follows_header(name, None) {
        out.line(FOLLOWS_HEADER);
    }
    let value = match api.resolve(ty) {
        Type::Pointer { .. } => format!("core::ptr::without_provenance_mut({value})"),
        _ if api.as_enum(ty).is_some() => format!("{ty}({value})"),
        _ => value.to_string(),
    };
    out.line(format!("pub const {name}: {ty} = {value};"));
}

fn emit_enum(out: &mut Source, name: &str, item: &Enum) {
    out.line("");
    out.block(if item.flags { "c_flags! {" } else { "c_enum! {" }, "}", |out| {
        if name == "CUresult" || name == "nvrtcResult" {
            out.line("/// What the library's functions return.\n#[must_use]");
        } else if item.flags {
            out.line("/// Flags: combine them with `|`, and pass `.0` where C takes an integer.");
        }
        out.block(format!("{name}({}) {{", if item.signed { "i32" } else { "u32" }), "}", |out| {
            for (constant, value) in &item.values {
                if follows_header(constant, Some(item)) {
                    out.line(FOLLOWS_HEADER);
                }
                out.line(format!("{constant} = {value},"));
            }
        });
    });
}

fn emit_record(out: &mut Source, api: &Api, name: &str, record: &Record) {
    let keyword = match record.kind {
        RecordKind::Struct => "struct",
        RecordKind::Union => "union",
        RecordKind::Opaque => return out.line(format!("c_opaque!({name});")),
    };
    out.line("");
    out.block("c_record! {", "}", |out| {
        if record.fields.values().any(|field| field.access == Access::Private) {
            out.line("/// Has reserved space, so start from `Default::default()` and set fields.");
        }
        if record.fields.values().all(|field| api.align_of(&field.ty) < record.align) {
            out.line(format!("#[repr(align({}))]", record.align));
        }
        out.block(format!("{keyword} {name} {{"), "}", |out| {
            for (member, field) in &record.fields {
                match field.access {
                    Access::Public => out.line(format!("pub {member}: {},", field.ty)),
                    Access::Private => out.line(format!("{member}: {},", field.ty)),
                    Access::Over(_) => {}
                }
            }
        });
    });
    for (member, field) in &record.fields {
        if let Access::Over(host) = &field.access
            && let Some(host_field) = record.fields.get(host)
        {
            let (host_ty, ty) = (&host_field.ty, &field.ty);
            out.line(format!(
                "c_overlay!({name}.{host}: {host_ty} as {member}, set_{member}: {ty});"
            ));
        }
    }
}

fn emit_typedef(out: &mut Source, api: &Api, name: &str, target: &Type) {
    if target.name() == Some(name) {
        return;
    }
    // Unlike `type`, `use` brings the constructor along: `CUkernelNodeAttrID(3)`.
    match api.as_enum(target) {
        Some(_) => out.line(format!("pub use self::{target} as {name};")),
        None => out.line(format!("pub type {name} = {target};")),
    }
}
