//! The second stage: one description of an API, from which everything is emitted.

mod build;
mod constants;
mod functions;
mod records;
mod spelling;
mod text;
mod ty;

use cuew_toolchain::Version;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::Library;
pub(crate) use build::build;
pub(crate) use functions::base_name;
pub use records::ANONYMOUS_MEMBER;
pub(crate) use records::stem;
pub use spelling::{Body, Member, Spelling};
pub use ty::{Signature, Type};

/// Everything that the bindings for one set of headers declare, in the headers' order.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Api {
    /// Macros that stand for a value.
    pub constants: IndexMap<String, Constant>,
    /// Each typedef's target.
    pub typedefs: IndexMap<String, Type>,
    /// Enums by tag, or by typedef where there is no tag.
    pub enums: IndexMap<String, Enum>,
    /// Structs and unions by tag.
    pub records: IndexMap<String, Record>,
    /// The export that each plain name stands for, where that is another name.
    pub aliases: IndexMap<String, String>,
    /// Functions by export.
    pub functions: IndexMap<String, Function>,
    /// How the headers write all this. Only the C output needs it, and no release promises it.
    #[serde(skip)]
    pub spelling: Spelling,
}

/// A typed integer; for a pointer type, the address.
#[derive(Clone, Debug, PartialEq)]
pub struct Constant {
    /// The type.
    pub ty: Type,
    /// The value.
    pub value: i128,
}

/// A C enum.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Enum {
    /// Whether it wraps `i32` rather than `u32`.
    pub signed: bool,
    /// Whether its values combine with `|`.
    pub flags: bool,
    /// The enumerators.
    pub values: IndexMap<String, i64>,
}

/// A struct or a union, laid out for 64 bits.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    /// Which sort it is.
    pub kind: RecordKind,
    /// In bytes.
    pub size: u64,
    /// In bytes.
    pub align: u64,
    /// The members, by their Rust names.
    pub fields: IndexMap<String, Field>,
}

/// The sorts of [`Record`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum RecordKind {
    /// A struct.
    Struct,
    /// A union.
    Union,
    /// Declared but not defined: what a handle points to.
    Opaque,
}

/// A member of a [`Record`].
#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    /// The type.
    pub ty: Type,
    /// In bytes.
    pub offset: u64,
    /// How users reach it.
    pub access: Access,
}

/// How users reach a [`Field`].
#[derive(Clone, Debug, PartialEq)]
pub enum Access {
    /// As a field.
    Public,
    /// Not at all: it is reserved, or padding.
    Private,
    /// Through a getter and a setter, as it shares the place of the field named.
    Over(String),
}

/// One export.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Function {
    /// The prototype.
    pub signature: Signature,
    /// The first version that can have it, in CUDA's encoding.
    pub since: Option<u32>,
    /// The Doxygen group that documents it in NVIDIA's manual.
    pub section: Option<String>,
    /// Whether the headers mark it so.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub deprecated: bool,
}

impl Api {
    /// Whose API it is.
    pub fn library(&self) -> Library {
        if self.declares_type(Library::Nvrtc.result_type()) {
            Library::Nvrtc
        } else {
            Library::Driver
        }
    }

    /// The names of the values that its functions return.
    pub(crate) fn result_codes(&self) -> impl Iterator<Item = &str> {
        let result = self.as_enum(&Type::named(self.library().result_type()));
        result.into_iter().flat_map(|result| result.values.keys().map(String::as_str))
    }

    /// The release that the headers are from. nvrtc.h does not tell.
    pub fn version(&self) -> Option<Version> {
        let number = self.constants.get("CUDA_VERSION")?.value;
        Some(Version::from_cuda(number.try_into().ok()?))
    }

    /// `ty` without typedefs or parameter names and with fixed-width scalars, so that two
    /// spellings of one Rust type compare equal.
    pub fn resolve(&self, ty: &Type) -> Type {
        match ty {
            Type::Named(name) => match self.typedefs.get(name) {
                Some(target) => self.resolve(target),
                None => Type::named(ty::scalar(name).map_or(name, |(fixed, _)| fixed)),
            },
            Type::Pointer { mutable, to } => {
                Type::Pointer { mutable: *mutable, to: Box::new(self.resolve(to)) }
            }
            Type::Array(element, length) => Type::Array(Box::new(self.resolve(element)), *length),
            Type::Callback(signature) => Type::Callback(Box::new(self.resolve_all(signature))),
        }
    }

    pub(crate) fn resolve_all(&self, signature: &Signature) -> Signature {
        let params = signature.params.iter().map(|(_, ty)| ("_".to_owned(), self.resolve(ty)));
        let result = signature.result.as_ref().map(|ty| self.resolve(ty));
        Signature { params: params.collect(), result }
    }

    /// The enum that `ty` is, through any typedefs.
    pub fn as_enum(&self, ty: &Type) -> Option<&Enum> {
        self.enums.get(self.resolve(ty).name()?)
    }

    /// The record that `ty` is, through any typedefs.
    pub fn as_record(&self, ty: &Type) -> Option<&Record> {
        self.records.get(self.resolve(ty).name()?)
    }

    /// The alignment of `ty` in bytes, on 64 bits.
    pub(crate) fn align_of(&self, ty: &Type) -> u64 {
        match self.resolve(ty).element() {
            Type::Named(name) => match (self.records.get(name), ty::scalar(name)) {
                (Some(record), _) => record.align,
                (_, Some((_, size))) => size,
                // An enum.
                _ => 4,
            },
            _ => 8,
        }
    }

    pub(crate) fn declares_type(&self, name: &str) -> bool {
        self.typedefs.contains_key(name)
            || self.enums.contains_key(name)
            || self.records.contains_key(name)
    }

    /// The Rust name of exactly this export: its own, unless an alias took that.
    pub fn exact_name(&self, export: &str) -> String {
        if self.aliases.contains_key(export) { format!("{export}_v1") } else { export.to_owned() }
    }

    /// The form of `export` that uses the per-thread default stream, if there is one.
    pub fn per_thread_twin(&self, export: &str) -> Option<&str> {
        let twin = functions::PER_THREAD_SUFFIXES
            .iter()
            .find_map(|suffix| self.functions.get_key_value(&format!("{export}{suffix}")));
        twin.map(|(name, _)| name.as_str())
    }

    /// Every use of a type.
    pub(crate) fn types_mut(&mut self) -> impl Iterator<Item = &mut Type> {
        let fields = self.records.values_mut().flat_map(|record| record.fields.values_mut());
        (self.constants.values_mut().map(|constant| &mut constant.ty))
            .chain(self.typedefs.values_mut())
            .chain(fields.map(|field| &mut field.ty))
            .chain(self.functions.values_mut().flat_map(|function| function.signature.types_mut()))
    }
}
