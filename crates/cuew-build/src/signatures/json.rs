//! Signatures as JSON: in the manifest, in the cache, and in the file that a project commits.
//! docs/shipping/releases.md has the format. Within one, keys are added but never changed or removed.

use serde_json::{Map, Value, json};

use super::data::{File, Item, Parameter, Signatures};
use super::names::identifier;
use super::types::{Body, Definition, Field, Type, Types};

const FORMAT: u64 = 1;

/// Of pointers and arrays in one type, which are read by recursion.
const MAX_DEPTH: usize = 256;

impl Signatures {
    pub fn to_json(&self) -> Value {
        let types = self.types.0.iter().map(|(key, it)| (key.clone(), write_definition(it)));
        let files = self.files.iter().map(write_file).collect();
        object([
            ("format", FORMAT.into()),
            ("types", Value::Object(types.collect())),
            ("files", Value::Array(files)),
        ])
    }

    /// The error completes "it".
    pub fn from_json(text: &str) -> Result<Self, String> {
        let value: Value = serde_json::from_str(text.trim_start_matches('\u{feff}'))
            .map_err(|error| format!("is not JSON: {error}"))?;
        if let Some(format) = value["format"].as_u64().filter(|it| *it != FORMAT) {
            return Err(format!("has format {format}, which needs a later cuew-build"));
        }
        read(&value).ok_or_else(|| "is not as cuew-build writes it".to_owned())
    }
}

/// Leaves out what is null. Unlike `json!` it copies nothing, which a script that is not optimised feels.
fn object<const N: usize>(entries: [(&str, Value); N]) -> Value {
    let entries = entries.into_iter().filter(|(_, value)| !value.is_null());
    Value::Object(Map::from_iter(entries.map(|(key, value)| (key.to_owned(), value))))
}

fn write_definition(Definition { name, size, align, body }: &Definition) -> Value {
    let field = |it: &Field| format!("{}: {} at {}", it.name, it.ty, it.offset);
    let constant = |(name, value): &(String, i64)| format!("{name} = {value}");
    let mut value = match body {
        Body::Struct(all) => object([("fields", all.iter().map(field).collect())]),
        Body::Enum(integer, all) => {
            object([("integer", json!(integer)), ("constants", all.iter().map(constant).collect())])
        }
        Body::Bytes(why) => json!({ "bytes": why }),
    };
    (value["name"], value["size"], value["align"]) = (json!(name), json!(size), json!(align));
    value
}

fn write_file(file: &File) -> Value {
    let item = |item: &Item| {
        let parameters = item.parameters.iter().map(|it| format!("{}: {}", it.name, it.ty));
        object([
            ("name", item.name.as_str().into()),
            ("overload", Some(&*item.overload).filter(|it| !it.is_empty()).into()),
            ("symbol", item.symbol.as_str().into()),
            ("declaration", item.declaration.as_str().into()),
            ("parameters", parameters.collect()),
            ("targets", file.lacks_somewhere(item).then(|| item.targets.join(" ")).into()),
        ])
    };
    let all =
        |variables| file.items.iter().filter(|it| it.is_variable == variables).map(item).collect();
    object([
        ("name", file.name.as_str().into()),
        ("targets", file.targets.join(" ").into()),
        ("kernels", all(false)),
        ("variables", all(true)),
    ])
}

fn read(value: &Value) -> Option<Signatures> {
    value["format"].as_u64()?;
    let definitions = value["types"].as_object()?;
    let reader = Reader(definitions);
    let types = definitions.iter().map(|(key, it)| {
        (identifier(key) == *key).then_some((key.clone(), reader.definition(it)?))
    });
    let types = Types(types.collect::<Option<_>>()?);
    let files = list(&value["files"], |file| reader.file(file))?;

    let parameters = files.iter().flat_map(|it| &it.items).flat_map(|it| &it.parameters);
    let defined = types.0.keys().map(|key| Type::Defined(key.clone()));
    let mut all = defined.chain(parameters.map(|it| it.ty.clone()));
    let are_values = all.all(|ty| types.shape(&ty).is_some());
    are_values.then_some(Signatures { types, files })
}

fn list<T>(value: &Value, read: impl Fn(&Value) -> Option<T>) -> Option<Vec<T>> {
    value.as_array()?.iter().map(read).collect()
}

fn text(value: &Value) -> Option<String> {
    value.as_str().map(str::to_owned)
}

fn words(value: &Value) -> Option<Vec<String>> {
    Some(value.as_str()?.split_whitespace().map(str::to_owned).collect())
}

/// Has the definitions that a type may name.
struct Reader<'a>(&'a Map<String, Value>);

impl Reader<'_> {
    fn definition(&self, value: &Value) -> Option<Definition> {
        let field = |value: &Value| {
            let (rest, offset) = value.as_str()?.rsplit_once(" at ")?;
            let Parameter { name, ty } = self.named(rest)?;
            Some(Field { name, offset: offset.parse().ok()?, ty })
        };
        let constant = |value: &Value| {
            let (name, number) = value.as_str()?.rsplit_once(" = ")?;
            Some((name.to_owned(), number.parse().ok()?))
        };
        let body = match (value["integer"].as_str().and_then(Type::number), text(&value["bytes"])) {
            (Some(Type::Number(integer)), _) => {
                Body::Enum(integer, list(&value["constants"], constant)?)
            }
            (_, Some(why)) => Body::Bytes(why),
            _ => Body::Struct(list(&value["fields"], field)?),
        };
        let align = value["align"].as_u64().filter(|it| it.is_power_of_two())?;
        let size = value["size"].as_u64().filter(|it| it.is_multiple_of(align))?;
        Some(Definition { name: text(&value["name"])?, size, align, body })
    }

    fn file(&self, value: &Value) -> Option<File> {
        let targets = words(&value["targets"])?;
        let item = |value: &Value, is_variable: bool| {
            let parameters = list(&value["parameters"], |it| self.named(it.as_str()?))?;
            Some(Item {
                is_variable,
                name: text(&value["name"])?,
                overload: text(&value["overload"]).unwrap_or_default(),
                symbol: text(&value["symbol"])?,
                declaration: text(&value["declaration"])?,
                parameters: Some(parameters).filter(|it| !is_variable || it.len() == 1)?,
                targets: words(&value["targets"]).unwrap_or_else(|| targets.clone()),
            })
        };
        let mut items = list(&value["kernels"], |it| item(it, false))?;
        items.extend(list(&value["variables"], |it| item(it, true))?);
        Some(File { name: text(&value["name"])?, targets, items })
    }

    fn named(&self, text: &str) -> Option<Parameter> {
        let (name, ty) =
            text.split_once(": ").filter(|_| text.matches(['*', '[']).count() <= MAX_DEPTH)?;
        Some(Parameter { name: name.to_owned(), ty: self.ty(ty)? })
    }

    fn ty(&self, text: &str) -> Option<Type> {
        if let Some(array) = text.strip_prefix('[') {
            let (of, len) = array.strip_suffix(']')?.rsplit_once("; ")?;
            return Some(Type::Array { of: self.ty(of)?.into(), len: len.parse().ok()? });
        }
        let pointer = |is_const, to| Some(Type::Pointer { is_const, to: self.ty(to)?.into() });
        match text.split_once(' ') {
            Some(("*const", to)) => pointer(true, to),
            Some(("*mut", to)) => pointer(false, to),
            Some(("opaque", name)) => Some(Type::Opaque(name.to_owned())),
            _ if self.0.contains_key(text) => Some(Type::Defined(text.to_owned())),
            _ => Type::number(text),
        }
    }
}
