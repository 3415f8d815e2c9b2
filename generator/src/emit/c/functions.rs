//! Emits the function pointers, the macros that give them NVIDIA's names, and what fills them.
//!
//! No variable has an export's name: it would take the place of that function for all code in the
//! process that links the library.

use super::Source;
use super::declarator::{convention, function};
use crate::model::Api;
use crate::rules::fallbacks::{PER_THREAD_WRAPPERS, RULES};

/// A variable, which is called `cuew_` and then `name`.
struct Pointer<'a> {
    name: String,
    /// The export that gives it its type, and its value if the library has that.
    export: &'a str,
    role: Role<'a>,
}

enum Role<'a> {
    Exact,
    /// It takes this older export where its own is absent.
    FallsBack(&'a str),
    /// It leads to a wrapper of ours. See [`PER_THREAD_WRAPPERS`].
    Wraps,
}

fn pointers(api: &Api) -> Vec<Pointer<'_>> {
    let mut all = Vec::new();
    for export in api.functions.keys() {
        all.push(Pointer { name: export.clone(), export, role: Role::Exact });
        if is_wrapped(api, export) {
            all.push(Pointer { name: wrapped(export), export, role: Role::Wraps });
        }
    }
    for (name, export) in &api.aliases {
        let Some(older) = drop_in(api, name) else { continue };
        let twins = api.per_thread_twin(export).zip(api.per_thread_twin(older));
        for (export, older) in [(export.as_str(), older)].into_iter().chain(twins) {
            all.push(Pointer { name: or_older(export), export, role: Role::FallsBack(older) });
        }
    }
    all
}

fn drop_in(api: &Api, name: &str) -> Option<&'static str> {
    RULES.iter().find(|rule| rule.name == name)?.drop_in(api)
}

fn or_older(export: &str) -> String {
    format!("{export}_or_older")
}

fn is_wrapped(api: &Api, export: &str) -> bool {
    PER_THREAD_WRAPPERS.contains(&export) && api.per_thread_twin(export).is_none()
}

fn wrapped(export: &str) -> String {
    format!("{export}_ptsz")
}

impl Pointer<'_> {
    fn declaration(&self, api: &Api) -> String {
        format!("t{} *cuew_{};", api.exact_name(self.export), self.name)
    }
}

/// For cuew.h: the function types, the pointers and their names.
pub fn declare(out: &mut Source, api: &Api) {
    for export in api.functions.keys() {
        let name = format!("{}t{}", convention(api, "CUDAAPI"), api.exact_name(export));
        out.line(format!("typedef {};", function(api, &api.spelling.prototypes[export], &name)));
    }
    for (name, export) in &api.aliases {
        out.line(format!("typedef t{} t{name};", api.exact_name(export)));
    }
    out.line("");
    pointers(api)
        .iter()
        .for_each(|pointer| out.line(format!("extern {}", pointer.declaration(api))));
    out.line("");

    // Each name, what it stands for, and what with the per-thread default stream.
    let mut names = Vec::new();
    for export in api.functions.keys() {
        let twin = api.per_thread_twin(export).map(str::to_owned);
        let twin = twin.or_else(|| is_wrapped(api, export).then(|| wrapped(export)));
        let variable = |name: &String| format!("cuew_{name}");
        names.push((api.exact_name(export), variable(export), twin.as_ref().map(variable)));
    }
    for (name, export) in &api.aliases {
        let variable = |export| format!("cuew_{}", or_older(export));
        names.push(match drop_in(api, name) {
            Some(_) => (name.clone(), variable(export), api.per_thread_twin(export).map(variable)),
            None => (name.clone(), api.exact_name(export), None),
        });
    }
    for (name, legacy, per_thread) in names {
        out.line(match per_thread {
            Some(per_thread) => format!("#define {name} CUEW_BY_STREAM({legacy}, {per_thread})"),
            None => format!("#define {name} {legacy}"),
        });
    }
    out.line("");
}

/// For cuew.c: the pointers, all null.
pub fn define(out: &mut Source, api: &Api) {
    pointers(api).iter().for_each(|pointer| out.line(pointer.declaration(api)));
    out.line("");
}

/// For cuew.c: a function called `name` that fills the pointers from an open library.
pub fn bind(out: &mut Source, api: &Api, name: &str) {
    let pointers = pointers(api);
    for pointer in pointers.iter().filter(|pointer| matches!(pointer.role, Role::Wraps)) {
        emit_flag_wrapper(out, api, pointer);
    }
    out.block(format!("static void {name}(void *library) {{"), "}\n", |out| {
        out.block("static const Export exports[] = {", "};", |out| {
            for export in api.functions.keys() {
                out.line(format!("{{\"{export}\", &cuew_{export}}},"));
            }
        });
        out.line("bind_exports(library, exports, COUNT(exports));");
        for Pointer { name, export, role } in &pointers {
            let value = match role {
                Role::Exact => continue,
                Role::FallsBack(older) => format!("cuew_{export} : cuew_{older}"),
                Role::Wraps => format!("call_{name} : NULL"),
            };
            out.line(format!("cuew_{name} = cuew_{export} ? {value};"));
        }
    });
}

fn emit_flag_wrapper(out: &mut Source, api: &Api, Pointer { name, export, .. }: &Pointer) {
    let signature = &api.functions[*export].signature;
    let args: Vec<_> = signature.params.iter().map(|(name, _)| name.as_str()).collect();
    let prototype = function(api, signature, &format!("CUDAAPI call_{name}"));
    out.block(format!("static {prototype} {{"), "}\n", |out| {
        out.line(format!(
            "if (!(flags & CU_GET_PROC_ADDRESS_LEGACY_STREAM)) \
             flags |= CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM;\n\
             return cuew_{export}({});",
            args.join(", ")
        ));
    });
}
